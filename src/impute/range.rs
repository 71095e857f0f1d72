//! The range that the observations suggest: no negative values, and no values past an extreme at
//! which they pile up.

use super::entries::Entries;
use itertools::Itertools;

tuning! {
    /// An extreme is a bound if it is attained in this many slices of every axis. Fewer ties are
    /// chance or one plateau.
    min_ties: usize = 3,
    /// Those ties must also be this fraction of the values, since rounded data tie at any extreme.
    min_tie_fraction: f64 = 0.005,
    /// Without ties, the density at an extreme is measured on this many values or more.
    min_pile_size: usize = 12,
    /// It is measured on at least this fraction of the values.
    pile_fraction: f64 = 0.02,
    /// The extreme is a bound if that density is this many times the mean one. A trend or a tail
    /// has at most the mean one.
    density_ratio: f64 = 2.5,
    /// A variable has its own range if it has this many entries. Fewer are all positive by chance
    /// too often.
    min_variable_size: usize = 20,
}

/// A closed interval, whose ends may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Range {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
}

impl Range {
    /// All numbers.
    pub const UNBOUNDED: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// Whether `value` lies in the range.
    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Returns the nearest number to `value` in the range.
    pub fn clamp(self, value: f64) -> f64 {
        value.max(self.low).min(self.high)
    }
}

/// Whether the values pile up at the first of `sorted`, which are numbers of entries in ascending
/// or descending order of value.
fn is_piled_up(entries: &Entries, sorted: &[u32], variable_axis: Option<usize>) -> bool {
    let get_distance =
        |&entry: &u32| (entries.values[entry as usize] - entries.values[sorted[0] as usize]).abs();
    let is_widespread = |pile: &[u32]| {
        let is_spread_along = |axis: usize| {
            let slices = pile.iter().map(|&entry| entries.index(entry as usize)[axis]).unique();
            slices.take(TUNING.min_ties).count() >= TUNING.min_ties.min(entries.lengths[axis])
        };
        (0..entries.order()).filter(|&axis| Some(axis) != variable_axis).all(is_spread_along)
    };
    let count = sorted.len() as f64;
    let ties = &sorted[..sorted.partition_point(|entry| get_distance(entry) == 0.0)];
    let pile_size = TUNING.min_pile_size.max((TUNING.pile_fraction * count) as usize);
    let is_dense = sorted.get(pile_size).is_some_and(|entry| {
        TUNING.density_ratio * get_distance(entry) * count
            <= pile_size as f64 * get_distance(&sorted[sorted.len() - 1])
    });
    let has_ties = ties.len() >= TUNING.min_ties.max((TUNING.min_tie_fraction * count) as usize);
    (has_ties && is_widespread(ties)) || (is_dense && is_widespread(&sorted[..pile_size]))
}

fn infer_range(entries: &Entries, mut numbers: Vec<u32>, variable_axis: Option<usize>) -> Range {
    numbers.sort_unstable_by(|&first, &second| {
        entries.values[first as usize].total_cmp(&entries.values[second as usize])
    });
    let min = entries.values[numbers[0] as usize];
    let default_low = if min >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
    let low = if is_piled_up(entries, &numbers, variable_axis) { min } else { default_low };
    numbers.reverse();
    let max = entries.values[numbers[0] as usize];
    Range {
        low,
        high: if is_piled_up(entries, &numbers, variable_axis) { max } else { f64::INFINITY },
    }
}

/// The inferred range of all cells, or of each variable of a table.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct InferredRanges {
    overall: Range,
    variable_axis: Option<usize>,
    by_variable: Vec<Range>,
}

impl From<Range> for InferredRanges {
    fn from(overall: Range) -> Self {
        Self { overall, variable_axis: None, by_variable: Vec::new() }
    }
}

impl InferredRanges {
    /// `entries` are in the units of the data, without outliers.
    pub fn new(entries: &Entries, variable_axis: Option<usize>) -> Self {
        let overall = infer_range(entries, (0..entries.len() as u32).collect(), None);
        let infer_variable_range = |slice: &Vec<u32>| match slice.len() < TUNING.min_variable_size {
            true => overall,
            false => {
                let range = infer_range(entries, slice.clone(), variable_axis);
                Range { low: overall.clamp(range.low), high: overall.clamp(range.high) }
            }
        };
        let by_variable = variable_axis
            .iter()
            .flat_map(|&axis| &entries.slices[axis])
            .map(infer_variable_range)
            .collect();
        Self { overall, variable_axis, by_variable }
    }

    pub fn get_range(&self, index: &[u32]) -> Range {
        self.variable_axis.map_or(self.overall, |axis| self.by_variable[index[axis] as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn infer(value: impl Fn(f64) -> f64) -> Range {
        let values = (0..200).map(|k| value(f64::from(k) / 20.0 - 5.0)).collect();
        InferredRanges::new(&Entries::new(vec![200], (0..200).collect(), values), None).overall
    }

    #[test]
    fn ties_and_saturation_are_bounds_and_a_trend_is_not() {
        assert_eq!(infer(|x| x.clamp(-2.0, 3.0)), Range { low: -2.0, high: 3.0 });
        assert_eq!(infer(f64::tanh), Range { low: (-5f64).tanh(), high: 4.95f64.tanh() });
        assert_eq!(infer(|x| x), Range::UNBOUNDED);
        assert_eq!(infer(|x| x + 6.0), Range { low: 0.0, high: f64::INFINITY });
    }
}
