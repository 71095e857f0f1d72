//! Least squares with J, by whichever solver of its normal equations costs less.

use super::conjugate::Conjugate;
use super::jacobian::{Gauge, Rows, dot_row};
use super::schur::Schur;
use super::{Factors, Samples};
use crate::Control;
use crate::control::sample_gaussian;
use soscert_linalg::{Lanczos, normalise};

tuning! {
    /// A factorisation of up to this many operations takes milliseconds, and tolerates
    /// ill-conditioning.
    cheap_factorisation_cost: f64 = 4e8,
    /// A solve by conjugate gradients takes as long as this many operations of a factorisation, for
    /// each entry and term.
    conjugate_cost: f64 = 3e3,
    /// The maximum number of entries of the dense part of the normal equations, which then take
    /// half a gigabyte.
    max_dense_entries: f64 = 6e7,
    /// Inverse iteration is within the margin that a proof leaves after this many steps.
    inverse_steps: usize = 24,
    /// After this many steps Lanczos has found an isolated zero to rounding error, at the usual
    /// condition of ten.
    lanczos_steps: usize = 40,
    /// Two projections, each to this accuracy, reach rounding error.
    projection_tolerance: f64 = 1e-8,
}

enum Solver<'a> {
    Factored(Schur),
    Iterative(Conjugate<'a>),
}

/// J at some factors, ready to solve with.
pub struct Jacobian<'a> {
    rows: Rows<'a>,
    solver: Solver<'a>,
}

impl<'a> Jacobian<'a> {
    /// Fails if the equations are seen to be singular.
    pub fn new(samples: &'a Samples, factors: &'a Factors, gauge: Gauge) -> Option<Self> {
        let rows = (factors.rank() > 0).then_some(Rows { samples, factors })?;
        let x_count = rows.get_offset(1) as f64;
        let yz_count = (rows.unknown_count() - rows.get_offset(1)) as f64;
        let work_budget = TUNING
            .cheap_factorisation_cost
            .max(TUNING.conjugate_cost * (samples.len() * factors.rank()) as f64);
        let is_cheap = yz_count * yz_count * (x_count + yz_count / 3.0) <= work_budget
            && yz_count * (yz_count + x_count) <= TUNING.max_dense_entries;
        let solver = match is_cheap {
            true => Solver::Factored(Schur::new(rows, gauge)?),
            false => Solver::Iterative(Conjugate::new(rows, gauge)?),
        };
        Some(Self { rows, solver })
    }

    fn solve(&self, vector: &mut [f64], accuracy: f64, gauged: bool) {
        match &self.solver {
            Solver::Factored(schur) => schur.solve(vector),
            Solver::Iterative(conjugate) => conjugate.solve(vector, accuracy, gauged),
        }
    }

    /// A step whose image under J is nearest to these values on the observed positions, to at least
    /// this accuracy.
    pub fn solve_least_squares(&self, entries: &[f64], accuracy: f64) -> Vec<f64> {
        let mut step = self.rows.multiply_transpose(entries);
        self.solve(&mut step, accuracy, false);
        step
    }

    /// Moves a tensor on the observed positions as little as possible, so that JᵀT = `scale`·g,
    /// where g = (U, V, W).
    pub fn project(&self, tensor: &mut [f64], scale: f64) {
        let mut step = self.rows.multiply_transpose(tensor);
        let target = self.rows.factors.rows.iter().flatten();
        step.iter_mut().zip(target).for_each(|(entry, target)| *entry -= scale * target);
        self.solve(&mut step, TUNING.projection_tolerance, true);
        self.rows.for_each_row(0..tensor.len(), |entry, offsets, derivatives| {
            tensor[entry] -= dot_row(offsets, derivatives, &step)
        });
    }

    /// The least eigenvalue of JᵀJ and its gauge, slightly too high.
    pub fn estimate_least_eigenvalue(&self, control: &Control) -> f64 {
        let mut vector = sample_gaussian(&mut control.create_rng(1), self.rows.unknown_count());
        match &self.solver {
            Solver::Factored(schur) => (0..TUNING.inverse_steps).fold(0.0, |_, _| {
                schur.solve(&mut vector);
                normalise(&mut vector).recip()
            }),
            Solver::Iterative(conjugate) => {
                let mut lanczos = Lanczos::new(vector);
                while lanczos.step_count() < TUNING.lanczos_steps
                    && lanczos.advance(conjugate.apply(lanczos.vector(), true))
                {}
                lanczos.extreme_ritz_values()[0]
            }
        }
    }
}
