//! The weighted mean of the most similar rows, which captures clusters and curved relations between
//! columns.

use super::rows::{Row, Table};
use super::{Model, Prediction};
use crate::impute::entries::Entries;
use itertools::{Itertools, izip};

tuning! {
    /// The rows that are averaged for each cell. Their weights fall linearly with their rank.
    neighbour_count: usize = 10,
    /// They are chosen among this many of the nearest rows, of which some lack the cell's column.
    shortlist_size: usize = 64,
    /// The maximum number of cell comparisons for a table. Beyond it, evenly spaced rows are
    /// searched.
    max_comparisons: f64 = 4e9,
    /// A search of fewer rows than this finds no near neighbours, and the method is skipped.
    min_donors: usize = 2000,
    /// The selection of the nearest rows costs as much as this many columns.
    selection_columns: usize = 16,
    /// A distance counts this many more columns at the mean squared difference, so that few common
    /// columns make no match.
    prior_columns: f32 = 0.25,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Neighbours {
    table: Table,
    /// For each column, the scores of the rows that are searched, with NaN in their holes.
    donors: Vec<Vec<f32>>,
}

fn count_donors(entries: &Entries, axis: usize) -> usize {
    let row_count = entries.lengths[1 - axis];
    row_count.min(
        (TUNING.max_comparisons / (entries.len() + TUNING.selection_columns * row_count) as f64)
            as usize,
    )
}

impl Neighbours {
    /// Returns the operations of predicting all rows, with the slices of `axis` as columns, unless
    /// the table is too large.
    pub fn estimate_cost(entries: &Entries, axis: usize) -> Option<f64> {
        let row_count = entries.lengths[1 - axis];
        let donor_count = count_donors(entries, axis);
        let cost =
            (entries.len() + TUNING.selection_columns * row_count) as f64 * donor_count as f64;
        (donor_count >= TUNING.min_donors.min(row_count)).then_some(cost)
    }

    /// Fits standard `scores`, whose columns are the slices of `axis`.
    pub fn fit(scores: Entries, axis: usize) -> Self {
        let donor_count = count_donors(&scores, axis);
        let table = Table::new(scores, axis);
        let rows = table.sample_rows(donor_count);
        let mut donors = vec![vec![f32::NAN; rows.len()]; table.column_count()];
        for (number, row) in rows.iter().enumerate() {
            row.columns
                .iter()
                .zip(&row.values)
                .for_each(|(&column, &value)| donors[column][number] = value as f32);
        }
        Self { table, donors }
    }

    fn predict_row(&self, row: &Row) -> Vec<Prediction> {
        // Two independent standard scores have a mean squared difference of 2.
        let mut squares = vec![2.0 * TUNING.prior_columns; self.donors[0].len()];
        let mut counts = vec![TUNING.prior_columns; squares.len()];
        for (&column, &value) in row.columns.iter().zip(&row.values) {
            for (square, count, donor) in izip!(&mut squares, &mut counts, &self.donors[column]) {
                let difference = donor - value as f32;
                *square += if difference.is_nan() { 0.0 } else { difference * difference };
                *count += if difference.is_nan() { 0.0 } else { 1.0 };
            }
        }
        // The bits of nonnegative floats are in the order of their values.
        let encode = |(number, (square, count)): (usize, (&f32, &f32))| {
            u64::from((square / count).to_bits()) << 32 | number as u64
        };
        let mut nearest = squares.iter().zip(&counts).enumerate().map(encode).collect_vec();
        if nearest.len() > TUNING.shortlist_size {
            nearest.select_nth_unstable(TUNING.shortlist_size);
            nearest.truncate(TUNING.shortlist_size);
        }
        nearest.sort_unstable();
        let predict_cell = |column: &Vec<f32>| {
            let values = nearest
                .iter()
                .map(|&key| f64::from(column[key as u32 as usize]))
                .filter(|value| !value.is_nan());
            let weighted =
                values.zip((1..=TUNING.neighbour_count).rev().map(|weight| weight as f64));
            let (sum, total) = weighted.fold((0.0, 0.0), |(sum, total), (value, weight)| {
                (sum + weight * value, total + weight)
            });
            Prediction { mean: sum / total.max(1.0), variance: None }
        };
        self.donors.iter().map(predict_cell).collect()
    }
}

#[typetag::serde]
impl Model for Neighbours {
    fn predict(&self, index: &[u32]) -> Prediction {
        self.table.predict(index, |row| self.predict_row(row))
    }
}
