//! Values and derivatives of polynomials.

use super::{Monomial, Polynomial, Rational, divide_monomial};
use num_bigint::BigInt;
use soscert_algebra::exact::{over_common_denominator, reduce_fraction};

/// The value of a polynomial at a point that has a coordinate for each of its variables.
pub fn evaluate_at(polynomial: &Polynomial, point: &[Rational]) -> Rational {
    let (numerators, denominator) = over_common_denominator(point);
    let degree = polynomial.degree();
    let term = |(monomial, coefficient): (&Monomial, &BigInt)| {
        let padding = coefficient * denominator.pow((degree - monomial.degree()) as u32);
        monomial
            .powers()
            .fold(padding, |term, (variable, power)| term * numerators[variable].pow(power as u32))
    };
    reduce_fraction(
        polynomial.numerators().iter().map(term).sum(),
        denominator.pow(degree as u32) * polynomial.denominator(),
    )
}

/// The partial derivative in one variable.
pub fn differentiate(polynomial: &Polynomial, variable: usize) -> Polynomial {
    let terms = polynomial.numerators().iter().filter_map(|(monomial, numerator)| {
        let power = monomial.variables().iter().filter(|&&other| other == variable).count();
        Some((divide_monomial(monomial, &Monomial::new([variable]))?, numerator * power))
    });
    Polynomial::from_numerators(terms, polynomial.denominator().clone())
}
