//! Vectors that S(x) is to have in its kernel, and the linear equations on x that follow.

use super::program::FloatProgram;
use crate::exact::linear::solve_combination;
use crate::exact::number::{rational_to_real, reduce_fraction, split_primitive_part};
use crate::model::{Monomial, Polynomial, Rational, combine_polynomials};
use crate::{Control, Error, Result};
use itertools::{Itertools, izip};
use num_traits::{One, Signed};
use soscert_linalg::Real;
use soscert_verifier::format::{Integer, SparseVector};
use soscert_verifier::sdp::{Program, transpose_columns};
use std::collections::BTreeMap;

/// Rows that are blocks by themselves, and multiples of one affine function of x. Each has its
/// multiple.
pub type ParallelRows = Vec<(usize, Rational)>;

#[derive(Default)]
pub struct Kernel {
    /// The vectors, each with a pivot at which the others are 0. The pivots ascend.
    pub vectors: Vec<(usize, SparseVector)>,
    /// For each equation, the row of S(x) and the index of the vector whose product must be 0.
    pub equations: Vec<(usize, usize)>,
    /// For each Fᵢ, its products with the vectors, as a linear form with a variable for each
    /// equation.
    pub products: Vec<Polynomial>,
    /// The rows that must be 0 since some of their multiples are positive and some negative, as
    /// when an equation is written as two inequalities, or since they are 0 for every x.
    pub opposite_rows: Vec<ParallelRows>,
}

impl Kernel {
    /// Returns the kernel that `vectors` span. Each must have a row that no other has, or it is
    /// left out.
    pub fn new(program: &Program, vectors: Vec<SparseVector>, control: &Control) -> Result<Self> {
        let counts = vectors.iter().flatten().map(|entry| entry.0).counts();
        let add_pivot = |vector: SparseVector| {
            let private = vector.iter().filter(|entry| counts[&entry.0] == 1);
            Some((private.max_by_key(|entry| entry.1.0.abs())?.0, vector))
        };
        let vectors =
            vectors.into_iter().filter_map(add_pivot).sorted_by_key(|v| v.0).collect_vec();
        let rows = transpose_columns("the kernel", program.side, vectors.iter().map(|v| &v.1[..]));
        let (rows, budget) = (rows.map_err(Error::from_internal)?, control.create_budget());
        let (mut indices, mut equations) = (BTreeMap::new(), Vec::new());
        let mut products = Vec::new();
        for matrix in &program.matrices {
            let product = matrix.multiply(&rows, &budget).map_err(Error::from_internal)?;
            let terms = product.into_iter().map(|(position, numerator)| {
                let index = *indices.entry(position).or_insert_with(|| {
                    equations.push(position);
                    equations.len() - 1
                });
                (Monomial::new([index]), numerator)
            });
            products.push(Polynomial::from_numerators(terms, matrix.denominator.clone()));
        }
        Ok(Self { vectors, equations, products, opposite_rows: Vec::new() })
    }

    /// Returns the kernel that the diagonal blocks of `program` show. `floats` is that program.
    pub fn from_opposite_rows<T: Real>(
        program: &Program,
        floats: &FloatProgram<T>,
        control: &Control,
    ) -> Result<Self> {
        let singletons = floats.partition.blocks.iter().filter(|rows| rows.len() == 1);
        let mut functions: BTreeMap<usize, Vec<_>> =
            singletons.map(|rows| (rows[0], Vec::new())).collect();
        for (index, matrix) in program.matrices.iter().enumerate() {
            for ((row, _), numerator) in &matrix.entries {
                if let Some(function) = functions.get_mut(row) {
                    function.push((
                        index,
                        reduce_fraction(numerator.clone(), matrix.denominator.clone()),
                    ));
                }
            }
        }
        let mut classes = BTreeMap::<_, ParallelRows>::new();
        for (row, function) in functions {
            let (indices, values): (Vec<usize>, Vec<_>) = function.into_iter().unzip();
            let (mut integers, mut multiple) = split_primitive_part(&values);
            if integers.first().is_some_and(Signed::is_negative) {
                integers.iter_mut().for_each(|integer| *integer = -&*integer);
                multiple = -multiple;
            }
            classes.entry((indices, integers)).or_default().push((row, multiple));
        }
        classes.retain(|(indices, _), rows| {
            indices.is_empty() || !rows.iter().map(|row| row.1.is_positive()).all_equal()
        });
        if classes.is_empty() {
            return Ok(Self::default());
        }
        let rows = classes.values().flatten().map(|&(row, _)| vec![(row, Integer(One::one()))]);
        let kernel = Self::new(program, rows.collect(), control)?;
        Ok(Self { opposite_rows: classes.into_values().collect(), ..kernel })
    }

    pub fn is_pivot(&self, row: usize) -> bool {
        self.vectors.binary_search_by_key(&row, |vector| vector.0).is_ok()
    }

    /// Returns a point near `point` at which the equations hold exactly, if there is one.
    pub fn correct_point(
        &self,
        point: Vec<Rational>,
        control: &Control,
    ) -> Result<Option<Vec<Rational>>> {
        let Some((constant, columns)) = self.products.split_first() else { return Ok(Some(point)) };
        let residual = constant - &combine_polynomials(&point, columns);
        if residual.is_zero() {
            return Ok(Some(point));
        }
        let corrections = solve_combination(&residual, columns, control)?;
        Ok(corrections.map(|changes| izip!(point, changes).map(|(x, change)| x + change).collect()))
    }

    /// Makes the entries of `dual` in the opposite rows positive, and keeps the sum of their
    /// products with the multiples.
    pub fn balance_opposite_rows<T: Real>(&self, floats: &FloatProgram<T>, dual: &mut [T]) {
        let largest = dual.iter().map(|value| value.to_double().abs()).fold(f64::EPSILON, f64::max);
        for rows in &self.opposite_rows {
            let get_entry = |(row, multiple): &(usize, Rational)| {
                (floats.partition.get_index(*row, *row), rational_to_real::<T>(multiple))
            };
            let entries = rows.iter().map(get_entry).collect_vec();
            let sum = T::add_all(entries.iter().map(|&(index, multiple)| multiple * dual[index]));
            entries.iter().for_each(|&(index, _)| dual[index] = T::from(largest));
            let excess = sum - T::from(largest) * T::add_all(entries.iter().map(|entry| entry.1));
            if let Some((index, multiple)) =
                entries.into_iter().find(|entry| entry.1 * excess > T::ZERO)
            {
                dual[index] += excess / multiple;
            }
        }
    }
}
