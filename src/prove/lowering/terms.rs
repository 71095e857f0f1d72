//! An author's sum of products, split into numbers, squares, other factors and labels.

use crate::error::Location;
use crate::model::{Rational, whole};
use crate::syntax::{Expression, Operation};
use crate::{Error, Result};
use itertools::Itertools;
use num_traits::Signed;

/// The most factors that multiplying out the labels of one `by` may give.
const MAX_FACTORS: usize = 1_000_000;

/// A number times factors, each with a whole exponent.
#[derive(Clone)]
pub struct Product {
    pub coefficient: Rational,
    factors: Vec<(Expression, usize)>,
}

pub fn build_power(base: Expression, exponent: Rational) -> Expression {
    Expression::new(Operation::Power(exponent), vec![base])
}

/// Returns the product of `number` and `factors`, each with its exponent.
pub fn build_product<'a>(
    number: Rational,
    factors: impl Iterator<Item = (&'a Expression, usize)>,
) -> Expression {
    let powers = factors.map(|(base, exponent)| build_power(base.clone(), whole(exponent)));
    let operands = [Expression::from_number(number)].into_iter().chain(powers);
    Expression::new(Operation::Product, operands.collect())
}

impl Product {
    fn new(is_negated: bool, expression: &Expression) -> Self {
        let (coefficient, factors) = expression.list_factors();
        Self {
            coefficient: if is_negated { -coefficient } else { coefficient },
            factors: factors.into_iter().map(|(base, power)| (base.clone(), power)).collect(),
        }
    }

    pub fn list_labels(&self) -> Vec<usize> {
        let repeat = |(base, exponent): &(Expression, usize)| match base.operation {
            Operation::Label(label) => vec![label; *exponent],
            _ => Vec::new(),
        };
        self.factors.iter().flat_map(repeat).collect()
    }

    /// Returns the root of its even powers, and the product of the rest, apart from labels.
    pub fn split_square(&self) -> [Expression; 2] {
        let factors = self.factors.iter().filter(|(base, _)| !base.has_label());
        let (even, odd): (Vec<_>, Vec<_>) = factors.partition(|(_, exponent)| exponent % 2 == 0);
        [(even, 2), (odd, 1)].map(|(factors, divisor)| {
            build_product(
                whole(1),
                factors.into_iter().map(|(base, power)| (base, power / divisor)),
            )
        })
    }
}

fn multiply_out(
    sums: impl Iterator<Item = Result<Vec<Product>>>,
    location: &Location,
) -> Result<Vec<Product>> {
    let mut products = vec![Product { coefficient: whole(1), factors: Vec::new() }];
    for sum in sums {
        let sum = sum?;
        let count =
            |terms: &[Product]| terms.iter().map(|term| 1 + term.factors.len()).sum::<usize>();
        if count(&products) * sum.len() + count(&sum) * products.len() > MAX_FACTORS {
            let cause = format!("{location}: `by` expands past the limit of {MAX_FACTORS} factors");
            return Err(Error::limit(cause));
        }
        let multiply = |(left, right): (&Product, &Product)| Product {
            coefficient: &left.coefficient * &right.coefficient,
            factors: [&left.factors[..], &right.factors].concat(),
        };
        products = products.iter().cartesian_product(&sum).map(multiply).collect();
    }
    Ok(products)
}

/// Returns the terms of `factor`, multiplied out only as far as its labels need.
fn expand_labels(factor: &Expression, location: &Location) -> Result<Vec<Product>> {
    let expand = |operand| expand_labels(operand, location);
    match (&factor.operation, &factor.operands[..]) {
        (_, operands) if !operands.iter().any(Expression::has_label) => {
            Ok(vec![Product::new(false, factor)])
        }
        (Operation::Sum | Operation::Negative, _) => list_products(factor, location),
        (Operation::Product, operands) => multiply_out(operands.iter().map(expand), location),
        (Operation::Quotient, [dividend, divisor]) if !divisor.has_label() => {
            let reciprocal = build_power(divisor.clone(), whole(-1));
            multiply_out([dividend, &reciprocal].into_iter().map(expand), location)
        }
        (Operation::Power(exponent), [base])
            if exponent.is_integer()
                && let Ok(count) = exponent.numer().try_into() =>
        {
            multiply_out(std::iter::repeat_n(base, count).map(expand), location)
        }
        _ => {
            Err(location.build_error("a label can only be added, multiplied or raised to a power"))
        }
    }
}

/// Returns the terms of the `sum` after a `by`.
pub fn list_products(sum: &Expression, location: &Location) -> Result<Vec<Product>> {
    let mut products = Vec::new();
    for (is_negated, term) in sum.list_terms() {
        let sign = whole(if is_negated { -1 } else { 1 });
        let apply_sign = |term: Product| Product { coefficient: term.coefficient * &sign, ..term };
        products.extend(expand_labels(term, location)?.into_iter().map(apply_sign));
    }
    Ok(products)
}

/// Returns the squares of `sum`, if each of its terms is a number or is written as a positive
/// multiple of a square.
pub fn list_squares(sum: &Expression) -> Option<Vec<Product>> {
    let terms = sum.list_terms().into_iter().filter(|(_, term)| term.evaluate_constant().is_none());
    let is_square = |term: &Product| {
        !term.coefficient.is_negative() && term.factors.iter().all(|(_, power)| power % 2 == 0)
    };
    terms.map(|(is_negated, term)| Some(Product::new(is_negated, term)).filter(is_square)).collect()
}
