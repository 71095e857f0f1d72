//! The tactics in the order in which they are tried, and when each applies.

use super::coordinates::Coordinates;
use super::identity::IdentitySearch;
use super::orderings::Orderings;
use super::parts::Parts;
use super::roots::{self, GoalForm, Level, RootAnalysis};
use super::tactic::{SingleAttempt, Tactic};
use super::variable_powers::VariablePowers;
use super::{absolute, intervals, linear, means, repeated, rescaling, squares, unused};
use super::{
    cases, denominators, elimination, equation, fewer_hypotheses, homogeneous, independent,
    sign_propagation,
};
use crate::Result;
use crate::prove::DENSE_VARIABLES;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use std::cell::OnceCell;

tuning! {
    /// An identity in facts that can be made homogeneous gets this fraction of a turn, since the
    /// homogeneous one is smaller.
    inhomogeneous_fraction: f64 = 0.3,
    /// One in the roots themselves gets this fraction, since it has a high degree.
    rooted_fraction: f64 = 0.5,
}

/// The facts of one search, with the analyses that several tactics need.
pub struct Subgoal<'a> {
    search: Search<'a>,
    facts: &'a Facts,
    has_roots: OnceCell<bool>,
    homogeneous: OnceCell<Option<Reduction<'a>>>,
    coordinates: OnceCell<Option<Coordinates>>,
    roots: OnceCell<RootAnalysis<'a>>,
}

impl<'a> Subgoal<'a> {
    pub fn new(search: Search<'a>, facts: &'a Facts) -> Self {
        Self {
            search,
            facts,
            has_roots: OnceCell::new(),
            homogeneous: OnceCell::new(),
            coordinates: OnceCell::new(),
            roots: OnceCell::new(),
        }
    }

    fn has_roots(&self) -> bool {
        *self.has_roots.get_or_init(|| roots::has_roots(&self.search, self.facts))
    }

    /// Returns the homogeneous form of facts with no root, if they have one.
    fn get_homogeneous(&self) -> Option<&Reduction<'a>> {
        self.homogeneous
            .get_or_init(|| {
                (!self.has_roots())
                    .then(|| homogeneous::homogenise_facts(&self.search, self.facts))?
            })
            .as_ref()
    }

    /// Whether the facts are to be searched as they stand, with no root to remove and no equation
    /// that makes them homogeneous.
    fn is_plain(&self) -> bool {
        !self.has_roots() && self.get_homogeneous().is_none()
    }

    fn is_small(&self) -> bool {
        self.search.variables.len() <= DENSE_VARIABLES
    }

    fn get_coordinates(&self) -> Option<&Coordinates> {
        self.coordinates.get_or_init(|| Coordinates::from_facts(&self.search, self.facts)).as_ref()
    }

    /// Prepares a tactic from the analysis of the roots, if there are any.
    fn prepare_for_roots<'s, T: Tactic + 's>(
        &'s self,
        prepare: impl FnOnce(&'s RootAnalysis<'a>) -> Result<Option<T>>,
    ) -> Prepared<'s> {
        if self.has_roots() && self.roots.get().is_none() {
            let analysis = RootAnalysis::new(&self.search, self.facts)?;
            self.roots.get_or_init(|| analysis);
        }
        into_prepared(self.roots.get().map(prepare).transpose()?.flatten())
    }
}

type Prepared<'s> = Result<Option<Box<dyn Tactic + 's>>>;

fn into_prepared<'s>(tactic: Option<impl Tactic + 's>) -> Prepared<'s> {
    Ok(tactic.map(|tactic| Box::new(tactic) as _))
}

enum Source {
    Single(fn(&Search, &Facts) -> Result<Option<Found>>),
    /// A function that returns the tactic if it applies.
    Resumable(for<'s> fn(&'s Subgoal) -> Prepared<'s>),
    RootBounds(Level, GoalForm),
}

pub struct Entry {
    pub name: &'static str,
    /// The rounds that it sits out, since preparing it is costly and it is seldom needed.
    pub delay: usize,
    source: Source,
}

impl Entry {
    const fn from_attempt(
        name: &'static str,
        attempt: fn(&Search, &Facts) -> Result<Option<Found>>,
    ) -> Self {
        Self { name, delay: 0, source: Source::Single(attempt) }
    }

    const fn new(name: &'static str, prepare: for<'s> fn(&'s Subgoal) -> Prepared<'s>) -> Self {
        Self { name, delay: 0, source: Source::Resumable(prepare) }
    }

    pub fn is_single_attempt(&self) -> bool {
        matches!(self.source, Source::Single(_))
    }

    pub fn prepare<'s>(&self, subgoal: &'s Subgoal) -> Prepared<'s> {
        match self.source {
            Source::Single(attempt) => into_prepared(Some(SingleAttempt(attempt))),
            Source::Resumable(prepare) => prepare(subgoal),
            Source::RootBounds(level, form) => {
                subgoal.prepare_for_roots(|roots| roots.bound_roots(level, form))
            }
        }
    }
}

/// Prepares the search for one identity, if the facts have roots just when `is_for_roots`.
fn prepare_identity<'s>(subgoal: &'s Subgoal, is_for_roots: bool) -> Prepared<'s> {
    let get_fraction = || match () {
        () if subgoal.search.allowed_tactics.is_some() || subgoal.is_plain() => 1.0,
        () if is_for_roots => TUNING.rooted_fraction,
        () => TUNING.inhomogeneous_fraction,
    };
    into_prepared(
        (subgoal.has_roots() == is_for_roots).then(|| IdentitySearch::new(get_fraction())),
    )
}

/// Returns the entry for bounds on roots. See [`RootAnalysis::bound_roots`].
const fn bound_roots(extra_degree: usize, is_wide: bool, form: GoalForm) -> Entry {
    let delay = match form {
        GoalForm::Squared if extra_degree > 0 => 2,
        GoalForm::Squared => 1,
        GoalForm::Plain | GoalForm::Scaled => 0,
    };
    let source = Source::RootBounds(Level { extra_degree, is_wide }, form);
    Entry { name: "root-bounds", delay, source }
}

/// The cheapest come first. A name may stand several times, for different cases.
pub static TACTICS: &[Entry] = &[
    Entry::from_attempt("rescaling", rescaling::attempt),
    Entry::from_attempt("signs", sign_propagation::attempt),
    Entry::from_attempt("root-substitution", roots::attempt_with_added_roots),
    Entry::from_attempt("unused-variables", unused::attempt),
    Entry::from_attempt("squares", squares::attempt),
    Entry::from_attempt("linear", linear::attempt),
    Entry::from_attempt("independent-parts", independent::attempt),
    Entry::from_attempt("absolute-values", absolute::attempt),
    Entry::from_attempt("cases", cases::attempt),
    Entry::from_attempt("denominators", denominators::attempt),
    Entry::from_attempt("equation", equation::attempt),
    Entry::from_attempt("repeated-factor", repeated::attempt),
    Entry::from_attempt("means", means::attempt),
    Entry::from_attempt("relevant-hypotheses", fewer_hypotheses::attempt),
    Entry::from_attempt("homogenisation", homogeneous::attempt_with_roots),
    Entry::new("root-sampling", |goal| {
        goal.prepare_for_roots(|roots| Ok(roots.find_counterexample()))
    }),
    Entry::new("root-signs", |goal| goal.prepare_for_roots(|roots| Ok(roots.keep_only_signs()))),
    Entry::new("root-substitution", |goal| {
        goal.prepare_for_roots(RootAnalysis::substitute_variables)
    }),
    Entry::new("root-substitution", |goal| goal.prepare_for_roots(|roots| Ok(roots.substitute()))),
    Entry::new("constant-bounds", |goal| {
        goal.prepare_for_roots(|roots| Ok(roots.bound_constant(true)))
    }),
    Entry::new("root-powers", |goal| goal.prepare_for_roots(|roots| roots.raise_to_power(true))),
    bound_roots(0, false, GoalForm::Plain),
    bound_roots(0, false, GoalForm::Scaled),
    bound_roots(0, true, GoalForm::Plain),
    bound_roots(0, true, GoalForm::Scaled),
    Entry::new("constant-bounds", |goal| {
        goal.prepare_for_roots(|roots| Ok(roots.bound_constant(false)))
    }),
    Entry::new("homogenisation", |goal| into_prepared(goal.get_homogeneous().cloned())),
    Entry::new("intervals", |goal| {
        into_prepared((goal.is_plain() && goal.is_small()).then_some(intervals::Subdivision))
    }),
    Entry::new("coordinates", |goal| {
        into_prepared(
            goal.get_homogeneous().is_none().then(|| goal.get_coordinates().cloned()).flatten(),
        )
    }),
    Entry::new("hypothesis-selection", |goal| {
        into_prepared(
            fewer_hypotheses::Selection::new(&goal.search, goal.facts).filter(|_| goal.is_plain()),
        )
    }),
    Entry::new("identity", |goal| prepare_identity(goal, false)),
    Entry::new("elimination", |goal| {
        into_prepared(
            goal.is_small()
                .then(|| {
                    elimination::solve_linear_equations(Reduction::new(&goal.search, goal.facts))
                })
                .flatten(),
        )
    }),
    Entry::new("orderings", |goal| {
        let applies = goal.get_homogeneous().is_none() && goal.get_coordinates().is_none();
        into_prepared(applies.then(|| Orderings::from_facts(&goal.search, goal.facts)).flatten())
    }),
    Entry::new("coefficients", |goal| {
        into_prepared(
            goal.is_small().then(|| Parts::from_coefficients(&goal.search, goal.facts)).flatten(),
        )
    }),
    Entry::new("homogenisation", |goal| {
        into_prepared(homogeneous::homogenise_with_powers(&goal.search, goal.facts)?)
    }),
    Entry::new("variable-powers", |goal| {
        into_prepared(
            goal.is_small().then(|| VariablePowers::from_facts(&goal.search, goal.facts)).flatten(),
        )
    }),
    Entry::new("cases", |goal| {
        into_prepared(cases::FiniteValues::from_facts(&goal.search, goal.facts))
    }),
    Entry::new("root-powers", |goal| goal.prepare_for_roots(|roots| roots.raise_to_power(false))),
    bound_roots(1, false, GoalForm::Plain),
    bound_roots(1, false, GoalForm::Scaled),
    bound_roots(1, true, GoalForm::Plain),
    bound_roots(1, true, GoalForm::Scaled),
    bound_roots(0, true, GoalForm::Squared),
    bound_roots(1, true, GoalForm::Squared),
    bound_roots(2, false, GoalForm::Plain),
    bound_roots(2, false, GoalForm::Scaled),
    bound_roots(2, true, GoalForm::Plain),
    bound_roots(2, true, GoalForm::Scaled),
    bound_roots(2, true, GoalForm::Squared),
    Entry::new("root-denominators", |goal| {
        goal.prepare_for_roots(|roots| Ok(roots.cleared.clone()))
    }),
    Entry::new("identity", |goal| prepare_identity(goal, true)),
];

/// Returns the names of the prover's tactics, in the order in which they are first tried.
pub fn list_tactics() -> Vec<&'static str> {
    TACTICS.iter().map(|entry| entry.name).unique().collect()
}
