//! Where a result goes: stdout, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once};

use anyhow::{Context, bail};
use avdaq::internal::durable::{self, Disk, Staged};

use crate::outcome::usage;
use crate::signals;

static STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Whether a [`Stdout`] found its reader gone, in which case a command has nothing left to do.
pub fn stdout_was_closed() -> bool {
    STDOUT_CLOSED.load(Ordering::Relaxed)
}

/// Unbuffered stdout. std's would search every block of a large export for its last newline.
pub struct Stdout(File);

impl Stdout {
    pub fn new() -> io::Result<Self> {
        Ok(Self(io::stdout().as_fd().try_clone_to_owned()?.into()))
    }

    /// Refuses a terminal. `advice` says where such output should go instead.
    pub fn binary(advice: &str) -> anyhow::Result<Self> {
        if io::stdout().is_terminal() {
            return Err(usage(format!("refusing to write binary data to a terminal; {advice}")));
        }
        Ok(Self::new()?)
    }

    /// For a command that must not end quietly when its reader has gone.
    pub fn into_file(self) -> File {
        self.0
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| {
            STDOUT_CLOSED.fetch_or(error.kind() == ErrorKind::BrokenPipe, Ordering::Relaxed);
            cannot_write(Path::new("stdout"), &error)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

/// The destination that `-o` names. Unbuffered. A file appears only on [`Output::finish`].
pub enum Output {
    Stdout(Stdout),
    /// A FIFO or a device, which cannot be replaced.
    Straight(File, PathBuf),
    Whole(Staged, PathBuf),
}

impl Output {
    /// No path, or `-`, means stdout.
    pub fn text(path: Option<&Path>) -> anyhow::Result<Self> {
        Self::create(path, || Ok(Stdout::new()?))
    }

    pub fn binary(path: Option<&Path>) -> anyhow::Result<Self> {
        Self::create(path, || Stdout::binary("give -o FILE, or a pipe"))
    }

    fn create(path: Option<&Path>, stdout: fn() -> anyhow::Result<Stdout>) -> anyhow::Result<Self> {
        let is_stdout = |path: &&Path| *path == "-" || *path == "/dev/stdout";
        match path.filter(|path| !is_stdout(path)) {
            None => stdout().map(Self::Stdout),
            Some(path) => {
                Self::file(path).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }

    fn file(path: &Path) -> anyhow::Result<Self> {
        let existing = fs::metadata(path).ok();
        if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            bail!("it is a folder; -o takes the name of a file");
        }
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self::Straight(File::options().write(true).open(path)?, path.to_owned()));
        }
        // Through a symbolic link, it is the target that gets replaced.
        let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
        let temporary =
            durable::parent(&path).join(format!(".avdaq.part-{:08x}", fastrand::u32(..)));
        remove_on_signal(&temporary);
        let staged = Disk::default().stage(&temporary).map_err(|error| error.source)?;
        if let Some(replaced) = existing {
            fs::set_permissions(&temporary, replaced.permissions())?;
        }
        Ok(Self::Whole(staged, path))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        if let Self::Whole(staged, path) = self {
            staged.publish(&path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::Straight(file, path) => file.write(bytes).map_err(|e| cannot_write(path, &e)),
            Self::Whole(staged, path) => staged.write(bytes).map_err(|e| cannot_write(path, &e)),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Removes the unfinished files, for a process that is about to end. The result holds off new ones.
fn discard_outputs() -> impl Sized {
    let temporaries = temporaries();
    for path in temporaries.iter() {
        let _ = Disk::default().remove(path);
    }
    temporaries
}

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().expect("no holder of this lock can panic")
}

/// Ctrl-C runs no destructors, and would leave gigabytes behind under a hidden name.
fn remove_on_signal(temporary: &Path) {
    static HANDLER: Once = Once::new();
    temporaries().push(temporary.to_owned());
    HANDLER.call_once(|| {
        // Tidying up is a courtesy: the export is right without it.
        let _ = signals::on_stop(move |signal| {
            let _no_new_outputs = discard_outputs();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    });
}
