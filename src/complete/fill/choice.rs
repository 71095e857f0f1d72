//! Chooses the fill: a low-rank tensor where the entries test and determine one, and otherwise the
//! estimate.

use super::{Fill, Uncertainty};
use crate::complete::Task;
use crate::complete::fit::Factors;
use crate::complete::unfolding::Product;
use crate::control::Timeout;
use crate::exact::number::scale_by_power_of_two;
use crate::impute::{
    Data, Entries, Estimate, ExactFit, Range, Selection, Terms, Undetermined, Validation,
    compute_relative_error, fit_components,
};
use crate::{Control, Result};
use itertools::Itertools;
use std::time::{Duration, Instant};

tuning! {
    /// The minimum time for the fill, even if the search for a proof has reached the deadline.
    grace_period: Duration = Duration::from_millis(500),
    /// A fit is exact if it misses no slice by more than this fraction of its spread, which allows
    /// for single precision.
    rounding_level: f64 = 1e-5,
    /// The holes at which an exact fit's error is estimated.
    hole_sample_size: usize = 2000,
}

/// A fill, with what is known of its quality.
pub struct Choice {
    pub fill: Fill,
    pub validation: Option<Validation>,
    pub undetermined: Undetermined,
}

pub struct Chooser<'a> {
    task: &'a Task<'a>,
    timeout: &'a Timeout,
    /// The range that the user gave, in the units of the data.
    range: Option<Range>,
    positions: Vec<&'a [usize]>,
}

/// Returns `fit` as terms along these `roles`. The others have one slice each.
fn convert_factors(fit: &Factors, roles: &[usize]) -> Terms {
    let mut factors = roles.iter().map(|&role| fit.rows[role].clone()).collect_vec();
    let get_weight = |term: usize| {
        (0..3)
            .filter(|role| !roles.contains(role))
            .fold(fit.weights[term], |weight, role| weight * fit.rows[role][term])
    };
    let weights = (0..fit.rank()).map(get_weight).collect_vec();
    factors[0].iter_mut().zip(weights.iter().cycle()).for_each(|(entry, weight)| *entry *= weight);
    Terms { rank: fit.rank(), factors }
}

impl<'a> Chooser<'a> {
    pub fn new(task: &'a Task, range: Option<Range>, timeout: &'a Timeout) -> Self {
        Self {
            task,
            timeout,
            range,
            positions: task
                .problem
                .statement
                .entries
                .iter()
                .map(|entry| &entry.position[..])
                .collect(),
        }
    }

    /// The observations, in the scale of the task's samples.
    pub fn data(&self) -> Data<'_> {
        Data {
            shape: &self.task.problem.statement.shape,
            positions: &self.positions,
            values: &self.task.samples.values,
        }
    }

    fn extend_deadline(&self) -> Control {
        let deadline = self
            .task
            .control
            .deadline
            .map(|deadline| deadline.max(Instant::now() + TUNING.grace_period));
        Control { deadline, ..self.task.control.clone() }
    }

    /// Begins the model selection, unless there is only one entry.
    pub fn start_selection(&self) -> Result<Option<Selection>> {
        let rescale = |end: f64| scale_by_power_of_two(end, -self.task.samples.exponent);
        let range =
            self.range.map(|Range { low, high }| Range { low: rescale(low), high: rescale(high) });
        Selection::start(self.data(), range, self.timeout, &self.extend_deadline())
    }

    /// Finishes `selection`, or a new one, with `near_fit` as one more candidate.
    fn compute_estimate(
        &self,
        selection: Option<Selection>,
        near_fit: Option<&Factors>,
    ) -> Result<Option<(Estimate, Validation)>> {
        let Some(selection) =
            selection.map_or_else(|| self.start_selection(), |started| Ok(Some(started)))?
        else {
            return Ok(None);
        };
        let roles = &self.task.problem.statement.roles;
        let dims = self.task.samples.dims;
        let in_axis_order = (0..3)
            .filter(|&role| dims[role] > 1)
            .sorted_by_key(|&role| roles[role].axes()[0])
            .collect_vec();
        let is_unfolded = roles.iter().all(|role| role.axes().len() == 1);
        let near_fit =
            near_fit.filter(|fit| is_unfolded && fit.rank() > 0 && in_axis_order.len() > 1);
        let terms = near_fit.map(|fit| convert_factors(fit, &in_axis_order));
        let (estimate, mut validation) =
            selection.finish(terms.as_ref(), self.timeout, &self.extend_deadline())?;
        validation.scores.iter_mut().for_each(|score| {
            score.rms = scale_by_power_of_two(score.rms, self.task.samples.exponent)
        });
        Ok(Some((estimate, validation)))
    }

    /// Returns `fill` within the range, with its undetermined entries under a model of this `rank`.
    fn finish_choice(
        &self,
        mut fill: Fill,
        validation: Option<Validation>,
        rank: usize,
        is_rank_untested: bool,
    ) -> Choice {
        fill.range = self.range.unwrap_or(Range::UNBOUNDED);
        let coordinates = fill.estimate.as_ref().map_or_else(
            || self.task.problem.find_occupied_indices(),
            |estimate| estimate.coordinates().into(),
        );
        let undetermined = match fill.may_be_undetermined() {
            true => {
                let is_undetermined = |position: &[usize]| fill.is_undetermined_hole(position);
                Undetermined::find(
                    self.data(),
                    &coordinates,
                    rank,
                    is_undetermined,
                    &mut self.task.control.create_rng(9),
                )
            }
            false => {
                Undetermined::of_missing_slices(fill.shape(), coordinates.iter().map(Vec::len))
            }
        };
        Choice { fill, validation, undetermined: Undetermined { is_rank_untested, ..undetermined } }
    }

    /// Returns the certified `fill`, whose tensor has this `rank`.
    ///
    /// If no entry is redundant, any values would have been matched as well. Its holes are then
    /// undetermined, and the estimate fills the empty slices that it can, as those of a series.
    pub fn choose_certified(&self, mut fill: Fill, rank: usize) -> Result<Choice> {
        let samples = &self.task.samples;
        let is_tested = samples.count_parameters(rank) < samples.len();
        if !fill.is_exact() || !is_tested {
            fill = fill.with_observations(self.task);
        }
        if is_tested {
            return Ok(self.finish_choice(fill, None, rank, false));
        }
        let has_holes = samples.observed_fraction() < 1.0;
        let estimated = if self.task.count_empty_slices().is_some() {
            self.compute_estimate(None, None)?
        } else {
            None
        };
        let fills_slices = |(estimate, _): &(Estimate, Validation)| {
            estimate.coordinates() != self.task.problem.find_occupied_indices()
        };
        let (estimate, validation) = estimated.filter(fills_slices).unzip();
        fill.estimate = estimate.map(Into::into);
        Ok(self.finish_choice(
            fill.with_uncertainty(Uncertainty::Unknown),
            validation,
            0,
            has_holes,
        ))
    }

    /// Returns the analysis of the first of `fits`, which are exact, and the holes at which to
    /// judge it.
    fn analyse_fits(&self, fits: &[&Factors]) -> Result<Option<(ExactFit, Vec<Vec<u32>>)>> {
        let samples = &self.task.samples;
        let roles = (0..samples.mode_count()).collect_vec();
        let order = (0..samples.len())
            .sorted_unstable_by_key(|&entry| samples.positions[entry])
            .collect_vec();
        let indices = order
            .iter()
            .flat_map(|&entry| &samples.positions[entry][..roles.len()])
            .map(|&slice| slice as u32);
        let values = order.iter().map(|&entry| samples.values[entry]).collect();
        let entries = Entries::new(samples.dims[..roles.len()].into(), indices.collect(), values);
        let terms = fits.iter().map(|fit| convert_factors(fit, &roles)).collect();
        let control = &self.extend_deadline();
        let analysis = self.timeout.catch(ExactFit::from_fits(&entries, terms, control))?;
        Ok(analysis.map(|analysis| {
            (analysis, entries.sample_holes(TUNING.hole_sample_size, &mut control.create_rng(4)))
        }))
    }

    /// Returns the fill of data with no proof of recovery. `near_fits` nearly match the entries,
    /// and `selection` may have begun.
    ///
    /// There is none if the tensor has no hole, or only one entry.
    pub fn choose_uncertified(
        &self,
        near_fits: &[Factors],
        selection: Option<Selection>,
    ) -> Result<Option<Choice>> {
        if self.task.is_fully_observed() {
            return Ok(None);
        }
        let samples = &self.task.samples;
        let is_exact = |fit: &&Factors| {
            fit.rank() > 0 && fit.compute_worst_slice_misfit(samples) <= TUNING.rounding_level
        };
        let exact_fits = near_fits.iter().filter(is_exact).min_set_by_key(|fit| fit.rank());
        let analysis = if exact_fits.is_empty() { None } else { self.analyse_fits(&exact_fits)? };
        let is_rank_untested = analysis.as_ref().is_some_and(|(analysis, _)| !analysis.is_tested());
        if let Some((analysis, holes)) = analysis.filter(|_| !is_rank_untested) {
            let fit = exact_fits[0];
            let (determined, error_square, value_square) = analysis.summarise(&holes);
            // A table with a constant or a redundant column has less than full rank, and that says
            // nothing of its other columns.
            if determined > 0.5 || 2 * fit.rank() <= samples.dims[1] {
                let validation = Validation {
                    held_back_error: (determined > 0.0)
                        .then(|| compute_relative_error(error_square, value_square)),
                    refit_rank: Some(fit.rank()),
                    ..Validation::default()
                };
                let fill = Fill::from_factors(self.task, fit.clone())
                    .with_uncertainty(Uncertainty::Analysed(analysis.into()));
                let choice = self.finish_choice(
                    fill.with_observations(self.task),
                    Some(validation),
                    fit.rank(),
                    false,
                );
                if choice.undetermined.count == 0 {
                    return Ok(Some(choice));
                }
                let estimate =
                    self.compute_estimate(selection, None)?.map(|(estimate, _)| estimate.into());
                return Ok(Some(self.finish_choice(
                    Fill { estimate, ..choice.fill },
                    choice.validation,
                    fit.rank(),
                    false,
                )));
            }
        }
        let near_fit = near_fits.iter().min_by_key(|fit| fit.rank());
        let build_choice = |(estimate, validation): (Estimate, Validation)| {
            let rank = validation.refit_rank.unwrap_or(0);
            self.finish_choice(
                Fill::from_estimate(self.task, estimate).with_observations(self.task),
                Some(validation),
                rank,
                is_rank_untested,
            )
        };
        Ok(self.compute_estimate(selection, near_fit)?.map(build_choice))
    }

    /// Returns the estimate, which smooths the observed values too, unless there is only one entry.
    pub fn choose_smoothed(&self) -> Result<Option<Choice>> {
        let build_choice = |(estimate, validation): (Estimate, Validation)| {
            let rank = validation.refit_rank.unwrap_or(0);
            self.finish_choice(
                Fill::from_estimate(self.task, estimate),
                Some(validation),
                rank,
                false,
            )
        };
        Ok(self.compute_estimate(None, None)?.map(build_choice))
    }

    /// Returns the tensor of the `upper` bound, for data that leave nothing to choose. It keeps the
    /// observations unless `is_smoothed`.
    pub fn choose_upper_bound(&self, upper: Factors, is_smoothed: bool) -> Choice {
        let fill = Fill::from_factors(self.task, upper);
        let fill = if is_smoothed {
            fill
        } else {
            fill.with_observations(self.task)
                .with_fibre_factors(&self.task.problem.find_occupied_indices())
        };
        self.finish_choice(fill, None, 0, false)
    }

    /// Returns the `rank` terms that best describe the data, and their misfit as a fraction of the
    /// norm of the entries.
    pub fn fit_components(&self, rank: usize) -> Result<(Vec<Product>, f64)> {
        let (terms, misfit) = fit_components(self.data(), rank, self.timeout, self.task.control)?;
        Ok((
            super::factors::convert_terms(&terms, &self.task.problem.find_occupied_indices()),
            misfit,
        ))
    }
}
