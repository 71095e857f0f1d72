//! Whether a table is long or wide.
//!
//! The columns of a long table's positions repeat their texts, and together tell the rows apart.
//! The values of a wide table do neither, and its row labels never repeat.

use super::body::{Body, is_integer, is_monotonic};
use super::long::{are_declared_indices, count_row_number_columns, find_named_value_column};
use crate::io::Layout;
use crate::io::number::{is_missing, parse_index};
use crate::{Error, Result, Setting};
use itertools::Itertools;

/// A table of more columns than this is long only if it shows that it is.
const MAX_LONG_COLUMNS: usize = 8;

/// How many of the last columns have names of one series, such as 2019, 2020, … or V1, V2, …, if
/// there are two.
pub fn count_serial_columns(body: &Body) -> usize {
    let stem = |&column: &usize| {
        let name = body.names[column].trim_start_matches(['-', '+', '.']);
        name.find(|character: char| character.is_ascii_digit()).map(|digit| &name[..digit])
    };
    let last = body.used_columns.last().and_then(stem);
    let count = body
        .used_columns
        .iter()
        .rev()
        .take_while(|column| last.is_some() && stem(column) == last)
        .count();
    if count < 2 { 0 } else { count }
}

/// How many of the first columns only number rows that the next column labels, as after pandas'
/// `reset_index`.
pub fn count_redundant_index_columns(body: &Body) -> usize {
    let count = count_row_number_columns(body);
    let labels = |&column: &usize| {
        body.is_text_column(column)
            || (may_be_label_column(body, column)
                && count_serial_columns(body) + count < body.used_columns.len())
    };
    if body.used_columns.get(count).is_some_and(labels) { count } else { 0 }
}

/// Whether `column` has monotonic integers, which may be labels such as years.
pub fn may_be_label_column(body: &Body, column: usize) -> bool {
    body.rows.len() > 1
        && body.get_cells(column).all(is_integer)
        && is_monotonic(body.get_cells(column))
}

fn build_ambiguity_error(body: &Body) -> Error {
    body.source
        .build_error("this may be a long table, with one entry in each row, or a matrix, with one in each cell")
        .with_remedy("if it is a matrix", &[(Setting::Layout, "wide")])
        .with_remedy("if the last column holds the values", &[(Setting::Layout, "long")])
        .with_remedy("if another does", &[(Setting::Value, "COLUMN")])
}

/// The layout that a table shows.
pub fn detect_layout(body: &Body) -> Result<Layout> {
    if body.header.len() > 1 {
        return Ok(Layout::Wide);
    }
    let columns = &body.used_columns[count_redundant_index_columns(body)..];
    let text_column_count =
        body.count_through_last_text_column().saturating_sub(count_redundant_index_columns(body));
    let [first, .., _] = *columns else {
        return Ok(if body.header.is_empty() { Layout::Wide } else { Layout::Long });
    };
    let has_header = !body.header.is_empty();
    let serial_count = count_serial_columns(body);
    let data_columns = &body.used_columns[count_row_number_columns(body)..];
    let positions = &data_columns[..data_columns.len() - 1];
    if body.options.value.is_some()
        || find_named_value_column(body).is_some()
        || are_declared_indices(body, positions)
    {
        return Ok(Layout::Long);
    }
    if let Some(axes) = body.find_given_axes()? {
        let others = data_columns.iter().filter(|column| !axes.contains(column)).count();
        return match others {
            1 if !axes.is_empty() => Ok(Layout::Long),
            _ if axes.is_empty() || serial_count == others => Ok(Layout::Wide),
            _ => Err(build_ambiguity_error(body)),
        };
    }
    let have_duplicates =
        |columns: &[usize]| columns.iter().all(|&column| body.get_column(column).has_duplicates());
    // Whether the first columns could be positions, with more than one column of values after them.
    let begin_as_positions = |columns: &[usize]| {
        (2..columns.len().min(MAX_LONG_COLUMNS))
            .any(|count| body.are_position_columns(&columns[..count]))
    };
    let reject_if_ambiguous = |is_ambiguous: bool, layout: Layout| {
        if is_ambiguous { Err(build_ambiguity_error(body)) } else { Ok(layout) }
    };
    let is_narrow = data_columns.len() <= MAX_LONG_COLUMNS;
    let are_indices = |columns: &[usize]| {
        columns.iter().all(|&column| {
            body.get_cells(column).all(|cell| is_missing(cell) || parse_index(cell).is_some())
        })
    };
    let values = &columns[text_column_count.max(1).min(columns.len() - 1)..];
    match () {
        () if serial_count > 0 && text_column_count + serial_count <= columns.len() => {
            let named = &columns[columns.len() - serial_count..];
            let has_labels = named.len() < data_columns.len();
            reject_if_ambiguous(!has_labels && begin_as_positions(named), Layout::Wide)
        }
        // With one label and one number in each row, the two readings agree.
        () if columns.len() == 2 && (has_header || text_column_count > 0) => Ok(Layout::Long),
        () if text_column_count == 1
            && body.rows.len() > 1
            && !body.get_column(first).has_duplicates() =>
        {
            reject_if_ambiguous(begin_as_positions(values), Layout::Wide)
        }
        () if text_column_count > 0 => reject_if_ambiguous(
            body.rows.len() == 1 && !has_header && values.len() > 1,
            Layout::Long,
        ),
        () if body.rows.len() == 1 => {
            reject_if_ambiguous(!is_narrow || !has_header && !are_indices(positions), Layout::Long)
        }
        () if body.are_position_columns(positions) => Ok(Layout::Long),
        // Under a header, a first column with no name labels the rows.
        () if has_header
            && body.names[first].is_empty()
            && !body.get_column(first).has_duplicates() =>
        {
            reject_if_ambiguous(
                begin_as_positions(values)
                    || is_narrow
                        && are_indices(&values[..values.len().min(2)])
                        && body.get_column(first).is_row_counter()
                    || is_narrow && have_duplicates(positions),
                Layout::Wide,
            )
        }
        // Indices that repeat, beside a column of another kind, are no matrix.
        () if is_narrow
            && have_duplicates(positions)
            && are_indices(positions)
            && !are_indices(data_columns) =>
        {
            Ok(Layout::Long)
        }
        () if has_header => {
            reject_if_ambiguous(!is_narrow || !have_duplicates(positions), Layout::Long)
        }
        () => {
            // Blocks of equal height, with lines between them, may be the slices of a third axis.
            let heights = body
                .rows
                .chunk_by(|previous, next| previous.line + 1 == next.line)
                .map(<[_]>::len)
                .collect_vec();
            let has_blocks = heights.len() > 1 && heights[0] > 1 && heights.iter().all_equal();
            let may_be_long = is_narrow && (are_indices(positions) || have_duplicates(positions));
            reject_if_ambiguous(
                may_be_long || has_blocks || begin_as_positions(columns),
                Layout::Wide,
            )
        }
    }
}
