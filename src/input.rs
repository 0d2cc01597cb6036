//! Files, folders and stdin, as `-f` names them.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use loadline_evidence::{Evidence, Reader};
use loadline_paste::Problem;

/// What kubectl takes from a folder, and saved terminal output.
const EXTENSIONS: [&str; 6] = ["yaml", "yml", "kyaml", "json", "txt", "log"];

/// Reads every input into one body of evidence. Each must hold something that is understood.
pub fn evidence(paths: &[PathBuf]) -> anyhow::Result<Evidence> {
    let mut reader = Reader::default();
    for path in paths {
        if path.is_dir() {
            add_folder(&mut reader, path)?;
        } else {
            loadline_paste::read(&mut reader, &name(path), bytes(path)?)?;
        }
    }
    Ok(reader.finish())
}

/// The paths given as arguments and with `-f`, or else the default.
pub fn paths(arguments: &[PathBuf], flagged: &[PathBuf], default: &str) -> Vec<PathBuf> {
    let given = [arguments, flagged].concat();
    if given.is_empty() { vec![default.into()] } else { given }
}

/// How a path is called in messages.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "stdin".into() } else { path.display().to_string() }
}

/// The content of a file or of stdin, read to just past the size limit so that an endless one is refused too.
pub fn bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let read = || {
        let source: Box<dyn Read> = if path == Path::new("-") {
            if io::stdin().is_terminal() {
                crate::output::remark("Paste the text, then press Ctrl-D.\n");
            }
            crate::output::protect(["/dev/stdin"]);
            Box::new(io::stdin())
        } else {
            crate::output::protect([path]);
            Box::new(File::open(path)?)
        };
        // A buffer that grows is copied, and is in memory twice meanwhile.
        let most = loadline_yaml::limits::INPUT_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(most)) as usize);
        source.take(most).read_to_end(&mut bytes)?;
        io::Result::Ok(bytes)
    };
    read().with_context(|| format!("could not read {}", name(path)))
}

/// A folder may also hold files that are none of our business.
fn add_folder(reader: &mut Reader, folder: &Path) -> anyhow::Result<()> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("could not read {}", folder.display()))?;
    files.retain(|file| {
        file.is_file() && EXTENSIONS.iter().any(|known| file.extension().is_some_and(|own| own == *known))
    });
    files.sort();
    let mut understood = 0;
    for file in &files {
        match loadline_paste::read(reader, &name(file), bytes(file)?) {
            Ok(()) => understood += 1,
            Err(error) if matches!(error.problem, Problem::Unrecognised | Problem::Empty) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if understood == 0 {
        bail!(
            "{}: no file directly in this folder holds Kubernetes objects or kubectl's output; for an overlay, pipe in `kubectl kustomize`",
            folder.display()
        );
    }
    Ok(())
}
