//! A fact in a few bounded variables is contradictory on a box if its Bernstein coefficients there
//! have the wrong sign.
//!
//! That needs no solver, so degrees and ranges of coefficients that are too much for doubles do no
//! harm. A box on which no fact is contradictory is cut in two.

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::exact::number::{find_convergent, power_of_two, to_exact_rational};
use crate::model::factors::{collect_coefficients, power};
use crate::model::{
    Monomial, Polynomial, Rational, evaluate_at, list_variables, scaled, to_float, whole,
};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeMap;

tuning! {
    /// Below this degree, a semidefinite program is accurate enough for a fact.
    min_degree: usize = 5,
    /// The maximum number of Bernstein coefficients of a fact, which bounds the cost of each box.
    max_coefficients: usize = 700,
    /// The most times that a box is cut.
    max_depth: usize = 8,
    /// The rounds of bound propagation through the linear hypotheses.
    propagation_rounds: usize = 3,
    /// A propagated bound is widened by this fraction of its range, to give it a short denominator.
    widening_fraction: f64 = 1e-3,
    /// The positive term of a contradiction is this many bits below the fact's value at a corner.
    margin_bits: i64 = 40,
    /// The seconds that a coefficient takes, for each degree.
    seconds: f64 = 6e-6,
}

/// For each end of a variable's interval, its value and the number of the fact x − low ≥ 0 or high
/// − x ≥ 0.
type SpectrumBounds = [(Rational, FactId); 2];

/// The intervals that the linear hypotheses give.
fn propagate_bounds(facts: &Facts, variables: usize) -> Vec<[Option<Rational>; 2]> {
    let mut ends = vec![[None, None]; variables];
    let linear = facts
        .iter()
        .filter(|fact| fact.relation.is_inequality() && fact.polynomial.degree() == 1)
        .collect_vec();
    for (_, fact) in (0..TUNING.propagation_rounds).cartesian_product(&linear) {
        for (unknown, slope) in fact.polynomial.terms().filter(|term| term.0.degree() == 1) {
            let greatest = |(monomial, value): (&Monomial, Rational)| match monomial.variables() {
                [other] => {
                    ends[*other][usize::from(value.is_positive())].as_ref().map(|end| value * end)
                }
                _ => Some(value),
            };
            let Some(rest) = fact
                .polynomial
                .terms()
                .filter(|term| term.0 != unknown)
                .map(greatest)
                .sum::<Option<Rational>>()
            else {
                continue;
            };
            let end: &mut Option<Rational> =
                &mut ends[unknown.variables()[0]][usize::from(slope.is_negative())];
            let found = -rest / &slope;
            *end = Some(
                end.take()
                    .into_iter()
                    .chain([found])
                    .max_by_key(|end| end * &slope)
                    .unwrap_or_default(),
            );
        }
    }
    ends
}

/// The coefficients of a polynomial on the products Π (x − low)ⁱ·(high − x)ᵈ⁻ⁱ, each with the facts
/// of its product.
fn compute_bernstein_terms(
    polynomial: &Polynomial,
    intervals: &BTreeMap<usize, SpectrumBounds>,
) -> Vec<(Rational, Vec<FactId>)> {
    let Some(variable) = polynomial.variable_count().checked_sub(1) else {
        return vec![(polynomial.coefficient(&Monomial::default()), Vec::new())];
    };
    let [(low, above), (high, below)] = &intervals[&variable];
    let parts = collect_coefficients(polynomial, variable);
    // With x = (low + high·t)/(1 + t), these are the coefficients in t of the numerator.
    let t = Polynomial::variable(variable);
    let degree = parts.len() - 1;
    let top = scaled(&t, high) + Polynomial::from(low.clone());
    let bottom = &t + Polynomial::one();
    let numerator = parts
        .iter()
        .rev()
        .enumerate()
        .fold(Polynomial::zero(), |sum, (k, part)| sum * &top + part * power(&bottom, k));
    let parts =
        collect_coefficients(&scaled(&numerator, &(high - low).pow(-(degree as i32))), variable);
    let of_power = |i: usize| {
        let inner = compute_bernstein_terms(parts.get(i).unwrap_or(&Polynomial::zero()), intervals);
        let bound_facts = [vec![*above; i], vec![*below; degree - i]].concat();
        inner.into_iter().map(move |(value, facts)| (value, [&facts[..], &bound_facts].concat()))
    };
    (0..=degree).flat_map(of_power).collect()
}

fn refute_on_box(
    mut reduction: Reduction,
    candidates: &[FactId],
    mut intervals: BTreeMap<usize, SpectrumBounds>,
    depth: usize,
) -> Result<Found> {
    reduction.search.control.check()?;
    for &id in candidates {
        let polynomial = reduction.get_polynomial(id).clone();
        let relation = reduction.facts()[id].relation;
        let terms = compute_bernstein_terms(&polynomial, &intervals);
        reduction.search.spend_effort(TUNING.seconds * (terms.len() * polynomial.degree()) as f64);
        if terms.iter().any(|term| term.0.is_positive()) {
            continue;
        }
        // A weak fact needs a positive term, which is a number so small that adding it changes the
        // sign of no coefficient.
        let corner = (0..polynomial.variable_count()).map(|variable| {
            intervals.get(&variable).map(|ends| ends[0].0.clone()).unwrap_or_default()
        });
        let margin = if relation == Relation::Above {
            whole(0)
        } else {
            -evaluate_at(&polynomial, &corner.collect_vec()) * power_of_two(-TUNING.margin_bits)
        };
        let terms = if margin.is_zero() {
            terms
        } else {
            compute_bernstein_terms(&(polynomial + Polynomial::from(margin.clone())), &intervals)
        };
        if terms.iter().all(|term| !term.0.is_positive())
            && margin.is_zero() == (relation == Relation::Above)
        {
            let start = if margin.is_zero() {
                ContradictionBuilder::new([id])
            } else {
                ContradictionBuilder::with_margin(margin, []).add_product([id])
            };
            let terms = terms.into_iter().filter(|term| term.0.is_negative());
            return Ok(reduction.conclude(terms.fold(start, |builder, (value, facts)| {
                builder.add_square(-value, Polynomial::one(), facts)
            })));
        }
    }
    let Some(&variable) = intervals
        .keys()
        .nth(depth % intervals.len())
        .filter(|_| depth < TUNING.max_depth && reduction.search.get_remaining_effort() > 0.0)
    else {
        return Ok(Found::Nothing);
    };
    let [low, high] = intervals[&variable].clone();
    let middle =
        find_convergent(&((&low.0 + &high.0) / whole(2)), &((&high.0 - &low.0) / whole(16)));
    let lower_half = Fact::new(
        Polynomial::from(middle.clone()) - Polynomial::variable(variable),
        Relation::AtLeast,
    );
    let known = reduction.list_active_facts().into_iter().sorted().collect_vec();
    let mut inner = intervals.clone();
    inner
        .values_mut()
        .flatten()
        .for_each(|end| end.1 = FactId::new(known.partition_point(|&other| other < end.1)));
    inner.entry(variable).and_modify(|ends| ends[1] = (middle.clone(), FactId::new(known.len())));
    let Ok(above) = reduction
        .exclude_case_with(lower_half, |half| refute_on_box(half, candidates, inner, depth + 1))?
    else {
        return Ok(Found::Nothing);
    };
    reduction.active.push(above);
    intervals.insert(variable, [(middle, above), high]);
    refute_on_box(reduction, candidates, intervals, depth + 1)
}

fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let ends = propagate_bounds(facts, search.variables.len());
    let is_candidate = |&id: &FactId| {
        let polynomial = &facts[id].polynomial;
        let variables = list_variables(&facts[id].polynomial);
        let size = variables.iter().fold(1, |size: usize, &variable| {
            size.saturating_mul(collect_coefficients(polynomial, variable).len())
        });
        let is_bounded = variables
            .iter()
            .all(|&variable| matches!(&ends[variable], [Some(low), Some(high)] if low < high));
        facts[id].relation.is_inequality()
            && polynomial.degree() >= TUNING.min_degree
            && size <= TUNING.max_coefficients
            && is_bounded
    };
    let candidates = facts.ids().filter(is_candidate).collect_vec();
    let mut reduction = Reduction::new(search, facts);
    let mut intervals = BTreeMap::new();
    let linear = facts.ids().filter(|&id| facts[id].polynomial.degree() == 1).collect_vec();
    for variable in candidates.iter().flat_map(|&id| list_variables(&facts[id].polynomial)).unique()
    {
        let [low, high] = ends[variable].clone().map(Option::unwrap_or_default);
        let slack = to_exact_rational(TUNING.widening_fraction * to_float(&(&high - &low)));
        let mut found = Vec::new();
        for (end, sign) in [(low, whole(1)), (high, whole(-1))] {
            let end = if whole(end.denom().clone()) * &slack <= whole(1) {
                end
            } else {
                find_convergent(&(end - &sign * &slack), &slack)
            };
            let bound = Fact::new(
                scaled(&(Polynomial::variable(variable) - Polynomial::from(end.clone())), &sign),
                Relation::AtLeast,
            );
            let Some(id) =
                reduction.establish_fact(bound, &linear, search.get_remaining_effort())?
            else {
                return Ok(None);
            };
            reduction.active.extend((!reduction.list_active_facts().contains(&id)).then_some(id));
            found.push((end, id));
        }
        intervals.insert(variable, [found.remove(0), found.remove(0)]);
    }
    (!candidates.is_empty())
        .then(|| refute_on_box(reduction, &candidates, intervals, 0))
        .transpose()
}

pub struct Subdivision;

impl Tactic for Subdivision {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        // A search that ends with effort remaining has reached its depth, and would do no better
        // with more.
        let found = attempt(search, facts)?.filter(|found| {
            !matches!(found, Found::Nothing) || search.get_remaining_effort() <= 0.0
        });
        Ok(found.map_or(Status::Dropped, Status::from))
    }
}
