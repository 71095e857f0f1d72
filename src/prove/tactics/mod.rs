//! The ways to reach a contradiction. Each is a module, and a line of `table::TACTICS`.

mod absolute;
mod assumption;
mod cases;
mod coordinates;
mod denominators;
mod elimination;
mod equation;
mod fewer_hypotheses;
mod homogeneous;
pub mod identity;
mod independent;
mod intervals;
mod linear;
mod means;
mod orderings;
mod parts;
mod repeated;
mod rescaling;
mod roots;
mod samples;
mod scheduler;
mod sign_propagation;
mod squares;
mod table;
mod tactic;
mod unused;
mod variable_powers;

pub use scheduler::run_tactics;
pub use table::list_tactics;

/// The tactics that look for one identity in the statement as it stands, for when its degree or
/// form is prescribed.
pub const DIRECT_TACTICS: &[&str] = &["equation", "relevant-hypotheses", "identity"];
