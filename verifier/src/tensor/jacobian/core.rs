//! The Cholesky test of rule E3. Slices outside the core are eliminated one by one, and the rest is
//! a dense matrix.

use super::Jacobian;
use crate::cost::Work;
use crate::definite::{RESOLUTION, enclosure_is_definite};
use crate::exact::{Rational, whole};
use crate::interval::{Enclosure, Parts, Sum};
use crate::{Budget, Checked};
use rayon::prelude::*;

/// A role, and one of its slices.
type Slice = (usize, usize);

/// J′ᵀJ′ + F′F′ᵀ − σ²I.
struct Matrix<'a> {
    jacobian: &'a Jacobian<'a>,
    rank: usize,
    shift: Enclosure,
    /// The slices of the core. The one at index p has the rows p·r to p·r + r − 1.
    core: Vec<Slice>,
    /// For each role and slice, its index in `core`.
    core_indices: Vec<Vec<Option<usize>>>,
    /// For each role and slice, its positions that J′ keeps.
    kept_positions: Vec<Vec<Vec<[usize; 3]>>>,
}

/// The r columns of the Cholesky factor that belong to a slice outside the core.
struct Eliminated {
    /// The indices of the core slices that share an entry with it, in ascending order.
    core_indices: Vec<usize>,
    /// For each of those and each term, a part of r numbers.
    rows: Parts,
}

impl<'a> Matrix<'a> {
    fn new(jacobian: &'a Jacobian, core: Vec<Slice>, margin: &Rational) -> Self {
        let dims = &jacobian.problem.dims[..jacobian.modes];
        let mut core_indices: Vec<_> = dims.iter().map(|&length| vec![None; length]).collect();
        core.iter()
            .enumerate()
            .for_each(|(core_index, &(role, index))| core_indices[role][index] = Some(core_index));
        let mut kept_positions: Vec<_> =
            dims.iter().map(|&length| vec![Vec::new(); length]).collect();
        for position in &jacobian.problem.positions {
            if core_indices
                .iter()
                .zip(position)
                .filter(|&(core_indices, &index)| core_indices[index].is_none())
                .count()
                <= 1
            {
                kept_positions
                    .iter_mut()
                    .zip(position)
                    .for_each(|(slices, &index)| slices[index].push(*position));
            }
        }
        Self {
            jacobian,
            rank: jacobian.units.len(),
            shift: -Enclosure::from(margin),
            core,
            core_indices,
            kept_positions,
        }
    }

    /// Each role whose slice of `position` is in the core, with the index of that slice in the
    /// core.
    fn find_core_slices(&self, position: [usize; 3]) -> impl Iterator<Item = (usize, usize)> {
        self.core_indices
            .iter()
            .enumerate()
            .filter_map(move |(role, core_indices)| Some((role, core_indices[position[role]]?)))
    }

    /// Makes r steps of Cholesky. It fails unless every pivot is shown to be positive.
    fn eliminate_slice(&self, (role, index): Slice) -> Option<Eliminated> {
        let (rank, positions) = (self.rank, &self.kept_positions[role][index]);
        let mut core_indices: Vec<usize> = positions
            .iter()
            .flat_map(|&position| self.find_core_slices(position))
            .map(|(_, core_index)| core_index)
            .collect();
        core_indices.sort_unstable();
        core_indices.dedup();
        // The r rows of this slice, and then those of the core.
        let mut sums = vec![Sum::default(); (1 + core_indices.len()) * rank * rank];
        (0..rank).for_each(|i| sums[i * rank + i] = self.shift.into());
        for &position in positions {
            let slice_derivatives: Vec<Enclosure> =
                (0..rank).map(|i| self.jacobian.derivative(position, role, i)).collect();
            let others = self.find_core_slices(position).map(|(other, core_index)| {
                (other, 1 + core_indices.partition_point(|&p| p < core_index))
            });
            for (other, block) in others.chain([(role, 0)]) {
                for (j, row) in sums[block * rank * rank..].chunks_mut(rank).take(rank).enumerate()
                {
                    let derivative = self.jacobian.derivative(position, other, j);
                    row.iter_mut().zip(&slice_derivatives).for_each(|(sum, &slice_derivatives)| {
                        sum.add_product(slice_derivatives, derivative)
                    });
                }
            }
        }
        let (mut rows, mut inverses) = (vec![Enclosure::ZERO; sums.len()], Vec::new());
        for (row, sums) in sums.chunks(rank).enumerate() {
            for (k, &sum) in sums.iter().enumerate().take(row + 1) {
                let remainder = (sum + -Sum::dot(&rows[row * rank..][..k], &rows[k * rank..][..k]))
                    .to_enclosure();
                match k == row {
                    true => inverses.push(remainder.inverse_sqrt()?),
                    false => rows[row * rank + k] = remainder * inverses[k],
                }
            }
        }
        Some(Eliminated { core_indices, rows: Parts::new(&rows[rank * rank..], rank) })
    }

    /// Adds the first `sums.len()` entries of the core's `row` to `sums`.
    fn add_row(&self, row: usize, sums: &mut [Sum]) {
        let (Self { jacobian, rank, .. }, i) = (self, row % self.rank);
        let (role, index) = self.core[row / rank];
        sums[row] = self.shift.into();
        for &position in &self.kept_positions[role][index] {
            let row_derivative = jacobian.derivative(position, role, i);
            for (other, core_index) in self.find_core_slices(position) {
                for (j, sum) in sums.iter_mut().skip(core_index * rank).take(*rank).enumerate() {
                    sum.add_product(row_derivative, jacobian.derivative(position, other, j));
                }
            }
        }
        for vector in jacobian.gauge_vectors(role, i) {
            let slices = self.core.iter().zip(sums.iter_mut().skip(i).step_by(*rank));
            for (&(_, other), sum) in slices.filter(|((other, _), _)| *other == role) {
                sum.add_product(vector[index], vector[other]);
            }
        }
    }

    /// The largest diagonal entry, before σ² or any elimination lowers it.
    fn compute_ceiling(&self) -> Enclosure {
        let diagonal = |row: usize| {
            let ((role, index), i) = (self.core[row / self.rank], row % self.rank);
            let observed = self.kept_positions[role][index]
                .iter()
                .map(|&position| self.jacobian.derivative(position, role, i));
            let entries =
                observed.chain(self.jacobian.gauge_vectors(role, i).map(|vector| vector[index]));
            Sum::from_products(entries.map(|entry| (entry, entry))).to_enclosure()
        };
        (0..self.core.len() * self.rank)
            .into_par_iter()
            .map(diagonal)
            .reduce(|| Enclosure::ZERO, Enclosure::max)
    }
}

/// Rule S3, for a core. With no lists it has every slice.
fn list_core_slices(jacobian: &Jacobian, lists: Option<&[Vec<usize>; 3]>) -> Checked<Vec<Slice>> {
    let dims = jacobian.problem.dims;
    for (list, length) in lists.into_iter().flatten().zip(dims) {
        let is_ascending =
            list.is_sorted_by(|a, b| a < b) && list.last().is_none_or(|&last| last < length);
        require!("S3", is_ascending, "a list of the core should ascend and stay below {length}");
    }
    let list =
        |role: usize| lists.map_or_else(|| (0..dims[role]).collect(), |lists| lists[role].clone());
    Ok((0..jacobian.modes)
        .flat_map(|role| list(role).into_iter().map(move |index| (role, index)))
        .collect())
}

/// Shows that J′ᵀJ′ + F′F′ᵀ − σ²I is positive definite.
pub fn exceeds_margin(
    jacobian: &Jacobian,
    lists: Option<&[Vec<usize>; 3]>,
    margin: &Rational,
    budget: &Budget,
) -> Checked<bool> {
    let matrix = Matrix::new(jacobian, list_core_slices(jacobian, lists)?, margin);
    let Matrix { rank, core, core_indices, kept_positions, .. } = &matrix;
    let slices = core_indices
        .iter()
        .enumerate()
        .flat_map(|(role, core_indices)| (0..core_indices.len()).map(move |index| (role, index)));
    let outside: Vec<Slice> =
        slices.filter(|&(role, index)| core_indices[role][index].is_none()).collect();
    let block_counts = outside.iter().map(|&(role, index)| {
        1 + core.len().min((jacobian.modes - 1) * kept_positions[role][index].len())
    });
    let (side, entries) = (core.len() * rank, kept_positions[0].iter().map(Vec::len).sum());
    budget.charge(Work::Jacobian { side, rank: *rank, entries })?;
    let product_count = block_counts.clone().map(|count| count * count).sum();
    budget.charge(Work::Elimination { rank: *rank, blocks: block_counts.sum(), product_count })?;

    let eliminated: Option<Vec<Eliminated>> =
        outside.par_iter().map(|&slice| matrix.eliminate_slice(slice)).collect();
    let Some(eliminated) = eliminated else { return Ok(false) };
    let mut by_core_index = vec![Vec::new(); core.len()];
    for slice in &eliminated {
        slice
            .core_indices
            .iter()
            .enumerate()
            .for_each(|(block, &core_index)| by_core_index[core_index].push((slice, block)));
    }
    let add_row = |row: usize, sums: &mut [Sum]| {
        matrix.add_row(row, sums);
        for &(Eliminated { core_indices, rows }, block) in &by_core_index[row / rank] {
            for (other, core_index) in core_indices[..=block].iter().enumerate() {
                for (j, sum) in sums[core_index * rank..].iter_mut().take(*rank).enumerate() {
                    *sum = *sum + -rows.dot(block * rank + row % rank, rows, other * rank + j);
                }
            }
        }
    };
    // Elimination widens the enclosures, and the scale must leave headroom for their radii.
    let error = |slices: &Vec<(&Eliminated, usize)>| {
        let total = slices
            .iter()
            .fold(Sum::default(), |total, (slice, _)| total + slice.rows.error_bound());
        total.to_enclosure().to_mid_radius().map_or(Enclosure::UNKNOWN, |(_, radius)| {
            Enclosure::new(i128::from(radius) << RESOLUTION, 0)
        })
    };
    let error_ceiling = by_core_index.iter().map(error).fold(Enclosure::ZERO, Enclosure::max);
    // The diagonal of JᵀJ is at most 1. That of FFᵀ is at most 1, or for a matrix 3/2 if rule E6
    // holds.
    let ceiling = if lists.is_some() {
        matrix.compute_ceiling().max(error_ceiling)
    } else {
        Enclosure::from(&whole(3))
    };
    enclosure_is_definite(side, ceiling, add_row, budget)
}
