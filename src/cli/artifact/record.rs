use super::files::{
    convert_to_name, copy_file, create_parents, create_temporary_directory, find_name_inside,
    hash_file, is_valid_name, run_in_directory,
};
use super::inputs::InputCollector;
use super::invocation::{Invocation, Role, parse_arguments, parse_command};
use super::manifest::Step;
use super::store::{Leftovers, Sources, Store};
use crate::cli::prove::is_statement;
use crate::cli::show::recompute_fill;
use crate::cli::verify::verify_file;
use crate::cli::{Outcome, Runtime, Session};
use crate::complete::Completion;
use crate::report::{Summary, render_step_claim};
use crate::{Error, Result};
use itertools::{Itertools, chain};
use std::path::{Path, PathBuf};

/// Run a command, and add it with its inputs and outputs to an artifact that stands alone
#[derive(clap::Args)]
pub struct Record {
    /// The artifact, which is created if need be
    directory: PathBuf,
    /// The heading of its page
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Also keep this file, such as a figure or a script; it may be given again
    #[arg(long, value_name = "FILE")]
    attach: Vec<String>,
    /// Drop the step that added this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["attach", "command"])]
    remove: Option<String>,
    /// The soscert command, after --
    #[arg(last = true, required_unless_present_any = ["attach", "remove", "title"])]
    command: Vec<String>,
}

/// Returns the name in the artifact of the output that the user called `argument`.
fn name_output(store: &Store, argument: &str) -> Result<String> {
    let path = Path::new(argument);
    let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let name = find_name_inside(&store.directory, path).or(convert_to_name(path)).or(file_name);
    name.filter(|name| is_valid_name(name) && !crate::io::is_stream(path))
        .ok_or_else(|| Error::at(argument, "a recorded output must be a file with a plain name"))
}

/// Adds a `-o` to `invocation`, which is named after its first input. It is the name of no other
/// step's file, unless that step has the same command.
fn add_certificate_output(store: &Store, invocation: &mut Invocation, settings: &[String]) {
    let input = invocation.iter_paths(Role::Input).next().map(|path| PathBuf::from(&path));
    let input = input.filter(|path| !is_statement(path));
    let stem = input.as_deref().and_then(Path::file_prefix).map(|stem| stem.to_string_lossy());
    let stem = stem.filter(|stem| is_valid_name(stem)).unwrap_or("statement".into());
    let suffixes = chain!([String::new()], (2..).map(|number| format!("-{number}")));
    let is_available = |name: &String| {
        let command =
            chain!(invocation.to_words(), ["-o".into(), name.clone()], settings.iter().cloned());
        let command = command.collect_vec();
        store
            .find_step(|step| step.iter_files().contains(name) && step.command != command)
            .is_none()
    };
    let name = suffixes.map(|suffix| format!("{stem}{suffix}.json.gz")).find(is_available);
    invocation.add_certificate_output(name.unwrap_or_default());
}

/// Returns the names of the certificates that `invocation` writes or checks.
fn list_certificates(invocation: &mut Invocation) -> Vec<String> {
    let role = match invocation.name.as_str() {
        "verify" | "show" | "conditions" => Role::Input,
        "generate" | "sweep" => return Vec::new(),
        _ => Role::Output,
    };
    let is_export = invocation.name == "export";
    let is_gram = invocation.to_words().windows(2).any(|pair| pair == ["--to", "gram"]);
    let first = invocation.iter_paths(role).next().cloned();
    let is_certificate = |name: &String| !is_export || (is_gram && !name.ends_with(".npz"));
    first.filter(is_certificate).into_iter().collect()
}

/// Verifies the `certificates` in `directory`, adds their claims to `step`, and renders them. The
/// `completion` is that of the only one, if the command has just made it.
fn render_claims(
    step: &mut Step,
    certificates: Vec<String>,
    directory: &Path,
    completion: Option<&Completion>,
    session: &Session,
) -> Result<String> {
    let render = |name: String| {
        let (claim, section) = match completion {
            Some(completion) => {
                let verdict = completion.certified.verdict();
                (verdict.claim(), render_step_claim(verdict, Some(completion)))
            }
            None => {
                let verdict = verify_file(&directory.join(&name), &session.without_deadline())?;
                let fill = recompute_fill(&verdict, &session.without_deadline())?;
                (verdict.claim(), render_step_claim(&verdict, fill.as_ref()))
            }
        };
        step.claims.insert(name, claim);
        Ok(section)
    };
    certificates.into_iter().map(render).collect()
}

impl Record {
    /// Returns the words of the command, without the name of the program.
    fn get_words(&self) -> &[String] {
        self.command.strip_prefix(&["soscert".into()]).unwrap_or(&self.command)
    }

    /// Returns the options of the recorded command that every command takes.
    pub fn parse_runtime(&self) -> Option<Runtime> {
        parse_arguments(self.get_words()).ok().map(|arguments| arguments.runtime)
    }

    fn remove_step(&self, store: &mut Store, argument: &str) -> Result<Outcome> {
        let name = name_output(store, argument)?;
        let mut steps = store.manifest.steps.iter();
        let index = (steps.clone().rposition(|step| step.get_main_file() == Some(&name)))
            .or(steps
                .rposition(|step| step.outputs.iter().chain(&step.attachments).contains(&name)))
            .ok_or_else(|| Error::at(argument, "no step of the artifact added this file"))?;
        store.drop_step(index);
        let text = format!("{}: step {} is removed", self.directory.display(), index + 1);
        Ok(Outcome::new(text, Summary::no_claim()))
    }

    /// Names the outputs and the inputs of the command as the artifact does, and drops the step that
    /// it replaces. Returns the step, its index and the files that it reads.
    fn plan_step(
        &self,
        store: &mut Store,
        mut invocation: Option<&mut Invocation>,
        session: &Session,
    ) -> Result<(Step, usize, Sources)> {
        let settings = session.runtime.list_arguments();
        let note = session.runtime.note.clone().unwrap_or_default();
        let mut step = Step { version: env!("CARGO_PKG_VERSION").into(), note, ..Step::default() };
        if let Some(invocation) = &mut invocation {
            if invocation.lacks_certificate_output() {
                add_certificate_output(store, invocation, &settings);
            }
            for path in invocation.iter_paths(Role::Output) {
                *path = name_output(store, path)?;
                step.outputs.push(path.clone());
            }
        }
        let get_file_name = |path: &String| Path::new(path).file_name().map(ToOwned::to_owned);
        let first_input =
            invocation.as_mut().and_then(|x| x.iter_paths(Role::Input).next().cloned());
        let replaced = store.find_step(|old| match (&invocation, step.outputs.first()) {
            (_, Some(output)) => old.outputs.first() == Some(output),
            (Some(invocation), None) => {
                old.outputs.is_empty()
                    && old.command.first() == Some(&invocation.name)
                    && old.claims.keys().contains(&first_input.clone().unwrap_or_default())
            }
            (None, None) => {
                old.command.is_empty()
                    && old
                        .attachments
                        .iter()
                        .map(get_file_name)
                        .eq(self.attach.iter().map(get_file_name))
            }
        });
        if let Some(index) = replaced {
            let name = invocation.as_ref().map(|invocation| &invocation.name);
            if store.manifest.steps[index].command.first() != name {
                let cause = store.describe_dependency(index, "this output");
                return Err(Error::at(step.outputs.join(", "), cause));
            }
            // What the user does not give again stays.
            let Step { note, attachments, .. } = store.drop_step(index);
            step.note = session.runtime.note.clone().unwrap_or(note);
            step.attachments.extend(attachments.into_iter().filter(|_| self.attach.is_empty()));
        }
        let mut collector = InputCollector { store, sources: Sources::new() };
        if let Some(invocation) = invocation {
            let is_proof = invocation.name == "prove";
            for path in invocation.iter_paths(Role::Input) {
                let may_import = is_proof
                    || path.to_lowercase().ends_with(".sos")
                    || is_statement(Path::new(path));
                *path = collector.add_input(path, may_import)?;
            }
            step.command = [invocation.to_words(), settings].concat();
            step.inputs = collector.sources.keys().cloned().collect();
        }
        for path in &self.attach {
            step.attachments.push(collector.add_input(path, false)?);
        }
        let sources = collector.sources;
        Ok((step, replaced.unwrap_or(store.manifest.steps.len()), sources))
    }

    /// Runs the command in `directory`, and adds its step to `store`. Returns its files too, unless
    /// it has failed its `--require`.
    fn add_step(
        &self,
        store: &mut Store,
        directory: &Path,
        session: &Session,
    ) -> Result<(Outcome, Option<Sources>)> {
        let words = Some(self.get_words()).filter(|words| !words.is_empty());
        let mut invocation = words.map(Invocation::parse).transpose()?;
        let step_count = store.manifest.steps.len();
        let (mut step, index, mut sources) = self.plan_step(store, invocation.as_mut(), session)?;
        for (name, (source, hash)) in &mut sources {
            // What is kept is the copy that the command reads, even if the original changes.
            let copy = directory.join(name);
            copy_file(source, &copy)?;
            *hash = hash_file(&copy)?;
            *source = copy;
            store.require_writable(name, hash)?;
        }
        step.outputs.iter().try_for_each(|name| create_parents(&directory.join(name)))?;
        let mut outcome = match invocation {
            Some(_) => {
                run_in_directory(directory, || parse_command(&step.command)?.run(&[], session))?
            }
            None => Outcome::new("ATTACHED", Summary::no_claim()),
        };
        if outcome.error_message.is_some() {
            return Ok((outcome, None));
        }
        for name in &step.outputs {
            let path = directory.join(name);
            let hash = hash_file(&path)?;
            store.require_writable(name, &hash)?;
            sources.insert(name.clone(), (path, hash));
        }
        let certificates = invocation.as_mut().map_or_default(list_certificates);
        let completion = outcome.completion.as_deref();
        let section = render_claims(&mut step, certificates, directory, completion, session)?;
        let added =
            chain!(step.get_main_file(), &step.outputs, &step.attachments).unique().join(", ");
        let suffix = if index < step_count { ", in place of the old one" } else { "" };
        let location = format!("step {} of {}{suffix}", index + 1, self.directory.display());
        outcome.add_note("recorded", format!("{location}: {added}"));
        store.insert_step(index, step, section);
        Ok((outcome, Some(sources)))
    }

    /// Renders the claims of the steps again, if the page that held them is missing.
    fn restore_sections(store: &mut Store, session: &Session) -> Result<()> {
        let Store { directory, manifest, sections, .. } = store;
        let steps = manifest.steps.iter().zip(sections).filter(|(_, section)| section.is_none());
        for (step, section) in steps {
            let certificates = step.claims.keys().cloned().collect();
            *section =
                Some(render_claims(&mut step.clone(), certificates, directory, None, session)?);
        }
        Ok(())
    }

    fn update_artifact(&self, session: &Session) -> Result<Outcome> {
        let mut store = Store::open(&self.directory)?;
        let temporary_directory = create_temporary_directory()?;
        let (mut outcome, sources) = match &self.remove {
            Some(argument) => (self.remove_step(&mut store, argument)?, Some(Sources::new())),
            None if self.command.is_empty() && self.attach.is_empty() => {
                let text = format!("{}: the title is set", self.directory.display());
                (Outcome::new(text, Summary::no_claim()), Some(Sources::new()))
            }
            None => self.add_step(&mut store, temporary_directory.path(), session)?,
        };
        let Some(sources) = sources else {
            outcome.add_note("not recorded", "since --require is not met");
            return Ok(outcome);
        };
        Self::restore_sections(&mut store, session)?;
        store.manifest.title = self.title.clone().unwrap_or(store.manifest.title);
        let Leftovers { deleted, unlisted, changed } = store.commit(&sources)?;
        for (label, names, remark) in [
            ("deleted", deleted, "no step writes it any more"),
            (
                "left over",
                unlisted,
                "in the directory, but no longer listed; delete it before you publish",
            ),
            (
                "CHANGED",
                changed,
                "not as recorded, so a check fails; restore it, or record its step again",
            ),
        ] {
            if !names.is_empty() {
                outcome.add_note(label, format!("{}: {remark}", names.join(", ")));
            }
        }
        outcome.add_note("digest", &store.manifest.digest);
        outcome.summary.add("digest", Some(&store.manifest.digest));
        Ok(outcome)
    }

    pub fn run(self, session: &Session) -> Result<Outcome> {
        let is_new = !self.directory.exists();
        let outcome = self.update_artifact(session);
        if is_new {
            // This removes only a directory that a failed command has left empty.
            let _ = std::fs::remove_dir(&self.directory);
        }
        outcome
    }
}
