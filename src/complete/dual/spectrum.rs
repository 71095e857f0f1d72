//! The ends of a spectrum, found with the verifier's own operator, and the probes that will confirm
//! them.

use crate::control::sample_gaussian;
use crate::exact::number::{round_to_digits, to_exact_rational};
use crate::model::to_float;
use crate::{Control, Result};
use rayon::prelude::*;
use soscert_algebra::exact::Round;
use soscert_linalg::Lanczos;
use soscert_verifier::format::{Number, Probes};
use soscert_verifier::probes::{BITS, FRACTION, Operator};

tuning! {
    /// An eigenvector is missed only if its overlap with the start is below the typical overlap
    /// divided by this.
    overlap_safety_factor: f64 = 100.0,
    /// The least eigenvalue is found to one part in this. A step of Lanczos costs a sixth of one of
    /// the probes that it saves.
    resolution: f64 = 5.0,
    /// The maximum number of steps of Lanczos. They resolve a thousandth of the spectrum's width.
    max_steps: usize = 200,
}

/// Bounds below and above every eigenvalue, with high probability over the random start.
#[derive(Clone, Copy, Debug)]
pub struct SpectrumBounds {
    pub low: f64,
    pub high: f64,
    /// How far the verifier's rounded operator may be from the true one.
    deviation: f64,
}

impl SpectrumBounds {
    /// Makes Lanczos steps until `has_converged(min_ritz_value, error_bound)`, where `error_bound`
    /// is how far below that value an eigenvalue could still lie.
    pub fn estimate(
        operator: &Operator,
        has_converged: impl Fn(f64, f64) -> bool,
        control: &Control,
    ) -> Result<Option<Self>> {
        let shift = to_float(&operator.shift);
        let deviation = to_float(&operator.deviation);
        let mut lanczos =
            Lanczos::new(sample_gaussian(&mut control.create_rng(8), operator.side()));
        let growth = (TUNING.overlap_safety_factor * (operator.side() as f64).sqrt()).ln();
        control.begin_stage("estimating a spectrum", TUNING.max_steps);
        loop {
            control.report_step()?;
            let vector = lanczos.vector();
            let scale = f64::from(1 << BITS)
                / vector.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
            let rounded: Vec<[i32; 1]> =
                vector.par_iter().map(|entry| [(entry * scale).round() as i32]).collect();
            let Some(image) = operator.apply(&rounded) else { return Ok(None) };
            let unit = (scale * f64::from(1 << FRACTION)).recip();
            let image = image
                .iter()
                .zip(vector)
                .map(|([image], entry)| *image as f64 * unit + shift * entry)
                .collect();
            let can_continue = lanczos.advance(image);
            let [min_ritz_value, max_ritz_value] = lanczos.extreme_ritz_values();
            // A Chebyshev polynomial of this degree would have shown an eigenvalue that lay further
            // out.
            let error_bound = (max_ritz_value - min_ritz_value)
                * (growth / (2 * lanczos.step_count()) as f64).sinh().powi(2);
            let is_early = (lanczos.step_count() as f64) < growth / 2.0;
            if !can_continue
                || lanczos.step_count() >= TUNING.max_steps
                || (!is_early && has_converged(min_ritz_value, error_bound))
            {
                let uncertainty = if can_continue { error_bound } else { 0.0 } + deviation;
                return Ok(Some(Self {
                    low: min_ritz_value - uncertainty,
                    high: max_ritz_value + uncertainty,
                    deviation,
                }));
            }
        }
    }

    /// The ends, if the matrix seems positive definite by enough for probes to show it.
    pub fn estimate_if_positive(operator: &Operator, control: &Control) -> Result<Option<Self>> {
        let ends = Self::estimate(
            operator,
            |min_ritz_value, error_bound| {
                min_ritz_value <= 0.0 || TUNING.resolution * error_bound < min_ritz_value
            },
            control,
        )?;
        Ok(ends.filter(|ends| ends.low > ends.get_min_margin()))
    }

    /// The least `low` that leaves a checker the room which the SPEC promises, even after half is
    /// taken as a margin.
    pub fn get_min_margin(&self) -> f64 {
        100.0 * self.deviation
    }

    /// The ends for `scale` times the matrix plus `shift` times the identity.
    pub fn map_affine(self, scale: f64, shift: f64) -> Self {
        Self { low: scale * self.low + shift, high: scale * self.high + shift, ..self }
    }

    /// Returns the ends, each moved outward by `distance`.
    pub fn widen_by(self, distance: f64) -> Self {
        Self { low: self.low - distance, high: self.high + distance, ..self }
    }

    /// Probes for a matrix of this side, with as many steps as SPEC section 3 promises.
    pub fn to_probes(self, side: usize) -> Probes {
        let low = round_to_digits(&to_exact_rational(self.low), 2, Round::Down);
        let high = round_to_digits(&to_exact_rational(self.high.max(2.0 * self.low)), 2, Round::Up);
        let mu = to_float(&((&high + &low) / (&high - &low)));
        let steps = (1024.0 * (side as f64).sqrt()).acosh() / mu.acosh();
        Probes { low: Number(low), high: Number(high), steps: steps.ceil() as usize }
    }
}
