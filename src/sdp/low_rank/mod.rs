//! The method of Burer and Monteiro, for equations that only fix sums of diagonal entries of Y, as
//! in max-cut. It writes Y as RRᵀ with few columns, and so needs only products with the sparse F₀.

mod spheres;

use super::kernel::Kernel;
use super::lower::{DualPath, INITIAL_SAFETY};
use super::program::{Entry, FloatProgram};
use super::record::Record;
use super::upper::{is_definite, round_upper};
use crate::Result;
use itertools::{Itertools, izip};
use soscert_linalg::dot;
use spheres::{Factor, Spheres};

tuning! {
    /// Below this side of the largest block the interior-point method is as quick.
    min_side: usize = 80,
    /// R first has this many columns for each root of the number of equations. Optima seldom need
    /// more.
    initial_rank_factor: f64 = 0.55,
    /// A rank that does not suffice is multiplied by this.
    rank_growth: f64 = 1.5,
    /// The rank is examined each time that the gradient has fallen by this factor.
    stage_ratio: f64 = 0.01,
    /// The first stage ends at this relative gradient, when unused columns have begun to shrink.
    first_tolerance: f64 = 1e-4,
    /// The last stage ends at this relative gradient, near the rounding error.
    min_tolerance: f64 = 5e-15,
    /// S(x) is tested once the gradient is this multiple of the gap to be reached.
    test_ratio: f64 = 0.3,
}

/// The most entries of the triangles of the blocks, which is the most that the verifier tests.
const MAX_ENTRIES: usize = 34_000_000;

/// Returns the witness of a lower bound whose Y is `factor` times its transpose, after a shift.
fn round_factor(
    dual: &DualPath<f64>,
    spheres: &Spheres,
    factor: &Factor,
    safety: f64,
) -> Option<soscert_verifier::format::SdpLower> {
    let compute_shift = |shift: f64| {
        let entries = spheres.unscale(factor, shift);
        let rows = entries.chunks(factor.rank).collect_vec();
        let get_entry =
            |i: usize, j: usize| dot(rows[i], rows[j]) + if i == j { shift } else { 0.0 };
        let multiply = |matrix: &[Entry<f64>]| {
            matrix.iter().map(|e| e.get_weight() * get_entry(e.row, e.column)).sum()
        };
        let diagonal = (0..rows.len()).map(|i| get_entry(i, i)).collect_vec();
        Some((dual.compute_shift(&diagonal, multiply, safety)?, entries))
    };
    // The shift hardly changes the rounding errors that it must cover.
    let shift = compute_shift(0.0)?.0.shift;
    let (mut shifted, entries) = compute_shift(shift)?;
    shifted.shift = shift;
    Some(dual.build_lower(shifted, &entries.chunks(factor.rank).collect_vec()))
}

/// Certifies bounds with the relative gap `tolerance`, if the program `floats` suits the method and
/// it converges.
pub fn certify_low_rank(record: &mut Record, floats: &FloatProgram, tolerance: f64) -> Result<()> {
    let &mut Record { program, control, .. } = record;
    let is_large = floats.partition.blocks.iter().any(|rows| rows.len() >= TUNING.min_side);
    let Some(spheres) = is_large.then(|| Spheres::new(floats)).flatten() else { return Ok(()) };
    control.check_limit(
        "the number of entries in the triangles of the blocks",
        floats.partition.count_entries(),
        MAX_ENTRIES,
    )?;
    control.begin_stage("solving with a low rank", 1);
    let root = (floats.objective.len() as f64).sqrt();
    // Some optimum has a rank whose triangle has at most as many entries as there are equations.
    let max_rank = (std::f64::consts::SQRT_2 * root) as usize + 2;
    let mut random = control.create_rng(2);
    let mut factor = spheres.add_columns(
        &Factor::default(),
        (TUNING.initial_rank_factor * root) as usize + 2,
        &mut random,
    );
    let (mut gradient, kernel) = (TUNING.first_tolerance, &Kernel::default());
    let tolerance = tolerance.max(TUNING.min_tolerance / (TUNING.test_ratio * TUNING.stage_ratio));
    let point = loop {
        let Some(multipliers) = spheres.maximise(&mut factor, gradient, control)? else {
            return Ok(());
        };
        let is_deficient = factor.drop_unused_columns();
        if gradient <= TUNING.test_ratio * tolerance {
            let shift = tolerance * multipliers.iter().sum::<f64>().abs().max(1.0)
                / multipliers.len() as f64;
            let point = izip!(multipliers, &floats.objective)
                .map(|(value, cost)| (value + shift) / cost)
                .collect_vec();
            if is_definite(floats, kernel, &point, INITIAL_SAFETY) {
                break point;
            }
        }
        let is_last_stage = gradient * TUNING.stage_ratio < TUNING.min_tolerance;
        if (is_last_stage || !is_deficient) && factor.rank < max_rank {
            let rank = max_rank.min((TUNING.rank_growth * factor.rank as f64).ceil() as usize);
            if is_last_stage && is_deficient && factor.max_rank >= max_rank {
                return Ok(());
            }
            factor = spheres.add_columns(
                &factor,
                if is_last_stage { max_rank } else { rank },
                &mut random,
            );
            gradient = TUNING.first_tolerance;
        } else if is_last_stage {
            return Ok(());
        } else {
            gradient *= TUNING.stage_ratio;
        }
    };
    let Some(dual) = DualPath::new(floats.clone(), None, Vec::new(), control) else {
        return Ok(());
    };
    record.improve(&|safety| Ok(round_factor(&dual, &spheres, &factor, safety)), &|safety| {
        round_upper(program, kernel, (safety == INITIAL_SAFETY).then(|| point.clone()), control)
    })
}
