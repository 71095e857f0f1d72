//! An exact solution of a program that is nearly optimal.

use super::Relaxation;
use super::facial::round_with_margin;
use super::rounding::{ExactSolution, Identity};
use crate::certified::catch_undecided;
use crate::model::{Program, Rational, to_float};
use crate::solve::{Point, find_certifiable, trace_central_path};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_linalg::{dot, min_eigenvalue, norm};

tuning! {
    /// The relative gap to which the program is solved. A smaller one would need longer numbers.
    tolerance: f64 = 2e-8,
    /// A solution is near the optimum if it is within this fraction of the dual's bound.
    accepted_gap: f64 = 3e-6,
    /// That bound counts only if the dual meets its constraints to this fraction.
    max_violation: f64 = 1e-4,
}

/// Returns the multipliers of `exact`, and then the triangles of its Gram matrices.
pub fn convert_to_floats(exact: &ExactSolution) -> Vec<f64> {
    let entries = exact.grams.iter().flat_map(|gram| {
        let numerators = gram.rows.iter().flat_map(|row| &row.0);
        numerators.map(|numerator| {
            to_float(&Rational::new_raw(numerator.clone(), gram.denominator.0.clone()))
        })
    });
    exact.multipliers.iter().map(to_float).chain(entries).collect()
}

/// Returns an exact solution of `program` with definite Gram matrices, near the last of `points`
/// and on the way to an earlier one. Those are unknowns of `relaxation`.
pub fn round_near_last(
    program: &Program,
    relaxation: &Relaxation,
    points: &[Vec<f64>],
    control: &Control,
) -> Result<Option<ExactSolution>> {
    let (identity, sdp) = (Identity::new(program), &relaxation.sdp);
    let attempt = |unknowns: &[f64]| {
        let solution = sdp.build_solution(&Point {
            unknowns: unknowns.into(),
            duals: vec![0.0; sdp.target.len()],
        });
        let margin =
            solution.blocks.iter().map(|block| min_eigenvalue(block.as_ref())).fold(1.0, f64::min);
        let solution = (margin > 0.0).then(|| relaxation.convert_solution(solution))?;
        round_with_margin(&identity, &solution, margin, control).transpose()
    };
    find_certifiable(points, attempt).transpose()
}

/// Returns an exact solution of `program` with definite Gram matrices, and whether it is near the
/// optimum. `anchor` are the unknowns of one such solution.
pub fn round_optimum(
    program: &Program,
    anchor: Vec<f64>,
    control: &Control,
) -> Result<Option<(ExactSolution, bool)>> {
    let relaxation = Relaxation::new(program);
    let sdp = &relaxation.sdp;
    let path = catch_undecided(trace_central_path(sdp, None, TUNING.tolerance, control))?
        .unwrap_or_default();
    let Some(best) = path.last().map(|point| sdp.build_solution(point)) else { return Ok(None) };
    let points =
        [anchor].into_iter().chain(path.into_iter().map(|point| point.unknowns)).collect_vec();
    let Some(exact) = round_near_last(program, &relaxation, &points, control)? else {
        return Ok(None);
    };
    let value =
        izip!(&exact.multipliers, &sdp.values).map(|(t, weight)| to_float(t) * weight).sum::<f64>();
    let size = value.abs().max((norm(&sdp.values) * norm(&sdp.target)).min(1.0));
    let is_near = (dot(&best.duals, &sdp.target) - value).abs() <= TUNING.accepted_gap * size
        && sdp.compute_violation(&best) <= TUNING.max_violation;
    Ok(Some((exact, is_near)))
}
