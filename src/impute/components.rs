//! A given number of rank-one terms that describe the data, for a person to read.

use super::entries::Entries;
use super::outliers::find_outliers;
use super::preparation::Data;
use super::terms::{Prior, Terms};
use super::units::Units;
use crate::control::Timeout;
use crate::{Control, Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use soscert_linalg::{Matrix, dot, normalise};

tuning! {
    /// The fit is the best of this many random starts.
    start_count: usize = 8,
    /// The starts are compared after this many sweeps.
    trial_sweeps: usize = 40,
    /// The maximum number of sweeps that follow.
    max_sweeps: usize = 1500,
    /// The fraction of the objective that a sweep must gain.
    tolerance: f64 = 1e-10,
    /// The ridge, times the mean square of the misfit. It keeps terms from growing to cancel, and
    /// vanishes for exact data.
    ridge: f64 = 1.0,
    /// After k gains in a row the momentum is k/(k + this), as in Nesterov's method.
    inertia: f64 = 3.0,
}

/// Alternating least squares with momentum. Returns the misfit's mean square.
fn run_alternating_least_squares(
    entries: &Entries,
    terms: &mut Terms,
    sweeps: usize,
    timeout: &Timeout,
    control: &Control,
) -> Result<f64> {
    let rank = terms.rank;
    let count = entries.len() as f64;
    let roots = vec![1.0; entries.len()];
    // This is the likelihood with the noise's variance at its best, and the prior that gives the
    // ridge.
    let measure = |terms: &Terms| {
        let residual = terms.compute_residual(entries);
        let size = terms.factors.iter().map(|rows| dot(rows, rows)).sum::<f64>();
        let misfit = (dot(&residual, &residual) / count).max(f64::EPSILON.powi(2));
        (misfit, misfit.ln() + TUNING.ridge * size / count)
    };
    let (mut misfit, mut objective) = measure(terms);
    let mut start = terms.clone();
    let mut success_count = 0.0;
    for sweep in 0..sweeps {
        if sweep > 0 && timeout.catch(control.report_step())?.is_none() {
            break;
        }
        let precision =
            Matrix::from_fn(rank, rank, |i, j| if i == j { TUNING.ridge * misfit } else { 0.0 });
        let prior = Prior { precision, weighted_mean: vec![0.0; rank] };
        (0..entries.order())
            .for_each(|axis| start.refit_factor(entries, axis, &roots, &prior, &[]));
        let reached = measure(&start);
        if reached.1 < objective - TUNING.tolerance {
            let previous = std::mem::replace(terms, start.clone());
            let stride = success_count / (success_count + TUNING.inertia);
            let pairs = start.factors.iter_mut().flatten().zip(previous.factors.iter().flatten());
            pairs.for_each(|(entry, old)| *entry += stride * (*entry - old));
            ((misfit, objective), success_count) = (reached, success_count + 1.0);
        } else if success_count > 1.0 {
            (start, success_count) = (terms.clone(), 0.0);
        } else {
            break;
        }
    }
    Ok(misfit)
}

/// Returns the `rank` terms that best fit `data` without its outliers, on the occupied slices of
/// its axes that have several.
///
/// It also returns their misfit, as a fraction of the norm of the entries. The result does not
/// depend on the seed.
pub fn fit_components(
    data: Data,
    rank: usize,
    timeout: &Timeout,
    control: &Control,
) -> Result<(Terms, f64)> {
    let control = &Control { seed: 0, ..control.clone() };
    let entries = data.map_occupied_slices().build_entries(data.positions, data.values);
    if entries.order() < 2 {
        return Err(Error::input("a rank needs data with at least two axes"));
    }
    let outliers = find_outliers(&Units::fit(&entries).1);
    let mut entries = entries.select(|entry| outliers.binary_search(&entry).is_err());
    let root = (entries.len() as f64).sqrt();
    let size = normalise(&mut entries.values) / root;
    soscert_linalg::scale(&mut entries.values, root);
    control.begin_stage(
        "fitting the factors",
        TUNING.start_count * TUNING.trial_sweeps + TUNING.max_sweeps,
    );
    let start = |number: usize| {
        let mut terms = Terms::random(
            &entries.lengths,
            rank,
            1.0,
            &mut control.create_rng(500 + number as u64),
        );
        Ok((
            run_alternating_least_squares(
                &entries,
                &mut terms,
                TUNING.trial_sweeps,
                timeout,
                control,
            )?,
            terms,
        ))
    };
    let mut fits: Vec<(f64, Terms)> =
        (0..TUNING.start_count).into_par_iter().map(start).collect::<Result<_>>()?;
    let best =
        fits.iter().position_min_by(|first, second| first.0.total_cmp(&second.0)).unwrap_or(0);
    let mut terms = fits.swap_remove(best).1;
    let misfit =
        run_alternating_least_squares(&entries, &mut terms, TUNING.max_sweeps, timeout, control)?;
    soscert_linalg::scale(&mut terms.factors[0], size);
    Ok((terms, misfit.sqrt()))
}
