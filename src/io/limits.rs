//! The limits on data. Each reader tests them before it allocates what they bound.

use super::Source;
use crate::{Error, Result};

/// The maximum number of observed entries. A certificate for more would exceed the verifier's size
/// limit.
pub const MAX_ENTRIES: usize = 6_000_000;
/// The maximum length of an axis.
pub(super) const MAX_LENGTH: usize = 10_000_000;
/// The maximum number of nonempty lines of a text: one for each entry, and some for titles and
/// comments.
const MAX_LINES: usize = MAX_ENTRIES + 10_000;
/// The maximum number of cells of a text, including blank ones: a wide table with `MAX_ENTRIES`
/// entries, a tenth of it observed.
const MAX_CELLS: usize = 10 * MAX_ENTRIES;

/// Fails if `entry_count` observed entries, in the input of this `name`, are past the limit.
pub fn check_entry_count(name: &str, entry_count: usize) -> Result<()> {
    match entry_count > MAX_ENTRIES {
        true => Err(Error::limit(format!(
            "{name}: the observed entries are past the limit of {MAX_ENTRIES}"
        ))),
        false => Ok(()),
    }
}

/// Fails if too many of `cell_count` cells are observed. `observed` has an item for each, and is
/// read only as far as needed.
pub(super) fn check_observed_cells(
    source: &Source,
    cell_count: usize,
    observed: impl Iterator,
) -> Result<()> {
    check_entry_count(
        &source.name,
        if cell_count > MAX_ENTRIES { observed.take(MAX_ENTRIES + 1).count() } else { 0 },
    )
}

/// Fails if `text` has too many lines or cells, whichever separator it turns out to have.
pub(super) fn check_text_size(source: &Source, text: &str) -> Result<()> {
    if text.len() <= MAX_LINES {
        return Ok(());
    }
    let build_error = |subject: &str, limit: usize| {
        Err(Error::limit(format!("{}: the {subject} are past the limit of {limit}", source.name)))
    };
    let mut cell_count = 0;
    for (line_index, line) in text.lines().filter(|line| !line.is_empty()).enumerate() {
        let separators = line.bytes().filter(|byte| matches!(byte, b',' | b';' | b'|' | b'\t'));
        let width = separators
            .take(MAX_LENGTH)
            .count()
            .max(line.split_whitespace().skip(1).take(MAX_LENGTH).count())
            + 1;
        cell_count += width;
        match () {
            () if line_index >= MAX_LINES => return build_error("lines", MAX_LINES),
            () if width > MAX_LENGTH => return build_error("cells of one line", MAX_LENGTH),
            () if cell_count > MAX_CELLS => return build_error("cells", MAX_CELLS),
            () => {}
        }
    }
    Ok(())
}
