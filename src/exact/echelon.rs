//! The reduced echelon form, over rationals, doubles or fixed point, and what follows from it.

use crate::model::{Block, Rational, combine_polynomials, to_float};
use itertools::Itertools;
use num_traits::{One, Zero};
use soscert_linalg::{Matrix, compute_pivot_order};

/// A number that Gauss–Jordan elimination can work with.
pub trait Scalar: Clone {
    /// The nearest double, by which pivots are chosen.
    fn to_double(&self) -> f64;
    fn is_exactly_zero(&self) -> bool;
    fn divide_by(&self, divisor: &Self) -> Self;
    fn subtract_product(&mut self, left: &Self, right: &Self);
}

impl Scalar for f64 {
    fn to_double(&self) -> f64 {
        *self
    }
    fn is_exactly_zero(&self) -> bool {
        *self == 0.0
    }
    fn divide_by(&self, divisor: &Self) -> Self {
        self / divisor
    }
    fn subtract_product(&mut self, left: &Self, right: &Self) {
        *self -= left * right;
    }
}

impl Scalar for Rational {
    fn to_double(&self) -> f64 {
        to_float(self)
    }
    fn is_exactly_zero(&self) -> bool {
        self.is_zero()
    }
    fn divide_by(&self, divisor: &Self) -> Self {
        self / divisor
    }
    fn subtract_product(&mut self, left: &Self, right: &Self) {
        *self -= left * right;
    }
}

/// The nonzero rows of a reduced echelon form.
pub struct Echelon<T> {
    pub rows: Vec<Vec<T>>,
    /// For each row, the column in which it has 1 and the others have 0.
    pub pivots: Vec<usize>,
}

impl<T: Scalar> Echelon<T> {
    /// Takes pivots from these columns, in their order.
    fn with_pivot_columns(mut rows: Vec<Vec<T>>, columns: impl IntoIterator<Item = usize>) -> Self {
        let mut pivots = Vec::new();
        for column in columns {
            let rank = pivots.len();
            let candidates = (rank..rows.len()).filter(|&row| !rows[row][column].is_exactly_zero());
            let magnitudes = candidates.map(|row| (row, rows[row][column].to_double().abs()));
            let Some((best_row, _)) =
                magnitudes.max_by(|first, second| first.1.total_cmp(&second.1))
            else {
                continue;
            };
            rows.swap(rank, best_row);
            let pivot_row =
                rows[rank].iter().map(|entry| entry.divide_by(&rows[rank][column])).collect_vec();
            for row in rows.iter_mut().filter(|row| !row[column].is_exactly_zero()) {
                let multiple = row[column].clone();
                let pairs =
                    row.iter_mut().zip(&pivot_row).filter(|(_, other)| !other.is_exactly_zero());
                pairs.for_each(|(entry, other)| entry.subtract_product(&multiple, other));
            }
            rows[rank] = pivot_row;
            pivots.push(column);
        }
        rows.truncate(pivots.len());
        Self { rows, pivots }
    }

    /// Takes the pivots that pivoted QR would, which keeps the other entries small.
    pub fn new(rows: Vec<Vec<T>>) -> Self {
        let Some(length) = rows.first().map(Vec::len) else {
            return Self { rows, pivots: Vec::new() };
        };
        let order = compute_pivot_order(
            Matrix::from_fn(rows.len(), length, |i, j| rows[i][j].to_double()).as_ref(),
        );
        Self::with_pivot_columns(rows, order.into_iter().map(|(column, _)| column))
    }
}

/// Solves `matrix · X = right` exactly for a small square matrix. Both are lists of rows.
pub fn solve_small_system(
    matrix: &[Vec<Rational>],
    right: &[Vec<Rational>],
) -> Option<Vec<Vec<Rational>>> {
    let side = matrix.len();
    let rows = matrix.iter().zip(right).map(|(left, right)| [&left[..], right].concat()).collect();
    let Echelon { rows, .. } = Echelon::with_pivot_columns(rows, 0..side);
    (rows.len() == side).then(|| rows.into_iter().map(|row| row[side..].to_vec()).collect())
}

/// A basis of the vectors of this length that are orthogonal to all of `kernel`. Each has few
/// nonzero entries.
pub fn orthogonal_complement(kernel: Vec<Vec<Rational>>, length: usize) -> Vec<Vec<Rational>> {
    let Echelon { rows, pivots } = Echelon::new(kernel);
    let vector = |column: usize| {
        let mut vector = vec![Rational::zero(); length];
        vector[column] = Rational::one();
        rows.iter().zip(&pivots).for_each(|(row, &pivot)| vector[pivot] = -&row[column]);
        vector
    };
    (0..length).filter(|column| !pivots.contains(column)).map(vector).collect()
}

impl Block {
    /// The block whose Gram matrices are those of this one that have `kernel` in their kernel.
    pub(crate) fn restrict_to_face(&self, kernel: Vec<Vec<Rational>>) -> Self {
        let basis = orthogonal_complement(kernel, self.basis.len())
            .iter()
            .map(|vector| combine_polynomials(vector, &self.basis))
            .collect();
        Self { weight: self.weight.clone(), basis }
    }
}
