//! Which cells a low-rank tensor determines, if it matches the entries to rounding error.

use super::entries::Entries;
use super::posterior::Posterior;
use super::signs::SignAmbiguity;
use super::statistics::compute_mean;
use super::terms::Terms;
use crate::{Control, Result};
use itertools::Itertools;
use soscert_linalg::norm;

tuning! {
    /// The row of a slice is zero if its norm is below this fraction of the largest along its axis.
    zero_row: f64 = 1e-10,
    /// The noise is at least this, for entries of size 1, since evaluating the terms rounds too.
    min_noise: f64 = 1e-14,
    /// No entry is redundant below this estimate of their number, which has a mean of 1 if one is.
    min_redundancy: f64 = 0.02,
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct ExactFit {
    /// The fit, and then every other that matches the entries too.
    fits: Vec<Terms>,
    /// For each axis, the scale of each slice.
    scales: Vec<Vec<f64>>,
    /// The posterior of the fit with each slice divided by its scale.
    posterior: Posterior,
    signs: Option<SignAmbiguity>,
    noise: f64,
}

fn multiply_scales(scales: &[Vec<f64>], index: &[u32]) -> f64 {
    scales.iter().zip(index).map(|(scales, &slice)| scales[slice as usize]).product()
}

impl ExactFit {
    /// Analyses the first of `fits`, all of which match `entries`.
    pub fn from_fits(entries: &Entries, fits: Vec<Terms>, control: &Control) -> Result<Self> {
        let mut terms = fits[0].clone();
        terms.balance_factors();
        let normalise_rows = |factor: &mut Vec<f64>| {
            let largest = factor.chunks(terms.rank).map(norm).fold(f64::MIN_POSITIVE, f64::max);
            let normalise_row = |row: &mut [f64]| {
                let scale = Some(norm(row))
                    .filter(|&size| size > TUNING.zero_row * largest)
                    .unwrap_or(largest);
                soscert_linalg::scale(row, scale.recip());
                scale
            };
            factor.chunks_mut(terms.rank).map(normalise_row).collect_vec()
        };
        let scales = terms.factors.iter_mut().map(normalise_rows).collect_vec();
        let entries = entries.map_values(|index, value| value / multiply_scales(&scales, index));
        let noise =
            compute_mean(terms.compute_residual(&entries).iter().map(|value| value * value))
                .sqrt()
                .max(TUNING.min_noise);
        let posterior = Posterior::sample(&entries, terms, noise, control)?;
        Ok(Self {
            fits,
            scales,
            posterior,
            signs: SignAmbiguity::find(&entries, &mut control.create_rng(7)),
            noise,
        })
    }

    /// Whether some entry is redundant, so that matching it tests the rank.
    pub fn is_tested(&self) -> bool {
        self.posterior.redundancy > TUNING.min_redundancy
    }

    /// Returns the standard deviation of the cell at `index`, unless it is undetermined.
    pub fn compute_spread(&self, index: &[u32]) -> Option<f64> {
        let scale = multiply_scales(&self.scales, index);
        let differences = self.fits[1..]
            .iter()
            .map(|other| (other.entry(index) - self.fits[0].entry(index)).abs() / scale);
        let spread = differences.fold(self.posterior.compute_spread(index), f64::max);
        let is_ambiguous = self.signs.as_ref().is_some_and(|signs| signs.is_ambiguous(index));
        (spread <= self.posterior.compute_threshold() && !is_ambiguous)
            .then(|| scale * spread.hypot(self.noise))
    }

    /// Returns the fraction of `holes` that are determined, and the mean squares of the spread and
    /// of the value there.
    pub fn summarise(&self, holes: &[Vec<u32>]) -> (f64, f64, f64) {
        let determined = holes
            .iter()
            .filter_map(|hole| Some((self.compute_spread(hole)?, self.fits[0].entry(hole))))
            .collect_vec();
        (
            determined.len() as f64 / holes.len().max(1) as f64,
            compute_mean(determined.iter().map(|(spread, _)| spread * spread)),
            compute_mean(determined.iter().map(|(_, value)| value * value)),
        )
    }
}
