//! Observed entries as doubles, with the lookups that the methods share.

use itertools::Itertools;
use rand::RngExt;
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Maps positions in the data's shape to indices of a [`Mask`], which omits some empty slices and
/// each axis with one slice.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct AxisMap {
    /// For each axis of the data, the coordinates that have a slice in the mask, in ascending
    /// order.
    pub coordinates: Vec<Vec<usize>>,
}

impl AxisMap {
    /// The axes of the data that the mask has.
    pub fn kept_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.coordinates.len()).filter(|&axis| self.coordinates[axis].len() > 1)
    }

    /// Returns the index of `position`, or `None` if one of its slices is omitted.
    pub fn find_index(&self, position: &[usize]) -> Option<Vec<u32>> {
        let mut index = Vec::with_capacity(position.len());
        for (coordinates, &coordinate) in self.coordinates.iter().zip(position) {
            let is_dense = coordinates.get(coordinate) == Some(&coordinate);
            let slice =
                if is_dense { coordinate } else { coordinates.binary_search(&coordinate).ok()? };
            index.extend((coordinates.len() > 1).then_some(slice as u32));
        }
        Some(index)
    }

    /// Returns the entries that have `values` at `positions`, which are in ascending order.
    pub fn build_entries(&self, positions: &[&[usize]], values: &[f64]) -> Entries {
        let lengths = self.kept_axes().map(|axis| self.coordinates[axis].len()).collect();
        let indices =
            positions.iter().filter_map(|position| self.find_index(position)).flatten().collect();
        Entries::new(lengths, indices, values.to_vec())
    }
}

/// An observed entry in the list of the fibres along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FibreEntry {
    /// The row-major number of its fibre, modulo 2⁶⁴.
    pub fibre: u64,
    /// Its coordinate along the axis.
    pub coordinate: u32,
    pub entry: u32,
}

/// The indices at which a tensor of any order is observed.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Mask {
    pub lengths: Vec<usize>,
    /// The indices, concatenated. The lookups by index require row-major order.
    indices: Vec<u32>,
    /// For each axis and slice, the numbers of its entries.
    pub slices: Vec<Vec<Vec<u32>>>,
    #[serde(with = "crate::impute::saving::caches")]
    fibres: Vec<OnceLock<Vec<FibreEntry>>>,
}

impl Mask {
    /// The number of entries.
    pub fn len(&self) -> usize {
        self.indices.len().checked_div(self.order()).unwrap_or(0)
    }

    /// The number of axes.
    pub fn order(&self) -> usize {
        self.lengths.len()
    }

    /// The number of cells, observed or not.
    pub fn cell_count(&self) -> f64 {
        self.lengths.iter().map(|&length| length as f64).product()
    }

    #[inline]
    pub fn index(&self, entry: usize) -> &[u32] {
        &self.indices[entry * self.order()..][..self.order()]
    }

    fn compute_fibre_number(&self, axis: usize, index: &[u32]) -> u64 {
        (0..self.order()).filter(|&other| other != axis).fold(0, |number: u64, other| {
            number.wrapping_mul(self.lengths[other] as u64).wrapping_add(index[other].into())
        })
    }

    /// The entries, sorted by their fibre along `axis` and then by their coordinate in it.
    pub fn get_fibre_entries(&self, axis: usize) -> &[FibreEntry] {
        // The sort is sequential: a thread that stole work inside `get_or_init` could wait for
        // itself.
        self.fibres[axis].get_or_init(|| {
            let describe = |entry: usize| FibreEntry {
                fibre: self.compute_fibre_number(axis, self.index(entry)),
                coordinate: self.index(entry)[axis],
                entry: entry as u32,
            };
            (0..self.len()).map(describe).sorted().collect()
        })
    }

    /// The nonempty fibres along `axis`.
    pub fn iter_fibres(&self, axis: usize) -> impl Iterator<Item = &[FibreEntry]> {
        self.get_fibre_entries(axis).chunk_by(|first, second| first.fibre == second.fibre)
    }

    /// Returns the nearest entries in the fibre of `index` along `axis`: the last before it, and
    /// the first at or after it.
    pub fn find_neighbours(&self, axis: usize, index: &[u32]) -> [Option<FibreEntry>; 2] {
        let entries = self.get_fibre_entries(axis);
        let fibre = self.compute_fibre_number(axis, index);
        let next =
            entries.partition_point(|entry| (entry.fibre, entry.coordinate) < (fibre, index[axis]));
        [next.wrapping_sub(1), next]
            .map(|offset| entries.get(offset).copied().filter(|entry| entry.fibre == fibre))
    }

    /// Returns the indices of all holes if they are at most `count`, and otherwise a stratified
    /// sample of `count`.
    pub fn sample_holes(&self, count: usize, random: &mut impl RngExt) -> Vec<Vec<u32>> {
        if self.cell_count() >= isize::MAX as f64 {
            // A random cell of such a tensor is observed with negligible probability.
            let mut draw = || {
                self.lengths.iter().map(|&length| random.random_range(0..length as u32)).collect()
            };
            return (0..count).map(|_| draw()).collect();
        }
        let hole_count = self.lengths.iter().product::<usize>() - self.len();
        let count = count.min(hole_count);
        let holes_before: Vec<usize> = (0..self.len())
            .into_par_iter()
            .map(|entry| ravel_index(&self.lengths, self.index(entry)) - entry)
            .collect();
        let boundary =
            |stratum: usize| (stratum as u128 * hole_count as u128 / count as u128) as usize;
        let draw = |stratum: usize| {
            let hole = random.random_range(boundary(stratum)..boundary(stratum + 1));
            unravel_index(
                &self.lengths,
                hole + holes_before.partition_point(|&before| before <= hole),
            )
        };
        (0..count).map(draw).collect()
    }
}

/// Values at the indices of a [`Mask`], to which it dereferences.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Entries {
    pub mask: Arc<Mask>,
    pub values: Vec<f64>,
}

impl std::ops::Deref for Entries {
    type Target = Mask;
    fn deref(&self) -> &Mask {
        &self.mask
    }
}

impl Entries {
    /// `indices` holds one coordinate for each of the `lengths` and each of the `values`.
    pub fn new(lengths: Vec<usize>, indices: Vec<u32>, values: Vec<f64>) -> Self {
        let mut slices = lengths.iter().map(|&length| vec![Vec::new(); length]).collect_vec();
        for (entry, index) in indices.chunks(lengths.len().max(1)).enumerate() {
            slices
                .iter_mut()
                .zip(index)
                .for_each(|(axis, &slice)| axis[slice as usize].push(entry as u32));
        }
        let fibres = vec![OnceLock::new(); lengths.len()];
        Self { mask: Arc::new(Mask { lengths, indices, slices, fibres }), values }
    }

    /// Returns the entries whose numbers satisfy `predicate`.
    pub fn select(&self, predicate: impl Fn(usize) -> bool) -> Self {
        let kept = (0..self.len()).filter(|&entry| predicate(entry)).collect_vec();
        let indices = kept.iter().flat_map(|&entry| self.index(entry)).copied().collect();
        Self::new(
            self.lengths.clone(),
            indices,
            kept.iter().map(|&entry| self.values[entry]).collect(),
        )
    }

    /// Returns the same mask with each value replaced by `transform(index, value)`.
    pub fn map_values(&self, transform: impl Fn(&[u32], f64) -> f64) -> Self {
        let values = self
            .values
            .iter()
            .enumerate()
            .map(|(entry, &value)| transform(self.index(entry), value));
        Self { mask: self.mask.clone(), values: values.collect() }
    }

    /// Returns the values of the entries with these `numbers`.
    pub fn gather_values(&self, numbers: &[u32]) -> Vec<f64> {
        numbers.iter().map(|&entry| self.values[entry as usize]).collect()
    }

    /// Returns the correlation of consecutive entries of the fibres along `axis`, from von
    /// Neumann's ratio.
    pub fn compute_serial_correlation(&self, axis: usize) -> f64 {
        let mut successive = 0.0;
        let mut total = 0.0;
        for fibre in self.iter_fibres(axis) {
            let values = fibre.iter().map(|member| self.values[member.entry as usize]);
            let mean = values.clone().sum::<f64>() / fibre.len() as f64;
            total += values.clone().map(|value| (value - mean).powi(2)).sum::<f64>();
            successive +=
                values.tuple_windows().map(|(first, second)| (second - first).powi(2)).sum::<f64>();
        }
        if total > 0.0 { 1.0 - successive / (2.0 * total) } else { 0.0 }
    }
}

/// Returns the row-major number of the cell at `index`.
pub fn ravel_index(lengths: &[usize], index: &[u32]) -> usize {
    lengths
        .iter()
        .zip(index)
        .fold(0, |cell, (length, &coordinate)| cell * length + coordinate as usize)
}

/// Returns the index of the cell with the row-major number `cell`.
pub fn unravel_index(lengths: &[usize], mut cell: usize) -> Vec<u32> {
    let mut index = vec![0; lengths.len()];
    for (coordinate, length) in index.iter_mut().zip(lengths).rev() {
        *coordinate = (cell % length) as u32;
        cell /= length;
    }
    index
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_and_neighbours_are_found() {
        let entries = Entries::new(vec![2, 3], vec![0, 0, 0, 2, 1, 2], vec![0.0; 3]);
        assert_eq!(
            entries.sample_holes(9, &mut crate::Control::default().create_rng(0)),
            [[0, 1], [1, 0], [1, 1]]
        );
        let find = |axis, index: [u32; 2]| {
            entries.find_neighbours(axis, &index).map(|found| Some(found?.entry))
        };
        assert_eq!(
            [find(1, [0, 1]), find(1, [1, 0]), find(0, [1, 1])],
            [[Some(0), Some(1)], [None, Some(2)], [None; 2]]
        );
    }
}
