//! The search for a dual solution (T, Z) that uses the program's structure. Nothing here is
//! trusted.
//!
//! Every task is to make S = I + Z − TᵀT positive enough, and is done by minimising the hinge
//! ½‖(γI + C − S)₊‖² with L-BFGS. A [`Slack`] says how Z is stored and how the lowest eigenvectors of S
//! are found: `dense` holds all of Z and reaches the program's true threshold; `factored` holds a
//! few vectors and never forms S.

mod dense;
mod descent;
mod factored;
mod multiplier;
mod observed;
mod operator;
mod positive;
mod repair;
mod search;
mod spectrum;
mod subspace;
mod tangent;

pub use dense::{Dense, compute_zero_part};
pub use factored::Factored;
pub use multiplier::{Multiplier, compute_slack_eigenvalue, maximise_least_eigenvalue};
pub use positive::Goal;
pub use search::SearchFailure;
pub use spectrum::SpectrumBounds;
pub use tangent::Tangent;

use super::fit::Samples;
use soscert_linalg::{Matrix, Spectrum, View};

/// T on the observed positions, and B = θ·TᵀT + Σ ppᵀ over the columns p of `squares`.
#[derive(Clone, Debug)]
pub struct DualSolution {
    pub tensor: Vec<f64>,
    pub theta: f64,
    pub squares: Matrix,
}

impl DualSolution {
    /// T, with B = θ·TᵀT.
    pub fn without_squares(samples: &Samples, tensor: Vec<f64>, theta: f64) -> Self {
        Self { tensor, theta, squares: Matrix::zeros(samples.pair_count(), 0) }
    }
}

/// The hinge at a point.
pub struct Hinge {
    /// The lowest eigenvalues of S − C, in ascending order.
    pub eigenvalues: Vec<f64>,
    /// A factor of (γI + C − S)₊.
    pub excess: Matrix,
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl Hinge {
    /// The hinge of a spectrum at the level γ, with no gradient yet.
    fn new(Spectrum { values, vectors }: &Spectrum, level: f64) -> Self {
        let gaps: Vec<f64> =
            values.iter().map(|value| level - value).take_while(|&gap| gap > 0.0).collect();
        let roots: Vec<f64> = gaps.iter().map(|gap| gap.sqrt()).collect();
        let excess =
            Matrix::from_fn(vectors.nrows(), gaps.len(), |pair, k| vectors[(pair, k)] * roots[k]);
        Self {
            eigenvalues: values.clone(),
            excess,
            value: 0.5 * soscert_linalg::dot(&gaps, &gaps),
            gradient: Vec::new(),
        }
    }
}

/// A way to store S. A point is T on the observed positions, followed by the parameters of Z.
pub trait Slack {
    /// The hinge at the level γ, where C is `shift · shiftᵀ`. It fails if the point is not finite.
    fn compute_hinge(&mut self, point: &[f64], level: f64, shift: View) -> Option<Hinge>;

    /// The least eigenvalue of S, found more carefully than for a hinge.
    fn compute_least_eigenvalue(&mut self, point: &[f64]) -> f64;

    /// The dual solution at a point.
    fn build_solution(&self, point: &[f64]) -> DualSolution;

    /// Adds parameters of Z in the directions of a hinge's excess, and returns whether any were
    /// added.
    fn add_parameters(&mut self, _point: &mut Vec<f64>, _hinge: &Hinge) -> bool {
        false
    }

    /// The relative error of a hinge's value.
    fn inaccuracy(&self) -> f64 {
        0.0
    }
}

#[cfg(test)]
mod tests;
