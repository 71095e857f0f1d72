//! Smaller sets of hypotheses are tried first with a small budget, so that an irrelevant one costs
//! little.

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::model::{evaluate_at, list_variables};
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::facts::find_connected_component;
use crate::prove::points::find_witness;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::Fact;
use std::collections::BTreeSet;

tuning! {
    /// With more hypotheses than this, a goal rarely holds without any.
    few_hypotheses: usize = 3,
    /// The fraction of the effort for the goal alone. It pays for the programs that take
    /// milliseconds.
    goal_only_fraction: f64 = 1e-3,
    /// The fraction of the effort for the hypotheses that are connected to the goal. The others
    /// matter only if they contradict each other.
    relevant_fraction: f64 = 0.3,
    /// Hypotheses are added one by one if this many are more than a variable's sign. Fewer leave no
    /// choice, and more too many rounds.
    selection_sizes: std::ops::RangeInclusive<usize> = 3..=40,
}

/// The hypotheses that share variables with the goal, directly or through others. If the goal has
/// none, all do.
fn find_relevant_hypotheses(facts: &Facts) -> Vec<FactId> {
    let variables = |fact: &Fact| BTreeSet::from_iter(list_variables(&fact.polynomial));
    let sets = facts.hypotheses().iter().map(variables).collect_vec();
    let reached = find_connected_component(&sets, variables(facts.negation()));
    sets.iter()
        .positions(|set| reached.is_empty() || set.is_subset(&reached))
        .map(FactId::new)
        .collect()
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let kept = find_relevant_hypotheses(facts);
    let count = facts.hypotheses().len();
    let may_hold_alone = count <= TUNING.few_hypotheses
        && facts.negation().polynomial.degree() > 2
        && search.options.form.is_none();
    let alone = (may_hold_alone
        && !kept.is_empty()
        && search.user_variable_count == search.variables.len())
    .then_some((&[][..], TUNING.goal_only_fraction));
    for (selected, fraction) in alone
        .into_iter()
        .chain((kept.len() < count).then_some((&kept[..], TUNING.relevant_fraction)))
    {
        let limited = search.with_budget_fraction(fraction);
        let search = if selected.is_empty() {
            Search { allowed_tactics: Some(&["identity"]), ..limited }
        } else {
            limited
        };
        // A point that meets only some of the hypotheses shows nothing.
        if let found @ Found::Contradiction(_) =
            search.finish_argument(facts.clone().into(), selected, facts.negation_id())?
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn measure_size(fact: &Fact) -> (usize, usize) {
    (fact.polynomial.degree(), fact.polynomial.monomials().len())
}

/// The hypotheses that have been selected. It begins with none, and adds the simplest that each
/// counterexample breaks.
pub struct Selection(Vec<FactId>);

impl Selection {
    pub fn new(search: &Search, facts: &Facts) -> Option<Self> {
        let long_count =
            facts.hypotheses().iter().filter(|fact| measure_size(fact) > (1, 1)).count();
        (search.may_select_hypotheses && TUNING.selection_sizes.contains(&long_count))
            .then_some(Self(Vec::new()))
    }
}

impl Tactic for Selection {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        let search = Search { may_select_hypotheses: false, ..*search };
        while self.0.len() < facts.hypotheses().len() {
            let point =
                match search.finish_argument(facts.clone().into(), &self.0, facts.negation_id())? {
                    Found::Point(point) => point,
                    found => return Ok(found.into()),
                };
            let is_broken = |&id: &FactId| {
                !self.0.contains(&id)
                    && !facts[id]
                        .relation
                        .allows_sign(evaluate_at(&facts[id].polynomial, &point).numer().sign())
            };
            let Some(broken) =
                facts.hypothesis_ids().filter(is_broken).min_by_key(|&id| measure_size(&facts[id]))
            else {
                let found =
                    find_witness(facts, &point.into_iter().map(Some).collect_vec(), search.control);
                return Ok(found.map_or(Status::Dropped, |found| {
                    Status::Finished(Found::Point(found.compute_centre()))
                }));
            };
            self.0.push(broken);
        }
        Ok(Status::Dropped)
    }
}
