//! From a sum-of-squares [`Program`] to a semidefinite program, and from its solution back to an
//! exact identity.

pub mod facial;
pub mod given;
mod lowering;
pub mod optimum;
pub mod rounding;

pub use lowering::Relaxation;

use crate::model::{Program, Solution};
use crate::solve::{Engine, Solver};
use crate::{Control, Result};

impl Engine {
    /// Solves a program to a few digits at least.
    ///
    /// # Errors
    /// [`Error::Undecided`](crate::Error::Undecided) if it is infeasible or unbounded.
    pub fn solve(&self, program: &Program, control: &Control) -> Result<Solution> {
        Solver::Engine(*self).check_size(&program.block_sizes(), control)?;
        let relaxation = Relaxation::new(program);
        Ok(relaxation.convert_solution(self.find_optimum(&relaxation.sdp, control)?))
    }
}

impl Solver<'_> {
    /// Returns the best that the solver reaches on a `program` that is known to have an optimum,
    /// however rough that is.
    pub fn solve_approximately(self, program: &Program, control: &Control) -> Result<Solution> {
        self.check_size(&program.block_sizes(), control)?;
        let relaxation = Relaxation::new(program);
        Ok(relaxation.convert_solution(self.run(&relaxation.sdp, control)?))
    }

    /// Returns the solution of an identity whose Gram matrices have the largest least eigenvalue,
    /// which is its `value`.
    pub fn find_max_margin_solution(
        self,
        relaxation: &Relaxation,
        control: &Control,
    ) -> Result<Solution> {
        Ok(relaxation.convert_solution(self.maximise_margin(&relaxation.sdp, control)?))
    }
}
