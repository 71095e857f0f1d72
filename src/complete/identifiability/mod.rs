//! The search for intervals that hold for every tensor of low rank that fits the data (SPEC 5.7).

mod geometry;
mod passes;
mod propagation;
mod reference;
mod seed;
mod support;
mod unreached;

pub use reference::Reference;
pub use unreached::Unreached;

use super::Task;
use crate::certified::catch_rejected_estimate;
use crate::exact::number::{power_of_two, round_to_digits};
use crate::model::{Rational, to_float, whole};
use crate::{Certified, Control, Error, Result};
use geometry::Geometry;
use itertools::izip;
use num_traits::Zero;
use passes::{list_unfoldings, run_passes};
use propagation::Goal;
use rayon::prelude::*;
use soscert_algebra::exact::{Round, format_decimal, is_at_most};
use soscert_verifier::format::{Entry, Identifiability, Number};
use soscert_verifier::identifiability::{LEVELS_PER_OCTAVE, LowRankTensor, position_to_cell};

tuning! {
    /// If the user states no noise, it is this many times the largest misfit. A fit absorbs some of
    /// the noise, so its misfit alone could leave out the tensor that the data came from.
    default_noise_ratio: u32 = 2,
    /// The least error that the search works with, beside observations of norm 1. It stands for 0,
    /// and its square is still a normal double.
    min_error: f64 = 1e-100,
}

/// An `identifiability` that has not been verified. It may have no pass.
pub struct Proposal {
    proof: Identifiability,
    /// Whether most hidden entries have a radius below the root mean square of the data.
    pub is_informative: bool,
    geometries: Vec<Geometry>,
    /// The error of each cell after the last pass, and that of a new measurement. Both are in the
    /// units of the scaled observations.
    errors: Vec<f64>,
    measured_error: f64,
}

/// Returns the ε of the claim. It is at least the `given` one, and at least each of `misfits`.
fn choose_noise(misfits: &[Rational], given: Option<&Rational>) -> Rational {
    let zero = Rational::zero();
    let largest = misfits.iter().fold(&zero, |a, b| if is_at_most(a, b) { b } else { a }).reduced();
    match given {
        Some(given) if is_at_most(&largest, given) => given.clone(),
        Some(_) => round_to_digits(&largest, 2, Round::Up),
        None => round_to_digits(&(largest * whole(TUNING.default_noise_ratio)), 2, Round::Up),
    }
}

/// Returns the number of positions of `task`. It fails if they are too many, or none is hidden.
pub fn count_cells(task: &Task) -> Result<usize> {
    let statement = task.problem.statement;
    let count = statement.shape.iter().fold(1, |count: usize, &n| count.saturating_mul(n));
    let limit = soscert_verifier::Limits::default().max_cells();
    task.control.check_limit("the number of positions", count, limit)?;
    match statement.entries.len() < count {
        true => Ok(count),
        false => Err(Error::undecided("no entry is hidden")),
    }
}

impl Proposal {
    /// Searches for intervals about `reference`.
    pub fn find(task: &Task, reference: &Reference) -> Result<Self> {
        let (statement, control) = (task.problem.statement, task.control);
        let (shape, entries) = (&statement.shape, &statement.entries);
        let cell_count = count_cells(task)?;
        control.begin_stage("bounding the hidden entries", 1);
        let (weights, factors) = reference.to_format(shape);
        let tensor = LowRankTensor::new(&weights, &factors, shape, &control.create_budget())
            .map_err(Error::from_internal)?;
        let compute_misfit = |entry: &Entry| tensor.compute_misfit(&entry.position, &entry.value);
        let misfits: Vec<_> = match reference.is_verified {
            true => Vec::new(),
            false => entries.par_iter().map(compute_misfit).collect(),
        };
        let noise = choose_noise(&misfits, task.noise);

        let (numerator, denominator) = power_of_two(-task.samples.exponent).into_raw();
        let scale = |value: &Rational| {
            to_float(&Rational::new_raw(value.numer() * &numerator, value.denom() * &denominator))
        };
        let (mut errors, scaled_noise) = (vec![f64::INFINITY; cell_count], scale(&noise));
        let to_error = |misfit: f64| (scaled_noise + misfit).clamp(TUNING.min_error, f64::MAX);
        let scaled_misfits = misfits.iter().map(scale).chain(std::iter::repeat(0.0));
        for (entry, misfit) in izip!(entries, scaled_misfits) {
            errors[position_to_cell(shape, &entry.position)] = to_error(misfit);
        }

        let geometries = list_unfoldings(reference, shape);
        if geometries.is_empty() {
            return Err(Error::undecided(format!(
                "a tensor of rank {} fits the entries, but its factors are dependent in every \
                 unfolding, as they are if the rank exceeds the lengths of the axes",
                reference.rank()
            )));
        }
        let goal = if noise.is_zero() { Goal::Reach } else { Goal::SmallRadii };
        let convert_level =
            |level| (!noise.is_zero()).then_some(level + LEVELS_PER_OCTAVE * task.samples.exponent);
        let passes = run_passes(&geometries, &mut errors, goal, control)?;
        let passes = passes.into_iter().map(|pass| pass.into_format(reference, convert_level));
        let passes = passes.collect();
        let scale = soscert_linalg::norm(&task.samples.values) / (entries.len() as f64).sqrt();
        let informative_count = errors.iter().filter(|&&error| error < scale).count();
        Ok(Self {
            proof: Identifiability { noise: Number(noise), weights, factors, passes },
            is_informative: 2 * informative_count > cell_count + entries.len(),
            geometries,
            errors,
            measured_error: to_error(scaled_noise),
        })
    }

    /// Returns `certified` with these intervals added. The error is [`Error::Undecided`], with the
    /// cause, if there are none.
    pub fn add_to(&self, certified: &Certified, control: &Control) -> Result<Certified> {
        if self.proof.passes.is_empty() {
            return Err(Error::undecided(format!(
                "a tensor of rank {} fits the entries to within {}, but they are too few or too \
                 noisy to bound a hidden one",
                self.proof.weights.len(),
                format_decimal(&self.proof.noise.0, 2, Round::Up)
            )));
        }
        let extended = certified.with_identifiability(&self.proof, control);
        catch_rejected_estimate(&["U3", "U4", "S4"], extended)?.map_err(Error::Undecided)
    }

    /// Returns the hidden entries that have no interval, if there are any.
    pub fn into_unreached(self, task: &Task) -> Result<Option<Unreached>> {
        let Self { geometries, errors, measured_error, .. } = self;
        Unreached::find(task.problem.statement, &geometries, errors, measured_error, task.control)
    }
}
