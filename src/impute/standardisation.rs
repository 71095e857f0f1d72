//! Gives each variable of a table mean 0 and variance 1.

use super::entries::Entries;
use super::statistics::{compute_moments, shrink_estimates};
use super::units::{Affine, extend_to_empty_slices};
use itertools::Itertools;

tuning! {
    /// The least standard deviation, for entries of mean square 1. A constant variable has this
    /// one.
    min_scale: f64 = 1e-9,
}

/// The mean and standard deviation of each slice of a matrix's variable axis. Other tensors are
/// left as they are.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Standardisation {
    axis: Option<usize>,
    maps: Vec<Affine>,
}

impl Standardisation {
    /// Fits the slices of `axis`. Their differences count only as far as they exceed sampling
    /// error.
    pub fn fit(entries: &Entries, axis: Option<usize>) -> Self {
        let Some(variable_axis) = axis else { return Self { axis, maps: Vec::new() } };
        let measure =
            |slice: &Vec<u32>| (slice.len() as f64, compute_moments(&entries.gather_values(slice)));
        let moments = entries.slices[variable_axis].iter().map(measure).collect_vec();
        // The logarithm of a sample variance with k degrees of freedom has a bias of about −1/k and
        // a variance of 2/(k − 1).
        let log_variances = moments.iter().map(|&(count, (_, variance))| {
            let noise = 2.0 / (count - 2.0).max(0.4);
            (variance > TUNING.min_scale.powi(2))
                .then(|| (variance.ln() + (count - 1.0).recip(), noise))
        });
        let variances =
            shrink_estimates(&log_variances.collect_vec()).into_iter().map(f64::exp).collect_vec();
        let means =
            moments.iter().zip(&variances).map(|(&(count, (mean, sample_variance)), variance)| {
                let is_constant = count > 2.0 && sample_variance == 0.0;
                (count > 0.0).then(|| (mean, if is_constant { 0.0 } else { variance / count }))
            });
        let centres = shrink_estimates(&means.collect_vec());
        let maps = centres
            .into_iter()
            .zip(variances)
            .map(|(centre, variance)| Affine { centre, scale: variance.sqrt() });
        let mut maps = maps.collect_vec();
        extend_to_empty_slices(entries, variable_axis, &mut maps);
        Self { axis, maps }
    }

    /// Returns the axis of a matrix whose slices are its variables, by the Bayesian information
    /// criterion.
    ///
    /// `original` holds the entries in the units of the data. With no evidence, it is the shorter
    /// axis.
    pub fn find_variable_axis(original: &Entries) -> Option<usize> {
        let compute_criterion = |axis: usize| {
            let standardisation = Self::fit(original, Some(axis));
            let deviance = original.values.iter().enumerate().map(|(entry, &value)| {
                let map = standardisation.get_map(original.index(entry));
                map.invert(value).powi(2) + 2.0 * map.scale.ln()
            });
            deviance.sum::<f64>()
                + 2.0 * original.lengths[axis] as f64 * (original.len() as f64).ln()
        };
        (original.order() == 2).then(|| usize::from(compute_criterion(1) <= compute_criterion(0)))
    }

    /// Returns the map from standard scores to values at `index`.
    pub fn get_map(&self, index: &[u32]) -> Affine {
        self.axis.map_or(Affine { centre: 0.0, scale: 1.0 }, |axis| self.maps[index[axis] as usize])
    }

    /// Returns the standard scores of `entries`.
    pub fn standardise(&self, entries: &Entries) -> Entries {
        entries.map_values(|index, value| self.get_map(index).invert(value))
    }
}
