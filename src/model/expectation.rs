//! Pseudo-expectations.

use super::{Monomial, Polynomial, Symmetric, iter_float_terms};
use soscert_linalg::Matrix;
use std::collections::HashMap;

/// A linear map from polynomials to numbers, given by its values on monomials. Monomials not listed
/// map to 0.
#[derive(Clone, Debug, Default)]
pub struct PseudoExpectation(HashMap<Monomial, f64>);

impl FromIterator<(Monomial, f64)> for PseudoExpectation {
    fn from_iter<I: IntoIterator<Item = (Monomial, f64)>>(moments: I) -> Self {
        Self(moments.into_iter().collect())
    }
}

impl PseudoExpectation {
    /// The value on a monomial.
    pub fn moment(&self, monomial: &Monomial) -> f64 {
        self.0.get(monomial).copied().unwrap_or(0.0)
    }

    /// The value on a polynomial.
    pub fn of(&self, polynomial: &Polynomial) -> f64 {
        iter_float_terms(polynomial)
            .map(|(monomial, coefficient)| coefficient * self.moment(monomial))
            .sum()
    }

    /// The matrix of the values on the products of two of these monomials.
    pub fn moment_matrix(&self, basis: &[Monomial]) -> Symmetric {
        Symmetric(Matrix::from_fn(basis.len(), basis.len(), |i, j| {
            self.moment(&(&basis[i] * &basis[j]))
        }))
    }
}
