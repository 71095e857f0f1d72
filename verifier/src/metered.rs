//! Exact arithmetic that is charged to the budget before it is done.

use crate::cost::Work;
use crate::exact::{Rational, count_words, lcm, over_common_denominator, whole};
use crate::{Budget, Checked, Polynomial};
use num_bigint::BigInt;
use num_traits::One;
use std::collections::{BTreeMap, BTreeSet};

/// The words that a polynomial takes beside its terms.
const OVERHEAD_WORDS: usize = 100;

impl Budget {
    /// Numerators over a common denominator, and that denominator.
    pub(crate) fn over_common_denominator(
        &self,
        values: &[Rational],
    ) -> Checked<(Vec<BigInt>, BigInt)> {
        let mut common = BigInt::one();
        for denominator in values.iter().map(Rational::denom) {
            let before = count_words(&common);
            common = lcm([&common, denominator]);
            self.charge(Work::Denominator {
                before,
                words: count_words(denominator),
                after: count_words(&common),
            })?;
        }
        self.charge(Work::Numerators { count: values.len(), words: count_words(&common) })?;
        Ok(over_common_denominator(values))
    }

    /// The product of two polynomials.
    pub fn multiply(&self, left: &Polynomial, right: &Polynomial) -> Checked<Polynomial> {
        let (terms, sizes) = (
            [left, right].map(|factor| factor.numerators().len()),
            [left.size_in_words(), right.size_in_words()],
        );
        self.charge(Work::Product {
            terms,
            sizes,
            denominators: count_words(left.denominator()) + count_words(right.denominator()),
        })?;
        let product = left * right;
        self.charge_memory(product.size_in_words() + OVERHEAD_WORDS).map(|()| product)
    }

    /// A polynomial with `values[k]` in place of variable k. There must be a value for each of its
    /// variables.
    pub fn substitute(
        &self,
        polynomial: &Polynomial,
        values: &[Polynomial],
    ) -> Checked<Polynomial> {
        // Each monomial is an earlier one times its last variable, and is computed once.
        let mut images: BTreeMap<&[usize], Polynomial> =
            BTreeMap::from([(&[][..], Polynomial::one())]);
        let mut terms = Vec::new();
        for (monomial, numerator) in polynomial.numerators() {
            let variables = monomial.variables();
            self.charge(Work::Prefixes { degree: variables.len() })?;
            for (last, &variable) in variables.iter().enumerate() {
                if !images.contains_key(&variables[..=last]) {
                    images.insert(
                        &variables[..=last],
                        self.multiply(&images[&variables[..last]], &values[variable])?,
                    );
                }
            }
            terms.push(self.multiply(&images[variables], &whole(numerator.clone()).into())?);
        }
        self.multiply(
            &self.sum(&terms)?,
            &Rational::new_raw(BigInt::one(), polynomial.denominator().clone()).into(),
        )
    }

    /// The sum of polynomials.
    pub fn sum(&self, parts: &[Polynomial]) -> Checked<Polynomial> {
        self.charge_sum(parts, 1)?;
        Ok(Polynomial::sum(parts))
    }

    /// Charges for a combination of `parts` whose coefficients occupy `multiple` words.
    pub(crate) fn charge_sum(&self, parts: &[Polynomial], multiple: usize) -> Checked {
        let denominators: BTreeSet<&BigInt> = parts.iter().map(Polynomial::denominator).collect();
        let common: usize = denominators.into_iter().map(count_words).sum();
        let terms = parts.iter().map(|part| part.numerators().len()).sum();
        self.charge(Work::Sum {
            terms,
            size: parts.iter().map(Polynomial::size_in_words).sum(),
            words: common + multiple,
        })
    }
}
