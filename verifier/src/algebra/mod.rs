//! The rules for polynomial statements (SPEC section 6).

mod argument;
pub mod boxes;
mod fact;
mod lowering;
mod obligation;
mod obstruction;
mod program;
mod program_text;
mod purpose;
mod text;

pub use fact::{HOMOGLYPHS, is_name_character};
pub use lowering::{Definition, Lowered, Operation, evaluate_postfix};
pub use obstruction::{enumerate_products, monomial_count};
pub use purpose::{Obligation, Purpose};

pub(crate) use program::check_program;

use crate::exact::format_six_digits;
use crate::failure::expect_length;
use crate::format::{
    Attained, Fact, Goal, Minimum, Number, PointBox, PolynomialStatement, Proof, Relation, Written,
    WrittenGoal,
};
use crate::{Budget, Checked, Findings, Monomial, Polynomial, Rational};
use argument::check_derivation;

/// Rule R1: the point meets every hypothesis. Returns the value there of the goal's polynomial.
fn check_feasibility(
    statement: &PolynomialStatement,
    point: &[Number],
    budget: &Budget,
) -> Checked<Rational> {
    expect_length("the point", point.len(), statement.variables.len())?;
    let constants: Vec<Polynomial> =
        point.iter().map(|Number(coordinate)| coordinate.clone().into()).collect();
    let value = |polynomial: &Polynomial| {
        Ok(budget.substitute(polynomial, &constants)?.coefficient(&Monomial::default()))
    };
    for (index, Fact { polynomial, relation }) in statement.hypotheses.iter().enumerate() {
        let actual: Rational = value(polynomial)?;
        let is_satisfied = relation.allows_sign(actual.numer().sign());
        require!(
            "R1",
            is_satisfied,
            "hypothesis {index} should be {relation} 0 at the point, found {}",
            format_six_digits(&actual)
        );
    }
    value(statement.goal_polynomial())
}

/// Returns the upper bound on the objective of `statement` that a `point` or a box gives, if there
/// is one.
fn check_upper_bound(
    statement: &PolynomialStatement,
    point: Option<&[Number]>,
    enclosure: Option<&PointBox>,
    budget: &Budget,
) -> Checked<Option<Rational>> {
    match (point, enclosure) {
        (Some(_), Some(_)) => reject!("S3", "a minimum has a point or a box, and not both"),
        (Some(point), None) => check_feasibility(statement, point, budget).map(Some),
        (None, Some(point_box)) => {
            let ends = boxes::check_point_box(
                &statement.hypotheses,
                statement.variables.len(),
                point_box,
                budget,
            )?;
            Ok(boxes::enclose_range(statement.goal_polynomial(), &ends, budget)?.into_iter().max())
        }
        (None, None) => Ok(None),
    }
}

/// Applies the rules for one kind of proof.
pub(crate) fn check_proof(
    statement: &PolynomialStatement,
    written: Option<&Written>,
    proof: &Proof,
    budget: &Budget,
) -> Checked<Findings> {
    statement.check_well_formed()?;
    let mut is_undefined = false;
    let lowered = written.map(|written| Lowered::new(written, budget)).transpose()?;
    if let Some((written, lowered)) = written.zip(lowered.as_ref()) {
        is_undefined = lowered.check_statement(written, statement, proof.claim())?;
        if let Proof::Proved(derivation) | Proof::Minimum(Minimum { derivation, .. }) = proof {
            lowered.check_obligations("L3", &derivation.lemmas, budget)?;
        }
    }
    let report_bounds = |lower: Option<Rational>, upper: Option<Rational>, degree| match written {
        Some(Written { goal: WrittenGoal::Maximize(_), .. }) => {
            Findings::Extremum { lower: upper.map(|x| -x), upper: lower.map(|x| -x), degree }
        }
        _ => Findings::Extremum { lower, upper, degree },
    };
    match (&statement.goal, proof) {
        (Goal::Prove(goal), Proof::Proved(derivation)) => Ok(Findings::Proved {
            degree: check_derivation(statement, goal, derivation, lowered.as_ref(), budget)?,
        }),
        (Goal::Prove(Fact { relation, .. }), Proof::Refuted(point)) => {
            let actual = check_feasibility(statement, point, budget)?;
            let is_satisfied = relation.allows_sign(actual.numer().sign());
            require!(
                "R2",
                !is_satisfied,
                "the goal should fail at the point, but {} {relation} 0",
                format_six_digits(&actual)
            );
            Ok(Findings::Refuted { is_undefined })
        }
        (Goal::Prove(goal), Proof::RefutedInBox(point_box)) => {
            let facts = [&statement.hypotheses[..], &[goal.negation()]].concat();
            boxes::check_point_box(&facts, statement.variables.len(), point_box, budget)?;
            Ok(Findings::Refuted { is_undefined })
        }
        (Goal::Prove(goal), Proof::NoProof(proof)) => {
            obstruction::check_pseudo_distribution(statement, goal, proof, budget)?;
            Ok(Findings::NoProof { degree: proof.degree })
        }
        (
            Goal::Minimize(objective),
            Proof::Minimum(Minimum { lower: Number(lower), derivation, point, enclosure }),
        ) => {
            let upper = check_upper_bound(statement, point.as_deref(), enclosure.as_ref(), budget)?;
            let goal =
                Fact::new(budget.sum(&[objective.clone(), (-lower).into()])?, Relation::AtLeast);
            let degree = check_derivation(statement, &goal, derivation, None, budget)?;
            Ok(report_bounds(Some(lower.clone()), upper, Some(degree)))
        }
        (Goal::Minimize(_), Proof::Attained(Attained { point, enclosure })) => {
            let upper = check_upper_bound(statement, point.as_deref(), enclosure.as_ref(), budget)?;
            require!("S3", upper.is_some(), "there should be a point or a box");
            Ok(report_bounds(None, upper, None))
        }
        _ => reject!("S2", "a proof of `{}` does not apply to this statement", proof.claim()),
    }
}
