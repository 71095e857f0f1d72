//! Polynomials and facts as the checkers' terms.

use super::assistant::{Assistant, BRANCHING};
use crate::model::{Monomial, Polynomial};
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_verifier::format::{Fact, Relation};

/// A polynomial times its denominator. In this order of its terms, each is added at the front of
/// the checker's tree.
pub fn format_polynomial(assistant: Assistant, polynomial: &Polynomial) -> String {
    let terms = polynomial.numerators().iter().sorted_by_key(|(monomial, _)| monomial.variables());
    let part = |terms: &[(&Monomial, &BigInt)]| {
        let encode_monomial = |monomial: &Monomial| {
            monomial
                .variables()
                .iter()
                .map(|&variable| variable.into())
                .chain([(-1).into()])
                .collect_vec()
        };
        let (variables, values): (Vec<Vec<BigInt>>, Vec<BigInt>) = terms
            .iter()
            .map(|&(monomial, value)| (encode_monomial(monomial), value.clone()))
            .unzip();
        format!(
            "(Terms {} {})",
            assistant.format_integers(&values),
            assistant.format_integers(&variables.concat())
        )
    };
    assistant.format_sum("Total", terms.collect_vec().chunks(BRANCHING).map(part).collect())
}

pub fn format_relation(assistant: Assistant, relation: Relation) -> String {
    let name = match relation {
        Relation::AtLeast => "Ge",
        Relation::Above => "Gt",
        Relation::Equal => "Eq",
        Relation::Unequal => "Ne",
    };
    assistant.format_node(name, &[])
}

pub fn format_fact(assistant: Assistant, fact: &Fact) -> String {
    assistant.format_node(
        "F",
        &[
            &format_relation(assistant, fact.relation),
            &format_polynomial(assistant, &fact.polynomial),
        ],
    )
}
