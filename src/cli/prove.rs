use super::{Outcome, Session, check_extension};
use crate::io::{CERTIFICATE_EXTENSIONS, Source, sos};
use crate::prove::{Form, Goal, Options, Problem, prove};
use crate::solve::Engine;
use crate::{Claim, Result};
use std::path::{Path, PathBuf};

/// Prove or refute a polynomial statement, or bound a minimum
#[derive(clap::Args)]
pub struct Prove {
    /// A .sos file, - for standard input, or the statement itself, such as "x^2 + 1 >= 2*x"
    #[arg(allow_hyphen_values = true)]
    pub(super) problem: PathBuf,
    /// Save the certificate (.json or .json.gz)
    #[arg(short, long, value_name = "CERT")]
    output: Option<PathBuf>,
    /// Look only for proofs of at most this degree, and otherwise show that there is none
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u16).range(..=400))]
    degree: Option<u16>,
    /// Look only for proofs of this form (plain, putinar or products), and otherwise show that
    /// there is none
    #[arg(long, value_parser = parse_form)]
    form: Option<Form>,
    /// The semidefinite solver
    #[arg(long, default_value = "auto", value_parser = super::choice::build_choice_parser(&[
        ("auto", Engine::Auto, "Clarabel for small blocks, and the Schur-complement method for larger ones"),
        ("clarabel", Engine::Clarabel, "Clarabel for every block"),
        ("schur", Engine::Schur, "The Schur-complement method for every block"),
    ]))]
    solver: Engine,
    /// Round this CSDP solution of the program that `export --to sdpa` wrote with the same --degree
    /// and --form
    #[arg(long, value_name = "FILE", conflicts_with = "solver")]
    solution: Option<PathBuf>,
    /// Leave out these tactics of the search, to measure what they are worth
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    skip_tactic: Vec<String>,
}

pub fn parse_form(text: &str) -> Result<Form, String> {
    text.to_lowercase().try_into()
}

/// Whether `argument` is the name of no file, and looks like a statement.
pub fn is_statement(argument: &Path) -> bool {
    let text = argument.to_string_lossy();
    let has_suffix = argument.extension().is_some_and(|suffix| {
        suffix.to_string_lossy().chars().all(|character| character.is_ascii_alphabetic())
    });
    let has_syntax = text.contains(['<', '>', '=', '≤', '≥', '≠', '⩽', '⩾'])
        || (text.contains(' ') && !has_suffix);
    has_syntax && !argument.exists()
}

/// The file of this name or, if there is none and the name holds a comparison, the name itself.
pub fn open_problem(argument: &Path) -> Result<Source> {
    if is_statement(argument) {
        Source::new("the statement", argument.to_string_lossy().as_bytes())
    } else {
        Source::open(argument)
    }
}

/// Returns the exit code for a statement that has been decided with this `claim`.
pub fn get_exit_code(claim: Claim) -> u8 {
    match claim {
        Claim::Refuted => 1,
        Claim::NoProof => 3,
        _ => 0,
    }
}

impl Prove {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let mut outputs = control.plan_outputs(
            [&self.problem].into_iter().chain(&self.solution),
            check_extension(&self.output, CERTIFICATE_EXTENSIONS)?,
        )?;
        let problem: Problem = sos::read(&open_problem(&self.problem)?)?;
        let solution =
            self.solution.as_deref().map(|path| Source::open(path)?.decode_text()).transpose()?;
        let options = Options {
            degree: self.degree.map(Into::into),
            form: self.form,
            engine: self.solver,
            solution,
            effort: None,
            skipped_tactics: self.skip_tactic,
        };
        let mut certified = prove(&problem, &options, control)?;
        control.write_certificate(&mut outputs, self.output.as_ref(), &mut certified)?;
        outputs.commit()?;
        let mut outcome = Outcome::from_verdict(certified.verdict());
        if matches!(problem.statement().goal, Goal::Minimize(_))
            && certified.verdict().claim() == Claim::Proved
        {
            let reason = "the assumptions are contradictory, so there is nothing to minimize";
            outcome.add_note("no minimum", reason);
            outcome.summary.add("reason", Some(reason));
        }
        outcome.note_certificate(self.output.as_ref());
        outcome.code = get_exit_code(certified.verdict().claim());
        Ok(outcome)
    }
}
