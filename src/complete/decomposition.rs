//! Factors that the user supplies.

use super::Task;
use super::fit::{Factors, polish_fit};
use crate::exact::number::scale_by_power_of_two;
use crate::{Error, Result};
use itertools::izip;

/// A sum of rank-one terms in floating point, laid out as TensorLy's `CPTensor` is.
#[derive(Clone, Debug, PartialEq)]
pub struct Decomposition {
    /// The weight of each term.
    pub weights: Vec<f64>,
    /// For each axis of the observations, a matrix in row-major order. It has one row for each
    /// index, and one column for each term.
    pub factors: Vec<Vec<f64>>,
}

impl Decomposition {
    /// Fails unless it has from 1 to `max_rank` terms of finite numbers, along the axes of `shape`.
    pub(super) fn validate(&self, shape: &[usize], max_rank: usize) -> Result<()> {
        let rank = self.weights.len();
        let has_shape = self.factors.len() == shape.len()
            && izip!(&self.factors, shape).all(|(rows, n)| n.checked_mul(rank) == Some(rows.len()));
        let cause = match () {
            () if !(1..=max_rank).contains(&rank) => {
                format!("must have from 1 to {max_rank} terms, found {rank}")
            }
            () if !has_shape => format!("must have {rank} column(s), and the rows of {shape:?}"),
            () if !self.factors.iter().chain([&self.weights]).flatten().all(|x| x.is_finite()) => {
                "must be finite numbers".into()
            }
            () => return Ok(()),
        };
        Err(Error::input(format!("the initial factors {cause}")))
    }

    /// Returns the least-squares fit to the observations of `task` that these factors lead to.
    pub(super) fn refine(&self, task: &Task) -> Result<Factors> {
        let Task { problem, samples, control, .. } = task;
        let (shape, rank) = (&problem.statement.shape, self.weights.len());
        let fold_term = |(term, &weight): (usize, &f64)| {
            let mut vectors = [0, 1, 2].map(|role| -> Vec<f64> {
                let multiply = |&slice| {
                    let indices = problem.statement.roles[role].unravel_index(shape, slice);
                    indices.map(|(axis, k)| self.factors[axis][k * rank + term]).product::<f64>()
                };
                problem.slices[role].iter().map(multiply).collect()
            });
            soscert_linalg::scale(&mut vectors[0], weight.signum());
            (scale_by_power_of_two(weight.abs(), -samples.exponent), vectors)
        };
        let fit =
            Factors::from_vectors(samples.dims, self.weights.iter().enumerate().map(fold_term));
        if fit.rank() == 0 {
            return Err(Error::input("the initial factors are zero on the observed slices"));
        }
        polish_fit(samples, fit, control)
    }
}
