//! Products of dense tensors in single precision, which is twice as fast and enough for an
//! estimate.

use crate::{Matrix, choose_parallelism};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef};

/// A square matrix that multiplies one axis of a tensor.
#[derive(Clone, Debug)]
pub struct Single {
    side: usize,
    /// This is left out for the identity.
    entries: Option<Mat<f32>>,
}

impl Single {
    /// The identity, which only moves an axis.
    pub fn identity(side: usize) -> Self {
        Self { side, entries: None }
    }

    /// The matrix with these entries.
    pub fn from_fn(side: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        Self { side, entries: Some(Mat::from_fn(side, side, |i, j| entry(i, j) as f32)) }
    }

    /// Multiplies the first axis of a row-major tensor, and writes the result with that axis last.
    pub fn apply_mode_product(&self, tensor: &[f32], result: &mut [f32]) {
        let column_count = tensor.len() / self.side;
        let tensor = MatRef::from_row_major_slice(tensor, self.side, column_count);
        let mut result = MatMut::from_column_major_slice_mut(result, self.side, column_count);
        match &self.entries {
            Some(entries) => matmul(
                result,
                Accum::Replace,
                entries,
                tensor,
                1.0,
                choose_parallelism(self.side * self.side * column_count / THREADING_DIVISOR),
            ),
            None => result.copy_from(tensor),
        }
    }

    /// The inner products of the slices along the first axis of a row-major tensor.
    pub fn compute_gram(tensor: &[f32], side: usize) -> Matrix {
        let slices = MatRef::from_row_major_slice(tensor, side, tensor.len() / side);
        let mut gram = Mat::zeros(side, side);
        matmul(
            &mut gram,
            Accum::Replace,
            slices,
            slices.transpose(),
            1.0,
            choose_parallelism(side * tensor.len() / THREADING_DIVISOR),
        );
        Matrix::from_fn(side, side, |i, j| f64::from(gram[(i, j)]))
    }
}

/// These products mostly run concurrently, so their work is divided by this before the threading
/// threshold applies.
const THREADING_DIVISOR: usize = 2;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mode_product_multiplies_the_first_axis_and_moves_it_last() {
        let tensor = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let mut result = [0.0; 6];
        Single::identity(2).apply_mode_product(&tensor, &mut result);
        assert_eq!(result, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
        Single::from_fn(2, |i, j| [[1.0, 10.0], [0.0, -1.0]][i][j])
            .apply_mode_product(&tensor, &mut result);
        assert_eq!(result, [41.0, -4.0, 52.0, -5.0, 63.0, -6.0]);
        assert_eq!(Single::compute_gram(&tensor, 2)[(0, 1)], 32.0);
    }
}
