use super::{Outcome, Reading, Session};
use crate::io::{Dataset, get_described_axes};
use crate::verifier::format::{Fact, Goal, Statement};
use crate::verifier::read;
use crate::{Claim, Control, Error, Result, Verdict};
use std::path::{Path, PathBuf};

/// Check a certificate in exact arithmetic, and print what it proves
#[derive(clap::Args)]
pub struct Verify {
    /// The certificate (.json or .json.gz); - is standard input
    certificate: PathBuf,
    /// Also require the certificate to be about this data file or .sos file
    #[arg(long, value_name = "FILE")]
    pub(super) problem: Option<PathBuf>,
    /// Exit with 1 unless the claim is at least this
    #[arg(long, value_name = "CLAIM", value_parser = super::choice::parse_claim)]
    require: Option<Claim>,
    /// Decline a proof that rests on random probes, with exit code 3
    #[arg(long)]
    deterministic: bool,
    #[command(flatten)]
    pub(super) read: Reading,
}

/// Reads and verifies a certificate file.
pub fn verify_file(path: &Path, control: &Control) -> Result<Verdict> {
    control.verify(&read_certificate(path, control)?, false)
}

fn read_certificate(path: &Path, control: &Control) -> Result<Vec<u8>> {
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    read(path, control.limits).map_err(|error| Error::at(path.display(), error))
}

/// Requires the certificate to be about this problem, and says what was compared. Returns the data,
/// if it is a tensor.
pub fn compare_with_problem(
    verdict: &Verdict,
    problem: &Path,
    read: &Reading,
    outcome: &mut Outcome,
) -> Result<Option<Dataset>> {
    let data = crate::io::compare(
        verdict,
        &super::prove::open_problem(problem)?,
        &read.to_read_options(),
    )?;
    let name = problem.display();
    let is_false = matches!(&verdict.certificate().statement, Statement::Polynomial(statement) if statement.goal == Goal::Prove(Fact::falsehood()));
    let parts =
        if is_false { "variables and assumptions" } else { "variables, assumptions and goal" };
    match &data {
        Some(data) => {
            let stated = get_described_axes(verdict).map_or_default(|(axes, _)| axes);
            let mut axes = data.get_observed_axes().into_iter().zip(stated);
            let has_labels = axes.any(|(given, stated)| given.labels.and(stated.labels).is_some());
            let parts = if has_labels { "shape, labels and entries" } else { "shape and entries" };
            outcome.add_note("problem", format!("the same {parts} as {name}"));
            outcome.note_reading(data);
        }
        None if matches!(verdict.certificate().statement, Statement::Sdp(_)) => {
            outcome.add_note("problem", format!("the same objective and matrices as {name}"));
        }
        None if matches!(verdict.certificate().statement, Statement::Program(_)) => {
            outcome.add_note(
                "problem",
                format!("the same unknowns, constraints and objective as {name}"),
            );
        }
        None => outcome.add_note(
            "problem",
            format!("the same {parts} as {name}; any lemmas and steps there were not checked"),
        ),
    }
    Ok(data)
}

impl Verify {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let verdict =
            control.verify(&read_certificate(&self.certificate, control)?, self.deterministic)?;
        let mut outcome = Outcome::from_verdict(&verdict);
        self.problem
            .as_deref()
            .map(|problem| compare_with_problem(&verdict, problem, &self.read, &mut outcome))
            .transpose()?;
        outcome.note_description(&verdict);
        outcome.note_certificate(Some(&self.certificate));
        outcome.require_claim(verdict.claim(), self.require);
        Ok(outcome)
    }
}
