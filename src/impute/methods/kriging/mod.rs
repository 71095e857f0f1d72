//! Kriging: the posterior mean of a normal tensor with one learned covariance for each axis.

mod covariance;
mod model;
mod precision;

pub use model::{Kriging, Start};
