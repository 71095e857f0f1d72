//! The kriging estimate: the posterior mean of a normal tensor, whose covariance is learned by
//! stochastic EM.
//!
//! Each round fills the holes with a draw from the posterior, learns the covariance of that whole
//! tensor, and solves again.

use super::covariance::{Covariance, Form};
use super::precision::{Holes, Precision};
use crate::control::Random;
use crate::impute::entries::{Entries, ravel_index, unravel_index};
use crate::impute::methods::{Model, Prediction};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use rayon::prelude::*;

tuning! {
    /// Kriging is left out above this many multiplications in one rotation, which are those of
    /// about 230×230×230.
    max_rotation: f64 = 8e9,
    /// The rotations that the krigings of one fold make.
    rotations: f64 = 900.0,
    /// Passing over a cell costs as much as this many multiplications.
    cell_overhead: f64 = 120.0,
    /// Preparing and reading an element of a basis costs as much as this many.
    basis_overhead: f64 = 16.0,
    /// It is also left out above this many cells for each entry, so that memory stays linear in the
    /// entries.
    max_cells_per_entry: f64 = 50.0,
    /// The longest axis whose K is decomposed each round.
    max_free_length: usize = 400,
    /// The longest axis whose slices are correlated at all.
    max_smooth_length: usize = 2048,
    /// The basis of such an axis has at most this many elements for each cell, so that a long
    /// series takes linear time.
    basis_cells: f64 = 16.0,
    /// The rounds before predictions count again, once the held-out entries have been added.
    resumed_burn_in: usize = 1,
    /// The rounds that then count.
    resumed_rounds: usize = 3,
    /// A free K needs a tensor with at least this many fibres along its axis for each of its rows.
    min_fibres_per_row: f64 = 0.5,
    /// Even the smooth model frees a K that has this many entries for each of its own.
    min_entries_per_parameter: f64 = 500.0,
    /// The initial noise variance when the holes start from the mean, which explains little of the
    /// data.
    noise_from_mean: f64 = 0.1,
    /// The initial noise variance when the holes start from another estimate, which is already
    /// close.
    noise_from_estimate: f64 = 0.01,
    /// The conjugate gradient steps for the mean, which starts from that of the previous round.
    mean_steps: usize = 6,
    /// The conjugate gradient steps for a draw, which starts from zero.
    draw_steps: usize = 8,
    /// The first round, and the first after more entries are added, solves for the mean and learns
    /// this many times over.
    first_round_repeats: usize = 3,
    /// EM converges slowly when most entries are missing, so a smooth spectrum takes steps this
    /// many times as long.
    step_factor: f64 = 3.0,
    /// The draws reach their full spread over this many rounds.
    warmup_rounds: f32 = 3.0,
    /// Slices are scaled by this power of the low-rank fit's noise, since part of that noise is
    /// what kriging explains.
    noise_exponent: f64 = 0.4,
}

/// Another estimate's value at `index`, and the variance of the noise there.
pub type Start<'a> = dyn Fn(&[u32]) -> [f64; 2] + Sync + 'a;

/// A dense tensor with its holes, in the units of the kriging.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Kriging {
    lengths: Vec<usize>,
    covariance: Covariance,
    centre: f64,
    /// The scale of each cell.
    scales: Vec<f32>,
    holes: Holes,
    /// The observations, and the posterior mean in the holes.
    mean: Vec<f32>,
    /// A draw of the posterior's error.
    deviation: Vec<f32>,
    /// The running mean of the signal over the rounds that count, and their number.
    estimate: Vec<f32>,
    averaged: usize,
    rounds: usize,
    has_new_entries: bool,
    #[serde(skip, default = "crate::impute::saving::create_unused_random")]
    random: Random,
}

impl Kriging {
    /// Whether an axis of this `length` can have a dense basis without that dominating the work.
    fn has_basis(entries: &Entries, length: usize) -> bool {
        let is_proportionate = (length as f64).powi(2) <= TUNING.basis_cells * entries.cell_count();
        length <= TUNING.max_free_length || (length <= TUNING.max_smooth_length && is_proportionate)
    }

    /// Returns the operations of all krigings of one fold, if the data are dense and small enough
    /// to krige.
    pub fn estimate_cost(entries: &Entries) -> Option<f64> {
        let rotated = entries.lengths.iter().filter(|&&length| Self::has_basis(entries, length));
        let rotation = entries.cell_count() * rotated.clone().sum::<usize>() as f64;
        let bases: f64 =
            rotated.map(|&length| TUNING.basis_overhead * (length as f64).powi(2)).sum();
        let is_possible = rotation <= TUNING.max_rotation
            && entries.cell_count() <= TUNING.max_cells_per_entry * entries.len() as f64;
        is_possible.then_some(
            TUNING.rotations * (rotation + bases + TUNING.cell_overhead * entries.cell_count()),
        )
    }

    /// Returns the richest form that each axis has data for, or with `smooth` the one that takes it
    /// for ordered.
    fn choose_forms(entries: &Entries, smooth: bool) -> Vec<Form> {
        let choose_form = |&length: &usize| {
            let parameters = (length * length) as f64;
            let can_be_free = length <= TUNING.max_free_length
                && entries.cell_count() >= TUNING.min_fibres_per_row * parameters;
            match () {
                _ if can_be_free
                    && (!smooth
                        || entries.len() as f64
                            >= TUNING.min_entries_per_parameter * parameters) =>
                {
                    Form::Free
                }
                _ if smooth && Self::has_basis(entries, length) => Form::Smooth,
                _ => Form::Independent,
            }
        };
        entries.lengths.iter().map(choose_form).collect()
    }

    /// The free model from a start, which keeps it from failing on whole missing fibres, or else
    /// the smooth one.
    ///
    /// Entire fibres may be missing along `fibre_axis`.
    pub fn new(
        entries: &Entries,
        fibre_axis: Option<usize>,
        start: Option<&Start>,
        random: Random,
    ) -> Self {
        let lengths = entries.lengths.clone();
        let cells = entries.cell_count() as usize;
        let centre = entries.values.iter().sum::<f64>() / entries.len() as f64;
        let compute_start = |cell: usize| {
            let Some(start) = start else { return (0.0, 1.0) };
            let [value, noise] = start(&unravel_index(&lengths, cell));
            ((value - centre) as f32, noise.powf(TUNING.noise_exponent) as f32)
        };
        let (mut mean, mut scales): (Vec<f32>, Vec<f32>) =
            (0..cells).into_par_iter().map(compute_start).unzip();
        let scaled = |entry: usize| {
            (entries.values[entry] - centre)
                / f64::from(scales[ravel_index(&lengths, entries.index(entry))])
        };
        let size = ((0..entries.len()).map(|entry| scaled(entry).powi(2)).sum::<f64>()
            / entries.len() as f64)
            .sqrt();
        for (mean, scale) in mean.iter_mut().zip(&mut scales) {
            *scale *= (size as f32).max(f32::EPSILON);
            *mean /= *scale;
        }
        let noise =
            if start.is_some() { TUNING.noise_from_estimate } else { TUNING.noise_from_mean };
        let mut kriging = Self {
            covariance: Covariance::new(
                &lengths,
                &Self::choose_forms(entries, start.is_none()),
                noise,
            ),
            lengths,
            centre,
            scales,
            holes: Holes { hidden: vec![1.0; cells], fibre_axis },
            estimate: mean.clone(),
            mean,
            deviation: vec![0.0; cells],
            averaged: 0,
            rounds: 0,
            has_new_entries: true,
            random,
        };
        kriging.add_observations(entries);
        kriging
    }

    /// Returns a copy in which every covariance that `entries` can support has the form
    /// [`Form::Free`].
    pub fn release_covariances(&self, entries: &Entries) -> Self {
        let mut released = self.clone();
        released.covariance.release_forms(&Self::choose_forms(entries, false));
        released
    }

    /// Fills holes with these observations.
    fn add_observations(&mut self, entries: &Entries) {
        for (entry, value) in entries.values.iter().enumerate() {
            let cell = ravel_index(&self.lengths, entries.index(entry));
            self.mean[cell] = (value - self.centre) as f32 / self.scales[cell];
            (self.holes.hidden[cell], self.deviation[cell]) = (0.0, 0.0);
        }
        self.has_new_entries = true;
    }

    fn run_round(&mut self) {
        let repeats =
            if std::mem::take(&mut self.has_new_entries) { TUNING.first_round_repeats } else { 1 };
        let temperature = (self.rounds as f32 / TUNING.warmup_rounds).min(1.0);
        let mut draw = self
            .mean
            .iter()
            .zip(&self.deviation)
            .map(|(mean, deviation)| mean + temperature * deviation)
            .collect_vec();
        // Entries that were just added do not match their neighbours yet, and would add noise to
        // the learned covariance.
        if repeats == 1 || self.rounds == 0 {
            self.covariance.build_rotation_to_eigenbasis().apply(&mut draw, &mut self.deviation);
            let step_factor = if self.rounds == 0 { 1.0 } else { TUNING.step_factor };
            (0..repeats).for_each(|_| {
                self.covariance.update_parameters(&mut draw, &mut self.deviation, step_factor)
            });
        }
        let mut precision = Precision::new(&self.covariance, &self.holes);
        let mut residual = self.mean.iter().map(|mean| -mean).collect_vec();
        precision.apply(&mut residual);
        precision.solve(&mut self.mean, &mut residual, repeats * TUNING.mean_steps);
        self.averaged += 1;
        // At an observation, the precision times the tensor is its noise over that noise's
        // variance.
        let weight = (self.averaged as f32).recip();
        let noise = self.covariance.noise as f32;
        for (estimate, mean, residual, hidden) in
            izip!(&mut self.estimate, &self.mean, &residual, &self.holes.hidden)
        {
            *estimate += weight * (mean + (1.0 - hidden) * noise * residual - *estimate);
        }
        self.deviation.fill(0.0);
        let mut shift = precision.draw_sample(&mut self.random);
        precision.solve(&mut self.deviation, &mut shift, TUNING.draw_steps);
        self.rounds += 1;
    }

    /// Makes this many rounds, and then predicts by their mean.
    pub fn run_rounds(&mut self, rounds: usize, control: &Control) -> Result<()> {
        self.averaged = 0;
        (0..rounds).try_for_each(|_| control.check().map(|()| self.run_round()))
    }
}

#[typetag::serde]
impl Model for Kriging {
    fn predict(&self, index: &[u32]) -> Prediction {
        let cell = ravel_index(&self.lengths, index);
        Prediction {
            mean: self.centre + f64::from(self.scales[cell] * self.estimate[cell]),
            variance: None,
        }
    }

    fn resume(&mut self, entries: &Entries, control: &Control) -> Result<()> {
        self.add_observations(entries);
        self.run_rounds(TUNING.resumed_burn_in, control)?;
        self.run_rounds(TUNING.resumed_rounds, control)
    }
}
