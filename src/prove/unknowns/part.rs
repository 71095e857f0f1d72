//! The identity of one constraint: its coordinates, its blocks, and its proof once they have
//! values.

use super::linear::{Columns, LinearConstraint, LinearProgram};
use crate::model::{Monomial, Polynomial, Program, Rational, list_variables, whole};
use crate::prove::DENSE_VARIABLES;
use crate::prove::facts::Facts;
use crate::prove::frame::{Frame, FramedFacts};
use crate::prove::tactics::identity::{Identity, Multiplier, Shape, Sparsity, Template};
use crate::relaxation::rounding::ExactSolution;
use crate::{Control, Result};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Argument, Contradiction, Fact, Relation};

/// The identities that one attempt looks for.
#[derive(Clone, Copy)]
pub struct Level {
    /// The degree of every identity, if the user gives one and it is high enough.
    pub degree: Option<usize>,
    /// What is added to the least degree of each.
    pub extra_degree: usize,
    /// The most hypotheses in one product.
    pub factors: usize,
    pub sparsity: Sparsity,
}

impl Level {
    pub fn get_degree(&self, constraint: &LinearConstraint) -> usize {
        // With no hypotheses, a sum of squares has no higher degree than its goal.
        let min_degree = constraint.compute_min_degree();
        let degree = min_degree.max(self.degree.unwrap_or(0)) + self.extra_degree;
        if constraint.hypotheses.is_empty() { min_degree } else { degree }
    }
}

pub struct Part<'a> {
    pub constraint: &'a LinearConstraint,
    pub framed: FramedFacts,
    pub template: Template,
    /// The columns of the goal, in the frame.
    pub columns: Columns,
}

/// Returns the fact that negates a goal with this `polynomial`. An equation is proved as an
/// inequality with no squares.
fn negate_goal(polynomial: Polynomial, relation: Relation) -> Fact {
    Fact::new(polynomial, if relation == Relation::Equal { Relation::AtLeast } else { relation })
        .negation()
}

/// Returns coordinates in which the bounded variables of `constraint` are of size 1 and, if
/// `is_balanced`, the coefficients of each column are of one size.
fn choose_frame(
    constraint: &LinearConstraint,
    variable_count: usize,
    is_balanced: bool,
    control: &Control,
) -> Result<Frame> {
    let mut frame = Frame::from_bounds(variable_count, &constraint.hypotheses);
    // A goal that must vanish at the origin shows that by its monomials, which a shift would hide.
    if !constraint.list_support().contains(&Monomial::default()) {
        for (centre, scale) in frame.centres.iter_mut().zip(&mut frame.scales) {
            if centre.abs() <= *scale {
                *scale += std::mem::take(centre).abs();
            }
        }
    }
    if !is_balanced || variable_count > DENSE_VARIABLES {
        return Ok(frame);
    }
    let polynomials = constraint
        .columns
        .values()
        .chain(constraint.hypotheses.iter().map(|fact| &fact.polynomial));
    let polynomials: Vec<_> =
        polynomials.map(|p| frame.to_frame_polynomial(p, control)).try_collect()?;
    Ok(frame.balance_scales(&polynomials))
}

impl<'a> Part<'a> {
    /// Returns the identity of `constraint` at `level`, unless it is too large to list.
    pub fn new(
        program: &LinearProgram,
        constraint: &'a LinearConstraint,
        level: &Level,
        is_balanced: bool,
        control: &Control,
    ) -> Result<Option<Self>> {
        let frame = choose_frame(constraint, program.variable_count, is_balanced, control)?;
        let convert = |(&column, polynomial): (&usize, &Polynomial)| {
            Ok::<_, crate::Error>((column, frame.to_frame_polynomial(polynomial, control)?))
        };
        let columns: Columns = constraint.columns.iter().map(convert).try_collect()?;
        let degree = level.get_degree(constraint);
        let mut support = columns.values().flat_map(Polynomial::monomials).cloned().collect_vec();
        // The terms of a homogeneous identity all have its degree, which the goal may not have.
        if support.is_empty() || support.iter().all(|monomial| monomial.degree() < degree) {
            support.push(Monomial::default());
        }
        // The template depends only on the monomials of the goal.
        let generic = Polynomial::from_terms(
            support.into_iter().unique().map(|monomial| (monomial, whole(1))),
        );
        let placeholder = Facts::new(constraint.hypotheses.iter().cloned(), Fact::falsehood());
        let mut framed = FramedFacts::new(frame, &placeholder, control)?;
        framed.facts = Facts::new(
            framed.facts.hypotheses().to_vec(),
            negate_goal(generic, constraint.relation),
        );
        let Level { factors, sparsity, .. } = *level;
        let shape = Shape {
            factors,
            strict_factors: factors,
            multiplier: Multiplier::Constant,
            degree,
            sparsity,
        };
        let template = shape.build_template(&framed, &|_| true, control)?;
        Ok(template.map(|template| Self { constraint, framed, template, columns }))
    }

    /// Returns the index of the block that is the goal's multiplier.
    pub fn find_goal_block(&self) -> Option<usize> {
        self.template.weights.iter().position(|set| *set == [self.framed.facts.negation_id()])
    }

    /// Returns the terms of the identity other than the goal, whose block is left empty. The
    /// variables from `first_vector_variable` on stand in it as in a quadratic form.
    pub fn build_terms(&self, first_vector_variable: usize) -> Program {
        let mut program = self.template.build_program(&self.framed.facts);
        let used = self
            .framed
            .facts
            .iter()
            .flat_map(|fact| list_variables(&fact.polynomial))
            .unique()
            .sorted()
            .collect_vec();
        let is_matrix = used.last().is_some_and(|&last| last >= first_vector_variable);
        let is_allowed = |monomial: &Monomial, vector_degree: usize| {
            let variables = monomial.variables();
            variables.iter().all(|variable| used.binary_search(variable).is_ok())
                && (!is_matrix
                    || variables.iter().filter(|&&index| index >= first_vector_variable).count()
                        == vector_degree)
        };
        let has_squares = self.constraint.relation != Relation::Equal;
        for (index, block) in program.blocks.iter_mut().enumerate() {
            let is_kept = has_squares
                && !self.template.weights[index].contains(&self.framed.facts.negation_id());
            block.basis.retain(|element| is_kept && element.monomials().all(|m| is_allowed(m, 1)));
        }
        for (multiple, (_, monomial)) in
            program.constraints.iter_mut().zip(&self.template.multiples)
        {
            if !is_allowed(monomial, 2) {
                multiple.polynomial = Polynomial::zero();
            }
        }
        program
    }

    /// Returns the proof of `goal`, from the `exact` terms of its identity, in which it is divided
    /// by `size`. The constraint has `hypothesis_count` hypotheses as it is stated.
    pub fn build_argument(
        &self,
        goal: &Fact,
        size: &Rational,
        exact: ExactSolution,
        hypothesis_count: usize,
        control: &Control,
    ) -> Result<Option<Argument>> {
        let constraint = self.constraint;
        let facts = Facts::new(
            constraint.hypotheses.iter().cloned(),
            negate_goal(goal.polynomial.clone(), goal.relation),
        );
        let mut framed = self.framed.clone();
        framed.sizes[facts.negation_id().index()] = size.clone();
        let identity = Identity::new(&facts, &framed, &self.template, exact, control)?;
        let Some(mut conclusion) = identity.to_contradiction(control) else { return Ok(None) };
        let expand = |indices: &mut Vec<usize>| {
            let get_origins = |index: usize| {
                constraint.origins.get(index).cloned().unwrap_or(vec![hypothesis_count])
            };
            *indices = indices.drain(..).flat_map(get_origins).sorted().collect();
        };
        let Contradiction { strict, products, multiples, .. } = &mut conclusion;
        expand(strict);
        products.iter_mut().for_each(|product| expand(&mut product.facts));
        for multiple in multiples {
            multiple.fact = constraint.origins[multiple.fact][0];
            if goal.relation == Relation::Equal {
                // The positive term is now the square of the goal's polynomial.
                multiple.multiplier = -&(&multiple.multiplier * &goal.polynomial);
            }
        }
        Ok(Some(Argument { steps: Vec::new(), conclusion }))
    }
}
