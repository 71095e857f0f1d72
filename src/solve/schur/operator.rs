//! The equations ⟨A_r, X⟩ = b_r as a linear operator, and their Schur complement.

use super::blocks::Layout;
use crate::solve::sdp::iter_lower_triangle;
use crate::solve::standard::Standard;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use soscert_linalg::{Real, add_scaled, view, view_mut};
use std::ops::Range;

tuning! {
    /// A thread takes columns worth at least this many nonzeros, so that the parallelism outweighs
    /// its overhead.
    task_work: usize = 200_000,
    /// A column costs as much as this many nonzeros, besides those of the equations.
    column_work: usize = 1000,
    /// The most columns in one task. Later ones are shorter, so long tasks would be unequal.
    task_columns: usize = 32,
    /// A dense product has this many multiplications in the time of one scattered one.
    dense_speedup: usize = 12,
}

/// The matrix `value`·(eᵢeⱼᵀ + eⱼeᵢᵀ), where `position` is [i, j].
#[derive(Clone, Copy)]
struct Term<T> {
    position: [u32; 2],
    value: T,
}

/// The terms of one equation in one block.
struct Part {
    equation: usize,
    terms: Range<usize>,
    /// Whether the terms have so few first indices that these give the fewest outer products.
    is_grouped: bool,
}

/// The parts of one block, in the order of their equations.
#[derive(Default)]
struct BlockTerms<T> {
    terms: Vec<Term<T>>,
    parts: Vec<Part>,
}

pub struct Operator<T> {
    pub layout: Layout,
    blocks: Vec<BlockTerms<T>>,
    /// For each block, the positions that some equation has.
    pub patterns: Vec<Vec<[u32; 2]>>,
    /// For each equation, its row in the standard form. The longest come first, since a column of
    /// the Schur complement visits the terms of all later equations.
    pub rows: Vec<usize>,
    /// For each equation, its blocks and the indices of its parts there.
    parts_by_equation: Vec<Vec<(usize, usize)>>,
    term_count: usize,
}

/// The buffers of one thread.
#[derive(Default)]
struct Scratch<T> {
    /// X·A·Z⁻¹ is `left` times the transpose of `right`.
    left: Vec<T>,
    right: Vec<T>,
    product: Vec<T>,
    /// For each row of a block, its column in `left`.
    slots: Vec<Option<usize>>,
}

/// Gives each of `terms` the first index that more of them share, and sorts them. Returns whether
/// there are less than half as many first indices as indices.
fn group_terms<T>(terms: &mut [Term<T>], counts: &mut [u32]) -> bool {
    let indices = terms.iter().flat_map(|term| term.position).map(|i| i as usize).collect_vec();
    indices.iter().for_each(|&index| counts[index] += 1);
    for term in terms.iter_mut() {
        term.position.sort_by_key(|&index| std::cmp::Reverse((counts[index as usize], index)));
    }
    terms.sort_unstable_by_key(|term| term.position);
    let index_count = indices.iter().filter(|&&i| std::mem::take(&mut counts[i]) > 0).count();
    2 * terms.chunk_by(|a, b| a.position[0] == b.position[0]).count() < index_count
}

impl<T: Real> Scratch<T> {
    /// Appends a zero column to `left` and to `right`, and returns where it begins.
    fn push_column(&mut self, side: usize) -> usize {
        let start = self.left.len();
        self.left.resize(start + side, T::ZERO);
        self.right.resize(start + side, T::ZERO);
        start
    }

    /// Sets `left` and `right` for the matrix A that has these `terms`.
    fn factor_product(
        &mut self,
        terms: &[Term<T>],
        is_grouped: bool,
        matrices: [&[T]; 2],
        side: usize,
    ) {
        let [primal, inverse] =
            matrices.map(|matrix| move |index: u32| &matrix[index as usize * side..][..side]);
        self.left.clear();
        self.right.clear();
        if is_grouped {
            for group in terms.chunk_by(|a, b| a.position[0] == b.position[0]) {
                let [first, second] = [(); 2].map(|()| self.push_column(side));
                self.left[first..second].copy_from_slice(primal(group[0].position[0]));
                self.right[second..].copy_from_slice(inverse(group[0].position[0]));
                for &Term { position: [_, other], value } in group {
                    add_scaled(&mut self.right[first..], value, inverse(other));
                    add_scaled(&mut self.left[second..], value, primal(other));
                }
            }
            return;
        }
        self.slots.clear();
        self.slots.resize(side, None);
        for &Term { position: [i, j], value } in terms {
            for (index, other) in [(i, j), (j, i)] {
                let start = self.slots[index as usize].unwrap_or_else(|| {
                    let start = self.push_column(side);
                    self.left[start..].copy_from_slice(primal(index));
                    start
                });
                self.slots[index as usize] = Some(start);
                add_scaled(&mut self.right[start..], value, inverse(other));
            }
        }
    }
}

impl<T: Real> BlockTerms<T> {
    /// Adds to `sums` the inner product of each part from `first_part` on with a matrix M, where
    /// `get_pair(i, j)` is Mᵢⱼ + Mⱼᵢ.
    #[inline]
    fn add_inner_products(
        &self,
        first_part: usize,
        sums: &mut [T],
        get_pair: impl Fn(usize, usize) -> T,
    ) {
        let multiply =
            |&Term { position: [i, j], value }: &Term<T>| value * get_pair(i as usize, j as usize);
        for part in &self.parts[first_part..] {
            // Two sums do not wait for each other.
            let (pairs, rest) = self.terms[part.terms.clone()].as_chunks();
            let mut partial = [rest.first().map_or(T::ZERO, multiply), T::ZERO];
            for [first, second] in pairs {
                partial = [partial[0] + multiply(first), partial[1] + multiply(second)];
            }
            sums[part.equation] += partial[0] + partial[1];
        }
    }
}

impl<T: Real> Operator<T> {
    pub fn new(standard: &Standard<T>) -> Self {
        let sides = standard.sdp.block_sizes.iter().copied().filter(|&side| side > 0).collect_vec();
        let mut starts = vec![0];
        sides.iter().for_each(|side| starts.push(starts[starts.len() - 1] + side * (side + 1) / 2));
        let mut blocks = sides.iter().map(|_| BlockTerms::default()).collect_vec();
        let mut counts = vec![0; sides.iter().copied().max().unwrap_or(0)];
        let equations = standard.rows.outer_iterator().enumerate();
        let equations = equations.sorted_by_key(|(_, row)| std::cmp::Reverse(row.nnz()));
        let (mut rows, mut parts_by_equation) = (Vec::new(), Vec::new());
        for (equation, (row, entries)) in equations.enumerate() {
            let get_block = |unknown: usize| starts.partition_point(|&start| start <= unknown) - 1;
            let mut equation_parts = Vec::new();
            for (block, entries) in &entries.iter().chunk_by(|entry| get_block(entry.0)) {
                let BlockTerms { terms, parts } = &mut blocks[block];
                let first = terms.len();
                terms.extend(entries.map(|(unknown, &coefficient)| {
                    let index = unknown - starts[block];
                    let i = ((8 * index + 1).isqrt() - 1) / 2;
                    let position = [i as u32, (index - i * (i + 1) / 2) as u32];
                    Term { position, value: T::from(0.5) * coefficient }
                }));
                let is_grouped = group_terms(&mut terms[first..], &mut counts);
                equation_parts.push((block, parts.len()));
                parts.push(Part { equation, terms: first..terms.len(), is_grouped });
            }
            rows.push(row);
            parts_by_equation.push(equation_parts);
        }
        let list_positions = |block: &BlockTerms<T>| {
            block.terms.iter().map(|term| term.position).sorted_unstable().dedup().collect()
        };
        let patterns = blocks.iter().map(list_positions).collect();
        let term_count = standard.rows.nnz();
        Self { layout: Layout::new(sides), blocks, patterns, rows, parts_by_equation, term_count }
    }

    /// Calls `visit` with the index of each entry of a lower triangle and that of its mirror image,
    /// in the order of the unknowns of the standard form.
    fn visit_unknowns(&self, mut visit: impl FnMut(usize, usize)) {
        for (&side, offset) in izip!(&self.layout.sides, &self.layout.offsets) {
            iter_lower_triangle(side)
                .for_each(|(i, j)| visit(offset + j + i * side, offset + i + j * side));
        }
    }

    /// Returns the triangles of `matrix`.
    pub fn pack(&self, matrix: &[T]) -> Vec<T> {
        let mut entries = Vec::new();
        self.visit_unknowns(|index, _| entries.push(matrix[index]));
        entries
    }

    /// Returns the matrix that has these `triangles`, times `off_diagonal_scale` off the diagonal.
    pub fn unpack(&self, triangles: &[T], off_diagonal_scale: f64) -> Vec<T> {
        let (mut matrix, mut entries) = (self.layout.build_zero(), triangles.iter().copied());
        self.visit_unknowns(|index, mirror| {
            let scale = if index == mirror { 1.0 } else { off_diagonal_scale };
            matrix[index] = T::from(scale) * entries.next().unwrap_or_default();
            matrix[mirror] = matrix[index];
        });
        matrix
    }

    /// Returns the ⟨A_r, `matrix`⟩.
    pub fn apply(&self, matrix: &[T]) -> Vec<T> {
        let mut sums = vec![T::ZERO; self.rows.len()];
        for (block, terms, side) in izip!(0.., &self.blocks, &self.layout.sides) {
            let matrix = self.layout.get_block(matrix, block);
            terms.add_inner_products(0, &mut sums, |i, j| {
                matrix[i + j * side] + matrix[j + i * side]
            });
        }
        sums
    }

    /// Returns −Σ `duals`_r·A_r.
    pub fn apply_negated_adjoint(&self, duals: &[T]) -> Vec<T> {
        let mut sum = self.layout.build_zero();
        for (block, side, offset) in izip!(&self.blocks, &self.layout.sides, &self.layout.offsets) {
            for part in &block.parts {
                for term in &block.terms[part.terms.clone()] {
                    let [i, j] = term.position.map(|index| index as usize);
                    let value = duals[part.equation] * term.value;
                    sum[offset + i + j * side] -= value;
                    sum[offset + j + i * side] -= value;
                }
            }
        }
        sum
    }

    /// Adds the `column` of the Schur complement for `equation`, from its diagonal down.
    fn add_column(
        &self,
        equation: usize,
        column: &mut [T],
        matrices: [&[T]; 2],
        scratch: &mut Scratch<T>,
    ) {
        for &(index, part_index) in &self.parts_by_equation[equation] {
            let (block, side) = (&self.blocks[index], self.layout.sides[index]);
            let Part { terms, is_grouped, .. } = &block.parts[part_index];
            let matrices = matrices.map(|matrix| self.layout.get_block(matrix, index));
            scratch.factor_product(&block.terms[terms.clone()], *is_grouped, matrices, side);
            let Scratch { left, right, product, .. } = scratch;
            let (left, right, rank) = (&left[..], &right[..], left.len() / side);
            let scattered_work = 2 * (block.terms.len() - terms.start) * rank;
            let speedup = TUNING.dense_speedup.div_ceil(T::COST);
            let multiply = |start: usize, i: usize, j: usize| {
                left[start + i] * right[start + j] + left[start + j] * right[start + i]
            };
            if side > 1 && scattered_work > side * side * (2 + rank / speedup) {
                product.clear();
                product.resize(side * side, T::ZERO);
                T::add_product(
                    view_mut(product, side),
                    view(left, side),
                    view(right, side).transpose(),
                );
                let product = &mut product[..];
                for (i, j) in iter_lower_triangle(side) {
                    let mirror = product[j * side + i];
                    product[i * side + j] += mirror;
                    product[j * side + i] = product[i * side + j];
                }
                block.add_inner_products(part_index, column, |i, j| product[i * side + j]);
            } else if rank == 2 {
                block.add_inner_products(part_index, column, |i, j| {
                    multiply(0, i, j) + multiply(side, i, j)
                });
            } else {
                block.add_inner_products(part_index, column, |i, j| {
                    T::add_all((0..rank).map(|slot| multiply(slot * side, i, j)))
                });
            }
        }
    }

    /// Writes the lower triangle of the Schur complement, whose entry (r, s) is
    /// ⟨A_r, `primal`·A_s·`inverse`⟩, with its diagonal raised by the fraction `regularisation`.
    pub fn form_complement(
        &self,
        primal: &[T],
        inverse: &[T],
        regularisation: f64,
        complement: &mut [T],
    ) {
        let min_columns = 1 + TUNING.task_work / (T::COST * (self.term_count + TUNING.column_work));
        let columns = complement.par_chunks_mut(self.rows.len().max(1)).enumerate();
        columns.with_min_len(min_columns).with_max_len(TUNING.task_columns).for_each_init(
            Scratch::default,
            |scratch, (equation, column)| {
                column[equation..].fill(T::ZERO);
                self.add_column(equation, column, [primal, inverse], scratch);
                column[equation] *= T::from(1.0) + T::from(regularisation);
            },
        );
    }
}
