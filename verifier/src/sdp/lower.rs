//! Rules M3 to M6: a feasible Y lies near the given one.

use super::Program;
use super::matrix::{
    Position, SparseMatrix, count_max_words, count_mirror_image, transpose_columns,
};
use crate::cost::Work;
use crate::exact::{Rational, count_words, dot, whole};
use crate::failure::expect_length;
use crate::format::{Integer, Number, SdpLower};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Returns the program in W, whose matrices are VᵀFᵢV. `face` has the columns of V.
pub fn restrict_to_face(
    program: &Program,
    face: &[Vec<(usize, Integer)>],
    budget: &Budget,
) -> Checked<Program> {
    let rows = transpose_columns("the face", program.side, face.iter().map(Vec::as_slice))?;
    let matrices = program.matrices.iter().map(|matrix| matrix.restrict(&rows, budget));
    Ok(Program {
        side: face.len(),
        objective: program.objective.clone(),
        matrices: matrices.collect::<Checked<_>>()?,
    })
}

/// Returns the matrix and the right-hand side of a combination of equations. `terms` are their
/// numbers and coefficients, and equation 0 is ⟨F₀, Y⟩ = `value`.
fn combine_equations(
    program: &Program,
    terms: &[(usize, Rational)],
    value: &Rational,
    budget: &Budget,
) -> Checked<(SparseMatrix, Rational)> {
    // With its right-hand side as one more diagonal entry of each matrix, one sum covers both.
    let corner = (program.side, program.side);
    let build_corner = |(equation, _): &(usize, Rational)| {
        let target = equation.checked_sub(1).map_or(value, |index| &program.objective[index]);
        let (numerator, denominator) = target.clone().into_raw();
        SparseMatrix { entries: vec![(corner, numerator)], denominator }
    };
    let corners: Vec<_> = terms.iter().map(build_corner).collect();
    let terms = terms.iter().zip(&corners).flat_map(|((equation, coefficient), corner)| {
        [(coefficient.clone(), &program.matrices[*equation]), (coefficient.clone(), corner)]
    });
    let mut sum = SparseMatrix::combine(&terms.collect::<Vec<_>>(), budget)?;
    let numerator = sum.entries.pop_if(|entry| entry.0 == corner).unwrap_or_default().1;
    let target = Rational::new_raw(numerator, sum.denominator.clone());
    Ok((sum, target))
}

/// Rules S3 and M3. Returns the equations that are not `dependent`.
fn check_dependent(
    program: &Program,
    dependent: &[(usize, Vec<(usize, Number)>)],
    budget: &Budget,
) -> Checked<Vec<usize>> {
    let equations = 1..=program.objective.len();
    require!(
        "S3",
        dependent.is_sorted_by(|a, b| a.0 < b.0)
            && dependent.iter().all(|item| equations.contains(&item.0)),
        "the dependent equations should ascend from 1 to {}",
        equations.end()
    );
    let is_kept =
        |equation: &usize| dependent.binary_search_by_key(equation, |item| item.0).is_err();
    let kept: Vec<usize> = equations.filter(is_kept).collect();
    for (equation, combination) in dependent {
        require!(
            "S3",
            combination.is_sorted_by(|a, b| a.0 < b.0)
                && combination.iter().all(|(other, _)| kept.binary_search(other).is_ok()),
            "the combination for equation {equation} should list independent equations in ascending order"
        );
    }
    for (equation, combination) in dependent {
        let terms = combination.iter().map(|(other, Number(value))| (*other, value.clone()));
        let terms: Vec<_> = terms.chain([(*equation, whole(-1))]).collect();
        let (matrix, target) = combine_equations(program, &terms, &Rational::zero(), budget)?;
        require!(
            "M3",
            matrix.entries.is_empty() && target.is_zero(),
            "equation {equation} should equal its combination of the others"
        );
    }
    Ok(kept)
}

/// Rule M4, for the numerators of `matrices`. Scaling a matrix does not change it.
fn check_independence(matrices: &[&SparseMatrix], margin: &Rational, budget: &Budget) -> Checked {
    let mut columns = BTreeMap::<Position, Vec<(usize, &BigInt)>>::new();
    for (index, matrix) in matrices.iter().enumerate() {
        require!("M4", !matrix.entries.is_empty(), "an independent equation should not be 0");
        for (position, value) in &matrix.entries {
            columns.entry(*position).or_default().push((index, value));
        }
    }
    let words = 2 * matrices.iter().map(|matrix| matrix.count_words()).max().unwrap_or(0);
    let pair_count = columns.values().map(|column| column.len().pow(2).div_ceil(2)).sum();
    budget.charge(Work::SparseProducts { count: pair_count, words })?;
    let (count, words) =
        (pair_count.min(matrices.len().pow(2) / 2), words + count_words(margin.denom()));
    budget.charge(Work::Numerators { count, words: words.div_ceil(4) })?;
    budget.charge(Work::SparseProducts { count, words })?;
    let compute_row = |(row, matrix): (usize, &&SparseMatrix)| {
        let mut sums = BTreeMap::<usize, BigInt>::new();
        for (position, value) in &matrix.entries {
            let value = count_mirror_image(*position, value.clone());
            for &(other, entry) in columns[position].iter().take_while(|entry| entry.0 <= row) {
                *sums.entry(other).or_default() += &value * entry;
            }
        }
        let scale = move |(column, sum): (usize, BigInt)| {
            let factor = if column == row {
                margin.denom() - margin.numer()
            } else {
                margin.denom().clone()
            };
            ((row, column), sum * factor)
        };
        sums.into_iter().filter(|(_, sum)| !sum.is_zero()).map(scale)
    };
    let entries = matrices.par_iter().enumerate().flat_map_iter(compute_row).collect();
    let gram = SparseMatrix { entries, denominator: margin.denom().clone() };
    let is_definite = gram.find_indefinite_row(matrices.len(), budget)?.is_none();
    require!("M4", is_definite, "G − γD should be positive definite");
    Ok(())
}

/// Returns the numerators of W = LLᵀ + δI at `positions`, and their denominator.
fn evaluate_entries(
    lower: &SdpLower,
    positions: &[Position],
    budget: &Budget,
) -> Checked<(Vec<BigInt>, BigInt)> {
    let SdpLower { factor, denominator: Integer(denominator), shift: Number(shift), .. } = lower;
    // Products of these entries add up without overflow, in any row that memory can hold.
    let to_short = |entry: &BigInt| entry.to_i64().filter(|_| entry.bits() <= 55);
    let short_rows: Option<Vec<Vec<i64>>> = factor
        .iter()
        .map(|row| (row.0.len() < 1 << 16).then(|| row.0.iter().map(to_short).collect())?)
        .collect();
    let count = positions.iter().map(|&(i, j)| factor[i].0.len().min(factor[j].0.len())).sum();
    let words = 2 * count_max_words(factor.iter().flat_map(|row| &row.0).chain([denominator]));
    match short_rows {
        Some(_) => budget.charge_steps(&[count])?,
        None => budget.charge(Work::SparseProducts { count, words })?,
    }
    let words = words + count_words(shift.numer()) + count_words(shift.denom());
    budget.charge(Work::Numerators { count: positions.len(), words: words.div_ceil(4) })?;
    budget.charge(Work::SparseProducts { count: positions.len(), words })?;
    let diagonal_shift = shift.numer() * denominator * denominator;
    let evaluate = |&(i, j): &(usize, usize)| {
        let product = match &short_rows {
            Some(rows) => {
                let multiply = |(&a, &b): (&i64, &i64)| i128::from(a).wrapping_mul(i128::from(b));
                rows[i].iter().zip(&rows[j]).map(multiply).sum::<i128>().into()
            }
            None => dot(&factor[i].0, &factor[j].0),
        };
        product * shift.denom() + if i == j { &diagonal_shift } else { &BigInt::ZERO }
    };
    Ok((positions.par_iter().map(evaluate).collect(), shift.denom() * denominator * denominator))
}

/// Rule S3 for `multipliers`. Returns H, and `value` − Σ z_l·c_l.
fn subtract_equations(
    program: &Program,
    multipliers: &[(usize, Number)],
    value: &Rational,
    budget: &Budget,
) -> Checked<(SparseMatrix, Rational)> {
    let equations = 1..=program.objective.len();
    require!(
        "S3",
        multipliers.is_sorted_by(|a, b| a.0 < b.0)
            && multipliers.iter().all(|item| equations.contains(&item.0)),
        "the equations of the multipliers should ascend from 1 to {}",
        equations.end()
    );
    let terms = multipliers.iter().map(|(equation, Number(multiplier))| (*equation, -multiplier));
    let terms: Vec<_> = terms.chain([(0, Rational::one())]).collect();
    combine_equations(program, &terms, value, budget)
}

/// Rules M3 to M6. Returns the bound.
pub(super) fn check_lower(
    program: &Program,
    lower: &SdpLower,
    budget: &Budget,
) -> Checked<Rational> {
    let SdpLower { value: Number(value), shift: Number(shift), margin: Number(margin), .. } = lower;
    let program = match &lower.face {
        Some(face) => Cow::Owned(restrict_to_face(program, face, budget)?),
        None => Cow::Borrowed(program),
    };
    expect_length("the factor", lower.factor.len(), program.side)?;
    require!("S3", lower.denominator.0.is_positive(), "the denominator should be positive");
    require!("S3", !shift.is_negative(), "the shift should not be negative");
    require!(
        "S3",
        margin.is_positive() && margin.numer() < margin.denom(),
        "the margin should be between 0 and 1"
    );
    let kept = check_dependent(&program, &lower.dependent, budget)?;
    let matrices: Vec<_> = kept.iter().map(|&equation| &program.matrices[equation]).collect();
    check_independence(&matrices, margin, budget)?;
    let (remainder, remaining_value) = subtract_equations(
        &program,
        lower.multipliers.as_deref().unwrap_or_default(),
        value,
        budget,
    )?;

    let entries = matrices.iter().copied().chain([&remainder]).flat_map(|m| &m.entries);
    let mut positions: Vec<Position> = entries.map(|(position, _)| *position).collect();
    positions.sort_unstable();
    positions.dedup();
    let (numerators, denominator) = evaluate_entries(lower, &positions, budget)?;
    let scalars = [margin.numer(), margin.denom(), shift.numer(), shift.denom(), &denominator];
    let shared_words =
        count_max_words(&numerators) + scalars.into_iter().map(count_words).sum::<usize>();
    // Returns ⟨F, W⟩ − target, and whether its square is at most `ratio`·δ²·‖F‖², or at least that.
    let compare = |matrix: &SparseMatrix, target: &Rational, ratio: &Rational| {
        let scalars = [target.numer(), target.denom(), &matrix.denominator];
        let words = shared_words + matrix.count_words() + 3 * count_max_words(scalars);
        budget.charge(Work::SparseProducts { count: matrix.entries.len() + 20, words })?;
        let multiply = |(position, entry): &(Position, BigInt)| {
            let numerator = &numerators[positions.partition_point(|other| other < position)];
            count_mirror_image(*position, entry * numerator)
        };
        let product: BigInt = matrix.entries.iter().map(multiply).sum();
        // This is the difference times the denominators of F, W and the target.
        let difference =
            product * target.denom() - target.numer() * &matrix.denominator * &denominator;
        let left = (&difference * shift.denom()).pow(2) * ratio.denom();
        let right = (shift.numer() * &denominator * target.denom()).pow(2)
            * ratio.numer()
            * matrix.square_numerators();
        Ok((difference, left.cmp(&right)))
    };
    let ratio = Rational::new_raw(margin.numer().clone(), margin.denom() * kept.len().max(1));
    for (&equation, matrix) in kept.iter().zip(matrices) {
        let (_, order) = compare(matrix, &program.objective[equation - 1], &ratio)?;
        require!(
            "M5",
            order.is_le(),
            "the residual of equation {equation} is too large for the shift"
        );
    }
    let (excess, order) = compare(&remainder, &remaining_value, &Rational::one())?;
    require!(
        "M6",
        !excess.is_negative() && order.is_ge(),
        "the stated bound should be at most Σ z·c + ⟨H, W⟩ − δ·‖H‖"
    );
    Ok(value.clone())
}
