//! The normal equations of J, factored. The x unknowns of different slices do not interact, so they
//! are eliminated first.

use super::jacobian::{Gauge, Rows};
use soscert_linalg::{Cholesky, Matrix, add_outer_square, add_product, add_scaled, view, view_mut};

pub struct Schur {
    rank: usize,
    blocks: Vec<Cholesky>,
    /// The coupling of the other unknowns to the x unknowns, times each block's L⁻ᵀ.
    coupling: Matrix,
    schur: Cholesky,
}

impl Schur {
    /// Fails if the equations are singular.
    pub fn new(rows: Rows, gauge: Gauge) -> Option<Self> {
        let Rows { samples, factors } = rows;
        let rank = factors.rank();
        let n2 = samples.dims[1];
        let x_count = rows.get_offset(1);
        let yz_count = rows.unknown_count() - x_count;
        let mut blocks = vec![0.0; x_count * rank];
        let mut coupling = Matrix::zeros(yz_count, x_count);
        let mut schur = Matrix::zeros(yz_count, yz_count);
        rows.for_each_row(0..samples.len(), |_, offsets, derivatives| {
            for (role, &offset) in offsets.iter().enumerate() {
                for (i, &derivative) in derivatives[role].iter().enumerate() {
                    let column = if role == 0 {
                        add_scaled(
                            &mut blocks[(offset + i) * rank..][..rank],
                            derivative,
                            derivatives[0],
                        );
                        coupling.col_as_slice_mut(offset + i)
                    } else {
                        schur.col_as_slice_mut(offset + i - x_count)
                    };
                    for other in role.max(1)..offsets.len() {
                        add_scaled(
                            &mut column[offsets[other] - x_count..][..rank],
                            derivative,
                            derivatives[other],
                        );
                    }
                }
            }
        });
        match gauge {
            Gauge::Damped(damping) => {
                (0..x_count).for_each(|k| {
                    blocks[k * rank + k % rank] += damping / factors.weights[k % rank]
                });
                (0..yz_count).for_each(|k| schur[(k, k)] += damping / factors.weights[k % rank]);
            }
            Gauge::Orthogonal => {
                for (role, i) in itertools::iproduct!(1..samples.mode_count(), 0..rank) {
                    let vectors = factors.matrix(role);
                    let square = soscert_linalg::outer_square(if samples.is_matrix() {
                        vectors
                    } else {
                        vectors.subcols(i, 1)
                    });
                    let unknown = |slice: usize| ((role - 1) * n2 + slice) * rank + i;
                    crate::solve::iter_lower_triangle(square.nrows())
                        .for_each(|(s, t)| schur[(unknown(s), unknown(t))] += square[(s, t)]);
                }
            }
        }
        let blocks: Vec<Cholesky> = blocks
            .chunks(rank * rank)
            .map(|block| Cholesky::new(view(block, rank).to_owned()))
            .collect::<Option<_>>()?;
        for (a, block) in blocks.iter().enumerate() {
            block.solve_lower(coupling.subcols_mut(a * rank, rank).transpose_mut());
        }
        add_outer_square(schur.as_mut(), -1.0, coupling.as_ref());
        Some(Self { rank, blocks, coupling, schur: Cholesky::new(schur)? })
    }

    /// Multiplies by the inverse of JᵀJ and its gauge.
    pub fn solve(&self, vector: &mut [f64]) {
        let rank = self.rank;
        let yz_count = self.coupling.nrows();
        let (x, others) = vector.split_at_mut(self.coupling.ncols());
        self.blocks
            .iter()
            .zip(x.chunks_mut(rank))
            .for_each(|(block, part)| block.solve_lower(view_mut(part, rank)));
        add_product(view_mut(others, yz_count), -1.0, self.coupling.as_ref(), view(x, x.len()));
        self.schur.solve(view_mut(others, yz_count));
        add_product(
            view_mut(x, self.coupling.ncols()),
            -1.0,
            self.coupling.transpose(),
            view(others, yz_count),
        );
        self.blocks
            .iter()
            .zip(x.chunks_mut(rank))
            .for_each(|(block, part)| block.solve_upper(view_mut(part, rank)));
    }
}
