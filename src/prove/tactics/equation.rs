//! An equation p = 0 follows from p ≥ 0 and −p ≥ 0, since p² + p·(−p) = 0.

use crate::Result;
use crate::model::{Polynomial, whole};
use crate::prove::facts::{Facts, ProofContext, build_square};
use crate::prove::search::{Found, Search};
use soscert_verifier::format::{Contradiction, Fact, Number, Relation};

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let Fact { polynomial, relation: Relation::Unequal } = facts.negation() else {
        return Ok(None);
    };
    let mut context = ProofContext::from(facts.clone());
    let mut halves = Vec::new();
    for half in [polynomial.clone(), -polynomial] {
        match search.establish_fact(&mut context, Fact::new(half, Relation::AtLeast))? {
            Ok(id) => halves.push(id),
            Err(point) => return Ok(Some(point.map_or(Found::Nothing, Found::Point))),
        }
    }
    let strict = vec![facts.negation_id().index()];
    let products = vec![build_square(halves, whole(1), Polynomial::one())];
    let conclusion =
        Contradiction { margin: Number(whole(1)), strict, products, multiples: Vec::new() };
    Ok(Some(Found::Contradiction(context.conclude(conclusion))))
}
