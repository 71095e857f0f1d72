//! Intervals for the entries of every tensor of low rank that fits the data (SPEC section 5.7).

mod inverse;
mod low_rank;
mod magnitude;
mod pass;
mod unfolding;

pub use low_rank::LowRankTensor;
pub use magnitude::{LEVELS_PER_OCTAVE, Magnitude};
pub use unfolding::{Unfolding, cell_to_position, position_to_cell};

use crate::cost::Work;
use crate::exact::{Rational, format_six_digits, is_at_most};
use crate::format::{Entry, Identifiability, Number, TensorStatement};
use crate::tensor::is_inside;
use crate::{Budget, Checked};
use low_rank::count_fraction_words;
use num_traits::Signed;
use pass::Radii;
use rayon::prelude::*;

/// What an `identifiability` has established about the tensors of rank at most r whose observed
/// entries are within [`Self::noise`] of the data. There is at least one such tensor.
#[derive(Clone, Debug)]
pub struct ProvedIntervals {
    noise: Rational,
    tensor: LowRankTensor,
    shape: Vec<usize>,
    /// The observed cells in ascending order, with their first errors.
    observed: Vec<(usize, Magnitude)>,
    passes: Vec<Radii>,
    proved_count: usize,
    max_radius: Option<Magnitude>,
}

impl ProvedIntervals {
    /// Checks `proof`, for a `statement` that has passed rule S1.
    pub(crate) fn check(
        statement: &TensorStatement,
        Identifiability { noise: Number(noise), weights, factors, passes }: &Identifiability,
        budget: &Budget,
    ) -> Checked<Self> {
        let shape = &statement.shape;
        require!("S3", !noise.is_negative(), "the noise should not be negative, found {noise}");
        budget.check_cell_count("the tensor of an identifiability", shape)?;
        let tensor = LowRankTensor::new(weights, factors, shape, budget)?;
        let mut intervals = Self {
            observed: check_fit(statement, &tensor, noise, budget)?,
            noise: noise.clone(),
            tensor,
            shape: shape.clone(),
            passes: Vec::new(),
            proved_count: 0,
            max_radius: None,
        };
        let mut entry_count = 0;
        for (index, pass) in passes.iter().enumerate() {
            let radii = Radii::check(
                pass,
                (&intervals.tensor, shape),
                |cell| intervals.bound_error(cell),
                (index, &mut entry_count),
                budget,
            );
            let radii = radii.map_err(|failure| failure.with_location(format!("pass {index}")))?;
            intervals.passes.push(radii);
        }
        let cell_count = shape.iter().product();
        budget.charge(Work::Updates { count: cell_count, rank: 1, pass_count: passes.len() })?;
        (intervals.proved_count, intervals.max_radius) = (0..cell_count)
            .into_par_iter()
            .filter(|&cell| intervals.get_observed_error(cell).is_none())
            .filter_map(|cell| Some((1, Some(intervals.bound_derived_error(cell)?))))
            .reduce(|| (0, None), |left, right| (left.0 + right.0, left.1.max(right.1)));
        Ok(intervals)
    }

    fn get_observed_error(&self, cell: usize) -> Option<Magnitude> {
        let index = self.observed.binary_search_by_key(&cell, |&(cell, _)| cell).ok()?;
        Some(self.observed[index].1)
    }

    fn bound_derived_error(&self, cell: usize) -> Option<Magnitude> {
        self.passes.iter().filter_map(|pass| pass.bound_error(cell)).min()
    }

    fn bound_error(&self, cell: usize) -> Option<Magnitude> {
        self.get_observed_error(cell).into_iter().chain(self.bound_derived_error(cell)).min()
    }

    /// The bound r on the rank.
    pub fn rank(&self) -> usize {
        self.tensor.rank()
    }

    /// The bound ε on the error of an observation.
    pub fn noise(&self) -> &Rational {
        &self.noise
    }

    /// The number of positions that are not observed.
    pub fn hidden_count(&self) -> usize {
        self.shape.iter().product::<usize>() - self.observed.len()
    }

    /// The number of hidden positions that have an interval.
    pub fn proved_count(&self) -> usize {
        self.proved_count
    }

    /// The largest radius of those intervals, if there is one.
    pub fn max_radius(&self) -> Option<Rational> {
        self.max_radius.map(Magnitude::to_rational)
    }

    /// Returns the centre, which is not in lowest terms, and the radius of the interval at
    /// `position`, if one is proved.
    pub fn compute_interval(&self, position: &[usize]) -> Option<(Rational, Magnitude)> {
        let cell =
            is_inside(position, &self.shape).then(|| position_to_cell(&self.shape, position))?;
        self.bound_error(cell).map(|radius| (self.tensor.compute_entry(position), radius))
    }
}

/// Rule U1. Returns the cell and the first error of each observation.
fn check_fit(
    TensorStatement { shape, entries, .. }: &TensorStatement,
    tensor: &LowRankTensor,
    noise: &Rational,
    budget: &Budget,
) -> Checked<Vec<(usize, Magnitude)>> {
    let longest = entries.iter().map(|entry| count_fraction_words(&entry.value)).max().unwrap_or(0);
    budget.charge(Work::Entries {
        count: entries.len().saturating_mul(shape.len()),
        rank: tensor.rank(),
        words: tensor.words + longest + count_fraction_words(noise),
    })?;
    let to_magnitude = |value: &Rational| Magnitude::from_quotient(value.numer(), value.denom());
    let noise_bound = to_magnitude(noise);
    let check_entry = |Entry { position, value }: &Entry| {
        let misfit = tensor.compute_misfit(position, value);
        is_at_most(&misfit, noise)
            .then(|| (position_to_cell(shape, position), noise_bound + to_magnitude(&misfit)))
    };
    let errors: Vec<_> = entries.par_iter().map(check_entry).collect();
    if let Some(index) = errors.iter().position(Option::is_none) {
        let Entry { position, value } = &entries[index];
        reject!(
            "U1",
            "the tensor should be within {} of the entry at {position:?}, found {}",
            format_six_digits(noise),
            format_six_digits(&tensor.compute_misfit(position, value))
        );
    }
    Ok(errors.into_iter().flatten().collect())
}
