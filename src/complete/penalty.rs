//! Choosing the penalty of the noisy program on held-back observations.

use crate::complete::Task;
use crate::complete::fit::{
    Factors, FitBudget, Samples, find_best_atom, minimise_penalised, tighten_tolerance,
};
use crate::control::{Random, Timeout};
use crate::exact::number::{power_of_two, round_to_digits, to_exact_rational};
use crate::impute::{Data, FOLDS_PER_ROUND};
use crate::model::{Rational, to_float};
use crate::{Control, Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use soscert_algebra::exact::Round;

tuning! {
    /// Folds are added until this many entries have been held back, which reduces the variance of
    /// their error.
    target_holdout_entries: usize = 1200,
    /// There are at least this many, so that no choice rests on the local optimum of one fit.
    min_folds: usize = 2,
    /// Each penalty that is tried is this fraction of the one before, whose fit is then a good
    /// start.
    penalty_ratio: f64 = 0.6,
    /// The maximum number of penalties. The last is 1e-9 of the first, because data may vary little
    /// about a large mean.
    max_penalties: i32 = 40,
    /// The path to a given penalty takes this many steps at once, since its fits are only starts.
    stride: usize = 2,
    /// The path starts from at least this, so that its penalties are positive whatever the data.
    min_correlation: f64 = 1e-6,
    /// With too few entries to hold any back, the penalty is this fraction of the one that makes
    /// the fit zero.
    default_penalty: f64 = 0.1,
    /// The multiplications allowed for the fits of all folds, times the limit factor.
    work_budget: f64 = 2e10,
    /// One penalty may use the remaining work divided by this, so that later penalties have a
    /// budget.
    work_divisor: f64 = 3.0,
    /// The tolerance of the fits on the path. They only rank the penalties, so it is loose.
    tolerance: f64 = 2e-3,
    /// A smaller penalty is harder to fit and to certify, so it must leave less than this fraction
    /// of the error.
    max_error_ratio: f64 = 0.99,
    /// The path ends below this fraction of the best penalty, so that one poor step does not end
    /// it.
    stop_penalty_ratio: f64 = 0.5,
}

struct Fold {
    training: Samples,
    holdout: Samples,
    fit: Factors,
    random: Random,
    /// The multiplications that are left.
    work: f64,
}

impl Fold {
    /// Fits for a penalty, and returns the squared error on the held-back entries.
    fn fit_and_score(&mut self, penalty: f64, control: &Control) -> Result<f64> {
        let tolerance = tighten_tolerance(TUNING.tolerance, &self.training, &self.fit, penalty);
        let work_budget = self.work / TUNING.work_divisor;
        let training_fraction = 1.0 - 1.0 / FOLDS_PER_ROUND as f64;
        let mut effort = FitBudget { tolerance, work: work_budget };
        // Noise has a norm that grows with the root of the number of entries, and the penalty must
        // grow with it.
        minimise_penalised(
            &self.training,
            &mut self.fit,
            penalty * training_fraction.sqrt(),
            &mut effort,
            &mut self.random,
            control,
        )?;
        self.work -= work_budget - effort.work;
        Ok(self.fit.compute_misfit(&self.holdout).powi(2))
    }
}

fn build_folds(task: &Task, data: Data) -> Vec<Fold> {
    let Task { samples, control, .. } = task;
    if samples.dims[1] < 2 || samples.len() < 2 * FOLDS_PER_ROUND {
        return Vec::new();
    }
    let count = (TUNING.target_holdout_entries * FOLDS_PER_ROUND)
        .div_ceil(samples.len())
        .clamp(TUNING.min_folds, FOLDS_PER_ROUND);
    let fold = |(fold_index, is_holdout): (usize, &Vec<bool>)| Fold {
        training: samples.filter_entries(|entry| !is_holdout[entry]),
        holdout: samples.filter_entries(|entry| is_holdout[entry]),
        fit: Factors::zero(samples.dims),
        random: control.create_rng(10 + fold_index as u64),
        work: TUNING.work_budget * control.limits.factor as f64 / count as f64,
    };
    data.draw_folds(count, control).iter().enumerate().map(fold).collect()
}

/// Returns the penalties to try, descending from `max_penalty`: the full path, or the path that
/// ends at `given`.
fn build_penalty_path(max_penalty: f64, given: Option<f64>) -> Vec<f64> {
    let steps =
        (1..=TUNING.max_penalties).map(|step| max_penalty * TUNING.penalty_ratio.powi(step));
    given.map_or_else(
        || steps.clone().collect(),
        |given| {
            steps
                .clone()
                .step_by(TUNING.stride)
                .filter(|&penalty| penalty > given)
                .chain([given])
                .collect()
        },
    )
}

/// Returns the `given` penalty, or else the one of least holdout error to three digits, with the
/// fit of one fold.
pub fn choose_penalty(
    task: &Task,
    data: Data,
    given: Option<&Rational>,
    timeout: &Timeout,
) -> Result<(Rational, Factors)> {
    let Task { samples, control, .. } = task;
    let scaled = given.map(|penalty| to_float(&samples.scale_value(penalty)));
    if scaled.is_some_and(|given| !(1e-12..1e12).contains(&given)) {
        return Err(Error::input(
            "the penalty must be positive, and within a factor of 1e12 of the norm of the data",
        ));
    }
    let best_atom = find_best_atom(samples, &samples.values, true, &mut control.create_rng(5));
    let max_penalty = best_atom.correlation.max(TUNING.min_correlation);
    let mut folds = build_folds(task, data);
    let fixed_penalty = scaled.or(folds.is_empty().then_some(TUNING.default_penalty * max_penalty));
    let path = build_penalty_path(max_penalty, fixed_penalty);
    let mut best = (f64::INFINITY, path[0], Factors::zero(samples.dims));
    control.begin_stage("choosing the penalty", path.len());
    for penalty in path {
        let errors = control.report_step().and_then(|()| {
            folds.par_iter_mut().map(|fold| fold.fit_and_score(penalty, control)).collect()
        });
        let Some(errors): Option<Vec<f64>> = timeout.catch(errors)? else { break };
        let error = errors.iter().sum::<f64>();
        if fixed_penalty.is_some() || error < TUNING.max_error_ratio * best.0 {
            best = (error, penalty, folds.first().map_or(best.2, |fold| fold.fit.to_canonical()));
        } else if penalty < TUNING.stop_penalty_ratio * best.1
            || folds.iter().map(|fold| fold.work <= 0.0).contains(&true)
        {
            break;
        }
    }
    let chosen = || {
        round_to_digits(&(to_exact_rational(best.1) * power_of_two(samples.exponent)), 3, Round::Up)
    };
    Ok((given.cloned().unwrap_or_else(chosen), best.2))
}
