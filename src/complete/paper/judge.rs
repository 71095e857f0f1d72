//! Whether the degree-4 program recovers a known tensor, with a certificate either way.

use super::known::{match_known_terms, round_observations};
use super::{Term, get_role_axes, order_by_role};
use crate::certified::catch_undecided;
use crate::complete::bounds::{PRECISE_SIDE, Search};
use crate::complete::fit::Factors;
use crate::complete::identifiability::{Proposal, Reference};
use crate::complete::pipeline::{Pipeline, Stage};
use crate::complete::{Observations, Task};
use crate::control::Timeout;
use crate::{Certified, Control, Error, Result, Setting};
use soscert_verifier::format::{Integers, NonRecovery, Proof};
use soscert_verifier::tensor::build_fully_observed;

tuning! {
    /// An upper bound below this fraction of the known weight is far enough below it for a lower
    /// bound to pass.
    target_weight_fraction: f64 = 0.99,
    /// One within this fraction of it leaves no room that the bounds could resolve.
    tie_tolerance: f64 = 1e-6,
}

/// A certificate about a known tensor.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// The certificate.
    pub certified: Certified,
    /// Whether its entries are those of the known terms, which match the data only to within
    /// rounding.
    pub is_rounded: bool,
}

impl Judgement {
    /// Returns the line that must precede the verdict, if the certificate is not about the data.
    pub fn describe_rounding(&self) -> Option<&'static str> {
        self.is_rounded.then_some(
            "ROUNDED  the data have low rank only up to rounding, so this is about a tensor that \
             has it exactly, and matches them as closely\n",
        )
    }
}

/// Decides whether the program recovers `terms` from `data`, or from their unfolding.
///
/// `not-recovered` needs terms that match exactly. So if they match only to within rounding, and no
/// recovery is certified, their own entries are judged in place of the data.
pub fn judge_recovery(
    data: &Observations,
    terms: &[Term],
    is_unfolded: bool,
    control: &Control,
) -> Result<Judgement> {
    if is_unfolded {
        let (data, terms) = unfold_to_matrix(data, terms)?;
        return judge_recovery(&data, &terms, false, control);
    }
    let cause = match catch_undecided(decide_recovery(data, terms, control))? {
        Ok(certified) => return Ok(Judgement { certified, is_rounded: false }),
        Err(cause) => cause,
    };
    let rounded = round_observations(data, terms)?.ok_or(Error::Undecided(cause))?;
    Ok(Judgement { certified: decide_recovery(&rounded, terms, control)?, is_rounded: true })
}

/// Whether a bound on the rank is certified to determine every hidden entry of `data`, whose exact
/// `terms` are known.
pub(super) fn is_determined_by_rank(
    data: &Observations,
    terms: &[Term],
    control: &Control,
) -> Result<bool> {
    let statement = data.statement(4);
    let task = Task::new(&statement, control)?;
    if task.is_fully_observed() || !task.covers_every_slice() {
        return Ok(task.is_fully_observed());
    }
    let terms = order_by_role(terms, get_role_axes(&statement)?);
    let Some(reference) = Reference::from_terms(&task, &terms) else { return Ok(false) };
    // The intervals need a certificate to stand in, and bounds with no search are the cheapest.
    let (certified, _) = Search::new(&task).certify(&Timeout::default())?;
    let extended =
        Proposal::find(&task, &reference).and_then(|proposal| proposal.add_to(&certified, control));
    Ok(catch_undecided(extended)?.is_ok_and(|certified| {
        let intervals = certified.verdict().identifiability();
        intervals.is_some_and(|found| found.proved_count() == found.hidden_count())
    }))
}

/// Returns `data` and `terms` as a matrix, whose rows run along the axis of x and whose columns are
/// the pairs.
pub fn unfold_to_matrix(data: &Observations, terms: &[Term]) -> Result<(Observations, Vec<Term>)> {
    let roles @ [x, y, z] = get_role_axes(&data.statement(4))?;
    let shape = data.shape();
    let entries = data.entries().iter().map(|entry| {
        (
            [entry.position[x], entry.position[y] * shape[z] + entry.position[z], 0],
            entry.value.clone(),
        )
    });
    let flatten = |Term { weight, vectors: [x, y, z] }: Term| {
        let pairs = itertools::iproduct!(&y.0, &z.0).map(|(y, z)| y * z).collect();
        Term { weight, vectors: [x, Integers(pairs), Integers(vec![1.into()])] }
    };
    Ok((
        Observations::new([shape[x], shape[y] * shape[z], 1], entries)?,
        order_by_role(terms, roles).into_iter().map(flatten).collect(),
    ))
}

/// A certificate of `exact`, `stable` or `not-recovered` for the known terms. The error is
/// [`Error::Undecided`] if none is found.
pub fn decide_recovery(
    data: &Observations,
    terms: &[Term],
    control: &Control,
) -> Result<Certified> {
    let statement = data.statement(4);
    let task = Task::new(&statement, control)?;
    let mut upper_pipeline = Pipeline::new_compact(&task);
    let known = task.covers_every_slice().then(|| match_known_terms(&task, terms)).transpose()?;
    if let Some(recovered) =
        upper_pipeline.run(known.map(|factors| Stage::Propose(factors, None)))?
    {
        return Ok(recovered.certified);
    }

    // To show that the tensor is no optimum, a certificate must bound its norm with every entry
    // observed.
    let cells = data.shape().iter().fold(1, |cells: usize, &n| cells.saturating_mul(n));
    let limits = control.limits;
    if cells > limits.max_cells() / 2 || task.samples.pair_count() > limits.max_side() {
        let cause = "the tensor was not shown to be the only optimum, and is too large to be shown to be no optimum";
        return Err(Error::undecided(cause)
            .with_remedy("to raise that limit N times", &[(Setting::LimitFactor, "N")]));
    }

    if round_observations(data, terms)?.is_some() {
        return Err(Error::undecided(
            "no recovery was certified, and the known tensor does not match the data exactly",
        ));
    }

    // The sum of the weights is only an upper bound on the tensor's norm. It says when to stop
    // looking, and proves nothing.
    let terms = order_by_role(terms, get_role_axes(&statement)?);
    let dims = statement.role_lengths();
    let factors =
        |task: &Task| Factors::from_terms(dims, &terms, task.samples.exponent).to_canonical();
    let weight = factors(&task).total_weight();
    let is_small = |task: &Task| task.samples.pair_count() <= PRECISE_SIDE;
    upper_pipeline.bounds().target_upper_bound = TUNING.target_weight_fraction * weight;
    upper_pipeline
        .run([Stage::FollowPath].into_iter().chain(is_small(&task).then_some(Stage::CloseGap)))?;
    let undecided = || {
        Error::undecided("the tensor was shown neither to be the only optimum nor to be no optimum")
    };
    if upper_pipeline.bounds().upper_value() > weight * (1.0 - TUNING.tie_tolerance) {
        return Err(undecided());
    }

    let upper = upper_pipeline.bounds().build_upper_bound()?;
    let full_statement = build_fully_observed(&statement, &terms, &control.create_budget())
        .map_err(Error::from_internal)?;
    let full_task = Task::new(&full_statement, control)?;
    let mut lower_pipeline = Pipeline::new_compact(&full_task);
    let closing = [Stage::FollowPath, Stage::CloseGap].into_iter().filter(|_| is_small(&full_task));
    lower_pipeline.run([Stage::BoundBy(factors(&full_task))].into_iter().chain(closing))?;
    lower_pipeline.bounds().try_lower_bounds(|lower| {
        let proof = NonRecovery { terms: terms.clone(), lower, upper: upper.clone() };
        if proof.lower.value.0 > upper.value.0 {
            task.certify(Proof::NotRecovered(proof))
        } else {
            Err(undecided())
        }
    })
}
