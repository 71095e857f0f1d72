//! Chooses the entries that each fold holds out: tiles in the shapes of the real gaps, and most of
//! some slices.

use super::tiles::{TileShape, find_tile_shapes};
use crate::control::Random;
use crate::impute::entries::Mask;
use crate::impute::statistics::compute_quantile;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// A fold holds out one tile of the commonest shape in this many, so that its fit is much like that
/// of all the data.
pub const FOLDS_PER_ROUND: usize = 8;

tuning! {
    /// The holes from which the shapes are found. Their fractions are then known to about 2 %.
    shape_sample_size: usize = 400,
    /// A fold holds out one in this many of the tiles of any other shape, and of the entries for
    /// the sake of thin slices.
    minor_period: usize = 24,
    /// A fold takes no further tiles or slices past this fraction of the entries. In small data one
    /// tile can be as much.
    max_held_fraction: f64 = 0.22,
    /// The reference size of an axis's slices is this quantile of their entry counts.
    reference_quantile: f64 = 0.9,
}

/// For each entry, the identifier of the tile as part of which a fold holds it out, if it does.
pub type Split = Vec<Option<u64>>;

/// Entries that one fold may hold out together, each after the identifier of its tile.
type Piece = Vec<(u64, usize)>;

/// Mixes `value` into `state` by the steps of SplitMix64.
fn mix_hash(state: u64, value: u64) -> u64 {
    let state = state.wrapping_add(value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

/// How the holes of a mask are arranged.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pattern {
    /// The shapes of the gaps, the commonest first.
    pub shapes: Vec<TileShape>,
    /// For each axis, the number of entries of a well-observed slice.
    reference_counts: Vec<f64>,
}

impl Pattern {
    pub fn new(mask: &Mask, random: &mut Random) -> Self {
        let holes = mask.sample_holes(TUNING.shape_sample_size, random);
        let find_reference = |slices: &Vec<Vec<u32>>| {
            compute_quantile(
                &mut slices.iter().map(|slice| slice.len() as f64).collect_vec(),
                TUNING.reference_quantile,
            )
        };
        Self {
            shapes: find_tile_shapes(mask, &holes.iter().map(Vec::as_slice).collect_vec()),
            reference_counts: mask.slices.iter().map(find_reference).collect(),
        }
    }

    /// Returns the binary logarithm of the factor by which a slice of `axis` with `count` entries
    /// is thinner than the reference.
    pub fn compute_thinness(&self, axis: usize, count: usize) -> u8 {
        ((self.reference_counts[axis] + 0.5) / (count as f64 + 0.5)).log2() as u8
    }

    /// Returns the axis along which whole fibres are missing, for a tensor of order 3 or more.
    pub fn find_fibre_axis(&self, mask: &Mask) -> Option<usize> {
        let find_spanned = |shape: &TileShape| {
            (0..mask.order()).rfind(|&axis| shape.side_lengths[axis] as usize == mask.lengths[axis])
        };
        self.shapes.iter().find_map(find_spanned).filter(|_| mask.order() > 2)
    }

    /// Returns the number of tiles of shape number `shape` that one fold holds out, roughly.
    pub fn count_tiles_per_fold(&self, mask: &Mask, shape: usize) -> f64 {
        let period = if shape == 0 { FOLDS_PER_ROUND } else { TUNING.minor_period };
        (mask.len() as f64 / self.shapes[shape].volume() / period as f64).max(1.0)
    }

    /// Returns disjoint tiles of shape number `shape` for each fold of one round.
    fn draw_tiles(&self, mask: &Mask, shape: usize, random: &mut Random) -> Vec<Piece> {
        let sides = &self.shapes[shape].side_lengths;
        let salt = random.random();
        // The grid is anchored at either end of each axis, so that whole tiles lie at the
        // boundaries as gaps often do.
        let choose_offset = |(&side, &length): (&u32, &usize)| {
            u32::from(random.random::<bool>()) * (side - length as u32 % side)
        };
        let offsets = sides.iter().zip(&mask.lengths).map(choose_offset).collect_vec();
        let identify_tile = |entry: usize| {
            let coordinates = itertools::izip!(mask.index(entry), &offsets, sides);
            coordinates.fold(salt, |hash, (coordinate, offset, side)| {
                mix_hash(hash, ((coordinate + offset) / side).into())
            })
        };
        let mut members: Vec<_> =
            (0..mask.len()).into_par_iter().map(|entry| (identify_tile(entry), entry)).collect();
        members.par_sort_unstable();
        let tiles = || members.chunk_by(|first, second| first.0 == second.0);
        let period = if shape == 0 {
            FOLDS_PER_ROUND
        } else {
            tiles().count().clamp(FOLDS_PER_ROUND, TUNING.minor_period)
        };
        (0..FOLDS_PER_ROUND)
            .map(|fold| tiles().skip(fold).step_by(period).flatten().copied().collect())
            .collect()
    }

    /// Returns entries without which some slices of `axis` have the mask of a thin slice, or as few
    /// entries.
    fn draw_thinning(&self, mask: &Mask, axis: usize, random: &mut Random) -> Piece {
        let slices = &mask.slices[axis];
        let is_thin =
            |slice: &&Vec<u32>| !slice.is_empty() && self.compute_thinness(axis, slice.len()) > 0;
        let templates = slices.iter().filter(is_thin).collect_vec();
        let hash_fibre = |entry: u32| {
            let others =
                mask.index(entry as usize).iter().enumerate().filter(|(other, _)| *other != axis);
            others.fold(0, |hash, (_, &coordinate)| mix_hash(hash, coordinate.into()))
        };
        let mut piece = Vec::new();
        // Some draws fail, because the slice is no larger than the template.
        for _ in 0..FOLDS_PER_ROUND * templates.len() {
            let (Some(template), Some(slice)) = (templates.choose(random), slices.choose(random))
            else {
                break;
            };
            if slice.len() <= template.len() {
                continue;
            }
            let fibres: FxHashSet<u64> = template.iter().map(|&entry| hash_fibre(entry)).collect();
            let mut entries = slice.clone();
            entries.shuffle(random);
            entries.sort_by_cached_key(|&entry| !fibres.contains(&hash_fibre(entry)));
            let identifier = random.random();
            piece.extend(
                entries[template.len()..].iter().map(|&entry| (identifier, entry as usize)),
            );
            if piece.len() * TUNING.minor_period * mask.order() >= mask.len() {
                break;
            }
        }
        piece
    }

    /// Returns `fold_count` splits of `mask`. A slice loses all its entries only on an axis that
    /// has empty slices.
    pub fn draw_splits(&self, mask: &Mask, fold_count: usize, random: &mut Random) -> Vec<Split> {
        let mut splits = vec![vec![None; mask.len()]; fold_count];
        let mut tiles = Vec::new();
        for (fold, split) in splits.iter_mut().enumerate() {
            if fold.is_multiple_of(FOLDS_PER_ROUND) {
                tiles = (0..self.shapes.len())
                    .map(|shape| self.draw_tiles(mask, shape, random))
                    .collect();
            }
            let mut pieces = tiles
                .iter_mut()
                .map(|round: &mut Vec<Piece>| std::mem::take(&mut round[fold % FOLDS_PER_ROUND]))
                .collect_vec();
            pieces.extend((0..mask.order()).map(|axis| self.draw_thinning(mask, axis, random)));
            pieces.retain(|piece| !piece.is_empty());
            // Each kind of piece comes first in turn, and the first is taken whatever its size.
            let first = fold.checked_rem(pieces.len()).unwrap_or(0);
            pieces.rotate_left(first);
            let mut held_count = 0;
            pieces.retain(|piece| {
                let fits = held_count == 0
                    || (held_count + piece.len()) as f64
                        <= TUNING.max_held_fraction * mask.len() as f64;
                held_count += if fits { piece.len() } else { 0 };
                fits
            });
            // A piece of fewer tiles has the deeper ones, which take the entries that they share
            // with others.
            pieces.sort_by_key(|piece| {
                std::cmp::Reverse(piece.chunk_by(|first, second| first.0 == second.0).count())
            });
            pieces
                .iter()
                .flatten()
                .for_each(|&(identifier, entry)| split[entry] = Some(identifier));
            let protected = mask.slices.iter().filter(|slices| !slices.iter().any(Vec::is_empty));
            for slice in protected.flatten() {
                if slice.iter().all(|&entry| split[entry as usize].is_some()) {
                    slice
                        .choose(random)
                        .into_iter()
                        .for_each(|&entry| split[entry as usize] = None);
                }
            }
            if split.iter().all(Option::is_some) {
                split.fill(None);
            }
        }
        splits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Control;
    use crate::impute::entries::Entries;

    fn build_entries(is_observed: impl Fn(&[u32]) -> bool) -> Entries {
        let cells = itertools::iproduct!(0..30, 0..40, 0..60).map(|(a, b, c)| [a, b, c]);
        let indices = cells.filter(|index| is_observed(index)).flatten().collect_vec();
        Entries::new(vec![30, 40, 60], indices.clone(), vec![0.0; indices.len() / 3])
    }

    fn find_sides(is_observed: impl Fn(&[u32]) -> bool) -> Vec<Vec<u32>> {
        let pattern =
            Pattern::new(&build_entries(is_observed), &mut Control::default().create_rng(0));
        pattern
            .shapes
            .into_iter()
            .filter(|shape| shape.fraction > 0.1)
            .map(|shape| shape.side_lengths)
            .collect()
    }

    fn is_kept(index: &[u32], sides: [u32; 3], percent: u64) -> bool {
        index
            .iter()
            .zip(sides)
            .fold(7, |hash, (coordinate, side)| mix_hash(hash, (coordinate / side).into()))
            % 100
            < percent
    }

    #[test]
    fn single_entries_runs_fibres_blocks_and_their_mixtures_are_told_apart() {
        assert_eq!(find_sides(|index| is_kept(index, [1; 3], 60)), [[1, 1, 1]]);
        assert_eq!(find_sides(|index| is_kept(index, [1; 3], 2)), [[1, 1, 1]]);
        assert_eq!(find_sides(|index| is_kept(index, [1, 1, 60], 60)), [[1, 1, 60]]);
        assert_eq!(find_sides(|index| is_kept(index, [1, 4, 1], 90)), [[1, 4, 1], [1, 8, 1]]);
        assert_eq!(
            find_sides(|index| is_kept(index, [1, 1, 60], 90) && is_kept(index, [1; 3], 60)),
            [[1, 1, 1], [1, 1, 60]]
        );
        assert_eq!(
            find_sides(|index| index[0] >= 10 || index[1] >= 12 || index[2] >= 20),
            [[10, 12, 20]]
        );
    }

    #[test]
    fn a_fold_leaves_another_slice_as_thin_as_the_real_one() {
        let entries = build_entries(|index| index[0] > 0 || index[1] + index[2] < 2);
        let mut random = Control::default().create_rng(0);
        let split =
            Pattern::new(&entries, &mut random).draw_splits(&entries, 1, &mut random).remove(0);
        let training = entries.select(|entry| split[entry].is_none());
        assert!(training.slices[0][1..].iter().any(|slice| slice.len() == 3));
    }
}
