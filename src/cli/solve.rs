use super::choice::format_with_flags;
use super::complete::parse_fraction;
use super::prove::{get_exit_code, open_problem};
use super::{Outcome, Session, check_extension};
use crate::io::{CERTIFICATE_EXTENSIONS, Source, sdpa, sos};
use crate::model::to_float;
use crate::prove::solve_program;
use crate::sdp::{SdpOptions, solve_sdp};
use crate::{Certified, Control, Error, Result};
use std::path::PathBuf;

/// Bound the optimum of a semidefinite program, or find the unknowns of a sum-of-squares program
#[derive(clap::Args)]
pub struct Solve {
    /// A file in the sparse SDPA format (.dat-s), or a .sos program; - is standard input
    pub(super) problem: PathBuf,
    /// Save the certificate (.json or .json.gz)
    #[arg(short, long, value_name = "CERT")]
    output: Option<PathBuf>,
    /// For an SDPA file: certify this solution of CSDP or SDPA, which is polished if it must be
    #[arg(long, value_name = "FILE")]
    solution: Option<PathBuf>,
    /// For an SDPA file: go on, in extra precision if need be, to this relative gap, such as 1e-30
    #[arg(long, value_name = "G", value_parser = parse_fraction)]
    gap: Option<f64>,
    /// For a .sos program: the degree of the proofs, in place of the least that works
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u16).range(..=400))]
    degree: Option<u16>,
}

fn note_cut_short(outcome: &mut Outcome, cause: impl std::fmt::Display) {
    outcome.add_note("cut short", cause);
    outcome.summary.add("cut_short", Some(true));
}

impl Solve {
    fn run_sdp(&self, source: &Source, control: &Control) -> Result<(Certified, Outcome)> {
        if self.degree.is_some() {
            return Err(Error::at(
                &source.name,
                "--degree is for a .sos program, and this is read as an SDPA file",
            ));
        }
        let problem = sdpa::read(source)?;
        let read_solution = |path| sdpa::read_solution(&Source::open(path)?, &problem);
        let start = self.solution.as_deref().map(read_solution).transpose()?;
        let result = solve_sdp(&problem, &SdpOptions { start, gap: self.gap }, control)?;
        let verdict = result.certified.verdict();
        let mut outcome = Outcome::from_verdict(verdict);
        if let Some(cause) = &result.cut_short {
            note_cut_short(&mut outcome, format_with_flags(cause));
        } else if let (Some(gap), Some(requested)) = (verdict.findings().gap(), self.gap)
            && to_float(&gap) > requested
        {
            outcome.add_note(
                "gap",
                "the bounds stopped gaining before they were as close as --gap asks",
            );
        }
        if result.is_ill_conditioned {
            outcome.add_note("caution", "the program is ill-conditioned: the claim may depend on the last digits of the numbers in the file");
            outcome.summary.add("ill_conditioned", Some(true));
        }
        Ok((result.certified, outcome))
    }

    fn run_program(&self, source: &Source, control: &Control) -> Result<(Certified, Outcome)> {
        if self.solution.is_some() || self.gap.is_some() {
            return Err(Error::at(
                &source.name,
                "--solution and --gap are for an SDPA file, and this is a .sos program",
            ));
        }
        let result =
            solve_program(&sos::read_program(source)?, self.degree.map(Into::into), control)?;
        let mut outcome = Outcome::from_verdict(result.certified.verdict());
        if result.is_cut_short {
            note_cut_short(
                &mut outcome,
                "the search did not reach the best objective of this degree, which may be unbounded",
            );
        }
        outcome.code = get_exit_code(result.certified.verdict().claim());
        Ok((result.certified, outcome))
    }

    pub fn run(self, control: &Session) -> Result<Outcome> {
        let mut outputs = control.plan_outputs(
            [&self.problem].into_iter().chain(&self.solution),
            check_extension(&self.output, CERTIFICATE_EXTENSIONS)?,
        )?;
        let source = open_problem(&self.problem)?;
        let (mut certified, mut outcome) =
            if source.has_extension("sos") || sos::is_program(&source) {
                self.run_program(&source, control)?
            } else {
                self.run_sdp(&source, control)?
            };
        control.write_certificate(&mut outputs, self.output.as_ref(), &mut certified)?;
        outputs.commit()?;
        outcome.note_certificate(self.output.as_ref());
        Ok(outcome)
    }
}
