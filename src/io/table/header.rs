//! Finding the body of a table, below its comments, titles and header.

use super::body::{Body, Column, is_counter, is_integer, is_monotonic, is_text_column, is_word};
use super::grid::{Grid, Row};
use crate::io::number::{is_missing, parse_index, parse_with_either_mark};
use crate::io::{Layout, ReadOptions, Source};
use crate::{Error, Result, Setting};
use itertools::Itertools;

/// The maximum number of rows of a header, which has one for each level of a pivot table's columns.
const MAX_LEVELS: usize = 6;
/// Column names of at least this size, above every value of the table, are taken for years or the
/// like.
const MIN_YEAR: i128 = 1000;

/// The rows of a table that are not comments.
struct Page<'a> {
    source: &'a Source,
    options: &'a ReadOptions,
    separator: Option<u8>,
    rows: Vec<Row<'a>>,
    /// The number of cells in a row of the body.
    width: usize,
    /// `width` without the blank cells that end every row.
    filled_width: usize,
}

/// Whether `word` is more likely a malformed number, such as `inf` or `about 1.5`, than a name.
fn is_malformed_number(word: &str) -> bool {
    !word.contains(char::is_alphabetic)
        || word.split_whitespace().any(|part| part.parse::<f64>().is_ok())
}

/// The rows that are not comments. One that begins like a comment and goes on like an entry may be
/// either.
fn remove_comments<'a>(
    source: &Source,
    grid: &'a Grid,
    width: usize,
    options: &ReadOptions,
) -> Result<Vec<Row<'a>>> {
    let is_entry = |row: &Row| {
        let last = row.cell(width.max(1) - 1);
        // Between blanks, a mark that stands alone is no label.
        let is_label = grid.separator.is_some() || row.cell(0).len() > 1;
        row.len() == width
            && row.get_filled_width() > 1
            && !is_word(last, options)
            && is_label
            && !source.has_extension("tns")
    };
    let names_row_numbers = |row: &Row| {
        grid.separator.is_some() && row.cell(0) == "#" && row.get_filled_width() == width
    };
    let rows = grid
        .rows()
        .filter(|row| !row.has_comment_prefix() || is_entry(row) || names_row_numbers(row))
        .collect_vec();
    let mut commented_rows = rows
        .iter()
        .filter(|row| row.has_comment_prefix() && is_entry(row) && !options.labels)
        .peekable();
    if commented_rows.peek().is_some() {
        let uncommented_labels =
            Column::new(rows.iter().filter(|row| !row.has_comment_prefix()).map(|row| row.cell(0)))
                .texts;
        let are_numbers =
            uncommented_labels.last().is_some_and(|text| parse_with_either_mark(text).is_some());
        let uncommented_labels: std::collections::HashSet<&str> =
            uncommented_labels.into_iter().collect();
        let is_ambiguous =
            |rest: &str| are_numbers || rest.contains(' ') || uncommented_labels.contains(rest);
        if let Some(row) = commented_rows.find(|row| is_ambiguous(row.cell(0)[1..].trim())) {
            let cause = format!(
                "this may be a comment, or an entry labelled {:?}; remove the line if it is a comment",
                row.cell(0)
            );
            return Err(source
                .build_line_error(row.line, cause)
                .with_remedy("if it is an entry", &[(Setting::Labels, "")]));
        }
    }
    Ok(rows)
}

impl<'a> Page<'a> {
    /// The body from this row on.
    fn build_body(&self, first: usize) -> Result<Body<'a>> {
        let rows = self.rows[first..].to_vec();
        let width = self.filled_width;
        // Only a separator before it can show that a cell is blank.
        if let Some(row) =
            rows.iter().find(|row| row.get_filled_width() > width || row.len() < width)
        {
            return Err(self.source.build_line_error(
                row.line,
                format!("expected {width} columns, found {}", row.get_filled_width()),
            ));
        }
        if rows.is_empty() {
            return Err(self.source.build_error("there are no entries"));
        }
        Ok(Body::new(self.source, self.options, self.separator, rows, width))
    }

    /// The body under a header in this row. R leaves out the first cell of a header, above the
    /// names of the rows.
    fn build_body_with_header(&self, header: usize, first: usize) -> Result<Body<'a>> {
        let row = self.rows[header];
        let omitted = std::iter::repeat_n("", self.width.saturating_sub(row.len()));
        Ok(self.build_body(first)?.with_header_row(row.line, omitted.chain(row.cells())))
    }

    /// The body under the header that pandas writes for columns of several levels, if that begins
    /// at this row.
    ///
    /// It has a row for each level, whose first has a label twice. Below them a row with no values
    /// names the row labels; if those have no names, the header's first cells are blank instead.
    fn build_body_with_multilevel_header(&self, first: usize) -> Option<Result<Body<'a>>> {
        let rows = self.rows[first..].iter().take(MAX_LEVELS + 2).collect_vec();
        let width = self.filled_width;
        let levels = rows.iter().take_while(|row| row.get_filled_width() == width).count();
        let unnamed = rows
            .iter()
            .take_while(|row| row.get_filled_width() == width && row.cell(0).is_empty())
            .count();
        let (levels, names) = match rows.get(levels) {
            _ if unnamed > 1
                && rows.get(unnamed).is_some_and(|row| row.get_filled_width() + 1 >= width) =>
            {
                (unnamed, None)
            }
            Some(names)
                if levels > 1 && names.len() >= width && names.get_filled_width() + 2 <= width =>
            {
                (levels, Some(names))
            }
            _ => return None,
        };
        let label_count = names
            .map_or(rows[0].cells().take_while(|cell| cell.is_empty()).count(), |names| {
                names.get_filled_width()
            });
        let is_level = |row: &&Row| {
            row.cells().take(label_count).skip(1).all(str::is_empty)
                && !row.cells().take(width).skip(label_count).contains("")
        };
        let has_word = rows
            .iter()
            .take(levels + 1)
            .any(|row| row.cells().any(|cell| is_word(cell, self.options)));
        let is_pivot = has_word
            && rows[..levels].iter().all(is_level)
            && !rows[0].cells().take(width).skip(label_count).all_unique();
        is_pivot.then(|| {
            let body = self.build_body(first + levels + usize::from(names.is_some()))?;
            let mut body = rows[..levels]
                .iter()
                .fold(body, |body, row| body.with_header_row(row.line, row.cells()));
            (0..label_count).for_each(|column| {
                body.names[column] = names.map_or("", |names| names.cell(column))
            });
            Ok(body)
        })
    }

    fn detect_body(&self) -> Result<Body<'a>> {
        let last_rows = &self.rows[self.rows.len() / 2..];
        let used_columns = (0..self.width)
            .filter(|&column| self.rows.iter().rev().any(|row| !row.cell(column).is_empty()));
        let (text_columns, numeric_columns): (Vec<usize>, Vec<usize>) =
            used_columns.partition(|&column| is_text_column(last_rows, column, self.options));
        let count_nonblank = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
        let is_entry = |row: &Row| {
            let is_complete = row.len() >= self.width
                && text_columns.iter().all(|&column| !row.cell(column).is_empty())
                && numeric_columns.iter().map(|&column| row.cell(column)).all(|cell| {
                    !is_word(cell, self.options)
                        || (is_malformed_number(cell) && row.count_numbers() > 0)
                });
            // A row of mostly numbers is an entry even if it is malformed, so that it is reported.
            let is_numeric = parse_index(row.cell(0)).is_some()
                && 2 * row.count_numbers() >= count_nonblank(row)
                && row.count_numbers() > 1;
            is_complete && (count_nonblank(row) > 1 || row.count_numbers() > 0)
                || is_numeric && (row.len() >= self.width || !self.has_row_names())
        };
        let is_header = |row: &Row| {
            let names =
                row.cells().take(self.width).skip_while(|cell| cell.is_empty()).collect_vec();
            let is_full = count_nonblank(row) > 1
                && count_nonblank(row) + 1 >= text_columns.len() + numeric_columns.len();
            let ends_full = !names.is_empty() && !names.contains(&"");
            let has_valid_width =
                row.len() >= self.width || (row.len() + 1 == self.width && self.has_row_names());
            has_valid_width && row.get_filled_width() <= self.width && (is_full || ends_full)
        };
        let first_entry = self.rows.iter().position(is_entry).unwrap_or(self.rows.len());
        let top = self.rows.iter().position(|row| is_header(row) || is_entry(row)).unwrap_or(0);
        if let Some(body) = self
            .build_body_with_multilevel_header(top)
            .filter(|_| self.options.header != Some(false))
        {
            return body;
        }
        let count_recurring_cells = |row_index: usize| {
            let row = self.rows[row_index];
            let below = &self.rows[row_index + 1..];
            (0..self.width)
                .filter(|&column| {
                    below.iter().any(|other| {
                        !row.cell(column).is_empty() && other.cell(column) == row.cell(column)
                    })
                })
                .count()
        };
        // A row below the header that shares a label with the body is a malformed entry, and not a
        // second header. Nor is one that names far fewer columns, as a row of units may.
        let mut candidates = self.rows[..first_entry].iter().positions(is_header).take(MAX_LEVELS);
        let header = candidates.next().map(|first| {
            candidates
                .take_while(|&next| {
                    count_recurring_cells(next) == 0 && self.can_replace_header(first, next)
                })
                .take_while(|&next| {
                    count_nonblank(&self.rows[next]) + 1 >= count_nonblank(&self.rows[first])
                })
                .last()
                .unwrap_or(first)
        });
        match (header, self.options.header) {
            (Some(header), Some(false)) => self.build_body(header),
            (Some(header), None) if count_recurring_cells(header) + 1 >= self.width.max(2) => {
                Err(self
                    .source
                    .build_line_error(
                        self.rows[header].line,
                        "this looks like an entry and not a header, but its value is not a number",
                    )
                    .with_remedy(
                        "if that stands for a missing value",
                        &[(Setting::Missing, "WORD")],
                    )
                    .with_remedy("if it is a header", &[(Setting::Header, "yes")]))
            }
            // Above a matrix of three columns, its shape would be mistaken for the names that R
            // writes.
            (Some(header), None) if self.is_shape(header) => self.build_body(header + 1),
            (Some(header), _) => self.build_body_with_header(
                header,
                if self.separator.is_some() { header + 1 } else { first_entry },
            ),
            (None, _) if first_entry == self.rows.len() && self.rows.len() > 1 => {
                Err(self.source.build_line_error(
                    self.rows[first_entry - 1].line,
                    "expected a position and then a number",
                ))
            }
            (None, Some(true)) if first_entry < self.rows.len() => {
                self.build_body_with_header(first_entry, first_entry + 1)
            }
            (None, None)
                if self.rows.len() > first_entry + 1 && !self.source.has_extension("tns") =>
            {
                let below = self.build_body(first_entry + 1)?;
                match is_numeric_header(self.rows[first_entry], &below)? {
                    true => self.build_body_with_header(first_entry, first_entry + 1),
                    false => self.build_body(first_entry),
                }
            }
            (None, _) => self.build_body(first_entry),
        }
    }

    /// Whether a row holds only the number of rows below it and their width.
    fn is_shape(&self, row: usize) -> bool {
        let shape = [self.rows.len() - row - 1, self.width].map(|size| size.to_string());
        self.rows[row].cells().eq(shape.iter().map(String::as_str))
    }

    /// Whether a row can be the header although an earlier one could be. With numbers in it, the
    /// earlier must be a title.
    fn can_replace_header(&self, earlier: usize, row: usize) -> bool {
        self.rows[row].count_numbers() == 0 || self.rows[earlier].get_filled_width() < self.width
    }

    /// Whether the first cells of the full-width rows all differ, as row names would.
    fn has_row_names(&self) -> bool {
        !self.source.has_extension("tns")
            && self
                .rows
                .iter()
                .filter(|row| row.len() >= self.width)
                .map(|row| row.cell(0))
                .all_unique()
    }
}

/// Whether the row `first` is a header, although it has numbers in the same columns as the body
/// `below`.
fn is_numeric_header(first: Row, below: &Body) -> Result<bool> {
    let build_ambiguity_error = |cause: &str| -> Error {
        let error = below
            .source
            .build_line_error(first.line, cause)
            .with_remedy("if it is a header", &[(Setting::Header, "yes")]);
        error.with_remedy("if it is not", &[(Setting::Header, "no")])
    };
    let build_wide_ambiguity_error = || {
        let error =
            build_ambiguity_error("this may be a row of values, or the labels of the columns");
        if below.options.layout.is_some() {
            error
        } else {
            error.with_remedy("if the table is a matrix", &[(Setting::Layout, "wide")])
        }
    };
    let blank_count =
        below.used_columns.iter().take_while(|&&column| first.cell(column).is_empty()).count();
    let (labels, value_columns) =
        below.used_columns.split_at(below.count_through_last_text_column().max(blank_count));
    let names = || value_columns.iter().map(|&column| first.cell(column));
    let is_new = |&column: &usize| !below.get_cells(column).contains(first.cell(column));
    let is_wide = below.options.layout == Some(Layout::Wide);
    let cells = || {
        value_columns
            .iter()
            .flat_map(|&column| below.get_cells(column))
            .filter(|cell| !is_missing(cell))
    };
    let differ_from_values = || {
        let year = |cell: &str| cell.parse::<i128>().ok().filter(|&number| number >= MIN_YEAR);
        let are_years = names().all(|name| year(name).is_some())
            && cells().all(|cell| {
                parse_with_either_mark(cell)
                    .is_none_or(|value| value < crate::model::whole(MIN_YEAR))
            });
        let has_no_integer_row = || {
            !below
                .rows
                .iter()
                .any(|row| value_columns.iter().all(|&column| is_integer(row.cell(column))))
        };
        is_monotonic(names()) && names().all(is_integer) && (are_years || has_no_integer_row())
    };
    match value_columns {
        [] => Ok(false),
        // pandas names the column of a nameless series 0.
        [_] if labels.len() > 1
            && labels
                .iter()
                .all(|column| is_new(column) && below.get_column(*column).has_duplicates()) =>
        {
            let is_series = names().eq(["0"]);
            if is_series {
                Ok(true)
            } else {
                Err(build_ambiguity_error(
                    "no other row has the labels of this one, so it may be a header",
                ))
            }
        }
        [_] if blank_count == 1
            && names().eq(["0"])
            && !below.get_column(labels[0]).has_duplicates() =>
        {
            Ok(true)
        }
        [_] => Ok(false),
        [_, _, _, ..]
            if labels.is_empty()
                && below.separator.is_some()
                && first.cell(value_columns[0]) == "0"
                && is_counter(names()) =>
        {
            Err(build_ambiguity_error(
                "this may be an entry, or the column numbers that pandas writes",
            ))
        }
        [positions @ .., _] if labels.is_empty() => {
            let may_be_wide = below.options.layout != Some(Layout::Long)
                && !below.are_position_columns(positions);
            if may_be_wide && differ_from_values() {
                Err(build_wide_ambiguity_error())
            } else {
                Ok(false)
            }
        }
        _ if !labels.iter().all(is_new)
            || !below.is_unique_key(labels)
            || below.options.layout == Some(Layout::Long) =>
        {
            Ok(blank_count > 0
                && is_counter(names())
                && below.get_column(labels[0]).is_row_counter())
        }
        _ if blank_count > 0 && !is_monotonic(names()) => Ok(false),
        _ if blank_count > 0
            && is_counter(names())
            && below.get_column(labels[0]).is_row_counter()
            || differ_from_values() =>
        {
            Ok(true)
        }
        _ if is_wide && (blank_count == 0 || below.options.axes.is_some()) => {
            Ok(is_monotonic(names())
                && below.options.axes.as_ref().is_none_or(|axes| !axes.is_empty()))
        }
        _ => Err(build_wide_ambiguity_error()),
    }
}

pub fn find_body<'a>(
    source: &'a Source,
    grid: &'a Grid,
    options: &'a ReadOptions,
) -> Result<Body<'a>> {
    let width = grid.find_modal_width();
    let rows = remove_comments(source, grid, width, options)?;
    if rows.len() < 2
        && rows.iter().all(|row| row.count_numbers() == 0 && !row.cells().any(is_missing))
    {
        return Err(source.build_error("there are no entries"));
    }
    let filled_width =
        rows.iter().map(Row::get_filled_width).filter(|&filled| filled <= width).max().unwrap_or(0);
    Page { source, options, separator: grid.separator, rows, width, filled_width }.detect_body()
}
