//! Clearing denominators: each is shown positive or negative, or else is squared, and common
//! factors are cancelled.

use crate::Result;
use crate::model::{Polynomial, list_variables};
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The seconds of effort for the sign of a variable's reciprocal, which is usually easy.
    effort_for_sign: f64 = 0.06,
    /// The seconds of effort for the problem in those reciprocals, after which denominators are
    /// cleared instead.
    effort_for_inverted_problem: f64 = 1.0,
}

/// Takes out, from the last, every variable that passes a test and is defined with index 1. Returns
/// whether there was one.
pub fn clear_denominators(
    reduction: &mut Reduction,
    is_selected: impl Fn(&Definition) -> bool,
) -> Result<bool> {
    let chosen = |reduction: &Reduction| {
        reduction
            .list_definitions()
            .into_iter()
            .filter(|definition| definition.index == 1 && is_selected(definition))
            .collect_vec()
    };
    let variables = chosen(reduction);
    let initial_active = reduction.active.clone();
    reduction.sign_denominators(&variables)?;
    let mut cleared = false;
    for variable in variables.iter().rev().map(|definition| definition.variable) {
        reduction.search.control.check()?;
        let mut trial = reduction.clone();
        if chosen(reduction)
            .iter()
            .find(|definition| definition.variable == variable)
            .and_then(|definition| trial.eliminate_variable(definition))
            .is_some()
        {
            *reduction = trial;
            cleared = true;
        }
    }
    // A strict negation holds on an open set, where the zeros of the denominators do not matter
    // unless a hypothesis has gained them.
    let is_open = reduction.facts()[reduction.negation].relation == Relation::Above
        && reduction.active.iter().all(|id| initial_active.contains(id));
    if cleared && !is_open {
        reduction.active.extend(reduction.units.clone());
    }
    if cleared {
        let facts = reduction.facts();
        let units = &reduction.units;
        let is_needed = |id: &FactId| {
            facts[*id].relation != Relation::Unequal
                || units.contains(id)
                || reduction.find_covering_units(&facts[*id].polynomial, 1).is_none()
        };
        reduction.active = reduction.active.iter().copied().filter(is_needed).collect();
    }
    Ok(cleared)
}

/// Makes positive variables' reciprocals the variables, if a hypothesis such as 1/a + 1/b = 1 is
/// linear in them.
fn invert_variables<'a>(reduction: &Reduction<'a>) -> Result<Option<Reduction<'a>>> {
    let given = reduction.search.user_variable_count;
    let mut reduction = reduction.clone();
    let is_inverse = |candidate: &Definition| {
        candidate.index == 1
            && candidate.rest == Polynomial::one()
            && (0..given).any(|x| candidate.leading == Polynomial::variable(x))
    };
    let inverses = reduction
        .list_definitions()
        .into_iter()
        .filter(is_inverse)
        .map(|candidate| candidate.variable)
        .collect_vec();
    let linear = reduction
        .active
        .iter()
        .map(|&id| reduction.get_polynomial(id))
        .filter(|candidate| candidate.degree() == 1);
    let chosen = linear.map(list_variables).find(|candidate| {
        candidate.len() > 1 && candidate.iter().all(|variable| inverses.contains(variable))
    });
    for variable in chosen.into_iter().flatten() {
        let sign = Fact::new(Polynomial::variable(variable), Relation::Above);
        let known = reduction.list_relevant_facts(&Polynomial::variable(variable));
        let Some(sign) = reduction.establish_fact(sign, &known, TUNING.effort_for_sign)? else {
            return Ok(None);
        };
        let Some(candidate) = reduction
            .list_definitions()
            .into_iter()
            .find(|candidate| candidate.variable == variable)
        else {
            return Ok(None);
        };
        reduction.active.push(sign);
        reduction.freed.push(variable);
        if reduction.solve_equation(candidate.equation).is_none() {
            return Ok(None);
        }
    }
    Ok(Some(reduction).filter(|reduction| !reduction.freed.is_empty()))
}

/// Makes each reciprocal a variable, if what it inverts is a variable that no fact has but its sign.
fn free_reciprocals<'a>(reduction: &Reduction<'a>) -> Result<Option<Reduction<'a>>> {
    let mut reduction = reduction.clone();
    for Definition { variable, index, leading, rest, equation } in reduction.list_definitions() {
        let inverted = list_variables(&leading);
        let has_inverted = |id: &FactId| {
            list_variables(reduction.get_polynomial(*id)).iter().any(|k| inverted.contains(k))
        };
        let uses = reduction.list_active_facts().into_iter().filter(has_inverted).collect_vec();
        let is_sign =
            |&id: &FactId| id != reduction.negation && *reduction.get_polynomial(id) == leading;
        let is_variable = leading.degree() == 1
            && leading.monomials().len() == 1
            && leading.variable_count() <= reduction.search.user_variable_count;
        if index > 1
            || rest.degree() > 0
            || !is_variable
            || !uses.iter().all(|id| *id == equation || is_sign(id))
        {
            continue;
        }
        let has_sign = uses.iter().any(|&id| reduction.facts()[id].relation.is_inequality());
        let positive = Fact::new(Polynomial::variable(variable), Relation::Above);
        let sign =
            has_sign.then(|| reduction.establish_fact(positive, &uses, TUNING.effort_for_sign));
        reduction.active.retain(|id| !uses.contains(id));
        reduction.active.extend(sign.transpose()?.flatten());
        reduction.freed.push(variable);
    }
    Ok(Some(reduction).filter(|reduction| !reduction.freed.is_empty()))
}

/// Substitutes the variables that are polynomials, and clears the denominators if there is no root.
/// Roots are better bounded first.
pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if search.user_variable_count == search.variables.len() {
        return Ok(None);
    }
    let mut reduction = Reduction::new(search, facts);
    let found = free_reciprocals(&reduction)?
        .map_or_else(|| invert_variables(&reduction), |freed| Ok(Some(freed)))?
        .map(|candidate| {
            candidate.finish_within(search.with_max_effort(TUNING.effort_for_inverted_problem))
        })
        .transpose()?;
    if let Some(found) = found.filter(|found| !matches!(found, Found::Nothing)) {
        return Ok(Some(found));
    }
    let has_roots = reduction.list_definitions().iter().any(|candidate| candidate.index > 1);
    let cleared = clear_denominators(&mut reduction, |candidate| candidate.leading.degree() == 0)?
        || (!has_roots && clear_denominators(&mut reduction, |_| true)?);
    Ok(cleared
        .then(|| reduction.finish())
        .transpose()?
        .filter(|found| !matches!(found, Found::Nothing)))
}
