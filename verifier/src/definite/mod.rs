//! Positive definiteness in integers (SPEC section 3), the one test that every rule rests on.
//!
//! All three implementations subtract a margin from the diagonal and run Cholesky with rounded
//! quotients. What is left over is strictly diagonally dominant. A `false` means "not shown", never
//! "indefinite".

mod medium;
mod narrow;
mod wide;

pub use wide::cholesky;

use crate::cost::Work;
use crate::interval::{Enclosure, Sum};
use crate::{Budget, Checked, exact};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

/// Up to this side, a matrix that machine integers leave undecided is retried with big integers.
const MAX_RETRY_SIDE: usize = 256;

/// Machine integers can test an enclosure whose radii are this many bits below its ceiling.
pub(crate) const RESOLUTION: u32 = 32;

/// The precisions, in bits, at which a matrix of exact integers is tried once machine integers fail.
pub const PRECISIONS: [u64; 5] = [256, 512, 1024, 2048, 4096];

/// Shows that every symmetric matrix in an enclosure is positive definite.
///
/// `add_row(i, row)` adds entries 0 to `i` of row `i` to zeros. `ceiling` is at least the largest
/// diagonal entry; it only sets the scale.
pub fn enclosure_is_definite(
    side: usize,
    ceiling: Enclosure,
    add_row: impl Fn(usize, &mut [Sum]) + Sync,
    budget: &Budget,
) -> Checked<bool> {
    budget.charge(Work::NarrowCholesky { side })?;
    let row = |index: usize| -> Vec<Enclosure> {
        let mut sums = vec![Sum::default(); index + 1];
        add_row(index, &mut sums);
        sums.into_iter().map(Sum::to_enclosure).collect()
    };
    if narrow::is_definite(side, ceiling, &row, budget)? {
        return Ok(true);
    }
    if side > MAX_RETRY_SIDE {
        return Ok(false);
    }
    let parts: Option<Vec<Vec<_>>> =
        (0..side).map(|i| row(i).into_iter().map(Enclosure::to_mid_radius).collect()).collect();
    let Some(parts) = parts else { return Ok(false) };
    let widen = |value: i64| BigInt::from(value) << 64u8;
    let error = widen(parts.iter().flatten().map(|&(_, radius)| radius).max().unwrap_or(0));
    let rows: Vec<Vec<_>> =
        parts.iter().map(|row| row.iter().map(|&(mid, _)| widen(mid)).collect()).collect();
    Ok(cholesky(&rows, &error).is_some())
}

/// Shows that every symmetric matrix of this `side`, with entry (i, j) in `entry(i, j)`, is
/// positive definite.
pub(crate) fn entries_are_definite(
    side: usize,
    entry: impl Fn(usize, usize) -> Sum + Sync,
    budget: &Budget,
) -> Checked<bool> {
    let ceiling =
        (0..side).fold(Enclosure::ZERO, |largest, i| largest.max(entry(i, i).to_enclosure()));
    let add_row = |i: usize, sums: &mut [Sum]| {
        sums.iter_mut().enumerate().for_each(|(j, sum)| *sum = entry(i, j))
    };
    enclosure_is_definite(side, ceiling, add_row, budget)
}

/// Shows that an integer matrix is positive definite. Row `i` holds entries 0 to `i`.
pub fn is_definite(rows: &[Vec<BigInt>], budget: &Budget) -> Checked<bool> {
    let side = rows.len();
    let Some(largest) = rows.iter().flatten().max_by_key(|entry| entry.magnitude()) else {
        return Ok(true);
    };
    if !largest.is_positive() {
        return Ok(false);
    }
    budget.charge(Work::ScaledCholesky { side, words: exact::count_words(largest) })?;
    let scaled =
        |i: usize| rows[i].iter().map(|entry| Enclosure::from_quotient(entry, largest)).collect();
    if narrow::is_definite(side, Enclosure::ONE, &scaled, budget)? {
        return Ok(true);
    }
    budget.charge(Work::MediumCholesky { side })?;
    let shorten = |entry: &BigInt| ((entry << medium::ENTRY_BITS) >> largest.bits()).to_i128();
    let rounded: Option<Vec<_>> =
        rows.iter().map(|row| row.iter().map(shorten).collect()).collect();
    if let Some(rounded) = rounded
        && medium::is_definite(&rounded, budget)?
    {
        return Ok(true);
    }
    for bits in PRECISIONS {
        budget.charge(Work::WideCholesky { side, bits })?;
        let scale = |entry: &BigInt| (entry << bits) >> largest.bits();
        let rounded: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(scale).collect()).collect();
        if cholesky(&rounded, &BigInt::from(1)).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
