//! Observations as doubles.

use crate::exact::number::{approximate_log2, power_of_two};
use crate::model::{Rational, to_float};
use itertools::Itertools;
use num_traits::Zero;
use rayon::prelude::*;
use soscert_linalg::{Matrix, norm, scale};
use soscert_verifier::tensor::Problem;

/// The observations of a [`Problem`], in its order, scaled by a power of two to a norm of about 1.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The numbers of slices along x, y and z.
    pub dims: [usize; 3],
    /// The observed positions.
    pub positions: Vec<[usize; 3]>,
    /// The observed values, divided by 2 to the power `exponent`.
    pub values: Vec<f64>,
    /// The binary logarithm of the scale.
    pub exponent: i64,
    /// For each role and slice, the indices of its entries.
    pub(crate) slices: [Vec<Vec<u32>>; 3],
    /// For each entry, the index of its column (b, c) among the observed columns.
    pub(crate) columns: Vec<u32>,
}

impl Samples {
    /// Converts a problem. Values of any size are safe, because they are scaled before they are
    /// rounded.
    pub fn new(problem: &Problem) -> Self {
        let max_exponent = problem
            .values()
            .filter(|value| !value.is_zero())
            .map(approximate_log2)
            .max()
            .unwrap_or(0);
        let (scale_numerator, scale_denominator) = power_of_two(-max_exponent).into_raw();
        let convert = |value: &Rational| match max_exponent.abs() {
            0..500 => to_float(value) * (-max_exponent as f64).exp2(),
            _ => to_float(&Rational::new_raw(
                value.numer() * &scale_numerator,
                value.denom() * &scale_denominator,
            )),
        };
        let mut values: Vec<f64> =
            problem.statement.entries.par_iter().map(|entry| convert(&entry.value)).collect();
        let norm_exponent = norm(&values).max(0.5).log2().round();
        scale(&mut values, (-norm_exponent).exp2());
        Self::from_parts(
            problem.dims,
            problem.positions.clone(),
            values,
            max_exponent + norm_exponent as i64,
        )
    }

    /// Observations that are already doubles.
    pub fn from_parts(
        dims: [usize; 3],
        positions: Vec<[usize; 3]>,
        values: Vec<f64>,
        exponent: i64,
    ) -> Self {
        let mut slices = dims.map(|length| vec![Vec::new(); length]);
        for (entry, position) in positions.iter().enumerate() {
            (0..3).for_each(|role| slices[role][position[role]].push(entry as u32));
        }
        let pairs = positions.iter().map(|&[_, b, c]| b * dims[2] + c);
        let columns = if dims[1] * dims[2] <= positions.len() {
            pairs.map(|pair| pair as u32).collect()
        } else {
            let observed = pairs.clone().sorted_unstable().dedup().collect_vec();
            pairs.map(|pair| observed.partition_point(|&other| other < pair) as u32).collect()
        };
        Self { dims, positions, values, exponent, slices, columns }
    }

    /// A number in the units of the values.
    pub fn scale_value(&self, value: &Rational) -> Rational {
        value * power_of_two(-self.exponent)
    }

    /// Returns the entries whose indices satisfy `keep`.
    pub(crate) fn filter_entries(&self, keep: impl Fn(usize) -> bool) -> Self {
        let (positions, values) = (0..self.len())
            .filter(|&entry| keep(entry))
            .map(|entry| (self.positions[entry], self.values[entry]))
            .unzip();
        Self::from_parts(self.dims, positions, values, self.exponent)
    }

    /// The number of observations, m.
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// The number of pairs (b, c).
    pub(crate) fn pair_count(&self) -> usize {
        self.dims[1] * self.dims[2]
    }

    /// The index of the pair (b, c) of an entry.
    pub(crate) fn get_pair_index(&self, entry: usize) -> usize {
        self.positions[entry][1] * self.dims[2] + self.positions[entry][2]
    }

    /// Whether z has one slice, so that the data are a matrix.
    pub(crate) fn is_matrix(&self) -> bool {
        self.dims[2] == 1
    }

    /// The number of roles that have factors to fit: a matrix has no z vectors.
    pub(crate) fn mode_count(&self) -> usize {
        if self.is_matrix() { 2 } else { 3 }
    }

    /// Returns the number of free parameters of a tensor of this `rank`.
    pub(crate) fn count_parameters(&self, rank: usize) -> usize {
        let [n1, n2, n3] = self.dims;
        if self.is_matrix() { rank * (n1 + n2 - rank) } else { rank * (n1 + n2 + n3 - 2) }
    }

    /// The fraction of the positions that are observed.
    pub(crate) fn observed_fraction(&self) -> f64 {
        self.len() as f64 / self.dims.iter().map(|&length| length as f64).product::<f64>()
    }

    /// The transposed unfolding of a tensor that has these values on the observed positions and is
    /// zero elsewhere.
    pub(crate) fn unfold_tensor(&self, tensor: &[f64]) -> Matrix {
        let mut matrix = Matrix::zeros(self.pair_count(), self.dims[0]);
        tensor.iter().enumerate().for_each(|(entry, &value)| {
            matrix[(self.get_pair_index(entry), self.positions[entry][0])] = value
        });
        matrix
    }

    /// The Euclidean norm of each observed column of such a tensor.
    pub(crate) fn compute_column_norms(&self, tensor: &[f64]) -> Vec<f64> {
        let mut squares = vec![0.0; self.len()];
        self.columns
            .iter()
            .zip(tensor)
            .for_each(|(&column, value)| squares[column as usize] += value * value);
        squares.into_iter().map(f64::sqrt).collect()
    }
}
