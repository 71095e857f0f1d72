//! Replacing the facts of a search by simpler ones, in checked steps, and searching on from those.

use super::contradiction::ContradictionBuilder;
use super::facts::{FactId, Facts, ProofContext, compute_weight};
use super::points::{Point, find_witness};
use super::search::{Found, Search};
use crate::Result;
use crate::model::factors::divide_exactly;
use crate::model::{Monomial, Polynomial, list_variables};
use itertools::Itertools;
use soscert_verifier::format::{Argument, Contradiction, Deduction, Fact, Relation, Step};
use std::collections::BTreeSet;

/// An argument that has begun, and its active facts.
#[derive(Clone)]
pub struct Reduction<'a> {
    pub search: Search<'a>,
    original: Facts,
    pub context: ProofContext,
    /// The numbers of the facts that now serve as hypotheses.
    pub active: Vec<FactId>,
    /// The number of the one that serves as the negated goal.
    pub negation: FactId,
    /// Strict facts that may multiply or divide others.
    pub units: Vec<FactId>,
    /// Auxiliary variables that have lost their definitions, and now count as the user's.
    pub freed: Vec<usize>,
}

pub fn rename_variables(polynomial: &Polynomial, name: &dyn Fn(usize) -> usize) -> Polynomial {
    let term = |(monomial, value): (&Monomial, &num_bigint::BigInt)| {
        (Monomial::new(monomial.variables().iter().map(|&variable| name(variable))), value.clone())
    };
    Polynomial::from_numerators(
        polynomial.numerators().iter().map(term),
        polynomial.denominator().clone(),
    )
}

/// Returns `argument` with `image` applied to all its polynomials.
pub fn substitute_in_argument(
    mut argument: Argument,
    image: &dyn Fn(&Polynomial) -> Polynomial,
) -> Argument {
    let apply = |polynomial: &mut Polynomial| *polynomial = image(polynomial);
    let contradiction = |Contradiction { products, multiples, .. }: &mut Contradiction| {
        let bases = products.iter_mut().flat_map(|product| &mut product.gram.basis);
        bases.chain(multiples.iter_mut().map(|multiple| &mut multiple.multiplier)).for_each(apply);
    };
    contradiction(&mut argument.conclusion);
    for step in &mut argument.steps {
        match step {
            Step::Deduce(deduction) => {
                apply(&mut deduction.fact.polynomial);
                contradiction(&mut deduction.contradiction);
            }
            Step::Use(instance) => instance.substitution.iter_mut().for_each(apply),
        }
    }
    argument
}

impl<'a> Reduction<'a> {
    pub fn new(search: &Search<'a>, facts: &Facts) -> Self {
        let active = facts.hypothesis_ids().collect();
        let negation = facts.negation_id();
        Self {
            search: *search,
            original: facts.clone(),
            context: facts.clone().into(),
            active,
            negation,
            units: Vec::new(),
            freed: Vec::new(),
        }
    }

    pub fn facts(&self) -> &[Fact] {
        self.context.facts()
    }

    pub fn get_polynomial(&self, id: FactId) -> &Polynomial {
        &self.facts()[id].polynomial
    }

    /// The numbers of the active facts, and last that of the negated goal.
    pub fn list_active_facts(&self) -> Vec<FactId> {
        self.active.iter().copied().chain([self.negation]).collect()
    }

    /// The number that the negation of the next deduced fact has.
    pub fn get_assumption_id(&self) -> FactId {
        self.context.next_id()
    }

    /// Adds a fact whose negation is contradictory, and returns its number.
    pub fn deduce_fact(
        &mut self,
        polynomial: Polynomial,
        relation: Relation,
        builder: ContradictionBuilder,
    ) -> FactId {
        let fact = Fact::new(polynomial, relation);
        let contradiction = builder.build(self.facts());
        self.context.push(Step::Deduce(Deduction { fact, contradiction }), &[])
    }

    /// From a fact about F, the same about `new`, where Π`over`·new − Π`times`·F is a multiple of
    /// the equation, or 0.
    pub fn rewrite_fact(
        &mut self,
        id: FactId,
        new: Polynomial,
        [times, over]: [&[FactId]; 2],
        equation: Option<FactId>,
    ) -> Option<FactId> {
        let Fact { polynomial: old, relation } = self.facts()[id].clone();
        let assumption = self.get_assumption_id();
        let multiplier = compute_weight(self.facts(), times);
        let divisor = compute_weight(self.facts(), over);
        let left = &divisor * &new;
        let right = &multiplier * &old;
        let multiple = match equation {
            Some(equation) => divide_exactly(&(&left - &right), self.get_polynomial(equation))?,
            None => (left == right).then(Polynomial::zero)?,
        };
        let with_old = [times, &[id]].concat();
        let with_new = [over, &[assumption]].concat();
        let (builder, factor) = match relation {
            Relation::AtLeast => {
                (ContradictionBuilder::new(with_new).add_product(with_old), Polynomial::one())
            }
            Relation::Above => {
                (ContradictionBuilder::new(with_old).add_product(with_new), Polynomial::one())
            }
            Relation::Equal => (
                ContradictionBuilder::new([&with_new, over].concat())
                    .add_multiple(-&(&left * multiplier), id),
                -&left,
            ),
            Relation::Unequal => (
                ContradictionBuilder::new([&with_old, times].concat())
                    .add_multiple(-&(&right * divisor), assumption),
                right,
            ),
        };
        Some(self.deduce_fact(
            new,
            relation,
            builder.add_multiple(factor * multiple, equation.unwrap_or(id)),
        ))
    }

    /// Replaces the fact `old` by `new` among the active facts, the definitions and the negated
    /// goal.
    pub fn replace_fact(&mut self, old: FactId, new: FactId) {
        self.active
            .iter_mut()
            .chain(self.context.definitions.iter_mut().map(|definition| &mut definition.equation))
            .chain([&mut self.negation])
            .filter(|id| **id == old)
            .for_each(|id| *id = new);
    }

    /// Adds the goal of a lemma, and returns its number.
    pub fn apply_lemma(&mut self, instance: Step) -> FactId {
        self.context.push(instance, &self.search.lemmas.borrow())
    }

    /// Proves a fact from the known ones, with at most this effort.
    pub fn establish_fact(
        &mut self,
        fact: Fact,
        known: &[FactId],
        effort: f64,
    ) -> Result<Option<FactId>> {
        Ok(self
            .search
            .for_side_condition(effort)
            .establish_fact_from(&mut self.context, known, fact)?
            .ok())
    }

    /// Shows with at most this `effort` that the active facts exclude `case`, which is a part of
    /// their boundary. Returns the number of its negation.
    pub fn exclude_boundary(&mut self, case: Fact, effort: f64) -> Result<Option<FactId>> {
        let Some(remaining_splits) = self.search.remaining_splits.checked_sub(1) else {
            return Ok(None);
        };
        let search = Search { remaining_splits, ..self.search.for_side_condition(effort) };
        Ok(self.exclude_case_with(case, |inner| Self { search, ..inner }.finish())?.ok())
    }

    /// Excludes `case` by calling `refute`, and returns the identifier of its negation. The active
    /// facts keep their order, and the case follows them.
    pub fn exclude_case_with(
        &mut self,
        case: Fact,
        refute: impl FnOnce(Self) -> Result<Found>,
    ) -> Result<Result<FactId, Option<Point>>> {
        let known = self.list_active_facts().into_iter().sorted().collect_vec();
        let mut inner = Reduction::new(&self.search, &self.context.select(&known, case.clone()));
        let map_id = |id: &FactId| FactId::new(known.partition_point(|other| other < id));
        inner.active = self.active.iter().map(map_id).chain([FactId::new(known.len())]).collect();
        inner.negation = map_id(&self.negation);
        inner.freed.clone_from(&self.freed);
        let found = refute(inner)?;
        Ok(self.search.add_proved_fact(&mut self.context, &known, case.negation(), found))
    }

    /// The whole argument, once the goal itself is the fact with this number.
    pub fn conclude_from_goal(self, goal: FactId) -> Found {
        let builder = ContradictionBuilder::from_opposites(self.facts(), goal, self.negation);
        self.conclude(builder)
    }

    /// The whole argument that ends in the contradiction of `builder`.
    pub fn conclude(self, builder: ContradictionBuilder) -> Found {
        let conclusion = builder.build(self.facts());
        Found::Contradiction(self.context.conclude(conclusion))
    }

    /// A point of the original facts near one of the reduced ones, if there is one. A reduction may
    /// have lost facts.
    pub fn find_point_near(&self, hints: Vec<Option<crate::model::Rational>>) -> Found {
        find_witness(&self.original, &hints, self.search.control)
            .map_or(Found::Nothing, |found| Found::Point(found.compute_centre()))
    }

    /// [`Self::finish`], with the effort of another search.
    pub fn finish_within(mut self, Search { effort, end, .. }: Search) -> Result<Found> {
        self.search.effort = effort;
        self.search.end = end;
        self.finish()
    }

    /// Searches on from the active facts, in the variables that they still have.
    pub fn finish(self) -> Result<Found> {
        let search = self.search;
        let is_trivial = |&id: &FactId| {
            let Fact { polynomial, relation } = &self.facts()[id];
            polynomial.degree() == 0
                && relation.allows_sign(polynomial.coefficient(&Monomial::default()).numer().sign())
        };
        let selected = self.active.iter().copied().filter(|id| !is_trivial(id));
        let selected = selected
            .unique_by(|&id| (self.get_polynomial(id), self.facts()[id].relation))
            .collect_vec();
        let facts = self.context.select(&selected, self.facts()[self.negation].clone());
        let used: BTreeSet<usize> =
            facts.iter().flat_map(|fact| list_variables(&fact.polynomial)).collect();
        let (given, auxiliary): (Vec<usize>, Vec<usize>) = used.into_iter().partition(|variable| {
            *variable < search.user_variable_count || self.freed.contains(variable)
        });
        let order = [&given[..], &auxiliary].concat();
        let mut new_indices = vec![None; search.variables.len()];
        order.iter().enumerate().for_each(|(index, &variable)| new_indices[variable] = Some(index));
        let variables =
            order.iter().map(|&variable| search.variables[variable].clone()).collect_vec();
        let rename_fact = |fact: &Fact| {
            Ok(Fact::new(
                rename_variables(&fact.polynomial, &|variable| new_indices[variable].unwrap_or(0)),
                fact.relation,
            ))
        };
        let mut facts = facts.try_map(rename_fact)?;
        facts.definitions.retain(|definition| auxiliary.contains(&definition.variable));
        facts.definitions.iter_mut().for_each(|definition| {
            definition.variable = new_indices[definition.variable].unwrap_or(0)
        });
        Ok(
            match (Search { variables: &variables, user_variable_count: given.len(), ..search })
                .run(&facts)?
            {
                Found::Contradiction(rest) => {
                    let rest = substitute_in_argument(rest, &|polynomial| {
                        rename_variables(polynomial, &|index| order[index])
                    });
                    Found::Contradiction(self.context.continue_with(rest, &selected, self.negation))
                }
                Found::Point(point) => self.find_point_near(
                    new_indices
                        .iter()
                        .map(|index| index.map(|index| point[index].clone()))
                        .collect(),
                ),
                Found::Nothing => Found::Nothing,
            },
        )
    }
}
