//! The Jacobian J of the observed entries in the factors, and its products with vectors.
//!
//! J is taken at the unit vectors, as in the verifier, so weights of very different sizes do not
//! harm its condition. The unknown for slice s of role k and term i has the index
//! `get_offset(k) + s·r + i`.

use super::{Factors, Samples};
use itertools::izip;
use rayon::prelude::*;
use soscert_linalg::add_scaled;
use std::ops::Range;

tuning! {
    /// A chunk has at least this many entries, to amortise its copy of the sums.
    min_chunk_size: usize = 20_000,
    /// The maximum number of chunks. It does not depend on the threads, so that every machine adds
    /// in the same order.
    max_chunks: usize = 8,
}

/// What is added to JᵀJ, which is singular because rescaling a term's vectors changes nothing.
#[derive(Clone, Copy)]
pub enum Gauge {
    /// The verifier's FFᵀ.
    Orthogonal,
    /// This number divided by its term's weight, on the whole diagonal.
    Damped(f64),
}

/// J at some factors.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub samples: &'a Samples,
    pub factors: &'a Factors,
}

/// The product of a row of J with a vector.
#[inline(always)]
pub fn dot_row(offsets: &[usize], derivatives: [&[f64]; 3], vector: &[f64]) -> f64 {
    let part = |role: usize| {
        izip!(&vector[offsets[role]..], derivatives[role])
            .map(|(entry, derivative)| entry * derivative)
            .sum::<f64>()
    };
    (0..offsets.len()).map(part).sum()
}

/// Adds a multiple of a row of J.
#[inline(always)]
pub fn add_row(sums: &mut [f64], scale: f64, offsets: &[usize], derivatives: [&[f64]; 3]) {
    for (&offset, row) in offsets.iter().zip(derivatives) {
        sums[offset..].iter_mut().zip(row).for_each(|(sum, derivative)| *sum += scale * derivative);
    }
}

impl Rows<'_> {
    /// The number of unknowns of the roles before this one.
    pub fn get_offset(&self, role: usize) -> usize {
        self.factors.rank() * self.samples.dims[..role].iter().sum::<usize>()
    }

    pub fn unknown_count(&self) -> usize {
        self.get_offset(self.samples.mode_count())
    }

    /// Calls `visit(entry, the first unknown of each role, the derivatives by role)` for these
    /// observations.
    #[inline]
    pub fn for_each_row(
        &self,
        entries: Range<usize>,
        mut visit: impl FnMut(usize, &[usize], [&[f64]; 3]),
    ) {
        let Self { samples, factors } = self;
        let rank = factors.rank();
        let [n1, n2, _] = samples.dims;
        let mut by_u = vec![0.0; rank];
        let mut by_v = vec![0.0; rank];
        let mut by_w = vec![0.0; rank];
        for (entry, &[a, b, c]) in entries.clone().zip(&samples.positions[entries]) {
            for (du, dv, dw, u, v, w) in izip!(
                &mut by_u,
                &mut by_v,
                &mut by_w,
                factors.row(0, a),
                factors.row(1, b),
                factors.row(2, c)
            ) {
                (*du, *dv, *dw) = (v * w, u * w, u * v);
            }
            visit(
                entry,
                &[a * rank, (n1 + b) * rank, (n1 + n2 + c) * rank][..samples.mode_count()],
                [&by_u, &by_v, &by_w],
            );
        }
    }

    /// The sum of what `add` adds to a vector of this length for each observation.
    pub fn sum_over_rows(
        &self,
        length: usize,
        add: impl Fn(&mut [f64], usize, &[usize], [&[f64]; 3]) + Sync,
    ) -> Vec<f64> {
        let count = self.samples.len();
        let chunk_size = count.div_ceil(TUNING.max_chunks).max(TUNING.min_chunk_size).max(length);
        let part = |chunk_index: usize| {
            let mut sums = vec![0.0; length];
            let entries = chunk_index * chunk_size..count.min((chunk_index + 1) * chunk_size);
            self.for_each_row(entries, |entry, offsets, derivatives| {
                add(&mut sums, entry, offsets, derivatives)
            });
            sums
        };
        let parts: Vec<Vec<f64>> =
            (0..count.div_ceil(chunk_size)).into_par_iter().map(part).collect();
        let total = parts.into_iter().reduce(|mut total, part| {
            add_scaled(&mut total, 1.0, &part);
            total
        });
        total.unwrap_or_else(|| vec![0.0; length])
    }

    pub fn multiply_transpose(&self, entries: &[f64]) -> Vec<f64> {
        self.sum_over_rows(self.unknown_count(), |sums, entry, offsets, derivatives| {
            add_row(sums, entries[entry], offsets, derivatives)
        })
    }
}
