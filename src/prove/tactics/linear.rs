//! Proofs by linear programming: a sum of facts and of their products in pairs, with weights that
//! are not negative.
//!
//! An absolute value takes part as an upper bound on its argument and on the negative of that.

use super::cases::find_absolute_value_operand;
use crate::Result;
use crate::exact::linear::solve_combination;
use crate::model::{Monomial, Polynomial, Rational, list_variables, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::linear_programming::Terms;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::Relation;
use std::collections::{BTreeMap, BTreeSet};

tuning! {
    /// With fewer facts than this a semidefinite program is as quick, and can do more.
    min_facts: usize = 8,
    /// The most terms of the program.
    max_terms: usize = 20_000,
    /// The seconds that it takes, for each term and each row.
    seconds: f64 = 2e-7,
}

/// From v ≥ 0 and v² = p², the facts v − p ≥ 0 and v + p ≥ 0.
fn relax_absolute_values(reduction: &mut Reduction) {
    let signs = reduction.signs();
    for definition in reduction.list_definitions() {
        let (Some(value), Some((sign, _))) = (
            find_absolute_value_operand(&definition),
            signs.get_variable_sign(definition.variable),
        ) else {
            continue;
        };
        let size =
            reduction.get_polynomial(sign).coefficient(&Monomial::new([definition.variable]));
        for bound in
            [&value, &-&value].map(|value| Polynomial::variable(definition.variable) - value)
        {
            // With d = p − v > 0: d² + 2·v·d + (v² − p²) = 0.
            let supposed = reduction.get_assumption_id();
            let builder = ContradictionBuilder::new([supposed; 2]).add_square(
                whole(2) / &size,
                Polynomial::one(),
                [sign, supposed],
            );
            let id = reduction.deduce_fact(
                bound,
                Relation::AtLeast,
                builder.add_multiple(Polynomial::one(), definition.equation),
            );
            reduction.active.push(id);
        }
    }
}

/// The products of facts: 1, each inequality, and pairs of linear ones whose variables make a
/// monomial of some fact.
fn list_products(reduction: &Reduction) -> Vec<Vec<FactId>> {
    let facts = reduction.facts();
    let mut linear = BTreeMap::<usize, Vec<FactId>>::new();
    let inequalities = reduction
        .list_active_facts()
        .into_iter()
        .filter(|&id| facts[id].relation.is_inequality())
        .collect_vec();
    for &id in inequalities.iter().filter(|&&id| facts[id].polynomial.degree() == 1) {
        list_variables(&facts[id].polynomial)
            .into_iter()
            .for_each(|variable| linear.entry(variable).or_default().push(id));
    }
    let monomials: BTreeSet<&Monomial> =
        inequalities.iter().flat_map(|&id| facts[id].polynomial.monomials()).collect();
    let list_facts_with = |variable: &usize| linear.get(variable).into_iter().flatten().copied();
    let pairs = monomials
        .iter()
        .filter_map(|monomial| monomial.variables().iter().collect_tuple())
        .flat_map(|(x, y)| list_facts_with(x).cartesian_product(list_facts_with(y)));
    let pairs = pairs
        .map(|(first, second)| vec![first.min(second), first.max(second)])
        .unique()
        .take(TUNING.max_terms);
    [Vec::new()].into_iter().chain(inequalities.iter().map(|&id| vec![id])).chain(pairs).collect()
}

/// A linear equation is a combination of those that are assumed, or else is two inequalities.
fn prove_linear_equation(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let goal = &facts.negation().polynomial;
    let ids = facts
        .iter()
        .positions(|fact| fact.relation == Relation::Equal && fact.polynomial.degree() == 1)
        .map(FactId::new)
        .collect_vec();
    let known = ids.iter().map(|&id| facts[id].polynomial.clone()).collect_vec();
    let Some(weights) = solve_combination(goal, &known, search.control)? else {
        let halves = super::equation::attempt(
            &Search { allowed_tactics: Some(&["linear"]), ..*search },
            facts,
        )?;
        return Ok(halves.filter(|found| !matches!(found, Found::Nothing)));
    };
    let add = |sum: ContradictionBuilder, (weight, id): (Rational, FactId)| {
        sum.add_multiple(scaled(goal, &-weight), id)
    };
    let builder =
        weights.into_iter().zip(ids).fold(ContradictionBuilder::new([facts.negation_id()]), add);
    Ok(Some(Reduction::new(search, facts).conclude(builder)))
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if facts.len() < TUNING.min_facts
        || facts.iter().filter(|fact| fact.polynomial.degree() <= 2).count() < TUNING.min_facts
    {
        return Ok(None);
    }
    if facts.negation().relation == Relation::Unequal && facts.negation().polynomial.degree() == 1 {
        return prove_linear_equation(search, facts);
    }
    let mut reduction = Reduction::new(search, facts);
    relax_absolute_values(&mut reduction);
    let equations = facts.ids().filter(|&id| facts[id].relation == Relation::Equal);
    let terms = Terms {
        squares: list_products(&reduction)
            .into_iter()
            .map(|set| (Polynomial::one(), set))
            .collect(),
        multiples: equations.map(|id| (Polynomial::one(), id)).collect(),
    };
    let columns = terms.build_columns(reduction.facts());
    let cost = TUNING.seconds
        * (columns.len() * columns.iter().flat_map(Polynomial::monomials).unique().count()) as f64;
    if cost > search.get_remaining_effort() {
        return Ok(None);
    }
    search.spend_effort(cost);
    Ok(terms
        .solve(reduction.facts(), &columns, search.control)?
        .map(|builder| reduction.conclude(builder)))
}
