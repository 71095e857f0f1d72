//! Sums of rank-one terms along any number of axes, and the least-squares problem of one slice's
//! row.

use super::entries::Entries;
use crate::control::{Random, sample_gaussian};
use itertools::Itertools;
use multiversion::multiversion;
use rayon::prelude::*;
use soscert_linalg::{Matrix, add_outer_square, add_scaled, solve_in_place, view};

tuning! {
    /// A slice's entries are gathered this many at a time, which stay in the cache.
    block: usize = 192,
    /// The minimum number of operations for each parallel task.
    min_parallel_work: usize = 100_000,
    /// The normal equations gain this fraction of their diagonal, so that they are never singular.
    ridge: f64 = 1e-13,
}

/// The tensor Σᵢ ⊗ₖ (column i of factor k).
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Terms {
    pub rank: usize,
    /// Each axis's factor, stored by rows.
    pub factors: Vec<Vec<f64>>,
}

/// A normal prior on the rows of one factor.
pub struct Prior {
    pub precision: Matrix,
    /// The precision times the mean.
    pub weighted_mean: Vec<f64>,
}

impl Terms {
    /// Random terms whose sum has entries of about this size.
    pub fn random(lengths: &[usize], rank: usize, size: f64, random: &mut Random) -> Self {
        let each = (size / (rank as f64).sqrt()).powf((lengths.len() as f64).recip());
        let factor = |&length: &usize| {
            sample_gaussian(random, length * rank).into_iter().map(|entry| each * entry).collect()
        };
        Self { rank, factors: lengths.iter().map(factor).collect() }
    }

    #[inline]
    pub fn row(&self, axis: usize, slice: u32) -> &[f64] {
        &self.factors[axis][slice as usize * self.rank..][..self.rank]
    }

    /// The entry at `index`.
    #[inline]
    pub fn entry(&self, index: &[u32]) -> f64 {
        compute_entry(self, index)
    }

    /// The observed values less this tensor's.
    pub fn compute_residual(&self, entries: &Entries) -> Vec<f64> {
        let numbers = (0..entries.len())
            .into_par_iter()
            .with_min_len(TUNING.min_parallel_work / (self.rank + 1));
        numbers.map(|entry| entries.values[entry] - self.entry(entries.index(entry))).collect()
    }

    /// One column of one factor.
    pub fn column(&self, axis: usize, term: usize) -> impl Iterator<Item = f64> {
        self.factors[axis].iter().skip(term).step_by(self.rank).copied()
    }

    /// Gives each term the same mean square along every axis. Returns the terms' root mean squares.
    pub fn balance_factors(&mut self) -> Vec<f64> {
        let rank = self.rank;
        let order = self.factors.len();
        let size = |axis: usize, term: usize| {
            let squares: f64 = self.column(axis, term).map(|entry| entry * entry).sum();
            (squares * rank as f64 / self.factors[axis].len() as f64).sqrt().max(1e-18)
        };
        let sizes = (0..rank)
            .map(|term| (0..order).map(|axis| size(axis, term)).collect_vec())
            .collect_vec();
        let products = sizes.iter().map(|sizes| sizes.iter().product::<f64>()).collect_vec();
        for (axis, factor) in self.factors.iter_mut().enumerate() {
            let scale =
                |term: usize| products[term].powf((order as f64).recip()) / sizes[term][axis];
            let scales = (0..rank).map(scale).collect_vec();
            factor.iter_mut().zip(scales.iter().cycle()).for_each(|(entry, scale)| *entry *= scale);
        }
        products
    }

    /// Keeps the terms with these numbers, in this order.
    pub fn select(&mut self, terms: &[usize]) {
        for factor in &mut self.factors {
            *factor = factor
                .chunks(self.rank)
                .flat_map(|row| terms.iter().map(|&term| row[term]))
                .collect();
        }
        self.rank = terms.len();
    }

    /// Replaces each row of one factor by its posterior mean, plus `draws` times a root of its
    /// posterior covariance.
    ///
    /// `roots` holds the root of each entry's precision. `draws` holds one number for each in the
    /// factor, or none.
    pub fn refit_factor(
        &mut self,
        entries: &Entries,
        axis: usize,
        roots: &[f64],
        prior: &Prior,
        draws: &[f64],
    ) {
        let rank = self.rank;
        let mut rows = vec![0.0; self.factors[axis].len()];
        let solve = |(design, normal): &mut (Vec<f64>, Matrix),
                     (slice, row): (usize, &mut [f64])| {
            // One product gives the normal equations, and in its last row their right-hand side.
            normal.fill(0.0);
            normal.submatrix_mut(0, 0, rank, rank).copy_from(&prior.precision);
            for block in entries.slices[axis][slice].chunks(TUNING.block) {
                design.resize(block.len() * (rank + 1), 0.0);
                gather_design_rows(self, entries, axis, block, roots, design);
                add_outer_square(normal.as_mut(), 1.0, view(design, rank + 1));
            }
            (0..rank).for_each(|i| row[i] = prior.weighted_mean[i] + normal[(rank, i)]);
            (0..rank).for_each(|i| normal[(i, i)] *= 1.0 + TUNING.ridge);
            if solve_in_place(normal.submatrix_mut(0, 0, rank, rank), row).is_none() {
                return row.copy_from_slice(self.row(axis, slice as u32));
            }
            let Some(draws) = draws.get(slice * rank..(slice + 1) * rank) else { return };
            // The lower triangle is now the Cholesky factor L, and L⁻ᵀ is a root of the covariance.
            draws.clone_into(design);
            for i in (0..rank).rev() {
                let column = normal.col_as_slice(i);
                let known: f64 = column[i + 1..]
                    .iter()
                    .zip(&design[i + 1..])
                    .map(|(left, right)| left * right)
                    .sum();
                design[i] = (design[i] - known) / column[i];
            }
            add_scaled(row, 1.0, design);
        };
        let per_slice = (entries.len() / entries.lengths[axis] + rank) * rank * (rank + 1);
        let slices = rows
            .par_chunks_mut(rank)
            .enumerate()
            .with_min_len(TUNING.min_parallel_work / per_slice);
        slices.for_each_init(|| (Vec::new(), Matrix::zeros(rank + 1, rank + 1)), solve);
        self.factors[axis] = rows;
    }
}

/// The numbers that are multiplied at once.
const LANES: usize = 8;

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn compute_entry(terms: &Terms, index: &[u32]) -> f64 {
    let mut sums = [0.0; LANES];
    for first in (0..terms.rank).step_by(LANES) {
        // Lanes past the rank start from 0, so they may read on into the next row.
        let mut products: [f64; LANES] =
            std::array::from_fn(|k| if first + k < terms.rank { 1.0 } else { 0.0 });
        for (factor, &slice) in terms.factors.iter().zip(index) {
            let rest = &factor[slice as usize * terms.rank + first..];
            let lanes = rest.first_chunk::<LANES>().copied();
            let lanes = lanes
                .unwrap_or_else(|| std::array::from_fn(|k| rest.get(k).copied().unwrap_or(0.0)));
            products = std::array::from_fn(|k| products[k] * lanes[k]);
        }
        sums = std::array::from_fn(|k| sums[k] + products[k]);
    }
    sums.iter().sum()
}

/// Writes each entry's weighted products of the other axes' rows, followed by its weighted value.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn gather_design_rows(
    terms: &Terms,
    entries: &Entries,
    axis: usize,
    block: &[u32],
    roots: &[f64],
    design: &mut [f64],
) {
    let rank = terms.rank;
    let order = entries.order();
    let [one, two] = [1, 2].map(|step| (axis + step) % order);
    for (column, &entry) in design.chunks_exact_mut(rank + 1).zip(block) {
        let index = entries.index(entry as usize);
        let root = roots[entry as usize];
        column[rank] = root * entries.values[entry as usize];
        let first = terms.row(one, index[one]);
        if order == 2 {
            column.iter_mut().zip(first).for_each(|(product, first)| *product = root * first);
            continue;
        }
        let second = terms.row(two, index[two]);
        let starts = (0..rank / LANES)
            .map(|lane| lane * LANES)
            .chain(rank.checked_sub(LANES).filter(|_| !rank.is_multiple_of(LANES)));
        for start in starts {
            let (first, second) = (&first[start..start + LANES], &second[start..start + LANES]);
            let products: [f64; LANES] = std::array::from_fn(|k| root * first[k] * second[k]);
            column[start..start + LANES].copy_from_slice(&products);
        }
        if rank < LANES {
            (0..rank).for_each(|k| column[k] = root * first[k] * second[k]);
        }
        for other in (3..order).map(|step| (axis + step) % order) {
            column
                .iter_mut()
                .zip(terms.row(other, index[other]))
                .for_each(|(product, entry)| *product *= entry);
        }
    }
}
