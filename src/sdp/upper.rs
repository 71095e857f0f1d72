//! From a floating-point x to the witness of an upper bound.

use super::kernel::Kernel;
use super::program::{FloatProgram, add_matrix};
use crate::exact::number::{real_to_rational, reduce_fraction, round_to_digits};
use crate::model::Rational;
use crate::solve::find_certifiable;
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_algebra::exact::{Round, dot, over_common_denominator};
use soscert_linalg::Real;
use soscert_verifier::format::{Integer, Integers, Number, SdpUpper};
use soscert_verifier::sdp::Program;

/// Rounds a stated bound to the digits of `T`.
pub fn round_bound<T: Real>(value: &Rational, round: Round) -> Number {
    let digits = (f64::from(T::SIGNIFICAND_BITS) * std::f64::consts::LOG10_2).ceil();
    Number(round_to_digits(value, digits as u32, round))
}

/// Whether S(`point`), without the pivots of `kernel`, is definite by `safety` times the error of
/// computing it.
pub fn is_definite<T: Real>(
    program: &FloatProgram<T>,
    kernel: &Kernel,
    point: &[T],
    safety: f64,
) -> bool {
    let (mut slack, mut squares) = (program.build_zero(), vec![0.0; program.side()]);
    for (&coefficient, matrix) in [T::from(-1.0)].iter().chain(point).zip(&program.matrices) {
        add_matrix(&mut slack, coefficient, matrix);
        for entry in matrix.iter().filter(|entry| !entry.is_diagonal()) {
            let square = (coefficient * entry.value).to_double().powi(2);
            squares[entry.row] += square;
            squares[entry.column] += square;
        }
        for entry in matrix.iter().filter(|entry| entry.is_diagonal()) {
            let size = (coefficient * entry.value).to_double().abs();
            slack[entry.index] -= T::from(safety * T::PRECISION * size);
        }
    }
    let partition = &program.partition;
    // The errors of the entries of a row add up as independent ones do.
    for (row, square) in squares.into_iter().enumerate() {
        slack[partition.get_index(row, row)] -= T::from(safety * T::PRECISION * square.sqrt());
    }
    let is_zero = |(_, triangle): (usize, &[T])| triangle.iter().all(|&entry| entry == T::ZERO);
    for (rows, is_zero) in
        izip!(&partition.blocks, partition.iter_triangles(&slack).map(is_zero).collect_vec())
    {
        for &row in rows.iter().filter(|&&row| is_zero || kernel.is_pivot(row)) {
            for &other in rows {
                slack[partition.get_index(row.max(other), row.min(other))] =
                    T::from(f64::from(row == other));
            }
        }
    }
    partition.factor(&mut slack).is_some()
}

/// Returns a point near the last of `path` that is feasible by `safety` times the rounding error.
pub fn find_feasible_point<T: Real>(
    program: &FloatProgram<T>,
    kernel: &Kernel,
    path: &[Vec<T>],
    safety: f64,
) -> Option<Vec<T>> {
    find_certifiable(path, |point| {
        is_definite(program, kernel, point, safety).then(|| point.to_vec())
    })
}

/// Returns the witness of an x near `point` whose S(x) has `kernel`, with the exact value of cᵀx.
pub fn build_upper(
    program: &Program,
    kernel: &Kernel,
    point: Vec<Rational>,
    control: &Control,
) -> Result<Option<SdpUpper>> {
    let Some(point) = kernel.correct_point(point, control)? else { return Ok(None) };
    let (numerators, denominator) = over_common_denominator(&point);
    let (costs, cost_denominator) = over_common_denominator(&program.objective);
    // A row of zeros needs no vector.
    let vectors = kernel.vectors.iter().filter(|vector| vector.1.len() > 1).cloned().collect_vec();
    Ok(Some(SdpUpper {
        value: Number(reduce_fraction(dot(&costs, &numerators), cost_denominator * &denominator)),
        denominator: Integer(denominator),
        point: Integers(numerators),
        kernel: Some(vectors).filter(|vectors| !vectors.is_empty()),
    }))
}

/// Returns the witness for a floating-point `point`, if there is one.
pub fn round_upper<T: Real>(
    program: &Program,
    kernel: &Kernel,
    point: Option<Vec<T>>,
    control: &Control,
) -> Result<Option<SdpUpper>> {
    let Some(point) = point else { return Ok(None) };
    let upper =
        build_upper(program, kernel, point.into_iter().map(real_to_rational).collect(), control)?;
    Ok(upper.map(|upper| SdpUpper { value: round_bound::<T>(&upper.value.0, Round::Up), ..upper }))
}
