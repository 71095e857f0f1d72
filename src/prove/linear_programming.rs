//! Contradictions by linear programming: a sum of given terms, with weights that are not negative.

use super::contradiction::ContradictionBuilder;
use super::facts::{FactId, compute_weight, from_indices, is_strict};
use super::frame::normalise_polynomial;
use crate::exact::linear::solve_combination;
use crate::model::{Monomial, Polynomial, Rational, iter_float_terms};
use crate::{Control, Result};
use good_lp::{Expression, ProblemVariables, Solution, SolverModel, variable};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_verifier::format::{Contradiction, Fact};
use std::collections::BTreeMap;

tuning! {
    /// A weight below this is the solver's rounding error.
    negligible: f64 = 1e-10,
    /// A contradiction is shortened if there are at most this many terms to choose from, which
    /// takes a millisecond.
    max_choices: usize = 150,
    /// The linear programs of a sparse solution. Later ones seldom change it.
    reweighting_rounds: usize = 3,
    /// A weight is counted as at least this fraction of the largest, so that an unused term can
    /// still come in.
    reweighting_floor: f64 = 0.1,
}

/// What a contradiction may be made of.
#[derive(Default)]
pub struct Terms {
    /// Polynomials to be squared, each with the facts that multiply it.
    pub squares: Vec<(Polynomial, Vec<FactId>)>,
    /// Polynomials, each with the equation that it multiplies.
    pub multiples: Vec<(Polynomial, FactId)>,
}

impl Terms {
    pub fn build_columns(&self, facts: &[Fact]) -> Vec<Polynomial> {
        let squares = self
            .squares
            .iter()
            .map(|(element, set)| element * element * compute_weight(facts, set));
        squares
            .chain(
                self.multiples
                    .iter()
                    .map(|(multiplier, fact)| multiplier * &facts[*fact].polynomial),
            )
            .collect()
    }

    /// Returns the positive term of `found`, and each monomial of its multiples.
    pub fn from_multiples(found: &Contradiction) -> Self {
        let monomials = found.multiples.iter().flat_map(|multiple| {
            let id = FactId::new(multiple.fact);
            multiple.multiplier.monomials().map(move |monomial| (monomial.clone().into(), id))
        });
        Self {
            squares: vec![(Polynomial::one(), from_indices(&found.strict))],
            multiples: monomials.collect(),
        }
    }

    /// Weights that add the columns up to 0, and those of the strict ones to 1, at the least of
    /// these `costs` for their absolute values, if there are any. It is a vertex, so few are not 0.
    fn solve_for_weights(
        &self,
        columns: &[Polynomial],
        is_strict: &[bool],
        costs: &[f64],
    ) -> Option<Vec<f64>> {
        let (mut unknowns, mut objective) = (ProblemVariables::new(), Expression::default());
        let mut add_weight = |k: usize| match (costs.get(k), k < self.squares.len()) {
            (None, false) => Expression::from(unknowns.add(variable())),
            (cost, is_square) => {
                let parts = unknowns.add_vector(variable().min(0), if is_square { 1 } else { 2 });
                cost.into_iter()
                    .cartesian_product(&parts)
                    .for_each(|(&cost, &part)| objective.add_mul(cost, part));
                parts[1..]
                    .iter()
                    .fold(parts[0].into(), |difference: Expression, &part| difference - part)
            }
        };
        let weights = (0..columns.len()).map(&mut add_weight).collect_vec();
        let mut rows = BTreeMap::<Monomial, Expression>::new();
        for (column, weight) in columns.iter().zip(&weights) {
            iter_float_terms(&normalise_polynomial(column).0).for_each(|(monomial, value)| {
                rows.entry(monomial.clone()).or_default().add_mul(value, weight)
            });
        }
        let strict: Expression =
            weights.iter().zip(is_strict).filter(|pair| *pair.1).map(|pair| pair.0).sum();
        let program = unknowns.minimise(objective).using(good_lp::microlp).with(strict.eq(1));
        let solution = program.with_all(rows.into_values().map(|row| row.eq(0))).solve().ok()?;
        Some(weights.iter().map(|weight| solution.eval(weight)).collect())
    }

    fn list_strict(&self, facts: &[Fact]) -> Vec<bool> {
        let is_positive = |(element, set): &(Polynomial, Vec<FactId>)| {
            *element == Polynomial::one() && is_strict(facts, set)
        };
        self.squares.iter().map(is_positive).collect()
    }

    /// An exact contradiction among these facts, if the terms have one. `columns` are their
    /// polynomials.
    pub fn solve(
        &self,
        facts: &[Fact],
        columns: &[Polynomial],
        control: &Control,
    ) -> Result<Option<ContradictionBuilder>> {
        let strict = self.list_strict(facts);
        let weights = self.solve_for_weights(columns, &strict, &[]);
        weights.map_or(Ok(None), |weights| self.round_weights(columns, &strict, &weights, control))
    }

    /// Returns contradictions that have the first term, and few others that are short. Each of
    /// `lengths` is divided by its last weight, which approaches counting the terms that are used.
    pub fn solve_sparse(
        &self,
        columns: &[Polynomial],
        lengths: &[f64],
        control: &Control,
    ) -> Result<Vec<ContradictionBuilder>> {
        let strict = (0..self.squares.len()).map(|k| k == 0).collect_vec();
        // A column is charged by its mass, or one with many terms would cover the goal cheaply.
        let compute_mass = |column| {
            iter_float_terms(&normalise_polynomial(column).0).map(|term| term.1.abs()).sum::<f64>()
        };
        let lengths = lengths
            .iter()
            .zip(columns)
            .map(|(length, column)| length * compute_mass(column))
            .collect_vec();
        let (mut costs, mut found) = (lengths.clone(), Vec::new());
        for _ in 0..TUNING.reweighting_rounds {
            let Some(weights) = self.solve_for_weights(columns, &strict, &costs) else { break };
            found.extend(self.round_weights(columns, &strict, &weights, control)?);
            let floor =
                TUNING.reweighting_floor * weights.iter().fold(0.0, |most, x| x.abs().max(most));
            costs = lengths
                .iter()
                .zip(weights)
                .map(|(length, x)| length * floor / (x.abs() + floor))
                .collect();
        }
        Ok(found)
    }

    /// Returns the exact contradiction on the columns whose `weights` are not 0.
    fn round_weights(
        &self,
        columns: &[Polynomial],
        strict: &[bool],
        weights: &[f64],
        control: &Control,
    ) -> Result<Option<ContradictionBuilder>> {
        // A vertex has independent columns, so the heaviest strict one is an exact sum of the
        // others.
        let Some(first) = (0..strict.len())
            .filter(|&k| strict[k])
            .max_by(|&i, &j| weights[i].total_cmp(&weights[j]))
        else {
            return Ok(None);
        };
        let used = (0..columns.len())
            .filter(|&k| k != first && weights[k].abs() > TUNING.negligible)
            .collect_vec();
        let exact = solve_combination(
            &-&columns[first],
            &used.iter().map(|&k| columns[k].clone()).collect_vec(),
            control,
        )?;
        let add = |builder: ContradictionBuilder, (&k, value): (&usize, Rational)| match self
            .squares
            .get(k)
        {
            _ if value.is_zero() => Some(builder),
            Some((element, set)) => {
                value.is_positive().then(|| builder.add_square(value, element.clone(), set.clone()))
            }
            None => self.multiples.get(k - strict.len()).map(|(multiplier, fact)| {
                builder.add_multiple(multiplier * Polynomial::from(value), *fact)
            }),
        };
        Ok(exact.and_then(|exact| {
            used.iter()
                .zip(exact)
                .try_fold(ContradictionBuilder::new(self.squares[first].1.clone()), add)
        }))
    }
}

/// Returns `found` rewritten with few and short squares, if squares of its basis elements and of
/// their sums and differences are enough.
pub fn shorten_contradiction(
    found: Contradiction,
    facts: &[Fact],
    control: &Control,
) -> Result<Contradiction> {
    let count = found.products.iter().map(|product| product.gram.basis.len().pow(2)).sum::<usize>();
    let mut terms = Terms::from_multiples(&found);
    if count + terms.multiples.len() > TUNING.max_choices
        || found.products.len() + found.multiples.len() + count <= 2
    {
        return Ok(found);
    }
    for product in &found.products {
        let basis =
            product.gram.basis.iter().map(crate::model::factors::to_primitive).collect_vec();
        let pairs = basis
            .iter()
            .array_combinations()
            .flat_map(|[left, right]| [left - right, left + right]);
        terms.squares.extend(
            basis
                .iter()
                .cloned()
                .chain(pairs)
                .map(|element| (element, from_indices(&product.facts))),
        );
    }
    Ok(terms
        .solve(facts, &terms.build_columns(facts), control)?
        .map_or(found, |builder| builder.build(facts)))
}
