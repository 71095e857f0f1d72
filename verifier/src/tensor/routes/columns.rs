//! The matrix [G | Q] of SPEC section 5.3.
//!
//! G has the columns Tᵀ, then for each repair the n₂ columns I ⊗ h, the column l and the n₃ columns
//! f ⊗ I. C is the identity on the first group, and couples a repair's first n₂ columns to its
//! others by the matrix [−f | L].

use crate::interval::Enclosure;
use crate::tensor::slack::Slack;

pub struct Columns<'a> {
    slack: &'a Slack<'a>,
    q: &'a [Vec<Enclosure>],
    by_pair: Vec<Vec<usize>>,
}

impl<'a> Columns<'a> {
    pub fn new(slack: &'a Slack, q: &'a [Vec<Enclosure>]) -> Self {
        Self { slack, q, by_pair: slack.problem.group_by_pair() }
    }

    /// The first column of a repair.
    pub fn first_repair_column(&self, repair: usize) -> usize {
        let [n1, n2, n3] = self.slack.problem.dims;
        n1 + repair * (n2 + 1 + n3)
    }

    /// The number of columns of G.
    pub fn g_column_count(&self) -> usize {
        self.first_repair_column(self.slack.repairs.len())
    }

    /// The number of columns of G and Q.
    pub fn column_count(&self) -> usize {
        self.g_column_count() + self.q.len()
    }

    /// The nonzero entries of one row, with their columns.
    pub fn iter_row(&self, pair: usize) -> impl Iterator<Item = (usize, Enclosure)> {
        let Slack { problem, tensor, repairs, .. } = self.slack;
        let [_, n2, n3] = problem.dims;
        let (b, c) = (pair / n3, pair % n3);
        let tensor =
            self.by_pair[pair].iter().map(|&entry| (problem.positions[entry][0], tensor[entry]));
        let repairs = repairs.iter().enumerate().flat_map(move |(i, [l, f, h])| {
            let first = self.first_repair_column(i);
            [(first + b, h[c]), (first + n2, l[pair]), (first + n2 + 1 + c, f[b])]
        });
        tensor
            .chain(repairs)
            .chain((self.g_column_count()..).zip(self.q.iter().map(move |column| column[pair])))
    }
}
