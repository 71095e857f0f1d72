//! One statement of a verified derivation as a graph of facts. The lemmas that the search made for
//! it are expanded where they are used.

use super::symbols::Symbols;
use crate::model::derivation::{Proved, get_exponent};
use crate::model::{Polynomial, Rational, decompose_gram, list_variables};
use crate::syntax::{Comparison, Expression};
use itertools::Itertools;
use soscert_verifier::algebra::{Lowered, Obligation, Purpose};
use soscert_verifier::format::{Contradiction, Fact, Gram, Instance, Relation, Step, Written};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// Lemmas are expanded at most this deep, which bounds the stack.
const MAX_EXPANSION_DEPTH: usize = 40;

pub type NodeId = usize;

/// A use of a fact, with its polynomial in the variables of the identity that uses it.
#[derive(Clone)]
pub struct Factor {
    pub node: NodeId,
    pub polynomial: Rc<Polynomial>,
    /// It is 2 for a fact with ≠, which stands for its square.
    pub exponent: usize,
}

impl Factor {
    fn new(node: NodeId, fact: &Fact) -> Self {
        Self { node, polynomial: fact.polynomial.clone().into(), exponent: get_exponent(fact) }
    }
}

/// What the variables of a lemma stand for. If it is empty, they stay as they are.
pub type Substitution = Rc<[Polynomial]>;

#[derive(Clone)]
pub enum Weight<'a> {
    /// A positive number.
    Number(Rational),
    Squares(&'a Gram, Substitution),
    /// Any polynomial. The only factor is an equation.
    Multiple(Polynomial),
}

#[derive(Clone)]
pub struct Term<'a> {
    pub weight: Weight<'a>,
    pub factors: Vec<Factor>,
}

/// A proof by contradiction.
#[derive(Clone)]
pub struct Block<'a> {
    /// For one case of a split, the suppositions that the variables are in its order.
    pub orders: Vec<NodeId>,
    pub supposition: NodeId,
    /// They add up to 0, and the first is positive. Multiples of definitions are left out.
    pub terms: Vec<Term<'a>>,
}

pub enum Reason<'a> {
    Hypothesis,
    /// It holds by the meaning of a quotient, a root or an absolute value.
    Definition,
    Supposition,
    /// The nodes from its supposition on belong to the block.
    Block(Block<'a>),
    /// A lemma that is printed apart, with the values of its variables.
    Lemma(Vec<Polynomial>),
}

pub struct Node<'a> {
    pub fact: Fact,
    pub reason: Reason<'a>,
    /// The lemma that it is the goal of, and the facts for that lemma's hypotheses.
    pub instance: Option<(usize, Vec<NodeId>)>,
    /// The facts outside its block that its proof uses.
    pub premises: BTreeSet<NodeId>,
    /// The suppositions that it rests on.
    pub suppositions: BTreeSet<NodeId>,
    /// Its author's label, which may be empty, and form.
    pub written: Option<(String, Comparison)>,
}

pub struct Graph<'a> {
    /// Every lemma of the derivation, and then its statement.
    walk: &'a [Proved<'a>],
    /// How often each lemma is used.
    use_counts: &'a [usize],
    pub nodes: Vec<Node<'a>>,
    pub symbols: Symbols,
    /// The lemmas that have been expanded.
    expanded: BTreeSet<usize>,
}

/// A clause of the goal: the suppositions that its other alternatives fail, and its last.
pub struct ProvedClause {
    pub denials: Vec<NodeId>,
    pub goal: NodeId,
}

/// The nodes of a statement.
pub struct Outline {
    /// The facts by which hypotheses with `or` hold.
    pub slack_facts: Vec<NodeId>,
    /// The facts by which it is defined.
    pub conditions: Vec<NodeId>,
    pub clauses: Vec<ProvedClause>,
}

pub fn substitute(polynomial: &Polynomial, values: &Substitution) -> Polynomial {
    if values.is_empty() { polynomial.clone() } else { crate::model::compose(polynomial, values) }
}

impl Term<'_> {
    /// Returns its degree, if it is multiplied out.
    pub fn compute_degree(&self) -> usize {
        let weight = match &self.weight {
            Weight::Number(_) => 0,
            Weight::Squares(gram, values) => {
                2 * gram
                    .basis
                    .iter()
                    .map(|element| substitute(element, values).degree())
                    .max()
                    .unwrap_or(0)
            }
            Weight::Multiple(multiplier) => multiplier.degree(),
        };
        let degree = |factor: &Factor| factor.polynomial.degree() * factor.exponent;
        weight + self.factors.iter().map(degree).sum::<usize>()
    }
}

impl<'a> Graph<'a> {
    pub fn new(walk: &'a [Proved<'a>], use_counts: &'a [usize], symbols: Symbols) -> Self {
        Self { walk, use_counts, nodes: Vec::new(), symbols, expanded: BTreeSet::new() }
    }

    pub fn get_block(&self, id: NodeId) -> Option<&Block<'a>> {
        if let Reason::Block(block) = &self.nodes[id].reason { Some(block) } else { None }
    }

    fn add_node(&mut self, fact: Fact, reason: Reason<'a>, premises: BTreeSet<NodeId>) -> Factor {
        let node = self.nodes.len();
        let inherited = premises.iter().flat_map(|&id| &self.nodes[id].suppositions).copied();
        let suppositions =
            inherited.chain(matches!(reason, Reason::Supposition).then_some(node)).collect();
        let factor = Factor::new(node, &fact);
        self.nodes.push(Node {
            fact,
            reason,
            instance: None,
            premises,
            suppositions,
            written: None,
        });
        factor
    }

    fn add_leaf(&mut self, fact: Fact, reason: Reason<'a>) -> Factor {
        self.add_node(fact, reason, BTreeSet::new())
    }

    fn convert_terms(
        &self,
        Contradiction { margin, strict, products, multiples }: &'a Contradiction,
        facts: &[Factor],
        values: &Substitution,
    ) -> Vec<Term<'a>> {
        let build = |weight, indices: &[usize]| Term {
            weight,
            factors: indices.iter().map(|&index| facts[index].clone()).collect(),
        };
        let weigh = |gram: &'a Gram| match &gram.basis[..] {
            [root]
                if root.degree() == 0
                    && let [(weight, root)] = &decompose_gram(gram)[..]
                    && !root.is_zero() =>
            {
                Weight::Number(weight * root.coefficient(&Default::default()).pow(2))
            }
            _ => Weight::Squares(gram, values.clone()),
        };
        let squares = products.iter().map(|product| build(weigh(&product.gram), &product.facts));
        let multiples = multiples
            .iter()
            .filter(|multiple| {
                !matches!(self.nodes[facts[multiple.fact].node].reason, Reason::Definition)
            })
            .map(|multiple| {
                build(Weight::Multiple(substitute(&multiple.multiplier, values)), &[multiple.fact])
            });
        [build(Weight::Number(margin.0.clone()), strict)]
            .into_iter()
            .chain(squares)
            .chain(multiples)
            .collect()
    }

    /// Adds `fact`, whose negation is the node `supposition`, and is contradicted by `terms`.
    fn close_block(&mut self, fact: Fact, supposition: NodeId, terms: Vec<Term<'a>>) -> Factor {
        let used = terms.iter().flat_map(|term| &term.factors).map(|factor| factor.node);
        let inner = self.nodes[supposition..].iter().flat_map(|node| &node.premises).copied();
        let premises = used.chain(inner).filter(|&id| id < supposition).collect();
        // An equation that only rearranges definitions holds as an identity of functions.
        let is_definition = fact.relation == Relation::Equal
            && terms.len() == 1
            && supposition + 1 == self.nodes.len();
        let reason =
            if is_definition && terms[0].factors.iter().any(|factor| factor.node == supposition) {
                Reason::Definition
            } else {
                Reason::Block(Block { orders: Vec::new(), supposition, terms })
            };
        self.add_node(fact, reason, premises)
    }

    /// Adds the goal of `proved`, whose hypotheses are `facts`, with `values` for its variables.
    fn add_argument(
        &mut self,
        proved: &'a Proved,
        mut facts: Vec<Factor>,
        values: &Substitution,
        depth: usize,
    ) -> Factor {
        let convert = |fact: &Fact| Fact::new(substitute(&fact.polynomial, values), fact.relation);
        let goal = convert(&proved.goal);
        let supposition = self.add_leaf(goal.negation(), Reason::Supposition);
        facts.push(supposition.clone());
        for (index, step) in proved.steps() {
            let fact = convert(&proved.facts[index]);
            let added = match step {
                Step::Deduce(deduction) => {
                    let negation = self.add_leaf(fact.negation(), Reason::Supposition);
                    facts.push(negation.clone());
                    let terms = self.convert_terms(&deduction.contradiction, &facts, values);
                    facts.pop();
                    self.close_block(fact, negation.node, terms)
                }
                Step::Use(instance) => self.add_instance(fact, instance, &facts, values, depth),
            };
            facts.push(added);
        }
        let terms = self.convert_terms(proved.conclusion, &facts, values);
        self.close_block(goal, supposition.node, terms)
    }

    /// Adds `fact`, which is the goal of a lemma.
    fn add_instance(
        &mut self,
        fact: Fact,
        instance: &Instance,
        facts: &[Factor],
        values: &Substitution,
        depth: usize,
    ) -> Factor {
        let Instance { lemma, substitution, premises } = instance;
        let proved = &self.walk[*lemma];
        let arguments =
            substitution.iter().map(|argument| substitute(argument, values)).collect_vec();
        let premises = premises.iter().map(|&index| facts[index].node).collect_vec();
        // A lemma that refutes one order of the variables is expanded at its first use.
        let is_case = proved.goal == Fact::falsehood()
            && arguments.iter().all(|argument| argument.monomials().len() <= 1);
        let is_expanded = proved.lemmas[*lemma].name.starts_with("_step")
            && (self.use_counts[*lemma] == 1 || is_case)
            && depth < MAX_EXPANSION_DEPTH
            && self.expanded.insert(*lemma);
        let mut factor = Factor::new(0, &fact);
        factor.node = if is_expanded {
            let values: Substitution =
                arguments.into_iter().map(|argument| self.symbols.abbreviate(argument)).collect();
            self.expand_lemma(proved, &premises, &values, is_case, depth + 1)
        } else {
            self.add_node(fact, Reason::Lemma(arguments), premises.iter().copied().collect()).node
        };
        self.nodes[factor.node].instance = Some((*lemma, premises));
        factor
    }

    /// Adds the proof of a lemma, from these `premises`. With `is_case`, those that order the
    /// variables are supposed within it, so that it can be read apart from the split.
    fn expand_lemma(
        &mut self,
        proved: &'a Proved,
        premises: &[NodeId],
        values: &Substitution,
        is_case: bool,
        depth: usize,
    ) -> NodeId {
        let (mut facts, mut orders) = (Vec::new(), Vec::new());
        for (&premise, Fact { polynomial, relation }) in
            premises.iter().zip(&proved.statement.hypotheses)
        {
            let fact = Fact::new(substitute(polynomial, values), *relation);
            if is_case && self.is_order(premise) && !self.nodes[premise].suppositions.is_empty() {
                orders.push(self.nodes.len());
                facts.push(self.add_leaf(fact, Reason::Supposition));
            } else {
                facts.push(Factor::new(premise, &fact));
            }
        }
        let id = self.add_argument(proved, facts, values, depth).node;
        if !orders.is_empty() {
            let inherited = premises.iter().flat_map(|&premise| &self.nodes[premise].suppositions);
            self.nodes[id].suppositions = inherited.copied().collect();
            let node = &mut self.nodes[id];
            node.premises.retain(|premise| !orders.contains(premise));
            node.premises.extend(premises);
            if let Reason::Block(block) = &mut node.reason {
                block.orders = orders;
            }
        }
        id
    }

    /// Adds the clause of `proved`, whose first hypotheses are `facts`. The rest are supposed.
    fn add_clause(&mut self, proved: &'a Proved, mut facts: Vec<Factor>) -> ProvedClause {
        let mut denials = Vec::new();
        for denial in &proved.statement.hypotheses[facts.len()..] {
            facts.push(self.add_leaf(denial.clone(), Reason::Supposition));
            denials.push(self.nodes.len() - 1);
        }
        ProvedClause {
            denials,
            goal: self.add_argument(proved, facts, &Substitution::default(), 0).node,
        }
    }

    /// Adds the statement `proved`, which is the main one of `written` and `lowered`.
    pub fn add_statement(
        &mut self,
        proved: &'a Proved,
        written: &Written,
        lowered: &Lowered,
    ) -> Outline {
        let equations: BTreeSet<usize> =
            lowered.definitions.iter().map(|definition| definition.equation).collect();
        let add_assumption = |(index, fact): (usize, &Fact)| {
            let reason =
                if equations.contains(&index) { Reason::Definition } else { Reason::Hypothesis };
            self.add_leaf(fact.clone(), reason)
        };
        let assumptions =
            &proved.statement.hypotheses[..lowered.given_count + lowered.defining_count];
        let facts = assumptions.iter().enumerate().map(add_assumption).collect_vec();
        let is_slack = |&variable: &usize| {
            variable >= written.variables.len() && self.symbols.is_free(variable)
        };
        let slack_facts = assumptions
            .iter()
            .positions(|fact| list_variables(&fact.polynomial).iter().any(is_slack))
            .collect();
        let (mut conditions, mut clauses) = (Vec::new(), Vec::new());
        for obligation in &lowered.obligations {
            let Obligation { purpose, given_count, defining_count, .. } = *obligation;
            let is_proof = |lemma: &&Proved| {
                lemma.lemma.is_some() && lowered.is_obligation(obligation, lemma.statement)
            };
            let Some(lemma) = self.walk.iter().find(is_proof) else { continue };
            let known =
                [&facts[..given_count], &facts[lowered.given_count..][..defining_count]].concat();
            match self.add_clause(lemma, known) {
                clause if purpose == Purpose::Clause => clauses.push(clause),
                clause => conditions.push(clause.goal),
            }
        }
        clauses.push(self.add_clause(proved, facts));
        self.attach_written_forms(written, lowered, &clauses);
        Outline { slack_facts, conditions, clauses }
    }

    /// Gives the hypotheses, the steps and the goals the forms and labels that their author wrote.
    fn attach_written_forms(
        &mut self,
        written: &Written,
        lowered: &Lowered,
        clauses: &[ProvedClause],
    ) {
        let steps = written.terms.iter().flatten().zip(&lowered.terms);
        let mut steps: HashMap<_, _> = steps.map(|(term, polynomial)| (polynomial, term)).collect();
        for node in &mut self.nodes {
            if matches!(node.reason, Reason::Block(_) | Reason::Lemma(_))
                && node.suppositions.is_empty()
                && let Some(term) = steps.remove(&node.fact.polynomial)
            {
                let convert =
                    |difference| Comparison::from_difference(difference, node.fact.relation);
                node.written = Expression::from_nodes(&term.expression)
                    .ok()
                    .map(|difference| (term.name.clone(), convert(difference)));
            }
        }
        for (index, (clause, node)) in written.hypotheses.iter().zip(&mut self.nodes).enumerate() {
            let label =
                written.labels.as_ref().map_or(String::new(), |labels| labels[index].clone());
            let only = clause
                .iter()
                .exactly_one()
                .ok()
                .and_then(|only| Comparison::from_written(only).ok());
            node.written = only.map(|comparison| (label, comparison));
        }
        for (clause, proved) in written.goal.clauses().iter().zip(clauses) {
            let last = clause.last().and_then(|last| Comparison::from_written(last).ok());
            self.nodes[proved.goal].written = last.map(|comparison| (String::new(), comparison));
        }
    }
}
