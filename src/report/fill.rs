//! The text that describes the fill of a completion and its measured error.

use super::Summary;
use crate::complete::{Block, Completion, Score, Undetermined, Unreached, Validation};
use crate::io::{Axis, Dataset};
use crate::model::to_float;
use crate::{Claim, Message};
use itertools::Itertools;
use soscert_verifier::format::{Entry, Statement, TensorStatement};
use soscert_verifier::format_ordinal;
use std::collections::BTreeMap;

/// The maximum number of outliers, slice ranges or blocks that the text lists.
const MAX_NAMED: usize = 8;
/// A method is named if its weight rounds to at least 1 %.
const MIN_NAMED_WEIGHT: f64 = 0.005;

/// The user's names for the axes and their slices.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a> {
    /// The axes of the observations, or none if only a certificate is available.
    pub axes: &'a [Axis],
    /// The index base.
    pub base: usize,
}

impl Names<'_> {
    pub(super) fn format_axis(&self, axis: usize) -> String {
        let name =
            self.axes.get(axis).map(|axis| axis.name.clone()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("the {} axis", format_ordinal(axis)))
    }

    pub(super) fn format_label(&self, axis: usize, index: usize) -> String {
        let labels = self.axes.get(axis).and_then(|axis| axis.labels.as_ref());
        labels.map_or_else(|| (index + self.base).to_string(), |labels| labels[index].clone())
    }
}

/// Formats `value` to three significant digits.
pub(super) fn format_rounded(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    let is_plain = value == 0.0 || (1e-3..1e6).contains(&value.abs());
    scientific
        .parse::<f64>()
        .ok()
        .filter(|_| is_plain)
        .map_or(scientific, |rounded| rounded.to_string())
}

fn get_tensor_statement(completion: &Completion) -> Option<&TensorStatement> {
    let Statement::Tensor(statement) = &completion.certified.verdict().certificate().statement
    else {
        return None;
    };
    Some(statement)
}

fn format_score(score: &Score, shape: &[usize], is_only_kind: bool, names: &Names) -> String {
    let Score { runs, fraction, entries, error, rms } = score;
    // A run that is not a whole fibre is at most half of one.
    let format_run = |&(axis, length): &(usize, usize)| match 2 * length > shape[axis] + 1 {
        true => format!("whole fibres along {}", names.format_axis(axis)),
        false => format!("runs of {length} along {}", names.format_axis(axis)),
    };
    let pattern = if runs.is_empty() {
        "one by one".into()
    } else {
        format!("in {}", runs.iter().map(format_run).join(" and "))
    };
    let fraction = if is_only_kind {
        String::new()
    } else {
        format!(", as {:.0} % of the missing ones are", 100.0 * fraction)
    };
    format!(
        "error {} % (root mean square {}) on {entries} entries hidden {pattern}{fraction}",
        format_rounded(100.0 * error),
        format_rounded(*rms)
    )
}

fn format_method(validation: &Validation, is_smoothed: bool) -> String {
    let rank = validation.refit_rank.unwrap_or(0);
    let format_name = |name: &str| {
        if name == "low rank" { format!("a low-rank fit of {rank} term(s)") } else { name.into() }
    };
    let methods =
        validation.methods.iter().filter(|method| method.1 >= MIN_NAMED_WEIGHT).collect_vec();
    let method = match methods[..] {
        _ if validation.kriging.is_none() => {
            format!(
                "a tensor of rank {rank} that matches the entries, but is not proved to be the only optimum"
            )
        }
        [] => "slice means".into(),
        [(name, _)] => format_name(name),
        _ => {
            let parts = methods
                .iter()
                .map(|(name, weight)| format!("{} ({:.0} %)", format_name(name), 100.0 * weight));
            format!("a blend of {}", parts.format(", "))
        }
    };
    format!("{method}; the observed values are {}", if is_smoothed { "smoothed" } else { "kept" })
}

/// Returns the first [`MAX_NAMED`] of `items`, and an ellipsis if there are more.
fn join_first(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let named = items.by_ref().take(MAX_NAMED).collect_vec();
    named.into_iter().chain(items.next().map(|_| "…".into())).join(separator)
}

pub(super) fn format_position(position: &[usize], shape: &[usize], names: &Names) -> String {
    let axes = position.iter().enumerate().filter(|(axis, _)| *axis < 2 || shape[*axis] > 1);
    format!("({})", axes.map(|(axis, &index)| names.format_label(axis, index)).format(", "))
}

/// Names `slices` of `axis`, with consecutive ones as ranges.
fn format_slices(axis: usize, slices: &[usize], names: &Names) -> String {
    let format_run = |run: &[usize]| match *run {
        [first, _, .., last] => {
            format!("{} to {}", names.format_label(axis, first), names.format_label(axis, last))
        }
        _ => run.iter().map(|&slice| names.format_label(axis, slice)).join(", "),
    };
    format!(
        "{} at {}",
        names.format_axis(axis),
        join_first(slices.chunk_by(|first, second| first + 1 == *second).map(format_run), ", ")
    )
}

/// Returns the lines that name the undetermined entries that the fill has a value for.
fn list_undetermined(undetermined: &Undetermined, shape: &[usize], names: &Names) -> Vec<String> {
    let sparse_slices =
        undetermined.slices.iter().enumerate().filter(|(_, slices)| !slices.is_empty());
    let sparse_slices = sparse_slices.map(|(axis, slices)| {
        format!(
            "in the slices of {}, which have too few entries",
            format_slices(axis, slices, names)
        )
    });
    let format_block = |block: &Block| {
        let axes = block.slices.iter().enumerate().filter(|(axis, _)| shape[*axis] > 1);
        format!(
            "in the block of {}",
            axes.map(|(axis, slices)| format_slices(axis, slices, names)).join(" and ")
        )
    };
    let omitted_count = undetermined.blocks.len().saturating_sub(MAX_NAMED);
    let blocks = undetermined.blocks.iter().take(MAX_NAMED).map(format_block);
    sparse_slices
        .chain(blocks)
        .chain((omitted_count > 0).then(|| format!("in {omitted_count} more blocks")))
        .collect()
}

fn format_line(label: &str, text: &str) -> String {
    format!("  {label:<12} {text}\n")
}

fn format_undetermined(completion: &Completion, shape: &[usize], names: &Names) -> String {
    let undetermined = &completion.undetermined;
    let mut text = String::new();
    if undetermined.filled_count > 0 {
        let qualifier = if undetermined.is_sampled { "about " } else { "" };
        text += &format!(
            "UNDETERMINED  {qualifier}{} hidden entries are not determined by the data: their values are guesses, and no error speaks for them\n",
            undetermined.filled_count
        );
        text.extend(
            list_undetermined(undetermined, shape, names)
                .iter()
                .map(|line| format_line("they lie", line)),
        );
    }
    if undetermined.is_rank_untested {
        text += if text.is_empty() { "UNTESTED RANK\n" } else { "" };
        text += &format_line(
            "rank",
            "no entry is redundant, so nothing tests the rank: a tensor of that rank would match any values here",
        );
    }
    text
}

fn format_validation(
    completion: &Completion,
    validation: &Validation,
    statement: &TensorStatement,
    names: &Names,
) -> String {
    let title = if validation.kriging.is_some() { "ESTIMATE" } else { "LOW-RANK FILL" };
    let is_partial = completion.undetermined.filled_count > 0;
    let scope = match (validation.kriging, is_partial) {
        (None, _) => "in the entries that it determines",
        (_, true) => "on held-back entries, which speak only for the determined ones",
        (_, false) => "on entries that were held back",
    };
    let quality = match validation.held_back_error {
        Some(error) => format!(
            "with an error of {} % {scope}; this is measured, not proved",
            format_rounded(100.0 * error)
        ),
        None if is_partial => "with no measure of its error".into(),
        None => "with too few entries to measure its error".into(),
    };
    let mut text = format!("{title}  {quality}\n");
    text += &format_line("filled with", &format_method(validation, statement.penalty.is_some()));
    if !validation.skipped_methods.is_empty() {
        text += &format_line(
            "not tried",
            &format!("{}: too costly for these data", validation.skipped_methods.join(", ")),
        );
    }
    for score in &validation.scores {
        text += &format_line(
            "held back",
            &format_score(score, &statement.shape, validation.scores.len() == 1, names),
        );
    }
    let format_outlier = |&entry: &usize| {
        let Entry { position, value } = &statement.entries[entry];
        let value = to_float(value);
        let numeral = if value.abs() < 1e15 { value.to_string() } else { format!("{value:e}") };
        format!("{numeral} at {}", format_position(position, &statement.shape, names))
    };
    if !validation.outliers.is_empty() {
        let named = join_first(validation.outliers.iter().map(format_outlier), ", ");
        let count = validation.outliers.len();
        text += &format_line(
            "gross",
            &format!(
                "{count} value(s) lie far from the rest, and the estimate ignores them: {named}"
            ),
        );
    }
    text
}

fn is_fully_observed(statement: &TensorStatement) -> bool {
    statement.shape.iter().try_fold(1, |count: usize, &length| count.checked_mul(length))
        == Some(statement.entries.len())
}

/// Formats the lines that name the entries with no proved interval, and those to measure next.
pub(super) fn describe_unreached(completion: &Completion, names: &Names) -> String {
    let Some(Unreached { count, slices, examples, suggestions, remaining_count }) =
        &completion.unreached
    else {
        return String::new();
    };
    let format_positions = |positions: &[Vec<usize>]| {
        let format =
            |position: &Vec<usize>| format_position(position, completion.fill.shape(), names);
        join_first(positions.iter().map(format), ", ")
    };
    let slices = slices.iter().enumerate().filter(|(_, slices)| !slices.is_empty());
    let mut locations = slices
        .map(|(axis, slices)| format!("in the slices of {}", format_slices(axis, slices, names)))
        .chain((!examples.is_empty()).then(|| format!("at {}", format_positions(examples))));
    let mut text = match completion.certified.verdict().identifiability() {
        Some(_) => {
            format_line("not reached", &format!("{count} entries, {}", locations.join("; ")))
        }
        None => "NONE DETERMINED BY RANK  no hidden entry has a proved interval\n".into(),
    };
    let (length, positions) = (suggestions.len(), format_positions(suggestions));
    let advice = match remaining_count {
        _ if length == 0 => "no short list of positions was found that would help".into(),
        0 => format!("{length} more should reach all of them: {positions}"),
        _ => format!("{length} more should reach {} of them: {positions}", count - remaining_count),
    };
    text += &format_line("measure next", &advice);
    text
}

/// Formats the whole verdict of `completion`: the proved intervals, the measurements of its fill,
/// and the claim.
pub fn describe_completion(completion: &Completion, names: &Names) -> String {
    let verdict = completion.certified.verdict();
    format!(
        "{}{}{}{}{}",
        describe_timeout(completion),
        verdict.identifiability().map_or_default(|intervals| format!("{intervals}\n")),
        describe_unreached(completion, names),
        describe_fill(completion, names),
        verdict.describe_claim()
    )
}

pub(super) fn describe_timeout(completion: &Completion) -> &'static str {
    match completion.cut_short {
        true => "CUT SHORT  by the time limit: this is the best that was found by then\n",
        false => "",
    }
}

/// Formats the measurements of a fill that is not certified.
pub(super) fn describe_fill(completion: &Completion, names: &Names) -> String {
    let mut text = String::new();
    let Some(statement) = get_tensor_statement(completion) else { return text };
    text += &format_undetermined(completion, &statement.shape, names);
    if let Some(validation) = &completion.validation {
        text += &format_validation(completion, validation, statement, names);
    } else if is_fully_observed(statement)
        && completion.certified.verdict().claim() == Claim::Bounds
    {
        text += "NOTHING TO FILL  every entry is observed, so the verdict is about the norm of the data\n";
    }
    text
}

/// Says what the intervals of `completion` mean at this `coverage`.
pub fn describe_intervals(completion: &Completion, coverage: f64) -> String {
    let is_estimate = completion.validation.as_ref().map(|validation| validation.kriging.is_some());
    let meaning = match (is_estimate, completion.certified.verdict().claim()) {
        (Some(true), _) if completion.fill.lacks_intervals(coverage) => {
            return "infinite in the holes, since too few entries could be held back for this coverage".into();
        }
        (Some(true), _) => format!(
            "which held {} % of the held-back values; this is measured, not proved",
            (1e4 * coverage).round() / 100.0
        ),
        (Some(false), _) => {
            "each the rounding error of the low-rank fit; this is measured, not proved".into()
        }
        (None, Claim::Exact) if !completion.undetermined.is_rank_untested => {
            "of width 0, about the certified tensor".into()
        }
        (None, Claim::Stable) if !completion.undetermined.is_rank_untested => {
            "each the certified tensor's entry with the radius on either side".into()
        }
        (None, _) if completion.fill.keeps_observations() => {
            "of width 0 at the observed values".into()
        }
        (None, _) => return "infinite, since there are too few entries to hold some back".into(),
    };
    if completion.undetermined.filled_count > 0 {
        format!("{meaning}; those of undetermined entries are unbounded")
    } else {
        meaning
    }
}

impl Summary {
    /// The claim and the numbers of a completion of `data`. `format_message` words its reasons.
    pub fn from_completion(
        completion: &Completion,
        data: &Dataset,
        format_message: fn(&Message) -> String,
    ) -> Self {
        let suggestions = completion.unreached.as_ref().map(|unreached| {
            unreached
                .suggestions
                .iter()
                .map(|position| data.restore_position(position))
                .collect_vec()
        });
        let validation = completion.validation.as_ref();
        let method = |validation: &Validation| {
            if validation.kriging.is_some() { "estimate" } else { "low-rank" }
        };
        let estimate = validation.filter(|validation| validation.kriging.is_some());
        let with_outliers = validation
            .zip(get_tensor_statement(completion))
            .filter(|(validation, _)| !validation.outliers.is_empty());
        Self::new(completion.certified.verdict())
            .with("fill", Some(if validation.is_some() { "refit" } else { "certified" }))
            .with("fill_method", validation.map(method))
            .with("refit_rank", validation.and_then(|validation| validation.refit_rank))
            .with("kriging_weight", validation.and_then(|validation| validation.kriging))
            .with(
                "method_weights",
                estimate.map(|validation| {
                    validation.methods.iter().copied().collect::<BTreeMap<_, _>>()
                }),
            )
            .with(
                "skipped_methods",
                estimate
                    .map(|validation| &validation.skipped_methods)
                    .filter(|names| !names.is_empty()),
            )
            .with("undetermined_count", Some(completion.undetermined.count))
            .with("rank_untested", completion.undetermined.is_rank_untested.then_some(true))
            .with("held_back_error", validation.and_then(|validation| validation.held_back_error))
            .with("held_back", validation.map(|validation| &validation.scores))
            .with(
                "gross",
                with_outliers.map(|(validation, statement)| {
                    validation
                        .outliers
                        .iter()
                        .map(|&entry| &statement.entries[entry].position)
                        .collect_vec()
                }),
            )
            .with("factors_misfit", completion.factors_misfit)
            .with("cut_short", completion.cut_short.then_some(true))
            .with("reason", completion.reason.as_ref().map(format_message))
            .with("intervals_reason", completion.intervals_failure.as_ref().map(format_message))
            .with("measure_next", suggestions)
    }
}
