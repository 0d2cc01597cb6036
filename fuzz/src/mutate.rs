//! Changes to whole lines and numbers, which libFuzzer's changes to bytes seldom amount to.

use fastrand::Rng;

#[rustfmt::skip]
const EXTREMES: &[&str] = &[
    "0", "-1", "0.0000000001", "1e308", "65536", "2147483647", "-2147483648", "4294967295", "4294967296", "9999",
    "253402300799", "9223372036854775", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
    "999999999999999999999999999999999999999999",
];

/// Changes the first `size` bytes of `data`, and returns the new size, which is at most `most`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let changed = match random.u8(..6) {
        0 => with_extreme_number(&data[..size], &mut random),
        1 => with_lines_changed(&data[..size], &mut random),
        _ => None,
    };
    match changed.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn with_extreme_number(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut runs: Vec<&[u8]> = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
    let numbers: Vec<usize> = (0..runs.len()).filter(|&index| runs[index][0].is_ascii_digit()).collect();
    runs[random.choice(numbers)?] = random.choice(EXTREMES)?.as_bytes();
    Some(runs.concat())
}

fn with_lines_changed(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
    let (one, other) = (random.choice(0..lines.len())?, random.choice(0..lines.len())?);
    match random.u8(..5) {
        0 => lines[one] = b"",
        1 => lines.insert(other, lines[one]),
        2 => lines.swap(one, other),
        3 => lines[one] = lines[one].trim_ascii(),
        _ => drop(lines.drain(one.min(other)..one.max(other))),
    }
    Some(lines.concat())
}
