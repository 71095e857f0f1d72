//! Moving a rational point exactly: onto equations, and towards a minimiser beyond double
//! precision.

use super::descent::Minimiser;
use super::float::FloatPolynomial;
use super::{Point, to_exact_point};
use crate::exact::number::{approximate_log2, power_of_two, to_fixed_point};
use crate::model::{
    Polynomial, Rational, differentiate, evaluate_at, list_variables, to_float, whole,
};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_algebra::exact::{Round, sqrt_bound};
use soscert_linalg::{Matrix, least_squares};

tuning! {
    /// The ridge, as a fraction of the Hessian's squared norm, which is singular where minimisers
    /// form a curve.
    ridge: f64 = 1e-22,
    /// A step keeps this many fractional bits of the residual's size, a few more than a double has.
    step_bits: i64 = 60,
}

/// Changes one variable for each of these polynomials so that it vanishes, where that has a
/// rational solution, or moves along the secant to one of the anchors, which lie on all of them.
pub fn project_onto_equations(
    mut point: Point,
    equations: &[&Polynomial],
    anchors: &[Point],
) -> Option<Point> {
    let mut fixed = vec![false; point.len()];
    for equation in
        equations.iter().sorted_by_key(|equation| (equation.degree(), equation.monomials().len()))
    {
        let variables = list_variables(equation);
        let value = evaluate_at(equation, &point);
        let free = variables.iter().copied().filter(|&variable| !fixed[variable]).collect_vec();
        // Along a line on which the equation is at most quadratic, three values give it.
        let along = |direction: Point| -> Option<Point> {
            let at =
                |t: &Rational| point.iter().zip(&direction).map(|(x, d)| x + t * d).collect_vec();
            let [forward, backward] = [1, -1].map(|t| evaluate_at(equation, &at(&whole(t))));
            let slope = (&forward - &backward) / whole(2);
            let curvature = (forward + backward) / whole(2) - &value;
            let discriminant =
                sqrt_bound(&(&slope * &slope - whole(4) * &curvature * &value), Round::Down);
            let divisor =
                Some(if slope.is_negative() { slope - discriminant } else { slope + discriminant })
                    .filter(|divisor| !divisor.is_zero())?;
            Some(at(&(whole(-2) * &value / divisor)))
                .filter(|moved| evaluate_at(equation, moved).is_zero())
        };
        if !value.is_zero() {
            let axes = free.iter().rev().map(|&variable| {
                (0..point.len()).map(|k| whole(u8::from(k == variable))).collect_vec()
            });
            let secants = anchors.iter().map(|anchor| {
                (0..point.len())
                    .map(|k| if free.contains(&k) { &anchor[k] - &point[k] } else { whole(0) })
                    .collect_vec()
            });
            let distance = |moved: &Point| {
                moved.iter().zip(&point).map(|(new, old)| to_float(&(new - old)).abs()).sum::<f64>()
            };
            point = axes
                .chain(secants)
                .filter_map(along)
                .min_by(|first, second| distance(first).total_cmp(&distance(second)))?;
        }
        variables.into_iter().for_each(|variable| fixed[variable] = true);
    }
    Some(point)
}

/// Newton's method on the optimality conditions, with exact residuals. Each step gains about as
/// many digits as a double has.
///
/// `multipliers` holds the multiplier of each active constraint.
pub fn refine_minimiser(
    goal: &Polynomial,
    minimiser: &Minimiser,
    active: &[&Polynomial],
    multipliers: &[f64],
    pinned: Option<usize>,
    steps: usize,
) -> Option<Point> {
    let count = minimiser.point.len();
    let dimension = minimiser.point.len() + active.len();
    // The Lagrangian is a polynomial in the variables and one multiplier for each active
    // constraint.
    let constraint_terms = active
        .iter()
        .enumerate()
        .map(|(k, polynomial)| *polynomial * &Polynomial::variable(count + k))
        .collect_vec();
    let lagrangian = goal - &Polynomial::sum(&constraint_terms);
    let start = [&minimiser.point[..], multipliers].concat();
    let float = FloatPolynomial::new(&lagrangian);
    let slopes = (0..dimension).map(|variable| differentiate(&lagrangian, variable)).collect_vec();
    let mut point = to_exact_point(&start);
    for _ in 0..steps {
        let hessian = float.compute_jet(&point.iter().map(to_float).collect_vec()).hessian;
        let hessian = Matrix::from_fn(dimension, dimension, |i, j| {
            if Some(j) == pinned { 0.0 } else { hessian[(i, j)] }
        });
        let residual = slopes
            .iter()
            .enumerate()
            .map(|(k, slope)| if Some(k) == pinned { whole(0) } else { evaluate_at(slope, &point) })
            .collect_vec();
        let Some(size) =
            residual.iter().filter(|entry| !entry.is_zero()).map(approximate_log2).max()
        else {
            break;
        };
        let residual =
            residual.iter().map(|entry| to_float(&(entry * power_of_two(-size)))).collect_vec();
        let step =
            least_squares(hessian.as_ref(), &residual, TUNING.ridge * hessian.squared_norm_l2())?;
        let unit = power_of_two(size - TUNING.step_bits);
        point
            .iter_mut()
            .zip(step)
            .for_each(|(x, change)| *x -= whole(to_fixed_point(change, TUNING.step_bits)) * &unit);
    }
    point.truncate(count);
    Some(point)
}
