//! The rank-one tensor that correlates best with a residual.

use super::Samples;
use crate::control::{Random, sample_gaussian};
use itertools::izip;
use soscert_linalg::normalise;

tuning! {
    /// The steps of the power method on the unfolding. It only has to reach the basin of a term.
    spectral_steps: usize = 12,
    /// The diagonal is replaced by this fraction of its mean, so that negative eigenvalues do not
    /// dominate.
    diagonal_fraction: f64 = 0.5,
    /// The rounds over all three roles from a spectral start, which is already near a term.
    spectral_rounds: usize = 3,
    /// The rounds from a random start, which is further away.
    random_rounds: usize = 10,
}

/// Unit vectors u, v and w, with what adding them to a fit would do.
pub struct Atom {
    pub vectors: [Vec<f64>; 3],
    /// The inner product with the residual.
    pub correlation: f64,
    /// The entries on the observed positions.
    pub entries: Vec<f64>,
}

/// Returns the leading left singular vector of the unfolding. The Gram matrix's diagonal is
/// replaced by a constant, because with few entries it is mostly noise.
fn compute_spectral_start(samples: &Samples, residual: &[f64], mut u: Vec<f64>) -> Vec<f64> {
    let mut diagonal = vec![0.0; u.len()];
    samples
        .positions
        .iter()
        .zip(residual)
        .for_each(|(position, value)| diagonal[position[0]] += value * value);
    let mean = diagonal.iter().sum::<f64>() / u.len() as f64;
    let mut columns = vec![0.0; samples.len().min(samples.pair_count())];
    for _ in 0..TUNING.spectral_steps {
        columns.fill(0.0);
        for (position, &column, value) in izip!(&samples.positions, &samples.columns, residual) {
            columns[column as usize] += value * u[position[0]];
        }
        u.iter_mut().zip(&diagonal).for_each(|(entry, diagonal_entry)| {
            *entry *= TUNING.diagonal_fraction * mean - diagonal_entry
        });
        for (position, &column, value) in izip!(&samples.positions, &samples.columns, residual) {
            u[position[0]] += value * columns[column as usize];
        }
        normalise(&mut u);
    }
    u
}

/// Runs the power method from a spectral start, or from a random one.
pub fn find_best_atom(
    samples: &Samples,
    residual: &[f64],
    spectral: bool,
    random: &mut Random,
) -> Atom {
    let mut vectors = samples.dims.map(|length| sample_gaussian(random, length));
    let round_count = if spectral { TUNING.spectral_rounds } else { TUNING.random_rounds };
    let roles = [1, 2, 0].repeat(round_count);
    if spectral {
        vectors[0] = compute_spectral_start(samples, residual, std::mem::take(&mut vectors[0]));
    }
    let mut correlation = 0.0;
    for role in roles {
        let next_role = (role + 1) % 3;
        let last_role = (role + 2) % 3;
        let mut next = vec![0.0; samples.dims[role]];
        for (position, value) in samples.positions.iter().zip(residual) {
            next[position[role]] += value
                * vectors[next_role][position[next_role]]
                * vectors[last_role][position[last_role]];
        }
        correlation = normalise(&mut next);
        vectors[role] = next;
    }
    let entries = samples
        .positions
        .iter()
        .map(|&[a, b, c]| vectors[0][a] * vectors[1][b] * vectors[2][c])
        .collect();
    Atom { vectors, correlation, entries }
}
