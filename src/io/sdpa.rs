//! Semidefinite programs in the sparse SDPA format, and their solutions as CSDP and SDPA write
//! them.

use super::limits::{MAX_ENTRIES, MAX_LENGTH, check_text_size};
use super::number::parse;
use super::{DecimalMark, Source};
use crate::model::{Rational, to_float};
use crate::sdp::{SdpProblem, SdpStart};
use crate::{Error, Result};
use itertools::Itertools;
use num_traits::Zero;
use soscert_verifier::format::{Number, SdpStatement};

/// A line that holds data: its number, and its words.
type Line<'a> = (usize, Vec<&'a str>);

/// Returns the lines of `text` without comments and punctuation.
fn split_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let is_separator = |letter: char| letter.is_whitespace() || ",(){}".contains(letter);
    let split = move |line| {
        let data = str::split(line, ['"', '*', '#', '%', '=']).next().unwrap_or_default();
        data.split(is_separator).filter(|word| !word.is_empty()).collect_vec()
    };
    (1..).zip(text.lines().map(split)).filter(|(_, words)| !words.is_empty())
}

fn parse_value(source: &Source, line: usize, word: &str) -> Result<Rational> {
    // Fortran writes a D before the exponent.
    parse(&word.replace(['d', 'D'], "e"), DecimalMark::Point).map_err(|_| {
        source.build_line_error(line, format!("expected a finite number, found {word:?}"))
    })
}

/// Reads `count` numbers of the header, which may span lines. Words that follow them on their last
/// line are a comment, unless they begin with a number.
fn read_header_list<'a>(
    source: &Source,
    lines: &mut impl Iterator<Item = Line<'a>>,
    count: usize,
    name: &str,
) -> Result<Vec<(usize, Rational)>> {
    let mut values = Vec::new();
    while values.len() < count {
        let (line, words) = lines
            .next()
            .ok_or_else(|| source.build_error(format!("the file ends before {name}")))?;
        let (used, rest) = words.split_at(words.len().min(count - values.len()));
        for word in used {
            values.push((line, parse_value(source, line, word)?));
        }
        if rest.first().is_some_and(|word| parse_value(source, line, word).is_ok()) {
            return Err(source.build_line_error(
                line,
                format!("expected {count} number(s) for {name}, found more"),
            ));
        }
    }
    Ok(values)
}

/// Returns the first row of each of `blocks`, and then the side of the whole matrix.
fn list_offsets(blocks: &[isize]) -> Vec<usize> {
    let mut offsets = vec![0];
    blocks.iter().for_each(|size| offsets.push(offsets[offsets.len() - 1] + size.unsigned_abs()));
    offsets
}

/// Reads the lines `matrix block row column value` of a file with these `blocks`. Returns the
/// nonzero entries of each matrix below `matrix_count`.
fn read_entries<'a>(
    source: &Source,
    lines: impl Iterator<Item = Line<'a>>,
    blocks: &[isize],
    matrix_count: usize,
) -> Result<Vec<Vec<(usize, usize, Number)>>> {
    let offsets = list_offsets(blocks);
    let mut entries = Vec::new();
    for (line, words) in lines {
        let build_error = |cause: String| source.build_line_error(line, cause);
        let &[matrix, block, row, column, value] = &words[..] else {
            return Err(build_error(format!(
                "expected a matrix, a block, a row, a column and a value, found {} word(s)",
                words.len()
            )));
        };
        let parse_index = |name: &str, word: &str, first: usize, last: usize| {
            let index = word.parse().ok().filter(|index| (first..=last).contains(index));
            index.ok_or_else(|| {
                build_error(format!("the {name} should be from {first} to {last}, found {word:?}"))
            })
        };
        let matrix = parse_index("matrix", matrix, 0, matrix_count - 1)?;
        let block = parse_index("block", block, 1, blocks.len())? - 1;
        let row = parse_index("row", row, 1, blocks[block].unsigned_abs())? - 1;
        let column = parse_index("column", column, 1, blocks[block].unsigned_abs())? - 1;
        let value = parse_value(source, line, value)?;
        if value.is_zero() {
            continue;
        }
        if blocks[block] < 0 && row != column {
            return Err(build_error(format!(
                "block {} is diagonal, and this entry is off its diagonal",
                block + 1
            )));
        }
        entries.push((
            (matrix, offsets[block] + row.max(column), offsets[block] + row.min(column)),
            line,
            value,
        ));
    }
    entries.sort_by_key(|entry| entry.0);
    if let Some([first, second]) =
        entries.array_windows().find(|[first, second]| first.0 == second.0)
    {
        let cause = format!(
            "this entry, or its mirror image, is also on line {}; solvers differ on whether to add them, so give it once",
            first.1
        );
        return Err(source.build_line_error(second.1, cause));
    }
    let mut matrices = vec![Vec::new(); matrix_count];
    for ((matrix, row, column), _, value) in entries {
        matrices[matrix].push((row, column, Number(value)));
    }
    Ok(matrices)
}

/// Reads a program in the sparse SDPA format. Decimals are taken exactly.
pub fn read(source: &Source) -> Result<SdpProblem> {
    let text = source.decode_text()?;
    check_text_size(source, &text)?;
    if let Some(index) = text.lines().position(|line| line.trim().starts_with("*INTEGER")) {
        return Err(source.build_line_error(index + 1, "integer variables are not supported"));
    }
    let mut lines = split_lines(&text);
    let mut read_integers = |count: usize, name: &str, min: isize| -> Result<Vec<isize>> {
        let convert = |(line, value): (usize, Rational)| {
            let integer = isize::try_from(value.numer()).ok().filter(|_| value.is_integer());
            let is_valid =
                |integer: &isize| (min..=MAX_ENTRIES as isize).contains(integer) && *integer != 0;
            integer.filter(is_valid).ok_or_else(|| {
                let cause = format!("expected a nonzero integer from {min} to {MAX_ENTRIES} for {name}, found {value}");
                source.build_line_error(line, cause)
            })
        };
        read_header_list(source, &mut lines, count, name)?.into_iter().map(convert).collect()
    };
    let variable_count = read_integers(1, "the number of variables", 1)?[0].unsigned_abs();
    let block_count = read_integers(1, "the number of blocks", 1)?[0].unsigned_abs();
    let blocks = read_integers(block_count, "the sides of the blocks", -(MAX_ENTRIES as isize))?;
    let side = blocks.iter().map(|size| size.unsigned_abs()).sum();
    if side > MAX_LENGTH {
        return Err(Error::limit(format!(
            "{}: the blocks have more rows than the limit of {MAX_LENGTH}",
            source.name
        )));
    }
    let objective = read_header_list(source, &mut lines, variable_count, "the objective")?;
    let objective = objective.into_iter().map(|(_, value)| Number(value)).collect();
    let matrices = read_entries(source, lines, &blocks, variable_count + 1)?;
    Ok(SdpProblem { statement: SdpStatement { side, objective, matrices }, blocks })
}

/// Reads the numbers of the section `name` of SDPA's output, which is a list in braces.
fn read_section(source: &Source, text: &str, name: &str, count: usize) -> Result<Vec<f64>> {
    let mut lines = (1..).zip(text.lines()).skip_while(|(_, line)| !line.trim().starts_with(name));
    let (first_line, _) =
        lines.next().ok_or_else(|| source.build_error(format!("there is no {name}")))?;
    let mut values = Vec::new();
    for (line, words) in lines.take_while(|(_, line)| line.contains(['{', '}'])) {
        for word in split_lines(words).flat_map(|(_, words)| words) {
            values.push(to_float(&parse_value(source, line, word)?));
        }
    }
    if values.len() != count {
        let cause = format!("expected {count} number(s) for {name}, found {}", values.len());
        return Err(source.build_line_error(first_line, cause));
    }
    Ok(values)
}

/// Reads the sections `xVec` and `yMat` of SDPA's output for `problem`.
fn read_sdpa_output(source: &Source, text: &str, problem: &SdpProblem) -> Result<SdpStart> {
    let point = read_section(source, text, "xVec", problem.statement.objective.len())?;
    let blocks = problem.blocks.iter().zip(list_offsets(&problem.blocks));
    let count_entries = |&size: &isize| size.unsigned_abs().pow(if size < 0 { 1 } else { 2 });
    let positions = blocks.flat_map(|(size, offset)| {
        let side = size.unsigned_abs();
        (0..count_entries(size))
            .map(move |k| if *size < 0 { [k, k] } else { [k / side, k % side] }.map(|i| offset + i))
    });
    let values =
        read_section(source, text, "yMat", problem.blocks.iter().map(count_entries).sum())?;
    let entries = positions.zip(values).map(|([row, column], value)| (row, column, value));
    Ok(SdpStart { point, matrix: entries.filter(|entry| entry.1 <= entry.0).collect() })
}

/// Reads a solution of `problem`. It is SDPA's output, or as CSDP writes it: x, and then the
/// entries of S as matrix 1 and of Y as matrix 2.
pub fn read_solution(source: &Source, problem: &SdpProblem) -> Result<SdpStart> {
    let text = source.decode_text()?;
    check_text_size(source, &text)?;
    if text.contains("xVec") {
        return read_sdpa_output(source, &text, problem);
    }
    let mut lines = split_lines(&text);
    let point = read_header_list(source, &mut lines, problem.statement.objective.len(), "x")?;
    let entries = read_entries(source, lines, &problem.blocks, 3)?.remove(2);
    Ok(SdpStart {
        point: point.iter().map(|(_, value)| to_float(value)).collect(),
        matrix: entries
            .iter()
            .map(|(row, column, value)| (*row, *column, to_float(&value.0)))
            .collect(),
    })
}
