//! One completion problem in the forms that the searches need.

use crate::certified::About;
use crate::complete::fit::Samples;
use crate::exact::number::to_exact_rational;
use crate::model::Rational;
use crate::{Certified, Control, Error, Result};
use soscert_verifier::format::{Proof, TensorStatement};
use soscert_verifier::tensor::Problem;

/// A statement, as the verifier sees it and as doubles.
pub struct Task<'a> {
    pub problem: Problem<'a>,
    pub samples: Samples,
    pub control: &'a Control,
    /// Whether random probes are to be used even where a deterministic test fits the limits.
    pub prefers_probes: bool,
    /// The user's bound on the error of each observation.
    pub noise: Option<&'a Rational>,
}

impl<'a> Task<'a> {
    pub fn new(statement: &'a TensorStatement, control: &'a Control) -> Result<Self> {
        let problem = Problem::new(statement).map_err(Error::from_internal)?;
        Ok(Self {
            samples: Samples::new(&problem),
            problem,
            control,
            prefers_probes: false,
            noise: None,
        })
    }

    /// Returns a task for another `statement`, with the same settings.
    pub fn with_statement(&self, statement: &'a TensorStatement) -> Result<Self> {
        let &Self { prefers_probes, noise, .. } = self;
        Ok(Self { prefers_probes, noise, ..Self::new(statement, self.control)? })
    }

    pub fn certify(&self, proof: Proof) -> Result<Certified> {
        Certified::new(About::Tensor(self.problem.statement), &proof, self.control)
    }

    /// Certifies `proof`, ignoring the deadline.
    pub fn certify_without_deadline(&self, proof: Proof) -> Result<Certified> {
        Certified::new(
            About::Tensor(self.problem.statement),
            &proof,
            &self.control.without_deadline(),
        )
    }

    /// For each axis the number of slices with no observation, if there are any.
    pub fn count_empty_slices(&self) -> Option<Vec<usize>> {
        Some(self.problem.count_empty_slices())
            .filter(|counts| counts.iter().any(|&count| count > 0))
    }

    /// Whether every entry of the tensor is observed.
    pub fn is_fully_observed(&self) -> bool {
        self.covers_every_slice() && self.samples.observed_fraction() >= 1.0
    }

    /// Whether every slice of x, y and z holds an observation.
    pub fn covers_every_slice(&self) -> bool {
        self.problem.statement.role_lengths() == self.problem.dims
    }

    /// The statement's penalty, scaled as the observations are.
    pub fn get_scaled_penalty(&self) -> Option<Rational> {
        self.problem.statement.penalty.as_ref().map(|penalty| self.samples.scale_value(&penalty.0))
    }

    /// The scaled observations, for stating a program.
    pub fn get_scaled_observations(&self) -> Vec<([usize; 3], Rational)> {
        self.samples
            .positions
            .iter()
            .copied()
            .zip(self.samples.values.iter().map(|&value| to_exact_rational(value)))
            .collect()
    }
}
