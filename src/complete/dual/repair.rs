//! The least change of Z that gives S the kernel Q.
//!
//! It is Z(L) = B − B^Γ for B = LQᵀ + QLᵀ, where L solves Z(L)Q = D. That operator is symmetric and
//! semidefinite, and D lies in its range when T meets the tangent conditions, so conjugate
//! gradients find L.

use crate::complete::fit::{Factors, Samples};
use soscert_linalg::{
    Cholesky, Matrix, View, add_product, add_scaled, dot, flatten, product, view, view_mut,
};

tuning! {
    /// The maximum number of steps. Nearly parallel factors need hundreds, and others about ten.
    max_steps: usize = 600,
    /// A squared residual below this is rounding error.
    min_residual_square: f64 = 1e-30,
    /// Once the part of the residual outside the range dominates, the iterates diverge. This growth
    /// shows it.
    max_residual_growth: f64 = 1e4,
}

pub struct Repair<'a> {
    factors: &'a Factors,
    /// Q.
    pub kernel: Matrix,
    /// An orthonormal basis of Q's span.
    pub orthonormal: Matrix,
    /// (QᵀQ)⁻¹, which inverts the operator away from V and W.
    preconditioner: Matrix,
}

impl<'a> Repair<'a> {
    pub fn new(factors: &'a Factors) -> Option<Self> {
        let kernel = factors.build_kernel();
        let gram = Cholesky::new(product(kernel.transpose(), kernel.as_ref()))?;
        let mut orthonormal = kernel.clone();
        gram.solve_lower(orthonormal.transpose_mut());
        Some(Self { factors, kernel, orthonormal, preconditioner: gram.inverse() })
    }

    /// (B − B^Γ)Q for B = left·rightᵀ. It uses (l rᵀ)^Γ (v ⊗ w) = (L w) ⊗ (Rᵀ v).
    pub fn apply_zero_part_to_kernel(&self, left: View, right: View) -> Matrix {
        let [_, n2, n3] = self.factors.dims;
        let count = left.ncols();
        let mut image = product(left, product(right.transpose(), self.kernel.as_ref()).as_ref());
        if count == 0 {
            return image;
        }
        let left = flatten(left);
        let right = flatten(right);
        let with_w = product(view(&left, n3).transpose(), self.factors.matrix(2));
        let mut with_v = Matrix::zeros(n3 * count, self.factors.rank());
        for (k, column) in right.chunks(n2 * n3).enumerate() {
            add_product(
                with_v.subrows_mut(k * n3, n3),
                1.0,
                view(column, n3),
                self.factors.matrix(1),
            );
        }
        for i in 0..self.factors.rank() {
            let z = view(with_v.col_as_slice(i), n3);
            let y = view(with_w.col_as_slice(i), n2);
            add_product(view_mut(image.col_as_slice_mut(i), n3), -1.0, z, y.transpose());
        }
        image
    }

    /// L with Z(L)Q = `target`, to this relative accuracy or as near as rounding allows.
    pub fn solve(&self, target: View, accuracy: f64) -> Matrix {
        let pairs = target.nrows();
        let q = flatten(self.kernel.as_ref());
        let apply = |l: &[f64]| {
            let left = [l, &q].concat();
            let right = [&q, l].concat();
            flatten(
                self.apply_zero_part_to_kernel(view(&left, pairs), view(&right, pairs)).as_ref(),
            )
        };
        let precondition = |residual: &[f64]| {
            flatten(product(view(residual, pairs), self.preconditioner.as_ref()).as_ref())
        };
        let mut residual = flatten(target);
        let mut solution = vec![0.0; residual.len()];
        let mut direction = precondition(&residual);
        let mut residual_square = dot(&residual, &direction);
        let threshold = (residual_square * accuracy * accuracy).max(TUNING.min_residual_square);
        let mut best = (residual_square, solution.clone());
        for _ in 0..if self.factors.dims[2] == 1 { 0 } else { TUNING.max_steps } {
            if residual_square <= threshold
                || residual_square > TUNING.max_residual_growth * best.0
                || residual_square.is_nan()
            {
                break;
            }
            let image = apply(&direction);
            let step_size = residual_square / dot(&direction, &image);
            add_scaled(&mut solution, step_size, &direction);
            add_scaled(&mut residual, -step_size, &image);
            let mut next = precondition(&residual);
            let previous = std::mem::replace(&mut residual_square, dot(&residual, &next));
            add_scaled(&mut next, residual_square / previous, &direction);
            direction = next;
            if residual_square < best.0 {
                best = (residual_square, solution.clone());
            }
        }
        view(&best.1, pairs).to_owned()
    }

    /// Adds θ(TᵀT − (TᵀT)^Γ)q for one term. The second part is Σₐ (Tₐw) ⊗ (Tₐᵀv), over the slices
    /// Tₐ of x.
    fn add_theta_part(
        &self,
        image: &mut [f64],
        term: usize,
        samples: &Samples,
        tensor: &[f64],
        theta: f64,
    ) {
        let [n1, n2, n3] = samples.dims;
        let [v, w] = [1, 2].map(|role| self.factors.vector(role, term));
        let mut along_x = vec![0.0; n1];
        let mut along_y = Matrix::zeros(n2, n1);
        let mut along_z = Matrix::zeros(n3, n1);
        for (&[a, b, c], value) in samples.positions.iter().zip(tensor) {
            along_x[a] += value * v[b] * w[c];
            along_y[(b, a)] += value * w[c];
            along_z[(c, a)] += value * v[b];
        }
        for (&[a, b, c], value) in samples.positions.iter().zip(tensor) {
            image[b * n3 + c] += theta * value * along_x[a];
        }
        add_product(view_mut(image, n3), -theta, along_z.as_ref(), along_y.transpose());
    }

    /// L for the S of a dual solution.
    pub fn compute_correction(
        &self,
        samples: &Samples,
        tensor: &[f64],
        theta: f64,
        squares: View,
        accuracy: f64,
    ) -> Matrix {
        let mut image = &self.kernel + self.apply_zero_part_to_kernel(squares, squares);
        if theta != 0.0 {
            (0..image.ncols()).for_each(|i| {
                self.add_theta_part(image.col_as_slice_mut(i), i, samples, tensor, theta)
            });
        }
        for (entry, value) in tensor.iter().enumerate() {
            let pair = samples.get_pair_index(entry);
            let u = self.factors.row(0, samples.positions[entry][0]);
            u.iter().enumerate().for_each(|(i, u)| image[(pair, i)] -= value * u);
        }
        self.solve((-image).as_ref(), accuracy)
    }

    /// Λ such that G − ΛQᵀ − QΛᵀ does to an unrepaired change of S what G = excess·excessᵀ does to
    /// the repaired one.
    pub fn compute_adjoint(&self, excess: View, accuracy: f64) -> Matrix {
        self.solve(self.apply_zero_part_to_kernel(excess, excess).as_ref(), accuracy)
    }
}
