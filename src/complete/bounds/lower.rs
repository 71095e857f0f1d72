//! Candidates for the lower bound: dual solutions, scaled until they are feasible.
//!
//! Multiplying T by s and Z by s² turns S into (1 − s²)I + s²S, so any (T, Z) gives a bound once
//! its least eigenvalue is known.

use crate::Result;
use crate::complete::Task;
use crate::complete::dual::{DualSolution, SpectrumBounds};
use crate::complete::fit::Samples;
use crate::exact::number::{round_to_dyadic, to_exact_rational};
use soscert_linalg::{Matrix, dot, eigenvalues};
use soscert_verifier::format::{Dual, Nothing, Number, Route};
use soscert_verifier::tensor::build_slack_operator;

tuning! {
    /// Up to this n₁, the spectral norm of T is verified through TTᵀ within a second.
    max_gram_rows: usize = 1500,
    /// That route takes as little only up to this many pairs.
    max_gram_pairs: usize = 4_000_000,
    /// The ridge κ of that route. The margin is twice as much, which the verifier's machine
    /// integers can resolve.
    ridge: f64 = 1.0 / 16384.0,
    /// The margin of a bound by row sums, whose only error is rounding.
    row_margin: f64 = 1e-8,
    /// The margin of a bound by probes. Their steps grow as one over its root, and the bound loses
    /// half of it.
    probed_margin: f64 = 0.06,
    /// With probes 1 − θ is this over √n, where TᵀT and its partial transpose have about the same
    /// norm.
    theta_coefficient: f64 = 1.2,
    /// Probes are left out above this many pairs of entries in one slice, where they would take ten
    /// seconds.
    max_entry_pairs: usize = 100_000_000,
    /// Rounding moves S by at most the margin divided by this, with between `min_bits` and
    /// `max_bits` bits.
    rounding_divisor: usize = 30,
    /// The minimum number of bits of a rounded vector, however wide the margin is.
    min_bits: f64 = 16.0,
    /// The maximum number of bits of a rounded vector, which is about the accuracy of doubles.
    max_bits: f64 = 48.0,
}

pub struct Candidate {
    solution: DualSolution,
    /// The least eigenvalue of S, or a bound on it.
    min_eigenvalue: f64,
    route: Route,
    /// For a test by probes, the ends of the spectrum of S before it is scaled.
    ends: Option<SpectrumBounds>,
    /// The eigenvalue that S is scaled to have.
    pub margin: f64,
    /// The bound.
    pub value: f64,
}

/// The factor for T that gives the best bound while S keeps its margin, and that bound.
pub fn compute_scaled_bound(
    samples: &Samples,
    penalty: f64,
    tensor: &[f64],
    min_eigenvalue: f64,
    margin: f64,
) -> (f64, f64) {
    let correlation = dot(tensor, &samples.values);
    let square = dot(tensor, tensor);
    let feasible = ((1.0 - margin) / (1.0 - min_eigenvalue).max(1e-12)).sqrt();
    if penalty == 0.0 {
        return (feasible, feasible * correlation);
    }
    let scale = feasible.min(correlation / (penalty * square).max(f64::MIN_POSITIVE)).max(0.0);
    (scale, penalty * scale * (correlation - 0.5 * penalty * scale * square))
}

impl Candidate {
    fn new(
        samples: &Samples,
        penalty: f64,
        solution: DualSolution,
        min_eigenvalue: f64,
        margin: f64,
        route: Route,
    ) -> Self {
        Self {
            value: compute_scaled_bound(samples, penalty, &solution.tensor, min_eigenvalue, margin)
                .1,
            solution,
            min_eigenvalue,
            route,
            ends: None,
            margin,
        }
    }

    /// A dual solution whose S will be tested directly.
    pub fn from_dual_solution(
        samples: &Samples,
        penalty: f64,
        solution: DualSolution,
        min_eigenvalue: f64,
        margin: f64,
    ) -> Self {
        Self::new(samples, penalty, solution, min_eigenvalue, margin, Route::Direct(Nothing {}))
    }

    fn without_zero_part(samples: &Samples, tensor: Vec<f64>) -> DualSolution {
        DualSolution { tensor, theta: 0.0, squares: Matrix::zeros(samples.pair_count().min(1), 0) }
    }

    /// T alone, with its spectral norm bounded by row sums. This works at any size.
    pub fn from_row_sums(samples: &Samples, penalty: f64, tensor: Vec<f64>) -> Self {
        let mut by_column = vec![0.0; samples.len()];
        let mut by_row = vec![0.0; samples.dims[0]];
        samples
            .columns
            .iter()
            .zip(&tensor)
            .for_each(|(&column, value)| by_column[column as usize] += value.abs());
        for (position, &column, value) in
            itertools::izip!(&samples.positions, &samples.columns, &tensor)
        {
            by_row[position[0]] += value.abs() * by_column[column as usize];
        }
        let min_eigenvalue = 1.0 - by_row.into_iter().fold(0.0, f64::max);
        Self::new(
            samples,
            penalty,
            Self::without_zero_part(samples, tensor),
            min_eigenvalue,
            TUNING.row_margin,
            Route::RowSums(Nothing {}),
        )
    }

    /// Whether its check is by row sums, which take time linear in the entries.
    pub fn is_by_row_sums(&self) -> bool {
        matches!(self.route, Route::RowSums(_))
    }

    /// T alone, with its true spectral norm, if n₁ is small enough.
    pub fn from_spectral_norm(samples: &Samples, penalty: f64, tensor: Vec<f64>) -> Option<Self> {
        let n1 = Some(samples.dims[0]).filter(|&n1| {
            n1 <= TUNING.max_gram_rows && samples.pair_count() <= TUNING.max_gram_pairs
        })?;
        let mut columns = vec![Vec::new(); samples.len().min(samples.pair_count())];
        for (position, &column, &value) in
            itertools::izip!(&samples.positions, &samples.columns, &tensor)
        {
            columns[column as usize].push((position[0], value));
        }
        let mut gram = Matrix::zeros(n1, n1);
        for (&(a, left), &(other, right)) in
            columns.iter().flat_map(|column| itertools::iproduct!(column, column))
        {
            gram[(other, a)] += left * right;
        }
        let min_eigenvalue = 1.0 - eigenvalues(gram.as_ref())?.last()?;
        let ridge = TUNING.ridge;
        let route = Route::Compressed(Number(to_exact_rational(ridge)));
        Some(Self::new(
            samples,
            penalty,
            Self::without_zero_part(samples, tensor),
            min_eigenvalue,
            2.0 * ridge,
            route,
        ))
    }

    /// T with a θ, to be tested by probes, unless that is too slow.
    pub fn from_probes(task: &Task, penalty: f64, mut tensor: Vec<f64>) -> Result<Option<Self>> {
        let Task { problem, samples, control, .. } = task;
        let theta_complement = if samples.is_matrix() {
            1.0
        } else {
            (TUNING.theta_coefficient / (samples.pair_count() as f64).powf(0.25)).min(1.0)
        };
        if samples.slices[0].iter().map(|slice| slice.len().pow(2)).sum::<usize>()
            > control.scale_limit(TUNING.max_entry_pairs)
        {
            return Ok(None);
        }
        // This is about as large as T can be, so the operator's rounding is small beside it.
        let largest = tensor.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        let size =
            largest.max((theta_complement * dot(&tensor, &tensor) / samples.dims[0] as f64).sqrt());
        soscert_linalg::scale(&mut tensor, size.max(f64::MIN_POSITIVE).recip());
        let solution = DualSolution {
            theta: 1.0 - theta_complement,
            ..Self::without_zero_part(samples, tensor)
        };
        let dual =
            round_dual(&solution, 1.0, |_| TUNING.max_bits as u32, Route::Direct(Nothing {}));
        let Ok(Some(operator)) =
            build_slack_operator(problem, &dual, &[], &control.create_budget())
        else {
            return Ok(None);
        };
        let ends = SpectrumBounds::estimate(
            &operator,
            |min_ritz_value, error_bound| {
                error_bound < TUNING.probed_margin * (1.0 - min_ritz_value)
            },
            control,
        )?;
        let margin = |ends: SpectrumBounds| TUNING.probed_margin.max(ends.get_min_margin());
        Ok(ends.filter(|&ends| margin(ends) < 1.0).map(|ends| Self {
            ends: Some(ends),
            ..Self::new(samples, penalty, solution, ends.low, margin(ends), dual.route)
        }))
    }

    /// The scaled solution in the form that certificates hold.
    pub fn to_witness(&self, samples: &Samples, penalty: f64) -> Dual {
        let scale = compute_scaled_bound(
            samples,
            penalty,
            &self.solution.tensor,
            self.min_eigenvalue,
            self.margin,
        )
        .0;
        let bits = |count: usize| {
            let bits = ((TUNING.rounding_divisor * count) as f64 / self.margin).log2();
            bits.clamp(TUNING.min_bits, TUNING.max_bits) as u32
        };
        // A tenth of the margin is left for that rounding.
        let probes = |ends: SpectrumBounds| {
            ends.map_affine(scale * scale, 1.0 - scale * scale).widen_by(self.margin / 10.0)
        };
        let probes =
            self.ends.map(|ends| Route::Probes(probes(ends).to_probes(samples.pair_count())));
        round_dual(&self.solution, scale, bits, probes.unwrap_or_else(|| self.route.clone()))
    }
}

/// A multiple of a dual solution, with the bits of each vector given by its length.
fn round_dual(
    DualSolution { tensor, theta, squares }: &DualSolution,
    scale: f64,
    bits: impl Fn(usize) -> u32,
    route: Route,
) -> Dual {
    let rounded = |vector: &[f64]| {
        round_to_dyadic(
            &vector.iter().map(|entry| scale * entry).collect::<Vec<_>>(),
            bits(vector.len()),
        )
    };
    let squares = (0..squares.ncols()).map(|k| rounded(squares.col_as_slice(k))).collect();
    let theta = Number(to_exact_rational((theta * 2f64.powi(30)).round() / 2f64.powi(30)));
    Dual { tensor: rounded(tensor), theta, squares, repairs: Vec::new(), route }
}
