//! A completion's program and proof in explicit form. The exports use these, and nothing else of
//! the search.

use super::program::{quartic, sextic};
use super::recovery::explicit::{build_paper_certificate, build_shrunk_certificate};
use super::task::Task;
use super::variables::Variables;
use crate::certified::catch_undecided;
use crate::model::Polynomial;
use crate::relaxation::Relaxation;
use crate::solve::Sdp;
use crate::{Certified, Control, Result};
use soscert_verifier::format::{Dual, Recovery, TensorStatement};

/// The maximum side of an explicit matrix, times the limit factor. At this side a certificate has
/// about 10 MB, and an SDPA file about 30 MB.
const MAX_SIDE: usize = 1000;

/// The semidefinite program of a completion, in normalised units.
pub struct ReferenceProgram {
    pub sdp: Sdp,
    /// What the optimum of `sdp` is, once it is multiplied by `unit`.
    pub objective_name: &'static str,
    pub unit: f64,
}

impl ReferenceProgram {
    pub fn new(statement: &TensorStatement, control: &Control) -> Result<Self> {
        let task = Task::new(statement, control)?;
        let dims @ [n1, n2, n3] = task.samples.dims;
        let side =
            if statement.degree == 4 { n1 + n2 * n3 } else { sextic::compute_block_sizes(dims)[0] };
        control.check_limit("the side of the program's largest block", side, MAX_SIDE)?;
        let unit = (task.samples.exponent as f64).exp2();
        let (program, objective_name, unit) = match (statement.degree, &statement.penalty) {
            (4, None) => (quartic::build_program(&task), "N", unit / 2.0),
            (4, Some(_)) => (quartic::build_program(&task), "the penalised optimum", unit * unit),
            _ => (sextic::build_program_with_margin(&task), "the lower bound", unit / 2.0),
        };
        Ok(Self { sdp: Relaxation::new(&program).sdp, objective_name, unit })
    }
}

/// Returns a certificate with an explicit Gram matrix: of `exact` if `recovery` is given and has a
/// rational matrix with the right kernel, and otherwise of the lower bound that `dual` gives.
pub fn make_gram_certificate(
    statement: &TensorStatement,
    dual: &Dual,
    recovery: Option<&Recovery>,
    control: &Control,
) -> Result<Certified> {
    let statement = TensorStatement { degree: 4, ..statement.clone() };
    let task = Task::new(&statement, control)?;
    control.check_limit(
        "the side of the Gram matrix",
        task.samples.dims[0] + task.samples.pair_count(),
        MAX_SIDE,
    )?;
    if let Some(recovery) = recovery
        && let Ok(certified) = catch_undecided(build_paper_certificate(&task, recovery))?
    {
        return Ok(certified);
    }
    build_shrunk_certificate(&task, dual)
}

/// Returns the polynomial that the program constrains to zero to keep one factor on the unit
/// sphere.
pub fn make_sphere_constraint(dims: [usize; 3]) -> Polynomial {
    Variables::new(dims).build_sphere_constraint()
}
