//! Lowering a program to matrices, with one equation for each monomial.

use crate::model::{
    Monomial, Polynomial, Program, Solution, Symmetric, iter_float_terms, to_float,
};
use crate::solve::{Sdp, SdpSolution, iter_lower_triangle};
use sprs::{CsMat, CsVec};
use std::collections::{BTreeMap, HashMap};

/// The semidefinite program of a [`Program`]. Its right-hand side is the objective, and its duals
/// are the moments.
#[derive(Clone, Debug)]
pub struct Relaxation {
    /// The monomial of each equation.
    pub monomials: Vec<Monomial>,
    pub sdp: Sdp,
}

impl Relaxation {
    /// Lowers a program.
    pub fn new(program: &Program) -> Self {
        let floats = |polynomial: &Polynomial| -> Vec<(Monomial, f64)> {
            iter_float_terms(polynomial)
                .map(|(monomial, coefficient)| (monomial.clone(), coefficient))
                .collect()
        };
        let mut rows: HashMap<Monomial, usize> = HashMap::new();
        let mut monomials = Vec::new();
        let mut column = |terms: &mut dyn Iterator<Item = (Monomial, f64)>| {
            let mut entries: BTreeMap<usize, f64> = BTreeMap::new();
            for (monomial, coefficient) in terms {
                let row = *rows.entry(monomial).or_insert_with_key(|monomial| {
                    monomials.push(monomial.clone());
                    monomials.len() - 1
                });
                *entries.entry(row).or_default() += coefficient;
            }
            entries
        };
        let objective = column(&mut floats(&program.objective).into_iter());
        let constraints =
            program.constraints.iter().map(|constraint| floats(&constraint.polynomial));
        let mut columns: Vec<_> = constraints.map(|terms| column(&mut terms.into_iter())).collect();
        for block in &program.blocks {
            let plain: Vec<_> = block.basis.iter().map(floats).collect();
            let weighted: Vec<_> =
                block.basis.iter().map(|element| floats(&(&block.weight * element))).collect();
            for (i, j) in iter_lower_triangle(plain.len()) {
                let count = if i == j { 1.0 } else { 2.0 };
                let pairs = itertools::iproduct!(&weighted[i], &plain[j]);
                columns.push(column(
                    &mut pairs.map(|((left, a), (right, b))| (left * right, count * a * b)),
                ));
            }
        }
        let mut matrix = CsMat::empty(sprs::CSC, monomials.len());
        for entries in columns {
            let (rows, coefficients) = entries.into_iter().unzip();
            matrix =
                matrix.append_outer_csvec(CsVec::new(monomials.len(), rows, coefficients).view());
        }
        let target =
            (0..monomials.len()).map(|row| objective.get(&row).copied().unwrap_or(0.0)).collect();
        let values =
            program.constraints.iter().map(|constraint| to_float(&constraint.value)).collect();
        Self { monomials, sdp: Sdp { matrix, target, values, block_sizes: program.block_sizes() } }
    }

    pub fn convert_solution(
        &self,
        SdpSolution { value, multipliers, blocks, duals }: SdpSolution,
    ) -> Solution {
        let expectation = self.monomials.iter().cloned().zip(duals).collect();
        Solution {
            value,
            multipliers,
            grams: blocks.into_iter().map(Symmetric).collect(),
            expectation,
        }
    }
}
