//! The forms of a recovery's dual solution, tried from the cheapest to the most general.

use super::positive::{Goal, Outcome, compute_min_margin, minimise_hinge};
use super::spectrum::SpectrumBounds;
use super::tangent::{Found, Tangent, Test};
use super::{Dense, DualSolution, Factored, Slack};
use crate::Result;
use crate::complete::Task;
use soscert_linalg::dot;

tuning! {
    /// The starting θ of a descent. It moves most of TᵀT to its partial transpose, whose norm is
    /// far smaller.
    theta: f64 = 0.85,
    /// In closed form θ leaves this much of the bulk of TᵀT. More θ would make the partial
    /// transpose the larger part.
    residual_bulk: f64 = 0.17,
    /// Below this bulk B needs no θ as a rule, and the verifier's work is far less without it.
    max_plain_bulk: f64 = 0.4,
    /// Below this bulk sampling is not what keeps S from being positive.
    negligible_bulk: f64 = 0.2,
    /// A descent without squares can raise the least eigenvalue from about here.
    min_start_eigenvalue: f64 = -0.6,
    /// That eigenvalue is estimated to within `min_start_eigenvalue` divided by this.
    eigenvalue_resolution: f64 = 10.0,
    /// The compressed route is taken before the direct one if its side is this many times smaller.
    min_compression: usize = 5,
    /// The steps of a descent without θ, where a more general form can follow.
    short_plain_steps: usize = 10,
    /// The steps of such a descent where only probes can follow.
    long_plain_steps: usize = 40,
    /// Up to this side the dense form is cheap, so the factored one gets fewer steps and its
    /// failure is not final.
    max_cheap_dense_side: usize = 500,
    /// The steps of a factored descent up to `max_cheap_dense_side`, where the dense form follows.
    short_factored_steps: usize = 40,
    /// The steps of a factored descent above that side.
    long_factored_steps: usize = 150,
    /// Above this many operations in a product with the factored S, the closed form is tried first.
    slow_product_cost: usize = 30_000_000,
    /// Above this many, a step of its descent takes seconds, and it is left out.
    max_product_cost: usize = 120_000_000,
    /// Up to this side a descent without θ holds its subspace in a gigabyte.
    max_plain_side: usize = 300_000,
    /// Up to this side a tensor's S is decomposed once the factored form has failed.
    max_dense_tensor_side: usize = 1300,
    /// Up to this side a matrix's S is decomposed, since it has no factored form.
    max_dense_matrix_side: usize = 4000,
    /// The operations allowed for a dense descent, each of whose steps costs the cube of the side.
    dense_work_budget: f64 = 2e11,
    /// The minimum number of its steps, so that a large side still makes progress.
    min_dense_steps: f64 = 60.0,
    /// The maximum number of its steps, where the side is small.
    max_dense_steps: f64 = 1500.0,
}

/// Why no dual solution was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchFailure {
    /// There seems to be none, and more entries would reduce the norm of T.
    TooFewEntries,
    /// There seems to be none, although the norm of T is small.
    Correlated,
    /// The search reached its limit on steps or size.
    LimitReached,
}

/// The θ for a tensor whose TᵀT has n₁ eigenvalues of about this size.
fn choose_theta(bulk: f64) -> f64 {
    (1.0 - TUNING.residual_bulk / bulk).max(0.0)
}

/// What the size of a problem allows.
struct Size {
    /// The verifier can factor S.
    direct: bool,
    /// S has a factored form, whose subspace fits in memory.
    can_descend: bool,
    /// The compressed route fits the limits, and is worth a descent.
    can_compress: bool,
    /// A descent with θ is slow enough for the closed form to be tried first.
    is_slow: bool,
    /// A descent with θ can be afforded.
    can_use_theta: bool,
}

impl Size {
    /// Without θ, TᵀT has n₁ eigenvalues of about the size `bulk`, which must stay below 1.
    fn new(Task { samples, control, prefers_probes, .. }: &Task, rank: usize, bulk: f64) -> Self {
        let side = samples.pair_count();
        let [n1, n2, n3] = samples.dims;
        let direct = side <= control.limits.max_side();
        let is_small = Dense::is_affordable(samples, Factored::MIN_SIDE);
        let product_cost = (n1 * n2 + samples.len()).saturating_mul(n2);
        let compressed_side = n1 + rank * (n2 + n3 + 1);
        let sides = Factored::MIN_SIDE..=control.scale_limit(TUNING.max_plain_side);
        let can_descend = !is_small && !samples.is_matrix() && sides.contains(&side);
        let fits = compressed_side * (compressed_side + rank) <= control.limits.max_cells()
            && TUNING.min_compression * compressed_side < side;
        Self {
            direct,
            can_descend,
            can_compress: can_descend
                && fits
                && !prefers_probes
                && bulk < if direct { TUNING.max_plain_bulk } else { 1.0 },
            is_slow: !is_small
                && (!direct || samples.is_matrix() || product_cost > TUNING.slow_product_cost),
            can_use_theta: product_cost <= control.scale_limit(TUNING.max_product_cost),
        }
    }
}

impl Tangent<'_> {
    fn run_descent(
        &self,
        slack: &mut dyn Slack,
        point: &mut Vec<f64>,
        goal: Goal,
        steps: usize,
    ) -> Result<Outcome> {
        self.task.control.begin_stage("searching for a certificate", steps);
        minimise_hinge(
            (&self.task.samples, &self.jacobian),
            slack,
            point,
            goal,
            steps,
            self.task.control,
        )
    }

    /// Tests the T of least norm, with no search. θ is 0 where that suffices.
    fn try_closed_form(&self, tensor: &[f64], bulk: f64) -> Result<Option<Found>> {
        let is_matrix = self.task.samples.is_matrix();
        let zero_theta = (is_matrix || bulk < 2.0 * TUNING.max_plain_bulk).then_some(0.0);
        let positive_theta = Some(choose_theta(bulk)).filter(|&theta| theta > 0.0 && !is_matrix);
        let try_theta = |theta: f64| {
            self.measure_margin(DualSolution::without_squares(
                &self.task.samples,
                tensor.into(),
                theta,
            ))
        };
        zero_theta
            .into_iter()
            .chain(positive_theta)
            .find_map(|theta| try_theta(theta).transpose())
            .transpose()
    }

    /// Looks for a dual solution, by the cheapest form that succeeds.
    pub fn search_dual(&self, goal: Goal) -> Result<Result<Found, SearchFailure>> {
        let Task { samples, control, prefers_probes, .. } = self.task;
        let mut tensor = vec![0.0; samples.len()];
        self.project(&mut tensor);
        let bulk = dot(&tensor, &tensor) / samples.dims[0] as f64;
        let size = Size::new(self.task, self.factors.rank(), bulk);
        let mut factored_slack = None;
        let factored = || Factored::with_repair(samples, self.factors, &self.repair, control);

        if size.can_compress
            && (bulk < TUNING.max_plain_bulk || self.is_near_feasible(&tensor, 0.0)?)
        {
            let slack = factored_slack.insert(factored());
            let mut point = tensor.clone();
            let steps =
                if size.direct { TUNING.short_plain_steps } else { TUNING.long_plain_steps };
            if let Outcome::Positive(margin) = self.run_descent(slack, &mut point, goal, steps)? {
                return Ok(Ok(Found::new(slack.build_solution(&point), margin, Test::Compressed)));
            }
        }
        if (size.is_slow || *prefers_probes)
            && let Some(found) = self.try_closed_form(&tensor, bulk)?
        {
            return Ok(Ok(found));
        }

        // Without θ a product with S is cheap at any size.
        let theta = if !size.can_use_theta {
            0.0
        } else if size.direct {
            TUNING.theta
        } else {
            choose_theta(bulk)
        };
        let mut start = DualSolution::without_squares(samples, tensor, theta);
        let mut is_infeasible = false;
        let is_general = size.direct && size.can_use_theta;
        if size.can_descend
            && (is_general
                || ((size.can_use_theta || !size.can_compress)
                    && self.is_near_feasible(&start.tensor, theta)?))
        {
            let slack = factored_slack.get_or_insert_with(factored);
            let is_dense_cheap = samples.pair_count() <= TUNING.max_cheap_dense_side;
            // Squares are too costly for probes, whose steps grow as the margin shrinks.
            slack.max_squares *= usize::from(is_general);
            let goal = if size.direct { goal } else { Goal::Wide };
            let mut point = if size.can_use_theta {
                Factored::pack_point(&start)
            } else {
                start.tensor.clone()
            };
            let steps = match (is_general, is_dense_cheap) {
                (true, true) => TUNING.short_factored_steps,
                (true, false) => TUNING.long_factored_steps,
                (false, _) => TUNING.long_plain_steps,
            };
            let outcome = self.run_descent(slack, &mut point, goal, steps)?;
            start = slack.build_solution(&point);
            match outcome {
                _ if !size.direct => {
                    return Ok(self.measure_margin(start)?.ok_or(SearchFailure::LimitReached));
                }
                Outcome::Positive(margin) => {
                    return Ok(Ok(Found::new(start, margin, Test::Direct)));
                }
                Outcome::Stalled { is_infeasible: found } => {
                    is_infeasible = found && is_general && !is_dense_cheap
                }
            }
        }
        let max_dense_side = if samples.is_matrix() {
            TUNING.max_dense_matrix_side
        } else {
            TUNING.max_dense_tensor_side
        };
        if size.direct && !is_infeasible && Dense::is_affordable(samples, max_dense_side) {
            let steps = (TUNING.dense_work_budget / (samples.pair_count() as f64).powi(3))
                .clamp(TUNING.min_dense_steps, TUNING.max_dense_steps)
                as usize;
            let mut slack = Dense::with_repair(samples, &self.repair);
            let mut point = slack.pack_point(&start);
            match self.run_descent(&mut slack, &mut point, goal, steps)? {
                Outcome::Positive(margin) => {
                    return Ok(Ok(Found::new(slack.build_solution(&point), margin, Test::Direct)));
                }
                Outcome::Stalled { is_infeasible: found } => is_infeasible = found,
            }
        }
        let is_well_sampled = (bulk < TUNING.negligible_bulk && !samples.is_matrix())
            || samples.observed_fraction() == 1.0;
        Ok(Err(match is_infeasible {
            true if is_well_sampled => SearchFailure::Correlated,
            true => SearchFailure::TooFewEntries,
            false => SearchFailure::LimitReached,
        }))
    }

    /// Whether the least eigenvalue for `tensor` and `theta` is high enough for a descent to reach
    /// a margin.
    fn is_near_feasible(&self, tensor: &[f64], theta: f64) -> Result<bool> {
        let Task { samples, control, .. } = self.task;
        let threshold = TUNING.min_start_eigenvalue * control.limits.factor as f64;
        let Some((_, operator)) =
            self.build_operator(&mut DualSolution::without_squares(samples, tensor.into(), theta))?
        else {
            return Ok(false);
        };
        let ends = SpectrumBounds::estimate(
            &operator,
            |min_ritz_value, error_bound| {
                min_ritz_value < threshold
                    || TUNING.eigenvalue_resolution * error_bound < -threshold
            },
            control,
        )?;
        Ok(ends.is_some_and(|ends| ends.low > threshold))
    }

    /// A dual solution with no squares, if the verifier's operator shows a margin that a test can
    /// confirm.
    fn measure_margin(&self, mut dual: DualSolution) -> Result<Option<Found>> {
        let Task { samples, control, prefers_probes, .. } = self.task;
        let operator =
            if (0.0..=1.0).contains(&dual.theta) { self.build_operator(&mut dual)? } else { None };
        let Some((repair, operator)) = operator else { return Ok(None) };
        let Some(ends) = SpectrumBounds::estimate_if_positive(&operator, control)? else {
            return Ok(None);
        };
        let direct = samples.pair_count() <= control.limits.max_side() && !prefers_probes;
        let test = if direct { Test::Direct } else { Test::Probes(ends) };
        Ok((!direct || ends.low > compute_min_margin(samples)).then_some(Found {
            dual,
            margin: ends.low,
            test,
            repair: Some(repair),
        }))
    }
}
