//! The identities of all constraints as one program.
//!
//! Constraint k has a formal variable tₖ, which multiplies all its terms. The coefficients of the
//! unknowns are free multipliers, and the first block is a number τ that multiplies the constant
//! parts.

use super::linear::{CONSTANT, LinearProgram};
use super::part::{Level, Part};
use crate::exact::number::{approximate_log2, power_of_two, reduce_fraction};
use crate::model::{Block, Monomial, Polynomial, Program, Rational, scaled, whole};
use crate::relaxation::facial::{FacialReduction, Outcome};
use crate::relaxation::rounding::{ExactSolution, build_gram};
use crate::solve::{Engine, Solver};
use crate::{Control, Result};
use itertools::{Itertools, izip};
use soscert_verifier::format::Relation;
use std::collections::BTreeMap;
use std::ops::Range;

tuning! {
    /// The passes that scale the constraints and the columns in turn. Each halves their imbalance.
    scaling_passes: usize = 3,
    /// The most programs that facial reduction solves.
    max_solves: usize = 12,
}

pub struct Joint<'a> {
    pub parts: Vec<Part<'a>>,
    /// For each part, its blocks and its multipliers.
    ranges: Vec<[Range<usize>; 2]>,
    /// The number by which each goal is divided.
    pub sizes: Vec<Rational>,
    /// For each column, the number that it is multiplied by. Those after the first are the last
    /// multipliers of the program.
    units: BTreeMap<usize, Rational>,
    /// The identity, whose solutions form a cone.
    pub program: Program,
}

/// Returns for each of `parts` and for each column a power of two, so that the largest coefficient
/// of each is about 1.
fn equilibrate(parts: &[Part]) -> (Vec<i64>, BTreeMap<usize, i64>) {
    let measure = |polynomial: &Polynomial| {
        let largest =
            polynomial.numerators().values().max_by_key(|numerator| numerator.magnitude());
        approximate_log2(&Rational::new_raw(
            largest.cloned().unwrap_or(1.into()),
            polynomial.denominator().clone(),
        ))
    };
    let sizes = parts
        .iter()
        .map(|part| part.columns.iter().map(|(&column, p)| (column, measure(p))).collect_vec())
        .collect_vec();
    let mut columns: BTreeMap<usize, i64> =
        sizes.iter().flatten().map(|entry| (entry.0, 0)).collect();
    let mut rows = Vec::new();
    for _ in 0..TUNING.scaling_passes {
        let scale_row = |sizes: &Vec<(usize, i64)>| {
            sizes.iter().map(|(column, size)| size - columns[column]).max().unwrap_or(0)
        };
        rows = sizes.iter().map(scale_row).collect();
        let entries = izip!(&sizes, &rows)
            .flat_map(|(sizes, row)| sizes.iter().map(move |&(column, size)| (column, size - row)));
        columns = entries.into_grouping_map().max().into_iter().collect();
    }
    (rows, columns)
}

impl<'a> Joint<'a> {
    /// Returns the identities of `linear` at `level`, unless one is too large to list.
    pub fn list_parts(
        linear: &'a LinearProgram,
        level: &Level,
        is_balanced: bool,
        control: &Control,
    ) -> Result<Option<Vec<Part<'a>>>> {
        linear
            .constraints
            .iter()
            .map(|constraint| Part::new(linear, constraint, level, is_balanced, control))
            .collect()
    }

    pub fn new(linear: &LinearProgram, parts: Vec<Part<'a>>) -> Self {
        let (rows, mut columns) = equilibrate(&parts);
        linear
            .objective
            .keys()
            .chain([&CONSTANT])
            .for_each(|&column| _ = columns.entry(column).or_default());
        let sizes = rows.into_iter().map(power_of_two).collect_vec();
        let units: BTreeMap<_, _> =
            columns.into_iter().map(|(column, bits)| (column, power_of_two(-bits))).collect();
        let mut program = Program::minimise(Polynomial::zero());
        program.nonnegative_on_squares(Polynomial::zero(), [Polynomial::one()]);
        let mut terms_by_column: BTreeMap<usize, Vec<Polynomial>> =
            units.keys().map(|&column| (column, Vec::new())).collect();
        let mut ranges = Vec::new();
        for (index, part, size) in izip!(linear.variable_count.., &parts, &sizes) {
            let (tag, terms) =
                (Polynomial::variable(index), part.build_terms(linear.first_vector_variable));
            let starts = [program.blocks.len(), program.constraints.len()];
            terms.blocks.into_iter().for_each(|block| {
                program.nonnegative_on_squares(&block.weight * &tag, block.basis)
            });
            terms
                .constraints
                .iter()
                .for_each(|multiple| program.constrain(&multiple.polynomial * &tag, whole(0)));
            ranges.push([starts[0]..program.blocks.len(), starts[1]..program.constraints.len()]);
            for (column, polynomial) in &part.columns {
                terms_by_column
                    .entry(*column)
                    .or_default()
                    .push(polynomial * &scaled(&tag, &(-&units[column] / size)));
            }
        }
        let mut columns = terms_by_column.values().map(Polynomial::sum);
        program.blocks[0].weight = columns.next().unwrap_or_else(Polynomial::zero);
        columns.for_each(|column| program.constrain(column, whole(0)));
        Self { parts, ranges, sizes, units, program }
    }

    /// Returns a solution whose Gram matrices are definite on the least face that was found.
    pub fn find_interior_solution(&self, control: &Control) -> Result<Outcome> {
        let is_useful = |blocks: &[Block]| {
            let has_positive_term = |(part, [range, _]): (&Part, &[Range<usize>; 2])| {
                let bases = blocks[range.clone()].iter().map(|block| &block.basis);
                part.constraint.relation != Relation::Above
                    || part.template.find_positive_term(&part.framed.facts, bases).is_some()
            };
            !blocks[0].basis.is_empty() && izip!(&self.parts, &self.ranges).all(has_positive_term)
        };
        let mut search = FacialReduction {
            solver: Solver::Engine(Engine::Auto),
            is_useful: &is_useful,
            known_face: &|blocks| Ok(blocks.to_vec()),
            remaining_solves: TUNING.max_solves,
            control,
        };
        search.find_solution(self.program.clone())
    }

    /// Returns the number by which the constant column is multiplied.
    pub fn get_constant_unit(&self) -> &Rational {
        &self.units[&CONSTANT]
    }

    /// Returns τ in `exact`.
    pub fn get_scale(exact: &ExactSolution) -> Rational {
        let gram = &exact.grams[0];
        let root = gram.basis[0].coefficient(&Monomial::default());
        reduce_fraction(gram.rows[0].0[0].clone(), gram.denominator.0.clone()) * &root * &root
    }

    /// Returns the program that has τ = 1, these `bases` for its other blocks, and the objective of
    /// `linear`.
    pub fn build_optimisation<'b>(
        &self,
        linear: &LinearProgram,
        bases: impl Iterator<Item = &'b Vec<Polynomial>>,
    ) -> Program {
        let mut program = self.program.clone();
        program.objective = -&program.blocks.remove(0).weight;
        izip!(&mut program.blocks, bases.skip(1))
            .for_each(|(block, basis)| block.basis.clone_from(basis));
        for (constraint, (column, unit)) in
            izip!(program.constraints.iter_mut().rev(), self.units.iter().skip(1).rev())
        {
            constraint.value = linear
                .objective
                .get(column)
                .map_or(whole(0), |weight| weight * unit / &self.units[&CONSTANT]);
        }
        program
    }

    /// Returns the value of each of `count` coefficients in `exact`, and for each part its terms
    /// with the number by which its goal is divided in them.
    pub fn split_solution(
        &self,
        exact: &ExactSolution,
        count: usize,
    ) -> (Vec<Rational>, Vec<(ExactSolution, Rational)>) {
        let scale = Self::get_scale(exact) * &self.units[&CONSTANT];
        let mut values = vec![whole(0); count];
        for (multiplier, (column, unit)) in
            izip!(exact.multipliers.iter().rev(), self.units.iter().skip(1).rev())
        {
            values[column - 1] = multiplier * unit / &scale;
        }
        let select =
            |(part, [blocks, multipliers], size): (&Part, &[Range<usize>; 2], &Rational)| {
                let mut grams = exact.grams[blocks.clone()].to_vec();
                part.find_goal_block().into_iter().for_each(|block| {
                    grams[block] = build_gram(vec![Polynomial::one()], std::slice::from_ref(&scale))
                });
                (
                    ExactSolution {
                        multipliers: exact.multipliers[multipliers.clone()].to_vec(),
                        grams,
                    },
                    size.clone(),
                )
            };
        (values, izip!(&self.parts, &self.ranges, &self.sizes).map(select).collect())
    }
}
