//! A goal that is one of the hypotheses, or says that a product of strict ones is not 0.

use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts, is_strict};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use soscert_verifier::format::{Fact, Relation};

pub fn find_assumption(search: &Search, facts: &Facts) -> Option<Found> {
    let (negation, goal) = (facts.negation_id(), facts.negation().negation());
    if let Some(id) = facts.hypothesis_ids().find(|&id| facts[id] == goal) {
        return Some(Reduction::new(search, facts).conclude_from_goal(id));
    }
    let Fact { polynomial, relation: Relation::Unequal } = &goal else { return None };
    let is_unit = |&id: &FactId| is_strict(facts, &[id]) && facts[id].polynomial.degree() > 0;
    let mut reduction = Reduction::new(search, facts);
    reduction.units = facts.hypothesis_ids().filter(is_unit).collect();
    // A hypothesis that is a product goes before its factors.
    reduction.units.sort_by_key(|&id| std::cmp::Reverse(facts[id].polynomial.degree()));
    let covering =
        (!polynomial.is_zero()).then(|| reduction.find_covering_units(polynomial, 1)).flatten();
    covering.map(|(units, cofactor)| {
        reduction.conclude(ContradictionBuilder::new(units).add_multiple(-&cofactor, negation))
    })
}
