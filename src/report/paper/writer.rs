//! The proof of one statement, as numbered claims that end in its goal.

use super::chain::Chain;
use super::graph::{Graph, Node, NodeId, Outline, ProvedClause, Reason, Term};
use super::page::{Formula, Page, Span, join_spans};
use super::symbols::{build_variable, clear_coefficients};
use super::value::Converter;
use crate::model::{Polynomial, whole};
use crate::syntax::{Comparison, Expression};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation, Sign};
use std::collections::{BTreeMap, BTreeSet};

/// Suppositions are nested at most this deep, which bounds the stack.
const MAX_DEPTH: usize = 100;

/// A function that gives the name by which a lemma is printed, and how many variables it shows.
pub type LemmaCiter<'g> = &'g dyn Fn(usize) -> (String, usize);

pub struct Writer<'g, 'a> {
    pub converter: Converter<'g, 'a>,
    pub page: Page,
    is_evident: Vec<bool>,
    /// The suppositions that are in force.
    open: BTreeSet<NodeId>,
    /// The facts that have been stated, each with its label or number if it has one.
    stated: BTreeMap<NodeId, Option<String>>,
    claim_count: usize,
    cite_lemma: LemmaCiter<'g>,
}

fn build_zero() -> Expression {
    Expression::from_number(whole(0))
}

impl<'g, 'a> Writer<'g, 'a> {
    pub fn new(graph: &'g mut Graph<'a>, page: Page, cite_lemma: LemmaCiter<'g>) -> Self {
        let list_label = |(id, node): (NodeId, &Node)| {
            let label = node
                .written
                .as_ref()
                .map(|written| written.0.clone())
                .filter(|label| !label.is_empty());
            matches!(node.reason, Reason::Hypothesis).then_some((id, label))
        };
        Self {
            stated: graph.nodes.iter().enumerate().filter_map(list_label).collect(),
            is_evident: graph.list_evident(),
            converter: Converter { graph, matrices: Vec::new(), quotient: None },
            page,
            open: BTreeSet::new(),
            claim_count: 0,
            cite_lemma,
        }
    }

    fn get_graph(&self) -> &Graph<'a> {
        self.converter.graph
    }

    /// Returns the fact of a node, as its author wrote it if they did.
    fn get_comparison(&self, id: NodeId) -> Comparison {
        let node = &self.get_graph().nodes[id];
        let cleared = || Fact::new(clear_coefficients(&node.fact.polynomial).1, node.fact.relation);
        node.written.as_ref().map_or_else(
            || self.get_graph().symbols.convert_fact(&cleared()),
            |written| written.1.clone(),
        )
    }

    fn state_fact(&self, id: NodeId) -> Vec<Span> {
        match self.get_graph().nodes[id].fact == Fact::falsehood() {
            true => vec!["a contradiction".into()],
            false => vec![self.get_comparison(id).into()],
        }
    }

    /// Gives a node its label or the next number, and returns that with its fact.
    fn label_fact(&mut self, id: NodeId) -> Vec<Span> {
        let written = self.get_graph().nodes[id].written.as_ref().map(|written| written.0.clone());
        let label = written.filter(|label| !label.is_empty()).unwrap_or_else(|| {
            self.claim_count += 1;
            self.claim_count.to_string()
        });
        self.stated.insert(id, Some(label.clone()));
        [vec!["(".into(), Span::Name(label), ") ".into()], self.state_fact(id)].concat()
    }

    /// Returns the labels of those of `ids` that have one, after `prefix`, or nothing.
    fn cite(&self, prefix: &str, ids: impl IntoIterator<Item = NodeId>) -> Vec<Span> {
        let labels = ids.into_iter().filter_map(|id| self.stated.get(&id)?.clone()).unique();
        let spans =
            join_spans(labels.map(|label| vec!["(".into(), Span::Name(label), ")".into()]), ", ");
        if spans.is_empty() { spans } else { [vec![prefix.into()], spans].concat() }
    }

    fn find_direct_proof(&self, id: NodeId) -> Option<Chain<'a>> {
        let block = self.get_graph().get_block(id)?;
        self.get_graph().find_chain(&block.terms, block.supposition, &self.open)
    }

    /// States the `evident` facts in one sentence, and empties that list.
    fn flush_evident(&mut self, evident: &mut Vec<NodeId>) {
        let nodes = &self.get_graph().nodes;
        let (mut pending, mut sources) = (evident.clone(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            let premises = nodes[id].premises.iter().filter(|&&premise| sources.insert(premise));
            pending.extend(premises.filter(|&&premise| self.is_evident[premise]));
        }
        let candidates = evident.iter().chain(self.stated.keys()).map(|&id| (id, &nodes[id]));
        let by_polynomial = candidates
            .filter(|(_, node)| node.suppositions.is_subset(&self.open))
            .into_group_map_by(|(_, node)| &node.fact.polynomial);
        // A fact is left out if another about the same polynomial implies it.
        let is_news = |&id: &NodeId| {
            let Fact { polynomial, relation } = &nodes[id].fact;
            let implies = |&(other, node): &(NodeId, &Node)| {
                other != id
                    && node.fact.relation.implies(*relation)
                    && (node.fact.relation != *relation || other < id)
            };
            (polynomial.degree() > 0
                || !relation
                    .allows_sign(polynomial.coefficient(&Default::default()).numer().sign()))
                && !by_polynomial.get(polynomial).is_some_and(|others| others.iter().any(implies))
        };
        let facts =
            join_spans(evident.iter().copied().filter(is_news).map(|id| self.state_fact(id)), ", ");
        let citation = self.cite("By ", sources);
        let start = if citation.is_empty() {
            vec!["Clearly ".into()]
        } else {
            [citation, vec![", clearly ".into()]].concat()
        };
        if !facts.is_empty() {
            self.page.continue_prose([start, facts, vec![".".into()]].concat());
        }
        self.stated.extend(evident.drain(..).map(|id| (id, None)));
    }

    /// States each of `needed` that has not been stated, after whatever it needs in turn.
    fn write_claims(&mut self, mut needed: BTreeSet<NodeId>) {
        let (mut shown, mut claims) = (needed.clone(), Vec::new());
        while let Some(id) = needed.pop_last() {
            let node = &self.get_graph().nodes[id];
            if self.stated.contains_key(&id)
                || !matches!(node.reason, Reason::Block(_) | Reason::Lemma(_))
            {
                continue;
            }
            let chain = (!self.is_evident[id]).then(|| self.find_direct_proof(id)).flatten();
            let premises =
                chain.as_ref().map_or_else(|| node.premises.clone(), Chain::list_premises);
            // The values that an evident step puts in are shown too.
            let is_value = |&premise: &NodeId| {
                let Fact { polynomial, relation } = &self.get_graph().nodes[premise].fact;
                *relation == Relation::Equal && polynomial.monomials().len() == 1
            };
            shown.extend(
                premises.iter().filter(|premise| !self.is_evident[id] || is_value(premise)),
            );
            needed.extend(premises);
            claims.push((id, chain));
        }
        let mut evident = Vec::new();
        for (id, chain) in claims.into_iter().rev() {
            if self.is_evident[id] {
                evident.extend(shown.contains(&id).then_some(id));
            } else if !self.stated.contains_key(&id) {
                self.flush_evident(&mut evident);
                self.write_claim(id, chain);
            }
        }
        self.flush_evident(&mut evident);
    }

    /// Displays that the difference of the sides of `goal` equals the value of `chain`.
    fn write_identity(&mut self, goal: NodeId, chain: &Chain<'a>, tag: Option<String>) {
        let Node { fact: Fact { polynomial, relation }, written, .. } =
            &self.get_graph().nodes[goal];
        let (relation, scale) = (
            *relation,
            if written.is_some() { whole(1) } else { clear_coefficients(polynomial).0 },
        );
        let value = self.converter.convert_chain(chain, scale);
        let difference = self.get_comparison(goal).format_difference();
        let identity =
            (value != difference && value != build_zero()).then_some((Sign::Equal, value));
        let sign = if identity.is_none() && chain.links[0].numerator.is_empty() {
            Sign::Equal
        } else {
            Comparison::from_difference(build_zero(), relation).sign
        };
        self.page.add_display(
            Formula(difference, identity.into_iter().chain([(sign, build_zero())]).collect()),
            tag,
        );
        self.explain_symbols();
    }

    /// Says what the symbols stand for that the last display has introduced.
    fn explain_symbols(&mut self) {
        if let Some(symbol) = self.converter.quotient.take() {
            let spans = [
                "Here ".into(),
                build_variable(symbol).into(),
                " is a polynomial, which long division gives.".into(),
            ];
            self.page.add_prose(spans.into());
        }
        for (symbol, gram, basis) in std::mem::take(&mut self.converter.matrices) {
            let basis = join_spans(basis.into_iter().map(|element| vec![element.into()]), ", ");
            let rows = gram.rows.iter().map(|row| row.0.iter().join(", ")).join("; ");
            let matrix = format!(
                "). Its positive semidefinite matrix is 1/{} times the symmetric one with the lower triangle {rows}.",
                gram.denominator.0
            );
            let start = vec![
                "Here ".into(),
                build_variable(symbol).into(),
                " is a quadratic form in (".into(),
            ];
            self.page.add_prose([start, basis, vec![Span::Words(matrix)]].concat());
        }
    }

    fn write_claim(&mut self, id: NodeId, chain: Option<Chain<'a>>) {
        let claim = self.label_fact(id);
        let node = &self.get_graph().nodes[id];
        match (&node.reason, &node.instance, chain) {
            (Reason::Lemma(arguments), Some((lemma, premises)), _) => {
                let convert = |argument: &Polynomial| {
                    vec![self.get_graph().symbols.convert_polynomial(argument).into()]
                };
                let (name, variable_count) = (self.cite_lemma)(*lemma);
                let arguments = arguments.iter().take(variable_count);
                let name = vec![", by Lemma ".into(), Span::Name(name), " at (".into()];
                let citation = self.cite(" and ", premises.iter().copied());
                let spans = [
                    claim,
                    name,
                    join_spans(arguments.map(convert), ", "),
                    vec![")".into()],
                    citation,
                    vec![".".into()],
                ];
                self.page.add_prose(spans.concat());
            }
            (.., Some(chain)) => {
                let citation = self.cite(", by ", chain.list_premises());
                // The identity ends in the fact, so only its author's form is stated before it.
                let tag = self.stated[&id]
                    .clone()
                    .filter(|_| node.written.is_none() && citation.is_empty());
                let claim = if node.written.is_some() {
                    claim
                } else {
                    [&claim[..3], &["Next".into()]].concat()
                };
                let introduction = if tag.is_some() {
                    Vec::new()
                } else {
                    [claim, citation, vec![":".into()]].concat()
                };
                (!introduction.is_empty()).then(|| self.page.add_prose(introduction));
                self.write_identity(id, &chain, tag);
            }
            _ => {
                self.page.add_prose([claim, vec![", as follows.".into()]].concat());
                let label = self.stated.remove(&id);
                self.page.depth += 1;
                self.write_indirect_proof(id);
                self.page.depth -= 1;
                self.stated.insert(id, label.flatten());
            }
        }
    }

    /// Runs `write` with `suppositions` in force, and then forgets what rests on them.
    fn write_within(&mut self, suppositions: &[NodeId], write: impl FnOnce(&mut Self)) {
        self.open.extend(suppositions);
        write(self);
        self.open.retain(|id| !suppositions.contains(id));
        let nodes = &self.converter.graph.nodes;
        self.stated.retain(|&id, _| {
            !suppositions.iter().any(|other| nodes[id].suppositions.contains(other))
        });
    }

    /// Writes the identity of `goal` from `chain`, after the claims that it needs.
    fn write_direct_proof(&mut self, goal: NodeId, chain: &Chain<'a>, conditions: &[NodeId]) {
        let premises = chain.list_premises();
        self.write_claims(premises.iter().chain(conditions).copied().collect());
        let citation = self.cite("By ", premises);
        self.page.continue_prose(if citation.is_empty() {
            vec!["We have".into()]
        } else {
            [citation, vec![",".into()]].concat()
        });
        self.write_identity(goal, chain, None);
    }

    /// Writes the contradiction `terms`, which refutes the supposition `target`.
    fn write_contradiction(&mut self, terms: &[Term<'a>], target: NodeId) {
        let premises: BTreeSet<_> =
            terms.iter().flat_map(|term| &term.factors).map(|factor| factor.node).collect();
        self.write_claims(premises.clone());
        if self.get_graph().is_evident_contradiction(terms, target) {
            let citation = self.cite(" by ", premises);
            return self.page.continue_prose(
                [vec!["That is absurd".into()], citation, vec![".".into()]].concat(),
            );
        }
        let sum = self.converter.convert_contradiction(terms);
        let start =
            [vec!["Then".into()], self.cite(" by ", premises), vec![" we have the absurd".into()]];
        self.page.continue_prose(start.concat());
        self.page.add_display(
            Formula(build_zero(), vec![(Sign::Equal, sum), (Sign::Above, build_zero())]),
            None,
        );
        self.explain_symbols();
    }

    /// Writes the `chain` that holds where the multiplier of the node `id` is positive, and then the
    /// contradiction `terms` where it is not.
    fn write_with_multiplier(
        &mut self,
        goal: NodeId,
        (id, chain): (NodeId, &Chain<'a>),
        terms: &[Term<'a>],
        target: NodeId,
    ) {
        let Some(positive) = self.get_graph().get_block(id).map(|block| block.supposition) else {
            return;
        };
        self.page.continue_prose(
            [vec!["First let ".into()], self.state_fact(positive), vec![".".into()]].concat(),
        );
        self.write_within(&[positive], |writer| writer.write_direct_proof(goal, chain, &[]));
        let [failure, fact] = [target, id].map(|id| self.label_fact(id));
        let spans =
            [vec!["So if ".into()], failure, vec![", then ".into()], fact, vec![".".into()]];
        self.page.add_prose(spans.concat());
        self.write_within(&[target], |writer| writer.write_contradiction(terms, target));
    }

    /// Refutes the supposition `target` of `goal` by `terms`, directly if that can be done.
    fn write_refutation(&mut self, goal: NodeId, terms: &[Term<'a>], target: NodeId) {
        if let Some(chain) = self.get_graph().find_chain(terms, target, &self.open) {
            return self.write_direct_proof(goal, &chain, &[]);
        }
        if let Some((id, chain)) = self.get_graph().find_multiplier(terms, target, &self.open) {
            return self.write_with_multiplier(goal, (id, &chain), terms, target);
        }
        if self.get_graph().nodes[goal].fact != Fact::falsehood() {
            let supposition = self.label_fact(target);
            self.page.continue_prose(
                [vec!["Suppose instead that ".into()], supposition, vec![".".into()]].concat(),
            );
        }
        self.write_within(&[target], |writer| writer.write_contradiction(terms, target));
    }

    /// Writes the proof of a node that is not one identity.
    fn write_indirect_proof(&mut self, goal: NodeId) {
        let Some(block) =
            self.get_graph().get_block(goal).filter(|_| self.page.depth < MAX_DEPTH).cloned()
        else {
            return self.page.add_prose(vec!["The rest is nested too deeply to print.".into()]);
        };
        let Some((cases, has_symmetry)) =
            self.get_graph().find_ordered_cases(&block.terms, block.supposition)
        else {
            return self.write_within(&block.orders, |writer| {
                writer.write_refutation(goal, &block.terms, block.supposition)
            });
        };
        let introduction = match (has_symmetry, cases.len()) {
            (true, 1) => "By symmetry we may assume that ",
            (true, _) => "Up to symmetry, the variables are in one of these orders. Case ",
            (false, _) => "The variables are in one of these orders. Case ",
        };
        for (index, &case) in cases.iter().enumerate() {
            let Some(case) = self.get_graph().get_block(case).cloned() else { continue };
            let orders = join_spans(
                case.orders.iter().map(|&id| vec![self.get_graph().convert_order(id).into()]),
                ", ",
            );
            let start = if index == 0 { introduction } else { "Case " };
            self.page.add_prose([vec![start.into()], orders, vec![".".into()]].concat());
            let suppositions = [&case.orders[..], &[case.supposition]].concat();
            self.write_within(&suppositions, |writer| {
                writer.write_refutation(goal, &case.terms, block.supposition)
            });
        }
    }

    fn write_clause(
        &mut self,
        ProvedClause { denials, goal }: &ProvedClause,
        conditions: &[NodeId],
    ) {
        if !denials.is_empty() {
            let facts =
                join_spans(denials.iter().map(|&id| self.label_fact(id)).collect_vec(), ", ");
            self.page.add_prose(
                [vec!["If the other alternatives fail, then ".into()], facts, vec![".".into()]]
                    .concat(),
            );
        }
        self.write_within(denials, |writer| match writer.find_direct_proof(*goal) {
            Some(chain) if writer.get_graph().nodes[*goal].fact != Fact::falsehood() => {
                writer.write_direct_proof(*goal, &chain, conditions);
            }
            _ => {
                writer.write_claims(conditions.iter().copied().collect());
                writer.write_indirect_proof(*goal);
            }
        });
    }

    /// Writes the proof of each clause of `outline`.
    pub fn write_proof(&mut self, outline: &Outline) {
        self.page.add_opening();
        if !outline.slack_facts.is_empty() {
            let facts = join_spans(outline.slack_facts.iter().map(|&id| self.state_fact(id)), ", ");
            self.page.add_prose(
                [
                    vec!["By the alternatives, there are numbers with ".into()],
                    facts,
                    vec![".".into()],
                ]
                .concat(),
            );
        }
        for (index, clause) in outline.clauses.iter().enumerate() {
            if outline.clauses.len() > 1 {
                self.page.add_prose(vec![Span::Words(format!("Part {}.", index + 1))]);
            }
            self.write_clause(clause, &outline.conditions);
        }
    }
}
