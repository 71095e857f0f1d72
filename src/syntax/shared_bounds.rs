//! Text like `0 <= x, y <= 1`, which may state two bounds or four.

use super::parser::Parser;
use super::tokens::Kind;
use super::tree::{Clause, Comparison, Operation};
use super::written::lower_comparisons;
use crate::Result;
use crate::model::Monomial;
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Sign};

impl Parser<'_> {
    /// If the token `comma` stands in such text, between the comparisons `before` and `after`,
    /// returns the two further bounds and the comparison that they leave room.
    pub fn find_shared_bounds(
        &self,
        comma: usize,
        before: &Comparison,
        after: &Comparison,
    ) -> Option<[Comparison; 3]> {
        let around = self.tokens.get(comma.checked_sub(2)?..comma + 3)?;
        let (Kind::Sign(first), Kind::Name(left), _, Kind::Name(right), Kind::Sign(second)) =
            around.iter().map(|token| &token.kind).collect_tuple()?
        else {
            return None;
        };
        let has_one_direction =
            ['<', '>'].into_iter().any(|sign| first.starts_with(sign) && second.starts_with(sign));
        let are_variables = [&before.right, &after.left]
            .iter()
            .all(|side| matches!(side.operation, Operation::Variable(_)));
        let is_shared = around[2].text == ","
            && has_one_direction
            && are_variables
            && left != right
            && before.left.max_degree == 0;
        // A variable of the pair is no bound for both.
        (is_shared && after.right != before.right).then(|| {
            [
                Comparison { right: after.left.clone(), ..before.clone() },
                Comparison { left: before.right.clone(), ..after.clone() },
                Comparison {
                    left: before.left.clone(),
                    sign: if first.starts_with('<') { Sign::Below } else { Sign::Above },
                    right: after.right.clone(),
                },
            ]
        })
    }

    /// Fails at the first of `candidates`, each with its comma, whose two readings differ given the
    /// `stated` clauses.
    ///
    /// They agree if the further bounds are stated anyway, and the second is absurd if the bounds
    /// leave no room.
    pub fn check_shared_bounds<'c>(
        &self,
        candidates: &'c [(usize, [Comparison; 3])],
        stated: impl Iterator<Item = &'c Clause>,
    ) -> Result<()> {
        if candidates.is_empty() {
            return Ok(());
        }
        let stated = stated.filter_map(|clause| clause.iter().exactly_one().ok());
        let facts = lower_comparisons(
            &self.scope.variables,
            candidates.iter().flat_map(|candidate| &candidate.1).chain(stated),
        )?;
        let (further, stated) = facts.split_at(3 * candidates.len());
        let is_stated = |fact: &Fact| {
            stated.iter().any(|other| {
                other.polynomial == fact.polynomial && other.relation.implies(fact.relation)
            })
        };
        let is_ambiguous = |[first, second, room]: &[Fact; 3]| {
            let has_room = room.polynomial.degree() > 0
                || room.polynomial.coefficient(&Monomial::default()).is_positive();
            has_room && !(is_stated(first) && is_stated(second))
        };
        let cause = "this may mean one bound for each variable, or both for both; write `and` for the first, or a chain for each variable";
        further
            .as_chunks()
            .0
            .iter()
            .position(is_ambiguous)
            .map_or(Ok(()), |index| Err(self.build_error_at(candidates[index].0, cause)))
    }
}
