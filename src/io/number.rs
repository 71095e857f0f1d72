//! The cells of a table as exact numbers, indices or missing values, and numbers as text.

use super::{DecimalMark, ReadOptions, Source};
use crate::Setting;
pub(super) use crate::exact::numeral::is_grouped;
pub use crate::exact::numeral::{MAX_DIGITS, parse};
use crate::model::Rational;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

/// Whether a cell stands for a missing value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none", "missing", "?", ".", "-"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
}

/// The value of the text under either decimal mark.
pub(super) fn parse_with_either_mark(text: &str) -> Option<Rational> {
    parse(text, DecimalMark::Point).or_else(|_| parse(text, DecimalMark::Comma)).ok()
}

/// Parses an index written as 12, as 12.0, or as 1.2e+01. Other spellings of integers, such as 1E1,
/// are labels.
pub(super) fn parse_index(cell: &str) -> Option<usize> {
    let parse_as_float = || {
        let is_all_digits = cell.bytes().all(|byte| byte.is_ascii_digit());
        let is_float = cell.contains(['.', ','])
            && !is_grouped(cell, '.')
            && !is_grouped(cell, ',')
            && !cell.contains('/');
        let value = parse_with_either_mark(cell).filter(|value| {
            (is_all_digits || is_float) && value.is_integer() && !value.is_negative()
        })?;
        Some(value.to_usize().unwrap_or(usize::MAX))
    };
    cell.parse().ok().or_else(parse_as_float)
}

/// Reads the values of one file.
pub(super) struct Values<'a> {
    source: &'a Source,
    mark: DecimalMark,
    /// What the user says stands for a missing value: as text, and those of them that are numbers.
    missing: (&'a [String], Vec<Rational>),
}

impl<'a> Values<'a> {
    pub fn new(source: &'a Source, options: &'a ReadOptions, mark: DecimalMark) -> Self {
        let numbers =
            options.missing.iter().filter_map(|word| parse_with_either_mark(word)).collect();
        Self { source, mark, missing: (&options.missing, numbers) }
    }

    /// The value of a cell on this line, or `None` if it is missing.
    pub fn read(&self, cell: &str, line: usize) -> crate::Result<Option<Rational>> {
        if is_missing(cell) || self.missing.0.iter().any(|word| word == cell) {
            return Ok(None);
        }
        let value = parse(cell, self.mark).map_err(|cause| {
            self.source
                .build_line_error(line, cause)
                .with_remedy("if it stands for a missing value", &[(Setting::Missing, "WORD")])
        })?;
        Ok(Some(value).filter(|value| !self.missing.1.contains(value)))
    }
}

/// An exact numeral: a decimal if one ends within 40 places, and otherwise a fraction.
pub fn format_exact(value: &Rational) -> String {
    if value.is_integer() {
        return value.numer().to_string();
    }
    let twos = value.denom().trailing_zeros().unwrap_or(0);
    let fives = u128::try_from(value.denom() >> twos)
        .ok()
        .and_then(|odd| Some(odd.ilog(5)).filter(|&power| 5u128.pow(power) == odd));
    let decimal_places = fives.map(|fives| twos.max(fives.into()) as usize);
    let Some(decimal_places) = decimal_places
        .filter(|&decimal_places| decimal_places <= crate::complete::DECIMAL_PLACES as usize)
    else {
        return value.to_string();
    };
    let digits = format!(
        "{:0>width$}",
        (value.numer().abs() * BigInt::from(10).pow(decimal_places as u32) / value.denom())
            .to_string(),
        width = decimal_places + 1
    );
    let (integer, decimals) = digits.split_at(digits.len() - decimal_places);
    format!("{}{integer}.{decimals}", if value.is_negative() { "-" } else { "" })
}
