//! A goal A·B ≥ C·D in which A and C share no variable and no hypothesis with B and D: A ≥ ρ·C, and
//! B ≥ D/ρ.
//!
//! A sum of two such parts is the case B = C = 1.

use super::samples::{Samples, recognise_rational};
use crate::Result;
use crate::model::factors::{compute_multiplicity, divide_exactly, find_coprime_factors, power};
use crate::model::{Polynomial, Rational, list_variables, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{Facts, find_connected_component};
use crate::prove::points::FloatPolynomial;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeSet;

tuning! {
    /// With fewer of the user's variables than this, one identity is small enough.
    min_variables: usize = 4,
    /// The maximum number of variables of a goal that is factored, since a gcd is exponential in
    /// them.
    max_variables: usize = 40,
    /// The maximum number of terms of a goal that is factored, which bounds the cost of each gcd.
    max_terms: usize = 2000,
    /// The fraction of the effort for each of the smaller statements.
    effort_fraction: f64 = 0.2,
}

/// The polynomials A, B, C and D, from the positive and the negative terms of the goal.
fn split_product(facts: &Facts) -> Option<[Polynomial; 4]> {
    let goal = -&facts.negation().polynomial;
    let greater = Polynomial::from_terms(
        goal.terms()
            .filter(|term| term.1.is_positive())
            .map(|(monomial, value)| (monomial.clone(), value)),
    );
    let less = &greater - &goal;
    let variables = |polynomial: &Polynomial| BTreeSet::from_iter(list_variables(polynomial));
    let factors =
        find_coprime_factors([&greater, &less].into_iter().filter(|side| !side.is_zero()));
    let sets = facts
        .hypotheses()
        .iter()
        .map(|fact| &fact.polynomial)
        .chain(&factors)
        .map(variables)
        .collect_vec();
    let connected = find_connected_component(&sets, variables(factors.first()?));
    let split = |side: &Polynomial| {
        let inside = factors.iter().filter(|factor| variables(factor).is_subset(&connected));
        let first = inside.fold(Polynomial::one(), |product, factor| {
            product * power(factor, compute_multiplicity(side, factor).0)
        });
        Some([divide_exactly(side, &first)?, first])
    };
    let [b, a] = split(&greater)?;
    let [d, c] = split(&less)?;
    (b.degree() + d.degree() > 0 && !greater.is_zero() && !less.is_zero()).then_some([a, b, c, d])
}

/// The polynomials A, B = 1, C = 1 and D, for a goal that is a sum of parts with no variable and no
/// hypothesis in common.
fn split_sum(facts: &Facts) -> Option<[Polynomial; 4]> {
    let goal = -&facts.negation().polynomial;
    let terms = goal
        .monomials()
        .map(|monomial| BTreeSet::from_iter(monomial.variables().iter().copied()))
        .collect_vec();
    let hypotheses =
        facts.hypotheses().iter().map(|fact| BTreeSet::from_iter(list_variables(&fact.polynomial)));
    let connected = find_connected_component(
        &hypotheses.chain(terms.clone()).collect_vec(),
        terms.into_iter().find(|connected| !connected.is_empty())?,
    );
    let inside = goal
        .terms()
        .filter(|term| term.0.variables().iter().all(|variable| connected.contains(variable)));
    let first = Polynomial::from_terms(inside.map(|(monomial, value)| (monomial.clone(), value)));
    let rest = &first - &goal;
    (!rest.is_zero()).then(|| [first, Polynomial::one(), Polynomial::one(), rest])
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let Fact { polynomial, relation: Relation::Above } = facts.negation() else { return Ok(None) };
    if search.user_variable_count < TUNING.min_variables
        || search.variables.len() > TUNING.max_variables
        || polynomial.monomials().len() > TUNING.max_terms
    {
        return Ok(None);
    }
    let mut reduction = Reduction::new(search, facts);
    let Some([a, b, c, d]) = split_sum(facts).or_else(|| split_product(facts)) else {
        return Ok(None);
    };
    let Some(samples) = Samples::new(&reduction) else { return Ok(None) };
    let [above, below] = [&a, &c].map(FloatPolynomial::new);
    let ratios = samples.tight.iter().filter_map(|(point, _)| {
        recognise_rational(above.evaluate(point).0 / below.evaluate(point).0)
    });
    // Samples seldom meet a point where both parts are tight, so the commonest ratio is tried too.
    let parts =
        |ratio: &Rational| [&a - scaled(&c, ratio), b.clone(), scaled(&b, ratio) - &d, c.clone()];
    let mut candidates = ratios.chain([whole(1)]).unique().map(|ratio| parts(&ratio));
    let Some(parts) =
        candidates.find(|parts| parts.iter().all(|part| samples.is_nonnegative(part)))
    else {
        return Ok(None);
    };
    // A·B − C·D = (A − ρC)·B + (ρB − D)·C.
    let known = reduction.active.clone();
    let mut ids = Vec::new();
    for polynomial in parts {
        let fact = Fact::new(polynomial, Relation::AtLeast);
        let effort = search.get_remaining_effort() * TUNING.effort_fraction;
        let Some(id) = reduction.establish_fact(fact, &known, effort)? else { return Ok(None) };
        ids.push(id);
    }
    Ok(Some(
        reduction.conclude(
            ContradictionBuilder::new([facts.negation_id()])
                .add_product(&ids[..2])
                .add_product(&ids[2..]),
        ),
    ))
}
