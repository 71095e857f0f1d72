//! The extreme eigenvalues of a symmetric matrix, from its products with vectors.

use crate::{Matrix, add_scaled, dot, eigenvalues, normalise};

/// A subdiagonal entry below this fraction of the diagonal one is rounding error: the Krylov
/// subspace is invariant.
const BREAKDOWN_TOLERANCE: f64 = 1e-7;

/// The Lanczos recurrence. It keeps two vectors, since lost orthogonality only repeats eigenvalues
/// that it has found.
pub struct Lanczos {
    current: Vec<f64>,
    previous: Vec<f64>,
    /// The diagonal entry of each step, and the entry below it.
    entries: Vec<[f64; 2]>,
}

impl Lanczos {
    /// Starts from a vector, which should be random.
    pub fn new(mut start: Vec<f64>) -> Self {
        normalise(&mut start);
        Self { previous: vec![0.0; start.len()], current: start, entries: Vec::new() }
    }

    /// The unit vector whose image the next step needs.
    pub fn vector(&self) -> &[f64] {
        &self.current
    }

    /// The number of steps so far.
    pub fn step_count(&self) -> usize {
        self.entries.len()
    }

    /// Makes a step with the `image` of [`Self::vector`]. Returns `false` on breakdown, when the
    /// subspace is invariant.
    pub fn advance(&mut self, mut image: Vec<f64>) -> bool {
        add_scaled(&mut image, -self.entries.last().map_or(0.0, |entry| entry[1]), &self.previous);
        let diagonal = dot(&image, &self.current);
        add_scaled(&mut image, -diagonal, &self.current);
        let subdiagonal = normalise(&mut image);
        self.entries.push([diagonal, subdiagonal]);
        self.previous = std::mem::replace(&mut self.current, image);
        subdiagonal > BREAKDOWN_TOLERANCE * diagonal.abs()
    }

    /// The least and the greatest Ritz value, which lie within the spectrum. They are NaN before
    /// the first step.
    pub fn extreme_ritz_values(&self) -> [f64; 2] {
        let entry =
            |i: usize, j: usize| self.entries[i.min(j)].get(i.abs_diff(j)).copied().unwrap_or(0.0);
        let values =
            eigenvalues(Matrix::from_fn(self.step_count(), self.step_count(), entry).as_ref())
                .unwrap_or_default();
        [values.first(), values.last()].map(|end| end.copied().unwrap_or(f64::NAN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_an_outlier_at_each_end_of_a_large_spectrum() {
        let diagonal: Vec<f64> = [-0.25, 3.0]
            .into_iter()
            .chain((0..5000).map(|k| 1.0 + f64::from(k) / 5000.0))
            .collect();
        let mut lanczos = Lanczos::new(vec![1.0; diagonal.len()]);
        for _ in 0..20 {
            assert!(
                lanczos
                    .advance(lanczos.vector().iter().zip(&diagonal).map(|(x, d)| x * d).collect())
            );
        }
        let [min, max] = lanczos.extreme_ritz_values();
        assert!((min + 0.25).abs() < 1e-9 && (max - 3.0).abs() < 1e-9, "{min} {max}");
    }
}
