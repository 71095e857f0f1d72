//! From a low-rank fit to a proof of `exact` or `stable`.

pub mod explicit;
mod failure;
pub mod rational;

pub use failure::RecoveryFailure;

use super::unfolding::round_to_terms;
use super::{Fill, Task};
use crate::certified::{catch_rejected_estimate, catch_undecided};
use crate::complete::dual::{DualSolution, Goal, SearchFailure, Tangent};
use crate::complete::fit::{self, Factors, NEAR_FIT, Samples};
use crate::exact::number::{power_of_two, round_to_digits, round_to_dyadic};
use crate::model::{Rational, to_float, whole};
use crate::{Certified, Control, Error, Result};
use rational::{find_rational_terms, orthogonalise_terms};
use soscert_algebra::exact::{Round, sqrt_bound};
use soscert_linalg::{min_eigenvalue, product};
use soscert_verifier::format::{
    Dual, Nothing, Number, Proof, Recovery, Route, Stability, TensorStatement, Term,
};
use soscert_verifier::tensor::Terms;
use soscert_verifier::tensor::recovery::{Evidence, bound_residual_norm};

tuning! {
    /// A radius above this fraction of the tensor's norm says too little to be reported.
    max_relative_radius: f64 = 0.01,
    /// A fit that misses a slice by more than this fraction of its spread does not recover it,
    /// however small the radius is.
    max_slice_misfit: f64 = 0.02,
    /// Up to this side, the paper's explicit certificate is written where there is one.
    max_explicit_side: usize = 300,
    /// Two fits whose weights differ by less than this fraction are the same.
    weight_tolerance: f64 = 1e-6,
    /// A fit takes milliseconds below this many entries, if it is also within `max_cheap_slices`.
    max_cheap_entries: usize = 30_000,
    /// The maximum number of slices of y and z together in such a fit.
    max_cheap_slices: usize = 120,
    /// Such a fit is tried from this many starts.
    starts: u64 = 3,
    /// y and z may be exchanged if VᵀV has an eigenvalue below this, which leaves the proof little
    /// margin.
    swap_eigenvalue: f64 = 1e-4,
    /// They are exchanged if the least eigenvalue of WᵀW is this many times as large.
    swap_ratio: f64 = 10.0,
    /// Unit vectors whose Gram matrix has an eigenvalue below this are dependent, as far as doubles
    /// can tell.
    dependence_tolerance: f64 = 1e-9,
    /// The bits of the factors of a stable recovery, a few more than a double has.
    stable_bits: i64 = 60,
}

/// A verified recovery.
pub struct Recovered {
    pub certified: Certified,
    pub fill: Fill,
}

/// The fits that have been tried for one task.
pub struct Attempts<'a> {
    task: &'a Task<'a>,
    /// The total weight of each, which identifies a repeated fit.
    tried: Vec<f64>,
    /// Why the fit of least weight was not certified.
    pub failure: RecoveryFailure,
    /// Whether to write the paper's own certificate, where there is one of a reasonable size.
    pub prefers_explicit: bool,
    /// Every fit that was found to match the entries nearly, whether it was tried or not.
    pub near_fits: Vec<Factors>,
}

impl<'a> Attempts<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self {
            task,
            tried: Vec::new(),
            near_fits: Vec::new(),
            prefers_explicit: task.problem.statement.degree == 4
                && task.covers_every_slice()
                && !task.prefers_probes,
            failure: if task.problem.is_covered() {
                RecoveryFailure::NoFit
            } else {
                RecoveryFailure::Uncovered
            },
        }
    }

    /// Whether the folding leaves no slice empty.
    fn is_recovery_possible(&self) -> bool {
        self.failure != RecoveryFailure::Uncovered
    }

    /// Tries a fit, with a dual solution that is given or else searched for.
    pub fn certify(
        &mut self,
        fit: Factors,
        misfit: f64,
        dual: Option<&DualSolution>,
    ) -> Result<Option<Recovered>> {
        self.near_fits.push(fit.clone());
        // Only the fit of least weight can be the optimum, and one that has failed needs a new dual
        // solution.
        let weight = fit.total_weight()
            * (1.0
                + if dual.is_some() { -TUNING.weight_tolerance } else { TUNING.weight_tolerance });
        if !self.is_recovery_possible() || self.tried.iter().any(|&earlier| earlier <= weight) {
            return Ok(None);
        }
        self.tried.push(fit.total_weight());
        let rank = fit.rank();
        let mut outcome = certify_fit(self.task, fit.clone(), misfit, dual, self.prefers_explicit);
        let Task { problem, control, prefers_probes, .. } = self.task;
        // A factorisation was too long for the time that is left, and probes may not be.
        if outcome.as_ref().is_err_and(Error::is_timeout)
            && control.check().is_ok()
            && !prefers_probes
        {
            let task =
                Task { prefers_probes: true, ..self.task.with_statement(problem.statement)? };
            outcome = certify_fit(&task, fit, misfit, None, false)
                .and_then(|found| found.map(Ok).map_err(|_| Control::build_timeout_error()));
        }
        let outcome = match outcome {
            // A limit on the size of the proof still leaves the other stages. One on time does not.
            Err(error) if error.is_timeout() => return Err(error),
            Err(Error::Limit(cause)) => {
                self.task.control.check().map(|()| Err(RecoveryFailure::Limit { rank, cause }))?
            }
            outcome => outcome?,
        };
        // A dual solution from elsewhere belongs to the optimum, so its failure says little about a
        // fit.
        let is_informative = dual.is_none() || self.failure == RecoveryFailure::NoFit;
        Ok(outcome.map_err(|failure| is_informative.then(|| self.failure = failure)).ok())
    }

    /// Fits factors to the observations and tries to certify them. With `early_stopping`, it stops
    /// on data that appear noisy.
    pub fn fit_observations(&mut self, early_stopping: bool) -> Result<Option<Recovered>> {
        let Task { samples, control, .. } = self.task;
        if self.failure == RecoveryFailure::NoisyData {
            self.failure = RecoveryFailure::NoFit;
        }
        let is_cheap = samples.len() < TUNING.max_cheap_entries
            && samples.dims[1] + samples.dims[2] <= TUNING.max_cheap_slices;
        for attempt in (0..if is_cheap { TUNING.starts } else { 1 })
            .filter(|_| self.is_recovery_possible())
            .collect::<Vec<_>>()
        {
            let Some((fit, misfit)) =
                fit::try_fit_low_rank(samples, attempt, early_stopping, control)?
            else {
                self.failure = RecoveryFailure::NoisyData;
                break;
            };
            if misfit >= NEAR_FIT
                && fit.rank() == fit::get_rank_limit(control)
                && self.failure == RecoveryFailure::NoFit
            {
                self.failure = RecoveryFailure::RankLimit { rank: fit.rank() };
            }
            if misfit < NEAR_FIT
                && let Some(recovered) = self.certify(fit, misfit, None)?
            {
                return Ok(Some(recovered));
            }
        }
        Ok(None)
    }

    /// Tries the fit that a guess leads to, with a dual solution that is given or else searched
    /// for.
    pub fn fit_guess(
        &mut self,
        guess: &Factors,
        dual: Option<&DualSolution>,
    ) -> Result<Option<Recovered>> {
        let fit = if self.is_recovery_possible() {
            fit::fit_from_guess(&self.task.samples, guess, self.task.control)?
        } else {
            None
        };
        fit.map_or(Ok(None), |(fit, misfit)| self.certify(fit, misfit, dual))
    }
}

/// A proof by margins, at degree 4, for terms that are known to be the only optimum.
pub fn certify_by_margins(
    statement: &TensorStatement,
    terms: &[Term],
    control: &Control,
) -> Result<Option<Certified>> {
    let statement = TensorStatement { degree: 4, ..statement.clone() };
    let task = Task::new(&statement, control)?;
    let fit = Factors::from_terms(task.samples.dims, terms, task.samples.exponent);
    let found = certify_fit(&task, fit, 0.0, None, false)?.ok().map(|found| found.certified);
    Ok(found.filter(|found| matches!(found.verdict().certificate().proof, Proof::Exact(_))))
}

fn certify_zero_tensor(task: &Task) -> Result<Recovered> {
    let [zero, one] = [0, 1].map(|value| Number(whole(value)));
    let dual = Dual {
        tensor: round_to_dyadic(&[], 0),
        theta: zero,
        squares: Vec::new(),
        repairs: Vec::new(),
        route: Route::Direct(Nothing {}),
    };
    let recovery = Recovery {
        terms: Vec::new(),
        dual,
        factor_margin: one.clone(),
        jacobian_margin: one.clone(),
        spectral_margin: one,
        jacobian_route: None,
        empty_slices: task.count_empty_slices(),
    };
    Ok(Recovered {
        certified: task.certify(Proof::Exact(recovery))?,
        fill: Fill::from_terms(task, Vec::new()),
    })
}

/// Whether `fit` matches the slices of small values as well as those of large ones.
pub fn fits_every_slice(fit: &Factors, samples: &Samples) -> bool {
    fit.compute_worst_slice_misfit(samples) <= TUNING.max_slice_misfit
}

fn has_parallel_vectors(fit: &Factors, role: usize) -> bool {
    let gram = product(fit.matrix(role).transpose(), fit.matrix(role));
    (0..fit.rank()).any(|i| (0..i).any(|j| 1.0 - gram[(i, j)].abs() < TUNING.dependence_tolerance))
}

/// Tries to certify a fit, with a dual solution that is given or else searched for.
fn certify_fit(
    task: &Task,
    mut fit: Factors,
    misfit: f64,
    dual: Option<&DualSolution>,
    prefers_explicit: bool,
) -> Result<Result<Recovered, RecoveryFailure>> {
    let Task { problem, samples, control, .. } = task;
    let rank = fit.rank();
    if rank == 0 {
        return certify_zero_tensor(task).map(Ok);
    }
    let independence = |role: usize| {
        min_eigenvalue(product(fit.matrix(role).transpose(), fit.matrix(role)).as_ref())
    };
    if let Some(role) =
        (0..3).filter(|_| !samples.is_matrix()).find(|&role| has_parallel_vectors(&fit, role))
    {
        return Ok(Err(RecoveryFailure::Parallel {
            rank,
            role: problem.statement.roles[role].clone(),
        }));
    }
    if independence(1) < TUNING.swap_eigenvalue
        && independence(2) > TUNING.swap_ratio * independence(1).abs() + TUNING.dependence_tolerance
    {
        // The rule needs independent y vectors, and the program is the same with y and z exchanged.
        let [x, y, z] = problem.statement.roles.clone();
        let swapped = TensorStatement { roles: [x, z, y], ..problem.statement.clone() };
        let task = task.with_statement(&swapped)?;
        let fit = Factors::from_vectors(
            task.samples.dims,
            fit.terms().map(|(weight, [u, v, w])| (weight, [u, w, v])),
        );
        return certify_fit(&task, fit, misfit, None, prefers_explicit);
    }
    if independence(1) < TUNING.dependence_tolerance {
        return Ok(Err(RecoveryFailure::Dependent { rank }));
    }

    let mut exact = find_rational_terms(problem, samples, &fit, misfit, control)?;
    if samples.is_matrix() && rank > 1 {
        exact = exact.and_then(|terms| orthogonalise_terms(&terms, samples.dims, samples.exponent));
    }
    if let Some(terms) = &exact {
        if problem.check_outer_products(terms, &control.create_budget()).is_err() {
            return Ok(Err(RecoveryFailure::Folded { rank }));
        }
        fit = Factors::from_terms(samples.dims, terms, samples.exponent);
    } else if problem.statement.degree != 4 {
        // Only degree 4 has a claim for a fit that is not exact.
        let quartic = TensorStatement { degree: 4, ..problem.statement.clone() };
        let task = task.with_statement(&quartic)?;
        return certify_fit(&task, fit, misfit, None, false);
    }
    if exact.is_none() && !fits_every_slice(&fit, samples) {
        return Ok(Err(RecoveryFailure::LargeSliceMisfit { rank }));
    }
    let near =
        || round_to_terms(&fit, &problem.compute_extents(), TUNING.stable_bits, samples.exponent);
    let is_exact = exact.is_some();
    let terms = exact.unwrap_or_else(near);
    if !is_exact && problem.statement.shape.len() > 3 {
        fit = Factors::from_terms(samples.dims, &terms, samples.exponent);
        if fit.rank() < rank || fit.compute_misfit(samples) > NEAR_FIT.max(2.0 * misfit) {
            return Ok(Err(RecoveryFailure::Folded { rank }));
        }
    }
    let Some(tangent) = Tangent::new(task, &fit) else {
        return Ok(Err(RecoveryFailure::NoDualSolution {
            rank,
            miss: SearchFailure::TooFewEntries,
        }));
    };
    let found = match dual {
        Some(dual) => tangent.adopt_dual(dual.clone()).ok_or(SearchFailure::TooFewEntries),
        None => tangent.search_dual(if is_exact { Goal::Positive } else { Goal::Wide })?,
    };
    let found = match found {
        Ok(found) => found,
        Err(miss) => return Ok(Err(RecoveryFailure::NoDualSolution { rank, miss })),
    };

    let (proof, fill) = match tangent.build_proof(found, terms.clone(), is_exact)? {
        recovery if is_exact => (Proof::Exact(recovery), Fill::from_terms(task, terms)),
        recovery => match build_stability_proof(task, recovery, &fit) {
            Some(stability) => {
                let fill = Fill::from_stability(task, &stability);
                (Proof::Stable(stability), fill)
            }
            None if task.noise.is_some_and(|noise| *noise > whole(0)) => {
                return Ok(Err(RecoveryFailure::LargeNoise { rank }));
            }
            None => return Ok(Err(RecoveryFailure::LargeMisfit { rank, misfit })),
        },
    };
    drop(tangent);
    if let Proof::Exact(recovery) = &proof
        && prefers_explicit
        && explicit::compute_gram_side(problem.statement) <= TUNING.max_explicit_side
        && let Ok(certified) = catch_undecided(explicit::build_paper_certificate(task, recovery))?
    {
        return Ok(Ok(Recovered { certified, fill }));
    }
    Ok(catch_rejected_estimate(&["E2", "E3", "E4", "E5", "E6", "S3", "S4"], task.certify(proof))?
        .map(|certified| Recovered { certified, fill })
        .map_err(|cause| RecoveryFailure::Unproved { rank, cause }))
}

fn build_stability_proof(task: &Task, recovery: Recovery, fit: &Factors) -> Option<Stability> {
    let problem = &task.problem;
    let budget = task.control.create_budget();
    let terms = Terms::new(&recovery.terms, problem.dims, &budget).ok()?;
    let residual_norm = bound_residual_norm(problem, &terms, &budget).ok()?;
    // With this δ the claim includes every tensor that is within the user's noise at each entry.
    let noise_norm = task.noise.map_or_default(|noise: &Rational| {
        noise * sqrt_bound(&whole(task.samples.len()), Round::Up)
    });
    let delta = round_to_digits(&residual_norm.max(noise_norm), 3, Round::Up);
    let conditioning =
        Evidence::new(problem, &recovery, &budget).ok()?.compute_conditioning(&budget).ok()?;
    // The slack lets a checker that rounds differently agree.
    let radius = round_to_digits(
        &(conditioning.compute_radius(&delta) * whole(101) / whole(100)),
        3,
        Round::Up,
    );
    let is_useful = to_float(&(&radius * power_of_two(-task.samples.exponent)))
        <= TUNING.max_relative_radius * fit.frobenius_norm();
    is_useful.then_some(Stability { recovery, delta: Number(delta), radius: Number(radius) })
}
