//! The symbolic layer: polynomials, pseudo-expectations and sum-of-squares programs.
//!
//! A [`Program`] is stated about a pseudo-expectation Ẽ, and its dual is a sum-of-squares identity.
//! One solve gives both. This finds the minimum of x⁴ − 2x², which is −1:
//!
//! ```
//! # use soscert_lapack as _;
//! use soscert::model::{Monomial, Polynomial, Program, whole};
//! use soscert::{Control, solve::Engine};
//!
//! let x = Polynomial::variable(0);
//! let square = &x * &x;
//! let mut program = Program::minimise(&square * &square - &square - &square);
//! program.constrain(Polynomial::one(), whole(1));
//! program.nonnegative_on_squares(Polynomial::one(), Monomial::up_to(1, 2));
//!
//! let solution = Engine::Clarabel.solve(&program, &Control::default())?;
//! assert!((solution.value + 1.0).abs() < 1e-6);
//! assert!((solution.expectation.of(&square) - 1.0).abs() < 1e-4);
//! # Ok::<(), soscert::Error>(())
//! ```

mod calculus;
pub(crate) mod derivation;
mod expectation;
pub(crate) mod factors;
pub(crate) mod names;
mod program;
mod span;
mod squares;
mod symmetric;
mod symmetry;

pub use calculus::differentiate;
pub(crate) use calculus::evaluate_at;
pub use expectation::PseudoExpectation;
pub use program::{Block, Constraint, Program, Solution};
pub use soscert_algebra::exact::whole;
pub use soscert_algebra::{Monomial, Polynomial, exact::Rational};
pub(crate) use span::Span;
pub(crate) use squares::{decompose_gram, decompose_into_squares};
pub use symmetric::Symmetric;
pub(crate) use symmetry::SignSymmetry;

use itertools::Itertools;
use num_traits::ToPrimitive;

/// The nonzero terms of a polynomial, with their coefficients as doubles.
pub(crate) fn iter_float_terms(polynomial: &Polynomial) -> impl Iterator<Item = (&Monomial, f64)> {
    let quotient = |numerator: &num_bigint::BigInt| match (
        numerator.to_f64(),
        polynomial.denominator().to_f64(),
    ) {
        (Some(numerator), Some(denominator))
            if numerator.is_finite() && denominator.is_finite() =>
        {
            numerator / denominator
        }
        _ => to_float(&Rational::new_raw(numerator.clone(), polynomial.denominator().clone())),
    };
    polynomial.numerators().iter().map(move |(monomial, numerator)| (monomial, quotient(numerator)))
}

/// The nearest double, which may be infinite.
pub fn to_float(value: &Rational) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

/// A polynomial times a number.
pub fn scaled(polynomial: &Polynomial, factor: &Rational) -> Polynomial {
    polynomial * &Polynomial::from(factor.clone())
}

/// Returns `polynomial` with `values` for its variables, with no limit on the work.
pub(crate) fn compose(polynomial: &Polynomial, values: &[Polynomial]) -> Polynomial {
    let unlimited = soscert_verifier::Budget::new(crate::Limits { factor: usize::MAX }, usize::MAX);
    unlimited.substitute(polynomial, values).expect("the budget has no limit")
}

/// The variables that occur in a polynomial, in the order of their first occurrence.
pub(crate) fn list_variables(polynomial: &Polynomial) -> Vec<usize> {
    polynomial.monomials().flat_map(Monomial::variables).copied().unique().collect()
}

/// The quotient of two monomials, if the second divides the first.
pub(crate) fn divide_monomial(monomial: &Monomial, divisor: &Monomial) -> Option<Monomial> {
    let mut rest = monomial.variables().to_vec();
    for variable in divisor.variables() {
        rest.remove(rest.binary_search(variable).ok()?);
    }
    Some(Monomial::new(rest))
}

/// The polynomial Σ coefficientsᵢ·basisᵢ.
pub(crate) fn combine_polynomials(coefficients: &[Rational], basis: &[Polynomial]) -> Polynomial {
    let (numerators, denominator) = soscert_algebra::exact::over_common_denominator(coefficients);
    scaled(
        &Polynomial::linear_combination(numerators.into_iter().zip(basis)),
        &Rational::new_raw(1.into(), denominator),
    )
}
