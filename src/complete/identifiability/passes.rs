//! The sequence of passes, each over one unfolding, that lowers the errors of the cells.

use super::geometry::Geometry;
use super::propagation::{Goal, Propagation};
use super::reference::Reference;
use crate::{Control, Result};
use itertools::Itertools;
use rayon::prelude::*;

tuning! {
    /// A pass that reaches no new cell is kept only if it divides the errors of the hidden cells by
    /// this, as a geometric mean. Each pass costs as much to store and to check as the first.
    min_gain: f64 = 1.2,
}

/// Returns the unfoldings that have the rank of `reference`: by each axis, and then by each pair.
pub fn list_unfoldings(reference: &Reference, shape: &[usize]) -> Vec<Geometry> {
    let axes = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect_vec();
    let pairs = axes.iter().copied().combinations(2).filter(|_| axes.len() > 3);
    // A pair is needed only where its axes are too short for the rank.
    let pairs = pairs.filter(|pair| pair.iter().all(|&axis| shape[axis] < reference.rank()));
    let row_axes = axes.iter().map(|&axis| vec![axis]).chain(pairs);
    row_axes.filter_map(|row_axes| Geometry::new(reference, shape, &row_axes)).collect()
}

/// Runs passes over `geometries` in turn, until none of them gains, and returns those that did.
/// They lower `errors`, which is infinite at each cell that is not known.
pub fn run_passes<'a>(
    geometries: &'a [Geometry],
    errors: &mut [f64],
    goal: Goal,
    control: &Control,
) -> Result<Vec<Propagation<'a>>> {
    let hidden_count = errors.iter().filter(|error| error.is_infinite()).count();
    let (mut passes, mut idle_count) = (Vec::new(), 0);
    for geometry in geometries.iter().cycle() {
        let is_finished = goal != Goal::SmallRadii && errors.iter().all(|error| error.is_finite());
        if is_finished || idle_count == geometries.len() {
            break;
        }
        idle_count += 1;
        let pass = Propagation::find_best(geometry, errors, goal, control)?;
        let Some(pass) = pass.filter(Propagation::has_updates) else { continue };
        // The gain is infinite if a new cell is reached.
        let compute_gain = |(cell, &error): (usize, &f64)| match pass.compute_error(cell) {
            lowered if lowered < error => (error / lowered).ln(),
            _ => 0.0,
        };
        let gain: f64 = errors.iter().enumerate().map(compute_gain).sum();
        if gain.is_infinite()
            || goal == Goal::SmallRadii && gain > TUNING.min_gain.ln() * hidden_count as f64
        {
            let lower = |(cell, error): (usize, &mut f64)| {
                *error = error.min(pass.compute_error(cell));
            };
            errors.par_iter_mut().enumerate().for_each(lower);
            passes.push(pass);
            idle_count = 1;
        }
    }
    Ok(passes)
}
