//! S with B = θ·TᵀT + Σ ppᵀ over a few vectors p, for sides at which S is too large to decompose.
//!
//! A point is T, then θ divided by its scale, then the vectors p. A point that ends after T has no
//! B but the repair.

use super::operator::{
    Lane, Operator, Panel, Sheet, WIDTH, add_partial_transposes, compute_transposed_gradient,
    pack_panels, unpack_panels,
};
use super::repair::Repair;
use super::subspace::Subspace;
use super::{DualSolution, Hinge, Slack};
use crate::Control;
use crate::complete::fit::{Factors, Samples};
use rayon::prelude::*;
use soscert_linalg::{Matrix, View, add_product, dot, flatten, norm, product, view};

tuning! {
    /// θ moves n₁ eigenvalues at once, so it is scaled by this relative to the other parameters.
    theta_scale: f64 = 0.1,
    /// The degree of the filter that follows each step, which starts from the previous Ritz
    /// vectors.
    step_degree: usize = 10,
    /// The degree of a filter that starts from random vectors.
    initial_degree: usize = 24,
    /// The repair is solved to about single precision.
    accuracy: f64 = 1e-4,
    /// Vectors p are added this many at a time.
    square_increment: usize = 8,
    /// The maximum number of vectors p. Each costs two products of side n.
    max_squares: usize = 48,
    /// The subspace starts with this many panels and grows by as many, one for each of two threads.
    panel_increment: usize = 2,
    /// The maximum number of panels, which bounds the cost of a filter.
    max_panels: usize = 6,
    /// It grows when fewer than this many of its vectors lie above the level, and never past one
    /// part in this of the side.
    guard_vectors: usize = 4,
    /// The maximum number of filters for the least eigenvalue.
    max_refinements: usize = 12,
    /// The least eigenvalue has converged if it moves by less than this fraction of its magnitude,
    /// plus `absolute_tolerance`.
    relative_tolerance: f64 = 0.01,
    /// That magnitude is taken as at most this, so that a large eigenvalue is still accurate.
    max_tolerance_scale: f64 = 0.05,
    /// The absolute part of that tolerance, for an eigenvalue near zero.
    absolute_tolerance: f64 = 1e-5,
    /// The hinge may be off by this fraction, since the subspace lags behind the point.
    inaccuracy: f64 = 0.2,
}

pub struct Factored<'a> {
    samples: &'a Samples,
    kernel: Option<(&'a Factors, &'a Repair<'a>)>,
    /// The entries of each x slice, in the order of their pairs.
    slices: Vec<Vec<u32>>,
    subspace: Subspace,
    /// The maximum number of vectors p.
    pub max_squares: usize,
}

impl<'a> Factored<'a> {
    /// The side of S must be at least this, to hold the subspace.
    pub const MIN_SIDE: usize = 8 * WIDTH;

    /// S with no kernel imposed.
    pub fn new(samples: &'a Samples, control: &Control) -> Self {
        let mut slices = samples.slices[0].clone();
        slices.iter_mut().for_each(|entries| {
            entries.sort_by_key(|&entry| samples.get_pair_index(entry as usize))
        });
        Self {
            samples,
            kernel: None,
            slices,
            subspace: Subspace::new(
                samples.pair_count(),
                TUNING.panel_increment,
                control.create_rng(2),
            ),
            max_squares: TUNING.max_squares,
        }
    }

    /// S repaired to have a kernel, which is then moved to the eigenvalue 1.
    pub(super) fn with_repair(
        samples: &'a Samples,
        factors: &'a Factors,
        repair: &'a Repair,
        control: &Control,
    ) -> Self {
        Self { kernel: Some((factors, repair)), ..Self::new(samples, control) }
    }

    /// The point of a dual solution.
    pub fn pack_point(start: &DualSolution) -> Vec<f64> {
        [
            start.tensor.clone(),
            vec![start.theta / TUNING.theta_scale],
            flatten(start.squares.as_ref()),
        ]
        .concat()
    }

    fn unpack_point<'p>(&self, point: &'p [f64]) -> (&'p [f64], f64, &'p [f64]) {
        let (tensor, rest) = point.split_at(self.samples.len());
        rest.split_first().map_or((tensor, 0.0, rest), |(theta, squares)| {
            (tensor, theta * TUNING.theta_scale, squares)
        })
    }

    pub(super) fn build_operator(&self, point: &[f64]) -> Operator {
        let samples = self.samples;
        let (tensor, theta, squares) = self.unpack_point(point);
        let mut sheets = if theta == 0.0 {
            Vec::new()
        } else {
            Sheet::from_slices(samples, &self.slices, -theta, tensor)
        };
        sheets.extend(
            squares
                .chunks(samples.pair_count())
                .map(|square| Sheet::from_dense(samples.dims, -1.0, square)),
        );
        let entry = |entry: usize| {
            (
                samples.positions[entry][0] as u32,
                samples.get_pair_index(entry) as u32,
                tensor[entry] as f32,
            )
        };
        let entries = (0..samples.len()).map(entry).collect();
        let mut operator = Operator {
            dims: samples.dims,
            tensor_weight: (theta - 1.0) as f32,
            tensor: entries,
            outer: Vec::new(),
            sheets,
            repairs: Vec::new(),
        };
        let squares = view(squares, samples.pair_count());
        operator.add_outer(1.0, squares, squares);
        if let Some((factors, repair)) = self.kernel {
            let l = repair.compute_correction(samples, tensor, theta, squares, TUNING.accuracy);
            let q = repair.kernel.as_ref();
            operator.add_outer(1.0, l.as_ref(), q);
            operator.add_outer(1.0, q, l.as_ref());
            operator.add_outer(1.0, repair.orthonormal.as_ref(), repair.orthonormal.as_ref());
            let to_single_precision =
                |vector: Vec<f64>| vector.into_iter().map(|entry| entry as f32).collect();
            let vectors = |i: usize| {
                [l.col_as_slice(i).to_vec(), factors.vector(1, i), factors.vector(2, i)]
                    .map(to_single_precision)
            };
            operator.repairs = (0..factors.rank()).map(vectors).collect();
        }
        operator
    }

    /// Vectors x and signs s such that the hinge changes by −⟨Σ s·xxᵀ, dS⟩, where dS is the change
    /// before repair.
    fn compute_signed_squares(&self, excess: &Matrix) -> (Matrix, Vec<f64>) {
        let mut vectors = flatten(excess.as_ref());
        let mut signs = vec![1.0; excess.ncols()];
        if let Some((factors, repair)) = self.kernel {
            let adjoint = repair.compute_adjoint(excess.as_ref(), TUNING.accuracy);
            for (i, sign) in itertools::iproduct!(0..factors.rank(), [1.0, -1.0]) {
                // −Λqᵀ − qΛᵀ is a difference of two squares. Balancing Λ against q avoids
                // cancellation.
                let balance = (norm(adjoint.col_as_slice(i)).max(1e-30) / 2.0).sqrt();
                let pairs = adjoint.col_as_slice(i).iter().zip(repair.kernel.col_as_slice(i));
                vectors.extend(
                    pairs.map(|(adjoint, q)| adjoint / (2.0 * balance) - sign * balance * q),
                );
                signs.push(sign);
            }
        }
        (view(&vectors, excess.nrows()).to_owned(), signs)
    }

    fn compute_gradient(&self, point: &[f64], excess: &Matrix) -> Vec<f64> {
        let samples = self.samples;
        let (tensor, theta, squares) = self.unpack_point(point);
        let (vectors, signs) = self.compute_signed_squares(excess);
        let count = signs.len();
        let by_pair = vectors.transpose().to_owned();
        // T·G and T·G^Γ on the observed positions, for G = Σ s·xxᵀ.
        let mut by_x = Matrix::zeros(count, samples.dims[0]);
        for (entry, &value) in tensor.iter().enumerate() {
            soscert_linalg::add_scaled(
                by_x.col_as_slice_mut(samples.positions[entry][0]),
                value,
                by_pair.col_as_slice(samples.get_pair_index(entry)),
            );
        }
        let by_x = Matrix::from_fn(count, samples.dims[0], |k, a| by_x[(k, a)] * signs[k]);
        let direct_part = |entry: usize| {
            dot(
                by_x.col_as_slice(samples.positions[entry][0]),
                by_pair.col_as_slice(samples.get_pair_index(entry)),
            )
        };
        let direct_part: Vec<f64> = (0..samples.len()).map(direct_part).collect();
        if point.len() == tensor.len() {
            return direct_part.iter().map(|entry| 2.0 * entry).collect();
        }
        let weights =
            |signs: &[f64]| Lane::from_fn(|k| signs.get(k).map_or(0.0, |&sign| sign as f32));
        let signed: Vec<(Panel, Lane)> = pack_panels(vectors.as_ref())
            .into_iter()
            .zip(signs.chunks(WIDTH).map(weights))
            .collect();
        let of_slice = |sheet: &Sheet| -> Vec<Vec<f64>> {
            signed
                .iter()
                .map(|(panel, weights)| compute_transposed_gradient(sheet, panel, weights))
                .collect()
        };
        let parts: Vec<_> = Sheet::from_slices(samples, &self.slices, 1.0, tensor)
            .par_iter()
            .map(of_slice)
            .collect();
        let mut transposed_part = vec![0.0; samples.len()];
        for (entries, parts) in self.slices.iter().zip(parts) {
            parts
                .iter()
                .flat_map(|part| entries.iter().zip(part))
                .for_each(|(&entry, value)| transposed_part[entry as usize] += value);
        }
        let mut gradient: Vec<f64> = direct_part
            .iter()
            .zip(&transposed_part)
            .map(|(direct_part, transposed_part)| {
                2.0 * ((1.0 - theta) * direct_part + theta * transposed_part)
            })
            .collect();
        gradient
            .push(TUNING.theta_scale * (dot(tensor, &transposed_part) - dot(tensor, &direct_part)));

        if !squares.is_empty() {
            let squares = view(squares, samples.pair_count());
            let sheets: Vec<Sheet> = (0..count)
                .map(|k| Sheet::from_dense(samples.dims, 2.0 * signs[k], vectors.col_as_slice(k)))
                .collect();
            let apply_sheets = |panel: &Panel| {
                let mut image = vec![Lane::ZERO; panel.len()];
                add_partial_transposes(&mut image, &sheets, panel, samples.dims[2]);
                image
            };
            let mut by_squares = unpack_panels(
                &pack_panels(squares).par_iter().map(apply_sheets).collect::<Vec<_>>(),
            )
            .subcols(0, squares.ncols())
            .to_owned();
            let overlaps = product(by_pair.as_ref(), squares);
            let overlaps =
                Matrix::from_fn(count, squares.ncols(), |k, j| overlaps[(k, j)] * signs[k]);
            add_product(by_squares.as_mut(), -2.0, vectors.as_ref(), overlaps.as_ref());
            gradient.extend(flatten(by_squares.as_ref()));
        }
        gradient
    }

    fn refine_subspace(&mut self, operator: &Operator) -> Option<()> {
        let degree = if self.subspace.ritz.values.is_empty() {
            TUNING.initial_degree
        } else {
            TUNING.step_degree
        };
        self.subspace.refine_vectors(operator, degree)
    }
}

impl Slack for Factored<'_> {
    fn compute_hinge(&mut self, point: &[f64], level: f64, shift: View) -> Option<Hinge> {
        let mut operator = self.build_operator(point);
        operator.add_outer(-1.0, shift, shift);
        self.refine_subspace(&operator)?;
        // Eigenvectors beyond the subspace are missed, so it grows while nearly all of it is below
        // the level.
        let size = self.subspace.ritz.values.len();
        if self.subspace.ritz.values[size - TUNING.guard_vectors] < level
            && size
                < (TUNING.max_panels * WIDTH).min(self.samples.pair_count() / TUNING.guard_vectors)
        {
            self.subspace.add_panels(TUNING.panel_increment);
            self.subspace.refine_vectors(&operator, TUNING.initial_degree)?;
        }
        let mut hinge = Hinge::new(&self.subspace.ritz, level);
        hinge.gradient = self.compute_gradient(point, &hinge.excess);
        Some(hinge)
    }

    fn compute_least_eigenvalue(&mut self, point: &[f64]) -> f64 {
        let operator = self.build_operator(point);
        let mut previous = f64::INFINITY;
        for _ in 0..TUNING.max_refinements {
            let Some(min_eigenvalue) =
                self.refine_subspace(&operator).map(|()| self.subspace.ritz.values[0])
            else {
                break;
            };
            if previous - min_eigenvalue
                < TUNING.relative_tolerance * min_eigenvalue.abs().min(TUNING.max_tolerance_scale)
                    + TUNING.absolute_tolerance
            {
                return min_eigenvalue;
            }
            previous = min_eigenvalue;
        }
        if previous.is_finite() { previous } else { f64::NEG_INFINITY }
    }

    fn build_solution(&self, point: &[f64]) -> DualSolution {
        let (tensor, theta, squares) = self.unpack_point(point);
        DualSolution {
            tensor: tensor.to_vec(),
            theta,
            squares: view(squares, self.samples.pair_count()).to_owned(),
        }
    }

    fn add_parameters(&mut self, point: &mut Vec<f64>, hinge: &Hinge) -> bool {
        let square_count = self.unpack_point(point).2.len() / self.samples.pair_count();
        let added = TUNING
            .square_increment
            .min(hinge.excess.ncols())
            .min(self.max_squares.saturating_sub(square_count));
        if added == 0 || point.len() == self.samples.len() {
            return false;
        }
        point.extend(flatten(hinge.excess.subcols(0, added)));
        true
    }

    fn inaccuracy(&self) -> f64 {
        TUNING.inaccuracy
    }
}
