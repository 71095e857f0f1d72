//! Regression of each row's holes on its entries, under one normal distribution of the rows that EM
//! estimates.

use super::rows::{Row, Table};
use super::{Model, Prediction};
use crate::impute::entries::Entries;
use crate::{Control, Result};
use itertools::{Itertools, iproduct};
use soscert_linalg::{Cholesky, Matrix, add_outer_square, min_eigenvalue, product, view};

tuning! {
    /// The most columns. An iteration costs their cube for each row.
    max_columns: usize = 160,
    /// The most iterations. EM slows down as the columns become collinear, and the fill then
    /// changes little.
    max_iterations: usize = 40,
    /// EM ends when an iteration changes the log-determinant of the covariance by less than this
    /// for each column.
    tolerance: f64 = 2e-3,
    /// The covariance is estimated from at most this many rows for each column, which give it to
    /// about 5 %.
    rows_per_column: usize = 400,
    /// The operations for a row apart from those of its factorisation, for each square of the
    /// columns.
    row_overhead: f64 = 6.0,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Regression {
    table: Table,
    distribution: Normal,
    /// The least eigenvalue of the covariance, which is taken for the variance of the noise.
    noise: f64,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Normal {
    mean: Vec<f64>,
    #[serde(with = "crate::impute::saving::matrix")]
    covariance: Matrix,
    #[serde(with = "crate::impute::saving::matrix")]
    precision: Matrix,
    log_determinant: f64,
}

/// The distribution of a row given its entries.
struct Conditional {
    /// The mean of each cell, less that of its column.
    deviations: Vec<f64>,
    holes: Vec<usize>,
    /// The covariance of the holes.
    covariance: Matrix,
}

fn select_block(matrix: &Matrix, rows: &[usize], columns: &[usize]) -> Matrix {
    Matrix::from_fn(rows.len(), columns.len(), |i, j| matrix[(rows[i], columns[j])])
}

impl Normal {
    fn new(mean: Vec<f64>, covariance: Matrix) -> Option<Self> {
        let cholesky = Cholesky::new(covariance.clone())?;
        let log_determinant = (0..mean.len()).map(|i| 2.0 * cholesky.factor()[(i, i)].ln()).sum();
        Some(Self { mean, covariance, precision: cholesky.inverse(), log_determinant })
    }

    fn condition_on_row(&self, row: &Row) -> Conditional {
        let mut deviations = vec![0.0; self.mean.len()];
        row.columns
            .iter()
            .zip(&row.values)
            .for_each(|(&column, value)| deviations[column] = value - self.mean[column]);
        let holes = (0..self.mean.len())
            .filter(|column| row.columns.binary_search(column).is_err())
            .collect_vec();
        // The block of the precision at the holes is the inverse of their conditional covariance.
        let Some(cholesky) = Cholesky::new(select_block(&self.precision, &holes, &holes)) else {
            return Conditional {
                covariance: select_block(&self.covariance, &holes, &holes),
                deviations,
                holes,
            };
        };
        let covariance = cholesky.inverse();
        let gradient = holes
            .iter()
            .map(|&hole| soscert_linalg::dot(self.precision.col_as_slice(hole), &deviations))
            .collect_vec();
        for (k, &hole) in holes.iter().enumerate() {
            deviations[hole] = -soscert_linalg::dot(covariance.col_as_slice(k), &gradient);
        }
        Conditional { deviations, holes, covariance }
    }

    /// Returns the distribution after one iteration of EM on `rows`, with `prior_rows` more that
    /// have no correlation.
    fn update(&self, rows: &[Row], prior_rows: f64) -> Option<Self> {
        let width = self.mean.len();
        let mut scatter = Matrix::zeros(width, width);
        let mut completed = Vec::with_capacity(rows.len() * width);
        for row in rows {
            let Conditional { deviations, holes, covariance } = self.condition_on_row(row);
            iproduct!(0..holes.len(), 0..holes.len())
                .for_each(|(j, i)| scatter[(holes[i], holes[j])] += covariance[(i, j)]);
            completed.extend(deviations);
        }
        let count = rows.len() as f64;
        let completed = view(&completed, width);
        add_outer_square(scatter.as_mut(), 1.0, completed);
        let shifts = (0..width)
            .map(|column| completed.row(column).iter().sum::<f64>() / count)
            .collect_vec();
        let compute_covariance = |i: usize, j: usize| {
            (scatter[(i.max(j), i.min(j))] - count * shifts[i] * shifts[j]
                + prior_rows * f64::from(i == j))
                / (count + prior_rows)
        };
        let mean = self.mean.iter().zip(&shifts).map(|(mean, shift)| mean + shift).collect();
        Self::new(mean, Matrix::from_fn(width, width, compute_covariance))
    }
}

impl Regression {
    /// Returns the operations of one fit with the slices of `axis` as columns, unless those are too
    /// many.
    pub fn estimate_cost(entries: &Entries, axis: usize) -> Option<f64> {
        let width = entries.lengths[axis];
        let hole_count = width as f64 * (1.0 - entries.len() as f64 / entries.cell_count());
        let per_row = hole_count.powi(3) + TUNING.row_overhead * (width as f64 + 16.0).powi(2);
        let row_count = entries.lengths[1 - axis];
        let visits =
            row_count + TUNING.max_iterations * row_count.min(TUNING.rows_per_column * width);
        (width <= TUNING.max_columns).then_some(per_row * visits as f64)
    }

    /// Fits standard `scores`, whose columns are the slices of `axis`.
    pub fn fit(scores: Entries, axis: usize, prior_rows: f64, control: &Control) -> Result<Self> {
        let table = Table::new(scores, axis);
        let width = table.column_count();
        let rows = table.sample_rows(TUNING.rows_per_column * width);
        let identity = Matrix::identity(width, width);
        let mut distribution = Normal {
            mean: vec![0.0; width],
            covariance: identity.clone(),
            precision: identity,
            log_determinant: 0.0,
        };
        for _ in 0..TUNING.max_iterations {
            control.check()?;
            let Some(updated) = distribution.update(&rows, prior_rows) else { break };
            let change = (updated.log_determinant - distribution.log_determinant).abs();
            distribution = updated;
            if change < TUNING.tolerance * width as f64 {
                break;
            }
        }
        Ok(Self {
            table,
            noise: min_eigenvalue(distribution.covariance.as_ref()).max(0.0),
            distribution,
        })
    }

    fn predict_row(&self, row: &Row) -> Vec<Prediction> {
        let Conditional { deviations, holes, covariance } = self.distribution.condition_on_row(row);
        // This gradient is 0 at a hole. At an entry it is the noise there over the noise's
        // variance.
        let gradient =
            product(self.distribution.precision.as_ref(), view(&deviations, deviations.len()));
        let predict_cell = |column: usize| Prediction {
            mean: self.distribution.mean[column] + deviations[column]
                - self.noise * gradient[(column, 0)],
            variance: Some(
                holes.binary_search(&column).map_or(self.noise, |hole| covariance[(hole, hole)]),
            ),
        };
        (0..deviations.len()).map(predict_cell).collect()
    }
}

#[typetag::serde]
impl Model for Regression {
    fn predict(&self, index: &[u32]) -> Prediction {
        self.table.predict(index, |row| self.predict_row(row))
    }
}
