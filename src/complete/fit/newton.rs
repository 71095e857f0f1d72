//! Levenberg–Marquardt, which takes a fit that is near to rounding error in a few steps.

use super::jacobian::Gauge;
use super::normal::Jacobian;
use super::{Factors, Samples};
use crate::{Control, Result};
use soscert_linalg::norm;

tuning! {
    /// The first damping, as a fraction of the misfit. A start from alternating least squares needs
    /// little.
    initial_damping: f64 = 0.01,
    /// The damping is multiplied by this after a step that lowers the misfit, to approach
    /// Gauss–Newton.
    success_damping_factor: f64 = 1.0 / 3.0,
    /// The damping is multiplied by this after a step that does not, to shorten the next.
    failure_damping_factor: f64 = 10.0,
    /// The damping is multiplied by this if the equations are singular, to make them definite.
    singular_damping_factor: f64 = 100.0,
    /// The misfit counts as at least this fraction of the least weight, so that the damping still
    /// fixes the gauge.
    min_damping: f64 = 1e-9,
    /// A step that keeps more than this fraction of the misfit is a stall.
    stall_ratio: f64 = 0.99,
    /// This many consecutive stalls end the fit. One stall does below `max_rounding_misfit`.
    max_stalls: usize = 3,
    /// The misfit that rounding always leaves, for data of norm 1.
    min_rounding_misfit: f64 = 1e-15,
    /// The misfit that rounding may leave, for data of norm 1.
    max_rounding_misfit: f64 = 1e-13,
    /// A step is solved to about the misfit, which keeps convergence quadratic, but to no less than
    /// this.
    min_step_tolerance: f64 = 1e-7,
    /// A step is solved to at most this, so that it is useful while the misfit is large.
    max_step_tolerance: f64 = 1e-2,
}

/// Lowers the misfit until it reaches rounding error or stalls, and returns it.
pub fn refine_fit(
    samples: &Samples,
    factors: &mut Factors,
    max_steps: usize,
    control: &Control,
) -> Result<f64> {
    let mut residual = factors.compute_residual(samples);
    let mut misfit = norm(&residual);
    let mut damping_factor = TUNING.initial_damping;
    let mut stall_count = 0;
    let sampling_scale = samples.observed_fraction().sqrt();
    for _ in 0..max_steps {
        control.check()?;
        if misfit < TUNING.min_rounding_misfit || stall_count >= TUNING.max_stalls {
            break;
        }
        let min_weight = factors.weights.iter().copied().fold(f64::INFINITY, f64::min);
        let damping = damping_factor * sampling_scale * misfit.max(TUNING.min_damping * min_weight);
        let Some(jacobian) = Jacobian::new(samples, factors, Gauge::Damped(damping)) else {
            damping_factor *= TUNING.singular_damping_factor;
            stall_count += 1;
            continue;
        };
        let mut step = jacobian
            .solve_least_squares(
                &residual,
                misfit.clamp(TUNING.min_step_tolerance, TUNING.max_step_tolerance),
            )
            .into_iter();
        let mut trial = factors.clone();
        for role in 0..samples.mode_count() {
            let changes = step.by_ref().zip(factors.weights.iter().cycle());
            trial.rows[role]
                .iter_mut()
                .zip(changes)
                .for_each(|(entry, (change, weight))| *entry += change / weight);
            trial.absorb_norms(role);
        }
        let next = trial.compute_residual(samples);
        let new_misfit = norm(&next);
        stall_count = if new_misfit < TUNING.stall_ratio * misfit {
            0
        } else if misfit < TUNING.max_rounding_misfit {
            TUNING.max_stalls
        } else {
            stall_count + 1
        };
        if new_misfit < misfit {
            (*factors, residual, misfit) = (trial, next, new_misfit);
            damping_factor *= TUNING.success_damping_factor;
        } else {
            damping_factor *= TUNING.failure_damping_factor;
        }
    }
    Ok(misfit)
}
