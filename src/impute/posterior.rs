//! How far each cell of a low-rank fit can move without changing the observed entries.
//!
//! With J the Jacobian of the entries in the factors and g the gradient of a cell, its variance is
//! gᵀ(JᵀJ/σ² + prior)⁻¹g. A few draws estimate that for all cells at once. Some start from the
//! prior, and keep only their part in the kernel of J. The others are the changes that noise of
//! size σ makes to the fit.

use super::entries::Entries;
use super::statistics::compute_mean;
use super::terms::Terms;
use crate::control::sample_gaussian;
use crate::{Control, Result};
use itertools::{Itertools, izip};
use rayon::prelude::*;
use soscert_linalg::{Cholesky, Matrix};
use std::array::from_fn;

/// The draws, which are computed together.
const DRAW_COUNT: usize = 8;
/// The first this many start from the prior.
const PRIOR_DRAW_COUNT: usize = 3;

tuning! {
    /// A cell is undetermined only if its spread is this many times σ.
    noise_ratio: f64 = 5.0,
    /// σ counts as at least this in that test and in the tolerance, since conjugate gradients
    /// resolve no less.
    min_noise: f64 = 1e-11,
    /// A draw from the prior is solved to this fraction of σ, and one from the noise to its square.
    tolerance: f64 = 0.01,
    /// The maximum number of iterations. A direction that they leave unresolved counts as free,
    /// which is conservative.
    max_iterations: usize = 1500,
    /// Each block of the preconditioner gains this fraction of its trace, since that of a thin
    /// slice is singular.
    ridge: f64 = 1e-9,
    /// The entries are summed in at most this many parts. It does not depend on the threads, so
    /// every machine adds alike.
    part_count: usize = 8,
    /// A part has at least this many entries, to pay for its copy of the sums.
    min_part_size: usize = 4000,
}

/// One number for each draw.
type Draws = [f64; DRAW_COUNT];

fn add_scaled(sum: &mut Draws, factor: f64, draws: &Draws) {
    *sum = from_fn(|k| sum[k] + factor * draws[k]);
}

fn compute_dots(left: &[Draws], right: &[Draws]) -> Draws {
    left.iter()
        .zip(right)
        .fold([0.0; DRAW_COUNT], |sum, (left, right)| from_fn(|k| sum[k] + left[k] * right[k]))
}

/// The derivatives of the cells of some terms, in unknowns that have a standard normal prior.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
struct Jacobian {
    terms: Terms,
    /// The root mean square of each term's vectors, which is the same along every axis.
    sizes: Vec<f64>,
    /// The number of the first unknown of each axis, and then the number of all.
    offsets: Vec<usize>,
}

impl Jacobian {
    fn new(mut terms: Terms) -> Self {
        let exponent = (terms.factors.len() as f64).recip();
        let sizes = terms.balance_factors().into_iter().map(|size| size.powf(exponent)).collect();
        let offsets = (0..=terms.factors.len())
            .map(|axis| terms.factors[..axis].iter().map(Vec::len).sum())
            .collect();
        Self { terms, sizes, offsets }
    }

    /// Calls `visit(unknown, derivative)` for the unknowns of the slice of `index` along `axis`.
    #[inline]
    fn visit_slice(&self, index: &[u32], axis: usize, mut visit: impl FnMut(usize, f64)) {
        let rank = self.terms.rank;
        for (term, &size) in self.sizes.iter().enumerate() {
            let others = self
                .terms
                .factors
                .iter()
                .zip(index)
                .enumerate()
                .filter(|(other, _)| *other != axis);
            let derivative = others.fold(size, |product, (_, (factor, &slice))| {
                product * factor[slice as usize * rank + term]
            });
            visit(self.offsets[axis] + index[axis] as usize * rank + term, derivative);
        }
    }

    /// Returns the changes of the cell at `index` under `steps`.
    fn apply(&self, index: &[u32], steps: &[Draws]) -> Draws {
        let mut change = [0.0; DRAW_COUNT];
        (0..index.len()).for_each(|axis| {
            self.visit_slice(index, axis, |unknown, derivative| {
                add_scaled(&mut change, derivative, &steps[unknown])
            })
        });
        change
    }

    /// Returns Jᵀ times the vector that has `value(entry)` for each of `entries`.
    fn apply_transpose(
        &self,
        entries: &Entries,
        value: impl Fn(usize) -> Draws + Sync,
    ) -> Vec<Draws> {
        let unknown_count = self.offsets[entries.order()];
        let part_size =
            entries.len().div_ceil(TUNING.part_count).max(TUNING.min_part_size).max(unknown_count);
        let sum_part = |part: usize| {
            let mut sums = vec![[0.0; DRAW_COUNT]; unknown_count];
            for entry in part * part_size..entries.len().min((part + 1) * part_size) {
                let draws = value(entry);
                for axis in 0..entries.order() {
                    self.visit_slice(entries.index(entry), axis, |unknown, derivative| {
                        add_scaled(&mut sums[unknown], derivative, &draws)
                    });
                }
            }
            sums
        };
        let parts: Vec<_> =
            (0..entries.len().div_ceil(part_size)).into_par_iter().map(sum_part).collect();
        let add = |mut total: Vec<Draws>, part: Vec<Draws>| {
            total.iter_mut().zip(&part).for_each(|(total, part)| add_scaled(total, 1.0, part));
            total
        };
        parts.into_iter().reduce(add).unwrap_or_default()
    }

    /// Returns the inverse of each slice's diagonal block of JᵀJ + `damping`·I.
    fn invert_blocks(&self, entries: &Entries, damping: f64) -> Vec<Matrix> {
        let rank = self.terms.rank;
        let invert_block = |(axis, slice): (usize, &Vec<u32>)| {
            let mut derivatives = Vec::with_capacity(slice.len() * rank);
            slice.iter().for_each(|&entry| {
                self.visit_slice(entries.index(entry as usize), axis, |_, derivative| {
                    derivatives.push(derivative)
                })
            });
            let mut block = Matrix::zeros(rank, rank);
            soscert_linalg::add_outer_square(
                block.as_mut(),
                1.0,
                soscert_linalg::view(&derivatives, rank),
            );
            let ridge = damping + TUNING.ridge * soscert_linalg::dot(&derivatives, &derivatives);
            (0..rank).for_each(|term| block[(term, term)] += ridge);
            Cholesky::new(block)
                .map_or_else(|| Matrix::zeros(rank, rank), |cholesky| cholesky.inverse())
        };
        let slices = entries
            .slices
            .iter()
            .enumerate()
            .flat_map(|(axis, slices)| slices.iter().map(move |slice| (axis, slice)));
        slices.collect_vec().into_par_iter().map(invert_block).collect()
    }
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Posterior {
    jacobian: Jacobian,
    /// The draws of the unknowns. Those from the noise are for σ = 1.
    steps: Vec<Draws>,
    /// σ.
    noise: f64,
    /// An estimate of the number of entries less the rank of J, which is 0 just when no entry tests
    /// the fit.
    pub redundancy: f64,
}

impl Posterior {
    /// Whether a cell's spread can be far enough above `noise` for it to be undetermined, where
    /// entries have size 1.
    pub fn can_leave_undetermined(noise: f64) -> bool {
        TUNING.noise_ratio * noise < 1.0
    }

    /// Draws from the posterior about `terms`, which have entries of size about 1 and are observed
    /// with `noise` at `entries`.
    pub fn sample(entries: &Entries, terms: Terms, noise: f64, control: &Control) -> Result<Self> {
        let jacobian = Jacobian::new(terms);
        let mut random = control.create_rng(8);
        let mut draw = |count: usize, is_from_prior: bool| {
            let values = sample_gaussian(&mut random, count * DRAW_COUNT);
            let mask = |draws: &Draws| {
                from_fn(|k| if (k < PRIOR_DRAW_COUNT) == is_from_prior { draws[k] } else { 0.0 })
            };
            values.as_chunks().0.iter().map(mask).collect::<Vec<Draws>>()
        };
        let mut steps = draw(jacobian.offsets[entries.order()], true);
        let targets = draw(entries.len(), false);
        let compute_residual = |entry: usize, steps: &[Draws]| {
            let change = jacobian.apply(entries.index(entry), steps);
            from_fn(|k| targets[entry][k] - change[k])
        };
        let damping = noise * noise;
        let blocks = jacobian.invert_blocks(entries, damping);
        let precondition = |gradient: &[Draws]| {
            let mut result = vec![[0.0; DRAW_COUNT]; gradient.len()];
            let rank = jacobian.terms.rank;
            for (result, gradient, block) in
                izip!(result.chunks_mut(rank), gradient.chunks(rank), &blocks)
            {
                itertools::iproduct!(0..rank, 0..rank)
                    .for_each(|(i, j)| add_scaled(&mut result[i], block[(j, i)], &gradient[j]));
            }
            result
        };

        // Preconditioned conjugate gradients on (JᵀJ + σ²I)·correction = Jᵀ·residual, for all draws
        // at once.
        let mut gradient =
            jacobian.apply_transpose(entries, |entry| compute_residual(entry, &steps));
        let mut direction = precondition(&gradient);
        let mut sizes = compute_dots(&gradient, &direction);
        let get_tolerance = |k: usize| {
            TUNING.tolerance
                * if k < PRIOR_DRAW_COUNT { noise.max(TUNING.min_noise) } else { TUNING.tolerance }
        };
        let goals: Draws = from_fn(|k| sizes[k] * get_tolerance(k).powi(2));
        for _ in 0..TUNING.max_iterations {
            let is_active: [bool; DRAW_COUNT] = from_fn(|k| sizes[k] > goals[k]);
            if !is_active.contains(&true) {
                break;
            }
            control.check()?;
            let mut image = jacobian
                .apply_transpose(entries, |entry| jacobian.apply(entries.index(entry), &direction));
            image
                .iter_mut()
                .zip(&direction)
                .for_each(|(image, direction)| add_scaled(image, damping, direction));
            let curvatures = compute_dots(&direction, &image);
            let lengths: Draws = from_fn(|k| {
                if is_active[k] && curvatures[k] > 0.0 { sizes[k] / curvatures[k] } else { 0.0 }
            });
            for (step, gradient, direction, image) in
                izip!(&mut steps, &mut gradient, &direction, &image)
            {
                *step = from_fn(|k| step[k] + lengths[k] * direction[k]);
                *gradient = from_fn(|k| gradient[k] - lengths[k] * image[k]);
            }
            let preconditioned = precondition(&gradient);
            let previous = std::mem::replace(&mut sizes, compute_dots(&gradient, &preconditioned));
            let momenta: Draws =
                from_fn(|k| if is_active[k] { sizes[k] / previous[k] } else { 0.0 });
            direction.iter_mut().zip(&preconditioned).for_each(|(direction, new)| {
                *direction = from_fn(|k| new[k] + momenta[k] * direction[k])
            });
        }
        // Noise keeps one unit of its squared norm for each dimension that J cannot fit.
        let compute_square = |entry: usize| {
            compute_mean(
                compute_residual(entry, &steps)[PRIOR_DRAW_COUNT..]
                    .iter()
                    .map(|value: &f64| value * value),
            )
        };
        let redundancy = (0..entries.len()).map(compute_square).sum();
        Ok(Self { jacobian, steps, noise, redundancy })
    }

    /// Returns the standard deviation of the cell at `index`.
    pub fn compute_spread(&self, index: &[u32]) -> f64 {
        let squares = self.jacobian.apply(index, &self.steps).map(|change| change * change);
        let (from_prior, from_noise) = squares.split_at(PRIOR_DRAW_COUNT);
        (compute_mean(from_prior.iter().copied())
            + self.noise.powi(2) * compute_mean(from_noise.iter().copied()))
        .sqrt()
    }

    /// The spread above which a cell is undetermined: it is then nearer to the size of the entries
    /// than to σ, by ratio.
    pub fn compute_threshold(&self) -> f64 {
        self.noise.max(TUNING.min_noise).sqrt().max(TUNING.noise_ratio * self.noise)
    }

    pub fn is_undetermined(&self, index: &[u32]) -> bool {
        self.compute_spread(index) > self.compute_threshold()
    }
}
