//! The facts of an argument, and the one module of the search that knows how they are numbered
//! (SPEC section 6.2).

use crate::Result;
use crate::model::derivation::{derive_fact, get_exponent};
use crate::model::{Polynomial, Rational};
use itertools::Itertools;
use soscert_verifier::format::{
    Argument, Contradiction, Fact, Instance, Lemma, PolynomialStatement, Product, Relation, Step,
};
use std::collections::BTreeSet;
use std::ops::Index;

/// A value for each variable.
pub type Point = Vec<Rational>;

/// The position of a fact in one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(usize);

/// The position of a lemma in the derivation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LemmaId(usize);

impl FactId {
    pub fn new(index: usize) -> Self {
        Self(index)
    }

    /// Returns its number in the certificate format.
    pub fn index(self) -> usize {
        self.0
    }

    /// Returns the first `count` identifiers.
    pub fn list_first(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..count).map(Self)
    }
}

impl LemmaId {
    /// Appends `lemma` to `lemmas`, and returns its identifier.
    pub fn register(lemmas: &mut Vec<Lemma>, lemma: Lemma) -> Self {
        lemmas.push(lemma);
        Self(lemmas.len() - 1)
    }

    /// Returns its number in the certificate format.
    pub fn index(self) -> usize {
        self.0
    }

    /// Returns the step that uses the lemma with `substitution` for its variables, and `premises`
    /// for its hypotheses.
    pub fn instantiate(
        self,
        substitution: Vec<Polynomial>,
        premises: impl IntoIterator<Item = FactId>,
    ) -> Step {
        Step::Use(Instance {
            lemma: self.0,
            substitution,
            premises: premises.into_iter().map(FactId::index).collect(),
        })
    }
}

impl Index<FactId> for [Fact] {
    type Output = Fact;
    fn index(&self, id: FactId) -> &Fact {
        &self[id.0]
    }
}

/// An auxiliary variable, and the equation that defines it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DefinedVariable {
    pub variable: usize,
    pub equation: FactId,
}

/// What a search is to contradict: some hypotheses, and after them the negation of a goal. It
/// dereferences to that list.
#[derive(Clone, Debug)]
pub struct Facts {
    list: Vec<Fact>,
    pub definitions: Vec<DefinedVariable>,
}

impl Facts {
    pub fn new(hypotheses: impl IntoIterator<Item = Fact>, negation: Fact) -> Self {
        Self { list: hypotheses.into_iter().chain([negation]).collect(), definitions: Vec::new() }
    }

    /// Returns the facts that hold where the hypotheses of `statement` do and `goal` does not.
    pub fn from_negated_goal(statement: &PolynomialStatement, goal: &Fact) -> Self {
        Self::new(statement.hypotheses.iter().cloned(), goal.negation())
    }

    pub fn with_definitions(self, definitions: &[DefinedVariable]) -> Self {
        Self { definitions: definitions.into(), ..self }
    }

    pub fn hypotheses(&self) -> &[Fact] {
        &self.list[..self.list.len() - 1]
    }

    /// The negated goal.
    pub fn negation(&self) -> &Fact {
        &self[self.negation_id()]
    }

    pub fn negation_id(&self) -> FactId {
        FactId(self.list.len() - 1)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = FactId> + Clone + use<> {
        FactId::list_first(self.list.len())
    }

    pub fn hypothesis_ids(&self) -> impl DoubleEndedIterator<Item = FactId> + Clone + use<> {
        FactId::list_first(self.list.len() - 1)
    }

    /// Returns the same facts, each in another form.
    pub fn try_map(&self, convert: impl FnMut(&Fact) -> Result<Fact>) -> Result<Self> {
        Ok(Self {
            list: self.list.iter().map(convert).collect::<Result<_>>()?,
            definitions: self.definitions.clone(),
        })
    }
}

impl std::ops::Deref for Facts {
    type Target = [Fact];
    fn deref(&self) -> &[Fact] {
        &self.list
    }
}

/// The facts of an argument so far: those that it began with, and then one for each step.
#[derive(Clone, Debug)]
pub struct ProofContext {
    facts: Vec<Fact>,
    /// The negated goal, if there is one.
    negation: Option<FactId>,
    steps: Vec<Step>,
    pub definitions: Vec<DefinedVariable>,
}

impl From<Facts> for ProofContext {
    fn from(facts: Facts) -> Self {
        Self {
            negation: Some(facts.negation_id()),
            facts: facts.list,
            steps: Vec::new(),
            definitions: facts.definitions,
        }
    }
}

impl ProofContext {
    /// Begins with `facts`, none of which is a negated goal.
    pub fn from_hypotheses(facts: Vec<Fact>, definitions: &[DefinedVariable]) -> Self {
        Self { facts, negation: None, steps: Vec::new(), definitions: definitions.into() }
    }

    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    /// Returns one of the `known` facts that is `fact`, or is its strict form. Callers multiply by
    /// it, so only an inequality may stand for another.
    pub fn find_fact(&self, known: &[FactId], fact: &Fact) -> Option<FactId> {
        known.iter().copied().find(|&id| {
            let other = &self.facts()[id];
            let is_stronger =
                (other.relation, fact.relation) == (Relation::Above, Relation::AtLeast);
            other.polynomial == fact.polynomial && (other.relation == fact.relation || is_stronger)
        })
    }

    /// The identifier that the next step's fact will have.
    pub fn next_id(&self) -> FactId {
        FactId(self.facts.len())
    }

    /// Returns the facts other than the negated goal.
    pub fn list_known(&self) -> Vec<FactId> {
        FactId::list_first(self.facts.len()).filter(|&id| Some(id) != self.negation).collect()
    }

    /// Takes a `step`, which may use one of `lemmas`, and returns its fact.
    pub fn push(&mut self, step: Step, lemmas: &[Lemma]) -> FactId {
        let id = self.next_id();
        self.facts.push(derive_fact(&step, lemmas));
        self.steps.push(step);
        id
    }

    /// Returns the `selected` facts as hypotheses, against a `negation`. They keep the definitions
    /// that are among them.
    pub fn select(&self, selected: &[FactId], negation: Fact) -> Facts {
        let facts = self.facts();
        let relocate = |definition: &DefinedVariable| {
            let position = selected.iter().position(|&id| id == definition.equation);
            let position = position.or_else(|| {
                selected.iter().position(|&id| facts[id] == facts[definition.equation])
            })?;
            Some(DefinedVariable { equation: FactId(position), ..*definition })
        };
        let definitions = self.definitions.iter().filter_map(relocate).collect_vec();
        Facts::new(selected.iter().map(|&id| facts[id].clone()), negation)
            .with_definitions(&definitions)
    }

    /// Returns an `argument` about the `selected` facts in this numbering. Its negated goal becomes
    /// the fact `negation`.
    pub fn renumber(&self, argument: Argument, selected: &[FactId], negation: FactId) -> Argument {
        map_fact_indices(argument, |index| match index.checked_sub(selected.len()) {
            None => selected[index].0,
            Some(0) => negation.0,
            Some(step) => self.facts.len() + step - 1,
        })
    }

    /// Returns the whole argument that ends in `conclusion`.
    pub fn conclude(self, conclusion: Contradiction) -> Argument {
        Argument { steps: self.steps, conclusion }
    }

    /// Returns the whole argument that goes on with `rest`, whose facts are these and then `count`
    /// assumptions. In the result, the assumptions come before every step.
    pub fn conclude_scope(mut self, count: usize, rest: Argument) -> Argument {
        let (end, step_count) = (self.facts.len(), self.steps.len());
        self.steps.extend(rest.steps);
        map_fact_indices(self.conclude(rest.conclusion), |index| match index {
            _ if (end - step_count..end).contains(&index) => index + count,
            _ if (end..end + count).contains(&index) => index - step_count,
            _ => index,
        })
    }

    /// Returns the whole argument that goes on with `rest`, which is from the `selected` facts
    /// against the fact `negation`.
    pub fn continue_with(
        mut self,
        rest: Argument,
        selected: &[FactId],
        negation: FactId,
    ) -> Argument {
        let Argument { steps, conclusion } = self.renumber(rest, selected, negation);
        self.steps.extend(steps);
        self.conclude(conclusion)
    }
}

/// Every number by which a contradiction names a fact.
pub fn iter_fact_indices(
    Contradiction { strict, products, multiples, .. }: &mut Contradiction,
) -> impl Iterator<Item = &mut usize> {
    let in_products = products.iter_mut().flat_map(|product| &mut product.facts);
    strict
        .iter_mut()
        .chain(in_products)
        .chain(multiples.iter_mut().map(|multiple| &mut multiple.fact))
}

/// Every number by which `step` names a fact.
pub fn list_premises(step: &mut Step) -> Vec<&mut usize> {
    match step {
        Step::Deduce(deduction) => iter_fact_indices(&mut deduction.contradiction).collect(),
        Step::Use(instance) => instance.premises.iter_mut().collect(),
    }
}

/// Returns `argument` with `convert` applied to the number of every fact.
pub fn map_fact_indices(mut argument: Argument, convert: impl Fn(usize) -> usize) -> Argument {
    let in_steps = argument.steps.iter_mut().flat_map(list_premises);
    in_steps
        .chain(iter_fact_indices(&mut argument.conclusion))
        .for_each(|index| *index = convert(*index));
    argument
}

/// Returns the numbers of `ids` in the certificate format.
pub fn to_indices(ids: &[FactId]) -> Vec<usize> {
    ids.iter().map(|id| id.0).collect()
}

pub fn from_indices(indices: &[usize]) -> Vec<FactId> {
    indices.iter().copied().map(FactId).collect()
}

/// The nonnegative product of some facts.
pub fn compute_weight(facts: &[Fact], ids: &[FactId]) -> Polynomial {
    let factors = ids.iter().flat_map(|&id| vec![&facts[id].polynomial; get_exponent(&facts[id])]);
    factors.fold(Polynomial::one(), |product, factor| &product * factor)
}

/// The degree of that product.
pub fn compute_weight_degree(facts: &[Fact], ids: &[FactId]) -> usize {
    ids.iter().map(|&id| facts[id].polynomial.degree() * get_exponent(&facts[id])).sum()
}

/// Whether a product of these facts is positive.
pub fn is_strict(facts: &[Fact], ids: &[FactId]) -> bool {
    ids.iter().all(|&id| facts[id].relation.implies(Relation::Unequal))
}

/// The term `coefficient · element² · Π facts`.
pub fn build_square(facts: Vec<FactId>, coefficient: Rational, element: Polynomial) -> Product {
    Product {
        facts: to_indices(&facts),
        gram: crate::relaxation::rounding::build_gram(vec![element], &[coefficient]),
    }
}

/// The variables that are joined to these by some of the sets.
pub fn find_connected_component(
    sets: &[BTreeSet<usize>],
    mut reached: BTreeSet<usize>,
) -> BTreeSet<usize> {
    let mut count = 0;
    while std::mem::replace(&mut count, reached.len()) < reached.len() {
        for set in sets {
            if !set.is_disjoint(&reached) {
                reached.extend(set);
            }
        }
    }
    reached
}
