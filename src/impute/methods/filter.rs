//! The filtered estimate: the holes are filled again and again by a Wiener filter along each axis.
//!
//! The filter keeps the fraction 1 − θ²/σ² of each singular value σ of an unfolding, and θ falls
//! from round to round. This is kriging with the fill's own covariance for each axis. It has no
//! prior, so it follows an unusual slice further.

use super::{Model, Prediction};
use crate::impute::entries::{Entries, ravel_index};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_linalg::{Matrix, Single, compute_spectrum, dot, outer_square};

tuning! {
    /// The longest axis that is filtered, since its Gram matrix is decomposed each round.
    max_axis_length: usize = 400,
    /// The first θ, as a fraction of the tensor's norm. Only the dominant singular values exceed
    /// it.
    initial_threshold: f64 = 0.3,
    /// The last θ, as a fraction of the tensor's norm. Single precision resolves no smaller
    /// singular value.
    final_threshold: f64 = 2e-3,
    /// The rounds from `initial_threshold` to `final_threshold`. With fewer, the holes lag behind
    /// θ.
    rounds: usize = 30,
    /// A round first repeats this fraction of the last one's change, without which wide holes fill
    /// slowly.
    momentum: f32 = 0.7,
}

/// A dense tensor, which is near the observations.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Filtered {
    lengths: Vec<usize>,
    estimate: Vec<f32>,
}

/// The filter for the first axis of a tensor.
fn build_wiener_filter(tensor: &[f32], length: usize, threshold: f64) -> Option<Single> {
    let found = compute_spectrum(Single::compute_gram(tensor, length).as_ref())?;
    let compute_root_gain =
        |value: &f64| (1.0 - threshold.powi(2) / value.max(f64::MIN_POSITIVE)).max(0.0).sqrt();
    let roots = found.values.iter().map(compute_root_gain).collect_vec();
    let filter = outer_square(
        Matrix::from_fn(length, length, |i, k| found.vectors[(i, k)] * roots[k]).as_ref(),
    );
    Some(Single::from_fn(length, |i, j| filter[(i, j)]))
}

impl Filtered {
    /// Whether some axis is short enough to filter.
    pub fn is_possible(entries: &Entries) -> bool {
        entries.lengths.iter().any(|&length| length <= TUNING.max_axis_length)
    }

    pub fn fit(entries: &Entries, control: &Control) -> Result<Self> {
        let lengths = entries.lengths.clone();
        let count = entries.len() as f64;
        let cells = (0..entries.len())
            .map(|entry| ravel_index(&lengths, entries.index(entry)))
            .collect_vec();
        let observe = |tensor: &mut [f32]| {
            izip!(&cells, &entries.values).for_each(|(&cell, &value)| tensor[cell] = value as f32)
        };
        let mut filled = vec![
            (entries.values.iter().sum::<f64>() / count) as f32;
            entries.cell_count() as usize
        ];
        observe(&mut filled);
        let mut estimate = filled.clone();
        let mut buffer = filled.clone();
        let norm = (dot(&entries.values, &entries.values) / count * entries.cell_count()).sqrt();
        let decay = TUNING.final_threshold / TUNING.initial_threshold;
        for round in 1..=TUNING.rounds {
            control.check()?;
            observe(&mut estimate);
            for (next, filled) in estimate.iter_mut().zip(&mut filled) {
                (*next, *filled) = (*next + TUNING.momentum * (*next - *filled), *next);
            }
            let threshold =
                norm * TUNING.initial_threshold * decay.powf(round as f64 / TUNING.rounds as f64);
            for &length in &lengths {
                let filter = (length <= TUNING.max_axis_length)
                    .then(|| build_wiener_filter(&estimate, length, threshold))
                    .flatten();
                filter
                    .unwrap_or(Single::identity(length))
                    .apply_mode_product(&estimate, &mut buffer);
                std::mem::swap(&mut estimate, &mut buffer);
            }
        }
        Ok(Self { lengths, estimate })
    }
}

#[typetag::serde]
impl Model for Filtered {
    fn predict(&self, index: &[u32]) -> Prediction {
        Prediction { mean: self.estimate[ravel_index(&self.lengths, index)].into(), variance: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_fibres_of_a_product_are_restored() {
        let value =
            |index: &[u32]| index.iter().map(|&k| 2.0 + f64::from(k * k).sin()).product::<f64>();
        let indices = itertools::iproduct!(0..9, 0..8, 0..7).map(|(a, b, c)| [a, b, c]);
        let (hidden, observed): (Vec<_>, Vec<_>) =
            indices.partition(|[a, b, _]| (a + 2 * b) % 5 == 0);
        let entries = Entries::new(
            vec![9, 8, 7],
            observed.concat(),
            observed.iter().map(|at| value(at)).collect(),
        );
        let filtered = Filtered::fit(&entries, &Control::default()).unwrap();
        assert!(
            hidden
                .iter()
                .all(|index| (filtered.predict(index).mean / value(index) - 1.0).abs() < 0.01)
        );
    }
}
