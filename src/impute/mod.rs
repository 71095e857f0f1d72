//! The statistical fill. It is chosen and scored on held-out entries, and knows nothing of
//! certificates.
//!
//! `preparation` converts the data to common units and removes outliers. `plan` lists the `methods`
//! that apply, and `selection` fits them all to one `holdout` and blends them into an `estimate`.
//! For a low-rank tensor that matches the entries, `exact_fit` finds the cells that it determines.

mod blend;
mod calibration;
mod candidates;
mod components;
mod entries;
mod estimate;
mod exact_fit;
mod holdout;
mod kriging_trials;
mod methods;
mod outliers;
mod plan;
mod posterior;
mod preparation;
mod range;
mod saving;
mod selection;
mod signs;
mod standardisation;
mod statistics;
mod terms;
mod undetermined;
mod units;
mod validation;

pub use components::fit_components;
pub use entries::Entries;
pub use estimate::{Cell, Estimate};
pub use exact_fit::ExactFit;
pub use holdout::FOLDS_PER_ROUND;
pub use preparation::Data;
pub use range::Range;
pub use selection::Selection;
pub use terms::Terms;
pub use undetermined::{Block, Undetermined};
pub use validation::{Score, Validation, compute_relative_error};
