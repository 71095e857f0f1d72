//! The lowest eigenvectors of a slowly changing operator, by Chebyshev-filtered subspace iteration.

use super::operator::{Lane, Operator, Panel, WIDTH, pack_panels, unpack_panels};
use crate::control::{Random, sample_gaussian};
use rayon::prelude::*;
use soscert_linalg::{Cholesky, Matrix, Spectrum, compute_spectrum, product, view};

tuning! {
    /// A filter may magnify one direction this much more than another before single precision loses
    /// the other.
    max_amplification: f64 = 3e3,
    /// The minimum degree of one filter, so that it amortises a Rayleigh–Ritz step.
    min_degree: usize = 2,
    /// The maximum degree of one filter, between two Rayleigh–Ritz steps.
    max_degree: usize = 20,
    /// The power steps at the top of the spectrum, from random vectors.
    initial_power_steps: usize = 8,
    /// The power steps from the previous vectors, which have nearly converged.
    warm_power_steps: usize = 2,
    /// The power method underestimates, so the ceiling is its estimate times this, plus
    /// `ceiling_offset`.
    ceiling_factor: f64 = 1.1,
    /// The absolute part of that safety margin.
    ceiling_offset: f64 = 0.1,
    /// A ceiling that proved too low is raised to this times the Ritz value that passed it.
    ceiling_growth: f64 = 1.2,
    /// This many more rounds than the degree are allowed, for raising the ceiling.
    extra_rounds: usize = 4,
    /// The assumed least eigenvalue before there are Ritz values.
    initial_min_eigenvalue: f64 = -1.0,
    /// The filter's cutoff before there are Ritz values. Most of S's spectrum is near 1.
    initial_cutoff: f64 = 0.5,
    /// How far the spectrum may have moved below the least Ritz value.
    max_drift: f64 = 0.05,
    /// How far above the greatest Ritz value the cutoff lies, so that its vector is not damped.
    cutoff_offset: f64 = 0.01,
    /// This fraction is added to the diagonal of the basis's Gram matrix, which a strong filter
    /// leaves nearly singular.
    ridge: f64 = 1e-13,
}

pub struct Subspace {
    /// The Ritz values and vectors.
    pub ritz: Spectrum,
    /// Vectors that follow the top of the spectrum, where the filter must still damp.
    top: Panel,
    ceiling: f64,
    random: Random,
}

fn apply_filter(
    operator: &Operator,
    start: Panel,
    [cutoff, ceiling]: [f64; 2],
    degree: usize,
) -> Panel {
    let centre = ((ceiling + cutoff) / 2.0) as f32;
    let half_width = ((ceiling - cutoff) / 2.0) as f32;
    let mut previous = vec![Lane::ZERO; start.len()];
    let mut current = start;
    for step in 0..degree {
        let scale = if step == 0 { 1.0 } else { 2.0 } / half_width;
        for (previous, image, current) in
            itertools::izip!(&mut previous, operator.apply(&current), &current)
        {
            *previous = Lane::from_fn(|k| scale * (centre * current[k] - image[k]) - previous[k]);
        }
        std::mem::swap(&mut previous, &mut current);
    }
    current
}

impl Subspace {
    /// A random subspace of this many panels, which has yet to be refined.
    pub fn new(side: usize, count: usize, mut random: Random) -> Self {
        let top = pack_panels(view(&sample_gaussian(&mut random, side * WIDTH), side)).remove(0);
        let ritz = Spectrum { values: Vec::new(), vectors: Matrix::zeros(side, 0) };
        let mut subspace = Self { ritz, top, ceiling: 0.0, random };
        subspace.add_panels(count);
        subspace
    }

    /// Adds this many panels of random vectors.
    pub fn add_panels(&mut self, count: usize) {
        let (side, old_count) = self.ritz.vectors.shape();
        let random_entries = sample_gaussian(&mut self.random, side * count * WIDTH);
        self.ritz.vectors.resize_with(side, old_count + count * WIDTH, |i, j| {
            random_entries[(j - old_count) * side + i] / (side as f64).sqrt()
        });
    }

    /// Makes power steps on the vectors at the top, and returns a number just above the spectrum.
    fn find_ceiling(top: &mut Panel, operator: &Operator, steps: usize) -> f64 {
        let mut largest = 0.0;
        for _ in 0..steps {
            *top = operator.apply(top);
            let squares = top.iter().fold([0.0; WIDTH], |sums, lane| {
                std::array::from_fn(|k| sums[k] + lane[k] * lane[k])
            });
            let norms = squares.map(|square: f32| square.sqrt().max(f32::MIN_POSITIVE.sqrt()));
            top.iter_mut().for_each(|lane| *lane = Lane::from_fn(|k| lane[k] / norms[k]));
            largest = norms.into_iter().fold(0.0, f32::max);
        }
        TUNING.ceiling_factor * f64::from(largest) + TUNING.ceiling_offset
    }

    /// Applies filters whose degrees add up to about `degree`.
    pub fn refine_vectors(&mut self, operator: &Operator, degree: usize) -> Option<()> {
        let is_initial = self.ritz.values.is_empty();
        let power_steps =
            if is_initial { TUNING.initial_power_steps } else { TUNING.warm_power_steps };
        self.ceiling = Self::find_ceiling(&mut self.top, operator, power_steps);
        let mut remaining_degree = degree;
        let mut rounds = 0;
        while remaining_degree > 0 && rounds < TUNING.extra_rounds + degree {
            let min_eigenvalue =
                self.ritz.values.first().map_or(TUNING.initial_min_eigenvalue, |min_eigenvalue| {
                    min_eigenvalue - TUNING.max_drift
                });
            let cutoff = self
                .ritz
                .values
                .last()
                .map_or(TUNING.initial_cutoff, |last| last + TUNING.cutoff_offset)
                .min(0.5 * (min_eigenvalue + self.ceiling));
            let growth =
                (1.0 + 2.0 * (cutoff - min_eigenvalue).max(0.0) / (self.ceiling - cutoff)).acosh();
            let filter_degree = ((TUNING.max_amplification.ln() / growth) as usize)
                .min(remaining_degree)
                .clamp(TUNING.min_degree, TUNING.max_degree);
            let start = pack_panels(self.ritz.vectors.as_ref());
            let filtered: Vec<Panel> = start
                .into_par_iter()
                .map(|panel| apply_filter(operator, panel, [cutoff, self.ceiling], filter_degree))
                .collect();
            self.apply_rayleigh_ritz(operator, unpack_panels(&filtered))?;
            // If the filter let the top of the spectrum through, the ceiling was too low.
            let max_ritz_value = *self.ritz.values.last()?;
            if max_ritz_value > self.ceiling {
                self.top =
                    pack_panels(self.ritz.vectors.subcols(self.ritz.values.len() - WIDTH, WIDTH))
                        .remove(0);
                self.ceiling = TUNING.ceiling_growth * max_ritz_value + TUNING.ceiling_offset;
            } else {
                remaining_degree = remaining_degree.saturating_sub(filter_degree);
            }
            rounds += 1;
        }
        Some(())
    }

    /// The Rayleigh–Ritz step.
    fn apply_rayleigh_ritz(&mut self, operator: &Operator, mut basis: Matrix) -> Option<()> {
        for _ in 0..2 {
            let mut gram = product(basis.transpose(), basis.as_ref());
            (0..gram.nrows()).for_each(|k| gram[(k, k)] *= 1.0 + TUNING.ridge);
            Cholesky::new(gram)?.solve_lower(basis.transpose_mut());
        }
        let images: Vec<Panel> =
            pack_panels(basis.as_ref()).par_iter().map(|panel| operator.apply(panel)).collect();
        let projected =
            compute_spectrum(product(basis.transpose(), unpack_panels(&images).as_ref()).as_ref())?;
        self.ritz = Spectrum {
            values: projected.values,
            vectors: product(basis.as_ref(), projected.vectors.as_ref()),
        };
        Some(())
    }
}
