//! The numbers that a check establishes.

use crate::exact::{Rational, is_at_most};
use num_traits::{One, Signed};

/// What was established, for each kind of proof. SPEC section 1 says what the numbers mean.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each case explains its fields")]
pub enum Findings {
    /// The tensor has this rank, and the optimum lies between the two bounds.
    Exact { rank: usize, lower: Rational, upper: Rational },
    /// A tensor of this rank fits the data to within `delta`, and lies within `radius` of every
    /// minimiser that does.
    Stable { rank: usize, delta: Rational, radius: Rational },
    /// Bounds on the optimum of a completion.
    Bounds { lower: Rational, upper: Option<Rational> },
    /// The optimum is at most `upper`, and the given tensor's N is at least `norm`.
    NotRecovered { upper: Rational, norm: Rational },
    /// The goal follows by a proof of this degree.
    Proved { degree: usize },
    /// The goal fails at the proof's point, perhaps because it is not defined there.
    Refuted { is_undefined: bool },
    /// No identity of this degree proves the goal.
    NoProof { degree: usize },
    /// Bounds on an infimum or a supremum. One is attained at a point, and the other has a proof of
    /// this degree. Either may be absent.
    Extremum { lower: Option<Rational>, upper: Option<Rational>, degree: Option<usize> },
    /// Bounds on the optimum of a semidefinite program, of which at least one is present.
    SdpBounds { lower: Option<Rational>, upper: Option<Rational> },
    /// A semidefinite program or its dual has no feasible point.
    Infeasible,
    /// Values meet a program's constraints by proofs of this degree. Their objective is one bound
    /// on its optimum.
    Feasible { lower: Option<Rational>, upper: Option<Rational>, degree: usize },
}

impl Findings {
    /// The rank of a recovered tensor.
    pub fn rank(&self) -> Option<usize> {
        if let Self::Exact { rank, .. } | Self::Stable { rank, .. } = self {
            Some(*rank)
        } else {
            None
        }
    }

    /// The degree of a proof about polynomials, or the degree that is ruled out.
    pub fn degree(&self) -> Option<usize> {
        match self {
            Self::Proved { degree } | Self::NoProof { degree } | Self::Feasible { degree, .. } => {
                Some(*degree)
            }
            Self::Extremum { degree, .. } => *degree,
            _ => None,
        }
    }

    /// The distance between the bounds as a fraction of the upper one, where that is positive.
    /// For a semidefinite program it is a fraction of the greatest of 1 and their absolute values.
    pub fn gap(&self) -> Option<Rational> {
        let [Some(lower), Some(upper)] = self.bounds() else { return None };
        if matches!(self, Self::SdpBounds { .. }) {
            let take_greater = |a: Rational, b: Rational| if is_at_most(&a, &b) { b } else { a };
            let size = [lower.abs(), upper.abs()].into_iter().fold(Rational::one(), take_greater);
            return Some((upper - lower) / size);
        }
        upper.is_positive().then(|| (upper - lower) / upper)
    }

    /// The lower and the upper bound on the optimum or the infimum, where they are proved.
    pub fn bounds(&self) -> [Option<&Rational>; 2] {
        match self {
            Self::Exact { lower, upper, .. } => [Some(lower), Some(upper)],
            Self::Bounds { lower, upper } => [Some(lower), upper.as_ref()],
            Self::SdpBounds { lower, upper }
            | Self::Extremum { lower, upper, .. }
            | Self::Feasible { lower, upper, .. } => [lower.as_ref(), upper.as_ref()],
            Self::NotRecovered { upper, .. } => [None, Some(upper)],
            _ => [None, None],
        }
    }
}
