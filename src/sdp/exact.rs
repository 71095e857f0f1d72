//! Equal bounds, for an optimum that is a simple fraction.
//!
//! If the range V of an optimal Y is rational, an x with S(x)·V = 0 and any feasible Y on that face
//! have the same objective.

use super::face::{Face, find_range};
use super::kernel::Kernel;
use super::lower::{DualPath, INITIAL_SAFETY};
use super::program::FloatProgram;
use super::record::Record;
use super::upper::{build_upper, is_definite};
use crate::exact::number::{find_convergent, reduce_fraction, to_exact_rational};
use crate::model::{Rational, to_float, whole};
use crate::{Error, Result};
use itertools::{Itertools, izip};
use num_traits::{Signed, Zero};
use soscert_verifier::format::{Integer, Number, SdpLower};

tuning! {
    /// A fraction is believed if its squared denominator times the distance of the bounds is below
    /// this. Chance gives about 1.
    coincidence: f64 = 1e-3,
    /// x is first rounded to this fraction of its largest entry, which keeps its numbers short.
    point_tolerance: f64 = 1e-9,
    /// The most entries of the exact system for x, which then takes about a second.
    max_system_entries: usize = 3_000_000,
    /// The relative gap to which the program on the face is solved. Every feasible Y is optimal
    /// there.
    tolerance: f64 = 1e-10,
}

/// Whether the `bounds` enclose a fraction that is too simple for chance.
pub fn encloses_simple_fraction(bounds: [Option<&Rational>; 2]) -> bool {
    let [Some(lower), Some(upper)] = bounds else { return false };
    let radius = (upper - lower) / whole(2);
    let fraction = find_convergent(&(lower + &radius), &radius);
    radius.is_positive() && to_float(&(radius * fraction.denom().pow(2))) < TUNING.coincidence
}

/// Tries for equal bounds with an x near `point`, and a Y on `face`.
fn certify_on_face(
    record: &mut Record,
    floats: &FloatProgram,
    point: &[Rational],
    face: Face,
) -> Result<()> {
    let &mut Record { program, control, .. } = record;
    let kernel = Kernel::new(program, face.clone(), control)?;
    if kernel.equations.len() * point.len() > control.scale_limit(TUNING.max_system_entries) {
        return Ok(());
    }
    let Some(upper) = build_upper(program, &kernel, point.to_vec(), control)? else {
        return Ok(());
    };
    let get_fraction = |numerator| reduce_fraction(numerator, upper.denominator.0.clone());
    let point = upper.point.0.iter().cloned().map(get_fraction).collect_vec();
    if !is_definite(floats, &kernel, &point.iter().map(to_float).collect_vec(), INITIAL_SAFETY) {
        return Ok(());
    }
    let normalise = std::convert::identity;
    let (_, dual) =
        DualPath::<f64>::solve_on_face(program, face, normalise, TUNING.tolerance, control)?;
    let dual = dual.map_or(Ok(None), |dual| {
        dual.reach_interior(program, normalise, TUNING.tolerance, control)
    })?;
    let multipliers =
        izip!(1.., point).filter(|(_, x)| !x.is_zero()).map(|(i, x)| (i, Number(x))).collect_vec();
    let round_lower = |safety| {
        let lower = dual.as_ref().and_then(|dual| dual.round_lower(safety));
        Ok(lower.map(|lower| SdpLower {
            value: upper.value.clone(),
            multipliers: Some(multipliers.clone()),
            ..lower
        }))
    };
    record.improve(&round_lower, &|_| Ok(Some(upper.clone())))
}

/// Tries for equal bounds, from a nearly optimal `point` and `dual` of the program `floats`.
pub fn certify_exact_optimum(
    record: &mut Record,
    floats: &FloatProgram,
    point: &[f64],
    dual: &[f64],
) -> Result<()> {
    let largest = point.iter().map(|x| x.abs()).fold(1.0, f64::max);
    let unit = to_exact_rational((TUNING.point_tolerance * largest).log2().floor().exp2());
    let point = point.iter().map(|&x| (to_exact_rational(x) / &unit).round() * &unit).collect_vec();
    // A spectrum does not show that all of Y, or all of S(x), is 0.
    let whole_space = (0..floats.side()).map(|row| vec![(row, Integer(1.into()))]).collect();
    for face in find_range(&floats.partition, dual).into_iter().chain([Face::new(), whole_space]) {
        match certify_on_face(record, floats, &point, face) {
            // The bounds stand if the exact numbers are too long for the verifier.
            Err(error @ Error::Limit(_)) if !error.is_timeout() => {}
            result => result?,
        }
        if record.compute_gap() == 0.0 {
            break;
        }
    }
    Ok(())
}
