//! Wide tables: one cell for each entry. The row labels give the first axes, and each row of the
//! header one more.

use super::body::{Body, Column, is_integer};
use super::labels::{self, Numbered};
use super::layout::{count_redundant_index_columns, count_serial_columns, may_be_label_column};
use super::{Row, spelling};
use crate::io::limits::check_observed_cells;
use crate::io::listing::{Listing, WideLayout, WideRow};
use crate::io::number::is_missing;
use crate::{Result, Setting};
use itertools::Itertools;

/// What pandas, R and spreadsheets call the margins of a pivot table.
const TOTALS: [&str; 9] =
    ["all", "total", "totals", "grand total", "sum", "mean", "average", "overall", "(all)"];

/// The columns that label the rows.
fn find_label_columns(body: &Body) -> Result<Vec<usize>> {
    if let Some(given) = body.find_given_axes()? {
        return Ok(given);
    }
    let columns = &body.used_columns[count_redundant_index_columns(body)..];
    let serial_count = count_serial_columns(body);
    let unnamed =
        |cells: &[&str]| columns.iter().take_while(|&&column| cells[column].is_empty()).count();
    let count = match &body.header[..] {
        [(_, level), _, ..] => {
            1 + columns[1..].iter().take_while(|&&column| level[column].is_empty()).count()
        }
        _ if serial_count > 0 => columns.len() - serial_count,
        [(_, names)] => unnamed(names),
        [] => 0,
    };
    let count = count.max(
        body.count_through_last_text_column().saturating_sub(count_redundant_index_columns(body)),
    );
    // The next column may be a label too: if the labels so far repeat, or if it has monotonic
    // integers unlike the values.
    let Some(&next) = columns.get(count).filter(|_| serial_count == 0 && body.header.len() < 2)
    else {
        return Ok(columns[..count].into());
    };
    let has_fractions =
        |column: &usize| !body.get_cells(*column).all(|cell| is_missing(cell) || is_integer(cell));
    let differs_from_values = count == 0
        && may_be_label_column(body, next)
        && (!body.header.is_empty() || columns.get(1).is_some_and(has_fractions));
    if differs_from_values
        || (count > 0
            && !body.is_unique_key(&columns[..count])
            && body.get_column(next).has_duplicates())
    {
        let name = |&column: &usize| {
            if body.names[column].is_empty() {
                (column + 1).to_string()
            } else {
                format!("{:?}", body.names[column])
            }
        };
        let [with, without] = [count + 1, count].map(|count| {
            columns[..count].iter().map(name).pad_using(1, |_| "none".into()).join(",")
        });
        return Err(body
            .source
            .build_error(format!(
                "{} may hold values, or labels of the rows",
                body.describe_column(next)
            ))
            .with_remedy("if it holds labels", &[(Setting::Layout, "wide"), (Setting::Axes, &with)])
            .with_remedy(
                "if it holds values",
                &[(Setting::Layout, "wide"), (Setting::Axes, &without)],
            ));
    }
    Ok(columns[..count].into())
}

/// Fails if the table holds more than one matrix of entries: its margins, or a flattened third
/// axis.
fn check_single_matrix(body: &Body, labels: &[usize], values: &[usize]) -> Result<()> {
    let Some((line, names)) = body.header.first() else { return Ok(()) };
    let is_total = |label: &str| TOTALS.contains(&label.to_lowercase().as_str());
    let total_row =
        body.rows.last().zip(labels.first()).filter(|(row, column)| is_total(row.cell(**column)));
    let is_declared = body.options.layout.is_some();
    if !is_declared
        && (total_row.is_some() || values.last().is_some_and(|&column| is_total(names[column])))
    {
        let error = body.source.build_line_error(
            *line,
            "the last row or column may hold totals, and not entries; remove it if so",
        );
        return Err(error.with_remedy("to keep it", &[(Setting::Layout, "wide")]));
    }
    // R writes an array of three axes as a matrix whose columns are named "second.third".
    let halves: Option<Vec<_>> =
        values.iter().map(|&column| names[column].split_once('.')).collect();
    let (left, right): (Vec<_>, Vec<_>) = halves.unwrap_or_default().into_iter().unzip();
    let [left, right] = [left, right].map(|half| half.into_iter().unique().count());
    if !is_declared && left > 1 && right > 1 && left * right == values.len() {
        let cause = "the names of the columns may join two axes; in R, write as.data.frame.table(x) to keep them apart";
        return Err(body
            .source
            .build_line_error(*line, cause)
            .with_remedy("to read one matrix", &[(Setting::Layout, "wide")]));
    }
    Ok(())
}

/// Reads `body`, whose `trailing` columns hold text.
pub fn read(body: &Body, trailing: &[usize], blank_rows: &[[usize; 2]]) -> Result<Listing> {
    let source = body.source;
    let labelled = find_label_columns(body)?;
    // With no header, a blank column is one whose entries are all missing.
    let all = if body.header.is_empty() {
        (0..body.names.len()).collect()
    } else {
        body.used_columns.iter().chain(trailing).copied().sorted().dedup().collect_vec()
    };
    let (ignored, columns): (Vec<usize>, Vec<usize>) =
        all.into_iter().filter(|column| !labelled.contains(column)).partition(|column| {
            trailing.contains(column)
                || labelled.iter().any(|label| column < label && !trailing.contains(label))
                    && (body.names[*column].is_empty() || body.is_text_column(*column))
                || body.used_columns[..count_redundant_index_columns(body)].contains(column)
        });
    if columns.is_empty() || body.options.value.is_some() {
        return Err(source.build_error(
            "a wide table has its values in every column but those of its row labels",
        ));
    }
    check_single_matrix(body, &labelled, &columns)?;
    // If rows are identified only by their index, skipping a blank one shifts all later rows.
    let last = body.rows.last().map_or(0, |row| row.line);
    let is_inside = |&&[line, cells]: &&[usize; 2]| {
        cells >= columns.len().max(2) && (body.rows[0].line..last).contains(&line)
    };
    if let Some([line, _]) = blank_rows.iter().find(is_inside).filter(|_| labelled.is_empty()) {
        return Err(source.build_line_error(
            *line,
            "this row may be a gap, or one whose entries are all missing; remove it, or write NA in it",
        ));
    }
    if let Some(row) =
        body.rows.iter().find(|row| labelled.iter().any(|&column| row.cell(column).is_empty()))
    {
        return Err(source.build_line_error(row.line, "the label of this row is blank"));
    }
    if let Some((line, _)) =
        body.header.iter().find(|(_, cells)| columns.iter().any(|&column| cells[column].is_empty()))
    {
        return Err(source.build_line_error(*line, "the label of a column is blank"));
    }
    let mut listing = Listing::with_shape("a wide table with an entry in each cell", &[], 0);
    let levels = body
        .header
        .iter()
        .map(|(_, cells)| Column::new(columns.iter().map(|&column| cells[column])))
        .collect_vec();
    let mut number = |texts: Vec<&Column>, count: usize| match texts.is_empty() {
        true => vec![Numbered::from_length(count)],
        false => labels::number_labels(
            &texts,
            |labels| (0..labels.len()).collect(),
            &mut listing.reading,
        ),
    };
    let row_axes =
        number(labelled.iter().map(|&column| body.get_column(column)).collect(), body.rows.len());
    let column_axes = number(levels.iter().collect(), columns.len());
    let get_position =
        |axes: &[Numbered], index: usize| axes.iter().map(|axis| axis.slices[index]).collect_vec();
    if let Some((line, _)) = body
        .header
        .first()
        .filter(|_| !(0..columns.len()).map(|index| get_position(&column_axes, index)).all_unique())
    {
        return Err(source.build_line_error(*line, "two columns have the same label"));
    }

    let cells = body.rows.iter().flat_map(|row| columns.iter().map(|&column| row.cell(column)));
    check_observed_cells(
        source,
        body.rows.len() * columns.len(),
        cells.filter(|cell| !is_missing(cell)),
    )?;
    let values = body.build_value_reader(&columns)?;
    listing.positions = vec![Vec::new(); row_axes.len() + column_axes.len()];
    for (row_index, row) in body.rows.iter().enumerate() {
        let mut position = get_position(&row_axes, row_index);
        for (index, &column) in columns.iter().enumerate() {
            position.truncate(row_axes.len());
            position.extend(column_axes.iter().map(|axis| axis.slices[index]));
            values
                .read(row.cell(column), row.line)?
                .into_iter()
                .for_each(|value| listing.push(&position, Some(value), row.line));
        }
    }
    listing.is_dense = true;
    let file_columns =
        labelled.iter().chain(&ignored).chain(&columns).copied().sorted().collect_vec();
    let copy_cells =
        |cells: &[&str]| file_columns.iter().map(|&column| cells[column].to_string()).collect_vec();
    let mut header = body.header.iter().map(|(_, cells)| copy_cells(cells)).collect_vec();
    if levels.len() > 1 && labelled.iter().any(|&column| !body.names[column].is_empty()) {
        let get_name = |column: &usize| {
            if labelled.contains(column) { body.names[*column].into() } else { String::new() }
        };
        header.push(file_columns.iter().map(get_name).collect());
    }
    let locate_column = |column: &usize| {
        columns.binary_search(column).ok().map(|index| get_position(&column_axes, index))
    };
    let text_columns =
        file_columns.iter().filter(|column| columns.binary_search(column).is_err()).collect_vec();
    let copy_row = |(index, row): (usize, &Row)| WideRow {
        position: get_position(&row_axes, index),
        texts: text_columns
            .iter()
            .map(|&&column| spelling::unescape_label(row.cell(column)).into())
            .collect(),
    };
    let rows = body.rows.iter().enumerate().map(copy_row).collect();
    listing.layout = Some(WideLayout {
        header,
        columns: file_columns.iter().map(locate_column).collect(),
        rows,
    });

    let rows = labelled.iter().map(|&column| {
        (body.names[column], format!("the labels in {}", body.describe_column(column)))
    });
    let level = |(line, cells): &(usize, Vec<&str>)| {
        (
            if levels.len() > 1 { cells[body.used_columns[0]] } else { "" }.to_string(),
            format!("the labels on line {line}"),
        )
    };
    let origins = rows
        .map(|(name, origin)| (name.to_string(), origin))
        .pad_using(1, |_| (String::new(), "the rows".into()));
    let origins = origins.chain(
        body.header.iter().map(level).pad_using(1, |_| (String::new(), "the columns".into())),
    );
    for (numbered, (name, origin)) in row_axes.into_iter().chain(column_axes).zip(origins) {
        listing.axes.push(crate::io::Axis { name, ..numbered.into_axis().0 });
        listing.reading.axes.push(origin);
    }
    listing.reading.ignored = ignored.iter().map(|&column| body.describe_column(column)).collect();
    // Rows and columns that have no labels count from 1, as in a spreadsheet.
    listing.positions.iter_mut().flatten().for_each(|index| *index += 1);
    Ok(Listing { base: Some(1), ..listing })
}
