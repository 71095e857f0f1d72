//! What was measured of a fill that carries no claim.

use super::calibration::{Excess, Outcome};
use super::estimate::Estimate;
use super::holdout::{Holdout, Stratum};
use super::statistics::compute_mean;
use itertools::Itertools;
use rayon::prelude::*;

tuning! {
    /// No error is reported from fewer held-out entries than this.
    min_entries: usize = 5,
    /// A mean square of n errors with heavy tails, as in small tables, is off by about this over
    /// √n. Repeated folds hide that.
    small_sample_margin: f64 = 3.0,
}

/// How a fill's method did on entries that were held back like one kind of hole: whole fibres, or
/// all others.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Score {
    /// The axes along which whole fibres, or runs of entries, were most often held back together,
    /// each with the length of a run.
    pub runs: Vec<(usize, usize)>,
    /// The fraction of the missing entries that lie in such holes.
    #[serde(rename = "share")]
    pub fraction: f64,
    /// The number of entries that were held back.
    pub entries: usize,
    /// The root mean square of the errors over that of the values.
    pub error: f64,
    /// The root mean square that those errors lead one to expect in the holes, in the units of the
    /// data.
    pub rms: f64,
}

/// How a fill that carries no claim was chosen, and how well it did. All of it is measured, and
/// none of it proved.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Validation {
    /// The relative error in the determined holes of the commonest kind, if there are any and it
    /// could be measured.
    pub held_back_error: Option<f64>,
    /// The errors on each kind of hole, the commonest first.
    pub scores: Vec<Score>,
    /// The rank of the low-rank fit, if the fill has one.
    pub refit_rank: Option<usize>,
    /// If the fill is an estimate, the weight of kriging in it. Otherwise it is a low-rank tensor
    /// that matches the entries.
    pub kriging: Option<f64>,
    /// The name and weight of each method of an estimate, the heaviest first.
    #[serde(deserialize_with = "crate::impute::saving::read_weights")]
    pub methods: Vec<(&'static str, f64)>,
    /// The methods that suit the data, and were too costly at their size.
    #[serde(deserialize_with = "crate::impute::saving::read_names")]
    pub skipped_methods: Vec<&'static str>,
    /// The numbers of the outliers among the observations, which the estimate ignores.
    pub outliers: Vec<usize>,
}

/// Returns the relative error for these mean squares of the errors and of the predicted values.
pub fn compute_relative_error(error_square: f64, value_square: f64) -> f64 {
    if error_square > 0.0 { (error_square / (value_square + error_square)).sqrt() } else { 0.0 }
}

/// Returns the expected squared error and the squared value at each determined hole of `stratum`,
/// in multiples of `unit`.
///
/// The held-out errors say how far the spread is off. It is then taken in the holes themselves,
/// which may lie in noisier slices.
fn predict_squares(
    estimate: &Estimate,
    holdout: &Holdout,
    stratum: &Stratum,
    outcomes: &[Outcome],
    unit: f64,
) -> Vec<(f64, f64)> {
    let rescale = |&sample: &usize| Outcome {
        error: outcomes[sample].error / unit,
        spread: outcomes[sample].spread / unit,
    };
    let excess =
        Excess::from_outcomes(&stratum.samples.iter().map(rescale).collect_vec(), &stratum.tiles)
            .upper;
    if holdout.strata[0].holes.is_empty() {
        let entries = &estimate.data.entries;
        let get_value = |entry: usize| {
            estimate.data.units.get_map(entries.index(entry)).apply(entries.values[entry]) / unit
        };
        let get_squares = |sample: &usize| {
            (
                excess * rescale(sample).spread.powi(2),
                get_value(holdout.samples[*sample].entry).powi(2),
            )
        };
        return stratum.samples.iter().map(get_squares).collect();
    }
    let predict = |hole: &Vec<u32>| {
        let (value, _, spread) = estimate.predict_at_index(hole);
        Some((excess * (spread? / unit).powi(2), (value / unit).powi(2)))
    };
    stratum.holes.par_iter().filter_map(predict).collect()
}

fn score_kind(
    estimate: &Estimate,
    holdout: &Holdout,
    outcomes: &[Outcome],
    is_in_empty_fibre: bool,
) -> Option<Score> {
    let data = &estimate.data;
    let strata = holdout.strata.iter().zip(holdout.compute_hole_fractions());
    let (strata, fractions): (Vec<_>, Vec<_>) =
        strata.filter(|(stratum, _)| stratum.depth.is_in_empty_fibre == is_in_empty_fibre).unzip();
    let samples = strata.iter().flat_map(|stratum| &stratum.samples);
    let entries =
        samples.map(|&sample| holdout.samples[sample].entry).sorted_unstable().dedup().count();
    // Squares are taken in this unit, so that they do not underflow.
    let unit = outcomes.iter().map(|outcome| outcome.spread).fold(f64::MIN_POSITIVE, f64::max);
    let squares = strata
        .iter()
        .flat_map(|stratum| predict_squares(estimate, holdout, stratum, outcomes, unit))
        .collect_vec();
    let margin = 1.0 + TUNING.small_sample_margin / (entries as f64).sqrt();
    let error_square = margin * compute_mean(squares.iter().map(|squares| squares.0));
    let spans_fibre = |sides: &[u32]| {
        data.classifier
            .fibre_axis
            .is_some_and(|axis| sides[axis] as usize == data.entries.lengths[axis])
    };
    let shape = data
        .classifier
        .pattern
        .shapes
        .iter()
        .find(|shape| spans_fibre(&shape.side_lengths) == is_in_empty_fibre);
    let runs = data.axes.kept_axes().zip(shape.into_iter().flat_map(|shape| &shape.side_lengths));
    (entries >= TUNING.min_entries && !squares.is_empty()).then(|| Score {
        runs: runs.map(|(axis, &side)| (axis, side as usize)).filter(|run| run.1 > 1).collect(),
        fraction: fractions.iter().sum(),
        entries,
        error: compute_relative_error(
            error_square,
            compute_mean(squares.iter().map(|squares| squares.1)),
        ),
        rms: unit * error_square.sqrt(),
    })
}

impl Validation {
    /// Describes `estimate`, whose `outcomes` are those of the samples of `holdout`.
    pub(super) fn from_estimate(
        estimate: &Estimate,
        holdout: &Holdout,
        outcomes: &[Outcome],
        skipped_methods: Vec<&'static str>,
    ) -> Self {
        let mut scores = [false, true]
            .into_iter()
            .filter_map(|kind| score_kind(estimate, holdout, outcomes, kind))
            .collect_vec();
        scores.sort_by(|first, second| second.fraction.total_cmp(&first.fraction));
        let fractions = holdout.compute_hole_fractions();
        let compute_weight = |name: &'static str| {
            let members = estimate.members.iter().positions(|member| member.name == name);
            let weights = members.flat_map(|member| {
                estimate
                    .blends
                    .iter()
                    .zip(&fractions)
                    .map(move |(blend, fraction)| blend.weights[member] * fraction)
            });
            (name, weights.sum::<f64>())
        };
        let names = estimate.members.iter().map(|member| member.name).unique();
        let methods = names
            .map(compute_weight)
            .filter(|method| method.1 > 0.0)
            .sorted_by(|first, second| second.1.total_cmp(&first.1));
        let methods = methods.collect_vec();
        Self {
            held_back_error: scores.first().map(|score| score.error),
            scores,
            refit_rank: estimate.find_leading_sampler().map(|(sampler, _)| sampler.terms().rank),
            kriging: Some(
                methods.iter().find(|method| method.0 == "kriging").map_or(0.0, |method| method.1),
            ),
            methods,
            skipped_methods,
            outliers: estimate.data.outliers.clone(),
        }
    }
}
