//! A fact whose terms all have the wrong sign is contradictory, or makes each of them vanish.

use crate::Result;
use crate::model::{Monomial, Polynomial, Rational, list_variables};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use crate::prove::signs::Signs;
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};

/// A polynomial with nonnegative terms, and the number by which it is a multiple of the fact's own.
/// The fact says that it is not positive.
fn find_opposing_multiple(
    signs: &Signs,
    Fact { polynomial, relation }: &Fact,
) -> Option<(Polynomial, Polynomial)> {
    let multiples = [
        (-&Polynomial::one(), *relation != Relation::Unequal),
        (Polynomial::one(), *relation == Relation::Equal),
    ];
    multiples
        .into_iter()
        .filter(|candidate| candidate.1)
        .map(|(multiple, _)| (polynomial * &multiple, multiple))
        .find(|candidate| signs.has_nonnegative_terms(&candidate.0))
}

fn build_term((monomial, coefficient): (&Monomial, Rational)) -> Polynomial {
    Polynomial::from_terms([(monomial.clone(), coefficient)])
}

fn find_contradiction(signs: &Signs, fact: &Fact, id: FactId) -> Option<ContradictionBuilder> {
    if fact.relation == Relation::Unequal {
        return fact.polynomial.is_zero().then(|| ContradictionBuilder::new([id]));
    }
    let (terms, multiple) = find_opposing_multiple(signs, fact)?;
    if fact.relation == Relation::Above {
        return signs.add_terms(ContradictionBuilder::new([id]), &terms, &[]);
    }
    let (pivot_term, positive) = terms.terms().find_map(|pivot_term| {
        Some((build_term(pivot_term.clone()), signs.factor_term(pivot_term.0, pivot_term.1, true)?))
    })?;
    let start = ContradictionBuilder::with_margin(positive.coefficient, positive.facts);
    let start = if fact.relation == Relation::Equal {
        start.add_multiple(-&multiple, id)
    } else {
        start.add_product([id])
    };
    signs.add_terms(start, &(terms - pivot_term), &[])
}

/// Deduces that a variable is 0, if a power of it is among the terms that must vanish. Returns that
/// equation.
fn deduce_zero_variable(
    reduction: &mut Reduction,
    signs: &Signs,
    id: FactId,
) -> Option<Definition> {
    let fact = reduction.facts()[id].clone();
    let is_single_term = fact.relation == Relation::Equal && fact.polynomial.monomials().len() == 1;
    let (terms, multiple) = if is_single_term {
        (fact.polynomial.clone(), Polynomial::one())
    } else {
        find_opposing_multiple(signs, &fact)?
    };
    let pivot_term = terms.terms().find(|(monomial, _)| monomial.powers().count() == 1)?;
    let variable = pivot_term.0.variables()[0];
    let power = pivot_term.0.degree();
    let assumption = reduction.get_assumption_id();
    // With t the term and x ≠ 0, t² > 0 is the first of the terms of t·(terms).
    let start = ContradictionBuilder::with_margin(pivot_term.1.pow(2), vec![assumption; power]);
    let pivot_term = build_term(pivot_term);
    let start = match fact.relation {
        Relation::Equal => start.add_multiple(-&(&pivot_term * multiple), id),
        _ => signs.add_terms(start, &pivot_term, &[id])?,
    };
    let builder = signs.add_terms(start, &((&terms - &pivot_term) * &pivot_term), &[])?;
    let equation = reduction.deduce_fact(Polynomial::variable(variable), Relation::Equal, builder);
    Definition::from_equation(reduction.facts(), equation, variable)
}

/// The contradiction that the negated goal is, if it is one once the values of variables that are
/// fixed are put in.
fn refute_by_substitution(search: &Search, facts: &Facts, signs: &Signs) -> Option<Found> {
    let fixed = |id: FactId| {
        let fact = &facts[id];
        let variable = (fact.polynomial.degree() == 1)
            .then(|| list_variables(&fact.polynomial))?
            .into_iter()
            .exactly_one()
            .ok()?;
        Definition::from_equation(facts, id, variable)
    };
    let fixed = facts.hypothesis_ids().filter_map(fixed).collect_vec();
    let mut reduction = (!fixed.is_empty()).then(|| Reduction::new(search, facts))?;
    let last = fixed
        .iter()
        .try_fold(reduction.negation, |id, definition| reduction.reduce_fact(id, definition))?;
    find_contradiction(signs, &reduction.facts()[last], last)
        .map(|builder| reduction.conclude(builder))
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if let Some(found) = super::assumption::find_assumption(search, facts) {
        return Ok(Some(found));
    }
    let ids = facts.ids().collect_vec();
    let signs = Signs::new(facts, &ids);
    if let Some(builder) =
        ids.iter().rev().find_map(|&id| find_contradiction(&signs, &facts[id], id))
    {
        return Ok(Some(Reduction::new(search, facts).conclude(builder)));
    }
    if let Some(found) = refute_by_substitution(search, facts, &signs) {
        return Ok(Some(found));
    }
    // All are taken out in one search, since there may be more of them than searches can be nested.
    let mut reduction = Reduction::new(search, facts);
    let mut has_zero = false;
    loop {
        search.control.check()?;
        let is_irrelevant = |Fact { polynomial, relation }: &Fact| {
            *relation == Relation::Above || list_variables(polynomial).is_empty()
        };
        let candidates = reduction
            .list_active_facts()
            .into_iter()
            .sorted()
            .filter(|&id| !is_irrelevant(&reduction.facts()[id]))
            .collect_vec();
        let signs = Signs::new(reduction.facts(), &reduction.list_active_facts());
        let Some(zero) =
            candidates.into_iter().find_map(|id| deduce_zero_variable(&mut reduction, &signs, id))
        else {
            break;
        };
        if reduction.eliminate_variable(&zero).is_none() {
            return Ok(None);
        }
        has_zero = true;
    }
    has_zero.then(|| reduction.finish()).transpose()
}
