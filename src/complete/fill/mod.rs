//! The completed tensor.

pub(super) mod choice;
mod factors;
mod folded;
mod observed;
pub(super) mod proved;

use super::Task;
use super::unfolding::Product;
use crate::complete::fit::Factors;
use crate::exact::number::{reduce_fraction, scale_by_power_of_two};
use crate::impute::{Cell, Estimate, ExactFit, Range};
use crate::model::{Rational, to_float};
use crate::{Claim, Control, Verdict};
use folded::Folded;
use num_bigint::BigInt;
use observed::Observed;
use soscert_verifier::format::{
    Bounds, Certificate, KernelRecovery, NonRecovery, Proof, Recovery, Stability, Statement, Term,
};
use soscert_verifier::identifiability::ProvedIntervals;
use soscert_verifier::tensor::is_inside;
use std::sync::{Arc, OnceLock};

/// An exact value is written as a decimal if it has at most this many places.
pub(crate) const DECIMAL_PLACES: u32 = 40;

/// What is known of the error of a low-rank tensor's entries.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
enum Uncertainty {
    /// A certificate gives this radius.
    Within(f64),
    /// The tensor matches the entries, and determines some of the others.
    Analysed(Arc<ExactFit>),
    /// Nothing is known, so every entry is undetermined.
    Unknown,
}

/// A completed tensor, addressed by positions in the shape of the observations.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Fill {
    shape: Vec<usize>,
    /// Entries that take precedence over the two models.
    observed: Option<Arc<Observed>>,
    low_rank: Option<(Arc<Folded>, Uncertainty)>,
    /// The model of the entries that the low-rank tensor lacks or does not determine.
    estimate: Option<Arc<Estimate>>,
    range: Range,
    /// Intervals that the values of the models are moved into.
    #[serde(skip)]
    proved: Option<Arc<ProvedIntervals>>,
    /// The models' doubles are to be multiplied by 2 to this power.
    exponent: i64,
    /// Whether exact entries are given out as the nearest doubles.
    rounded: bool,
    /// The terms along the axes of the shape, once they have been asked for or given.
    #[serde(skip)]
    products: OnceLock<Arc<Vec<Product>>>,
}

impl Fill {
    fn new(task: &Task, low_rank: Option<(Folded, Uncertainty)>) -> Self {
        Self {
            shape: task.problem.statement.shape.clone(),
            observed: None,
            low_rank: low_rank.map(|(folded, uncertainty)| (folded.into(), uncertainty)),
            estimate: None,
            range: Range::UNBOUNDED,
            proved: None,
            exponent: task.samples.exponent,
            rounded: false,
            products: OnceLock::new(),
        }
    }

    /// The tensor of these factors, of whose error nothing is known.
    fn from_factors(task: &Task, factors: Factors) -> Self {
        Self::new(task, Some((Folded::from_factors(task, factors), Uncertainty::Unknown)))
    }

    /// The tensor of a stable recovery.
    pub(crate) fn from_stability(
        task: &Task,
        Stability { recovery, radius, .. }: &Stability,
    ) -> Self {
        let factors =
            Factors::from_terms(task.samples.dims, &recovery.terms, task.samples.exponent);
        Self::from_factors(task, factors).with_uncertainty(Uncertainty::Within(to_float(&radius.0)))
    }

    /// The tensor of these terms.
    pub(crate) fn from_terms(task: &Task, terms: Vec<Term>) -> Self {
        Self::new(task, Some((Folded::from_terms(task, terms), Uncertainty::Within(0.0))))
    }

    fn from_estimate(task: &Task, estimate: Estimate) -> Self {
        Self { estimate: Some(estimate.into()), ..Self::new(task, None) }
    }

    fn with_uncertainty(self, uncertainty: Uncertainty) -> Self {
        Self { low_rank: self.low_rank.map(|(folded, _)| (folded, uncertainty)), ..self }
    }

    /// Keeps the values of this fill within the `proved` intervals.
    pub(super) fn set_proved_intervals(&mut self, proved: Option<Arc<ProvedIntervals>>) {
        self.proved = proved;
    }

    /// Returns this fill with the observed values of `task` in their positions.
    fn with_observations(self, task: &Task) -> Self {
        Self { observed: Some(Observed::new(&task.problem.statement.entries).into()), ..self }
    }

    /// The tensor that a certificate is about: the recovered one, or that of the upper bound.
    pub fn of(verdict: &Verdict) -> Option<Self> {
        let (Certificate { statement: Statement::Tensor(statement), proof, .. }, control) =
            (verdict.certificate(), Control::default())
        else {
            return None;
        };
        let task = Task::new(statement, &control).ok()?;
        Some(match proof {
            Proof::Exact(Recovery { terms, .. })
            | Proof::ExactGram(KernelRecovery { terms, .. }) => {
                Self::from_terms(&task, terms.clone())
            }
            Proof::Stable(stability) => Self::from_stability(&task, stability),
            Proof::Bounds(Bounds { upper: Some(upper), .. })
            | Proof::NotRecovered(NonRecovery { upper, .. }) => Self::from_factors(
                &task,
                super::bounds::extract_tensor(&task.samples, &upper.witness),
            ),
            _ => return None,
        })
    }

    pub(super) fn get_known_products(&self) -> Option<Arc<Vec<Product>>> {
        self.products.get().cloned()
    }

    /// Returns this loaded fill with the parts that `verdict` holds, unless it does not fit that.
    /// `products` are its terms, if they were known.
    pub(super) fn attach_certificate(
        mut self,
        verdict: &Verdict,
        is_estimate: bool,
        products: Option<Arc<Vec<Product>>>,
    ) -> Option<Self> {
        let Statement::Tensor(statement) = &verdict.certificate().statement else { return None };
        if matches!(verdict.claim(), Claim::Exact | Claim::Stable) && !is_estimate {
            let certified = Self::of(verdict)?;
            let uncertainty = self.low_rank?.1;
            self = Self { range: self.range, observed: self.observed, ..certified }
                .with_uncertainty(uncertainty);
        }
        self.observed = self.observed.map(|_| Observed::new(&statement.entries).into());
        self.proved = verdict.identifiability().filter(|_| is_estimate).cloned();
        self.products = products.map_or_default(OnceLock::from);
        (self.shape == statement.shape).then_some(self)
    }

    /// The lengths of the axes.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether doubles can hold numbers of the size of this tensor's.
    pub fn fits_doubles(&self) -> bool {
        (-1000..1010).contains(&self.exponent)
    }

    fn folded(&self) -> Option<&Folded> {
        self.low_rank.as_ref().map(|(folded, _)| &**folded)
    }

    fn denominator(&self) -> Option<&BigInt> {
        self.folded()?.denominator().filter(|_| !self.rounded)
    }

    /// Whether the claim is `exact`, so that the entries are known exactly.
    pub fn is_exact(&self) -> bool {
        self.denominator().is_some()
    }

    /// Returns a copy that gives every entry as a double.
    pub fn to_doubles(&self) -> Self {
        Self { rounded: true, ..self.clone() }
    }

    /// Whether the entries are exact, and some may be fractions that have no decimal numeral.
    pub fn may_have_fractions(&self) -> bool {
        self.denominator().is_some_and(|denominator| {
            BigInt::from(10).pow(DECIMAL_PLACES) % denominator != BigInt::ZERO
        })
    }

    /// Whether the estimate fills every slice of `axis`, the empty ones too.
    #[cfg(feature = "cli")]
    pub(crate) fn covers_axis(&self, axis: usize) -> bool {
        self.estimate
            .as_ref()
            .is_some_and(|estimate| estimate.coordinates()[axis].len() == self.shape[axis])
    }

    /// Whether the estimate held back too few entries for finite intervals of this `coverage`.
    pub(crate) fn lacks_intervals(&self, coverage: f64) -> bool {
        self.estimate.as_ref().is_some_and(|estimate| !estimate.has_intervals(coverage))
    }

    /// Whether the fill gives the observed values as they are, and not a smoothed or low-rank
    /// version of them.
    pub fn keeps_observations(&self) -> bool {
        self.observed.is_some()
    }

    /// Whether exact entries are given out as doubles. See [`Self::to_doubles`].
    pub(crate) fn is_rounded(&self) -> bool {
        self.rounded
    }

    /// Returns the cell of the low-rank tensor. It is undetermined outside the range, where the
    /// data contradict the model.
    fn compute_low_rank_cell(&self, position: &[usize], coverage: f64) -> Option<Cell> {
        let (folded, uncertainty) = self.low_rank.as_ref()?;
        let index = folded.locate_slices(position)?;
        let value = folded.compute_unreduced_entry(position).map_or_else(
            || scale_by_power_of_two(folded.entry(index), self.exponent),
            |exact| to_float(&exact),
        );
        let radius = match uncertainty {
            Uncertainty::Within(radius) => Some(*radius),
            // Chebyshev's inequality needs no distribution of rounding errors.
            Uncertainty::Analysed(analysis) => analysis
                .compute_spread(&index.map(|slice| slice as u32)[..folded.mode_count()])
                .map(|spread| {
                    scale_by_power_of_two(spread, self.exponent) / (1.0 - coverage).sqrt()
                }),
            Uncertainty::Unknown => None,
        };
        Some(Cell::new(
            value,
            radius.filter(|&radius| (self.range.clamp(value) - value).abs() <= radius),
        ))
    }

    fn has_analysis(&self) -> bool {
        matches!(self.low_rank, Some((_, Uncertainty::Analysed(_))))
    }

    /// Returns an entry, with the interval about it that has this `coverage`.
    fn compute_cell(&self, position: &[usize], coverage: f64) -> Option<Cell> {
        let position = Some(position).filter(|position| is_inside(position, &self.shape))?;
        if let Some(value) =
            self.observed.as_ref().and_then(|observed| observed.get_value(position))
        {
            return Some(Cell::new(value, Some(0.0)));
        }
        let estimate = || {
            Some(
                self.estimate
                    .as_ref()?
                    .predict(position, coverage)?
                    .map(|end| scale_by_power_of_two(end, self.exponent)),
            )
        };
        let cell = match self.compute_low_rank_cell(position, coverage) {
            Some(cell) if !cell.is_undetermined => cell,
            cell if self.has_analysis() => Cell::new(estimate().or(cell)?.value, None),
            cell => cell.or_else(estimate)?,
        };
        let [lower, upper] = (self.proved.as_ref())
            .map_or(proved::UNBOUNDED, |intervals| proved::enclose_entry(intervals, position));
        Some(cell.map(|end| self.range.clamp(end.clamp(lower, upper))))
    }

    fn may_be_undetermined(&self) -> bool {
        match self.low_rank {
            Some((_, Uncertainty::Within(_))) => self.range != Range::UNBOUNDED,
            Some(_) => true,
            None => self.estimate.as_ref().is_some_and(|estimate| estimate.may_be_undetermined()),
        }
    }

    fn is_undetermined_hole(&self, position: &[usize]) -> bool {
        // The coverage affects only the tolerance at the ends of the range.
        self.compute_low_rank_cell(position, 0.9).map_or_else(
            || {
                self.has_analysis()
                    || self
                        .estimate
                        .as_ref()
                        .is_none_or(|estimate| estimate.is_undetermined(position))
            },
            |cell| cell.is_undetermined,
        )
    }

    /// Whether the observations leave the entry at a position undetermined under the chosen model,
    /// or its slice is left missing.
    pub fn is_undetermined(&self, position: impl AsRef<[usize]>) -> bool {
        let position = position.as_ref();
        !is_inside(position, &self.shape)
            || (self.is_undetermined_hole(position)
                && self
                    .observed
                    .as_ref()
                    .is_none_or(|observed| observed.get_value(position).is_none()))
    }

    /// The entry at a position, unless it lies in an empty slice that is left missing.
    pub fn entry(&self, position: impl AsRef<[usize]>) -> Option<f64> {
        Some(self.compute_cell(position.as_ref(), 0.9)?.value)
    }

    /// An interval about an entry that held this fraction of held-back values, such as 0.9. It is
    /// measured, not proved.
    ///
    /// It is the entry alone if that is observed or `exact`, and has the radius of a
    /// `stable` claim. It is infinite, or the given range, if the entry is undetermined or
    /// too few entries could be held back.
    pub fn interval(&self, position: impl AsRef<[usize]>, coverage: f64) -> Option<[f64; 2]> {
        self.compute_cell(position.as_ref(), coverage).map(|cell| [cell.lower, cell.upper])
    }

    /// The exact entry at a position, if the claim is `exact` and the entry lies within the given
    /// range.
    pub fn exact_entry(&self, position: impl AsRef<[usize]>) -> Option<Rational> {
        let position = Some(position.as_ref())
            .filter(|position| is_inside(position, &self.shape) && !self.rounded)?;
        let (numerator, denominator) = self.folded()?.compute_unreduced_entry(position)?.into_raw();
        let is_in_range = |value: &Rational| {
            self.range == Range::UNBOUNDED || self.range.contains(to_float(value))
        };
        Some(reduce_fraction(numerator, denominator)).filter(is_in_range)
    }
}
