//! Identities in the roots themselves have high degree, so these tactics get rid of the roots
//! first.

mod guess;
mod powers;
mod substitution;
mod tangent;

use super::denominators;
use super::parts::Parts;
use super::samples::{self, Samples};
use super::tactic::{Status, Tactic};
use crate::Result;
use crate::model::{Monomial, Polynomial, list_variables};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::facts::{Facts, Point};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
pub use powers::{raise_to_power, reduce_goal_powers};
use soscert_verifier::format::{Fact, Relation};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
pub use substitution::attempt_with_added_roots;
pub use tangent::Level;
use tangent::SeparatedGoal;

tuning! {
    /// The seconds of effort for showing that a root is positive if the goal fails.
    effort_for_sign: f64 = 0.06,
    /// The seconds that the samples take.
    seconds: f64 = 3e-3,
}

/// A problem with roots, whose denominators have their signs.
struct RadicalProblem<'a> {
    reduction: Reduction<'a>,
    /// The number of the negated goal as it was given.
    original: FactId,
    samples: Samples,
    /// Whether no equation and no bound fixes the scale of the variables.
    is_homogeneous: bool,
}

/// The roots, and the variables whose definitions involve one.
fn find_irrational_variables(reduction: &Reduction) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    for definition in reduction.list_definitions() {
        let is_irrational = definition.index > 1
            || list_variables(reduction.get_polynomial(definition.equation))
                .iter()
                .any(|variable| found.contains(variable));
        found.extend(is_irrational.then_some(definition.variable));
    }
    found
}

/// A polynomial as products of auxiliary variables that involve a root, each with its coefficient,
/// and the rest.
fn split_root_terms(
    reduction: &Reduction,
    polynomial: &Polynomial,
) -> (Vec<(Monomial, Polynomial)>, Polynomial) {
    let irrational = find_irrational_variables(reduction);
    let mut groups = BTreeMap::<Monomial, Vec<_>>::new();
    for (monomial, value) in polynomial.terms() {
        let has_root = monomial.variables().iter().any(|variable| irrational.contains(variable));
        let (root, others): (Vec<usize>, Vec<usize>) = monomial
            .variables()
            .iter()
            .partition(|&&variable| has_root && variable >= reduction.search.user_variable_count);
        groups.entry(Monomial::new(root)).or_default().push((Monomial::new(others), value));
    }
    let rest = Polynomial::from_terms(groups.remove(&Monomial::default()).unwrap_or_default());
    (groups.into_iter().map(|(root, terms)| (root, Polynomial::from_terms(terms))).collect(), rest)
}

impl<'a> RadicalProblem<'a> {
    /// The problem times one of its roots, so that the others are rational where the goal is tight.
    /// One that stands alone on its side is preferred.
    fn multiply_by_root(&self) -> Result<Option<Reduction<'a>>> {
        let mut reduction = self.reduction.clone();
        let (roots, rest) =
            split_root_terms(&reduction, reduction.get_polynomial(reduction.negation));
        let sides = roots
            .iter()
            .into_group_map_by(|(_, coefficient)| self.samples.is_nonnegative(coefficient));
        let isolated =
            [true, false].into_iter().find_map(|side| sides.get(&side)?.iter().exactly_one().ok());
        let chosen = isolated.copied().or(roots.first());
        let Some((root, _)) = chosen.filter(|_| rest.is_zero() && roots.len() > 1) else {
            return Ok(None);
        };
        let definitions = reduction.list_definitions();
        let index = |variable: usize| {
            definitions
                .iter()
                .find(|definition| definition.variable == variable)
                .map_or(1, |definition| definition.index)
        };
        let completing = root.powers().flat_map(|(variable, power)| {
            vec![variable; power.next_multiple_of(index(variable)) - power]
        });
        let factor = Polynomial::from(Monomial::new(completing));
        let fact = Fact::new(factor.clone(), Relation::Above);
        let known = reduction.list_relevant_facts(&factor);
        let positive =
            match reduction.establish_fact(fact.clone(), &known, TUNING.effort_for_sign)? {
                Some(id) => Some(id),
                None => reduction.exclude_boundary(fact.negation(), TUNING.effort_for_sign)?,
            };
        let Some(positive) = positive.filter(|_| factor.degree() > 0) else { return Ok(None) };
        let product = &factor * reduction.get_polynomial(reduction.negation);
        let builder = ContradictionBuilder::new([positive, reduction.negation]);
        reduction.negation = reduction.deduce_fact(
            product,
            Relation::Above,
            builder.add_product([reduction.get_assumption_id()]),
        );
        Ok(powers::reduce_goal_powers(&mut reduction).map(|()| reduction))
    }
}

/// Whether some definition of `facts` is that of a root.
pub fn has_roots(search: &Search, facts: &Facts) -> bool {
    !facts.definitions.is_empty()
        && Reduction::new(search, facts)
            .list_definitions()
            .iter()
            .any(|definition| definition.index > 1)
}

/// What the tactics for roots have in common.
pub struct RootAnalysis<'a> {
    plain: Reduction<'a>,
    /// The problem with its denominators cleared, if it has any.
    pub cleared: Option<Reduction<'a>>,
    /// There is none if the hypotheses cannot be sampled.
    rooted: Option<RadicalProblem<'a>>,
    /// The goal with its roots separated, in each [`GoalForm`].
    separations: [OnceCell<Option<SeparatedGoal<'a>>>; 3],
    tried_guesses: RefCell<Vec<Vec<[Polynomial; 2]>>>,
}

/// What is done to a goal before its roots are bounded.
#[derive(Clone, Copy)]
pub enum GoalForm {
    Plain,
    /// It is multiplied by one of them.
    Scaled,
    /// Both sides are squared, which leaves less of them in roots.
    Squared,
}

/// A counterexample that has already been found.
pub struct SampledPoint(Point);

impl Tactic for SampledPoint {
    fn resume(&mut self, _: &Search, _: &Facts) -> Result<Status> {
        Ok(Status::Finished(Found::Point(self.0.clone())))
    }
}

impl<'a> RootAnalysis<'a> {
    pub fn new(search: &Search<'a>, facts: &Facts) -> Result<Self> {
        search.spend_effort(TUNING.seconds);
        let mut plain = Reduction::new(search, facts);
        plain.sign_odd_roots();
        let mut reduction = plain.clone();
        reduction.sign_denominators(&plain.list_definitions())?;
        let mut cleared = reduction.clone();
        let is_cleared = denominators::clear_denominators(&mut cleared, |_| true)?;
        let samples =
            powers::reduce_goal_powers(&mut reduction).and_then(|()| Samples::new(&reduction));
        let is_form = |&id: &FactId| {
            reduction.get_polynomial(id).monomials().map(Monomial::degree).all_equal()
        };
        let is_homogeneous = reduction.list_relevant_facts(&Polynomial::one()).iter().all(is_form);
        let rooted = samples.map(|samples| RadicalProblem {
            reduction,
            original: facts.negation_id(),
            samples,
            is_homogeneous,
        });
        Ok(Self {
            plain,
            cleared: is_cleared.then_some(cleared),
            rooted,
            separations: Default::default(),
            tried_guesses: RefCell::default(),
        })
    }

    /// Returns a counterexample near the sample at which the goal fails most, if it fails at one.
    pub fn find_counterexample(&self) -> Option<SampledPoint> {
        let RadicalProblem { reduction, samples, .. } = self.rooted.as_ref()?;
        let values = samples.evaluate_polynomial(reduction.get_polynomial(reduction.negation));
        let worst = values
            .iter()
            .map(|(value, size)| value / size)
            .position_max_by(f64::total_cmp)
            .filter(|&k| values[k].0 > 0.0)?;
        let hint = |variable: usize| {
            (variable < reduction.search.user_variable_count)
                .then(|| samples::approximate_rational(samples.points[worst][variable]))
        };
        let Found::Point(point) =
            reduction.find_point_near((0..reduction.search.variables.len()).map(hint).collect())
        else {
            return None;
        };
        Some(SampledPoint(point))
    }

    pub fn keep_only_signs(&self) -> Option<Reduction<'a>> {
        powers::keep_root_signs(&self.plain)
    }

    pub fn substitute(&self) -> Option<Reduction<'a>> {
        substitution::substitute_roots(&self.plain)
    }

    pub fn substitute_variables(&self) -> Result<Option<Reduction<'a>>> {
        substitution::substitute_variables(&self.plain)
    }

    /// Returns the sampled problem, if its goal is a weak inequality.
    fn get_inequality(&self) -> Option<&RadicalProblem<'a>> {
        self.rooted
            .as_ref()
            .filter(|_| self.plain.facts()[self.plain.negation].relation == Relation::Above)
    }

    /// Returns the goal at two rational bounds on a root of a number, if it seems to hold at both,
    /// and if it has only such roots just when `is_early`.
    pub fn bound_constant(&self, is_early: bool) -> Option<Parts<'a>> {
        let RadicalProblem { reduction, samples, .. } = self.get_inequality()?;
        let has_user_variable = |root: &Definition| {
            let variables = [&root.leading, &root.rest].map(list_variables).concat();
            variables.iter().any(|&variable| variable < reduction.search.user_variable_count)
        };
        let has_only_constants = !reduction.list_definitions().iter().any(has_user_variable);
        (has_only_constants == is_early).then(|| Parts::from_constant(reduction, samples))?
    }

    /// Raises both sides to a power, if the roots are few just when `is_early`.
    ///
    /// One or two roots are removed with no loss. More need signs that are as hard as the goal, and
    /// high degrees.
    pub fn raise_to_power(&self, is_early: bool) -> Result<Option<Reduction<'a>>> {
        let count_roots = |RadicalProblem { reduction, .. }: &RadicalProblem| {
            split_root_terms(reduction, reduction.get_polynomial(reduction.negation)).0.len()
        };
        self.get_inequality()
            .filter(|rooted| (count_roots(rooted) <= 2) == is_early)
            .map_or(Ok(None), powers::raise_both_sides)
    }

    /// Returns the problem with its roots replaced by bounds, unless those fail at a sample or have
    /// been tried.
    ///
    /// `level` says how rich the bounds are.
    pub fn bound_roots(&self, level: Level, form: GoalForm) -> Result<Option<Reduction<'a>>> {
        let Some(rooted) = self.get_inequality() else { return Ok(None) };
        let separation = &self.separations[form as usize];
        if separation.get().is_none() {
            let start = match form {
                GoalForm::Plain => Some(rooted.reduction.clone()),
                GoalForm::Scaled => rooted.multiply_by_root()?,
                GoalForm::Squared => powers::square_both_sides(rooted)?,
            };
            separation.get_or_init(|| start.and_then(|start| SeparatedGoal::new(start, rooted)));
        }
        let Some(Some(separated)) = separation.get() else { return Ok(None) };
        let Some(guesses) = separated
            .find_guesses(rooted, level)
            .filter(|found| !self.tried_guesses.borrow().contains(found))
        else {
            return Ok(None);
        };
        self.tried_guesses.borrow_mut().push(guesses.clone());
        separated.clone().substitute_bounds(rooted, &guesses)
    }
}
