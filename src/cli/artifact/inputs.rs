//! The files that a recorded command reads, and their names in the artifact.

use super::files::{convert_to_name, find_name_inside, hash_file};
use super::store::{Sources, Store};
use crate::cli::prove::{is_statement, open_problem};
use crate::io::sos;
use crate::{Error, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// The directory of the files whose own paths would leave the artifact.
const IMPORT_DIRECTORY: &str = "inputs";
/// Files with one name and different contents go to numbered copies of that directory.
const MAX_IMPORT_DIRECTORIES: usize = 1000;

pub struct InputCollector<'a> {
    pub store: &'a Store,
    pub sources: Sources,
}

/// Returns the files that the problem `path` imports, each with its path from that one's directory.
fn list_imports(path: &Path, directory: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let relate = |import: PathBuf| {
        let relative = import.strip_prefix(directory).ok().filter(|rest| rest.is_relative());
        let cause = "it is imported by an absolute path, which would not work in the artifact";
        let relative = relative.ok_or_else(|| Error::at(import.display(), cause))?.into();
        Ok((import, relative))
    };
    sos::list_imports(&open_problem(path)?).into_iter().map(relate).collect()
}

/// Returns `files` by their names under `directory`, if all those are valid.
fn name_files(directory: &Path, files: &[(PathBuf, PathBuf)]) -> Result<Option<Sources>> {
    let mut named = Sources::new();
    for (path, relative) in files {
        let Some(name) = convert_to_name(&directory.join(relative)) else { return Ok(None) };
        named.insert(name, (path.clone(), hash_file(path)?));
    }
    Ok(Some(named))
}

impl InputCollector<'_> {
    fn is_unused(&self, (name, (_, hash)): (&String, &(PathBuf, String))) -> bool {
        self.sources.get(name).is_none_or(|(_, other)| other == hash)
            && self.store.require_writable(name, hash).is_ok()
    }

    /// Returns the directory in which `files` get their names, for an input in `parent` that lies
    /// outside the artifact and has no relative path to keep.
    fn choose_directory(&self, parent: &Path, files: &[(PathBuf, PathBuf)]) -> Result<PathBuf> {
        let parent = Path::new(".").join(parent).canonicalize().unwrap_or_default();
        let parts = parent.iter().skip(1).collect_vec();
        // An import may lie above its importer, so some of the directories above that are kept.
        let tails = (0..=parts.len()).rev().map(|start| PathBuf::from_iter(&parts[start..]));
        let is_deep_enough = |tail: &PathBuf| {
            files.iter().all(|(_, relative)| convert_to_name(&tail.join(relative)).is_some())
        };
        let tail = { tails }.find(is_deep_enough).ok_or_else(|| {
            Error::at(files[0].0.display(), "a name in an artifact may not hold \\ or :")
        })?;
        for number in 1..=MAX_IMPORT_DIRECTORIES {
            let suffix = if number > 1 { format!("-{number}") } else { String::new() };
            let directory = Path::new(&format!("{IMPORT_DIRECTORY}{suffix}")).join(&tail);
            let named = name_files(&directory, files)?.unwrap_or_default();
            if named.iter().all(|file| self.is_unused(file)) {
                return Ok(directory);
            }
        }
        Err(Error::at(files[0].0.display(), "too many other inputs have this name"))
    }

    /// Adds the file that the user called `argument`, or if `may_import` the problem,
    /// which may be text, with its imports. Returns what the command must call it.
    pub fn add_input(&mut self, argument: &str, may_import: bool) -> Result<String> {
        let given = Path::new(argument);
        let shipped = convert_to_name(given).filter(|name| self.store.has_file(name));
        let path = match shipped {
            Some(name) if !given.exists() => self.store.directory.join(name),
            _ => given.into(),
        };
        if may_import && is_statement(&path) {
            let named = name_files(Path::new(""), &list_imports(&path, Path::new(""))?)?;
            let cause = "a statement that is given as text may import no file above this directory";
            self.sources.extend(named.ok_or_else(|| Error::input(cause))?);
            return Ok(argument.into());
        }
        let file_name = path.file_name().filter(|_| path.is_file()).ok_or_else(|| {
            let cause = "only an ordinary file can be recorded, and there is none of this name \
                         here or in the artifact";
            Error::at(argument, cause)
        })?;
        let parent = path.parent().unwrap_or(Path::new(""));
        let imports = if may_import { list_imports(&path, parent)? } else { Vec::new() };
        let files = [vec![(path.clone(), file_name.into())], imports].concat();
        let kept = find_name_inside(&self.store.directory, &path).or(convert_to_name(given));
        let kept = kept.and_then(|name| Some(Path::new(&name).parent()?.to_owned()));
        let directory = match kept {
            Some(directory) if name_files(&directory, &files)?.is_some() => directory,
            _ => self.choose_directory(parent, &files)?,
        };
        let named = name_files(&directory, &files)?.unwrap_or_default();
        for (name, file) in named {
            if self.sources.insert(name.clone(), file.clone()).is_some_and(|old| old.1 != file.1) {
                return Err(Error::at(name, "two different inputs would have this name"));
            }
        }
        Ok(convert_to_name(&directory.join(file_name)).unwrap_or_default())
    }
}
