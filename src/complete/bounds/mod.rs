//! Verified bounds on the optimum, for any data and at any size.
//!
//! A fit by rank-one terms gives the upper bound and a start. The method of multipliers then raises
//! the lower bound and, where S can be decomposed, lowers the upper one too. Effort is counted
//! rather than timed.

mod lower;
mod upper;

pub use lower::Candidate;
pub use upper::extract_tensor;

use super::Task;
use crate::certified::catch_rejected_estimate;
use crate::complete::dual::{
    Dense, DualSolution, Factored, Goal, Multiplier, Tangent, compute_slack_eigenvalue,
};
use crate::complete::fit::{
    Factors, FitBudget, Samples, find_best_atom, minimise_penalised, tighten_tolerance,
};
use crate::control::Timeout;
use crate::exact::number::round_to_digits;
use crate::model::{to_float, whole};
use crate::{Certified, Error, Result};
use lower::compute_scaled_bound;
use soscert_algebra::exact::Round;
use soscert_linalg::{Matrix, View, dot};
use soscert_verifier::format::{Bounds, Lower, LowerWitness, Number, Proof, Upper};
use soscert_verifier::tensor::bounds::{compute_dual_bound, compute_upper_bound};
use upper::Primal;

/// Up to this side the bounds are closed to about 1e-7, and the verifier's long integers resolve
/// tiny margins.
pub const PRECISE_SIDE: usize = 128;

tuning! {
    /// Up to this side S is decomposed in milliseconds.
    max_dense_side: usize = 450,
    /// The relative gap at which the search stops where six digits are attainable.
    precise_gap: f64 = 4e-7,
    /// The relative gap at which it stops elsewhere, since further digits cost too much work.
    default_gap: f64 = 5e-3,
    /// Bounds within this relative gap agree to six digits.
    tight_gap: f64 = 9e-7,
    /// The least eigenvalue that the verifier resolves in long integers.
    long_integer_margin: f64 = 3e-10,
    /// The least eigenvalue that it resolves in machine integers, for each row.
    machine_margin_per_row: f64 = 4e-9,
    /// An eigenvalue from the factored form may be this much too high.
    eigenvalue_error: f64 = 2e-3,
    /// Writing a repair as squares moves S by less than this.
    repair_error: f64 = 1e-4,
    /// Another solver's moments are tried with these multiples of the margin, since their error is
    /// not known.
    moment_margins: [f64; 3] = [1.0, 10.0, 100.0],
    /// A lower bound that the verifier rejects is tried once more, with this many times the margin.
    retry_margin_factor: f64 = 20.0,
    /// A bound by probes replaces a deterministic one only if it is this many times as high.
    min_probe_gain: f64 = 1.1,
    /// The multiplications allowed for the fit by terms, which are a few seconds.
    fit_work_budget: f64 = 1.2e10,
    /// They are divided by this where moments will give the upper bound, and the terms are only a
    /// start.
    warm_start_divisor: f64 = 30.0,
    /// For each stage of the path, the factor of the penalty. It falls slowly at first, when most
    /// terms enter.
    path_penalty_factors: [f64; 9] = [0.3, 0.3, 0.3, 0.3, 0.1, 0.1, 0.1, 0.1, 0.1],
    /// For each stage, the divisor of the remaining work, so that later stages have a budget.
    path_work_divisors: [f64; 9] = [2.5, 2.5, 2.5, 2.5, 2.0, 2.0, 2.0, 2.0, 2.0],
    /// The path ends at this gap, or at the target gap if that is less.
    path_gap: f64 = 1e-4,
    /// The tolerance of a stage at degree 4, where the method of multipliers refines the result.
    quartic_path_tolerance: f64 = 1e-3,
    /// The tolerance of a stage at degree 6, where the terms are the only upper bound.
    sextic_path_tolerance: f64 = 1e-8,
    /// The tolerance of the fit at a given penalty, which is well below `default_gap`.
    penalised_tolerance: f64 = 1e-4,
    /// The multiplications allowed for that fit, which take a few seconds.
    penalised_work_budget: f64 = 1e10,
    /// Data are large above this many entries if S is too large to decompose.
    large_factored_entries: usize = 2000,
    /// Data are large above this many entries if S can be decomposed.
    large_dense_entries: usize = 5000,
    /// Data are large above this many entries if S is so small that the bounds close in few
    /// spectra.
    large_narrow_entries: usize = 50_000,
    /// Large data get this fraction of the work budgets, so that the bounds do not delay the fill.
    large_work_fraction: f64 = 0.12,
    /// A search that nobody asked for gets this fraction of them, which takes a tenth of a second.
    brief_work_fraction: f64 = 0.02,
    /// To reach a given gap, each round has this many times the work of the previous one.
    narrowing_work_factor: f64 = 4.0,
    /// A round that leaves at least this fraction of the gap has stalled, and is the last.
    max_narrowing_ratio: f64 = 0.9,
    /// The target is a given gap less this fraction of it, for the rounding of the stated bounds.
    gap_reserve: f64 = 1e-3,
    /// With a work factor above 1, S is decomposed up to this side.
    max_extended_dense_side: usize = 1300,
    /// The starting θ. It moves most of TᵀT to its partial transpose, whose norm is far smaller.
    theta: f64 = 0.8,
    /// The factored form starts from at most this many terms, which fill one panel.
    max_initial_squares: usize = 16,
    /// The method of multipliers gains nothing in fewer spectra than this.
    min_evaluations: usize = 10,
    /// W is updated at least four times, and after at most this many steps.
    max_round_steps: usize = 25,
    /// The operations allowed for the dense form, which take a few seconds.
    dense_work_budget: usize = 80_000_000_000,
    /// The maximum number of dense spectra, beyond which the bounds hardly improve.
    max_dense_evaluations: usize = 4000,
    /// A dense spectrum costs (side + this)²·(side + `dense_linear_overhead`), as products of small
    /// matrices are slow.
    dense_quadratic_overhead: usize = 40,
    /// The overhead in the linear factor of that cost.
    dense_linear_overhead: usize = 1500,
    /// The further operations of a dense spectrum for each observed entry.
    dense_entry_cost: usize = 3000,
    /// The products of one entry with a panel allowed for the factored form, which take a few
    /// seconds.
    factored_work_budget: usize = 80_000_000,
    /// The maximum number of factored spectra, beyond which the bounds hardly improve.
    max_factored_evaluations: usize = 100,
}

/// The best bounds so far, in the units of the samples.
pub struct Search<'a> {
    task: &'a Task<'a>,
    /// λ, or 0 if the observations are constraints.
    penalty: f64,
    /// The candidates for the lower bound, best first. The verifier may reject one whose eigenvalue
    /// was only estimated. The last bounds T by its row sums, which needs no estimate, so one
    /// always holds.
    lower: Vec<Candidate>,
    /// A verified lower bound by explicit Gram matrices, which comes before the candidates.
    pub explicit: Option<Lower>,
    upper: Primal,
    /// The relative gap at which the search stops.
    target_gap: f64,
    /// The multiplier of the work budgets.
    work_factor: f64,
    /// The search also stops once the upper bound is below this.
    pub target_upper_bound: f64,
}

/// A stated bound: 12 digits, moved outward enough that a checker which rounds differently agrees.
pub fn round_bound(value: &crate::model::Rational, round: Round) -> Number {
    let slack = num_traits::Signed::abs(value) / whole(10_000_000_000u64);
    Number(round_to_digits(
        &if round == Round::Up { value + slack } else { value - slack },
        12,
        round,
    ))
}

impl<'a> Search<'a> {
    pub fn new(task: &'a Task) -> Self {
        let samples = &task.samples;
        let penalty = task.get_scaled_penalty().as_ref().map_or(0.0, to_float);
        let is_precise = samples.pair_count() <= PRECISE_SIDE
            && penalty == 0.0
            && task.problem.statement.degree == 4;
        let target_gap = if is_precise { TUNING.precise_gap } else { TUNING.default_gap };
        let is_narrow = samples.pair_count()
            <= if penalty > 0.0 { TUNING.max_dense_side } else { PRECISE_SIDE };
        let large_entry_count = if is_narrow {
            TUNING.large_narrow_entries
        } else if samples.pair_count() <= TUNING.max_extended_dense_side {
            TUNING.large_dense_entries
        } else {
            TUNING.large_factored_entries
        };
        let is_large = samples.len() > large_entry_count;
        let upper = Primal::from_terms(samples, penalty, Factors::zero(samples.dims));
        Self {
            task,
            penalty,
            lower: vec![Candidate::from_row_sums(samples, penalty, balance_values(samples))],
            explicit: None,
            upper,
            target_gap,
            work_factor: if is_large { TUNING.large_work_fraction } else { 1.0 }
                * task.control.limits.factor as f64,
            target_upper_bound: 0.0,
        }
    }

    fn is_within(&self, lower: f64, gap: f64) -> bool {
        self.upper.value < self.target_upper_bound
            || self.upper.value - lower.max(self.lower[0].value) <= gap * self.upper.value
    }

    /// Whether the bounds agree to six digits.
    pub fn is_tight(&self) -> bool {
        self.is_within(0.0, TUNING.tight_gap)
    }

    fn offer_lower(&mut self, candidate: Option<Candidate>) {
        if let Some(candidate) = candidate.filter(|candidate| candidate.value > self.lower[0].value)
        {
            self.lower.insert(0, candidate);
        }
    }

    fn offer_upper(&mut self, candidate: Option<Primal>) {
        if let Some(candidate) = candidate.filter(|candidate| candidate.value < self.upper.value) {
            self.upper = candidate;
        }
    }

    /// The least eigenvalue, relative to the largest entry, that the verifier resolves in a matrix
    /// of S's side.
    fn get_min_margin(&self) -> f64 {
        let side = self.task.samples.pair_count();
        if side <= PRECISE_SIDE {
            TUNING.long_integer_margin
        } else {
            side as f64 * TUNING.machine_margin_per_row
        }
    }

    /// Updates each bound that another solver's `dual` or `moments` improves.
    pub fn offer_solution(&mut self, dual: DualSolution, moments: View) {
        let samples = &self.task.samples;
        let penalty = self.penalty;
        let min_eigenvalue = compute_slack_eigenvalue(samples, &dual, true, self.task.control);
        self.offer_lower(Some(Candidate::from_dual_solution(
            samples,
            penalty,
            dual,
            min_eigenvalue,
            self.get_min_margin(),
        )));
        TUNING.moment_margins.iter().for_each(|factor| {
            self.offer_upper(Primal::from_moments(
                samples,
                penalty,
                moments,
                factor * self.get_min_margin(),
            ))
        });
    }

    /// Lowers the work budgets, for bounds that stand beside a stronger result.
    pub fn shorten(&mut self) {
        self.work_factor = self.work_factor.min(TUNING.brief_work_fraction);
    }

    /// Takes an upper bound from `fit`, if that is an improvement.
    pub fn offer_fit(&mut self, fit: &Factors) {
        self.offer_upper(Some(Primal::from_terms(&self.task.samples, self.penalty, fit.clone())));
    }

    /// The upper bound, as a double.
    pub fn upper_value(&self) -> f64 {
        self.upper.value
    }

    /// Takes both bounds from factors that match the data, if they are the optimum.
    pub fn offer_recovery(&mut self, factors: &Factors) -> Result<()> {
        let samples = &self.task.samples;
        self.offer_fit(factors);
        let Some(tangent) = Tangent::new(self.task, factors) else { return Ok(()) };
        let Ok(found) = tangent.search_dual(Goal::Positive)? else { return Ok(()) };
        // With its repair S is semidefinite, up to the small error of writing the repair as
        // squares.
        self.offer_lower(Some(Candidate::from_dual_solution(
            samples,
            0.0,
            tangent.fold_repair_into_squares(found),
            0.0,
            TUNING.repair_error,
        )));
        Ok(())
    }

    /// Fits terms for a falling penalty, which in the limit are the completion. Returns the fit
    /// that gives the best start for T, and its penalty.
    pub fn follow_path(&mut self) -> Result<(Factors, f64)> {
        let Task { samples, control, .. } = self.task;
        let mut random = control.create_rng(3);
        let mut factors = Factors::zero(samples.dims);
        let mut penalty = find_best_atom(samples, &samples.values, true, &mut random).correlation;
        let mut best = (f64::NEG_INFINITY, factors.clone(), penalty);
        let stages = TUNING.path_penalty_factors.len();
        let is_quartic = self.task.problem.statement.degree == 4;
        let mut work = if Dense::is_affordable(samples, PRECISE_SIDE) && is_quartic {
            TUNING.fit_work_budget / TUNING.warm_start_divisor
        } else {
            TUNING.fit_work_budget
        } * self.work_factor;
        control.begin_stage("fitting rank-one terms", stages);
        for (factor, divisor) in
            TUNING.path_penalty_factors.into_iter().zip(TUNING.path_work_divisors)
        {
            if work <= 0.0 || self.is_within(0.0, self.target_gap.min(TUNING.path_gap)) {
                break;
            }
            control.report_step()?;
            penalty *= factor;
            let work_budget = work / divisor;
            let tolerance = if is_quartic {
                TUNING.quartic_path_tolerance
            } else {
                TUNING.sextic_path_tolerance
            };
            let mut effort = FitBudget { tolerance, work: work_budget };
            let outcome = minimise_penalised(
                samples,
                &mut factors,
                penalty,
                &mut effort,
                &mut random,
                control,
            );
            self.offer_fit(&factors);
            outcome?;
            work -= work_budget - effort.work;
            let residual = factors.compute_residual(samples);
            let quality = dot(&residual, &samples.values)
                / find_best_atom(samples, &residual, true, &mut random).correlation.max(penalty);
            if quality > best.0 {
                best = (quality, factors.clone(), penalty);
            }
        }
        Ok((best.1.to_canonical(), best.2))
    }

    /// Fits terms for the statement's penalty. Returns the fit and that penalty.
    pub fn fit_penalised(&mut self, mut fit: Factors) -> Result<(Factors, f64)> {
        let Task { samples, control, .. } = self.task;
        control.begin_stage("fitting rank-one terms", 1);
        let tolerance = tighten_tolerance(TUNING.penalised_tolerance, samples, &fit, self.penalty);
        let mut effort =
            FitBudget { tolerance, work: TUNING.penalised_work_budget * self.work_factor };
        let outcome = minimise_penalised(
            samples,
            &mut fit,
            self.penalty,
            &mut effort,
            &mut control.create_rng(7),
            control,
        );
        self.offer_fit(&fit);
        outcome.map(|()| (fit.to_canonical(), self.penalty))
    }

    /// Narrows the bounds, starting from a fit that is nearly optimal for some penalty.
    pub fn close_gap(&mut self, fit: &Factors, penalty: f64) -> Result<()> {
        let samples = &self.task.samples;
        self.offer_fit(fit);
        if self.is_within(0.0, self.target_gap) {
            return Ok(());
        }
        let tensor: Vec<f64> =
            fit.compute_residual(samples).iter().map(|entry| entry / penalty).collect();
        self.offer_lower(Some(Candidate::from_row_sums(samples, self.penalty, tensor.clone())));
        let dense = Dense::is_affordable(
            samples,
            if self.work_factor > 1.0 {
                TUNING.max_extended_dense_side
            } else {
                TUNING.max_dense_side
            },
        );
        if !dense {
            self.offer_lower(Candidate::from_spectral_norm(samples, self.penalty, tensor.clone()));
        }
        let side = samples.pair_count();
        if self.task.prefers_probes
            || (side > self.task.control.limits.max_side() && self.penalty == 0.0)
        {
            let min_value = TUNING.min_probe_gain * self.lower[0].value;
            let probed = Candidate::from_probes(self.task, self.penalty, tensor.clone())?;
            self.offer_lower(
                probed.filter(|candidate| self.task.prefers_probes || candidate.value > min_value),
            );
            if self.task.prefers_probes {
                return Ok(());
            }
        }
        // With so few entries that most rows and columns of a slice are empty, Z gains little, and
        // testing S costs the cube of its side.
        let is_factored_useful = side <= self.task.control.limits.max_side()
            && side >= Factored::MIN_SIDE
            && 2 * samples.len() > side
            && samples.len() > samples.dims[0] * samples.dims[1] / 4
            && !samples.is_matrix();
        if (dense || is_factored_useful) && !self.is_within(0.0, self.target_gap) {
            self.run_multiplier_method(tensor, fit, dense)?;
        }
        Ok(())
    }

    fn run_multiplier_method(
        &mut self,
        tensor: Vec<f64>,
        fit: &Factors,
        dense: bool,
    ) -> Result<()> {
        let Task { samples, control, .. } = self.task;
        let penalty = self.penalty;
        let evaluations =
            (compute_max_evaluations(samples, dense) as f64 * self.work_factor) as usize;
        let can_improve = evaluations >= TUNING.min_evaluations;
        // The exact test of the start alone costs several spectra, which a reduced budget allows
        // only with a penalty.
        if !can_improve && self.work_factor < 1.0 && penalty == 0.0 {
            return Ok(());
        }
        let side = samples.pair_count();
        let kernel = fit.build_kernel();
        let term_count =
            if dense { fit.rank() } else { fit.rank().min(TUNING.max_initial_squares) };
        let moments =
            Matrix::from_fn(side, term_count, |pair, i| kernel[(pair, i)] * fit.weights[i].sqrt());
        // A square of vᵢ ⊗ wᵢ adds nothing to Z, but a small change of it repairs S on that vector.
        let squares =
            Matrix::from_fn(side, if dense { 0 } else { term_count }, |pair, i| kernel[(pair, i)]);
        let mut start = DualSolution { tensor, theta: TUNING.theta, squares };
        // A residual from a fit that has not converged can be far from feasible.
        let min_eigenvalue = compute_slack_eigenvalue(samples, &start, dense, control);
        let margin = self.get_min_margin() + if dense { 0.0 } else { TUNING.eigenvalue_error };
        self.offer_lower(Some(Candidate::from_dual_solution(
            samples,
            penalty,
            start.clone(),
            min_eigenvalue,
            margin,
        )));
        soscert_linalg::scale(&mut start.tensor, (2.0 / (1.0 - min_eigenvalue)).sqrt().min(1.0));
        if !can_improve {
            return Ok(());
        }
        let Some(mut method) = Multiplier::new(samples, penalty, &start, moments, dense, control)
        else {
            return Ok(());
        };
        control.begin_stage("closing the bounds", evaluations);
        let mut best = (f64::NEG_INFINITY, Vec::new(), 0.0);
        let outcome = loop {
            let min_eigenvalue = method.compute_least_eigenvalue();
            let value = compute_scaled_bound(
                samples,
                penalty,
                &method.point()[..samples.len()],
                min_eigenvalue,
                margin,
            )
            .1;
            if value > best.0 {
                best = (value, method.point().to_vec(), min_eigenvalue);
            }
            // A moment matrix of degree 4 does not bound the degree-6 optimum.
            if dense && self.task.problem.statement.degree == 4 {
                self.offer_upper(Primal::from_moments(
                    samples,
                    penalty,
                    method.compute_moments().as_ref(),
                    self.get_min_margin(),
                ));
            }
            if self.is_within(best.0, self.target_gap) || method.evaluation_count() >= evaluations {
                break Ok(false);
            }
            match method.run_round((evaluations / 4).min(TUNING.max_round_steps), control) {
                Ok(true) => {}
                outcome => break outcome,
            }
        };
        if best.0.is_finite() {
            self.offer_lower(Some(Candidate::from_dual_solution(
                samples,
                penalty,
                method.build_solution(&best.1),
                best.2,
                margin,
            )));
        }
        outcome.map(drop)
    }

    /// Iterates from `fit` with an increasing work budget, until the bounds are within `gap` or
    /// stop improving.
    pub fn narrow_to_gap(&mut self, mut fit: Factors, gap: f64) -> Result<()> {
        self.target_gap = gap * (1.0 - TUNING.gap_reserve);
        self.work_factor = self.work_factor.max(1.0);
        let mut previous_gap = f64::INFINITY;
        while !self.is_within(0.0, self.target_gap)
            && self.compute_gap() < TUNING.max_narrowing_ratio * previous_gap
        {
            previous_gap = self.compute_gap();
            self.work_factor *= TUNING.narrowing_work_factor;
            let penalty;
            (fit, penalty) =
                if self.penalty > 0.0 { self.fit_penalised(fit)? } else { self.follow_path()? };
            self.close_gap(&fit, penalty)?;
        }
        Ok(())
    }

    fn compute_gap(&self) -> f64 {
        1.0 - self.lower[0].value / self.upper.value
    }

    /// The upper bound with its witness, which has been verified.
    pub fn build_upper_bound(&self) -> Result<Upper> {
        let witness = self.upper.to_witness(&self.task.samples);
        let value =
            compute_upper_bound(&self.task.problem, &witness, &self.task.control.create_budget());
        Ok(Upper { value: round_bound(&value.map_err(Error::from_internal)?, Round::Up), witness })
    }

    /// Offers lower bounds to `accept`, best first, until it takes one.
    pub fn try_lower_bounds<T>(&mut self, accept: impl Fn(Lower) -> Result<T>) -> Result<T> {
        if let Some(lower) = self.explicit.take() {
            return accept(lower);
        }
        let mut rejection = crate::Message::default();
        for candidate in &mut self.lower {
            // An eigenvalue that was only estimated may need a wider margin.
            for _ in 0..2 {
                if candidate.margin >= 1.0 {
                    break;
                }
                let dual = candidate.to_witness(&self.task.samples, self.penalty);
                let Ok(value) = compute_dual_bound(&self.task.problem, &dual) else { break };
                match catch_rejected_estimate(
                    &["B1", "S3", "S4"],
                    accept(Lower {
                        value: round_bound(&value, Round::Down),
                        witness: LowerWitness::Dual(dual),
                    }),
                )? {
                    Ok(accepted) => return Ok(accepted),
                    Err(cause) => {
                        rejection = cause;
                        candidate.margin *= TUNING.retry_margin_factor;
                    }
                }
            }
        }
        Err(Error::undecided(rejection))
    }

    /// The certificate, and the tensor of its upper bound. If the best lower bound cannot be
    /// checked in time, row sums give one.
    pub fn certify(&mut self, timeout: &Timeout) -> Result<(Certified, Factors)> {
        let task = self.task;
        let upper = self.build_upper_bound()?;
        let build_proof = |lower| Proof::Bounds(Bounds { lower, upper: Some(upper.clone()) });
        let certified = match self.explicit.is_some() || !self.lower[0].is_by_row_sums() {
            true => {
                timeout.catch(self.try_lower_bounds(|lower| task.certify(build_proof(lower))))?
            }
            false => None,
        };
        let certified = match certified {
            Some(certified) => certified,
            None => {
                self.lower.retain(Candidate::is_by_row_sums);
                self.try_lower_bounds(|lower| task.certify_without_deadline(build_proof(lower)))?
            }
        };
        Ok((certified, extract_tensor(&task.samples, &upper.witness)))
    }
}

/// The data divided by the norms of their rows and columns in the unfolding. Entries that share
/// neither become signs.
fn balance_values(samples: &Samples) -> Vec<f64> {
    let columns = samples.compute_column_norms(&samples.values);
    let mut rows = vec![0.0; samples.dims[0]];
    samples
        .positions
        .iter()
        .zip(&samples.values)
        .for_each(|(position, value)| rows[position[0]] += value * value);
    let size = |entry: usize| {
        columns[samples.columns[entry] as usize] * f64::sqrt(rows[samples.positions[entry][0]])
    };
    (0..samples.len()).map(|entry| samples.values[entry] / size(entry).sqrt().max(1e-150)).collect()
}

/// Returns the number of spectra of S that the work budget allows.
fn compute_max_evaluations(samples: &Samples, dense: bool) -> usize {
    let side = samples.pair_count();
    let [n1, n2, _] = samples.dims;
    if dense {
        let cost = (side + TUNING.dense_quadratic_overhead).pow(2)
            * (side + TUNING.dense_linear_overhead)
            + TUNING.dense_entry_cost * samples.len();
        (TUNING.dense_work_budget / cost).min(TUNING.max_dense_evaluations)
    } else {
        let cost = (samples.len() + TUNING.max_initial_squares * side + n1 * n2) * n2;
        (TUNING.factored_work_budget / cost).min(TUNING.max_factored_evaluations)
    }
}
