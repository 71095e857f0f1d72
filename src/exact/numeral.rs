//! Exact parsing of numerals in common notations.

use super::number::reduce_fraction;
use num_bigint::BigInt;
use num_traits::Zero;
use soscert_algebra::exact::{Rational, whole};

/// The character before the decimals. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The maximum number of digits of a number, and the maximum decimal exponent.
pub const MAX_DIGITS: usize = 2000;

impl DecimalMark {
    /// The mark itself, and the character that groups thousands.
    pub(crate) fn get_characters(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }
}

/// Whether the text is an integer whose thousands are grouped by this character, as in 12,345.
pub(crate) fn is_grouped(text: &str, separator: char) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    text.trim_start_matches(['-', '+', '−']).split_once(separator).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && digits(first)
            && rest.split(separator).all(|group| group.len() == 3 && digits(group))
    })
}

fn parse_unsigned_decimal(text: &str, mark: DecimalMark) -> Result<Rational, &'static str> {
    const MALFORMED: &str = "is not a number";
    let (point, grouping) = mark.get_characters();
    let (mantissa, exponent) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((text, "0"));
    let (integer, decimals) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    // Nearly every number in a file is short, and this way takes a tenth of the time.
    let is_all_digits = integer.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit());
    if mantissa.len() == text.len()
        && is_all_digits
        && (1..=19).contains(&(integer.len() + decimals.len()))
    {
        let digits = integer
            .bytes()
            .chain(decimals.bytes())
            .fold(0, |value: u64, byte| 10 * value + u64::from(byte - b'0'));
        let (numerator, denominator) =
            num_rational::Ratio::new(digits, 10u64.pow(decimals.len() as u32)).into_raw();
        return Ok(Rational::new_raw(numerator.into(), denominator.into()));
    }
    let separator = [grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']
        .into_iter()
        .find(|&separator| is_grouped(integer, separator));
    let digits: String = integer
        .chars()
        .filter(|&character| Some(character) != separator)
        .chain(decimals.chars())
        .collect();
    let exponent = exponent
        .replace('−', "-")
        .parse::<BigInt>()
        .ok()
        .filter(|_| !exponent.contains('_'))
        .ok_or(MALFORMED)?;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(MALFORMED);
    }
    let exponent = i64::try_from(exponent)
        .ok()
        .filter(|exponent| exponent.unsigned_abs() as usize <= MAX_DIGITS);
    let shift = exponent.ok_or("has an exponent beyond the limit of 2000")? - decimals.len() as i64;
    let (digits, power): (BigInt, _) =
        (digits.parse().map_err(|_| MALFORMED)?, BigInt::from(10).pow(shift.unsigned_abs() as u32));
    Ok(if shift < 0 { reduce_fraction(digits, power) } else { whole(digits * power) })
}

/// An integer, a decimal with or without an exponent, or a quotient of two such. The error gives
/// the cause.
pub fn parse(text: &str, mark: DecimalMark) -> Result<Rational, String> {
    if let Ok(integer) = text.parse::<i64>() {
        return Ok(whole(integer));
    }
    if text.len() > 2 * MAX_DIGITS {
        return Err(format!(
            "a number may have at most {} characters, found {}",
            2 * MAX_DIGITS,
            text.len()
        ));
    }
    let (is_negative, magnitude) = text
        .strip_prefix(['-', '−'])
        .map_or((false, text.strip_prefix('+').unwrap_or(text)), |magnitude| (true, magnitude));
    let value = match magnitude.split_once('/') {
        _ if ["inf", "infinity", "∞"].iter().any(|word| magnitude.eq_ignore_ascii_case(word)) => {
            Err("is infinite")
        }
        None => parse_unsigned_decimal(magnitude, mark),
        Some((numerator, denominator)) => parse_unsigned_decimal(denominator.trim(), mark)
            .and_then(|denominator| {
                let numerator = parse_unsigned_decimal(numerator.trim(), mark)?;
                if denominator.is_zero() {
                    Err("divides by zero")
                } else {
                    Ok(numerator / denominator)
                }
            }),
    };
    value
        .map(|value| if is_negative { -value } else { value })
        .map_err(|cause| format!("{text:?} {cause}"))
}
