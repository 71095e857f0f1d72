//! Proofs by contradiction, from identities and lemmas (SPEC section 6.2).

use super::fact::check_names;
use super::lowering::Lowered;
use super::obligation::check_written_lemma;
use super::purpose::Purpose;
use crate::failure::expect_length;
use crate::format::{
    Argument, Contradiction, Derivation, Fact, Goal, Instance, Lemma, Multiple, Number,
    PolynomialStatement, Product, Relation, Step,
};
use crate::{Budget, Checked, Polynomial};
use num_traits::Signed;

/// The facts that hold so far, each with the degree of its proof.
struct Context<'a> {
    statement: &'a PolynomialStatement,
    facts: Vec<(Fact, usize)>,
    budget: &'a Budget,
}

/// A lemma that has been proved, with its goal and the degree of its proof.
pub(super) type Proved<'a> = (&'a Lemma, &'a Fact, usize);

impl Context<'_> {
    fn assume_fact(&mut self, fact: Fact) {
        let degree = fact.polynomial.degree();
        self.facts.push((fact, degree));
    }

    /// Rule P1: a fact is used only if it is known, and only as its relation allows.
    fn get_fact(
        &self,
        index: usize,
        allowed: impl Fn(Relation) -> bool,
    ) -> Checked<&(Fact, usize)> {
        let Some(known) = self.facts.get(index) else {
            reject!("P1", "there is no fact {index}, only {}", self.facts.len())
        };
        let relation = known.0.relation;
        require!(
            "P1",
            allowed(relation),
            "fact {index} has the relation {relation}, which cannot be used there"
        );
        Ok(known)
    }

    /// Rule S3, for a polynomial of the proof.
    fn check_variables(&self, polynomial: &Polynomial) -> Checked {
        let (used_count, declared_count) =
            (polynomial.variable_count(), self.statement.variables.len());
        require!(
            "S3",
            used_count <= declared_count,
            "the statement names {declared_count} variables, and the proof uses {used_count}"
        );
        Ok(())
    }

    /// A polynomial times some facts, with the degree of that term.
    fn multiply_by_facts<'f>(
        &self,
        start: Polynomial,
        facts: impl IntoIterator<Item = &'f (Fact, usize)>,
    ) -> Checked<(Polynomial, usize)> {
        let degree = start.degree();
        facts.into_iter().try_fold((start, degree), |(product, degree), (fact, fact_degree)| {
            Ok((
                self.budget.multiply(&product, &fact.polynomial)?,
                degree.saturating_add(*fact_degree),
            ))
        })
    }

    /// Rule P2: the margin is positive. Rule P3: the terms add up to 0. Returns their greatest
    /// degree.
    fn check_contradiction(
        &self,
        Contradiction { margin: Number(margin), strict, products, multiples }: &Contradiction,
    ) -> Checked<usize> {
        require!("P2", margin.is_positive(), "the margin should be positive, found {margin}");
        let mut factors = Vec::new();
        for &index in strict {
            // A fact p ≠ 0 stands for p² > 0.
            let known = self.get_fact(index, |relation| relation.implies(Relation::Unequal))?;
            factors.extend(std::iter::repeat_n(
                known,
                if known.0.relation == Relation::Unequal { 2 } else { 1 },
            ));
        }
        let mut terms = vec![self.multiply_by_facts(margin.clone().into(), factors)?];
        for (index, Product { facts, gram }) in products.iter().enumerate() {
            let facts = facts.iter().map(|&index| self.get_fact(index, Relation::is_inequality));
            let facts: Vec<_> = facts.collect::<Checked<_>>()?;
            gram.basis.iter().try_for_each(|element| self.check_variables(element))?;
            let squares = gram.check_sum_of_squares(self.budget);
            terms.push(self.multiply_by_facts(
                squares.map_err(|failure| failure.with_location(format!("product {index}")))?,
                facts,
            )?);
        }
        for Multiple { fact, multiplier } in multiples {
            self.check_variables(multiplier)?;
            terms.push(self.multiply_by_facts(
                multiplier.clone(),
                [self.get_fact(*fact, |relation| relation == Relation::Equal)?],
            )?);
        }
        let (terms, degrees): (Vec<Polynomial>, Vec<usize>) = terms.into_iter().unzip();
        let total = self.budget.sum(&terms)?;
        if let Some((monomial, coefficient)) = total.terms().next_back() {
            let term = Polynomial::from_terms([(monomial.clone(), coefficient)]);
            reject!("P3", "the terms should add up to 0, but leave {}", self.statement.text(&term));
        }
        Ok(degrees.into_iter().max().unwrap_or(0))
    }

    /// Rule P4: the lemma is an earlier one. Rule P5: its hypotheses become known facts. Returns
    /// what its goal becomes.
    fn check_instance(
        &self,
        Instance { lemma, substitution, premises }: &Instance,
        proved: &[Proved],
    ) -> Checked<(Fact, usize)> {
        let Some(&(Lemma { name, statement, .. }, goal, degree)) = proved.get(*lemma) else {
            reject!("P4", "lemma {lemma} is not one of the {} that come before", proved.len());
        };
        expect_length("the substitution", substitution.len(), statement.variables.len())?;
        expect_length("the list of premises", premises.len(), statement.hypotheses.len())?;
        substitution.iter().try_for_each(|polynomial| self.check_variables(polynomial))?;
        let mut degree =
            degree.saturating_mul(substitution.iter().map(Polynomial::degree).max().unwrap_or(0));
        for (hypothesis, &index) in statement.hypotheses.iter().zip(premises) {
            let required = Fact::new(
                self.budget.substitute(&hypothesis.polynomial, substitution)?,
                hypothesis.relation,
            );
            let (known, proof_degree) = self.get_fact(index, |_| true)?;
            let is_satisfied = known.polynomial == required.polynomial
                && known.relation.implies(required.relation);
            let text = |fact: &Fact| self.statement.format_fact(fact);
            require!(
                "P5",
                is_satisfied,
                "lemma {name} needs {}, but fact {index} is {}",
                text(&required),
                text(known)
            );
            degree = degree.saturating_add(proof_degree.saturating_sub(known.polynomial.degree()));
        }
        Ok((
            Fact::new(self.budget.substitute(&goal.polynomial, substitution)?, goal.relation),
            degree,
        ))
    }

    fn check_step(&mut self, step: &Step, proved: &[Proved]) -> Checked<(Fact, usize)> {
        match step {
            Step::Use(instance) => self.check_instance(instance, proved),
            Step::Deduce(deduction) => {
                self.check_variables(&deduction.fact.polynomial)?;
                self.assume_fact(deduction.fact.negation());
                let degree = self.check_contradiction(&deduction.contradiction)?;
                self.facts.pop();
                Ok((deduction.fact.clone(), degree))
            }
        }
    }
}

fn check_argument(
    statement: &PolynomialStatement,
    goal: &Fact,
    argument: &Argument,
    proved: &[Proved],
    budget: &Budget,
) -> Checked<usize> {
    let mut context = Context { statement, facts: Vec::new(), budget };
    statement
        .hypotheses
        .iter()
        .cloned()
        .chain([goal.negation()])
        .for_each(|fact| context.assume_fact(fact));
    for (index, step) in argument.steps.iter().enumerate() {
        let fact = context
            .check_step(step, proved)
            .map_err(|failure| failure.with_location(format!("step {index}")))?;
        context.facts.push(fact);
    }
    context
        .check_contradiction(&argument.conclusion)
        .map_err(|failure| failure.with_location("conclusion"))
}

/// Shows that the statement's hypotheses imply `goal`, and returns the degree of the composed
/// proof. That includes the lemmas for the other lists of a goal, if it is `lowered`.
pub(super) fn check_derivation(
    statement: &PolynomialStatement,
    goal: &Fact,
    derivation: &Derivation,
    lowered: Option<&Lowered>,
    budget: &Budget,
) -> Checked<usize> {
    let proved = check_lemmas(&derivation.lemmas, budget)?;
    let clause_degrees = lowered.into_iter().flat_map(|lowered| {
        let clauses = lowered.obligations.iter().filter(|other| other.purpose == Purpose::Clause);
        clauses.filter_map(|clause| {
            proved.iter().find(|lemma| lowered.is_obligation(clause, &lemma.0.statement))
        })
    });
    let degree = check_argument(statement, goal, &derivation.argument, &proved, budget)?;
    Ok(clause_degrees.map(|lemma| lemma.2).fold(degree, usize::max))
}

/// Checks each of `lemmas`, which may use those before it.
pub(super) fn check_lemmas<'a>(lemmas: &'a [Lemma], budget: &Budget) -> Checked<Vec<Proved<'a>>> {
    check_names(lemmas.iter().map(|lemma| &lemma.name))?;
    let mut proved: Vec<Proved> = Vec::new();
    for lemma in lemmas {
        let Goal::Prove(goal) = &lemma.statement.goal else {
            reject!("S2", "lemma {} should have a goal to prove", lemma.name)
        };
        let checked = lemma.statement.check_well_formed().and_then(|()| {
            check_written_lemma(lemma, &lemmas[..proved.len()], budget)?;
            check_argument(&lemma.statement, goal, &lemma.argument, &proved, budget)
        });
        proved.push((
            lemma,
            goal,
            checked.map_err(|failure| failure.with_location(format!("lemma {}", lemma.name)))?,
        ));
    }
    Ok(proved)
}
