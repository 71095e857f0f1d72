//! Rational functions that are so near some roots that bounds built on them keep a goal true. All
//! of it is numerical.

use crate::exact::number::{find_convergent, to_exact_rational};
use crate::model::{Monomial, Polynomial, Rational, evaluate_at, scaled, to_float, whole};
use crate::prove::points::FloatPolynomial;
use crate::prove::tactics::samples::{Samples, recognise_rational};
use itertools::{Itertools, izip};
use num_traits::Zero;
use soscert_linalg::{Matrix, dot, least_squares};

tuning! {
    /// The rounds of reweighting, by which least squares approach the least greatest loss (Lawson's
    /// method).
    rounds: usize = 14,
    /// Where the goal holds by less than this fraction of its terms, it is taken to hold by that
    /// much.
    min_gap: f64 = 1e-9,
    /// Coefficients are rounded within these fractions of the largest in turn. Coarse ones come
    /// first, as they may be the true ones.
    tolerances: [f64; 5] = [0.06, 0.02, 5e-3, 1e-3, 1e-4],
    /// A guess is given up if it loses this many times the goal's margin somewhere before it is
    /// rounded.
    max_relative_loss: f64 = 30.0,
}

/// A root y in the goal, and the form `numerator`·n/`denominator` of its guess, for a polynomial n
/// on some monomials.
pub struct Form {
    pub root: Polynomial,
    pub index: usize,
    /// The root's coefficient in the negated goal. Where that is positive, the root needs an upper
    /// bound.
    pub coefficient: Polynomial,
    pub is_upper: bool,
    pub numerator: Polynomial,
    pub denominator: Polynomial,
    pub monomials: Vec<Monomial>,
}

/// The coefficient vectors that meet some linear equations: one of them, and the directions in
/// which it may move.
#[derive(Clone)]
struct AffineSubspace(Vec<Rational>, Vec<Vec<Rational>>);

impl AffineSubspace {
    fn new_unconstrained(length: usize) -> Self {
        Self(
            vec![whole(0); length],
            (0..length).map(|i| (0..length).map(|j| whole(u8::from(i == j))).collect()).collect(),
        )
    }

    /// Adds an equation. Returns whether it can be met.
    fn add_equation(&mut self, row: &[Rational], value: &Rational) -> bool {
        let along = |vector: &[Rational]| {
            row.iter().zip(vector).map(|(left, right)| left * right).sum::<Rational>()
        };
        let residual = along(&self.0) - value;
        let Some(pivot) = self.1.iter().position(|direction| !along(direction).is_zero()) else {
            return residual.is_zero();
        };
        let pivot = self.1.remove(pivot);
        let slope = along(&pivot);
        let remove = |vector: &mut Vec<Rational>, residual: Rational| {
            let factor = residual / &slope;
            vector.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= &factor * pivot);
        };
        remove(&mut self.0, residual);
        self.1.iter_mut().for_each(|direction| remove(direction, along(direction)));
        true
    }

    /// A point with short fractions near some coefficients. Those that are nearest to one are fixed
    /// first.
    fn round_coefficients(mut self, near: &[f64], tolerance: f64) -> Vec<Rational> {
        let tolerance = to_exact_rational(
            tolerance * near.iter().fold(0.0, |largest, entry| entry.abs().max(largest)),
        );
        let short = near
            .iter()
            .map(|&entry| find_convergent(&to_exact_rational(entry), &tolerance))
            .collect_vec();
        let compute_error = |k: usize| {
            (to_float(&short[k]) - near[k]).abs() * to_float(&whole(short[k].denom().pow(2)))
        };
        for k in (0..near.len()).sorted_by(|&i, &j| compute_error(i).total_cmp(&compute_error(j))) {
            self.add_equation(
                &(0..near.len()).map(|j| whole(u8::from(j == k))).collect_vec(),
                &short[k],
            );
        }
        self.0
    }
}

/// A form at the samples.
struct Fit<'a> {
    form: &'a Form,
    subspace: AffineSubspace,
    /// At each point: the root, the size of its coefficient, and the guess that each monomial
    /// gives.
    rows: Vec<(f64, f64, Vec<f64>)>,
    coefficients: Vec<f64>,
}

impl<'a> Fit<'a> {
    /// The guess must equal the root wherever the goal is tight, unless the bound loses nothing
    /// there anyway.
    fn new(form: &'a Form, samples: &Samples) -> Option<Self> {
        let mut subspace = AffineSubspace::new_unconstrained(form.monomials.len());
        let root = FloatPolynomial::new(&form.root);
        let terms = form
            .monomials
            .iter()
            .map(|monomial| &form.numerator * Polynomial::from(monomial.clone()))
            .collect_vec();
        for (point, exact) in &samples.tight {
            let value = root.evaluate(point).0 * to_float(&evaluate_at(&form.denominator, exact));
            let is_free =
                evaluate_at(&form.coefficient, exact).is_zero() || (value == 0.0 && !form.is_upper);
            if !is_free
                && !subspace.add_equation(
                    &terms.iter().map(|term| evaluate_at(term, exact)).collect_vec(),
                    &recognise_rational(value)?,
                )
            {
                return None;
            }
        }
        let [roots, sizes, denominators] = [&form.root, &form.coefficient, &form.denominator]
            .map(|polynomial| samples.evaluate_polynomial(polynomial));
        let terms = terms.iter().map(|term| samples.evaluate_polynomial(term)).collect_vec();
        let row = |k: usize| {
            (
                roots[k].0,
                sizes[k].0.abs(),
                terms.iter().map(|term| term[k].0 / denominators[k].0).collect(),
            )
        };
        Some(Self {
            form,
            subspace,
            rows: (0..roots.len()).map(row).collect(),
            coefficients: Vec::new(),
        })
    }

    /// How far the bound from a guess is from the root.
    fn compute_loss(&self, root: f64, guess: f64) -> f64 {
        let k = self.form.index as f64;
        let [y, w] = [root, guess].map(|base| base.powi(self.form.index as i32));
        match self.form.is_upper {
            _ if guess <= 0.0 && (self.form.is_upper || self.form.index > 2) => f64::INFINITY,
            true => guess * (y / w + k - 1.0) / k - root,
            false => root - k * y * guess / ((k - 1.0) * y + w).max(f64::MIN_POSITIVE),
        }
    }

    fn compute_losses(&self, coefficients: &[f64]) -> impl Iterator<Item = f64> {
        self.rows
            .iter()
            .map(move |(root, size, row)| size * self.compute_loss(*root, dot(row, coefficients)))
    }

    /// Least squares, with each miss weighed by the loss that it caused last time.
    fn refit(&mut self, weights: &[f64]) -> Option<()> {
        let floats = |vector: &Vec<Rational>| vector.iter().map(to_float).collect_vec();
        let start = floats(&self.subspace.0);
        let directions = self.subspace.1.iter().map(floats).collect_vec();
        let scale = |((root, size, row), weight): (&(f64, f64, Vec<f64>), &f64)| {
            let guess = if self.coefficients.is_empty() {
                *root
            } else {
                dot(row, &self.coefficients).abs()
            };
            let curvature = if self.form.is_upper {
                (root + guess).recip()
            } else {
                root / (root * root + guess * guess)
            };
            Some((weight * size * curvature).sqrt())
                .filter(|scale| scale.is_finite())
                .unwrap_or(0.0)
        };
        let scales = self.rows.iter().zip(weights).map(scale).collect_vec();
        let matrix = Matrix::from_fn(scales.len(), directions.len(), |k, j| {
            scales[k] * dot(&self.rows[k].2, &directions[j])
        });
        let target = self
            .rows
            .iter()
            .zip(&scales)
            .map(|((root, _, row), scale)| scale * (root - dot(row, &start)))
            .collect_vec();
        let steps = if directions.is_empty() {
            Vec::new()
        } else {
            least_squares(matrix.as_ref(), &target, 0.0)?
        };
        self.coefficients = start;
        steps.iter().zip(&directions).for_each(|(&step, direction)| {
            soscert_linalg::add_scaled(&mut self.coefficients, step, direction)
        });
        Some(())
    }
}

/// For each form, the polynomial n of a guess, such that the bounds together lose less than the
/// goal holds by at every sample.
pub fn fit_guesses(
    forms: &[Form],
    negation: &Polynomial,
    samples: &Samples,
) -> Option<Vec<Polynomial>> {
    let gaps = samples
        .evaluate_polynomial(negation)
        .into_iter()
        .map(|(value, size)| (-value).max(0.0) + TUNING.min_gap * size)
        .collect_vec();
    let mut fits: Vec<Fit> =
        forms.iter().map(|form| Fit::new(form, samples)).collect::<Option<_>>()?;
    let relative_losses = |fits: &[Fit], coefficients: &[Vec<f64>]| {
        let mut totals = vec![0.0; gaps.len()];
        for (fit, vector) in fits.iter().zip(coefficients) {
            izip!(&mut totals, fit.compute_losses(vector), &gaps)
                .for_each(|(total, loss, gap)| *total += loss / gap);
        }
        totals
    };
    let find_max = |relative_losses: &[f64]| relative_losses.iter().copied().fold(0.0, f64::max);
    let mut sample_weights = vec![1.0; gaps.len()];
    let mut best = (TUNING.max_relative_loss, Vec::new());
    for _ in 0..TUNING.rounds {
        let weights = sample_weights
            .iter()
            .zip(&gaps)
            .map(|(sample_weights, gap)| sample_weights / gap)
            .collect_vec();
        fits.iter_mut().try_for_each(|fit| fit.refit(&weights))?;
        let coefficients = fits.iter().map(|fit| fit.coefficients.clone()).collect_vec();
        let relative_losses = relative_losses(&fits, &coefficients);
        let max_loss =
            find_max(&relative_losses).clamp(f64::MIN_POSITIVE, TUNING.max_relative_loss);
        sample_weights.iter_mut().zip(&relative_losses).for_each(
            |(sample_weights, relative_loss)| {
                *sample_weights *= (relative_loss / max_loss).clamp(0.1, 1.0).sqrt()
            },
        );
        best = if find_max(&relative_losses) < best.0 {
            (find_max(&relative_losses), coefficients)
        } else {
            best
        };
    }
    let round = |tolerance: f64| {
        let exact = fits
            .iter()
            .zip(&best.1)
            .map(|(fit, near)| fit.subspace.clone().round_coefficients(near, tolerance))
            .collect_vec();
        let floats = exact.iter().map(|vector| vector.iter().map(to_float).collect()).collect_vec();
        (!exact.is_empty()
            && find_max(&relative_losses(&fits, &floats)) <= 1.0 + TUNING.min_gap.sqrt())
        .then_some(exact)
    };
    let polynomial = |(form, vector): (&Form, Vec<Rational>)| {
        Polynomial::sum(
            &form
                .monomials
                .iter()
                .zip(vector)
                .map(|(monomial, value)| scaled(&monomial.clone().into(), &value))
                .collect_vec(),
        )
    };
    Some(forms.iter().zip(TUNING.tolerances.into_iter().find_map(round)?).map(polynomial).collect())
}
