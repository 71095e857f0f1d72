//! Scales the spread that the models expect by the errors that they made on held-out entries.

use super::blend::{compute_damping, sum_by_tile};
use super::holdout::{FOLDS_PER_ROUND, Holdout, Stratum};
use super::statistics::{compute_mean, compute_moments};
use itertools::Itertools;
use soscert_linalg::dot;
use std::sync::Arc;

tuning! {
    /// No tile counts for more than this fraction of the variance that is expected.
    max_variance_influence: f64 = 0.02,
    /// None counts for more than this fraction of the squared error. It is larger, since rare large
    /// errors are real.
    max_error_influence: f64 = 0.1,
    /// A stratum with fewer samples than this takes the distribution of its scores from all strata.
    min_samples: usize = 200,
    /// The factor of a variable is drawn toward 1 as by this many tiles.
    prior_tiles: f64 = 12.0,
}

/// The error of a prediction, and the standard deviation that was expected of it.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub error: f64,
    pub spread: f64,
}

/// The ratio of the squared errors to the variances that were expected of them.
#[derive(Clone, Copy, Debug)]
pub struct Excess {
    pub estimate: f64,
    /// The estimate plus one standard error, since a few tiles usually miss the rare large errors
    /// that many would show.
    pub upper: f64,
}

impl Excess {
    /// Measures `outcomes`, each of which lies in one of `tiles`.
    pub fn from_outcomes(outcomes: &[Outcome], tiles: &[u64]) -> Self {
        let variances = outcomes.iter().map(|outcome| outcome.spread.powi(2)).collect_vec();
        let factors = compute_damping(tiles, &variances, TUNING.max_variance_influence);
        let squares = outcomes
            .iter()
            .zip(&factors)
            .map(|(outcome, factor)| factor * outcome.error.powi(2))
            .collect_vec();
        let damping = compute_damping(tiles, &squares, TUNING.max_error_influence);
        let damped =
            damping.iter().zip(&squares).map(|(factor, square)| factor * square).collect_vec();
        let totals =
            sum_by_tile(tiles, &damped).into_values().sorted_by(f64::total_cmp).collect_vec();
        let (mean, variance) = compute_moments(&totals);
        let count = totals.len() as f64;
        let expected = dot(&variances, &factors).max(f64::MIN_POSITIVE);
        Self {
            estimate: count * mean / expected,
            upper: (count * mean + (count * variance).sqrt()) / expected,
        }
    }
}

/// Returns the factor by which each of `variable_count` variables errs more than its spread says,
/// relative to the others.
///
/// `variables` has the variable of each of the `outcomes` of `holdout`.
pub fn compute_variable_factors(
    holdout: &Holdout,
    outcomes: &[Outcome],
    variables: &[usize],
    variable_count: usize,
) -> Vec<f64> {
    let squares = outcomes.iter().map(|outcome| (outcome.error / outcome.spread).powi(2));
    let keys =
        variables.iter().zip(&holdout.samples).map(|(&variable, sample)| (variable, sample.tile));
    let tiles = keys.zip(squares).into_group_map().into_iter().sorted_by_key(|tile| tile.0);
    let tile_squares =
        tiles.map(|((variable, _), squares)| (variable, compute_mean(squares))).collect_vec();
    let overall = compute_mean(tile_squares.iter().map(|tile| tile.1)).max(f64::MIN_POSITIVE);
    // Later rounds hold out the same entries again, and are no further evidence.
    let prior = TUNING.prior_tiles * holdout.folds.len().div_ceil(FOLDS_PER_ROUND) as f64;
    let mut factors = vec![1.0; variable_count];
    for tiles in tile_squares.chunk_by(|first, second| first.0 == second.0) {
        let total: f64 = tiles.iter().map(|tile| tile.1 / overall).sum();
        factors[tiles[0].0] = ((total + prior) / (tiles.len() as f64 + prior)).sqrt();
    }
    factors
}

/// The half-widths of intervals at one depth, as multiples of the spread.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Quantiles {
    /// The magnitudes of held-out errors over their calibrated spreads, in ascending order.
    scores: Arc<Vec<f64>>,
    scale: f64,
}

impl Quantiles {
    /// Returns the quantiles of each stratum of `holdout`, whose samples have these `outcomes`.
    pub fn from_holdout(holdout: &Holdout, outcomes: &[Outcome]) -> Vec<Self> {
        let measure_stratum = |stratum: &Stratum| {
            let normalise = |&sample: &usize| Outcome {
                error: outcomes[sample].error / outcomes[sample].spread,
                spread: 1.0,
            };
            let normalised = stratum.samples.iter().map(normalise).collect_vec();
            let Excess { estimate, upper } = Excess::from_outcomes(&normalised, &stratum.tiles);
            let scores = normalised
                .iter()
                .map(|outcome| outcome.error.abs() / estimate.sqrt().max(f64::MIN_POSITIVE));
            Self {
                scores: Arc::new(scores.sorted_by(f64::total_cmp).collect()),
                scale: upper.sqrt(),
            }
        };
        let mut strata = holdout.strata.iter().map(measure_stratum).collect_vec();
        let pooled = Arc::new(
            strata
                .iter()
                .flat_map(|stratum| &*stratum.scores)
                .copied()
                .sorted_by(f64::total_cmp)
                .collect_vec(),
        );
        strata
            .iter_mut()
            .filter(|stratum| stratum.scores.len() < TUNING.min_samples)
            .for_each(|stratum| stratum.scores = pooled.clone());
        strata
    }

    /// Returns the multiple of its spread within which a new error lies with probability
    /// `coverage`, by split conformal prediction.
    pub fn get_multiplier(&self, coverage: f64) -> f64 {
        let rank = (coverage * (self.scores.len() + 1) as f64).ceil().max(1.0) as usize;
        self.scores.get(rank - 1).map_or(f64::INFINITY, |score| score * self.scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_few_errors_give_no_finite_interval() {
        let get_multiplier = |count: i32| {
            Quantiles { scores: Arc::new((1..=count).map(f64::from).collect()), scale: 1.0 }
                .get_multiplier(0.9)
        };
        assert_eq!([8, 9, 99].map(get_multiplier), [f64::INFINITY, 9.0, 90.0]);
    }
}
