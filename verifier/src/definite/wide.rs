//! The definiteness test on integers of any length.

use crate::exact::dot;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;

/// An integer L such that A − LLᵀ is strictly diagonally dominant, for every A within `error` of
/// `rows` entrywise.
///
/// Row `i` of the argument and of the result holds entries 0 to `i`.
pub fn cholesky(rows: &[Vec<BigInt>], error: &BigInt) -> Option<Vec<Vec<BigInt>>> {
    let largest = rows.iter().filter_map(|row| row.last()).max()?;
    let margin: BigInt = (largest.abs().sqrt() + error + 1) * rows.len();
    let mut factor: Vec<Vec<BigInt>> = Vec::new();
    for row in rows {
        let (diagonal, left) = row.split_last()?;
        let mut pivot: BigInt = diagonal - &margin;
        let mut factor_row: Vec<BigInt> = Vec::new();
        for (entry, earlier) in left.iter().zip(&factor) {
            let (divisor, earlier) = earlier.split_last()?;
            let quotient = (entry - dot(&factor_row, earlier)).div_floor(divisor);
            pivot -= &quotient * &quotient;
            if !pivot.is_positive() {
                return None;
            }
            factor_row.push(quotient);
        }
        factor_row.push(Some(pivot).filter(BigInt::is_positive)?.sqrt());
        factor.push(factor_row);
    }
    Some(factor)
}
