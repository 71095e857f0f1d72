//! Other people's solvers: programs in the sparse SDPA format, and solutions in CSDP's.
//!
//! The file states `maximise ⟨C, X⟩ subject to ⟨Aᵣ, X⟩ = aᵣ`, where X holds the Gram matrices. Free
//! multipliers have been eliminated and the equations scaled, and a comment says how to recover the
//! program's objective.

use super::sdp::{Point, Sdp};
use super::standard::Standard;
use crate::{Error, Result};
use itertools::Itertools;

/// For each Gram entry, its block, row and column as the files number them.
fn list_entry_positions(sdp: &Sdp) -> Vec<[usize; 3]> {
    let block_numbers = sdp.block_sizes.iter().scan(0, |count, &size| {
        *count += usize::from(size > 0);
        Some(*count)
    });
    let block_numbers = block_numbers.collect_vec();
    sdp.iter_gram_entries().map(|(block, i, j)| [block_numbers[block], j + 1, i + 1]).collect()
}

/// The text of an SDPA file. The quantity named `objective` is the program's objective times
/// `scale`.
pub fn format_program(sdp: &Sdp, objective: &str, scale: f64) -> Result<String> {
    let standard = Standard::new(sdp)?;
    let positions = list_entry_positions(sdp);
    let block_sizes = sdp.block_sizes.iter().filter(|&&size| size > 0).collect_vec();
    let lines = [
        format!(
            "\"Written by soscert. {objective} = {:e} + {:e} * (the optimum of this file)",
            scale * standard.offset,
            scale * standard.unit
        ),
        standard.target.len().to_string(),
        block_sizes.len().to_string(),
        block_sizes.iter().join(" "),
        standard.target.iter().map(|value| format!("{value:e}")).join(" "),
    ];
    let cost = standard
        .cost
        .iter()
        .enumerate()
        .filter(|(_, value)| **value != 0.0)
        .map(|(unknown, value)| (0, unknown, -value));
    let equations = standard.rows.iter().map(|(&value, (row, unknown))| (row + 1, unknown, value));
    let entries = cost.chain(equations).map(|(matrix, unknown, value)| {
        let [block, i, j] = positions[unknown];
        format!("{matrix} {block} {i} {j} {:e}", if i == j { value } else { value / 2.0 })
    });
    Ok(lines.into_iter().chain(entries).map(|line| line + "\n").collect())
}

/// The Gram entries and the multipliers of the equations, from a solution file.
pub(super) fn parse_solution(standard: &Standard, text: &str) -> Result<Point> {
    let error = |line: usize, cause: &str| Error::at(format!("the solution, line {line}"), cause);
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let (line_number, first) = lines.next().unwrap_or((1, ""));
    let finite = |word: &str| word.parse::<f64>().ok().filter(|value| value.is_finite());
    let duals =
        first.split_whitespace().map(|word| Some(-finite(word)?)).collect::<Option<Vec<f64>>>();
    let expected = format!(
        "expected the {} multipliers of this program; solve the SDPA file that was exported with the same options",
        standard.target.len()
    );
    let duals = duals
        .filter(|duals| duals.len() == standard.target.len())
        .ok_or_else(|| error(line_number, &expected))?;
    let positions = list_entry_positions(standard.sdp)
        .into_iter()
        .zip(0..)
        .collect::<std::collections::HashMap<_, usize>>();
    let mut entries = vec![0.0; standard.cost.len()];
    for (line_number, line) in lines {
        let parse = || {
            let (matrix, block, i, j, value) = line.split_whitespace().collect_tuple()?;
            let [block, i, j] = [block.parse().ok()?, i.parse::<usize>().ok()?, j.parse().ok()?];
            Some((matrix, *positions.get(&[block, i.min(j), i.max(j)])?, finite(value)?))
        };
        match parse() {
            Some(("1", ..)) => {}
            Some(("2", unknown, value)) => entries[unknown] = value,
            _ => {
                return Err(error(
                    line_number,
                    "expected 1 or 2, a block, a row and a column of this program, and a number",
                ));
            }
        }
    }
    Ok(Point { unknowns: entries, duals })
}
