//! The reasons that a verdict of `bounds` gives.

use crate::complete::dual::SearchFailure;
use crate::model::Rational;
use crate::{Message, Setting};
use itertools::Itertools;
use soscert_algebra::exact::{Round, format_decimal};
use soscert_verifier::format::Role;
use soscert_verifier::format_ordinal;

/// Why recovery was not certified.
#[derive(Clone, Debug, PartialEq)]
pub enum RecoveryFailure {
    /// A slice of the folded tensor is empty, although each of its indices occurs.
    Uncovered,
    /// For each axis, the number of slices with no observation.
    EmptySlices(Vec<usize>),
    NoFit,
    /// No entry is missing, so their number is no obstacle.
    FullyObserved,
    /// The search for a fit stopped early, because the gain of each term decays.
    NoisyData,
    /// The deadline passed before a fit was found.
    Timeout,
    /// The fit was still gaining at the highest rank that is tried.
    RankLimit {
        rank: usize,
    },
    NoDualSolution {
        rank: usize,
        miss: SearchFailure,
    },
    Parallel {
        rank: usize,
        role: Role,
    },
    Dependent {
        rank: usize,
    },
    /// The terms have rank one only in the folded tensor.
    Folded {
        rank: usize,
    },
    LargeMisfit {
        rank: usize,
        misfit: f64,
    },
    /// The noise that the user states is what makes the radius too large.
    LargeNoise {
        rank: usize,
    },
    /// The fit matches the slices with large values, and not all others.
    LargeSliceMisfit {
        rank: usize,
    },
    /// The verified upper bound on the optimum is below the total weight of the fit's terms.
    NotOptimal {
        rank: usize,
        weight: Rational,
    },
    Limit {
        rank: usize,
        cause: Message,
    },
    Unproved {
        rank: usize,
        cause: Message,
    },
}

impl RecoveryFailure {
    pub fn to_message(&self) -> Message {
        let fits = |rank: &usize, suffix: &str| {
            Message::from(format!("a tensor of rank {rank} fits the entries{suffix}"))
        };
        let limit_setting = [(Setting::LimitFactor, "N")];
        match self {
            Self::Uncovered => Message::from(
                "the program folds several axes into one, and some combination of their indices has no entry",
            ),
            Self::EmptySlices(counts) => {
                let axes = counts.iter().enumerate().filter(|(_, count)| **count > 0);
                let named = axes.map(|(axis, count)| format!("the {} axis has {count} slice(s)", format_ordinal(axis))).join(" and ");
                Message::from(format!("{named} with no observation"))
                    .with_remedy("if the indices are years or the like", &[(Setting::Labels, "")])
            }
            Self::NoFit => Message::from(
                "no low-rank tensor was found that the entries determine: they are too few, or the tensor is not of low rank",
            ),
            Self::NoisyData => Message::from("the data have noise that low-rank fits do not remove, so no exact one was sought to the end")
                .with_remedy("to search on", &[(Setting::LimitFactor, "2")]),
            Self::Timeout => Message::from("the time limit came first").with_remedy("for more time", &[(Setting::TimeLimit, "SECONDS")]),
            Self::RankLimit { rank } => Message::from(format!("no tensor was found up to rank {rank}, which is soscert's limit"))
                .with_remedy("to raise it N times", &limit_setting),
            Self::NoDualSolution { rank, miss } => match miss {
                SearchFailure::TooFewEntries => fits(rank, ", but no proof was found that it is the only optimum; there seem to be too few entries"),
                SearchFailure::Correlated => fits(rank, ", but its terms are too far from orthogonal for the program to single it out"),
                SearchFailure::LimitReached => fits(
                    rank,
                    ", but the search for a proof stopped at soscert's limit for this size; more entries make the proof easier to find",
                )
                .with_remedy("to search N times as far", &limit_setting),
            },
            Self::Parallel { rank, role } => {
                let axes = role.axes().iter().map(|&axis| format_ordinal(axis)).join("×");
                fits(rank, &format!(", but two of its terms have parallel factors along the {axes} axis, which the proof cannot separate"))
            }
            Self::Dependent { rank } => fits(rank, ", but its factors are linearly dependent, or too nearly so"),
            Self::Folded { rank } => fits(rank, " once its axes are folded into three, but its terms do not have rank one along every axis"),
            Self::LargeMisfit { rank, misfit } => {
                fits(rank, &format!(" only to {misfit:.1e} of their norm, too roughly for a useful error radius"))
            }
            Self::LargeNoise { rank } => fits(rank, ", but the stated noise is too large for a useful error radius"),
            Self::LargeSliceMisfit { rank } => Message::from(format!(
                "a tensor of rank {rank} fits the largest values, but misses some slices by a large part of their own spread"
            )),
            Self::FullyObserved => Message::from("no low-rank decomposition was certified to attain the norm"),
            Self::NotOptimal { rank, weight } => fits(
                rank,
                &format!(
                    ", but its terms are no optimum of this program: they weigh {}, which is above the upper bound; more entries may change that",
                    format_decimal(weight, 7, Round::Down)
                ),
            ),
            Self::Limit { rank, cause } => cause.clone().with_prefix(&format!("a tensor of rank {rank} fits the entries, but its proof is too large for soscert: ")),
            Self::Unproved { rank, cause } => fits(rank, &format!(", but its proof failed: {cause}")),
        }
    }
}
