//! Tables of text, long or wide.
//!
//! A table is read only in a way that is evident from it or that the options give. Otherwise the
//! error names the ambiguity and the settings that resolve it. Each step decides one thing: `grid`
//! the cells, `header` where the body begins, `layout` whether it is long or wide, and `long` or
//! `wide` what each column holds.

mod body;
mod dependence;
mod grid;
mod header;
pub(super) mod label_order;
mod labels;
mod layout;
mod long;
pub(super) mod spelling;
mod trailing;
mod wide;

pub use dependence::find_surplus_column;
pub use grid::{Grid, Row};

use super::listing::Listing;
use super::{Layout, ReadOptions, Source};
use crate::{Error, Result, Setting};

pub fn read(source: &Source, text: &str, options: &ReadOptions) -> Result<Listing> {
    let grid = Grid::new(source, text)?;
    let mut body = header::find_body(source, &grid, options)?;
    if let Some(texts) = trailing::remove_trailing_text(&mut body)? {
        return wide::read(&body, &texts, &grid.blank_rows);
    }
    match options.layout.map_or_else(|| layout::detect_layout(&body), Ok)? {
        Layout::Long => long::read(&body),
        Layout::Wide => wide::read(&body, &[], &grid.blank_rows),
    }
}

/// Whether the text of a CSV table with no header shows that it is a matrix, and not a list of
/// entries.
pub fn is_evidently_wide(text: &str) -> Result<bool> {
    let source = Source::new("the table", std::io::empty())?;
    let options = ReadOptions { header: Some(false), ..ReadOptions::default() };
    let grid = Grid::split(&source, text, Some(b','))?;
    Ok(header::find_body(&source, &grid, &options)
        .and_then(|body| layout::detect_layout(&body))
        .is_ok_and(|layout| layout == Layout::Wide))
}

/// Adds the settings that say what the columns of a table hold.
pub fn advise_columns(error: Error) -> Error {
    error
        .with_remedy(
            "to name the columns of a long table",
            &[(Setting::Value, "COLUMN"), (Setting::Axes, "COLUMN,…")],
        )
        .with_remedy("if each cell is an entry", &[(Setting::Layout, "wide")])
}
