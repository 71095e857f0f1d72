//! A program in floating point: its semidefinite program, and the pseudo-expectations at its
//! optimum.

use super::bisection;
use super::joint::Joint;
use super::linear::LinearProgram;
use super::minimum::state_as_program;
use super::part::Level;
use crate::model::{Monomial, Polynomial, Program, PseudoExpectation, to_float};
use crate::prove::tactics::identity::Sparsity;
use crate::relaxation::facial::presolve;
use crate::solve::{Engine, Sdp, Solver};
use crate::{Control, Error, Result, Verdict};
use itertools::izip;
use soscert_verifier::algebra::monomial_count;
use soscert_verifier::format::{ProgramStatement, Statement};

/// The most moments of one constraint.
const MAX_MOMENTS: usize = 1_000_000;

/// The numerical moments of one constraint. They prove nothing.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Moments {
    /// The name of each variable.
    pub variables: Vec<String>,
    /// The highest degree that they cover.
    pub degree: usize,
    /// The variables of each monomial, with repeats, and its moment unless that is 0.
    pub moments: Vec<(Vec<usize>, f64)>,
}

impl Moments {
    /// Returns the linear map that has these moments.
    pub fn to_expectation(&self) -> PseudoExpectation {
        self.moments
            .iter()
            .map(|(variables, value)| (Monomial::new(variables.iter().copied()), *value))
            .collect()
    }
}

fn is_affine(statement: &ProgramStatement) -> bool {
    statement
        .constraints
        .iter()
        .all(|constraint| bisection::is_affine(constraint, statement.variables.len(), None))
}

fn build_level(degree: Option<usize>) -> Level {
    Level { degree, extra_degree: 0, factors: 1, sparsity: Sparsity::None }
}

fn build_optimisation<'a>(
    linear: &'a LinearProgram,
    level: &Level,
    control: &Control,
) -> Result<(Joint<'a>, Program)> {
    let parts = Joint::list_parts(linear, level, true, control)?;
    let joint = Joint::new(
        linear,
        parts.ok_or_else(|| Error::limit_exceeded("the program is past the limit on size"))?,
    );
    let program =
        joint.build_optimisation(linear, joint.program.blocks.iter().map(|block| &block.basis));
    Ok((joint, program))
}

/// Returns the semidefinite program of `statement` at this `degree`. It maximises the objective, or
/// its negative, less its constant term.
pub fn build_sdp(
    statement: &ProgramStatement,
    degree: Option<usize>,
    control: &Control,
) -> Result<Sdp> {
    if !is_affine(statement) {
        return Err(Error::input(
            "a program with a bisected scalar is no single semidefinite program",
        ));
    }
    let linear = LinearProgram::new(statement, statement.variables.len());
    Ok(presolve(&mut build_optimisation(&linear, &build_level(degree), control)?.1).sdp)
}

/// Returns the program that `verdict` bounds.
fn build_statement(verdict: &Verdict) -> Option<ProgramStatement> {
    match &verdict.certificate().statement {
        Statement::Program(statement) => Some(statement.clone()).filter(|s| s.objective.is_some()),
        Statement::Polynomial(statement) => state_as_program(statement),
        _ => None,
    }
}

/// Returns the optimal pseudo-expectation of each constraint of the minimum or of the program that
/// `verdict` is about, at the degree of its proof.
///
/// # Errors
/// [`Error::Input`] if there is no objective or a scalar was bisected, and [`Error::Undecided`] if
/// the solver finds no optimum.
pub fn compute_moments(verdict: &Verdict, control: &Control) -> Result<Vec<Moments>> {
    let statement = build_statement(verdict).filter(is_affine).ok_or_else(|| {
        Error::input("only a minimum, or a program with an objective and no bisected scalar, has an optimal pseudo-expectation")
    })?;
    let linear = LinearProgram::new(&statement, statement.variables.len());
    let level = build_level(verdict.findings().degree());
    for constraint in &linear.constraints {
        control.check_limit(
            "the number of moments",
            monomial_count(linear.variable_count, level.get_degree(constraint)),
            MAX_MOMENTS,
        )?;
    }
    let (joint, program) = build_optimisation(&linear, &level, control)?;
    let expectation =
        Solver::Engine(Engine::Auto).solve_approximately(&program, control)?.expectation;
    let mut list = Vec::new();
    for (tag, part, size) in izip!(linear.variable_count.., &joint.parts, &joint.sizes) {
        let (degree, mut moments) = (level.get_degree(part.constraint), Vec::new());
        for monomial in Monomial::up_to(linear.variable_count, degree) {
            let framed =
                part.framed.frame.to_frame_polynomial(&monomial.clone().into(), control)?;
            let value = expectation.of(&(&framed * &Polynomial::variable(tag)))
                * to_float(&(joint.get_constant_unit() / size));
            moments.extend((value != 0.0).then(|| (monomial.variables().to_vec(), value)));
        }
        list.push(Moments { variables: statement.variables.clone(), degree, moments });
    }
    Ok(list)
}
