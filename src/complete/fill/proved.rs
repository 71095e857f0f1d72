//! Proved intervals as doubles.

use crate::exact::number::{scale_by_power_of_two, to_exact_rational};
use crate::model::to_float;
use soscert_verifier::identifiability::ProvedIntervals;

pub const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// Returns doubles that enclose the proved interval at `position`.
pub fn enclose_entry(intervals: &ProvedIntervals, position: &[usize]) -> [f64; 2] {
    let Some((centre, radius)) = intervals.compute_interval(position) else { return UNBOUNDED };
    let (rounded, (mantissa, exponent)) = (to_float(&centre), radius.to_parts());
    let is_exact = || {
        let double = to_exact_rational(rounded);
        double.numer() * centre.denom() == centre.numer() * double.denom()
    };
    if mantissa == 0 && rounded.is_finite() && is_exact() {
        return [rounded; 2];
    }
    // Each rounding is to nearest, and is followed by one step outwards.
    let radius = scale_by_power_of_two(mantissa as f64, exponent.clamp(-2000, 2000)).next_up();
    [(rounded.next_down() - radius).next_down(), (rounded.next_up() + radius).next_up()]
}
