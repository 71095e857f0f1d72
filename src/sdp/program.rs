//! A program in floating point, split into the blocks that its entries connect.
//!
//! A matrix with those blocks is a vector: their lower triangles in turn, row after row.

use crate::exact::number::rational_to_real;
use crate::model::Rational;
use crate::solve::iter_lower_triangle;
use itertools::izip;
use soscert_linalg::{Real, view_mut};
use soscert_verifier::sdp::{Program, SparseMatrix, find_components};

/// An entry of a lower triangle.
#[derive(Clone, Copy)]
pub struct Entry<T> {
    pub row: usize,
    pub column: usize,
    /// Its index in the vector of a matrix.
    pub index: usize,
    pub value: T,
}

impl<T: Real> Entry<T> {
    pub fn is_diagonal(&self) -> bool {
        self.row == self.column
    }

    /// Returns its coefficient in an inner product, which counts its mirror image.
    pub fn get_weight(&self) -> T {
        if self.is_diagonal() { self.value } else { self.value + self.value }
    }
}

/// A partition of rows into blocks.
#[derive(Clone)]
pub struct Partition {
    /// The rows of each block, in ascending order.
    pub blocks: Vec<Vec<usize>>,
    /// For each row, its block and its index there.
    pub locations: Vec<(usize, usize)>,
    /// The index of each block's first entry, and then the number of all entries.
    starts: Vec<usize>,
}

impl Partition {
    /// Returns the partition of the rows below `side`, or of some of them, into `blocks`.
    pub fn new(side: usize, blocks: Vec<Vec<usize>>) -> Self {
        let (mut locations, mut starts) = (vec![(0, 0); side], vec![0]);
        for (block, rows) in blocks.iter().enumerate() {
            izip!(0.., rows).for_each(|(index, &row)| locations[row] = (block, index));
            starts.push(starts[block] + rows.len() * (rows.len() + 1) / 2);
        }
        Self { blocks, locations, starts }
    }

    pub fn count_entries(&self) -> usize {
        self.starts[self.blocks.len()]
    }

    /// Returns the index of the entry in `row` and `column`, which are in one block and descend.
    pub fn get_index(&self, row: usize, column: usize) -> usize {
        let ((block, i), (_, j)) = (self.locations[row], self.locations[column]);
        self.starts[block] + i * (i + 1) / 2 + j
    }

    /// Returns the row and the column of each entry.
    pub fn iter_positions(&self) -> impl Iterator<Item = (usize, usize)> {
        self.blocks
            .iter()
            .flat_map(|rows| iter_lower_triangle(rows.len()).map(|(i, j)| (rows[i], rows[j])))
    }

    /// Returns the side and the triangle of each block of `matrix`.
    pub fn iter_triangles<'a, T>(&self, matrix: &'a [T]) -> impl Iterator<Item = (usize, &'a [T])> {
        izip!(&self.blocks, self.starts.array_windows())
            .map(|(rows, &[start, end])| (rows.len(), &matrix[start..end]))
    }

    /// Replaces `matrix` by its Cholesky factor, if it is positive definite.
    pub fn factor<T: Real>(&self, matrix: &mut [T]) -> Option<()> {
        let mut square = Vec::new();
        for (rows, &start) in izip!(&self.blocks, &self.starts) {
            let (side, triangle) = (rows.len(), &mut matrix[start..]);
            square.resize(side * side, T::ZERO);
            izip!(iter_lower_triangle(side), &*triangle)
                .for_each(|((i, j), &x)| square[i + j * side] = x);
            T::factor(view_mut(&mut square, side))?;
            izip!(iter_lower_triangle(side), triangle)
                .for_each(|((i, j), x)| *x = square[i + j * side]);
        }
        Some(())
    }
}

#[derive(Clone)]
pub struct FloatProgram<T = f64> {
    pub partition: Partition,
    pub objective: Vec<T>,
    /// F₀, F₁, ….
    pub matrices: Vec<Vec<Entry<T>>>,
}

pub fn compute_inner_product<T: Real>(sparse: &[Entry<T>], matrix: &[T]) -> T {
    T::add_all(sparse.iter().map(|entry| entry.get_weight() * matrix[entry.index]))
}

pub fn compute_norm<T: Real>(matrix: &[Entry<T>]) -> f64 {
    matrix.iter().map(|entry| (entry.get_weight() * entry.value).to_double()).sum::<f64>().sqrt()
}

/// Adds `scale · sparse` to `matrix`.
pub fn add_matrix<T: Real>(matrix: &mut [T], scale: T, sparse: &[Entry<T>]) {
    sparse.iter().for_each(|entry| matrix[entry.index] += scale * entry.value);
}

impl<T: Real> FloatProgram<T> {
    pub fn new(program: &Program) -> Self {
        let positions = program.matrices.iter().flat_map(|m| &m.entries).map(|entry| entry.0);
        let partition = Partition::new(program.side, find_components(program.side, positions));
        let convert = |SparseMatrix { entries, denominator }: &SparseMatrix| {
            let entries = entries.iter().map(|&((row, column), ref numerator)| {
                let value =
                    rational_to_real(&Rational::new_raw(numerator.clone(), denominator.clone()));
                Entry { row, column, index: partition.get_index(row, column), value }
            });
            entries.collect()
        };
        let matrices = program.matrices.iter().map(convert).collect();
        Self {
            partition,
            objective: program.objective.iter().map(rational_to_real).collect(),
            matrices,
        }
    }

    pub fn side(&self) -> usize {
        self.partition.locations.len()
    }

    pub fn build_zero(&self) -> Vec<T> {
        vec![T::ZERO; self.partition.count_entries()]
    }

    /// Whether the squares of its numbers are within the range of doubles.
    pub fn is_in_range(&self) -> bool {
        let values = self.matrices.iter().flatten().map(|entry| &entry.value);
        values.chain(&self.objective).all(|value| value.to_double().powi(2).is_finite())
    }

    /// Returns about the number of multiplications in a step of the interior-point method.
    pub fn estimate_step_work(&self) -> f64 {
        /// A step makes about this many products of blocks.
        const PRODUCT_COUNT: f64 = 12.0;
        let equations = self.objective.len() as f64;
        let cubes: f64 = self.partition.blocks.iter().map(|rows| (rows.len() as f64).powi(3)).sum();
        let entries = self.matrices[1..].iter().map(Vec::len).sum::<usize>() as f64;
        equations.powi(3) / 6.0 + PRODUCT_COUNT * cubes + equations * entries
    }

    fn build_diagonal_entry(&self, row: usize, value: T) -> Entry<T> {
        Entry { row, column: row, index: self.partition.get_index(row, row), value }
    }

    /// Returns the program with the equation trace(Y) = 1 added.
    pub fn with_unit_trace(mut self) -> Self {
        let one = T::from(1.0);
        self.matrices
            .push((0..self.side()).map(|row| self.build_diagonal_entry(row, one)).collect());
        self.objective.push(one);
        self
    }

    /// Returns the program with the constraint trace(Σ xᵢFᵢ) ≤ 1 added, as a last block.
    pub fn with_bounded_trace(mut self) -> Self {
        let row = self.side();
        self.partition.blocks.push(vec![row]);
        self.partition = Partition::new(row + 1, self.partition.blocks);
        for index in 0..self.matrices.len() {
            let diagonal = self.matrices[index].iter().filter(|entry| entry.is_diagonal());
            let trace =
                if index == 0 { T::from(1.0) } else { T::add_all(diagonal.map(|e| e.value)) };
            let entry = self.build_diagonal_entry(row, -trace);
            self.matrices[index].push(entry);
        }
        self
    }
}
