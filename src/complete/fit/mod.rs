//! Fitting sums of rank-one terms to observed entries, in floating point.

mod alternating;
mod atom;
mod compression;
mod conjugate;
mod jacobian;
mod model;
mod newton;
mod normal;
mod penalised;
mod rank;
mod samples;
mod schur;

pub use model::Factors;
pub use samples::Samples;

pub(crate) use alternating::{Ridge, run_alternating_least_squares};
pub(crate) use atom::find_best_atom;
pub(crate) use jacobian::Gauge;
pub(crate) use newton::refine_fit;
pub(crate) use normal::Jacobian;
pub(crate) use penalised::{FitBudget, minimise_penalised, tighten_tolerance};
pub(crate) use rank::{
    NEAR_FIT, fit_from_guess, fit_low_rank, get_rank_limit, polish_fit, reduce_rank_within,
    try_fit_low_rank,
};
