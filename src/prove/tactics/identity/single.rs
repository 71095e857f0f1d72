//! One program of a given degree and form, for an outside solver and back.

use super::template::{Multiplier, Shape, Sparsity, Template};
use crate::certified::catch_undecided;
use crate::prove::facts::Facts;
use crate::prove::frame::FramedFacts;
use crate::prove::search::{Budget, Options, Search, compute_min_even_degree};
use crate::solve::Sdp;
use crate::{Control, Error, Result, Setting};
use soscert_verifier::format::{Argument, Form, Goal, PolynomialStatement, Relation};

tuning! {
    /// The most seconds that a solve may cost, times the limit factor. Another solver may be far
    /// faster.
    max_cost: f64 = 1e5,
}

/// The facts, frame and template of the one program that the options name.
fn build_single_template(
    statement: &PolynomialStatement,
    options: &Options,
    control: &Control,
) -> Result<(Facts, FramedFacts, Template)> {
    let goal = match &statement.goal {
        Goal::Prove(goal) if goal.relation != Relation::Equal => goal,
        _ => {
            return Err(Error::input(
                "a single program needs an inequality to prove; state a bound, or each half of an equation",
            ));
        }
    };
    let facts = Facts::from_negated_goal(statement, goal);
    let framed =
        FramedFacts::list_candidates(statement.variables.len(), &facts, control)?.remove(0);
    let min_degree = if framed.is_homogeneous() && goal.polynomial.degree() > 0 {
        goal.polynomial.degree()
    } else {
        compute_min_even_degree(statement)
    };
    let degree = options.degree.unwrap_or(min_degree);
    // Above the goal's degree, an identity with no hypotheses, or a homogeneous one, needs a
    // multiplier.
    let needs_multiplier = options.form.is_none()
        && degree > min_degree
        && (facts.hypotheses().is_empty() || framed.is_homogeneous());
    let multiplier =
        if needs_multiplier { Multiplier::Squares(usize::MAX) } else { Multiplier::Constant };
    let factors = options.form.unwrap_or(Form::Products).max_factors();
    let shape =
        Shape { factors, strict_factors: factors, multiplier, degree, sparsity: Sparsity::None };
    let template = shape
        .build_template(&framed, &|_| true, control)?
        .filter(|template| template.cost < TUNING.max_cost * control.limits.factor as f64)
        .ok_or(Error::limit_exceeded(format!(
            "the program of degree {degree} is past the limit on size"
        )))?;
    Ok((facts, framed, template))
}

/// The semidefinite program for a proof of one degree and form, for another solver. Its objective
/// is the proof's margin.
pub fn build_program(
    statement: &PolynomialStatement,
    options: &Options,
    control: &Control,
) -> Result<Sdp> {
    let (_, framed, template) = build_single_template(statement, options, control)?;
    Ok(crate::relaxation::facial::presolve(&mut template.build_program(&framed.facts))
        .sdp
        .with_margin())
}

/// The argument that the given solution of that program rounds to.
pub fn from_solution(
    statement: &PolynomialStatement,
    options: &Options,
    control: &Control,
) -> Result<Argument> {
    let (facts, framed, template) = build_single_template(statement, options, control)?;
    let lemmas = Default::default();
    let budget = Budget::new(options.get_effort(control));
    let search = Search::new(statement, options, &lemmas, &budget, control);
    let found =
        catch_undecided(super::solve_template(&search, &facts, &framed, &template, &|| {
            Ok(Default::default())
        }))?;
    match found {
        Ok((Ok(argument), _)) => Ok(argument),
        _ => Err(Error::undecided(
            "the solution does not round to a proof; its margin may be negative",
        )
        .with_remedy("for a higher degree", &[(Setting::Degree, "D")])),
    }
}
