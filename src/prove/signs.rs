//! What the signs of single variables say about the terms of a polynomial.

use super::contradiction::ContradictionBuilder;
use super::facts::FactId;
use super::reduction::Reduction;
use crate::model::{Monomial, Polynomial, Rational};
use num_traits::{Signed, Zero};
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeMap;

/// For some variables, the strongest fact about a multiple of that variable alone: its number, the
/// multiple, and its relation.
pub struct Signs(BTreeMap<usize, (FactId, Rational, Relation)>);

/// A term as `coefficient · root² · Π facts`.
pub struct SignedTerm {
    pub coefficient: Rational,
    pub root: Monomial,
    pub facts: Vec<FactId>,
}

impl Signs {
    pub fn new(facts: &[Fact], ids: &[FactId]) -> Self {
        let mut signs = BTreeMap::new();
        for relation in [Relation::Unequal, Relation::AtLeast, Relation::Above] {
            for &id in ids.iter().filter(|&&id| facts[id].relation == relation) {
                let polynomial = &facts[id].polynomial;
                if polynomial.degree() == 1 && polynomial.monomials().len() == 1 {
                    signs.extend(polynomial.terms().map(|(monomial, multiple)| {
                        (monomial.variables()[0], (id, multiple, relation))
                    }));
                }
            }
        }
        Self(signs)
    }

    /// The number of the fact that a variable is nonnegative, and whether it is strict.
    pub fn get_variable_sign(&self, variable: usize) -> Option<(FactId, bool)> {
        let (id, multiple, relation) = self.0.get(&variable)?;
        (multiple.is_positive() && relation.is_inequality())
            .then_some((*id, *relation == Relation::Above))
    }

    /// A term as a nonnegative product, if it is one. With `is_strict`, as a product of strict
    /// facts alone.
    pub fn factor_term(
        &self,
        monomial: &Monomial,
        mut coefficient: Rational,
        is_strict: bool,
    ) -> Option<SignedTerm> {
        let mut root = Vec::new();
        let mut facts = Vec::new();
        for (variable, power) in monomial.powers() {
            let (squared, unsquared) = if is_strict { (0, power) } else { (power / 2, power % 2) };
            root.extend(vec![variable; squared]);
            if unsquared > 0 {
                let (id, multiple, relation) = self.0.get(&variable)?;
                let fact_exponent = if *relation == Relation::Unequal { 2 } else { 1 };
                if unsquared % fact_exponent != 0 || (is_strict && *relation == Relation::AtLeast) {
                    return None;
                }
                facts.extend(vec![*id; unsquared / fact_exponent]);
                coefficient /= multiple.pow(unsquared as i32);
            }
        }
        coefficient.is_positive().then(|| SignedTerm {
            coefficient,
            root: Monomial::new(root),
            facts,
        })
    }

    /// Whether every term is nonnegative.
    pub fn has_nonnegative_terms(&self, polynomial: &Polynomial) -> bool {
        let sign = |value: &num_bigint::BigInt| Rational::from(value.signum());
        polynomial.numerators().iter().all(|(monomial, value)| {
            value.is_zero() || self.factor_term(monomial, sign(value), false).is_some()
        })
    }

    /// Adds the terms of a polynomial, each times these facts, if they are all nonnegative.
    pub fn add_terms(
        &self,
        builder: ContradictionBuilder,
        polynomial: &Polynomial,
        times: &[FactId],
    ) -> Option<ContradictionBuilder> {
        self.add_terms_times_square(builder, polynomial, times, &Polynomial::one())
    }

    /// Adds the terms of `polynomial`, each times the facts `times` and the square of `element`, if
    /// they are all nonnegative.
    pub fn add_terms_times_square(
        &self,
        builder: ContradictionBuilder,
        polynomial: &Polynomial,
        times: &[FactId],
        element: &Polynomial,
    ) -> Option<ContradictionBuilder> {
        polynomial.terms().try_fold(builder, |builder, (monomial, coefficient)| {
            let SignedTerm { coefficient, root, facts } =
                self.factor_term(monomial, coefficient, false)?;
            Some(builder.add_square(
                coefficient,
                element * Polynomial::from(root),
                [&facts, times].concat(),
            ))
        })
    }
}

impl Reduction<'_> {
    pub fn signs(&self) -> Signs {
        Signs::new(self.facts(), &self.list_active_facts())
    }

    /// Whether the signs of the variables make every term nonnegative.
    pub fn has_nonnegative_terms(&self, polynomial: &Polynomial) -> bool {
        self.signs().has_nonnegative_terms(polynomial)
    }
}
