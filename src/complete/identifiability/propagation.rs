//! One pass in floating point: radii spread from a seed to the columns and the rows in turn.

use super::geometry::Geometry;
use super::reference::Reference;
use super::seed::{Beam, find_seeds};
use super::support::{Candidate, choose_support};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use rayon::prelude::*;
use soscert_verifier::format::{Pass, Update};
use soscert_verifier::identifiability::LEVELS_PER_OCTAVE;

tuning! {
    /// A line that has a radius is updated only to one below this fraction of it.
    update_ratio: f64 = 0.9,
    /// Seeds are compared for as long as they have cost fewer products than this, which take about
    /// 10 ms. Beyond that another is tried only if the last reached little.
    seed_work: usize = 1 << 22,
    /// The maximum number of seeds that are tried from one search.
    max_seeds: usize = 6,
    /// In a support, a cell that is not known counts as having this many times the largest error of
    /// those that are. It is then chosen only in place of one that is nearly dependent.
    unknown_cell_penalty: f64 = 30.0,
}

/// What a pass is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Every cell, with as small an error as it can get.
    SmallRadii,
    /// Every cell, with any error.
    Reach,
    /// The same, from a seed that may share too few columns, since cells are to be measured.
    ReachFromAnySeed,
}

/// The cells that a line lacks for an update.
pub struct Deficit {
    pub side: usize,
    pub cells: Vec<usize>,
    /// The length of the line, over the number of those cells.
    pub merit: f64,
    /// Whether the line is a whole slice, which no other unfolding reaches without those cells.
    pub is_slice: bool,
}

/// The state of a pass. Each array has the rows first, and a line with no radius has an infinite one.
pub struct Propagation<'a> {
    geometry: &'a Geometry,
    seed: Vec<usize>,
    radii: [Vec<f64>; 2],
    rounds: Vec<Vec<Update>>,
}

/// Returns the least level whose radius is at least `radius`, and that radius.
fn round_up_to_level(radius: f64) -> (i64, f64) {
    let octave = radius.log2().floor() as i32 - LEVELS_PER_OCTAVE.ilog2() as i32;
    let mantissa = (radius / 2f64.powi(octave)).ceil().max(LEVELS_PER_OCTAVE as f64);
    let level = LEVELS_PER_OCTAVE * i64::from(octave - 1) + mantissa as i64;
    (level, mantissa * 2f64.powi(octave))
}

impl<'a> Propagation<'a> {
    /// Returns the best pass that is found, given the `errors` of all cells, unless no seed exists.
    pub fn find_best(
        geometry: &'a Geometry,
        errors: &[f64],
        goal: Goal,
        control: &Control,
    ) -> Result<Option<Self>> {
        let [rows, columns] = &geometry.offsets;
        let mark_known = |&row: &usize| -> Vec<u64> {
            let pack =
                |word, column: &usize| word << 1 | u64::from(errors[row + column].is_finite());
            columns.chunks(64).map(|chunk| chunk.iter().fold(0, pack)).collect()
        };
        let known: Vec<_> = rows.par_iter().map(mark_known).collect();
        let (mut best, mut work) = (None::<(Self, (usize, f64))>, 0);
        let rank = geometry.vectors[0][0].len();
        let min_shared_count = if goal == Goal::ReachFromAnySeed { 0 } else { rank };
        let beams = Beam::list(&known, rank, min_shared_count).into_iter();
        let seeds = beams.map(|beam| find_seeds(&geometry.vectors[0], &known, beam));
        for (index, seed) in seeds.flat_map(|seeds| izip!(1..=TUNING.max_seeds, seeds)) {
            let pass = Self::run(geometry, seed, errors, goal, control)?;
            work += errors.len() * pass.rounds.len() * pass.seed.len();
            let score = pass.compute_score();
            best = Some(best.filter(|best| best.1 >= score).unwrap_or((pass, score)));
            let is_compared =
                goal == Goal::SmallRadii && work <= TUNING.seed_work && index < TUNING.max_seeds;
            if !is_compared && 2 * score.0 > errors.len() {
                break;
            }
        }
        Ok(best.map(|(pass, _)| pass))
    }

    fn run(
        geometry: &'a Geometry,
        seed: Vec<usize>,
        errors: &[f64],
        goal: Goal,
        control: &Control,
    ) -> Result<Self> {
        let mut radii = geometry.offsets.each_ref().map(|side| vec![f64::INFINITY; side.len()]);
        seed.iter().for_each(|&row| radii[0][row] = 0.0);
        let mut pass = Self { geometry, seed, radii, rounds: Vec::new() };
        // Every update lowers a radius by a fixed ratio, and none falls below the errors.
        for side in [1, 0].into_iter().cycle() {
            control.check()?;
            let others = pass.list_reached_lines(1 - side);
            let lines = (0..pass.radii[side].len()).into_par_iter();
            let updates: Vec<_> = lines
                .filter(|&line| goal == Goal::SmallRadii || pass.radii[side][line].is_infinite())
                .filter_map(|line| pass.update(side, line, &others, errors))
                .collect();
            if updates.is_empty() {
                break;
            }
            updates.iter().for_each(|(update, radius)| pass.radii[side][update.0] = *radius);
            pass.rounds.push(updates.into_iter().map(|(update, _)| update).collect());
        }
        Ok(pass)
    }

    pub fn has_updates(&self) -> bool {
        !self.rounds.is_empty()
    }

    fn list_reached_lines(&self, side: usize) -> Vec<usize> {
        self.radii[side].iter().positions(|radius| radius.is_finite()).collect()
    }

    /// Returns the line `other`, which crosses `line` of `side`, as a candidate for its support.
    fn build_candidate(
        &self,
        side: usize,
        line: usize,
        other: usize,
        errors: &[f64],
    ) -> Candidate<'a> {
        let Geometry { offsets, vectors, norms, .. } = self.geometry;
        let radius = self.radii[1 - side][other];
        let cell = offsets[side][line] + offsets[1 - side][other];
        let error = errors[cell] + norms[side][line] * radius;
        Candidate { line: other, vector: &vectors[1 - side][other], radius, error }
    }

    /// Returns an update of `line` from the lines `others`, with its radius, if one is found that
    /// gains enough.
    fn update(
        &self,
        side: usize,
        line: usize,
        others: &[usize],
        errors: &[f64],
    ) -> Option<(Update, f64)> {
        let limit =
            Some(TUNING.update_ratio * self.radii[side][line]).filter(|&limit| limit > 0.0)?;
        let candidates =
            others.iter().map(|&other| self.build_candidate(side, line, other, errors));
        let candidates = candidates.filter(|candidate| candidate.error.is_finite()).collect_vec();
        let (support, radius) = choose_support(&candidates, self.geometry.coupling)?;
        let (level, radius) = round_up_to_level(radius);
        (radius < limit).then_some((Update(line, Some(level), support), radius))
    }

    /// Returns the number of cells that are reached, and the negated mean logarithm of the radii.
    fn compute_score(&self) -> (usize, f64) {
        let [(row_count, row_mean), (column_count, column_mean)] =
            self.radii.each_ref().map(|side| {
                let logarithms = || side.iter().filter(|radius| radius.is_normal()).map(|r| r.ln());
                let mean = logarithms().sum::<f64>() / logarithms().count().max(1) as f64;
                (side.iter().filter(|radius| radius.is_finite()).count(), mean)
            });
        (row_count * column_count, -row_mean - column_mean)
    }

    /// Returns the error that this pass gives `cell`. It is infinite if the cell is not reached.
    pub fn compute_error(&self, cell: usize) -> f64 {
        let Geometry { unfolding, norms, coupling, .. } = self.geometry;
        let [row, column] = unfolding.locate_cell(cell);
        let (rho, kappa) = (self.radii[0][row], self.radii[1][column]);
        let error = rho * norms[1][column] + kappa * (norms[0][row] + coupling * rho);
        if (rho + kappa).is_finite() { error } else { f64::INFINITY }
    }

    /// Returns the deficits of the lines that have no radius, best first. A new measurement would
    /// have the error `measured_error`.
    pub fn list_deficits(&self, errors: &[f64], measured_error: f64) -> Vec<Deficit> {
        let Geometry { unfolding, offsets, coupling, .. } = self.geometry;
        let reached = [0, 1].map(|side| self.list_reached_lines(side));
        let find_deficit = |(side, line): (usize, usize)| {
            let build = |&other| self.build_candidate(side, line, other, errors);
            let mut candidates = reached[1 - side].iter().map(build).collect_vec();
            let known_errors = candidates.iter().map(|c| c.error).filter(|error| error.is_finite());
            let penalty = TUNING.unknown_cell_penalty * known_errors.fold(measured_error, f64::max);
            candidates
                .iter_mut()
                .for_each(|candidate| candidate.error = candidate.error.min(penalty));
            let (support, _) = choose_support(&candidates, *coupling)?;
            let cells = support.iter().map(|&other| offsets[side][line] + offsets[1 - side][other]);
            let cells = cells.filter(|&cell| errors[cell].is_infinite()).collect_vec();
            let merit = offsets[1 - side].len() as f64 / cells.len() as f64;
            let is_slice = unfolding.axes[side].len() == 1;
            (!cells.is_empty()).then_some(Deficit { side, cells, merit, is_slice })
        };
        let lines = izip!(0.., &self.radii).flat_map(|(side, radii)| {
            radii.iter().positions(|radius| radius.is_infinite()).map(move |line| (side, line))
        });
        lines.filter_map(find_deficit).sorted_by(|a, b| b.merit.total_cmp(&a.merit)).collect()
    }

    /// Returns the pass of a certificate about `reference`, without the updates that are replaced
    /// before they are used. Each level is mapped by `convert_level`.
    pub fn into_format(
        mut self,
        reference: &Reference,
        convert_level: impl Fn(i64) -> Option<i64>,
    ) -> Pass {
        let mut is_live = self.radii.each_ref().map(|side| vec![true; side.len()]);
        for (index, round) in self.rounds.iter_mut().enumerate().rev() {
            let side = 1 - index % 2;
            round.retain(|update| std::mem::take(&mut is_live[side][update.0]));
            for Update(_, level, support) in round {
                *level = level.and_then(&convert_level);
                support.iter().for_each(|&other| is_live[1 - side][other] = true);
            }
        }
        Pass {
            axes: self.geometry.unfolding.axes[0].clone(),
            bases: self.geometry.to_bases(reference),
            seed: self.seed,
            rounds: self.rounds,
        }
    }
}
