//! The ways in which one label can be written.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// Characters with which a spreadsheet takes a cell for a formula.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A label as it is written to a CSV file: with an apostrophe before it if a spreadsheet would run
/// it.
pub fn escape_formula(label: &str) -> String {
    let is_formula =
        label.trim_start_matches('\'').starts_with(FORMULA) && label.parse::<f64>().is_err();
    format!("{}{label}", if is_formula { "'" } else { "" })
}

/// The label that a cell holds. This undoes [`escape_formula`].
pub fn unescape_label(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| escape_formula(rest) == cell).unwrap_or(cell)
}

/// What two names have in common that differ only in case and as [`normalise`] allows.
pub fn compute_key(label: &str) -> String {
    normalise(label).to_lowercase()
}

/// Returns what two spellings of one label have in common: its words.
///
/// Other encodings of an accent, other kinds of space and a final full stop after a letter make no
/// difference.
pub fn normalise(label: &str) -> String {
    // The wider normal form would make 2² the number 22.
    let has_letters = label.contains(char::is_alphabetic);
    let composed =
        if has_letters { label.nfkc().collect::<String>() } else { label.nfc().collect() };
    let words =
        composed.split(|character: char| character.is_whitespace() || character.is_control());
    let joined = words.filter(|word| !word.is_empty()).join(" ");
    joined
        .strip_suffix('.')
        .filter(|rest| rest.ends_with(char::is_alphabetic))
        .unwrap_or(&joined)
        .into()
}
