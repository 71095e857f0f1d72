//! The natural order of labels: numbers by value, dates by the calendar, and other text with its
//! numbers by value.

use super::spelling;
use crate::io::number::parse_with_either_mark;
use crate::model::Rational;
use itertools::Itertools;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Words that may stand in a date and do not affect its order: ordinal suffixes, time zones, and
/// the names of periods.
const DATE_WORDS: [&str; 15] =
    ["st", "nd", "rd", "th", "of", "t", "z", "utc", "gmt", "q", "h", "w", "week", "am", "pm"];

/// Returns the runs of digits and the runs of letters in `label`.
fn split_fields(label: &str) -> impl Iterator<Item = &str> {
    let runs = label
        .as_bytes()
        .chunk_by(|first, second| first.is_ascii_digit() == second.is_ascii_digit());
    let runs = runs.filter_map(|run| str::from_utf8(run).ok());
    runs.flat_map(|run| run.split(|character: char| !character.is_alphanumeric()))
        .filter(|field| !field.is_empty())
}

/// Returns the number of the name in `names` that `word` abbreviates by three letters or more,
/// counted from 1.
fn find_name(names: &[&str], word: &str) -> Option<u64> {
    (1..)
        .zip(names)
        .find(|(_, name)| word.len() >= 3 && name.starts_with(word))
        .map(|(number, _)| number)
}

/// Returns the fields of a date or a time of day, the most significant first, if the lower-case
/// `label` is one.
fn parse_date(label: &str, is_day_first: bool) -> Option<Vec<u64>> {
    let (digits, words): (Vec<&str>, Vec<&str>) =
        split_fields(label).partition(|field| field.as_bytes()[0].is_ascii_digit());
    let month = words.iter().find_map(|word| find_name(&MONTHS, word));
    let weekday = words.iter().find_map(|word| find_name(&WEEKDAYS, word));
    let is_known = |word: &&str| {
        DATE_WORDS.contains(word)
            || find_name(&MONTHS, word).or(find_name(&WEEKDAYS, word)).is_some()
    };
    let mut fields: Vec<u64> = digits
        .iter()
        .map(|field| field.parse().ok())
        .collect::<Option<_>>()
        .filter(|_| words.iter().all(is_known))?;
    let has_meridiem = words.contains(&"am") || words.contains(&"pm");
    // The time of day begins at the number before the first colon, or at the one before "am" or
    // "pm".
    let time_start = match label.split_once(':') {
        Some((before, _)) => split_fields(before)
            .filter(|field| field.as_bytes()[0].is_ascii_digit())
            .count()
            .checked_sub(1)?,
        None => fields.len().checked_sub(has_meridiem.into())?,
    };
    let mut time = fields.split_off(time_start);
    if has_meridiem {
        time[0] = time[0] % 12 + 12 * u64::from(words.contains(&"pm"));
    }
    let year_index = digits[..time_start].iter().position(|field| field.len() == 4);
    let order_day = |first: u64, second: u64| {
        let (month, day) = if is_day_first { (second, first) } else { (first, second) };
        ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some([month, day])
    };
    let has_slash = label.contains('/');
    let date = match (month, year_index, &fields[..]) {
        (Some(month), None, []) => vec![month],
        (Some(month), Some(0), &[year]) => vec![year, month],
        // In "Jan-20" the number is a year, as spreadsheets write it, and in "20 Jan" or "Jan 20" a
        // day.
        (Some(month), None, &[year])
            if label.contains(['-', '\'', '/']) && label.starts_with(char::is_alphabetic) =>
        {
            vec![year, month]
        }
        (Some(month), None, &[day]) => vec![month, day],
        (Some(month), Some(0), &[year, day]) | (Some(month), _, &[day, year]) => {
            vec![year, month, day]
        }
        (None, Some(0), _) => fields.clone(),
        (None, Some(1), &[period, year]) => vec![year, period],
        (None, _, &[first, second, year]) if year_index.is_some() || has_slash => {
            [&[year], &order_day(first, second)?[..]].concat()
        }
        (None, None, &[first, second])
            if has_slash && digits.iter().all(|field| field.len() == 2) =>
        {
            order_day(first, second)?.into()
        }
        (None, None, []) if weekday.is_some() || !time.is_empty() => weekday.into_iter().collect(),
        _ => return None,
    };
    Some([date, time].concat())
}

/// A part of a label that is no date. Numbers come before words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Number(Rational),
    Text(String),
}

/// Splits the lower-case `label` into numbers and the text between them. A run with one point is a
/// decimal.
fn split_parts(label: &str) -> Vec<Part> {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let runs = label.as_bytes().chunk_by(|first, second| is_numeric(first) == is_numeric(second));
    let parse_part = |text: &str| {
        parse_with_either_mark(text).map_or_else(|| Part::Text(text.trim().into()), Part::Number)
    };
    let mut parts = Vec::new();
    for run in runs.filter_map(|run| str::from_utf8(run).ok()) {
        match run.starts_with('.') || run.matches('.').count() > 1 {
            true => parts.extend(run.split('.').map(parse_part)),
            false => parts.push(parse_part(run)),
        }
    }
    if let [Part::Text(sign), Part::Number(value), ..] = &mut parts[..]
        && ["-", "−"].contains(&sign.as_str())
    {
        *value = -value.clone();
        parts.remove(0);
    }
    parts
}

/// Returns the indices of `labels` in their natural order. A date such as 01/02/2020 has its day
/// first unless another cannot.
pub fn sort_labels(labels: &[&str]) -> Vec<usize> {
    let keys = labels.iter().map(|label| spelling::compute_key(label)).collect_vec();
    let parse_dates = |is_day_first: bool| {
        let parse = |key: &String| {
            parse_date(key, is_day_first)
                .filter(|_| key.contains('/') || parse_with_either_mark(key).is_none())
        };
        keys.iter().map(parse).collect::<Option<Vec<_>>>()
    };
    if let Some(dates) = parse_dates(true).or_else(|| parse_dates(false)) {
        return (0..labels.len()).sorted_by_key(|&index| (&dates[index], labels[index])).collect();
    }
    let compute_key = |&index: &usize| {
        (
            parse_with_either_mark(labels[index]).ok_or_else(|| split_parts(&keys[index])),
            labels[index],
        )
    };
    (0..labels.len()).sorted_by_cached_key(compute_key).collect()
}

/// Returns the indices of `labels` with numbers by value and then all others as text, as in early
/// certificates of format `soscert/1`.
pub fn sort_labels_as_text(labels: &[&str]) -> Vec<usize> {
    let compute_key = |&index: &usize| {
        (
            parse_with_either_mark(labels[index])
                .ok_or_else(|| spelling::compute_key(labels[index])),
            labels[index],
        )
    };
    (0..labels.len()).sorted_by_cached_key(compute_key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_come_in_their_natural_order() {
        let cases = [
            "-3|0.25|1/2|2|1e3|2020.1|other",
            "day1|Day2|day10|day120",
            "-5 mg|0.25 mg|0.5 mg|10 mg",
            "v1.2.9|v1.2.10|v1.10.0",
            "A1|A2|A10|B1",
            "Jan|February|mar|Sept|Dec",
            "Mon|Tuesday|Thu|Sunday",
            "31/12/2019|02/01/2020|13/01/2020|01/02/2020",
            "12/31/19|1/2/20|1/13/20|2/1/20",
            "30.01.2020|01.02.2020",
            "30/01|01/02|02/02",
            "2019-12-31|2020-1-5|2020-01-10T08:00|2020-01-10T11:30",
            "Dec 2019|Jan 2020|Apr 2020",
            "Dec-19|Jan-20|Apr-20",
            "5th Jan 2020|January 20, 2020|Sat 1 Feb 2020",
            "Q4 2019|Q1 2020|Q2 2020",
            "12 am|9:30 am|12:15 pm|1 pm",
        ];
        for case in cases {
            let reversed = case.split('|').rev().collect_vec();
            assert_eq!(sort_labels(&reversed).iter().map(|&index| reversed[index]).join("|"), case);
        }
    }
}
