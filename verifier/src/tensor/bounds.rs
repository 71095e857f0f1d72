//! Lower and upper bounds on the optimum (SPEC section 5.6).

use super::problem::count_pairs_in_groups;
use super::slack::Slack;
use super::{Problem, Terms, explicit, routes};
use crate::cost::Work;
use crate::definite::entries_are_definite;
use crate::exact::{Rational, Round, whole};
use crate::failure::expect_order;
use crate::format::{Dual, Lower, LowerWitness, Moments, Number, Term, Upper, UpperWitness};
use crate::interval::{Enclosure, Sum};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rayon::prelude::*;

/// A power of two, above which the data have a Euclidean norm of order one at most.
fn choose_scale(problem: &Problem) -> Rational {
    let exponent =
        |value: &Rational| i128::from(value.numer().bits()) - i128::from(value.denom().bits());
    let max_exponent =
        problem.values().filter(|value| !value.is_zero()).map(exponent).max().unwrap_or(0);
    let exponent = max_exponent + i128::from(problem.positions.len().ilog2() / 2);
    let power = whole(BigInt::one() << exponent.unsigned_abs());
    if exponent < 0 { power.recip() } else { power }
}

fn enclose_observations(problem: &Problem, unit: &Rational) -> Vec<Enclosure> {
    problem
        .statement
        .entries
        .par_iter()
        .map(|entry| Enclosure::from_ratio(&entry.value, unit))
        .collect()
}

/// The lower bound that a feasible T gives, from a lower bound on ⟨T, y⟩ and an upper bound on
/// ‖T‖².
fn compute_dual_objective(problem: &Problem, correlation: Rational, square: Rational) -> Rational {
    match &problem.statement.penalty {
        None => correlation,
        Some(Number(penalty)) => penalty * (correlation - penalty * square / whole(2)),
    }
}

/// The lower bound that a dual solution gives if it is feasible.
pub fn compute_dual_bound(problem: &Problem, dual: &Dual) -> Checked<Rational> {
    let (tensor, unit) =
        (dual.tensor.to_enclosures("T", problem.positions.len())?, choose_scale(problem));
    let correlation =
        Sum::dot(&tensor, &enclose_observations(problem, &unit)).endpoint(Round::Down)? * unit;
    Ok(compute_dual_objective(
        problem,
        correlation,
        Sum::dot(&tensor, &tensor).endpoint(Round::Up)?,
    ))
}

/// The lower bound that a witness proves. For a dual solution this is rule B1: S is positive
/// definite.
pub fn compute_lower_bound(
    problem: &Problem,
    witness: &LowerWitness,
    budget: &Budget,
) -> Checked<Rational> {
    match witness {
        LowerWitness::Dual(dual) => {
            let definite = routes::exceeds_margin(
                &Slack::new(problem, dual)?,
                &Rational::zero(),
                &[],
                budget,
            )?;
            require!("B1", definite, "S is not shown to be positive definite");
            compute_dual_bound(problem, dual)
        }
        LowerWitness::Gram(gram) => {
            let (correlation, square) = explicit::check_dual_form(problem, gram, budget)?;
            Ok(compute_dual_objective(problem, correlation, square))
        }
    }
}

/// Rule B2: the stated lower bound follows from its witness.
pub(super) fn check_lower_bound(
    problem: &Problem,
    Lower { value, witness }: &Lower,
    budget: &Budget,
) -> Checked {
    expect_order(
        "B2",
        ("the lower bound", &value.0),
        ("the proved one", &compute_lower_bound(problem, witness, budget)?),
    )
}

/// The objective of a tensor, from a bound on its norm and its entries on Ω as multiples of `unit`.
fn compute_primal_objective(
    problem: &Problem,
    norm: Rational,
    fitted: Vec<Enclosure>,
    unit: &Rational,
) -> Checked<Rational> {
    let observed = enclose_observations(problem, unit);
    let square = |column: &Vec<usize>| {
        Sum::from_products(
            column
                .iter()
                .map(|&entry| fitted[entry] - observed[entry])
                .map(|residual| (residual, residual)),
        )
    };
    let squares: Vec<Sum> = problem.group_by_column().iter().map(square).collect();
    Ok(match &problem.statement.penalty {
        // Each column of the residual is one more rank-one term.
        None => {
            norm + Sum::from_products(
                squares.iter().map(|square| (square.sqrt_upper_bound(), Enclosure::ONE)),
            )
            .endpoint(Round::Up)?
                * unit
        }
        Some(Number(penalty)) => {
            let total = squares.into_iter().fold(Sum::default(), |total, square| total + square);
            penalty * norm + total.endpoint(Round::Up)? * unit * unit / whole(2)
        }
    })
}

fn compute_terms_bound(problem: &Problem, terms: &[Term], budget: &Budget) -> Checked<Rational> {
    let terms = Terms::new(terms, problem.dims, budget)?;
    if terms.rank() == 0 && problem.values().all(Rational::is_zero) {
        return Ok(Rational::zero());
    }
    budget.charge(Work::Products { count: problem.positions.len(), each: terms.rank() })?;
    let (units, unit) = (terms.compute_unit_vectors(), choose_scale(problem));
    // The two bounds on a norm differ by 2⁻⁶⁴ of it, far less than the unit in the last place that
    // is added here.
    let weights: Vec<Enclosure> = terms
        .bound_norms(Round::Up)
        .iter()
        .map(|norm| Enclosure::from_ratio(norm, &unit).widen())
        .collect();
    let entry = |&[a, b, c]: &[usize; 3]| {
        Sum::from_products(
            units.iter().zip(&weights).map(|([u, v, w], &weight)| (weight * u[a], v[b] * w[c])),
        )
        .to_enclosure()
    };
    compute_primal_objective(
        problem,
        terms.bound_total_norm(Round::Up),
        problem.positions.par_iter().map(entry).collect(),
        &unit,
    )
}

/// Rule B3: W is positive definite. Returns the objective of the tensor CW.
fn compute_moments_bound(
    problem: &Problem,
    moments: &Moments,
    budget: &Budget,
) -> Checked<Rational> {
    let (side, n3, Number(scale)) = (problem.pair_count(), problem.dims[2], &moments.scale);
    require!("S2", problem.statement.degree == 4, "moments bound only the degree-4 optimum");
    require!("S3", scale.is_positive(), "the scale should be positive, found {scale}");
    let triangle = moments
        .matrix
        .to_enclosures("the moment matrix", side.saturating_mul(side.saturating_add(1)) / 2)?;
    let coefficients =
        moments.coefficients.to_enclosures("the coefficients", problem.positions.len())?;
    let stored_entry = |i: usize, j: usize| triangle[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
    let half = Enclosure::from(&whole(2).recip());
    let w = |i: usize, j: usize| {
        (stored_entry(i, j) + stored_entry(i - i % n3 + j % n3, j - j % n3 + i % n3)) * half
    };

    let definite = entries_are_definite(side, |i, j| w(i, j).into(), budget)?;
    require!("B3", definite, "W is not shown to be positive definite");

    let by_x = problem.group_by_slice(0);
    budget.charge(Work::Products { count: count_pairs_in_groups(&by_x), each: 1 })?;
    let entry = |entry: usize| {
        let others = by_x[problem.positions[entry][0]].iter();
        Sum::from_products(others.map(|&other| {
            (coefficients[other], w(problem.pair_index(other), problem.pair_index(entry)))
        }))
        .to_enclosure()
    };
    let fitted: Vec<Enclosure> = (0..coefficients.len()).into_par_iter().map(entry).collect();
    let trace = Sum::dot(&coefficients, &fitted)
        + Sum::from_products((0..side).map(|i| (w(i, i), Enclosure::ONE)));
    compute_primal_objective(problem, trace.endpoint(Round::Up)? * scale / whole(2), fitted, scale)
}

/// The upper bound that a witness proves.
pub fn compute_upper_bound(
    problem: &Problem,
    witness: &UpperWitness,
    budget: &Budget,
) -> Checked<Rational> {
    match witness {
        UpperWitness::Terms(terms) => compute_terms_bound(problem, terms, budget),
        UpperWitness::Moments(moments) => compute_moments_bound(problem, moments, budget),
    }
}

/// Rule B4: the stated upper bound follows from its witness.
pub(super) fn check_upper_bound(
    problem: &Problem,
    Upper { value, witness }: &Upper,
    budget: &Budget,
) -> Checked {
    expect_order(
        "B4",
        ("the proved bound", &compute_upper_bound(problem, witness, budget)?),
        ("the stated one", &value.0),
    )
}
