//! The degree of the one sum-of-squares identity that a proof comes down to, if there is one.

use super::Derivation;
use super::chain::Chain;
use super::graph::{Graph, NodeId, ProvedClause, Reason, Term, Weight};
use crate::Verdict;
use std::collections::BTreeSet;
use std::fmt;

/// The identity multiplier · goal = sums of squares times hypotheses + multiples of equations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IdentityDegree {
    /// The highest degree of its terms, once the goal's denominators are cleared.
    pub degree: usize,
    /// Whether the multiplier is other than a number.
    pub has_multiplier: bool,
    /// Whether there is one identity for each order of the variables, up to symmetry.
    pub is_by_order: bool,
}

impl IdentityDegree {
    fn combine(self, other: Self) -> Self {
        Self {
            degree: self.degree.max(other.degree),
            has_multiplier: self.has_multiplier || other.has_multiplier,
            is_by_order: self.is_by_order || other.is_by_order,
        }
    }
}

impl fmt::Display for IdentityDegree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiplier = if self.has_multiplier { "a polynomial" } else { "no" };
        let scope = if self.is_by_order { ", for each order of the variables" } else { "" };
        write!(f, "{}, with {multiplier} multiplier on the goal{scope}", self.degree)
    }
}

fn compute_max_degree(terms: &[Term]) -> usize {
    terms.iter().map(Term::compute_degree).max().unwrap_or(0)
}

fn has_squares(terms: &[Term]) -> bool {
    terms.iter().any(|term| matches!(term.weight, Weight::Squares(..)))
}

impl Graph<'_> {
    /// Returns the degree of the first link of `chain`, if the others only rewrite the goal and it
    /// needs no claim that is not evident.
    fn measure_chain(&self, chain: &Chain, is_evident: &[bool]) -> Option<IdentityDegree> {
        let (first, others) = chain.links.split_first()?;
        let is_given = |&id: &NodeId| {
            is_evident[id] || !matches!(self.nodes[id].reason, Reason::Block(_) | Reason::Lemma(_))
        };
        let is_single = chain.list_premises().iter().all(is_given)
            && others
                .iter()
                .all(|link| !has_squares(&link.numerator) && !has_squares(&link.denominator));
        is_single.then(|| IdentityDegree {
            degree: compute_max_degree(&first.numerator),
            has_multiplier: compute_max_degree(&first.denominator) > 0,
            is_by_order: false,
        })
    }

    fn measure_clause(&self, clause: &ProvedClause, is_evident: &[bool]) -> Option<IdentityDegree> {
        let block = self.get_block(clause.goal)?;
        let measure = |terms, suppositions: &[NodeId]| {
            let open: BTreeSet<_> = clause.denials.iter().chain(suppositions).copied().collect();
            let chain = self.find_chain(terms, block.supposition, &open);
            let with_multiplier = || Some(self.find_multiplier(terms, block.supposition, &open)?.1);
            self.measure_chain(&chain.or_else(with_multiplier)?, is_evident)
        };
        let Some((cases, _)) = self.find_ordered_cases(&block.terms, block.supposition) else {
            return measure(&block.terms, &[]);
        };
        cases.iter().try_fold(
            IdentityDegree { is_by_order: true, ..Default::default() },
            |total, &case| {
                let case = self.get_block(case)?;
                Some(total.combine(measure(
                    &case.terms,
                    &[&case.orders[..], &[case.supposition]].concat(),
                )?))
            },
        )
    }
}

/// Returns the degree that a paper could cite for the proof of `verdict`, if that comes down to one
/// identity in its author's variables for each part of the goal.
pub fn find_identity_degree(verdict: &Verdict) -> Option<IdentityDegree> {
    let derivation = Derivation::new(verdict);
    let index = derivation.walk.iter().position(|proved| proved.lemma.is_none())?;
    let (_, graph, outline) =
        derivation.build_graph(index).ok().filter(|built| built.1.symbols.is_linear)?;
    let is_evident = graph.list_evident();
    outline.clauses.iter().try_fold(IdentityDegree::default(), |total, clause| {
        Some(total.combine(graph.measure_clause(clause, &is_evident)?))
    })
}
