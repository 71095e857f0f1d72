//! The shapes of the gaps in a mask.
//!
//! A hole is part of a gap if its run of holes is longer than independent losses would explain. Its
//! gap is then grown to a box, and boxes of about the same sides make one shape.

use crate::impute::entries::Mask;
use itertools::Itertools;
use std::ops::Range;

tuning! {
    /// Runs of some length are gaps if they hold this many times the holes that independent losses
    /// would put in them.
    excess_ratio: f64 = 4.0,
    /// They must hold this many more of the sampled holes than that, so that one hole is no
    /// pattern.
    excess_count: f64 = 2.0,
    /// A gap extends along a further axis if as many adjacent gaps have at most this probability.
    significance: f64 = 0.01,
    /// Sides within about this factor belong to one shape.
    side_ratio: f64 = 4.0,
    /// A shape with less than this fraction of the holes is not held out.
    min_fraction: f64 = 0.02,
    /// The most shapes, since each takes more entries from every fold.
    max_shapes: usize = 4,
}

/// The sides of some gaps.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TileShape {
    pub side_lengths: Vec<u32>,
    /// The fraction of the holes that lie in such gaps.
    pub fraction: f64,
}

impl TileShape {
    pub fn volume(&self) -> f64 {
        self.side_lengths.iter().map(|&side| f64::from(side)).product()
    }
}

/// Returns the probability that a hole lies in a run of at least `length`, if cells are missing
/// independently at `rate`.
fn compute_run_probability(length: usize, rate: f64) -> f64 {
    rate.powf(length as f64 - 1.0) * (1.0 + (length as f64 - 1.0) * (1.0 - rate))
}

/// Returns the run of holes along `axis` that contains `index`. It ends at `index` if that is
/// observed.
fn find_run(mask: &Mask, axis: usize, index: &[u32]) -> Range<u32> {
    let [previous, next] = mask.find_neighbours(axis, index);
    previous.map_or(0, |entry| entry.coordinate + 1)
        ..next.map_or(mask.lengths[axis] as u32, |entry| entry.coordinate)
}

/// Returns the probability that the cell after an entry along `axis` is a hole.
fn estimate_loss_rate(mask: &Mask, axis: usize) -> f64 {
    let entries = mask.get_fibre_entries(axis);
    let successors =
        entries.iter().filter(|entry| (entry.coordinate as usize) + 1 < mask.lengths[axis]).count();
    let adjacent = entries
        .array_windows()
        .filter(|[a, b]| a.fibre == b.fibre && a.coordinate + 1 == b.coordinate);
    (successors + 1 - adjacent.count()) as f64 / (successors + 2) as f64
}

/// For each of `holes`, returns the axis along which its run is least probable, if it is a gap
/// along any.
fn find_gap_axes(mask: &Mask, holes: &[&[u32]]) -> Vec<Option<usize>> {
    let mut best = vec![(f64::INFINITY, None); holes.len()];
    for axis in 0..mask.order() {
        let rate = estimate_loss_rate(mask, axis);
        let lengths = holes.iter().map(|hole| find_run(mask, axis, hole).len()).collect_vec();
        let is_excessive = |&(shorter, length): &(usize, usize)| {
            let expected = holes.len() as f64 * compute_run_probability(length, rate);
            (holes.len() - shorter) as f64 >= TUNING.excess_ratio * expected + TUNING.excess_count
        };
        let Some((_, threshold)) = lengths.iter().copied().sorted().enumerate().find(is_excessive)
        else {
            continue;
        };
        for (best, &length) in
            best.iter_mut().zip(&lengths).filter(|(_, length)| **length >= threshold)
        {
            let log_probability = (length - 1) as f64 * rate.ln();
            if log_probability < best.0 {
                *best = (log_probability, Some(axis));
            }
        }
    }
    best.into_iter().map(|(_, axis)| axis).collect()
}

/// Returns the sides of the gap of `hole`, which runs along `axis`. `gap_rate` is the fraction of
/// the cells that are in gaps.
fn measure_gap(mask: &Mask, hole: &[u32], axis: usize, gap_rate: f64) -> Vec<u32> {
    let mut ranges = hole.iter().map(|&coordinate| coordinate..coordinate + 1).collect_vec();
    let run = find_run(mask, axis, hole);
    for other in (0..mask.order()).filter(|&other| other != axis) {
        let is_missing = |&coordinate: &u32| {
            let mut slab = ranges.clone();
            slab[other] = coordinate..coordinate + 1;
            slab.into_iter().multi_cartesian_product().all(|index| {
                let parallel = find_run(mask, axis, &index);
                parallel.start <= run.start && run.end <= parallel.end
            })
        };
        let start = (0..hole[other]).rev().take_while(is_missing).last().unwrap_or(hole[other]);
        let last = (hole[other] + 1..mask.lengths[other] as u32)
            .take_while(is_missing)
            .last()
            .unwrap_or(hole[other]);
        let extent = start..last + 1;
        if extent.len() == mask.lengths[other]
            || compute_run_probability(extent.len(), gap_rate) < TUNING.significance
        {
            ranges[other] = extent;
        }
    }
    ranges[axis] = run;
    // A tile that is not a whole fibre must leave half of its fibre for training.
    let clamp = |(range, &length): (&Range<u32>, &usize)| {
        if range.len() == length { length } else { range.len().min(length.div_ceil(2)) }
    };
    ranges.iter().zip(&mask.lengths).map(|pair| clamp(pair) as u32).collect()
}

/// Returns the shapes of the gaps of `mask`, the commonest first, from a sample of its `holes`.
pub fn find_tile_shapes(mask: &Mask, holes: &[&[u32]]) -> Vec<TileShape> {
    let unit = vec![1; mask.order()];
    let axes = find_gap_axes(mask, holes);
    let gap_rate = axes.iter().flatten().count() as f64 / holes.len() as f64
        * (1.0 - mask.len() as f64 / mask.cell_count());
    let sides = holes.iter().zip(axes).map(|(hole, axis)| {
        axis.map_or(unit.clone(), |axis| measure_gap(mask, hole, axis, gap_rate))
    });
    let classify = |sides: &Vec<u32>| {
        let get_level = |(&side, &length): (&u32, &usize)| match side as usize == length {
            true => u8::MAX,
            false => f64::from(side).log(TUNING.side_ratio).ceil() as u8,
        };
        sides.iter().zip(&mask.lengths).map(get_level).collect_vec()
    };
    let summarise = |(_, mut group): (Vec<u8>, Vec<Vec<u32>>)| {
        group.sort();
        TileShape {
            side_lengths: group[group.len() / 2].clone(),
            fraction: group.len() as f64 / holes.len() as f64,
        }
    };
    let mut shapes =
        sides.into_group_map_by(classify).into_iter().sorted().map(summarise).collect_vec();
    shapes.sort_by(|first, second| second.fraction.total_cmp(&first.fraction));
    shapes.retain(|shape| shape.fraction >= TUNING.min_fraction);
    shapes.truncate(TUNING.max_shapes);
    if shapes.is_empty() { vec![TileShape { side_lengths: unit, fraction: 1.0 }] } else { shapes }
}
