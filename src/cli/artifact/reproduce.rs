use super::files::{MANIFEST, resolve_name};
use super::job::{Context, Job};
use super::list::Item;
use super::manifest::{Manifest, Step};
use crate::cli::choice::format_with_flags;
use crate::cli::{Outcome, Session};
use crate::io::{Outputs, Source};
use crate::report::Summary;
use crate::{Claim, Error, Result};
use itertools::Itertools;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

/// Check an artifact against its manifest.json, and run its commands again
#[derive(clap::Args)]
pub struct Reproduce {
    /// The directory
    #[arg(id = "directory", value_name = "DIRECTORY", default_value = "certificates")]
    directory: PathBuf,
    /// Check the shipped files against their hashes and their data, and run no solver
    #[arg(long)]
    verify_only: bool,
    /// Take only the steps whose main file has this text in its name
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// For a manifest that is a list: put the rebuilt files in the directory, and their hashes in it
    #[arg(long, conflicts_with = "verify_only")]
    publish: bool,
}

/// What became of one job.
#[derive(serde::Serialize)]
struct Row {
    file: String,
    claim: Option<Claim>,
    #[serde(skip)]
    seconds: f64,
    ok: bool,
    result: String,
}

impl Row {
    fn from_run(job: &Job, run: impl FnOnce() -> Result<String>) -> Self {
        let start = Instant::now();
        let result = run().map_err(|error| match error {
            Error::Input(message) => format_with_flags(&message),
            other => other.to_string(),
        });
        Self {
            file: job.label.escape_debug().to_string(),
            claim: job.claims.values().next().copied(),
            seconds: start.elapsed().as_secs_f64(),
            ok: result.is_ok(),
            result: result.unwrap_or_else(|cause| format!("FAILED: {cause}")),
        }
    }
}

/// Returns one job for each step, after one for the files that are in no step.
fn list_jobs(manifest: &Manifest) -> Vec<Job> {
    let select_hashes = |is_selected: &dyn Fn(&String) -> bool| {
        let files = manifest.files.iter().filter(|(name, _)| is_selected(name));
        files.map(|(name, hash)| (name.clone(), hash.clone())).collect()
    };
    let has_file =
        |step: &Step, name: &String| step.iter_files().chain(step.claims.keys()).contains(name);
    let to_job = |step: &Step| Job {
        label: step.get_main_file().or(step.command.first()).cloned().unwrap_or_default(),
        commands: Some(step.command.clone()).into_iter().filter(|x| !x.is_empty()).collect(),
        inputs: step.inputs.clone(),
        outputs: step.outputs.clone(),
        hashes: select_hashes(&|name| has_file(step, name)),
        claims: step.claims.clone(),
    };
    let hashes = select_hashes(&|name| !manifest.steps.iter().any(|step| has_file(step, name)));
    let shared = Job { label: MANIFEST.into(), hashes, ..Job::default() };
    [shared].into_iter().chain(manifest.steps.iter().map(to_job)).collect()
}

fn build_outcome(rows: &[Row]) -> Outcome {
    let failure_count = rows.iter().filter(|row| !row.ok).count();
    let format_row = |Row { file, claim, seconds, result, .. }: &Row| {
        let claim = claim.map_or_default(|claim| claim.to_string());
        format!("{file:<36} {claim:<14} {seconds:>6.2} s  {result}\n")
    };
    let table = rows.iter().map(format_row).join("");
    let text = format!("{table}{} passed, {failure_count} failed", rows.len() - failure_count);
    let summary = Summary::no_claim().with("certificates", Some(rows));
    Outcome { code: u8::from(failure_count > 0), ..Outcome::new(text, summary) }
}

impl Reproduce {
    /// Calls `run` with each of `jobs` that `--only` selects, and its index.
    fn run_jobs(
        &self,
        jobs: &[Job],
        session: &Session,
        mut run: impl FnMut(usize, &Job) -> Result<String>,
    ) -> Result<Vec<Row>> {
        session.bar.set_length(jobs.len() as u64);
        let mut rows = Vec::new();
        for (index, job) in jobs.iter().enumerate().filter(|x| x.1.label.contains(&self.only)) {
            session.check()?;
            session.bar.set_message(job.label.clone());
            rows.push(Row::from_run(job, || run(index, job)));
            session.bar.inc(1);
        }
        match rows.is_empty() {
            true => Err(Error::at(self.directory.display(), "it lists no such certificate")),
            false => Ok(rows),
        }
    }

    fn run_list(&self, source: &Source, context: &Context, session: &Session) -> Result<Outcome> {
        let mut items: Vec<Item> = serde_json::from_str(&source.decode_text()?)
            .map_err(|error| source.build_error(error))?;
        let mut outputs = Outputs::default();
        let jobs = items.iter().map(Item::to_job).collect_vec();
        let rows = self.run_jobs(&jobs, session, |index, job| match self.publish {
            true => items[index].publish(context, &mut outputs),
            false => job.check(context, self.verify_only),
        })?;
        if self.publish && rows.iter().all(|row| row.ok) {
            outputs.write(&resolve_name(&self.directory, MANIFEST)?, |out| {
                serde_json::to_writer_pretty(&mut *out, &items)?;
                writeln!(out)
            })?;
            outputs.commit()?;
        }
        Ok(build_outcome(&rows))
    }

    pub fn run(self, program: &[OsString], session: &Session) -> Result<Outcome> {
        let context = &Context { directory: &self.directory, program, control: session };
        let source = Source::open(&self.directory.join(MANIFEST))?;
        if source.decode_text().is_ok_and(|text| text.trim_start().starts_with('[')) {
            return self.run_list(&source, context, session);
        }
        if self.publish {
            return Err(
                source.build_error("`record` keeps this manifest, so it needs no --publish")
            );
        }
        let manifest = Manifest::read(&source)?;
        let jobs = list_jobs(&manifest);
        if !manifest.has_valid_digest(&source) {
            let fail = || Err(Error::input("it has changed since its digest was computed"));
            return Ok(build_outcome(&[Row::from_run(&jobs[0], fail)]));
        }
        let rows = self.run_jobs(&jobs, session, |_, job| job.check(context, self.verify_only))?;
        let mut outcome = build_outcome(&rows);
        outcome.text = format!("digest {}\n{}", manifest.digest, outcome.text);
        outcome.summary.add("digest", Some(&manifest.digest));
        Ok(outcome)
    }
}
