//! The manifest that `record` writes.

use super::files::{CHECKER, PAGE, hash_bytes, is_valid_name};
use crate::io::Source;
use crate::{Claim, Result};
use itertools::chain;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What stands for the digest while it is computed.
const BLANK_DIGEST: &str = "0000000000000000000000000000000000000000000000000000000000000000";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Format {
    #[default]
    #[serde(rename = "soscert-artifact/1")]
    Version1,
}

/// One command, with the names of its files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub command: Vec<String>,
    pub version: String,
    pub note: String,
    pub inputs: Vec<String>,
    /// The first is that of `-o`.
    pub outputs: Vec<String>,
    pub attachments: Vec<String>,
    pub claims: BTreeMap<String, Claim>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: Format,
    pub digest: String,
    pub title: String,
    pub steps: Vec<Step>,
    /// The SHA-256 of each file.
    pub files: BTreeMap<String, String>,
}

impl Step {
    pub fn iter_files(&self) -> impl Iterator<Item = &String> {
        chain!(&self.outputs, &self.attachments, &self.inputs)
    }

    /// Returns the file that stands for it: its first output, or else what it checks or attaches.
    pub fn get_main_file(&self) -> Option<&String> {
        chain!(&self.outputs, self.claims.keys(), &self.attachments, &self.inputs).next()
    }
}

impl Manifest {
    /// Reads `source`, and requires every name to be valid and every file to have a hash.
    pub fn read(source: &Source) -> Result<Self> {
        let manifest: Self =
            serde_json::from_slice(&source.bytes).map_err(|error| source.build_error(error))?;
        let steps = manifest.steps.iter();
        let names = steps.flat_map(|step| step.iter_files().chain(step.claims.keys()));
        let names = chain!(names, manifest.files.keys()).map(String::as_str);
        let is_faulty = |name: &&str| !is_valid_name(name) || !manifest.files.contains_key(*name);
        if let Some(name) = names.chain([PAGE, CHECKER]).find(is_faulty) {
            let cause = format!("the file {name:?} has no hash, or lies outside its directory");
            return Err(source.build_error(cause));
        }
        Ok(manifest)
    }

    /// Whether its digest is that of the text in `source`.
    pub fn has_valid_digest(&self, source: &Source) -> bool {
        let blanked =
            str::from_utf8(&source.bytes).map(|x| x.replacen(&self.digest, BLANK_DIGEST, 1));
        blanked.is_ok_and(|text| hash_bytes(text.as_bytes()) == self.digest)
    }

    /// Computes the digest, and returns the text of the file.
    pub fn seal(&mut self) -> String {
        self.digest = BLANK_DIGEST.into();
        let text = serde_json::to_string_pretty(self).expect("a manifest has string keys") + "\n";
        self.digest = hash_bytes(text.as_bytes());
        text.replacen(BLANK_DIGEST, &self.digest, 1)
    }
}
