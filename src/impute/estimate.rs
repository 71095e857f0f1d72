//! The blend of the selected methods, which gives a value and an interval at every cell.

use super::calibration::Quantiles;
use super::holdout::Depth;
use super::methods::sampler::Sampler;
use super::methods::{Model, Prediction};
use super::posterior::Posterior;
use super::preparation::Prepared;
use super::signs::SignAmbiguity;
use super::statistics::compute_mean;
use super::terms::Terms;
use crate::control::Timeout;
use crate::{Control, Result};
use itertools::Itertools;
use std::sync::Arc;

tuning! {
    /// The least variance, for entries of mean square 1. It is that of rounding, and keeps scores
    /// finite.
    min_variance: f64 = 1e-28,
    /// Low-rank methods are the chosen model if they have this weight at the commonest depth.
    leading_weight: f64 = 0.5,
    /// Terms are analysed up to this rank. More terms approximate data that have no low rank.
    max_analysed_rank: usize = 12,
    /// A linearised variance is noisy, so it widens a spread only by what exceeds this many times
    /// the expected variance.
    linearised_discount: f64 = 2.0,
}

/// A value with its interval.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
    /// Whether the observations do not determine the value. The interval is then unbounded.
    pub is_undetermined: bool,
}

impl Cell {
    /// Returns `value` with an interval of this `radius`, or an undetermined one if that is `None`.
    pub fn new(value: f64, radius: Option<f64>) -> Self {
        let finite = radius.unwrap_or(f64::INFINITY);
        Self {
            value,
            lower: value - finite,
            upper: value + finite,
            is_undetermined: radius.is_none(),
        }
    }

    /// Applies a nondecreasing `transform` to the value and to both ends.
    pub fn map(self, transform: impl Fn(f64) -> f64) -> Self {
        Self {
            value: transform(self.value),
            lower: transform(self.lower),
            upper: transform(self.upper),
            ..self
        }
    }
}

/// A selected method.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Member {
    #[serde(deserialize_with = "crate::impute::saving::read_name")]
    pub name: super::saving::MethodName,
    /// Models whose predictions are averaged.
    pub models: Vec<Box<dyn Model>>,
}

impl Member {
    fn predict(&self, index: &[u32]) -> Prediction {
        let predictions = self.models.iter().map(|model| model.predict(index));
        let add = |sum: Prediction, next: Prediction| Prediction {
            mean: sum.mean + next.mean,
            variance: sum.variance.zip(next.variance).map(|(left, right)| left + right),
        };
        let sum = predictions.fold(Prediction { mean: 0.0, variance: Some(0.0) }, add);
        let count = self.models.len() as f64;
        Prediction {
            mean: sum.mean / count,
            variance: sum.variance.map(|variance| variance / count),
        }
    }
}

/// The weight of each member at one depth, and the intervals there.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Blend {
    pub depth: Depth,
    pub weights: Vec<f64>,
    pub quantiles: Quantiles,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    pub(super) data: Arc<Prepared>,
    /// The first has a model of its variance, which stands in for the others that have none.
    pub(super) members: Vec<Member>,
    /// The blends, from that of the commonest depth.
    pub(super) blends: Vec<Blend>,
    /// The factor of the spread of each variable, if the data are a table.
    pub(super) variable_factors: Vec<f64>,
    signs: Option<SignAmbiguity>,
    posterior: Option<Posterior>,
}

impl Estimate {
    pub(super) fn new(data: Arc<Prepared>, blends: Vec<Blend>) -> Self {
        Self {
            data,
            members: Vec::new(),
            blends,
            variable_factors: Vec::new(),
            signs: None,
            posterior: None,
        }
    }

    pub(super) fn find_blend(&self, depth: Depth) -> Option<&Blend> {
        self.blends.iter().min_by_key(|blend| blend.depth.compute_difference(depth))
    }

    /// Returns the value at `index` and its spread, in the units of the data. `predict` gives a
    /// member's prediction there.
    pub(super) fn combine(
        &self,
        index: &[u32],
        blend: Option<&Blend>,
        predict: impl Fn(usize) -> Prediction,
    ) -> (f64, f64) {
        let reference = predict(0);
        let weights = blend.map_or(&[1.0][..], |blend| &blend.weights);
        // The moments are taken about the reference, which avoids cancellation.
        let mut shift = 0.0;
        let mut square = 0.0;
        for (member, weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let Prediction { mean, variance } =
                if member == 0 { reference } else { predict(member) };
            shift += weight * (mean - reference.mean);
            square += weight
                * ((mean - reference.mean).powi(2)
                    + variance.or(reference.variance).unwrap_or(0.0));
        }
        let factor = self
            .data
            .variable_axis
            .and_then(|axis| self.variable_factors.get(index[axis] as usize))
            .unwrap_or(&1.0);
        let map = self.data.units.get_map(index);
        let spread = map.scale * factor * (square - shift * shift).max(TUNING.min_variance).sqrt();
        (
            self.data.ranges.get_range(index).clamp(map.apply(reference.mean + shift)),
            spread.max(f64::MIN_POSITIVE),
        )
    }

    /// Returns the low-rank member with the most weight at the commonest depth, and the weight of
    /// all low-rank members there.
    pub(super) fn find_leading_sampler(&self) -> Option<(&Sampler, f64)> {
        let weighted = self.members.iter().zip(&self.blends.first()?.weights);
        let samplers = weighted
            .filter_map(|(member, &weight)| Some((member.models[0].as_sampler()?, weight)))
            .collect_vec();
        let leading = samplers.iter().max_by(|first, second| first.1.total_cmp(&second.1))?;
        Some((leading.0, samplers.iter().map(|sampler| sampler.1).sum()))
    }

    /// Finds the cells that no holdout can speak for: those between unlinked slices, and those that
    /// the leading terms leave free.
    pub(super) fn analyse_leading_terms(
        &mut self,
        timeout: &Timeout,
        control: &Control,
    ) -> Result<()> {
        let entries = &self.data.entries;
        self.signs = SignAmbiguity::find(entries, &mut control.create_rng(7));
        let is_chosen = |&(sampler, weight): &(&Sampler, f64)| {
            weight > TUNING.leading_weight && sampler.terms().rank <= TUNING.max_analysed_rank
        };
        if let Some((sampler, _)) = self.find_leading_sampler().filter(is_chosen) {
            let noise = compute_mean(
                (0..entries.len()).map(|entry| sampler.get_noise(entries.index(entry))),
            )
            .sqrt();
            if Posterior::can_leave_undetermined(noise) {
                self.posterior = timeout.catch(Posterior::sample(
                    entries,
                    sampler.terms().clone(),
                    noise,
                    control,
                ))?;
            }
        }
        Ok(())
    }

    /// Returns the value at `index`, its blend, and its spread unless it is undetermined.
    pub(super) fn predict_at_index(&self, index: &[u32]) -> (f64, Option<&Blend>, Option<f64>) {
        let depth = self.data.classifier.classify(&self.data.entries, index);
        let blend = self.find_blend(depth);
        let (value, spread) =
            self.combine(index, blend, |member| self.members[member].predict(index));
        let linearised =
            self.posterior.as_ref().filter(|_| depth.is_extrapolated).map_or(0.0, |posterior| {
                self.data.units.get_map(index).scale * posterior.compute_spread(index)
                    / TUNING.linearised_discount.sqrt()
            });
        (value, blend, (!self.is_undetermined_at_index(index)).then_some(spread.max(linearised)))
    }

    fn is_undetermined_at_index(&self, index: &[u32]) -> bool {
        let is_free = self.signs.as_ref().is_some_and(|signs| signs.is_ambiguous(index))
            || self.posterior.as_ref().is_some_and(|posterior| posterior.is_undetermined(index));
        // Between two entries of an ordered axis, interpolation needs no link and no rank.
        is_free && self.data.classifier.classify(&self.data.entries, index).is_extrapolated
    }

    /// Whether some cell may be undetermined.
    pub fn may_be_undetermined(&self) -> bool {
        self.signs.is_some() || self.posterior.is_some()
    }

    /// Whether the cell at `position` is undetermined or not filled.
    pub fn is_undetermined(&self, position: &[usize]) -> bool {
        self.data
            .axes
            .find_index(position)
            .is_none_or(|index| self.is_undetermined_at_index(&index))
    }

    /// Returns the cell at `position` with an interval of this `coverage`, unless it lies in an
    /// empty slice that is not filled.
    pub fn predict(&self, position: &[usize], coverage: f64) -> Option<Cell> {
        let index = self.data.axes.find_index(position)?;
        let (value, blend, spread) = self.predict_at_index(&index);
        let multiplier =
            blend.map_or(f64::INFINITY, |blend| blend.quantiles.get_multiplier(coverage));
        let cell = Cell::new(value, spread.map(|spread| spread * multiplier));
        let range = self.data.ranges.get_range(&index);
        Some(if cell.upper.is_finite() { cell.map(|end| range.clamp(end)) } else { cell })
    }

    /// Whether enough entries were held out for finite intervals of this `coverage` at the
    /// commonest depth.
    pub fn has_intervals(&self, coverage: f64) -> bool {
        self.blends
            .first()
            .is_some_and(|blend| blend.quantiles.get_multiplier(coverage).is_finite())
    }

    /// For each axis, the coordinates of the slices that are filled.
    pub fn coordinates(&self) -> &[Vec<usize>] {
        &self.data.axes.coordinates
    }

    /// Returns one draw of the leading low-rank method in the units of the data, if one was
    /// selected.
    pub fn draw_terms(&self) -> Option<Terms> {
        Some(self.data.units.restore_terms(self.find_leading_sampler()?.0.terms()))
    }
}

impl std::fmt::Debug for Estimate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.members.iter().map(|member| member.name)).finish()
    }
}
