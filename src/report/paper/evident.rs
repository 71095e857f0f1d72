//! The side conditions that a reader sees at once, and that are stated without their identities.

use super::graph::{Factor, Graph, NodeId, Reason, Term, Weight};
use crate::model::Polynomial;

/// A short identity has at most this many terms, whose factors have as few.
const MAX_TERMS: usize = 4;
/// One between linear facts may have this many terms.
const MAX_LINEAR_TERMS: usize = 8;

fn is_monomial(polynomial: &Polynomial) -> bool {
    polynomial.monomials().len() <= 1
}

impl Graph<'_> {
    /// Whether the contradiction `terms` is evident. They refute the node `supposition`.
    pub fn is_evident_contradiction(&self, terms: &[Term], supposition: NodeId) -> bool {
        // A multiple of x = 0 only says to put in 0 for x.
        let is_substitution = |term: &&Term| {
            matches!(term.weight, Weight::Multiple(_)) && is_monomial(&term.factors[0].polynomial)
        };
        let terms: Vec<&Term> = terms.iter().filter(|term| !is_substitution(term)).collect();
        let has_simple_weight = |term: &&Term| match &term.weight {
            Weight::Number(_) => true,
            Weight::Squares(gram, _) => matches!(&gram.basis[..], [root] if is_monomial(root)),
            Weight::Multiple(multiplier) => {
                is_monomial(multiplier) || term.factors[0].node == supposition
            }
        };
        let factors: Vec<&Factor> = terms.iter().flat_map(|term| &term.factors).collect();
        let (supposed, others): (Vec<&Factor>, Vec<_>) =
            factors.iter().partition(|factor| factor.node == supposition);
        let polynomial = &self.nodes[supposition].fact.polynomial;
        let is_short = terms.len() <= MAX_TERMS;
        let classes = [
            // The signs of the variables give that of every term.
            supposed.len() <= 1 && others.iter().all(|factor| is_monomial(&factor.polynomial)),
            is_short
                && factors.iter().all(|factor| factor.polynomial.monomials().len() <= MAX_TERMS),
            is_short
                && factors
                    .iter()
                    .all(|factor| [polynomial.clone(), -polynomial].contains(&factor.polynomial)),
            terms.len() <= MAX_LINEAR_TERMS && terms.iter().all(|term| term.compute_degree() <= 1),
            // One fact is another, or a product of facts is not 0.
            terms.len() <= 2 && terms.iter().skip(1).all(|term| term.factors.len() <= 1),
        ];
        terms.iter().all(has_simple_weight) && classes.contains(&true)
    }

    /// Returns for each node whether it is evident from its premises. A step of the author's is not.
    pub fn list_evident(&self) -> Vec<bool> {
        let mut is_evident: Vec<bool> = Vec::new();
        // The latest node that has a proof which is not evident.
        let mut last_obscure = None;
        for (id, node) in self.nodes.iter().enumerate() {
            is_evident.push(self.get_block(id).is_some_and(|block| {
                node.written.is_none()
                    && last_obscure < Some(block.supposition)
                    && self.is_evident_contradiction(&block.terms, block.supposition)
            }));
            if !is_evident[id] && matches!(node.reason, Reason::Block(_) | Reason::Lemma(_)) {
                last_obscure = Some(id);
            }
        }
        is_evident
    }
}
