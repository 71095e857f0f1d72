//! Programs with unknown polynomials, and the proofs about them (SPEC section 11).

use super::{Fact, Lemma, Number};
use crate::Polynomial;

records! {
    /// Constraints on unknown polynomials. Their coefficients are the variables that are numbered
    /// after the named ones.
    pub struct ProgramStatement {
        /// The name of each variable.
        pub variables: Vec<String>,
        /// What is to be found.
        pub unknowns: Vec<Unknown>,
        /// What must hold.
        pub constraints: Vec<Requirement>,
        /// A polynomial in the coefficients that is to be small or large.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub objective: Option<Objective>,
    }

    /// A combination of some polynomials, with unknown coefficients.
    pub struct Unknown {
        /// Its name.
        pub name: String,
        /// Those polynomials. A scalar has only 1.
        pub basis: Vec<Polynomial>,
    }

    /// A goal that must hold wherever some hypotheses do.
    pub struct Requirement {
        /// What is assumed.
        pub hypotheses: Vec<Fact>,
        /// What must follow.
        pub goal: Fact,
    }

    /// Values that meet every constraint.
    pub struct Feasibility {
        /// The value of each coefficient.
        pub values: Vec<Number>,
        /// Each constraint with those values, and its proof.
        pub lemmas: Vec<Lemma>,
    }
}

choices! {
    /// What is optimised.
    pub enum Objective {
        /// This polynomial is to be small.
        Minimize(Polynomial),
        /// It is to be large.
        Maximize(Polynomial),
    }
}

impl Objective {
    /// Returns its polynomial.
    pub fn polynomial(&self) -> &Polynomial {
        let (Self::Minimize(polynomial) | Self::Maximize(polynomial)) = self;
        polynomial
    }
}
