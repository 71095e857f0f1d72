//! Deciding one theorem: that its operations are defined, and then each clause of its goal.

use super::facts::{LemmaId, Point};
use super::problem::Theorem;
use super::prune::prune_derivation;
use super::script::{Script, describe_failure, format_point};
use super::search::{Budget, Found, Options, Search};
use super::tactics::{DIRECT_TACTICS, run_tactics};
use crate::model::derivation::get_goal;
use crate::{Control, Error, Result};
use itertools::Itertools;
use soscert_verifier::algebra::Purpose;
use soscert_verifier::format::{Argument, Derivation, Fact, Lemma, PolynomialStatement};
use std::cell::RefCell;

tuning! {
    /// The fraction of the effort for showing without the author's steps that an operation is
    /// defined, which is usually easy.
    fraction_without_steps: f64 = 0.01,
}

/// A statement that is false at a point.
pub struct Counterexample {
    pub statement: PolynomialStatement,
    pub point: Point,
}

/// The result for a whole goal.
pub enum Decision {
    /// The argument for the last clause, and the lemmas for those before it.
    Proved(Argument, Vec<LemmaId>),
    Refuted(Counterexample),
    /// The index of the first clause that is not decided.
    Undecided(usize),
}

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub options: &'a Options,
    pub control: &'a Control,
    pub library: &'a Library,
}

/// The lemmas so far.
#[derive(Clone, Default)]
pub struct Library {
    lemmas: RefCell<Vec<Lemma>>,
    /// For each of the author's lemmas, that of each clause of its goal.
    authored: RefCell<Vec<Vec<LemmaId>>>,
    /// Those that a derivation keeps, whether or not it uses them.
    required: RefCell<Vec<usize>>,
}

impl Library {
    fn add_required(&self, lemma: Lemma) -> LemmaId {
        let id = LemmaId::register(&mut self.lemmas.borrow_mut(), lemma);
        self.required.borrow_mut().push(id.index());
        id
    }

    /// Adds the lemma of an obligation, whose name begins with `prefix`.
    fn add_obligation(
        &self,
        prefix: &str,
        statement: PolynomialStatement,
        argument: Argument,
    ) -> LemmaId {
        let name = format!("{prefix}{}", self.required.borrow().len() + 1);
        self.add_required(Lemma { name, statement, written: None, argument })
    }

    /// Returns the derivation that ends in `argument` for `statement`, and takes the lemmas.
    pub fn build_derivation(
        &self,
        statement: &PolynomialStatement,
        argument: Argument,
    ) -> Derivation {
        let derivation = Derivation { lemmas: self.lemmas.take(), argument };
        prune_derivation(derivation, statement.hypotheses.len(), &self.required.borrow())
    }
}

impl Prover<'_> {
    /// Follows the steps of `theorem`, each with this fraction of the effort, and calls `finish`.
    fn follow_steps<T>(
        &self,
        theorem: &Theorem,
        effort_fraction: f64,
        finish: impl FnOnce(Script) -> Result<T>,
    ) -> Result<T> {
        let budget = Budget::new(effort_fraction * self.options.get_effort(self.control));
        let search = Search {
            scheduler: run_tactics,
            allowed_tactics: self.options.is_restricted().then_some(DIRECT_TACTICS),
            user_variable_count: theorem.user_variable_count,
            ..Search::new(
                &theorem.statement,
                self.options,
                &self.library.lemmas,
                &budget,
                self.control,
            )
        };
        finish(Script::follow_steps(search, theorem, &self.library.authored.borrow())?)
    }

    /// Follows the steps of `theorem` to `goal`, with this fraction of the effort. A search that
    /// fails leaves no lemma behind.
    pub fn prove_goal(
        &self,
        theorem: &Theorem,
        goal: &Fact,
        effort_fraction: f64,
    ) -> Result<Found> {
        let lemma_count = self.library.lemmas.borrow().len();
        let assertion = theorem.build_assertion(goal);
        let found = self
            .follow_steps(theorem, effort_fraction, |script| script.prove_assertion(&assertion))?;
        if !matches!(found, Found::Contradiction(_)) {
            self.library.lemmas.borrow_mut().truncate(lemma_count);
        }
        Ok(found)
    }

    /// Searches for the goal of an obligation's `theorem`, with no restriction on the form.
    fn prove_condition(&self, mut theorem: Theorem) -> Result<Found> {
        let options = Options {
            effort: self.options.effort,
            skipped_tactics: self.options.skipped_tactics.clone(),
            ..Options::default()
        };
        let (prover, goal) = (Prover { options: &options, ..*self }, get_goal(&theorem.statement));
        let hints = std::mem::take(&mut theorem.hints);
        if !hints.is_empty()
            && let Some(found) =
                prover.prove_goal(&theorem, &goal, TUNING.fraction_without_steps)?.into_answer()
        {
            return Ok(found);
        }
        prover.prove_goal(&Theorem { hints, ..theorem }, &goal, 1.0)
    }

    /// Proves that every operation of `theorem` is defined, unless one of its goal is not.
    pub fn prove_defined(&self, theorem: &Theorem) -> Result<Option<Counterexample>> {
        let Some((written, lowered)) = &theorem.written else { return Ok(None) };
        for obligation in
            lowered.obligations.iter().filter(|other| other.purpose != Purpose::Clause)
        {
            let condition = theorem.restrict((written, lowered), obligation);
            let statement = condition.statement.clone();
            let point = match self.prove_condition(condition)? {
                Found::Contradiction(argument) => {
                    self.library.add_obligation("_defined", statement, argument);
                    continue;
                }
                Found::Point(point) if obligation.purpose.is_refutable() => {
                    return Ok(Some(Counterexample { statement, point }));
                }
                Found::Point(point) => Some(format_point(&statement, &point)),
                Found::Nothing => None,
            };
            let subject = match obligation.purpose {
                Purpose::Alternative => "a side of `or`",
                Purpose::Term => "a step of the proof",
                Purpose::Goal | Purpose::Clause => "the goal",
            };
            let condition = statement.format_fact(&obligation.goal);
            let cause = format!("{subject} is defined only where {condition}, which");
            return Err(match point {
                Some(point) if obligation.purpose == Purpose::Alternative => {
                    theorem.get_location().build_error(format!(
                        "{cause} is false at {point}; assume it, or multiply by the denominator"
                    ))
                }
                Some(point) => Error::undecided(format!("{cause} is false at {point}")),
                None => Error::undecided(format!("{cause} could not be decided; assume it")),
            });
        }
        Ok(None)
    }

    /// Decides each clause of the goal of `theorem`, with this fraction of the effort. After one
    /// that is undecided, a later one may still be refuted.
    pub fn decide_clauses(&self, theorem: &Theorem, effort_fraction: f64) -> Result<Decision> {
        let earlier = theorem.written.iter().flat_map(|(_, lowered)| {
            let clauses =
                lowered.obligations.iter().filter(|other| other.purpose == Purpose::Clause);
            clauses.map(|clause| lowered.build_statement(clause))
        });
        let last = theorem.build_assertion(&get_goal(&theorem.statement));
        let mut clauses = earlier.zip(&theorem.assertions).collect_vec();
        let last_index = clauses.len();
        clauses.push((theorem.statement.clone(), &last));
        self.follow_steps(theorem, effort_fraction, |script| {
            let (mut lemmas, mut undecided) = (Vec::new(), None);
            for (index, (statement, assertion)) in clauses.into_iter().enumerate() {
                match script.prove_assertion(assertion)? {
                    Found::Point(point) => {
                        return Ok(Decision::Refuted(Counterexample { statement, point }));
                    }
                    Found::Nothing => undecided = undecided.or(Some(index)),
                    Found::Contradiction(argument) if index < last_index => {
                        lemmas.push(self.library.add_obligation("_part", statement, argument));
                    }
                    Found::Contradiction(argument) if undecided.is_none() => {
                        return Ok(Decision::Proved(argument, lemmas));
                    }
                    Found::Contradiction(_) => {}
                }
            }
            Ok(Decision::Undecided(undecided.unwrap_or(last_index)))
        })
    }

    /// Proves the author's lemma of this `name`, and adds it to the library.
    pub fn add_lemma(&self, name: &str, theorem: &Theorem) -> Result<()> {
        let location = format!("{}, lemma {name}", theorem.get_location());
        let name_lemma = |error| match error {
            Error::Input(cause) => Error::Input(cause.with_suffix(&format!(" (in lemma {name})"))),
            Error::Undecided(cause) => {
                Error::Undecided(cause.with_suffix(&format!(" (in lemma {name})")))
            }
            other => other,
        };
        let decision = match self.prove_defined(theorem).map_err(name_lemma)? {
            Some(counterexample) => Decision::Refuted(counterexample),
            None => self.decide_clauses(theorem, 1.0).map_err(name_lemma)?,
        };
        let statement = theorem.statement.clone();
        match decision {
            Decision::Proved(argument, mut clauses) => {
                let written = theorem.written.as_ref().map(|(written, _)| written.clone());
                clauses.push(self.library.add_required(Lemma {
                    name: name.into(),
                    statement,
                    written,
                    argument,
                }));
                self.library.authored.borrow_mut().push(clauses);
                Ok(())
            }
            Decision::Refuted(Counterexample { statement, point }) => {
                Err(describe_failure(&statement, location, &[get_goal(&statement)], Some(point)))
            }
            Decision::Undecided(index) => Err(describe_failure(
                &statement,
                location,
                &theorem.assertions[index].alternatives,
                None,
            )),
        }
    }
}
