//! Rational points at which the goal is smallest: counterexamples, zeros and upper bounds.

mod coupled;
mod descent;
mod exact_refinement;
mod float;
mod multi_start;
mod point_search;
mod small_height;
mod witness;

pub use float::{EvaluationMeter, FloatPolynomial};
pub use multi_start::MultiStartSearch;
pub use point_search::{PointSearch, Zeros};
pub use witness::{Witness, find_witness};

use crate::exact::number::to_exact_rational;
pub use crate::prove::facts::Point;

/// The exact value of a point of doubles.
fn to_exact_point(point: &[f64]) -> Point {
    point.iter().map(|&x| to_exact_rational(x)).collect()
}
