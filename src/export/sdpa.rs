//! Our programs in the sparse SDPA format.

use crate::certified::catch_undecided;
use crate::complete::ReferenceProgram;
use crate::io::number::format_exact;
use crate::prove::{self, PolynomialStatement};
use crate::solve::sdpa::format_program;
use crate::{Control, Error, Result, Setting};
use soscert_verifier::format::TensorStatement;
use soscert_verifier::format::{Objective, ProgramStatement, SdpStatement};

/// The completion program of a statement. `complete --solution` reads its solution.
pub fn completion_sdpa(statement: &TensorStatement, control: &Control) -> Result<String> {
    let program = ReferenceProgram::new(statement, control)?;
    format_program(&program.sdp, program.objective_name, program.unit)
}

/// The program for a proof of one degree and form. `prove --solution` reads its solution.
pub fn proof_sdpa(
    statement: &PolynomialStatement,
    options: &prove::Options,
    control: &Control,
) -> Result<String> {
    catch_undecided(format_program(
        &prove::build_program(statement, options, control)?,
        "the margin of the proof",
        1.0,
    ))?
    .map_err(|cause| {
        Error::undecided(cause).with_remedy("for a higher degree", &[(Setting::Degree, "D")])
    })
}

/// Returns `statement` in the sparse SDPA format, with one block.
pub fn format_sdp(SdpStatement { side, objective, matrices }: &SdpStatement) -> String {
    let costs = objective.iter().map(|cost| format_exact(&cost.0)).collect::<Vec<_>>().join(" ");
    let entries = matrices.iter().enumerate().flat_map(|(index, entries)| {
        entries.iter().map(move |(row, column, value)| {
            format!("{index} 1 {} {} {}\n", column + 1, row + 1, format_exact(&value.0))
        })
    });
    format!("{}\n1\n{side}\n{costs}\n{}", objective.len(), entries.collect::<String>())
}

/// Returns the semidefinite program of a program with unknowns, for proofs of this `degree`.
pub fn format_program_sdpa(
    statement: &ProgramStatement,
    degree: Option<usize>,
    control: &Control,
) -> Result<String> {
    let sign = if matches!(statement.objective, Some(Objective::Minimize(_))) { -1.0 } else { 1.0 };
    format_program(
        &crate::prove::build_sdp(statement, degree, control)?,
        "the objective less its constant term",
        sign,
    )
}
