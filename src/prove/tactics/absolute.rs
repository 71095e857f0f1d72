//! An upper bound on |p| is one on both p and −p, which needs no cases. So is one on a maximum.

use super::cases::find_absolute_value_operand;
use crate::Result;
use crate::model::factors::collect_coefficients;
use crate::model::{Monomial, Polynomial, Rational, list_variables, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::facts::{FactId, Facts};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use num_traits::Signed;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The most facts that are added. Each absolute value in a sum doubles them.
    max_added_facts: usize = 12,
    /// The seconds of effort, after which a split into cases is likelier to succeed.
    effort: f64 = 0.4,
    /// It leaves the rest of a smaller effort to that split.
    max_fraction: f64 = 0.5,
}

/// Returns c, if `fact` is an inequality in which `variable` occurs only as −c times itself, for a
/// number c > 0.
fn find_bounding_weight(fact: &Fact, variable: usize) -> Option<Rational> {
    let [_, slope] = &collect_coefficients(&fact.polynomial, variable)[..] else { return None };
    let weight = -slope.coefficient(&Monomial::default());
    (fact.relation.is_inequality() && slope.degree() == 0 && weight.is_positive()).then_some(weight)
}

/// Replaces each fact with the absolute value of `definition` by two, if all are upper bounds on it.
fn split_bounds(reduction: &mut Reduction, definition: &Definition) -> Option<()> {
    let &Definition { variable, equation, .. } = definition;
    let (operand, value) =
        (find_absolute_value_operand(definition)?, Polynomial::variable(variable));
    let (sign, false) = reduction.signs().get_variable_sign(variable)? else { return None };
    let has_value = |id: &FactId| {
        ![equation, sign].contains(id)
            && list_variables(reduction.get_polynomial(*id)).contains(&variable)
    };
    let weigh = |id: FactId| Some((id, find_bounding_weight(&reduction.facts()[id], variable)?));
    let bounds: Vec<_> = reduction
        .list_active_facts()
        .into_iter()
        .filter(has_value)
        .map(weigh)
        .collect::<Option<_>>()?;
    (*reduction.get_polynomial(sign) == value).then_some(())?;
    // With d = ±p − v > 0 and v ≥ 0: d² + 2·v·d + (v² − p²) = 0.
    let scale = reduction.get_polynomial(equation).coefficient(&Monomial::new([variable; 2]));
    let excesses = [&value - &operand, &value + &operand].map(|excess| {
        let supposed = reduction.get_assumption_id();
        let builder = ContradictionBuilder::new([supposed; 2])
            .add_square(whole(2), Polynomial::one(), [sign, supposed])
            .add_multiple(scale.recip().into(), equation);
        reduction.deduce_fact(excess, Relation::AtLeast, builder)
    });
    reduction.active.retain(|id| ![equation, sign].contains(id));
    for (id, weight) in bounds {
        let mut halves = excesses.map(|excess| {
            let Fact { polynomial, relation } = reduction.facts()[id].clone();
            let [strict, weak] = match relation {
                Relation::Above => [id, reduction.get_assumption_id()],
                _ => [reduction.get_assumption_id(), id],
            };
            let builder = ContradictionBuilder::new([strict]).add_product([weak]).add_square(
                weight.clone(),
                Polynomial::one(),
                [excess],
            );
            let half = polynomial + scaled(reduction.get_polynomial(excess), &weight);
            reduction.deduce_fact(half, relation, builder)
        });
        // The longer one stays the negated goal, if that is what was split.
        halves.sort_by_key(|&half| reduction.get_polynomial(half).monomials().len());
        reduction.replace_fact(id, halves[1]);
        reduction.active.push(halves[0]);
    }
    Some(())
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if facts.definitions.is_empty() {
        return Ok(None);
    }
    let mut reduction = Reduction::new(
        &search.with_budget_fraction(TUNING.max_fraction).with_max_effort(TUNING.effort),
        facts,
    );
    let (definitions, mut has_split) = (reduction.list_definitions(), false);
    // Other roots need tactics of their own, which two more facts would only slow down.
    if definitions.iter().any(|root| root.index > 1 && find_absolute_value_operand(root).is_none())
    {
        return Ok(None);
    }
    for definition in definitions.iter().rev() {
        has_split |= split_bounds(&mut reduction, definition).is_some();
        if reduction.active.len() > facts.len() + TUNING.max_added_facts {
            return Ok(None);
        }
    }
    Ok(has_split.then(|| reduction.finish()).transpose()?.and_then(Found::into_answer))
}
