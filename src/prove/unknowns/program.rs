//! Stating a program with unknowns, from Rust or from a parsed text.

use crate::error::Location;
use crate::model::{Monomial, Polynomial};
use crate::syntax::{Condition, Expression, ProgramTree, lower_polynomials};
use crate::{Error, Result};
use itertools::{Itertools, iproduct};
use soscert_verifier::format::{Fact, Objective, ProgramStatement, Relation, Requirement, Unknown};
use std::ops::RangeInclusive;

/// Constraints on unknown scalars and polynomials, and perhaps an objective.
///
/// Each coefficient of an unknown is one more variable of the polynomials that the methods take and
/// return.
#[derive(Clone, Debug, Default)]
pub struct SosProgram {
    /// The variables are numbered in the order of their creation, coefficients included.
    draft: Draft,
    /// For each of those, whether it is a coefficient.
    is_coefficient: Vec<bool>,
    /// The variables of the vectors y by which a matrix inequality becomes yᵀMy ≥ 0.
    vector: Vec<usize>,
    /// Where each constraint was stated.
    locations: Vec<Location>,
    objective_location: Option<Location>,
}

#[derive(Clone, Debug, Default)]
struct Draft {
    variables: Vec<String>,
    unknowns: Vec<Unknown>,
    constraints: Vec<Requirement>,
    objective: Option<Objective>,
}

impl SosProgram {
    /// Returns a program in the variables with these `names`, which are numbered from 0.
    pub fn new(names: &[&str]) -> Self {
        let mut program = Self::default();
        names.iter().for_each(|&name| _ = program.add_variable(name.into()));
        program
    }

    fn add_variable(&mut self, name: String) -> usize {
        self.draft.variables.push(name);
        self.is_coefficient.push(false);
        self.is_coefficient.len() - 1
    }

    /// Adds an unknown combination of the polynomials of `basis`, and returns it.
    pub fn add_combination(&mut self, name: &str, basis: Vec<Polynomial>) -> Polynomial {
        let coefficients = (self.is_coefficient.len()..).map(Polynomial::variable);
        let terms = basis.iter().zip(coefficients).map(|(element, a)| element * &a).collect_vec();
        self.is_coefficient.extend(basis.iter().map(|_| true));
        self.draft.unknowns.push(Unknown { name: name.into(), basis });
        Polynomial::sum(&terms)
    }

    /// Adds an unknown number, and returns it.
    pub fn add_scalar(&mut self, name: &str) -> Polynomial {
        self.add_combination(name, vec![Polynomial::one()])
    }

    /// Adds an unknown polynomial with every monomial of these `degrees`, and returns it.
    pub fn add_polynomial(&mut self, name: &str, degrees: RangeInclusive<usize>) -> Polynomial {
        let count = self.draft.variables.len() - self.vector.len();
        let monomials = Monomial::up_to(count, *degrees.end()).into_iter();
        self.add_combination(
            name,
            monomials.filter(|m| degrees.contains(&m.degree())).map(Into::into).collect(),
        )
    }

    /// Requires `goal` wherever the `hypotheses` hold.
    pub fn add_constraint(&mut self, hypotheses: Vec<Fact>, goal: Fact) {
        self.draft.constraints.push(Requirement { hypotheses, goal });
        self.locations
            .push(Location::from_name(format!("constraint {}", self.locations.len() + 1)));
    }

    /// Requires the matrix with these `rows` to be positive semidefinite wherever the `hypotheses`
    /// hold.
    ///
    /// # Errors
    /// [`Error::Input`] unless the matrix is symmetric.
    pub fn add_matrix_constraint(
        &mut self,
        hypotheses: Vec<Fact>,
        rows: &[Vec<Polynomial>],
    ) -> Result<()> {
        let positions = iproduct!(0..rows.len(), 0..rows.len());
        if rows.iter().any(|row| row.len() != rows.len())
            || positions.clone().any(|(i, j)| rows[i][j] != rows[j][i])
        {
            return Err(Error::input("the matrix must be symmetric"));
        }
        while self.vector.len() < rows.len() {
            let variable = self.add_variable(String::new());
            self.vector.push(variable);
        }
        let build_term = |(i, j): (usize, usize)| {
            &rows[i][j] * &Monomial::new([self.vector[i], self.vector[j]]).into()
        };
        let form = Polynomial::sum(&positions.map(build_term).collect_vec());
        self.add_constraint(hypotheses, Fact::new(form, Relation::AtLeast));
        Ok(())
    }

    /// Sets what is optimised, which must be linear in the unknowns.
    pub fn set_objective(&mut self, objective: Objective) {
        self.draft.objective = Some(objective);
    }

    /// Returns the program as a certificate states it.
    pub fn to_statement(&self) -> ProgramStatement {
        let order =
            (0..self.is_coefficient.len()).sorted_by_key(|&index| self.is_coefficient[index]);
        let indices =
            order.enumerate().sorted_by_key(|pair| pair.1).map(|pair| pair.0).collect_vec();
        let renumber = |polynomial: &Polynomial| {
            let convert = |monomial: &Monomial| {
                Monomial::new(
                    monomial
                        .variables()
                        .iter()
                        .map(|&old| indices.get(old).copied().unwrap_or(old)),
                )
            };
            let terms = polynomial
                .numerators()
                .iter()
                .map(|(m, numerator)| (convert(m), numerator.clone()));
            Polynomial::from_numerators(terms, polynomial.denominator().clone())
        };
        let renumber_fact = |fact: &Fact| Fact::new(renumber(&fact.polynomial), fact.relation);
        let Draft { variables, unknowns, constraints, objective } = &self.draft;
        let names = variables.iter().chain(unknowns.iter().map(|unknown| &unknown.name));
        let underscores =
            names.map(|name| name.chars().take_while(|&letter| letter == '_').count()).max();
        let (prefix, mut variables) = ("_".repeat(underscores.unwrap_or(0) + 1), variables.clone());
        (1..)
            .zip(&self.vector)
            .for_each(|(number, &old)| variables[indices[old]] = format!("{prefix}y{number}"));
        let convert_unknown = |Unknown { name, basis }: &Unknown| Unknown {
            name: name.clone(),
            basis: basis.iter().map(renumber).collect(),
        };
        let convert_constraint = |Requirement { hypotheses, goal }: &Requirement| Requirement {
            hypotheses: hypotheses.iter().map(renumber_fact).collect(),
            goal: renumber_fact(goal),
        };
        ProgramStatement {
            variables,
            unknowns: unknowns.iter().map(convert_unknown).collect(),
            constraints: constraints.iter().map(convert_constraint).collect(),
            objective: objective.as_ref().map(|objective| match objective {
                Objective::Minimize(polynomial) => Objective::Minimize(renumber(polynomial)),
                Objective::Maximize(polynomial) => Objective::Maximize(renumber(polynomial)),
            }),
        }
    }

    /// Returns the number of variables of the statement that come before those of the vector y.
    pub(super) fn count_named_variables(&self) -> usize {
        self.draft.variables.len() - self.vector.len()
    }

    /// Returns the error for the constraint with this `index`, or else for the objective.
    pub(super) fn build_error(&self, index: Option<usize>, cause: &str) -> Error {
        let location =
            index.map_or(self.objective_location.as_ref(), |index| self.locations.get(index));
        location.map_or_else(|| Error::input(cause), |location| location.build_error(cause))
    }

    /// Multiplies out the expressions of `tree`.
    pub(crate) fn lower(tree: &ProgramTree) -> Result<Self> {
        let mut program = Self::default();
        let mut unknowns = tree.unknowns.iter().peekable();
        while let Some(name) = tree.variables.get(program.is_coefficient.len()) {
            match unknowns.next_if(|unknown| unknown.first == program.is_coefficient.len()) {
                Some(unknown) => _ = program.add_combination(&unknown.name, unknown.basis.clone()),
                None => _ = program.add_variable(name.clone()),
            }
        }
        let lower = |expressions: &[Expression], location: &Location| {
            let cause = "a program may have only polynomials; clear a denominator, or name a root and assume what defines it";
            lower_polynomials(tree.variables.len(), expressions)?
                .ok_or_else(|| location.build_error(cause))
        };
        for requirement in &tree.requirements {
            let location = &requirement.location;
            let goal = if let Condition::Comparison(goal) = &requirement.condition {
                Some(&**goal)
            } else {
                None
            };
            let comparisons = requirement.hypotheses.iter().chain(goal);
            let polynomials =
                lower(&comparisons.clone().map(|c| c.build_difference()).collect_vec(), location)?;
            let relations = comparisons.map(|comparison| comparison.sign.orient_sides((), ()).2);
            let mut facts = polynomials
                .into_iter()
                .zip(relations)
                .map(|(p, relation)| Fact::new(p, relation))
                .collect_vec();
            if let Condition::Semidefinite(rows) = &requirement.condition {
                let rows: Vec<_> = rows.iter().map(|row| lower(row, location)).try_collect()?;
                program
                    .add_matrix_constraint(facts, &rows)
                    .map_err(|error| location.build_error(error))?;
            } else if let Some(goal) = facts.pop() {
                program.add_constraint(facts, goal);
            }
        }
        program.locations =
            tree.requirements.iter().map(|requirement| requirement.location.clone()).collect();
        if let Some((expression, location, is_maximised)) = &tree.objective {
            let polynomial = lower(std::slice::from_ref(expression), location)?.remove(0);
            program.set_objective(if *is_maximised {
                Objective::Maximize(polynomial)
            } else {
                Objective::Minimize(polynomial)
            });
            program.objective_location = Some(location.clone());
        }
        Ok(program)
    }
}
