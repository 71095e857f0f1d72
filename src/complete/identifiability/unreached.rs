//! The hidden entries that no pass reaches, and the measurements that would reach them.

use super::geometry::Geometry;
use super::passes::run_passes;
use super::propagation::{Goal, Propagation};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_verifier::format::TensorStatement;
use soscert_verifier::identifiability::cell_to_position;

tuning! {
    /// The maximum number of positions that are suggested. More would be a new experiment.
    max_suggestions: usize = 200,
    /// The maximum number of unreached positions that are named one by one.
    max_examples: usize = 20,
    /// The steps of the search for positions, times the cells, are at most this, which takes about a
    /// second.
    max_work: usize = 1 << 21,
    /// It takes at least this many steps: one for slices, and one for the fibres within them.
    min_steps: usize = 2,
}

/// The hidden entries that have no proved interval. Positions are in the shape of the observations.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Unreached {
    /// Their number.
    pub count: usize,
    /// For each axis, the slices in which they are all the hidden entries.
    pub slices: Vec<Vec<usize>>,
    /// The first of them that lie in none of those slices.
    pub examples: Vec<Vec<usize>>,
    /// The positions to measure next. There are none if no short list was found that reaches all
    /// these entries, or at least twice its own length.
    pub suggestions: Vec<Vec<usize>>,
    /// How many would stay unreached once those are measured. It is a prediction in floating point,
    /// for values that agree with the fit.
    pub remaining_count: usize,
}

fn iter_unreached_cells(errors: &[f64]) -> impl Iterator<Item = usize> {
    errors.iter().positions(|error| error.is_infinite())
}

/// Returns, for each axis, the slices that have hidden cells, all with an infinite error.
fn find_unreached_slices(statement: &TensorStatement, errors: &[f64]) -> Vec<Vec<usize>> {
    let mut stride = errors.len();
    let find_slices = |(axis, &length): (usize, &usize)| {
        stride /= length;
        let mut hidden_counts = vec![errors.len() / length; length];
        statement.entries.iter().for_each(|entry| hidden_counts[entry.position[axis]] -= 1);
        let mut counts = vec![0; length];
        iter_unreached_cells(errors).for_each(|cell| counts[cell / stride % length] += 1);
        let slices = (0..length).filter(|&k| counts[k] >= hidden_counts[k].max(1)).collect_vec();
        // All the slices of an axis would name the whole tensor.
        if slices.len() < length { slices } else { Vec::new() }
    };
    statement.shape.iter().enumerate().map(find_slices).collect()
}

/// Returns cells to measure, and lowers `errors` as if they had the error `measured_error`.
///
/// Each step completes the supports of the lines that lack the fewest cells for their length, and
/// then runs passes again.
fn choose_measurements(
    geometries: &[Geometry],
    errors: &mut [f64],
    measured_error: f64,
    control: &Control,
) -> Result<Vec<usize>> {
    let mut cells = Vec::new();
    for _ in 0..(control.scale_limit(TUNING.max_work) / errors.len()).max(TUNING.min_steps) {
        let unreached_count = iter_unreached_cells(errors).count();
        if unreached_count == 0 {
            break;
        }
        let list_deficits = |geometry| {
            let pass = Propagation::find_best(geometry, errors, Goal::ReachFromAnySeed, control)?;
            Ok(pass.map_or_default(|pass| pass.list_deficits(errors, measured_error)))
        };
        let deficits: Vec<_> = geometries.iter().map(list_deficits).collect::<Result<_>>()?;
        // The deficits of one step are of one unfolding, since the others may cover the same cells.
        let deficits = deficits.into_iter().filter(|deficits| !deficits.is_empty());
        let Some(deficits) = deficits.max_by(|a, b| a[0].merit.total_cmp(&b[0].merit)) else {
            break;
        };
        // A step grows with the list, so that a long list takes few steps.
        let (old_count, side) = (cells.len(), deficits[0].side);
        for deficit in deficits.iter().filter(|deficit| deficit.side == side) {
            let is_step_full = cells.len() > old_count + old_count / 2 && !deficit.is_slice;
            if is_step_full || cells.len() + deficit.cells.len() > TUNING.max_suggestions {
                break;
            }
            cells.extend(&deficit.cells);
        }
        if cells.len() == old_count {
            break;
        }
        cells[old_count..].iter().for_each(|&cell| errors[cell] = measured_error);
        run_passes(geometries, errors, Goal::Reach, control)?;
    }
    Ok(cells)
}

impl Unreached {
    /// Describes the cells whose `errors` are infinite, if there are any. A new measurement would
    /// have the error `measured_error`.
    pub(super) fn find(
        statement: &TensorStatement,
        geometries: &[Geometry],
        mut errors: Vec<f64>,
        measured_error: f64,
        control: &Control,
    ) -> Result<Option<Self>> {
        let count = iter_unreached_cells(&errors).count();
        if count == 0 {
            return Ok(None);
        }
        let to_position = |cell| cell_to_position(&statement.shape, cell);
        let slices = find_unreached_slices(statement, &errors);
        let is_named = |position: &Vec<usize>| {
            izip!(&slices, position).any(|(slices, index)| slices.binary_search(index).is_ok())
        };
        let examples = iter_unreached_cells(&errors).map(to_position).filter(|p| !is_named(p));
        let examples = examples.take(TUNING.max_examples).collect();
        let mut cells = choose_measurements(geometries, &mut errors, measured_error, control)?;
        let mut remaining_count = iter_unreached_cells(&errors).count();
        if remaining_count > 0 && remaining_count + 2 * cells.len() > count {
            (cells, remaining_count) = (Vec::new(), count);
        }
        let suggestions = cells.into_iter().map(to_position).collect();
        Ok(Some(Self { count, slices, examples, suggestions, remaining_count }))
    }
}
