//! Semidefinite programs, and the proofs about them (SPEC section 10).

use super::{Integer, Integers, Number};

/// The row and the value of the nonzero entries of a vector.
pub type SparseVector = Vec<(usize, Integer)>;

records! {
    /// Minimise cᵀx subject to Σ xᵢFᵢ − F₀ ⪰ 0.
    pub struct SdpStatement {
        /// The side of the matrices.
        pub side: usize,
        /// c.
        pub objective: Vec<Number>,
        /// F₀, F₁, …, each as the row, the column and the value of the nonzero entries of its lower
        /// triangle.
        pub matrices: Vec<Vec<(usize, usize, Number)>>,
    }

    /// Bounds on the optima of a program and of its dual.
    pub struct SdpBounds {
        /// The lower bound.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub lower: Option<SdpLower>,
        /// The upper bound.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub upper: Option<SdpUpper>,
    }

    /// A feasible x.
    pub struct SdpUpper {
        /// At least cᵀx.
        pub value: Number,
        /// The positive common denominator of x.
        pub denominator: Integer,
        /// The numerators of x.
        pub point: Integers,
        /// Vectors in the kernel of S(x). Each has a pivot, at which the others are 0, and the row
        /// and the value of its nonzero entries.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub kernel: Option<Vec<(usize, SparseVector)>>,
    }

    /// A matrix V(LLᵀ + δI)Vᵀ, near which a feasible Y lies.
    pub struct SdpLower {
        /// At most ⟨F₀, Y⟩.
        pub value: Number,
        /// The columns of V, each as the row and the value of its nonzero entries. By default V is
        /// the identity.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub face: Option<Vec<SparseVector>>,
        /// The positive common denominator of L.
        pub denominator: Integer,
        /// The numerators of the rows of L, without trailing zeros.
        pub factor: Vec<Integers>,
        /// δ.
        pub shift: Number,
        /// The equations that are combinations of others on that face, with those combinations.
        pub dependent: Vec<(usize, Vec<(usize, Number)>)>,
        /// γ, which is below the least eigenvalue of the cosines between the other equations.
        pub margin: Number,
        /// The multiples of equations that are subtracted from F₀ before it is bounded.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub multipliers: Option<Vec<(usize, Number)>>,
    }
}
