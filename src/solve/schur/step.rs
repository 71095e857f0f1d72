//! One step of Mehrotra's predictor and corrector, along the HKM direction.

use super::blocks::Layout;
use super::operator::Operator;
use crate::solve::strategy::Strategy;
use itertools::izip;
use soscert_linalg::{Real, add_scaled, norm, scale, view, view_mut};

tuning! {
    /// The step length of a direction that never leaves the cone. It need only be well above a full
    /// step.
    max_step: f64 = 100.0,
    /// The diagonal of the Schur complement is raised by the first of these multiples of the
    /// precision that lets it be factored, to change the step least.
    regularisations: [f64; 4] = [4.5, 450.0, 4.5e4, 4.5e7],
    /// A step goes at least this fraction of the distance to the boundary of the cone.
    min_step_fraction: f64 = 0.85,
    /// Up to this is added to that fraction, in proportion to the predictor's step length.
    extra_step_fraction: f64 = 0.1,
    /// A step that leaves the cone, since its distance was estimated, is shortened by this factor.
    backtrack_factor: f64 = 0.8,
    /// After this many trials the failure is due to rounding.
    max_trials: usize = 4,
    /// The most passes of iterative refinement, which an ill-conditioned Schur complement needs.
    max_refinement_passes: usize = 8,
    /// They end once the error is above this fraction of that of two passes before, and so is
    /// noise.
    refinement_progress: f64 = 0.5,
}

/// A positive definite matrix, with its Cholesky factor.
pub struct Definite<T> {
    pub matrix: Vec<T>,
    factor: Vec<T>,
}

impl<T: Real> Definite<T> {
    pub fn new(layout: &Layout, matrix: Vec<T>) -> Option<Self> {
        Some(Self { factor: layout.factor(&matrix)?, matrix })
    }

    /// Returns about the longest step along `direction` that stays in the cone, up to a limit.
    fn compute_max_step(&self, layout: &Layout, direction: &[T]) -> f64 {
        -layout.compute_least_ratio(&self.factor, direction).min(-TUNING.max_step.recip()).recip()
    }

    /// Returns the matrix after a step of at most `length` along `direction`, and its length.
    fn advance(&self, layout: &Layout, length: f64, direction: &[T]) -> Option<(Self, f64)> {
        let lengths = std::iter::successors(Some(length), |x| Some(x * TUNING.backtrack_factor));
        lengths.take(TUNING.max_trials).find_map(|length| {
            let step = T::from(length);
            let matrix = izip!(&self.matrix, direction).map(|(&x, &change)| x + step * change);
            Some((Self::new(layout, matrix.collect())?, length))
        })
    }
}

pub struct Iterate<T> {
    /// X.
    pub primal: Definite<T>,
    pub duals: Vec<T>,
    /// Z.
    pub slack: Definite<T>,
}

struct Direction<T> {
    primal: Vec<T>,
    duals: Vec<T>,
    slack: Vec<T>,
}

/// The factor of the Schur complement. It is kept between steps because fresh pages are slow.
pub struct Complement<T> {
    factor: Vec<T>,
    /// The index of the last regularisation that was needed.
    level: usize,
}

impl<T: Real> Complement<T> {
    pub fn new(equation_count: usize) -> Self {
        Self { factor: vec![T::ZERO; equation_count * equation_count], level: 0 }
    }

    /// Factors the complement for `primal` and the `inverse` of Z. Near a degenerate optimum it is
    /// singular to working precision.
    fn update(&mut self, operator: &Operator<T>, primal: &[T], inverse: &[T]) -> Option<()> {
        self.level =
            (self.level.saturating_sub(1)..TUNING.regularisations.len()).find(|&level| {
                let regularisation = TUNING.regularisations[level] * T::PRECISION;
                operator.form_complement(primal, inverse, regularisation, &mut self.factor);
                T::factor(view_mut(&mut self.factor, operator.rows.len())).is_some()
            })?;
        Some(())
    }

    fn solve(&self, mut vector: Vec<T>) -> Vec<T> {
        let side = vector.len();
        T::solve_lower(view(&self.factor, side), view_mut(&mut vector, side));
        T::solve_upper(view(&self.factor, side), view_mut(&mut vector, side));
        vector
    }
}

/// The linearised optimality conditions at an iterate.
pub struct NewtonSystem<'a, T> {
    pub operator: &'a Operator<T>,
    pub iterate: &'a Iterate<T>,
    /// b − A(X).
    pub primal_residual: Vec<T>,
    /// C − Z − Aᵀy, unless it is only rounding error. Without it a change of Z is as sparse as Aᵀy.
    pub dual_residual: Option<Vec<T>>,
}

impl<T: Real> NewtonSystem<'_, T> {
    /// Returns the direction with X + dX = `centre`·Z⁻¹ − (`known` − X·Aᵀdy)·Z⁻¹, which is refined
    /// until it misses the equations by `tolerance`.
    fn find_direction(
        &self,
        (complement, inverse): (&Complement<T>, &[T]),
        centre: f64,
        mut known: Vec<T>,
        tolerance: f64,
    ) -> Direction<T> {
        let &Self { operator, iterate, .. } = self;
        let (layout, primal) = (&operator.layout, &iterate.primal.matrix);
        // This is −dX.
        let mut decrease: Vec<T> =
            izip!(primal, inverse).map(|(&x, &entry)| x - T::from(centre) * entry).collect();
        let compute_residual = |decrease: &[T]| {
            izip!(operator.apply(decrease), &self.primal_residual).map(|(a, &b)| a + b).collect()
        };
        let mut residual: Vec<T> = compute_residual(&decrease);
        let known_term = layout.multiply_on_patterns(&known, inverse, &operator.patterns);
        add_scaled(&mut residual, T::from(1.0), &operator.apply(&known_term));
        drop(known_term);
        let mut duals = complement.solve(residual);
        layout.add_product(&mut known, primal, &operator.apply_negated_adjoint(&duals));
        layout.add_product(&mut decrease, &known, inverse);
        // Conjugate gradients correct for the rounding and the regularisation of the factor.
        let mut search = vec![T::ZERO; duals.len()];
        let (mut previous_square, mut errors) = (T::from(1.0), [f64::INFINITY; 2]);
        for _ in 0..TUNING.max_refinement_passes {
            let residual: Vec<T> = compute_residual(&decrease);
            let error = norm(&residual);
            if error <= tolerance || error > TUNING.refinement_progress * errors[0] {
                break;
            }
            errors = [errors[1], error];
            let preconditioned = complement.solve(residual.clone());
            let square = T::dot(&residual, &preconditioned);
            scale(&mut search, square / std::mem::replace(&mut previous_square, square));
            add_scaled(&mut search, T::from(1.0), &preconditioned);
            known.fill(T::ZERO);
            layout.add_product(&mut known, primal, &operator.apply_negated_adjoint(&search));
            let mut image = layout.build_zero();
            layout.add_product(&mut image, &known, inverse);
            let curvature = -T::dot(&operator.apply(&image), &search);
            if curvature <= T::ZERO {
                break;
            }
            let length = T::dot(&residual, &search) / curvature;
            add_scaled(&mut duals, length, &search);
            add_scaled(&mut decrease, length, &image);
        }
        let mut slack = operator.apply_negated_adjoint(&duals);
        self.dual_residual
            .iter()
            .for_each(|residual| add_scaled(&mut slack, T::from(1.0), residual));
        layout.symmetrise(&mut decrease);
        scale(&mut decrease, T::from(-1.0));
        Direction { primal: decrease, duals, slack }
    }

    /// Returns `function` of X and of Z, each with its part of `direction`.
    fn map_sides<R: Send>(
        &self,
        direction: &Direction<T>,
        function: impl Fn(&Definite<T>, &[T]) -> R + Sync,
    ) -> (R, R) {
        let primal = || function(&self.iterate.primal, &direction.primal);
        let slack = || function(&self.iterate.slack, &direction.slack);
        if self.operator.layout.is_parallel::<T>() {
            rayon::join(primal, slack)
        } else {
            (primal(), slack())
        }
    }

    /// Returns the next iterate, for this `gap` of the current one.
    pub fn take_step(
        &self,
        complement: &mut Complement<T>,
        gap: f64,
        strategy: &Strategy,
    ) -> Option<Iterate<T>> {
        let (layout, Iterate { primal, duals, slack }) = (&self.operator.layout, self.iterate);
        let inverse = layout.invert(&slack.factor);
        complement.update(self.operator, &primal.matrix, &inverse)?;
        let mut known = layout.build_zero();
        self.dual_residual
            .iter()
            .for_each(|residual| layout.add_product(&mut known, &primal.matrix, residual));
        let affine = self.find_direction((complement, &inverse), 0.0, known.clone(), f64::INFINITY);
        let (primal_step, dual_step) =
            self.map_sides(&affine, |side, change| side.compute_max_step(layout, change).min(1.0));
        let predicted = gap
            + primal_step * T::dot(&affine.primal, &slack.matrix).to_double()
            + dual_step * T::dot(&primal.matrix, &affine.slack).to_double()
            + primal_step * dual_step * T::dot(&affine.primal, &affine.slack).to_double();
        let mean = gap / layout.sides.iter().sum::<usize>() as f64;
        let centre = (predicted / gap).powi(2).clamp(strategy.min_centring, 1.0) * mean;
        layout.add_product(&mut known, &affine.primal, &affine.slack);
        drop(affine);
        let tolerance = strategy.refinement_tolerance * mean / norm(&slack.matrix).max(1.0);
        let direction = self.find_direction((complement, &inverse), centre, known, tolerance);
        let fraction =
            TUNING.min_step_fraction + TUNING.extra_step_fraction * primal_step.min(dual_step);
        let (primal, slack) = self.map_sides(&direction, |side, change| {
            side.advance(
                layout,
                (fraction * side.compute_max_step(layout, change)).min(1.0),
                change,
            )
        });
        let ((primal, _), (slack, dual_step)) = (primal?, slack?);
        let mut duals = duals.clone();
        add_scaled(&mut duals, T::from(dual_step), &direction.duals);
        Some(Iterate { primal, duals, slack })
    }
}
