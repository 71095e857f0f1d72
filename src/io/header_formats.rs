//! Text files that declare their shape: those of Tensor Toolbox and pyttb, Matrix Market, and .tns
//! with a shape header.

use super::DecimalMark;
use super::limits::check_observed_cells;
use super::listing::Listing;
use super::number::{Values, is_missing, parse_index};
use super::table::{Grid, Row};
use super::{Order, ReadOptions, Source};
use crate::model::whole;
use crate::{Result, Setting};
use itertools::Itertools;

/// The number of lines of a header, the shape, and the number of entries if it is given.
type ShapeHeader = (usize, Vec<usize>, Option<usize>);

/// Every position of a shape, counted from 1, in the order of storage.
fn enumerate_positions(
    shape: &[usize],
    first_index_fastest: bool,
) -> impl Iterator<Item = Vec<usize>> + use<> {
    let lengths = if first_index_fastest {
        shape.iter().rev().copied().collect_vec()
    } else {
        shape.to_vec()
    };
    lengths.into_iter().map(|length| 1..=length).multi_cartesian_product().update(move |position| {
        if first_index_fastest {
            position.reverse();
        }
    })
}

fn count_cells(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length))
}

fn parse_integers(row: &Row) -> Option<Vec<usize>> {
    row.cells().map(|cell| cell.parse().ok()).collect()
}

struct Reader<'a> {
    source: &'a Source,
    options: &'a ReadOptions,
    format: &'a str,
    /// The rows that have not been read.
    rows: &'a [Row<'a>],
}

impl Reader<'_> {
    /// Reads a row of `expected` nonnegative integers. Errors call the row `description`.
    fn read_counts(&mut self, description: &str, expected: usize) -> Result<Vec<usize>> {
        let row = self.rows.split_off_first().ok_or_else(|| {
            self.source.build_error(format!("the file ends before {description}"))
        })?;
        let counts = parse_integers(row).filter(|counts| counts.len() == expected);
        counts.ok_or_else(|| {
            self.source.build_line_error(row.line, format!("expected {description}"))
        })
    }

    /// Reads rows of indices and a value.
    fn read_sparse(&self, shape: &[usize], count: usize) -> Result<Listing> {
        let Self { source, rows, .. } = self;
        if rows.len() != count || count == 0 {
            return Err(source.build_error(format!(
                "the header announces {count} entries, and {} follow",
                rows.len()
            )));
        }
        let values = Values::new(source, self.options, DecimalMark::Point);
        let mut listing = Listing::with_shape(self.format, shape, 1);
        let mut position = Vec::new();
        for row in *rows {
            position.clear();
            position.extend(row.cells().take(shape.len()).map_while(parse_index));
            if row.len() != shape.len() + 1 || position.len() != shape.len() {
                return Err(source.build_line_error(
                    row.line,
                    format!("expected {} indices and a value", shape.len()),
                ));
            }
            listing.push(&position, values.read(row.cell(shape.len()), row.line)?, row.line);
        }
        Ok(Listing { base: None, ..listing })
    }

    /// Reads `count` values for these positions.
    fn read_dense(
        &self,
        shape: &[usize],
        count: Option<usize>,
        positions: impl Iterator<Item = Vec<usize>>,
    ) -> Result<Listing> {
        let cells = self.rows.iter().flat_map(|row| row.cells().map(|cell| (row.line, cell)));
        let cell_count = self.rows.iter().map(Row::len).sum();
        if count != Some(cell_count) {
            let cause =
                format!("the header announces the shape {shape:?}, and {cell_count} values follow");
            return Err(self.source.build_error(cause));
        }
        check_observed_cells(
            self.source,
            cell_count,
            cells.clone().filter(|(_, cell)| !is_missing(cell)),
        )?;
        let values = Values::new(self.source, self.options, DecimalMark::Point);
        let mut listing = Listing { is_dense: true, ..Listing::with_shape(self.format, shape, 1) };
        for (position, (line, cell)) in positions.zip(cells) {
            if let Some(value) = values.read(cell, line)? {
                listing.push(&position, Some(value), line);
            }
        }
        Ok(listing)
    }

    /// A `matrix` has no mark of its order. It shows if each line is a row, and does not matter for
    /// a vector.
    fn detect_matrix_order(&self, shape: &[usize]) -> Result<Order> {
        let has_line_per_row = self.rows.iter().all(|row| Some(&row.len()) == shape.last());
        let is_vector = shape.iter().filter(|&&length| length > 1).count() < 2;
        self.options.order.or((has_line_per_row || is_vector).then_some(Order::Rows)).ok_or_else(|| {
            self.source
                .build_error("MATLAB writes a `matrix` file by columns and pyttb by rows, and this one does not show which")
                .with_remedy("if it is from MATLAB", &[(Setting::Order, "columns")])
                .with_remedy("if it is from pyttb", &[(Setting::Order, "rows")])
        })
    }

    fn read_tensor_toolbox(mut self, kind: &str) -> Result<Listing> {
        let axes = self.read_counts("the number of axes", 1)?[0];
        let shape = self.read_counts(&format!("the lengths of {axes} axes"), axes)?;
        match kind {
            "sptensor" => self.read_counts("the number of entries", 1).and_then(|count| self.read_sparse(&shape, count[0])),
            "tensor" => self.read_dense(&shape, count_cells(&shape), enumerate_positions(&shape, true)),
            "matrix" => {
                self.read_dense(&shape, count_cells(&shape), enumerate_positions(&shape, self.detect_matrix_order(&shape)? == Order::Columns))
            }
            _ => Err(self
                .source
                .build_error(format!("a {kind} holds factors, not observed entries; export full(X) or an sptensor instead"))),
        }
    }

    fn read_matrix_market(mut self, banner: &str) -> Result<Listing> {
        let [
            "matrix",
            layout @ ("coordinate" | "array"),
            "real" | "integer" | "unsigned-integer" | "double",
            symmetry @ ("general" | "symmetric" | "skew-symmetric"),
        ] = banner.split_whitespace().collect_vec()[..]
        else {
            let cause = format!(
                "only real or integer matrices have values to complete, found {:?}",
                banner.trim()
            );
            return Err(self.source.build_line_error(1, cause));
        };
        let sizes =
            self.read_counts("the size of the matrix", if layout == "array" { 2 } else { 3 })?;
        let shape = &sizes[..2];
        let is_general = symmetry == "general";
        let skew = usize::from(symmetry == "skew-symmetric");
        if !is_general && shape[0] != shape[1] {
            return Err(self.source.build_error(format!(
                "a {symmetry} matrix must be square, found {}×{}",
                shape[0], shape[1]
            )));
        }
        let mut listing = if layout == "array" {
            let triangle =
                count_cells(&[shape[0].saturating_sub(skew), shape[0].saturating_add(1) - skew])
                    .map(|twice| twice / 2);
            let stored = enumerate_positions(shape, true)
                .filter(|position| is_general || position[0] >= position[1] + skew);
            self.read_dense(shape, if is_general { count_cells(shape) } else { triangle }, stored)?
        } else {
            Listing { base: Some(1), ..self.read_sparse(shape, sizes[2])? }
        };
        for entry in (0..listing.values.len()).filter(|_| !is_general) {
            let mirrored = [listing.positions[1][entry], listing.positions[0][entry]];
            let value =
                listing.values[entry].clone().map(|value| if skew == 0 { value } else { -value });
            if mirrored[0] != mirrored[1] {
                listing.push(&mirrored, value, listing.lines[entry]);
            }
        }
        if skew == 1 && layout == "array" {
            (1..=shape[0]).for_each(|index| listing.push(&[index, index], Some(whole(0)), 1));
        }
        listing.reject_duplicates(self.source, "list each position once")?;
        Ok(listing)
    }

    /// A shape header is the shape on one line, perhaps below the number of axes. The number of
    /// entries may follow either.
    fn parse_shape_header(&self) -> Result<Option<ShapeHeader>> {
        let Some((last, [first, rest @ ..])) = self.rows.split_last() else { return Ok(None) };
        let (axes, Some(first_numbers)) = (last.len() - 1, parse_integers(first)) else {
            return Ok(None);
        };
        let second = rest.first().and_then(parse_integers).filter(|second| second.len() == axes);
        Ok(match (&first_numbers[..], second) {
            ([order, count @ ..], Some(shape)) if *order == axes && count.len() < 2 => {
                Some((2, shape, count.first().copied()))
            }
            (shape, _) if shape.len() == axes => Some((1, shape.into(), None)),
            ([shape @ .., count], _) if shape.len() == axes && *count == self.rows.len() - 1 => {
                let indices = |row: &Row| row.cells().take(axes).map(parse_index).collect_vec();
                let is_inside = |row: &Row| {
                    indices(row).iter().zip(shape).all(|(index, length)| *index <= Some(*length))
                };
                if !self.rows.iter().all(is_inside) {
                    return Ok(None);
                }
                // The greatest position cannot be the first entry of a list in ascending order.
                if self.options.header.is_none() && !self.rows[1..].iter().map(indices).is_sorted()
                {
                    return Err(self
                        .source
                        .build_line_error(
                            first.line,
                            "this may be an entry, or the shape and the number of entries",
                        )
                        .with_remedy("if it is the shape", &[(Setting::Header, "yes")])
                        .with_remedy("if it is an entry", &[(Setting::Header, "no")]));
                }
                Some((1, shape.into(), Some(*count)))
            }
            _ => None,
        })
    }
}

/// Reads a file that declares its shape. Any other file gives `None`.
pub fn read(source: &Source, text: &str, options: &ReadOptions) -> Result<Option<Listing>> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let banner = lines.clone().next().unwrap_or_default().to_lowercase();
    let banner = banner.trim_start_matches(['%', ' ']).strip_prefix("matrixmarket");
    let mut content = lines.by_ref().filter(|line| !line.starts_with(['#', '%']));
    let (first, second) =
        (content.next().unwrap_or_default().to_lowercase(), content.next().unwrap_or_default());
    let is_toolbox = ["sptensor", "tensor", "matrix", "ktensor", "ttensor"]
        .contains(&first.as_str())
        && second.parse::<usize>().is_ok();
    // Testing the first line avoids splitting a long list twice.
    let numbers: Option<Vec<usize>> =
        first.split_whitespace().map(|word| word.parse().ok()).collect();
    let may_be_shape = source.has_extension("tns")
        && options.header != Some(false)
        && numbers.is_some_and(|numbers| {
            let width = text
                .lines()
                .rev()
                .map(|line| line.split_whitespace().count())
                .find(|&width| width > 0);
            Some(numbers.len()) != width || numbers.last() == Some(&(1 + content.count()))
        });
    if banner.is_none() && !is_toolbox && !may_be_shape {
        return Ok(None);
    }
    let grid = Grid::split(source, text, None)?;
    let rows = grid.rows().filter(|row| !row.has_comment_prefix()).collect_vec();
    let reader = |format, skipped: usize| Reader {
        source,
        options,
        format,
        rows: rows.get(skipped..).unwrap_or_default(),
    };
    match banner {
        Some(banner) => reader("a Matrix Market file", 0).read_matrix_market(banner).map(Some),
        None if is_toolbox => {
            reader("a Tensor Toolbox file", 1).read_tensor_toolbox(&first).map(Some)
        }
        None => {
            let Some((lines, shape, count)) = reader("", 0).parse_shape_header()? else {
                return Ok(None);
            };
            reader("a list of entries under its shape", lines)
                .read_sparse(&shape, count.unwrap_or(rows.len() - lines))
                .map(Some)
        }
    }
}
