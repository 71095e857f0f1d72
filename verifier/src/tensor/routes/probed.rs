//! The route by probes (SPEC section 5.3): S + QQᵀ − γI as an operator.

use super::columns::Columns;
use crate::cost::Work;
use crate::exact::whole;
use crate::interval::Enclosure;
use crate::probes::{Operator, PartialTranspose, Sparse};
use crate::tensor::slack::Slack;
use crate::{Budget, Checked, Rational};
use num_traits::Zero;

/// The rows of −C, and then of the identity for the columns of Q.
fn build_inner_rows<'a>(
    slack: &'a Slack,
    columns: &'a Columns,
) -> impl Iterator<Item = Vec<(usize, Enclosure)>> {
    let [n1, n2, n3] = slack.problem.dims;
    let weight = Enclosure::from(&(&slack.dual.theta.0 - whole(1)));
    let repair = move |(i, [l, f, _]): (usize, &'a [Vec<Enclosure>; 3])| {
        let first = columns.first_repair_column(i);
        // The part between the repair's column b and its column n₂ + k, which is the same in both
        // directions.
        let coupling = move |b: usize, k: usize| if k == 0 { f[b] } else { -l[b * n3 + k - 1] };
        let upper =
            (0..n2).map(move |b| (0..=n3).map(|k| (first + n2 + k, coupling(b, k))).collect());
        upper.chain((0..=n3).map(move |k| (0..n2).map(|b| (first + b, coupling(b, k))).collect()))
    };
    let repairs = slack.repairs.iter().enumerate().flat_map(repair);
    let kernel = (columns.g_column_count()..columns.column_count())
        .map(|column| vec![(column, Enclosure::ONE)]);
    (0..n1).map(move |a| vec![(a, weight)]).chain(repairs).chain(kernel)
}

/// S + QQᵀ − γI, for a B with no squares and 0 ≤ θ ≤ 1.
pub(super) fn build_operator(
    slack: &Slack,
    gamma: &Rational,
    q: &[Vec<Enclosure>],
    budget: &Budget,
) -> Checked<Option<Operator>> {
    let (problem, theta) = (slack.problem, &slack.dual.theta.0);
    let (side, dense) = (problem.pair_count(), 3 * slack.repairs.len() + q.len());
    budget.charge(Work::Operator {
        side,
        entries: side.saturating_mul(dense).saturating_add(slack.tensor.len()),
    })?;
    let columns = Columns::new(slack, q);
    let swapped = match theta.is_zero() {
        true => None,
        false => {
            match PartialTranspose::new(problem.dims, &problem.positions, &slack.tensor, theta)? {
                None => return Ok(None),
                swapped => swapped,
            }
        }
    };
    let (outer, inner) = rayon::join(
        || Sparse::new((0..side).map(|pair| columns.iter_row(pair))),
        || Sparse::new(build_inner_rows(slack, &columns)),
    );
    Ok(outer
        .zip(inner)
        .and_then(|(outer, inner)| Operator::new(whole(1) - gamma, outer, inner, swapped)))
}
