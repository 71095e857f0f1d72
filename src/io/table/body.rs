//! The rows of a table below its header, and what can be seen in their columns.

use super::dependence::compute_row_keys;
use super::grid::Row;
use super::spelling;
use crate::io::DecimalMark;
use crate::io::number::{
    Values, is_grouped, is_missing, parse, parse_index, parse_with_either_mark,
};
use crate::io::{ReadOptions, Source};
use crate::{Result, Setting};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

/// What a column holds is judged from this many rows.
const SAMPLE_ROWS: usize = 200;
/// Positions repeat at least this many times less often than independent measurements would.
const MIN_RARITY_RATIO: f64 = 3.0;

/// A column, as its distinct texts in the order of their first rows, and the number of each row's
/// text.
pub struct Column<'a> {
    pub texts: Vec<&'a str>,
    pub codes: Vec<u32>,
}

impl<'a> Column<'a> {
    pub fn new(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut texts = Vec::new();
        let mut known = FxHashMap::default();
        let code = |cell| {
            *known.entry(cell).or_insert_with(|| {
                texts.push(cell);
                (texts.len() - 1) as u32
            })
        };
        let codes = cells.map(code).collect();
        Self { texts, codes }
    }

    /// Whether some text occurs in two rows.
    pub fn has_duplicates(&self) -> bool {
        self.texts.len() < self.codes.len()
    }

    /// The value of each text, if all are indices.
    pub fn parse_indices(&self) -> Option<Vec<usize>> {
        self.texts.iter().map(|text| parse_index(text)).collect()
    }

    /// Whether it numbers the rows, from 0 or from 1.
    pub fn is_row_counter(&self) -> bool {
        !self.has_duplicates() && is_counter(self.texts.iter().copied())
    }

    /// The probability that two rows have the same text.
    fn compute_collision_probability(&self) -> f64 {
        let mut counts = vec![0.0; self.texts.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1.0);
        let rows = self.codes.len() as f64;
        counts.iter().map(|count| count * (count - 1.0)).sum::<f64>() / (rows * (rows - 1.0))
    }
}

/// Whether the cells are 0, 1, 2, … or 1, 2, 3, ….
pub fn is_counter<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    [0, 1].into_iter().any(|first: usize| {
        cells.clone().zip(first..).all(|(cell, number)| cell.parse() == Ok(number))
    })
}

/// Whether the cells are numbers that only rise or only fall, as the labels of an axis do.
pub fn is_monotonic<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Option<Vec<_>> = cells.map(parse_with_either_mark).collect();
    numbers.is_some_and(|numbers| {
        numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
    })
}

/// Whether `cell` is an integer literal.
pub fn is_integer(cell: &str) -> bool {
    cell.parse::<i128>().is_ok()
}

/// Whether a cell is neither a number nor a mark of a missing one.
pub fn is_word(cell: &str, options: &ReadOptions) -> bool {
    !is_missing(cell)
        && parse_with_either_mark(cell).is_none()
        && !options.missing.iter().any(|word| word == cell)
}

/// Whether most of what the last rows have in a column is words.
pub fn is_text_column(rows: &[Row], column: usize, options: &ReadOptions) -> bool {
    let cells = rows
        .iter()
        .rev()
        .take(SAMPLE_ROWS)
        .map(|row| row.cell(column))
        .filter(|cell| !is_missing(cell));
    cells.map(|cell| if is_word(cell, options) { 1 } else { -1 }).sum::<isize>() > 0
}

pub struct Body<'a> {
    pub source: &'a Source,
    pub options: &'a ReadOptions,
    /// `None` for runs of blanks.
    pub separator: Option<u8>,
    /// For each row of the header, its line and its cell in every column. Only a wide table has
    /// several.
    pub header: Vec<(usize, Vec<&'a str>)>,
    /// The name of each column, or nothing.
    pub names: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
    /// The columns that have a name or a cell.
    pub used_columns: Vec<usize>,
    columns: Vec<OnceLock<Column<'a>>>,
}

impl<'a> Body<'a> {
    /// A body with no header yet.
    pub fn new(
        source: &'a Source,
        options: &'a ReadOptions,
        separator: Option<u8>,
        rows: Vec<Row<'a>>,
        width: usize,
    ) -> Self {
        let used_columns = (0..width)
            .filter(|&column| rows.iter().any(|row| !row.cell(column).is_empty()))
            .collect();
        let names = vec![""; width];
        let columns = (0..width).map(|_| OnceLock::new()).collect();
        Self { source, options, separator, header: Vec::new(), names, rows, used_columns, columns }
    }

    /// Adds a row to the header. It names the columns.
    pub fn with_header_row(mut self, line: usize, cells: impl Iterator<Item = &'a str>) -> Self {
        self.names = cells
            .map(spelling::unescape_label)
            .chain(std::iter::repeat(""))
            .take(self.names.len())
            .collect();
        let named = self.names.iter().positions(|name| !name.is_empty());
        self.used_columns = self.used_columns.iter().copied().merge(named).dedup().collect();
        self.header.push((line, self.names.clone()));
        self
    }

    pub fn get_cells(&self, column: usize) -> impl Iterator<Item = &'a str> + Clone {
        self.rows.iter().map(move |row| row.cell(column))
    }

    pub fn get_column(&self, column: usize) -> &Column<'a> {
        self.columns[column].get_or_init(|| Column::new(self.get_cells(column)))
    }

    pub fn is_text_column(&self, column: usize) -> bool {
        is_text_column(&self.rows, column, self.options)
    }

    /// How many of the used columns there are up to the last that holds words.
    pub fn count_through_last_text_column(&self) -> usize {
        self.used_columns
            .iter()
            .rposition(|&column| self.is_text_column(column))
            .map_or(0, |last| last + 1)
    }

    /// A column as a message names it.
    pub fn describe_column(&self, column: usize) -> String {
        match self.names[column] {
            "" => format!("column {}", column + 1),
            name => format!("column {name:?}"),
        }
    }

    /// The column that an option gives by its name, or else by its number. The number of a nameless
    /// column comes first.
    pub fn find_column(&self, selector: &str) -> Result<usize> {
        let exact_matches = self.names.iter().positions(|name| *name == selector).collect_vec();
        let normalised_matches = self
            .names
            .iter()
            .positions(|name| spelling::compute_key(name) == spelling::compute_key(selector))
            .collect_vec();
        let numbered = selector.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (
            if exact_matches.is_empty() { &normalised_matches[..] } else { &exact_matches[..] },
            numbered,
        ) {
            (_, Some(column)) if self.names.get(column) == Some(&"") => Ok(column),
            (&[column], _) => Ok(column),
            ([], Some(column)) if column < self.names.len() => Ok(column),
            ([], _) => {
                let columns = self
                    .used_columns
                    .iter()
                    .take(20)
                    .map(|&column| self.describe_column(column))
                    .join(", ");
                Err(self
                    .source
                    .build_error(format!("there is no column {selector:?}, only {columns}")))
            }
            _ => Err(self.source.build_error(format!(
                "several columns are named {selector:?}; give the number of one"
            ))),
        }
    }

    /// The columns that the options give as axes.
    pub fn find_given_axes(&self) -> Result<Option<Vec<usize>>> {
        let Some(names) = &self.options.axes else { return Ok(None) };
        let columns: Vec<usize> = names.iter().map(|name| self.find_column(name)).try_collect()?;
        match columns.iter().duplicates().next() {
            Some(&duplicate) => Err(self
                .source
                .build_error(format!("{} is given as two axes", self.describe_column(duplicate)))),
            None => Ok(Some(columns)),
        }
    }

    pub fn list_codes(&self, columns: &[usize]) -> Vec<&[u32]> {
        columns.iter().map(|&column| &self.get_column(column).codes[..]).collect()
    }

    /// For each row, a number that stands for its texts in these columns.
    fn compute_row_keys(&self, columns: &[usize]) -> impl Iterator<Item = u128> {
        compute_row_keys(self.list_codes(columns), self.rows.len())
    }

    /// Whether no two rows agree in all of these columns.
    pub fn is_unique_key(&self, columns: &[usize]) -> bool {
        let mut seen = FxHashSet::default();
        self.compute_row_keys(columns).all(|tuple| seen.insert(tuple))
    }

    /// Whether these columns evidently list positions. Each repeats its texts, and yet the rows
    /// either run through them in order, or agree in all of them far more rarely than independent
    /// columns would.
    pub fn are_position_columns(&self, columns: &[usize]) -> bool {
        let is_axis = |&column: &usize| {
            self.get_column(column).has_duplicates() && !self.get_column(column).texts.contains(&"")
        };
        if columns.len() < 2 || !columns.iter().all(is_axis) {
            return false;
        }
        let value = |text: &&str| text.replace(',', ".").parse().unwrap_or(f64::NAN);
        let values = columns
            .iter()
            .map(|&column| self.get_column(column).texts.iter().map(value).collect_vec())
            .collect_vec();
        let position = |row: usize| {
            columns
                .iter()
                .zip(&values)
                .map(move |(&column, values)| values[self.get_column(column).codes[row] as usize])
        };
        let mut rows = (1..self.rows.len()).map(|row| (position(row - 1), position(row)));
        if rows.clone().all(|(previous, next)| previous.le(next))
            || rows.all(|(previous, next)| previous.rev().le(next.rev()))
        {
            return true;
        }
        let duplicate_count =
            self.rows.len() - self.compute_row_keys(columns).collect::<FxHashSet<_>>().len();
        self.is_agreement_rare(columns, duplicate_count)
    }

    /// Whether `duplicate_count` rows that repeat an earlier one in `columns` are far fewer than
    /// expected for independent columns.
    pub fn is_agreement_rare(&self, columns: &[usize], duplicate_count: usize) -> bool {
        let rows = self.rows.len() as f64;
        let probability: f64 = columns
            .iter()
            .map(|&column| self.get_column(column).compute_collision_probability())
            .product();
        let expected =
            rows - (1.0 - (1.0 - probability).powf(rows)) / probability.max(f64::MIN_POSITIVE);
        probability > f64::EPSILON && expected > MIN_RARITY_RATIO * (duplicate_count + 1) as f64
    }

    /// The reader of the values in these columns, with the decimal mark that they show.
    pub fn build_value_reader(&self, columns: &[usize]) -> Result<Values<'a>> {
        let cells = || {
            self.rows
                .iter()
                .flat_map(|row| columns.iter().map(|&column| (row.cell(column), row.line)))
        };
        let is_mark_used = |mark: &DecimalMark| {
            let character = mark.get_characters().0;
            cells().any(|(cell, _)| {
                cell.contains(character)
                    && !is_grouped(cell, character)
                    && parse(cell, *mark).is_ok()
            })
        };
        let mark = self
            .options
            .decimal
            .or_else(|| [DecimalMark::Point, DecimalMark::Comma].into_iter().find(is_mark_used));
        let is_ambiguous = |cell: &str| {
            is_grouped(cell, ',') || (self.separator == Some(b';') && is_grouped(cell, '.'))
        };
        if let Some((cell, line)) =
            mark.is_none().then(|| cells().find(|(cell, _)| is_ambiguous(cell))).flatten()
        {
            return Err(self
                .source
                .build_line_error(line, format!("{cell:?} may have decimals or thousands"))
                .with_remedy("for 1,234.5", &[(Setting::Decimal, "point")])
                .with_remedy("for 1.234,5", &[(Setting::Decimal, "comma")]));
        }
        Ok(Values::new(self.source, self.options, mark.unwrap_or(DecimalMark::Point)))
    }
}
