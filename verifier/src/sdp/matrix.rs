//! Sparse symmetric matrices in exact arithmetic.

use crate::cost::Work;
use crate::definite::is_definite;
use crate::exact::{Rational, count_words};
use crate::format::{Integer, Number};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use std::collections::BTreeMap;

/// The steps that one entry of a dense block is charged before it is allocated.
const DENSE_ENTRY_STEPS: usize = 100;

/// A row, and a column that is at most that.
pub type Position = (usize, usize);

/// A symmetric matrix, as the nonzero numerators of its lower triangle.
#[derive(Clone, Debug)]
pub struct SparseMatrix {
    /// The numerators, in ascending order of position.
    pub entries: Vec<(Position, BigInt)>,
    /// Their positive common denominator.
    pub denominator: BigInt,
}

/// Returns the length of the longest of `numbers`.
pub(super) fn count_max_words<'a>(numbers: impl IntoIterator<Item = &'a BigInt>) -> usize {
    numbers.into_iter().map(count_words).max().unwrap_or(0)
}

/// Returns `value` times the number of entries that `position` stands for.
pub(super) fn count_mirror_image((row, column): Position, value: BigInt) -> BigInt {
    if row == column { value } else { value << 1u8 }
}

/// Returns the connected components of the graph with these `edges` on the nodes below
/// `node_count`. Each is in ascending order.
pub fn find_components(
    node_count: usize,
    edges: impl Iterator<Item = Position>,
) -> Vec<Vec<usize>> {
    let mut parents: Vec<usize> = (0..node_count).collect();
    let find_root = |parents: &mut [usize], mut node: usize| {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    };
    for (first, second) in edges {
        let (first, second) = (find_root(&mut parents, first), find_root(&mut parents, second));
        parents[first.max(second)] = first.min(second);
    }
    let mut components = vec![Vec::new(); node_count];
    (0..node_count).for_each(|node| components[find_root(&mut parents, node)].push(node));
    components.retain(|component| !component.is_empty());
    components
}

/// Rule S3 for the `columns` of the matrix `name`. Returns the nonzero entries of its `row_count`
/// rows.
pub fn transpose_columns<'a>(
    name: &str,
    row_count: usize,
    columns: impl Iterator<Item = &'a [(usize, Integer)]>,
) -> Checked<Vec<Vec<(usize, &'a Integer)>>> {
    let mut rows = vec![Vec::new(); row_count];
    for (index, column) in columns.enumerate() {
        let is_valid = column.iter().all(|(row, value)| *row < row_count && !value.0.is_zero());
        require!(
            "S3",
            is_valid && column.is_sorted_by(|a, b| a.0 < b.0),
            "column {index} of {name} should have nonzero values in rows that ascend below {row_count}"
        );
        column.iter().for_each(|(row, value)| rows[*row].push((index, value)));
    }
    Ok(rows)
}

/// Charges the addition of `value` times `row` to a matrix that has `stored_count` entries.
/// `max_words` is the length of the longest product that it has had.
fn charge_row(
    row: &[(usize, &Integer)],
    value: &BigInt,
    (stored_count, max_words): (usize, &mut usize),
    budget: &Budget,
) -> Checked {
    if row.is_empty() {
        return Ok(());
    }
    let words = count_words(value) + count_max_words(row.iter().map(|entry| &entry.1.0));
    *max_words = words.max(*max_words);
    budget.charge(Work::Numerators { count: stored_count + row.len(), words: *max_words })?;
    budget.charge(Work::SparseProducts { count: row.len(), words })
}

impl SparseMatrix {
    /// Converts the `entries` of a statement that has passed rule S1.
    pub fn new(entries: &[(usize, usize, Number)], budget: &Budget) -> Checked<Self> {
        let values: Vec<Rational> = entries.iter().map(|(_, _, value)| value.0.clone()).collect();
        let (numerators, denominator) = budget.over_common_denominator(&values)?;
        budget.charge_memory(numerators.iter().map(count_words).sum())?;
        let positions = entries.iter().map(|&(row, column, _)| (row, column));
        Ok(Self { entries: positions.zip(numerators).collect(), denominator })
    }

    pub(super) fn from_sums(sums: BTreeMap<Position, BigInt>, denominator: BigInt) -> Self {
        Self { entries: sums.into_iter().filter(|(_, sum)| !sum.is_zero()).collect(), denominator }
    }

    /// Returns the length of its longest numerator.
    pub(super) fn count_words(&self) -> usize {
        count_max_words(self.entries.iter().map(|(_, value)| value))
    }

    /// Returns the square of the Frobenius norm of the numerators.
    pub(super) fn square_numerators(&self) -> BigInt {
        self.entries
            .iter()
            .map(|(position, value)| count_mirror_image(*position, value * value))
            .sum()
    }

    /// Returns the sum of `terms`, each of which is a coefficient and a matrix.
    pub(super) fn combine(terms: &[(Rational, &Self)], budget: &Budget) -> Checked<Self> {
        let divide = |(coefficient, matrix): &(Rational, &Self)| {
            Rational::new_raw(
                coefficient.numer().clone(),
                coefficient.denom() * &matrix.denominator,
            )
        };
        let (multiples, denominator) =
            budget.over_common_denominator(&terms.iter().map(divide).collect::<Vec<_>>())?;
        let mut sums = BTreeMap::<_, BigInt>::new();
        for (multiple, (_, matrix)) in multiples.iter().zip(terms) {
            let words = count_words(multiple) + matrix.count_words();
            budget.charge(Work::SparseProducts { count: matrix.entries.len(), words })?;
            budget.charge_memory(matrix.entries.len().saturating_mul(words))?;
            for (position, value) in &matrix.entries {
                *sums.entry(*position).or_default() += multiple * value;
            }
        }
        Ok(Self::from_sums(sums, denominator))
    }

    /// Returns the nonzero numerators of FV, where F is this matrix and `rows` has the nonzero
    /// entries of each row of V.
    ///
    /// # Errors
    /// It declines if the work exceeds `budget`.
    pub fn multiply(
        &self,
        rows: &[Vec<(usize, &Integer)>],
        budget: &Budget,
    ) -> Checked<BTreeMap<(usize, usize), BigInt>> {
        let mut product = BTreeMap::<_, BigInt>::new();
        let mut max_words = 0;
        for &((row, column), ref value) in &self.entries {
            for (i, j) in
                [(row, column)].into_iter().chain((row != column).then_some((column, row)))
            {
                charge_row(&rows[j], value, (product.len(), &mut max_words), budget)?;
                for &(k, Integer(entry)) in &rows[j] {
                    *product.entry((i, k)).or_default() += value * entry;
                }
            }
        }
        product.retain(|_, value| !value.is_zero());
        Ok(product)
    }

    /// Returns VᵀFV, for the F and V of [`Self::multiply`].
    pub(super) fn restrict(
        &self,
        rows: &[Vec<(usize, &Integer)>],
        budget: &Budget,
    ) -> Checked<Self> {
        let mut sums = BTreeMap::<_, BigInt>::new();
        let mut max_words = 0;
        // FV is formed first, so that a dense F costs no more than its entries times a row of V.
        for ((i, k), value) in self.multiply(rows, budget)? {
            charge_row(&rows[i], &value, (sums.len(), &mut max_words), budget)?;
            for &(l, Integer(entry)) in rows[i].iter().filter(|&&(l, _)| l >= k) {
                *sums.entry((l, k)).or_default() += &value * entry;
            }
        }
        let restricted = Self::from_sums(sums, self.denominator.clone());
        budget.charge_memory(restricted.entries.len() * (restricted.count_words() + 4))?;
        Ok(restricted)
    }

    /// Returns the first row of a connected component on which this matrix, of this `side`, is
    /// neither shown to be positive definite nor is the 1×1 matrix 0.
    pub(super) fn find_indefinite_row(
        &self,
        side: usize,
        budget: &Budget,
    ) -> Checked<Option<usize>> {
        let components = find_components(side, self.entries.iter().map(|(position, _)| *position));
        let get_row = |row: usize| {
            let find = |row| self.entries.partition_point(|(position, _)| position.0 < row);
            &self.entries[find(row)..find(row + 1)]
        };
        for component in components {
            let is_accepted = match component[..] {
                [row] => get_row(row).iter().all(|(_, value)| value.is_positive()),
                _ => {
                    budget.check_cell_count(
                        "a dense block, in fours",
                        &[component.len(), component.len().div_ceil(8)],
                    )?;
                    let rows: Vec<_> = component.iter().map(|&row| get_row(row)).collect();
                    is_definite(&equilibrate(&component, &rows, budget)?, budget)?
                }
            };
            if !is_accepted {
                return Ok(Some(component[0]));
            }
        }
        Ok(None)
    }
}

/// Returns the dense lower triangle of the `rows` of a `component`, with each row and its column
/// multiplied by a power of 2 so that the diagonal entries are of one size.
fn equilibrate(
    component: &[usize],
    rows: &[&[(Position, BigInt)]],
    budget: &Budget,
) -> Checked<Vec<Vec<BigInt>>> {
    let count_bits =
        |row: &&[(Position, BigInt)]| row.last().map_or(0, |(_, value)| value.bits() / 2);
    let bits: Vec<u64> = rows.iter().map(count_bits).collect();
    let max_bits = bits.iter().copied().max().unwrap_or(0);
    budget.charge_steps(&[rows.len(), rows.len(), DENSE_ENTRY_STEPS])?;
    let words = usize::try_from(max_bits / 128 + 1).unwrap_or(usize::MAX);
    budget.charge(Work::Numerators { count: rows.iter().map(|row| row.len()).sum(), words })?;
    let expand_row = |(i, row): (usize, &&[(Position, BigInt)])| {
        let mut dense = vec![BigInt::ZERO; i + 1];
        for ((_, column), value) in *row {
            let j = component.partition_point(|other| other < column);
            dense[j] = value << (2 * max_bits - bits[i] - bits[j]);
        }
        dense
    };
    Ok(rows.iter().enumerate().map(expand_row).collect())
}
