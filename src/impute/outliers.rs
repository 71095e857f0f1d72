//! Finds values such as −9999, which are far from all others and which their own slices do not
//! explain.

use super::entries::Entries;
use super::statistics::compute_quantile;
use super::units::compute_size;
use itertools::Itertools;
use rustc_hash::FxHashMap;

tuning! {
    /// Outliers are sought in this fraction of the values at each end.
    tail_fraction: f64 = 0.05,
    /// An outlier lies beyond an empty range of this fraction of the width of all but the tails.
    gap_fraction: f64 = 0.2,
    /// It is also this many times the size that its slices predict, which is 8 standard deviations
    /// of normal data.
    size_ratio: f64 = 5.0,
}

/// Returns the numbers of the `values` that a wide empty range separates from the bulk.
fn find_isolated_values(values: &[f64]) -> Vec<usize> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = values.len() - 1;
    let tail = ((TUNING.tail_fraction * values.len() as f64).ceil() as usize).min(last / 2);
    let gap = TUNING.gap_fraction * (sorted[last - tail] - sorted[tail]);
    if gap <= 0.0 {
        return Vec::new();
    }
    let lowest = (1..=tail).rev().find(|&k| sorted[k] - sorted[k - 1] > gap).unwrap_or(0);
    let highest = (last - tail..last).find(|&k| sorted[k + 1] - sorted[k] > gap).unwrap_or(last);
    values.iter().positions(|value| !(sorted[lowest]..=sorted[highest]).contains(value)).collect()
}

/// Returns the numbers of the outliers of `entries`, whose slices are in common units, in ascending
/// order.
pub fn find_outliers(entries: &Entries) -> Vec<usize> {
    let mut candidates = find_isolated_values(&entries.values);
    if candidates.is_empty() {
        return candidates;
    }
    let centre = compute_quantile(&mut entries.values.clone(), 0.5);
    let overall_size = compute_size(&entries.values, centre);
    let mut ratios = FxHashMap::default();
    // A product of large factors is large, so the ratios of the slices multiply. A value that
    // repeats in a slice, as a sentinel does, is no evidence for itself.
    candidates.retain(|&entry| {
        let value = entries.values[entry];
        let compute_ratio = |(axis, &slice): (usize, &u32)| {
            *ratios.entry((axis, slice, value.to_bits())).or_insert_with(|| {
                let mut others = entries.gather_values(&entries.slices[axis][slice as usize]);
                others.retain(|&other| other != value);
                others.push(value);
                if others.len() > 1 {
                    (compute_size(&others, centre) / overall_size).max(1.0)
                } else {
                    1.0
                }
            })
        };
        let ratio: f64 = entries.index(entry).iter().enumerate().map(compute_ratio).product();
        (value - centre).abs() > TUNING.size_ratio * overall_size * ratio
    });
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_sentinel_is_an_outlier_and_a_large_row_is_not() {
        let indices =
            itertools::iproduct!(0..40u32, 0..6u32).flat_map(|(a, b)| [a, b]).collect_vec();
        let value = |index: &[u32]| match *index {
            [0, 0..3] => -999.0,
            [1, column] => 30.0 + f64::from(column),
            _ => f64::from(index[0] * 7 + index[1]).sin(),
        };
        let entries =
            Entries::new(vec![40, 6], indices.clone(), indices.chunks(2).map(value).collect());
        assert_eq!(find_outliers(&entries), [0, 1, 2]);
    }
}
