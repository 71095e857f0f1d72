//! Making S positive beyond its kernel, by descent on the hinge among the T that meet the tangent
//! conditions.

use super::descent::Descent;
use super::{Hinge, Slack};
use crate::complete::fit::{Jacobian, Samples};
use crate::{Control, Result};
use soscert_linalg::{Matrix, dot};

tuning! {
    /// The hinge's first level where any margin suffices.
    positive_level: f64 = 0.06,
    /// The fraction of the level that is then a sufficient margin.
    positive_margin_fraction: f64 = 0.02,
    /// The hinge's first level where the margin sets a radius, which justifies a few more steps.
    wide_level: f64 = 0.25,
    /// The fraction of the level that is then a sufficient margin.
    wide_margin_fraction: f64 = 0.3,
    /// The verifier's machine integers resolve about 2e-9 for each row of S. This leaves them ten
    /// times that.
    min_margin_per_row: f64 = 2e-8,
    /// Below this margin the error of the repair would outweigh it.
    min_margin: f64 = 1e-6,
    /// Progress is judged over this many steps, since single steps of L-BFGS vary widely.
    window: usize = 6,
    /// Progress is slow if the hinge keeps more than this fraction of its value.
    slow_ratio: f64 = 0.6,
    /// Slow progress towards a level that is out of reach divides the level by this.
    level_divisor: f64 = 3.0,
    /// Slow progress indicates infeasibility at once if the best margin is estimated to be below
    /// this.
    slow_infeasible_margin: f64 = -0.3,
    /// Over two windows, a hinge that keeps this fraction has stalled.
    stall_ratio: f64 = 0.9,
    /// A stalled hinge indicates infeasibility if it keeps this fraction over two windows.
    infeasible_ratio: f64 = 0.97,
}

/// How large a margin to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Any margin that the verifier can resolve.
    Positive,
    /// As much as comes cheaply, because the radius of a stable recovery is inversely proportional
    /// to it.
    Wide,
}

pub enum Outcome {
    Positive(f64),
    /// The hinge has stopped falling at a point that shows no margin to exist, or the steps have
    /// run out.
    Stalled {
        is_infeasible: bool,
    },
}

/// Returns the least margin that the verifier's Cholesky test resolves, with a safety factor.
pub fn compute_min_margin(samples: &Samples) -> f64 {
    (samples.pair_count() as f64 * TUNING.min_margin_per_row).max(TUNING.min_margin)
}

/// The fraction of its value that the hinge has kept over this many steps, or 0 if there are not so
/// many.
fn compute_decay_ratio(values: &[f64], steps: usize) -> f64 {
    values
        .len()
        .checked_sub(steps + 1)
        .map_or(0.0, |earlier| values[values.len() - 1] / values[earlier])
}

/// Descends from `point` for at most `steps` evaluations, and stores the last iterate in `point`.
pub fn minimise_hinge(
    (samples, jacobian): (&Samples, &Jacobian),
    slack: &mut dyn Slack,
    point: &mut Vec<f64>,
    goal: Goal,
    steps: usize,
    control: &Control,
) -> Result<Outcome> {
    let entries = samples.len();
    let zero_shift = Matrix::zeros(samples.pair_count(), 0);
    let window = TUNING.window;
    let hinge = |slack: &mut dyn Slack, point: &[f64], level: f64| -> Option<Hinge> {
        let mut hinge = slack.compute_hinge(point, level, zero_shift.as_ref())?;
        jacobian.project(&mut hinge.gradient[..entries], 0.0);
        Some(hinge)
    };
    let (mut level, margin_fraction) = match goal {
        Goal::Positive => (TUNING.positive_level, TUNING.positive_margin_fraction),
        Goal::Wide => (TUNING.wide_level, TUNING.wide_margin_fraction),
    };
    let Some(mut descent) =
        Descent::new(point.clone(), 1.0, &mut |point| hinge(slack, point, level))
    else {
        return Ok(Outcome::Stalled { is_infeasible: true });
    };
    // The hinge after each step: all of them, and those since the objective last changed.
    let mut all_values = Vec::new();
    let mut values = Vec::new();
    let mut is_infeasible = false;
    while descent.evaluations < control.scale_limit(steps) {
        control.report_step()?;
        let Hinge { value, eigenvalues, .. } = &descent.hinge;
        let value = *value;
        let target_margin = compute_min_margin(samples).max(margin_fraction * level);
        let mut changed = eigenvalues[0] > target_margin;
        if let Some(min_eigenvalue) = changed
            .then(|| slack.compute_least_eigenvalue(&descent.point))
            .filter(|&min_eigenvalue| 2.0 * min_eigenvalue > target_margin)
        {
            *point = descent.point;
            return Ok(Outcome::Positive(min_eigenvalue));
        }
        // At the hinge's minimum, no point has a margin above this mean of the eigenvalues.
        let gaps: Vec<f64> = eigenvalues.iter().map(|value| (level - value).max(0.0)).collect();
        let mean = dot(&gaps, eigenvalues) / gaps.iter().sum::<f64>();
        values.push(value);
        all_values.push(value);
        if mean < TUNING.slow_infeasible_margin
            && compute_decay_ratio(&all_values, window) > TUNING.slow_ratio
        {
            is_infeasible = true;
            break;
        }
        let should_widen = descent.evaluations == 1
            || compute_decay_ratio(&values, window / 2) > TUNING.slow_ratio;
        if compute_decay_ratio(&values, window) > TUNING.slow_ratio
            && mean > 0.0
            && level > (TUNING.level_divisor + 1.0) * compute_min_margin(samples)
        {
            level /= TUNING.level_divisor;
            changed = true;
        } else if should_widen && slack.add_parameters(&mut descent.point, &descent.hinge) {
            changed = true;
        } else if compute_decay_ratio(&values, 2 * window) > TUNING.stall_ratio && mean < 0.0 {
            is_infeasible = compute_decay_ratio(&values, 2 * window) > TUNING.infeasible_ratio;
            if is_infeasible || slack.inaccuracy() > 0.0 {
                break;
            }
        }
        let tolerance = slack.inaccuracy() * value;
        let objective = &mut |point: &[f64]| hinge(slack, point, level);
        if changed {
            values.clear();
        }
        if (changed || descent.take_step(tolerance, objective).is_none())
            && descent.reevaluate_objective(objective).is_none()
        {
            break;
        }
    }
    *point = descent.point;
    Ok(Outcome::Stalled { is_infeasible })
}
