//! Maximising ⟨C, RRᵀ⟩ where groups of rows of R lie on unit spheres, by a damped Newton method
//! with conjugate gradients.

use crate::control::{Random, sample_gaussian};
use crate::sdp::program::FloatProgram;
use crate::{Control, Result};
use itertools::izip;
use multiversion::multiversion;
use rayon::prelude::*;
use soscert_linalg::{
    add_scaled, compute_spectrum, dot, flatten, norm, outer_square, product, scale, view,
};

tuning! {
    /// The most Newton steps of one stage. A run that needs more is left to the interior-point
    /// method.
    max_steps: usize = 300,
    /// The most conjugate-gradient steps for one of them.
    max_inner_steps: usize = 600,
    /// The most for a correction, which need only undo the stiff part of a step's error.
    max_correction_steps: usize = 25,
    /// The most corrections after one step.
    max_corrections: usize = 2,
    /// Conjugate gradients end once the residual is this fraction of the gradient.
    inner_tolerance: f64 = 0.1,
    /// The damping changes by this factor after a step that is as predicted, or far from it.
    damping_factor: f64 = 4.0,
    /// A step is as predicted above this fraction of the predicted gain, and far from it below the
    /// rest.
    good_ratio: f64 = 0.75,
    /// A gain below this fraction of the objective is lost in rounding.
    rounding_error: f64 = 1e-13,
    /// A direction of R is unused if its eigenvalue in RᵀR is below this fraction of the largest.
    unused_fraction: f64 = 1e-4,
    /// This many unused columns are kept, since one may yet grow.
    spare_columns: usize = 2,
    /// New columns have entries of this size, which leave a saddle without losing the rest.
    new_column_size: f64 = 0.02,
    /// A thread takes rows with at least this many multiplications.
    task_work: usize = 100_000,
}

/// R, row after row.
#[derive(Default)]
pub struct Factor {
    entries: Vec<f64>,
    pub rank: usize,
    /// The greatest rank that it has had.
    pub max_rank: usize,
}

impl Factor {
    /// Rotates R so that its unused directions are columns, and drops most of them. Returns whether
    /// there are any.
    pub fn drop_unused_columns(&mut self) -> bool {
        let transposed = view(&self.entries, self.rank);
        let Some(spectrum) = compute_spectrum(outer_square(transposed).as_ref()) else {
            return false;
        };
        let threshold = TUNING.unused_fraction * spectrum.values[self.rank - 1];
        let unused_count = spectrum.values.partition_point(|&value| value < threshold);
        let dropped_count = unused_count.saturating_sub(TUNING.spare_columns);
        self.rank -= dropped_count;
        let rotation = spectrum.vectors.subcols(dropped_count, self.rank);
        self.entries = flatten(product(rotation.transpose(), transposed).as_ref());
        unused_count > 0
    }
}

/// A program in which Y = D·RRᵀ·D for a diagonal D, and C = D·F₀·D.
pub struct Spheres {
    /// For each row, the index of its equation.
    groups: Vec<usize>,
    /// The diagonal of D.
    scales: Vec<f64>,
    /// The column and the value of the entries of each row of C.
    rows: Vec<Vec<(usize, f64)>>,
    /// For each equation, the size of its rows of C. It scales the gradient and the damping.
    weights: Vec<f64>,
}

/// A point R on the spheres.
struct Evaluation {
    entries: Vec<f64>,
    rank: usize,
    /// The Lagrange multiplier of each sphere. Their sum is the objective.
    multipliers: Vec<f64>,
    /// Half of the gradient in the tangent space.
    gradient: Vec<f64>,
    /// Its relative norm.
    error: f64,
}

/// Writes into `output` the `rows` of C times `factor`, which has this `rank`.
#[multiversion(targets("x86_64+avx2+fma"))]
fn multiply_rows(rows: &[Vec<(usize, f64)>], factor: &[f64], rank: usize, output: &mut [f64]) {
    output.fill(0.0);
    for (row, sums) in izip!(rows, output.chunks_mut(rank)) {
        for &(column, value) in row {
            add_scaled(sums, value, &factor[column * rank..][..rank]);
        }
    }
}

impl Spheres {
    /// Returns `program` in this form, if each row has one equation, and that only positive
    /// multiples of diagonal entries.
    pub fn new(program: &FloatProgram) -> Option<Self> {
        let mut owners = vec![None; program.side()];
        for (group, cost, matrix) in izip!(0.., &program.objective, &program.matrices[1..]) {
            matrix.first()?;
            for entry in matrix {
                let square = cost / entry.value;
                let is_new = owners[entry.row].replace((group, square.sqrt())).is_none();
                (is_new && entry.is_diagonal() && square > 0.0 && square.is_finite())
                    .then_some(())?;
            }
        }
        let (groups, scales): (Vec<usize>, Vec<f64>) = owners.into_iter().collect::<Option<_>>()?;
        let mut rows = vec![Vec::new(); program.side()];
        for entry in &program.matrices[0] {
            let value = entry.value * scales[entry.row] * scales[entry.column];
            rows[entry.row].push((entry.column, value));
            rows[entry.column].extend((!entry.is_diagonal()).then_some((entry.row, value)));
        }
        let mut weights = vec![0.0f64; program.objective.len()];
        for (row, &group) in izip!(&rows, &groups) {
            weights[group] = weights[group].max(row.iter().map(|entry| entry.1.abs()).sum());
        }
        let largest = weights.iter().copied().reduce(f64::max).filter(|&weight| weight > 0.0)?;
        weights.iter_mut().filter(|weight| **weight == 0.0).for_each(|weight| *weight = largest);
        Some(Self { groups, scales, rows, weights })
    }

    /// Writes C·`vectors` into `output`.
    fn multiply(&self, vectors: &[f64], rank: usize, output: &mut [f64]) {
        let row_work =
            rank * self.rows[..self.rows.len().min(64)].iter().map(Vec::len).sum::<usize>() / 64;
        let row_count = 1 + TUNING.task_work / row_work.max(rank);
        if row_count >= self.rows.len() {
            return multiply_rows(&self.rows, vectors, rank, output);
        }
        let tasks = self.rows.par_chunks(row_count).zip(output.par_chunks_mut(row_count * rank));
        tasks.for_each(|(rows, output)| multiply_rows(rows, vectors, rank, output));
    }

    /// Returns, for each equation, the inner product of its rows of `left` and `right`.
    fn sum_by_group(&self, left: &[f64], right: &[f64], rank: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.weights.len()];
        izip!(&self.groups, left.chunks(rank), right.chunks(rank))
            .for_each(|(&group, a, b)| sums[group] += dot(a, b));
        sums
    }

    /// Projects `vectors` onto the tangent space at R = `entries`.
    fn project(&self, vectors: &mut [f64], entries: &[f64], rank: usize) {
        let radial = self.sum_by_group(vectors, entries, rank);
        for (&group, row, entries) in
            izip!(&self.groups, vectors.chunks_mut(rank), entries.chunks(rank))
        {
            add_scaled(row, -radial[group], entries);
        }
    }

    /// Scales the rows of `entries` onto their spheres.
    fn normalise(&self, entries: &mut [f64], rank: usize) {
        let squares = self.sum_by_group(entries, entries, rank);
        izip!(&self.groups, entries.chunks_mut(rank))
            .for_each(|(&group, row)| scale(row, squares[group].sqrt().recip()));
    }

    /// Returns `factor` with random columns added, up to `rank`.
    pub fn add_columns(&self, factor: &Factor, rank: usize, random: &mut Random) -> Factor {
        let mut entries = sample_gaussian(random, self.rows.len() * rank);
        scale(&mut entries, TUNING.new_column_size);
        for (row, old) in izip!(entries.chunks_mut(rank), factor.entries.chunks(factor.rank.max(1)))
        {
            row[..factor.rank].copy_from_slice(old);
        }
        self.normalise(&mut entries, rank);
        Factor { entries, rank, max_rank: rank.max(factor.max_rank) }
    }

    /// Returns the rows of an L for which LLᵀ + `shift`·I meets the equations, from `factor`.
    pub fn unscale(&self, factor: &Factor, shift: f64) -> Vec<f64> {
        let mut entries = factor.entries.clone();
        self.normalise(&mut entries, factor.rank);
        let mut rests = vec![1.0; self.weights.len()];
        izip!(&self.groups, &self.scales)
            .for_each(|(&group, size)| rests[group] -= shift / (size * size));
        for (row, &group, size) in
            izip!(entries.chunks_mut(factor.rank), &self.groups, &self.scales)
        {
            scale(row, size * f64::sqrt(rests[group]));
        }
        entries
    }

    /// Evaluates the objective and its gradient at `entries`, after scaling them onto the spheres.
    fn evaluate(&self, mut entries: Vec<f64>, rank: usize) -> Evaluation {
        self.normalise(&mut entries, rank);
        let mut gradient = vec![0.0; entries.len()];
        self.multiply(&entries, rank, &mut gradient);
        let multipliers = self.sum_by_group(&gradient, &entries, rank);
        self.project(&mut gradient, &entries, rank);
        let error = norm(&gradient) / norm(&self.weights);
        Evaluation { entries, rank, multipliers, gradient, error }
    }

    /// Returns about the step that solves (H + `damping`·weights)·step = gradient in the tangent
    /// space at `point`, where H is the Hessian. It ends at a direction of negative curvature.
    fn solve_newton_system(&self, point: &Evaluation, damping: f64, max_steps: usize) -> Vec<f64> {
        let &Evaluation { ref entries, rank, ref multipliers, ref gradient, .. } = point;
        let mut step = vec![0.0; entries.len()];
        let (mut residual, mut direction, mut image) =
            (gradient.clone(), step.clone(), step.clone());
        let (mut previous, mut target) = (f64::INFINITY, None);
        for count in 0..max_steps {
            let squares = self.sum_by_group(&residual, &residual, rank);
            let square: f64 =
                izip!(squares, &self.weights).map(|(square, weight)| square / weight).sum();
            if square <= *target.get_or_insert(TUNING.inner_tolerance.powi(2) * square) {
                break;
            }
            let momentum = square / std::mem::replace(&mut previous, square);
            for (&group, row, residual) in
                izip!(&self.groups, direction.chunks_mut(rank), residual.chunks(rank))
            {
                let inverse = self.weights[group].recip();
                izip!(row, residual)
                    .for_each(|(entry, residual)| *entry = momentum * *entry + inverse * residual);
            }
            // This becomes the negated product with the Hessian.
            self.multiply(&direction, rank, &mut image);
            for (&group, row, direction) in
                izip!(&self.groups, image.chunks_mut(rank), direction.chunks(rank))
            {
                add_scaled(row, -multipliers[group] - damping * self.weights[group], direction);
            }
            self.project(&mut image, entries, rank);
            let curvature = -dot(&image, &direction);
            if curvature <= 0.0 {
                return if count == 0 { direction } else { step };
            }
            add_scaled(&mut step, square / curvature, &direction);
            add_scaled(&mut residual, square / curvature, &image);
        }
        step
    }

    /// Improves `factor` until its relative gradient is `tolerance`. Returns the multiplier of each
    /// sphere, unless that is not reached.
    pub fn maximise(
        &self,
        factor: &mut Factor,
        tolerance: f64,
        control: &Control,
    ) -> Result<Option<Vec<f64>>> {
        let mut current = self.evaluate(std::mem::take(&mut factor.entries), factor.rank);
        let noise = TUNING.rounding_error * self.weights.iter().sum::<f64>();
        let mut damping_multiple = 1.0;
        let take_step = |from: &Evaluation, damping_multiple: f64, max_steps: usize| {
            let mut entries =
                self.solve_newton_system(from, damping_multiple * from.error, max_steps);
            let predicted = dot(&from.gradient, &entries);
            add_scaled(&mut entries, 1.0, &from.entries);
            (self.evaluate(entries, from.rank), predicted)
        };
        for _ in 0..TUNING.max_steps {
            control.report_step()?;
            if current.error <= tolerance {
                factor.entries = current.entries;
                return Ok(Some(current.multipliers));
            }
            let (mut trial, predicted) =
                take_step(&current, damping_multiple, TUNING.max_inner_steps);
            // A long step leaves a curved valley, and short ones return to it.
            for _ in 0..TUNING.max_corrections {
                if trial.error > current.error {
                    trial = take_step(&trial, 1.0, TUNING.max_correction_steps).0;
                }
            }
            let gain: f64 =
                izip!(&trial.multipliers, &current.multipliers).map(|(new, old)| new - old).sum();
            let ratio = (gain + noise) / (predicted + noise);
            if ratio > TUNING.good_ratio {
                damping_multiple /= TUNING.damping_factor;
            } else if ratio < 1.0 - TUNING.good_ratio {
                damping_multiple *= TUNING.damping_factor;
            }
            if ratio > 0.0 {
                current = trial;
            }
        }
        Ok(None)
    }
}
