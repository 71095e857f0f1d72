//! The dual solution of a recovery: T meets the tangent conditions, and a repair gives S its
//! kernel.

use super::observed::choose_jacobian_margin;
use super::repair::Repair;
use super::spectrum::SpectrumBounds;
use super::{Dense, DualSolution, Factored, Slack};
use crate::Error;
use crate::Result;
use crate::certified::catch_rejected_estimate;
use crate::complete::Task;
use crate::complete::fit::{Factors, Gauge, Jacobian};
use crate::exact::number::{dyadic_to_floats, round_to_digits, round_to_dyadic, to_exact_rational};
use crate::model::to_float;
use soscert_algebra::exact::Round;
use soscert_linalg::{Matrix, View, flatten, min_eigenvalue, product, view};
use soscert_verifier::format::{self, Dual, Nothing, Number, Recovery, Route, Term};
use soscert_verifier::probes::Operator;
use soscert_verifier::tensor::{Terms, Units, build_slack_operator};

tuning! {
    /// Another solver's dual solution with more squares than this is cheaper to decompose than to
    /// apply.
    max_factored_squares: usize = 50,
    /// A smaller margin than this is within that solver's error.
    min_adopted_margin: f64 = 1e-8,
    /// A repair that is written as squares is solved to this accuracy, and left out if it is ten
    /// times that or less.
    squared_repair_accuracy: f64 = 1e-10,
    /// The squares of a repair have entries up to this, half of what a certificate may hold.
    max_square_entry: f64 = 16.0,
    /// The repair that a proof holds is solved to rounding error.
    accuracy: f64 = 1e-14,
    /// s² is this fraction of an eigenvalue that is known well.
    factor_margin: f64 = 0.99,
    /// γ is this fraction of an eigenvalue that was only estimated.
    spectral_margin: f64 = 0.6,
    /// With probes γ is only this fraction where any margin suffices, since the remainder sets
    /// their steps.
    positive_probed_margin: f64 = 0.1,
    /// With probes γ is this fraction where it sets a radius.
    wide_probed_margin: f64 = 0.5,
    /// The ridge κ is this fraction of γ, so that it costs the margin little.
    ridge: f64 = 1.0 / 32.0,
    /// If the margins' product is above this, `coarse_bits` keep η far below γ.
    tight_margin_product: f64 = 1e-5,
    /// The fractional bits of T and of the repairs, where the margins are wide.
    coarse_bits: u32 = 36,
    /// Their fractional bits where the margins' product is at most `tight_margin_product`.
    fine_bits: u32 = 48,
    /// The minimum fractional bits of a square, whose error the repair cancels on the kernel.
    min_square_bits: f64 = 12.0,
    /// The maximum fractional bits of a square, for the smallest margins.
    max_square_bits: f64 = 44.0,
    /// θ is a multiple of one over this, which moves S by far less than any margin.
    theta_grid: f64 = 1048576.0,
}

/// How the verifier is to test S.
#[derive(Clone, Copy)]
pub enum Test {
    Direct,
    /// B is just the repair.
    Compressed,
    /// B has no squares, and these are the ends of the spectrum of S + QQᵀ.
    Probes(SpectrumBounds),
}

/// A dual solution, and the least eigenvalue of its repaired S beyond the kernel.
pub struct Found {
    pub dual: DualSolution,
    pub margin: f64,
    pub(super) test: Test,
    /// The vectors l, if they are known already.
    pub(super) repair: Option<Matrix>,
}

impl Found {
    pub(super) fn new(dual: DualSolution, margin: f64, test: Test) -> Self {
        Self { dual, margin, test, repair: None }
    }
}

/// Low-rank factors, with the tangent conditions and the kernel that they impose on a dual
/// solution.
pub struct Tangent<'a> {
    pub(super) task: &'a Task<'a>,
    pub(super) factors: &'a Factors,
    pub(super) jacobian: Jacobian<'a>,
    pub(super) repair: Repair<'a>,
}

fn compute_least_gram_eigenvalue(matrix: View) -> f64 {
    min_eigenvalue(product(matrix.transpose(), matrix).as_ref())
}

impl<'a> Tangent<'a> {
    /// Fails unless the observations determine the factors locally.
    pub fn new(task: &'a Task, factors: &'a Factors) -> Option<Self> {
        let jacobian = Jacobian::new(&task.samples, factors, Gauge::Orthogonal)?;
        Some(Self { task, factors, jacobian, repair: Repair::new(factors)? })
    }

    /// Moves T as little as possible onto the tangent conditions.
    pub(super) fn project(&self, tensor: &mut [f64]) {
        (0..2).for_each(|_| self.jacobian.project(tensor, 1.0));
    }

    /// Takes over a dual solution from elsewhere, if it has a margin once it is projected and
    /// repaired.
    pub fn adopt_dual(&self, mut dual: DualSolution) -> Option<Found> {
        let Task { samples, control, .. } = self.task;
        self.project(&mut dual.tensor);
        let margin = if samples.pair_count() <= 2 * Factored::MIN_SIDE
            || dual.squares.ncols() > TUNING.max_factored_squares
        {
            let mut slack = Dense::with_repair(samples, &self.repair);
            slack.compute_least_eigenvalue(&slack.pack_point(&dual))
        } else {
            Factored::with_repair(samples, self.factors, &self.repair, control)
                .compute_least_eigenvalue(&Factored::pack_point(&dual))
        };
        (margin > TUNING.min_adopted_margin).then(|| Found::new(dual, margin, Test::Direct))
    }

    /// Returns the dual solution with its repair as squares, so that S is semidefinite with no
    /// further repair.
    ///
    /// The square of s·q + l/s gives l·qᵀ + q·lᵀ, and also llᵀ/s², whose part of Z vanishes as s
    /// grows. That of q has none.
    pub fn fold_repair_into_squares(&self, Found { dual, .. }: Found) -> DualSolution {
        let l = self.repair.compute_correction(
            &self.task.samples,
            &dual.tensor,
            dual.theta,
            dual.squares.as_ref(),
            TUNING.squared_repair_accuracy,
        );
        let q = &self.repair.kernel;
        let square_count = dual.squares.ncols();
        let scale = TUNING.max_square_entry / q.norm_max();
        let entry = |pair: usize, k: usize| {
            k.checked_sub(square_count).map_or_else(
                || dual.squares[(pair, k)],
                |i| scale * q[(pair, i)] + l[(pair, i)] / scale,
            )
        };
        let count = square_count
            + if l.norm_max() > 10.0 * TUNING.squared_repair_accuracy { l.ncols() } else { 0 };
        DualSolution { squares: Matrix::from_fn(q.nrows(), count, entry), ..dual.clone() }
    }

    /// Puts T on the tangent conditions and θ on its grid, and returns the repair for them and for
    /// these squares.
    fn project_and_repair(&self, dual: &mut DualSolution, squares: View) -> Matrix {
        dual.theta = (dual.theta * TUNING.theta_grid).round() / TUNING.theta_grid;
        self.project(&mut dual.tensor);
        self.repair.compute_correction(
            &self.task.samples,
            &dual.tensor,
            dual.theta,
            squares,
            TUNING.accuracy,
        )
    }

    /// Rounds a projected `dual` and its repair `l`, for a direct test and with no squares yet.
    fn round_dual(&self, dual: &DualSolution, l: &Matrix, [tensor_bits, bits]: [u32; 2]) -> Dual {
        let repair = |i: usize| format::Repair {
            pairs: round_to_dyadic(l.col_as_slice(i), bits),
            y: round_to_dyadic(&self.factors.vector(1, i), bits),
            z: round_to_dyadic(&self.factors.vector(2, i), bits),
        };
        let repairs =
            (0..if self.task.samples.is_matrix() { 0 } else { l.ncols() }).map(repair).collect();
        let tensor = round_to_dyadic(&dual.tensor, tensor_bits);
        let theta = Number(to_exact_rational(dual.theta));
        Dual { tensor, theta, squares: Vec::new(), repairs, route: Route::Direct(Nothing {}) }
    }

    fn compute_unit_vectors(&self, terms: &[Term]) -> Result<Vec<Units>> {
        let terms = Terms::new(terms, self.task.problem.dims, &self.task.control.create_budget());
        Ok(terms.map_err(Error::from_internal)?.compute_unit_vectors())
    }

    /// Projects `dual`, which has no squares. Returns its repair, and its S + QQᵀ as the verifier
    /// applies it.
    pub(super) fn build_operator(
        &self,
        dual: &mut DualSolution,
    ) -> Result<Option<(Matrix, Operator)>> {
        let Task { problem, control, .. } = self.task;
        let l = self.project_and_repair(dual, Matrix::zeros(problem.pair_count(), 0).as_ref());
        let rounded = self.round_dual(dual, &l, [TUNING.coarse_bits; 2]);
        let units =
            self.compute_unit_vectors(&self.factors.to_terms(f64::MANTISSA_DIGITS.into(), 0))?;
        // A T that is too large for a certificate is no dual solution.
        let operator = catch_rejected_estimate(
            &["S3"],
            build_slack_operator(problem, &rounded, &units, &control.create_budget())
                .map_err(Error::from_internal),
        )?;
        Ok(operator.ok().flatten().map(|operator| (l, operator)))
    }

    /// Rounds a dual solution and adds its repair. The terms must be the factors, in their order.
    pub fn build_proof(
        &self,
        found: Found,
        terms: Vec<Term>,
        any_margin: bool,
    ) -> Result<Recovery> {
        let Found { mut dual, margin, test, repair } = found;
        let Task { problem, control, .. } = self.task;
        let side = problem.pair_count();
        let min_eigenvalue = self.jacobian.estimate_least_eigenvalue(control);
        let (sigma_squared, jacobian_route) = choose_jacobian_margin(
            self.task,
            &self.compute_unit_vectors(&terms)?,
            min_eigenvalue,
            any_margin,
        )?;
        let s_squared =
            TUNING.factor_margin * compute_least_gram_eigenvalue(self.factors.matrix(1));
        let gamma = match test {
            Test::Probes(_) if any_margin => TUNING.positive_probed_margin * margin,
            Test::Probes(_) => TUNING.wide_probed_margin * margin,
            // S + QQᵀ has the eigenvalues of QᵀQ on the kernel.
            _ => {
                TUNING.spectral_margin
                    * margin.min(compute_least_gram_eigenvalue(self.repair.kernel.as_ref()))
            }
        };
        let bits = [to_float(&sigma_squared), min_eigenvalue].map(|sigma_squared| {
            let is_tight = s_squared * sigma_squared.sqrt() * gamma <= TUNING.tight_margin_product;
            if is_tight { TUNING.fine_bits } else { TUNING.coarse_bits }
        });

        let square_bits = ((side * dual.squares.ncols().max(1)) as f64 / margin)
            .log2()
            .clamp(TUNING.min_square_bits, TUNING.max_square_bits)
            .ceil() as u32;
        let squares: Vec<_> = flatten(dual.squares.as_ref())
            .chunks(side)
            .map(|square| round_to_dyadic(square, square_bits))
            .collect();
        let rounded_squares: Vec<f64> = squares.iter().flat_map(dyadic_to_floats).collect();
        let l = repair
            .unwrap_or_else(|| self.project_and_repair(&mut dual, view(&rounded_squares, side)));
        let number =
            |value: f64| Number(round_to_digits(&to_exact_rational(value), 2, Round::Down));
        let route = match test {
            Test::Direct => Route::Direct(Nothing {}),
            Test::Compressed => Route::Compressed(number(TUNING.ridge * gamma)),
            Test::Probes(ends) => {
                Route::Probes(ends.map_affine(1.0, -to_float(&number(gamma).0)).to_probes(side))
            }
        };
        Ok(Recovery {
            terms,
            dual: Dual { squares, route, ..self.round_dual(&dual, &l, bits) },
            factor_margin: number(s_squared),
            jacobian_margin: Number(sigma_squared),
            spectral_margin: number(gamma),
            jacobian_route,
            empty_slices: self.task.count_empty_slices(),
        })
    }
}
