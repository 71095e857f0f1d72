//! The weights with which several methods predict best together.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use soscert_linalg::dot;

tuning! {
    /// A method's squared error counts this much more, over the number of tiles, since its weight
    /// is chosen on them.
    caution: f64 = 10.0,
    /// The most passes over all pairs of methods. Their weights settle long before.
    max_passes: usize = 200,
    /// No tile counts for more than this fraction of the errors by which weights are chosen.
    max_influence: f64 = 0.02,
}

/// Returns the total of `sizes` in each of their `tiles`.
pub fn sum_by_tile(tiles: &[u64], sizes: &[f64]) -> FxHashMap<u64, f64> {
    let mut totals = FxHashMap::default();
    tiles.iter().zip(sizes).for_each(|(&tile, size)| *totals.entry(tile).or_default() += size);
    totals
}

/// Returns for each of `sizes` the factor that keeps its tile from holding more than `max_fraction`
/// of their total.
///
/// One tile with large errors can outweigh all other held-out errors, and would then determine the
/// weights by chance.
pub fn compute_damping(tiles: &[u64], sizes: &[f64], max_fraction: f64) -> Vec<f64> {
    let totals = sum_by_tile(tiles, sizes);
    let sorted = totals.values().copied().sorted_by(f64::total_cmp).collect_vec();
    // With few tiles, even equal ones hold more than the fraction.
    let max_fraction = max_fraction.max(4.0 / sorted.len() as f64);
    let mut remainder: f64 = sorted.iter().sum();
    let mut cap = f64::INFINITY;
    for (capped_count, &size) in sorted.iter().rev().enumerate() {
        let allowed = max_fraction * remainder / (1.0 - max_fraction * capped_count as f64);
        if size <= allowed {
            cap = if capped_count > 0 && allowed > 0.0 { allowed } else { cap };
            break;
        }
        remainder -= size;
    }
    tiles.iter().map(|tile| (cap / totals[tile]).min(1.0)).collect()
}

/// The inner products of several methods' errors.
pub struct ErrorGram {
    products: Vec<Vec<f64>>,
    tile_count: usize,
}

impl ErrorGram {
    /// `errors` has for each method one error in each of `tiles`. They are damped so that no tile
    /// dominates.
    pub fn new(mut errors: Vec<Vec<f64>>, tiles: &[u64]) -> Self {
        // The size of an error is the median over the methods, so that a poor method does not
        // choose what is damped.
        let compute_size = |sample: usize| {
            super::statistics::compute_quantile(
                &mut errors.iter().map(|method| method[sample].powi(2)).collect_vec(),
                0.5,
            )
        };
        let factors = compute_damping(
            tiles,
            &(0..tiles.len()).map(compute_size).collect_vec(),
            TUNING.max_influence,
        );
        errors.iter_mut().for_each(|method| {
            method.iter_mut().zip(&factors).for_each(|(error, factor)| *error *= factor.sqrt())
        });
        let products = errors
            .iter()
            .map(|left| errors.iter().map(|right| dot(left, right)).collect())
            .collect();
        Self { products, tile_count: tiles.iter().unique().count() }
    }

    /// Returns the norm of each method's errors.
    pub fn compute_norms(&self) -> Vec<f64> {
        self.products.iter().enumerate().map(|(method, row)| row[method].sqrt()).collect()
    }

    /// Returns the weights, nonnegative and with sum 1, that give the least squared error.
    pub fn compute_weights(&self) -> Vec<f64> {
        let count = self.products.len();
        let mut gram = self.products.clone();
        (0..count).for_each(|method| {
            gram[method][method] *= 1.0 + TUNING.caution / (self.tile_count as f64 + TUNING.caution)
        });
        let mut weights = vec![0.0; count];
        weights[self.compute_norms().into_iter().position_min_by(f64::total_cmp).unwrap_or(0)] =
            1.0;
        for (_, source, target) in iproduct!(0..TUNING.max_passes, 0..count, 0..count) {
            if weights[source] > 0.0 {
                let slope: f64 =
                    (0..count).map(|k| (gram[source][k] - gram[target][k]) * weights[k]).sum();
                let step = slope
                    / (gram[source][source] + gram[target][target] - 2.0 * gram[source][target]);
                let moved =
                    if step > 0.0 && step.is_finite() { step.min(weights[source]) } else { 0.0 };
                weights[source] -= moved;
                weights[target] += moved;
            }
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn independent_errors_are_weighed_by_their_precision_and_a_worse_copy_gets_nothing() {
        let gram = ErrorGram::new(vec![vec![1.0, 0.0], vec![0.0, 2.0], vec![3.0, 0.0]], &[0, 1]);
        let found = ErrorGram { tile_count: usize::MAX, ..gram }.compute_weights();
        assert!(
            (found[0] - 0.8).abs() < 1e-9 && (found[1] - 0.2).abs() < 1e-9 && found[2] == 0.0,
            "{found:?}"
        );
    }

    #[test]
    fn only_a_dominant_tile_is_damped_and_then_holds_its_fraction() {
        let tiles = (0..91).collect_vec();
        let mut sizes = vec![1.0; 91];
        sizes[5] = 1000.0;
        let factors = compute_damping(&tiles, &sizes, 0.1);
        assert!((factors[5] * 1000.0 - 10.0).abs() < 1e-9 && factors[6] == 1.0);
    }
}
