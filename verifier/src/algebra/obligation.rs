//! What must be proved beside the main statement of a written one (SPEC section 6.5).

use super::lowering::Lowered;
use super::purpose::{Obligation, Purpose};
use crate::cost::Work;
use crate::format::{Claim, Fact, Goal, Lemma, PolynomialStatement, Written};
use crate::{Budget, Checked};

impl Lowered {
    fn iter_hypotheses<'a>(&'a self, obligation: &'a Obligation) -> impl Iterator<Item = &'a Fact> {
        let (given, defining) = self.main.hypotheses.split_at(self.given_count);
        let given = given.iter().take(obligation.given_count);
        given.chain(defining.iter().take(obligation.defining_count)).chain(&obligation.negations)
    }

    /// The statement of one of the obligations.
    pub fn build_statement(&self, obligation: &Obligation) -> PolynomialStatement {
        PolynomialStatement {
            variables: self.main.variables[..obligation.variable_count].to_vec(),
            hypotheses: self.iter_hypotheses(obligation).cloned().collect(),
            goal: Goal::Prove(obligation.goal.clone()),
        }
    }

    /// Whether `statement` is that of `obligation`, with no copy made of it.
    pub fn is_obligation(&self, obligation: &Obligation, statement: &PolynomialStatement) -> bool {
        matches!(&statement.goal, Goal::Prove(goal) if *goal == obligation.goal)
            && statement.variables == self.main.variables[..obligation.variable_count]
            && statement.hypotheses.iter().eq(self.iter_hypotheses(obligation))
    }

    /// Rule L2: the claim is about the right polynomial statement. Returns whether that says that
    /// the goal is defined.
    pub(super) fn check_statement(
        &self,
        written: &Written,
        statement: &PolynomialStatement,
        claim: Claim,
    ) -> Checked<bool> {
        let is_refuted = |obligation: &&Obligation| {
            claim == Claim::Refuted
                && obligation.purpose.is_refutable()
                && self.is_obligation(obligation, statement)
        };
        if let Some(obligation) = self.obligations.iter().find(is_refuted) {
            return Ok(obligation.purpose == Purpose::Goal);
        }
        require!(
            "L2",
            *statement == self.main,
            "the statement should be what the written one lowers to"
        );
        let is_polynomial = self.main.variables == written.variables
            && self.main.hypotheses.len() == written.hypotheses.len()
            && self.obligations.is_empty();
        require!(
            "L2",
            claim != Claim::NoProof || is_polynomial,
            "`no-proof` needs a statement about polynomials alone"
        );
        Ok(false)
    }

    /// Every obligation is the statement of one of `lemmas`, as `rule` requires.
    pub(super) fn check_obligations(
        &self,
        rule: &'static str,
        lemmas: &[Lemma],
        budget: &Budget,
    ) -> Checked {
        for obligation in &self.obligations {
            budget.charge(Work::Comparisons { count: lemmas.len() })?;
            if !lemmas.iter().any(|lemma| self.is_obligation(obligation, &lemma.statement)) {
                let detail =
                    format!("no lemma shows that {}", self.main.format_fact(&obligation.goal));
                return Err(crate::Failure::Rejected { rule, detail });
            }
        }
        Ok(())
    }
}

/// Rule L4: `lemma` holds as it is written, given the `earlier` ones.
pub(super) fn check_written_lemma(lemma: &Lemma, earlier: &[Lemma], budget: &Budget) -> Checked {
    let Some(written) = &lemma.written else { return Ok(()) };
    let lowered = Lowered::new(written, budget)?;
    require!(
        "L4",
        lemma.statement == lowered.main,
        "the statement should be what the written one lowers to"
    );
    lowered.check_obligations("L4", earlier, budget)
}
