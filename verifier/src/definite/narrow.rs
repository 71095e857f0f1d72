//! The definiteness test on machine integers: blocked, threaded and vectorised.
//!
//! Entries are scaled below 2⁶⁰, and a row of L is abandoned as soon as its squares reach its
//! diagonal entry. By Cauchy–Schwarz every partial inner product of two rows is then below 2⁶⁰, so
//! the wrapping sums are exact, and the verdict depends on neither the order of summation, the
//! processor nor the number of threads.

use crate::interval::Enclosure;
use crate::{Budget, Checked};
use multiversion::multiversion;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// The number of rows in a panel.
const PANEL_HEIGHT: usize = 16;
/// Scaled entries are below this.
const RANGE: i64 = 1 << 60;
/// The maximum error of a scaled entry. A division's remainder is no larger.
const MAX_ERROR: i64 = 1 << 29;

/// Sixteen rows of L from column `start`, before which they are zero.
struct Panel {
    start: usize,
    rows: [Vec<i32>; PANEL_HEIGHT],
}

impl Panel {
    fn slice_columns(&self, range: &Range<usize>) -> [&[i32]; PANEL_HEIGHT] {
        self.rows.each_ref().map(|row| &row[range.start - self.start..range.end - self.start])
    }
}

/// A panel whose factorisation is incomplete.
struct PartialPanel {
    panel: Panel,
    /// The same rows of A, from column 0.
    entries: [Vec<i64>; PANEL_HEIGHT],
    /// For each row, its diagonal entry less the margin and the squares so far.
    pivots: [i64; PANEL_HEIGHT],
}

type Rows<'a> = dyn Fn(usize) -> Vec<Enclosure> + Sync + 'a;

pub(super) fn is_definite(
    side: usize,
    ceiling: Enclosure,
    row: &Rows,
    budget: &Budget,
) -> Checked<bool> {
    let is_factored = factor_panels(side, ceiling, row, budget).is_some();
    // A factorisation that the monitor stopped is declined, and not rejected.
    if is_factored { Ok(true) } else { budget.poll_monitor(0).map(|()| false) }
}

fn factor_panels(
    side: usize,
    ceiling: Enclosure,
    row: &Rows,
    budget: &Budget,
) -> Option<Vec<Panel>> {
    let (mid, radius) = ceiling.to_mid_radius()?;
    let scale = (RANGE / (mid.abs() + radius + MAX_ERROR)).clamp(1, 1 << 14);
    let margin =
        i64::try_from(side).ok()?.checked_mul(2 * MAX_ERROR).filter(|&margin| margin < RANGE)?;
    let panel_count = side.div_ceil(PANEL_HEIGHT);
    // A thread takes several panels at once, so that a finished panel is read from memory once for
    // all of them.
    let panels_per_thread = (panel_count / 96).clamp(1, 4);
    let mut factored: Vec<Panel> = Vec::new();
    while factored.len() < panel_count {
        budget.poll_monitor(0).ok()?;
        let first = factored.len();
        let batch: Vec<usize> = (first
            ..panel_count.min(first + panels_per_thread * rayon::current_num_threads()))
            .collect();
        let advance = |indices: &[usize]| {
            let partial =
                indices.iter().map(|&index| PartialPanel::new(index, side, scale, margin, row));
            let mut partial: Vec<PartialPanel> = partial.collect::<Option<_>>()?;
            for (index, earlier) in factored.iter().enumerate() {
                partial
                    .iter_mut()
                    .try_for_each(|partial| partial.eliminate(index, Some(earlier)))?;
            }
            Some(partial)
        };
        let advanced: Vec<Vec<PartialPanel>> =
            batch.par_chunks(panels_per_thread).map(advance).collect::<Option<_>>()?;
        for mut partial in advanced.into_iter().flatten() {
            for (index, earlier) in factored.iter().enumerate().skip(first) {
                partial.eliminate(index, Some(earlier))?;
            }
            partial.eliminate(factored.len(), None)?;
            factored.push(partial.panel);
        }
    }
    Some(factored)
}

impl PartialPanel {
    /// Reads panel `index`. Past its last row the matrix is padded with a multiple of the identity.
    fn new(index: usize, side: usize, scale: i64, margin: i64, row: &Rows) -> Option<Self> {
        let first = index * PANEL_HEIGHT;
        let mut entries = from_fn(|_| vec![0; first + PANEL_HEIGHT]);
        let (mut pivots, mut start) = ([1; PANEL_HEIGHT], first);
        for (i, entries) in entries.iter_mut().enumerate().take(side - first) {
            for (entry, enclosure) in entries.iter_mut().zip(row(first + i)) {
                let (mid, radius) = enclosure.to_mid_radius()?;
                radius.checked_mul(scale).filter(|&error| error <= MAX_ERROR)?;
                *entry =
                    mid.checked_mul(scale).filter(|entry| (1 - RANGE..RANGE).contains(entry))?;
            }
            pivots[i] = entries[first + i] - margin;
            start = start.min(
                entries.iter().take_while(|&&entry| entry == 0).count() / PANEL_HEIGHT
                    * PANEL_HEIGHT,
            );
        }
        Some(Self {
            panel: Panel { start, rows: from_fn(|_| vec![0; first + PANEL_HEIGHT - start]) },
            entries,
            pivots,
        })
    }

    /// Computes the columns that correspond to panel `index`, which is `earlier` or, if that is
    /// `None`, this panel.
    fn eliminate(&mut self, index: usize, earlier: Option<&Panel>) -> Option<()> {
        let block = index * PANEL_HEIGHT..(index + 1) * PANEL_HEIGHT;
        let Some(offset) = block.start.checked_sub(self.panel.start) else { return Some(()) };
        let pivot_panel = earlier.unwrap_or(&self.panel);
        let shared = pivot_panel.start.max(self.panel.start)..block.start;
        let sums = compute_inner_products(
            self.panel.slice_columns(&shared),
            pivot_panel.slice_columns(&shared),
        );
        let mut triangle = pivot_panel
            .slice_columns(&block)
            .map(|row| from_fn::<_, PANEL_HEIGHT, _>(|j| i64::from(row[j])));
        let mut factor_block = [[0i64; PANEL_HEIGHT]; PANEL_HEIGHT];
        for j in 0..PANEL_HEIGHT {
            if earlier.is_none() {
                factor_block[j][j] = self.pivots[j].checked_isqrt().filter(|&root| root > 0)?;
                triangle[j] = factor_block[j];
            }
            for i in if earlier.is_none() { j + 1 } else { 0 }..PANEL_HEIGHT {
                let inner_product = (0..j).fold(sums[j][i], |sum, k| {
                    sum.wrapping_add(factor_block[i][k].wrapping_mul(triangle[j][k]))
                });
                let divisor = triangle[j][j];
                factor_block[i][j] = (self.entries[i][block.start + j] - inner_product
                    + divisor / 2)
                    .div_euclid(divisor);
                self.pivots[i] = self.pivots[i]
                    .checked_sub(factor_block[i][j].checked_pow(2)?)
                    .filter(|&pivot| pivot > 0)?;
            }
        }
        for (row, factor_block) in self.panel.rows.iter_mut().zip(factor_block) {
            for (entry, factor_block) in row[offset..].iter_mut().zip(factor_block) {
                *entry = i32::try_from(factor_block).ok()?;
            }
        }
        Some(())
    }
}

/// Entry `[j][i]` is the inner product of `own[i]` and `facing[j]`. All rows have one length.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn compute_inner_products(
    left_rows: [&[i32]; PANEL_HEIGHT],
    right_rows: [&[i32]; PANEL_HEIGHT],
) -> [[i64; PANEL_HEIGHT]; PANEL_HEIGHT] {
    let mut products = [[0; PANEL_HEIGHT]; PANEL_HEIGHT];
    for (right_rows, products) in
        right_rows.as_chunks().0.iter().zip(products.as_chunks_mut::<4>().0)
    {
        for (block_index, left_rows) in left_rows.as_chunks().0.iter().enumerate() {
            // With no index to check inside it, the compiler vectorises this loop over the columns.
            let mut sums = [[0i64; 4]; 4];
            for (left_rows, right_rows) in zip_four_rows(left_rows).zip(zip_four_rows(right_rows)) {
                sums = from_fn(|j| {
                    from_fn(|i| sums[j][i].wrapping_add(left_rows[i].wrapping_mul(right_rows[j])))
                });
            }
            products
                .iter_mut()
                .zip(sums)
                .for_each(|(row, sums)| row[4 * block_index..][..4].copy_from_slice(&sums));
        }
    }
    products
}

#[inline(always)]
fn zip_four_rows(rows: &[&[i32]; 4]) -> impl Iterator<Item = [i64; 4]> {
    let columns = rows[0].iter().zip(rows[1]).zip(rows[2]).zip(rows[3]);
    columns.map(|(((&a, &b), &c), &d)| [a.into(), b.into(), c.into(), d.into()])
}
