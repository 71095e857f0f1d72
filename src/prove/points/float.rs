//! Polynomials in floating point, for finding points.

use crate::model::{Polynomial, iter_float_terms};
use soscert_linalg::Matrix;
use std::cell::Cell;

tuning! {
    /// The seconds that one term takes to evaluate.
    seconds_per_term: f64 = 1.5e-8,
    /// Its gradient and Hessian take as long as this many terms.
    terms_per_jet: usize = 8,
}

thread_local! {
    /// The terms that this thread has evaluated.
    static TERM_COUNT: Cell<usize> = const { Cell::new(0) };
}

fn count_terms(count: usize) {
    TERM_COUNT.set(TERM_COUNT.get().wrapping_add(count));
}

/// Estimates the time of the evaluations since its start. Unlike a clock, it is deterministic.
#[derive(Clone, Copy)]
pub struct EvaluationMeter(usize);

impl EvaluationMeter {
    pub fn start() -> Self {
        Self(TERM_COUNT.get())
    }

    pub fn get_seconds(self) -> f64 {
        TERM_COUNT.get().wrapping_sub(self.0) as f64 * TUNING.seconds_per_term
    }
}

/// A list of coefficients, each with the variables and exponents of its monomial.
#[derive(Clone, Debug)]
pub struct FloatPolynomial(Vec<(f64, Vec<(usize, i32)>)>);

/// The value, gradient and Hessian of a function at a point.
#[derive(Clone, Debug)]
pub struct Jet {
    pub value: f64,
    pub gradient: Vec<f64>,
    pub hessian: Matrix,
}

impl FloatPolynomial {
    pub fn new(polynomial: &Polynomial) -> Self {
        let powers = |monomial: &crate::model::Monomial| {
            monomial.powers().map(|(variable, power)| (variable, power as i32)).collect()
        };
        Self(
            iter_float_terms(polynomial)
                .map(|(monomial, coefficient)| (coefficient, powers(monomial)))
                .collect(),
        )
    }

    pub fn term_count(&self) -> usize {
        self.0.len()
    }

    /// The value, and the sum of the terms' absolute values, which measures its rounding error.
    pub fn evaluate(&self, point: &[f64]) -> (f64, f64) {
        count_terms(1 + self.0.len());
        let terms = self.0.iter().map(|(coefficient, powers)| {
            powers
                .iter()
                .fold(*coefficient, |term, &(variable, power)| term * point[variable].powi(power))
        });
        terms.fold((0.0, 0.0), |(value, size), term| (value + term, size + term.abs()))
    }

    pub fn compute_jet(&self, point: &[f64]) -> Jet {
        count_terms(TUNING.terms_per_jet * (1 + self.0.len()));
        let mut jet = Jet {
            value: 0.0,
            gradient: vec![0.0; point.len()],
            hessian: Matrix::zeros(point.len(), point.len()),
        };
        let mut factors: Vec<[f64; 3]> = Vec::new();
        for (coefficient, powers) in &self.0 {
            factors.clear();
            factors.extend(powers.iter().map(|&(variable, power)| {
                let x = point[variable];
                let k = f64::from(power);
                let low = x.powi((power - 2).max(0));
                if power == 1 {
                    [x, 1.0, 0.0]
                } else {
                    [low * x * x, k * low * x, k * (k - 1.0) * low]
                }
            }));
            // The term, differentiated once by each of up to two of its factors.
            let derivative = |first: usize, second: usize| {
                factors.iter().enumerate().fold(*coefficient, |term, (k, factor)| {
                    term * factor[usize::from(k == first) + usize::from(k == second)]
                })
            };
            jet.value += derivative(usize::MAX, usize::MAX);
            for (first, &(i, _)) in powers.iter().enumerate() {
                jet.gradient[i] += derivative(first, usize::MAX);
                for (second, &(j, _)) in powers.iter().enumerate().take(first + 1) {
                    jet.hessian[(i, j)] += derivative(first, second);
                    jet.hessian[(j, i)] = jet.hessian[(i, j)];
                }
            }
        }
        jet
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jet_is_that_of_finite_differences() {
        let polynomial =
            crate::io::sos::polynomial("x^5*y - 3*x*y^2*z + z^4 - 2*y + 7", &["x", "y", "z"])
                .unwrap();
        let float = FloatPolynomial::new(&polynomial);
        let point = [0.7, -1.3, 0.0];
        let step = 1e-5;
        let jet = float.compute_jet(&point);
        assert!((jet.value - float.evaluate(&point).0).abs() < 1e-12);
        for i in 0..3 {
            let [ahead, behind] = [step, -step].map(|step| {
                float.compute_jet(&[0, 1, 2].map(|k| point[k] + step * f64::from(k == i)))
            });
            assert!((jet.gradient[i] - (ahead.value - behind.value) / (2.0 * step)).abs() < 1e-7);
            assert!((0..3).all(|j| {
                (jet.hessian[(i, j)] - (ahead.gradient[j] - behind.gradient[j]) / (2.0 * step))
                    .abs()
                    < 1e-7
            }));
        }
    }
}
