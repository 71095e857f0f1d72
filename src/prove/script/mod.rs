//! Following an author's steps: each is checked if it comes with its terms, and searched for if
//! not.
//!
//! A step with alternatives is no fact. It is kept as a lemma, and what follows is proved by cases.

mod given;
mod lemmas;

use super::facts::{FactId, LemmaId, Point, ProofContext};
use super::problem::{Assertion, Hint, Theorem};
use super::search::{Budget, Found, Search};
use crate::model::Polynomial;
use crate::{Error, Result};
use itertools::Itertools;
use soscert_verifier::format::{Fact, PolynomialStatement, Step};
use std::fmt::Display;

tuning! {
    /// The seconds of effort for doing without a further split into cases, each of which doubles
    /// the searches.
    effort_without_cases: f64 = 0.04,
    /// The most splits within one another, which bounds the stack. No budget covers so many cases.
    max_nested_cases: usize = 40,
}

/// Returns the error for `alternatives` of which none could be established, and all are false at
/// `point` if there is one.
pub fn describe_failure(
    statement: &PolynomialStatement,
    location: impl Display,
    alternatives: &[Fact],
    point: Option<Point>,
) -> Error {
    let text = alternatives.iter().map(|fact| statement.format_fact(fact)).join(" or ");
    Error::undecided(match point {
        Some(point) => {
            format!("{location}: {text} is false at {}", format_point(statement, &point))
        }
        None => format!("{location}: no proof was found of {text}"),
    })
}

pub fn format_point(statement: &PolynomialStatement, point: &Point) -> String {
    let format_coordinate =
        |(variable, value)| format!("{} = {value}", statement.format_variable(variable));
    point.iter().enumerate().map(format_coordinate).join(", ")
}

/// Facts of which at least one holds.
#[derive(Clone)]
struct Disjunction {
    alternatives: Vec<Fact>,
    /// It gives the last alternative from `premises` and the negations of the others.
    lemma: LemmaId,
    premises: Vec<FactId>,
}

/// A way to reach a contradiction in a scope.
type Refuter<'r> = &'r dyn Fn(Script) -> Result<Found>;

/// An argument in the making.
#[derive(Clone)]
pub struct Script<'a> {
    search: Search<'a>,
    statement: &'a PolynomialStatement,
    context: ProofContext,
    /// The negation of what is being proved, inside a scope.
    target: Option<FactId>,
    /// The fact of each written hypothesis, and then of each step that has one.
    labelled: Vec<Option<FactId>>,
    disjunctions: Vec<Disjunction>,
}

impl<'a> Script<'a> {
    /// Follows the steps of `theorem`. `lemmas` has the clauses of each of the author's lemmas, and
    /// `search` has spent nothing.
    pub fn follow_steps(
        search: Search<'a>,
        theorem: &'a Theorem,
        lemmas: &[Vec<LemmaId>],
    ) -> Result<Self> {
        let hypotheses = &theorem.statement.hypotheses[..theorem.assumption_count];
        let mut script = Self {
            search,
            statement: &theorem.statement,
            context: ProofContext::from_hypotheses(hypotheses.into(), &theorem.definitions),
            target: None,
            labelled: FactId::list_first(theorem.written_hypothesis_count).map(Some).collect(),
            disjunctions: Vec::new(),
        };
        for (location, hint) in &theorem.hints {
            let id = match hint {
                Hint::Have(assertion) => script.add_assertion(assertion)?,
                Hint::Use(instance) => {
                    script.add_instance(location, instance, &lemmas[instance.lemma])?
                }
            };
            script.labelled.push(id);
        }
        Ok(script)
    }

    /// Looks for an argument whose facts begin with the hypotheses and the negations of all
    /// alternatives of `assertion`.
    pub fn prove_assertion(&self, assertion: &Assertion) -> Result<Found> {
        let mut outer = self.clone();
        let given = outer.justify_terms(assertion)?;
        let found = outer.refute_negations(&assertion.alternatives, &|scope| {
            scope.conclude_assertion(assertion, given.as_ref())
        })?;
        Ok(match found {
            Found::Contradiction(argument) => Found::Contradiction(
                outer.context.conclude_scope(assertion.alternatives.len(), argument),
            ),
            other => other,
        })
    }

    fn push(&mut self, step: Step) -> FactId {
        self.context.push(step, &self.search.lemmas.borrow())
    }

    fn list_facts(&self) -> Vec<FactId> {
        FactId::list_first(self.context.facts().len()).collect()
    }

    /// Returns the facts other than the target.
    fn list_known(&self) -> Vec<FactId> {
        self.list_facts().into_iter().filter(|&id| Some(id) != self.target).collect()
    }

    /// Returns a scope that has every fact under its present number, and then `assumptions`.
    fn enter_scope(&self, assumptions: impl IntoIterator<Item = Fact>) -> Self {
        let facts = self.context.facts().iter().cloned().chain(assumptions).collect();
        Self {
            context: ProofContext::from_hypotheses(facts, &self.context.definitions),
            labelled: self.labelled.clone(),
            disjunctions: self.disjunctions.clone(),
            ..*self
        }
    }

    /// Calls `refute` in a scope where all `alternatives` fail. They are a goal of the author's, and
    /// so have a budget to themselves.
    fn refute_negations(&self, alternatives: &[Fact], refute: Refuter) -> Result<Found> {
        let budget = Budget::new(self.search.effort);
        let scope = self.enter_scope(alternatives.iter().map(Fact::negation));
        let target = scope.list_facts().pop();
        refute(Script { search: Search { budget: &budget, ..self.search }, target, ..scope })
    }

    /// Adds the clause of `alternatives`, whose negation `refute` contradicts, and returns its fact
    /// if it has only one.
    fn add_clause(
        &mut self,
        location: impl Display,
        alternatives: &[Fact],
        refute: Refuter,
    ) -> Result<Option<FactId>> {
        let premises = self.list_facts();
        let failure = |point| describe_failure(self.statement, &location, alternatives, point);
        match (self.refute_negations(alternatives, refute)?, alternatives) {
            (found, [fact]) => {
                let added =
                    self.search.add_proved_fact(&mut self.context, &premises, fact.clone(), found);
                added.map(Some).map_err(failure)
            }
            (Found::Contradiction(argument), [others @ .., last]) => {
                let negations = others.iter().map(Fact::negation);
                let hypotheses = self.context.facts().iter().cloned().chain(negations).collect();
                let lemma = self.search.add_lemma(hypotheses, last.clone(), argument);
                let alternatives = alternatives.into();
                self.disjunctions.push(Disjunction { alternatives, lemma, premises });
                Ok(None)
            }
            (Found::Point(point), _) => Err(failure(Some(point))),
            _ => Err(failure(None)),
        }
    }

    /// Returns a known fact that is `fact`, or is its strict form.
    fn find_known(&self, fact: &Fact) -> Option<FactId> {
        self.context.find_fact(&self.list_known(), fact)
    }

    fn add_assertion(&mut self, assertion: &Assertion) -> Result<Option<FactId>> {
        if let ([fact], None) = (&assertion.alternatives[..], &assertion.proof)
            && let Some(id) = self.find_known(fact)
        {
            return Ok(Some(id));
        }
        let given = self.justify_terms(assertion)?;
        self.add_clause(&assertion.location, &assertion.alternatives, &|scope| {
            scope.conclude_assertion(assertion, given.as_ref())
        })
    }

    /// Calls `refute` for each alternative of `disjunction`.
    fn split_cases(mut self, disjunction: Disjunction, refute: Refuter) -> Result<Found> {
        let Disjunction { mut alternatives, lemma, mut premises } = disjunction;
        alternatives.pop();
        for alternative in alternatives {
            let (known, negation) = (self.list_facts(), alternative.negation());
            let found = refute(self.enter_scope([alternative]))?;
            match self.search.add_proved_fact(&mut self.context, &known, negation, found) {
                Ok(id) => premises.push(id),
                Err(point) => return Ok(point.map_or(Found::Nothing, Found::Point)),
            }
        }
        let variables = (0..self.search.variables.len()).map(Polynomial::variable).collect();
        self.push(lemma.instantiate(variables, premises));
        refute(self)
    }

    /// Searches for a contradiction, by cases on the latest disjunctions if that is needed.
    fn search_contradiction(mut self) -> Result<Found> {
        let Some(target) = self.target else { return Ok(Found::Nothing) };
        let excess = self.disjunctions.len().saturating_sub(TUNING.max_nested_cases);
        self.disjunctions.drain(..excess);
        let Some(disjunction) = self.disjunctions.pop() else {
            let known = self.list_known();
            return self.search.finish_argument(self.context, &known, target);
        };
        let search = self.search.with_max_effort(TUNING.effort_without_cases);
        match search.finish_argument(self.context.clone(), &self.list_known(), target)? {
            Found::Nothing => self.split_cases(disjunction, &|case| case.search_contradiction()),
            found => Ok(found),
        }
    }
}
