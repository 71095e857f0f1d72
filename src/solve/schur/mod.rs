//! A primal–dual interior-point method, in double or in octuple precision.
//!
//! Each step factors the Schur complement, whose entry (r, s) is ⟨A_r, X·A_s·Z⁻¹⟩. Its side is the
//! number of equations, which for a sum-of-squares program is far below the number of Gram entries.

mod blocks;
mod operator;
mod step;

use super::sdp::Point;
use super::standard::Standard;
use super::strategy::Strategy;
use crate::{Control, Error, Result};
use itertools::{Itertools, izip};
use operator::Operator;
use soscert_linalg::{Real, add_scaled, norm};
use step::{Complement, Definite, Iterate, NewtonSystem};

tuning! {
    /// The most iterations for each bit of precision. It is a safeguard, since a run that stalls is
    /// ended sooner.
    max_iterations_per_bit: f64 = 2.3,
    /// A positive margin is clear once the equations hold to this fraction of it, so that rounding
    /// can correct them.
    positive_error: f64 = 1e-6,
    /// The gap must also be below this multiple of it, so that the best margin is not much larger.
    positive_gap: f64 = 2.0,
    /// A bound on the margin is clearly negative only below minus this, as a zero margin must be
    /// solved in full.
    negative_bound: f64 = 1e-5,
    /// The dual error must be below this fraction of a negative bound, or the bound may yet change
    /// sign.
    negative_dual_error: f64 = 1e-3,
    /// The primal error and the gap must be below this fraction of it. They do not affect its
    /// validity.
    negative_primal_error: f64 = 0.3,
    /// An iterate joins the path once its error is below this fraction of that of the last to do
    /// so.
    path_ratio: f64 = 0.05,
    /// An error below this multiple of the precision is due to rounding.
    convergence_tolerance: f64 = 45.0,
    /// The dual residual is ignored below this multiple of the rounding error of its terms.
    negligible_residual: f64 = 4.0,
    /// A step that leaves more than this fraction of the least error has stalled.
    progress_ratio: f64 = 0.7,
    /// Below this multiple of the root of the precision, a stall is due to rounding.
    small_error: f64 = 67.0,
    /// A given start is moved into the cones by at least this, so that long steps are possible.
    min_start_shift: f64 = 1e-5,
    /// The shift is this many times the least power of this that makes both matrices definite.
    start_shift_factor: f64 = 4.0,
}

/// The most bytes of the Schur complement, which allows 20,000 equations in double precision.
const MAX_COMPLEMENT_BYTES: usize = 3_200_000_000;

/// What a run has reached.
pub(super) struct Outcome<T> {
    pub best: Point<T>,
    /// The greatest of its residuals and its gap, over its objective if that is above 1.
    pub error: f64,
    /// If the strategy records them, earlier iterates with errors that fall geometrically.
    pub path: Vec<Point<T>>,
}

/// The distances of an iterate from an optimum.
struct Errors {
    primal: f64,
    dual: f64,
    gap: f64,
    /// The objective that is maximised.
    value: f64,
    /// The dual's bound on it.
    bound: f64,
}

impl Errors {
    fn is_sign_clear(&self) -> bool {
        let &Self { primal, dual, gap, value, bound } = self;
        let is_positive =
            primal < TUNING.positive_error * value && gap < TUNING.positive_gap * value;
        let is_negative = dual < -TUNING.negative_dual_error * bound
            && primal.max(gap) < -TUNING.negative_primal_error * bound
            && bound < -TUNING.negative_bound;
        is_positive || is_negative
    }
}

/// Returns the first iterate: `start` moved well into the cones, or else multiples of the identity.
fn build_first_iterate<T: Real>(
    operator: &Operator<T>,
    cost: &[T],
    strategy: &Strategy,
    start: Option<&Point<T>>,
) -> Option<Iterate<T>> {
    let layout = &operator.layout;
    let get_dual = |&row: &usize| start.map_or(T::ZERO, |start| start.duals[row]);
    let duals = operator.rows.iter().map(get_dual).collect_vec();
    let matrices = start.map_or_else(
        || [layout.build_zero(), layout.build_zero()],
        |start| {
            let mut slack = operator.apply_negated_adjoint(&duals);
            add_scaled(&mut slack, T::from(1.0), cost);
            [operator.unpack(&start.unknowns, 1.0), slack]
        },
    );
    let build_iterate = |shift: f64| {
        let [primal, slack] = matrices.clone().map(|mut matrix| {
            layout.shift_diagonal(&mut matrix, shift);
            Definite::new(layout, matrix)
        });
        Some(Iterate { primal: primal?, duals: duals.clone(), slack: slack? })
    };
    if start.is_none() {
        return build_iterate(strategy.start_scale);
    }
    let grow = |shift: &f64| Some(shift * TUNING.start_shift_factor).filter(|x| x.is_finite());
    let mut shifts = std::iter::successors(Some(TUNING.min_start_shift), grow);
    build_iterate(grow(&shifts.find(|&shift| build_iterate(shift).is_some())?)?)
}

/// Runs the method on `standard`.
pub(super) fn solve<T: Real>(
    standard: &Standard<T>,
    strategy: &Strategy,
    start: Option<&Point<T>>,
    control: &Control,
) -> Result<Outcome<T>> {
    let equation_count = standard.target.len();
    let max_equations = (MAX_COMPLEMENT_BYTES / size_of::<T>()).isqrt();
    control.check_limit("the number of equations", equation_count, max_equations)?;
    let operator = &Operator::new(standard);
    let target = operator.rows.iter().map(|&row| standard.target[row]).collect_vec();
    let cost = operator.unpack(&standard.cost, 0.5);
    let to_point = |iterate: &Iterate<T>| {
        let mut duals = iterate.duals.clone();
        izip!(&operator.rows, &iterate.duals).for_each(|(&row, &dual)| duals[row] = dual);
        Point { unknowns: operator.pack(&iterate.primal.matrix), duals }
    };
    let mut iterate = build_first_iterate(operator, &cost, strategy, start)
        .ok_or_else(|| Error::undecided("the given solution is beyond the range of doubles"))?;
    let mut complement = Complement::new(equation_count);
    let mut outcome = Outcome { best: to_point(&iterate), error: f64::INFINITY, path: Vec::new() };
    let (mut least_error, mut recorded_error) = (f64::INFINITY, f64::INFINITY);
    let mut stalled_iterations = 0;
    for _ in 0..(TUNING.max_iterations_per_bit * f64::from(T::SIGNIFICAND_BITS)) as usize {
        control.report_step()?;
        let (primal, slack) = (&iterate.primal.matrix, &iterate.slack.matrix);
        let primal_residual =
            izip!(&target, operator.apply(primal)).map(|(&b, a)| b - a).collect_vec();
        let mut dual_residual = operator.apply_negated_adjoint(&iterate.duals);
        izip!(&mut dual_residual, &cost, slack).for_each(|(sum, &c, &z)| *sum += c - z);
        let [value, bound] = [T::dot(&cost, primal), T::dot(&target, &iterate.duals)]
            .map(|objective| standard.offset / standard.unit - objective.to_double());
        let gap = T::dot(primal, slack).to_double();
        let noise =
            TUNING.negligible_residual * T::PRECISION * (1.0 + norm(slack) + norm(&iterate.duals));
        let dual_error = Some(norm(&dual_residual)).filter(|&error| error > noise);
        let errors = Errors {
            primal: norm(&primal_residual),
            dual: dual_error.unwrap_or(0.0),
            gap,
            value,
            bound,
        };
        let error = errors.primal.max(errors.dual).max(gap);
        let is_decided = strategy.sign_suffices && errors.is_sign_clear();
        stalled_iterations =
            if error < TUNING.progress_ratio * least_error { 0 } else { stalled_iterations + 1 };
        if error < least_error || is_decided {
            least_error = error;
            outcome.best = to_point(&iterate);
            outcome.error = error / value.abs().max(1.0);
        }
        if strategy.records_path && error < TUNING.path_ratio * recorded_error {
            outcome.path.push(outcome.best.clone());
            recorded_error = error;
        }
        let stall_limit = if least_error < TUNING.small_error * T::PRECISION.sqrt() {
            strategy.max_final_stalled_iterations
        } else {
            strategy.max_stalled_iterations
        };
        // As in a certificate's gap, an objective below 1 counts as 1.
        let scale = value.abs().max(standard.unit.recip().min(1.0));
        if is_decided
            || error < strategy.relative_tolerance * scale
            || error < TUNING.convergence_tolerance * T::PRECISION
            || stalled_iterations > stall_limit
        {
            break;
        }
        let dual_residual = dual_error.map(|_| dual_residual);
        let system = NewtonSystem { operator, iterate: &iterate, primal_residual, dual_residual };
        let Some(next) = system.take_step(&mut complement, gap, strategy) else {
            break;
        };
        iterate = next;
    }
    Ok(outcome)
}
