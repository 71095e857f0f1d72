//! Long tables: one row for each entry, with its position and its value.

use super::body::{Body, Column};
use super::dependence::{MIN_DEPENDENCE_ROWS, are_index_names, is_determined};
use super::label_order::sort_labels;
use super::labels::{self, Numbered};
use crate::io::listing::{Axis, Listing};
use crate::io::number::parse_index;
use crate::{Result, Setting};
use itertools::Itertools;
use rayon::prelude::*;

/// How many of the first columns hold the row numbers that pandas and R add.
pub fn count_row_number_columns(body: &Body) -> usize {
    let numbers_rows = |&&column: &&usize| match body.names[column] {
        name if name.is_empty() || name.starts_with("Unnamed:") => {
            !body.header.is_empty()
                && !body.get_column(column).has_duplicates()
                && body.get_column(column).parse_indices().is_some()
        }
        "X" | "X.1" | "...1" | "#" | "index" | "id" | "ID" => {
            body.get_column(column).is_row_counter()
        }
        _ => false,
    };
    body.used_columns
        .iter()
        .take(body.used_columns.len().saturating_sub(2))
        .take_while(numbers_rows)
        .count()
}

/// The column whose name says that it holds the values.
pub fn find_named_value_column(body: &Body) -> Option<usize> {
    let is_named = |&column: &usize| {
        ["value", "values", "val"].iter().any(|name| body.names[column].eq_ignore_ascii_case(name))
    };
    body.used_columns.iter().copied().filter(is_named).exactly_one().ok()
}

/// Whether the name of the file, or those of these columns, say that they hold indices.
pub fn are_declared_indices(body: &Body, columns: &[usize]) -> bool {
    body.source.has_extension("tns")
        || are_index_names(columns.iter().map(|&column| body.names[column]))
}

/// The number of empty slices that a column would have if it held indices, and the number of
/// occupied ones.
fn count_slices(column: &Column, base: usize) -> Option<(usize, usize)> {
    let indices = column.parse_indices()?;
    let occupied = indices.iter().unique().count();
    Some((indices.iter().max()?.saturating_add(1).saturating_sub(base + occupied), occupied))
}

/// A column that looks like a second measurement or a remark, and not like an axis.
fn find_dependent_column(body: &Body, columns: &[usize]) -> Option<usize> {
    if are_declared_indices(body, columns) {
        return None;
    }
    let are_indices =
        || columns.iter().all(|&column| body.get_column(column).parse_indices().is_some());
    // In a plain list of few entries of a large tensor, the other indices determine each one by
    // chance.
    let may_be_coincidence =
        body.header.is_empty() && are_indices() && !body.get_column(columns[0]).is_row_counter();
    let is_dependent = |&column: &usize| {
        let others = columns.iter().copied().filter(|&other| other != column).collect_vec();
        (!may_be_coincidence || (others.len() > 1 && body.is_agreement_rare(&others, 0)))
            && is_determined(&body.get_column(column).codes, body.list_codes(&others))
    };
    let is_testable = |&column: &usize| {
        let is_axis = || {
            body.is_text_column(column)
                || count_slices(body.get_column(column), 1).is_some_and(|(empty, _)| empty == 0)
        };
        body.rows.len() >= MIN_DEPENDENCE_ROWS
            || (columns.len() > 2 && columns.last() == Some(&column) && !is_axis())
    };
    columns.iter().copied().rev().filter(is_testable).find(is_dependent)
}

/// The column of the values, and those of the positions.
fn assign_column_roles(body: &Body) -> Result<(usize, Vec<usize>)> {
    let given_axes = body.find_given_axes()?;
    let source = body.source;
    let is_unassigned = |column: &usize| !given_axes.iter().flatten().contains(column);
    let unassigned = body.used_columns[count_row_number_columns(body)..]
        .iter()
        .copied()
        .filter(is_unassigned)
        .collect_vec();
    let is_filled = |column: usize| body.get_cells(column).any(|cell| !cell.is_empty());
    let others = |value: usize| {
        unassigned
            .iter()
            .copied()
            .filter(|&column| column != value && is_filled(column))
            .collect_vec()
    };
    let named = body
        .options
        .value
        .as_deref()
        .map(|name| body.find_column(name))
        .transpose()?
        .or(find_named_value_column(body));
    // Numbers that all differ are more like values than a last column is that repeats itself.
    let has_other_candidate = |last: usize| {
        let is_candidate = |&column: &usize| {
            !body.is_text_column(column) && !body.get_column(column).has_duplicates()
        };
        let rest = others(last);
        rest.len() > 1
            && !are_declared_indices(body, &rest)
            && body.get_column(last).has_duplicates()
            && rest.iter().any(is_candidate)
    };
    let value = match (named, &unassigned[..]) {
        (None, &[.., last])
            if given_axes.is_none() && !body.header.is_empty() && has_other_candidate(last) =>
        {
            None
        }
        (Some(value), _) | (None, &[value]) => Some(value),
        (None, &[.., last])
            if given_axes.is_none() && (body.header.is_empty() || !body.is_text_column(last)) =>
        {
            Some(last)
        }
        _ => {
            let is_value_column = |&value: &usize| {
                !body.is_text_column(value)
                    && (given_axes.is_some()
                        || find_dependent_column(body, &others(value)).is_none())
            };
            unassigned.iter().copied().filter(is_value_column).exactly_one().ok()
        }
    };
    let value = value.filter(is_unassigned).ok_or_else(|| {
        source
            .build_error("it is not evident which column holds the values")
            .with_remedy("to name it", &[(Setting::Value, "COLUMN")])
    })?;
    let mut columns = given_axes.clone().unwrap_or_else(|| others(value));
    if columns.is_empty() {
        return Err(super::advise_columns(
            source.build_line_error(body.rows[0].line, "expected a position and then a value"),
        ));
    }
    // Columns after a complete position and a named value are remarks.
    let before = columns.iter().take_while(|&&column| column < value).count();
    if given_axes.is_none()
        && named.is_some()
        && (2..columns.len()).contains(&before)
        && body.is_unique_key(&columns[..before])
    {
        columns.truncate(before);
    }
    match given_axes.is_none().then(|| find_dependent_column(body, &columns)).flatten() {
        None => Ok((value, columns)),
        Some(column) => Err(super::advise_columns(source.build_error(format!(
            "the other columns determine {}, so it may be a measurement or a remark, and not an axis",
            body.describe_column(column)
        )))),
    }
}

/// Whether the positions are labels, and not indices.
fn are_labels(body: &Body, columns: &[usize]) -> Result<bool> {
    let source = body.source;
    let options = body.options;
    let labels = [(Setting::Labels, "")];
    if options.labels {
        return Ok(true);
    }
    let is_plain_list = source.has_extension("tns") && body.separator.is_none();
    let non_index_columns = columns
        .iter()
        .copied()
        .filter(|&column| body.get_column(column).parse_indices().is_none())
        .collect_vec();
    let find_non_index_rows =
        |column: usize| body.rows.iter().filter(move |row| parse_index(row.cell(column)).is_none());
    // A single non-index cell among indices is treated as a typo.
    let is_labelled = |&column: &usize| {
        find_non_index_rows(column).nth(1).is_some()
            || find_non_index_rows(column).count() == body.rows.len()
    };
    if !is_plain_list && non_index_columns.iter().any(is_labelled) {
        return Ok(true);
    }
    if let Some((row, column)) = non_index_columns
        .iter()
        .filter_map(|&column| Some((find_non_index_rows(column).next()?, column)))
        .min_by_key(|(row, _)| row.line)
    {
        let cause = format!("{:?} is not an index", row.cell(column));
        return Err(source
            .build_line_error(row.line, cause)
            .with_remedy("if the positions are labels", &labels));
    }
    let is_padded = |text: &&str| {
        text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    if options.shape.is_none()
        && !source.has_extension("tns")
        && columns.iter().any(|&column| body.get_column(column).texts.iter().any(is_padded))
    {
        return Ok(true);
    }
    if options.shape.is_some() || are_declared_indices(body, columns) {
        return Ok(false);
    }
    // Integers that leave no slice empty mean the same as indices and as labels.
    let base = usize::from(!columns.iter().any(|&column| {
        body.get_column(column).parse_indices().is_some_and(|all| all.contains(&0))
    }));
    let gaps = columns
        .iter()
        .filter_map(|&column| Some((column, count_slices(body.get_column(column), base)?)))
        .collect_vec();
    let mostly_empty = gaps.iter().find(|(_, (empty, occupied))| empty >= occupied);
    let ambiguous = match body.header.is_empty() {
        true => mostly_empty.filter(|_| options.layout.is_none()),
        false if mostly_empty.is_some() => return Ok(true),
        false => gaps.iter().find(|(_, (empty, _))| *empty > 0),
    };
    ambiguous.map_or(Ok(false), |&(column, (empty, _))| {
        let cause = format!(
            "as indices, the numbers in {} would leave {empty} slice(s) empty",
            body.describe_column(column)
        );
        let error = source.build_error(cause).with_remedy("if they are labels", &labels);
        Err(error
            .with_remedy("if they are indices", &[(Setting::Shape, "A,B,C")])
            .with_remedy("if the table is a matrix", &[(Setting::Layout, "wide")]))
    })
}

pub fn read(body: &Body) -> Result<Listing> {
    let source = body.source;
    let (value, columns) = assign_column_roles(body)?;
    if body.header.len() > 1 {
        return Err(source.build_line_error(
            body.header[1].0,
            "a long table has one row of names, and this header has several",
        ));
    }
    columns.par_iter().for_each(|&column| _ = body.get_column(column));
    if let Some(row) =
        body.rows.iter().find(|row| columns.iter().any(|&column| row.cell(column).is_empty()))
    {
        return Err(super::advise_columns(
            source.build_line_error(row.line, "a part of the position is blank"),
        ));
    }
    let values = body.build_value_reader(&[value])?;
    let values: Vec<_> = body
        .rows
        .par_iter()
        .with_min_len(4096)
        .map(|row| values.read(row.cell(value), row.line))
        .collect();
    let format = format!("a long table with its values in {}", body.describe_column(value));
    let mut listing = Listing {
        value_name: body.names[value].into(),
        values: values.into_iter().try_collect()?,
        lines: body.rows.iter().map(|row| row.line).collect(),
        ..Listing::with_shape(&format, &vec![0; columns.len()], 0)
    };
    if are_labels(body, &columns)? {
        let texts = columns.iter().map(|&column| body.get_column(column)).collect_vec();
        let numbered = labels::number_labels(&texts, sort_labels, &mut listing.reading);
        (listing.axes, listing.positions) = numbered.into_iter().map(Numbered::into_axis).unzip();
    } else {
        let indices = |&column: &usize| {
            let indices = body.get_column(column).parse_indices().unwrap_or_default();
            let codes = &body.get_column(column).codes;
            codes.iter().map(|&code| indices[code as usize]).collect()
        };
        (listing.base, listing.positions) = (None, columns.iter().map(indices).collect());
    }
    listing
        .axes
        .iter_mut()
        .zip(&columns)
        .for_each(|(Axis { name, .. }, &column)| *name = body.names[column].into());
    listing.reading.axes = columns.iter().map(|&column| body.describe_column(column)).collect();
    let ignored =
        body.used_columns.iter().filter(|&column| *column != value && !columns.contains(column));
    listing.reading.ignored = ignored.map(|&column| body.describe_column(column)).collect();
    Ok(listing)
}
