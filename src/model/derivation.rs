//! The facts of a derivation, and the one walk over a verified one, from which every export and
//! report is written.

use super::{Polynomial, Rational};
use crate::Verdict;
use soscert_verifier::format::{
    Argument, Certificate, Contradiction, Derivation, Fact, Goal, Lemma, Minimum,
    PolynomialStatement, Proof, Relation, Statement, Step,
};

/// The fact that a polynomial is at least a number.
pub fn build_lower_bound_fact(objective: &Polynomial, bound: &Rational) -> Fact {
    Fact::new(objective - &bound.clone().into(), Relation::AtLeast)
}

/// Returns the goal of a `statement` that has one to prove, as every lemma does by rule S2.
pub fn get_goal(statement: &PolynomialStatement) -> Fact {
    if let Goal::Prove(goal) = &statement.goal { goal.clone() } else { Fact::falsehood() }
}

/// Returns the power of the polynomial of `fact` that is nonnegative: p ≠ 0 stands for p² > 0.
pub fn get_exponent(fact: &Fact) -> usize {
    if fact.relation == Relation::Unequal { 2 } else { 1 }
}

/// Returns the fact that `step` adds. It may use one of `lemmas`.
pub fn derive_fact(step: &Step, lemmas: &[Lemma]) -> Fact {
    match step {
        Step::Deduce(deduction) => deduction.fact.clone(),
        Step::Use(instance) => {
            let goal = get_goal(&lemmas[instance.lemma].statement);
            Fact::new(super::compose(&goal.polynomial, &instance.substitution), goal.relation)
        }
    }
}

/// One lemma of a derivation, or its final statement, with every fact worked out.
pub struct Proved<'a> {
    /// The number of the lemma, if it is one.
    pub lemma: Option<usize>,
    pub statement: &'a PolynomialStatement,
    pub goal: Fact,
    /// The hypotheses, the negated goal, and then one fact for each step.
    pub facts: Vec<Fact>,
    steps: &'a [Step],
    pub conclusion: &'a Contradiction,
    /// The lemmas that the steps may use.
    pub lemmas: &'a [Lemma],
}

impl<'a> Proved<'a> {
    /// The final statement of a derivation.
    pub fn new(
        statement: &'a PolynomialStatement,
        goal: Fact,
        argument: &'a Argument,
        lemmas: &'a [Lemma],
    ) -> Self {
        let Argument { steps, conclusion } = argument;
        let derived = steps.iter().map(|step| derive_fact(step, lemmas));
        let facts =
            statement.hypotheses.iter().cloned().chain([goal.negation()]).chain(derived).collect();
        Self { lemma: None, statement, goal, facts, steps, conclusion, lemmas }
    }

    /// The number of the negated goal.
    pub fn goal_index(&self) -> usize {
        self.statement.hypotheses.len()
    }

    /// Each step, with the number of its fact.
    pub fn steps(&self) -> impl Iterator<Item = (usize, &'a Step)> + use<'a> {
        (self.goal_index() + 1..).zip(self.steps)
    }

    /// The facts that the deduction of this fact contradicts: those before it, and its negation.
    pub fn list_deduction_facts(&self, index: usize) -> Vec<Fact> {
        [&self.facts[..index], &[self.facts[index].negation()]].concat()
    }
}

fn iter_lemmas(lemmas: &[Lemma]) -> impl Iterator<Item = Proved<'_>> {
    lemmas.iter().enumerate().map(|(index, lemma)| Proved {
        lemma: Some(index),
        ..Proved::new(&lemma.statement, get_goal(&lemma.statement), &lemma.argument, lemmas)
    })
}

/// The lemmas of a verdict's derivation and then its statement. A verdict with no derivation has
/// none.
pub fn list_proved_statements(verdict: &Verdict) -> Vec<Proved<'_>> {
    if let Proof::Feasible(proof) = &verdict.certificate().proof {
        return iter_lemmas(&proof.lemmas).collect();
    }
    let Certificate { statement: Statement::Polynomial(statement), proof, .. } =
        verdict.certificate()
    else {
        return Vec::new();
    };
    let (goal, Derivation { lemmas, argument }) = match (&statement.goal, proof) {
        (Goal::Prove(goal), Proof::Proved(derivation)) => (goal.clone(), derivation),
        (Goal::Minimize(objective), Proof::Minimum(Minimum { lower, derivation, .. })) => {
            (build_lower_bound_fact(objective, &lower.0), derivation)
        }
        _ => return Vec::new(),
    };
    iter_lemmas(lemmas).chain([Proved::new(statement, goal, argument, lemmas)]).collect()
}
