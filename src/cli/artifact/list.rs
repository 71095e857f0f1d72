//! A manifest that is a list of certificates, which its author writes and `--publish` completes.

use super::files::{MANIFEST, hash_bytes, resolve_name};
use super::job::{Context, Job, verify_claim};
use crate::io::Outputs;
use crate::{Claim, Error, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The directory of the files that the commands may read.
const PROBLEMS: &str = "problems/";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    file: String,
    claim: Claim,
    /// The arguments of each soscert command, with spaces between them.
    commands: Vec<String>,
    seed: u64,
    /// The version that wrote the shipped file, and that file's hash.
    version: String,
    sha256: String,
}

impl Item {
    pub fn to_job(&self) -> Job {
        let split = |command: &String| {
            let words = command.split_whitespace().map(String::from);
            words.chain([format!("--seed={}", self.seed)]).collect_vec()
        };
        let commands = self.commands.iter().map(split).collect_vec();
        let inputs = commands.iter().flatten().filter(|word| word.starts_with(PROBLEMS));
        Job {
            label: self.file.clone(),
            inputs: inputs.unique().cloned().collect(),
            commands,
            outputs: vec![self.file.clone()],
            hashes: [(self.file.clone(), self.sha256.clone())].into(),
            claims: [(self.file.clone(), self.claim)].into(),
        }
    }

    /// Rebuilds the certificate, adds it to `outputs`, and takes its hash.
    pub fn publish(&mut self, context: &Context, outputs: &mut Outputs) -> Result<String> {
        let destination = resolve_name(context.directory, &self.file)?;
        if self.file.contains('/') || self.file.eq_ignore_ascii_case(MANIFEST) {
            return Err(Error::input("publishing it would overwrite the manifest or a problem"));
        }
        let directory = self.to_job().rebuild(context)?;
        let path = directory.path().join(&self.file);
        verify_claim(&path, self.claim, context.control)?;
        let bytes = std::fs::read(path).map_err(|error| Error::at(&self.file, error))?;
        (self.sha256, self.version) = (hash_bytes(&bytes), env!("CARGO_PKG_VERSION").into());
        outputs.write_raw(&destination, &bytes).map(|()| "published".into())
    }
}
