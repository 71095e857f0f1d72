//! Finding a low-rank fit without being told the rank.
//!
//! Terms are added one at a time, with all of them refitted after each, until the data are matched
//! or further terms explain no more than they would of noise. Then terms that the others can
//! replace are removed.

use super::compression::Core;
use super::{
    Factors, Jacobian, Ridge, Samples, find_best_atom, refine_fit, run_alternating_least_squares,
};
use crate::control::Random;
use crate::{Control, Result};
use soscert_linalg::dot;

/// A misfit below this, for data of norm 1, is rounding error.
pub const EXACT_FIT: f64 = 2e-14;
/// A misfit above this cannot lead to a useful error radius.
pub const NEAR_FIT: f64 = 1e-3;

tuning! {
    /// No recovery is attempted above this rank, since a fit costs its fourth power.
    max_rank: usize = 40,
    /// A fit may have this many more terms than a recovery, as room to leave a local optimum.
    extra_terms: usize = 2,
    /// The search ends after this many consecutive insignificant terms. Near the threshold the
    /// first true terms appear insignificant.
    max_insignificant_terms: usize = 4,
    /// Below this misfit the residual is noise, and one insignificant term ends the search.
    noise_misfit: f64 = 1e-6,
    /// A term is significant if it explains this many times what it would of noise.
    significance: f64 = 4.0,
    /// A fit whose misfit is below this fraction of the best one's replaces it, significant or not.
    replacement_ratio: f64 = 0.1,
    /// The penalty of a new term's fit, as a fraction of its correlation. It is too small to
    /// suppress a true term.
    penalty: f64 = 0.05,
    /// The sweeps of alternating least squares, which only has to bring Newton's method into range.
    max_sweeps: usize = 25,
    /// Its tolerance, which is loose for that reason.
    sweep_tolerance: f64 = 3e-3,
    /// Above this misfit most of the data are unexplained, and Newton's method is not tried.
    max_newton_misfit: f64 = 0.5,
    /// The steps of Newton's method, enough to reach rounding error.
    max_newton_steps: usize = 40,
    /// Terms whose normal equations have no eigenvalue below this are independent.
    min_eigenvalue: f64 = 1e-9,
    /// A term whose weight is this many times the misfit is not fitting noise.
    min_weight_ratio: f64 = 1e3,
    /// A guess's terms below this fraction of the largest weight are always dropped.
    negligible_weight: f64 = 1e-6,
    /// Those below this fraction are dropped if too many terms are left to be determined.
    minor_weight: f64 = 0.03,
    /// Early stopping needs a term that explains less than this fraction of the residual.
    early_stopping_gain: f64 = 0.25,
    /// That term's gain must also be less than this times the first term's, so that the gains
    /// decay.
    early_stopping_gain_ratio: f64 = 0.5,
    /// Early stopping applies only once the entries times the square of the rank are above this,
    /// which takes a tenth of a second.
    early_stopping_work: usize = 150_000,
    /// It also applies to a near fit that misses some slice by this fraction of that slice's spread.
    unexplained_slice_misfit: f64 = 0.1,
    /// That is only up to this many entries, for which the estimate can tell whether they are noisy.
    max_mixed_scale_entries: usize = 200_000,
}

fn refit_factors(
    samples: &Samples,
    factors: &mut Factors,
    penalty: f64,
    control: &Control,
) -> Result<f64> {
    // The penalty keeps terms from growing without bound in order to cancel each other.
    run_alternating_least_squares(
        samples,
        factors,
        Ridge { penalty, sweeps: TUNING.max_sweeps, tolerance: TUNING.sweep_tolerance },
        control,
    )?;
    match factors.compute_misfit(samples) {
        misfit if misfit > TUNING.max_newton_misfit => Ok(misfit),
        _ => refine_fit(samples, factors, TUNING.max_newton_steps, control),
    }
}

fn add_term(
    samples: &Samples,
    factors: &Factors,
    random: &mut Random,
    control: &Control,
) -> Result<(Factors, f64)> {
    let atom = find_best_atom(samples, &factors.compute_residual(samples), true, random);
    let weight = atom.correlation / dot(&atom.entries, &atom.entries);
    let penalty = TUNING.penalty * atom.correlation;
    let mut grown =
        Factors::from_vectors(samples.dims, factors.terms().chain([(weight, atom.vectors)]));
    let misfit = refit_factors(samples, &mut grown, penalty, control)?;
    Ok((grown, misfit))
}

/// One more term's parameters, as a fraction of the observations that this rank leaves free.
fn compute_noise_fraction(samples: &Samples, rank: usize) -> f64 {
    samples.count_parameters(1) as f64
        / samples.len().saturating_sub(samples.count_parameters(rank)).max(1) as f64
}

/// Returns a fit with as many terms as the multilinear rank of `factors`, with its misfit.
fn refit_through_core(
    samples: &Samples,
    factors: &Factors,
    control: &Control,
) -> Result<Option<(Factors, f64)>> {
    let Some(core) = Core::new(factors) else { return Ok(None) };
    let (mut fit, mut random) = (Factors::zero(core.samples.dims), control.create_rng(99));
    for _ in 0..core.rank {
        let misfit;
        (fit, misfit) = add_term(&core.samples, &fit, &mut random, control)?;
        if misfit < EXACT_FIT {
            break;
        }
    }
    refine_fit(&core.samples, &mut fit, TUNING.max_newton_steps, control)?;
    let mut fit = core.expand_fit(&fit);
    let misfit = refine_fit(samples, &mut fit, TUNING.max_newton_steps, control)?;
    Ok(Some((fit, misfit)))
}

/// Removes the term of least weight for as long as the others can make up for it.
fn prune_terms(
    samples: &Samples,
    mut factors: Factors,
    mut misfit: f64,
    control: &Control,
) -> Result<(Factors, f64)> {
    loop {
        factors = factors.to_canonical();
        let rank = factors.rank();
        let is_independent = Jacobian::new(samples, &factors, super::Gauge::Orthogonal)
            .is_some_and(|jacobian| {
                jacobian.estimate_least_eigenvalue(control) > TUNING.min_eigenvalue
            });
        if rank <= 1
            || (is_independent
                && factors.weights[rank - 1] > TUNING.min_weight_ratio * misfit.max(EXACT_FIT))
        {
            return Ok((factors, misfit));
        }
        let is_as_good = |fit: &(Factors, f64)| fit.1 <= (2.0 * misfit).max(EXACT_FIT);
        let mut remaining = factors.filter_terms(|i| i != rank - 1);
        let remaining_misfit = refit_factors(samples, &mut remaining, 0.0, control)?;
        let mut reduced = Some((remaining, remaining_misfit)).filter(is_as_good);
        if reduced.is_none() && !is_independent && !samples.is_matrix() {
            reduced = refit_through_core(samples, &factors, control)?.filter(is_as_good);
        }
        let Some(reduced) = reduced else { return Ok((factors, misfit)) };
        (factors, misfit) = reduced;
    }
}

/// Returns the fit from the dominant terms of `guess`, with its misfit, unless they are too many to
/// be determined.
pub fn fit_from_guess(
    samples: &Samples,
    guess: &Factors,
    control: &Control,
) -> Result<Option<(Factors, f64)>> {
    let max_weight = guess.weights.iter().copied().fold(0.0, f64::max);
    let mut factors = guess
        .filter_terms(|i| guess.weights[i] > TUNING.negligible_weight * max_weight)
        .to_canonical();
    let is_determined = |rank: usize| {
        rank <= compute_max_rank(samples, control)
            && samples.count_parameters(rank) <= samples.len()
    };
    if !is_determined(factors.rank()) {
        factors = factors.filter_terms(|i| factors.weights[i] > TUNING.minor_weight * max_weight);
    }
    if !is_determined(factors.rank()) {
        return Ok(None);
    }
    let misfit = refine_fit(samples, &mut factors, TUNING.max_newton_steps, control)?;
    if misfit < NEAR_FIT {
        prune_terms(samples, factors, misfit, control).map(Some)
    } else {
        Ok(None)
    }
}

/// The highest rank that is ever tried.
pub fn get_rank_limit(control: &Control) -> usize {
    control.scale_limit(TUNING.max_rank)
}

/// Recovery needs independent y or z vectors.
fn compute_max_rank(samples: &Samples, control: &Control) -> usize {
    let [n1, n2, n3] = samples.dims;
    if samples.is_matrix() { n1.min(n2) } else { n2.max(n3) + TUNING.extra_terms }
        .min(get_rank_limit(control))
}

/// Returns the least-squares fit that `factors` lead to, with as many terms.
pub fn polish_fit(samples: &Samples, mut factors: Factors, control: &Control) -> Result<Factors> {
    refit_factors(samples, &mut factors, 0.0, control)?;
    Ok(factors.to_canonical())
}

/// Returns the fit of least rank that is found with a misfit of at most `tolerance`, if the `best`
/// fit is so close. Terms that only fit noise are not added to reach it.
pub fn reduce_rank_within(
    samples: &Samples,
    best: &Factors,
    tolerance: f64,
    control: &Control,
) -> Result<Option<Factors>> {
    let is_within = |misfit: f64| misfit <= tolerance.max(EXACT_FIT);
    if !is_within(best.compute_misfit(samples)) {
        return Ok(None);
    }
    let (mut factors, mut random) = (Factors::zero(samples.dims), control.create_rng(100));
    for _ in 1..best.rank() {
        let misfit;
        (factors, misfit) = add_term(samples, &factors, &mut random, control)?;
        if is_within(misfit) {
            return Ok(Some(factors));
        }
    }
    Ok(Some(best.clone()))
}

/// The best low-rank fit that is found, with its misfit. Each `attempt` makes other random choices.
pub fn fit_low_rank(samples: &Samples, attempt: u64, control: &Control) -> Result<(Factors, f64)> {
    let found = try_fit_low_rank(samples, attempt, false, control)?;
    Ok(found.expect("only early stopping returns no fit"))
}

/// Returns the best low-rank fit that is found for this `attempt`, with its misfit.
///
/// With `early_stopping`, returns `None` once the gain of each term decays, as for noisy data. The
/// last terms of a low-rank tensor gain the most.
pub fn try_fit_low_rank(
    samples: &Samples,
    attempt: u64,
    early_stopping: bool,
    control: &Control,
) -> Result<Option<(Factors, f64)>> {
    let mut random = control.create_rng(100 + attempt);
    let mut factors = Factors::zero(samples.dims);
    let mut misfit = soscert_linalg::norm(&samples.values);
    let mut best = (factors.clone(), misfit);
    let mut insignificant_count = 0;
    let mut first_gain = None;
    control.begin_stage("fitting factors", compute_max_rank(samples, control));
    for rank in 1..=compute_max_rank(samples, control) {
        if misfit < EXACT_FIT || samples.count_parameters(rank) > samples.len() {
            break;
        }
        control.report_step()?;
        let previous_misfit = misfit;
        (factors, misfit) = add_term(samples, &factors, &mut random, control)?;
        let gain = 1.0 - (misfit / previous_misfit).powi(2);
        let is_decaying = gain
            < TUNING
                .early_stopping_gain
                .min(TUNING.early_stopping_gain_ratio * *first_gain.get_or_insert(gain));
        // Where slices differ in scale, each term explains most of the residual, noisy or not.
        let misses_small_slices = || {
            samples.len() <= TUNING.max_mixed_scale_entries
                && factors.compute_worst_slice_misfit(samples) > TUNING.unexplained_slice_misfit
        };
        if early_stopping
            && samples.len() * rank * rank > TUNING.early_stopping_work
            && if misfit > NEAR_FIT { is_decaying } else { misses_small_slices() }
        {
            return Ok(None);
        }
        let is_significant = gain > TUNING.significance * compute_noise_fraction(samples, rank - 1);
        insignificant_count = if is_significant { 0 } else { insignificant_count + 1 };
        if is_significant || misfit < TUNING.replacement_ratio * best.1 {
            best = (factors.clone(), misfit);
        }
        if insignificant_count
            >= if previous_misfit < TUNING.noise_misfit {
                1
            } else {
                TUNING.max_insignificant_terms
            }
        {
            break;
        }
    }
    if best.1 < NEAR_FIT {
        prune_terms(samples, best.0, best.1, control).map(Some)
    } else {
        Ok(Some(best))
    }
}
