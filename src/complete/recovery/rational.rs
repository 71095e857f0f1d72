//! Exact rational factors from a floating-point fit.
//!
//! Scaling each y and z vector to have a 1 at its largest entry leaves one solution, which is
//! rational if the tensor has rational factors at all. Newton's method with the fit's own Jacobian
//! and exact residuals gains about twelve digits a step, until continued fractions give factors
//! that match every observation.

use crate::complete::Task;
use crate::complete::fit::{Factors, Gauge, Jacobian, Samples, fit_low_rank};
use crate::exact::echelon::{Echelon, solve_small_system};
use crate::exact::number::{
    approximate_log2, power_of_two, recognise_fraction, split_primitive_part, to_exact_rational,
    to_fixed_point,
};
use crate::model::{Rational, to_float, whole};
use crate::{Control, Result};
use itertools::Itertools;
use itertools::izip;
use num_bigint::BigInt;
use num_traits::One;
use rayon::prelude::*;
use soscert_linalg::{Cholesky, Matrix, norm, product};
use soscert_verifier::format::{Integers, Number, Term};
use soscert_verifier::tensor::{Problem, Terms};

tuning! {
    /// The maximum bits of a single fibre's common denominator. Any doubles need fewer, and the
    /// numerators then stay within the format's limit.
    max_fibre_bits: u64 = 2200,
    /// Above this misfit the data are not exactly of low rank, even allowing for a bad condition.
    max_misfit: f64 = 1e-10,
    /// The bits to which a fit in doubles is trusted, which is enough for short factors.
    trusted_bits: i64 = 38,
    /// The unknowns are held to this many bits beyond their accuracy.
    guard_bits: i64 = 128,
    /// The bits of accuracy that are sought even if every entry is short.
    base_target_bits: i64 = 512,
    /// The further bits that are sought for each bit of the longest entry.
    target_bits_per_entry_bit: i64 = 8,
    /// Factors longer than this many bits are not sought: a certificate could not hold them.
    max_bits: i64 = 24_000,
    /// A step that gains fewer bits than this shows that there is no exact solution nearby.
    min_gained_bits: i64 = 8,
    /// Each step is solved as well as doubles allow, since an exact residual costs far more.
    accuracy: f64 = 1e-12,
    /// Continued fractions are tried each time the accuracy has grown by one part in this.
    retry_divisor: i64 = 4,
    /// A norm of zero counts as this, so that it has a logarithm.
    min_norm: f64 = 1e-30,
}

/// A fit in the gauge that makes it unique.
struct GaugeFixedFit {
    /// The tensor, with unit vectors along the gauge's.
    factors: Factors,
    /// The indices of the unknowns that are fixed at 0 or 1.
    unknowns: Vec<usize>,
    /// For each role and term, the length of the gauge's vector.
    lengths: [Vec<f64>; 3],
}

/// For a matrix, the factors in which r rows of V form the identity, and those rows.
fn compute_echelon_factors(factors: &Factors) -> Option<(Factors, Vec<usize>)> {
    let rank = factors.rank();
    let v = factors.matrix(1);
    let Echelon { rows: y, pivots: rows } =
        Echelon::new((0..rank).map(|i| factors.vector(1, i)).collect());
    let pivots =
        (rows.len() == rank).then(|| Matrix::from_fn(rank, rank, |k, i| v[(rows[k], i)]))?;
    let scaled = Matrix::from_fn(factors.dims[0], rank, |a, i| {
        factors.row(0, a)[i] * factors.weights[i] * factors.row(2, 0)[i]
    });
    let x = product(scaled.as_ref(), pivots.transpose());
    let term = |i: usize| (1.0, [x.col_as_slice(i).to_vec(), y[i].clone(), vec![1.0]]);
    Some((Factors::from_vectors(factors.dims, (0..rank).map(term)), rows))
        .filter(|(moved, _)| moved.rank() == rank)
}

impl GaugeFixedFit {
    fn new(factors: &Factors) -> Option<Self> {
        let [n1, n2, n3] = factors.dims;
        let rank = factors.rank();
        let largest = |role: usize, i: usize| {
            let vector = factors.vector(role, i);
            (0..vector.len())
                .max_by(|&s, &t| vector[s].abs().total_cmp(&vector[t].abs()))
                .unwrap_or(0)
        };
        let z_rows: Vec<usize> = (0..rank).map(|i| largest(2, i)).collect();
        let (factors, y_rows) = if n3 == 1 {
            compute_echelon_factors(factors)?
        } else {
            (factors.clone(), (0..rank).map(|i| largest(1, i)).collect())
        };
        let unknowns = if n3 == 1 {
            itertools::iproduct!(&y_rows, 0..rank).map(|(row, i)| (n1 + row) * rank + i).collect()
        } else {
            (0..rank)
                .flat_map(|i| [(n1 + y_rows[i]) * rank + i, (n1 + n2 + z_rows[i]) * rank + i])
                .collect()
        };
        let reciprocals = |role: usize, rows: &[usize]| -> Vec<f64> {
            (0..rank).map(|i| factors.row(role, rows[i])[i].recip()).collect()
        };
        let y = reciprocals(1, &y_rows);
        let z = reciprocals(2, &z_rows);
        let x = izip!(&factors.weights, &y, &z).map(|(weight, y, z)| weight / (y * z)).collect();
        Some(Self { factors, unknowns, lengths: [x, y, z] })
    }

    /// The step with the same image under J that leaves the fixed unknowns alone.
    ///
    /// Adding term j's vector to term i's, and taking term i's x vector from term j's, changes
    /// nothing. Only a matrix has such a move with j ≠ i.
    fn project_to_gauge(&self, mut step: Vec<f64>) -> Vec<f64> {
        let Factors { dims: [n1, n2, n3], rows, .. } = &self.factors;
        let rank = self.factors.rank();
        for (index, &unknown) in self.unknowns.iter().enumerate() {
            let (role, first) =
                if unknown < (n1 + n2) * rank { (1, n1 * rank) } else { (2, (n1 + n2) * rank) };
            let i = unknown % rank;
            let j = if *n3 == 1 { index / rank } else { unknown % rank };
            let amount = step[unknown] / rows[role][unknown - first - i + j];
            (0..rows[role].len())
                .step_by(rank)
                .for_each(|row| step[first + row + i] -= amount * rows[role][row + j]);
            (0..rows[0].len())
                .step_by(rank)
                .for_each(|row| step[row + j] += amount * rows[0][row + i]);
        }
        step
    }

    /// Changes of the unit vectors, in the order of the unknowns, as changes of the gauge's
    /// vectors.
    fn scale_to_gauge(&self, changes: &[f64], divided: bool) -> Vec<f64> {
        let rank = self.factors.rank();
        let [n1, n2, _] = self.factors.dims;
        let scale = |(unknown, change): (usize, &f64)| {
            let role = usize::from(unknown >= n1 * rank) + usize::from(unknown >= (n1 + n2) * rank);
            let i = unknown % rank;
            change * self.lengths[role][i] / if divided { self.factors.weights[i] } else { 1.0 }
        };
        changes.iter().enumerate().map(scale).collect()
    }
}

/// The unknowns, as multiples of 2^-bits. The x vectors are in the units of the samples.
struct Approximation {
    dims: [usize; 3],
    rank: usize,
    unknowns: Vec<BigInt>,
    bits: i64,
}

impl Approximation {
    fn row(&self, role: usize, index: usize) -> &[BigInt] {
        &self.unknowns[(self.dims[..role].iter().sum::<usize>() + index) * self.rank..][..self.rank]
    }

    /// The observed values less this tensor's, in the units of the samples, times 2^shift.
    fn compute_residual(&self, problem: &Problem, exponent: i64, shift: i64) -> Vec<f64> {
        let (scale_numerator, scale_denominator) =
            power_of_two(3 * self.bits - exponent).into_raw();
        let unit = BigInt::one() << (3 * self.bits - shift);
        let difference = |(&[a, b, c], entry): (&[usize; 3], &soscert_verifier::format::Entry)| {
            let fitted: BigInt = izip!(self.row(0, a), self.row(1, b), self.row(2, c))
                .map(|(x, y, z)| x * y * z)
                .sum();
            to_float(&Rational::new_raw(
                entry.value.numer() * &scale_numerator / (entry.value.denom() * &scale_denominator)
                    - fitted,
                unit.clone(),
            ))
        };
        problem
            .positions
            .par_iter()
            .zip(&problem.statement.entries)
            .with_min_len(256)
            .map(difference)
            .collect()
    }

    /// Short fractions within 2^-accuracy of the unknowns, unless they are no shorter than chance
    /// would give.
    fn reconstruct_terms(&self, exponent: i64, accuracy: i64) -> Option<Vec<Term>> {
        let vector = |role: usize, i: usize| -> Option<(Vec<BigInt>, Rational)> {
            let shift = if role == 0 { exponent } else { 0 };
            let (scale_numerator, scale_denominator) = power_of_two(shift - self.bits).into_raw();
            let entry = |index: usize| {
                recognise_fraction(
                    &Rational::new_raw(
                        &self.row(role, index)[i] * &scale_numerator,
                        scale_denominator.clone(),
                    ),
                    accuracy - shift,
                )
            };
            Some(split_primitive_part(
                &(0..self.dims[role]).map(entry).collect::<Option<Vec<_>>>()?,
            ))
        };
        let term = |i: usize| {
            let y = vector(1, i)?;
            let z = vector(2, i)?;
            let x = vector(0, i)?;
            Some(Term { weight: Number(x.1 * y.1 * z.1), vectors: [x.0, y.0, z.0].map(Integers) })
        };
        (0..self.rank).map(term).collect()
    }
}

/// Returns the observations of a single fibre, which are not all zero, as one term, unless their
/// common denominator is too long.
fn convert_fibre_to_term(problem: &Problem) -> Option<Term> {
    problem.values().map(Rational::denom).unique().try_fold(BigInt::from(1), |common, next| {
        let common = soscert_algebra::exact::lcm([&common, next]);
        (common.bits() <= TUNING.max_fibre_bits).then_some(common)
    })?;
    let mut values = vec![Rational::default(); problem.dims[0]];
    for (position, value) in problem.positions.iter().zip(problem.values()) {
        values[position[0]] = value.clone();
    }
    let (vector, weight) = split_primitive_part(&values);
    let unit = || Integers(vec![BigInt::from(1)]);
    Some(Term { weight: Number(weight), vectors: [Integers(vector), unit(), unit()] })
}

/// Rational terms near a fit that match every observation exactly, if there are any.
pub fn find_rational_terms(
    problem: &Problem,
    samples: &Samples,
    fit: &Factors,
    misfit: f64,
    control: &Control,
) -> Result<Option<Vec<Term>>> {
    if (problem.pair_count(), fit.rank()) == (1, 1)
        && let Some(term) = convert_fibre_to_term(problem)
    {
        return Ok(Some(vec![term]));
    }
    let Some(pinned) = (misfit < TUNING.max_misfit).then(|| GaugeFixedFit::new(fit)).flatten()
    else {
        return Ok(None);
    };
    let rank = fit.rank();
    let bits = TUNING.guard_bits;
    let mut start = pinned.scale_to_gauge(&pinned.factors.rows.concat(), false);
    pinned.unknowns.iter().for_each(|&unknown| start[unknown] = start[unknown].round());
    let mut current = Approximation {
        dims: fit.dims,
        rank,
        unknowns: start.iter().map(|&value| to_fixed_point(value, bits)).collect(),
        bits,
    };
    let matching = |current: &Approximation, accuracy: i64| {
        let budget = control.create_budget();
        let matches = |terms: &Vec<Term>| {
            Terms::new(terms, fit.dims, &budget)
                .and_then(|terms| {
                    terms.check_observations(
                        &problem.positions,
                        &problem.statement.entries,
                        &budget,
                    )
                })
                .is_ok()
        };
        current.reconstruct_terms(samples.exponent, accuracy).filter(matches)
    };
    if let Some(terms) = matching(&current, TUNING.trusted_bits) {
        return Ok(Some(terms));
    }

    let Some(jacobian) = Jacobian::new(samples, &pinned.factors, Gauge::Orthogonal) else {
        return Ok(None);
    };
    // A factor of a matrix is a ratio of minors. One of a tensor is in practice no longer than a
    // few entries.
    let max_entry_bits = problem
        .values()
        .map(|value| value.numer().bits() + value.denom().bits())
        .max()
        .unwrap_or(0) as i64;
    let target_bits = (TUNING.base_target_bits
        + TUNING.target_bits_per_entry_bit
            * max_entry_bits
            * if samples.is_matrix() { rank as i64 } else { 1 })
    .min(TUNING.max_bits);
    let mut shift = 0;
    let mut next_try = 0;
    while shift < target_bits {
        control.check()?;
        let residual = current.compute_residual(problem, samples.exponent, shift);
        let gained_bits = -norm(&residual).max(TUNING.min_norm).log2().ceil() as i64;
        if gained_bits < TUNING.min_gained_bits {
            break;
        }
        let mut step = pinned.scale_to_gauge(
            &pinned.project_to_gauge(jacobian.solve_least_squares(&residual, TUNING.accuracy)),
            true,
        );
        pinned.unknowns.iter().for_each(|&unknown| step[unknown] = 0.0);
        let extra_bits = (shift + gained_bits + TUNING.guard_bits - current.bits).max(0);
        current.bits += extra_bits;
        current.unknowns.iter_mut().for_each(|unknown| *unknown <<= extra_bits);
        current.unknowns.iter_mut().zip(&step).for_each(|(unknown, &change)| {
            *unknown += to_fixed_point(change, current.bits - shift)
        });
        let accuracy =
            shift - approximate_log2(&to_exact_rational(norm(&step).max(TUNING.min_norm)));
        shift += gained_bits;
        if accuracy >= next_try {
            next_try = accuracy + accuracy / TUNING.retry_divisor;
            if let Some(terms) = matching(&current, accuracy) {
                return Ok(Some(terms));
            }
        }
    }
    Ok(None)
}

/// The rational terms of a greedy fit, if every slice is observed and they match exactly.
pub fn fit_rational_terms(task: &Task) -> Result<Option<Vec<Term>>> {
    let Task { problem, samples, control, .. } = task;
    match task.covers_every_slice().then(|| fit_low_rank(samples, 0, control)).transpose()? {
        Some((fit, misfit)) if fit.rank() > 0 => {
            find_rational_terms(problem, samples, &fit, misfit, control)
        }
        _ => Ok(None),
    }
}

/// Exact terms for the same matrix whose vectors are orthogonal to double precision, as the rule
/// for matrices needs.
///
/// With X = Σ xᵢyᵢᵀ and any invertible G, the columns of YG and of XG⁻ᵀ are terms too. G is chosen,
/// to 52 bits, to give the right singular vectors.
pub fn orthogonalise_terms(terms: &[Term], dims: [usize; 3], exponent: i64) -> Option<Vec<Term>> {
    let given = Factors::from_terms(dims, terms, exponent);
    let rank = terms.len();
    let singular = Some(given.to_canonical())
        .filter(|singular| singular.rank() == rank && given.rank() == rank)?;
    let mut change = product(given.matrix(1).transpose(), singular.matrix(1));
    Cholesky::new(product(given.matrix(1).transpose(), given.matrix(1)))?.solve(change.as_mut());
    let row = |i: usize| -> Vec<Rational> {
        let y = &terms[i].vectors[1].0;
        let length = soscert_algebra::exact::sqrt_bound(
            &whole(soscert_algebra::exact::dot(y, y)),
            soscert_algebra::exact::Round::Up,
        );
        let unit = power_of_two(approximate_log2(&length));
        (0..rank)
            .map(|j| {
                whole(to_fixed_point(change[(i, j)] * to_float(&(&unit / &length)), 52)) / &unit
            })
            .collect()
    };
    let change: Vec<Vec<Rational>> = (0..rank).map(row).collect();
    let weighted = |i: usize| {
        (0..rank)
            .map(|j| if i == j { &terms[i].weight.0 * &terms[i].vectors[2].0[0] } else { whole(0) })
            .collect()
    };
    let inverse = solve_small_system(&change, &(0..rank).map(weighted).collect::<Vec<_>>())?;
    let mix = |role: usize, coefficients: Vec<Rational>| {
        let (coefficients, scale) = split_primitive_part(&coefficients);
        let entry = |index: usize| {
            terms
                .iter()
                .zip(&coefficients)
                .map(|(term, coefficient)| &term.vectors[role].0[index] * coefficient)
                .sum()
        };
        (Integers((0..dims[role]).map(entry).collect()), scale)
    };
    let term = |j: usize| {
        let x = mix(0, inverse[j].clone());
        let y = mix(1, change.iter().map(|row| row[j].clone()).collect());
        Term { weight: Number(x.1 * y.1), vectors: [x.0, y.0, Integers(vec![BigInt::one()])] }
    };
    Some((0..rank).map(term).collect())
}
