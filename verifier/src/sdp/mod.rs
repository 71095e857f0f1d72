//! The rules for semidefinite programs (SPEC section 10).

mod lower;
mod matrix;

pub use lower::restrict_to_face;
pub use matrix::{Position, SparseMatrix, find_components, transpose_columns};

use crate::cost::Work;
use crate::exact::{Rational, dot, whole};
use crate::failure::{expect_length, expect_order};
use crate::format::{Integer, Integers, Number, Proof, SdpBounds, SdpStatement, SdpUpper};
use crate::{Budget, Checked, Findings};
use lower::check_lower;
use matrix::count_max_words;
use num_traits::{Signed, Zero};

/// A statement that has passed rule S1.
#[derive(Clone, Debug)]
pub struct Program {
    /// The side of the matrices.
    pub side: usize,
    /// c.
    pub objective: Vec<Rational>,
    /// F₀, F₁, ….
    pub matrices: Vec<SparseMatrix>,
}

impl Program {
    /// Rule S1: `statement` is well formed.
    pub fn new(statement: &SdpStatement, budget: &Budget) -> Checked<Self> {
        let &SdpStatement { side, ref objective, ref matrices } = statement;
        let (expected_count, count) = (objective.len() + 1, matrices.len());
        require!("S1", side > 0, "the side should be positive");
        require!(
            "S1",
            count == expected_count,
            "there should be {expected_count} matrices, found {count}"
        );
        for (index, entries) in matrices.iter().enumerate() {
            let is_valid = |(row, column, value): &(usize, usize, Number)| {
                column <= row && *row < side && !value.0.is_zero()
            };
            require!(
                "S1",
                entries.iter().all(is_valid)
                    && entries.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)),
                "matrix {index} should have nonzero entries of a lower triangle of side {side}, in strictly ascending order"
            );
        }
        budget.check_cell_count("the list of rows", &[side, 8])?;
        Ok(Self {
            side,
            objective: objective.iter().map(|value| value.0.clone()).collect(),
            matrices: matrices
                .iter()
                .map(|m| SparseMatrix::new(m, budget))
                .collect::<Checked<_>>()?,
        })
    }

    /// Returns the program with c replaced by 0.
    pub fn without_objective(mut self) -> Self {
        self.objective.fill(Rational::zero());
        self
    }

    /// Returns the program with F₀ replaced by 0.
    pub fn without_constant(mut self) -> Self {
        self.matrices[0].entries.clear();
        self
    }
}

/// Rules S3 and M8. Returns `slack`, of this `side`, without the rows and columns of the pivots.
fn check_kernel(
    mut slack: SparseMatrix,
    side: usize,
    kernel: &[(usize, Vec<(usize, Integer)>)],
    budget: &Budget,
) -> Checked<SparseMatrix> {
    require!("S3", kernel.is_sorted_by(|a, b| a.0 < b.0), "the pivots should ascend");
    let is_pivot = |row: &usize| kernel.binary_search_by_key(row, |item| item.0).is_ok();
    for (pivot, vector) in kernel {
        require!(
            "S3",
            vector.iter().map(|entry| entry.0).filter(is_pivot).eq([*pivot]),
            "the kernel vector of pivot {pivot} should have that row, and no other pivot"
        );
    }
    let rows = transpose_columns("the kernel", side, kernel.iter().map(|item| &item.1[..]))?;
    if let Some((row, index)) = slack.multiply(&rows, budget)?.into_keys().next() {
        let pivot = kernel[index].0;
        reject!("M8", "row {row} of S(x) should be orthogonal to the vector of pivot {pivot}");
    }
    slack.entries.retain(|((row, column), _)| !is_pivot(row) && !is_pivot(column));
    Ok(slack)
}

/// Rules M1, M2 and M8. Returns the bound.
fn check_upper(program: &Program, upper: &SdpUpper, budget: &Budget) -> Checked<Rational> {
    let SdpUpper {
        value: Number(value),
        denominator: Integer(denominator),
        point: Integers(point),
        kernel,
    } = upper;
    expect_length("the point", point.len(), program.objective.len())?;
    require!("S3", denominator.is_positive(), "the denominator should be positive");
    // This is S(x) times the denominator.
    let coefficients = [-denominator].into_iter().chain(point.iter().cloned()).map(whole);
    let slack =
        SparseMatrix::combine(&coefficients.zip(&program.matrices).collect::<Vec<_>>(), budget)?;
    let slack = check_kernel(slack, program.side, kernel.as_deref().unwrap_or_default(), budget)?;
    if let Some(row) = slack.find_indefinite_row(program.side, budget)? {
        reject!("M1", "S(x) should be positive definite on the block of row {row}");
    }
    let (costs, cost_denominator) = budget.over_common_denominator(&program.objective)?;
    let words = count_max_words(&costs) + count_max_words(point);
    budget.charge(Work::SparseProducts { count: point.len(), words })?;
    let objective = Rational::new_raw(dot(&costs, point), cost_denominator * denominator);
    expect_order("M2", ("cᵀx", &objective), ("the stated bound", value))?;
    Ok(value.clone())
}

/// Checks `proof`, which is about `statement`.
pub(crate) fn check_proof(
    statement: &SdpStatement,
    proof: &Proof,
    budget: &Budget,
) -> Checked<Findings> {
    let program = Program::new(statement, budget)?;
    match proof {
        Proof::SdpBounds(SdpBounds { lower, upper }) => {
            require!(
                "S3",
                lower.is_some() || upper.is_some(),
                "there should be at least one bound"
            );
            Ok(Findings::SdpBounds {
                lower: lower
                    .as_ref()
                    .map(|lower| check_lower(&program, lower, budget))
                    .transpose()?,
                upper: upper
                    .as_ref()
                    .map(|upper| check_upper(&program, upper, budget))
                    .transpose()?,
            })
        }
        Proof::PrimalInfeasible(lower) => {
            require!("M7", lower.value.0.is_positive(), "the value should be positive");
            check_lower(&program.without_objective(), lower, budget).map(|_| Findings::Infeasible)
        }
        Proof::DualInfeasible(upper) => {
            require!("M7", upper.value.0.is_negative(), "the value should be negative");
            check_upper(&program.without_constant(), upper, budget).map(|_| Findings::Infeasible)
        }
        _ => reject!("S2", "this kind of proof does not apply to a semidefinite program"),
    }
}
