//! Block-diagonal matrices, each held in one vector: its square blocks in turn, by columns.

use crate::control::{Random, sample_gaussian};
use itertools::{Itertools, iproduct, izip};
use rand::SeedableRng;
use rayon::prelude::*;
use soscert_linalg::{Lanczos, Matrix, Real, View, add_scaled, min_eigenvalue, view, view_mut};

tuning! {
    /// Blocks are shared among threads if they have this many multiplications in all.
    min_parallel_work: usize = 300_000,
    /// A block costs as much as this many multiplications, besides its side cubed.
    block_work: usize = 100,
    /// Up to this side a step length comes from a whole spectrum, and beyond it from Lanczos's
    /// method.
    max_decomposed_side: usize = 60,
    /// The most steps of that method.
    max_lanczos_steps: usize = 40,
    /// Its estimate is examined after each run of this many steps.
    lanczos_run: usize = 5,
    /// It ends once a run changes the estimate by this fraction, far below the room that a step
    /// leaves.
    lanczos_tolerance: f64 = 0.005,
    /// A product with a sparse matrix takes this many times as long for each multiplication.
    sparse_product_slowdown: usize = 12,
    /// The side of the tiles in which a matrix is transposed, so that they stay in the cache.
    tile_side: usize = 32,
}

type BlockUpdate<'a, T> = dyn Fn(usize, usize, &mut [T]) -> Option<()> + Sync + 'a;

/// The sides and the positions of the blocks.
pub struct Layout {
    pub sides: Vec<usize>,
    /// The index of each block's first entry, and then the number of all entries.
    pub offsets: Vec<usize>,
    /// The number of multiplications in a product.
    work: usize,
}

/// Calls `visit(i + j·side, j + i·side)` for each j < i < `side`.
fn visit_mirror_pairs(side: usize, mut visit: impl FnMut(usize, usize)) {
    let tiles = (0..side).step_by(TUNING.tile_side);
    for (left, top) in iproduct!(tiles.clone(), tiles).filter(|(left, top)| left <= top) {
        for j in left..side.min(left + TUNING.tile_side) {
            let rows = top.max(j + 1)..side.min(top + TUNING.tile_side);
            rows.for_each(|i| visit(i + j * side, j + i * side));
        }
    }
}

/// Adds `left · right` to `sum`, for one block. It is quick if `right` is sparse, as a slack matrix
/// often is.
fn add_block_product<T: Real>(side: usize, sum: &mut [T], left: &[T], right: &[T]) {
    let iter_nonzeros = || izip!(0.., right).filter(|(_, value)| **value != T::ZERO);
    if side > 1 && iter_nonzeros().nth(side * side / TUNING.sparse_product_slowdown).is_some() {
        return T::add_product(view_mut(sum, side), view(left, side), view(right, side));
    }
    for (index, &value) in iter_nonzeros() {
        let (k, j) = (index % side, index / side);
        add_scaled(&mut sum[j * side..][..side], value, &left[k * side..][..side]);
    }
}

/// Returns the least eigenvalue of L⁻¹·`direction`·L⁻ᵀ, where L is `factor`. For a large matrix it
/// is an estimate.
fn compute_least_ratio<T: Real>(factor: View<T>, direction: View<T>) -> f64 {
    let side = factor.nrows();
    if side == 1 {
        return direction[(0, 0)].to_double() / factor[(0, 0)].to_double().powi(2);
    }
    if side <= TUNING.max_decomposed_side {
        let mut scaled = direction.cloned();
        T::solve_lower(factor, scaled.as_mut());
        T::solve_lower(factor, scaled.transpose_mut());
        return min_eigenvalue(
            Matrix::from_fn(side, side, |i, j| scaled[(i, j)].to_double()).as_ref(),
        );
    }
    let mut lanczos = Lanczos::new(sample_gaussian(&mut Random::seed_from_u64(0), side));
    let mut estimate = f64::INFINITY;
    for step in 1..=TUNING.max_lanczos_steps {
        let mut vector = lanczos.vector().iter().copied().map(T::from).collect_vec();
        T::solve_upper(factor, view_mut(&mut vector, side));
        let mut image = vec![T::ZERO; side];
        T::add_product(view_mut(&mut image, side), direction, view(&vector, side));
        T::solve_lower(factor, view_mut(&mut image, side));
        if !lanczos.advance(image.into_iter().map(T::to_double).collect()) {
            break;
        }
        if step % TUNING.lanczos_run == 0 {
            let previous = std::mem::replace(&mut estimate, lanczos.extreme_ritz_values()[0]);
            if previous - estimate < TUNING.lanczos_tolerance * estimate.abs().max(1.0) {
                break;
            }
        }
    }
    lanczos.extreme_ritz_values()[0]
}

impl Layout {
    pub fn new(sides: Vec<usize>) -> Self {
        let mut offsets = vec![0];
        sides.iter().for_each(|side| offsets.push(offsets[offsets.len() - 1] + side * side));
        let work = sides.iter().map(|side| side.pow(3) + TUNING.block_work).sum();
        Self { sides, offsets, work }
    }

    pub fn get_block<'a, T>(&self, matrix: &'a [T], block: usize) -> &'a [T] {
        &matrix[self.offsets[block]..self.offsets[block + 1]]
    }

    /// Whether work on these blocks in precision `T` gains from threads.
    pub fn is_parallel<T: Real>(&self) -> bool {
        self.work * T::COST > TUNING.min_parallel_work
    }

    /// Calls `update` with the index, the side and the entries of each block of `matrix`, until it
    /// fails.
    fn try_update_blocks<T: Real>(
        &self,
        mut matrix: &mut [T],
        update: &BlockUpdate<T>,
    ) -> Option<()> {
        let split = |(block, &side): (usize, &usize)| {
            (block, side, matrix.split_off_mut(..side * side).unwrap_or_default())
        };
        let mut blocks = self.sides.iter().enumerate().map(split);
        let apply = |(block, side, entries): (usize, usize, &mut [T])| update(block, side, entries);
        if self.is_parallel::<T>() {
            blocks.collect_vec().into_par_iter().try_for_each(apply)
        } else {
            blocks.try_for_each(apply)
        }
    }

    fn update_blocks<T: Real>(
        &self,
        matrix: &mut [T],
        update: impl Fn(usize, usize, &mut [T]) + Sync,
    ) {
        self.try_update_blocks(matrix, &|block, side, entries| {
            update(block, side, entries);
            Some(())
        });
    }

    pub fn build_zero<T: Real>(&self) -> Vec<T> {
        vec![T::ZERO; self.offsets[self.sides.len()]]
    }

    /// Adds `shift` to the diagonal of `matrix`.
    pub fn shift_diagonal<T: Real>(&self, matrix: &mut [T], shift: f64) {
        for (&side, &offset) in izip!(&self.sides, &self.offsets) {
            (0..side).for_each(|i| matrix[offset + i * (side + 1)] += T::from(shift));
        }
    }

    /// Replaces `matrix` by its symmetric part.
    pub fn symmetrise<T: Real>(&self, matrix: &mut [T]) {
        self.update_blocks(matrix, |_, side, entries| {
            visit_mirror_pairs(side, |lower, upper| {
                entries[lower] = T::from(0.5) * (entries[lower] + entries[upper]);
                entries[upper] = entries[lower];
            });
        });
    }

    /// Adds `left · right` to `sum`.
    pub fn add_product<T: Real>(&self, sum: &mut [T], left: &[T], right: &[T]) {
        self.update_blocks(sum, |block, side, sum| {
            add_block_product(side, sum, self.get_block(left, block), self.get_block(right, block));
        });
    }

    /// Returns `left · right`, of which only the entries that `patterns` lists for each block, and
    /// their mirror images, need be right.
    pub fn multiply_on_patterns<T: Real>(
        &self,
        left: &[T],
        right: &[T],
        patterns: &[Vec<[u32; 2]>],
    ) -> Vec<T> {
        let mut product = self.build_zero();
        self.update_blocks(&mut product, |block, side, product| {
            let [left, right] = [left, right].map(|matrix| self.get_block(matrix, block));
            if patterns[block].len() * TUNING.sparse_product_slowdown > side * side {
                return add_block_product(side, product, left, right);
            }
            let mut rows = left.to_vec();
            visit_mirror_pairs(side, |lower, upper| rows.swap(lower, upper));
            for [i, j] in patterns[block].iter().flat_map(|&[i, j]| [[i, j], [j, i]]) {
                let [i, j] = [i as usize, j as usize];
                product[i + j * side] =
                    T::dot(&rows[i * side..][..side], &right[j * side..][..side]);
            }
        });
        product
    }

    /// Returns the Cholesky factors of `matrix` in the lower triangles, if it is positive definite.
    pub fn factor<T: Real>(&self, matrix: &[T]) -> Option<Vec<T>> {
        let mut factor = matrix.to_vec();
        self.try_update_blocks(&mut factor, &|_, side, entries| match entries {
            [entry] => (*entry > T::ZERO).then(|| *entry = entry.square_root()),
            _ => T::factor(view_mut(entries, side)),
        })?;
        Some(factor)
    }

    /// Returns the inverse of the matrix that has this `factor`.
    pub fn invert<T: Real>(&self, factor: &[T]) -> Vec<T> {
        let mut inverse = self.build_zero();
        self.update_blocks(&mut inverse, |block, side, entries| {
            match self.get_block(factor, block) {
                &[root] => entries[0] = T::from(1.0) / (root * root),
                factor => {
                    T::invert(view(factor, side), view_mut(entries, side));
                    visit_mirror_pairs(side, |lower, upper| entries[upper] = entries[lower]);
                }
            }
        });
        inverse
    }

    /// Returns about the least eigenvalue of L⁻¹·`direction`·L⁻ᵀ, where L is `factor`.
    pub fn compute_least_ratio<T: Real>(&self, factor: &[T], direction: &[T]) -> f64 {
        let compute = |block: usize| {
            let [factor, direction] =
                [factor, direction].map(|m| view(self.get_block(m, block), self.sides[block]));
            compute_least_ratio(factor, direction)
        };
        let blocks = 0..self.sides.len();
        if self.is_parallel::<T>() {
            blocks.into_par_iter().map(compute).reduce(|| f64::INFINITY, f64::min)
        } else {
            blocks.map(compute).fold(f64::INFINITY, f64::min)
        }
    }
}
