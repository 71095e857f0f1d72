//! An artifact that is being changed. Nothing is written until all of the change is known.

use super::checker::build_checker;
use super::files::{CHECKER, MANIFEST, PAGE, create_parents, hash_bytes, hash_file, resolve_name};
use super::manifest::{Manifest, Step};
use crate::io::{Outputs, Source};
use crate::report::{StepText, render_artifact, split_step_claims};
use crate::{Error, Result};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

/// The path and the hash of each file, by its name.
pub type Sources = BTreeMap<String, (PathBuf, String)>;

/// The files that the user should know of after a change.
pub struct Leftovers {
    /// The outputs of dropped steps, which are gone.
    pub deleted: Vec<String>,
    /// Their other files, which are still in the directory.
    pub unlisted: Vec<String>,
    /// The listed files that no longer have their hashes.
    pub changed: Vec<String>,
}

pub struct Store {
    pub directory: PathBuf,
    /// Its `files` are those before the change.
    pub manifest: Manifest,
    /// The rendered claims of each step, or `None` if the page that held them is missing.
    pub sections: Vec<Option<String>>,
    dropped_steps: Vec<Step>,
    /// Keeps other processes from recording at the same time.
    _lock: Option<File>,
}

fn read_manifest(directory: &Path) -> Result<Manifest> {
    let path = resolve_name(directory, MANIFEST)?;
    if !path.exists() {
        return Ok(Manifest::default());
    }
    let source = Source::open(&path)?;
    let manifest = (!source.bytes.trim_ascii_start().starts_with(b"["))
        .then(|| Manifest::read(&source))
        .transpose()?;
    manifest.filter(|manifest| manifest.has_valid_digest(&source)).ok_or_else(|| {
        source.build_error("this is not as `record` wrote it; restore it, or use another directory")
    })
}

fn describe_step(step: &Step) -> StepText<'_> {
    let claims = step.claims.values().join(", ");
    let name = step.get_main_file().or(step.command.first()).map_or("", String::as_str);
    let heading = match (step.note.as_str(), claims.as_str()) {
        ("", "") => name.into(),
        ("", claims) => format!("{name} ({claims})"),
        (note, _) => note.into(),
    };
    let files =
        [("Inputs", &step.inputs), ("Outputs", &step.outputs), ("Attached", &step.attachments)];
    StepText { heading, command: &step.command, files: files.map(|(name, list)| (name, &list[..])) }
}

impl Store {
    pub fn open(directory: &Path) -> Result<Self> {
        let build_error = |error: std::io::Error| Error::at(directory.display(), error);
        std::fs::create_dir_all(directory).map_err(build_error)?;
        // Some systems have no locks on directories.
        let lock = File::open(directory).ok().filter(|file| file.lock().is_ok());
        let manifest = read_manifest(directory)?;
        let sections = vec![None; manifest.steps.len()];
        let directory = directory.to_owned();
        let mut store =
            Self { directory, manifest, sections, dropped_steps: Vec::new(), _lock: lock };
        [PAGE, CHECKER].into_iter().try_for_each(|name| store.require_unchanged(name))?;
        if let Ok(page) = std::fs::read_to_string(store.directory.join(PAGE)) {
            let sections = store.sections.iter_mut().zip(split_step_claims(&page));
            sections.for_each(|(section, claims)| *section = Some(claims));
        }
        Ok(store)
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.manifest.files.contains_key(name)
    }

    /// Fails if the file `name` exists, and is not as `record` wrote it.
    fn require_unchanged(&self, name: &str) -> Result<()> {
        let path = resolve_name(&self.directory, name)?;
        if path.exists() && self.manifest.files.get(name) != Some(&hash_file(&path)?) {
            let cause = "this is not as `record` wrote it, and is not overwritten; move it away, or name it \
                         by this path if it is the input";
            return Err(Error::at(path.display(), cause));
        }
        Ok(())
    }

    /// Whether the file `name` is in the directory with this `hash`.
    fn is_present(&self, name: &str, hash: &str) -> bool {
        let path = resolve_name(&self.directory, name);
        path.and_then(|path| hash_file(&path)).is_ok_and(|found| found == hash)
    }

    /// Fails unless the file `name` may get the contents that have this `hash`.
    pub fn require_writable(&self, name: &str, hash: &str) -> Result<()> {
        if [MANIFEST, PAGE, CHECKER].iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
            return Err(Error::at(name, "the artifact needs this name for a file of its own"));
        }
        // Some disks ignore letter case.
        let conflicts = |other: &String| {
            other.to_lowercase() == name.to_lowercase()
                && (other != name || self.manifest.files.get(name).is_some_and(|old| old != hash))
        };
        if let Some(index) = self.find_step(|step| step.iter_files().any(conflicts)) {
            return Err(Error::at(
                name,
                self.describe_dependency(index, "another file of this name"),
            ));
        }
        if self.is_present(name, hash) { Ok(()) } else { self.require_unchanged(name) }
    }

    pub fn find_step(&self, predicate: impl Fn(&Step) -> bool) -> Option<usize> {
        self.manifest.steps.iter().position(predicate)
    }

    pub fn describe_dependency(&self, index: usize, what: &str) -> String {
        let step = &self.manifest.steps[index];
        let (command, file) = (step.command.join(" "), step.get_main_file().into_iter().join(""));
        format!("the step `{command}` has {what}; to change that, first --remove {file}")
    }

    /// Takes out the step with this `index`. Its files stay until [`Self::commit`].
    pub fn drop_step(&mut self, index: usize) -> Step {
        self.sections.remove(index);
        let step = self.manifest.steps.remove(index);
        self.dropped_steps.push(step.clone());
        step
    }

    /// Fails if a step reads a file that a dropped step wrote, and that no other step writes.
    fn require_no_dependent(&self) -> Result<()> {
        let outputs = self.dropped_steps.iter().flat_map(|step| &step.outputs);
        let is_orphan = |name: &&String| self.find_step(|x| x.outputs.contains(name)).is_none();
        for name in outputs.filter(is_orphan) {
            if let Some(index) = self.find_step(|step| step.inputs.contains(name)) {
                return Err(Error::at(
                    name,
                    self.describe_dependency(index, "this file as an input"),
                ));
            }
        }
        Ok(())
    }

    pub fn insert_step(&mut self, index: usize, step: Step, section: String) {
        self.sections.insert(index, Some(section));
        self.manifest.steps.insert(index, step);
    }

    /// Writes the files of `sources`, the page, the checker and the manifest. Deletes the outputs of
    /// the dropped steps.
    pub fn commit(&mut self, sources: &Sources) -> Result<Leftovers> {
        self.require_no_dependent()?;
        let mut outputs = Outputs::default();
        let mut hashes = self.manifest.files.clone();
        for (name, (source, hash)) in sources {
            if !self.is_present(name, hash) {
                let path = resolve_name(&self.directory, name)?;
                let bytes = std::fs::read(source).map_err(|error| Error::at(name, error))?;
                create_parents(&path)?;
                outputs.write_raw(&path, &bytes)?;
            }
            hashes.insert(name.clone(), hash.clone());
        }
        let (listed, unlisted): (BTreeMap<_, _>, BTreeMap<_, _>) =
            hashes.into_iter().partition(|(name, _)| {
                self.manifest.steps.iter().flat_map(Step::iter_files).contains(name)
            });
        self.manifest.files = listed;
        let sections = self.sections.iter().map(|section| section.as_deref().unwrap_or_default());
        let steps = self.manifest.steps.iter().map(describe_step).zip(sections).collect_vec();
        let page = render_artifact(&self.manifest.title, &steps).into_bytes();
        for (name, bytes) in [(PAGE, page), (CHECKER, build_checker()?)] {
            outputs.write_raw(&self.directory.join(name), &bytes)?;
            self.manifest.files.insert(name.into(), hash_bytes(&bytes));
        }
        outputs.write_raw(&self.directory.join(MANIFEST), self.manifest.seal().as_bytes())?;
        outputs.commit()?;
        // An input may be the user's only copy, so it is never deleted.
        let delete = |(name, hash): &(String, String)| {
            self.dropped_steps.iter().any(|step| step.outputs.contains(name))
                && self.is_present(name, hash)
                && std::fs::remove_file(self.directory.join(name)).is_ok()
        };
        let unlisted = unlisted.into_iter().filter(|(name, _)| !self.has_file(name));
        let (deleted, unlisted): (BTreeMap<_, _>, BTreeMap<_, _>) = unlisted.partition(delete);
        let changed =
            self.manifest.files.iter().filter(|(name, hash)| !self.is_present(name, hash));
        Ok(Leftovers {
            deleted: deleted.into_keys().collect(),
            unlisted: unlisted.into_keys().collect(),
            changed: changed.map(|(name, _)| name.clone()).collect(),
        })
    }
}
