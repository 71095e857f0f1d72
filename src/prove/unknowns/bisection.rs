//! The one scalar that may stand anywhere in a program. For each of its values the rest is affine.

use super::linear::LinearProgram;
use super::part::Level;
use super::program::SosProgram;
use super::search::{Found, LinearSearch, list_levels};
use crate::control::Timeout;
use crate::exact::number::{find_convergent, power_of_two};
use crate::model::{Monomial, Polynomial, Rational, list_variables, to_float, whole};
use crate::{Control, Error, Result};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Objective, ProgramStatement, Requirement};

tuning! {
    /// The binary logarithms of the sizes at which a first feasible value is sought.
    trial_exponents: [i64; 9] = [0, -3, 3, -6, 6, -10, 10, -16, 16],
    /// Bisection ends at this distance, relative to the value.
    tolerance: f64 = 1e-6,
    /// It also ends after this many steps, as it must near 0.
    max_steps: usize = 60,
    /// A step away from a feasible value grows by this factor until it reaches an infeasible one.
    growth: i32 = 4,
    /// After this many such steps the objective seems to be unbounded.
    max_growth_steps: usize = 20,
}

/// Whether `constraint` is affine in the coefficients, which are the variables from `first` on, if
/// the variable `excepted` is taken for a number.
pub fn is_affine(constraint: &Requirement, first: usize, excepted: Option<usize>) -> bool {
    let has_degree = |fact: &Fact, max_degree: usize| {
        let count = |m: &Monomial| {
            m.variables().iter().filter(|&&index| index >= first && Some(index) != excepted).count()
        };
        fact.polynomial.monomials().all(|monomial| count(monomial) <= max_degree)
    };
    has_degree(&constraint.goal, 1) && constraint.hypotheses.iter().all(|fact| has_degree(fact, 0))
}

/// Returns the variable of the scalar that must be bisected, if `statement` is not affine.
///
/// # Errors
/// [`Error::Input`] with the location in `program` of a product that no such scalar explains.
pub fn find_bisected_scalar(
    program: &SosProgram,
    statement: &ProgramStatement,
) -> Result<Option<usize>> {
    let first = statement.variables.len();
    let find_product =
        |excepted| statement.constraints.iter().position(|c| !is_affine(c, first, excepted));
    let Some(index) = find_product(None) else { return Ok(None) };
    let optimised = statement
        .objective
        .iter()
        .flat_map(|objective| list_variables(objective.polynomial()))
        .collect_vec();
    let mut next = first;
    let scalars = statement.unknowns.iter().filter_map(|unknown| {
        next += unknown.basis.len();
        (unknown.basis.len() == 1).then_some(next - 1)
    });
    let scalars =
        scalars.filter(|scalar| optimised.iter().all(|other| other == scalar)).collect_vec();
    let latest = scalars
        .iter()
        .map(|&scalar| (find_product(Some(scalar)).unwrap_or(usize::MAX), scalar))
        .max();
    match latest {
        Some((usize::MAX, scalar)) => Ok(Some(scalar)),
        _ => Err(program.build_error(
            Some(latest.map_or(index, |pair| pair.0)),
            "this multiplies unknowns, or has one in a hypothesis; only one scalar may, and then the objective may have no other unknown",
        )),
    }
}

pub struct Bisection<'a> {
    pub statement: &'a ProgramStatement,
    pub first_vector_variable: usize,
    /// The variable of the scalar.
    pub scalar: usize,
    pub control: &'a Control,
}

impl Bisection<'_> {
    /// Returns the program in which the scalar has this `value`.
    fn fix_scalar(&self, value: &Rational) -> Result<LinearProgram> {
        let statement = self.statement;
        let mut substitution = (0..statement.variables.len() + statement.count_coefficients())
            .map(Polynomial::variable)
            .collect_vec();
        substitution[self.scalar] = value.clone().into();
        let (mut fixed, budget) = (
            ProgramStatement { objective: None, ..statement.clone() },
            self.control.create_budget(),
        );
        for fact in
            fixed.constraints.iter_mut().flat_map(|c| c.hypotheses.iter_mut().chain([&mut c.goal]))
        {
            fact.polynomial =
                budget.substitute(&fact.polynomial, &substitution).map_err(Error::from_internal)?;
        }
        Ok(LinearProgram::new(&fixed, self.first_vector_variable))
    }

    fn attempt(&self, value: &Rational, levels: &[Level]) -> Result<Option<Found>> {
        let &Self { statement, control, .. } = self;
        let fixed = Some((self.scalar - statement.variables.len(), value.clone()));
        Ok(LinearSearch { statement, linear: &self.fix_scalar(value)?, fixed, control }
            .run(levels)?
            .ok())
    }

    /// Returns the index of a constraint whose hypotheses have the scalar, and are shown to hold at
    /// no point for the values that were `found`.
    fn find_vacuous_constraint(&self, found: &Found) -> Result<Option<usize>> {
        for (index, constraint) in self.statement.constraints.iter().enumerate() {
            if constraint
                .hypotheses
                .iter()
                .any(|fact| list_variables(&fact.polynomial).contains(&self.scalar))
            {
                let hypotheses = found.proof.lemmas[index].statement.hypotheses.clone();
                let statement = &ProgramStatement {
                    variables: self.statement.variables.clone(),
                    unknowns: Vec::new(),
                    constraints: vec![Requirement { hypotheses, goal: Fact::falsehood() }],
                    objective: None,
                };
                let linear = &LinearProgram::new(statement, self.first_vector_variable);
                if (LinearSearch { statement, linear, fixed: None, control: self.control })
                    .run(&[found.level])?
                    .is_ok()
                {
                    return Ok(Some(index));
                }
            }
        }
        Ok(None)
    }

    /// Returns the best values that are found. It takes the feasible values of the scalar for an
    /// interval.
    pub fn run(&self, degree: Option<usize>, timeout: &Timeout) -> Result<Option<Found>> {
        let levels = list_levels(&self.fix_scalar(&whole(1))?, degree);
        let sizes = TUNING.trial_exponents.map(power_of_two);
        // A level of 0 or less often leaves no point that meets a hypothesis, so it comes last.
        let others = [whole(0)].into_iter().chain(sizes.iter().map(|size| -size)).collect_vec();
        let mut first = None;
        for value in sizes.iter().chain(&others) {
            if let Some(found) = self.attempt(value, &levels)? {
                first = Some((value.clone(), found));
                break;
            }
        }
        let Some((mut feasible, mut best)) = first else { return Ok(None) };
        if let Some(index) = self.find_vacuous_constraint(&best)? {
            let cause = format!(
                "the only values that were found leave no point that meets the hypotheses of constraint {}",
                index + 1
            );
            return Err(Error::undecided(cause));
        }
        let slope = self.statement.objective.as_ref().map_or(whole(0), |objective| {
            let slope = objective.polynomial().coefficient(&Monomial::new([self.scalar]));
            if matches!(objective, Objective::Minimize(_)) { -slope } else { slope }
        });
        if slope == whole(0) {
            return Ok(Some(best));
        }
        let mut step =
            slope.signum() * feasible.abs().max(sizes.iter().min().cloned().unwrap_or_default());
        let (mut infeasible, mut is_optimised) = (None::<Rational>, false);
        for count in 0..TUNING.max_steps + TUNING.max_growth_steps {
            let value = match &infeasible {
                None if count == TUNING.max_growth_steps => break,
                None => &feasible + &step,
                Some(infeasible) => {
                    let distance = (infeasible - &feasible).abs();
                    is_optimised = to_float(&distance)
                        <= TUNING.tolerance * to_float(&feasible.abs())
                        || count >= TUNING.max_steps;
                    // The simplest fraction near the middle keeps the numbers short.
                    find_convergent(&((infeasible + &feasible) / whole(2)), &(distance / whole(4)))
                }
            };
            if is_optimised {
                break;
            }
            let Some(found) = timeout.catch(self.attempt(&value, &[best.level]))? else { break };
            match found {
                Some(found) => (feasible, best) = (value, found),
                None => infeasible = Some(value),
            }
            step *= whole(TUNING.growth);
        }
        Ok(Some(Found { is_optimised, ..best }))
    }
}
