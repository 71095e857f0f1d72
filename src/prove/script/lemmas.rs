//! Adding the goal of one of the author's lemmas.

use super::{Disjunction, Script};
use crate::error::Location;
use crate::model::Polynomial;
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, LemmaId};
use crate::prove::problem::LemmaInstance;
use crate::prove::search::Found;
use crate::{Error, Result};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Lemma};

impl Script<'_> {
    fn locate_hypothesis(&self, location: &Location, lemma: LemmaId) -> String {
        let name = &self.search.lemmas.borrow()[lemma.index()].name;
        format!("{location}, a hypothesis of lemma {name}")
    }

    /// Proves the hypotheses of `lemma` under `substitution`, and adds its goal.
    fn apply_lemma(
        &mut self,
        location: &str,
        lemma: LemmaId,
        substitution: Vec<Polynomial>,
    ) -> Result<FactId> {
        let Lemma { statement, .. } = self.search.lemmas.borrow()[lemma.index()].clone();
        let budget = self.search.control.create_budget();
        let mut premises = Vec::new();
        for Fact { polynomial, relation } in &statement.hypotheses {
            let image =
                budget.substitute(polynomial, &substitution).map_err(Error::from_internal)?;
            let fact = Fact::new(image, *relation);
            premises.extend(match self.find_known(&fact) {
                None => {
                    self.add_clause(location, &[fact], &|scope| scope.search_contradiction())?
                }
                known => known,
            });
        }
        Ok(self.push(lemma.instantiate(substitution, premises)))
    }

    /// Contradicts the target by `lemma`, once for each choice among the alternatives of `cases`.
    fn contradict_by_lemma(
        mut self,
        location: &str,
        (instance, lemma): (&LemmaInstance, LemmaId),
        cases: &[Disjunction],
    ) -> Result<Found> {
        if let [others @ .., last] = cases {
            let refute =
                |case: Script| case.contradict_by_lemma(location, (instance, lemma), others);
            return self.split_cases(last.clone(), &refute);
        }
        // The slack of an alternative that holds is its polynomial, so that their product vanishes.
        let mut substitution = instance.substitution.clone();
        for (fact, slack) in instance.alternatives.iter().flatten() {
            if let Some(slack) = slack.filter(|_| self.find_known(fact).is_some()) {
                substitution[slack] = fact.polynomial.clone();
            }
        }
        let goal = self.apply_lemma(location, lemma, substitution)?;
        let Some(target) = self.target else { return Ok(Found::Nothing) };
        let facts = self.context.facts();
        let conclusion = ContradictionBuilder::from_opposites(facts, goal, target).build(facts);
        Ok(Found::Contradiction(self.context.conclude(conclusion)))
    }

    /// Adds each clause of a lemma's goal, from the lemmas `clauses`. Returns the fact of the first.
    pub(super) fn add_instance(
        &mut self,
        location: &Location,
        instance: &LemmaInstance,
        clauses: &[LemmaId],
    ) -> Result<Option<FactId>> {
        let Some(&main) = clauses.last() else { return Ok(None) };
        let location = self.locate_hypothesis(location, main);
        let disjunction_count = self.disjunctions.len();
        for alternatives in &instance.alternatives {
            let facts = alternatives.iter().map(|(fact, _)| fact.clone()).collect_vec();
            self.add_clause(&location, &facts, &|scope| scope.search_contradiction())?;
        }
        let cases = self.disjunctions.split_off(disjunction_count);
        let add_goal = |(&lemma, alternatives): (&LemmaId, &Vec<Fact>)| match &alternatives[..] {
            [_] if cases.is_empty() => {
                self.apply_lemma(&location, lemma, instance.substitution.clone()).map(Some)
            }
            _ => self.add_clause(&location, alternatives, &|scope| {
                scope.contradict_by_lemma(&location, (instance, lemma), &cases)
            }),
        };
        let ids: Vec<_> = clauses.iter().zip(&instance.clauses).map(add_goal).try_collect()?;
        Ok(ids[0])
    }
}
