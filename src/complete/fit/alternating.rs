//! Alternating least squares with a penalty on the weights.

use super::{Factors, Samples};
use crate::{Control, Result};
use itertools::izip;
use rayon::prelude::*;
use soscert_linalg::{Matrix, add_product, add_scaled, solve_in_place, view};

tuning! {
    /// This fraction of the diagonal is added to the normal equations, so that they are never
    /// singular.
    relative_ridge: f64 = 1e-14,
    /// This is added as well, for a diagonal entry that is zero.
    absolute_ridge: f64 = 1e-30,
    /// A slice costs (its entries + this)·r·(r + `rank_overhead`) operations, as small products
    /// have an overhead.
    entry_overhead: usize = 40,
    /// The overhead in the rank factor of that cost.
    rank_overhead: usize = 8,
    /// A parallel task has at least this many operations.
    min_task_operations: usize = 200_000,
    /// Extrapolation takes a weight to have changed by at most this factor, so that a vanishing
    /// term does not diverge.
    max_weight_growth: f64 = 2.0,
    /// After k consecutive improvements the momentum is k/(k + this), as in Nesterov's method.
    momentum_offset: f64 = 3.0,
}

/// The objective ½‖residual‖² + `penalty`·Σλᵢ, and when to stop lowering it.
#[derive(Clone, Copy, Debug)]
pub struct Ridge {
    pub penalty: f64,
    /// The maximum number of sweeps over the three roles.
    pub sweeps: usize,
    /// A sweep that gains less than this fraction of the objective is the last.
    pub tolerance: f64,
}

/// Refits one role. A weight ‖x‖ is at most (‖x‖²/λ + λ)/2 with equality at the old weight λ, which
/// is a ridge.
fn refit_role(samples: &Samples, factors: &mut Factors, role: usize, penalty: f64) {
    let rank = factors.rank();
    let next_role = (role + 1) % 3;
    let last_role = (role + 2) % 3;
    let mut rows = vec![0.0; factors.rows[role].len()];
    let solve = |(design, normal): &mut (Vec<f64>, Matrix),
                 (row, entries): (&mut [f64], &Vec<u32>)| {
        design.resize(entries.len() * rank, 0.0);
        for (column, &entry) in design.chunks_exact_mut(rank).zip(entries) {
            let position = samples.positions[entry as usize];
            for (product, a, b) in izip!(
                &mut *column,
                factors.row(next_role, position[next_role]),
                factors.row(last_role, position[last_role])
            ) {
                *product = a * b;
            }
            add_scaled(row, samples.values[entry as usize], column);
        }
        normal.fill(0.0);
        add_product(normal.as_mut(), 1.0, view(design, rank), view(design, rank).transpose());
        for (i, weight) in factors.weights.iter().enumerate() {
            normal[(i, i)] +=
                TUNING.relative_ridge * normal[(i, i)] + penalty / weight + TUNING.absolute_ridge;
        }
        if solve_in_place(normal.as_mut(), row).is_none() {
            row.fill(0.0);
        }
    };
    let per_slice = (samples.len() / samples.dims[role] + TUNING.entry_overhead)
        * rank
        * (rank + TUNING.rank_overhead);
    rows.par_chunks_mut(rank)
        .zip(&samples.slices[role])
        .with_min_len(TUNING.min_task_operations / per_slice)
        .for_each_init(|| (Vec::new(), Matrix::zeros(rank, rank)), solve);
    factors.rows[role] = rows;
    factors.weights.fill(1.0);
    factors.absorb_norms(role);
}

/// Returns `next` + `momentum`·(`next` − `previous`), with the weights extrapolated geometrically.
fn extrapolate_factors(previous: &Factors, next: &Factors, momentum: f64) -> Factors {
    let mut extrapolated = next.clone();
    for (weight, old) in extrapolated.weights.iter_mut().zip(&previous.weights) {
        *weight *= (*weight / old)
            .clamp(TUNING.max_weight_growth.recip(), TUNING.max_weight_growth)
            .powf(momentum);
    }
    for role in 0..3 {
        extrapolated.rows[role]
            .iter_mut()
            .zip(&previous.rows[role])
            .for_each(|(entry, old)| *entry += momentum * (*entry - old));
        extrapolated.absorb_norms(role);
    }
    extrapolated
}

/// Lowers the objective, with momentum, and returns the number of sweeps made.
pub fn run_alternating_least_squares(
    samples: &Samples,
    factors: &mut Factors,
    ridge: Ridge,
    control: &Control,
) -> Result<usize> {
    if factors.rank() == 0 {
        return Ok(0);
    }
    let mut objective = factors.compute_objective(samples, ridge.penalty);
    let mut start = factors.clone();
    let mut improvement_count = 0.0;
    for sweep in 1..=ridge.sweeps {
        control.check()?;
        (0..3).for_each(|role| refit_role(samples, &mut start, role, ridge.penalty));
        let new_objective = start.compute_objective(samples, ridge.penalty);
        if new_objective < objective {
            let gain = 1.0 - new_objective / objective;
            let extrapolated = extrapolate_factors(
                factors,
                &start,
                improvement_count / (improvement_count + TUNING.momentum_offset),
            );
            *factors = std::mem::replace(&mut start, extrapolated);
            objective = new_objective;
            improvement_count += 1.0;
            if gain < ridge.tolerance {
                return Ok(sweep);
            }
        } else if improvement_count > 1.0 {
            start = factors.clone();
            improvement_count = 0.0;
        } else {
            return Ok(sweep);
        }
    }
    Ok(ridge.sweeps)
}
