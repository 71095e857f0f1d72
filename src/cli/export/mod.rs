mod theorems;

use super::{Outcome, Reading, Session};
use crate::complete::{self, Fill, Objective};
use crate::export::Assistant;
use crate::io::{
    Dataset, FillFormat, GramArrays, Outputs, Source, require_extension, sos, write_entries,
};
use crate::prove::{Form, Options, SosProgram, prove, solve_program};
use crate::report::Summary;
use crate::verifier::format::Statement;
use crate::{Control, Error, Result, Verdict, export};
use itertools::Itertools;
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};
use theorems::TheoremOptions;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    /// A certificate that holds explicit rational Gram matrices, or those alone as .npz
    Gram,
    /// The semidefinite program, in the sparse SDPA format
    Sdpa,
    /// A theorem with its proof, for Coq
    Coq,
    /// A theorem with its proof, for core Lean 4
    Lean,
    /// The observed entries of a data file or a tensor certificate (.tns, .csv, .tsv or .npy)
    Entries,
    /// The whole tensor that a certificate is about, in the same formats
    Fill,
}

impl Target {
    /// The extensions that the name of the output may have.
    fn get_extensions(self) -> &'static [&'static str] {
        match self {
            Self::Gram => &["json", "cert", "npz"],
            Self::Sdpa => &["dat-s", "dat", "sdpa", "txt"],
            Self::Coq => &["v", "txt"],
            Self::Lean => &["lean", "txt"],
            Self::Entries | Self::Fill => &["npy", "tns", "csv", "tsv"],
        }
    }
}

/// Write a certificate or a program in another form
#[derive(clap::Args)]
pub struct Export {
    /// A certificate, a .sos problem or a data file. A problem is solved first, except for sdpa and
    /// entries. For coq and lean there may be several
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The form
    #[arg(long, value_enum)]
    to: Target,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write an exact fill as doubles, and not as exact decimals or fractions
    #[arg(long)]
    doubles: bool,
    /// The degree of the program
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u16).range(..=400))]
    degree: Option<u16>,
    /// For polynomials, the form of the program: plain, putinar or products
    #[arg(long, value_parser = super::prove::parse_form)]
    form: Option<Form>,
    #[command(flatten)]
    theorems: TheoremOptions,
    #[command(flatten)]
    pub(super) read: Reading,
}

enum Input {
    Certificate(Box<Verdict>),
    Problem(Box<crate::prove::Problem>),
    Program(Box<SosProgram>),
    Data(Box<Dataset>),
}

impl Input {
    fn clone_data(&self) -> Option<Box<Dataset>> {
        if let Self::Data(data) = self { Some(data.clone()) } else { None }
    }

    /// The semidefinite program, in SDPA format.
    fn format_program(self, options: &Options, control: &Control) -> Result<String> {
        let statement = match self {
            Self::Certificate(verdict) => verdict.certificate().statement.clone(),
            Self::Problem(problem)
                if problem.written().is_some_and(|written| written.goal.clauses().len() > 1) =>
            {
                return Err(Error::input(
                    "a program is that of one identity, so the goal may have no `and`",
                ));
            }
            Self::Problem(problem) => Statement::Polynomial(problem.statement().clone()),
            Self::Program(program) => Statement::Program(program.to_statement()),
            Self::Data(data) => {
                Statement::Tensor(data.observations.statement(options.degree.unwrap_or(4)))
            }
        };
        match &statement {
            Statement::Tensor(statement) => export::completion_sdpa(statement, control),
            Statement::Polynomial(statement) => export::proof_sdpa(statement, options, control),
            Statement::Sdp(statement) => Ok(export::format_sdp(statement)),
            Statement::Program(statement) => {
                export::format_program_sdpa(statement, options.degree, control)
            }
        }
    }

    /// The verdict, for which a problem has to be solved.
    fn compute_verdict(self, options: &Options, control: &Control) -> Result<Verdict> {
        let objective =
            if options.degree == Some(6) { Objective::Degree6 } else { Objective::Degree4 };
        let completion_options = complete::Options { objective, ..Default::default() };
        Ok(match self {
            Self::Certificate(verdict) => *verdict,
            Self::Program(program) => {
                solve_program(&program, options.degree, control)?.certified.verdict().clone()
            }
            Self::Problem(problem) => prove(&problem, options, control)?.verdict().clone(),
            Self::Data(data) => {
                let mut certified =
                    complete::complete(&data.observations, &completion_options, control)?.certified;
                data.describe_certificate(&mut certified, &Default::default(), control)?;
                certified.verdict().clone()
            }
        })
    }
}

fn describe_positions(data: &Dataset) -> &'static str {
    if data.is_labelled() { "with labels" } else { "with indices from 1" }
}

fn is_certificate(source: &Source) -> bool {
    source.bytes.trim_ascii_start().starts_with(b"{")
}

/// Joins the outcomes of several inputs. The exit code is the greatest of theirs.
fn merge_outcomes(outcomes: Vec<Outcome>) -> Outcome {
    let outcomes = match <[Outcome; 1]>::try_from(outcomes) {
        Ok([only]) => return only,
        Err(outcomes) => outcomes,
    };
    let to_json = |outcome: &Outcome| RawValue::from_string(outcome.summary.to_string()).ok();
    let summaries = outcomes.iter().map(to_json).collect_vec();
    let text = outcomes.iter().map(|outcome| &outcome.text).join("\n\n");
    let code = outcomes.iter().map(|outcome| outcome.code).max().unwrap_or(0);
    Outcome { code, ..Outcome::new(text, Summary::no_claim().with("theorems", Some(summaries))) }
}

impl Export {
    fn read_input(&self, path: &Path, control: &Control) -> Result<Input> {
        let source: &Source = &super::prove::open_problem(path)?;
        Ok(if is_certificate(source) {
            Input::Certificate(control.verify(&source.bytes, false)?.into())
        } else if source.has_extension("sos") || !path.exists() {
            if sos::is_program(source) {
                Input::Program(sos::read_program(source)?.into())
            } else {
                Input::Problem(sos::read(source)?.into())
            }
        } else {
            let data = Dataset::read(source, &self.read.to_read_options())?;
            if let Some(degree) = self.degree.filter(|degree| ![4, 6].contains(degree)) {
                return Err(Error::input(format!(
                    "a completion program has degree 4 or 6, not {degree}"
                )));
            }
            Input::Data(data.into())
        })
    }

    /// Returns its input, if that is a problem and no certificate.
    pub(super) fn find_problem(&self) -> Option<&PathBuf> {
        let is_problem = |source: Source| !is_certificate(&source);
        self.inputs.first().filter(|path| super::prove::open_problem(path).is_ok_and(is_problem))
    }

    fn to_options(&self) -> Options {
        Options { degree: self.degree.map(Into::into), form: self.form, ..Options::default() }
    }

    fn build_no_tensor_error(&self) -> Error {
        Error::at(self.inputs[0].display(), "it holds no such tensor")
    }

    /// Returns the entries of `verdict`.
    fn extract_data(&self, verdict: &Verdict) -> Result<Dataset> {
        let Statement::Tensor(_) = &verdict.certificate().statement else {
            return Err(self.build_no_tensor_error());
        };
        self.select_labels(Dataset::from_verdict(verdict)?)
    }

    /// Returns `data` as the output holds them: with their labels in a table if they have any, and
    /// otherwise with indices from 1.
    fn select_labels(&self, data: Dataset) -> Result<Dataset> {
        let is_table = matches!(FillFormat::from_path(&self.output)?, FillFormat::Table(_));
        Ok(match is_table && data.is_labelled() {
            true => data.into_long_layout(),
            false => Dataset::from_observations(data.observations),
        })
    }

    fn write_fill(&self, verdict: &Verdict, outputs: &mut Outputs) -> Result<&'static str> {
        let format = FillFormat::from_path(&self.output)?;
        let data = self.extract_data(verdict)?;
        FillFormat::check_size(data.observations.shape())?;
        let fill = Fill::of(verdict).ok_or_else(|| self.build_no_tensor_error())?;
        let fill = if self.doubles { fill.to_doubles() } else { fill };
        outputs.write(&self.output, |out| format.write(out, &data, &fill, None))?;
        Ok(describe_positions(&data))
    }

    /// Returns the verdict on the input at `path`, and the outcome that reports it.
    fn decide_input(&self, path: &Path, control: &Control) -> Result<(Verdict, Outcome)> {
        let input = self.read_input(path, control)?;
        let data = input.clone_data();
        let is_decided_here = matches!(input, Input::Problem(_) | Input::Program(_));
        let verdict = input.compute_verdict(&self.to_options(), control)?;
        let code = if is_decided_here { super::prove::get_exit_code(verdict.claim()) } else { 0 };
        let mut outcome = Outcome { code, ..Outcome::from_verdict(&verdict) };
        data.iter().for_each(|data| outcome.note_reading(data));
        Ok((verdict, outcome))
    }

    fn export_theorems(&self, assistant: Assistant, control: &Session) -> Result<Outcome> {
        let names = self.theorems.choose_names(assistant, &self.inputs)?;
        let checker = self.theorems.plan_checker(assistant, self.to.get_extensions()[0])?;
        let checker = checker.as_ref();
        let get_checker_path = |is_reused| {
            checker.filter(|checker| checker.is_reused == is_reused).map(|checker| &checker.path)
        };
        let mut outputs = control.plan_outputs(
            self.inputs.iter().chain(self.read.list_input_paths()).chain(get_checker_path(true)),
            [&self.output].into_iter().chain(get_checker_path(false)),
        )?;
        let decisions = self.inputs.iter().map(|path| self.decide_input(path, control));
        let (verdicts, mut outcomes): (Vec<_>, Vec<_>) = decisions.try_collect()?;
        let inputs = names.iter().map(String::as_str).zip(&verdicts).collect_vec();
        let module = checker.map(|checker| checker.module.as_str());
        let (text, descriptions) = export::generate_theorems(assistant, &inputs, module, control)?;
        outputs.write_bytes(&self.output, text.as_bytes())?;
        let (keyword, program) = assistant.select(("Theorem", "coqc"), ("theorem", "lean"));
        let output = self.output.display();
        for (outcome, description) in outcomes.iter_mut().zip(descriptions) {
            outcome.text += &format!("\n{output}: {keyword} {description}, for {program} to check");
        }
        let mut outcome = merge_outcomes(outcomes);
        if let Some(checker) = checker {
            outcome.text += &format!("\n{}", checker.write_file(&mut outputs)?);
        }
        outputs.commit()?;
        Ok(outcome)
    }

    pub fn run(self, control: &Session) -> Result<Outcome> {
        require_extension(&self.output, self.to.get_extensions())?;
        match (self.to, &self.inputs[..]) {
            (Target::Coq, _) => self.export_theorems(Assistant::Coq, control),
            (Target::Lean, _) => self.export_theorems(Assistant::Lean, control),
            (_, [path]) if self.theorems.is_empty() => self.export_input(path, control),
            _ => Err(Error::input(
                "several inputs, --name and --checker are only for --to coq and --to lean",
            )),
        }
    }

    /// Writes the input at `path` in a form other than a theorem.
    fn export_input(&self, path: &PathBuf, control: &Session) -> Result<Outcome> {
        let mut outputs = control
            .plan_outputs([path].into_iter().chain(self.read.list_input_paths()), [&self.output])?;
        let input = self.read_input(path, control)?;
        let options = self.to_options();
        let build_outcome = |what: &str, summary| {
            Outcome::new(format!("{}: {what}", self.output.display()), summary)
        };
        let data = input.clone_data();
        let mut outcome = match self.to {
            Target::Sdpa => {
                outputs.write_bytes(
                    &self.output,
                    input.format_program(&options, control)?.as_bytes(),
                )?;
                build_outcome(
                    "the program in SDPA format; --solution takes CSDP's answer back",
                    Summary::no_claim(),
                )
            }
            Target::Coq | Target::Lean => unreachable!("`run` exports theorems"),
            Target::Entries => {
                let (entries, summary) = match &input {
                    Input::Data(data) => (
                        Dataset::from_observations(data.observations.clone()),
                        Summary::no_claim().with("shape", Some(data.observations.shape())),
                    ),
                    Input::Certificate(verdict) => {
                        (self.extract_data(verdict)?, Summary::new(verdict))
                    }
                    Input::Problem(_) | Input::Program(_) => {
                        return Err(self.build_no_tensor_error());
                    }
                };
                let format = FillFormat::from_path(&self.output)?;
                if format == FillFormat::Npy {
                    FillFormat::check_size(entries.observations.shape())?;
                }
                outputs.write(&self.output, |out| write_entries(out, format, &entries))?;
                build_outcome(&format!("the entries, {}", describe_positions(&entries)), summary)
            }
            Target::Fill => {
                let verdict = input.compute_verdict(&options, control)?;
                let positions = self.write_fill(&verdict, &mut outputs)?;
                build_outcome(&format!("the tensor, {positions}"), Summary::new(&verdict))
            }
            Target::Gram
                if self
                    .output
                    .extension()
                    .is_some_and(|suffix| suffix.eq_ignore_ascii_case("npz")) =>
            {
                let explicit = export::gram(&input.compute_verdict(&options, control)?, control)?;
                let arrays = GramArrays::new(explicit.verdict())?;
                outputs.write(&self.output, |out| arrays.write(out))?;
                build_outcome(
                    "the Gram matrices, with their bases and multipliers",
                    Summary::new(explicit.verdict()),
                )
            }
            Target::Gram => {
                let mut explicit =
                    export::gram(&input.compute_verdict(&options, control)?, control)?;
                control.write_certificate(&mut outputs, Some(&self.output), &mut explicit)?;
                let mut outcome = Outcome::from_verdict(explicit.verdict());
                outcome.add_note(
                    "certificate",
                    format!("{}, verified in exact arithmetic", self.output.display()),
                );
                outcome
            }
        };
        outputs.commit()?;
        data.iter().for_each(|data| outcome.note_reading(data));
        Ok(outcome)
    }
}
