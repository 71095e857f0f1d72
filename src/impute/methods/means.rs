//! The sum of one effect for each slice through a cell. An effect is shrunk toward 0 as far as it
//! may be noise.

use super::{Model, Prediction};
use crate::impute::entries::Entries;
use crate::impute::statistics::{compute_mean, shrink_estimates};
use itertools::Itertools;

tuning! {
    /// The passes of backfitting. The effects of different axes are nearly orthogonal, so few are
    /// needed.
    passes: usize = 4,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct SliceMeans {
    /// For each axis, the effect of each slice.
    effects: Vec<Vec<f64>>,
    variance: f64,
}

impl SliceMeans {
    pub fn fit(entries: &Entries) -> Self {
        let mut effects = entries.lengths.iter().map(|&length| vec![0.0; length]).collect_vec();
        let mut residual = entries.values.clone();
        for axis in (0..entries.order()).cycle().take(TUNING.passes * entries.order()) {
            let slices = &entries.slices[axis];
            let get_residuals =
                |slice: usize| slices[slice].iter().map(|&entry| residual[entry as usize]);
            let means =
                (0..slices.len()).map(|slice| compute_mean(get_residuals(slice))).collect_vec();
            let within: f64 = (0..slices.len())
                .map(|slice| {
                    get_residuals(slice).map(|value| (value - means[slice]).powi(2)).sum::<f64>()
                })
                .sum();
            let freedom = entries.len() - slices.iter().filter(|slice| !slice.is_empty()).count();
            // If each slice has one entry, its effect cannot be told from noise.
            let noise = if freedom > 0 { within / freedom as f64 } else { f64::MAX.sqrt() };
            let estimates =
                itertools::izip!(slices, &means, &effects[axis]).map(|(slice, mean, effect)| {
                    (!slice.is_empty()).then(|| (mean + effect, noise / slice.len() as f64))
                });
            let updated = shrink_estimates(&estimates.collect_vec());
            for (slice, new, old) in itertools::izip!(slices, &updated, &effects[axis]) {
                slice.iter().for_each(|&entry| residual[entry as usize] -= new - old);
            }
            effects[axis] = updated;
        }
        Self { effects, variance: compute_mean(residual.iter().map(|value| value * value)) }
    }
}

#[typetag::serde]
impl Model for SliceMeans {
    fn predict(&self, index: &[u32]) -> Prediction {
        let mean =
            self.effects.iter().zip(index).map(|(effects, &slice)| effects[slice as usize]).sum();
        Prediction { mean, variance: Some(self.variance) }
    }
}
