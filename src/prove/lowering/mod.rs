//! From the trees of a problem to polynomials. The statement is lowered by the verifier's own rule.

mod terms;

use super::problem::{Assertion, GivenTerm, Hint, LemmaInstance, Problem, Theorem};
use crate::error::Location;
use crate::model::{Polynomial, whole};
use crate::syntax::{self, Clause, Comparison, Document, Expression, Goal, Operation, StepKind};
use crate::syntax::{build_empty_context, lower_expressions, lower_statement};
use crate::{Control, Error, Result};
use itertools::Itertools;
use soscert_verifier::algebra::{self, Lowered};
use soscert_verifier::format::{Fact, Relation, Written, WrittenGoal, WrittenTerm};
use terms::{Product, build_power, build_product, list_products, list_squares};

/// One of the author's lemmas, with the facts of each hypothesis that has `or`.
struct LoweredLemma {
    theorem: Theorem,
    alternatives: Vec<Vec<Fact>>,
}

/// Returns the expression that `definition` stands for, with `values` for the variables before it.
fn instantiate_definition(definition: &algebra::Definition, values: &[Expression]) -> Expression {
    let terms = definition.operand.terms().map(|(monomial, coefficient)| {
        let powers = monomial.powers().map(|(variable, exponent)| (&values[variable], exponent));
        build_product(coefficient, powers)
    });
    let operand =
        Expression::new(Operation::Sum, terms.chain([Expression::from_number(whole(0))]).collect());
    match definition.operation {
        algebra::Operation::Reciprocal => build_power(operand, whole(-1)),
        algebra::Operation::Root(index) => build_power(operand, whole(index).recip()),
        algebra::Operation::Abs => Expression::new(Operation::Abs, vec![operand]),
    }
}

impl LoweredLemma {
    fn iter_definitions(&self) -> impl Iterator<Item = &algebra::Definition> {
        self.theorem.written.iter().flat_map(|(_, lowered)| &lowered.definitions)
    }

    /// Returns a value for each variable, from the `arguments` for the written ones. That of a slack
    /// variable is 1.
    fn extend_arguments(&self, arguments: &[Expression]) -> Vec<Expression> {
        let mut values = arguments.to_vec();
        values.resize(self.theorem.statement.variables.len(), Expression::from_number(whole(1)));
        for definition in self.iter_definitions() {
            values[definition.variable] = instantiate_definition(definition, &values);
        }
        values
    }

    /// Returns the instance of this lemma, whose index is `lemma`, under `substitution`.
    fn instantiate(&self, lemma: usize, substitution: Vec<Polynomial>) -> Result<LemmaInstance> {
        let Theorem { statement, user_variable_count, assertions, .. } = &self.theorem;
        let control = Control::default();
        let budget = control.create_budget();
        let substitute = |facts: &Vec<Fact>| {
            let image = |Fact { polynomial, relation }: &Fact| {
                Ok(Fact::new(budget.substitute(polynomial, &substitution)?, *relation))
            };
            facts.iter().map(image).collect::<Result<Vec<_>, _>>().map_err(Error::from_internal)
        };
        let mut slacks = (*user_variable_count..statement.variables.len())
            .filter(|&variable| self.iter_definitions().all(|other| other.variable != variable));
        let mut add_slack = |fact: Fact| {
            let slack = (fact.relation != Relation::Equal).then(|| slacks.next()).flatten();
            (fact, slack)
        };
        let alternatives = self.alternatives.iter().map(substitute);
        let alternatives =
            alternatives.map_ok(|facts| facts.into_iter().map(&mut add_slack).collect());
        let clauses = assertions.iter().map(|assertion| substitute(&assertion.alternatives));
        Ok(LemmaInstance {
            lemma,
            alternatives: alternatives.try_collect()?,
            clauses: clauses.try_collect()?,
            substitution,
        })
    }
}

/// Lowers further expressions of one statement, whose quotients and roots it has already.
struct Scope<'a>(&'a Written);

impl Scope<'_> {
    fn lower(&self, expressions: &[Expression]) -> Result<Vec<Polynomial>> {
        let is_polynomial = expressions.iter().all(Expression::is_polynomial);
        let context =
            if is_polynomial { build_empty_context(&self.0.variables) } else { self.0.clone() };
        lower_expressions(context, expressions)
    }

    fn lower_clause(&self, clause: &Clause) -> Result<Vec<Fact>> {
        let differences =
            self.lower(&clause.iter().map(Comparison::build_difference).collect_vec())?;
        let relations = clause.iter().map(|comparison| comparison.sign.orient_sides((), ()).2);
        let facts =
            differences.into_iter().zip(relations).map(|(p, relation)| Fact::new(p, relation));
        Ok(facts.chain(clause.is_empty().then(Fact::falsehood)).collect())
    }

    fn lower_products(&self, products: Vec<Product>) -> Result<Vec<GivenTerm>> {
        let parts = self.lower(&products.iter().flat_map(Product::split_square).collect_vec())?;
        let build = |(product, (root, other)): (Product, _)| GivenTerm {
            labels: product.list_labels(),
            coefficient: product.coefficient,
            root,
            other,
        };
        Ok(products.into_iter().zip(parts.into_iter().tuples()).map(build).collect())
    }

    /// Returns the assertion of `alternatives`, which are the facts of `tree`.
    fn lower_assertion(
        &self,
        tree: &syntax::Assertion,
        alternatives: Vec<Fact>,
        location: &Location,
    ) -> Result<Assertion> {
        let proof = tree.proof.as_ref().map(|sum| list_products(sum, location)).transpose()?;
        let squares = tree.clause.last().and_then(|last| list_squares(&last.build_difference()));
        let [proof, squares] =
            [proof, squares].map(|terms| terms.map(|terms| self.lower_products(terms)).transpose());
        Ok(Assertion { alternatives, proof: proof?, squares: squares?, location: location.clone() })
    }

    fn lower_step(&self, step: &syntax::Step, lemmas: &[LoweredLemma]) -> Result<(Location, Hint)> {
        let hint = match &step.kind {
            StepKind::Have(tree) => Hint::Have(self.lower_assertion(
                tree,
                self.lower_clause(&tree.clause)?,
                &step.location,
            )?),
            StepKind::Use { lemma, arguments } => {
                let substitution = self.lower(&lemmas[*lemma].extend_arguments(arguments))?;
                Hint::Use(lemmas[*lemma].instantiate(*lemma, substitution)?)
            }
        };
        Ok((step.location.clone(), hint))
    }
}

/// Returns the terms of the certificate: each step as it is written, and whatever else in the
/// author's proof has a quotient or a root.
fn list_written_terms(tree: &syntax::Theorem, lemmas: &[LoweredLemma]) -> Result<Vec<WrittenTerm>> {
    let (mut terms, mut others) = (Vec::new(), Vec::new());
    let mut proofs = Vec::new();
    for (step, label) in tree.steps.iter().zip(&tree.labels[tree.hypotheses.len()..]) {
        match &step.kind {
            StepKind::Have(syntax::Assertion { clause, proof }) => {
                let name = if clause.len() == 1 { label } else { "" };
                terms.extend(
                    clause.iter().map(|comparison| comparison.build_difference().to_term(name)),
                );
                proofs.push((proof, &step.location));
            }
            StepKind::Use { lemma, arguments } => {
                let values = lemmas[*lemma].extend_arguments(arguments);
                let first = &lemmas[*lemma].theorem.assertions[0].alternatives[..];
                let written = lemmas[*lemma].theorem.written.as_ref().map(|written| &written.0);
                let clauses = written.map_or_default(|written| written.goal.clauses());
                if let ([_], Some([goal])) = (first, clauses.first().map(|clause| &clause[..]))
                    && !label.is_empty()
                {
                    let goal = Comparison::from_written(goal)?.build_difference();
                    terms.push(goal.substitute(&values).to_term(label));
                }
                others.extend(values);
            }
        }
    }
    if let Goal::Prove(assertions) = &tree.goal {
        proofs.extend(assertions.iter().map(|assertion| (&assertion.proof, &tree.location)));
    }
    for (proof, location) in proofs {
        let products = proof.as_ref().map(|sum| list_products(sum, location)).transpose()?;
        others.extend(products.iter().flatten().flat_map(Product::split_square));
    }
    let others = others.iter().filter(|other| !other.is_polynomial());
    Ok(terms.into_iter().chain(others.map(|other| other.to_term(""))).collect())
}

fn build_written(tree: &syntax::Theorem, lemmas: &[LoweredLemma]) -> Result<Written> {
    let convert = |clause: &Clause| clause.iter().map(Comparison::to_written).collect();
    let goal = match &tree.goal {
        Goal::Minimize(objective) => WrittenGoal::Minimize(objective.to_nodes()),
        Goal::Maximize(objective) => WrittenGoal::Maximize(objective.to_nodes()),
        Goal::Prove(assertions) if let [only] = &assertions[..] => {
            WrittenGoal::Prove(convert(&only.clause))
        }
        Goal::Prove(assertions) => {
            WrittenGoal::ProveAll(assertions.iter().map(|part| convert(&part.clause)).collect())
        }
    };
    let labels = &tree.labels[..tree.hypotheses.len()];
    Ok(Written {
        labels: labels.iter().any(|label| !label.is_empty()).then(|| labels.into()),
        terms: Some(list_written_terms(tree, lemmas)?).filter(|terms| !terms.is_empty()),
        ..Written::new(tree.variables.clone(), tree.hypotheses.iter().map(convert).collect(), goal)
    })
}

/// Returns the alternatives of each clause of the goal of `lowered`.
fn list_goal_clauses(lowered: &Lowered) -> Vec<Vec<Fact>> {
    let join = |negations: &[Fact], goal: &Fact| {
        negations.iter().map(Fact::negation).chain([goal.clone()]).collect()
    };
    let earlier =
        lowered.obligations.iter().filter(|other| other.purpose == algebra::Purpose::Clause);
    let negations = &lowered.main.hypotheses[lowered.given_count + lowered.defining_count..];
    let last = join(negations, &crate::model::derivation::get_goal(&lowered.main));
    earlier.map(|clause| join(&clause.negations, &clause.goal)).chain([last]).collect()
}

fn lower_theorem(tree: &syntax::Theorem, lemmas: &[LoweredLemma]) -> Result<Theorem> {
    let written = build_written(tree, lemmas)?;
    let lowered = lower_statement(&written)?;
    let scope = Scope(&written);
    let compare_with_zero = |objective: &Expression, sign| {
        let right = Expression::from_number(whole(0));
        vec![syntax::Assertion {
            clause: vec![Comparison { left: objective.clone(), sign, right }],
            proof: None,
        }]
    };
    let parts = match &tree.goal {
        Goal::Prove(assertions) => assertions,
        Goal::Minimize(objective) => {
            &compare_with_zero(objective, soscert_verifier::format::Sign::AtLeast)
        }
        Goal::Maximize(objective) => {
            &compare_with_zero(objective, soscert_verifier::format::Sign::AtMost)
        }
    };
    let assertions = parts.iter().zip(list_goal_clauses(&lowered));
    let assertions =
        assertions.map(|(part, facts)| scope.lower_assertion(part, facts, &tree.location));
    let counts = [lowered.given_count, lowered.defining_count];
    let theorem = Theorem {
        hints: tree.steps.iter().map(|step| scope.lower_step(step, lemmas)).try_collect()?,
        assertions: assertions.try_collect()?,
        ..Theorem::from_lowered(lowered.main.clone(), (&written, &lowered), counts)
    };
    Ok(Theorem { written: Some((written, lowered)), ..theorem })
}

impl Problem {
    pub(crate) fn lower(document: &Document) -> Result<Self> {
        let mut lemmas = Vec::new();
        for (_, tree) in &document.lemmas {
            let theorem = lower_theorem(tree, &lemmas)?;
            let scopes = theorem.written.iter().map(|(written, _)| Scope(written));
            let with_or = tree.hypotheses.iter().filter(|clause| clause.len() > 1);
            let alternatives = scopes
                .flat_map(|scope| with_or.clone().map(move |clause| scope.lower_clause(clause)));
            let alternatives = alternatives.try_collect()?;
            lemmas.push(LoweredLemma { theorem, alternatives });
        }
        let theorem = lower_theorem(&document.theorem, &lemmas)?;
        let names = document.lemmas.iter().map(|(name, _)| name.clone());
        Ok(Self {
            lemmas: names.zip(lemmas.into_iter().map(|lemma| lemma.theorem)).collect(),
            theorem,
        })
    }
}

impl TryFrom<Written> for Problem {
    type Error = Error;

    /// Returns the problem of a statement that may have quotients, roots and alternatives.
    fn try_from(written: Written) -> Result<Self> {
        let theorem = syntax::Theorem::from_written(&written)?;
        Self::lower(&Document { lemmas: Vec::new(), theorem })
    }
}
