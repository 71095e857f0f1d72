//! Linear spans of polynomials.

use super::{Monomial, Polynomial, scaled};
use std::collections::BTreeMap;

/// A span, as an echelon basis keyed by its leading monomials.
#[derive(Default)]
pub struct Span(BTreeMap<Monomial, Polynomial>);

impl Span {
    /// Adds a polynomial, and returns whether the span grew.
    pub fn insert(&mut self, mut polynomial: Polynomial) -> bool {
        while let Some(leading) = polynomial.numerators().keys().next_back().cloned() {
            let coefficient = polynomial.coefficient(&leading);
            let Some(earlier) = self.0.get(&leading) else {
                self.0.insert(leading, scaled(&polynomial, &coefficient.recip()));
                return true;
            };
            polynomial = &polynomial - &scaled(earlier, &coefficient);
        }
        false
    }

    /// The monomials that lead some polynomial of the span.
    pub fn leading_monomials(&self) -> impl Iterator<Item = &Monomial> {
        self.0.keys()
    }
}
