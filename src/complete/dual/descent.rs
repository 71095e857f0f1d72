//! L-BFGS for an objective that is costly, is only estimated, and yields more than its value.
//!
//! The optimiser crates want a pure function and a Wolfe line search. Here each evaluation refines
//! eigenvectors that the next one starts from, so a point has no fixed value, and the caller needs
//! the spectrum after every step.

use super::Hinge;
use soscert_linalg::{add_scaled, dot, scale};
use std::collections::VecDeque;

tuning! {
    /// The number of steps in the history. Older ones describe eigenvectors that have since
    /// changed.
    history_size: usize = 10,
    /// The maximum number of trials of a line search, each of which costs a spectrum.
    max_trials: usize = 6,
    /// A step must achieve this fraction of the decrease that its slope predicts, which is Armijo's
    /// usual constant.
    armijo_constant: f64 = 1e-4,
    /// A step that fails shrinks to the minimum of a parabola, but by at least this factor, so that
    /// it does not vanish.
    min_backtrack_factor: f64 = 0.1,
    /// The factor is at most this, so that each trial at least halves the step.
    max_backtrack_factor: f64 = 0.5,
    /// A step with less curvature than this fraction of its slope is not stored, and `step_scale`
    /// doubles instead.
    min_curvature: f64 = 1e-3,
}

pub struct Descent {
    pub point: Vec<f64>,
    /// The objective at the point.
    pub hinge: Hinge,
    /// The number of evaluations since the start.
    pub evaluations: usize,
    /// Steps, the changes of gradient that they made, and the inner products of the two.
    history: VecDeque<(Vec<f64>, Vec<f64>, f64)>,
    /// The scale of the initial inverse Hessian.
    step_scale: f64,
}

pub type Objective<'a> = dyn FnMut(&[f64]) -> Option<Hinge> + 'a;

impl Descent {
    pub fn new(point: Vec<f64>, step_scale: f64, objective: &mut Objective) -> Option<Self> {
        Some(Self {
            hinge: objective(&point)?,
            point,
            evaluations: 1,
            history: VecDeque::new(),
            step_scale,
        })
    }

    /// Re-evaluates after a small change of `objective`, or after the point has gained coordinates.
    pub fn reevaluate_objective(&mut self, objective: &mut Objective) -> Option<()> {
        self.hinge = objective(&self.point)?;
        self.evaluations += 1;
        for (step, change, _) in &mut self.history {
            step.resize(self.point.len(), 0.0);
            change.resize(self.point.len(), 0.0);
        }
        Some(())
    }

    fn compute_direction(&self) -> Vec<f64> {
        let mut direction = self.hinge.gradient.clone();
        let mut alphas = Vec::new();
        for (step, change, curvature) in self.history.iter().rev() {
            alphas.push(dot(step, &direction) / curvature);
            add_scaled(&mut direction, -alphas[alphas.len() - 1], change);
        }
        scale(&mut direction, self.step_scale);
        for ((step, change, curvature), alpha) in self.history.iter().zip(alphas.into_iter().rev())
        {
            let correction = alpha - dot(change, &direction) / curvature;
            add_scaled(&mut direction, correction, step);
        }
        scale(&mut direction, -1.0);
        direction
    }

    /// Takes one step, which may raise the value by `tolerance`. It fails if it finds none.
    pub fn take_step(&mut self, tolerance: f64, objective: &mut Objective) -> Option<()> {
        let mut step = self.compute_direction();
        for _ in 0..TUNING.max_trials {
            let slope = dot(&step, &self.hinge.gradient);
            let mut point = self.point.clone();
            add_scaled(&mut point, 1.0, &step);
            let trial = objective(&point)?;
            self.evaluations += 1;
            let increase = trial.value - self.hinge.value;
            if increase > TUNING.armijo_constant * slope + tolerance {
                scale(
                    &mut step,
                    (-slope / (2.0 * (increase - slope)))
                        .clamp(TUNING.min_backtrack_factor, TUNING.max_backtrack_factor),
                );
                continue;
            }
            let mut change = trial.gradient.clone();
            add_scaled(&mut change, -1.0, &self.hinge.gradient);
            let curvature = dot(&step, &change);
            if curvature > -TUNING.min_curvature * slope && curvature > 0.0 {
                self.step_scale = curvature / dot(&change, &change);
                self.history.push_back((step, change, curvature));
                self.history.drain(..self.history.len().saturating_sub(TUNING.history_size));
            } else {
                self.step_scale *= 2.0;
            }
            (self.point, self.hinge) = (point, trial);
            return Some(());
        }
        self.history.clear();
        None
    }
}
