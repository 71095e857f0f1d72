//! The search for values of a program that is affine in its coefficients.

use super::joint::Joint;
use super::linear::{LinearConstraint, LinearProgram};
use super::part::{Level, Part};
use crate::model::{Polynomial, Rational, to_float, whole};
use crate::prove::tactics::identity::Sparsity;
use crate::relaxation::facial::Outcome;
use crate::relaxation::optimum::{convert_to_floats, round_optimum};
use crate::relaxation::rounding::{ExactSolution, build_gram};
use crate::{Control, Error, Result};
use itertools::{Itertools, iproduct, izip};
use soscert_verifier::format::{Feasibility, Goal, Lemma, Number, ProgramStatement};

tuning! {
    /// What is added to the least degree in turn, if the user gives none.
    extra_degrees: [usize; 3] = [0, 2, 4],
    /// The most seconds that a solve at the first level may cost, times the limit factor.
    max_cost: f64 = 600.0,
    /// The most at a later level, which the user did not ask for.
    max_later_cost: f64 = 10.0,
    /// Cliques of variables are tried first if they cost at most this fraction. They may lose
    /// solutions.
    sparse_cost_fraction: f64 = 0.2,
    /// With an objective they are tried only if the whole program costs more seconds than this.
    max_dense_optimisation_cost: f64 = 60.0,
}

/// Values that meet every constraint.
pub struct Found {
    pub proof: Feasibility,
    /// The level of their proofs.
    pub level: Level,
    /// Whether the objective is near the best at that level, as far as floats can tell.
    pub is_optimised: bool,
}

/// Returns the levels that are tried, cheapest first.
pub fn list_levels(linear: &LinearProgram, degree: Option<usize>) -> Vec<Level> {
    let count_inequalities = |constraint: &LinearConstraint| {
        constraint.hypotheses.iter().filter(|fact| fact.relation.is_inequality()).count()
    };
    let max_factors =
        linear.constraints.iter().map(count_inequalities).max().unwrap_or(0).clamp(1, 2);
    let may_rise = degree.is_none()
        && linear.constraints.iter().any(|constraint| !constraint.hypotheses.is_empty());
    let extra_degrees = TUNING.extra_degrees.into_iter().filter(|&extra| extra == 0 || may_rise);
    let build =
        |(extra_degree, factors)| Level { degree, extra_degree, factors, sparsity: Sparsity::None };
    iproduct!(extra_degrees, 1..=max_factors).map(build).collect()
}

pub struct LinearSearch<'a> {
    /// The program as it is stated, to which `fixed` applies.
    pub statement: &'a ProgramStatement,
    pub linear: &'a LinearProgram,
    /// The index and the value of a coefficient that `linear` does not have.
    pub fixed: Option<(usize, Rational)>,
    pub control: &'a Control,
}

impl LinearSearch<'_> {
    fn build_proof(&self, joint: &Joint, exact: &ExactSolution) -> Result<Option<Feasibility>> {
        let &Self { statement, control, .. } = self;
        let (mut values, identities) = joint.split_solution(exact, statement.count_coefficients());
        self.fixed.iter().for_each(|(index, value)| values[*index] = value.clone());
        let values = values.into_iter().map(Number).collect_vec();
        let (substitution, budget) =
            (statement.build_substitution(&values), control.create_budget());
        let mut lemmas = Vec::new();
        for (number, constraint, part, (terms, size)) in
            izip!(1.., &statement.constraints, &joint.parts, identities)
        {
            let instance = statement
                .instantiate(constraint, &substitution, &budget)
                .map_err(Error::from_internal)?;
            let Goal::Prove(goal) = &instance.goal else { return Ok(None) };
            let Some(argument) =
                part.build_argument(goal, &size, terms, constraint.hypotheses.len(), control)?
            else {
                return Ok(None);
            };
            lemmas.push(Lemma {
                written: None,
                name: format!("constraint{number}"),
                statement: instance,
                argument,
            });
        }
        Ok(Some(Feasibility { values, lemmas }))
    }

    /// Returns values near the optimum of `joint`, which has this `interior` solution, and whether
    /// they are near enough.
    fn optimise(&self, joint: &Joint, interior: ExactSolution) -> Result<(ExactSolution, bool)> {
        if self.linear.objective.is_empty() {
            return Ok((interior, true));
        }
        let mut program =
            joint.build_optimisation(self.linear, interior.grams.iter().map(|gram| &gram.basis));
        let mut anchor = convert_to_floats(&interior);
        anchor.remove(interior.multipliers.len());
        soscert_linalg::scale(&mut anchor, to_float(&Joint::get_scale(&interior)).recip());
        // The solver needs a block, which a program of equations lacks. This one is 1 in any
        // solution.
        if program.blocks.iter().all(|block| block.basis.is_empty()) {
            let tag = Polynomial::variable(self.linear.variable_count + joint.parts.len());
            program.objective = &program.objective + &tag;
            program.nonnegative_on_squares(tag, [Polynomial::one()]);
            anchor.push(1.0);
        }
        let Some((mut exact, is_near)) = round_optimum(&program, anchor, self.control)? else {
            return Ok((interior, false));
        };
        exact.grams.insert(0, build_gram(vec![Polynomial::one()], &[whole(1)]));
        Ok((exact, is_near))
    }

    /// Tries `level`, in each system of coordinates and with each sparsity that is worth it. The
    /// error is [`Error::Limit`] if it costs more than `max_cost`.
    pub fn attempt_level(&self, level: &Level, max_cost: f64) -> Result<Option<Found>> {
        let &Self { linear, control, .. } = self;
        let list_parts = |level: &Level, is_balanced: bool| {
            let parts = Joint::list_parts(linear, level, is_balanced, control)?;
            let cost = parts
                .as_ref()
                .map_or(f64::INFINITY, |parts| parts.iter().map(|part| part.template.cost).sum());
            Ok::<_, Error>((parts, cost))
        };
        let (dense, dense_cost) = list_parts(level, true)?;
        let mut attempts = vec![(*level, dense, dense_cost)];
        let min_cost = if linear.objective.is_empty() {
            TUNING.max_later_cost / 100.0
        } else {
            TUNING.max_dense_optimisation_cost
        };
        if dense_cost > min_cost {
            let level = Level { sparsity: Sparsity::Variables, ..*level };
            let (sparse, cost) = list_parts(&level, true)?;
            if cost < TUNING.sparse_cost_fraction * dense_cost {
                attempts.insert(0, (level, sparse, cost));
            }
        }
        for (level, parts, cost) in attempts {
            let Some(mut parts) = parts.filter(|_| cost <= max_cost * control.limits.factor as f64)
            else {
                return Err(Error::limit_exceeded(
                    "the identities of the program are past the limit on size",
                ));
            };
            loop {
                control.begin_stage("solving the program", 1);
                let joint = Joint::new(linear, parts);
                if let Outcome::Found(interior) = joint.find_interior_solution(control)? {
                    let (exact, is_optimised) = self.optimise(&joint, interior)?;
                    if let Some(proof) = self.build_proof(&joint, &exact)? {
                        return Ok(Some(Found { proof, level, is_optimised }));
                    }
                }
                // Scales that balance the coefficients can be far from those of the solution.
                let is_other = |other: &Vec<Part>| {
                    izip!(other, &joint.parts).any(|(a, b)| a.framed.frame != b.framed.frame)
                };
                let Some(unbalanced) = list_parts(&level, false)?.0.filter(is_other) else { break };
                parts = unbalanced;
            }
        }
        Ok(None)
    }

    /// Tries each of `levels` that is affordable. If none has values, returns how many were tried.
    pub fn run(&self, levels: &[Level]) -> Result<Result<Found, usize>> {
        for (index, level) in levels.iter().enumerate() {
            match self.attempt_level(
                level,
                if index == 0 { TUNING.max_cost } else { TUNING.max_later_cost },
            ) {
                Ok(Some(found)) => return Ok(Ok(found)),
                Ok(None) => {}
                Err(error @ Error::Limit(_)) if index > 0 && !error.is_timeout() => {
                    return Ok(Err(index));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Err(levels.len()))
    }
}
