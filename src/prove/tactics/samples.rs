//! Points that meet the hypotheses, in doubles, and the rational ones among them at which the goal
//! is tight.

use crate::control::{Random, sample_gaussian};
use crate::exact::number::{find_convergent, to_exact_rational};
use crate::model::{Polynomial, list_variables};
use crate::prove::facts::FactId;
use crate::prove::points::{EvaluationMeter, FloatPolynomial, Point};
use crate::prove::reduction::Reduction;
use itertools::Itertools;
use rand::RngExt;
use soscert_verifier::format::Relation;

tuning! {
    /// The number of feasible points to collect.
    sample_count: usize = 500,
    /// The maximum number of points drawn, since the hypotheses may reject most of them.
    max_draws: usize = 4000,
    /// No point is drawn after this many seconds, which only equations with no solution need.
    max_seconds: f64 = 0.02,
    /// The spreads of the logarithms of a point's coordinates, in turn. The widest reach the limits
    /// in which a goal may be tight.
    spreads: [f64; 5] = [0.3, 1.0, 0.7, 2.0, 5.0],
    /// The probability that a coordinate is nearly 0, since goals are often tight on the boundary.
    near_zero_probability: f64 = 0.12,
    /// The probability that a coordinate equals the previous one, since goals are often tight there
    /// too.
    repeat_probability: f64 = 0.12,
    /// The sizes of the steps from a tight point, in turn. One point in four is such a neighbour.
    steps: [f64; 3] = [0.01, 0.1, 0.3],
    /// The maximum size of the grid on which tight points are sought.
    max_grid_points: usize = 700,
    /// Grid coordinates are integers below this, since tight points are usually simple.
    max_grid_width: usize = 5,
    /// A value below this fraction of its terms counts as 0.
    zero_tolerance: f64 = 1e-11,
    /// An equation is satisfied by scaling its variables by at most 2 to this power.
    max_scaling_exponent: i32 = 24,
    /// The bisections that find that scale, enough for double precision.
    bisections: usize = 60,
    /// The most bits in the denominator of a number that is taken to be rational.
    rational_bits: u64 = 12,
}

/// The fraction that a double seems to be.
pub fn recognise_rational(value: f64) -> Option<crate::model::Rational> {
    let found = find_convergent(
        &to_exact_rational(value),
        &to_exact_rational(100.0 * TUNING.zero_tolerance * value.abs().max(1.0)),
    );
    (value.is_finite() && found.denom().bits() <= TUNING.rational_bits).then_some(found)
}

/// A short fraction near a double.
pub fn approximate_rational(value: f64) -> crate::model::Rational {
    find_convergent(
        &to_exact_rational(value),
        &to_exact_rational(value.abs() * (-(TUNING.rational_bits as f64)).exp2()),
    )
}

pub struct Samples {
    /// Each point has a value for every variable.
    pub points: Vec<Vec<f64>>,
    /// Points at which the goal is tight, each with the exact values of the user's variables.
    pub tight: Vec<(Vec<f64>, Point)>,
    /// Whether an equation ties the user's variables together, and whether all such equations are
    /// linear.
    pub equations: Option<bool>,
}

struct Model {
    given: usize,
    /// For each auxiliary variable its index, and the two parts of its definition.
    definitions: Vec<(usize, [FloatPolynomial; 2])>,
    /// Each hypothesis, and for an equation the variables that are scaled to meet it.
    hypotheses: Vec<(FloatPolynomial, Relation, Vec<usize>)>,
}

impl Model {
    fn extend_point(&self, given: &[f64]) -> Vec<f64> {
        let mut point = given.to_vec();
        for (index, [leading, rest]) in &self.definitions {
            let power = rest.evaluate(&point).0 / leading.evaluate(&point).0;
            point.push(
                if index % 2 == 1 { power.signum() } else { 1.0 }
                    * if index % 2 == 1 { power.abs() } else { power }
                        .powf((*index as f64).recip()),
            );
        }
        point
    }

    /// The point with the variables of each equation scaled to meet it, if all hypotheses then
    /// hold.
    fn make_feasible(&self, mut given: Vec<f64>) -> Option<Vec<f64>> {
        let holds = |(polynomial, relation, _): &(FloatPolynomial, Relation, _), point: &[f64]| {
            let (value, size) = polynomial.evaluate(point);
            *relation == Relation::Unequal
                || TUNING.zero_tolerance * size
                    >= if *relation == Relation::Equal { value.abs() } else { -value }
        };
        for hypothesis @ (polynomial, _, scaled) in
            self.hypotheses.iter().filter(|constraint| constraint.1 == Relation::Equal)
        {
            let at = |exponent: f64| {
                (0..self.given)
                    .map(|k| given[k] * if scaled.contains(&k) { exponent.exp2() } else { 1.0 })
                    .collect_vec()
            };
            if holds(hypothesis, &self.extend_point(&given)) {
                continue;
            }
            let value = |exponent: f64| polynomial.evaluate(&self.extend_point(&at(exponent))).0;
            let steps = (0..TUNING.max_scaling_exponent).flat_map(|k| [k, -k - 1]).map(f64::from);
            let (mut low, mut high) = steps
                .map(|low| (low, low + 1.0))
                .find(|&(low, high)| value(low) * value(high) <= 0.0)?;
            let first = value(low);
            for _ in 0..TUNING.bisections {
                let middle = (low + high) / 2.0;
                *if value(middle) * first > 0.0 { &mut low } else { &mut high } = middle;
            }
            given = at(high);
        }
        let point = self.extend_point(&given);
        (point.iter().all(|x| x.is_finite())
            && self.hypotheses.iter().all(|constraint| holds(constraint, &point)))
        .then_some(point)
    }
}

impl Samples {
    /// There are none if some auxiliary variable has no definition, or if the hypotheses are too
    /// hard to meet.
    pub fn new(reduction: &Reduction) -> Option<Self> {
        let given = reduction.search.user_variable_count;
        let definitions = reduction.list_definitions();
        let signs = reduction.signs();
        if !definitions
            .iter()
            .map(|entry| entry.variable)
            .eq(given..reduction.search.variables.len())
        {
            return None;
        }
        let ids = reduction
            .active
            .iter()
            .copied()
            .filter(|&number| definitions.iter().all(|entry| entry.equation != number))
            .collect_vec();
        let hypothesis = |&number: &FactId| {
            let fact = &reduction.facts()[number];
            let entry = list_variables(reduction.get_polynomial(number));
            let scaled = if entry.iter().any(|&variable| variable < given) {
                entry
            } else {
                (0..given).collect()
            };
            (FloatPolynomial::new(&fact.polynomial), fact.relation, scaled)
        };
        let model = Model {
            given,
            definitions: definitions
                .iter()
                .map(|entry| (entry.index, [&entry.leading, &entry.rest].map(FloatPolynomial::new)))
                .collect(),
            hypotheses: ids.iter().map(hypothesis).collect(),
        };
        let meter = EvaluationMeter::start();
        let goal = FloatPolynomial::new(reduction.get_polynomial(reduction.negation));
        let tight = |point: Vec<f64>| {
            let (value, size) = goal.evaluate(&point);
            let exact =
                point[..given].iter().map(|&x| recognise_rational(x)).collect::<Option<Point>>()?;
            (value.abs() <= 100.0 * TUNING.zero_tolerance * size).then_some((point, exact))
        };
        let width = (1..=TUNING.max_grid_width)
            .rev()
            .find(|width| width.saturating_pow(given as u32) <= TUNING.max_grid_points)?;
        let grid = (0..given)
            .map(|_| (0..width).map(|k| if width > 1 { k as f64 } else { 1.0 }))
            .multi_cartesian_product();
        let tight = grid
            .filter_map(|given| tight(model.make_feasible(given)?))
            .unique_by(|entry| entry.1.clone())
            .collect_vec();

        let mut random = reduction.search.control.create_rng(60);
        let draw = |number: usize, random: &mut Random| {
            let mut point = sample_gaussian(random, given);
            let spread = TUNING.spreads[number % TUNING.spreads.len()];
            for k in 0..given {
                let is_signed = signs.get_variable_sign(k).is_some();
                point[k] = match (
                    tight.get(number / 4 % tight.len().max(1)).filter(|_| number.is_multiple_of(4)),
                    random.random::<f64>(),
                ) {
                    (Some((near, _)), _) => {
                        near[k] + TUNING.steps[number % TUNING.steps.len()] * point[k]
                    }
                    (_, chance) if chance < TUNING.near_zero_probability => {
                        TUNING.zero_tolerance.sqrt()
                    }
                    (_, chance) if k > 0 && 1.0 - chance < TUNING.repeat_probability => {
                        point[k - 1]
                    }
                    _ => {
                        (spread * point[k]).exp()
                            * if is_signed || random.random() { 1.0 } else { -1.0 }
                    }
                };
                point[k] = if is_signed { point[k].abs() } else { point[k] };
            }
            point
        };
        let draws_meter = EvaluationMeter::start();
        let points = (0..TUNING.max_draws)
            .take_while(|_| draws_meter.get_seconds() < TUNING.max_seconds)
            .filter_map(|number| model.make_feasible(draw(number, &mut random)))
            .take(TUNING.sample_count)
            .collect_vec();
        reduction.search.spend_effort(meter.get_seconds());
        let equations = ids
            .iter()
            .map(|&number| &reduction.facts()[number])
            .filter(|fact| fact.relation == Relation::Equal);
        let equations =
            equations.map(|fact| fact.polynomial.degree() == 1).reduce(|all, entry| all && entry);
        (!points.is_empty()).then_some(Self { points, tight, equations })
    }

    /// The values of a polynomial at the points, each with the size of its terms.
    pub fn evaluate_polynomial(&self, polynomial: &Polynomial) -> Vec<(f64, f64)> {
        let float = FloatPolynomial::new(polynomial);
        self.points.iter().map(|point| float.evaluate(point)).collect()
    }

    /// Whether a polynomial seems nonnegative.
    pub fn is_nonnegative(&self, polynomial: &Polynomial) -> bool {
        self.evaluate_polynomial(polynomial)
            .into_iter()
            .all(|(value, size)| value >= -100.0 * TUNING.zero_tolerance * size)
    }

    /// The polynomial or its negative, whichever seems nonnegative.
    pub fn choose_nonnegative_sign(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        [polynomial.clone(), -polynomial].into_iter().find(|signed| self.is_nonnegative(signed))
    }
}
