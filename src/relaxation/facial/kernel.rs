//! Guessing the rational subspace behind a numerical kernel.

use crate::exact::echelon::{Echelon, orthogonal_complement};
use crate::exact::number::{find_convergent, to_exact_rational};
use crate::model::{Rational, to_float, whole};
use num_traits::ToPrimitive;
use soscert_linalg::{View, add_scaled, dot, norm};

tuning! {
    /// Fractions are believed if their squared denominators times their error is below this. Chance
    /// gives about 1.
    coincidence: f64 = 0.02,
    /// The accuracy of the eigenvectors is unknown, so each of these is supposed in turn.
    tolerances: [f64; 6] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8],
    /// An error counts as at least this, so that a long fraction is not believed for matching a
    /// double exactly.
    min_error: f64 = 1e-13,
    /// Lattice reduction tells true relations from chance ones only up to about this dimension.
    max_lattice_dimension: usize = 36,
    /// The weights on orthogonality. The best is near the inverse of the kernel's error, which is
    /// unknown.
    lattice_weights: [f64; 4] = [1e2, 1e3, 1e4, 1e6],
    /// A relation's weighted error is below this times the root of its length. By chance the two
    /// parts are alike.
    relation_error: f64 = 0.02,
    /// The δ of Lovász's condition. Nearer to 1 it gives shorter vectors, for more swaps.
    lovasz: f64 = 0.9,
    /// The most steps, times the squared dimension, because rounding errors can make the reduction
    /// cycle.
    lattice_steps: usize = 100,
}

/// A basis of the complement of the columns' span, if the reduced echelon form of that span has
/// short fractions.
pub fn recognise_by_fractions(kernel: View) -> Option<Vec<Vec<Rational>>> {
    let echelon =
        Echelon::new(kernel.col_iter().map(|column| column.iter().copied().collect()).collect())
            .rows;
    let within = |tolerance: f64| {
        let mut max_denominator = 1.0;
        let mut error = TUNING.min_error;
        let mut entry = |value: f64| {
            let found = if (value - value.round()).abs() < tolerance {
                whole(value.round() as i64)
            } else {
                find_convergent(&to_exact_rational(value), &to_exact_rational(tolerance))
            };
            max_denominator = found.denom().to_f64()?.max(max_denominator);
            error = (to_float(&found) - value).abs().max(error);
            (max_denominator * max_denominator * error < TUNING.coincidence).then_some(found)
        };
        echelon
            .iter()
            .map(|row| row.iter().map(|&value| entry(value)).collect())
            .collect::<Option<Vec<Vec<_>>>>()
    };
    Some(orthogonal_complement(TUNING.tolerances.into_iter().find_map(within)?, kernel.nrows()))
}

/// The short integer vectors that are orthogonal to the columns.
///
/// A rational Gram matrix that has an irrational vector in its kernel has the conjugates there too,
/// so its range is spanned by such vectors even when they are fewer than the numerical kernel
/// suggests.
pub fn recognise_by_lattice(kernel: View) -> Option<Vec<Vec<Rational>>> {
    let (dimension, count) = kernel.shape();
    let relations = |weight: f64| -> Vec<Vec<f64>> {
        let row = |i: usize| {
            (0..dimension)
                .map(|j| f64::from(i == j))
                .chain((0..count).map(|k| weight * kernel[(i, k)]))
                .collect()
        };
        let reduced = reduce_lattice((0..dimension).map(row).collect());
        let holds = |vector: &Vec<f64>| {
            norm(&vector[dimension..]) < TUNING.relation_error * norm(&vector[..dimension]).sqrt()
        };
        reduced.into_iter().filter(holds).collect()
    };
    let weights =
        TUNING.lattice_weights.into_iter().filter(|_| dimension <= TUNING.max_lattice_dimension);
    let found = weights.map(relations).max_by_key(Vec::len)?;
    let exact =
        |vector: &Vec<f64>| vector[..dimension].iter().map(|&entry| whole(entry as i64)).collect();
    // The complement of the complement is the same space, with a sparse basis.
    (found.len() < dimension).then(|| {
        orthogonal_complement(
            orthogonal_complement(found.iter().map(exact).collect(), dimension),
            dimension,
        )
    })
}

/// The algorithm of Lenstra, Lenstra and Lovász, in floating point.
fn reduce_lattice(mut basis: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let mut orthogonal: Vec<Vec<f64>> = Vec::new();
    for _ in 0..TUNING.lattice_steps * basis.len() * basis.len() {
        let k = orthogonal.len();
        let Some((vector, earlier)) = basis.get_mut(..=k).and_then(<[_]>::split_last_mut) else {
            break;
        };
        for (earlier, direction) in earlier.iter().zip(&orthogonal).rev() {
            let multiple = (dot(vector, direction) / dot(direction, direction)).round();
            add_scaled(vector, -multiple, earlier);
        }
        let mut rest = vector.clone();
        let mut last_coefficient = 0.0;
        for direction in &orthogonal {
            last_coefficient = dot(&rest, direction) / dot(direction, direction);
            add_scaled(&mut rest, -last_coefficient, direction);
        }
        let min_ratio = TUNING.lovasz - last_coefficient * last_coefficient;
        if orthogonal.last().is_some_and(|last| dot(&rest, &rest) < min_ratio * dot(last, last)) {
            basis.swap(k - 1, k);
            orthogonal.pop();
        } else {
            orthogonal.push(rest);
        }
    }
    basis
}
