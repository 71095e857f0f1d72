//! A matrix as a table, for the methods that fill a whole row at once.

use super::Prediction;
use crate::impute::entries::Entries;
use std::sync::OnceLock;

/// The observed cells of one row.
pub struct Row {
    /// Their columns, in ascending order.
    pub columns: Vec<usize>,
    pub values: Vec<f64>,
}

/// The rows of a matrix, each with its predictions once they have been computed.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Table {
    entries: Entries,
    column_axis: usize,
    #[serde(with = "crate::impute::saving::caches")]
    predictions: Vec<OnceLock<Vec<Prediction>>>,
}

impl Table {
    pub fn new(entries: Entries, column_axis: usize) -> Self {
        Self {
            predictions: vec![OnceLock::new(); entries.lengths[1 - column_axis]],
            entries,
            column_axis,
        }
    }

    pub fn row_count(&self) -> usize {
        self.predictions.len()
    }

    pub fn column_count(&self) -> usize {
        self.entries.lengths[self.column_axis]
    }

    pub fn get_row(&self, number: usize) -> Row {
        let entries = &self.entries.slices[1 - self.column_axis][number];
        let columns = entries
            .iter()
            .map(|&entry| self.entries.index(entry as usize)[self.column_axis] as usize)
            .collect();
        Row { columns, values: self.entries.gather_values(entries) }
    }

    /// Returns at most `count` evenly spaced rows.
    pub fn sample_rows(&self, count: usize) -> Vec<Row> {
        let count = count.clamp(1, self.row_count());
        (0..count).map(|number| self.get_row(number * self.row_count() / count)).collect()
    }

    /// Returns the prediction at `index`. `predict_row` gives one for each column, and must not
    /// wait for other threads.
    pub fn predict(
        &self,
        index: &[u32],
        predict_row: impl FnOnce(&Row) -> Vec<Prediction>,
    ) -> Prediction {
        let row = index[1 - self.column_axis] as usize;
        self.predictions[row].get_or_init(|| predict_row(&self.get_row(row)))
            [index[self.column_axis] as usize]
    }
}
