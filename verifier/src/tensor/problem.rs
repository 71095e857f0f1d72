//! A completion problem as the rules see it: axes in the order x, y, z, and unobserved slices left
//! out.

use crate::failure::expect_length;
use crate::format::{Dyadic, Entry, Number, TensorStatement};
use crate::interval::{Enclosure, PRECISION_BITS};
use crate::{Checked, Rational};
use num_traits::Signed;
use rayon::prelude::*;

/// Whether `position` has one index for each axis of `shape`, and each is below its length.
pub fn is_inside(position: &[usize], shape: &[usize]) -> bool {
    position.len() == shape.len()
        && position.iter().zip(shape).all(|(index, length)| index < length)
}

/// The observations of a statement, on its occupied slices.
#[derive(Clone, Debug)]
pub struct Problem<'a> {
    /// The statement.
    pub statement: &'a TensorStatement,
    /// For x, y and z, the original index of each occupied slice, in ascending order.
    pub slices: [Vec<usize>; 3],
    /// The numbers of occupied slices: n₁, n₂ and n₃.
    pub dims: [usize; 3],
    /// The position of each entry of the statement among the occupied slices.
    pub positions: Vec<[usize; 3]>,
}

impl<'a> Problem<'a> {
    /// Rule S1: the statement is well formed.
    pub fn new(statement: &'a TensorStatement) -> Checked<Self> {
        let TensorStatement { shape, degree, penalty, entries, .. } = statement;
        statement.check_roles()?;
        require!("S1", [4, 6].contains(degree), "the degree should be 4 or 6, found {degree}");
        if let Some(Number(penalty)) = penalty {
            require!(
                "S1",
                penalty.is_positive(),
                "the penalty should be positive, found {penalty}"
            );
            require!("S1", *degree == 4, "the penalised program has degree 4, found {degree}");
        }
        require!("S1", !entries.is_empty(), "there should be at least one entry");
        for (entry_index, Entry { position, .. }) in entries.iter().enumerate() {
            require!(
                "S1",
                is_inside(position, shape),
                "entry {entry_index} at {position:?} lies outside the shape {shape:?}"
            );
            let is_ascending = entry_index == 0 || entries[entry_index - 1].position < *position;
            require!(
                "S1",
                is_ascending,
                "entry {entry_index} at {position:?} is repeated or out of order"
            );
        }
        let mut positions: Vec<[usize; 3]> =
            entries.par_iter().map(|entry| statement.fold_position(&entry.position)).collect();
        let slices = [0, 1, 2].map(|role| {
            let mut occupied: Vec<usize> =
                positions.iter().map(|position| position[role]).collect();
            occupied.par_sort_unstable();
            occupied.dedup();
            occupied.shrink_to_fit();
            occupied
        });
        let locate = |role: usize, index: usize| match slices[role].get(index) == Some(&index) {
            true => index,
            false => slices[role].partition_point(|&slice| slice < index),
        };
        positions
            .par_iter_mut()
            .for_each(|position| *position = [0, 1, 2].map(|role| locate(role, position[role])));
        Ok(Self { statement, dims: slices.each_ref().map(Vec::len), slices, positions })
    }

    /// The observed values, in the order of [`Self::positions`].
    pub fn values(&self) -> impl Iterator<Item = &'a Rational> + use<'a> {
        self.statement.entries.iter().map(|Entry { value, .. }| value)
    }

    /// The number of pairs (b, c), which is the side of S.
    pub fn pair_count(&self) -> usize {
        self.dims[1].saturating_mul(self.dims[2])
    }

    /// The number of roles that have factors to fit: two for a matrix, else three.
    pub fn mode_count(&self) -> usize {
        if self.dims[2] == 1 { 2 } else { 3 }
    }

    /// The index of the pair (b, c) of `entry`.
    pub fn pair_index(&self, entry: usize) -> usize {
        self.positions[entry][1] * self.dims[2] + self.positions[entry][2]
    }

    /// For each slice of `role`, the indices of its entries, in ascending order of their x index.
    pub fn group_by_slice(&self, role: usize) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.dims[role]];
        self.positions
            .iter()
            .enumerate()
            .for_each(|(entry, position)| groups[position[role]].push(entry));
        groups.iter_mut().for_each(|group| group.sort_by_key(|&entry| self.positions[entry][0]));
        groups
    }

    /// The indices of the entries of each observed column (b, c) of the unfolding.
    pub(super) fn group_by_column(&self) -> Vec<Vec<usize>> {
        let mut entries: Vec<usize> = (0..self.positions.len()).collect();
        entries.sort_by_cached_key(|&entry| self.pair_index(entry));
        entries
            .chunk_by(|&first, &second| self.pair_index(first) == self.pair_index(second))
            .map(<[usize]>::to_vec)
            .collect()
    }

    /// For each pair (b, c), the indices of its entries.
    pub fn group_by_pair(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.pair_count()];
        (0..self.positions.len()).for_each(|entry| groups[self.pair_index(entry)].push(entry));
        groups
    }
}

/// The number of ordered pairs of entries that share a group.
pub(super) fn count_pairs_in_groups(groups: &[Vec<usize>]) -> usize {
    groups.iter().map(|group| group.len().pow(2)).sum()
}

impl Dyadic {
    /// Rule S3, for a dyadic vector. The enclosures are exact.
    pub(crate) fn to_enclosures(
        &self,
        description: &str,
        length: usize,
    ) -> Checked<Vec<Enclosure>> {
        let bits = self.bits;
        expect_length(description, self.values.len(), length)?;
        require!(
            "S3",
            bits <= PRECISION_BITS,
            "{description} should have at most {PRECISION_BITS} bits, found {bits}"
        );
        let enclosure = |&value: &i64| {
            require!(
                "S3",
                value.unsigned_abs() < 32 << bits,
                "{description} should stay below 32, found {value}/2^{bits}"
            );
            Ok(Enclosure::new(i128::from(value) << (PRECISION_BITS - bits), 0))
        };
        self.values.iter().map(enclosure).collect()
    }
}
