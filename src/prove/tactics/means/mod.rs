//! The inequality of the means, of any degree: a linear program covers each negative term by a mean
//! of positive ones.
//!
//! The weights are those that are tight where the negative terms come closest to the positive ones.
//! A hypothesis that a monomial equals a number, or is at least one, may take part. Each mean is a
//! chain of lemmas in two variables.

mod lemma;
mod weights;

use crate::Result;
use crate::exact::number::{compute_binomial, split_primitive_part};
use crate::model::factors::{divide_exactly, power};
use crate::model::{Monomial, Polynomial, Rational, scaled};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::{Signed, ToPrimitive};
use soscert_verifier::format::Relation;
use weights::{MonomialBound, Part, Signomial};

tuning! {
    /// Below this degree a sum of squares is as quick, and shorter.
    min_degree: usize = 7,
    /// So it is at one degree less, with fewer variables than this.
    many_variables: usize = 4,
    /// The most pairs of a positive and a negative term.
    max_pairs: usize = 600,
    /// The integer weights of a mean add up to at most this many times its degree. The lemma's
    /// degree grows with that sum.
    weight_per_degree: usize = 4,
}

/// Adds terms whose sum is `coefficient · product − lower`, for monomials whose quotient is a power
/// of that of `bound`.
fn add_excess(
    reduction: &Reduction,
    start: ContradictionBuilder,
    coefficient: &Rational,
    [product, lower]: [&Polynomial; 2],
    bound: Option<&MonomialBound>,
) -> Option<ContradictionBuilder> {
    let signs = reduction.signs();
    let Some(bound) = bound.filter(|_| product != lower) else {
        return signs.add_terms(start, &(scaled(product, coefficient) - lower), &[]);
    };
    let count = (product.degree() as i32 - lower.degree() as i32) / bound.monomial.degree() as i32;
    let least = scaled(lower, &(coefficient * bound.value.pow(count)));
    let start = signs.add_terms(start, &(&least - lower), &[])?;
    if bound.is_equation {
        return Some(start.add_multiple(
            divide_exactly(
                &(scaled(product, coefficient) - least),
                reduction.get_polynomial(bound.fact),
            )?,
            bound.fact,
        ));
    }
    // With the monomial e = r·(1 + f/c) for the fact's polynomial f, (e/r)ᵗ − 1 = Σ (t choose
    // j)·(f/c)ʲ.
    let count = usize::try_from(count)
        .ok()
        .filter(|&count| lower * power(&bound.monomial.clone().into(), count) == *product)?;
    let constant = -reduction.get_polynomial(bound.fact).coefficient(&Monomial::default());
    (1..=count).try_fold(start, |sum, j| {
        signs.add_terms(
            sum,
            &scaled(&least, &(compute_binomial(count, j) / constant.pow(j as i32))),
            &vec![bound.fact; j],
        )
    })
}

/// Deduces that the sum of `parts` is at least `target`. Returns that fact, and what it must be
/// multiplied by to say so.
fn cover_term(
    reduction: &mut Reduction,
    parts: &[Part],
    target: &Monomial,
    bound: Option<&MonomialBound>,
) -> Option<(FactId, Rational)> {
    let (counts, unit) =
        split_primitive_part(&parts.iter().map(|part| part.weight.clone()).collect_vec());
    let counts: Vec<usize> = counts.iter().map(ToPrimitive::to_usize).collect::<Option<_>>()?;
    let degree = parts.iter().map(|part| part.monomial.degree()).max()?.max(TUNING.min_degree);
    let total = counts.iter().try_fold(0usize, |sum, &count| sum.checked_add(count));
    let total = total.filter(|&total| total <= TUNING.weight_per_degree * degree)?;
    let factors = parts.iter().map(|part| &part.coefficient / &part.weight).collect_vec();
    let operands = parts
        .iter()
        .zip(&factors)
        .map(|(part, factor)| scaled(&part.monomial.clone().into(), factor));
    let substitution = operands.chain([target.clone().into()]).collect_vec();
    let mut premises = Vec::new();
    for operand in &substitution {
        premises.push(reduction.deduce_from_signs(operand)?);
    }
    let product = Monomial::new(
        parts
            .iter()
            .zip(&counts)
            .flat_map(|(part, &count)| part.monomial.variables().repeat(count)),
    )
    .into();
    let coefficient: Rational =
        factors.iter().zip(&counts).map(|(factor, &count)| factor.pow(count as i32)).product();
    let lower = power(&target.clone().into(), total);
    let builder = add_excess(
        reduction,
        ContradictionBuilder::new([reduction.get_assumption_id()]),
        &coefficient,
        [&product, &lower],
        bound,
    )?;
    premises.push(reduction.deduce_fact(
        scaled(&product, &coefficient) - lower,
        Relation::AtLeast,
        builder,
    ));
    let lemma = lemma::add_mean_lemma(&reduction.search, &counts)?;
    Some((reduction.apply_lemma(lemma.instantiate(substitution, premises)), unit))
}

/// Contradicts the strict fact `id`, whose negative is a sum of means less their geometric ones,
/// and of nonnegative terms.
fn refute(
    search: &Search,
    facts: &Facts,
    id: FactId,
    bound: Option<&MonomialBound>,
) -> Option<Found> {
    let start = Reduction::new(search, facts);
    let goal = -&facts[id].polynomial;
    let signs = start.signs();
    let signomial = Signomial::new(&goal, bound);
    let is_small =
        (1..=TUNING.max_pairs).contains(&(signomial.positive.len() * signomial.negative.len()));
    if !is_small
        || !goal.monomials().all(|monomial| signs.has_nonnegative_terms(&monomial.clone().into()))
    {
        return None;
    }
    signomial.list_covers().find_map(|covers| {
        let mut reduction = start.clone();
        let mut builder = ContradictionBuilder::new([id]);
        let mut rest = goal.clone();
        for ((target, size), parts) in signomial.negative.iter().zip(covers) {
            let (fact, unit) = cover_term(&mut reduction, &parts, target, bound)?;
            let factor = size * unit;
            rest = rest - scaled(reduction.get_polynomial(fact), &factor);
            builder = builder.add_square(factor, Polynomial::one(), [fact]);
        }
        Some(reduction.conclude(signs.add_terms(builder, &rest, &[])?))
    })
}

/// Returns the fact `id` as a bound on a monomial of degree 2 or more, if it is one.
fn find_bound(facts: &Facts, id: FactId) -> Option<MonomialBound> {
    let ((one, constant), (monomial, coefficient)) =
        facts[id].polynomial.terms().collect_tuple()?;
    let is_equation = facts[id].relation == Relation::Equal;
    let is_lower_bound =
        is_equation || (facts[id].relation.is_inequality() && coefficient.is_positive());
    let value = -constant / coefficient;
    (is_lower_bound && one.degree() == 0 && value.is_positive() && monomial.degree() > 1)
        .then(|| MonomialBound { fact: id, monomial: monomial.clone(), value, is_equation })
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let bound = facts
        .ids()
        .filter_map(|id| find_bound(facts, id))
        .max_by_key(|bound| bound.monomial.degree());
    let has_many_variables = search.variables.len() >= TUNING.many_variables;
    let min_degree = TUNING.min_degree - usize::from(has_many_variables);
    let has_high_degree = |&id: &FactId| {
        let added = bound
            .as_ref()
            .filter(|bound| bound.fact != id)
            .map_or(0, |bound| bound.monomial.degree());
        facts[id].relation == Relation::Above && facts[id].polynomial.degree() + added >= min_degree
    };
    Ok(facts
        .ids()
        .rev()
        .filter(has_high_degree)
        .find_map(|id| refute(search, facts, id, bound.as_ref())))
}
