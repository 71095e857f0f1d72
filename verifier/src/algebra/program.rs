//! The rules for programs with unknowns (SPEC section 11).

use super::argument::check_lemmas;
use super::fact::check_names;
use super::obstruction::check_positivity;
use crate::cost::Work;
use crate::exact::count_words;
use crate::failure::expect_length;
use crate::format::{
    Fact, Feasibility, Goal, Number, Objective, Obstruction, PolynomialStatement, ProgramStatement,
    Proof, Relation, Requirement,
};
use crate::{Budget, Checked, Findings, Monomial, Polynomial};
use num_traits::Signed;
use std::collections::BTreeMap;

impl Requirement {
    /// Returns the polynomials that it says are nonnegative: that of its goal, and for an equation
    /// its negative too.
    pub fn list_inequalities(&self) -> Vec<Polynomial> {
        let Fact { polynomial, relation } = &self.goal;
        [polynomial.clone()]
            .into_iter()
            .chain((*relation == Relation::Equal).then(|| -polynomial))
            .collect()
    }
}

impl ProgramStatement {
    /// Returns the number of coefficients of all unknowns.
    pub fn count_coefficients(&self) -> usize {
        self.unknowns.iter().map(|unknown| unknown.basis.len()).sum()
    }

    /// Rule S1: the names are well formed, and each polynomial has only the variables that it may.
    pub fn check_well_formed(&self) -> Checked {
        check_names(
            self.variables.iter().chain(self.unknowns.iter().map(|unknown| &unknown.name)),
        )?;
        let (named_count, total_count) =
            (self.variables.len(), self.variables.len() + self.count_coefficients());
        let mut bases = self.unknowns.iter().flat_map(|unknown| &unknown.basis);
        require!(
            "S1",
            bases.all(|element| element.variable_count() <= named_count),
            "a basis should have only the {named_count} named variables"
        );
        let mut facts = self.constraints.iter().flat_map(|c| c.hypotheses.iter().chain([&c.goal]));
        require!(
            "S1",
            facts.all(|fact| fact.polynomial.variable_count() <= total_count),
            "a constraint should have only the {total_count} variables and coefficients"
        );
        let monomials =
            self.objective.iter().flat_map(|objective| objective.polynomial().monomials());
        require!(
            "S1",
            monomials
                .flat_map(Monomial::variables)
                .all(|index| (named_count..total_count).contains(index)),
            "the objective should have only coefficients"
        );
        Ok(())
    }

    /// Returns what each variable and coefficient is replaced by, for these `values`.
    pub fn build_substitution(&self, values: &[Number]) -> Vec<Polynomial> {
        let constants = values.iter().map(|Number(value)| value.clone().into());
        (0..self.variables.len()).map(Polynomial::variable).chain(constants).collect()
    }

    /// Returns the statement that `constraint` becomes under `substitution`.
    pub fn instantiate(
        &self,
        constraint: &Requirement,
        substitution: &[Polynomial],
        budget: &Budget,
    ) -> Checked<PolynomialStatement> {
        let substitute = |fact: &Fact| {
            Ok(Fact::new(budget.substitute(&fact.polynomial, substitution)?, fact.relation))
        };
        Ok(PolynomialStatement {
            variables: self.variables.clone(),
            hypotheses: constraint.hypotheses.iter().map(substitute).collect::<Checked<_>>()?,
            goal: Goal::Prove(substitute(&constraint.goal)?),
        })
    }

    /// Returns the polynomial in the named variables by which `polynomial` multiplies each monomial
    /// in the coefficients.
    pub fn collect_coefficients(&self, polynomial: &Polynomial) -> BTreeMap<Monomial, Polynomial> {
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (monomial, numerator) in polynomial.numerators() {
            let indices = monomial.variables();
            let (named, rest) =
                indices.split_at(indices.partition_point(|&index| index < self.variables.len()));
            let [named, rest] = [named, rest].map(|part| Monomial::new(part.iter().copied()));
            parts.entry(rest).or_default().push((named, numerator.clone()));
        }
        let build = |terms| Polynomial::from_numerators(terms, polynomial.denominator().clone());
        parts.into_iter().map(|(monomial, terms)| (monomial, build(terms))).collect()
    }
}

/// Rule Q1, and the proofs of the lemmas.
fn check_feasibility(
    statement: &ProgramStatement,
    proof: &Feasibility,
    budget: &Budget,
) -> Checked<Findings> {
    let Feasibility { values, lemmas } = proof;
    expect_length("the list of values", values.len(), statement.count_coefficients())?;
    expect_length("the list of lemmas", lemmas.len(), statement.constraints.len())?;
    let proved = check_lemmas(lemmas, budget)?;
    let substitution = statement.build_substitution(values);
    for (index, (constraint, lemma)) in statement.constraints.iter().zip(lemmas).enumerate() {
        require!(
            "Q1",
            lemma.statement == statement.instantiate(constraint, &substitution, budget)?,
            "lemma {} should state constraint {index} with the values put in",
            lemma.name
        );
    }
    let evaluate = |polynomial| {
        Ok(Some(budget.substitute(polynomial, &substitution)?.coefficient(&Monomial::default())))
    };
    let (lower, upper) = match &statement.objective {
        Some(Objective::Minimize(polynomial)) => (None, evaluate(polynomial)?),
        Some(Objective::Maximize(polynomial)) => (evaluate(polynomial)?, None),
        None => (None, None),
    };
    Ok(Findings::Feasible {
        lower,
        upper,
        degree: proved.iter().map(|item| item.2).max().unwrap_or(0),
    })
}

/// Rules Q2 and Q3, and those of each pseudo-distribution.
fn check_obstructions(
    statement: &ProgramStatement,
    proofs: &[Obstruction],
    budget: &Budget,
) -> Checked<Findings> {
    let variable_count = statement.variables.len();
    let list_inequalities = |constraint| {
        Requirement::list_inequalities(constraint).into_iter().map(move |goal| (constraint, goal))
    };
    let inequalities: Vec<_> = statement.constraints.iter().flat_map(list_inequalities).collect();
    expect_length("the list of pseudo-distributions", proofs.len(), inequalities.len())?;
    let mut terms = Vec::new();
    for (index, ((Requirement { hypotheses, goal }, polynomial), proof)) in
        inequalities.into_iter().zip(proofs).enumerate()
    {
        // Each part is put in lowest terms, with a copy of the denominator.
        let (count, words) = (polynomial.numerators().len(), count_words(polynomial.denominator()));
        budget.charge(Work::Numerators { count, words })?;
        budget.charge(Work::Norms { rank: count, words })?;
        let parts = statement.collect_coefficients(&polynomial);
        require!(
            "Q2",
            goal.relation != Relation::Unequal
                && hypotheses.iter().all(|fact| fact.polynomial.variable_count() <= variable_count)
                && parts.keys().all(|monomial| monomial.degree() <= 1),
            "inequality {index} should have no !=, and its coefficients only as linear terms of its goal"
        );
        let values = check_positivity(
            &statement.variables,
            hypotheses,
            &parts.values().collect::<Vec<_>>(),
            proof,
            budget,
        )
        .map_err(|failure| failure.with_location(format!("inequality {index}")))?;
        let convert = |((monomial, part), numerator): ((Monomial, Polynomial), _)| {
            Polynomial::from_numerators([(monomial, numerator)], part.denominator().clone())
        };
        terms.extend(parts.into_iter().zip(values).map(convert));
    }
    let sum = budget.sum(&terms)?;
    require!(
        "Q3",
        sum.degree() == 0 && sum.coefficient(&Monomial::default()).is_negative(),
        "the pseudo-expectations of the goals should add up to a negative constant"
    );
    Ok(Findings::NoProof { degree: proofs.iter().map(|proof| proof.degree).min().unwrap_or(0) })
}

/// Checks `proof`, which is about `statement`.
pub(crate) fn check_program(
    statement: &ProgramStatement,
    proof: &Proof,
    budget: &Budget,
) -> Checked<Findings> {
    statement.check_well_formed()?;
    match proof {
        Proof::Feasible(proof) => check_feasibility(statement, proof, budget),
        Proof::ProgramNoProof(proofs) => check_obstructions(statement, proofs, budget),
        _ => reject!("S2", "this kind of proof does not apply to a program with unknowns"),
    }
}
