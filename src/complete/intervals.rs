//! When a completion attempts proved intervals, about which tensor, and when it keeps them.

use super::fit::{Factors, fit_low_rank, reduce_rank_within};
use super::identifiability::{Proposal, Reference, count_cells};
use super::recovery::fits_every_slice;
use super::{Completion, Task};
use crate::control::Timeout;
use crate::model::to_float;
use crate::{Certified, Claim, Error, Message, Result, Setting};
use num_traits::Zero;

pub struct IntervalSearch<'a> {
    task: &'a Task<'a>,
    timeout: &'a Timeout,
    /// Whether the user asked for intervals. Otherwise only informative ones are kept, and a
    /// failure is not reported.
    is_requested: bool,
    /// The user's own factors, after refinement.
    initial: Option<&'a Factors>,
    /// The number of near fits that were known at the last attempt, with its outcome.
    attempt: Option<(usize, Result<Proposal, Message>)>,
}

impl<'a> IntervalSearch<'a> {
    pub fn new(
        task: &'a Task,
        timeout: &'a Timeout,
        is_requested: bool,
        initial: Option<&'a Factors>,
    ) -> Self {
        let is_requested = is_requested || task.noise.is_some() || initial.is_some();
        Self { task, timeout, is_requested, initial, attempt: None }
    }

    /// Whether informative intervals have been found.
    pub fn has_succeeded(&self) -> bool {
        matches!(&self.attempt, Some((_, Ok(proposal))) if proposal.is_informative)
    }

    /// Separates a failure of the search, with its cause, from an error that ends the completion.
    fn catch_failure<T>(&self, result: Result<T>) -> Result<Result<T, Message>> {
        match self.timeout.catch(result) {
            Ok(found) => Ok(found.ok_or_else(|| "the time limit was reached".into())),
            Err(Error::Undecided(cause) | Error::Limit(cause)) => Ok(Err(cause)),
            Err(error) => Err(error),
        }
    }

    /// Returns the fit that the intervals are to be about.
    fn choose_fit(&self, near_fits: &[Factors]) -> Result<Option<Factors>> {
        let Task { samples, control, noise, .. } = self.task;
        if self.initial.is_some() {
            return Ok(self.initial.cloned());
        }
        let best = match near_fits.iter().min_by_key(|fit| fit.rank()) {
            None if self.is_requested => Some(fit_low_rank(samples, 0, control)?.0),
            fit => fit.filter(|fit| self.is_requested || fits_every_slice(fit, samples)).cloned(),
        };
        let (Some(best), Some(noise)) = (&best, noise.filter(|noise| !noise.is_zero())) else {
            return Ok(best);
        };
        // If some tensor is within the noise at each entry, a least-squares fit is within this.
        let tolerance = to_float(&samples.scale_value(noise)) * (samples.len() as f64).sqrt();
        reduce_rank_within(samples, best, tolerance, control)
    }

    fn propose(&self, near_fits: &[Factors], recovery: Option<&Certified>) -> Result<Proposal> {
        let task = self.task;
        count_cells(task)?;
        let is_noiseless = task.noise.is_none_or(Zero::is_zero);
        let is_inexact = !is_noiseless
            || recovery.is_some_and(|certified| certified.verdict().claim() == Claim::Stable);
        // The terms of a matrix's recovery were made orthogonal, which makes their numbers long.
        let recovered = (recovery
            .filter(|_| !is_inexact && (!task.samples.is_matrix() || near_fits.is_empty())))
        .and_then(|certified| Reference::from_recovery(task, certified.verdict()))
        .filter(|reference| self.initial.is_none_or(|fit| fit.rank() == reference.rank()));
        let reference = match recovered {
            Some(reference) => Some(reference),
            None => match self.choose_fit(near_fits)? {
                Some(fit) if is_inexact => Reference::from_fit(task, &fit),
                Some(fit) => Reference::from_exact_or_rounded_fit(task, &fit)?,
                None => None,
            },
        };
        // If no entry is redundant, nothing suggests that the tensor has this rank.
        let is_tested = |reference: &Reference| {
            task.samples.count_parameters(reference.rank()) < task.samples.len()
        };
        let reference = reference.filter(|reference| self.is_requested || is_tested(reference));
        let reference = reference.ok_or_else(|| {
            Error::undecided("no tensor of low rank was found that fits the entries")
                .with_remedy("for a looser fit", &[(Setting::Noise, "EPSILON")])
        })?;
        Proposal::find(task, &reference)
    }

    /// Searches about the `recovery`, or else about one of `near_fits`, unless it has succeeded or
    /// has seen those fits.
    pub fn update(&mut self, near_fits: &[Factors], recovery: Option<&Certified>) -> Result<()> {
        let is_new = self.attempt.as_ref().is_none_or(|(count, _)| *count < near_fits.len());
        let has_tensor = recovery.is_some() || !near_fits.is_empty();
        if is_new && !self.has_succeeded() && (has_tensor || self.is_requested) {
            let outcome = self.catch_failure(self.propose(near_fits, recovery))?;
            self.attempt = Some((near_fits.len(), outcome));
        }
        Ok(())
    }

    /// Adds the intervals to `completion`, or the cause if they were asked for and there are none.
    pub fn finish(mut self, completion: &mut Completion) -> Result<()> {
        let is_kept = self.is_requested || self.has_succeeded();
        let proposal = match self.attempt.take().filter(|_| is_kept) {
            Some((_, Ok(proposal))) => proposal,
            attempt => {
                completion.intervals_failure = attempt.and_then(|(_, outcome)| outcome.err());
                return Ok(());
            }
        };
        match self.catch_failure(proposal.add_to(&completion.certified, self.task.control))? {
            Ok(certified) => completion.certified = certified,
            Err(cause) => completion.intervals_failure = Some(cause),
        }
        // A recovery's fill is the tensor of its own claim.
        if completion.validation.is_some() {
            let intervals = completion.certified.verdict().identifiability();
            completion.fill.set_proved_intervals(intervals.cloned());
        }
        completion.unreached = self.timeout.catch(proposal.into_unreached(self.task))?.flatten();
        Ok(())
    }
}
