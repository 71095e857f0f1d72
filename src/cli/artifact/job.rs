//! Checking and rebuilding the files of one step.

use super::files::{
    copy_file, create_parents, create_temporary_directory, hash_file, is_valid_name, resolve_name,
    run_in_directory,
};
use super::invocation::{Invocation, Role, parse_command};
use crate::cli::prove::is_statement;
use crate::cli::verify::verify_file;
use crate::{Claim, Control, Error, Result, Verdict};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;
use tempfile::TempDir;

/// Commands that make some files from others.
#[derive(Default)]
pub struct Job {
    /// The name of its row in the report.
    pub label: String,
    pub commands: Vec<Vec<String>>,
    /// The shipped files that the commands read, and those that they write.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The SHA-256 of each of its files that has one.
    pub hashes: BTreeMap<String, String>,
    pub claims: BTreeMap<String, Claim>,
}

/// Where and how jobs run.
pub struct Context<'a> {
    pub directory: &'a Path,
    /// The command line that starts this program.
    pub program: &'a [OsString],
    pub control: &'a Control,
}

/// Parses `words`, and requires every path in them to lie inside the working directory.
fn parse_confined(words: &[String]) -> Result<Invocation> {
    let mut invocation = Invocation::parse(words)?;
    let is_outside = |path: &&mut String| !is_valid_name(path);
    let is_file = |path: &&mut String| !is_statement(Path::new(path));
    let output = invocation.iter_paths(Role::Output).find(is_outside).cloned();
    let input = invocation.iter_paths(Role::Input).filter(is_file).find(is_outside).cloned();
    match output.or(input) {
        Some(path) => Err(Error::input(format!("{path:?} names a file outside its directory"))),
        None => Ok(invocation),
    }
}

pub fn verify_claim(path: &Path, claim: Claim, control: &Control) -> Result<Verdict> {
    let verdict = verify_file(path, control)?;
    match verdict.claim() {
        found if found == claim => Ok(verdict),
        found => Err(Error::input(format!("the claim is `{found}`"))),
    }
}

impl Context<'_> {
    fn run_command(&self, words: &[String], directory: &Path) -> Result<()> {
        let mut invocation = parse_confined(words)?;
        let mut outputs = invocation.iter_paths(Role::Output);
        outputs.try_for_each(|name| create_parents(&directory.join(name)))?;
        let (program, arguments) =
            self.program.split_first().ok_or_else(|| Error::input("the program has no name"))?;
        let mut child = std::process::Command::new(program);
        child.args(arguments).arg(format!("--threads={}", rayon::current_num_threads()));
        let remaining = self.control.deadline.map(|x| x.saturating_duration_since(Instant::now()));
        child.args(remaining.map(|time| format!("--time-limit={}", time.as_secs_f64())));
        let output = child.args(words).current_dir(directory).output();
        let output = output.map_err(|error| Error::at(program.display(), error))?;
        // A refutation and a pseudo-distribution exit with 1 and 3, so only a message tells of a
        // failure.
        match String::from_utf8_lossy(&output.stderr).trim() {
            "" => Ok(()),
            message => Err(Error::input(message.to_string())),
        }
    }
}

impl Job {
    /// Requires the certificate `name`, which has this `verdict`, to be about the shipped problem
    /// that its command reads. Returns whether there is one.
    fn compare_with_problem(
        &self,
        name: &str,
        verdict: &Verdict,
        context: &Context,
    ) -> Result<bool> {
        let has_name = |words: &&Vec<String>| words.iter().any(|word| word == name);
        let is_shipped =
            |path: &mut String| self.inputs.contains(path) || is_statement(Path::new(path));
        run_in_directory(context.directory, || {
            for words in self.commands.iter().filter(has_name).chain(self.commands.iter().rev()) {
                if parse_confined(words)?.iter_paths(Role::Input).all(is_shipped)
                    && parse_command(words)?.compare_with_problem(verdict, context.control)?
                {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Runs the commands in a new directory, which holds a copy of the inputs.
    pub fn rebuild(&self, context: &Context) -> Result<TempDir> {
        let directory = create_temporary_directory()?;
        for name in &self.inputs {
            copy_file(&resolve_name(context.directory, name)?, &directory.path().join(name))?;
        }
        self.commands.iter().try_for_each(|words| context.run_command(words, directory.path()))?;
        match self.outputs.iter().find(|name| !directory.path().join(name).is_file()) {
            Some(name) => Err(Error::at(name, "the commands did not write it")),
            None => Ok(directory),
        }
    }

    /// Checks the shipped files, and rebuilds them unless `is_verify_only`. Returns what holds.
    pub fn check(&self, context: &Context, is_verify_only: bool) -> Result<String> {
        for (name, hash) in &self.hashes {
            if hash_file(&resolve_name(context.directory, name)?)? != *hash {
                return Err(Error::at(name, "its SHA-256 is not that of the manifest"));
            }
        }
        self.inputs.iter().try_for_each(|name| resolve_name(context.directory, name).map(drop))?;
        let (mut verdicts, mut has_problem) = (BTreeMap::new(), false);
        for (name, &claim) in &self.claims {
            let verdict =
                verify_claim(&resolve_name(context.directory, name)?, claim, context.control)?;
            has_problem |= self.compare_with_problem(name, &verdict, context)?;
            verdicts.insert(name, verdict);
        }
        if is_verify_only || self.commands.is_empty() {
            return Ok(match (verdicts.is_empty(), has_problem) {
                (true, _) => "hashes hold",
                (false, true) => "hash and proof hold, for the shipped problem",
                (false, false) => {
                    "hash and proof hold; no shipped problem has exactly its statement"
                }
            }
            .into());
        }
        let directory = self.rebuild(context)?;
        let mut changed = Vec::new();
        for name in &self.outputs {
            let path = directory.path().join(name);
            if self.hashes.get(name) == Some(&hash_file(&path)?) {
                continue;
            }
            if let Some(shipped) = verdicts.get(name)
                && verify_claim(&path, shipped.claim(), context.control)?.certificate().statement
                    != shipped.certificate().statement
            {
                return Err(Error::input("the rebuilt certificate has another statement"));
            }
            changed.push(name);
        }
        let same = if verdicts.is_empty() { "" } else { "the same statement and claim, but " };
        Ok(match &changed[..] {
            [] => "verified; rebuilt with the same bytes".into(),
            _ => {
                format!("verified; rebuilt with {same}other bytes in {}", changed.iter().join(", "))
            }
        })
    }
}
