//! Sparse matrices of enclosures, applied to several integer vectors at once.

use crate::exact::{Rational, Round, sqrt_bound, whole};
use crate::interval::{Enclosure, PRECISION_BITS, Sum};
use rayon::prelude::*;

/// The entries of every product stay below this in absolute value.
const MAX_ENTRY: i64 = 1 << 55;
/// A row's midpoints add up to less than this in absolute value, so no sum of products reaches
/// 2¹²⁷.
const MAX_ROW_SUM: u128 = 1 << 71;

/// The midpoints of a matrix, by rows. Its bounds hold for every matrix in the enclosure.
pub(crate) struct Sparse {
    starts: Vec<usize>,
    columns: Vec<u32>,
    mids: Vec<i64>,
    radius: i64,
}

/// Converts a stored `index` to `usize`. It saturates, so an index that does not fit is out of
/// bounds for every vector.
#[inline(always)]
pub(super) fn widen_index(index: u32) -> usize {
    usize::try_from(index).unwrap_or(usize::MAX)
}

impl Sparse {
    /// Builds the matrix from `rows` of (column, value) pairs. No row may have a column twice.
    pub fn new<R: IntoIterator<Item = (usize, Enclosure)>>(
        rows: impl Iterator<Item = R>,
    ) -> Option<Self> {
        let mut matrix = Self { starts: vec![0], columns: Vec::new(), mids: Vec::new(), radius: 0 };
        for row in rows {
            for (column, value) in row {
                let (mid, radius) = value.to_mid_radius()?;
                matrix.columns.push(u32::try_from(column).ok()?);
                matrix.mids.push(mid);
                matrix.radius = matrix.radius.max(radius);
            }
            matrix.starts.push(matrix.mids.len());
        }
        matrix.check_row_sums()
    }

    fn check_row_sums(self) -> Option<Self> {
        (self.max_row_sum() < MAX_ROW_SUM).then_some(self)
    }

    pub(super) fn row_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn entry_count(&self) -> usize {
        self.mids.len()
    }

    #[inline(always)]
    fn iter_row(&self, row: usize) -> impl Iterator<Item = (usize, i64)> {
        let range = self.starts[row]..self.starts[row + 1];
        self.columns[range.clone()]
            .iter()
            .map(|&column| widen_index(column))
            .zip(self.mids[range].iter().copied())
    }

    /// The transpose of a matrix that has this many columns.
    pub(super) fn transpose(&self, width: usize) -> Option<Self> {
        let mut starts = vec![0; width + 1];
        self.columns.iter().for_each(|&column| starts[widen_index(column) + 1] += 1);
        (0..width).for_each(|column| starts[column + 1] += starts[column]);
        let (mut columns, mut mids, mut next) =
            (vec![0; self.entry_count()], vec![0; self.entry_count()], starts.clone());
        for row in 0..self.row_count() {
            for (column, mid) in self.iter_row(row) {
                (columns[next[column]], mids[next[column]]) = (u32::try_from(row).ok()?, mid);
                next[column] += 1;
            }
        }
        Self { starts, columns, mids, radius: self.radius }.check_row_sums()
    }

    fn max_row_sum(&self) -> u128 {
        let magnitude =
            |(_, mid): (usize, i64)| u128::from((mid.abs() + self.radius).unsigned_abs());
        (0..self.row_count())
            .into_par_iter()
            .map(|row| self.iter_row(row).map(magnitude).sum())
            .max()
            .unwrap_or(0)
    }

    /// The largest sum of absolute values in a row, which bounds the norm of a symmetric matrix.
    pub(super) fn row_sum_bound(&self) -> Rational {
        whole(self.max_row_sum()) * super::inverse_power_of_two(PRECISION_BITS)
    }

    /// A bound on the Frobenius distance from the midpoints.
    pub(super) fn deviation_bound(&self) -> Rational {
        whole(self.radius)
            * super::inverse_power_of_two(PRECISION_BITS)
            * sqrt_bound(&whole(self.entry_count()), Round::Up)
    }

    /// A bound on the Frobenius norm.
    pub(super) fn norm_bound(&self) -> Option<Rational> {
        let enclosures = self.mids.par_iter().map(|&mid| Enclosure::new(mid.into(), 0));
        let square = enclosures
            .map(|enclosure| Sum::product(enclosure, enclosure))
            .reduce(Sum::default, |sum, other| sum + other);
        Some(sqrt_bound(&square.endpoint(Round::Up).ok()?, Round::Up) + self.deviation_bound())
    }

    /// The product with `vectors` whose entries are below 2⁵⁵, with `extra_bits` more fractional
    /// bits, rounded down.
    pub(super) fn multiply<T: Copy + Into<i64> + Sync, const W: usize>(
        &self,
        vectors: &[[T; W]],
        extra_bits: u32,
    ) -> Option<Vec<[i64; W]>> {
        let mut image = vec![[0; W]; self.row_count()];
        image.par_iter_mut().enumerate().try_for_each(|(row, image)| {
            let mut sums = [0i128; W];
            for (column, mid) in self.iter_row(row) {
                for (sum, &entry) in sums.iter_mut().zip(&vectors[column]) {
                    *sum = sum.wrapping_add(i128::from(mid).wrapping_mul(entry.into().into()));
                }
            }
            for (entry, sum) in image.iter_mut().zip(sums) {
                let rounded = i64::try_from(sum >> (PRECISION_BITS - extra_bits)).ok();
                *entry = rounded.filter(|rounded| (1 - MAX_ENTRY..MAX_ENTRY).contains(rounded))?;
            }
            Some(())
        })?;
        Some(image)
    }
}
