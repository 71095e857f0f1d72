//! Lists of positions, in the terms of a data file.

use super::number::parse_index;
use super::table::{Grid, Row, spelling};
use super::{Axis, Dataset, Source, array};
use crate::Result;
use itertools::Itertools;
use std::collections::HashMap;

impl Dataset {
    /// Reads a list of positions, written as in the data. A header and further columns are passed
    /// over.
    pub fn read_positions(&self, source: &Source) -> Result<Vec<Vec<usize>>> {
        if array::is_array(source) {
            return Err(
                source.build_error("positions must be a text table; numpy.savetxt writes one")
            );
        }
        let grid = Grid::new(source, &source.decode_text()?)?;
        let find_named_columns = |row: Row| {
            let column = |axis: &Axis| {
                row.cells().position(|cell| {
                    !cell.is_empty()
                        && spelling::compute_key(spelling::unescape_label(cell))
                            == spelling::compute_key(&axis.name)
                })
            };
            self.axes
                .iter()
                .map(column)
                .collect::<Option<Vec<usize>>>()
                .filter(|columns| columns.iter().all_unique())
        };
        let columns = grid
            .rows()
            .take(10)
            .find_map(find_named_columns)
            .unwrap_or_else(|| (0..self.axes.len()).collect());
        let exact: Vec<HashMap<&str, usize>> = self
            .axes
            .iter()
            .map(|axis| axis.labels.iter().flatten().map(String::as_str).zip(0..).collect())
            .collect();
        let normalised: Vec<HashMap<_, usize>> = exact
            .iter()
            .map(|labels| {
                labels.iter().map(|(label, &index)| (spelling::compute_key(label), index)).collect()
            })
            .collect();
        let find = |axis: usize, cell: &str| match &self.axes[axis].labels {
            Some(_) => exact[axis]
                .get(spelling::unescape_label(cell))
                .or_else(|| {
                    normalised[axis].get(&spelling::compute_key(spelling::unescape_label(cell)))
                })
                .copied(),
            None => parse_index(cell)?
                .checked_sub(self.base)
                .filter(|&index| index < self.axes[axis].length),
        };
        let mut positions = Vec::new();
        for row in grid.rows() {
            let found =
                (0..self.axes.len()).map(|axis| find(axis, row.cell(columns[axis]))).collect_vec();
            match found.iter().position(Option::is_none) {
                None => positions.push(
                    self.kept_axes
                        .iter()
                        .filter_map(|&axis| found[axis])
                        .pad_using(3, |_| 0)
                        .collect(),
                ),
                Some(_) if row.has_comment_prefix() => {}
                Some(_)
                    if positions.is_empty()
                        && found.iter().all(Option::is_none)
                        && row.count_numbers() == 0 => {}
                Some(axis) => {
                    return Err(source.build_line_error(
                        row.line,
                        format!(
                            "{:?} is not a slice of the {} axis of the data",
                            row.cell(columns[axis]),
                            soscert_verifier::format_ordinal(axis)
                        ),
                    ));
                }
            }
        }
        if positions.is_empty() {
            Err(source.build_error("there are no positions"))
        } else {
            Ok(positions)
        }
    }
}
