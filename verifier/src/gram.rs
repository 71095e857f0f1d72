//! Sums of squares, given by Gram matrices (SPEC section 4).

use crate::cost::Work;
use crate::definite::is_definite;
use crate::exact::{count_words, dot};
use crate::failure::expect_length;
use crate::format::{Gram, Integers};
use crate::{Budget, Checked, Polynomial, Rational};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

/// Rule G1: the matrix is positive semidefinite, and `kernel` spans its kernel. Row `i` holds
/// entries 0 to `i`.
pub(crate) fn check_semidefinite(
    rows: &[Vec<BigInt>],
    kernel: &[Integers],
    budget: &Budget,
) -> Checked {
    let side = rows.len();
    let max_words = rows
        .iter()
        .flatten()
        .chain(kernel.iter().flat_map(|vector| &vector.0))
        .map(count_words)
        .max()
        .unwrap_or(0);
    budget.charge(Work::Kernel { side, vectors: kernel.len(), words: max_words })?;
    let mut shifted = rows.to_vec();
    let diagonal_bits =
        rows.iter().filter_map(|row| row.last()).map(BigInt::bits).max().unwrap_or(0);
    for (vector_index, Integers(vector)) in kernel.iter().enumerate() {
        expect_length("a kernel vector", vector.len(), side)?;
        // Any positive multiple of kkᵀ is valid. Scaling it to the diagonal keeps the test well
        // conditioned.
        let shift = diagonal_bits.saturating_sub(dot(vector, vector).bits());
        for (i, shifted) in shifted.iter_mut().enumerate() {
            let image: BigInt = (0..side).map(|j| &rows[i.max(j)][i.min(j)] * &vector[j]).sum();
            require!(
                "G1",
                image.is_zero(),
                "row {i} times kernel vector {vector_index} should be 0, found {image}"
            );
            let scaled = &vector[i] << shift;
            shifted.iter_mut().zip(vector).for_each(|(entry, other)| *entry += &scaled * other);
        }
    }
    let definite = is_definite(&shifted, budget)?;
    require!(
        "G1",
        definite,
        "the matrix of side {side} is not shown positive definite beyond its listed kernel"
    );
    Ok(())
}

impl Gram {
    /// The polynomial bᵀMb, for a matrix of the right shape. This does not show that it is a sum of
    /// squares.
    pub fn expand(&self, budget: &Budget) -> Checked<Polynomial> {
        let denominator = &self.denominator.0;
        require!(
            "S3",
            denominator.is_positive(),
            "a Gram's denominator should be positive, found {denominator}"
        );
        expect_length("a Gram matrix", self.rows.len(), self.basis.len())?;
        let mut products = Vec::new();
        for (i, (Integers(row), element)) in self.rows.iter().zip(&self.basis).enumerate() {
            expect_length(&format!("row {i} of a Gram matrix"), row.len(), i + 1)?;
            budget.charge_sum(&self.basis[..=i], row.iter().map(count_words).max().unwrap_or(0))?;
            let multiples = row.iter().enumerate().map(|(j, entry)| entry << u8::from(j < i));
            products.push(
                budget.multiply(
                    element,
                    &Polynomial::linear_combination(multiples.zip(&self.basis)),
                )?,
            );
        }
        budget
            .multiply(&budget.sum(&products)?, &Rational::new(1.into(), denominator.clone()).into())
    }

    /// The polynomial bᵀMb, once rule G1 has shown that it is a sum of squares.
    pub(crate) fn check_sum_of_squares(&self, budget: &Budget) -> Checked<Polynomial> {
        let polynomial = self.expand(budget)?;
        let rows: Vec<Vec<BigInt>> = self.rows.iter().map(|row| row.0.clone()).collect();
        check_semidefinite(&rows, &self.kernel, budget)?;
        Ok(polynomial)
    }
}
