//! Exact solutions of large, underdetermined linear systems.
//!
//! Floats choose a well-conditioned set of columns, elimination modulo a prime finds which of them
//! are needed, and Dixon's p-adic lifting solves for those. No fraction is formed until the end.

use super::number::reduce_fraction;
use crate::model::{Monomial, Polynomial, Rational, iter_float_terms};
use crate::{Control, Result};
use multiversion::multiversion;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use soscert_linalg::{Matrix, compute_pivot_order};
use std::collections::HashMap;

/// A prime below 2³¹ that is far from the powers of 2 and 10 that data are made of.
const PRIME: u64 = 2_013_265_921;

/// Solutions longer than this many p-adic digits could not be written in a certificate.
const MAX_DIGITS: usize = 2048;

/// A system is large if pivoted QR takes more multiplications than this.
const MAX_QR_WORK: usize = 100_000_000;
/// A system is sparse if it has more than this many rows for each entry of every column but one,
/// which may be a goal's.
const SPARSITY_RATIO: usize = 20;

/// Numbers xₖ with Σ xₖ·columnsₖ = target, most of them zero and none needlessly large, if there
/// are any.
pub fn solve_combination(
    target: &Polynomial,
    columns: &[Polynomial],
    control: &Control,
) -> Result<Option<Vec<Rational>>> {
    let mut rows: HashMap<&Monomial, usize> = HashMap::new();
    for monomial in columns.iter().flat_map(Polynomial::monomials) {
        let next = rows.len();
        rows.entry(monomial).or_insert(next);
    }
    if !target.monomials().all(|monomial| rows.contains_key(monomial)) {
        return Ok(None);
    }
    let integers = |polynomial: &Polynomial| -> Vec<(usize, BigInt)> {
        polynomial
            .numerators()
            .iter()
            .map(|(monomial, numerator)| (rows[monomial], numerator.clone()))
            .collect()
    };
    let mut right = vec![BigInt::zero(); rows.len()];
    integers(target).into_iter().for_each(|(row, numerator)| right[row] = numerator);

    let mut elimination = Elimination::default();
    let mut selected = Vec::new();
    let mut residual: Vec<u32> = right.iter().map(reduce_mod_prime).collect();
    for index in order_columns(columns, &rows) {
        if residual.iter().all(|&entry| entry == 0) {
            break;
        }
        control.check()?;
        let column = integers(&columns[index]);
        if elimination.push_column(&column, rows.len()) {
            elimination.reduce(&mut residual, selected.len());
            selected.push((index, column));
        }
    }
    let matrix: Vec<&[(usize, BigInt)]> = selected.iter().map(|(_, column)| &column[..]).collect();
    let Some((numerators, denominator)) = lift_solution(&matrix, &elimination, &right, control)?
    else {
        return Ok(None);
    };
    let mut solution = vec![Rational::zero(); columns.len()];
    for ((index, _), numerator) in selected.iter().zip(numerators) {
        solution[*index] = reduce_fraction(
            numerator * columns[*index].denominator(),
            &denominator * target.denominator(),
        );
    }
    Ok(Some(solution))
}

/// The columns, with a well-conditioned spanning set first. In a large sparse system, the shortest
/// come first.
fn order_columns(columns: &[Polynomial], rows: &HashMap<&Monomial, usize>) -> Vec<usize> {
    if rows.len().pow(2) * columns.len() > MAX_QR_WORK
        && columns
            .iter()
            .filter(|column| rows.len() <= SPARSITY_RATIO * column.monomials().len())
            .count()
            <= 1
    {
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&index| columns[index].monomials().len());
        return order;
    }
    let mut matrix = Matrix::zeros(rows.len(), columns.len());
    for (index, column) in columns.iter().enumerate() {
        iter_float_terms(column)
            .for_each(|(monomial, coefficient)| matrix[(rows[monomial], index)] = coefficient);
    }
    compute_pivot_order(matrix.as_ref()).into_iter().map(|(column, _)| column).collect()
}

fn reduce_mod_prime(value: &BigInt) -> u32 {
    value.mod_floor(&BigInt::from(PRIME)).to_u32().unwrap_or(0)
}

fn multiply_mod_prime(a: u32, b: u32) -> u32 {
    (u64::from(a) * u64::from(b) % PRIME) as u32
}

/// Subtracts `multiple · vector` modulo the prime, with Shoup's precomputed quotient so that the
/// loop vectorises.
#[multiversion(targets("x86_64+avx2"))]
fn subtract_multiple(from: &mut [u32], multiple: u32, vector: &[u32]) {
    let prime = PRIME as u32;
    let reciprocal = ((u64::from(multiple) << 32) / PRIME) as u32;
    for (entry, &other) in from.iter_mut().zip(vector) {
        let quotient = ((u64::from(other) * u64::from(reciprocal)) >> 32) as u32;
        let product = other.wrapping_mul(multiple).wrapping_sub(quotient.wrapping_mul(prime));
        let difference = entry.wrapping_sub(product.min(product.wrapping_sub(prime)));
        *entry = difference.min(difference.wrapping_add(prime));
    }
}

/// An LU decomposition modulo the prime, which grows by a column at a time.
#[derive(Default)]
struct Elimination(Vec<Step>);

struct Step {
    row: usize,
    /// The inverse of the pivot.
    inverse: u32,
    /// The column of L, which is 1 at `row` and 0 at the rows of earlier steps.
    lower: Vec<u32>,
    /// The column of U above the pivot.
    upper: Vec<u32>,
}

impl Elimination {
    /// Clears the pivot rows of the steps from `first` on, and returns the multiples that were
    /// subtracted.
    fn reduce(&self, vector: &mut [u32], first: usize) -> Vec<u32> {
        let clear = |step: &Step| {
            let multiple = vector[step.row];
            if multiple != 0 {
                subtract_multiple(vector, multiple, &step.lower);
            }
            multiple
        };
        self.0[first..].iter().map(clear).collect()
    }

    /// Adds a column, unless it depends on the earlier ones.
    fn push_column(&mut self, column: &[(usize, BigInt)], rows: usize) -> bool {
        let mut lower = vec![0; rows];
        column.iter().for_each(|(row, entry)| lower[*row] = reduce_mod_prime(entry));
        let upper = self.reduce(&mut lower, 0);
        let Some(row) = lower.iter().position(|&entry| entry != 0) else { return false };
        let inverse =
            i64::from(lower[row]).extended_gcd(&(PRIME as i64)).x.rem_euclid(PRIME as i64) as u32;
        lower.iter_mut().for_each(|entry| *entry = multiply_mod_prime(*entry, inverse));
        self.0.push(Step { row, inverse, lower, upper });
        true
    }

    fn solve(&self, mut vector: Vec<u32>) -> Option<Vec<u32>> {
        let mut solution = self.reduce(&mut vector, 0);
        for (k, step) in self.0.iter().enumerate().rev() {
            let value = multiply_mod_prime(solution[k], step.inverse);
            solution[k] = value;
            subtract_multiple(&mut solution[..k], value, &step.upper);
        }
        vector.iter().all(|&entry| entry == 0).then_some(solution)
    }
}

/// Numerators and their denominator.
type Fractions = (Vec<BigInt>, BigInt);

fn lift_solution(
    matrix: &[&[(usize, BigInt)]],
    lu: &Elimination,
    right: &[BigInt],
    control: &Control,
) -> Result<Option<Fractions>> {
    let subtract = |from: &mut [BigInt], multiples: &[BigInt]| {
        for (column, multiple) in
            matrix.iter().zip(multiples).filter(|(_, multiple)| !multiple.is_zero())
        {
            column.iter().for_each(|(row, entry)| from[*row] -= entry * multiple);
        }
    };
    let mut residual = right.to_vec();
    let mut modulus = BigInt::one();
    let mut images = vec![BigInt::zero(); matrix.len()];
    let mut next_attempt = 3;
    for count in 1..=MAX_DIGITS {
        control.check()?;
        let Some(digits) = lu.solve(residual.iter().map(reduce_mod_prime).collect()) else { break };
        let digits: Vec<BigInt> = digits.into_iter().map(BigInt::from).collect();
        subtract(&mut residual, &digits);
        residual.iter_mut().for_each(|entry| *entry /= PRIME);
        images.iter_mut().zip(digits).for_each(|(image, digit)| *image += digit * &modulus);
        modulus *= PRIME;
        if count == next_attempt {
            next_attempt += next_attempt / 2;
            let Some((numerators, denominator)) = reconstruct_fractions(&images, &modulus) else {
                continue;
            };
            let mut error: Vec<BigInt> = right.iter().map(|entry| entry * &denominator).collect();
            subtract(&mut error, &numerators);
            if error.iter().all(BigInt::is_zero) {
                return Ok(Some((numerators, denominator)));
            }
        }
    }
    Ok(None)
}

/// The short fractions, over one denominator, that have these images modulo `modulus`.
fn reconstruct_fractions(images: &[BigInt], modulus: &BigInt) -> Option<Fractions> {
    let bound = modulus.sqrt() >> 1;
    let centred = |value: BigInt| {
        let value = value.mod_floor(modulus);
        if &value * 2 > *modulus { value - modulus } else { value }
    };
    let mut denominator = BigInt::one();
    for image in images {
        let mut previous = (modulus.clone(), BigInt::zero());
        let mut current = (centred(image * &denominator).abs(), BigInt::one());
        while current.0 > bound {
            let (quotient, remainder) = previous.0.div_rem(&current.0);
            let next = (remainder, previous.1 - quotient * &current.1);
            (previous, current) = (current, next);
        }
        denominator *= current.1.abs();
        if denominator > bound {
            return None;
        }
    }
    Some((images.iter().map(|image| centred(image * &denominator)).collect(), denominator))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{combine_polynomials, whole};
    use itertools::Itertools;

    #[test]
    fn linear_systems_are_solved_exactly_or_not_at_all() {
        let hilbert = |j: usize| {
            Polynomial::from_terms((0..12).map(|i| (Monomial::new([i]), whole(i + j + 1).recip())))
        };
        let columns = (0..15).map(hilbert).collect_vec();
        let target = Polynomial::variable(3);
        assert_eq!(
            combine_polynomials(
                &solve_combination(&target, &columns, &Control::default()).unwrap().unwrap(),
                &columns
            ),
            target
        );
        assert_eq!(solve_combination(&target, &columns[..11], &Control::default()).unwrap(), None);
    }
}
