//! Programs with unknown scalars and polynomials, such as the search for a Lyapunov function.

mod bisection;
mod joint;
mod linear;
mod minimum;
mod moments;
mod part;
mod program;
mod search;
mod simple_optimum;

pub(super) use minimum::bound_by_relaxation;
pub(crate) use moments::build_sdp;
pub use moments::{Moments, compute_moments};
pub use program::SosProgram;

use super::pseudo_distribution::{Inequality, find_pseudo_distributions};
use crate::certified::About;
use crate::control::Timeout;
use crate::model::Monomial;
use crate::solve::Engine;
use crate::{Certified, Control, Error, Result, Setting};
use bisection::{Bisection, find_bisected_scalar};
use itertools::{Itertools, izip};
use linear::{LinearProgram, split_columns};
use part::Level;
use search::{LinearSearch, list_levels};
use simple_optimum::simplify_optimum;
use soscert_verifier::format::{Form, Obstruction, ProgramStatement, Proof, Relation};

/// What [`solve_program`] has proved.
#[derive(Clone, Debug)]
pub struct ProgramResult {
    /// The certificate, whose claim is `feasible` or `no-proof`.
    pub certified: Certified,
    /// Whether there is an objective, and the search ended before it was near the best that the
    /// degree allows. It may be unbounded.
    pub is_cut_short: bool,
}

/// Fails unless the goals and the objective of `statement`, which is that of `program`, are of a
/// kind that can be solved for.
fn check_statement(program: &SosProgram, statement: &ProgramStatement) -> Result<()> {
    if let Some(index) =
        statement.constraints.iter().position(|c| c.goal.relation == Relation::Unequal)
    {
        return Err(program.build_error(Some(index), "a constraint cannot be !=; choose > or <"));
    }
    let is_linear = |monomial: &Monomial| {
        monomial.degree() <= 1
            && monomial.variables().iter().all(|&index| index >= statement.variables.len())
    };
    if statement
        .objective
        .as_ref()
        .is_some_and(|objective| !objective.polynomial().monomials().all(is_linear))
    {
        return Err(program.build_error(
            None,
            "the objective must be linear in the unknowns, and have no variable",
        ));
    }
    statement.check_well_formed().map_err(|failure| Error::input(failure.to_string()))
}

/// Returns pseudo-distributions that rule out the highest degree of `levels` that they can.
fn rule_out_levels(
    statement: &ProgramStatement,
    linear: &LinearProgram,
    levels: &[Level],
    control: &Control,
) -> Result<Option<Vec<Obstruction>>> {
    for level in levels.iter().rev().dedup_by(|a, b| a.extra_degree == b.extra_degree) {
        let mut inequalities = Vec::new();
        for (stated, constraint) in izip!(&statement.constraints, &linear.constraints) {
            inequalities.extend(stated.list_inequalities().iter().map(|goal| Inequality {
                hypotheses: &stated.hypotheses,
                columns: split_columns(statement, goal).into_iter().collect(),
                degree: level.get_degree(constraint).max(level.degree.unwrap_or(0)),
            }));
        }
        match find_pseudo_distributions(
            linear.variable_count,
            &inequalities,
            Form::Putinar,
            Engine::Auto,
            None,
            control,
        ) {
            Ok(None) => {}
            Err(error @ Error::Limit(_)) if !error.is_timeout() => {}
            result => return result,
        }
    }
    Ok(None)
}

/// Finds values for the unknowns of `program` with a proof of each constraint, or shows that no
/// values have proofs of some degree.
///
/// The proofs have this `degree`, or that of their constraint if it is higher. By default the least
/// degree that works is taken, up to 4 above that.
///
/// ```
/// # use soscert_lapack as _;
/// use soscert::model::{Polynomial, differentiate};
/// use soscert::prove::{Fact, Relation, SosProgram, solve_program};
///
/// // A Lyapunov function for x' = −x³.
/// let mut program = SosProgram::new(&["x"]);
/// let (x, v) = (Polynomial::variable(0), program.add_polynomial("V", 2..=2));
/// let square = &x * &x;
/// program.add_constraint(vec![], Fact::new(&v - &square, Relation::AtLeast));
/// program.add_constraint(vec![], Fact::new(differentiate(&v, 0) * &x * &square, Relation::AtLeast));
/// let result = solve_program(&program, None, &soscert::Control::default())?;
/// assert_eq!(result.certified.verdict().claim(), soscert::Claim::Feasible);
/// # Ok::<(), soscert::Error>(())
/// ```
///
/// # Errors
/// [`Error::Input`] if unknowns are multiplied, other than by one scalar, and [`Error::Undecided`]
/// if nothing is proved.
pub fn solve_program(
    program: &SosProgram,
    degree: Option<usize>,
    control: &Control,
) -> Result<ProgramResult> {
    let statement = &program.to_statement();
    check_statement(program, statement)?;
    let (first_vector_variable, timeout) = (program.count_named_variables(), Timeout::default());
    let certify = |proof: Proof, is_cut_short: bool| {
        let control = if timeout.has_occurred() { &control.without_deadline() } else { control };
        let mut certified = Certified::new(About::Program(statement), &proof, control)?;
        let degree = ("degree", degree.map(|degree| degree.to_string()));
        certified.add_options(crate::certified::format_options([degree], []), control)?;
        Ok(ProgramResult { certified, is_cut_short })
    };
    let found = match find_bisected_scalar(program, statement)? {
        Some(scalar) => {
            Bisection { statement, first_vector_variable, scalar, control }.run(degree, &timeout)?
        }
        None => {
            let linear = &LinearProgram::new(statement, first_vector_variable);
            let levels = list_levels(linear, degree);
            match (LinearSearch { statement, linear, fixed: None, control }).run(&levels)? {
                Ok(found) => {
                    Some(simplify_optimum(statement, first_vector_variable, found, control)?)
                }
                Err(count) => {
                    match rule_out_levels(statement, linear, &levels[..count], control)? {
                        Some(obstructions) => {
                            return certify(Proof::ProgramNoProof(obstructions), false);
                        }
                        None => None,
                    }
                }
            }
        }
    };
    let Some(found) = found else {
        let mut cause =
            "no values were found for which every constraint could be proved".to_string();
        if statement.constraints.iter().any(|c| c.goal.relation == Relation::Above) {
            cause += "; a goal with > or < fails wherever its polynomial must vanish, so exclude an equilibrium by a hypothesis such as x^2 + y^2 > 0";
        }
        return Err(Error::undecided(cause)
            .with_remedy("for proofs of a higher degree", &[(Setting::Degree, "D")]));
    };
    certify(Proof::Feasible(found.proof), !found.is_optimised)
}
