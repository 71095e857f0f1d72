//! Sums of rank-one terms in floating point.

use super::Samples;
use crate::exact::number::{approximate_log2, power_of_two, to_exact_rational, to_fixed_point};
use crate::model::{to_float, whole};
use itertools::{Itertools, izip};
use num_bigint::BigInt;
use rayon::prelude::*;
use soscert_linalg::{Matrix, View, norm, normalise, product, thin_svd, view};
use soscert_verifier::format::{Integers, Number, Term};

tuning! {
    /// A parallel task has at least this many products.
    min_task_products: usize = 100_000,
    /// A slice with fewer entries has no meaningful spread about its mean, and is measured by its
    /// size.
    min_spread_entries: usize = 3,
}

/// The tensor Σ λᵢ·uᵢ ⊗ vᵢ ⊗ wᵢ, with unit vectors and positive weights.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Factors {
    /// The lengths of the vectors.
    pub dims: [usize; 3],
    /// The weights λᵢ.
    pub weights: Vec<f64>,
    /// U, V and W, each stored by rows, so that one slice's r numbers are adjacent.
    pub(crate) rows: [Vec<f64>; 3],
}

impl Factors {
    /// The zero tensor.
    pub fn zero(dims: [usize; 3]) -> Self {
        Self::from_vectors(dims, [])
    }

    /// The sum of `weight · x ⊗ y ⊗ z` over terms with nonnegative weights and vectors of any norm.
    pub fn from_vectors(
        dims: [usize; 3],
        terms: impl IntoIterator<Item = (f64, [Vec<f64>; 3])>,
    ) -> Self {
        let unit = |(weight, mut vectors): (f64, [Vec<f64>; 3])| {
            (weight * vectors.iter_mut().map(|vector| normalise(vector)).product::<f64>(), vectors)
        };
        let (weights, vectors): (Vec<f64>, Vec<_>) =
            terms.into_iter().map(unit).filter(|term| term.0 > 0.0 && term.0.is_finite()).unzip();
        let rows = [0, 1, 2].map(|role| {
            (0..dims[role])
                .flat_map(|index| vectors.iter().map(move |term| term[role][index]))
                .collect()
        });
        Self { dims, weights, rows }
    }

    /// Exact terms, divided by 2 to the power `exponent`.
    pub fn from_terms(dims: [usize; 3], terms: &[Term], exponent: i64) -> Self {
        let convert = |term: &Term| {
            let mut weight = &term.weight.0 * power_of_two(-exponent);
            let vectors = term.vectors.each_ref().map(|Integers(vector)| {
                let unit = power_of_two(
                    vector
                        .iter()
                        .map(|entry| approximate_log2(&whole(entry.clone())))
                        .max()
                        .unwrap_or(0),
                );
                weight *= &unit;
                vector
                    .iter()
                    .map(|entry| {
                        to_float(&crate::model::Rational::new_raw(
                            entry.clone(),
                            unit.numer().clone(),
                        ))
                    })
                    .collect()
            });
            (to_float(&weight), vectors)
        };
        Self::from_vectors(dims, terms.iter().map(convert))
    }

    /// Exact terms with vectors of this many bits, multiplied by 2 to the power `exponent`.
    pub fn to_terms(&self, bits: i64, exponent: i64) -> Vec<Term> {
        let convert = |(weight, vectors): (f64, [Vec<f64>; 3])| {
            // The vector of length one is ±1, and stays so.
            let shifts = self.dims.map(|length| if length == 1 { 0 } else { bits });
            let integers = |role: usize| {
                Integers(
                    vectors[role]
                        .iter()
                        .map(|&entry| to_fixed_point(entry, shifts[role]))
                        .collect::<Vec<BigInt>>(),
                )
            };
            let weight =
                to_exact_rational(weight) * power_of_two(exponent - shifts.iter().sum::<i64>());
            Term { weight: Number(weight), vectors: [0, 1, 2].map(integers) }
        };
        self.terms().map(convert).collect()
    }

    /// The number of terms, r.
    pub fn rank(&self) -> usize {
        self.weights.len()
    }

    /// Each weight with its three unit vectors.
    pub fn terms(&self) -> impl Iterator<Item = (f64, [Vec<f64>; 3])> {
        (0..self.rank()).map(|i| (self.weights[i], [0, 1, 2].map(|role| self.vector(role, i))))
    }

    /// One unit vector of one term.
    pub fn vector(&self, role: usize, term: usize) -> Vec<f64> {
        self.rows[role].iter().skip(term).step_by(self.rank()).copied().collect()
    }

    /// U, V or W.
    pub fn matrix(&self, role: usize) -> View<'_> {
        View::from_row_major_slice(&self.rows[role], self.dims[role], self.rank())
    }

    /// The r numbers of one slice.
    #[inline]
    pub(crate) fn row(&self, role: usize, index: usize) -> &[f64] {
        &self.rows[role][index * self.rank()..][..self.rank()]
    }

    /// Q, whose columns are vᵢ ⊗ wᵢ.
    pub(crate) fn build_kernel(&self) -> Matrix {
        let n3 = self.dims[2];
        Matrix::from_fn(self.dims[1] * n3, self.rank(), |pair, i| {
            self.row(1, pair / n3)[i] * self.row(2, pair % n3)[i]
        })
    }

    /// The entry at a position.
    #[inline]
    pub fn entry(&self, [a, b, c]: [usize; 3]) -> f64 {
        izip!(&self.weights, self.row(0, a), self.row(1, b), self.row(2, c))
            .map(|(weight, u, v, w)| weight * u * v * w)
            .sum()
    }

    /// The observed values less this tensor's.
    pub(crate) fn compute_residual(&self, samples: &Samples) -> Vec<f64> {
        let entries = samples
            .positions
            .par_iter()
            .zip(&samples.values)
            .with_min_len(TUNING.min_task_products / (self.rank() + 1));
        entries.map(|(&position, value)| value - self.entry(position)).collect()
    }

    /// The norm of the residual.
    pub(crate) fn compute_misfit(&self, samples: &Samples) -> f64 {
        norm(&self.compute_residual(samples))
    }

    /// Returns the largest ratio of a slice's residual to that slice's own spread.
    ///
    /// The norm of the residual says nothing of slices whose values are small, as in a table of
    /// ages and incomes.
    pub(crate) fn compute_worst_slice_misfit(&self, samples: &Samples) -> f64 {
        let residual = self.compute_residual(samples);
        let measure_slice = |slice: &Vec<u32>| {
            let gather =
                |values: &[f64]| slice.iter().map(|&entry| values[entry as usize]).collect_vec();
            // `hypot` does not underflow beside an outlier such as 1e300.
            let compute_norm = |values: &[f64], centre: f64| {
                values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - centre))
            };
            let values = gather(&samples.values);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let has_spread =
                values.len() >= TUNING.min_spread_entries && !values.iter().all_equal();
            (
                compute_norm(&gather(&residual), 0.0),
                compute_norm(&values, if has_spread { mean } else { 0.0 }),
            )
        };
        let measure_role = |slices: &Vec<Vec<u32>>| {
            let measured: Vec<(f64, f64)> = slices.par_iter().map(measure_slice).collect();
            // A slice of zeros takes the least spread of the others.
            let min_spread = measured
                .iter()
                .map(|slice| slice.1)
                .filter(|&spread| spread > 0.0)
                .fold(1.0, f64::min);
            measured
                .iter()
                .map(|(misfit, spread)| misfit / spread.max(min_spread))
                .fold(0.0, f64::max)
        };
        samples.slices.iter().map(measure_role).fold(0.0, f64::max)
    }

    /// ½‖residual‖² + `penalty`·Σλᵢ.
    pub(crate) fn compute_objective(&self, samples: &Samples, penalty: f64) -> f64 {
        0.5 * self.compute_misfit(samples).powi(2) + penalty * self.total_weight()
    }

    /// Σλᵢ, which is at least the nuclear norm.
    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    /// The Frobenius norm.
    pub fn frobenius_norm(&self) -> f64 {
        let [u, v, w] =
            [0, 1, 2].map(|role| product(self.matrix(role).transpose(), self.matrix(role)));
        let pairs = itertools::iproduct!(0..self.rank(), 0..self.rank());
        pairs
            .map(|(i, j)| self.weights[i] * self.weights[j] * u[(i, j)] * v[(i, j)] * w[(i, j)])
            .sum::<f64>()
            .max(0.0)
            .sqrt()
    }

    /// Returns the terms whose indices satisfy `keep`.
    pub(crate) fn filter_terms(&self, keep: impl Fn(usize) -> bool) -> Self {
        Self::from_vectors(
            self.dims,
            self.terms().enumerate().filter(|(i, _)| keep(*i)).map(|(_, term)| term),
        )
    }

    /// Multiplies each weight by the norm of that term's vector in one role, and scales the vector
    /// to norm 1.
    pub(crate) fn absorb_norms(&mut self, role: usize) {
        let rank = self.rank().max(1);
        let mut norms = vec![0.0; rank];
        for row in self.rows[role].chunks(rank) {
            norms.iter_mut().zip(row).for_each(|(square, entry)| *square += entry * entry);
        }
        norms.iter_mut().for_each(|square| *square = square.sqrt().max(1e-100));
        for row in self.rows[role].chunks_mut(rank) {
            row.iter_mut().zip(&norms).for_each(|(entry, norm)| *entry /= norm);
        }
        self.weights.iter_mut().zip(&norms).for_each(|(weight, norm)| *weight *= norm);
    }

    /// Returns the terms by descending weight. Those of a matrix are replaced by its singular value
    /// decomposition.
    pub(crate) fn to_canonical(&self) -> Self {
        let decomposed = (self.dims[2] == 1 && self.rank() > 0).then(|| {
            let scaled = Matrix::from_fn(self.dims[0], self.rank(), |a, i| {
                self.row(0, a)[i] * self.weights[i] * self.rows[2][i]
            });
            let (basis, values, rotation) = thin_svd(self.matrix(1))?;
            let small =
                Matrix::from_fn(self.rank(), values.len(), |i, j| rotation[(i, j)] * values[j]);
            let (left, values, right) =
                thin_svd(product(scaled.as_ref(), small.as_ref()).as_ref())?;
            let right = product(basis.as_ref(), right.as_ref());
            let term = |i: usize| {
                (
                    values[i],
                    [left.col_as_slice(i).to_vec(), right.col_as_slice(i).to_vec(), vec![1.0]],
                )
            };
            Some((0..values.len()).map(term).collect())
        });
        let mut terms: Vec<_> = decomposed.flatten().unwrap_or_else(|| self.terms().collect());
        terms.sort_by(|first, second| second.0.total_cmp(&first.0));
        Self::from_vectors(self.dims, terms)
    }

    /// A dense tensor, from its transposed unfolding, with one term for each pair (b, c).
    pub(crate) fn from_unfolding(dims: [usize; 3], unfolding: &[f64]) -> Self {
        let unfolding = view(unfolding, dims[1] * dims[2]);
        let [_, n2, n3] = dims;
        let basis = |length: usize, nonzero_index: usize| {
            (0..length).map(|index| f64::from(index == nonzero_index)).collect()
        };
        let term = |pair: usize| {
            (
                1.0,
                [
                    unfolding.row(pair).iter().copied().collect(),
                    basis(n2, pair / n3),
                    basis(n3, pair % n3),
                ],
            )
        };
        Self::from_vectors(dims, (0..n2 * n3).map(term))
    }
}
