//! Writing files so that nothing is lost: all of them or none, and never over an input.

use crate::{Certified, Error, Limits, Result};
use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::{NamedTempFile, TempPath};

/// The temporary files that exist now, so that an interrupted process can remove them.
static PENDING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The extensions of a certificate's name.
pub const CERTIFICATE_EXTENSIONS: &[&str] = &["json", "cert"];

/// The maximum number of symbolic links that are followed, as on Linux.
const MAX_LINKS: usize = 40;

fn lock_pending_files() -> MutexGuard<'static, Vec<PathBuf>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Files that are written under temporary names, and renamed together.
#[derive(Debug, Default)]
pub struct Outputs {
    staged: Vec<(TempPath, PathBuf)>,
}

/// What an output's name stands for.
#[derive(PartialEq)]
enum Target {
    /// `-`, or another name of standard output.
    Stdout,
    /// A device, a pipe or an open descriptor. It cannot be replaced, only added to.
    Stream(PathBuf),
    /// Where a file is or would be, with links resolved.
    File(PathBuf),
}

impl Target {
    fn from_path(path: &Path) -> std::io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        if path.is_dir() {
            return Err(std::io::Error::other("this is a directory"));
        }
        let mut resolved_path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let directory = resolved_path.parent().unwrap_or(&resolved_path).canonicalize();
            let directory = directory.map_err(|error| {
                std::io::Error::other(format!("its directory cannot be opened: {error}"))
            })?;
            resolved_path = directory.join(resolved_path.file_name().unwrap_or_default());
            if directory.ends_with("fd")
                && (directory.starts_with("/proc") || directory.starts_with("/dev"))
            {
                return Ok(if resolved_path.ends_with("1") {
                    Self::Stdout
                } else {
                    Self::Stream(resolved_path)
                });
            }
            match resolved_path.read_link() {
                Ok(next) => resolved_path = directory.join(next),
                Err(_) if resolved_path.metadata().is_ok_and(|metadata| !metadata.is_file()) => {
                    return Ok(Self::Stream(resolved_path));
                }
                Err(_) if Self::Stdout.get_file_path().as_ref() == Some(&resolved_path) => {
                    return Ok(Self::Stdout);
                }
                Err(_) => return Ok(Self::File(resolved_path)),
            }
        }
        Err(std::io::Error::other("too many levels of symbolic links"))
    }

    /// Whether two outputs may be one, as names that differ only in case are on some disks.
    fn may_coincide(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(first), Self::File(second)) => {
                first.to_string_lossy().to_lowercase() == second.to_string_lossy().to_lowercase()
            }
            _ => self == other,
        }
    }

    /// The ordinary file that is written, if there is one.
    fn get_file_path(&self) -> Option<PathBuf> {
        match self {
            Self::Stdout => Self::Stream("/dev/stdout".into()).get_file_path(),
            Self::Stream(path) => {
                path.canonicalize().ok().filter(|resolved_path| resolved_path.is_file())
            }
            Self::File(resolved_path) => Some(resolved_path.clone()),
        }
    }
}

/// Returns what identifies the file at `path` however it is named, if it exists.
fn identify_file(path: &Path) -> Option<impl PartialEq + use<>> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
        }
        _ => path.canonicalize().ok(),
    }
}

/// Returns the extension of `path` in lower case, before any `.gz`. A suffix that begins with a
/// digit is none.
pub(super) fn get_extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let extension =
        Path::new(name.strip_suffix(".gz").unwrap_or(&name)).extension()?.to_string_lossy();
    extension.starts_with(char::is_alphabetic).then(|| extension.into())
}

/// Fails if the name of an output says that it has another format than those of these `extensions`.
pub fn require_extension(path: &Path, extensions: &[&str]) -> Result<()> {
    let Some(extension) =
        get_extension(path).filter(|extension| !extensions.contains(&extension.as_str()))
    else {
        return Ok(());
    };
    Err(Error::at(
        path.display(),
        format!(
            "this output is not written as .{extension}; the name must end in .{}",
            extensions.join(" or .")
        ),
    ))
}

/// A stream whose reader may stop early, as `head` does. That is no failure, so the flag records
/// it.
struct Pipe<'a>(Box<dyn Write>, &'a Cell<bool>);

impl Pipe<'_> {
    fn record_broken_pipe<T>(&self, result: std::io::Result<T>) -> std::io::Result<T> {
        result.inspect_err(|error| self.1.set(error.kind() == std::io::ErrorKind::BrokenPipe))
    }
}

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = self.0.write(bytes);
        self.record_broken_pipe(written)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        let flushed = self.0.flush();
        self.record_broken_pipe(flushed)
    }
}

/// Whether an output of this name is not a file.
pub fn is_stream(path: &Path) -> bool {
    matches!(Target::from_path(path), Ok(Target::Stdout | Target::Stream(_)))
}

/// Creates a temporary file in the directory of `resolved_path`. If that path exists, it must be
/// writable, and its permissions are copied.
fn create_temporary_file(resolved_path: &Path) -> std::io::Result<NamedTempFile> {
    let old_metadata = resolved_path
        .exists()
        .then(|| OpenOptions::new().append(true).open(resolved_path)?.metadata())
        .transpose()?;
    let mut pending = lock_pending_files();
    let directory = resolved_path.parent().unwrap_or(resolved_path);
    let file = tempfile::Builder::new()
        .prefix(".soscert")
        .make_in(directory, |name| File::create_new(name));
    let file = file.map_err(|error| {
        std::io::Error::other(format!("its directory cannot be written to: {}", error.kind()))
    })?;
    pending.retain(|earlier| earlier.exists());
    pending.push(file.path().into());
    if let Some(old_metadata) = old_metadata {
        // Only the superuser may change a file's owner. Other users may only change its group to
        // one that they belong to.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, None, Some(old_metadata.gid()))
                .and_then(|()| fchown(&file, Some(old_metadata.uid()), None));
        }
        file.as_file().set_permissions(old_metadata.permissions())?;
    }
    Ok(file)
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn write_gzip(
    out: &mut dyn Write,
    contents: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<()> {
    let mut encoder = BufWriter::with_capacity(
        1 << 16,
        flate2::write::GzEncoder::new(out, flate2::Compression::new(4)),
    );
    contents(&mut encoder)?;
    encoder.into_inner().map_err(std::io::IntoInnerError::into_error)?.finish().map(drop)
}

impl Outputs {
    /// Fails, before any work is done, unless each output can be written and is neither an input
    /// nor another output.
    pub fn plan<'a>(
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let identify_input = |input: &PathBuf| {
            identify_file(if input == Path::new("-") { Path::new("/dev/stdin") } else { input })
        };
        let inputs: Vec<_> = inputs.into_iter().filter_map(identify_input).collect();
        let mut targets: Vec<Target> = Vec::new();
        for output in outputs {
            let build_error = |cause: &dyn std::fmt::Display| Error::at(output.display(), cause);
            let target = Target::from_path(output).map_err(|error| build_error(&error))?;
            if target
                .get_file_path()
                .and_then(|file| identify_file(&file))
                .is_some_and(|file| inputs.contains(&file))
            {
                return Err(build_error(&"this is an input, and would be overwritten"));
            }
            if targets.iter().any(|other| other.may_coincide(&target))
                && target != Target::Stream("/dev/null".into())
            {
                return Err(build_error(&"two outputs have this name"));
            }
            if let Target::File(resolved_path) = &target {
                create_temporary_file(resolved_path).map_err(|error| build_error(&error))?;
            }
            targets.push(target);
        }
        Ok(Self::default())
    }

    /// Whether an output of this name goes to standard output.
    pub fn is_stdout(path: &Path) -> bool {
        Target::from_path(path).is_ok_and(|target| target == Target::Stdout)
    }

    /// Rewrites a file that other processes may be rewriting too. `contents` runs while none of
    /// them can.
    pub fn update_file(
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let build_lock_error = |error: std::io::Error| {
            Error::at(path.display(), format!("it cannot be locked: {error}"))
        };
        // The file itself is replaced by every update, so the lock is on its directory.
        let _lock = match Target::from_path(path).map_err(build_lock_error)? {
            Target::File(resolved_path) if cfg!(unix) => {
                let directory = File::open(resolved_path.parent().unwrap_or(&resolved_path))
                    .map_err(build_lock_error)?;
                // A network file system may have no such locks. The update is then open to a race
                // condition.
                directory.lock().is_ok().then_some(directory)
            }
            _ => None,
        };
        let mut outputs = Self::default();
        let mut bytes = Vec::new();
        contents(&mut bytes)?;
        outputs.write_bytes(path, &bytes)?;
        outputs.commit()
    }

    /// Writes one file under a temporary name. A name that ends in `.gz` is gzipped.
    pub fn write(
        &mut self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        self.stage_file(path, |file| {
            if is_gzip(path) { write_gzip(file, contents) } else { contents(file) }
        })
    }

    /// Writes a certificate. If its compression ratio is high enough to change the verifier's
    /// limits, the compressed form is verified again.
    pub fn write_certificate(
        &mut self,
        path: &Path,
        certified: &Certified,
        limits: Limits,
    ) -> Result<()> {
        if !is_gzip(path) {
            return self.write_bytes(path, certified.json());
        }
        let mut compressed = Vec::new();
        write_gzip(&mut compressed, |out| out.write_all(certified.json()))
            .map_err(|error| Error::at(path.display(), error))?;
        if compressed.len() * Limits::MAX_COMPRESSION_RATIO < certified.json().len() {
            soscert_verifier::verify(&compressed, limits).map_err(Error::from_internal)?;
        }
        self.write_raw(path, &compressed)
    }

    /// Writes bytes as they are, whatever the name.
    pub fn write_raw(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.stage_file(path, |file| file.write_all(bytes))
    }

    fn stage_file(
        &mut self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        let is_closed = Cell::new(false);
        let write = || {
            let file: Box<dyn Write> = match Target::from_path(path)? {
                Target::Stdout => Box::new(std::io::stdout()),
                Target::Stream(resolved_path) => {
                    Box::new(OpenOptions::new().append(true).open(resolved_path)?)
                }
                Target::File(resolved_path) => {
                    let (file, temporary) = create_temporary_file(&resolved_path)?.into_parts();
                    self.staged.push((temporary, resolved_path));
                    Box::new(file)
                }
            };
            let mut file = BufWriter::with_capacity(1 << 16, Pipe(file, &is_closed));
            contents(&mut file)?;
            file.flush()
        };
        write().or_else(|error: std::io::Error| {
            if is_closed.get() { Ok(()) } else { Err(Error::at(path.display(), error)) }
        })
    }

    /// Writes bytes that are already in memory.
    pub fn write_bytes(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write(path, |out| out.write_all(bytes))
    }

    /// Renames every temporary file to its destination.
    pub fn commit(self) -> Result<()> {
        let _lock = lock_pending_files();
        for (temporary, resolved_path) in self.staged {
            temporary
                .persist(&resolved_path)
                .map_err(|error| Error::at(resolved_path.display(), error))?;
        }
        Ok(())
    }

    /// Removes every temporary file, for a process that is about to end. No other is made or moved
    /// while the result lives.
    pub fn remove_temporary_files() -> impl Sized {
        let pending = lock_pending_files();
        pending.iter().for_each(|temporary| drop(std::fs::remove_file(temporary)));
        pending
    }
}
