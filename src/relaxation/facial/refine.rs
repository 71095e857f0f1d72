//! Recognising a face whose fractions are too long to be read off a solver's eigenvectors.
//!
//! Each Gram matrix is written as LLᵀ, with as many columns as the face is guessed to have
//! dimensions. Newton's method with exact residuals then finds L to many more digits, and with it
//! the reduced echelon form of its range.

use crate::exact::echelon::{Echelon, Scalar};
use crate::exact::number::{
    approximate_log2, recognise_fraction, to_exact_rational, to_fixed_point,
};
use crate::model::combine_polynomials;
use crate::model::{Block, Program, Rational, iter_float_terms, to_float};
use crate::relaxation::lowering::Relaxation;
use crate::relaxation::rounding::Identity;
use crate::solve::iter_lower_triangle;
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_algebra::exact::dot;
use soscert_linalg::{Matrix, Spectrum, least_squares, norm};
use std::collections::HashMap;

tuning! {
    /// The fractional bits of L. A fraction is recognised only if its denominator has under half as
    /// many.
    bits: i64 = 320,
    /// The method stops this many bits short of those, before the rounding of L matters.
    guard_bits: i64 = 80,
    /// An error counts as at least this, so that an exact solution claims no more bits than L has.
    min_error: f64 = 1e-80,
    /// The echelon form magnifies the error of L by about this many bits.
    lost_bits: i64 = 3,
    /// With fewer correct bits than this, nothing has been gained over the solver's eigenvectors.
    min_accuracy: i64 = 30,
    /// The most entries of the Jacobian, which is dense and is factored at every step.
    max_entries: usize = 150_000,
    /// The most columns of an L that is not square. Wider ones are rarely the only solution of
    /// their rank.
    max_rank: usize = 8,
    /// The most steps. Most of them are for a distant start, since the last few gain many digits
    /// each.
    max_steps: usize = 40,
    /// The method gives up after this many steps that gain little, which suggest a wrong rank.
    max_stalled_steps: usize = 4,
    /// The ridge, as a fraction of the residual. Rotating L changes nothing, so the Jacobian is
    /// singular.
    ridge: f64 = 0.01,
}

/// The highest rank that is worth asking for.
pub const MAX_RANK: usize = TUNING.max_rank;

/// The multipliers, and the rows of each block's L, in units of 2^-bits.
struct Factored {
    multipliers: Vec<BigInt>,
    rows: Vec<Vec<Vec<BigInt>>>,
}

fn fixed_to_rational(value: &BigInt) -> Rational {
    Rational::new_raw(value.clone(), BigInt::from(1) << TUNING.bits)
}

fn fixed_to_float(value: &BigInt) -> f64 {
    to_float(&fixed_to_rational(value))
}

/// A multiple of 2^-bits. Exact fractions would grow to many times the length in an elimination.
#[derive(Clone)]
struct Fixed(BigInt);

impl Scalar for Fixed {
    fn to_double(&self) -> f64 {
        fixed_to_float(&self.0)
    }
    fn is_exactly_zero(&self) -> bool {
        self.0 == BigInt::ZERO
    }
    fn divide_by(&self, divisor: &Self) -> Self {
        Self((&self.0 << TUNING.bits) / &divisor.0)
    }
    fn subtract_product(&mut self, left: &Self, right: &Self) {
        self.0 -= (&left.0 * &right.0) >> TUNING.bits;
    }
}

impl Factored {
    fn iter_unknowns_mut(&mut self) -> impl Iterator<Item = &mut BigInt> {
        self.multipliers.iter_mut().chain(self.rows.iter_mut().flatten().flatten())
    }

    /// What each equation lacks.
    fn compute_residual(&self, identity: &Identity, relaxation: &Relaxation) -> Vec<f64> {
        let entries = self
            .rows
            .iter()
            .flat_map(|rows| iter_lower_triangle(rows.len()).map(|(i, j)| dot(&rows[i], &rows[j])));
        let numerators =
            self.multipliers.iter().map(|value| value << TUNING.bits).chain(entries).collect_vec();
        let residual = identity.compute_residual(&numerators, 2 * TUNING.bits);
        let terms: HashMap<_, _> = iter_float_terms(&residual).collect();
        relaxation
            .monomials
            .iter()
            .map(|monomial| terms.get(monomial).copied().unwrap_or(0.0))
            .collect()
    }

    fn compute_jacobian(&self, relaxation: &Relaxation) -> Matrix {
        let free = self.multipliers.len();
        let positions = relaxation.sdp.iter_gram_entries().collect_vec();
        let mut count = free;
        // For each row of each L, the number of its first unknown, and its entries.
        let mut number = |row: &Vec<BigInt>| {
            count += row.len();
            (count - row.len(), row.iter().map(fixed_to_float).collect_vec())
        };
        let rows =
            self.rows.iter().map(|rows| rows.iter().map(&mut number).collect_vec()).collect_vec();
        let mut jacobian = Matrix::zeros(relaxation.monomials.len(), count);
        for (&value, (equation, column)) in &relaxation.sdp.matrix {
            let Some((block, i, j)) = column.checked_sub(free).map(|entry| positions[entry]) else {
                jacobian[(equation, column)] = value;
                continue;
            };
            for ((first, _), (_, other)) in
                [(i, j), (j, i)].map(|(row, other)| (&rows[block][row], &rows[block][other]))
            {
                other
                    .iter()
                    .enumerate()
                    .for_each(|(k, entry)| jacobian[(equation, first + k)] += value * entry);
            }
        }
        jacobian
    }
}

/// The block on the range of L, if the echelon form of that has fractions too short to be chance at
/// this accuracy.
fn restrict_to_range(block: &Block, rows: &[Vec<BigInt>], accuracy: i64) -> Option<Block> {
    let size = rows.len();
    let rank = rows.first().map_or(0, Vec::len);
    if rank == 0 || rank == size {
        return Some(Block { weight: block.weight.clone(), basis: block.basis[..rank].to_vec() });
    }
    let columns =
        (0..rank).map(|k| rows.iter().map(|row| Fixed(row[k].clone())).collect()).collect();
    let echelon = Some(Echelon::new(columns).rows).filter(|echelon| echelon.len() == rank)?;
    let recognise = |Fixed(entry): &Fixed| recognise_fraction(&fixed_to_rational(entry), accuracy);
    let element = |row: &Vec<Fixed>| {
        Some(combine_polynomials(
            &row.iter().map(recognise).collect::<Option<Vec<_>>>()?,
            &block.basis,
        ))
    };
    let basis = echelon.iter().map(element).collect::<Option<_>>()?;
    Some(Block { weight: block.weight.clone(), basis })
}

/// The blocks on faces of these ranks, near the leading eigenvectors of a solution with these
/// multipliers and spectra.
///
/// A step is slow if it leaves more than the fraction `stall_ratio` of the residual.
pub fn refine_face(
    program: &Program,
    relaxation: &Relaxation,
    multipliers: &[f64],
    spectra: &[Spectrum],
    ranks: &[usize],
    stall_ratio: f64,
) -> Option<Vec<Block>> {
    let factor = |(Spectrum { values, vectors }, &rank): (&Spectrum, &usize)| {
        let kept = || values.iter().enumerate().rev().take(rank);
        (0..values.len())
            .map(|i| {
                kept()
                    .map(|(k, value)| to_fixed_point(vectors[(i, k)] * value.sqrt(), TUNING.bits))
                    .collect()
            })
            .collect()
    };
    let multipliers = multipliers.iter().map(|&value| to_fixed_point(value, TUNING.bits)).collect();
    let mut iterate =
        Factored { multipliers, rows: spectra.iter().zip(ranks).map(factor).collect() };
    let too_wide = ranks
        .iter()
        .zip(&relaxation.sdp.block_sizes)
        .any(|(&rank, &size)| MAX_RANK < rank && rank < size);
    if too_wide
        || relaxation.monomials.len() * iterate.iter_unknowns_mut().count() > TUNING.max_entries
    {
        return None;
    }
    // The solutions form a cone, so one unknown is held still. The last block is the goal's
    // multiplier, if it has one.
    let pinned = iterate.iter_unknowns_mut().count().checked_sub(1)?;
    let identity = Identity::new(program);
    let mut min_residual = f64::INFINITY;
    let mut accuracy = 0;
    let mut stalls = 0;
    for _ in 0..TUNING.max_steps {
        let residual = iterate.compute_residual(&identity, relaxation);
        let mut jacobian = iterate.compute_jacobian(relaxation);
        let size = norm(&residual);
        jacobian.col_as_slice_mut(pinned).fill(0.0);
        let step = least_squares(jacobian.as_ref(), &residual, TUNING.ridge * size)?;
        iterate
            .iter_unknowns_mut()
            .zip(&step)
            .for_each(|(unknown, &change)| *unknown += to_fixed_point(change, TUNING.bits));
        // The error that is left is about the last step at most.
        accuracy =
            -approximate_log2(&to_exact_rational(norm(&step).max(size).max(TUNING.min_error)))
                - TUNING.lost_bits;
        stalls += usize::from(size >= stall_ratio * min_residual);
        min_residual = size.min(min_residual);
        if accuracy >= TUNING.bits - TUNING.guard_bits || stalls == TUNING.max_stalled_steps {
            break;
        }
    }
    let ranges = program
        .blocks
        .iter()
        .zip(&iterate.rows)
        .map(|(block, rows)| restrict_to_range(block, rows, accuracy));
    (accuracy >= TUNING.min_accuracy).then(|| ranges.collect())?
}
