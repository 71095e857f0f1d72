//! Terms of a folded tensor, as terms with one vector for each of the user's axes.

use super::fit::Factors;
use crate::exact::number::{power_of_two, to_exact_rational, to_fixed_point};
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_linalg::{Matrix, norm, thin_svd};
use soscert_verifier::format::{Role, Term};

/// A singular value below this fraction of the greatest is rounding error.
const NEGLIGIBLE: f64 = 1e-12;
/// Two entries of a unit vector that differ by less than this fraction are taken to be equal.
const TIED: f64 = 1e-6;

/// A weight, and for some axes the nonzero part of a unit vector: indices with their values.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Product {
    pub weight: f64,
    pub vectors: Vec<(usize, Vec<(usize, f64)>)>,
}

impl Product {
    /// Sorts `products` by descending weight and makes the largest entry of each vector positive.
    /// The first vector that is longer than 1 absorbs the sign.
    pub fn canonicalise(mut products: Vec<Self>) -> Vec<Self> {
        products.sort_by(|first, second| second.weight.total_cmp(&first.weight));
        for Self { vectors, .. } in &mut products {
            vectors.sort_by_key(|(axis, entries)| (entries.len() < 2, *axis));
            let Some(((_, first), others)) = vectors.split_first_mut() else { continue };
            for (_, entries) in others {
                // Of entries that are equal up to rounding, the first decides.
                let largest = entries.iter().fold(0.0, |largest, entry| entry.1.abs().max(largest));
                if entries
                    .iter()
                    .find(|entry| entry.1.abs() >= largest * (1.0 - TIED))
                    .is_some_and(|entry| entry.1 < 0.0)
                {
                    entries.iter_mut().chain(first.iter_mut()).for_each(|entry| entry.1 = -entry.1);
                }
            }
        }
        products
    }
}

/// A vector on some slices of these axes, as a sum of outer products. One singular value
/// decomposition splits off each axis.
fn split_vector(axes: &[usize], shape: &[usize], slices: &[usize], values: &[f64]) -> Vec<Product> {
    let [ref leading_axes @ .., last] = *axes else { return Vec::new() };
    if leading_axes.is_empty() {
        let weight = norm(values);
        let vector =
            slices.iter().zip(values).map(|(&index, value)| (index, value / weight)).collect();
        return vec![Product { weight, vectors: vec![(last, vector)] }];
    }
    let rows = slices.iter().map(|slice| slice / shape[last]).dedup().collect_vec();
    let columns =
        slices.iter().map(|slice| slice % shape[last]).sorted_unstable().dedup().collect_vec();
    let mut matrix = Matrix::zeros(rows.len(), columns.len());
    for (slice, &value) in slices.iter().zip(values) {
        let row = rows.partition_point(|&row| row < slice / shape[last]);
        matrix[(row, columns.partition_point(|&column| column < slice % shape[last]))] = value;
    }
    let Some((left, singular_values, right)) = thin_svd(matrix.as_ref()) else { return Vec::new() };
    let mut products = Vec::new();
    for k in (0..singular_values.len())
        .filter(|&k| singular_values[k] > NEGLIGIBLE * norm(&singular_values))
    {
        for mut product in split_vector(leading_axes, shape, &rows, left.col_as_slice(k)) {
            product.weight *= singular_values[k];
            product.vectors.push((
                last,
                columns.iter().copied().zip(right.col_as_slice(k).iter().copied()).collect(),
            ));
            products.push(product);
        }
    }
    products
}

/// Returns `factors` as terms along the axes of `shape`. A term that has rank one along every axis
/// stays one term.
pub fn unfold_factors(
    factors: &Factors,
    shape: &[usize],
    roles: &[Role; 3],
    slices: &[Vec<usize>; 3],
) -> Vec<Product> {
    let unfolded = |(weight, vectors): (f64, [Vec<f64>; 3])| {
        let [x, y, z] = [0, 1, 2]
            .map(|role| split_vector(roles[role].axes(), shape, &slices[role], &vectors[role]));
        let join = |(x, y, z): (&Product, &Product, &Product)| Product {
            weight: weight * x.weight * y.weight * z.weight,
            vectors: [x, y, z].iter().flat_map(|part| part.vectors.clone()).collect(),
        };
        itertools::iproduct!(&x, &y, &z).map(join).collect_vec()
    };
    factors.terms().flat_map(unfolded).collect()
}

/// Returns exact terms near `factors` that have rank one along every axis, with `bits` bits in each
/// vector.
///
/// `extents` gives the lengths of each role's axes, and the factors are multiplied by 2 to the
/// power `exponent`.
pub fn round_to_terms(
    factors: &Factors,
    extents: &[Vec<usize>; 3],
    bits: i64,
    exponent: i64,
) -> Vec<Term> {
    let mut terms = factors.to_terms(bits, exponent);
    for (role, shape) in extents.iter().enumerate().filter(|(_, shape)| shape.len() > 1) {
        let axes = (0..shape.len()).collect_vec();
        let slices = (0..factors.dims[role]).collect_vec();
        for (i, term) in terms.iter_mut().enumerate() {
            let products = split_vector(&axes, shape, &slices, &factors.vector(role, i));
            let Some(Product { weight, vectors }) = products.first() else { continue };
            let outer = |left: Vec<BigInt>, (_, right): &(usize, Vec<(usize, f64)>)| {
                itertools::iproduct!(&left, right)
                    .map(|(left, &(_, right))| left * to_fixed_point(right, bits))
                    .collect()
            };
            term.vectors[role].0 = vectors.iter().fold(vec![BigInt::from(1)], outer);
            term.weight.0 *=
                to_exact_rational(*weight) * power_of_two(bits - bits * shape.len() as i64);
        }
    }
    terms
}
