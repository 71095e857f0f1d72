//! Certifying the user's own approximate Gram matrices or pseudo-distribution.

use super::facts::{Facts, compute_weight, from_indices};
use super::frame::{Frame, FramedFacts};
use super::problem::Problem;
use super::pseudo_distribution::{Inequality, find_pseudo_distributions};
use super::tactics::identity::{Identity, Template};
use crate::certified::About;
use crate::model::{Polynomial, Program, PseudoExpectation, whole};
use crate::relaxation::given::Given;
use crate::solve::Engine;
use crate::{Certified, Control, Error, Result};
use itertools::Itertools;
use soscert_linalg::Matrix;
use soscert_verifier::algebra::enumerate_products;
use soscert_verifier::format::{Argument, Derivation, Fact, Form, Goal, Proof, Relation};

/// The term `multiplier` · bᵀ·`matrix`·b of an approximate proof, where b is `basis`.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct GivenGram {
    /// A product of distinct inequality hypotheses, each as its greater side less its smaller, or
    /// 1.
    pub multiplier: Polynomial,
    /// The polynomials b.
    pub basis: Vec<Polynomial>,
    /// The rows of the matrix, whose symmetric part is taken.
    pub matrix: Vec<Vec<f64>>,
}

/// Returns the goal of `problem`, which must be an inequality between polynomials.
fn get_inequality(problem: &Problem) -> Result<&Fact> {
    match &problem.statement().goal {
        Goal::Prove(goal) if goal.relation.is_inequality() && problem.is_polynomial() => Ok(goal),
        _ => Err(Error::input(
            "the goal must be one inequality, and the statement may have only polynomials",
        )),
    }
}

/// Proves the goal of `problem` from `grams`, whose terms add up to about its greater side less its
/// smaller, apart from multiples of the equations. The matrices are moved only a little.
///
/// # Errors
/// [`Error::Input`] if the terms are malformed or add up to something else, and
/// [`Error::Undecided`] if no semidefinite matrices are found near them.
pub fn certify_gram_matrices(
    problem: &Problem,
    grams: &[GivenGram],
    control: &Control,
) -> Result<Certified> {
    let (statement, goal) = (problem.statement(), get_inequality(problem)?);
    let facts = Facts::from_negated_goal(statement, goal);
    let mut program = Program::minimise(Polynomial::zero());
    program.nonnegative_on_squares(-&goal.polynomial, [Polynomial::one()]);
    let (mut weights, mut matrices) =
        (vec![vec![facts.negation_id()]], vec![Matrix::identity(1, 1)]);
    for (index, GivenGram { multiplier, basis, matrix }) in grams.iter().enumerate() {
        let build_error = |cause: &str| Error::at(format!("Gram matrix {index}"), cause);
        let is_valid =
            |row: &Vec<f64>| row.len() == basis.len() && row.iter().all(|x| x.is_finite());
        if matrix.len() != basis.len()
            || !matrix.iter().all(is_valid)
            || basis.iter().any(|b| b.variable_count() > statement.variables.len())
        {
            return Err(build_error(
                "it must be finite and square, with a row for each element of its basis",
            ));
        }
        let degree = multiplier.degree();
        let sets =
            enumerate_products(&statement.hypotheses, degree, degree, &control.create_budget());
        let mut sets =
            sets.map_err(Error::from_internal)?.into_iter().map(|set| from_indices(&set));
        let set = sets.find(|set| compute_weight(&facts, set) == *multiplier);
        weights.push(set.ok_or_else(|| {
            build_error("its multiplier is no product of the inequality hypotheses")
        })?);
        program.nonnegative_on_squares(multiplier.clone(), basis.iter().cloned());
        matrices.push(Matrix::from_fn(basis.len(), basis.len(), |i, j| {
            matrix[i][j].midpoint(matrix[j][i])
        }));
    }
    let mut multiples = Vec::new();
    for id in facts.hypothesis_ids().filter(|&id| facts[id].relation == Relation::Equal) {
        multiples.extend(
            program.assume_zero(&facts[id].polynomial).into_iter().map(|monomial| (id, monomial)),
        );
    }
    let template = Template::from_terms(weights, multiples);
    let framed = FramedFacts {
        frame: Frame::identity(statement.variables.len()),
        sizes: vec![whole(1); facts.len()],
        facts: facts.clone(),
    };
    let exact = Given::Grams(matrices).round(&program, control)?;
    let identity =
        exact.map(|exact| Identity::new(&facts, &framed, &template, exact, control)).transpose()?;
    let conclusion = identity.and_then(|identity| identity.to_contradiction(control));
    let conclusion = conclusion
        .ok_or_else(|| Error::undecided("no exact proof was found near the given matrices"))?;
    let derivation =
        Derivation { lemmas: Vec::new(), argument: Argument { steps: Vec::new(), conclusion } };
    Certified::with_written_statement(
        About::Polynomial(statement),
        problem.written(),
        &Proof::Proved(derivation),
        control,
    )
}

/// Shows that the goal of `problem` has no identity of this `form` and `degree`, by an exact
/// pseudo-distribution near `expectation`.
///
/// # Errors
/// [`Error::Input`] if it is far from meeting the equations, and [`Error::Undecided`] if none is
/// found near it.
pub fn certify_pseudo_distribution(
    problem: &Problem,
    expectation: &PseudoExpectation,
    form: Form,
    degree: usize,
    control: &Control,
) -> Result<Certified> {
    let (statement, goal) = (problem.statement(), get_inequality(problem)?);
    let inequality = Inequality {
        hypotheses: &statement.hypotheses,
        columns: vec![(0, goal.polynomial.clone())],
        degree,
    };
    let found = find_pseudo_distributions(
        statement.variables.len(),
        &[inequality],
        form,
        Engine::Auto,
        Some(expectation),
        control,
    )?;
    let obstruction = found.and_then(|found| found.into_iter().exactly_one().ok());
    let obstruction = obstruction.ok_or_else(|| {
        Error::undecided(
            "no exact pseudo-distribution that violates the goal was found near the given one",
        )
    })?;
    let written =
        problem.written().filter(|written| written.hypotheses.len() == statement.hypotheses.len());
    Certified::with_written_statement(
        About::Polynomial(statement),
        written,
        &Proof::NoProof(obstruction),
        control,
    )
}
