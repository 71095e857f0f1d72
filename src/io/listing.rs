//! What every reader produces: entries on any number of axes, and an account of how they were read.

use super::Source;
use super::limits::MAX_LENGTH;
use crate::model::Rational;
use crate::{Result, Setting};
use itertools::Itertools;
use soscert_verifier::format_ordinal;

pub use soscert_verifier::format::Axis;

/// Returns an axis with no name and no labels.
pub(super) fn build_plain_axis(length: usize) -> Axis {
    Axis { name: String::new(), length, labels: None }
}

/// A description of how a file was interpreted, for the user to check.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Reading {
    /// What the file was taken to be, and where its values are.
    pub format: String,
    /// For a table, the part of it that became each axis.
    pub axes: Vec<String>,
    /// The columns that were left out.
    pub ignored: Vec<String>,
    /// Each set of spellings that became one label.
    pub merged: Vec<Vec<String>>,
    /// Each set of labels that differ only in case, spacing or the spelling of a number, and were
    /// kept apart.
    pub alike: Vec<Vec<String>>,
}

/// The arrangement of a wide table, in which its fill is written again.
#[derive(Clone, Debug)]
pub struct WideLayout {
    pub header: Vec<Vec<String>>,
    /// For each column, the end of the position of its values, or `None` if it holds text.
    pub columns: Vec<Option<Vec<usize>>>,
    pub rows: Vec<WideRow>,
}

#[derive(Clone, Debug)]
pub struct WideRow {
    /// The start of the position of its values.
    pub position: Vec<usize>,
    /// Its cells in the columns that hold text.
    pub texts: Vec<String>,
}

/// Entries as a reader finds them. An axis of length 0 has its length yet to be found.
pub struct Listing {
    pub axes: Vec<Axis>,
    pub value_name: String,
    pub reading: Reading,
    /// The first index, if the format fixes it.
    pub base: Option<usize>,
    /// Whether the file has a cell for every position, so that one which is not listed here is
    /// missing.
    pub is_dense: bool,
    pub layout: Option<WideLayout>,
    /// For each axis, the index of each entry.
    pub positions: Vec<Vec<usize>>,
    /// `None` is a value that is marked as missing.
    pub values: Vec<Option<Rational>>,
    /// The line of each entry, or 0 in a binary file.
    pub lines: Vec<usize>,
}

impl Listing {
    /// No entries yet, on axes that have no names.
    pub fn with_shape(format: &str, shape: &[usize], base: usize) -> Self {
        Self {
            axes: shape.iter().map(|&length| build_plain_axis(length)).collect(),
            value_name: String::new(),
            reading: Reading { format: format.into(), ..Reading::default() },
            base: Some(base),
            is_dense: false,
            layout: None,
            positions: vec![Vec::new(); shape.len()],
            values: Vec::new(),
            lines: Vec::new(),
        }
    }

    pub fn push(&mut self, position: &[usize], value: Option<Rational>, line: usize) {
        self.positions.iter_mut().zip(position).for_each(|(column, &index)| column.push(index));
        self.values.push(value);
        self.lines.push(line);
    }

    pub fn get_position(&self, entry: usize) -> impl Iterator<Item = usize> {
        self.positions.iter().map(move |column| column[entry])
    }

    /// Fails if a position is listed twice, in a format whose other readers would add the two
    /// values.
    pub fn reject_duplicates(&self, source: &Source, advice: &str) -> Result<()> {
        let order = (0..self.values.len())
            .sorted_by(|&first, &second| self.get_position(first).cmp(self.get_position(second)));
        let repeat = order
            .tuple_windows()
            .find(|&(first, second)| self.get_position(first).eq(self.get_position(second)));
        repeat.map_or(Ok(()), |(_, second)| {
            let position = self.get_position(second).join(", ");
            let cause = format!("the position ({position}) is stored twice, and SciPy would add the values; {advice}");
            Err(source.build_line_error(self.lines[second], cause))
        })
    }

    /// Makes the indices count from 0 and resolves the lengths of the axes. Returns the base that
    /// the file used.
    pub fn resolve_shape(&mut self, source: &Source, shape: Option<&[usize]>) -> Result<usize> {
        let base =
            self.base.unwrap_or_else(|| usize::from(!self.positions.iter().flatten().contains(&0)));
        if let Some(shape) = shape {
            let differs = |(axis, &length): (&Axis, &usize)| {
                length == 0 || (axis.length != 0 && axis.length != length)
            };
            if shape.len() != self.axes.len() || self.axes.iter().zip(shape).any(differs) {
                let found = match self.axes.iter().all(|axis| axis.length > 0) {
                    true => self.axes.iter().map(|axis| axis.length).join(","),
                    false => format!("{} axes", self.axes.len()),
                };
                return Err(source.build_error(format!(
                    "the given shape is {}, but the data have {found}",
                    shape.iter().join(",")
                )));
            }
            self.axes.iter_mut().zip(shape).for_each(|(axis, &length)| axis.length = length);
        }
        for (axis_index, (axis, column)) in
            self.axes.iter_mut().zip(&mut self.positions).enumerate()
        {
            let is_length_inferred = axis.length == 0;
            if is_length_inferred {
                axis.length = (column.iter().max().unwrap_or(&0).saturating_add(1))
                    .saturating_sub(base)
                    .min(MAX_LENGTH + 1);
            }
            let name = format_ordinal(axis_index);
            let length = axis.length;
            if length > MAX_LENGTH + 1 {
                return Err(source.build_error(format!(
                    "the {name} axis has length {length}, past the limit of {MAX_LENGTH}"
                )));
            }
            if let Some(entry) =
                column.iter().position(|&index| index < base || index - base >= length)
            {
                let index = column[entry];
                let line = self.lines[entry];
                return Err(match is_length_inferred {
                    true => source
                        .build_line_error(line, format!("the index {index} is past the limit of {MAX_LENGTH}"))
                        .with_remedy("if the positions are labels", &[(Setting::Labels, "")]),
                    false => source.build_line_error(
                        line,
                        format!("the index {index} lies outside the {name} axis, which has length {length} and counts from {base}"),
                    ),
                });
            }
            column.iter_mut().for_each(|index| *index -= base);
        }
        Ok(base)
    }
}
