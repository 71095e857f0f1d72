//! The pictures of a fill, of its factors, and of what is known of its entries.

use super::picture::{Scale, render_figure};
use super::slices::{Extent, MAX_SQUARES_PER_AXIS, Slices};
use crate::Verdict;
use crate::complete::{Completion, Fill, enclose_entry};
use crate::model::to_float;
use crate::report::fill::{Names, format_position, format_rounded};
use html_escape::encode_safe as escape;
use itertools::Itertools;
use soscert_verifier::format::TensorStatement;

tuning! {
    /// The colours are scaled to about this many of the observed values.
    scale_samples: usize = 20_000,
    /// Factors are shown if they have at most this many terms, since more cannot be read.
    max_terms: usize = 40,
    /// A table has at most this many rows, as examples of what its pictures show.
    max_rows: usize = 12,
}

pub fn render_factors(fill: &Fill, names: &Names, extent: Extent) -> String {
    let weights = fill.weights();
    let shape = fill.shape();
    if !(1..=TUNING.max_terms).contains(&weights.len())
        || shape.iter().any(|&length| length > Extent::FULL.max_side)
    {
        return String::new();
    }
    let picture = |axis: usize| {
        let factor = fill.factor(axis);
        let size = [weights.len(), shape[axis]];
        let scale = Scale::from_values(factor.iter().flat_map(|&value| [value, -value]));
        let value = |term: usize, index: usize| {
            Some(factor[index * weights.len() + term]).filter(|value| !value.is_nan())
        };
        let mark = |term: usize, index: usize| {
            (format!("term {}, {}", term + 1, names.format_label(axis, index)), false)
        };
        let picture = if size[1] <= MAX_SQUARES_PER_AXIS
            && size[0] * size[1] * shape.len() <= extent.max_squares
        {
            scale.render_svg(size, value, mark)
        } else {
            scale.render_png(size, value)
        };
        render_figure(&picture, &names.format_axis(axis))
    };
    format!(
        "<h2>Factors</h2><p>Each row is a unit vector of one term, red where positive and blue where negative. \
         The terms have the weights {}.</p><div class=\"figures\">{}</div>",
        weights.iter().copied().map(format_rounded).join(", "),
        (0..shape.len()).filter(|&axis| shape[axis] > 1).map(picture).join("")
    )
}

/// Renders the pictures of `fill`, or of the observed entries if there is none.
pub fn render_fill(statement: &TensorStatement, slices: &Slices, fill: Option<&Fill>) -> String {
    let entries = &statement.entries;
    let sample = entries.iter().step_by(entries.len() / TUNING.scale_samples + 1);
    let scale = Scale::from_values(sample.map(|entry| to_float(&entry.value)));
    let get_observed = |position: &[usize]| slices.get_observed_value(position);
    let get_value =
        |position: &[usize]| fill.map_or_else(|| get_observed(position), |x| x.entry(position));
    let (marks, observed_picture) = match slices.has_squares {
        true => ("A dot marks an observed entry. Point at a square for its value.", String::new()),
        false => (
            "The first picture shows what was observed of the second.",
            slices.render_picture(0, &scale, &get_observed, Some("observed entries only")),
        ),
    };
    format!(
        "<h2>The fill</h2><p>{} Grey is missing. {marks}</p>{}\
         <div class=\"figures\">{observed_picture}{}</div>",
        slices.describe(),
        scale.render_colour_bar(),
        slices.render_pictures(&scale, &get_value)
    )
}

/// Renders a table of the first `rows`, each a position with its numbers in the `columns`.
fn render_table(
    slices: &Slices,
    columns: &[&str],
    rows: impl Iterator<Item = (Vec<usize>, Vec<String>)>,
    shape: &[usize],
) -> String {
    let render_row = |(position, numbers): (Vec<usize>, Vec<String>)| {
        let position = format_position(&position, shape, slices.names);
        format!("<tr><td>{}</td><td>{}</td></tr>", escape(&position), numbers.join("</td><td>"))
    };
    match rows.take(TUNING.max_rows).map(render_row).join("") {
        rows if rows.is_empty() => rows,
        rows => format!(
            "<table><caption>The first few in these pictures</caption>\
             <tr><th>position</th><th>{}</th></tr>{rows}</table>",
            columns.join("</th><th>")
        ),
    }
}

/// Renders the widths of the proved intervals of `verdict`, and the ends of some.
pub fn render_proved_intervals(verdict: &Verdict, slices: &Slices, shape: &[usize]) -> String {
    const HEADING: &str = "<h2>Proved intervals</h2>";
    let Some(intervals) = verdict.identifiability() else {
        return format!("{HEADING}<p>The certificate has none beside its claim.</p>");
    };
    let get_ends = |position: &[usize]| {
        let is_hidden = slices.get_observed_value(position).is_none();
        is_hidden.then(|| enclose_entry(intervals, position)).filter(|ends| ends[0].is_finite())
    };
    let get_width = |position: &[usize]| get_ends(position).map(|[lower, upper]| upper - lower);
    let scale = Scale::from_values(slices.iter_positions().filter_map(|x| get_width(&x)));
    let rows = slices.iter_positions().filter_map(|position| {
        let ends = get_ends(&position)?.map(|end| format!("{end:?}"));
        Some((position, ends.into()))
    });
    format!(
        "{HEADING}<p>{} of the {} hidden entries have one, whose width is shown. Grey entries are \
         observed, or have none.</p>{}<div class=\"figures\">{}</div>{}",
        intervals.proved_count(),
        intervals.hidden_count(),
        scale.render_colour_bar(),
        slices.render_pictures(&scale, &get_width),
        render_table(slices, &["lower", "upper"], rows, shape)
    )
}

/// Renders the entries of `completion` that its data do not determine.
pub fn render_undetermined(completion: &Completion, slices: &Slices) -> String {
    const HEADING: &str = "<h2>Undetermined entries</h2>";
    let Completion { fill, undetermined, .. } = completion;
    if undetermined.count == 0 {
        return format!("{HEADING}<p>None was found.</p>");
    }
    let get_flag = |position: &[usize]| {
        let is_hidden = slices.get_observed_value(position).is_none();
        is_hidden.then(|| f64::from(fill.is_undetermined(position)))
    };
    let rows = slices.iter_positions().filter(|position| fill.is_undetermined(position));
    let rows = rows.map(|position| {
        let guess = fill.entry(&position).map_or("missing".into(), format_rounded);
        (position, vec![guess])
    });
    format!(
        "{HEADING}<p>The data do not determine {}{} hidden entries, which are dark here. Grey \
         entries are observed.</p><div class=\"figures\">{}</div>{}",
        if undetermined.is_sampled { "about " } else { "" },
        undetermined.count,
        slices.render_pictures(&Scale::from_values([0.0, 1.0].into_iter()), &get_flag),
        render_table(slices, &["guess"], rows, fill.shape())
    )
}
