//! The multi-start search for points in one frame.
//!
//! Simple points are tried outright. Local minimisers are rounded at every precision, moved exactly
//! onto the equations and the active bounds, and refined beyond double precision where the value is
//! too near zero to tell its sign.

use super::descent::{Constraint, Descent, Minimiser};
use super::exact_refinement::{project_onto_equations, refine_minimiser};
use super::float::{EvaluationMeter, FloatPolynomial};
use super::small_height::{build_grid, compute_grid_width, iter_by_height};
use super::{Point, find_witness, to_exact_point};
use crate::control::{Random, sample_gaussian};
use crate::exact::number::{find_convergent, power_of_two};
use crate::model::{Polynomial, Rational, evaluate_at, to_float};
use crate::prove::frame::FramedFacts;
use crate::{Control, Result};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use rand::RngExt;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// A value may be wrong by this fraction of the sizes of its terms, so floats rule out nothing
    /// closer.
    float_error: f64 = 1e-12,
    /// The most zeros that are kept. A curve has any number, and each costs an exact evaluation of
    /// every basis.
    max_zeros: usize = 200,
    /// The most simple points for each start, so that they cost no more than the descents.
    points_per_start: usize = 60,
    /// The terms that simple points may evaluate for each start, so that long polynomials get
    /// fewer.
    terms_per_start: usize = 4000,
    /// Making a point costs about as much as evaluating this many terms.
    terms_per_point: usize = 10,
    /// The most values on an axis. Points of greater height are left to the descents, which round
    /// to them.
    grid_width: usize = 200,
    /// A grid with fewer values than this has no negative ones, so random simple points are added.
    narrow_grid: usize = 3,
    /// Random points draw in turn on this many of the first rationals, since the simplest are the
    /// likeliest.
    random_widths: [usize; 4] = [2, 3, 4, 5],
    /// Beyond this many variables the starts fall with the square of their number.
    full_starts: usize = 60,
    /// The most terms that a walk by reflections evaluates.
    max_reflection_terms: usize = 20_000_000,
    /// The most anchors. Each costs an exact secant at every rounding.
    anchors: usize = 4,
    /// A simple point lies on an equation if its value is below this, which allows for rounding
    /// alone.
    on_equation: f64 = 1e-13,
    /// The sizes of the starts, in turn. A frame makes 1 the likeliest, but high terms may win only
    /// far away.
    spreads: [f64; 8] = [1.0, 1.0, 3.0, 0.3, 1.0, 30.0, 1.0, 1e4],
    /// One start in this many is far away, for a goal that only a tiny leading term violates.
    far_start_period: usize = 32,
    /// The factor by which such a start is scaled.
    far_start_factor: f64 = 1e6,
    /// One start in this many has no negative coordinate, as many hypotheses demand.
    positive_start: usize = 3,
    /// When minimising, one start in this many has equal coordinates.
    diagonal_start_period: usize = 9,
    /// A descent may stop below this value, whose sign no rounding will change.
    floor: f64 = -1.0,
    /// When minimising, a descent stops below this value, which suggests that there is no lower
    /// bound.
    floor_of_minimum: f64 = -1e30,
    /// Minimisers this close in each coordinate are taken for one, and followed once.
    duplicate_tolerance: f64 = 1e-5,
    /// A minimiser is followed if it is within this fraction of its terms of the level, as a
    /// descent is inexact.
    level_tolerance: f64 = 1e-8,
    /// This is added to the size of those terms, which all vanish at a zero at the origin.
    min_size: f64 = 1e-3,
    /// A value below this fraction of its terms has no certain sign, so its point is refined.
    sign_tolerance: f64 = 1e-10,
    /// A rational point that is this fraction of its terms above a minimiser is not near it.
    proximity_tolerance: f64 = 1e-7,
    /// The precisions for a minimiser. Coarse ones come first, because they give short points.
    minimiser_bits: &'static [i64] = &[1, 3, 6, 10, 15, 22, 30, 44],
    /// The exact Newton steps that determine an uncertain sign.
    refinement_steps: usize = 5,
    /// The precisions for the refined point, up to what those steps reach.
    refinement_bits: &'static [i64] = &[20, 60, 110, 200],
    /// The exact Newton steps for an upper bound on a minimum, which needs fewer digits.
    minimum_refinement_steps: usize = 2,
    /// The precisions for that upper bound.
    minimum_refinement_bits: &'static [i64] = &[20, 40, 70],
    /// How far a boundary is left. Wide gaps give short points, and narrow ones keep a narrow
    /// violation.
    clearances: &'static [f64] = &[1e-2, 1e-5, 1e-9],
    /// The precisions for such a point. The finest stays within the least clearance.
    clearance_bits: &'static [i64] = &[4, 10, 22, 36],
}

/// What is known about the points that meet the hypotheses. The negated goal is to be made large.
pub struct MultiStartSearch<'a> {
    framed: &'a FramedFacts,
    control: &'a Control,
    objective: FloatPolynomial,
    constraints: Vec<Constraint>,
    /// Whether to look for the least value, and not only for a counterexample.
    minimising: bool,
    /// The point with the least value that meets the hypotheses, and that value.
    pub best: Option<(Point, Rational)>,
    /// A point at which all the facts hold.
    pub counterexample: Option<Point>,
    /// Points with the value 0 that meet the hypotheses, or would if none were strict.
    pub zeros: Vec<Point>,
    /// The local minimisers found, lowest first.
    pub minimisers: Vec<Minimiser>,
    /// Points that lie on the equations, from which others can be reached along secants.
    anchors: Vec<Point>,
    rounds: u64,
}

/// The facts that a descent must meet. To break a goal p ≠ 0, p must vanish.
fn iter_constraints(framed: &FramedFacts) -> impl Iterator<Item = &Fact> {
    let hypotheses =
        framed.facts.hypotheses().iter().filter(|fact| fact.relation != Relation::Unequal);
    hypotheses.chain(Some(framed.negation()).filter(|fact| fact.relation == Relation::Equal))
}

impl<'a> MultiStartSearch<'a> {
    pub fn new(framed: &'a FramedFacts, minimising: bool, control: &'a Control) -> Self {
        let constraint = |fact: &Fact| Constraint {
            polynomial: FloatPolynomial::new(&fact.polynomial),
            is_equation: fact.relation == Relation::Equal,
        };
        let objective = FloatPolynomial::new(&-&framed.negation().polynomial);
        let constraints = iter_constraints(framed).map(constraint).collect();
        Self {
            framed,
            control,
            objective,
            constraints,
            minimising,
            best: None,
            counterexample: None,
            zeros: Vec::new(),
            minimisers: Vec::new(),
            anchors: Vec::new(),
            rounds: 0,
        }
    }

    fn is_feasible(&self, point: &[f64]) -> bool {
        self.constraints.iter().all(|constraint| {
            let (value, size) = constraint.polynomial.evaluate(point);
            (if constraint.is_equation { -value.abs() } else { value })
                >= -TUNING.float_error * size
        })
    }

    /// Whether floats leave it open that a point improves on what is known.
    fn is_promising(&self, point: &[f64]) -> bool {
        let (value, size) = self.objective.evaluate(point);
        let negation = self.framed.negation().relation;
        let level = if self.minimising {
            self.best.as_ref().map_or(f64::INFINITY, |best| to_float(&best.1))
        } else {
            0.0
        };
        (value <= level + TUNING.float_error * size || !negation.is_inequality())
            && self.is_feasible(point)
    }

    /// Records what an exact point shows.
    fn record_point(&mut self, point: Point) {
        if (self.counterexample.is_some() && !self.minimising)
            || !self.is_promising(&point.iter().map(to_float).collect_vec())
            || self.zeros.contains(&point)
        {
            return;
        }
        let evaluate = |fact: &Fact| (fact.relation, evaluate_at(&fact.polynomial, &point));
        let hypotheses = self.framed.facts.hypotheses().iter().map(evaluate).collect_vec();
        let (negation, value) = &evaluate(self.framed.negation());
        let holds =
            |(relation, value): &(Relation, Rational)| relation.allows_sign(value.numer().sign());
        if value.is_zero()
            && self.zeros.len() < TUNING.max_zeros
            && hypotheses.iter().all(|fact| fact.1.is_zero() || holds(fact))
        {
            self.zeros.push(point.clone());
        }
        if hypotheses.iter().all(holds) {
            if holds(&(*negation, value.clone())) && self.counterexample.is_none() {
                self.counterexample = Some(point.clone());
            }
            if self.best.as_ref().is_none_or(|best| (value + &best.1).is_positive()) {
                self.best = Some((point, -value));
            }
        }
    }

    /// Tries about this many points of small height in the frame: a grid, and random ones if that
    /// is narrow.
    fn try_simple_points(&mut self, count: usize) {
        let variables = self.framed.variable_count();
        let mut random = self.control.create_rng(20 + self.rounds);
        let has_equations = self.constraints.iter().any(|constraint| constraint.is_equation);
        let width = compute_grid_width(variables, count).min(TUNING.grid_width);
        let mut points = if width > 1 {
            build_grid(variables, width)
        } else {
            vec![vec![(0, 1); variables], vec![(1, 1); variables]]
        };
        if width < TUNING.narrow_grid {
            let lists =
                TUNING.random_widths.map(|width| iter_by_height().take(width).collect_vec());
            for values in lists.iter().cycle().take(count) {
                points.push(
                    (0..variables).map(|_| values[random.random_range(0..values.len())]).collect(),
                );
            }
        }
        for fractions in points {
            let point = fractions.iter().map(|&(p, q)| f64::from(p) / f64::from(q)).collect_vec();
            let rational =
                || fractions.iter().map(|&(p, q)| Rational::new_raw(p.into(), q.into())).collect();
            let on_equations = || {
                let mut equations =
                    self.constraints.iter().filter(|constraint| constraint.is_equation);
                equations.all(|equation| {
                    equation.polynomial.evaluate(&point).0.abs() < TUNING.on_equation
                })
            };
            if has_equations && self.anchors.len() < TUNING.anchors && on_equations() {
                self.anchors.push(rational());
            }
            if self.is_promising(&point) {
                self.record_point(rational());
            }
        }
    }

    /// Rounds a point at each of these precisions, in the original variables, where simple points
    /// are simplest.
    fn try_roundings(&mut self, point: &[Rational], active: &[&Polynomial], precisions: &[i64]) {
        let frame = &self.framed.frame;
        let mut previous = Vec::new();
        let equations =
            iter_constraints(self.framed).filter(|fact| fact.relation == Relation::Equal);
        let equations = equations.map(|fact| &fact.polynomial).collect_vec();
        for &bits in precisions {
            let rounded = frame
                .to_original_point(point)
                .iter()
                .zip(&frame.scales)
                .map(|(x, scale)| find_convergent(x, &(scale * power_of_two(-bits))))
                .collect_vec();
            if rounded != previous && (self.minimising || self.counterexample.is_none()) {
                let inside = frame.to_frame_point(&rounded);
                let snapped = [&equations[..], active]
                    .into_iter()
                    .dedup_by(|first, second| first.len() == second.len())
                    .filter_map(|vanishing| {
                        project_onto_equations(inside.clone(), vanishing, &self.anchors)
                    });
                snapped.collect_vec().into_iter().for_each(|point| self.record_point(point));
                previous = rounded;
            }
        }
    }

    fn round_minimiser(&mut self, minimiser: &Minimiser, pinned: Option<usize>) {
        let constraints = iter_constraints(self.framed).zip(&minimiser.multipliers);
        let active = constraints
            .filter(|(fact, multiplier)| fact.relation == Relation::Equal || **multiplier > 0.0);
        let (active, multipliers): (Vec<_>, Vec<_>) =
            active.map(|(fact, &multiplier)| (&fact.polynomial, multiplier)).unzip();
        let point = to_exact_point(&minimiser.point);
        let zeros = self.zeros.len();
        self.try_roundings(&point, &active, TUNING.minimiser_bits);
        let is_sign_uncertain = minimiser.value.abs() < TUNING.sign_tolerance * minimiser.size
            && self.counterexample.is_none()
            && self.zeros.len() == zeros;
        let (steps, precisions) = if self.minimising {
            (TUNING.minimum_refinement_steps, TUNING.minimum_refinement_bits)
        } else {
            (TUNING.refinement_steps, TUNING.refinement_bits)
        };
        if (is_sign_uncertain || self.minimising)
            && let Some(refined) = refine_minimiser(
                &-&self.framed.negation().polynomial,
                minimiser,
                &active,
                &multipliers,
                pinned,
                steps,
            )
        {
            self.try_roundings(&refined, &active, precisions);
        }
    }

    /// A random start, whose size depends on its number, and the variable to pin if the problem is
    /// homogeneous.
    fn sample_start(&self, index: usize, random: &mut Random) -> (Vec<f64>, Option<usize>) {
        let is_far = (index + 1) % TUNING.far_start_period == TUNING.far_start_period / 2;
        let spread = TUNING.spreads[index % TUNING.spreads.len()]
            * if is_far { TUNING.far_start_factor } else { 1.0 };
        let is_positive = index % TUNING.positive_start == 1;
        let mut start = sample_gaussian(random, self.framed.variable_count());
        start.iter_mut().for_each(|x| *x = spread * if is_positive { x.abs() } else { *x });
        // Symmetric and chained objectives often have their least value near the diagonal.
        if self.minimising && (index + 1).is_multiple_of(TUNING.diagonal_start_period) {
            start.fill(if (index / TUNING.diagonal_start_period).is_multiple_of(2) {
                -1.0
            } else {
                1.0
            });
        }
        // A homogeneous problem is searched on a face of the cube, away from its trivial zero.
        let count =
            self.framed.count_scalable_variables().filter(|_| !self.minimising).unwrap_or(0);
        let pinned = start[..count].iter().map(|x| x.abs()).position_max_by(f64::total_cmp);
        if let Some(size) = pinned.map(|pinned| start[pinned].abs()) {
            start[..count].iter_mut().for_each(|x| *x /= size);
        }
        (start, pinned)
    }

    fn run_descent(
        &self,
        start: Vec<f64>,
        pinned: Option<usize>,
        clearance: f64,
    ) -> Option<Minimiser> {
        let floor = if self.minimising { TUNING.floor_of_minimum } else { TUNING.floor };
        Descent {
            objective: &self.objective,
            constraints: &self.constraints,
            clearance,
            pinned,
            floor,
        }
        .minimise_from(start)
    }

    /// Records a local minimiser unless it is known, and looks for exact points near it if it is
    /// low enough.
    fn record_minimiser(&mut self, minimiser: Minimiser, pinned: Option<usize>) {
        let is_same = |other: &Minimiser| {
            other
                .point
                .iter()
                .zip(&minimiser.point)
                .all(|(a, b)| (a - b).abs() < TUNING.duplicate_tolerance)
        };
        if self.minimisers.iter().any(is_same) {
            return;
        }
        let lowest = self.minimisers.first().map_or(f64::INFINITY, |lowest| lowest.value);
        let level = if self.minimising { lowest } else { 0.0 }
            + TUNING.level_tolerance * (minimiser.size + TUNING.min_size);
        if minimiser.value <= level || !self.framed.negation().relation.is_inequality() {
            self.round_minimiser(&minimiser, pinned);
            // A curved or strict boundary is left by a little, so that rounding stays inside.
            let on_boundary = minimiser.multipliers.iter().any(|&multiplier| multiplier > 0.0)
                || self
                    .framed
                    .facts
                    .hypotheses()
                    .iter()
                    .any(|fact| fact.relation == Relation::Above);
            let needs_clearance = on_boundary && (self.minimising || minimiser.value < 0.0);
            for &clearance in TUNING.clearances.iter().filter(|_| needs_clearance) {
                if let Some(inner) = self.run_descent(minimiser.point.clone(), pinned, clearance) {
                    self.try_roundings(&to_exact_point(&inner.point), &[], TUNING.clearance_bits);
                }
            }
        }
        self.enclose_minimiser(&minimiser);
        let index = self.minimisers.partition_point(|other| other.value < minimiser.value);
        self.minimisers.insert(index, minimiser);
    }

    /// Looks for a box about a minimiser that no rational point has been found near, since its
    /// equations may have none.
    fn enclose_minimiser(&mut self, minimiser: &Minimiser) {
        let is_missing = if self.minimising {
            self.best.as_ref().is_none_or(|best| {
                to_float(&best.1) > minimiser.value + TUNING.proximity_tolerance * minimiser.size
            })
        } else {
            self.counterexample.is_none()
        };
        let may_count = self.minimising
            || minimiser.value < -TUNING.sign_tolerance * minimiser.size
            || !self.framed.negation().relation.is_inequality();
        if !(is_missing
            && may_count
            && self.constraints.iter().any(|constraint| constraint.is_equation))
        {
            return;
        }
        let facts =
            if self.minimising { self.framed.facts.hypotheses() } else { &self.framed.facts };
        let near = |point: Vec<f64>, bits: i64| {
            let hints = to_exact_point(&point)
                .iter()
                .map(|x| Some(find_convergent(x, &power_of_two(-bits))))
                .collect_vec();
            find_witness(facts, &hints, self.control)
        };
        let inner = |(&clearance, &bits): (&f64, &i64)| {
            near(self.run_descent(minimiser.point.clone(), None, clearance)?.point, bits)
        };
        let found = near(minimiser.point.clone(), TUNING.clearance_bits[2]).or_else(|| {
            TUNING.clearances.iter().zip(&TUNING.clearance_bits[1..]).rev().find_map(inner)
        });
        let Some(point) = found.map(|found| found.compute_centre()) else { return };
        if self.minimising {
            let value = -evaluate_at(&self.framed.negation().polynomial, &point);
            self.best = self
                .best
                .take()
                .into_iter()
                .chain([(point, value)])
                .min_by(|first, second| first.1.cmp(&second.1));
        } else {
            self.counterexample = Some(point);
        }
    }

    /// Searches once more, with this many starts. The first search also tries the simple points.
    pub fn run_starts(&mut self, starts: usize) -> Result<()> {
        self.run_starts_within(starts, f64::INFINITY)
    }

    /// Runs these `starts`, but begins none once the evaluations have taken `max_seconds`.
    pub fn run_starts_within(&mut self, starts: usize, max_seconds: f64) -> Result<()> {
        let meter = EvaluationMeter::start();
        let terms = self.objective.term_count()
            + self
                .constraints
                .iter()
                .map(|constraint| constraint.polynomial.term_count())
                .sum::<usize>();
        let max_points = starts * TUNING.terms_per_start / (terms + TUNING.terms_per_point);
        self.try_simple_points(max_points.min(starts * TUNING.points_per_start));
        self.rounds += 1;
        let mut random = self.control.create_rng(40 + self.rounds);
        // A descent holds a dense Hessian, so many variables get fewer starts.
        for index in 0..starts
            .min(starts * TUNING.full_starts.pow(2) / self.framed.variable_count().pow(2).max(1))
        {
            if self.framed.variable_count() == 0
                || meter.get_seconds() > max_seconds
                || (self.counterexample.is_some() && !self.minimising)
            {
                break;
            }
            self.control.check()?;
            let (start, pinned) = self.sample_start(index, &mut random);
            if let Some(minimiser) = self.run_descent(start, pinned, 0.0) {
                self.record_minimiser(minimiser, pinned);
            }
        }
        Ok(())
    }

    /// Walks from the lowest point by reflecting one variable at a time, for hypotheses such as x²
    /// = 1 that no descent can cross.
    pub fn search_reflections(&mut self) {
        let Some((mut exact, _)) =
            self.best.clone().filter(|best| !best.0.is_empty() && !self.constraints.is_empty())
        else {
            return;
        };
        let mut point = exact.iter().map(to_float).collect_vec();
        let mut random = self.control.create_rng(39);
        let terms = self.objective.term_count()
            + self
                .constraints
                .iter()
                .map(|constraint| constraint.polynomial.term_count())
                .sum::<usize>();
        let mut value = self.objective.evaluate(&point).0;
        // Steps that gain nothing are taken too, and it takes about n³ of them to cross a plateau.
        for _ in 0..point.len().pow(3).min(TUNING.max_reflection_terms / terms) {
            let variable = random.random_range(0..point.len());
            let about = random.random_range(0..2);
            point[variable] = f64::from(about) - point[variable];
            let reached = self.objective.evaluate(&point).0;
            if reached <= value && self.is_feasible(&point) {
                value = reached;
                exact[variable] = Rational::from_integer(about.into()) - &exact[variable];
            } else {
                point[variable] = to_float(&exact[variable]);
            }
        }
        self.record_point(exact);
    }

    /// Whether it has been searched at all.
    pub fn has_run(&self) -> bool {
        self.rounds > 0
    }
}
