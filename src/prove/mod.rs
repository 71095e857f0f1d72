//! Polynomial statements: proofs, counterexamples, pseudo-distributions and minima.
//!
//! ```
//! # use soscert_lapack as _;
//! use soscert::io::{Source, sos};
//! use soscert::prove::{Options, prove};
//! use soscert::{Claim, Control};
//!
//! let problem = sos::read(&Source::new("example", &b"assume 0 <= x <= 1; prove x^3 <= x"[..])?)?;
//! let certified = prove(&problem, &Options::default(), &Control::default())?;
//! assert_eq!(certified.verdict().claim(), Claim::Proved);
//! # Ok::<(), soscert::Error>(())
//! ```

mod binomials;
mod comparison;
mod contradiction;
mod definitions;
mod extension;
mod facts;
mod frame;
mod given;
mod linear_programming;
mod lowering;
mod minimum;
mod pipeline;
mod points;
mod problem;
mod prover;
mod prune;
mod pseudo_distribution;
mod reduction;
mod script;
mod search;
mod signs;
mod simplify;
mod tactics;
mod unknowns;

pub use given::{GivenGram, certify_gram_matrices, certify_pseudo_distribution};
pub use pipeline::prove;
pub use problem::Problem;
pub use search::Options;
pub use soscert_verifier::format::{Fact, Form, Goal, Objective, PolynomialStatement, Relation};
pub use tactics::list_tactics;
pub use unknowns::{Moments, ProgramResult, SosProgram, compute_moments, solve_program};

pub(crate) use simplify::simplify_proof;
pub(crate) use tactics::identity::single::build_program;
pub(crate) use unknowns::build_sdp;

/// The most variables for which a search holds anything of their number squared.
const DENSE_VARIABLES: usize = 60;
