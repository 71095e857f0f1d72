//! How the Schur-complement method starts, steps and stops, for each of its uses.

use soscert_linalg::Real;

#[derive(Clone, Copy)]
pub struct Strategy {
    /// Both matrices start as this multiple of the identity. The data have norm 1.
    pub start_scale: f64,
    /// A step aims to keep at least this fraction of the gap, and so stays near the central path.
    pub min_centring: f64,
    /// A direction is refined until it misses the equations by this fraction of about the least
    /// eigenvalue of X, so that projecting onto them keeps X definite.
    pub refinement_tolerance: f64,
    /// The consecutive stalled iterations that are allowed while the error is large.
    pub max_stalled_iterations: usize,
    /// The number that are allowed once it is small.
    pub max_final_stalled_iterations: usize,
    /// The run ends once the error is below this fraction of the objective.
    pub relative_tolerance: f64,
    /// Whether it ends once the sign of the objective is clear.
    pub sign_suffices: bool,
    /// Whether earlier iterates are kept.
    pub records_path: bool,
}

impl Strategy {
    /// For programs that are well scaled. It goes as far as doubles allow, since facial reduction
    /// needs accurate eigenvectors.
    pub const SCALED: Self = Self {
        start_scale: 1.0,
        min_centring: 0.02,
        refinement_tolerance: 1e-5,
        max_stalled_iterations: 8,
        max_final_stalled_iterations: 2,
        relative_tolerance: 0.0,
        sign_suffices: false,
        records_path: false,
    };

    /// For a program that a user has scaled, whose solution may be far larger than its data. It
    /// starts far inside the cones, and stays near the central path.
    pub fn for_unscaled<T: Real>(relative_tolerance: f64) -> Self {
        Self {
            start_scale: T::PRECISION.powf(-0.2),
            min_centring: 0.1,
            refinement_tolerance: 0.1,
            max_stalled_iterations: 25,
            relative_tolerance,
            records_path: true,
            ..Self::SCALED
        }
    }
}
