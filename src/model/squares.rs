//! A quadratic form as a weighted sum of squares.

use super::{Polynomial, Rational, combine_polynomials};
use itertools::Itertools;
use num_traits::Zero;
use soscert_algebra::exact::reduce_fraction;
use soscert_verifier::format::Gram;

/// Positive weights and the polynomials whose squares they multiply, by exact elimination.
///
/// The form is semidefinite on this basis, and `entry(i, j)` gives its lower triangle.
pub(crate) fn decompose_into_squares(
    basis: &[Polynomial],
    entry: impl Fn(usize, usize) -> Rational,
) -> Vec<(Rational, Polynomial)> {
    let mut rest =
        (0..basis.len()).map(|i| (0..=i).map(|j| entry(i, j)).collect_vec()).collect_vec();
    let mut squares = Vec::new();
    while let Some(row) = rest.pop() {
        let Some(weight) = row.last().filter(|weight| !weight.is_zero()) else { continue };
        let root = row.iter().map(|entry| entry / weight).collect_vec();
        for (other, factor) in rest.iter_mut().zip(&row) {
            other.iter_mut().zip(&root).for_each(|(entry, root)| *entry -= factor * root);
        }
        squares.push((weight.clone(), combine_polynomials(&root, &basis[..root.len()])));
    }
    squares
}

/// Positive weights and the polynomials whose squares add up to the form of `gram`.
pub(crate) fn decompose_gram(gram: &Gram) -> Vec<(Rational, Polynomial)> {
    decompose_into_squares(&gram.basis, |i, j| {
        reduce_fraction(gram.rows[i].0[j].clone(), gram.denominator.0.clone())
    })
}
