//! Which methods apply to some data, and how many folds their cost allows.

use super::holdout::FOLDS_PER_ROUND;
use super::methods::kriging::Kriging;
use super::methods::neighbours::Neighbours;
use super::methods::regression::Regression;
use super::methods::sampler::Sampler;
use super::methods::{Curve, Method};
use super::preparation::Prepared;
use crate::Control;

tuning! {
    /// Folds are added until this many tiles of the commonest shape have been held out, which
    /// steadies their error.
    target_tile_count: f64 = 2400.0,
    /// They are also added until this many of every other shape have been.
    target_minor_tile_count: f64 = 24.0,
    /// They are added only while their operations stay below this, which take about two seconds.
    max_cost: f64 = 1.2e11,
    /// Folds for the other shapes, and rounds that hold out the same entries again, are added only
    /// below this many.
    max_extra_cost: f64 = 2e10,
    /// The most rounds of folds.
    max_rounds: usize = 3,
    /// The cost of the slice means and of interpolation, for each entry.
    cost_per_entry: f64 = 4e3,
    /// The scalar operations of regression and of the neighbours take as long as this many
    /// vectorised ones.
    scalar_cost: f64 = 5.0,
    /// The prior rows of the regression for nearly collinear columns, which strong shrinkage would
    /// bias.
    collinear_prior_rows: f64 = 0.03,
    /// The prior rows of the regression for noisy columns, whose correlations need shrinkage.
    noisy_prior_rows: f64 = 2.0,
    /// Ranks up to this compete one by one. With few entries in a slice, the sampler does not
    /// remove its spare terms.
    max_fixed_rank: usize = 3,
    /// They do so only if some slice has fewer entries than this.
    thin_slice_size: usize = 16,
}

/// The work of one selection.
pub struct Plan {
    pub methods: Vec<Method>,
    /// The names of the methods that suit the data, and are too costly at their size.
    pub skipped: Vec<&'static str>,
    pub fold_count: usize,
}

/// Returns the methods for a table, each with its cost for one fold unless it cannot run.
fn list_table_methods(data: &Prepared) -> Vec<(Method, Option<f64>)> {
    let Some(variable_axis) = data.variable_axis else { return Vec::new() };
    let is_narrow = |&axis: &usize| Regression::estimate_cost(&data.entries, axis).is_some();
    let axis =
        [variable_axis, 1 - variable_axis].into_iter().find(is_narrow).unwrap_or(variable_axis);
    let scale = |cost: Option<f64>| cost.map(|cost| TUNING.scalar_cost * cost);
    let regression_cost = scale(Regression::estimate_cost(&data.entries, axis));
    let regressions = [TUNING.collinear_prior_rows, TUNING.noisy_prior_rows]
        .map(|prior_rows| (Method::Regression { axis, prior_rows }, regression_cost));
    let neighbours =
        (Method::Neighbours { axis }, scale(Neighbours::estimate_cost(&data.entries, axis)));
    regressions.into_iter().chain([neighbours]).collect()
}

/// Returns the methods for a tensor of order 2 or more, each with its cost for one fold unless it
/// cannot run.
fn list_tensor_methods(data: &Prepared) -> Vec<(Method, Option<f64>)> {
    let entries = &data.entries;
    if entries.order() < 2 {
        return Vec::new();
    }
    let max_rank = Sampler::choose_max_rank(entries);
    let has_thin_slice =
        entries.slices.iter().flatten().any(|slice| slice.len() < TUNING.thin_slice_size);
    let fixed_ranks = (1..max_rank).take(if has_thin_slice { TUNING.max_fixed_rank } else { 0 });
    let describe =
        |rank: usize| (Method::LowRank { rank }, Some(Sampler::estimate_cost(entries, rank)));
    let product =
        has_thin_slice.then(|| (Method::Product, Some(Sampler::estimate_cost(entries, 1))));
    let general = [describe(max_rank), (Method::Kriging, Kriging::estimate_cost(entries))];
    general.into_iter().chain(product).chain(fixed_ranks.map(describe)).collect()
}

impl Plan {
    pub fn new(data: &Prepared, control: &Control) -> Self {
        let pattern = &data.classifier.pattern;
        let count_folds = |shape: usize| {
            let target_count =
                if shape == 0 { TUNING.target_tile_count } else { TUNING.target_minor_tile_count };
            (target_count / pattern.count_tiles_per_fold(&data.entries, shape)).ceil() as usize
        };
        let budget = TUNING.max_cost * control.limits.factor as f64;

        let mut methods = vec![Method::SliceMeans];
        for &axis in &data.classifier.ordered_axes {
            methods.extend(
                [Curve::Linear, Curve::Cubic, Curve::Smoothed]
                    .map(|curve| Method::Interpolation { axis, curve }),
            );
        }
        let mut total_cost = TUNING.cost_per_entry * data.entries.len() as f64;
        let mut skipped = Vec::new();
        let mut has_regression = false;
        for (method, cost) in list_table_methods(data).into_iter().chain(list_tensor_methods(data))
        {
            // Regression covers what a low rank or kriging can find across the columns. Without it
            // they run at any cost.
            let is_essential = matches!(method, Method::LowRank { .. } | Method::Kriging)
                && !has_regression
                && !methods.iter().any(|other| other.name() == method.name());
            match cost.filter(|&cost| is_essential || cost <= budget) {
                Some(cost) => {
                    has_regression |= matches!(method, Method::Regression { .. });
                    total_cost += cost;
                    methods.push(method);
                }
                None => skipped.push(method.name()),
            }
        }
        skipped.retain(|&name| !methods.iter().any(|method| method.name() == name));
        skipped.dedup();
        let first_round =
            count_folds(0).min((budget / total_cost) as usize).clamp(1, FOLDS_PER_ROUND);
        let useful = (0..pattern.shapes.len())
            .map(count_folds)
            .fold(1, usize::max)
            .min(TUNING.max_rounds * FOLDS_PER_ROUND);
        Self {
            methods,
            skipped,
            fold_count: first_round.max(useful.min((TUNING.max_extra_cost / total_cost) as usize)),
        }
    }
}
