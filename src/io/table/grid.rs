//! Splitting text into rows and cells, with the separator found from the text.

use crate::Result;
use crate::io::Source;
use crate::io::number::{is_missing, parse_with_either_mark};
use itertools::Itertools;

/// The separator and the usual width are judged from this many of the last rows.
const SAMPLE_ROWS: usize = 60;

/// The cells of the rows that are not empty.
pub struct Grid {
    /// None for runs of blanks.
    pub separator: Option<u8>,
    /// All cells, end to end.
    text: String,
    /// Where each cell begins, and where the last one ends.
    starts: Vec<u32>,
    /// The line of each row, and its first cell and the one after its last.
    rows: Vec<[u32; 3]>,
    /// The line of each row that is passed over as empty although it has separators, and its number
    /// of cells.
    pub blank_rows: Vec<[usize; 2]>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub line: usize,
    text: &'a str,
    starts: &'a [u32],
}

impl<'a> Row<'a> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// A cell past the end of the row is blank.
    pub fn cell(&self, column: usize) -> &'a str {
        self.starts
            .get(column + 1)
            .map_or("", |&end| &self.text[self.starts[column] as usize..end as usize])
    }

    pub fn cells(
        &self,
    ) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + Clone + use<'a> {
        let row = *self;
        (0..row.len()).map(move |column| row.cell(column))
    }

    pub fn count_numbers(&self) -> usize {
        self.cells().filter(|cell| parse_with_either_mark(cell).is_some()).count()
    }

    /// Whether it begins as a comment does.
    pub fn has_comment_prefix(&self) -> bool {
        self.cell(0).starts_with(['#', '%']) && !is_missing(self.cell(0))
    }

    /// The number of cells up to the last that is not blank.
    pub fn get_filled_width(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// A cell without its padding, and without quotes that the padding hid from the CSV reader.
fn unquote_cell(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The cells of a line that are separated by blanks, up to a comment after the first. A quoted cell
/// may hold blanks.
fn split_at_whitespace(mut line: &str) -> impl Iterator<Item = &str> {
    let cells = std::iter::from_fn(move || {
        line = line.trim_start();
        let closing = line.strip_prefix('"').and_then(|rest| {
            rest.match_indices('"').find(|(offset, _)| {
                rest[offset + 1..].chars().next().is_none_or(char::is_whitespace)
            })
        });
        let end = closing
            .map(|(offset, _)| offset + 2)
            .or_else(|| line.find(char::is_whitespace))
            .unwrap_or(line.len());
        let cell;
        (cell, line) = line.split_at(end);
        (end > 0).then_some(cell)
    });
    let is_content = |(number, cell): &(usize, &str)| {
        *number == 0 || !cell.starts_with(['#', '%']) || is_missing(cell)
    };
    cells.enumerate().take_while(is_content).map(|(_, cell)| unquote_cell(cell))
}

impl Grid {
    /// Splits at the separator that gives the last rows the most even width.
    pub fn new(source: &Source, text: &str) -> Result<Self> {
        let mut sample = text
            .lines()
            .rev()
            .filter(|line| !line.trim().is_empty())
            .take(SAMPLE_ROWS)
            .collect_vec();
        sample.reverse();
        let sample = sample.join("\n");
        let score = |separator: Option<u8>| {
            let Ok(grid) = Self::split(source, &sample, separator) else {
                return (false, false, false, 0);
            };
            let width = grid.find_modal_width();
            let votes = grid.rows().map(|row| {
                if row.len() == width { 1 } else { -isize::from(!row.has_comment_prefix()) }
            });
            let is_uniform = votes.sum::<isize>() >= 0 && width > 1;
            // A comma that makes two cells may be a decimal comma. Blanks between labels split them
            // by chance.
            let is_explicit_separator = separator.is_some()
                && (width > 2
                    || separator != Some(b',')
                    || grid.rows().all(|row| {
                        row.has_comment_prefix()
                            || row.count_numbers() == 2
                            || !row.cell(0).contains(' ')
                    }));
            let has_values = grid.rows().any(|row| {
                row.count_numbers() > 0 || row.cells().next_back().is_some_and(is_missing)
            });
            (
                is_uniform,
                is_explicit_separator,
                has_values,
                if separator == Some(b',') { 0 } else { width },
            )
        };
        let separators = [Some(b','), Some(b'|'), Some(b';'), Some(b'\t'), None];
        let best = separators.into_iter().max_by_key(|&separator| score(separator)).flatten();
        if !score(best).0 && sample.contains("::") && !text.contains('\t') {
            return Self::split(source, &text.replace("::", "\t"), Some(b'\t'));
        }
        // Numbers that are lined up with both tabs and spaces are separated by blanks.
        let is_numeric_tsv = best == Some(b'\t')
            && sample.lines().all(|line| {
                line.split_whitespace().all(|cell| parse_with_either_mark(cell).is_some())
            });
        let has_mixed_whitespace = is_numeric_tsv
            && sample.lines().any(|line| {
                line.trim().contains(' ') || line.trim().contains("\t\t") || line.starts_with('\t')
            });
        Self::split(source, text, best.filter(|_| !has_mixed_whitespace))
    }

    /// Splits at one separator, or at runs of blanks.
    pub fn split(source: &Source, text: &str, separator: Option<u8>) -> Result<Self> {
        let mut grid = Self {
            separator,
            text: String::with_capacity(text.len()),
            starts: vec![0],
            rows: Vec::new(),
            blank_rows: Vec::new(),
        };
        let Some(separator) = separator else {
            text.lines()
                .enumerate()
                .for_each(|(number, line)| grid.push_row(number + 1, split_at_whitespace(line)));
            return Ok(grid);
        };
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(|error| source.build_error(error))? {
            if let Some(position) = record.position() {
                // The position of a record is that of any empty lines before it.
                let skipped = text.as_bytes()[position.byte() as usize..]
                    .iter()
                    .take_while(|&&byte| byte == b'\n')
                    .count();
                grid.push_row(position.line() as usize + skipped, record.iter().map(unquote_cell));
            }
        }
        Ok(grid)
    }

    fn push_row<'a>(&mut self, line: usize, cells: impl Iterator<Item = &'a str>) {
        let first = self.starts.len() - 1;
        let text_start = self.text.len();
        for cell in cells {
            self.text.push_str(cell);
            self.starts.push(self.text.len() as u32);
        }
        if self.text.len() == text_start {
            self.blank_rows.extend(
                Some([line, self.starts.len() - 1 - first])
                    .filter(|[_, cell_count]| *cell_count > 1),
            );
            self.starts.truncate(first + 1);
        } else {
            self.rows.push([line, first, self.starts.len() - 1].map(|value| value as u32));
        }
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        self.rows.iter().map(|&[line, first, end]| Row {
            line: line as usize,
            text: &self.text,
            starts: &self.starts[first as usize..=end as usize],
        })
    }

    /// The commonest number of cells in the last rows that are not comments, and the largest if
    /// several are as common.
    pub fn find_modal_width(&self) -> usize {
        let find_mode = |is_comment: bool| {
            let widths = self
                .rows()
                .rev()
                .filter(|row| row.has_comment_prefix() == is_comment)
                .take(SAMPLE_ROWS)
                .map(|row| row.len());
            widths
                .counts()
                .into_iter()
                .max_by_key(|&(width, count)| (count, width))
                .map(|(width, _)| width)
        };
        find_mode(false).or_else(|| find_mode(true)).unwrap_or(0)
    }
}
