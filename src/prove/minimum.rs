//! Bounds on an infimum. The lowest point found gives the upper bound. Lower bounds are tried at
//! that value and then further and further below, and narrowed by one relaxation and by bisection.

use super::facts::Facts;
use super::frame::FramedFacts;
use super::points::{MultiStartSearch, Point};
use super::problem::Theorem;
use super::search::{Found, Options};
use crate::exact::number::{
    approximate_log2, find_convergent, power_of_two, round_to_digits, to_exact_rational,
};
use crate::model::derivation::build_lower_bound_fact;
use crate::model::{Polynomial, Rational, evaluate_at, whole};
use crate::{Control, Result};
use itertools::Itertools;
use soscert_algebra::exact::Round;
use soscert_verifier::format::{Argument, Fact, PolynomialStatement};

tuning! {
    /// The binary logarithms of the relative gaps that are tried after none. The first is near a
    /// solver's accuracy.
    gaps: [i64; 8] = [-26, -20, -14, -8, -3, 1, 6, 14],
    /// The fractions of a proof's effort that a search gets: in a first pass over all gaps, and in
    /// later ones over the narrower.
    effort_fractions: [f64; 3] = [0.003, 0.03, 0.3],
    /// The fractions for a simple bound in those passes. The last is all, so that it is proved
    /// whenever `prove` would.
    simple_effort_fractions: [f64; 3] = [0.05, 0.25, 1.0],
    /// The most times that a search is repeated from a lower point that it has found.
    max_repeats: usize = 8,
    /// The bisections between a bound that is proved and one that is not, in each pass.
    bisections: [usize; 3] = [24, 8, 0],
    /// The binary logarithm of the relative gap below which bounds are not narrowed further.
    tight_gap: i64 = -23,
    /// What is added in turn to the least degree of the relaxation.
    extra_degrees: [usize; 2] = [0, 2],
    /// The effort fraction for contradicting hypotheses that hold in floating point, and so are at
    /// most marginally infeasible.
    infeasibility_fraction: f64 = 0.003,
    /// Such a point's value stands for a fraction just below it, if the denominator has this few
    /// bits.
    simple_value_bits: u64 = 7,
    /// The starts in each frame. A lower point that they miss costs a whole search.
    starts: usize = 32,
    /// A point with longer denominators than this is taken to be only near the true minimiser.
    simple_bits: u64 = 30,
    /// A bound has this many digits beyond those of its gap, so that rounding it hardly widens the
    /// gap.
    guard_digits: i64 = 4,
}

/// What is known about the least value from above.
struct UpperBound<'a> {
    objective: &'a Polynomial,
    /// The lowest point that meets the hypotheses exactly, and its value.
    point: Option<(Point, Rational)>,
    /// The lowest value that floats have seen.
    estimate: Option<Rational>,
}

impl<'a> UpperBound<'a> {
    fn find(
        statement: &PolynomialStatement,
        objective: &'a Polynomial,
        control: &Control,
    ) -> Result<Self> {
        let facts =
            Facts::from_negated_goal(statement, &build_lower_bound_fact(objective, &whole(0)));
        let mut upper_bound = Self { objective, point: None, estimate: None };
        for framed in FramedFacts::list_candidates(statement.variables.len(), &facts, control)? {
            let mut point_search = MultiStartSearch::new(&framed, true, control);
            point_search.run_starts(TUNING.starts)?;
            point_search.search_reflections();
            point_search.best.iter().for_each(|(best, _)| {
                upper_bound.record_point(framed.frame.to_original_point(best))
            });
            let seen = point_search.minimisers.first().map(|first| {
                to_exact_rational(first.value) * &framed.sizes[facts.negation_id().index()]
            });
            upper_bound.estimate = upper_bound.estimate.into_iter().chain(seen).min();
        }
        Ok(upper_bound)
    }

    fn record_point(&mut self, point: Point) {
        let value = evaluate_at(self.objective, &point);
        if self.point.as_ref().is_none_or(|(_, min_value)| value < *min_value) {
            self.point = Some((point, value));
        }
    }

    /// Returns what the infimum seems to be exactly: the value of the lowest point or, if that
    /// point's denominators are long, a simple fraction just below it.
    fn find_simple_value(&self) -> Option<Rational> {
        let (point, value) = self.point.as_ref()?;
        if point.iter().all(|x| x.denom().bits() <= TUNING.simple_bits) {
            return Some(value.clone());
        }
        let fraction = find_convergent(value, &self.compute_distance(value, TUNING.gaps[0]));
        Some(fraction).filter(|x| x <= value && x.denom().bits() <= TUNING.simple_value_bits)
    }

    fn is_known(&self) -> bool {
        self.point.is_some() || self.estimate.is_some()
    }

    /// Returns the distance below `level` that has the relative size 2^`gap`.
    fn compute_distance(&self, level: &Rational, gap: i64) -> Rational {
        let magnitudes =
            self.objective.terms().map(|(_, coefficient)| approximate_log2(&coefficient));
        let min_magnitude = magnitudes.min().unwrap_or(0);
        power_of_two(
            gap + if *level == whole(0) {
                min_magnitude
            } else {
                min_magnitude.max(approximate_log2(level))
            },
        )
    }

    /// Returns the values that the infimum may have, in descending order. Floats can see a value at
    /// a point that misses the hypotheses, so theirs does not replace that of an exact point.
    fn list_levels(&self) -> Vec<Rational> {
        let Some((_, value)) = &self.point else {
            return vec![self.estimate.clone().unwrap_or_default()];
        };
        let [narrowest, .., widest] =
            TUNING.gaps.map(|gap| value - self.compute_distance(value, gap));
        let estimate =
            self.estimate.iter().filter(|&estimate| widest < *estimate && *estimate < narrowest);
        [value].into_iter().chain(estimate).cloned().collect()
    }

    /// Returns the lower bounds to try at these `gaps`, in descending order.
    fn list_candidates(&self, gaps: &[i64]) -> Vec<Rational> {
        let subtract = |(level, &gap): (Rational, &i64)| {
            let digits = (TUNING.guard_digits - gap.min(0) * 3 / 10) as u32;
            round_to_digits(&(&level - self.compute_distance(&level, gap)), digits, Round::Down)
        };
        let bounds = self.list_levels().into_iter().cartesian_product(gaps).map(subtract);
        bounds.sorted().rev().collect()
    }
}

/// A lower bound, and the argument for it.
pub type LowerBound = (Rational, Argument);

pub enum Bounds {
    /// A lower bound, and a point whose value is an upper one. Either may be missing.
    Found { lower: Option<LowerBound>, point: Option<Point> },
    /// The argument that no point meets the hypotheses.
    Infeasible(Argument),
}

/// A function that tries to prove a goal under a theorem's hypotheses, with a fraction of the usual
/// effort.
type GoalProver<'a> = &'a dyn Fn(&Theorem, &Fact, f64) -> Result<Found>;

/// A function that gives the best bound of one sum-of-squares program, whose degree is this much
/// above the least.
type Relaxer<'a> = &'a dyn Fn(usize) -> Result<Option<LowerBound>>;

struct BoundSearch<'a> {
    theorem: &'a Theorem,
    prove_goal: GoalProver<'a>,
    upper: UpperBound<'a>,
    lower: Option<LowerBound>,
    /// The least bound above that one that has been tried in this pass.
    failed: Option<Rational>,
}

impl BoundSearch<'_> {
    fn is_improvement(&self, bound: &Rational) -> bool {
        self.lower.as_ref().is_none_or(|(best, _)| bound > best)
    }

    /// Whether the lower bound is so near to `level` that the rest is of no interest.
    fn is_near(&self, level: &Rational) -> bool {
        !self.is_improvement(&(level - self.upper.compute_distance(level, TUNING.tight_gap)))
    }

    fn is_tight(&self) -> bool {
        self.upper.is_known() && self.is_near(&self.upper.list_levels()[0])
    }

    fn record_bound(&mut self, found: LowerBound) {
        if self.is_improvement(&found.0) {
            self.failed.take_if(|failed| *failed <= found.0);
            self.lower = Some(found);
        }
    }

    /// Tries to prove `bound`. Returns whether that finds a lower point instead.
    fn attempt(&mut self, bound: Rational, effort_fraction: f64) -> Result<bool> {
        let goal = build_lower_bound_fact(self.upper.objective, &bound);
        let point = match (self.prove_goal)(self.theorem, &goal, effort_fraction)? {
            Found::Contradiction(argument) => {
                self.record_bound((bound, argument));
                return Ok(false);
            }
            Found::Point(point) => Some(point),
            Found::Nothing => None,
        };
        self.failed = self.failed.take().into_iter().chain([bound]).min();
        Ok(point.map(|point| self.upper.record_point(point)).is_some())
    }

    /// Tries the candidates at `gaps` from the highest down, until one is proved.
    fn descend(&mut self, gaps: &[i64], effort_fraction: f64) -> Result<()> {
        let (mut previous, mut repeats) = (None::<Rational>, 0..TUNING.max_repeats);
        let mut candidates = self.upper.list_candidates(gaps);
        while let Some(bound) = candidates
            .iter()
            .find(|&bound| previous.as_ref().is_none_or(|previous| bound < previous))
            && self.is_improvement(bound)
        {
            previous = Some(bound.clone());
            if self.attempt(bound.clone(), effort_fraction)? && repeats.next().is_some() {
                self.attempt_simple_bounds(effort_fraction)?;
                candidates = self.upper.list_candidates(gaps);
            }
        }
        Ok(())
    }

    fn bisect(&mut self, step_count: usize, effort_fraction: f64) -> Result<()> {
        for _ in 0..step_count {
            let level = self.upper.list_levels().remove(0);
            let above = self.failed.iter().fold(&level, |above, failed| above.min(failed));
            let Some((proved, _)) = self.lower.as_ref().filter(|_| !self.is_near(above)) else {
                break;
            };
            let middle =
                find_convergent(&((proved + above) / whole(2)), &((above - proved) / whole(8)));
            self.attempt(middle, effort_fraction)?;
        }
        Ok(())
    }

    /// Takes the bounds of relaxations, until one is tight. Returns whether there was any.
    fn relax(&mut self, relax: Relaxer) -> Result<bool> {
        let mut has_bound = false;
        for extra_degree in TUNING.extra_degrees {
            if !self.is_tight()
                && let Some(found) = relax(extra_degree)?
            {
                self.record_bound(found);
                has_bound = true;
            }
        }
        Ok(has_bound)
    }

    /// Tries the bounds that a user would most likely ask `prove` for: the simple value, and then
    /// 0.
    fn attempt_simple_bounds(&mut self, effort_fraction: f64) -> Result<()> {
        let zero = Some(whole(0)).filter(|zero| self.upper.list_levels()[0] >= *zero);
        for bound in self.upper.find_simple_value().into_iter().chain(zero).dedup() {
            if self.is_improvement(&bound) {
                self.attempt(bound, effort_fraction)?;
            }
        }
        Ok(())
    }

    fn run(&mut self, relax: Relaxer, options: &Options) -> Result<()> {
        let passes = TUNING.effort_fractions.into_iter().zip(TUNING.bisections);
        for (pass, (effort_fraction, step_count)) in passes.enumerate() {
            let before = self.lower.as_ref().map(|(bound, _)| bound.clone());
            self.failed = None;
            // An exact bound is often far easier to prove than any near it, and ends the search.
            self.attempt_simple_bounds(TUNING.simple_effort_fractions[pass])?;
            // With a bound in hand, more effort goes only to the narrowest gap and to the middle.
            self.descend(
                if before.is_some() { &TUNING.gaps[..1] } else { &TUNING.gaps },
                effort_fraction,
            )?;
            self.bisect(usize::from(before.is_some()), effort_fraction)?;
            // At a prescribed degree, the relaxation's bound is about the best that there is.
            if pass == 0 && self.relax(relax)? && options.degree.is_some() {
                break;
            }
            if self.lower.as_ref().map(|(bound, _)| bound) != before.as_ref() {
                self.bisect(step_count, effort_fraction)?;
            }
            if self.is_tight() {
                break;
            }
        }
        Ok(())
    }
}

/// Returns bounds on the infimum of `objective` under the hypotheses of `theorem`.
pub fn find_bounds(
    theorem: &Theorem,
    objective: &Polynomial,
    prove_goal: GoalProver,
    relax: Relaxer,
    options: &Options,
    control: &Control,
) -> Result<Bounds> {
    let upper = UpperBound::find(&theorem.statement, objective, control)?;
    let mut search = BoundSearch { theorem, prove_goal, upper, lower: None, failed: None };
    if !search.upper.is_known() {
        search.relax(relax)?;
    }
    if search.upper.point.is_none() {
        // Every bound holds if no point meets the hypotheses, and the one worth proving is then
        // that none does.
        let steps = Theorem { assertions: Vec::new(), ..theorem.clone() };
        let seems_feasible = search.upper.is_known() || search.lower.is_some();
        let effort_fraction =
            if seems_feasible { TUNING.infeasibility_fraction } else { TUNING.effort_fractions[2] };
        match prove_goal(&steps, &Fact::falsehood(), effort_fraction)? {
            Found::Contradiction(argument) => return Ok(Bounds::Infeasible(argument)),
            Found::Point(point) => search.upper.record_point(point),
            Found::Nothing => {}
        }
    }
    // With no value to aim at, the prover cannot improve on a relaxation.
    if search.upper.is_known() || search.lower.is_none() {
        search.run(relax, options)?;
    }
    Ok(Bounds::Found { lower: search.lower, point: search.upper.point.map(|(point, _)| point) })
}
