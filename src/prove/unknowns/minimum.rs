//! A minimum as a program: the greatest number that the objective is proved to be at least.

use super::linear::LinearProgram;
use super::part::Level;
use super::program::SosProgram;
use super::search::LinearSearch;
use crate::model::Rational;
use crate::prove::search::{Options, compute_min_even_degree};
use crate::prove::tactics::identity::Sparsity;
use crate::{Control, Error, Result};
use soscert_verifier::format::{
    Argument, Fact, Form, Goal, Objective, PolynomialStatement, ProgramStatement, Relation,
};

tuning! {
    /// The fraction of a proof's effort that one solve may cost, unless the user gives the degree.
    effort_fraction: f64 = 0.03,
}

/// Returns the program of `statement`, if it asks for a minimum.
pub fn state_as_program(statement: &PolynomialStatement) -> Option<ProgramStatement> {
    let Goal::Minimize(objective) = &statement.goal else { return None };
    let mut program =
        SosProgram::new(&statement.variables.iter().map(String::as_str).collect::<Vec<_>>());
    let bound = program.add_scalar("bound");
    program.add_constraint(
        statement.hypotheses.clone(),
        Fact::new(objective - &bound, Relation::AtLeast),
    );
    program.set_objective(Objective::Maximize(bound));
    Some(program.to_statement())
}

/// Returns about the best lower bound on the minimum of `statement` that has one identity as its
/// proof, if that is affordable. Its degree is `extra_degree` above the least, or is that of
/// `options`.
pub fn bound_by_relaxation(
    statement: &PolynomialStatement,
    extra_degree: usize,
    options: &Options,
    control: &Control,
) -> Result<Option<(Rational, Argument)>> {
    // The identity multiplies pairs of bounds, which the narrower forms do not allow.
    let is_allowed = matches!(options.form, None | Some(Form::Products))
        && (extra_degree == 0 || (options.degree.is_none() && !statement.hypotheses.is_empty()))
        && options.degree.is_none_or(|degree| {
            degree.is_multiple_of(2) && degree >= compute_min_even_degree(statement)
        });
    let Some(program) = state_as_program(statement).filter(|_| is_allowed) else { return Ok(None) };
    let linear = &LinearProgram::new(&program, program.variables.len());
    let level =
        Level { degree: options.degree, extra_degree, factors: 1, sparsity: Sparsity::None };
    let max_cost = options.get_effort(control)
        * if options.degree.is_some() { 1.0 } else { TUNING.effort_fraction };
    match (LinearSearch { statement: &program, linear, fixed: None, control })
        .attempt_level(&level, max_cost)
    {
        Ok(found) => Ok(found.filter(|found| found.is_optimised).and_then(|mut found| {
            Some((found.proof.values.pop()?.0, found.proof.lemmas.pop()?.argument))
        })),
        Err(error @ Error::Limit(_)) if !error.is_timeout() => Ok(None),
        Err(error) => Err(error),
    }
}
