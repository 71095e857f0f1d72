//! The normal equations of J by conjugate gradients, which hold nothing larger than r×r for each
//! slice.

use super::jacobian::{Gauge, Rows, add_row, dot_row};
use itertools::izip;
use rayon::prelude::*;
use soscert_linalg::{Cholesky, Matrix, add_scaled, dot, flatten, view};

tuning! {
    /// The maximum number of steps. Equations that need more are too nearly singular to lead to a
    /// proof.
    max_steps: usize = 400,
}

pub struct Conjugate<'a> {
    rows: Rows<'a>,
    /// The gauge's part of the diagonal.
    diagonal: Vec<f64>,
    /// The weight of FFᵀ. It is the observed fraction, which makes it about as large as JᵀJ.
    orthogonal: f64,
    /// The inverse of each slice's diagonal block, which is the preconditioner.
    inverses: Vec<Vec<f64>>,
}

impl<'a> Conjugate<'a> {
    /// Fails if the entries of some slice do not determine its r unknowns.
    pub fn new(rows: Rows<'a>, gauge: Gauge) -> Option<Self> {
        let Rows { samples, factors } = rows;
        let rank = rows.factors.rank();
        let mut diagonal = vec![0.0; rows.unknown_count()];
        let mut orthogonal = 0.0;
        match gauge {
            Gauge::Orthogonal => orthogonal = samples.observed_fraction(),
            Gauge::Damped(damping) => diagonal
                .iter_mut()
                .zip(factors.weights.iter().cycle())
                .for_each(|(entry, weight)| *entry = damping / weight),
        }
        let blocks =
            rows.sum_over_rows(rows.unknown_count() * rank, |blocks, _, offsets, derivatives| {
                for (&offset, row) in offsets.iter().zip(derivatives) {
                    for (column, left) in blocks[offset * rank..].chunks_exact_mut(rank).zip(row) {
                        column.iter_mut().zip(row).for_each(|(sum, right)| *sum += left * right);
                    }
                }
            });
        let invert = |(block, diagonal): (&[f64], &[f64])| {
            let block = Matrix::from_fn(rank, rank, |i, j| {
                view(block, rank)[(i, j)] + f64::from(i == j) * diagonal[i]
            });
            Some(flatten(Cholesky::new(block)?.inverse().as_ref()))
        };
        let inverses = blocks
            .par_chunks(rank * rank)
            .zip(diagonal.par_chunks(rank))
            .map(invert)
            .collect::<Option<_>>()?;
        Some(Self { rows, diagonal, orthogonal, inverses })
    }

    /// Adds the multiple of FFᵀ.
    fn add_orthogonal(&self, image: &mut [f64], vector: &[f64]) {
        let Rows { samples, factors } = self.rows;
        let rank = self.rows.factors.rank();
        for (role, i) in itertools::iproduct!(1..samples.mode_count(), 0..rank) {
            let unknowns =
                || (self.rows.get_offset(role) + i..self.rows.get_offset(role + 1)).step_by(rank);
            for j in if samples.is_matrix() { 0..rank } else { i..i + 1 } {
                let column = || unknowns().zip(factors.rows[role][j..].iter().step_by(rank));
                let projection = self.orthogonal
                    * column().map(|(unknown, entry)| vector[unknown] * entry).sum::<f64>();
                column().for_each(|(unknown, entry)| image[unknown] += projection * entry);
            }
        }
    }

    /// Multiplies by JᵀJ and its gauge, of which FFᵀ only if `gauged`.
    pub fn apply(&self, vector: &[f64], gauged: bool) -> Vec<f64> {
        let mut image = self.rows.sum_over_rows(vector.len(), |sums, _, offsets, derivatives| {
            add_row(sums, dot_row(offsets, derivatives, vector), offsets, derivatives)
        });
        izip!(&mut image, &self.diagonal, vector)
            .for_each(|(sum, diagonal_entry, entry)| *sum += diagonal_entry * entry);
        if gauged && self.orthogonal > 0.0 {
            self.add_orthogonal(&mut image, vector);
        }
        image
    }

    fn precondition(&self, vector: &[f64]) -> Vec<f64> {
        let rank = self.rows.factors.rank();
        let slices = self.inverses.iter().zip(vector.chunks(rank));
        slices
            .flat_map(|(inverse, part)| inverse.chunks(rank).map(move |row| dot(row, part)))
            .collect()
    }

    /// Multiplies `vector` by the inverse, to a relative residual of `accuracy`.
    ///
    /// A vector in the range of Jᵀ needs no FFᵀ, which would slow the steps if the factors are far
    /// from orthogonal.
    pub fn solve(&self, vector: &mut [f64], accuracy: f64, gauged: bool) {
        let mut residual = vector.to_vec();
        vector.fill(0.0);
        let mut direction = self.precondition(&residual);
        let mut residual_square = dot(&residual, &direction);
        let threshold = residual_square * accuracy * accuracy;
        for _ in 0..TUNING.max_steps {
            let image =
                if residual_square > threshold { self.apply(&direction, gauged) } else { break };
            let step_size = residual_square / dot(&direction, &image);
            if !(step_size > 0.0 && step_size.is_finite()) {
                break;
            }
            add_scaled(vector, step_size, &direction);
            add_scaled(&mut residual, -step_size, &image);
            let mut next = self.precondition(&residual);
            let previous = std::mem::replace(&mut residual_square, dot(&residual, &next));
            add_scaled(&mut next, residual_square / previous, &direction);
            direction = next;
        }
    }
}
