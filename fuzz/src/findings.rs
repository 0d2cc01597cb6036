//! Lets a run go on after a failure, keeping the shortest input for each line of code that panicked.

use std::{env, fs, panic, path::Path, sync::Mutex, time::Duration};

use cpu_time::ThreadTime;

/// Names the folder for failures. Without it the first one ends the run, as is usual with libFuzzer.
const FOLDER: &str = "LOADLINE_FUZZ_FINDINGS";
/// CPU time, since libFuzzer's own limit goes by the clock, and so by what else the machine is doing.
const SLOWEST: Duration = Duration::from_secs(2);

/// The place and the message of the latest panic.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

/// Replaces libFuzzer's panic hook, which aborts.
pub fn keep_going() {
    if env::var_os(FOLDER).is_some() {
        panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(|at| format!("{}-{}", at.file(), at.line())).unwrap_or_default();
            let name = place.rsplit("crates/").next().unwrap_or_default().replace('/', "-");
            *PANIC.lock().unwrap() = (name.trim_start_matches('-').into(), format!("{panic}\n"));
        }));
    }
}

/// Runs `properties` on one input, within the time limit.
pub fn check(input: &[u8], properties: fn(&[u8])) {
    let timed = || {
        let start = ThreadTime::now();
        properties(input);
        assert!(start.elapsed() < SLOWEST, "{} bytes took {:?}", input.len(), start.elapsed());
    };
    if panic::catch_unwind(timed).is_err() {
        let (name, message) = &*PANIC.lock().unwrap();
        let path = |extension| Path::new(&env::var_os(FOLDER).unwrap()).join(format!("{name}.{extension}"));
        if !fs::metadata(path("input")).is_ok_and(|known| known.len() <= input.len() as u64) {
            fs::write(path("input"), input).unwrap();
            fs::write(path("txt"), message).unwrap();
        }
    }
}
