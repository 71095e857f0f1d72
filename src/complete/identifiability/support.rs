//! The choice of the r entries of a line that bound its radius best (rules U3 and U4).

use itertools::izip;
use soscert_linalg::{Cholesky, Matrix, add_scaled, dot};

tuning! {
    /// The maximum Frobenius norm of the inverse. The checker encloses entries up to 4,096.
    max_inverse_norm: f64 = 2000.0,
    /// The maximum of λ·N(ρ). Nearer to 1, rounding errors would be amplified beyond the margin.
    max_contraction: f64 = 0.9,
    /// The fraction that is added to a radius for the checker's rounding, as SPEC 5.7 promises.
    margin: f64 = 1.1e-4,
}

/// A line that may join a support.
pub struct Candidate<'a> {
    pub line: usize,
    pub vector: &'a [f64],
    pub radius: f64,
    /// Its entry of e + ν·ρ.
    pub error: f64,
}

/// Returns the indices of `rank` candidates whose vectors, divided by their errors, span a large
/// volume. This is a QR factorisation with pivoting.
fn select_pivots(candidates: &[Candidate], rank: usize) -> Option<Vec<usize>> {
    let mut remaining: Vec<f64> =
        candidates.iter().map(|candidate| dot(candidate.vector, candidate.vector)).collect();
    let (mut pivots, mut directions) = (Vec::new(), Vec::<Vec<f64>>::new());
    while pivots.len() < rank {
        let scores = izip!(&remaining, candidates).map(|(square, c)| square / (c.error * c.error));
        let (pivot, _) = scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let mut direction = candidates[pivot].vector.to_vec();
        for earlier in &directions {
            let component = dot(&direction, earlier);
            add_scaled(&mut direction, -component, earlier);
        }
        if remaining[pivot] <= 0.0 || soscert_linalg::normalise(&mut direction) == 0.0 {
            return None;
        }
        for (square, candidate) in izip!(&mut remaining, candidates) {
            *square -= dot(candidate.vector, &direction).powi(2);
        }
        remaining[pivot] = 0.0;
        pivots.push(pivot);
        directions.push(direction);
    }
    pivots.sort_unstable();
    Some(pivots)
}

/// Returns a support among `candidates`, which are in ascending order, and the radius that it
/// proves. `coupling` is λ.
pub fn choose_support(candidates: &[Candidate], coupling: f64) -> Option<(Vec<usize>, f64)> {
    let rank = candidates.first()?.vector.len();
    let pivots = (candidates.len() >= rank).then(|| select_pivots(candidates, rank))??;
    let support: Vec<&Candidate> = pivots.iter().map(|&pivot| &candidates[pivot]).collect();
    let gram = Matrix::from_fn(rank, rank, |s, t| dot(support[s].vector, support[t].vector));
    let inverse = Cholesky::new(gram)?.inverse();
    let compute_n = |get_bound: fn(&Candidate) -> f64| {
        let terms = itertools::iproduct!(0..rank, 0..rank)
            .map(|(s, t)| inverse[(s, t)].abs() * get_bound(support[s]) * get_bound(support[t]));
        terms.sum::<f64>().sqrt()
    };
    let trace: f64 = (0..rank).map(|s| inverse[(s, s)]).sum();
    let contraction = coupling * compute_n(|candidate| candidate.radius);
    let radius = compute_n(|candidate| candidate.error) / (1.0 - contraction);
    (trace.sqrt() < TUNING.max_inverse_norm
        && contraction < TUNING.max_contraction
        && radius.is_normal())
    .then(|| (support.iter().map(|c| c.line).collect(), radius * (1.0 + TUNING.margin)))
}
