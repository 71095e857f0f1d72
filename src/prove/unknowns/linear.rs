//! A program whose goals are affine in the coefficients, with those that symmetry makes needless
//! left out.

use crate::model::{Monomial, Polynomial, Rational, SignSymmetry, list_variables, whole};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Objective, ProgramStatement, Relation, Requirement};
use std::collections::{BTreeMap, BTreeSet};

/// The column of a goal that no coefficient multiplies. Coefficient j has the column j + 1.
pub const CONSTANT: usize = 0;

/// For each column, the polynomial in the named variables that it multiplies.
pub type Columns = BTreeMap<usize, Polynomial>;

pub struct LinearConstraint {
    /// The hypotheses, with each pair of bounds on a variable replaced by their product.
    pub hypotheses: Vec<Fact>,
    /// For each of those, the indices of the stated hypotheses whose product it is.
    pub origins: Vec<Vec<usize>>,
    pub columns: Columns,
    pub relation: Relation,
}

pub struct LinearProgram {
    pub variable_count: usize,
    /// The variables from this one on are those of a matrix inequality's vector.
    pub first_vector_variable: usize,
    pub constraints: Vec<LinearConstraint>,
    /// The weight of each column in what is maximised.
    pub objective: BTreeMap<usize, Rational>,
}

/// Returns the columns of `polynomial`, which must be affine in the coefficients of `statement`.
pub fn split_columns(statement: &ProgramStatement, polynomial: &Polynomial) -> Columns {
    let get_column = |monomial: Monomial| {
        monomial.variables().first().map_or(CONSTANT, |index| index + 1 - statement.variables.len())
    };
    statement
        .collect_coefficients(polynomial)
        .into_iter()
        .map(|(monomial, part)| (get_column(monomial), part))
        .collect()
}

/// Replaces a lower and an upper bound on one variable by their product. At an even degree that
/// loses no proof, since each bound is a square plus that product.
fn pair_bounds(hypotheses: &[Fact]) -> (Vec<Fact>, Vec<Vec<usize>>) {
    let mut origins: Vec<Vec<usize>> = Vec::new();
    let mut unpaired = BTreeMap::new();
    for (index, Fact { polynomial, relation }) in hypotheses.iter().enumerate() {
        if let (&[variable], 1, true) =
            (&list_variables(polynomial)[..], polynomial.degree(), relation.is_inequality())
        {
            let slope = polynomial.coefficient(&Monomial::new([variable]));
            let offset = polynomial.coefficient(&Monomial::default()) / slope.abs();
            let has_room = |(_, other): &(usize, Rational)| (other + &offset).is_positive();
            if let Some((first, _)) =
                unpaired.remove(&(variable, slope.is_negative())).filter(has_room)
            {
                origins[first].push(index);
                continue;
            }
            unpaired.insert((variable, slope.is_positive()), (origins.len(), offset));
        }
        origins.push(vec![index]);
    }
    let multiply = |indices: &Vec<usize>| match indices[..] {
        [first, second] => {
            let [first, second] = [&hypotheses[first], &hypotheses[second]];
            let relation =
                if first.relation == second.relation { first.relation } else { Relation::AtLeast };
            Fact::new(&first.polynomial * &second.polynomial, relation)
        }
        _ => hypotheses[indices[0]].clone(),
    };
    (origins.iter().map(multiply).collect(), origins)
}

impl LinearConstraint {
    /// Returns the monomials that its goal can have.
    pub fn list_support(&self) -> BTreeSet<&Monomial> {
        self.columns.values().flat_map(Polynomial::monomials).collect()
    }

    /// Returns the least even degree that holds its goal and its hypotheses.
    pub fn compute_min_degree(&self) -> usize {
        let polynomials =
            self.columns.values().chain(self.hypotheses.iter().map(|fact| &fact.polynomial));
        polynomials.map(Polynomial::degree).max().unwrap_or(0).next_multiple_of(2)
    }
}

impl LinearProgram {
    /// Converts `statement`, which must be affine in its coefficients.
    pub fn new(statement: &ProgramStatement, first_vector_variable: usize) -> Self {
        let convert = |constraint: &Requirement| {
            let (hypotheses, origins) = pair_bounds(&constraint.hypotheses);
            let columns = split_columns(statement, &constraint.goal.polynomial);
            LinearConstraint { hypotheses, origins, columns, relation: constraint.goal.relation }
        };
        let sign =
            whole(if matches!(statement.objective, Some(Objective::Minimize(_))) { -1 } else { 1 });
        let weights = statement
            .objective
            .iter()
            .flat_map(|objective| split_columns(statement, objective.polynomial()));
        let weights = weights.filter(|(column, _)| *column != CONSTANT);
        let mut program = Self {
            variable_count: statement.variables.len(),
            first_vector_variable,
            constraints: statement.constraints.iter().map(convert).collect(),
            objective: weights
                .map(|(column, part)| (column, &sign * part.coefficient(&Monomial::default())))
                .collect(),
        };
        program.drop_odd_columns();
        program
    }

    /// Drops each column that a sign symmetry of the program negates. Averaging a solution over
    /// those symmetries sets its coefficient to 0.
    fn drop_odd_columns(&mut self) {
        let hypotheses = self.constraints.iter().flat_map(|constraint| &constraint.hypotheses);
        let mut invariant =
            hypotheses.flat_map(|fact| fact.polynomial.monomials().cloned()).collect_vec();
        let mut representatives = BTreeMap::new();
        for (&column, polynomial) in
            self.constraints.iter().flat_map(|constraint| &constraint.columns)
        {
            let is_fixed = column == CONSTANT || self.objective.contains_key(&column);
            for monomial in polynomial.monomials() {
                let first = representatives.entry(column).or_insert_with(|| {
                    if is_fixed { Monomial::default() } else { monomial.clone() }
                });
                invariant.push(&*first * monomial);
            }
        }
        let symmetry = SignSymmetry::from_invariant_monomials(invariant.iter().unique());
        for constraint in &mut self.constraints {
            constraint.columns.retain(|column, _| symmetry.is_invariant(&representatives[column]));
        }
    }
}
