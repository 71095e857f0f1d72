//! Taking roots as the variables, as in x = s² for s = √x.

use crate::Result;
use crate::model::list_variables;
use crate::prove::definitions::Definition;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use crate::prove::tactics::denominators::clear_denominators;
use itertools::Itertools;
use std::cmp::Reverse;

/// Returns the variable under the root of `definition`, if that is linear in one of the user's.
fn find_radicand_variable(reduction: &Reduction, definition: &Definition) -> Option<usize> {
    let Definition { index, leading, rest, .. } = definition;
    let variable = list_variables(rest).into_iter().exactly_one().ok()?;
    let is_linear = *index > 1 && leading.degree() == 0 && rest.degree() == 1;
    (is_linear && variable < reduction.search.user_variable_count).then_some(variable)
}

/// Drops the hypotheses that the signs of single variables imply.
fn drop_implied(reduction: &mut Reduction) {
    let (signs, facts) = (reduction.signs(), reduction.context.facts());
    let is_implied = |id: &_| {
        let soscert_verifier::format::Fact { polynomial, relation } = &facts[*id];
        polynomial.degree() > 1
            && *relation == soscert_verifier::format::Relation::AtLeast
            && signs.has_nonnegative_terms(polynomial)
    };
    reduction.active.retain(|id: &crate::prove::facts::FactId| !is_implied(id));
}

/// Replaces each variable that is alone under a root by a power of its highest such root. A root of
/// a product of those is then a product too.
pub fn substitute_variables<'a>(reduction: &Reduction<'a>) -> Result<Option<Reduction<'a>>> {
    let mut reduction = reduction.clone();
    let find_next = |reduction: &Reduction| {
        let definitions = reduction.list_definitions().into_iter();
        let simple = definitions.filter(|root| find_radicand_variable(reduction, root).is_some());
        simple.min_by_key(|root| Reverse(root.index))
    };
    while let Some(root) = find_next(&reduction) {
        reduction.freed.push(root.variable);
        if reduction.solve_equation(root.equation).is_none() {
            return Ok(None);
        }
    }
    if reduction.freed.is_empty() {
        return Ok(None);
    }
    reduction.simplify_binomials();
    let definitions = reduction.list_definitions();
    let roots =
        definitions.iter().filter(|root| root.index > 1 && root.rest.monomials().len() == 1);
    let under_roots = roots.flat_map(|root| list_variables(&root.rest)).collect_vec();
    clear_denominators(&mut reduction, |reciprocal| {
        under_roots.contains(&reciprocal.variable) && reciprocal.leading.monomials().len() == 1
    })?;
    reduction.simplify_binomials();
    clear_denominators(&mut reduction, |product| product.leading.degree() == 0)?;
    drop_implied(&mut reduction);
    Ok(Some(reduction))
}

/// Solves the definition of every root that is no number for a variable under it, unless
/// [`substitute_variables`] does all that.
pub fn substitute_roots<'a>(reduction: &Reduction<'a>) -> Option<Reduction<'a>> {
    let is_root = |definition: &Definition| definition.index > 1 && !definition.is_constant();
    let mut roots = reduction.list_definitions().into_iter().filter(is_root);
    roots.find(|root| find_radicand_variable(reduction, root).is_none())?;
    let mut reduction = reduction.clone();
    while let Some(root) = reduction.list_definitions().into_iter().find(is_root) {
        reduction.freed.push(root.variable);
        reduction.solve_equation(root.equation)?;
    }
    Some(reduction)
}

/// Substitutes at once if the root of a variable is in no other fact, since it was added for this.
pub fn attempt_with_added_roots(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if facts.definitions.is_empty() {
        return Ok(None);
    }
    let mut reduction = Reduction::new(search, facts);
    let definitions = reduction.list_definitions();
    let is_product_root = |root: &Definition| {
        let is_simple = root.is_constant() || find_radicand_variable(&reduction, root).is_some();
        root.index > 1 && root.rest.monomials().len() == 1 && !is_simple
    };
    let is_added = |root: &Definition| {
        let uses =
            facts.iter().filter(|fact| fact.polynomial.degree() > 1 || *fact == facts.negation());
        find_radicand_variable(&reduction, root).is_some()
            && uses.filter(|fact| list_variables(&fact.polynomial).contains(&root.variable)).count()
                == 1
    };
    if !definitions.iter().any(is_product_root) || !definitions.iter().any(is_added) {
        return Ok(None);
    }
    reduction.sign_odd_roots();
    let found = substitute_variables(&reduction)?.map(Reduction::finish).transpose()?;
    Ok(found.and_then(Found::into_answer))
}
