//! A Gram matrix in the form that the checkers test: a multiple of LLᵀ, plus a diagonally dominant
//! remainder.

use super::assistant::Assistant;
use super::polynomials::format_polynomial;
use crate::exact::echelon::orthogonal_complement;
use crate::model::{Polynomial, Rational, combine_polynomials, whole};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use soscert_algebra::exact::{dot, lcm, reduce_fraction};
use soscert_verifier::definite::{PRECISIONS, cholesky};
use soscert_verifier::format::Gram;

/// The bits of the matrix that is factored, tried before the verifier's own. The kernels' time
/// grows with them.
const SHORT_PRECISIONS: [u64; 4] = [24, 40, 64, 128];

/// The definite part of a Gram matrix, on a basis with integer coefficients.
pub struct Face {
    pub basis: Vec<Polynomial>,
    /// The lower triangle.
    pub rows: Vec<Vec<BigInt>>,
    /// The positive number by which its form must be multiplied to give the Gram matrix's.
    pub scale: Rational,
}

impl Face {
    /// A matrix with a kernel is its principal part on a basis of the kernel's complement.
    pub fn from_gram(gram: &Gram) -> Option<Self> {
        let kernel = gram
            .kernel
            .iter()
            .map(|vector| vector.0.iter().cloned().map(whole).collect())
            .collect();
        let face = orthogonal_complement(kernel, gram.basis.len());
        let is_pivot = |vector: &Vec<Rational>, i: usize| {
            vector[i].is_one() && face.iter().filter(|other| !other[i].is_zero()).count() == 1
        };
        let pivots: Vec<usize> = face
            .iter()
            .map(|vector| (0..gram.basis.len()).find(|&i| is_pivot(vector, i)))
            .collect::<Option<_>>()?;
        let basis =
            face.iter().map(|vector| combine_polynomials(vector, &gram.basis)).collect_vec();
        let common_denominator = lcm(basis.iter().map(Polynomial::denominator));
        let row = |(k, &i): (usize, &usize)| {
            pivots[..=k].iter().map(|&j| gram.rows[i.max(j)].0[i.min(j)].clone()).collect()
        };
        Some(Self {
            basis: basis
                .iter()
                .map(|element| {
                    Polynomial::linear_combination([(common_denominator.clone(), element)])
                })
                .collect(),
            rows: pivots.iter().enumerate().map(row).collect(),
            scale: reduce_fraction(
                BigInt::one(),
                &gram.denominator.0 * &common_denominator * &common_denominator,
            ),
        })
    }

    /// The multiple of LLᵀ, the bound on the remainder, and the checker's rows. The scale is
    /// changed to suit them.
    pub fn format_factorisation(&mut self, assistant: Assistant) -> Option<[String; 3]> {
        let length = self.rows.iter().filter_map(|row| row.last()).map(BigInt::bits).max()?;
        // The factor has few bits, however long the entries are: it is found for A·4^up / 4^down.
        let (factor, up, down) =
            SHORT_PRECISIONS.into_iter().chain(PRECISIONS).find_map(|bits| {
                let (up, down) =
                    (bits.saturating_sub(length).div_ceil(2), length.saturating_sub(bits) / 2);
                let rows = self
                    .rows
                    .iter()
                    .map(|row| row.iter().map(|entry| entry << (2 * up) >> (2 * down)).collect());
                Some((cholesky(&rows.collect_vec(), &BigInt::one())?, up, down))
            })?;
        self.scale /= whole(BigInt::one() << (2 * up));
        let compute_remainder = |k: usize, l: usize| {
            (&self.rows[l][k] << (2 * up)) - (dot(&factor[k], &factor[l]) << (2 * down))
        };
        let side = self.rows.len();
        let remainders = (0..side)
            .map(|k| (k..side).map(|l| compute_remainder(k, l)).collect_vec())
            .collect_vec();
        let bound = remainders
            .iter()
            .flat_map(|row| &row[1..])
            .map(BigInt::abs)
            .fold(BigInt::one(), BigInt::max);
        let row = |k: usize| {
            let (basis, diagonal) = (
                format_polynomial(assistant, &self.basis[k]),
                Assistant::format_integer(&remainders[k][0]),
            );
            assistant.format_node(
                "Row",
                &[
                    &basis,
                    &assistant.format_integers(&factor[k]),
                    &diagonal,
                    &assistant.format_integers(&remainders[k][1..]),
                ],
            )
        };
        let [weight, bound] =
            [BigInt::one() << (2 * down), bound].map(|number| Assistant::format_integer(&number));
        // Lean's checker packs the rows of L, and so needs their length and a bound on their
        // entries.
        let entry_bound = factor.iter().flatten().map(BigInt::abs).max()?;
        let weight = assistant
            .select(weight.clone(), format!("(nat_lit {entry_bound}) (nat_lit {side}) {weight}"));
        Some([weight, bound, assistant.format_multiline_list((0..side).map(row))])
    }
}
