//! The identities of a polynomial proof as data, for a computer algebra system to recheck.

use crate::Verdict;
use crate::model::derivation::{Proved, list_proved_statements};
use crate::model::{Polynomial, decompose_gram};
use itertools::Itertools;
use soscert_verifier::format::{Contradiction, Fact, Relation, Step};

/// Each term of a polynomial: its coefficient as a fraction, and its variables with their repeats.
type Terms = Vec<(String, Vec<usize>)>;

/// Terms that add up to 0, although the first would be positive and no other negative if a step
/// failed.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Identity {
    /// The name of each variable.
    pub variables: Vec<String>,
    /// Each term is a product of polynomials, each with its exponent.
    pub terms: Vec<Vec<(Terms, usize)>>,
}

fn build_identity(
    proved: &Proved,
    Contradiction { margin, strict, products, multiples }: &Contradiction,
    facts: &[Fact],
) -> Identity {
    let power = |polynomial: &Polynomial, exponent: usize| {
        (
            polynomial
                .terms()
                .map(|(monomial, value)| (value.to_string(), monomial.variables().to_vec()))
                .collect(),
            exponent,
        )
    };
    let fact = |&number: &usize| {
        power(
            &facts[number].polynomial,
            1 + usize::from(facts[number].relation == Relation::Unequal),
        )
    };
    let mut terms = vec![
        [power(&margin.0.clone().into(), 1)]
            .into_iter()
            .chain(strict.iter().map(fact))
            .collect_vec(),
    ];
    for product in products {
        let term = |(weight, root): (_, Polynomial)| {
            [power(&Polynomial::from(weight), 1), power(&root, 2)]
                .into_iter()
                .chain(product.facts.iter().map(fact))
                .collect()
        };
        terms.extend(decompose_gram(&product.gram).into_iter().map(term));
    }
    terms.extend(
        multiples.iter().map(|multiple| vec![power(&multiple.multiplier, 1), fact(&multiple.fact)]),
    );
    Identity { variables: proved.statement.variables.clone(), terms }
}

/// Every identity of a verdict's proof, in order. The last is the conclusion.
pub fn identities(verdict: &Verdict) -> Vec<Identity> {
    let mut identities = Vec::new();
    for proved in list_proved_statements(verdict) {
        for (number, step) in proved.steps() {
            if let Step::Deduce(deduction) = step {
                identities.push(build_identity(
                    &proved,
                    &deduction.contradiction,
                    &proved.list_deduction_facts(number),
                ));
            }
        }
        identities.push(build_identity(&proved, proved.conclusion, &proved.facts));
    }
    identities
}
