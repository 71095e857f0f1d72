//! Exact bounds for a semidefinite program, or a proof that it is infeasible.
//!
//! ```
//! # use soscert_lapack as _;
//! use soscert::io::{Source, sdpa};
//! use soscert::{Control, model::to_float, sdp::{SdpOptions, solve_sdp}};
//!
//! // Minimise x subject to [[x, 1], [1, x]] ⪰ 0.
//! let text = "1\n1\n2\n1\n0 1 1 2 -1\n1 1 1 1 1\n1 1 2 2 1\n";
//! let problem = sdpa::read(&Source::new("example", text.as_bytes())?)?;
//! let certified = solve_sdp(&problem, &SdpOptions::default(), &Control::default())?.certified;
//! let [lower, upper] = certified.verdict().findings().bounds().map(|end| to_float(end.unwrap()));
//! assert!(lower <= 1.0 && 1.0 <= upper && upper - lower < 1e-9);
//! # Ok::<(), soscert::Error>(())
//! ```

mod equations;
mod exact;
mod face;
mod infeasible;
mod kernel;
mod low_rank;
mod lower;
mod program;
mod record;
mod search;
mod solver;
mod task;
mod upper;

use crate::{Control, Result};
pub use task::{SdpOptions, SdpProblem, SdpResult, SdpStart};

/// Proves bounds on the optimum of `problem`, or that it or its dual is infeasible.
///
/// # Errors
/// [`Error::Undecided`](crate::Error::Undecided) if nothing is proved.
pub fn solve_sdp(
    problem: &SdpProblem,
    options: &SdpOptions,
    control: &Control,
) -> Result<SdpResult> {
    let mut result = search::run_search(&problem.statement, options, control)?;
    let gap = ("gap", options.gap.map(|gap| format!("{gap:e}")));
    let changes = crate::certified::format_options([gap], [("solution", options.start.is_some())]);
    result.certified.add_options(changes, control)?;
    Ok(result)
}
