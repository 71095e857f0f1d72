//! The tensor X of an `identifiability`, in exact arithmetic.

use crate::cost::Work;
use crate::exact::{Rational, count_words, over_common_denominator};
use crate::failure::expect_length;
use crate::format::{Integers, Number};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::Zero;

pub(super) fn count_fraction_words(value: &Rational) -> usize {
    count_words(value.numer()) + count_words(value.denom())
}

/// A sum of rank-one terms, with one vector for each axis.
#[derive(Clone, Debug)]
pub struct LowRankTensor {
    factors: Vec<Vec<Integers>>,
    /// The weights, as numerators over a positive denominator.
    weights: (Vec<BigInt>, BigInt),
    /// The reciprocals of the weights, likewise.
    pub(super) reciprocals: (Vec<BigInt>, BigInt),
    /// At least the length of a weight or a reciprocal times one entry of each factor.
    pub(super) words: usize,
}

impl LowRankTensor {
    /// Rule S3, for the `weights` and `factors` of a tensor of this `shape`.
    pub fn new(
        weights: &[Number],
        factors: &[Vec<Integers>],
        shape: &[usize],
        budget: &Budget,
    ) -> Checked<Self> {
        let rank = weights.len();
        let weights: Vec<Rational> = weights.iter().map(|weight| weight.0.clone()).collect();
        require!("S3", rank > 0, "there should be at least one weight");
        require!("S3", !weights.iter().any(Zero::is_zero), "no weight should be 0");
        expect_length("the list of factors", factors.len(), shape.len())?;
        let mut words = weights.iter().map(count_fraction_words).sum();
        budget.charge(Work::Norms { rank: 1, words })?;
        budget.charge(Work::Numerators { count: rank, words })?;
        for (factor, &length) in factors.iter().zip(shape) {
            expect_length("a factor", factor.len(), length)?;
            factor.iter().try_for_each(|row| expect_length("a factor's row", row.0.len(), rank))?;
            words += factor.iter().flat_map(|row| &row.0).map(count_words).max().unwrap_or(0);
        }
        let reciprocals: Vec<Rational> = weights.iter().map(Rational::recip).collect();
        Ok(Self {
            factors: factors.to_vec(),
            weights: over_common_denominator(&weights),
            reciprocals: over_common_denominator(&reciprocals),
            words,
        })
    }

    /// The number r of terms.
    pub fn rank(&self) -> usize {
        self.weights.0.len()
    }

    /// Returns f(`position`, `axes`): for each term, the product of its entries along `axes`.
    pub(super) fn multiply_factors(
        &self,
        position: &[usize],
        axes: impl Iterator<Item = usize> + Clone,
    ) -> Vec<BigInt> {
        let rows = axes.map(|axis| &self.factors[axis][position[axis]].0);
        (0..self.rank()).map(|term| rows.clone().map(|row| &row[term]).product()).collect()
    }

    /// Returns the entry at a `position` inside the shape. It is not in lowest terms.
    pub fn compute_entry(&self, position: &[usize]) -> Rational {
        let products = self.multiply_factors(position, 0..self.factors.len());
        Rational::new_raw(crate::exact::dot(&products, &self.weights.0), self.weights.1.clone())
    }

    /// Returns the distance from the entry at `position` to `value`. It is not in lowest terms.
    pub fn compute_misfit(&self, position: &[usize], value: &Rational) -> Rational {
        let (numerator, denominator) = self.compute_entry(position).into_raw();
        let difference = numerator * value.denom() - value.numer() * &denominator;
        Rational::new_raw(difference.into_parts().1.into(), denominator * value.denom())
    }
}
