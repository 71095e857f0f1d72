//! The compressed route (SPEC section 5.3): the eigenvalues of S = I − GCGᵀ from a matrix as small
//! as GᵀG.

use super::columns::Columns;
use crate::cost::Work;
use crate::definite::entries_are_definite;
use crate::interval::{Enclosure, Row, Sum};
use crate::tensor::problem::count_pairs_in_groups;
use crate::tensor::slack::Slack;
use crate::{Budget, Checked};
use rayon::prelude::*;

/// Shows that (1 − γ)K − KCK + GᵀQQᵀG is positive definite, where K = GᵀG + κI.
pub(super) fn exceeds_margin(
    slack: &Slack,
    ridge: Enclosure,
    gamma: Enclosure,
    q: &[Vec<Enclosure>],
    budget: &Budget,
) -> Checked<bool> {
    let (problem, repairs) = (slack.problem, &slack.repairs);
    let [n1, n2, n3] = problem.dims;
    let stride = n2 + 1 + n3;
    let side = n1 + repairs.len() * stride;
    if (Enclosure::ONE - gamma).endpoint(crate::exact::Round::Down)? <= crate::exact::whole(0) {
        return Ok(false);
    }
    let (rank, product_count) = (q.len(), count_pairs_in_groups(&problem.group_by_column()));
    budget.charge(Work::Compressed {
        side,
        rank,
        pairs: problem.pair_count(),
        dense: 3 * repairs.len(),
        product_count,
    })?;
    let columns = Columns::new(slack, q);
    let mut by_column = vec![Vec::new(); side + q.len()];
    for pair in 0..problem.pair_count() {
        columns.iter_row(pair).for_each(|(column, value)| by_column[column].push((pair, value)));
    }
    // Row s is row s of K, followed by row s of GᵀQ.
    let row_of_k = |s: usize| -> Vec<Enclosure> {
        let mut sums = vec![Sum::default(); side + q.len()];
        sums[s] = ridge.into();
        for &(pair, value) in &by_column[s] {
            columns
                .iter_row(pair)
                .for_each(|(column, other)| sums[column].add_product(value, other));
        }
        sums.into_iter().map(Sum::to_enclosure).collect()
    };
    let k: Vec<Vec<Enclosure>> = (0..side).into_par_iter().map(row_of_k).collect();

    let coupling = |[l, f, _]: &[Vec<Enclosure>; 3]| -> Vec<Row> {
        f.iter()
            .zip(l.chunks(n3))
            .map(|(&f, l)| [-f].into_iter().chain(l.iter().copied()).collect())
            .collect()
    };
    let couplings: Vec<Vec<Row>> = repairs.iter().map(coupling).collect();
    // Entry (s, t) of GᵀQQᵀG − KCK is the inner product of `left` of s and `right` of t.
    let split_row = |k: &Vec<Enclosure>| -> (Row, Row) {
        let (mut first, mut coupled) = (Vec::new(), Vec::new());
        for (group, coupling) in k[n1..side].chunks(stride).zip(&couplings) {
            let tail: Row = group[n2..].iter().copied().collect();
            first.extend_from_slice(&group[..n2]);
            coupled.extend(coupling.iter().map(|row| row.dot(&tail).to_enclosure()));
        }
        let left = [&k[..n1], &first, &coupled]
            .concat()
            .into_iter()
            .map(|entry| -entry)
            .chain(k[side..].iter().copied());
        (left.collect(), [&k[..n1], &coupled, &first, &k[side..]].concat().into_iter().collect())
    };
    let (left, right): (Vec<Row>, Vec<Row>) = k.par_iter().map(split_row).unzip();
    entries_are_definite(
        side,
        |s, t| left[s].dot(&right[t]) + Sum::product(Enclosure::ONE - gamma, k[s][t]),
        budget,
    )
}
