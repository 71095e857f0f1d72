//! The slices of a tensor that a page shows.

use super::picture::{Scale, render_figure};
use crate::report::fill::Names;
use html_escape::encode_safe as escape;
use itertools::{Itertools, iproduct};
use soscert_verifier::format::TensorStatement;
use soscert_verifier::identifiability::cell_to_position;

/// How much of a tensor a page shows.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Up to this many entries, each is drawn as an SVG square with a tooltip.
    pub max_squares: usize,
    /// The maximum number of rows or columns of a picture. A longer axis is sampled at evenly
    /// spaced indices.
    pub max_side: usize,
    /// The maximum number of pictures. Beyond it, evenly spaced slices are shown.
    pub max_pictures: usize,
}

impl Extent {
    /// For a page about one certificate, which then takes a few megabytes at most.
    pub const FULL: Self = Self { max_squares: 20_000, max_side: 2048, max_pictures: 512 };
    /// For one of many claims on a page, which then takes a few hundred kilobytes at most.
    pub const BRIEF: Self = Self { max_squares: 600, max_side: 160, max_pictures: 6 };
}

/// Squares are drawn only up to this axis length, beyond which they are too small to point at.
pub const MAX_SQUARES_PER_AXIS: usize = 60;
/// The maximum number of pixels of one set of pictures.
const MAX_PIXELS: usize = 8_000_000;

/// One of `count` evenly spaced indices below `length`.
fn get_spaced_index(number: usize, count: usize, length: usize) -> usize {
    (number as u128 * length as u128 / count as u128) as usize
}

/// The two longest axes span a picture, and each combination of the others gets one.
pub struct Slices<'a> {
    statement: &'a TensorStatement,
    pub names: &'a Names<'a>,
    /// The axes of the rows and of the columns.
    axes: [usize; 2],
    slice_axes: Vec<usize>,
    /// The rows and the columns of a picture.
    size: [usize; 2],
    /// The number of slices that there are, and that are shown.
    total_count: usize,
    count: usize,
    pub has_squares: bool,
}

impl<'a> Slices<'a> {
    pub fn new(statement: &'a TensorStatement, names: &'a Names<'a>, extent: Extent) -> Self {
        let shape = &statement.shape;
        let longest =
            (0..shape.len()).sorted_by_key(|&axis| std::cmp::Reverse(shape[axis])).collect_vec();
        let axes = [longest[0].min(longest[1]), longest[0].max(longest[1])];
        let slice_axes = longest[2..].to_vec();
        let size = axes.map(|axis| shape[axis].min(extent.max_side));
        let total_count =
            slice_axes.iter().fold(1, |count: usize, &axis| count.saturating_mul(shape[axis]));
        let count = total_count.min(extent.max_pictures).min(MAX_PIXELS / (size[0] * size[1]));
        let has_squares = size[0] * size[1] * count <= extent.max_squares
            && size[0].max(size[1]) <= MAX_SQUARES_PER_AXIS;
        Self { statement, names, axes, slice_axes, size, total_count, count, has_squares }
    }

    /// Returns the position of a cell of the picture with this `number`.
    fn get_position(&self, number: usize, cell: [usize; 2]) -> Vec<usize> {
        let shape = &self.statement.shape;
        let mut position = vec![0; shape.len()];
        let slice_shape = self.slice_axes.iter().map(|&axis| shape[axis]).collect_vec();
        let slice =
            cell_to_position(&slice_shape, get_spaced_index(number, self.count, self.total_count));
        self.slice_axes.iter().zip(slice).for_each(|(&axis, index)| position[axis] = index);
        for ((axis, index), count) in self.axes.into_iter().zip(cell).zip(self.size) {
            position[axis] = get_spaced_index(index, count, shape[axis]);
        }
        position
    }

    /// Returns the positions that the pictures show.
    pub fn iter_positions(&self) -> impl Iterator<Item = Vec<usize>> {
        iproduct!(0..self.count, 0..self.size[0], 0..self.size[1])
            .map(|(number, row, column)| self.get_position(number, [row, column]))
    }

    pub fn get_observed_value(&self, position: &[usize]) -> Option<f64> {
        let entries = &self.statement.entries;
        let index = entries.binary_search_by_key(&position, |entry| &entry.position).ok()?;
        Some(crate::model::to_float(&entries[index].value))
    }

    /// Renders the picture with this `number`, whose caption ends in `remark`.
    pub fn render_picture(
        &self,
        number: usize,
        scale: &Scale,
        get_value: &(dyn Fn(&[usize]) -> Option<f64> + Sync),
        remark: Option<&str>,
    ) -> String {
        let names = self.names;
        let value = |row, column| get_value(&self.get_position(number, [row, column]));
        let mark = |row, column| {
            let position = self.get_position(number, [row, column]);
            let labels = self.axes.map(|axis| names.format_label(axis, position[axis]));
            (labels.join(", "), self.get_observed_value(&position).is_some())
        };
        let corner = self.get_position(number, [0, 0]);
        let named = self.slice_axes.iter().filter(|&&axis| self.statement.shape[axis] > 1);
        let coordinates = named.map(|&axis| {
            format!("{} = {}", names.format_axis(axis), names.format_label(axis, corner[axis]))
        });
        let picture = match self.has_squares {
            true => scale.render_svg(self.size, value, mark),
            false => scale.render_png(self.size, value),
        };
        render_figure(&picture, &coordinates.chain(remark.map(Into::into)).join(", "))
    }

    pub fn render_pictures(
        &self,
        scale: &Scale,
        get_value: &(dyn Fn(&[usize]) -> Option<f64> + Sync),
    ) -> String {
        (0..self.count).map(|number| self.render_picture(number, scale, get_value, None)).join("")
    }

    /// Says which entries the pictures show, as HTML.
    pub fn describe(&self) -> String {
        let Self { count, size: [rows, columns], .. } = *self;
        let is_whole = count == self.total_count
            && self.size == self.axes.map(|axis| self.statement.shape[axis]);
        let extent = match is_whole {
            true => "Every entry is shown.".into(),
            false => format!(
                "The tensor is too large to show whole: these are {count} evenly spaced slices, \
                 each of {rows}×{columns} entries."
            ),
        };
        let [rows, columns] = self.axes.map(|axis| self.names.format_axis(axis));
        format!("Rows run along {} and columns along {}. {extent}", escape(&rows), escape(&columns))
    }
}
