//! A sum of rank-one terms along x, y and z, addressed by positions in the data's shape.

use crate::complete::Task;
use crate::complete::fit::Factors;
use crate::complete::unfolding::{Product, unfold_factors};
use crate::model::Rational;
use num_bigint::BigInt;
use soscert_algebra::exact::over_common_denominator;
use soscert_verifier::format::{Role, Term};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Folded {
    shape: Vec<usize>,
    roles: [Role; 3],
    /// For x, y and z, the index of each observed slice.
    slices: [Vec<usize>; 3],
    /// The terms, in the scale of the task's samples.
    factors: Factors,
    /// The exact terms, their weights' numerators, and the denominator of those.
    #[serde(skip)]
    exact: Option<(Vec<Term>, Vec<BigInt>, BigInt)>,
}

impl Folded {
    pub fn from_factors(task: &Task, factors: Factors) -> Self {
        let statement = task.problem.statement;
        let slices = task.problem.slices.clone();
        Self {
            shape: statement.shape.clone(),
            roles: statement.roles.clone(),
            slices,
            factors,
            exact: None,
        }
    }

    pub fn from_terms(task: &Task, terms: Vec<Term>) -> Self {
        let factors = Factors::from_terms(task.samples.dims, &terms, task.samples.exponent);
        let (weights, denominator) = over_common_denominator(
            &terms.iter().map(|term| term.weight.0.clone()).collect::<Vec<_>>(),
        );
        Self { exact: Some((terms, weights, denominator)), ..Self::from_factors(task, factors) }
    }

    /// The common denominator of the entries, if they are exact.
    pub fn denominator(&self) -> Option<&BigInt> {
        self.exact.as_ref().map(|exact| &exact.2)
    }

    /// Returns the slices along x, y and z of `position`, unless one was never observed.
    pub fn locate_slices(&self, position: &[usize]) -> Option<[usize; 3]> {
        let slice = |role: usize| {
            let slices = &self.slices[role];
            let index = self.roles[role].slice_index(&self.shape, position);
            if slices.get(index) == Some(&index) {
                Some(index)
            } else {
                slices.binary_search(&index).ok()
            }
        };
        Some([slice(0)?, slice(1)?, slice(2)?])
    }

    /// The number of roles that have factors: a matrix has no z vectors.
    pub fn mode_count(&self) -> usize {
        if self.factors.dims[2] == 1 { 2 } else { 3 }
    }

    /// The scaled entry at an `index` that [`Self::locate_slices`] gave.
    pub fn entry(&self, index: [usize; 3]) -> f64 {
        self.factors.entry(index)
    }

    /// The exact entry, as a fraction that may not be in lowest terms.
    pub fn compute_unreduced_entry(&self, position: &[usize]) -> Option<Rational> {
        let (terms, weights, denominator) = self.exact.as_ref()?;
        let numerator = soscert_verifier::tensor::compute_entry_numerator(
            terms,
            weights,
            self.locate_slices(position)?,
        );
        Some(Rational::new_raw(numerator, denominator.clone()))
    }

    /// The terms along the axes of the shape. Those of a matrix are its singular value
    /// decomposition.
    pub fn to_products(&self) -> Vec<Product> {
        unfold_factors(&self.factors.to_canonical(), &self.shape, &self.roles, &self.slices)
    }
}
