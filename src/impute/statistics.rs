//! Summary statistics of a list of doubles.

/// Returns the value below which `fraction` of `values` lie, or 0 if there are none. It reorders
/// them.
pub fn compute_quantile(values: &mut [f64], fraction: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((fraction * last as f64) as usize, f64::total_cmp).1
}

/// Returns the mean of `values`, or 0 if there are none.
pub fn compute_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

/// Returns the mean of `values` and their unbiased variance, which is 0 for fewer than two.
pub fn compute_moments(values: &[f64]) -> (f64, f64) {
    let mean = compute_mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, squares / (values.len().max(2) - 1) as f64)
}

/// Shrinks estimates toward their mean by empirical Bayes, so that differences within sampling
/// error vanish.
///
/// Each item of `estimates` is a value with its sampling variance, or `None`, which becomes the
/// mean.
pub fn shrink_estimates(estimates: &[Option<(f64, f64)>]) -> Vec<f64> {
    let known = || estimates.iter().flatten();
    let (mean, variance) = compute_moments(&known().map(|estimate| estimate.0).collect::<Vec<_>>());
    let signal = (variance - compute_mean(known().map(|estimate| estimate.1))).max(0.0);
    let shrink = |(value, noise): (f64, f64)| {
        value - (value - mean) * noise / (signal + noise).max(f64::MIN_POSITIVE)
    };
    estimates.iter().map(|estimate| estimate.map_or(mean, shrink)).collect()
}
