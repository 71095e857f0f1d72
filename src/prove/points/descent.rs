//! Local minimisation of one polynomial under constraints, by Newton's method on an augmented
//! Lagrangian.

use super::float::{FloatPolynomial, Jet};
use soscert_linalg::{Cholesky, add_product, add_scaled, dot, norm, view, view_mut};

tuning! {
    /// The most updates of the multipliers. The penalty grows at each, so later ones are
    /// ill-conditioned.
    max_rounds: usize = 14,
    /// The first penalty on a violation. Coefficients are about 1, so it outweighs the objective.
    initial_penalty: f64 = 30.0,
    /// A round has made progress if it leaves at most this fraction of the violation.
    progress_ratio: f64 = 0.05,
    /// The penalty grows by this factor after a round that made progress.
    penalty_growth: f64 = 3.0,
    /// The penalty grows by this factor after a round that made none, which shows it to be too
    /// weak.
    stalled_penalty_growth: f64 = 20.0,
    /// Divergence shows the penalty to be far too weak, so the round restarts with the penalty
    /// multiplied by this.
    penalty_growth_after_divergence: f64 = 100.0,
    /// A point has diverged once its norm has grown this many times: the Lagrangian may be
    /// unbounded below.
    divergence_ratio: f64 = 1e3,
    /// A violation below this is near the rounding error, and ends the descent.
    convergence_tolerance: f64 = 1e-11,
    /// A violation below this is accepted after the last round, since exact projection can remove
    /// it.
    feasibility_tolerance: f64 = 1e-6,
    /// The most Newton steps in a round. Towards a zero of high order they converge only linearly.
    max_steps: usize = 60,
    /// A step below this fraction of the point is the last, because values can no longer show its
    /// gain.
    small_step: f64 = 1e-9,
    /// Armijo's rule: a step must gain this fraction of what the gradient promises.
    sufficient_decrease: f64 = 1e-3,
    /// The most dampings for one step. Together they span about the precision of a double.
    max_damping_attempts: usize = 25,
    /// Each try multiplies the damping by this, and a success divides it by the square, so that it
    /// falls.
    damping_growth: f64 = 4.0,
    /// The damping stays above this, so that a few tries can restore it.
    min_damping: f64 = 1e-3,
    /// This fraction of the Hessian's norm keeps the diagonal shift positive where the gradient
    /// vanishes.
    relative_shift: f64 = 1e-14,
    /// This keeps the shift positive where the Hessian vanishes too.
    min_shift: f64 = 1e-300,
}

/// A polynomial that must be zero, or nonnegative.
pub struct Constraint {
    pub polynomial: FloatPolynomial,
    pub is_equation: bool,
}

/// Where a descent ended.
#[derive(Clone, Debug)]
pub struct Minimiser {
    pub point: Vec<f64>,
    pub value: f64,
    /// The sum of the sizes of the objective's terms there.
    pub size: f64,
    /// For each constraint, its multiplier, which is zero unless it is active.
    pub multipliers: Vec<f64>,
}

pub struct Descent<'a> {
    pub objective: &'a FloatPolynomial,
    pub constraints: &'a [Constraint],
    /// Inequalities are to hold by this much.
    pub clearance: f64,
    /// A variable that keeps its starting value.
    pub pinned: Option<usize>,
    /// A feasible point with a value below this is good enough.
    pub floor: f64,
}

impl Descent<'_> {
    /// The multiplier that a constraint's value calls for.
    fn estimate_multiplier(
        &self,
        constraint: &Constraint,
        value: f64,
        multiplier: f64,
        penalty: f64,
    ) -> f64 {
        if constraint.is_equation {
            multiplier - penalty * value
        } else {
            (multiplier - penalty * (value - self.clearance)).max(0.0)
        }
    }

    fn evaluate_lagrangian(&self, point: &[f64], multipliers: &[f64], penalty: f64) -> f64 {
        let estimates =
            self.constraints.iter().zip(multipliers).map(|(constraint, &multiplier)| {
                self.estimate_multiplier(
                    constraint,
                    constraint.polynomial.evaluate(point).0,
                    multiplier,
                    penalty,
                )
            });
        self.objective.evaluate(point).0
            + estimates.map(|estimate| estimate * estimate).sum::<f64>() / (2.0 * penalty)
    }

    fn compute_jet(&self, point: &[f64], multipliers: &[f64], penalty: f64) -> Jet {
        let mut jet = self.objective.compute_jet(point);
        for (constraint, &multiplier) in self.constraints.iter().zip(multipliers) {
            let estimate = self.estimate_multiplier(
                constraint,
                constraint.polynomial.evaluate(point).0,
                multiplier,
                penalty,
            );
            if estimate != 0.0 || constraint.is_equation {
                let Jet { gradient, hessian, .. } = constraint.polynomial.compute_jet(point);
                jet.value += estimate * estimate / (2.0 * penalty);
                add_scaled(&mut jet.gradient, -estimate, &gradient);
                (0..point.len()).for_each(|j| {
                    add_scaled(jet.hessian.col_as_slice_mut(j), -estimate, hessian.col_as_slice(j))
                });
                add_product(
                    jet.hessian.as_mut(),
                    penalty,
                    view(&gradient, point.len()),
                    view(&gradient, 1),
                );
            }
        }
        if let Some(pinned) = self.pinned {
            jet.gradient[pinned] = 0.0;
            (0..point.len())
                .for_each(|k| (jet.hessian[(k, pinned)], jet.hessian[(pinned, k)]) = (0.0, 0.0));
        }
        jet
    }

    /// Damped Newton steps. Returns whether the point stayed at a moderate distance.
    fn minimise_lagrangian(&self, point: &mut Vec<f64>, multipliers: &[f64], penalty: f64) -> bool {
        let mut damping = 1.0;
        let limit = TUNING.divergence_ratio * (1.0 + norm(point));
        for _ in 0..TUNING.max_steps {
            let jet = self.compute_jet(point, multipliers, penalty);
            let base = norm(&jet.gradient) / (1.0 + norm(point))
                + TUNING.relative_shift * jet.hessian.norm_max()
                + TUNING.min_shift;
            let next = (0..TUNING.max_damping_attempts).find_map(|_| {
                let mut damped = jet.hessian.clone();
                let mut step = jet.gradient.clone();
                (0..step.len()).for_each(|k| damped[(k, k)] += damping * base);
                damping *= TUNING.damping_growth;
                Cholesky::new(damped)?.solve(view_mut(&mut step, point.len()));
                let mut next = point.clone();
                add_scaled(&mut next, -1.0, &step);
                let is_small = norm(&step) < TUNING.small_step * (1.0 + norm(point));
                let required_value =
                    jet.value - TUNING.sufficient_decrease * dot(&step, &jet.gradient);
                (is_small
                    || self.evaluate_lagrangian(&next, multipliers, penalty) <= required_value)
                    .then_some((next, is_small))
            });
            let Some((next, is_small)) = next else { break };
            *point = next;
            damping = (damping / TUNING.damping_growth.powi(2)).max(TUNING.min_damping);
            if is_small
                || norm(point) > limit
                || (self.constraints.is_empty() && jet.value < self.floor)
            {
                break;
            }
        }
        norm(point) <= limit || self.constraints.is_empty()
    }

    /// A nearly feasible point that is a local minimiser, or is below the floor.
    pub fn minimise_from(&self, mut point: Vec<f64>) -> Option<Minimiser> {
        let mut multipliers = vec![0.0; self.constraints.len()];
        let mut penalty = TUNING.initial_penalty;
        let mut previous_violation = f64::INFINITY;
        for _ in 0..TUNING.max_rounds {
            let start = point.clone();
            let is_bounded =
                point.is_empty() || self.minimise_lagrangian(&mut point, &multipliers, penalty);
            let values: Vec<f64> = self
                .constraints
                .iter()
                .map(|constraint| constraint.polynomial.evaluate(&point).0)
                .collect();
            let estimates: Vec<f64> = itertools::izip!(self.constraints, &values, &multipliers)
                .map(|(constraint, &value, &old)| {
                    self.estimate_multiplier(constraint, value, old, penalty)
                })
                .collect();
            let violation = estimates
                .iter()
                .zip(&multipliers)
                .map(|(new, old)| (new - old).abs() / penalty)
                .fold(0.0, f64::max);
            let (value, size) = self.objective.evaluate(&point);
            if violation < TUNING.convergence_tolerance && value.is_finite() {
                return Some(Minimiser { point, value, size, multipliers: estimates });
            }
            if !is_bounded || !violation.is_finite() {
                point = start;
                penalty *= TUNING.penalty_growth_after_divergence;
                continue;
            }
            let is_slow = violation > TUNING.progress_ratio * previous_violation;
            multipliers = estimates;
            penalty *= if is_slow { TUNING.stalled_penalty_growth } else { TUNING.penalty_growth };
            previous_violation = violation;
        }
        let (value, size) = self.objective.evaluate(&point);
        (previous_violation < TUNING.feasibility_tolerance && value.is_finite())
            .then_some(Minimiser { point, value, size, multipliers })
    }
}
