//! A fit with redundant terms, as a small core in bases that make each axis isotropic.
//!
//! Correlated terms are nearly orthogonal in such a core, so it is easy to fit with the right
//! number of terms where the data are not.

use super::{Factors, Samples};
use itertools::{Itertools, iproduct};
use soscert_linalg::{Matrix, normalise, product, thin_svd, view};

/// The leading part of the higher-order singular value decomposition of a fit.
pub struct Core {
    /// Every entry of the core, scaled to norm 1.
    pub samples: Samples,
    /// The multilinear rank: that at which the singular values of the longest axis fall most.
    pub rank: usize,
    scale: f64,
    /// For each role, the singular vectors times their values.
    bases: [Matrix; 3],
}

/// Returns the left singular vectors and the singular values of `fit`, unfolded along `role`.
fn decompose_unfolding(fit: &Factors, role: usize) -> Option<(Matrix, Vec<f64>)> {
    let [first, second] = [1, 2].map(|shift| {
        let other = fit.matrix((role + shift) % 3);
        product(other.transpose(), other)
    });
    let rank = fit.rank();
    let gram = Matrix::from_fn(rank, rank, |i, j| {
        fit.weights[i] * fit.weights[j] * first[(i, j)] * second[(i, j)]
    });
    let (vectors, values, _) = thin_svd(gram.as_ref())?;
    let root = Matrix::from_fn(rank, rank, |i, j| vectors[(i, j)] * values[j].sqrt());
    let (left, values, _) = thin_svd(product(fit.matrix(role), root.as_ref()).as_ref())?;
    Some((left, values))
}

impl Core {
    /// Compresses a `fit` with three roles, unless no lower multilinear rank is evident.
    pub fn new(fit: &Factors) -> Option<Self> {
        let [x, y, z] = [0, 1, 2].map(|role| decompose_unfolding(fit, role));
        let unfoldings = [x?, y?, z?];
        let ratios = unfoldings[0].1.iter().tuple_windows().map(|(upper, lower)| upper / lower);
        let rank = 1 + ratios.filter(|ratio| !ratio.is_nan()).position_max_by(f64::total_cmp)?;
        let dims = unfoldings.each_ref().map(|(_, values)| rank.min(values.len()));
        let scale_vectors = |role: usize, power: i32| {
            let (left, values) = &unfoldings[role];
            Matrix::from_fn(left.nrows(), dims[role], |i, k| left[(i, k)] * values[k].powi(power))
        };
        let [a, b, c] =
            [0, 1, 2].map(|role| product(scale_vectors(role, -1).transpose(), fit.matrix(role)));
        let positions = iproduct!(0..dims[0], 0..dims[1], 0..dims[2]).map(<[usize; 3]>::from);
        let positions = positions.collect_vec();
        let compute_entry = |&[i, j, k]: &[usize; 3]| -> f64 {
            (0..fit.rank()).map(|t| fit.weights[t] * a[(i, t)] * b[(j, t)] * c[(k, t)]).sum()
        };
        let mut values = positions.iter().map(compute_entry).collect_vec();
        let scale = normalise(&mut values);
        scale.is_normal().then(|| Self {
            samples: Samples::from_parts(dims, positions, values, 0),
            rank,
            scale,
            bases: [0, 1, 2].map(|role| scale_vectors(role, 1)),
        })
    }

    /// Returns a `fit` of the core as one of the data.
    pub fn expand_fit(&self, fit: &Factors) -> Factors {
        let expand_vector = |role: usize, vector: &[f64]| {
            product(self.bases[role].as_ref(), view(vector, vector.len())).col_as_slice(0).to_vec()
        };
        let expand_term = |(weight, vectors): (f64, [Vec<f64>; 3])| {
            (self.scale * weight, [0, 1, 2].map(|role| expand_vector(role, &vectors[role])))
        };
        let dims = self.bases.each_ref().map(Matrix::nrows);
        Factors::from_vectors(dims, fit.terms().map(expand_term))
    }
}
