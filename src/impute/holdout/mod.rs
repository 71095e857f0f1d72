//! Cross-validation in the pattern in which the data are missing.
//!
//! An entry among observed neighbours is far easier to predict than one in a missing day or a
//! nearly empty row. So `pattern` holds out entries as the real holes are arranged, and `depth`
//! matches each hole with the entries like it.

mod depth;
mod pattern;
mod tiles;

pub use depth::{Depth, DepthClassifier};
pub use pattern::{FOLDS_PER_ROUND, Pattern};

use super::entries::Entries;
use super::signs::SignAmbiguity;
use crate::control::Random;
use itertools::Itertools;
use rayon::prelude::*;

tuning! {
    /// The holes at which errors are estimated, for all folds together. Each costs a prediction by
    /// every fold.
    hole_sample_size: usize = 16_000,
    /// The maximum number of held-out entries that are scored in one fold. More do not change the
    /// weights.
    max_samples_per_fold: usize = 60_000,
    /// A depth with fewer held-out tiles than this borrows the rest from the nearest depths.
    min_tiles: usize = 24,
}

/// An entry that one fold holds out.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub fold: usize,
    pub entry: usize,
    /// The identifier of the tile that it is held out with. Errors in one tile are correlated.
    pub tile: u64,
    /// Its depth among the fold's training entries.
    pub depth: Depth,
}

/// The cells of one depth.
#[derive(Clone, Debug)]
pub struct Stratum {
    pub depth: Depth,
    /// The numbers of the samples that stand for it.
    pub samples: Vec<usize>,
    /// The tile of each of those.
    pub tiles: Vec<u64>,
    /// The indices of the sampled holes of this depth.
    pub holes: Vec<Vec<u32>>,
}

pub struct Holdout {
    /// The training entries of each fold.
    pub folds: Vec<Entries>,
    pub samples: Vec<Sample>,
    /// One stratum for each depth of a sample or a sampled hole, in descending order of their
    /// holes.
    pub strata: Vec<Stratum>,
}

impl Holdout {
    pub fn new(
        entries: &Entries,
        classifier: &DepthClassifier,
        fold_count: usize,
        random: &mut Random,
    ) -> Self {
        let splits = classifier.pattern.draw_splits(entries, fold_count, random);
        let build_fold = |(fold, split): (usize, &Vec<Option<u64>>)| {
            let training = entries.select(|entry| split[entry].is_none());
            let held = split.iter().enumerate().filter_map(|(entry, tile)| Some((entry, (*tile)?)));
            let step =
                (entries.len() - training.len()).div_ceil(TUNING.max_samples_per_fold).max(1);
            let describe = |(entry, tile)| Sample {
                fold,
                entry,
                tile,
                depth: classifier.classify(&training, entries.index(entry)),
            };
            // An entry that the fold has cut off from the others is undetermined there, and stands
            // for no determined hole.
            let signs = SignAmbiguity::find(&training, &mut random.clone());
            let is_determined = |sample: &Sample| {
                !(sample.depth.is_extrapolated
                    && signs
                        .as_ref()
                        .is_some_and(|signs| signs.is_ambiguous(entries.index(sample.entry))))
            };
            let samples = held.step_by(step).map(describe).filter(is_determined).collect_vec();
            (training, samples)
        };
        let (folds, samples): (Vec<_>, Vec<_>) =
            splits.par_iter().enumerate().map(build_fold).unzip();
        let samples = samples.concat();
        let holes = entries.sample_holes(TUNING.hole_sample_size / fold_count, random);
        let mut holes =
            holes.into_iter().into_group_map_by(|hole| classifier.classify(entries, hole));
        let by_depth = (0..samples.len()).into_group_map_by(|&sample| samples[sample].depth);
        let depths = by_depth.keys().chain(holes.keys()).copied().sorted().dedup().collect_vec();
        let build_stratum = |depth: Depth| {
            let mut numbers = by_depth.get(&depth).cloned().unwrap_or_default();
            let count_tiles = |numbers: &[usize]| {
                numbers
                    .iter()
                    .map(|&sample| samples[sample].tile)
                    .unique()
                    .take(TUNING.min_tiles)
                    .count()
            };
            let others = by_depth.iter().filter(|(other, _)| **other != depth);
            for (_, borrowed) in others.sorted_by_key(|(other, _)| {
                (depth.compute_difference(**other), std::cmp::Reverse(**other))
            }) {
                let shortage = TUNING.min_tiles - count_tiles(&numbers);
                if shortage == 0 {
                    break;
                }
                // Tile identifiers are hashes, so the least are a random choice.
                let tiles = borrowed.iter().map(|&sample| samples[sample].tile);
                let last_tile = tiles.sorted_unstable().dedup().take(shortage).last();
                numbers.extend(
                    borrowed.iter().filter(|&&sample| Some(samples[sample].tile) <= last_tile),
                );
            }
            let tiles = numbers.iter().map(|&sample| samples[sample].tile).collect();
            Stratum {
                depth,
                samples: numbers,
                tiles,
                holes: holes.remove(&depth).unwrap_or_default(),
            }
        };
        let mut strata = depths.into_iter().map(build_stratum).collect_vec();
        strata
            .sort_by_key(|stratum| std::cmp::Reverse((stratum.holes.len(), stratum.samples.len())));
        Self { folds, samples, strata }
    }

    /// Returns for each stratum the fraction of the holes that it has. Without holes, the first has
    /// all.
    pub fn compute_hole_fractions(&self) -> Vec<f64> {
        let total: usize = self.strata.iter().map(|stratum| stratum.holes.len()).sum();
        let compute_fraction = |(number, stratum): (usize, &Stratum)| match total {
            0 => f64::from(number == 0),
            _ => stratum.holes.len() as f64 / total as f64,
        };
        self.strata.iter().enumerate().map(compute_fraction).collect()
    }
}
