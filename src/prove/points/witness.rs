//! A point at which some facts hold, which may be irrational, from a guess at some of its
//! coordinates.
//!
//! Variables are fixed at their guesses until an equation has only one left, and that is then
//! solved for (rule R3). If that fails, the equations are solved together.

use super::Point;
use super::coupled::enclose_solution;
use crate::Control;
use crate::exact::number::{approximate_log2, find_convergent, power_of_two, to_exact_rational};
use crate::model::factors::collect_coefficients;
use crate::model::{Rational, evaluate_at, list_variables, to_float, whole};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_verifier::algebra::boxes::{Interval, check_point_box, enclose_range};
use soscert_verifier::format::{Fact, Number, PointBox, Relation};

tuning! {
    /// The number of choices that backtracking may try, whatever the number of variables.
    base_choices: usize = 60,
    /// The further choices for each variable, which needs at least one.
    choices_per_variable: usize = 2,
    /// The most variables, which bounds the depth of the search.
    max_variables: usize = 300,
    /// A root is found to this many bits. Each variable that depends on it loses some.
    bits: i64 = 110,
    /// An interval is widened by this many bits at a time, until its equation changes sign.
    widening: usize = 6,
    /// A root is taken to be rational if it is a fraction of at most this many bits.
    rational_bits: i64 = 70,
    /// The magnitudes from which Newton's method starts, with either sign.
    start_magnitudes: [f64; 3] = [1.0, 1e-3, 1e3],
    /// The Newton steps in doubles. Convergence to a multiple root is only linear.
    newton_steps: usize = 200,
}

/// A box that holds a point.
pub struct Witness(pub PointBox);

impl Witness {
    pub fn compute_centre(&self) -> Point {
        self.0.ends.iter().map(|[low, high]| (&low.0 + &high.0) / whole(2)).collect()
    }

    /// Whether the box is one point.
    pub fn is_rational(&self) -> bool {
        self.0.solved.is_empty()
    }
}

struct Solver<'a> {
    facts: &'a [Fact],
    variables: Vec<Vec<usize>>,
    hints: &'a [Option<Rational>],
    ends: Vec<Interval>,
    is_fixed: Vec<bool>,
    solved: Vec<[usize; 2]>,
    choices: usize,
    control: &'a Control,
}

/// The real roots of a polynomial with these coefficients that Newton's method finds, the one from
/// the hint first.
fn find_real_roots(coefficients: &[Rational], hint: Option<&Rational>) -> Vec<Rational> {
    if let [constant, slope] = coefficients {
        return Vec::from_iter((!slope.is_zero()).then(|| -constant / slope));
    }
    let floats = coefficients.iter().map(to_float).collect_vec();
    let step = |x: f64, _| {
        let (value, slope) = floats
            .iter()
            .rev()
            .fold((0.0, 0.0), |(value, slope), next| (value * x + next, slope * x + value));
        if value == 0.0 { x } else { x - value / slope }
    };
    let starts = hint
        .map(to_float)
        .into_iter()
        .chain(TUNING.start_magnitudes.into_iter().flat_map(|size| [size, -size]));
    let found = starts
        .map(|start| (0..TUNING.newton_steps).fold(start, step))
        .filter(|x| x.is_finite())
        .unique_by(|&x| (x as f32).to_bits());
    let refine = |x: Rational, _| {
        let (value, slope) =
            coefficients.iter().rev().fold((whole(0), whole(0)), |(value, slope), next| {
                (&value * &x + next, slope * &x + value)
            });
        let unit = power_of_two(approximate_log2(&x) - TUNING.bits);
        if slope.is_zero() { x } else { ((x - value / slope) / &unit).round() * unit }
    };
    found.map(|x| (0..2).fold(to_exact_rational(x), refine)).collect()
}

impl Solver<'_> {
    /// An interval about a root on which an equation is shown to change sign, which is one point if
    /// the root is rational.
    fn enclose_root(&mut self, fact: usize, variable: usize, root: &Rational) -> Option<Interval> {
        let budget = self.control.create_budget();
        let size = approximate_log2(root).max(0);
        let mut at = |value: &Rational| {
            self.ends[variable] = [value.clone(), value.clone()];
            enclose_range(&self.facts[fact].polynomial, &self.ends, &budget).ok()
        };
        let near = find_convergent(root, &power_of_two(size - TUNING.rational_bits));
        if let Some(exact) = [root, &near]
            .into_iter()
            .find(|value| at(value).is_some_and(|ends| ends.iter().all(Zero::is_zero)))
        {
            return Some([exact.clone(), exact.clone()]);
        }
        (TUNING.widening as i64..TUNING.bits).rev().step_by(TUNING.widening).find_map(|bits| {
            let unit = power_of_two(size - bits);
            let ends = [-1, 2].map(|step| ((root / &unit).floor() + whole(step)) * &unit);
            let first = at(&ends[0])?;
            let second = at(&ends[1])?;
            let rises =
                |from: &Interval, to: &Interval| !from[1].is_positive() && !to[0].is_negative();
            (rises(&first, &second) || rises(&second, &first)).then_some(ends)
        })
    }

    /// The next variable to fix, the equation that determines it if one does, and the intervals to
    /// try.
    fn choose_next_variable(&mut self) -> Option<(usize, Option<usize>, Vec<Interval>)> {
        let centre = self.ends.iter().map(|[low, high]| (low + high) / whole(2)).collect_vec();
        for fact in (0..self.facts.len())
            .filter(|&fact| self.facts[fact].relation == Relation::Equal)
            .collect_vec()
        {
            let Ok(&variable) = self.variables[fact]
                .iter()
                .filter(|&&variable| !self.is_fixed[variable])
                .exactly_one()
            else {
                continue;
            };
            let parts = collect_coefficients(&self.facts[fact].polynomial, variable);
            let coefficients = parts.iter().map(|part| evaluate_at(part, &centre)).collect_vec();
            if !coefficients.iter().all(Zero::is_zero) {
                let hint = self.hints[variable].clone();
                let exact = hint.clone().filter(|hint| {
                    coefficients
                        .iter()
                        .rev()
                        .fold(whole(0), |value, next| value * hint + next)
                        .is_zero()
                });
                let found = exact.into_iter().chain(find_real_roots(&coefficients, hint.as_ref()));
                return Some((
                    variable,
                    Some(fact),
                    found
                        .filter_map(|root| self.enclose_root(fact, variable, &root))
                        .unique()
                        .collect(),
                ));
            }
        }
        let variable = (0..self.ends.len())
            .filter(|&variable| !self.is_fixed[variable])
            .min_by_key(|&variable| self.hints[variable].is_none())?;
        let values = self.hints[variable]
            .clone()
            .map_or_else(|| [0, 1, -1].map(whole).to_vec(), |hint| vec![hint]);
        Some((variable, None, values.into_iter().map(|value| [value.clone(), value]).collect()))
    }

    /// Whether the facts that this variable has completed hold.
    fn satisfies_completed_facts(&self, variable: usize, equation: Option<usize>) -> bool {
        let is_complete = |&fact: &usize| {
            Some(fact) != equation
                && self.variables[fact].contains(&variable)
                && self.variables[fact].iter().all(|&other| self.is_fixed[other])
        };
        (0..self.facts.len()).filter(is_complete).all(|fact| {
            let ends = enclose_range(
                &self.facts[fact].polynomial,
                &self.ends,
                &self.control.create_budget(),
            );
            ends.is_ok_and(|ends| {
                ends.iter().all(|end| self.facts[fact].relation.allows_sign(end.numer().sign()))
            })
        })
    }

    fn assign_variables(&mut self) -> bool {
        let Some((variable, equation, intervals)) = self.choose_next_variable() else {
            return true;
        };
        self.is_fixed[variable] = true;
        for interval in intervals {
            let (solved_count, Some(remaining)) = (self.solved.len(), self.choices.checked_sub(1))
            else {
                break;
            };
            self.solved.extend(
                equation.filter(|_| interval[0] != interval[1]).map(|fact| [fact, variable]),
            );
            self.choices = remaining;
            self.ends[variable] = interval;
            if self.satisfies_completed_facts(variable, equation) && self.assign_variables() {
                return true;
            }
            self.solved.truncate(solved_count);
        }
        self.is_fixed[variable] = false;
        false
    }
}

/// A box that the checker accepts for these facts, near the hints. There is one hint, or none, for
/// each variable.
pub fn find_witness(
    facts: &[Fact],
    hints: &[Option<Rational>],
    control: &Control,
) -> Option<Witness> {
    let count = hints.len();
    let point = hints.iter().map(|hint| hint.clone().unwrap_or_default()).collect_vec();
    if facts
        .iter()
        .all(|fact| fact.relation.allows_sign(evaluate_at(&fact.polynomial, &point).numer().sign()))
    {
        return Some(Witness(PointBox {
            ends: point.into_iter().map(|value| [Number(value.clone()), Number(value)]).collect(),
            solved: Vec::new(),
            inverse: None,
        }));
    }
    let mut solver = Solver {
        facts,
        variables: facts.iter().map(|fact| list_variables(&fact.polynomial)).collect(),
        hints,
        ends: vec![Interval::default(); count],
        is_fixed: vec![false; count],
        solved: Vec::new(),
        choices: TUNING.base_choices + TUNING.choices_per_variable * count,
        control,
    };
    let is_found = count <= TUNING.max_variables && solver.assign_variables();
    let found = PointBox {
        ends: solver.ends.into_iter().map(|ends| ends.map(Number)).collect(),
        solved: solver.solved,
        inverse: None,
    };
    let is_valid =
        is_found && check_point_box(facts, count, &found, &control.create_budget()).is_ok();
    is_valid.then_some(found).or_else(|| enclose_solution(facts, &point, control)).map(Witness)
}
