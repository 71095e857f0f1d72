//! From a floating-point solution of a program to an identity that holds exactly.
//!
//! The solution is rounded, and the small residual is absorbed by a few of its numbers. If the Gram
//! matrices had a margin they are still positive definite, which is for the verifier to say.

use crate::exact::linear::solve_combination;
use crate::exact::number::{rational_to_real, reduce_fraction, to_fixed_point};
use crate::model::{
    Block, Monomial, Polynomial, Program, Rational, Solution, combine_polynomials,
    iter_float_terms, scaled, whole,
};
use crate::solve::{Sdp, iter_lower_triangle};
use crate::{Control, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::Zero;
use soscert_algebra::exact::over_common_denominator;
use soscert_linalg::Real;
use soscert_verifier::format::{Gram, Integer, Integers};
use std::collections::BTreeMap;

tuning! {
    /// The most entries of the dense system that is left once the easy equations are met. It bounds
    /// the memory.
    max_system_entries: usize = 30_000_000,
    /// The rounds of substitution are few, because each can magnify the residual.
    rounds: usize = 6,
    /// A column settles a monomial only if that has this fraction of its size, so that the
    /// correction stays small.
    min_pivot: f64 = 0.1,
}

/// A program's dual as linear equations: one polynomial for each multiplier, then for each entry of
/// each Gram matrix.
#[derive(Clone, Debug)]
pub struct Identity<'a> {
    program: &'a Program,
    columns: Vec<Polynomial>,
}

/// Exact values for the unknowns of an [`Identity`].
#[derive(Clone, Debug)]
pub struct ExactSolution {
    /// The multiplier of each constraint.
    pub multipliers: Vec<Rational>,
    /// The Gram matrix of each block, on that block's basis and with no kernel listed.
    pub grams: Vec<Gram>,
}

/// A Gram matrix from its lower triangle, row after row.
pub fn build_gram(basis: Vec<Polynomial>, triangle: &[Rational]) -> Gram {
    let (numerators, denominator) = over_common_denominator(triangle);
    let mut numerators = numerators.into_iter();
    let rows = (1..=basis.len())
        .map(|length| Integers(numerators.by_ref().take(length).collect()))
        .collect();
    Gram { basis, denominator: Integer(denominator), rows, kernel: Vec::new() }
}

impl<'a> Identity<'a> {
    /// The identity `objective = Σ tₖ·pₖ + Σ w·bᵀGb` of a program.
    pub fn new(program: &'a Program) -> Self {
        let constraints =
            program.constraints.iter().map(|constraint| constraint.polynomial.clone());
        let entries = program.blocks.iter().flat_map(Block::iter_entries);
        let entries =
            entries.map(|((i, j), product)| if i == j { product } else { &product + &product });
        Self { program, columns: constraints.chain(entries).collect() }
    }

    /// Rounds a solution to this many fractional bits, or to integers if that is finer, and makes
    /// the identity exact.
    pub fn round_solution(
        &self,
        solution: &Solution,
        bits: i64,
        control: &Control,
    ) -> Result<Option<ExactSolution>> {
        let bits = bits.max(0);
        let entries = solution
            .grams
            .iter()
            .flat_map(|gram| iter_lower_triangle(gram.nrows()).map(move |(i, j)| gram[(i, j)]));
        let unknowns = solution.multipliers.iter().copied().chain(entries);
        self.correct_solution(
            unknowns.map(|value| to_fixed_point(value, bits)).collect(),
            bits,
            control,
        )
    }

    /// Returns its equations in the precision `T`, with no objective.
    pub fn to_sdp<T: Real>(&self) -> Sdp<T> {
        let polynomials = self.columns.iter().chain([&self.program.objective]);
        let monomials = polynomials.flat_map(Polynomial::monomials).sorted().dedup().collect_vec();
        let mut triplets = sprs::TriMat::new((monomials.len(), self.columns.len()));
        for (column, polynomial) in self.columns.iter().enumerate() {
            for (monomial, value) in polynomial.terms() {
                triplets.add_triplet(
                    monomials.partition_point(|&other| other < monomial),
                    column,
                    rational_to_real(&value),
                );
            }
        }
        Sdp {
            matrix: triplets.to_csc(),
            target: monomials
                .iter()
                .map(|monomial| rational_to_real(&self.program.objective.coefficient(monomial)))
                .collect(),
            values: vec![T::ZERO; self.program.constraints.len()],
            block_sizes: self.program.block_sizes(),
        }
    }

    /// The objective less the right-hand side, where the unknowns are `numerators / 2^bits`.
    pub fn compute_residual(&self, numerators: &[BigInt], bits: i64) -> Polynomial {
        let sum = Polynomial::linear_combination(numerators.iter().cloned().zip(&self.columns));
        &self.program.objective - &scaled(&sum, &crate::exact::number::power_of_two(-bits))
    }

    /// Makes the identity exact, starting from the unknowns `numerators / 2^bits`.
    pub fn correct_solution(
        &self,
        numerators: Vec<BigInt>,
        bits: i64,
        control: &Control,
    ) -> Result<Option<ExactSolution>> {
        let residual = self.compute_residual(&numerators, bits);
        let Some(corrections) = self.absorb_residual(&residual, control)? else { return Ok(None) };
        let add = |(numerator, correction): (BigInt, Rational)| {
            reduce_fraction(
                numerator * correction.denom() + (correction.numer() << bits),
                correction.denom() << bits,
            )
        };
        let mut unknowns = numerators.into_iter().zip(corrections).map(add);
        let multipliers = unknowns.by_ref().take(self.program.constraints.len()).collect();
        let block = |block: &Block| {
            let count = block.basis.len() * (block.basis.len() + 1) / 2;
            build_gram(block.basis.clone(), &unknowns.by_ref().take(count).collect::<Vec<_>>())
        };
        Ok(Some(ExactSolution {
            multipliers,
            grams: self.program.blocks.iter().map(block).collect(),
        }))
    }

    /// Small changes to the unknowns that add `residual` to the right-hand side.
    ///
    /// Most monomials have a column of their own, once the monomials that already have one are
    /// disregarded. Those are settled last, by substitution, and only the others need a linear
    /// system.
    fn absorb_residual(
        &self,
        residual: &Polynomial,
        control: &Control,
    ) -> Result<Option<Vec<Rational>>> {
        let mut pivots: BTreeMap<&Monomial, usize> = BTreeMap::new();
        let mut order: Vec<(&Monomial, usize)> = Vec::new();
        for _ in 0..TUNING.rounds {
            let mut found: BTreeMap<&Monomial, (f64, usize)> = BTreeMap::new();
            for (index, column) in self.columns.iter().enumerate() {
                let mut remaining =
                    column.monomials().filter(|monomial| !pivots.contains_key(monomial));
                let (Some(monomial), None) = (remaining.next(), remaining.next()) else { continue };
                let size = |is_pivot: bool| {
                    iter_float_terms(column)
                        .filter(|term| (term.0 == monomial) == is_pivot)
                        .map(|term| term.1.abs())
                        .sum::<f64>()
                };
                let quality = size(true) / (1.0 + size(false));
                if quality > found.get(monomial).map_or(TUNING.min_pivot, |best| best.0) {
                    found.insert(monomial, (quality, index));
                }
            }
            if found.is_empty() {
                break;
            }
            order.extend(found.iter().map(|(&monomial, &(_, index))| (monomial, index)));
            pivots.extend(found.into_iter().map(|(monomial, (_, index))| (monomial, index)));
        }
        let drop_pivot_terms = |polynomial: &Polynomial| {
            let terms = polynomial
                .numerators()
                .iter()
                .filter(|(monomial, _)| !pivots.contains_key(monomial));
            Polynomial::from_numerators(
                terms.map(|(monomial, numerator)| (monomial.clone(), numerator.clone())),
                polynomial.denominator().clone(),
            )
        };
        let mut corrections = vec![whole(0); self.columns.len()];
        let dense_residual = drop_pivot_terms(residual);
        if !dense_residual.is_zero() {
            let parts = self.columns.iter().map(drop_pivot_terms).enumerate();
            let (indices, columns): (Vec<usize>, Vec<Polynomial>) =
                parts.filter(|(_, column)| !column.is_zero()).unzip();
            let rows: std::collections::HashSet<&Monomial> =
                columns.iter().flat_map(Polynomial::monomials).collect();
            if rows.len() * columns.len() > control.scale_limit(TUNING.max_system_entries) {
                return Ok(None);
            }
            let Some(solution) = solve_combination(&dense_residual, &columns, control)? else {
                return Ok(None);
            };
            indices.into_iter().zip(solution).for_each(|(index, value)| corrections[index] = value);
        }
        let rest = residual - &combine_polynomials(&corrections, &self.columns);
        // The substitution runs on numerators, whose common denominator may be long.
        let mut numerators: BTreeMap<&Monomial, Rational> = rest
            .numerators()
            .iter()
            .map(|(monomial, value)| (monomial, whole(value.clone())))
            .collect();
        for (monomial, index) in order.into_iter().rev() {
            let Some(value) = numerators.remove(monomial) else { continue };
            let column = &self.columns[index];
            let multiple = reduce_fraction(
                value.numer() * column.denominator(),
                value.denom() * &column.numerators()[monomial],
            );
            for (other, coefficient) in column.terms().filter(|(other, _)| *other != monomial) {
                *numerators.entry(other).or_insert_with(Rational::zero) -= &multiple * coefficient;
            }
            corrections[index] +=
                reduce_fraction(multiple.numer().clone(), multiple.denom() * rest.denominator());
        }
        Ok(Some(corrections))
    }
}
