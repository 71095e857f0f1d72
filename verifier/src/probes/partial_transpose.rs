//! The matrix θK, where K = (TᵀT)^Γ, applied by visiting each pair of entries of T that share a
//! slice of x.
//!
//! The entries (a, b, c′) and (a, b′, c) add their product to K at (b, c), (b′, c′). Each product
//! is rounded by itself, and the reversed pair gives the transposed entry, so the rounded matrix K̃
//! is exactly symmetric.

use super::sparse::widen_index;
use super::{FRACTION, inverse_power_of_two};
use crate::exact::{Rational, whole};
use crate::interval::{Enclosure, PRECISION_BITS};
use crate::{Checked, Failure};
use multiversion::multiversion;
use rayon::prelude::*;

/// The number of fractional bits of the entries of T, which must be below 2.
const ENTRY_FRACTION_BITS: u32 = 28;
/// A product of two entries is shifted right by this many bits, so that it fits a 32-bit SIMD
/// multiplication.
const PRODUCT_SHIFT: u32 = 32;
/// The number of fractional bits of a product. With |T| < 2 its error is below two units in the
/// last place.
const PRODUCT_FRACTION_BITS: u32 = 2 * ENTRY_FRACTION_BITS - PRODUCT_SHIFT;
/// A row of K̃ adds up to less than this in absolute value, so its product with 32-bit integers
/// fits 64 bits.
const MAX_ROW_SUM: u128 = 1 << 32;
/// The sums for this many pairs fit a core's cache.
const BLOCK_SIZE: usize = 4096;
/// The bytes of a cache line.
const CACHE_LINE_BYTES: usize = 64;

#[derive(Clone, Copy)]
struct Entry {
    b: u32,
    c: u32,
    value: i32,
}

pub(crate) struct PartialTranspose {
    dims: [usize; 3],
    theta: i64,
    by_x: Vec<Vec<Entry>>,
    /// The number of slices of y in a block.
    height: usize,
    /// The entries of each block with their slice of x, in the order of c.
    blocks: Vec<Vec<(usize, Entry)>>,
    /// At least the distance from θK to the matrix that is applied.
    pub(super) deviation: Rational,
}

/// At least the largest row sum of K, if each entry of T is replaced by its `magnitude`.
///
/// That sum is Σₐ (the total of row b of slice a)·(the total of its column c). Cauchy–Schwarz
/// separates the two.
fn bound_row_sum(
    [_, n2, n3]: [usize; 3],
    by_x: &[Vec<Entry>],
    magnitude: impl Fn(&Entry) -> u128,
) -> u128 {
    let (mut squares, mut totals) = (vec![0u128; n2 + n3], vec![0u128; n2 + n3]);
    let lines = |entry: &Entry| [widen_index(entry.b), n2 + widen_index(entry.c)];
    for slice in by_x {
        slice.iter().for_each(|entry| {
            lines(entry).into_iter().for_each(|line| totals[line] += magnitude(entry))
        });
        for line in slice.iter().flat_map(lines) {
            squares[line] =
                squares[line].saturating_add(std::mem::take(&mut totals[line]).saturating_pow(2));
        }
    }
    squares.into_iter().max().unwrap_or(0)
}

/// Allocates `lanes` zeroed lanes in `buffer`, aligned to a cache line. Lanes that straddle two
/// lines take twice as long.
fn allocate_aligned<T: Copy + Default, const W: usize>(
    buffer: &mut Vec<T>,
    lanes: usize,
) -> &mut [[T; W]] {
    buffer.resize(lanes * W + CACHE_LINE_BYTES, T::default());
    let start = buffer.as_ptr().align_offset(CACHE_LINE_BYTES).min(CACHE_LINE_BYTES);
    buffer[start..][..lanes * W].as_chunks_mut().0
}

/// Adds the rows of K̃Y for one block. `transposed` is Y by columns.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_block<const W: usize>(
    sums: &mut [[i64; W]],
    matrix: &PartialTranspose,
    block: usize,
    transposed: &[[i32; W]],
) {
    let [_, n2, n3] = matrix.dims;
    for (a, first) in &matrix.blocks[block] {
        let sums = &mut sums[widen_index(first.b) % matrix.height * n3..][..n3];
        let column = &transposed[widen_index(first.c) * n2..][..n2];
        for second in &matrix.by_x[*a] {
            let product = i64::from(first.value).wrapping_mul(second.value.into()) >> PRODUCT_SHIFT;
            let (sum, lane) = (&mut sums[widen_index(second.c)], column[widen_index(second.b)]);
            let mut next = *sum;
            for k in 0..W {
                next[k] = next[k].wrapping_add(product.wrapping_mul(lane[k].into()));
            }
            *sum = next;
        }
    }
}

impl PartialTranspose {
    /// Requires 0 ≤ `theta` ≤ 1 and a `tensor` whose values are exact. Returns `None` if an entry
    /// is too large.
    pub fn new(
        dims: [usize; 3],
        positions: &[[usize; 3]],
        tensor: &[Enclosure],
        theta: &Rational,
    ) -> Checked<Option<Self>> {
        match Self::with_row_sum(dims, positions, tensor, theta) {
            Some((_, sum)) if sum >= MAX_ROW_SUM - 1 => Err(Failure::Unprobed(
                "the sums of T are past the limit of its machine integers".into(),
            )),
            result => Ok(result.map(|(matrix, _)| matrix)),
        }
    }

    /// The matrix, and at least the largest sum of absolute values in a row of K̃.
    fn with_row_sum(
        dims: [usize; 3],
        positions: &[[usize; 3]],
        tensor: &[Enclosure],
        theta: &Rational,
    ) -> Option<(Self, u128)> {
        let [n1, n2, n3] = dims;
        let height = (BLOCK_SIZE / n3).min(n2 / (4 * rayon::current_num_threads())).max(1);
        let (mut by_x, mut blocks) = (vec![Vec::new(); n1], vec![Vec::new(); n2.div_ceil(height)]);
        for (&[a, b, c], value) in positions.iter().zip(tensor) {
            let (mid, _) = value
                .to_mid_radius()
                .filter(|&(mid, radius)| mid.abs() < 2 << PRECISION_BITS && radius == 0)?;
            let value = i32::try_from(mid >> (PRECISION_BITS - ENTRY_FRACTION_BITS)).ok()?;
            let entry = Entry { b: u32::try_from(b).ok()?, c: u32::try_from(c).ok()?, value };
            by_x[a].push(entry);
            blocks[b / height].push((a, entry));
        }
        blocks.par_iter_mut().for_each(|block| block.sort_by_key(|(_, entry)| entry.c));
        let count = bound_row_sum(dims, &by_x, |_| 1);
        let max_magnitude_sum =
            bound_row_sum(dims, &by_x, |entry| entry.value.unsigned_abs().into()) >> PRODUCT_SHIFT;
        let (theta, radius) = Enclosure::from(theta).to_mid_radius()?;
        let deviation = (whole(count) * whole(2)
            + whole(MAX_ROW_SUM) * whole(radius) * inverse_power_of_two(PRECISION_BITS))
            * inverse_power_of_two(PRODUCT_FRACTION_BITS);
        Some((
            Self { dims, theta, by_x, height, blocks, deviation },
            max_magnitude_sum.saturating_add(count),
        ))
    }

    /// The number of products in one application.
    pub(super) fn count_products(&self) -> usize {
        self.by_x.iter().map(|slice| slice.len().pow(2)).sum()
    }

    /// Subtracts the product with these vectors, rounded down, from an image with entries below
    /// 2⁶².
    pub(super) fn subtract_product<const W: usize>(
        &self,
        image: &mut [[i64; W]],
        vectors: &[[i32; W]],
    ) -> Option<()> {
        let [_, n2, n3] = self.dims;
        let mut buffer = Vec::new();
        let transposed = allocate_aligned(&mut buffer, n2 * n3);
        transposed
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, lane)| *lane = vectors[index % n2 * n3 + index / n2]);
        image.par_chunks_mut(self.height * n3).enumerate().try_for_each(|(block, image)| {
            let mut buffer = Vec::new();
            let sums = allocate_aligned(&mut buffer, image.len());
            add_block(sums, self, block, transposed);
            for (entry, &sum) in image.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                let scaled = i128::from(sum).wrapping_mul(self.theta.into())
                    >> (PRECISION_BITS + PRODUCT_FRACTION_BITS - FRACTION);
                *entry -= i64::try_from(scaled).ok()?;
            }
            Some(())
        })
    }
}
