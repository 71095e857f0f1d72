//! Counts the undetermined holes, and describes them by slices and blocks.

use super::entries::unravel_index;
use super::preparation::Data;
use crate::control::Random;
use itertools::Itertools;
use rand::RngExt;
use rayon::prelude::*;

tuning! {
    /// Up to this many cells are all tested, in a few seconds at most.
    max_tested_cells: f64 = 3e7,
    /// Of a larger tensor, this many random cells are.
    sample_size: usize = 1_000_000,
}

/// Undetermined entries that share slices with each other.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Block {
    /// For each axis, the indices of the slices that hold them, in ascending order.
    pub slices: Vec<Vec<usize>>,
}

/// The hidden entries that the observations do not determine under the chosen model. This is
/// numerical, and not proved.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Undetermined {
    /// Their number, including those of the slices that are left missing.
    pub count: u128,
    /// The number of those that the fill has a value for.
    pub filled_count: u128,
    /// Whether the tensor was too large to test every cell, so that the counts and the blocks come
    /// from a sample.
    pub is_sampled: bool,
    /// For each axis, the slices that have undetermined entries and fewer observations than the
    /// model has terms.
    pub slices: Vec<Vec<usize>>,
    /// The other undetermined entries that the fill has a value for.
    pub blocks: Vec<Block>,
    /// Whether a low-rank tensor matches the entries with none of them redundant, so that nothing
    /// tests its rank.
    pub is_rank_untested: bool,
}

fn find_root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}

impl Undetermined {
    /// Returns just the cells of a tensor of this `shape` that lie outside the slices that are
    /// filled, of which each axis has `filled_counts`.
    pub(crate) fn of_missing_slices(
        shape: &[usize],
        filled_counts: impl IntoIterator<Item = usize>,
    ) -> Self {
        let multiply = |product: u128, length: usize| product.saturating_mul(length as u128);
        Self {
            count: shape.iter().copied().fold(1, multiply)
                - filled_counts.into_iter().fold(1, multiply),
            ..Self::default()
        }
    }

    /// Tests the holes of `data` on the filled slices, which have these `coordinates`, for a model
    /// of this `rank`.
    pub(crate) fn find(
        data: Data,
        coordinates: &[Vec<usize>],
        rank: usize,
        is_undetermined: impl Fn(&[usize]) -> bool + Sync,
        random: &mut Random,
    ) -> Self {
        let lengths = coordinates.iter().map(Vec::len).collect_vec();
        let cell_count: f64 = lengths.iter().map(|&length| length as f64).product();
        let is_sampled = cell_count > TUNING.max_tested_cells;
        let tested_count = if is_sampled { TUNING.sample_size } else { cell_count as usize };
        let sample = (0..tested_count * usize::from(is_sampled)).flat_map(|_| &lengths);
        let sample = sample.map(|&length| random.random_range(0..length as u32)).collect_vec();
        let get_index = |number: usize| match is_sampled {
            true => sample[number * lengths.len()..][..lengths.len()].to_vec(),
            false => unravel_index(&lengths, number),
        };
        let test_cell = |number: usize| {
            let position = get_index(number)
                .iter()
                .zip(coordinates)
                .map(|(&slice, axis)| axis[slice as usize])
                .collect_vec();
            is_undetermined(&position) && data.positions.binary_search(&&position[..]).is_err()
        };
        let flags: Vec<bool> =
            (0..tested_count).into_par_iter().with_min_len(1024).map(test_cell).collect();

        // The slices of all axes are the nodes of one graph, in which an undetermined cell joins
        // its slices.
        let offsets =
            (0..=lengths.len()).map(|axis| lengths[..axis].iter().sum::<usize>()).collect_vec();
        let mut entry_counts = vec![0; offsets[lengths.len()]];
        for (axis, &coordinate) in
            data.positions.iter().flat_map(|position| position.iter().enumerate())
        {
            entry_counts
                [offsets[axis] + coordinates[axis].partition_point(|&other| other < coordinate)] +=
                1;
        }
        let mut parents = (0..entry_counts.len()).collect_vec();
        let mut is_thin = vec![false; parents.len()];
        let mut is_in_block = is_thin.clone();
        for number in flags.iter().positions(|&flag| flag) {
            let nodes = get_index(number)
                .iter()
                .zip(&offsets)
                .map(|(&slice, offset)| offset + slice as usize)
                .collect_vec();
            if let Some(&node) = nodes
                .iter()
                .filter(|&&node| entry_counts[node] < rank)
                .min_by_key(|&&node| entry_counts[node])
            {
                is_thin[node] = true;
                continue;
            }
            nodes.iter().for_each(|&node| is_in_block[node] = true);
            // An axis with one slice would join all blocks.
            for (&first, &second) in nodes
                .iter()
                .zip(&lengths)
                .filter(|(_, length)| **length > 1)
                .map(|(node, _)| node)
                .tuple_windows()
            {
                let root = find_root(&mut parents, first);
                parents[root] = find_root(&mut parents, second);
            }
        }
        let split_by_axis = |nodes: &[usize]| {
            let mut slices = vec![Vec::new(); lengths.len()];
            for &node in nodes {
                let axis = offsets.partition_point(|&offset| offset <= node) - 1;
                slices[axis].push(coordinates[axis][node - offsets[axis]]);
            }
            slices
        };
        let groups = is_in_block
            .iter()
            .positions(|&flag| flag)
            .into_group_map_by(|&node| find_root(&mut parents, node));
        let build_block = |nodes: Vec<usize>| {
            let complete_axis = |(slices, all): (Vec<usize>, &Vec<usize>)| {
                if slices.is_empty() { all.clone() } else { slices }
            };
            Block {
                slices: split_by_axis(&nodes)
                    .into_iter()
                    .zip(coordinates)
                    .map(complete_axis)
                    .collect(),
            }
        };
        let filled_count = (flags.iter().filter(|&&flag| flag).count() as f64 * cell_count
            / tested_count as f64)
            .round() as u128;
        Self {
            count: Self::of_missing_slices(data.shape, lengths.iter().copied())
                .count
                .saturating_add(filled_count),
            filled_count,
            is_sampled: is_sampled && filled_count > 0,
            slices: split_by_axis(&is_thin.iter().positions(|&flag| flag).collect_vec()),
            blocks: groups
                .into_values()
                .filter(|nodes| nodes.len() > 1)
                .sorted()
                .map(build_block)
                .collect(),
            is_rank_untested: false,
        }
    }
}
