//! The proof that the observations and a rank determine hidden entries (SPEC section 5.7).

use super::{Integer, Integers, Number};

/// A new radius for one line of an unfolding: the line, the level of the radius or null for 0, and
/// the lines of its support.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Update(pub usize, pub Option<i64>, pub Vec<usize>);

records! {
    /// A tensor X, and bounds on how far from it another can be that has no greater rank and also
    /// fits the data.
    pub struct Identifiability {
        /// ε: a tensor fits the data if each observed entry is within this.
        pub noise: Number,
        /// The nonzero weight of each term of X.
        pub weights: Vec<Number>,
        /// For each axis and each of its indices, one integer for each term.
        pub factors: Vec<Vec<Integers>>,
        /// The unfoldings that lower the errors, in order.
        pub passes: Vec<Pass>,
    }

    /// The propagation of radii through one unfolding.
    pub struct Pass {
        /// The axes that index the rows.
        pub axes: Vec<usize>,
        /// P for the rows, and Q for the columns.
        pub bases: [Basis; 2],
        /// The rows that begin with the radius 0.
        pub seed: Vec<usize>,
        /// Updates of columns and of rows in turn.
        pub rounds: Vec<Vec<Update>>,
    }

    /// A square matrix of rationals.
    pub struct Basis {
        /// The positive common denominator.
        pub denominator: Integer,
        /// The numerators.
        pub rows: Vec<Integers>,
    }
}
