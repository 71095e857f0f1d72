//! The names and the hashes of an artifact's files.

use crate::{Error, Result};
use itertools::Itertools;
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

pub const MANIFEST: &str = "manifest.json";
pub const PAGE: &str = "index.html";
pub const CHECKER: &str = "soscheck.pyz";

fn format_digest(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hash_bytes(bytes: &[u8]) -> String {
    format_digest(Sha256::new_with_prefix(bytes))
}

pub fn hash_file(path: &Path) -> Result<String> {
    let hash = || {
        let (mut file, mut hasher) = (std::fs::File::open(path)?, Sha256::new());
        let mut buffer = vec![0; 1 << 16];
        while let count @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        Ok(format_digest(hasher))
    };
    hash().map_err(|error: std::io::Error| Error::at(path.display(), error))
}

/// Whether `name` is that of a file inside a directory, on every system.
pub fn is_valid_name(name: &str) -> bool {
    let is_valid_part = |part: &str| {
        !["", ".", ".."].contains(&part)
            && !part.contains(|letter: char| letter.is_control() || "\\:".contains(letter))
    };
    name != "-" && name.split('/').all(is_valid_part)
}

/// Returns the name of the relative `path`, without its `.` and `..`, unless it leaves its directory.
pub fn convert_to_name(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_str()?),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            Component::Prefix(_) | Component::RootDir => return None,
        }
    }
    Some(parts.into_iter().join("/")).filter(|name| is_valid_name(name))
}

/// Returns the name that `path` has in `directory`, if it lies there. The file need not exist.
pub fn find_name_inside(directory: &Path, path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let (ancestor, resolved) =
        path.ancestors().skip(1).find_map(|parent| Some((parent, parent.canonicalize().ok()?)))?;
    let resolved = resolved.join(path.strip_prefix(ancestor).ok()?);
    convert_to_name(resolved.strip_prefix(directory.canonicalize().ok()?).ok()?)
}

/// Returns the path of the file `name` in `directory`. It fails unless that is an ordinary file or
/// none, with no symbolic link on the way, since a link could lead to a file elsewhere.
pub fn resolve_name(directory: &Path, name: &str) -> Result<PathBuf> {
    if !is_valid_name(name) {
        return Err(Error::at(name.escape_debug(), "this names a file outside its directory"));
    }
    let path = directory.join(name);
    let is_link = Path::new(name)
        .ancestors()
        .any(|part| !part.as_os_str().is_empty() && directory.join(part).is_symlink());
    match is_link || (path.exists() && !path.is_file()) {
        true => Err(Error::at(path.display(), "this is a symbolic link or no ordinary file")),
        false => Ok(path),
    }
}

/// Creates the directories that the file `path` is in.
pub fn create_parents(path: &Path) -> Result<()> {
    let created = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    created.map_err(|error| Error::at(path.display(), error))
}

pub fn copy_file(source: &Path, destination: &Path) -> Result<()> {
    create_parents(destination)?;
    std::fs::copy(source, destination).map(drop).map_err(|error| Error::at(source.display(), error))
}

pub fn create_temporary_directory() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Error::at("a temporary directory", error))
}

/// Runs `job` with `directory` as the working directory of the process, so that the paths of a
/// command are relative to it.
pub fn run_in_directory<T>(directory: &Path, job: impl FnOnce() -> Result<T>) -> Result<T> {
    let build_error = |error: std::io::Error| Error::at(directory.display(), error);
    let previous = std::env::current_dir().map_err(build_error)?;
    std::env::set_current_dir(directory).map_err(build_error)?;
    let result = job();
    std::env::set_current_dir(previous).map_err(build_error)?;
    result
}
