//! Wide tables that have text after their values: remarks, or the labels of the rows.

use super::body::{Body, is_integer, is_monotonic};
use super::layout::{detect_layout, may_be_label_column};
use crate::io::Layout;
use crate::io::number::parse_with_either_mark;
use crate::{Result, Setting};
use itertools::Itertools;

/// If `body` is such a table, removes its last columns of text from `body.used`, and returns them.
///
/// If one of them labels the rows, it is put first in `body.used`, where labels usually stand.
pub fn remove_trailing_text(body: &mut Body) -> Result<Option<Vec<usize>>> {
    let is_text = |&column: &usize| {
        body.is_text_column(column)
            && body.get_cells(column).all(|cell| parse_with_either_mark(cell).is_none())
    };
    let value_end =
        body.used_columns.iter().rposition(|column| !is_text(column)).map_or(0, |last| last + 1);
    let value_count = body.used_columns[..value_end]
        .iter()
        .rev()
        .take_while(|&&column| !body.is_text_column(column))
        .count();
    let options = body.options;
    if value_end == body.used_columns.len()
        || value_count < 2
        || options.layout == Some(Layout::Long)
        || options.value.is_some()
    {
        return Ok(None);
    }
    let texts = body.used_columns.split_off(value_end);
    let original = [&body.used_columns[..], &texts].concat();
    let may_be_wide = options.layout.is_some() || !matches!(detect_layout(body), Ok(Layout::Long));
    let first = body.used_columns[0];
    let values = body.used_columns[value_end - value_count..].to_vec();
    let has_labels = value_count < value_end
        || (!body.header.is_empty()
            && (body.names[first].is_empty() || may_be_label_column(body, first)));
    let is_label = |&column: &usize| {
        !has_labels
            && !body.get_column(column).has_duplicates()
            && !body.get_cells(column).contains("")
    };
    if let Some(label) = texts.iter().copied().find(is_label) {
        body.used_columns.insert(0, label);
    }
    if !may_be_wide
        || (options.layout.is_none() && !matches!(detect_layout(body), Ok(Layout::Wide)))
    {
        body.used_columns = original;
        return Ok(None);
    }
    let first_row = || values.iter().map(|&column| body.rows[0].cell(column));
    if body.header.is_empty()
        && options.header.is_none()
        && first_row().all(is_integer)
        && is_monotonic(first_row())
    {
        let error = body.source.build_line_error(
            body.rows[0].line,
            "this may be a row of values, or the labels of the columns",
        );
        return Err(error
            .with_remedy("if it is a header", &[(Setting::Header, "yes")])
            .with_remedy("if it is not", &[(Setting::Header, "no")]));
    }
    Ok(Some(texts))
}
