//! Exact rationals and polynomials, and their serialisation. The checker and the search share them.
//!
//! This crate is part of the trusted core, so it holds no floating point.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![deny(clippy::float_arithmetic, clippy::as_conversions)]
#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::unreachable,
    clippy::todo,
    clippy::unimplemented
)]

pub mod exact;
mod polynomial;
pub mod wire;

pub use polynomial::{Monomial, Polynomial};
