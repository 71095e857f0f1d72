//! The whole dual program, by the method of multipliers.
//!
//! It maximises ⟨T, y⟩ − λ‖T‖²/2 subject to S ⪰ 0, where λ is the penalty or 0. The multiplier W of
//! that constraint converges to the moment matrix of y ⊗ z, and TW to the completion.

use super::descent::Descent;
use super::{Dense, DualSolution, Factored, Hinge, Slack};
use crate::complete::fit::Samples;
use crate::{Control, Result};
use soscert_linalg::{Matrix, add_scaled, dot, norm, scale};

tuning! {
    /// W is updated once the gradient has fallen by this factor.
    gradient_reduction: f64 = 0.2,
    /// The minimum of ρ, for a start with almost no moments.
    min_rho: f64 = 1e-3,
    /// The initial step scale. The Lagrangian's curvature in T is about 2.
    initial_step_scale: f64 = 0.5,
    /// A step may raise the value by this fraction, for rounding error.
    rounding_tolerance: f64 = 1e-14,
    /// It may also raise the value by this multiple of the slack's inaccuracy.
    inaccuracy_tolerance: f64 = 0.01,
    /// The starting θ of [`maximise_least_eigenvalue`]. It moves most of TᵀT to its partial
    /// transpose, whose norm is far smaller.
    theta: f64 = 0.8,
    /// The levels of its hinge. A high one smooths the objective, and a low one is nearly the least
    /// eigenvalue.
    levels: [f64; 5] = [0.3, 0.15, 0.07, 0.03, 0.01],
    /// The operations allowed for each level, each of whose steps costs the cube of the side.
    level_work_budget: usize = 4_000_000_000,
    /// The minimum number of steps of a level, so that a large side still makes progress.
    min_level_steps: usize = 4,
    /// The maximum number of steps of a level, where the side is small.
    max_level_steps: usize = 25,
    /// A step that leaves more than this fraction of the hinge ends a level.
    stall_ratio: f64 = 0.97,
    /// Only a level below this can be the last, since higher ones only smooth the objective.
    max_final_level: f64 = 0.1,
    /// Such a level is the last if it gains less than this, since ε is reported to three digits.
    min_level_gain: f64 = 2e-3,
}

/// The state of the method.
pub struct Multiplier<'a> {
    samples: &'a Samples,
    slack: Box<dyn Slack + 'a>,
    penalty: f64,
    /// ρ: a violation of S ⪰ 0 by E moves W by ρE.
    rho: f64,
    /// A factor of W/ρ.
    shift: Matrix,
    descent: Descent,
}

fn evaluate_lagrangian(
    samples: &Samples,
    slack: &mut dyn Slack,
    [penalty, rho]: [f64; 2],
    shift: &Matrix,
    point: &[f64],
) -> Option<Hinge> {
    let mut hinge = slack.compute_hinge(point, 0.0, shift.as_ref())?;
    let tensor = &point[..samples.len()];
    let weight = 2.0 / rho;
    hinge.value += weight * (0.5 * penalty * dot(tensor, tensor) - dot(tensor, &samples.values));
    add_scaled(&mut hinge.gradient, weight * penalty, tensor);
    add_scaled(&mut hinge.gradient, -weight, &samples.values);
    Some(hinge)
}

impl<'a> Multiplier<'a> {
    /// Starts from a dual solution and a factor of W. `dense` chooses the form of S.
    pub fn new(
        samples: &'a Samples,
        penalty: f64,
        start: &DualSolution,
        moments: Matrix,
        dense: bool,
        control: &Control,
    ) -> Option<Self> {
        let (mut slack, point): (Box<dyn Slack>, _) = if dense {
            (Box::new(Dense::new(samples)), Dense::new(samples).pack_point(start))
        } else {
            (Box::new(Factored::new(samples, control)), Factored::pack_point(start))
        };
        let rho = (moments.squared_norm_l2() / (moments.ncols().max(1) as f64).sqrt())
            .max(TUNING.min_rho);
        let shift =
            Matrix::from_fn(moments.nrows(), moments.ncols(), |i, j| moments[(i, j)] / rho.sqrt());
        let descent = Descent::new(point, TUNING.initial_step_scale, &mut |point| {
            evaluate_lagrangian(samples, slack.as_mut(), [penalty, rho], &shift, point)
        })?;
        Some(Self { samples, slack, penalty, rho, shift, descent })
    }

    /// Minimises the Lagrangian for at most `steps` steps, then updates W. Returns whether the
    /// method can continue.
    pub fn run_round(&mut self, steps: usize, control: &Control) -> Result<bool> {
        let Self { samples, slack, penalty, rho, shift, descent } = self;
        let initial_gradient_norm = norm(&descent.hinge.gradient);
        let inaccuracy = slack.inaccuracy();
        for _ in 0..steps {
            control.report_step()?;
            let tolerance = descent.hinge.value.abs()
                * (TUNING.rounding_tolerance + TUNING.inaccuracy_tolerance * inaccuracy);
            let step_result = descent.take_step(tolerance, &mut |point| {
                evaluate_lagrangian(samples, slack.as_mut(), [*penalty, *rho], shift, point)
            });
            if step_result.is_none()
                || norm(&descent.hinge.gradient) < TUNING.gradient_reduction * initial_gradient_norm
            {
                break;
            }
        }
        *shift = descent.hinge.excess.clone();
        Ok(descent
            .reevaluate_objective(&mut |point| {
                evaluate_lagrangian(samples, slack.as_mut(), [*penalty, *rho], shift, point)
            })
            .is_some())
    }

    /// The number of spectra computed so far.
    pub fn evaluation_count(&self) -> usize {
        self.descent.evaluations
    }

    /// The current point.
    pub fn point(&self) -> &[f64] {
        &self.descent.point
    }

    /// The least eigenvalue of S at the current point.
    pub fn compute_least_eigenvalue(&mut self) -> f64 {
        self.slack.compute_least_eigenvalue(&self.descent.point)
    }

    /// The dual solution at a point.
    pub fn build_solution(&self, point: &[f64]) -> DualSolution {
        self.slack.build_solution(point)
    }

    /// W.
    pub fn compute_moments(&self) -> Matrix {
        let mut moments = soscert_linalg::outer_square(self.shift.as_ref());
        (0..moments.ncols()).for_each(|j| scale(moments.col_as_slice_mut(j), self.rho));
        moments
    }
}

/// The least eigenvalue of the S of a dual solution, exact if `dense` and otherwise slightly too
/// high.
pub fn compute_slack_eigenvalue(
    samples: &Samples,
    dual: &DualSolution,
    dense: bool,
    control: &Control,
) -> f64 {
    if dense {
        Dense::new(samples).compute_least_eigenvalue(&Dense::new(samples).pack_point(dual))
    } else {
        Factored::new(samples, control).compute_least_eigenvalue(&Factored::pack_point(dual))
    }
}

/// For a fixed T, a multiple of it with a Z that makes S nearly as positive as it can be, and the
/// least eigenvalue of that S.
pub fn maximise_least_eigenvalue(
    samples: &Samples,
    tensor: Vec<f64>,
    control: &Control,
) -> Result<(DualSolution, f64)> {
    let mut slack = Dense::new(samples);
    let zero_shift = Matrix::zeros(samples.pair_count(), 0);
    let mut point = slack.pack_point(&DualSolution {
        tensor,
        theta: TUNING.theta,
        squares: zero_shift.clone(),
    });
    let steps = (TUNING.level_work_budget / samples.pair_count().pow(3))
        .clamp(TUNING.min_level_steps, TUNING.max_level_steps);
    let mut min_eigenvalue = slack.compute_least_eigenvalue(&point);
    control.begin_stage("tightening a sum of squares", TUNING.levels.len() * steps);
    for level in TUNING.levels {
        // Scaling T by s and Z by s² brings the least eigenvalue to 0.
        let square = (1.0 - min_eigenvalue).recip();
        scale(&mut point[..samples.len()], square.sqrt());
        scale(&mut point[samples.len()..], square);
        min_eigenvalue = 0.0;
        let objective = &mut |point: &[f64]| {
            let mut hinge = slack.compute_hinge(point, level, zero_shift.as_ref())?;
            hinge.gradient[..samples.len()].fill(0.0);
            Some(hinge)
        };
        let Some(mut descent) = Descent::new(point.clone(), 1.0, objective) else { break };
        let mut previous_value = f64::INFINITY;
        while descent.evaluations < steps
            && descent.hinge.value > 0.0
            && descent.hinge.value < TUNING.stall_ratio * previous_value
        {
            control.report_step()?;
            previous_value = descent.hinge.value;
            if descent.take_step(0.0, objective).is_some()
                && descent.hinge.eigenvalues[0] > min_eigenvalue
            {
                (point, min_eigenvalue) = (descent.point.clone(), descent.hinge.eigenvalues[0]);
            }
        }
        if level < TUNING.max_final_level && min_eigenvalue < TUNING.min_level_gain {
            break;
        }
    }
    Ok((slack.build_solution(&point), min_eigenvalue))
}
