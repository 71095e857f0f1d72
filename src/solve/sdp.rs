//! A semidefinite program and its solution, as matrices.

use soscert_linalg::{Matrix, Real, add_scaled, dot, min_eigenvalue, norm};
use sprs::CsMat;

/// Maximise `values · t` subject to `matrix · (t, g) = target`, where g lists the lower triangles
/// of PSD matrices.
///
/// A triangle runs row after row, and the column of an entry off the diagonal
/// counts it twice, once for its mirror image.
#[derive(Clone, Debug)]
pub struct Sdp<T = f64> {
    /// The equations, stored by columns.
    pub matrix: CsMat<T>,
    /// Their right-hand side.
    pub target: Vec<T>,
    /// The coefficients of the free unknowns t in the objective.
    pub values: Vec<T>,
    /// The side of each block.
    pub block_sizes: Vec<usize>,
}

/// The values of the unknowns of a program and of its dual, as vectors.
#[derive(Clone, Debug)]
pub struct Point<T = f64> {
    /// The value for each column.
    pub unknowns: Vec<T>,
    /// The dual unknown of each equation.
    pub duals: Vec<T>,
}

impl<T: Real> Point<T> {
    pub fn is_finite(&self) -> bool {
        self.unknowns.iter().chain(&self.duals).all(|value| value.to_double().is_finite())
    }
}

/// A floating-point solution of an [`Sdp`] and of its dual.
#[derive(Clone, Debug)]
pub struct SdpSolution {
    pub value: f64,
    /// The free unknowns t.
    pub multipliers: Vec<f64>,
    pub blocks: Vec<Matrix>,
    /// The dual unknown of each equation.
    pub duals: Vec<f64>,
}

/// Each pair (i, j) with j ≤ i < side, row after row.
pub(crate) fn iter_lower_triangle(size: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

impl<T: Real> Sdp<T> {
    /// The program that maximises the least eigenvalue λ of the Gram matrices, among solutions of
    /// the same equations.
    ///
    /// Its unknowns are λ, then t, then the Gram matrices less λI. If the right-hand side is zero,
    /// so that solutions form a cone, one more equation makes their traces add up to 1.
    pub fn with_margin(&self) -> Self {
        let rows = self.matrix.rows();
        let free = self.values.len();
        let cone = self.target.iter().all(|&entry| entry == T::ZERO);
        let one = T::from(1.0);
        let diagonal: Vec<bool> = std::iter::repeat_n(false, free)
            .chain(self.iter_gram_entries().map(|(_, i, j)| i == j))
            .collect();
        let mut entries = sprs::TriMat::new((rows + usize::from(cone), self.matrix.cols() + 1));
        let trace = diagonal
            .iter()
            .enumerate()
            .filter(|(_, diagonal)| cone && **diagonal)
            .map(|(column, _)| (&one, (rows, column)));
        for (&value, (row, column)) in self.matrix.iter().chain(trace) {
            entries.add_triplet(row, column + 1, value);
            if diagonal[column] {
                entries.add_triplet(row, 0, value);
            }
        }
        let target = self.target.iter().copied().chain(cone.then_some(one)).collect();
        let values = (0..=free).map(|unknown| T::from(f64::from(unknown == 0))).collect();
        Self { matrix: entries.to_csc(), target, values, block_sizes: self.block_sizes.clone() }
    }

    /// Converts a `point` of [`Self::with_margin`] to one of this program. Returns it with λ.
    pub fn remove_margin(&self, mut point: Point<T>) -> (T, Point<T>) {
        let margin = point.unknowns.remove(0);
        let entries = point.unknowns[self.values.len()..].iter_mut().zip(self.iter_gram_entries());
        entries.filter(|(_, (_, i, j))| i == j).for_each(|(entry, _)| *entry += margin);
        (margin, point)
    }

    /// For each column after those of t, its block and its position (i, j) there.
    pub fn iter_gram_entries(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.block_sizes
            .iter()
            .enumerate()
            .flat_map(|(block, &size)| iter_lower_triangle(size).map(move |(i, j)| (block, i, j)))
    }
}

impl Sdp {
    /// For each block, which basis elements the equations leave room for.
    ///
    /// If an equation with no right-hand side holds only diagonal entries of one sign, they are all
    /// zero, and so are their rows and columns. That can expose further such equations.
    pub fn find_unforced_elements(&self) -> Vec<Vec<bool>> {
        let by_rows = self.matrix.to_csr();
        let positions = self.iter_gram_entries().collect::<Vec<_>>();
        let mut alive: Vec<Vec<bool>> =
            self.block_sizes.iter().map(|&size| vec![true; size]).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (row, _) in
                by_rows.outer_iterator().zip(&self.target).filter(|(_, target)| **target == 0.0)
            {
                let entries = row.iter().map(|(column, &value)| {
                    (column.checked_sub(self.values.len()).map(|entry| positions[entry]), value)
                });
                let mut live = entries
                    .filter(|(position, value)| {
                        *value != 0.0
                            && position
                                .is_none_or(|(block, i, j)| alive[block][i] && alive[block][j])
                    })
                    .peekable();
                let sign = live.peek().map_or(0.0, |(_, value)| value.signum());
                let diagonal = |(position, value): (Option<(usize, usize, usize)>, f64)| {
                    position.filter(|(_, i, j)| i == j && value * sign > 0.0)
                };
                for (block, i, _) in
                    live.map(diagonal).collect::<Option<Vec<_>>>().unwrap_or_default()
                {
                    alive[block][i] = false;
                    changed = true;
                }
            }
        }
        alive
    }

    /// How far a solution is from optimal: its largest error in an equation, a cone or the
    /// objective, relative to the data.
    pub fn compute_violation(
        &self,
        SdpSolution { value, multipliers, blocks: grams, duals: moments }: &SdpSolution,
    ) -> f64 {
        let unknowns = multipliers
            .iter()
            .copied()
            .chain(self.iter_gram_entries().map(|(block, i, j)| grams[block][(i, j)]));
        let mut identity = self.target.clone();
        let mut expected = Vec::new();
        for (column, unknown) in self.matrix.outer_iterator().zip(unknowns) {
            column.iter().for_each(|(row, entry)| identity[row] -= entry * unknown);
            expected.push(column.dot_dense(moments));
        }
        let mut matrices: Vec<Matrix> =
            self.block_sizes.iter().map(|&size| Matrix::zeros(size, size)).collect();
        for ((block, i, j), entry) in
            self.iter_gram_entries().zip(expected.split_off(self.values.len()))
        {
            matrices[block][(i, j)] = if i == j { entry } else { entry / 2.0 };
        }
        add_scaled(&mut expected, -1.0, &self.values);
        let negativity = |matrix: &Matrix| -min_eigenvalue(matrix.as_ref());
        let primal = matrices.iter().map(negativity).fold(norm(&expected), f64::max);
        let dual = grams.iter().map(negativity).fold(norm(&identity), f64::max);
        let [values, target] = [&self.values, &self.target]
            .map(|data| Some(norm(data)).filter(|&size| size > 0.0).unwrap_or(1.0));
        let gap = (dot(moments, &self.target) - value).abs() / (values * target).max(value.abs());
        gap.max(primal / values).max(dual / target)
    }

    /// Returns a point with its blocks as matrices.
    pub fn build_solution(&self, Point { unknowns, duals }: &Point) -> SdpSolution {
        let (multipliers, entries) = unknowns.split_at(self.values.len());
        let mut grams: Vec<Matrix> =
            self.block_sizes.iter().map(|&size| Matrix::zeros(size, size)).collect();
        for ((block, i, j), &entry) in self.iter_gram_entries().zip(entries) {
            grams[block][(i, j)] = entry;
            grams[block][(j, i)] = entry;
        }
        SdpSolution {
            value: dot(multipliers, &self.values),
            multipliers: multipliers.to_vec(),
            blocks: grams,
            duals: duals[..self.target.len()].to_vec(),
        }
    }
}
