//! S with every entry of Z as a parameter. The hinge is then convex, and its eigenvectors are
//! exact.

use super::repair::Repair;
use super::{DualSolution, Hinge, Slack};
use crate::complete::fit::Samples;
use soscert_linalg::{
    Cholesky, Matrix, View, add_product, compute_spectrum, dot, flatten, min_eigenvalue,
    outer_square, product, view,
};

tuning! {
    /// The repair is solved to this relative accuracy, which is that of the least margin worth
    /// finding.
    accuracy: f64 = 1e-8,
    /// B is shifted to have this least eigenvalue, so that Cholesky is safe on it.
    min_eigenvalue: f64 = 1e-3,
    /// The maximum number of entries of the unfolded T, which then takes 160 MB.
    max_unfolded_entries: usize = 20_000_000,
}

pub struct Dense<'a> {
    samples: &'a Samples,
    repair: Option<&'a Repair<'a>>,
}

/// B − B^Γ, where pairs are numbered b·n₃ + c.
pub fn compute_zero_part(matrix: View, n3: usize) -> Matrix {
    let mut zero = matrix.to_owned();
    for (i, j) in
        itertools::iproduct!((0..matrix.nrows()).step_by(n3), (0..matrix.nrows()).step_by(n3))
    {
        let mut block = zero.submatrix_mut(i, j, n3, n3);
        block -= matrix.submatrix(i, j, n3, n3).transpose();
    }
    zero
}

impl DualSolution {
    /// The dual solution with a given matrix Z. B is Z/2 plus a multiple of I, which does not
    /// change Z.
    pub fn from_zero_part(tensor: Vec<f64>, zero: View) -> Self {
        let side = zero.nrows();
        let diagonal_shift = TUNING.min_eigenvalue - min_eigenvalue(zero);
        let shifted = Matrix::from_fn(side, side, |i, j| {
            0.5 * (zero[(i, j)] + if i == j { diagonal_shift } else { 0.0 })
        });
        let factor = Cholesky::new(shifted).filter(|_| zero.norm_max() > 0.0);
        Self {
            tensor,
            theta: 0.0,
            squares: factor.map_or(Matrix::zeros(side, 0), |factor| factor.factor().to_owned()),
        }
    }

    /// Z.
    pub fn compute_zero_part(&self, samples: &Samples) -> Matrix {
        let mut b = outer_square(self.squares.as_ref());
        let unfolded = samples.unfold_tensor(&self.tensor);
        add_product(b.as_mut(), self.theta, unfolded.as_ref(), unfolded.transpose());
        compute_zero_part(b.as_ref(), samples.dims[2])
    }
}

impl<'a> Dense<'a> {
    /// Whether S has at most this side, and T is small enough to be unfolded.
    pub fn is_affordable(samples: &Samples, side: usize) -> bool {
        samples.pair_count() <= side
            && samples.pair_count() * samples.dims[0] <= TUNING.max_unfolded_entries
    }

    /// S with no kernel imposed.
    pub fn new(samples: &'a Samples) -> Self {
        Self { samples, repair: None }
    }

    /// S repaired to have a kernel, which is then moved to the eigenvalue 1.
    pub(super) fn with_repair(samples: &'a Samples, repair: &'a Repair) -> Self {
        Self { samples, repair: Some(repair) }
    }

    /// The point of a dual solution.
    pub fn pack_point(&self, start: &DualSolution) -> Vec<f64> {
        [start.tensor.clone(), flatten(start.compute_zero_part(self.samples).as_ref())].concat()
    }

    /// S and Tᵀ.
    pub(super) fn build_matrices(&self, point: &[f64]) -> (Matrix, Matrix) {
        let (tensor, zero) = point.split_at(self.samples.len());
        let mut slack = view(zero, self.samples.pair_count()).to_owned();
        let unfolded = self.samples.unfold_tensor(tensor);
        (0..slack.nrows()).for_each(|i| slack[(i, i)] += 1.0);
        add_product(slack.as_mut(), -1.0, unfolded.as_ref(), unfolded.transpose());
        if let Some(repair) = self.repair {
            let correction = repair
                .solve(product(slack.as_ref(), repair.kernel.as_ref()).as_ref(), TUNING.accuracy);
            let half = product(correction.as_ref(), repair.kernel.transpose());
            slack -= compute_zero_part((&half + half.transpose()).as_ref(), self.samples.dims[2]);
            add_product(
                slack.as_mut(),
                1.0,
                repair.orthonormal.as_ref(),
                repair.orthonormal.transpose(),
            );
        }
        (slack, unfolded)
    }
}

impl Slack for Dense<'_> {
    fn compute_hinge(&mut self, point: &[f64], level: f64, shift: View) -> Option<Hinge> {
        let (mut slack, unfolded) = self.build_matrices(point);
        add_product(slack.as_mut(), -1.0, shift, shift.transpose());
        let mut hinge = Hinge::new(&compute_spectrum(slack.as_ref())?, level);
        let mut weight = outer_square(hinge.excess.as_ref());
        if let Some(repair) = self.repair {
            let adjoint = repair.compute_adjoint(hinge.excess.as_ref(), TUNING.accuracy);
            add_product(weight.as_mut(), -1.0, adjoint.as_ref(), repair.kernel.transpose());
            add_product(weight.as_mut(), -1.0, repair.kernel.as_ref(), adjoint.transpose());
        }
        let by_tensor = |entry: usize| {
            2.0 * dot(
                weight.col_as_slice(self.samples.get_pair_index(entry)),
                unfolded.col_as_slice(self.samples.positions[entry][0]),
            )
        };
        let by_zero = flatten(compute_zero_part(weight.as_ref(), self.samples.dims[2]).as_ref());
        hinge.gradient = (0..self.samples.len())
            .map(by_tensor)
            .chain(by_zero.iter().map(|entry| -0.5 * entry))
            .collect();
        Some(hinge)
    }

    fn compute_least_eigenvalue(&mut self, point: &[f64]) -> f64 {
        min_eigenvalue(self.build_matrices(point).0.as_ref())
    }

    fn build_solution(&self, point: &[f64]) -> DualSolution {
        let (tensor, zero) = point.split_at(self.samples.len());
        DualSolution::from_zero_part(tensor.to_vec(), view(zero, self.samples.pair_count()))
    }
}
