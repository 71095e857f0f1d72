//! Sum-of-squares optimisation that ends in proofs. Floats propose, integers decide.
//!
//! - [`complete`] fills in a tensor and certifies the result.
//! - [`prove`] decides polynomial statements.
//! - [`sdp`] proves bounds for a semidefinite program.
//! - [`paper`], [`generate`] and [`sweep`] hold the paper's own constructions, and the experiment
//!   that shows its theorem.
//! - [`model`] states sum-of-squares programs, and [`solve`] solves them.
//! - [`io`], [`export`] and [`report`] read and write files.
//! - [`verifier`] is the checker. Every claim that this crate returns is a [`Certified`], which it
//!   has accepted.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(any(test, feature = "lapack"))]
use soscert_lapack as _;

#[macro_use]
mod tuning;

mod certified;
#[cfg(feature = "cli")]
pub mod cli;
pub mod complete;
mod control;
mod error;
mod exact;
pub mod export;
mod impute;
pub mod io;
pub mod model;
pub mod prove;
mod relaxation;
pub mod report;
pub mod sdp;
pub mod solve;
mod syntax;

/// The constructions of Potechin and Steurer's paper, for a tensor whose factors are known.
///
/// Known factors are a list of [`Term`](paper::Term)s with their vectors in the order of the axes.
pub mod paper {
    pub use crate::complete::paper::{
        Condition, Conditions, Golf, Judgement, Term, check_conditions, decide_recovery,
        find_known_terms, judge_recovery, run_golfing, split_certificate, unfold_to_matrix,
    };
}

pub use certified::Certified;
pub use complete::paper::{generate, sweep};
pub use control::{Control, Listener, Progress};
pub use error::{Error, Location, Message, Result, Setting};
pub use soscert_verifier as verifier;
pub use soscert_verifier::format::Claim;
pub use soscert_verifier::{Limits, Verdict};
