//! Writing a contradiction term by term.

use super::facts::{FactId, build_square, to_indices};
use crate::model::{Polynomial, Rational, whole};
use soscert_verifier::format::{Contradiction, Fact, Multiple, Number, Product, Relation};

/// Products as the format has them: a fact with ≠ goes inside the square, and empty sums are left
/// out.
pub fn normalise_products(
    facts: &[Fact],
    products: impl IntoIterator<Item = Product>,
) -> Vec<Product> {
    let write = |Product { facts: indices, mut gram }: Product| {
        let (unequal, indices): (Vec<usize>, Vec<usize>) =
            indices.into_iter().partition(|&index| {
                facts.get(index).is_some_and(|fact| fact.relation == Relation::Unequal)
            });
        gram.basis.iter_mut().for_each(|element| {
            unequal.iter().for_each(|&index| *element = &*element * &facts[index].polynomial)
        });
        Product { facts: indices, gram }
    };
    products.into_iter().filter(|product| !product.gram.basis.is_empty()).map(write).collect()
}

/// Terms that add up to 0, of which the first is positive. A fact with ≠ stands for its square
/// throughout.
pub struct ContradictionBuilder(Contradiction);

impl ContradictionBuilder {
    /// Begins with a product of strict facts.
    pub fn new(strict: impl Into<Vec<FactId>>) -> Self {
        Self::with_margin(whole(1), strict)
    }

    /// Begins with the product of the `strict` facts times the positive number `margin`.
    pub fn with_margin(margin: Rational, strict: impl Into<Vec<FactId>>) -> Self {
        Self(Contradiction {
            margin: Number(margin),
            strict: to_indices(&strict.into()),
            products: Vec::new(),
            multiples: Vec::new(),
        })
    }

    /// Returns the contradiction between the fact `goal` and its `negation`.
    pub fn from_opposites(facts: &[Fact], goal: FactId, negation: FactId) -> Self {
        let Fact { polynomial, relation } = &facts[goal];
        match relation {
            Relation::AtLeast => Self::new([negation]).add_product([goal]),
            Relation::Above => Self::new([goal]).add_product([negation]),
            Relation::Equal => Self::new([negation]).add_multiple(-polynomial, goal),
            Relation::Unequal => Self::new([goal]).add_multiple(-polynomial, negation),
        }
    }

    /// Adds a product of facts.
    pub fn add_product(self, facts: impl Into<Vec<FactId>>) -> Self {
        self.add_square(whole(1), Polynomial::one(), facts)
    }

    /// Adds `coefficient · element² · Π facts`.
    pub fn add_square(
        mut self,
        coefficient: Rational,
        element: Polynomial,
        facts: impl Into<Vec<FactId>>,
    ) -> Self {
        self.0.products.push(build_square(facts.into(), coefficient, element));
        self
    }

    /// Adds a multiple of an equation.
    pub fn add_multiple(mut self, multiplier: Polynomial, fact: FactId) -> Self {
        self.0
            .multiples
            .extend((!multiplier.is_zero()).then_some(Multiple { fact: fact.index(), multiplier }));
        self
    }

    /// The contradiction among these facts.
    pub fn build(self, facts: &[Fact]) -> Contradiction {
        Contradiction { products: normalise_products(facts, self.0.products), ..self.0 }
    }
}
