//! The reference route: the degree-4 program, stated symbolically and solved by Clarabel.

use crate::Result;
use crate::complete::Task;
use crate::complete::dual::{DualSolution, compute_zero_part};
use crate::complete::fit::Samples;
use crate::complete::variables::Variables;
use crate::model::{Program, to_float};
use crate::solve::{Engine, Solver, check_clarabel_memory};
use soscert_linalg::Matrix;

tuning! {
    /// Above this side the program is refused before it is stated, whichever solver is to take it.
    max_side: usize = 2000,
}

/// An optimal pair, in floating point.
pub struct Solved {
    pub dual: DualSolution,
    /// The moment matrix of y ⊗ z.
    pub moments: Matrix,
    /// Ẽ\[x ⊗ y ⊗ z\], as a fully observed tensor.
    pub completion: Samples,
}

/// The statement's degree-4 program, penalised or not, in the units of the samples.
pub fn build_program(task: &Task) -> Program {
    let variables = Variables::new(task.samples.dims);
    let observations = task.get_scaled_observations();
    task.get_scaled_penalty().map_or_else(
        || variables.build_degree4_program(&observations),
        |penalty| variables.build_penalised_program(&observations, &penalty),
    )
}

pub fn solve(task: &Task, solver: Solver) -> Result<Solved> {
    let samples @ Samples { dims: [n1, n2, n3], .. } = &task.samples;
    let side = task.samples.pair_count();
    if solver == Solver::Engine(Engine::Clarabel) || n1 + side > TUNING.max_side {
        check_clarabel_memory(&[n1 + side], task.control)?;
    }
    task.control.begin_stage("solving the whole program", 25);
    let variables = Variables::new(samples.dims);
    let solution = solver.solve_approximately(&build_program(task), task.control)?;
    // With a penalty λ the Gram matrix is λ/2 times as large, and every second multiplier is an
    // entry of λT.
    let (gram_scale, tensor) = match task.get_scaled_penalty().as_ref().map(to_float) {
        Some(penalty) => {
            (penalty / 2.0, solution.multipliers.chunks(2).map(|pair| pair[1] / penalty).collect())
        }
        None => (1.0, solution.multipliers),
    };

    // The lower right block of the Gram matrix is I + Z, and Z − Z^Γ is 2Z.
    let twice = compute_zero_part(solution.grams[0].0.submatrix(*n1, *n1, side, side), *n3);
    let zero = Matrix::from_fn(side, side, |i, j| 0.5 * twice[(i, j)] / gram_scale);
    let positions: Vec<[usize; 3]> =
        itertools::iproduct!(0..*n1, 0..*n2, 0..*n3).map(Into::into).collect();
    let values = positions
        .iter()
        .map(|&position| solution.expectation.moment(&variables.get_entry_monomial(position)))
        .collect();
    Ok(Solved {
        moments: solution.expectation.moment_matrix(&variables.list_pair_monomials()).0,
        dual: DualSolution::from_zero_part(tensor, zero.as_ref()),
        completion: Samples::from_parts(samples.dims, positions, values, samples.exponent),
    })
}
