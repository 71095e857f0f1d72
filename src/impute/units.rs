//! Converts slices that were measured in very different units to a common one, and otherwise
//! preserves the rank.

use super::entries::Entries;
use super::statistics::{compute_mean, compute_quantile};
use super::terms::Terms;
use itertools::Itertools;
use rayon::prelude::*;

tuning! {
    /// The size of some values is this quantile of their magnitudes, which a few outliers do not
    /// move.
    size_quantile: f64 = 0.9,
    /// A slice with fewer entries than this says too little about its units.
    min_entries: usize = 6,
    /// A centre is subtracted if it is this many times the size of the remainder. A smaller one
    /// would only raise the rank.
    large_centre: f64 = 4.0,
    /// A slice is rescaled until its size is within this factor of the median slice's. A smaller
    /// ratio is signal.
    max_size_ratio: f64 = 10.0,
    /// If no slice has a size in a range of this factor between the two, it has other units and is
    /// rescaled entirely.
    separating_ratio: f64 = 5.0,
}

/// The map from `value` to `centre + scale · value`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Affine {
    pub centre: f64,
    pub scale: f64,
}

impl Affine {
    pub fn apply(self, value: f64) -> f64 {
        self.centre + self.scale * value
    }

    pub fn invert(self, value: f64) -> f64 {
        (value - self.centre) / self.scale
    }
}

/// Gives each empty slice of `axis` the item of the nearest nonempty slice before it, or else of
/// the first.
pub fn extend_to_empty_slices(entries: &Entries, axis: usize, items: &mut [Affine]) {
    let slices = &entries.slices[axis];
    let mut source = slices.iter().position(|slice| !slice.is_empty()).unwrap_or(0);
    for (number, slice) in slices.iter().enumerate() {
        source = if slice.is_empty() { source } else { number };
        items[number] = items[source];
    }
}

/// The maps from the common units to those of the data.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Units {
    /// An axis with one map for each of its slices. The last is applied first.
    levels: Vec<(usize, Vec<Affine>)>,
}

/// Returns the size of `values` about `centre`. It ignores the largest of two or more.
pub fn compute_size(values: &[f64], centre: f64) -> f64 {
    compute_quantile(
        &mut values.iter().map(|value| (value - centre).abs()).collect_vec(),
        TUNING.size_quantile,
    )
}

/// Returns the centre that is worth subtracting from `values`, and their size without it.
fn measure_values(mut values: Vec<f64>) -> Affine {
    let centre = compute_quantile(&mut values, 0.5);
    let scale = compute_size(&values, centre);
    match centre.abs() > TUNING.large_centre * scale {
        true => Affine { centre, scale },
        false => Affine { centre: 0.0, scale: compute_size(&values, 0.0) },
    }
}

/// Returns the units of the slices of `axis`, and the mean logarithm of the factor by which they
/// change a slice's size.
fn measure_axis(entries: &Entries, axis: usize) -> (Vec<Affine>, f64) {
    let measure = |slice: &Vec<u32>| {
        (slice.len() >= TUNING.min_entries).then(|| measure_values(entries.gather_values(slice)))
    };
    let measured: Vec<_> = entries.slices[axis].par_iter().map(measure).collect();
    let sizes = measured.iter().flatten().map(|slice| slice.scale).filter(|&size| size > 0.0);
    let sizes = sizes.sorted_by(f64::total_cmp).collect_vec();
    let typical = sizes.get(sizes.len() / 2).copied().unwrap_or(0.0);
    let gaps =
        sizes.windows(2).filter(|pair| pair[1] > TUNING.separating_ratio * pair[0]).collect_vec();
    let common = compute_quantile(
        &mut measured.iter().flatten().map(|slice| slice.centre).collect_vec(),
        0.5,
    );
    let choose_unit = |Affine { centre, scale: size }: Affine| {
        let ratio = if size > 0.0 { size / typical } else { 1.0 };
        let excess = ratio / ratio.clamp(TUNING.max_size_ratio.recip(), TUNING.max_size_ratio);
        let has_gap =
            gaps.iter().any(|gap| size.min(typical) <= gap[0] && gap[1] <= size.max(typical));
        let scale = if excess != 1.0 && has_gap { ratio } else { excess };
        // A centre that differs from the others by about the size of a slice is signal too.
        let is_distinct =
            typical > 0.0 && (centre - common).abs() > TUNING.max_size_ratio * typical * scale;
        Affine { centre: if is_distinct { centre } else { common }, scale }
    };
    let default = Affine { centre: common, scale: 1.0 };
    let mut units =
        measured.into_iter().map(|slice| slice.map_or(default, choose_unit)).collect_vec();
    let change = compute_mean(units.iter().map(|Affine { centre, scale }| {
        scale.ln().abs()
            + ((centre - common).abs() / (typical * scale).max(f64::MIN_POSITIVE)).ln_1p()
    }));
    extend_to_empty_slices(entries, axis, &mut units);
    (units, change)
}

impl Units {
    /// Returns the units of `entries`, and the entries in the common units.
    pub fn fit(entries: &Entries) -> (Self, Entries) {
        let mut levels = Vec::new();
        let mut entries = entries.clone();
        let mut remaining = (0..entries.order()).collect_vec();
        // The axis whose slices differ most goes first, since it hides the others' units and not
        // the reverse.
        while let Some((axis, (units, change))) = remaining
            .iter()
            .map(|&axis| (axis, measure_axis(&entries, axis)))
            .max_by(|first, second| first.1.1.total_cmp(&second.1.1))
            && change > 0.0
        {
            entries = entries.map_values(|index, value| units[index[axis] as usize].invert(value));
            remaining.retain(|&other| other != axis);
            levels.push((axis, units));
        }
        (Self { levels }, entries)
    }

    /// Adds a map that is common to all cells, after which `entries` have a mean square of 1, and
    /// converts them.
    pub fn normalise(&mut self, entries: &mut Entries) {
        let centre = measure_values(entries.values.clone()).centre;
        // Dividing by the largest deviation prevents underflow in the squares.
        let largest = entries
            .values
            .iter()
            .fold(f64::MIN_POSITIVE, |largest, value| largest.max((value - centre).abs()));
        let square =
            compute_mean(entries.values.iter().map(|value| ((value - centre) / largest).powi(2)));
        let unit = Affine { centre, scale: largest * square.sqrt().max(f64::EPSILON) };
        entries.values.iter_mut().for_each(|value| *value = unit.invert(*value));
        self.levels.push((0, vec![unit; entries.lengths[0]]));
    }

    /// Returns the map from the common units to those of the data at `index`.
    pub fn get_map(&self, index: &[u32]) -> Affine {
        let maps = self.levels.iter().rev().map(|(axis, units)| units[index[*axis] as usize]);
        let compose = |inner: Affine, outer: Affine| Affine {
            centre: outer.apply(inner.centre),
            scale: outer.scale * inner.scale,
        };
        maps.fold(Affine { centre: 0.0, scale: 1.0 }, compose)
    }

    /// Converts `terms` from the common units to those of the data.
    pub fn restore_terms(&self, terms: &Terms) -> Terms {
        self.levels
            .iter()
            .rev()
            .fold(terms.clone(), |terms, (axis, units)| terms.map_slices(*axis, units))
    }

    /// Converts `terms` from the units of the data to the common ones.
    pub fn convert_terms(&self, terms: &Terms) -> Terms {
        let invert = |unit: &Affine| Affine { centre: unit.invert(0.0), scale: unit.scale.recip() };
        let convert = |terms: Terms, (axis, units): &(usize, Vec<Affine>)| {
            terms.map_slices(*axis, &units.iter().map(invert).collect_vec())
        };
        self.levels.iter().fold(terms.clone(), convert)
    }
}

impl Terms {
    /// Applies one of `maps` to each slice of `axis`. Centres that are not all zero add a term.
    fn map_slices(&self, axis: usize, maps: &[Affine]) -> Self {
        let has_centres = maps.iter().any(|map| map.centre != 0.0);
        let map_factor = |(number, factor): (usize, &Vec<f64>)| {
            let map_row = |(slice, row): (usize, &[f64])| {
                let map =
                    if number == axis { maps[slice] } else { Affine { centre: 1.0, scale: 1.0 } };
                row.iter()
                    .map(|entry| entry * map.scale)
                    .chain(has_centres.then_some(map.centre))
                    .collect_vec()
            };
            factor.chunks(self.rank).enumerate().flat_map(map_row).collect()
        };
        Self {
            factors: self.factors.iter().enumerate().map(map_factor).collect(),
            rank: self.rank + usize::from(has_centres),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_units_give_back_the_values_and_the_terms() {
        let indices =
            itertools::iproduct!(0..5u32, 0..9u32).flat_map(|(a, b)| [a, b]).collect_vec();
        let value = |index: &[u32]| {
            let signal = f64::from(index[0] * 7 + index[1] * index[1]).sin();
            [signal, 1e5 + 1e3 * signal, 1e-4 * signal, signal, signal][index[0] as usize]
        };
        let given =
            Entries::new(vec![5, 9], indices.clone(), indices.chunks(2).map(value).collect());
        let (mut units, mut entries) = Units::fit(&given);
        units.normalise(&mut entries);
        assert!(entries.values.iter().all(|value| value.abs() < 5.0));
        let terms = Terms::random(&[5, 9], 2, 1.0, &mut crate::Control::default().create_rng(0));
        let restored = units.restore_terms(&terms);
        for (entry, index) in indices.chunks(2).enumerate() {
            let map = units.get_map(index);
            assert!((map.apply(entries.values[entry]) - given.values[entry]).abs() < 1e-9);
            assert!((map.apply(terms.entry(index)) - restored.entry(index)).abs() < 1e-9);
            assert!(
                (units.convert_terms(&restored).entry(index) - terms.entry(index)).abs() < 1e-9
            );
        }
    }
}
