//! Variables are scaled so that the coefficients are as simple as they can be. The search is then
//! the same in any units.
//!
//! For one prime, scaling the variables adds a linear function of a term's exponents to the
//! valuation of its coefficient. So the best scales solve a least-absolute-deviations regression,
//! with one intercept for each fact.

use crate::Result;
use crate::model::{Monomial, Polynomial, Rational, whole};
use crate::prove::facts::Facts;
use crate::prove::reduction::substitute_in_argument;
use crate::prove::search::{Found, Search};
use good_lp::{Expression, ProblemVariables, Solution, SolverModel, variable};
use itertools::{Itertools, izip};
use num_bigint::BigInt;
use num_traits::{One, Zero};
use soscert_verifier::format::Fact;

tuning! {
    /// Scales are products of the primes up to this, as those of units and of weights that people
    /// write are.
    max_prime: u32 = 31,
    /// The regression has at most this many terms, which take a few milliseconds.
    max_terms: usize = 300,
    /// The cost of one power of a prime in a scale, beside 1 for one in a coefficient. It only
    /// breaks ties.
    scale_penalty: f64 = 0.01,
    /// The scaled facts are preferred if their coefficients are this many times shorter. A smaller
    /// gain comes by chance, and the user's units then suit the tactics better.
    min_gain: f64 = 2.0,
    /// Both forms first get these seconds of effort, which settle most problems.
    trial_effort: f64 = 0.25,
    /// The preferred form then gets this fraction of the effort, and the other gets the rest.
    effort_fraction: f64 = 0.8,
}

fn compute_valuation(number: &BigInt, prime: u32) -> i32 {
    std::iter::successors(Some(number.clone()), |rest| {
        (rest % prime).is_zero().then(|| rest / prime)
    })
    .count() as i32
        - 1
}

/// The terms of one fact, each with the valuation of its coefficient.
type Valuations<'a> = Vec<(&'a Monomial, i32)>;

/// Returns the sum of the distances of the valuations from their medians, once each variable takes
/// out this power.
fn compute_spread(facts: &[Valuations], powers: &[i32]) -> i32 {
    let compute_fact_spread = |terms: &Valuations| {
        let shift = |monomial: &Monomial| {
            monomial.variables().iter().filter_map(|&variable| powers.get(variable)).sum::<i32>()
        };
        let residuals = terms
            .iter()
            .map(|(monomial, valuation)| valuation - shift(monomial))
            .sorted_unstable()
            .collect_vec();
        residuals
            .iter()
            .map(|residual| (residual - residuals[residuals.len() / 2]).abs())
            .sum::<i32>()
    };
    facts.iter().map(compute_fact_spread).sum()
}

/// Returns the power of a prime to take into each of the first `variable_count` variables, if that
/// lowers the spread.
fn fit_powers(facts: &[Valuations], variable_count: usize) -> Option<Vec<i32>> {
    let spread = Some(compute_spread(facts, &[])).filter(|&spread| spread > 0)?;
    let mut unknowns = ProblemVariables::new();
    let mut objective = Expression::default();
    // A number whose absolute value has this cost is the difference of two nonnegative ones.
    let mut add_signed = |cost: f64| {
        let [above, below] = [(); 2].map(|()| unknowns.add(variable().min(0)));
        objective += cost * (above + below);
        above - below
    };
    let powers = (0..variable_count).map(|_| add_signed(TUNING.scale_penalty)).collect_vec();
    let mut equations = Vec::new();
    for terms in facts {
        let intercept = add_signed(0.0);
        for (monomial, valuation) in terms {
            let shift: Expression = monomial
                .variables()
                .iter()
                .filter_map(|&variable| powers.get(variable).cloned())
                .sum();
            equations.push((shift + intercept.clone() + add_signed(1.0)).eq(*valuation));
        }
    }
    let solution =
        unknowns.minimise(objective).using(good_lp::microlp).with_all(equations).solve().ok()?;
    let powers = powers.iter().map(|power| solution.eval(power).round() as i32).collect_vec();
    (compute_spread(facts, &powers) < spread).then_some(powers)
}

/// Returns the number that each of the first `variable_count` variables is multiplied by to give a
/// new one, and the factor by which that shortens the coefficients.
fn find_scales(facts: &Facts, variable_count: usize) -> (Vec<Rational>, f64) {
    let (mut old_bits, mut new_bits) = (1.0, 1.0);
    let mut scales = vec![Rational::one(); variable_count];
    let polynomials = facts
        .iter()
        .map(|fact| fact.polynomial.numerators())
        .filter(|terms| terms.len() > 1)
        .collect_vec();
    let step = polynomials
        .iter()
        .map(|terms| terms.len())
        .sum::<usize>()
        .div_ceil(TUNING.max_terms)
        .max(1);
    for prime in
        (2..=TUNING.max_prime).filter(|&number| (2..number).all(|divisor| number % divisor != 0))
    {
        let valuations = polynomials.iter().map(|terms| {
            terms
                .iter()
                .step_by(step)
                .map(|(monomial, numerator)| (monomial, compute_valuation(numerator, prime)))
                .collect()
        });
        let valuations = valuations.collect_vec();
        let powers = fit_powers(&valuations, variable_count).unwrap_or_default();
        let count_bits =
            |powers| f64::from(compute_spread(&valuations, powers)) * f64::from(prime).log2();
        old_bits += count_bits(&[]);
        new_bits += count_bits(&powers);
        scales.iter_mut().zip(powers).for_each(|(scale, power)| *scale *= whole(prime).pow(power));
    }
    (scales, old_bits / new_bits)
}

/// Returns `polynomial` with each of the first variables multiplied by one of `factors`.
fn scale_variables(polynomial: &Polynomial, factors: &[Rational]) -> Polynomial {
    Polynomial::from_terms(polynomial.terms().map(|(monomial, coefficient)| {
        let powers = monomial
            .powers()
            .filter_map(|(variable, power)| Some(factors.get(variable)?.pow(power as i32)));
        (monomial.clone(), powers.fold(coefficient, |product, factor| product * factor))
    }))
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if search.depth > 1 || search.variables.len() > crate::prove::DENSE_VARIABLES {
        return Ok(None);
    }
    let (scales, gain) = find_scales(facts, search.user_variable_count);
    if scales.iter().all(One::is_one) {
        return Ok(None);
    }
    let reciprocals = scales.iter().map(Rational::recip).collect_vec();
    let scaled = facts.try_map(|fact| {
        Ok(Fact::new(scale_variables(&fact.polynomial, &reciprocals), fact.relation))
    })?;
    let restore_units = |found| match found {
        Found::Contradiction(argument) => {
            let restore = |polynomial: &Polynomial| scale_variables(polynomial, &scales);
            Found::Contradiction(substitute_in_argument(argument, &restore))
        }
        Found::Point(mut point) => {
            izip!(&mut point, &reciprocals).for_each(|(coordinate, factor)| *coordinate *= factor);
            Found::Point(point)
        }
        Found::Nothing => Found::Nothing,
    };
    let is_scaled_preferred = gain >= TUNING.min_gain;
    let main_effort = TUNING.effort_fraction * search.get_remaining_effort();
    let turns = [
        (is_scaled_preferred, TUNING.trial_effort),
        (!is_scaled_preferred, TUNING.trial_effort),
        (is_scaled_preferred, main_effort),
        (!is_scaled_preferred, f64::INFINITY),
    ];
    for (is_scaled, effort) in turns {
        let search = search.with_cutoff(effort);
        let found =
            if is_scaled { restore_units(search.run(&scaled)?) } else { search.run(facts)? };
        if let Some(found) = found.into_answer() {
            return Ok(Some(found));
        }
    }
    Ok(Some(Found::Nothing))
}
