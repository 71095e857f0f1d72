//! Interpolation along an ordered axis, in time linear in the entries.
//!
//! Each fibre is modelled as a random walk plus noise. Its posterior mean is the linear
//! interpolation of the smoothed entries, and its variance grows with the distance from them.

use super::{Model, Prediction};
use crate::impute::entries::{Entries, FibreEntry};
use crate::impute::statistics::compute_mean;
use itertools::Itertools;

tuning! {
    /// The ratios of the noise's variance to that of one step, among which the likelihood chooses.
    noise_ratios: [f64; 9] = [0.0, 0.2, 0.6, 2.0, 6.0, 20.0, 100.0, 1e3, 1e5],
    /// The parameters of a fibre are drawn toward those of all fibres as by this many entries.
    prior_entries: f64 = 8.0,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Curve {
    /// Straight lines through the entries.
    Linear,
    /// Cubic Hermite polynomials through the entries, for smooth series.
    Cubic,
    /// Straight lines through the smoothed entries, for noisy series.
    Smoothed,
}

/// The model at one entry.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
struct Knot {
    value: f64,
    slope: f64,
    /// The variance of one step of the walk.
    step_variance: f64,
    noise_variance: f64,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Interpolation {
    entries: Entries,
    axis: usize,
    curve: Curve,
    /// One knot for each entry.
    knots: Vec<Knot>,
    /// The prediction in an empty fibre.
    fallback: Prediction,
}

/// The sufficient statistics of a Kalman filter's innovations, for steps of variance 1.
#[derive(Clone, Copy, Default)]
struct Innovations {
    count: f64,
    squares: f64,
    log_variances: f64,
}

impl Innovations {
    fn add_scaled(self, factor: f64, other: Self) -> Self {
        Self {
            count: self.count + factor * other.count,
            squares: self.squares + factor * other.squares,
            log_variances: self.log_variances + factor * other.log_variances,
        }
    }

    fn estimate_step_variance(self) -> f64 {
        self.squares / self.count.max(1.0)
    }

    /// Twice the negative log-likelihood at the best step variance, up to a constant.
    fn compute_deviance(self) -> f64 {
        self.count * self.estimate_step_variance().ln() + self.log_variances
    }
}

/// Runs the Kalman filter along `fibre`, and calls `visit` with the mean and variance of each
/// state.
fn filter_fibre(
    fibre: &[FibreEntry],
    values: &[f64],
    noise_ratio: f64,
    mut visit: impl FnMut(f64, f64),
) -> Innovations {
    let mut innovations = Innovations::default();
    let mut mean = values[fibre[0].entry as usize];
    let mut variance = noise_ratio;
    visit(mean, variance);
    for [previous, current] in fibre.array_windows() {
        let predicted = variance + f64::from(current.coordinate - previous.coordinate);
        let total = predicted + noise_ratio;
        let innovation = values[current.entry as usize] - mean;
        innovations = innovations.add_scaled(
            1.0,
            Innovations {
                count: 1.0,
                squares: innovation.powi(2) / total,
                log_variances: total.ln(),
            },
        );
        mean += innovation * predicted / total;
        variance = predicted * noise_ratio / total;
        visit(mean, variance);
    }
    innovations
}

impl Interpolation {
    pub fn fit(entries: Entries, axis: usize, curve: Curve) -> Self {
        let ratios = if curve == Curve::Smoothed { &TUNING.noise_ratios[..] } else { &[0.0] };
        let score = |fibre| {
            ratios
                .iter()
                .map(|&ratio| filter_fibre(fibre, &entries.values, ratio, |_, _| ()))
                .collect_vec()
        };
        let scores = entries.iter_fibres(axis).map(score).collect_vec();
        let pool = |ratio: usize| {
            scores
                .iter()
                .fold(Innovations::default(), |sum, fibre| sum.add_scaled(1.0, fibre[ratio]))
        };
        let pooled = (0..ratios.len()).map(pool).collect_vec();
        let mut knots = vec![Knot::default(); entries.len()];
        let mut states = Vec::new();
        for (fibre, scores) in entries.iter_fibres(axis).zip(&scores) {
            let shrink = |(score, pooled): (&Innovations, &Innovations)| {
                score.add_scaled(TUNING.prior_entries / pooled.count.max(1.0), *pooled)
            };
            let shrunk = scores.iter().zip(&pooled).map(shrink).collect_vec();
            let best = shrunk
                .iter()
                .map(|score| score.compute_deviance())
                .position_min_by(f64::total_cmp)
                .unwrap_or(0);
            let step_variance = shrunk[best].estimate_step_variance();
            states.clear();
            filter_fibre(fibre, &entries.values, ratios[best], |mean, variance| {
                states.push((mean, variance))
            });
            let get_span = |first: usize, last: usize| {
                f64::from(fibre[last].coordinate - fibre[first].coordinate)
            };
            // The backward pass of the Rauch–Tung–Striebel smoother.
            for k in (0..fibre.len() - 1).rev() {
                let (mean, variance) = states[k];
                states[k].0 =
                    mean + (states[k + 1].0 - mean) * variance / (variance + get_span(k, k + 1));
            }
            for (k, member) in fibre.iter().enumerate() {
                // The slope of the parabola through three entries, which favours the nearer
                // neighbour.
                let sides =
                    [k.checked_sub(1), (k + 1 < fibre.len()).then_some(k)].into_iter().flatten();
                let weights = sides.clone().map(|j| get_span(j, j + 1).recip());
                let slopes =
                    sides.map(|j| (states[j + 1].0 - states[j].0) / get_span(j, j + 1).powi(2));
                let slope = slopes.sum::<f64>() / weights.sum::<f64>().max(f64::MIN_POSITIVE);
                knots[member.entry as usize] = Knot {
                    value: states[k].0,
                    slope,
                    step_variance,
                    noise_variance: step_variance * ratios[best],
                };
            }
        }
        let mean = compute_mean(entries.values.iter().copied());
        let variance = compute_mean(entries.values.iter().map(|value| (value - mean).powi(2)));
        Self {
            entries,
            axis,
            curve,
            knots,
            fallback: Prediction { mean, variance: Some(variance) },
        }
    }
}

#[typetag::serde]
impl Model for Interpolation {
    fn predict(&self, index: &[u32]) -> Prediction {
        let describe = |entry: FibreEntry| {
            (
                self.knots[entry.entry as usize],
                f64::from(entry.coordinate.abs_diff(index[self.axis])),
            )
        };
        let (knot, mean, steps) =
            match self.entries.find_neighbours(self.axis, index).map(|entry| entry.map(describe)) {
                [None, None] => return self.fallback,
                [Some((knot, distance)), None] | [None, Some((knot, distance))] => {
                    (knot, knot.value, distance)
                }
                [Some((left, behind)), Some((right, ahead))] => {
                    let span = behind + ahead;
                    let slope = (right.value - left.value) / span;
                    let bridge = behind * ahead / span;
                    let bend = bridge
                        * (ahead * (left.slope - slope) + behind * (slope - right.slope))
                        / span;
                    (
                        left,
                        left.value
                            + slope * behind
                            + if self.curve == Curve::Cubic { bend } else { 0.0 },
                        bridge,
                    )
                }
            };
        Prediction { mean, variance: Some(knot.step_variance * steps + knot.noise_variance) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_curve_reproduces_the_series_that_it_suits() {
        let predict = |curve: Curve, value: fn(f64) -> f64| {
            let coordinates =
                (0..60).filter(|coordinate| !(30..33).contains(coordinate)).collect_vec();
            let values = coordinates.iter().map(|&coordinate| value(coordinate.into())).collect();
            Interpolation::fit(Entries::new(vec![60], coordinates, values), 0, curve)
                .predict(&[31])
                .mean
        };
        assert!((predict(Curve::Linear, |x| 2.0 * x) - 62.0).abs() < 1e-9);
        assert!((predict(Curve::Cubic, |x| x * x) - 961.0).abs() < 1e-9);
        assert!(
            (predict(Curve::Smoothed, |x| 5.0 + (x * std::f64::consts::PI).cos()) - 5.0).abs()
                < 0.1
        );
    }
}
