//! A box about a simple solution of equations that cannot be solved one at a time (rule R5).

use super::float::FloatPolynomial;
use crate::Control;
use crate::exact::number::{approximate_log2, power_of_two, to_exact_rational};
use crate::model::{Rational, evaluate_at, list_variables, to_float};
use itertools::Itertools;
use num_traits::Zero;
use soscert_linalg::{Matrix, compute_pivot_order, dot, least_squares, norm};
use soscert_verifier::algebra::boxes::check_point_box;
use soscert_verifier::format::{Fact, Number, PointBox, Relation};

tuning! {
    /// The most variables, since the box has a dense inverse Jacobian.
    max_variables: usize = 100,
    /// The Newton steps in doubles. They converge quadratically to a simple solution.
    newton_steps: usize = 12,
    /// A value below this fraction of its terms counts as 0.
    zero_tolerance: f64 = 1e-12,
    /// A pivot below this fraction of the first shows that the equations are dependent.
    rank_tolerance: f64 = 1e-10,
    /// The weight of the column of a variable that is on a bound, and so is better left there.
    bounded_weight: f64 = 1e-4,
    /// The exact Newton steps, each of which gains about as many bits as a double has.
    exact_steps: usize = 2,
    /// The box's radius is this many bits below the largest coordinate: far above the centre's
    /// error, and far below the printed digits.
    radius_bits: i64 = 48,
    /// The centre has this many bits more.
    guard_bits: i64 = 24,
}

/// Equations in floating point, and the variables that they are solved for.
struct System {
    equations: Vec<FloatPolynomial>,
    variables: Vec<usize>,
}

impl System {
    fn compute_jacobian(&self, point: &[f64]) -> Matrix {
        let gradients = self.equations.iter().map(|f| f.compute_jet(point).gradient).collect_vec();
        Matrix::from_fn(gradients.len(), self.variables.len(), |i, j| {
            gradients[i][self.variables[j]]
        })
    }

    /// Keeps as many variables as there are equations, if their Jacobian is then nonsingular.
    fn select_variables(&mut self, point: &[f64], is_bounded: &[bool]) -> Option<()> {
        let jacobian = self.compute_jacobian(point);
        let get_weight = |j: usize| if is_bounded[j] { TUNING.bounded_weight } else { 1.0 };
        let sizes =
            jacobian.row_iter().map(|row| row.norm_l2().max(f64::MIN_POSITIVE)).collect_vec();
        let weighted = Matrix::from_fn(sizes.len(), point.len(), |i, j| {
            jacobian[(i, j)] / sizes[i] * get_weight(j)
        });
        let pivots = compute_pivot_order(weighted.as_ref());
        let pivots = pivots.get(..sizes.len())?;
        self.variables = pivots.iter().map(|pivot| pivot.0).sorted().collect();
        (pivots.last()?.1 > TUNING.rank_tolerance * pivots[0].1).then_some(())
    }

    /// Moves `point` onto the equations, and returns the rows of the inverse Jacobian there.
    fn solve(&self, point: &mut [f64]) -> Option<Vec<Vec<f64>>> {
        for _ in 0..TUNING.newton_steps {
            let residuals = self.equations.iter().map(|f| f.evaluate(point).0).collect_vec();
            let step = least_squares(self.compute_jacobian(point).as_ref(), &residuals, 0.0)?;
            self.variables
                .iter()
                .zip(&step)
                .for_each(|(&variable, change)| point[variable] -= change);
            if norm(&step) <= TUNING.zero_tolerance * norm(point) {
                let transpose = self.compute_jacobian(point).transpose().to_owned();
                let solve_row = |row: usize| {
                    let unit = (0..step.len()).map(|k| f64::from(k == row)).collect_vec();
                    least_squares(transpose.as_ref(), &unit, 0.0)
                };
                return (0..step.len()).map(solve_row).collect();
            }
        }
        None
    }
}

/// Returns a box near `hint` that the checker accepts for `facts`, if they have several equations.
pub fn enclose_solution(facts: &[Fact], hint: &[Rational], control: &Control) -> Option<PointBox> {
    let is_equation = |fact: &Fact| fact.relation == Relation::Equal && !fact.polynomial.is_zero();
    let indices = facts.iter().positions(is_equation).collect_vec();
    if indices.len() < 2 || hint.len() > TUNING.max_variables {
        return None;
    }
    let mut point = hint.iter().map(to_float).collect_vec();
    let inequalities = facts.iter().filter(|fact| fact.relation.is_inequality()).collect_vec();
    let mut is_bounded = vec![false; hint.len()];
    let active = inequalities.iter().filter(|fact| evaluate_at(&fact.polynomial, hint).is_zero());
    active.flat_map(|fact| list_variables(&fact.polynomial)).for_each(|k| is_bounded[k] = true);
    let equations = indices.iter().map(|&k| FloatPolynomial::new(&facts[k].polynomial)).collect();
    let mut system = System { equations, variables: (0..hint.len()).collect() };
    system.select_variables(&point, &is_bounded)?;
    let inverse = system.solve(&mut point)?;
    let is_violated = |fact: &&Fact| {
        let (value, size) = FloatPolynomial::new(&fact.polynomial).evaluate(&point);
        value < -TUNING.zero_tolerance * size
    };
    if inequalities.iter().any(is_violated) {
        return None;
    }
    let mut centre = hint.to_vec();
    system.variables.iter().for_each(|&k| centre[k] = to_exact_rational(point[k]));
    let size = approximate_log2(&to_exact_rational(norm(&point).max(1.0)));
    let radius = power_of_two(size - TUNING.radius_bits);
    let unit = &radius * power_of_two(-TUNING.guard_bits);
    for _ in 0..TUNING.exact_steps {
        let residuals =
            indices.iter().map(|&k| to_float(&evaluate_at(&facts[k].polynomial, &centre)));
        let residuals = residuals.collect_vec();
        for (&k, row) in system.variables.iter().zip(&inverse) {
            centre[k] =
                ((&centre[k] - to_exact_rational(dot(row, &residuals))) / &unit).round() * &unit;
        }
    }
    let build_interval = |(k, x): (usize, Rational)| match system.variables.contains(&k) {
        true => [&x - &radius, x + &radius].map(Number),
        false => [x.clone(), x].map(Number),
    };
    let convert_row = |row: &Vec<f64>| row.iter().map(|&x| Number(to_exact_rational(x))).collect();
    let found = PointBox {
        ends: centre.into_iter().enumerate().map(build_interval).collect(),
        solved: indices.iter().zip(&system.variables).map(|(&fact, &k)| [fact, k]).collect(),
        inverse: Some(inverse.iter().map(convert_row).collect()),
    };
    check_point_box(facts, hint.len(), &found, &control.create_budget()).is_ok().then_some(found)
}
