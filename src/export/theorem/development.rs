//! Which theorems each verdict gives, and one file for those of several verdicts.

use super::assistant::Assistant;
use super::checker::Layout;
use super::declarations::Role;
use super::file::{File, Request};
use super::names::{DEFAULT_NAME, check_theorem_name};
use super::written::build_written_statement;
use super::{dual, recovery};
use crate::model::Rational;
use crate::model::derivation::{Proved, get_goal, list_proved_statements};
use crate::{Control, Error, Result, Verdict};
use itertools::Itertools;
use soscert_verifier::Findings;
use soscert_verifier::format::{Certificate, Proof, Statement, Written, WrittenGoal};
use soscert_verifier::tensor::Problem;

/// Returns the request for the member `index` of the walk of `certificate`, if it is a theorem.
fn request_theorem<'a>(
    certificate: &'a Certificate,
    name: &str,
    index: usize,
    proved: &Proved<'a>,
) -> Option<Request<'a>> {
    let lemma = proved.lemma.map(|index| &proved.lemmas[index]);
    let (name, role) = match (lemma, &certificate.proof) {
        (None, _) => (name.into(), Role::Result("The statement.")),
        (Some(_), Proof::Feasible(_)) => {
            (format!("{name}_constraint{}", index + 1), Role::Result("A constraint."))
        }
        // The lemmas of the search begin with an underscore, and have no written form.
        (Some(lemma), _) if lemma.name.starts_with('_') && lemma.written.is_none() => return None,
        (Some(lemma), _) => (lemma.name.clone(), Role::Lemma),
    };
    let written = lemma.map_or(&certificate.written, |lemma| &lemma.written).as_ref();
    let lower = match &certificate.proof {
        Proof::Minimum(minimum) => minimum.lower.0.clone(),
        _ => Rational::default(),
    };
    Some(Request { index, name, role, written, lower })
}

/// Adds to `file` the theorem `name`: the claim of `verdict` or, for a tensor, its dual inequality.
fn add_claim(file: &mut File, name: &str, verdict: &Verdict, control: &Control) -> Result<()> {
    let certificate = verdict.certificate();
    match (&certificate.statement, &certificate.proof) {
        (Statement::Tensor(statement), _) => {
            let dims = Problem::new(statement).map_err(Error::from_internal)?.dims;
            dual::add_inequality(file, name, verdict, dims, control)
        }
        (Statement::Sdp(_), _) => {
            Err(Error::input("a semidefinite program cannot be written as a theorem"))
        }
        (_, Proof::Proved(_) | Proof::Feasible(_) | Proof::Minimum(_)) => {
            let walk = list_proved_statements(verdict);
            let request = |(index, proved)| request_theorem(certificate, name, index, proved);
            file.add_walk(&walk, walk.iter().enumerate().filter_map(request).collect())
        }
        (Statement::Polynomial(statement), Proof::Refuted(point)) => {
            let build_written = || build_written_statement(statement, &get_goal(statement));
            let written = certificate.written.clone().unwrap_or_else(build_written);
            let is_undefined = *verdict.findings() == Findings::Refuted { is_undefined: true };
            file.add_refutation(name, written, point, is_undefined)
        }
        (_, Proof::RefutedInBox(_)) => Err(Error::input(
            "a counterexample can be written as a theorem only if it and the roots at it are \
             rational",
        )),
        _ => Err(Error::input(format!(
            "a `{}` certificate is not a theorem about numbers",
            verdict.claim()
        ))),
    }
}

/// Says what the theorem `name` that `add_claim` adds for `verdict` states.
fn describe_claim(name: &str, verdict: &Verdict) -> String {
    let written = &verdict.certificate().written;
    let is_maximum = matches!(written, Some(Written { goal: WrittenGoal::Maximize(_), .. }));
    let description = match verdict.findings() {
        Findings::Proved { .. } => ", which is the statement",
        Findings::Feasible { .. } => {
            "_constraint1 and so on, which are the constraints with their values"
        }
        Findings::Extremum { .. } if is_maximum => ", which is the upper bound",
        Findings::Extremum { .. } => ", which is the lower bound",
        Findings::Refuted { is_undefined: true } => {
            ", which DENIES that the goal is always defined"
        }
        Findings::Refuted { .. } => ", which is the NEGATION of the statement",
        _ => ", which is only the dual inequality",
    };
    format!("{name}{description}")
}

/// The theorems of several verdicts.
struct Development<'a> {
    assistant: Assistant,
    control: &'a Control,
    file: File<'a>,
    /// The exact recoveries. They come last, because their library changes Coq's notations.
    recoveries: String,
    recovery_names: Vec<String>,
}

impl Development<'_> {
    /// Adds the theorems of `verdict`, and says what the one that is named `name` states.
    fn add_verdict(&mut self, name: &str, verdict: &Verdict) -> Result<String> {
        let definitions = match self.assistant {
            Assistant::Coq => recovery::generate_definitions(verdict.certificate(), self.control)?,
            Assistant::Lean => None,
        };
        let Some(definitions) = definitions else {
            add_claim(&mut self.file, name, verdict, self.control)?;
            return Ok(describe_claim(name, verdict));
        };
        let given_name = (name != DEFAULT_NAME).then_some(name);
        let dual_name = given_name.map_or(name.into(), |name| format!("{name}_dual"));
        match add_claim(&mut self.file, &dual_name, verdict, self.control) {
            // A tensor may be too large for its dual inequality, and not for its recovery.
            Err(Error::Limit(_)) => self.control.check()?,
            result => result?,
        }
        self.recoveries += &recovery::format_recovery(&definitions, given_name);
        let names = recovery::list_theorem_names(given_name);
        let description = format!("{}, which needs the library in formal/", names[1]);
        self.recovery_names.extend(names);
        Ok(description)
    }

    /// Returns the text of the file, whose lemmas are in `namespace`.
    fn format_text(self, namespace: &str) -> Result<String> {
        let mut names = self.file.list_result_names();
        let needs_checker = !names.is_empty() || self.recoveries.is_empty();
        names.extend(self.recovery_names);
        if let Some(name) = names.iter().duplicates().next() {
            return Err(Error::input(format!("two theorems have the name {name}")));
        }
        let text = needs_checker.then(|| self.file.format_text(namespace, &names));
        let preamble = if self.recoveries.is_empty() { "" } else { recovery::PREAMBLE };
        Ok(text.unwrap_or_default() + preamble + &self.recoveries)
    }
}

/// Returns a file with a theorem for each named verdict of `inputs`, and says what each states. The
/// file imports its checker from `checker_module`, or else embeds it.
pub fn generate_theorems(
    assistant: Assistant,
    inputs: &[(&str, &Verdict)],
    checker_module: Option<&str>,
    control: &Control,
) -> Result<(String, Vec<String>)> {
    inputs.iter().try_for_each(|(name, _)| check_theorem_name(assistant, name))?;
    let first_name = inputs.first().map_or(DEFAULT_NAME, |(name, _)| name);
    let layout = Layout::new(assistant, first_name, checker_module)?;
    let mut development = Development {
        assistant,
        control,
        file: File::new(&layout, control),
        recoveries: String::new(),
        recovery_names: Vec::new(),
    };
    let add_input = |&(name, verdict): &(&str, &Verdict)| {
        development.add_verdict(name, verdict).map_err(|error| match error {
            Error::Input(cause) if inputs.len() > 1 => {
                Error::Input(cause.with_suffix(&format!(" (for the theorem {name})")))
            }
            other => other,
        })
    };
    let descriptions = inputs.iter().map(add_input).try_collect()?;
    Ok((development.format_text(first_name)?, descriptions))
}
