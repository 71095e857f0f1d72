//! The terms that an author has written, after `by` or in the goal itself, as a contradiction.

use super::Script;
use crate::Result;
use crate::model::{Polynomial, scaled, whole};
use crate::prove::facts::{FactId, build_square, is_strict, to_indices};
use crate::prove::problem::{Assertion, GivenTerm};
use crate::prove::search::{Budget, Found, Search};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_verifier::format::{Contradiction, Fact, Multiple, Number, Relation};

/// Terms whose labels are facts.
pub type Terms = Vec<GivenTerm<FactId>>;

/// Returns what is left of `goal` after subtracting `terms`.
fn compute_remainder(facts: &[Fact], goal: &Fact, terms: &Terms) -> Polynomial {
    let expand = |term: &GivenTerm<FactId>| {
        term.labels
            .iter()
            .fold(term.compute_factor(), |product, &id| product * &facts[id].polynomial)
    };
    &goal.polynomial - Polynomial::sum(&terms.iter().map(expand).collect_vec())
}

/// Returns `terms`, which add up to `goal`, as a contradiction with its `negation`.
fn build_contradiction(
    facts: &[Fact],
    goal: &Fact,
    negation: FactId,
    terms: &Terms,
) -> Result<Contradiction, String> {
    let mut found = Contradiction {
        margin: Number(whole(1)),
        strict: vec![negation.index()],
        products: Vec::new(),
        multiples: Vec::new(),
    };
    let mut is_positive = false;
    for (index, term) in terms.iter().enumerate().filter(|(_, term)| !term.coefficient.is_zero()) {
        let (ids, factor) = (&term.labels, term.compute_factor());
        if let Some(equation) = ids.iter().position(|&id| facts[id].relation == Relation::Equal) {
            // For an equation g = 0 the identity is g² − g·Σ terms = 0.
            let start =
                if goal.relation == Relation::Equal { factor * -&goal.polynomial } else { factor };
            let others = ids.iter().enumerate().filter(|&(position, _)| position != equation);
            let multiplier =
                others.fold(start, |product, (_, &id)| product * &facts[id].polynomial);
            found.multiples.push(Multiple { fact: ids[equation].index(), multiplier });
        } else if goal.relation == Relation::Equal
            || term.coefficient.is_negative()
            || term.other != Polynomial::one()
            || ids.iter().any(|&id| !facts[id].relation.is_inequality())
        {
            return Err(format!(
                "term {} is neither a multiple of an equation nor, where that is allowed, a sum of squares times inequalities",
                index + 1
            ));
        } else if goal.relation == Relation::Above
            && !is_positive
            && term.root.degree() == 0
            && is_strict(facts, ids)
            && !factor.is_zero()
        {
            found.margin = Number(factor.coefficient(&Default::default()));
            found.strict = to_indices(ids);
            is_positive = true;
            found.products.push(build_square(vec![negation], whole(1), Polynomial::one()));
        } else {
            found.products.push(build_square(
                ids.clone(),
                term.coefficient.clone(),
                term.root.clone(),
            ));
        }
    }
    if goal.relation == Relation::Unequal || (goal.relation == Relation::Above && !is_positive) {
        return Err(
            "a strict goal needs a term that is a positive number times strict facts".into()
        );
    }
    Ok(found)
}

impl Script<'_> {
    /// Adds `fact`, if it holds everywhere. One with a quotient or a root may need the known facts.
    fn add_side_fact(&mut self, fact: Fact) -> Result<Option<FactId>> {
        let has_auxiliary = fact.polynomial.variable_count() > self.search.user_variable_count;
        let known = if has_auxiliary { self.list_known() } else { Vec::new() };
        let search = Search { budget: &Budget::new(self.search.effort), ..self.search };
        Ok(search.establish_fact_from(&mut self.context, &known, fact)?.ok())
    }

    /// Makes a fact of the factor of `term` that is not written as a square, if it is nonnegative.
    fn justify_factor(&mut self, term: &mut GivenTerm<FactId>, goal: &Fact) -> Result<()> {
        let facts = self.context.facts();
        if term.other == Polynomial::one()
            || !goal.relation.is_inequality()
            || term.labels.iter().any(|&id| facts[id].relation == Relation::Equal)
        {
            return Ok(());
        }
        let may_be_positive = goal.relation == Relation::Above && is_strict(facts, &term.labels);
        let factor = scaled(&term.other, &term.coefficient);
        for relation in
            may_be_positive.then_some(Relation::Above).into_iter().chain([Relation::AtLeast])
        {
            if let Some(id) = self.add_side_fact(Fact::new(factor.clone(), relation))? {
                term.labels.push(id);
                (term.coefficient, term.other) = (whole(1), Polynomial::one());
                break;
            }
        }
        Ok(())
    }

    /// Returns the terms after the `by` of `assertion`, and adds the facts that they rest on.
    pub(super) fn justify_terms(&mut self, assertion: &Assertion) -> Result<Option<Terms>> {
        let (Some(given), [goal]) = (&assertion.proof, &assertion.alternatives[..]) else {
            return Ok(None);
        };
        let location = &assertion.location;
        let mut terms = Terms::new();
        for term in given {
            let ids = term.labels.iter().map(|&label| self.labelled[label]).collect::<Option<_>>();
            let ids = ids.ok_or_else(|| location.build_error("a step with `or` is no factor"))?;
            let mut term = term.with_labels(ids);
            self.justify_factor(&mut term, goal)?;
            terms.push(term);
        }
        let remainder = compute_remainder(self.context.facts(), goal, &terms);
        if remainder.is_zero() {
            return Ok(Some(terms));
        }
        // Quotients and roots may cancel only by their definitions.
        let has_auxiliary = remainder.variable_count() > self.search.user_variable_count;
        let equation = Fact::new(remainder.clone(), Relation::Equal);
        let Some(id) = has_auxiliary.then(|| self.add_side_fact(equation)).transpose()?.flatten()
        else {
            return Err(location.build_error(format!(
                "the given terms do not add up to the difference of the two sides; they leave {}",
                self.statement.text(&remainder)
            )));
        };
        terms.push(GivenTerm::from_number(whole(1)).with_labels(vec![id]));
        Ok(Some(terms))
    }

    /// Returns the contradiction of the squares that `assertion` is written as, and of a number.
    fn check_written_squares(
        &self,
        assertion: &Assertion,
        negation: FactId,
    ) -> Option<Contradiction> {
        let (goal, facts) = (assertion.alternatives.last()?, self.context.facts());
        let written =
            assertion.squares.as_ref().filter(|_| !self.search.options.is_restricted())?;
        let mut terms = written.iter().map(|term| term.with_labels(Vec::new())).collect_vec();
        let remainder =
            Some(compute_remainder(facts, goal, &terms)).filter(|rest| rest.degree() == 0)?;
        terms.push(
            GivenTerm::from_number(remainder.coefficient(&Default::default()))
                .with_labels(Vec::new()),
        );
        build_contradiction(facts, goal, negation, &terms).ok()
    }

    /// Contradicts the negation of `assertion`: by its `given` terms, or else by a search.
    pub(super) fn conclude_assertion(
        self,
        assertion: &Assertion,
        given: Option<&Terms>,
    ) -> Result<Found> {
        let (Some(target), Some(goal)) = (self.target, assertion.alternatives.last()) else {
            return Ok(Found::Nothing);
        };
        let conclusion = match given {
            Some(terms) => Some(
                build_contradiction(self.context.facts(), goal, target, terms)
                    .map_err(|cause| assertion.location.build_error(cause))?,
            ),
            None => self.check_written_squares(assertion, target),
        };
        match conclusion {
            Some(conclusion) => Ok(Found::Contradiction(self.context.conclude(conclusion))),
            None => self.search_contradiction(),
        }
    }
}
