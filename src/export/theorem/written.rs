//! A written form for a statement whose certificate has none.

use crate::model::{Monomial, Polynomial, whole};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed};
use soscert_verifier::format::{
    Comparison, Fact, Node, Number, PolynomialStatement, Relation, Sign, Written, WrittenGoal,
};

/// A statement about polynomials, cleared of denominators, with the negative terms of each fact on
/// its right.
pub fn build_written_statement(statement: &PolynomialStatement, goal: &Fact) -> Written {
    let side = |polynomial: &Polynomial, is_positive: bool| {
        let terms =
            polynomial.numerators().iter().filter(|(_, value)| value.is_positive() == is_positive);
        let term = |(monomial, value): (&Monomial, &BigInt)| {
            let number = (!value.magnitude().is_one() || monomial.degree() == 0)
                .then(|| Node::Number(Number(whole(value.abs()))));
            let count = Node::Product(number.iter().count() + monomial.powers().count());
            let powers = monomial.powers().flat_map(|(variable, power)| {
                [Node::Variable(variable), Node::Power(Number(whole(power)))]
            });
            number.into_iter().chain(powers).chain([count]).collect_vec()
        };
        let terms = terms
            .sorted_by_key(|(monomial, _)| std::cmp::Reverse(monomial.degree()))
            .map(term)
            .collect_vec();
        let last =
            if terms.is_empty() { Node::Number(Number(whole(0))) } else { Node::Sum(terms.len()) };
        terms.into_iter().flatten().chain([last]).collect()
    };
    let compared = |fact @ Fact { polynomial, relation }: &Fact| {
        let sign = match relation {
            Relation::AtLeast => Sign::AtLeast,
            Relation::Above => Sign::Above,
            Relation::Equal => Sign::Equal,
            Relation::Unequal => Sign::Unequal,
        };
        let comparison =
            Comparison { left: side(polynomial, true), sign, right: side(polynomial, false) };
        Vec::from_iter((*fact != Fact::falsehood()).then_some(comparison))
    };
    let hypotheses = statement.hypotheses.iter().map(compared).collect();
    Written::new(statement.variables.clone(), hypotheses, WrittenGoal::Prove(compared(goal)))
}
