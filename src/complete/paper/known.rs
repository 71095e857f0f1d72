//! The known terms of a tensor: finding them, and comparing them with the data.

use super::generate::observe_cells;
use super::{Term, get_role_axes, order_by_axis, order_by_role};
use crate::complete::fit::{Factors, fit_low_rank};
use crate::complete::recovery::rational::find_rational_terms;
use crate::complete::{Observations, Task};
use crate::model::{Rational, to_float};
use crate::{Control, Error, Result};
use itertools::izip;
use num_traits::Signed;
use soscert_verifier::identifiability::position_to_cell;
use soscert_verifier::tensor::Terms;

tuning! {
    /// A greedy fit is tried from this many starts.
    starts: u64 = 3,
    /// Terms match floating-point data if they miss by at most this fraction of their norm, which
    /// allows for single precision.
    max_rounding_misfit: f64 = 1e-6,
    /// The bits of the vectors of such terms, which are those of a double.
    vector_bits: i64 = 53,
}

/// Returns the terms of a low-rank tensor, from all or enough of its entries. They match `data`
/// exactly if such terms are found, and otherwise to within the rounding of floating-point numbers.
pub fn find_known_terms(data: &Observations, control: &Control) -> Result<Vec<Term>> {
    let statement = data.statement(4);
    let roles = get_role_axes(&statement)?;
    let task = Task::new(&statement, control)?;
    let Task { problem, samples, .. } = &task;
    for attempt in (0..TUNING.starts).filter(|_| task.covers_every_slice()) {
        let (fit, misfit) = fit_low_rank(samples, attempt, control)?;
        if fit.rank() > 0 && misfit <= TUNING.max_rounding_misfit {
            let terms = find_rational_terms(problem, samples, &fit, misfit, control)?
                .unwrap_or_else(|| fit.to_terms(TUNING.vector_bits, samples.exponent));
            return Ok(order_by_axis(&terms, roles));
        }
    }
    Err(Error::undecided(
        "no factors of low rank were found that match the known tensor to within rounding",
    ))
}

fn build_mismatch_error(cause: impl std::fmt::Display) -> Error {
    Error::input(format!(
        "the known tensor does not match the data, or a slice is never observed ({cause})"
    ))
}

/// Fails unless `misfit`, which is a fraction of the norm of the data, is that of rounding.
fn require_rounding_misfit(misfit: f64) -> Result<()> {
    let cause = format_args!("it misses by {misfit:.1e} of their norm");
    (misfit <= TUNING.max_rounding_misfit).then_some(()).ok_or_else(|| build_mismatch_error(cause))
}

/// Returns the exact entries of `terms` at the positions of `data`, unless they equal `data`. It
/// fails if they differ by more than rounding.
pub fn round_observations(data: &Observations, terms: &[Term]) -> Result<Option<Observations>> {
    let cells = data.entries().iter().map(|entry| position_to_cell(data.shape(), &entry.position));
    let rounded = observe_cells(terms, data.shape(), cells)?;
    if rounded == *data {
        return Ok(None);
    }
    let values = || izip!(data.entries(), rounded.entries()).map(|(a, b)| (&a.value, &b.value));
    let unit = values().map(|(a, b)| a.abs().max(b.abs())).max().unwrap_or_default();
    let square = |value: &Rational| to_float(&(value / &unit)).powi(2);
    let error_square: f64 = values().map(|(a, b)| square(&(a - b))).sum();
    require_rounding_misfit((error_square / values().map(|(a, _)| square(a)).sum::<f64>()).sqrt())?;
    Ok(Some(rounded))
}

/// Returns known `terms` as doubles, once they are seen to match a task in which every slice is
/// observed.
pub(super) fn match_known_terms(task: &Task, terms: &[Term]) -> Result<Factors> {
    let terms = order_by_role(terms, get_role_axes(task.problem.statement)?);
    Terms::new(&terms, task.problem.dims, &task.control.create_budget())
        .map_err(build_mismatch_error)?;
    let factors = Factors::from_terms(task.samples.dims, &terms, task.samples.exponent);
    require_rounding_misfit(factors.compute_misfit(&task.samples))?;
    Ok(factors.to_canonical())
}
