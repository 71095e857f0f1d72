//! The two programs written out in full, for an interior-point method or an outside solver.

pub mod quartic;
pub mod sextic;
