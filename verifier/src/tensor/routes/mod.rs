//! The tests that bound the eigenvalues of S (SPEC section 5.3).

mod columns;
mod compressed;
mod direct;
mod probed;

use super::slack::{Slack, build_kernel_basis};
use super::{Problem, Units};
use crate::exact::{is_at_most, whole};
use crate::format::{Dual, Number, Route};
use crate::interval::Enclosure;
use crate::probes::{self, Operator};
use crate::{Budget, Checked, Rational};

/// Shows that S has no more eigenvalues at or below γ than Q has columns, by the route that the
/// certificate names.
pub(super) fn exceeds_margin(
    slack: &Slack,
    gamma: &Rational,
    q: &[Vec<Enclosure>],
    budget: &Budget,
) -> Checked<bool> {
    match &slack.dual.route {
        Route::Direct(_) => direct::exceeds_margin(slack, gamma.into(), q, budget),
        Route::Compressed(Number(ridge)) => {
            compressed::exceeds_margin(slack, ridge.into(), gamma.into(), q, budget)
        }
        Route::RowSums(_) => Ok(!is_at_most(&whole(1), &(slack.row_sum_bound()? + gamma))),
        Route::Probes(parameters) => probes::is_definite(
            parameters,
            || probed::build_operator(slack, gamma, q, budget),
            budget,
        ),
    }
}

/// S + QQᵀ as probes apply it, for a search to estimate its spectrum. The route of the dual
/// solution must allow probes.
pub fn build_slack_operator(
    problem: &Problem,
    dual: &Dual,
    units: &[Units],
    budget: &Budget,
) -> Checked<Option<Operator>> {
    probed::build_operator(
        &Slack::new(problem, dual)?,
        &whole(0),
        &build_kernel_basis(units),
        budget,
    )
}
