//! The direct route (SPEC section 5.3): the Cholesky test on S itself, row by row.

use crate::cost::Work;
use crate::definite::enclosure_is_definite;
use crate::interval::{Enclosure, Parts, Sum};
use crate::tensor::problem::count_pairs_in_groups;
use crate::tensor::slack::Slack;
use crate::{Budget, Checked};
use num_traits::Zero;

/// Shows that S + QQᵀ − γI is positive definite.
pub fn exceeds_margin(
    slack: &Slack,
    gamma: Enclosure,
    q: &[Vec<Enclosure>],
    budget: &Budget,
) -> Checked<bool> {
    let (problem, side, n3) = (slack.problem, slack.problem.pair_count(), slack.problem.dims[2]);
    let [by_x, by_y, by_z] = [0, 1, 2].map(|role| problem.group_by_slice(role));
    let product_count =
        count_pairs_in_groups(&by_x) + problem.positions.len() * (problem.dims[1] + n3);
    budget.charge(Work::Slack {
        side,
        outer: slack.outer_products().count() + q.len(),
        product_count,
    })?;
    let by_pair = problem.group_by_pair();
    let (lefts, rights): (Vec<_>, Vec<_>) = slack.outer_products().unzip();
    let rows = |columns: &[&[Enclosure]]| {
        let enclosures: Vec<Enclosure> =
            (0..side).flat_map(|i| columns.iter().map(move |column| column[i])).collect();
        Parts::new(&enclosures, columns.len())
    };
    let with_q = |columns: &[&[Enclosure]]| {
        rows(&[columns, &q.iter().map(Vec::as_slice).collect::<Vec<_>>()].concat())
    };
    let (left, right, left_and_q, right_and_q) =
        (rows(&lefts), rows(&rights), with_q(&lefts), with_q(&rights));
    let theta = Enclosure::from(&slack.dual.theta.0);
    let x_index = |entry: &usize| problem.positions[*entry][0];
    let add_row = |row: usize, sums: &mut [Sum]| {
        let (b, c) = (row / n3, row % n3);
        for (other_b, sums) in sums.chunks_mut(n3).enumerate() {
            for (other_c, sum) in sums.iter_mut().enumerate() {
                let swapped = left.dot(b * n3 + other_c, &right, other_b * n3 + c);
                *sum = left_and_q.dot(row, &right_and_q, other_b * n3 + other_c) + -swapped;
            }
        }
        sums[row].add_product(Enclosure::ONE - gamma, Enclosure::ONE);
        let mut add = |column: usize, weight: Enclosure, other: usize| {
            if let Some(sum) = sums.get_mut(column) {
                sum.add_product(weight, slack.tensor[other]);
            }
        };
        for entry in &by_pair[row] {
            let weight = (theta - Enclosure::ONE) * slack.tensor[*entry];
            by_x[x_index(entry)]
                .iter()
                .for_each(|&other| add(problem.pair_index(other), weight, other));
        }
        // (TᵀT)^Γ at (b, c), (b', c') is the sum over a of T[a, b, c']·T[a, b', c].
        let mut remaining = if slack.dual.theta.0.is_zero() { &[] } else { &by_z[c][..] };
        for entry in &by_y[b] {
            remaining = &remaining
                [remaining.iter().take_while(|other| x_index(other) < x_index(entry)).count()..];
            let weight = -theta * slack.tensor[*entry];
            for &other in remaining.iter().take_while(|other| x_index(other) == x_index(entry)) {
                add(problem.positions[other][1] * n3 + problem.positions[*entry][2], weight, other);
            }
        }
    };
    let square =
        |i: usize| Sum::from_products(q.iter().map(|column| (column[i], column[i]))).to_enclosure();
    let ceiling = (0..side).map(square).fold(Enclosure::ZERO, Enclosure::max) + Enclosure::ONE;
    enclosure_is_definite(side, ceiling, add_row, budget)
}
