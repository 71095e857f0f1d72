//! The number of entries at which each method certifies half the instances, and its growth with n.

use super::{Method, Results};
use crate::complete::paper::generate::Kind;
use crate::{Error, Result};
use itertools::Itertools;
use plotters::prelude::*;

tuning! {
    /// The width in pixels, which fits a column of text.
    width: u32 = 760,
    /// The height in pixels, in proportion to the width.
    height: u32 = 520,
    /// The axis of n extends by this factor, so that no mark lies on the frame.
    x_padding: f64 = 1.12,
    /// The axis of the entries extends by this factor, as it has the wider range.
    y_padding: f64 = 1.3,
    /// The pixels around the chart, which keep its labels off the edge.
    margin: u32 = 14,
    /// The pixels for the labels of n.
    x_label_area: u32 = 46,
    /// The pixels for the labels of the entry counts, which are longer.
    y_label_area: u32 = 76,
    /// The font size of the caption, which must fit the width.
    caption_font_size: u32 = 22,
    /// The font size of the labels and the legend.
    label_font_size: u32 = 16,
    /// The grid is fainter than any mark.
    grid_opacity: f64 = 0.08,
    /// The radius of a cell's mark, which is only background.
    cell_radius: u32 = 2,
    /// The opacity of a cell's mark, which is fainter than a threshold's.
    cell_opacity: f64 = 0.25,
    /// The radius of a threshold's mark, which must stand out from those.
    threshold_radius: u32 = 5,
    /// The width of a fitted line, which leaves the marks visible.
    line_width: u32 = 2,
    /// The length of a line in the legend.
    legend_line_length: i32 = 20,
    /// The width of a line in the legend, which must show its colour.
    legend_line_width: u32 = 3,
}

/// The thresholds of one method, rank and kind, with the power of n that fits them.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Fit {
    /// The method.
    pub method: Method,
    /// The rank.
    pub rank: usize,
    /// The kind of factors.
    pub kind: Kind,
    /// Each n at which the grid straddles the threshold, with that threshold.
    pub thresholds: Vec<(f64, f64)>,
    /// The least-squares exponent and its standard error, given at least three thresholds.
    pub exponent: Option<(f64, f64)>,
}

/// The Spearman–Kärber estimate, from the fraction certified at each number of entries in ascending
/// order.
fn estimate_threshold(success_rates: &[(f64, f64)]) -> Option<f64> {
    let first = success_rates.first()?;
    let last = success_rates.last()?;
    let area: f64 = success_rates
        .array_windows()
        .map(|[low, high]| (high.0 / low.0).ln() * (low.1 + high.1) / 2.0)
        .sum();
    (first.1 < 0.5 && last.1 > 0.5).then(|| last.0 / area.exp())
}

/// The means of ln n and ln m.
fn compute_log_means(thresholds: &[(f64, f64)]) -> (f64, f64) {
    thresholds.iter().fold((0.0, 0.0), |(x, y), (n, m)| {
        (x + n.ln() / thresholds.len() as f64, y + m.ln() / thresholds.len() as f64)
    })
}

fn fit_exponent(thresholds: &[(f64, f64)]) -> Option<(f64, f64)> {
    let (x, y) = compute_log_means(thresholds);
    let points = thresholds.iter().map(|(n, m)| (n.ln() - x, m.ln() - y)).collect_vec();
    let spread: f64 = points.iter().map(|(x, _)| x * x).sum();
    let slope = points.iter().map(|(x, y)| x * y).sum::<f64>() / spread;
    let residual: f64 = points.iter().map(|(x, y)| (y - slope * x).powi(2)).sum();
    (points.len() >= 3).then(|| (slope, (residual / (points.len() as f64 - 2.0) / spread).sqrt()))
}

/// One fit for each kind, rank and method of the results.
pub fn fit_thresholds(results: &Results) -> Vec<Fit> {
    let series = results.0.iter().chunk_by(|(job, _)| (job.kind, job.rank, job.method));
    let fit = |((kind, rank, method), rows): (_, itertools::Group<_, _, _>)| {
        let by_size = rows
            .map(|(job, counts): (&super::Job, &super::Counts)| {
                (job.n, (job.entries as f64, counts.certified as f64 / job.trials as f64))
            })
            .into_group_map();
        let thresholds = by_size
            .into_iter()
            .sorted_by_key(|(n, _)| *n)
            .filter_map(|(n, success_rates)| Some((n as f64, estimate_threshold(&success_rates)?)))
            .collect_vec();
        Fit { method, rank, kind, exponent: fit_exponent(&thresholds), thresholds }
    };
    series.into_iter().map(fit).collect()
}

impl std::fmt::Display for Fit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, prediction) = match self.method {
            Method::Degree4 => ("degree 4", " (predicted 1.5)"),
            Method::Golfing => ("golfing", " (predicted 1.5)"),
            Method::Unfolding => ("unfolding", " (predicted 2)"),
            Method::Rank => ("uniqueness", ""),
        };
        write!(f, "{name}, rank {}, {}: ", self.rank, format!("{:?}", self.kind).to_lowercase())?;
        match self.exponent {
            Some((slope, error)) => {
                write!(f, "exponent {slope:.2} ± {error:.2}{prediction}")
            }
            None => write!(
                f,
                "no exponent, as the grid straddles the threshold at {} sizes",
                self.thresholds.len()
            ),
        }
    }
}

/// The picture, as SVG: thresholds and fitted lines on log axes, over a faint mark for each cell of
/// the grid.
pub fn draw_figure(results: &Results) -> Result<String> {
    let range = |values: Vec<usize>, padding: f64| {
        values
            .into_iter()
            .minmax()
            .into_option()
            .map_or(1.0..10.0, |(low, high)| low as f64 / padding..high as f64 * padding)
    };
    let sizes = results.0.keys().map(|job| job.n).sorted().dedup().collect_vec();
    let x_range = range(sizes.clone(), TUNING.x_padding);
    let y_range = range(results.0.keys().map(|job| job.entries).collect(), TUNING.y_padding);
    let mut svg = String::new();
    let draw = |svg: &mut String| -> std::result::Result<(), Box<dyn std::error::Error>> {
        let area = SVGBackend::with_string(svg, (TUNING.width, TUNING.height)).into_drawing_area();
        area.fill(&WHITE)?;
        let ticks = (0..9)
            .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
            .filter(|tick| y_range.contains(tick))
            .collect();
        let mut chart = ChartBuilder::on(&area)
            .caption(
                "Entries needed to certify half of the planted n×n×n tensors",
                ("sans-serif", TUNING.caption_font_size),
            )
            .margin(TUNING.margin)
            .x_label_area_size(TUNING.x_label_area)
            .y_label_area_size(TUNING.y_label_area)
            .build_cartesian_2d(
                x_range.log_scale().with_key_points(sizes.iter().map(|&n| n as f64).collect()),
                y_range.clone().log_scale().with_key_points(ticks),
            )?;
        let format_integer = |value: &f64| format!("{value:.0}");
        let mut mesh = chart.configure_mesh();
        mesh.x_desc("n")
            .y_desc("observed entries")
            .x_label_formatter(&format_integer)
            .y_label_formatter(&format_integer)
            .label_style(("sans-serif", TUNING.label_font_size))
            .bold_line_style(BLACK.mix(TUNING.grid_opacity))
            .draw()?;
        let colours = [
            RGBColor(0, 114, 178),
            RGBColor(0, 158, 115),
            RGBColor(213, 94, 0),
            RGBColor(204, 121, 167),
            RGBColor(230, 159, 0),
            RGBColor(86, 180, 233),
        ];
        let radius = TUNING.cell_radius;
        let opacity = TUNING.cell_opacity;
        let length = TUNING.legend_line_length;
        let width = TUNING.legend_line_width;
        for (fit, colour) in fit_thresholds(results).into_iter().zip(colours.into_iter().cycle()) {
            let cells = results
                .0
                .keys()
                .filter(|job| (job.kind, job.rank, job.method) == (fit.kind, fit.rank, fit.method));
            chart.draw_series(cells.map(|job| {
                Circle::new(
                    (job.n as f64, job.entries as f64),
                    radius,
                    colour.mix(opacity).filled(),
                )
            }))?;
            chart.draw_series(
                fit.thresholds
                    .iter()
                    .map(|&point| Circle::new(point, TUNING.threshold_radius, colour.filled())),
            )?;
            let (x, y) = compute_log_means(&fit.thresholds);
            let line = fit
                .thresholds
                .iter()
                .filter_map(|&(n, _)| Some((n, (y + fit.exponent?.0 * (n.ln() - x)).exp())));
            let key = move |(x, y)| {
                PathElement::new([(x, y), (x + length, y)], colour.stroke_width(width))
            };
            chart
                .draw_series(LineSeries::new(line, colour.stroke_width(TUNING.line_width)))?
                .label(fit.to_string())
                .legend(key);
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", TUNING.label_font_size))
            .draw()?;
        Ok(area.present()?)
    };
    draw(&mut svg)
        .map_err(|error| Error::input(format!("the figure could not be drawn: {error}")))?;
    Ok(svg)
}
