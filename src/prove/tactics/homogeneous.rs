//! An equation between two forms, such as a + b + c = 3 or a + b + c = abc, makes the other facts
//! homogeneous, and is then not needed.

use super::roots::{has_roots, raise_to_power, reduce_goal_powers};
use crate::Result;
use crate::model::factors::{divide_exactly, power};
use crate::model::{Monomial, Polynomial, Rational, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::{Signed, ToPrimitive};
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeMap;

tuning! {
    /// The fraction of the effort for a homogeneous problem with roots. The other may have
    /// simpler bounds.
    homogeneous_fraction: f64 = 0.8,
    /// The seconds of effort for the sign of the lower form, which is usually easy.
    effort_for_sign: f64 = 0.06,
    /// The highest degree that raising the goal to a power may give. No search succeeds beyond it.
    max_raised_degree: usize = 30,
    /// The most products of terms in that power.
    max_products: f64 = 1e5,
}

/// The degree of each variable. That of a root or a reciprocal is the degree of its value.
struct Grading(Vec<Rational>);

impl Grading {
    /// Returns the homogeneous parts of `polynomial`, by degree.
    fn split_parts(&self, polynomial: &Polynomial) -> BTreeMap<Rational, Polynomial> {
        let compute_degree =
            |monomial: &Monomial| monomial.variables().iter().map(|&k| &self.0[k]).sum();
        let terms = polynomial
            .terms()
            .map(|(monomial, value)| (compute_degree(monomial), (monomial.clone(), value)));
        let parts = terms.into_group_map().into_iter();
        parts.map(|(degree, terms)| (degree, Polynomial::from_terms(terms))).collect()
    }

    fn compute_max_degree(&self, polynomial: &Polynomial) -> Rational {
        self.split_parts(polynomial).into_keys().next_back().unwrap_or_default()
    }
}

/// The equation `upper` = `lower`, between forms whose degrees differ by `step`.
struct Scaling {
    equation: FactId,
    grading: Grading,
    upper: Polynomial,
    lower: Polynomial,
    step: Rational,
}

impl Scaling {
    /// There is one if it is the only equation beside the definitions, and the goal is a weak
    /// inequality.
    fn find(reduction: &Reduction, facts: &Facts) -> Option<Self> {
        let (search, definitions) = (&reduction.search, reduction.list_definitions());
        let is_free = |id: &FactId| {
            facts[*id].relation == Relation::Equal
                && definitions.iter().all(|definition| definition.equation != *id)
        };
        let equation = facts.ids().filter(is_free).exactly_one().ok()?;
        let defined = definitions.iter().map(|definition| definition.variable);
        let is_defined = defined.eq(search.user_variable_count..search.variables.len());
        (is_defined && facts.negation().relation == Relation::Above).then_some(())?;
        let mut grading = Grading(vec![whole(1); search.user_variable_count]);
        for definition in &definitions {
            let [top, bottom] = [&definition.rest, &definition.leading]
                .map(|part| grading.compute_max_degree(part));
            grading.0.push((top - bottom) / whole(definition.index));
        }
        let parts = grading.split_parts(&facts[equation].polynomial);
        let [(low, lower), (high, upper)] = parts.into_iter().collect_array()?;
        let scale = lower.terms().next()?.1.recip();
        let [upper, lower] = [scaled(&upper, &-&scale), scaled(&lower, &scale)];
        Some(Self { equation, grading, upper, lower, step: high - low })
    }

    /// Returns `polynomial` with each part raised to the full degree by powers of `upper`/`lower`,
    /// times the power of `lower` that clears those, and that exponent.
    fn homogenise_polynomial(&self, polynomial: &Polynomial) -> Option<(Polynomial, usize)> {
        let full = self.grading.compute_max_degree(polynomial);
        let count_steps = |(degree, part): (Rational, Polynomial)| {
            Some((
                Some((&full - degree) / &self.step).filter(Rational::is_integer)?.to_usize()?,
                part,
            ))
        };
        let parts: Vec<_> = self
            .grading
            .split_parts(polynomial)
            .into_iter()
            .map(count_steps)
            .collect::<Option<_>>()?;
        let most = parts.first().map_or(0, |part| part.0);
        let raise = |(count, part): (usize, Polynomial)| {
            part * power(&self.upper, count) * power(&self.lower, most - count)
        };
        Some((Polynomial::sum(&parts.into_iter().map(raise).collect_vec()), most))
    }

    /// Makes the active facts homogeneous. `unit` is the fact that `lower` is positive, unless that
    /// is 1.
    fn apply<'a>(
        &self,
        mut reduction: Reduction<'a>,
        unit: Option<FactId>,
    ) -> Option<Reduction<'a>> {
        reduction.active.retain(|&id| id != self.equation);
        for id in reduction.list_active_facts() {
            let (new, count) = self.homogenise_polynomial(reduction.get_polynomial(id))?;
            if count > 0 {
                let times = Vec::from_iter(unit).repeat(count);
                let new = reduction.rewrite_fact(id, new, [&times, &[]], Some(self.equation))?;
                reduction.replace_fact(id, new);
            }
        }
        // Without their signs the forms could differ in sign, where no multiple of a point meets the
        // equation.
        reduction.active.extend(unit.filter(|_| !reduction.has_nonnegative_terms(&self.lower)));
        if !reduction.has_nonnegative_terms(&self.upper) {
            let multiple = divide_exactly(
                &(&self.upper - &self.lower),
                reduction.get_polynomial(self.equation),
            )?;
            let builder = ContradictionBuilder::new(Vec::from_iter(unit))
                .add_product([reduction.get_assumption_id()])
                .add_multiple(multiple, self.equation);
            let sign = reduction.deduce_fact(self.upper.clone(), Relation::Above, builder);
            reduction.active.push(sign);
        }
        Some(reduction)
    }

    /// Raises both sides of the goal to a power, if their degrees differ by a fraction of `step`.
    fn raise_goal<'a>(&self, reduction: Reduction<'a>) -> Result<Option<Reduction<'a>>> {
        let negation = reduction.get_polynomial(reduction.negation).clone();
        let classify = |(degree, part): (Rational, Polynomial)| {
            let count = degree / &self.step;
            (&count - count.floor(), part)
        };
        let classes =
            self.grading.split_parts(&negation).into_iter().map(classify).into_group_map();
        let classes = classes.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
        let [(first, parts), (second, _)] = &classes[..] else { return Ok(Some(reduction)) };
        let index = (second - first).denom().to_usize().unwrap_or(usize::MAX);
        let product_count = (negation.monomials().len() as f64).powf(index as f64);
        if index.saturating_mul(negation.degree()) > TUNING.max_raised_degree
            || product_count > TUNING.max_products
        {
            return Ok(None);
        }
        let part = Polynomial::sum(parts);
        let is_negative = part.numerators().values().sum::<num_bigint::BigInt>().is_negative();
        let smaller = if is_negative { -&part } else { part - &negation };
        let larger = &negation + &smaller;
        raise_to_power(reduction, [smaller, larger], index, false)
    }
}

/// An equivalent problem with no equation but the definitions, and homogeneous, if a form in the
/// user's variables equals a number.
pub fn homogenise_facts<'a>(search: &Search<'a>, facts: &Facts) -> Option<Reduction<'a>> {
    let reduction = Reduction::new(search, facts);
    let scaling = Scaling::find(&reduction, facts)?;
    let is_simple = scaling.lower == Polynomial::one()
        && scaling.upper.variable_count() <= search.user_variable_count;
    is_simple.then(|| scaling.apply(reduction, None))?
}

/// Makes facts with roots homogeneous, which the bounds on those roots then are too.
pub fn attempt_with_roots(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let reduction = has_roots(search, facts).then(|| homogenise_facts(search, facts)).flatten();
    let found = reduction.map(|reduction| {
        reduction.finish_within(search.with_budget_fraction(TUNING.homogeneous_fraction))
    });
    Ok(found.transpose()?.and_then(Found::into_answer))
}

/// A homogeneous problem of a higher degree, where [`homogenise_facts`] gives none.
pub fn homogenise_with_powers<'a>(
    search: &Search<'a>,
    facts: &Facts,
) -> Result<Option<Reduction<'a>>> {
    let mut reduction = Reduction::new(search, facts);
    let scaling =
        Scaling::find(&reduction, facts).filter(|_| homogenise_facts(search, facts).is_none());
    let Some(scaling) = scaling else { return Ok(None) };
    let mut unit = None;
    if scaling.lower != Polynomial::one() {
        let (sign, known) =
            (Fact::new(scaling.lower.clone(), Relation::Above), reduction.active.clone());
        unit = reduction.establish_fact(sign, &known, TUNING.effort_for_sign)?;
        if unit.is_none() {
            return Ok(None);
        }
    }
    let reduction = scaling.raise_goal(reduction)?.and_then(|raised| scaling.apply(raised, unit));
    Ok(reduction.and_then(|mut reduction| reduce_goal_powers(&mut reduction).map(|()| reduction)))
}
