//! What a search for a contradiction is given: its variables, its options, and its part of the one
//! budget.

use super::facts::{FactId, Facts, LemmaId, Point, ProofContext};
use crate::model::Polynomial;
use crate::solve::{Engine, Solver};
use crate::{Control, Result};
use soscert_verifier::format::{
    Argument, Deduction, Fact, Form, Goal, Lemma, PolynomialStatement, Step,
};
use std::cell::{Cell, RefCell};

tuning! {
    /// A side condition, with those that it needs in turn, takes at most this multiple of its effort.
    max_overrun: f64 = 2.0,
    /// A search gives up after work that takes about this many seconds, times the limit factor.
    default_effort: f64 = 30.0,
    /// A search splits on the zeros of a multiplier or a denominator at most this many times, one within another.
    max_splits: usize = 2,
}

/// What kind of proof to look for. By default, any.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The greatest degree. If there is no such proof, a pseudo-distribution is sought.
    pub degree: Option<usize>,
    /// The form, with no multiplier on the goal. If there is no such proof, a pseudo-distribution
    /// is sought.
    pub form: Option<Form>,
    /// The solver.
    pub engine: Engine,
    /// The text of a CSDP solution of the exported program of this degree and form, which is
    /// rounded in place of a search.
    pub solution: Option<String>,
    /// The budget of each search, in estimated seconds. By default it is 30 times the limit factor.
    pub effort: Option<f64>,
    /// The names of tactics that are not to be tried. See [`list_tactics`](super::list_tactics).
    pub skipped_tactics: Vec<String>,
}

impl Options {
    /// Whether the identity's degree or form is prescribed.
    pub(super) fn is_restricted(&self) -> bool {
        self.degree.is_some() || self.form.is_some()
    }

    /// Returns those that are not the defaults, for a certificate's description.
    pub(super) fn list_changes(&self) -> Vec<String> {
        let engine = Some(self.engine).filter(|&engine| engine != Engine::Auto);
        let skipped = Some(self.skipped_tactics.join(",")).filter(|names| !names.is_empty());
        let values = [
            ("degree", self.degree.map(|degree| degree.to_string())),
            ("form", self.form.map(|form| form.to_string())),
            ("solver", engine.map(|engine| format!("{engine:?}").to_lowercase())),
            ("effort", self.effort.map(|effort| effort.to_string())),
            ("skip-tactic", skipped),
        ];
        crate::certified::format_options(values, [("solution", self.solution.is_some())])
    }

    pub(super) fn get_solver(&self) -> Solver<'_> {
        Solver::new(self.engine, self.solution.as_deref())
    }

    pub(super) fn get_effort(&self, control: &Control) -> f64 {
        self.effort.unwrap_or(TUNING.default_effort * control.limits.factor as f64)
    }
}

/// The least even degree that holds a statement.
pub fn compute_min_even_degree(statement: &PolynomialStatement) -> usize {
    statement
        .hypotheses
        .iter()
        .map(|fact| fact.polynomial.degree())
        .fold(statement.goal_polynomial().degree(), usize::max)
        .next_multiple_of(2)
}

/// What a search found.
pub enum Found {
    /// An argument in which the facts have the numbers that they were given in.
    Contradiction(Argument),
    /// A point at which all the facts hold, or the centre of a small box that holds one.
    Point(Point),
    Nothing,
}

impl Found {
    /// Returns it, unless it is nothing.
    pub fn into_answer(self) -> Option<Self> {
        Some(self).filter(|found| !matches!(found, Self::Nothing))
    }
}

/// The work that one goal may take, with all its subgoals and side conditions.
///
/// It is counted in seconds that are estimated from sizes, so that a result does not depend on the
/// clock.
pub struct Budget {
    limit: f64,
    spent: Cell<f64>,
}

impl Budget {
    pub fn new(limit: f64) -> Self {
        Self { limit, spent: Cell::new(0.0) }
    }
}

/// Runs the tactics on some facts. A search holds it as a pointer, since the tactics call back into
/// the search.
pub type Scheduler = fn(&Search, &Facts) -> Result<Found>;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub scheduler: Scheduler,
    /// The names of the only tactics that may be tried, if they are restricted.
    pub allowed_tactics: Option<&'static [&'static str]>,
    pub variables: &'a [String],
    /// How many of them are the user's. The rest are auxiliary, and stand for quotients, roots and
    /// the like.
    pub user_variable_count: usize,
    pub options: &'a Options,
    pub budget: &'a Budget,
    /// The part of the budget that it was given.
    pub effort: f64,
    /// It ends once this much of the budget has been spent.
    pub end: f64,
    /// It is abandoned once this much has been spent, although it plans for `end`.
    pub cutoff: f64,
    /// Its side conditions end once this much has been spent.
    pub ceiling: f64,
    /// Whether it may try hypotheses one by one, which a search that is part of such a trial may
    /// not.
    pub may_select_hypotheses: bool,
    /// How many searches it is part of.
    pub depth: usize,
    /// How many more times it may split on the zeros of a multiplier.
    pub remaining_splits: usize,
    /// The lemmas of the derivation, which a search may add to.
    pub lemmas: &'a RefCell<Vec<Lemma>>,
    pub control: &'a Control,
}

impl<'a> Search<'a> {
    /// Returns a search with the whole `budget`, and no tactic yet.
    pub fn new(
        statement: &'a PolynomialStatement,
        options: &'a Options,
        lemmas: &'a RefCell<Vec<Lemma>>,
        budget: &'a Budget,
        control: &'a Control,
    ) -> Self {
        Self {
            scheduler: |_, _| Ok(Found::Nothing),
            allowed_tactics: None,
            variables: &statement.variables,
            user_variable_count: statement.variables.len(),
            options,
            budget,
            effort: budget.limit,
            end: budget.limit,
            cutoff: f64::INFINITY,
            ceiling: budget.limit,
            depth: 0,
            may_select_hypotheses: true,
            remaining_splits: TUNING.max_splits,
            lemmas,
            control,
        }
    }

    pub fn get_spent_effort(&self) -> f64 {
        self.budget.spent.get()
    }

    /// The seconds that it has left.
    pub fn get_remaining_effort(&self) -> f64 {
        let spent = self.get_spent_effort();
        if spent < self.cutoff { self.end - spent } else { 0.0 }
    }

    /// Spends `seconds` on work that cannot pause, unless the whole budget has less left. Returns
    /// whether it did.
    pub fn try_spend_effort(&self, seconds: f64) -> bool {
        let is_affordable = self.get_spent_effort() + seconds <= self.budget.limit;
        self.spend_effort(if is_affordable { seconds } else { 0.0 });
        is_affordable
    }

    pub fn spend_effort(&self, seconds: f64) {
        self.budget.spent.set(self.get_spent_effort() + seconds);
    }

    /// Returns the same search with at most this `effort`.
    pub fn with_max_effort(&self, effort: f64) -> Self {
        Self {
            effort: effort.min(self.get_remaining_effort()),
            end: self.end.min(self.get_spent_effort() + effort),
            ..*self
        }
    }

    /// Returns a search that takes the same steps as this one, until it has spent `effort`.
    pub fn with_cutoff(&self, effort: f64) -> Self {
        Self { cutoff: self.cutoff.min(self.get_spent_effort() + effort), ..*self }
    }

    /// Returns the same search with this `fraction` of the effort that is left.
    pub fn with_budget_fraction(&self, fraction: f64) -> Self {
        self.with_max_effort(self.get_remaining_effort() * fraction)
    }

    /// Returns a search for a side condition, with at most this `effort` and no more than this one
    /// was given.
    ///
    /// It may go past the end of a turn, since a tactic that fails for lack of it is dropped, but
    /// never past the budget, nor far past the end of a side condition that it is part of.
    pub fn for_side_condition(&self, effort: f64) -> Self {
        let effort = effort.min(self.effort);
        let ceiling = self.ceiling.min(self.get_spent_effort() + TUNING.max_overrun * effort);
        Self { end: self.ceiling, ceiling, ..*self }.with_max_effort(effort)
    }

    /// Looks for a contradiction or a counterexample.
    pub fn run(&self, facts: &Facts) -> Result<Found> {
        (self.scheduler)(self, facts)
    }

    /// Adds a lemma in this search's variables.
    pub fn add_lemma(&self, hypotheses: Vec<Fact>, goal: Fact, argument: Argument) -> LemmaId {
        let mut lemmas = self.lemmas.borrow_mut();
        let statement = PolynomialStatement {
            variables: self.variables.to_vec(),
            hypotheses,
            goal: Goal::Prove(goal),
        };
        let name = format!("_step{}", lemmas.len());
        LemmaId::register(&mut lemmas, Lemma { name, statement, written: None, argument })
    }

    /// Looks for the rest of an argument, from the `selected` facts of `context` against `negation`.
    pub fn finish_argument(
        &self,
        context: ProofContext,
        selected: &[FactId],
        negation: FactId,
    ) -> Result<Found> {
        Ok(match self.run(&context.select(selected, context.facts()[negation].clone()))? {
            Found::Contradiction(rest) => {
                Found::Contradiction(context.continue_with(rest, selected, negation))
            }
            other => other,
        })
    }

    /// Adds a `fact` that follows from those of `context` without its negated goal. Otherwise
    /// returns a point at which it fails, if one is found.
    pub fn establish_fact(
        &self,
        context: &mut ProofContext,
        fact: Fact,
    ) -> Result<Result<FactId, Option<Point>>> {
        self.establish_fact_from(context, &context.list_known(), fact)
    }

    /// Adds a `fact` that follows from the `known` ones, as [`Self::establish_fact`] does.
    pub fn establish_fact_from(
        &self,
        context: &mut ProofContext,
        known: &[FactId],
        fact: Fact,
    ) -> Result<Result<FactId, Option<Point>>> {
        if let Some(id) = context.find_fact(known, &fact) {
            return Ok(Ok(id));
        }
        let found = self.run(&context.select(known, fact.negation()))?;
        Ok(self.add_proved_fact(context, known, fact, found))
    }

    /// Adds a `fact`, if what was `found` is a contradiction between its negation and the `known`
    /// facts.
    pub fn add_proved_fact(
        &self,
        context: &mut ProofContext,
        known: &[FactId],
        fact: Fact,
        found: Found,
    ) -> Result<FactId, Option<Point>> {
        let argument = match found {
            Found::Contradiction(argument) => argument,
            Found::Point(point) => return Err(Some(point)),
            Found::Nothing => return Err(None),
        };
        let step = if argument.steps.is_empty() {
            let contradiction = context.renumber(argument, known, context.next_id()).conclusion;
            Step::Deduce(Deduction { fact, contradiction })
        } else {
            // Steps that rest on the negation of this fact need a scope of their own.
            let lemma = self.add_lemma(
                known.iter().map(|&id| context.facts()[id].clone()).collect(),
                fact,
                argument,
            );
            lemma.instantiate(
                (0..self.variables.len()).map(Polynomial::variable).collect(),
                known.iter().copied(),
            )
        };
        Ok(context.push(step, &self.lemmas.borrow()))
    }
}
