//! Tensor completion: observed entries in, a verified certificate and a fill out.
//!
//! ```
//! # use soscert_lapack as _;
//! use soscert::complete::{Observations, Options, complete};
//! use soscert::{Claim, Control, model::whole};
//!
//! // Every entry of a 3×3×3 tensor of rank one but the last.
//! let positions = (0..26).map(|k| [k / 9, k / 3 % 3, k % 3]);
//! let entry = |[i, j, k]: [usize; 3]| whole((i + 2) * (5 - j) * (7 - k));
//! let data = Observations::new([3, 3, 3], positions.map(|position| (position, entry(position))))?;
//!
//! let completion = complete(&data, &Options::default(), &Control::default())?;
//! assert_eq!(completion.certified.verdict().claim(), Claim::Exact);
//! assert_eq!(completion.fill.exact_entry([2, 2, 2]), Some(whole(60)));
//! # Ok::<(), soscert::Error>(())
//! ```

mod bounds;
mod decomposition;
mod dual;
mod explicit_forms;
mod fill;
mod fit;
mod identifiability;
mod intervals;
mod job;
mod observations;
pub(crate) mod paper;
mod penalty;
mod pipeline;
mod program;
mod recovery;
mod saved;
mod task;
mod unfolding;
mod variables;

pub use crate::impute::{Block, Range, Score, Undetermined, Validation};
pub use decomposition::Decomposition;
pub use fill::Fill;
pub use identifiability::Unreached;
pub use observations::Observations;

pub(crate) use explicit_forms::{ReferenceProgram, make_gram_certificate, make_sphere_constraint};
pub(crate) use fill::DECIMAL_PLACES;
pub(crate) use fill::proved::enclose_entry;
pub(crate) use recovery::certify_by_margins;

use crate::model::Rational;
use crate::{Certified, Control, Error, Result};
use std::time::Duration;
use task::Task;

/// The maximum number of terms that can be asked for.
const MAX_TERMS: usize = 200;
/// The time reserved before the deadline for each entry, for the fallback fill, the bounds and the
/// outputs.
const FINAL_NANOSECONDS_PER_ENTRY: u64 = 6000;

/// How the program is solved. Every method gives the same kind of certificate to the same verifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The structured search, then an interior-point method if that leaves a gap and the program is
    /// small.
    #[default]
    Auto,
    /// The reference: the whole program, in Clarabel. It stops near 11×11×11.
    Clarabel,
    /// The structured search alone.
    Structured,
    /// The structured search, with a proof by random probes wherever one is found. Other methods
    /// use probes only past the limits.
    Probes,
}

/// The program that is solved.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Objective {
    /// Minimise the degree-4 norm N among the tensors that match the observations.
    #[default]
    Degree4,
    /// The paper's second algorithm, which is tighter. Beyond tiny tensors its claims come from
    /// degree 4.
    Degree6,
    /// Minimise ½‖residual‖² + λ·N, with λ given or else chosen on held-back observations.
    Noisy(Option<Rational>),
}

/// What to solve, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The program.
    pub objective: Objective,
    /// The method for the degree-4 program.
    pub method: Method,
    /// The text of a CSDP solution of the exported program, which is rounded in place of solving
    /// it.
    pub solution: Option<String>,
    /// Bounds are narrowed, for as long as it takes, until they are within this fraction of the
    /// upper one.
    pub gap: Option<f64>,
    /// The fill's factors are to be this many terms that describe the data, in place of the fill's
    /// own.
    pub rank: Option<usize>,
    /// Every value lies in this range. By default the fill stays within the extremes at which the
    /// data pile up.
    pub range: Option<Range>,
    /// Each observed value is within this of the true one. It asks for proved intervals, at the
    /// least rank that fits so well.
    pub noise: Option<Rational>,
    /// Whether intervals are to be proved whatever their use. By default they are kept only if a
    /// tensor of low rank nearly fits, and most are narrow. See [`Completion::get_proved_interval`].
    pub proves_intervals: bool,
    /// Factors that are refined and certified in place of a fit. They ask for proved intervals at
    /// their rank.
    pub initial_factors: Option<Decomposition>,
}

impl Options {
    /// Returns those that are not the defaults, for a certificate's description.
    fn list_changes(&self) -> Vec<String> {
        let method = Some(self.method).filter(|&method| method != Method::Auto);
        let penalty = if let Objective::Noisy(penalty) = &self.objective { penalty } else { &None };
        let values = [
            ("degree", (self.objective == Objective::Degree6).then(|| "6".into())),
            ("method", method.map(|method| format!("{method:?}").to_lowercase())),
            ("penalty", penalty.as_ref().map(ToString::to_string)),
            ("gap", self.gap.map(|gap| gap.to_string())),
            ("rank", self.rank.map(|rank| rank.to_string())),
            ("range", self.range.map(|Range { low, high }| format!("{low},{high}"))),
            ("noise", self.noise.as_ref().map(ToString::to_string)),
        ];
        let flags = [
            ("noisy", matches!(self.objective, Objective::Noisy(_))),
            ("solution", self.solution.is_some()),
            ("proved-intervals", self.proves_intervals),
            ("initial-factors", self.initial_factors.is_some()),
        ];
        crate::certified::format_options(values, flags)
    }
}

/// The result of a completion.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The certificate and its verdict.
    pub certified: Certified,
    /// The completed tensor.
    pub fill: Fill,
    /// If the claim is `bounds`, why recovery was not certified. For noisy data, only that slices
    /// are missing.
    pub reason: Option<crate::Message>,
    /// If the fill is not the certificate's tensor, how it was chosen and how well it did.
    pub validation: Option<Validation>,
    /// The hidden entries that the observations do not determine. [`Fill::is_undetermined`] tests
    /// one.
    pub undetermined: Undetermined,
    /// If a rank was asked for and its terms were fitted, their misfit as a fraction of the norm of
    /// the data.
    pub factors_misfit: Option<f64>,
    /// Whether the deadline stopped a search, so that the fill and the bounds are the best found by
    /// then.
    pub cut_short: bool,
    /// If proved intervals were asked for and there are none, the cause.
    pub intervals_failure: Option<crate::Message>,
    /// The hidden entries that have no proved interval, if others have or intervals were asked for.
    pub unreached: Option<Unreached>,
}

impl Completion {
    /// Returns ends that enclose the entry at `position` of every tensor that has at most the rank
    /// of [`Verdict::identifiability`](crate::Verdict::identifiability), and is within its noise of
    /// the data. They are infinite where nothing is proved.
    pub fn get_proved_interval(&self, position: impl AsRef<[usize]>) -> [f64; 2] {
        let intervals = self.certified.verdict().identifiability();
        intervals.map_or(fill::proved::UNBOUNDED, |intervals| {
            fill::proved::enclose_entry(intervals, position.as_ref())
        })
    }
}

/// Completes a tensor, and proves as much about the result as it can.
///
/// The fill is the certified tensor if recovery is proved. Otherwise it is a low-rank tensor that
/// matches the entries, where they determine it, or else an estimate. At the deadline it returns
/// the best that it has.
pub fn complete(data: &Observations, options: &Options, control: &Control) -> Result<Completion> {
    if options.gap.is_some_and(|gap| !(gap > 0.0 && gap < 1.0)) {
        return Err(Error::input("the gap must be a fraction between 0 and 1, such as 0.02"));
    }
    if options.rank.is_some_and(|rank| !(1..=MAX_TERMS).contains(&rank)) {
        return Err(Error::input(format!("the rank must be from 1 to {MAX_TERMS}")));
    }
    if options.noise.as_ref().is_some_and(num_traits::Signed::is_negative) {
        return Err(Error::input("the noise cannot be negative"));
    }
    options
        .initial_factors
        .iter()
        .try_for_each(|factors| factors.validate(data.shape(), MAX_TERMS))?;
    options.range.iter().try_for_each(|&range| data.require_within(range))?;
    control.check()?;
    let reserve = Duration::from_nanos(FINAL_NANOSECONDS_PER_ENTRY * data.entries().len() as u64);
    let control = &Control {
        deadline: control
            .deadline
            .map(|deadline| deadline.checked_sub(reserve).unwrap_or(deadline)),
        ..control.clone()
    };
    let statement = data.statement(if options.objective == Objective::Degree6 { 6 } else { 4 });
    let task = Task {
        prefers_probes: options.method == Method::Probes,
        noise: options.noise.as_ref(),
        ..Task::new(&statement, control)?
    };
    let mut completion = job::run(&task, options)?;
    completion.certified.add_options(options.list_changes(), control)?;
    Ok(completion)
}
