//! What every long computation is given: a seed, ways to stop it, the verifier's limits and
//! somewhere to report progress.

use crate::{Error, Result, Setting};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use soscert_verifier::{Budget, Limits, Monitor, Verdict, verify_with};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The random number generator of every search.
pub type Random = ChaCha8Rng;

tuning! {
    /// An exact check may end this long after the deadline, so that a proof that was found just in
    /// time is not lost.
    check_grace: Duration = Duration::from_millis(350),
    /// The nanoseconds that one thread takes for a step of the verifier's estimate of its work.
    nanoseconds_per_step: u64 = 2,
    /// A front end abandons a job this long after its time limit, which leaves it time to end
    /// within a second.
    final_grace: Duration = Duration::from_millis(900),
    /// It waits this fraction of the limit longer.
    final_grace_fraction: f64 = 0.09,
}

/// What a search reports as it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    /// A stage begins, which has this name and at most this many steps.
    Stage(&'a str, usize),
    /// One step of the stage is done.
    Step,
}

/// A function that is told of a search's progress, from any of its threads.
pub type Listener = Arc<dyn Fn(Progress) + Send + Sync>;

/// The settings that all searches share. The default has seed 0, no deadline and no listener.
#[derive(Clone, Default)]
pub struct Control {
    /// The seed of every random choice.
    pub seed: u64,
    /// The moment after which a search returns [`Error::Limit`].
    pub deadline: Option<Instant>,
    /// Once this is set, from any thread, a search returns [`Error::Cancelled`] at its next step.
    pub cancel: Arc<AtomicBool>,
    /// The limits under which certificates are verified. Their factor also raises the limits of the
    /// searches.
    pub limits: Limits,
    /// Who is told of progress.
    pub progress: Option<Listener>,
}

impl std::fmt::Debug for Control {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { seed, deadline, cancel, limits, .. } = self;
        f.debug_tuple("Control")
            .field(seed)
            .field(deadline)
            .field(cancel)
            .field(limits)
            .finish_non_exhaustive()
    }
}

impl Control {
    /// The default settings with a deadline this far from now.
    pub fn within(limit: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(limit), ..Self::default() }
    }

    /// Returns how long after its start a job with this time `limit` is abandoned, in whatever
    /// phase it is.
    pub fn extend_time_limit(limit: Duration) -> Duration {
        limit
            .saturating_add(TUNING.final_grace)
            .saturating_add(limit.mul_f64(TUNING.final_grace_fraction))
    }

    /// Verifies a certificate `file`, which may be gzipped. If `is_deterministic`, a proof by
    /// random probes is declined.
    ///
    /// # Errors
    /// [`Error::Limit`] as soon as the check cannot end by the deadline, and [`Error::Unverified`]
    /// if the verifier does not accept it.
    pub fn verify(&self, file: &[u8], is_deterministic: bool) -> Result<Verdict> {
        self.run_check(|monitor| verify_with(file, self.limits, !is_deterministic, Some(monitor)))
    }

    /// Runs `check` with a monitor of the deadline and of cancelling. See [`Self::verify`].
    pub(crate) fn run_check(
        &self,
        check: impl FnOnce(Box<dyn Monitor>) -> soscert_verifier::Checked<Verdict>,
    ) -> Result<Verdict> {
        let has_stopped = Arc::new(AtomicBool::new(false));
        let deadline = self.deadline.and_then(|deadline| deadline.checked_add(TUNING.check_grace));
        let monitor = CheckMonitor {
            deadline,
            cancel: self.cancel.clone(),
            has_stopped: has_stopped.clone(),
        };
        check(Box::new(monitor)).map_err(|failure| match () {
            () if !has_stopped.load(Ordering::Relaxed) => Error::Unverified(failure),
            () if self.cancel.load(Ordering::Relaxed) => Error::Cancelled,
            () => Self::build_timeout_error(),
        })
    }

    /// The error of a search that is out of time.
    pub fn build_timeout_error() -> Error {
        Error::limit("the time limit was reached")
            .with_remedy("for more time", &[(Setting::TimeLimit, "SECONDS")])
    }

    /// Fails once the search is cancelled or the deadline has passed.
    pub fn check(&self) -> Result<()> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Err(Self::build_timeout_error())
        } else {
            Ok(())
        }
    }

    /// Returns these settings without the deadline, for work that must run to completion.
    pub(crate) fn without_deadline(&self) -> Self {
        Self { deadline: None, ..self.clone() }
    }

    /// A limit on size or work, times the limit factor.
    pub(crate) fn scale_limit(&self, limit: usize) -> usize {
        limit.saturating_mul(self.limits.factor)
    }

    /// Fails if a size is past a limit times the limit factor.
    pub(crate) fn check_limit(&self, what: &str, size: usize, limit: usize) -> Result<()> {
        let limit = self.scale_limit(limit);
        if size > limit {
            return Err(Error::limit_exceeded(format!(
                "{what} is {size}, past the limit of {limit}"
            )));
        }
        Ok(())
    }

    /// Begins a stage of at most this many steps.
    pub(crate) fn begin_stage(&self, name: &str, steps: usize) {
        self.progress.iter().for_each(|listener| listener(Progress::Stage(name, steps)));
    }

    /// Counts a step of the stage, and checks the deadline.
    pub(crate) fn report_step(&self) -> Result<()> {
        self.progress.iter().for_each(|listener| listener(Progress::Step));
        self.check()
    }

    /// A generator that depends only on the seed and on `stream`.
    pub(crate) fn create_rng(&self, stream: u64) -> Random {
        let mut random = Random::seed_from_u64(self.seed);
        random.set_stream(stream);
        random
    }

    /// The verifier's largest budget, for using its arithmetic during a search.
    pub(crate) fn create_budget(&self) -> Budget {
        Budget::new(self.limits, usize::MAX)
    }
}

/// Stops an exact check that is cancelled, or whose next piece of work would end after `deadline`.
#[derive(Debug)]
struct CheckMonitor {
    deadline: Option<Instant>,
    cancel: Arc<AtomicBool>,
    has_stopped: Arc<AtomicBool>,
}

impl Monitor for CheckMonitor {
    fn allows(&self, steps: usize) -> bool {
        let nanoseconds = (steps / rayon::current_num_threads()) as u64;
        let duration =
            Duration::from_nanos(nanoseconds.saturating_mul(TUNING.nanoseconds_per_step));
        let is_late = self
            .deadline
            .is_some_and(|deadline| duration >= deadline.saturating_duration_since(Instant::now()));
        let must_stop = is_late || self.cancel.load(Ordering::Relaxed);
        !(self.has_stopped.fetch_or(must_stop, Ordering::Relaxed) || must_stop)
    }
}

/// Records whether the deadline stopped any search of a job, which then goes on with what it has
/// found.
#[derive(Default)]
pub(crate) struct Timeout {
    has_occurred: AtomicBool,
}

impl Timeout {
    /// Returns the `result` of a search, or `None` if the deadline stopped it.
    pub fn catch<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is_timeout() => {
                self.has_occurred.store(true, Ordering::Relaxed);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn has_occurred(&self) -> bool {
        self.has_occurred.load(Ordering::Relaxed)
    }
}

/// A vector of standard normal numbers.
pub(crate) fn sample_gaussian(random: &mut Random, length: usize) -> Vec<f64> {
    rand::RngExt::sample_iter(random, rand_distr::StandardNormal).take(length).collect()
}
