//! Minimising ½‖residual‖² + λ·Σλᵢ over sums of any number of terms.
//!
//! This is a convex problem. A fit is optimal when no rank-one tensor correlates with its residual
//! by more than λ, so terms that do are added, and terms that shrink to nothing are dropped.

use super::{Factors, Ridge, Samples, find_best_atom, run_alternating_least_squares};
use crate::control::Random;
use crate::{Control, Result};
use soscert_linalg::{add_scaled, dot};

tuning! {
    /// No fit has more terms than this, because a sweep's work grows with the cube of their number.
    max_terms: usize = 160,
    /// The sweeps in a round, which share its tolerance. They are few, since new terms will move
    /// the fit again.
    sweeps: usize = 12,
    /// A round looks for at least this many new terms, because one search may miss the strongest.
    min_tries: usize = 2,
    /// It looks for one more for each this many that it has, so that a high rank takes few rounds.
    terms_per_try: usize = 4,
    /// The multiplications for each entry in the search for one term.
    search_work: f64 = 600.0,
    /// In a sweep, an entry costs as much as if the rank were this much higher, for reading its
    /// factors.
    entry_overhead: f64 = 60.0,
    /// In a sweep, a slice costs as much as if the rank were this much higher, for setting up its
    /// system.
    slice_overhead: f64 = 200.0,
    /// A term is dropped if its fraction of the total weight is below this times the tolerance.
    negligible_weight: f64 = 0.01,
    /// A tolerance is tightened once the objective is over this many times its value without the
    /// largest term's penalty.
    tightening_factor: f64 = 3.0,
    /// It keeps at least this fraction of itself, so that doubles can still meet it.
    min_tightening: f64 = 1e-8,
}

/// The tolerance and the work budget of a fit. Work is counted rather than timed, so that results
/// are reproducible.
#[derive(Clone, Copy, Debug)]
pub struct FitBudget {
    /// A round that gains less than this fraction of the objective is the last.
    pub tolerance: f64,
    /// The multiplications that are left. The fit lowers this as it goes.
    pub work: f64,
}

/// Improves a fit, which may be zero or come from another penalty.
pub fn minimise_penalised(
    samples: &Samples,
    factors: &mut Factors,
    penalty: f64,
    effort: &mut FitBudget,
    random: &mut Random,
    control: &Control,
) -> Result<()> {
    let ridge = Ridge {
        penalty,
        sweeps: TUNING.sweeps,
        tolerance: effort.tolerance / TUNING.sweeps as f64,
    };
    let entries = samples.len() as f64;
    let slices = samples.dims.iter().sum::<usize>() as f64;
    let mut objective = f64::INFINITY;
    while effort.work > 0.0 {
        let mut residual = factors.compute_residual(samples);
        let mut terms: Vec<_> = factors.terms().collect();
        let tries = (TUNING.min_tries + factors.rank() / TUNING.terms_per_try)
            .min(TUNING.max_terms - factors.rank());
        for try_index in 0..tries {
            let atom = find_best_atom(samples, &residual, try_index == 0, random);
            let weight = (atom.correlation - penalty) / dot(&atom.entries, &atom.entries);
            if atom.correlation > penalty * (1.0 + effort.tolerance.sqrt()) {
                add_scaled(&mut residual, -weight, &atom.entries);
                terms.push((weight, atom.vectors));
            }
        }
        *factors = Factors::from_vectors(samples.dims, terms);
        let sweeps = run_alternating_least_squares(samples, factors, ridge, control)? as f64;
        let rank = factors.rank() as f64;
        effort.work -= entries * TUNING.search_work * tries as f64
            + sweeps
                * rank
                * (3.0 * entries * (rank + TUNING.entry_overhead)
                    + slices * rank * (rank + TUNING.slice_overhead));
        let negligible = TUNING.negligible_weight * effort.tolerance * factors.total_weight();
        *factors = factors.filter_terms(|i| factors.weights[i] > negligible);
        if samples.is_matrix() {
            *factors = factors.to_canonical();
        }
        let new_objective = factors.compute_objective(samples, penalty);
        if new_objective >= objective * (1.0 - effort.tolerance) {
            break;
        }
        objective = new_objective;
    }
    Ok(())
}

/// Returns `tolerance`, tightened if most of the objective of `fit` is the `penalty` on one term,
/// such as the data's mean.
pub fn tighten_tolerance(tolerance: f64, samples: &Samples, fit: &Factors, penalty: f64) -> f64 {
    let objective = fit.compute_objective(samples, penalty);
    let remaining_fraction = 1.0
        - penalty * fit.weights.iter().copied().fold(0.0, f64::max)
            / objective.max(f64::MIN_POSITIVE);
    tolerance * (TUNING.tightening_factor * remaining_fraction).clamp(TUNING.min_tightening, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::complete::{Observations, Task};

    #[test]
    fn zero_data_end_the_fit_at_once() {
        let zeros = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
            .map(|position| (position, Default::default()));
        let statement = Observations::new([2; 3], zeros).unwrap().statement(4);
        let control = Control::default();
        let samples = Task::new(&statement, &control).unwrap().samples;
        let mut fit = Factors::zero(samples.dims);
        let mut effort =
            FitBudget { tolerance: tighten_tolerance(1e-3, &samples, &fit, 1e-8), work: 1e6 };
        minimise_penalised(
            &samples,
            &mut fit,
            1e-8,
            &mut effort,
            &mut control.create_rng(0),
            &control,
        )
        .unwrap();
        assert!(effort.work > 9e5, "{effort:?}");
    }
}
