//! The low-rank estimate: the mean of draws from the posterior of a sum of rank-one terms, by Gibbs
//! sampling.
//!
//! The rows of each factor share a normal prior, and each slice has its own level of noise. Both
//! are learned as the sampling goes, so no penalty is chosen, and a term that the data do not need
//! shrinks away.

use super::{Model, Prediction};
use crate::control::{Random, sample_gaussian};
use crate::impute::entries::Entries;
use crate::impute::statistics::compute_mean;
use crate::impute::terms::{Prior, Terms};
use crate::{Control, Result};
use itertools::Itertools;
use soscert_linalg::{Cholesky, Matrix, outer_square, product, view};

tuning! {
    /// The maximum number of terms. A sweep costs their square, and with the value they fill whole
    /// vector registers.
    max_rank: usize = 31,
    /// There are at least this many entries for each parameter.
    entries_per_parameter: f64 = 1.5,
    /// Data with fewer entries still get this many terms, since the prior shrinks those that they
    /// do not need.
    min_rank: usize = 4,
    /// The operations of all sweeps, for each entry, axis and square of the rank.
    cost_per_product: f64 = 130.0,
    /// Gathering an entry costs as much as this many more terms.
    rank_overhead: usize = 12,
    /// Solving for a slice costs as much as this many more entries.
    slice_overhead: usize = 40,
    /// The size of the first terms, for values of size 1.
    initial_size: f64 = 0.3,
    /// The first variance of the noise.
    initial_noise: f64 = 0.1,
    /// The first variance is at most this for each entry of an average slice. With more, the prior
    /// outweighs few entries, and true terms shrink to zero.
    noise_per_entry: f64 = 1e-3,
    /// The draws reach their full spread over this many sweeps, before which the terms do not yet
    /// fit the data.
    warmup_sweeps: usize = 10,
    /// The sweeps before any draw is kept.
    initial_burn_in: usize = 40,
    /// The sweeps before draws are kept again, after more entries have been added.
    resumed_burn_in: usize = 4,
    /// The draws that are kept. Their mean adds a tenth to the posterior variance.
    draw_count: usize = 10,
    /// The sweeps from one draw to the next, since consecutive ones are correlated.
    draw_spacing: usize = 2,
    /// A slice's noise is shrunk toward the tensor's with the weight of this many entries.
    noise_prior: f64 = 10.0,
    /// The minimum variance of the noise, which doubles can still resolve.
    min_noise: f64 = 1e-24,
    /// A term is dropped once all of it is below this fraction of one entry's noise.
    negligible: f64 = 0.5,
    /// The variance of a factor's column is taken to be at least this fraction of its mean square.
    min_variance: f64 = 1e-4,
    /// A factor's covariance gains this many rows for each term that have only its variances, since
    /// rows may be fewer than terms.
    diagonal_rows: f64 = 0.1,
    /// It gains this many at its mean for each term or row, whichever are fewer, which keeps spare
    /// terms small.
    mean_rows: f64 = 0.8,
    /// A sweep keeps at least this fraction of the noise at first, so that strong terms are found
    /// before weak ones.
    cooling_rate: f64 = 0.85,
    /// The sweeps for which that holds.
    cooling_sweeps: usize = 25,
    /// The noise has converged if the last half of the first sweeps left more than this fraction of
    /// its variance.
    convergence_ratio: f64 = 0.5,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Sampler {
    terms: Terms,
    /// The variance of the noise, which each slice of each axis multiplies by its own number.
    noise: f64,
    slice_noise: Vec<Vec<f64>>,
    /// The misfit's mean square after each sweep.
    misfits: Vec<f64>,
    draws: Vec<Terms>,
    #[serde(skip, default = "crate::impute::saving::create_unused_random")]
    random: Random,
}

impl Sampler {
    /// Returns the number of terms that `entries` can support.
    pub fn choose_max_rank(entries: &Entries) -> usize {
        let supported = entries.len() as f64
            / (TUNING.entries_per_parameter * entries.lengths.iter().sum::<usize>() as f64);
        let longest = entries.lengths.iter().copied().max().unwrap_or(1);
        let full = entries.cell_count() / longest as f64;
        (supported.max(TUNING.min_rank as f64).min(full) as usize).min(TUNING.max_rank)
    }

    /// Returns the operations of sampling `rank` terms for one fold.
    pub fn estimate_cost(entries: &Entries, rank: usize) -> f64 {
        let rows = entries.len() * entries.order()
            + TUNING.slice_overhead * entries.lengths.iter().sum::<usize>();
        TUNING.cost_per_product * rows as f64 * ((rank + TUNING.rank_overhead) as f64).powi(2)
    }

    /// Starts from `rank` random terms.
    pub fn new(entries: &Entries, rank: usize, mut random: Random) -> Self {
        let mut terms = Terms::random(&entries.lengths, rank, TUNING.initial_size, &mut random);
        // Most data have a first term of one sign, and on a thin mask the sweeps cannot undo a
        // start of mixed signs.
        terms
            .factors
            .iter_mut()
            .flat_map(|factor| factor.iter_mut().step_by(rank))
            .for_each(|entry| *entry = entry.abs());
        let per_slice = entries.len() as f64 / entries.lengths.iter().sum::<usize>() as f64;
        let noise = TUNING.initial_noise.min(TUNING.noise_per_entry * per_slice.max(1.0));
        Self { noise, ..Self::from_terms(entries, terms, random) }
    }

    /// Starts from `terms`, with their misfit as the noise.
    pub fn from_terms(entries: &Entries, terms: Terms, random: Random) -> Self {
        let noise = compute_mean(terms.compute_residual(entries).iter().map(|value| value * value))
            .max(TUNING.min_noise);
        let slice_noise = entries.lengths.iter().map(|&length| vec![1.0; length]).collect();
        Self { terms, noise, slice_noise, misfits: Vec::new(), draws: Vec::new(), random }
    }

    fn rank(&self) -> usize {
        self.terms.rank
    }

    /// Returns the variance of the noise at `index`.
    pub fn get_noise(&self, index: &[u32]) -> f64 {
        self.slice_noise
            .iter()
            .zip(index)
            .fold(self.noise, |noise, (levels, &slice)| noise * levels[slice as usize])
    }

    /// The latest draw.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Returns the misfit, for values of size 1, if more sweeps would not lower it.
    pub fn get_converged_misfit(&self) -> Option<f64> {
        let (half, last) = (self.misfits.get(self.misfits.len() / 2)?, self.misfits.last()?);
        (*last > TUNING.convergence_ratio * half).then(|| last.sqrt())
    }

    /// The mean and covariance of a factor's rows.
    fn estimate_prior(&self, axis: usize) -> Option<Prior> {
        let rank = self.rank();
        let rows = view(&self.terms.factors[axis], self.rank());
        let count = rows.ncols() as f64;
        let mean = (0..rank).map(|i| rows.row(i).iter().sum::<f64>() / (count + 1.0)).collect_vec();
        let scatter = outer_square(
            Matrix::from_fn(rank, rows.ncols(), |i, j| rows[(i, j)] - mean[i]).as_ref(),
        );
        let variance = |i: usize| {
            (scatter[(i, i)] + mean[i].powi(2)) / count + TUNING.min_variance * mean[i].powi(2)
        };
        let (diagonal_rows, mean_rows) =
            (TUNING.diagonal_rows * rank as f64, TUNING.mean_rows * count.min(rank as f64));
        let added = |i: usize| (count + diagonal_rows) * variance(i) - scatter[(i, i)];
        let covariance = |i: usize, j: usize| {
            (scatter[(i, j)] + if i == j { added(i) } else { 0.0 }) / (count + mean_rows)
        };
        let precision = Cholesky::new(Matrix::from_fn(rank, rank, covariance))?.inverse();
        let pull = product(precision.as_ref(), view(&mean, rank)).col_as_slice(0).to_vec();
        Some(Prior { precision, weighted_mean: pull })
    }

    fn learn_noise(&mut self, entries: &Entries, by_slice: bool) {
        let residual = self.terms.compute_residual(entries);
        self.misfits.push(soscert_linalg::dot(&residual, &residual) / entries.len() as f64);
        let compute_ratio =
            |entry: usize| residual[entry].powi(2) / self.get_noise(entries.index(entry));
        let mut ratios = (0..entries.len()).map(compute_ratio).collect_vec();
        let min_ratio =
            if self.misfits.len() < TUNING.cooling_sweeps { TUNING.cooling_rate } else { 0.0 };
        let mean = (ratios.iter().sum::<f64>() / entries.len() as f64)
            .max(TUNING.min_noise / self.noise)
            .max(min_ratio);
        self.noise *= mean;
        soscert_linalg::scale(&mut ratios, mean.recip());
        for (levels, slices) in
            self.slice_noise.iter_mut().zip(&entries.slices).filter(|_| by_slice)
        {
            for (level, slice) in levels.iter_mut().zip(slices) {
                let sum = *level * slice.iter().map(|&entry| ratios[entry as usize]).sum::<f64>();
                let next = (sum + TUNING.noise_prior) / (slice.len() as f64 + TUNING.noise_prior);
                slice.iter().for_each(|&entry| ratios[entry as usize] *= *level / next);
                *level = next;
            }
            let typical =
                (levels.iter().map(|level| level.ln()).sum::<f64>() / levels.len() as f64).exp();
            soscert_linalg::scale(levels, typical.recip());
            self.noise *= typical;
        }
    }

    fn run_sweep(&mut self, entries: &Entries) {
        let temperature = (self.misfits.len() as f64 / TUNING.warmup_sweeps as f64).min(1.0);
        let roots = (0..entries.len())
            .map(|entry| self.get_noise(entries.index(entry)).sqrt().recip())
            .collect_vec();
        for axis in 0..entries.order() {
            let Some(prior) = self.estimate_prior(axis) else { continue };
            let mut draws = sample_gaussian(&mut self.random, self.terms.factors[axis].len());
            soscert_linalg::scale(&mut draws, temperature);
            self.terms.refit_factor(entries, axis, &roots, &prior, &draws);
        }
        self.learn_noise(entries, temperature >= 0.5);
        let sizes = self.terms.balance_factors();
        let min_size = TUNING.negligible * (self.noise / entries.len() as f64).sqrt();
        let needed = (0..self.rank()).filter(|&term| sizes[term] > min_size).collect_vec();
        if !needed.is_empty() && needed.len() < self.rank() {
            self.terms.select(&needed);
        }
    }
}

#[typetag::serde]
impl Model for Sampler {
    fn predict(&self, index: &[u32]) -> Prediction {
        let latest = self.terms.entry(index);
        let differences = self.draws.iter().map(|draw| draw.entry(index) - latest);
        let (sum, squares) = differences
            .fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
        let [mean, square] = [sum, squares].map(|sum| sum / self.draws.len().max(1) as f64);
        Prediction {
            mean: latest + mean,
            variance: Some((square - mean * mean).max(0.0) + self.get_noise(index)),
        }
    }

    fn resume(&mut self, entries: &Entries, control: &Control) -> Result<()> {
        let burn_in =
            if self.misfits.is_empty() { TUNING.initial_burn_in } else { TUNING.resumed_burn_in };
        for sweep in 1..=burn_in + TUNING.draw_count * TUNING.draw_spacing {
            self.run_sweep(entries);
            if sweep > burn_in && (sweep - burn_in).is_multiple_of(TUNING.draw_spacing) {
                self.draws.push(self.terms.clone());
                self.draws.drain(..self.draws.len().saturating_sub(TUNING.draw_count));
            }
            control.check()?;
        }
        Ok(())
    }

    fn as_sampler(&self) -> Option<&Sampler> {
        Some(self)
    }
}
