//! Sums of rank-one terms: their exact entries, unit vectors and weights.

use crate::cost::Work;
use crate::exact::{Rational, Round, count_words, dot, over_common_denominator, sqrt_bound, whole};
use crate::failure::expect_length;
use crate::format::{Entry, Number, Term};
use crate::interval::Enclosure;
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use rayon::prelude::*;

/// The unit vectors u, v and w of one term.
pub type Units = [Vec<Enclosure>; 3];

impl Term {
    /// One entry of x ⊗ y ⊗ z.
    pub(super) fn unweighted_entry(&self, [a, b, c]: [usize; 3]) -> BigInt {
        &self.vectors[0].0[a] * &self.vectors[1].0[b] * &self.vectors[2].0[c]
    }
}

/// One entry of the sum of the terms' vectors under integer weights.
pub fn compute_entry_numerator(terms: &[Term], weights: &[BigInt], position: [usize; 3]) -> BigInt {
    terms.iter().zip(weights).map(|(term, weight)| term.unweighted_entry(position) * weight).sum()
}

/// Terms that are known to fit a shape.
#[derive(Debug)]
pub struct Terms<'a> {
    terms: &'a [Term],
    /// Each weight times `denominator`.
    weights: Vec<BigInt>,
    denominator: BigInt,
}

impl<'a> Terms<'a> {
    /// Rule S3, for terms: positive weights, and nonzero vectors of these lengths.
    pub fn new(terms: &'a [Term], dims: [usize; 3], budget: &Budget) -> Checked<Self> {
        for (term_index, Term { weight: Number(weight), vectors }) in terms.iter().enumerate() {
            require!(
                "S3",
                weight.is_positive(),
                "the weight of term {term_index} should be positive, found {weight}"
            );
            for (vector, length) in vectors.iter().zip(dims) {
                expect_length(&format!("a vector of term {term_index}"), vector.0.len(), length)?;
                require!(
                    "S3",
                    !vector.0.iter().all(BigInt::is_zero),
                    "term {term_index} has a zero vector"
                );
            }
        }
        let weights: Vec<Rational> = terms.iter().map(|term| term.weight.0.clone()).collect();
        let (weights, denominator) = budget.over_common_denominator(&weights)?;
        let terms = Self { terms, weights, denominator };
        budget.charge(Work::Norms { rank: terms.rank(), words: terms.max_words() })?;
        Ok(terms)
    }

    /// The number of terms, r.
    pub fn rank(&self) -> usize {
        self.terms.len()
    }

    /// The entry at a position inside the shape, not in lowest terms.
    pub fn compute_entry(&self, position: [usize; 3]) -> Rational {
        Rational::new_raw(
            compute_entry_numerator(self.terms, &self.weights, position),
            self.denominator.clone(),
        )
    }

    /// The maximum length of any of the numbers, in words.
    pub(super) fn max_words(&self) -> usize {
        let numbers = self.terms.iter().flat_map(|term| &term.vectors).flat_map(|vector| &vector.0);
        numbers.chain(&self.weights).chain([&self.denominator]).map(count_words).max().unwrap_or(0)
    }

    /// The work of computing `count` entries.
    pub(super) fn estimate_entry_work(&self, count: usize) -> Work {
        Work::Entries { count, rank: self.rank(), words: self.max_words() }
    }

    /// The entry at each position less the value that was observed there, not in lowest terms.
    pub(super) fn compute_residuals(
        &self,
        positions: &[[usize; 3]],
        entries: &[Entry],
    ) -> impl IndexedParallelIterator<Item = Rational> {
        positions.par_iter().zip(entries).map(|(&position, Entry { value: observed, .. })| {
            let actual = self.compute_entry(position);
            let numerator = actual.numer() * observed.denom() - observed.numer() * actual.denom();
            Rational::new_raw(numerator, actual.denom() * observed.denom())
        })
    }

    /// Rule E1: the terms reproduce every observed entry. `positions` gives each entry's indices
    /// into their vectors.
    pub fn check_observations(
        &self,
        positions: &[[usize; 3]],
        entries: &[Entry],
        budget: &Budget,
    ) -> Checked {
        budget.charge(self.estimate_entry_work(entries.len()))?;
        if let Some(entry_index) = self
            .compute_residuals(positions, entries)
            .position_first(|residual| !residual.is_zero())
        {
            let (Entry { position, value: observed }, actual) =
                (&entries[entry_index], self.compute_entry(positions[entry_index]).reduced());
            reject!(
                "E1",
                "at {position:?} the observed value is {observed}, but the terms give {actual}"
            );
        }
        Ok(())
    }

    /// The unit vectors of each term.
    pub fn compute_unit_vectors(&self) -> Vec<Units> {
        self.terms
            .iter()
            .map(|term| term.vectors.each_ref().map(|vector| Enclosure::unit_vector(&vector.0)))
            .collect()
    }

    /// Bounds on the λᵢ, the Frobenius norms of the terms. The two bounds on one λᵢ agree just when
    /// it is rational.
    pub fn bound_norms(&self, round: Round) -> Vec<Rational> {
        let square = |term: &Term| {
            whole(term.vectors.iter().map(|vector| dot(&vector.0, &vector.0)).product::<BigInt>())
        };
        self.terms.iter().map(|term| &term.weight.0 * sqrt_bound(&square(term), round)).collect()
    }

    /// A bound on Σλᵢ.
    pub fn bound_total_norm(&self, round: Round) -> Rational {
        let (numerators, denominator) = over_common_denominator(&self.bound_norms(round));
        Rational::new(numerators.into_iter().sum(), denominator)
    }
}
