//! The paper's construction of T: golfing.
//!
//! T⁰ = 0 and Tᵏ = Tᵏ⁻¹ + R(X₀ − P·Tᵏ⁻¹), where P projects onto the tangent space, X₀ is the
//! tangent tensor that meets the tangent conditions, and R keeps a fresh batch of the entries and
//! scales them up. For orthonormal factors X₀ is Σuᵢ ⊗ vᵢ ⊗ wᵢ. Least squares on all the entries
//! removes the last error. B is TᵀT, as in the paper, plus the repair.

use super::known::match_known_terms;
use super::{Term, build_full_samples};
use crate::complete::dual::DualSolution;
use crate::complete::fit::{Gauge, Jacobian};
use crate::complete::pipeline::{Pipeline, Stage};
use crate::complete::{Observations, Task};
use crate::{Certified, Control, Error, Result};
use rand::seq::SliceRandom;
use soscert_linalg::{Matrix, add_scaled, norm};

/// The maximum number of entries of the whole tensor, which golfing holds in memory.
const MAX_CELLS: usize = 30_000_000;

/// What golfing gave.
#[derive(Clone, Debug)]
pub struct Golf {
    /// The Frobenius norm of X₀ − P·Tᵏ, before the first batch and after each.
    pub errors: Vec<f64>,
    /// The certificate of recovery, if T turned out to be one.
    pub certified: Option<Certified>,
}

/// Builds T from the known terms of a tensor, with the observations split at random into equal
/// batches.
pub fn run_golfing(
    data: &Observations,
    terms: &[Term],
    batches: usize,
    control: &Control,
) -> Result<Golf> {
    let statement = data.statement(4);
    let task = Task::new(&statement, control)?;
    let factors = match_known_terms(&task, terms)?;
    let samples = &task.samples;
    let cells = samples.pair_count().saturating_mul(samples.dims[0]);
    control.check_limit("the size of the whole tensor, which golfing holds,", cells, MAX_CELLS)?;
    let all_positions = build_full_samples(samples.dims);
    let projector = Jacobian::new(&all_positions, &factors, Gauge::Orthogonal)
        .ok_or(Error::input("golfing needs at least one term, and independent ones"))?;
    let cell = |entry: usize| {
        samples.positions[entry][0] * samples.pair_count() + samples.get_pair_index(entry)
    };
    let mut order: Vec<usize> = (0..samples.len()).collect();
    order.shuffle(&mut control.create_rng(6));

    let mut tensor = vec![0.0; cells];
    let mut errors = Vec::new();
    for batch in order.chunks(samples.len().div_ceil(batches.max(1))).chain([&[][..]]) {
        control.check()?;
        let mut error = tensor.clone();
        projector.project(&mut error, 1.0);
        add_scaled(&mut error, -1.0, &tensor);
        errors.push(norm(&error));
        batch.iter().for_each(|&entry| {
            tensor[cell(entry)] += error[cell(entry)] * cells as f64 / batch.len() as f64
        });
    }
    let dual = DualSolution {
        tensor: (0..samples.len()).map(|entry| tensor[cell(entry)]).collect(),
        theta: 1.0,
        squares: Matrix::zeros(samples.pair_count(), 0),
    };
    let certified = Pipeline::new_compact(&task)
        .run([Stage::Propose(factors.clone(), Some(dual))])?
        .map(|recovered| recovered.certified);
    Ok(Golf { errors, certified })
}
