//! A goal that is a sum of smaller goals, each times something nonnegative.
//!
//! They are its coefficients in a nonnegative variable, or its values at two rational bounds on an
//! irrational number in it.

use super::samples::Samples;
use super::tactic::{Status, Tactic};
use crate::Result;
use crate::exact::number::{approximate_log2, power_of_two, to_exact_rational};
use crate::model::factors::collect_coefficients;
use crate::model::{Monomial, Polynomial, Rational, list_variables, scaled};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts};
use crate::prove::reduction::Reduction;
use crate::prove::search::Search;
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The seconds that the samples take.
    sampling_seconds: f64 = 3e-3,
    /// Below this degree one identity is as quick as several.
    min_degree: usize = 3,
    /// The bits of the bounds on a number, in turn. Coarse ones keep the coefficients short.
    bound_bits: [i64; 3] = [5, 9, 16],
}

/// A goal as Σ weight·part, for nonnegative weights and parts.
pub struct Parts<'a> {
    reduction: Reduction<'a>,
    /// Each weight with its part.
    pairs: Vec<[Polynomial; 2]>,
    /// The facts of those that have been.
    proved: Vec<FactId>,
}

impl<'a> Parts<'a> {
    fn new(reduction: Reduction<'a>, mut pairs: Vec<[Polynomial; 2]>) -> Self {
        pairs.retain(|[_, part]| !part.is_zero());
        Self { reduction, pairs, proved: Vec::new() }
    }

    /// Splits the goal by the powers of a variable that no hypothesis has but its sign, if every
    /// coefficient seems nonnegative.
    pub fn from_coefficients(search: &Search<'a>, facts: &Facts) -> Option<Self> {
        let Fact { polynomial, relation: Relation::Above } = facts.negation() else { return None };
        let (reduction, goal) = (Reduction::new(search, facts), -polynomial);
        let signs = reduction.signs();
        let is_free = |&variable: &usize| {
            let uses =
                facts.hypotheses().iter().filter(|fact| fact.polynomial.monomials().len() > 1);
            signs.get_variable_sign(variable).is_some()
                && !uses.flat_map(|fact| list_variables(&fact.polynomial)).contains(&variable)
        };
        let candidates = list_variables(&goal).into_iter().filter(is_free).collect_vec();
        (!candidates.is_empty() && goal.degree() >= TUNING.min_degree).then_some(())?;
        search.spend_effort(TUNING.sampling_seconds);
        let samples = Samples::new(&reduction)?;
        let split = |variable: usize| {
            let parts = collect_coefficients(&goal, variable);
            let is_useful = parts.iter().all(|part| samples.is_nonnegative(part));
            let weigh = |(power, part)| [Monomial::new(vec![variable; power]).into(), part];
            is_useful.then(|| parts.into_iter().enumerate().map(weigh).collect())
        };
        Some(Self::new(reduction, candidates.into_iter().find_map(split)?))
    }

    /// Splits a goal A + m·B, where m is a product of roots of numbers, into its values at two
    /// bounds on m, if both seem nonnegative.
    pub fn from_constant(reduction: &Reduction<'a>, samples: &Samples) -> Option<Self> {
        let mut constants = Vec::new();
        for definition in reduction.list_definitions() {
            let operands = [&definition.leading, &definition.rest].map(list_variables).concat();
            if operands.iter().all(|variable| constants.contains(variable)) {
                constants.push(definition.variable);
            }
        }
        let goal = -reduction.get_polynomial(reduction.negation);
        let split_term = |(monomial, value): (&Monomial, Rational)| {
            let (inside, outside): (Vec<usize>, _) =
                monomial.variables().iter().partition(|k| constants.contains(k));
            (Monomial::new(inside), (Monomial::new(outside), value))
        };
        let groups = goal.terms().map(split_term).into_group_map();
        let (constant, terms) =
            groups.into_iter().max_by(|a, b| a.0.cmp(&b.0)).filter(|group| group.0.degree() > 0)?;
        let (constant, slope) = (Polynomial::from(constant), Polynomial::from_terms(terms));
        let value = to_exact_rational(samples.evaluate_polynomial(&constant).first()?.0);
        let split = |bits: i64| {
            let unit = power_of_two(approximate_log2(&value) - bits);
            let low = (&value / &unit).floor() * &unit;
            let excess = scaled(&(&constant - Polynomial::from(low)), &unit.recip());
            let at_low = &goal - scaled(&(&excess * &slope), &unit);
            let at_high = &at_low + scaled(&slope, &unit);
            let is_useful = samples.is_nonnegative(&at_low) && samples.is_nonnegative(&at_high);
            is_useful.then(|| vec![[Polynomial::one() - &excess, at_low], [excess, at_high]])
        };
        Some(Self::new(reduction.clone(), TUNING.bound_bits.into_iter().find_map(split)?))
    }
}

impl Tactic for Parts<'_> {
    fn resume(&mut self, search: &Search, _: &Facts) -> Result<Status> {
        let Self { reduction, pairs, proved } = self;
        // The weights and the parts alternate, and those that are proved are kept between turns.
        for polynomial in pairs.iter().flatten().skip(proved.len()) {
            let fact = Fact::new(polynomial.clone(), Relation::AtLeast);
            match search.establish_fact_from(&mut reduction.context, &reduction.active, fact)? {
                Ok(id) => proved.push(id),
                Err(Some(_)) => return Ok(Status::Dropped),
                Err(None) => return Ok(Status::Paused),
            }
        }
        let start = ContradictionBuilder::new([reduction.negation]);
        let builder = proved.chunks(2).fold(start, |builder, pair| builder.add_product(pair));
        Ok(Status::Finished(reduction.clone().conclude(builder)))
    }
}
