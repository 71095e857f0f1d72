//! Sum-of-squares programs.

use super::{Monomial, Polynomial, PseudoExpectation, Rational, Symmetric, divide_monomial, whole};
use std::collections::BTreeSet;

/// The requirement Ẽ\[polynomial\] = value.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// The polynomial p.
    pub polynomial: Polynomial,
    /// Its pseudo-expectation.
    pub value: Rational,
}

/// The requirement Ẽ\[weight · f²\] ≥ 0 for every f in the span of a basis.
#[derive(Clone, Debug)]
pub struct Block {
    /// The polynomial w.
    pub weight: Polynomial,
    /// The polynomials b.
    pub basis: Vec<Polynomial>,
}

/// Minimise Ẽ\[objective\] over the linear maps Ẽ that meet the constraints and the blocks.
///
/// The dual maximises Σ tₖ·valueₖ over identities `objective = Σ tₖ·pₖ + Σ w·bᵀGb` with every G ⪰
/// 0.
#[derive(Clone, Debug)]
pub struct Program {
    /// The polynomial whose pseudo-expectation is minimised.
    pub objective: Polynomial,
    /// The linear constraints.
    pub constraints: Vec<Constraint>,
    /// The semidefinite constraints.
    pub blocks: Vec<Block>,
}

/// A floating-point solution of a program and of its dual. It proves nothing.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The dual objective Σ tₖ·valueₖ.
    pub value: f64,
    /// The multiplier tₖ of each constraint.
    pub multipliers: Vec<f64>,
    /// The Gram matrix G of each block.
    pub grams: Vec<Symmetric>,
    /// The minimiser Ẽ.
    pub expectation: PseudoExpectation,
}

impl Solution {
    /// Adds a multiple of the identity to every Gram matrix.
    pub(crate) fn shift_diagonal(&mut self, multiple: f64) {
        self.grams
            .iter_mut()
            .for_each(|Symmetric(gram)| (0..gram.nrows()).for_each(|i| gram[(i, i)] += multiple));
    }
}

impl Program {
    /// A program with no constraints yet.
    pub fn minimise(objective: Polynomial) -> Self {
        Self { objective, constraints: Vec::new(), blocks: Vec::new() }
    }

    /// Requires Ẽ\[polynomial\] = value.
    pub fn constrain(&mut self, polynomial: Polynomial, value: Rational) {
        self.constraints.push(Constraint { polynomial, value });
    }

    /// Requires Ẽ\[weight · f²\] ≥ 0 for every f in the span of `basis`. With weight 1 this is
    /// positivity.
    pub fn nonnegative_on_squares(
        &mut self,
        weight: Polynomial,
        basis: impl IntoIterator<Item = impl Into<Polynomial>>,
    ) {
        self.blocks.push(Block { weight, basis: basis.into_iter().map(Into::into).collect() });
    }

    /// Requires Ẽ\[equation · m\] = 0 for every monomial m that bears on the blocks stated so far.
    ///
    /// Returns the monomials m, in the order of the new constraints. They are the quotients met in
    /// dividing the blocks' products by the equation, which for one equation is the whole ideal as
    /// far as the program can tell.
    pub fn assume_zero(&mut self, equation: &Polynomial) -> Vec<Monomial> {
        let Some(leading) = equation.monomials().next_back() else { return Vec::new() };
        let mut pending: BTreeSet<Monomial> = self.objective.monomials().cloned().collect();
        for block in &self.blocks {
            block
                .iter_entries()
                .for_each(|(_, product)| pending.extend(product.monomials().cloned()));
        }
        let mut quotients = Vec::new();
        while let Some(monomial) = pending.pop_last() {
            let Some(quotient) = divide_monomial(&monomial, leading) else { continue };
            let multiple = equation * &quotient.clone().into();
            pending.extend(multiple.monomials().filter(|&other| *other != monomial).cloned());
            self.constrain(multiple, whole(0));
            quotients.push(quotient);
        }
        quotients
    }

    /// The side of each block.
    pub fn block_sizes(&self) -> Vec<usize> {
        self.blocks.iter().map(|block| block.basis.len()).collect()
    }
}

impl Block {
    /// Each pair (i, j) with j ≤ i, row after row, with the polynomial w·bᵢ·bⱼ.
    pub(crate) fn iter_entries(&self) -> impl Iterator<Item = ((usize, usize), Polynomial)> {
        self.basis.iter().enumerate().flat_map(|(i, left)| {
            let weighted = &self.weight * left;
            self.basis[..=i].iter().enumerate().map(move |(j, right)| ((i, j), &weighted * right))
        })
    }

    /// The polynomial w·Σbᵢ², which the identity matrix gives.
    pub(crate) fn trace(&self) -> Polynomial {
        &self.weight
            * &Polynomial::sum(
                &self.basis.iter().map(|element| element * element).collect::<Vec<_>>(),
            )
    }
}
