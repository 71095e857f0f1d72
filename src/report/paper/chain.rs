//! Reading a proof by contradiction as a direct one.
//!
//! An identity A − B·p = 0 with A and B nonnegative says that p = A/B. If p is only what the goal
//! was reduced to, the identity of that reduction is solved in the same way, back to the goal.

use super::graph::{Factor, Graph, NodeId, Reason, Term, Weight};
use crate::model::factors::divide_exactly;
use crate::syntax::Comparison;
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeSet;

/// The quotient of two sums of terms.
pub struct Link<'a> {
    pub numerator: Vec<Term<'a>>,
    pub denominator: Vec<Term<'a>>,
    /// The fact that the link before it is the value of, if there is one.
    pub replaced: Option<NodeId>,
}

/// Links of which the last equals the difference of the goal's sides.
pub struct Chain<'a> {
    pub links: Vec<Link<'a>>,
    pub is_positive: bool,
}

impl Chain<'_> {
    /// Returns the facts that it rests on.
    pub fn list_premises(&self) -> BTreeSet<NodeId> {
        let list = |link: &Link| {
            let factors =
                link.numerator.iter().chain(&link.denominator).flat_map(|term| &term.factors);
            factors.map(|factor| factor.node).filter(|&id| Some(id) != link.replaced).collect_vec()
        };
        self.links.iter().flat_map(list).collect()
    }
}

/// Returns the terms without `pivot`, and those with it, which lose it. It must be a factor at most
/// once.
fn solve_for<'a>(terms: &[Term<'a>], pivot: NodeId) -> Option<[Vec<Term<'a>>; 2]> {
    let mut sides = [Vec::new(), Vec::new()];
    for term in terms {
        let (pivots, factors): (Vec<Factor>, _) =
            term.factors.iter().cloned().partition(|factor| factor.node == pivot);
        sides
            .get_mut(pivots.iter().map(|factor| factor.exponent).sum::<usize>())?
            .push(Term { weight: term.weight.clone(), factors });
    }
    Some(sides)
}

impl<'a> Graph<'a> {
    /// Whether some term is a number times strict facts, or times the fact `positive`.
    fn has_positive_term(&self, terms: &[Term], replaced: Option<(NodeId, bool)>) -> bool {
        let is_strict = |factor: &Factor| match replaced {
            Some((id, is_positive)) if id == factor.node => is_positive,
            _ => self.nodes[factor.node].fact.relation.implies(Relation::Unequal),
        };
        terms.iter().any(|term| {
            matches!(term.weight, Weight::Number(_)) && term.factors.iter().all(is_strict)
        })
    }

    /// Solves the contradiction `terms` for the negative of the supposition `target`, if each fact
    /// that rests on a supposition outside `open` can be traced back to it.
    fn solve_inequality(
        &self,
        terms: &[Term<'a>],
        target: NodeId,
        open: &BTreeSet<NodeId>,
    ) -> Option<Chain<'a>> {
        let mut chain = Chain { links: Vec::new(), is_positive: false };
        let (mut terms, mut replaced) = (terms, None);
        loop {
            let ids = terms.iter().flat_map(|term| &term.factors).map(|factor| factor.node);
            let unknown = ids
                .filter(|&id| Some(id) != replaced && !self.nodes[id].suppositions.is_subset(open));
            let pivot = unknown
                .unique()
                .exactly_one()
                .ok()
                .filter(|&id| self.nodes[id].fact.relation.is_inequality())?;
            let [numerator, denominator] = solve_for(terms, pivot)?;
            let value = replaced.map(|id| (id, chain.is_positive));
            chain.is_positive = self.has_positive_term(&numerator, value);
            // If the numerator is positive, the identity shows that the denominator is too.
            (chain.is_positive || self.has_positive_term(&denominator, value)).then_some(())?;
            chain.links.push(Link { numerator, denominator, replaced });
            if pivot == target {
                let is_strict_goal = self.nodes[target].fact.relation == Relation::AtLeast;
                return (chain.is_positive || !is_strict_goal).then_some(chain);
            }
            let block = self.get_block(pivot)?;
            (terms, replaced) = (&block.terms, Some(block.supposition));
        }
    }

    /// Solves U·p² + Σ multiples = 0 for p, if it divides every multiplier.
    fn solve_equation(
        &self,
        terms: &[Term<'a>],
        target: NodeId,
        open: &BTreeSet<NodeId>,
    ) -> Option<Chain<'a>> {
        let (first, multiples) = terms.split_first()?;
        let polynomial = &first.factors.iter().find(|factor| factor.node == target)?.polynomial;
        let divide = |term: &Term<'a>| {
            let Weight::Multiple(multiplier) = &term.weight else { return None };
            let quotient = divide_exactly(&-multiplier, polynomial)?;
            Some(Term { weight: Weight::Multiple(quotient), factors: term.factors.clone() })
        };
        let (supposed, factors): (Vec<Factor>, _) =
            first.factors.iter().cloned().partition(|factor| factor.node == target);
        let denominator =
            (supposed.len() == 1).then(|| vec![Term { weight: first.weight.clone(), factors }])?;
        let link = Link {
            numerator: multiples.iter().map(divide).collect::<Option<_>>()?,
            denominator,
            replaced: None,
        };
        let chain = Chain { links: vec![link], is_positive: false };
        chain
            .list_premises()
            .iter()
            .all(|&id| self.nodes[id].suppositions.is_subset(open))
            .then_some(chain)
    }

    /// Returns the fact that `chain` begins with, if it is only a multiple of one that nobody named.
    fn find_renamed_fact(&self, chain: &Chain) -> Option<NodeId> {
        let [Term { weight: Weight::Number(_), factors }] = &chain.links[0].numerator[..] else {
            return None;
        };
        let id = factors.iter().exactly_one().ok()?.node;
        let node = &self.nodes[id];
        (node.written.is_none()
            && node.fact.relation.is_inequality()
            && matches!(node.reason, Reason::Block(_)))
        .then_some(id)
    }

    /// Returns the direct proof that the supposition `target` is false, from the contradiction
    /// `terms`, while the suppositions `open` are in force.
    pub fn find_chain(
        &self,
        terms: &[Term<'a>],
        target: NodeId,
        open: &BTreeSet<NodeId>,
    ) -> Option<Chain<'a>> {
        if self.nodes[target].fact.relation == Relation::Unequal {
            return self.solve_equation(terms, target, open);
        }
        let mut chain = self.solve_inequality(terms, target, open)?;
        while let Some(id) = self.find_renamed_fact(&chain)
            && let Some(block) = self.get_block(id)
            && let Some(mut inner) = self.solve_inequality(&block.terms, block.supposition, open)
        {
            chain.links[0].replaced = Some(id);
            inner.links.append(&mut chain.links);
            chain.links = inner.links;
        }
        Some(chain)
    }

    /// If the contradiction `terms` rests on a fact −μ ≥ 0 that holds because `target` is false
    /// wherever μ > 0, returns that fact and the direct proof there.
    pub fn find_multiplier(
        &self,
        terms: &[Term<'a>],
        target: NodeId,
        open: &BTreeSet<NodeId>,
    ) -> Option<(NodeId, Chain<'a>)> {
        let mut needed: BTreeSet<_> =
            terms.iter().flat_map(|term| &term.factors).map(|factor| factor.node).collect();
        while let Some(id) = needed.pop_last().filter(|&id| id > target) {
            if let Some(block) =
                self.get_block(id).filter(|_| self.nodes[id].suppositions.contains(&target))
                && matches!(&block.terms[0].factors[..], [_, second] if second.node == block.supposition)
                && block.terms.iter().any(|term| matches!(term.weight, Weight::Squares(..)))
                && self.nodes[id]
                    .suppositions
                    .iter()
                    .all(|other| *other == target || open.contains(other))
                && let Some(chain) = self.find_chain(
                    &block.terms,
                    target,
                    &open.iter().copied().chain([block.supposition]).collect(),
                )
            {
                return Some((id, chain));
            }
            needed.extend(&self.nodes[id].premises);
        }
        None
    }

    /// Returns the node that is false, if `terms` say only that.
    fn find_falsehood(&self, terms: &[Term]) -> Option<NodeId> {
        let used = terms.iter().flat_map(|term| &term.factors).map(|factor| factor.node);
        let id = used
            .filter(|&id| self.nodes[id].fact != Fact::falsehood().negation())
            .exactly_one()
            .ok()?;
        (self.nodes[id].fact == Fact::falsehood()).then_some(id)
    }

    /// Whether the node compares two variables.
    pub fn is_order(&self, id: NodeId) -> bool {
        let Fact { polynomial, relation } = &self.nodes[id].fact;
        let coefficients = polynomial
            .terms()
            .map(|(monomial, value)| (monomial.degree(), value))
            .sorted()
            .collect_vec();
        relation.is_inequality()
            && coefficients == [-1, 1].map(|sign| (1, crate::model::whole(sign)))
    }

    /// Returns the comparison of the two variables of such a node.
    pub fn convert_order(&self, id: NodeId) -> Comparison {
        let Fact { polynomial, relation } = &self.nodes[id].fact;
        Comparison::from_difference(self.symbols.convert_polynomial(polynomial), *relation)
    }

    /// Appends the uses of lemmas by which `terms` refute every order of some variables. Facts from
    /// the node `start` on may be such orders.
    fn collect_orders(
        &self,
        terms: &[Term],
        start: NodeId,
        leaves: &mut Vec<NodeId>,
    ) -> Option<()> {
        let leaf = self.find_falsehood(terms)?;
        let (_, premises) = self.nodes[leaf].instance.as_ref()?;
        leaves.push(leaf);
        let mut splits = premises.iter().filter(|&&id| id > start && self.is_order(id));
        splits.try_for_each(|&id| {
            self.get_block(id).map_or(Some(()), |_| self.collect_split(id, start, leaves))
        })
    }

    fn collect_split(&self, id: NodeId, start: NodeId, leaves: &mut Vec<NodeId>) -> Option<()> {
        let block = self.get_block(id)?;
        let is_visited =
            self.find_falsehood(&block.terms).is_some_and(|leaf| leaves.contains(&leaf));
        if is_visited { Some(()) } else { self.collect_orders(&block.terms, start, leaves) }
    }

    /// If `terms` end a split by the order of the variables, which follows the node `start`, returns
    /// the cases that are proved, and whether symmetry gives further ones.
    pub fn find_ordered_cases(&self, terms: &[Term], start: NodeId) -> Option<(Vec<NodeId>, bool)> {
        let mut leaves = Vec::new();
        self.collect_orders(terms, start, &mut leaves)?;
        let get_lemma = |id: &NodeId| self.nodes[*id].instance.as_ref().map(|instance| instance.0);
        let cases = leaves
            .iter()
            .copied()
            .filter(|&id| self.get_block(id).is_some())
            .sorted()
            .collect_vec();
        let is_covered =
            leaves.iter().all(|leaf| cases.iter().map(get_lemma).contains(&get_lemma(leaf)));
        let has_symmetry = cases.len() < leaves.len();
        (is_covered && leaves.len() > 1).then_some((cases, has_symmetry))
    }
}
