//! The observed values of a fill.

use crate::model::to_float;
use soscert_verifier::format::Entry;

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Observed {
    /// The positions, concatenated in ascending order.
    positions: Vec<usize>,
    values: Vec<f64>,
}

impl Observed {
    pub fn new(entries: &[Entry]) -> Self {
        let positions = entries.iter().flat_map(|entry| &entry.position).copied().collect();
        Self { positions, values: entries.iter().map(|entry| to_float(&entry.value)).collect() }
    }

    pub fn get_value(&self, position: &[usize]) -> Option<f64> {
        let mut range = 0..self.values.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match self.positions[middle * position.len()..][..position.len()].cmp(position) {
                std::cmp::Ordering::Less => range.start = middle + 1,
                std::cmp::Ordering::Equal => return Some(self.values[middle]),
                std::cmp::Ordering::Greater => range.end = middle,
            }
        }
        None
    }
}
