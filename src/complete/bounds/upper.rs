//! Candidates for the upper bound: tensors together with a bound on their norm.

use crate::complete::dual::compute_zero_part;
use crate::complete::fit::{Factors, Samples};
use crate::exact::number::{dyadic_to_floats, power_of_two, round_to_dyadic};
use crate::model::to_float;
use crate::solve::iter_lower_triangle;
use soscert_linalg::{Cholesky, Matrix, View, dot, flatten, min_eigenvalue, product, view_mut};
use soscert_verifier::format::{Moments, Number, UpperWitness};

tuning! {
    /// A certificate holds numbers below 32, and this leaves room for rounding.
    max_coefficient: f64 = 30.0,
    /// The bits of a term's vectors. Their rounding error adds about 1e-10 of the bound.
    term_bits: i64 = 36,
    /// The bits of the moments, whose margin can be as small as 3e-10.
    moment_bits: u32 = 44,
}

enum Form {
    Terms(Factors),
    /// W and C, for the tensor CW.
    Moments(Matrix, Vec<f64>),
}

pub struct Primal {
    /// The objective, as the verifier will find it.
    pub value: f64,
    form: Form,
}

/// The objective of a tensor with this norm and residual. With no penalty, it includes the norms of
/// the residual's columns.
fn compute_objective(samples: &Samples, penalty: f64, norm: f64, residual: &[f64]) -> f64 {
    if penalty == 0.0 {
        norm + samples.compute_column_norms(residual).iter().sum::<f64>()
    } else {
        penalty * norm + 0.5 * dot(residual, residual)
    }
}

impl Primal {
    pub fn from_terms(samples: &Samples, penalty: f64, factors: Factors) -> Self {
        Self {
            value: compute_objective(
                samples,
                penalty,
                factors.total_weight(),
                &factors.compute_residual(samples),
            ),
            form: Form::Terms(factors),
        }
    }

    /// The best tensor for a moment matrix that is nearly feasible. The matrix is made definite by
    /// `margin` of its size.
    pub fn from_moments(
        samples: &Samples,
        penalty: f64,
        moments: View,
        margin: f64,
    ) -> Option<Self> {
        let side = samples.pair_count();
        let mut moments = symmetrise(samples, moments);
        // A shift of twice the violation keeps the coefficients small.
        let diagonal_shift =
            2.0 * (-min_eigenvalue(moments.as_ref())).max(0.0) + margin * moments.norm_max();
        (0..side).for_each(|i| moments[(i, i)] += diagonal_shift);
        let mut coefficients = vec![0.0; samples.len()];
        for entries in &samples.slices[0] {
            let pairs: Vec<usize> =
                entries.iter().map(|&entry| samples.get_pair_index(entry as usize)).collect();
            let observed = |i: usize, j: usize| {
                moments[(pairs[i], pairs[j])] + if i == j { penalty } else { 0.0 }
            };
            let mut values: Vec<f64> =
                entries.iter().map(|&entry| samples.values[entry as usize]).collect();
            Cholesky::new(Matrix::from_fn(pairs.len(), pairs.len(), observed))?
                .solve(view_mut(&mut values, pairs.len()));
            entries
                .iter()
                .zip(values)
                .for_each(|(&entry, value)| coefficients[entry as usize] = value);
        }
        let residual: Vec<f64> =
            coefficients.iter().map(|coefficient| penalty * coefficient).collect();
        let trace = dot(&coefficients, &samples.values) - dot(&coefficients, &residual)
            + (0..side).map(|i| moments[(i, i)]).sum::<f64>();
        let value = compute_objective(samples, penalty, 0.5 * trace, &residual);
        coefficients
            .iter()
            .all(|coefficient| coefficient.abs() < TUNING.max_coefficient)
            .then_some(Self { value, form: Form::Moments(moments, coefficients) })
    }

    pub fn to_witness(&self, samples: &Samples) -> UpperWitness {
        match &self.form {
            Form::Terms(factors) => {
                UpperWitness::Terms(factors.to_terms(TUNING.term_bits, samples.exponent))
            }
            Form::Moments(moments, coefficients) => {
                let exponent = moments.norm_max().log2().ceil();
                let entries: Vec<f64> = iter_lower_triangle(moments.nrows())
                    .map(|(i, j)| moments[(i, j)] / exponent.exp2())
                    .collect();
                let scale = Number(power_of_two(samples.exponent + exponent as i64));
                UpperWitness::Moments(Moments {
                    scale,
                    matrix: round_to_dyadic(&entries, TUNING.moment_bits),
                    coefficients: round_to_dyadic(coefficients, TUNING.moment_bits),
                })
            }
        }
    }
}

/// The tensor of an upper witness that the verifier has accepted.
pub fn extract_tensor(samples: &Samples, witness: &UpperWitness) -> Factors {
    let Moments { scale, matrix, coefficients } = match witness {
        UpperWitness::Terms(terms) => {
            return Factors::from_terms(samples.dims, terms, samples.exponent);
        }
        UpperWitness::Moments(moments) => moments,
    };
    let side = samples.pair_count();
    let entries = dyadic_to_floats(matrix);
    let scale = to_float(&(&scale.0 * power_of_two(-samples.exponent)));
    let given = Matrix::from_fn(side, side, |i, j| {
        scale * entries[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)]
    });
    let unfolding = product(
        symmetrise(samples, given.as_ref()).as_ref(),
        samples.unfold_tensor(&dyadic_to_floats(coefficients)).as_ref(),
    );
    Factors::from_unfolding(samples.dims, &flatten(unfolding.as_ref()))
}

/// The mean of a matrix and its partial transpose.
fn symmetrise(samples: &Samples, matrix: View) -> Matrix {
    let zero = compute_zero_part(matrix, samples.dims[2]);
    Matrix::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] - 0.5 * zero[(i, j)])
}
