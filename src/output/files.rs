//! Files are written beside their places and then renamed, so that no failure leaves half of one.

use std::{
    fs::{self, File, Metadata},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Once,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use anyhow::{Context, ensure};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
    low_level::emulate_default_handler,
};
use tempfile::TempPath;

/// Writes a whole file or, on failure, leaves what was there.
pub fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    // A device or a pipe has no content to lose, and must not be replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).with_context(|| failure(path));
    }
    write_files(&[(path, bytes)])
}

/// Writes all the files. If one can't be written, or on Ctrl-C, all stay as they were.
pub fn write_files(files: &[(&Path, impl AsRef<[u8]>)]) -> anyhow::Result<()> {
    // Dropped last, when the drafts are gone.
    let signals = HeldSignals::hold();
    let mut drafts = Vec::new();
    for (path, bytes) in files {
        drafts.push((path, draft(path, bytes.as_ref()).with_context(|| failure(path))?));
        ensure!(signals.caught().is_none(), "interrupted");
    }
    drafts.into_iter().try_for_each(|(path, (draft, place))| {
        draft.persist(place).map_err(|error| error.error).with_context(|| failure(path))
    })
}

fn failure(path: &Path) -> String {
    format!("could not write {}", path.display())
}

/// The new content in a file of its own, and where that belongs.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<(TempPath, PathBuf)> {
    // Renaming onto a symbolic link would replace the link.
    let place = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = place.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (mut file, draft) = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.into_parts();
    if let Ok(old) = fs::metadata(&place) {
        // Renaming needs no right to the old file, and would get around its protection.
        if old.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        File::options().write(true).open(&place)?;
        inherit(&file, &old)?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    Ok((draft, place))
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, as it must in a container that has a user's files mounted.
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())
}

static CAUGHT_SIGNAL: AtomicUsize = AtomicUsize::new(0);
static IS_RELEASED: AtomicBool = AtomicBool::new(false);

/// Puts off the end that Ctrl-C or SIGTERM brings, until it is dropped.
struct HeldSignals;

impl HeldSignals {
    fn hold() -> Self {
        static HANDLERS: Once = Once::new();
        IS_RELEASED.store(false, SeqCst);
        HANDLERS.call_once(|| {
            for signal in [SIGINT, SIGTERM] {
                let _ = flag::register_conditional_default(signal, &IS_RELEASED)
                    .and_then(|_| flag::register_usize(signal, &CAUGHT_SIGNAL, signal as usize));
            }
        });
        Self
    }

    fn caught(&self) -> Option<i32> {
        Some(CAUGHT_SIGNAL.load(SeqCst) as i32).filter(|signal| *signal != 0)
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        IS_RELEASED.store(true, SeqCst);
        if let Some(signal) = self.caught() {
            let _ = emulate_default_handler(signal);
        }
    }
}
