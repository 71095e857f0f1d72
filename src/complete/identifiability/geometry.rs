//! The vectors of one unfolding, in the bases in which each side is isotropic.
//!
//! With such bases a radius does not grow with the correlation of the factors, to first order.

use super::reference::Reference;
use crate::exact::number::{power_of_two, to_exact_rational};
use itertools::Itertools;
use soscert_algebra::exact::over_common_denominator;
use soscert_linalg::{Matrix, norm, product, thin_svd};
use soscert_verifier::format::{Basis, Integer, Integers};
use soscert_verifier::identifiability::{Unfolding, cell_to_position};

tuning! {
    /// The root mean square of the entries of the vectors. The checker's range is then as wide for
    /// their inverses as for themselves.
    entry_size: f64 = 8.0,
    /// The maximum of an entry, below the 4,096 that the checker encloses.
    max_entry: f64 = 4000.0,
    /// The maximum condition number of a side. The vectors are then accurate to the radii's margin.
    max_condition: f64 = 1e8,
    /// This is added to each norm, for the rounding errors of a vector that is nearly zero.
    norm_margin: f64 = 1e-6,
}

/// Each array has the rows first, and then the columns.
pub struct Geometry {
    pub unfolding: Unfolding,
    /// The first cell of each line.
    pub offsets: [Vec<usize>; 2],
    pub vectors: [Vec<Vec<f64>>; 2],
    pub norms: [Vec<f64>; 2],
    /// λ, in the units of the scaled observations.
    pub coupling: f64,
    /// P and Q, for the scaled factors.
    bases: [Matrix; 2],
}

/// Returns the basis that makes the rows of `products` isotropic, unless they are dependent.
fn compute_basis(products: &Matrix) -> Option<Matrix> {
    let (line_count, rank) = products.shape();
    let (_, singular_values, right) =
        (line_count >= rank).then(|| thin_svd(products.as_ref()))??;
    let size = TUNING.entry_size * (line_count as f64).sqrt();
    let size = size.min(TUNING.max_entry);
    (singular_values[0] < TUNING.max_condition * singular_values[rank - 1])
        .then(|| Matrix::from_fn(rank, rank, |i, k| size * right[(k, i)] / singular_values[i]))
}

impl Geometry {
    /// Unfolds `reference` by `row_axes`, unless that matrix has a lower rank than the tensor.
    pub fn new(reference: &Reference, shape: &[usize], row_axes: &[usize]) -> Option<Self> {
        let unfolding = Unfolding::new(shape, row_axes);
        let rank = reference.rank();
        let offsets = [0, 1].map(|side| {
            let lines = 0..unfolding.count_lines(side);
            lines.map(|line| unfolding.get_offset(side, line)).collect_vec()
        });
        let products = [0, 1].map(|side| {
            let positions = offsets[side].iter().map(|&cell| cell_to_position(shape, cell));
            let positions = positions.collect_vec();
            Matrix::from_fn(positions.len(), rank, |line, term| {
                reference.multiply_factors(&positions[line], &unfolding.axes[side], term)
            })
        });
        let bases = [compute_basis(&products[0])?, compute_basis(&products[1])?];
        let vectors = [0, 1].map(|side| {
            let columns = product(bases[side].as_ref(), products[side].transpose());
            (0..columns.ncols()).map(|line| columns.col_as_slice(line).to_vec()).collect_vec()
        });
        let weights = reference.scaled_weights();
        let scaled = Matrix::from_fn(rank, rank, |i, k| bases[1][(i, k)] / weights[k]);
        let coupling = product(scaled.as_ref(), bases[0].transpose()).norm_l2();
        let norms = vectors
            .each_ref()
            .map(|side| side.iter().map(|vector| norm(vector) + TUNING.norm_margin).collect());
        coupling.is_finite().then_some(Self { unfolding, offsets, vectors, norms, coupling, bases })
    }

    /// Returns P and Q for the exact factors of `reference`.
    pub fn to_bases(&self, reference: &Reference) -> [Basis; 2] {
        let rank = reference.rank();
        [0, 1].map(|side| {
            let convert = |(i, term): (usize, usize)| {
                let bits = reference.count_bits(&self.unfolding.axes[side], term);
                to_exact_rational(self.bases[side][(i, term)]) * power_of_two(-bits)
            };
            let entries = itertools::iproduct!(0..rank, 0..rank).map(convert).collect_vec();
            let (numerators, denominator) = over_common_denominator(&entries);
            let rows = numerators.chunks(rank).map(|row| Integers(row.to_vec())).collect();
            Basis { denominator: Integer(denominator), rows }
        })
    }
}
