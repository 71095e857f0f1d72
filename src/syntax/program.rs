//! Parsing programs with unknowns.

use super::parser::{MAX_VARIABLES, Parser};
use super::tokens::Kind;
use super::tree::{
    Comparison, Condition, Expression, Operation, ProgramTree, Requirement, Unknown,
};
use crate::Result;
use crate::model::{Monomial, Polynomial};
use itertools::{Itertools, izip};
use num_traits::{ToPrimitive, Zero};
use soscert_verifier::algebra::monomial_count;

/// The highest degree of an unknown polynomial.
const MAX_DEGREE: usize = 100;

type Rows = Vec<Vec<Expression>>;

impl Parser<'_> {
    fn parse_degree(&mut self) -> Result<usize> {
        let start = self.cursor;
        let value = self.parse_sum()?.evaluate_constant().filter(|value| value.is_integer());
        let degree =
            value.and_then(|value| value.to_usize()).filter(|&degree| degree <= MAX_DEGREE);
        degree.ok_or_else(|| {
            self.build_error_at(start, &format!("expected a degree from 0 to {MAX_DEGREE}"))
        })
    }

    /// Parses `variables; low..high`, and returns the monomials. A degree alone is the highest.
    fn parse_monomials(&mut self) -> Result<Vec<Polynomial>> {
        let start = self.cursor;
        let variables = self.parse_list(Self::parse_variable)?;
        if self.get_token(self.cursor).text != ";" {
            return Err(
                self.build_error("expected a semicolon and the degrees, as in poly(x, y; 1..4)")
            );
        }
        self.cursor += 1;
        let first = self.parse_degree()?;
        let degrees = if self.accept_sign("..") { first..=self.parse_degree()? } else { 0..=first };
        if degrees.is_empty() || !variables.iter().all_unique() {
            return Err(
                self.build_error_at(start, "expected distinct variables, and degrees that ascend")
            );
        }
        if monomial_count(variables.len(), *degrees.end()) > MAX_VARIABLES {
            return Err(self.build_limit_error(
                start,
                &format!("this is past the limit of {MAX_VARIABLES} monomials"),
            ));
        }
        let monomials = Monomial::up_to(variables.len(), *degrees.end()).into_iter();
        let rename = |monomial: Monomial| {
            Monomial::new(monomial.variables().iter().map(|&i| variables[i])).into()
        };
        Ok(monomials.filter(|monomial| degrees.contains(&monomial.degree())).map(rename).collect())
    }

    fn parse_basis_element(&mut self) -> Result<Polynomial> {
        let start = self.cursor;
        let expression = self.parse_sum()?;
        let element = self.expand_polynomial(start, expression)?;
        if element
            .monomials()
            .flat_map(Monomial::variables)
            .any(|index| self.scope.coefficients.contains(index))
        {
            return Err(self.build_error_at(start, "a basis cannot have an unknown"));
        }
        Ok(element)
    }

    /// Parses `name`, `name = poly(…)` or `name = span(…)`.
    fn parse_unknown(&mut self) -> Result<Unknown> {
        let start = self.cursor;
        let name = self.parse_new_name()?;
        let is_scalar = !self.accept_sign("=");
        let mut basis = vec![Polynomial::one()];
        if !is_scalar {
            let expected = "poly(variables; degrees) or span(polynomials)";
            let kind = self.accept_name().unwrap_or_default().to_lowercase();
            self.expect_sign("(", expected)?;
            basis = match kind.as_str() {
                "poly" => self.parse_monomials()?,
                "span" => self.parse_list(Self::parse_basis_element)?,
                _ => return Err(self.build_error_at(start + 2, &format!("expected {expected}"))),
            };
            self.expect_closing_bracket()?;
        }
        let first = self.scope.variables.len();
        let mut terms = Vec::new();
        for (number, element) in izip!(1.., &basis) {
            let coefficient_name =
                if is_scalar { name.clone() } else { format!("{name}_{number}") };
            if [&coefficient_name, &name].iter().any(|&name| {
                self.scope.indices.contains_key(name) || self.scope.definitions.contains_key(name)
            }) {
                return Err(
                    self.build_error_at(start, &format!("the name {coefficient_name} is taken"))
                );
            }
            let variable = self.declare_variable(start, coefficient_name)?;
            self.scope.coefficients.insert(variable);
            terms.push(element * &Polynomial::variable(variable));
        }
        if !is_scalar {
            self.scope
                .definitions
                .insert(name.clone(), Expression::from_polynomial(&Polynomial::sum(&terms)));
        }
        Ok(Unknown { name, basis, first })
    }

    /// Whether a matrix comes next: two square brackets, with a comma or a bracket after the inner
    /// pair.
    fn is_at_matrix(&self) -> bool {
        let opens = |offset: usize| self.get_token(self.cursor + offset).text == "[";
        let mut depth = 0;
        let ends_row = |offset: &usize| {
            depth += i32::from(*self.peek(*offset) == Kind::Sign("("))
                - i32::from(*self.peek(*offset) == Kind::Sign(")"));
            depth == 0 || *self.peek(*offset) == Kind::End
        };
        opens(0)
            && opens(1)
            && (1..)
                .find(ends_row)
                .is_some_and(|end| matches!(self.peek(end + 1), Kind::Sign("," | ")")))
    }

    fn parse_matrix(&mut self) -> Result<Rows> {
        let start = self.cursor;
        self.cursor += 1;
        let rows = self.parse_list(|parser| {
            parser.expect_sign("(", "a row in square brackets")?;
            parser
                .parse_list(Self::parse_sum)
                .and_then(|row| parser.expect_closing_bracket().map(|()| row))
        })?;
        self.expect_closing_bracket()?;
        if rows.iter().any(|row| row.len() != rows.len()) {
            return Err(self.build_error_at(start, "a matrix must be square"));
        }
        Ok(rows)
    }

    /// Parses `matrix >= other` or `matrix <= other`, where the other is 0 or a matrix.
    fn parse_matrix_inequality(&mut self) -> Result<Rows> {
        let left = self.parse_matrix()?;
        let is_reversed = self.accept_sign("<=");
        if !is_reversed {
            self.expect_sign(
                ">=",
                ">= or <=; for a definite matrix, subtract a small number from its diagonal",
            )?;
        }
        let start = self.cursor;
        let right = if self.is_at_matrix() {
            Some(self.parse_matrix()?).filter(|right| right.len() == left.len())
        } else {
            Some(self.parse_sum()?)
                .filter(|zero| zero.evaluate_constant().is_some_and(|value| value.is_zero()))
                .map(|zero| vec![vec![zero; left.len()]; left.len()])
        };
        let right = right.ok_or_else(|| {
            self.build_error_at(start, "expected 0, or a matrix of the same side")
        })?;
        let subtract = |(a, b)| {
            Expression::new(Operation::Sum, vec![a, Expression::new(Operation::Negative, vec![b])])
        };
        let rows = if is_reversed { izip!(right, left) } else { izip!(left, right) };
        Ok(rows.map(|(greater, less)| izip!(greater, less).map(subtract).collect()).collect())
    }

    fn parse_comparisons(&mut self) -> Result<Vec<Comparison>> {
        let start = self.cursor;
        let clauses = self
            .parse_clauses(&[])?
            .into_iter()
            .map(|(_, clause)| clause.into_iter().exactly_one().ok());
        clauses.collect::<Option<_>>().ok_or_else(|| {
            self.build_error_at(start, "a constraint may have no `or` and no `false`")
        })
    }

    /// Parses `conditions`, or `hypotheses |- conditions`. The hypotheses follow those that are
    /// `assumed`.
    fn parse_requirements(&mut self, assumed: &[Comparison]) -> Result<Vec<Requirement>> {
        let (location, mut hypotheses) = (self.get_location(), assumed.to_vec());
        let conditions = loop {
            if self.is_at_matrix() {
                break vec![Condition::Semidefinite(self.parse_matrix_inequality()?)];
            }
            let comparisons = self.parse_comparisons()?;
            if !self.accept_sign("|-") {
                break comparisons.into_iter().map(Box::new).map(Condition::Comparison).collect();
            }
            hypotheses.extend(comparisons);
        };
        let build = |condition| Requirement {
            location: location.clone(),
            hypotheses: hypotheses.clone(),
            condition,
        };
        Ok(conditions.into_iter().map(build).collect())
    }
}

/// Parses a program with unknowns. `name` is what errors call the `text`.
pub fn parse_program(name: &str, text: &str) -> Result<ProgramTree> {
    let (mut parser, mut tree) = (Parser::new(name, text)?, ProgramTree::default());
    // A misspelt unknown must not become a variable.
    parser.scope.is_declared = true;
    let mut assumed = Vec::new();
    while parser.load_statement()? {
        let (start, location) = (parser.cursor, parser.get_location());
        let keyword =
            if let Kind::Name(word) = parser.peek(0) { word.to_lowercase() } else { String::new() };
        parser.cursor += 1;
        parser.accept_sign(":");
        match keyword.as_str() {
            "vars" => parser.parse_variables()?,
            "let" => parser.parse_definitions()?,
            "unknown" | "unknowns" => {
                while !matches!(parser.peek(0), Kind::End) {
                    tree.unknowns.push(parser.parse_unknown()?);
                    parser.accept_sign(",");
                }
            }
            "assume" if tree.requirements.is_empty() => assumed.extend(parser.parse_comparisons()?),
            "assume" => return Err(parser.build_error_at(start, "`assume` holds for every constraint, and must come before them; for one, write `require hypotheses |- goal`")),
            "require" => tree.requirements.extend(parser.parse_requirements(&assumed)?),
            "minimize" | "minimise" | "maximize" | "maximise" => {
                let objective = (parser.parse_sum()?, location, keyword.starts_with("max"));
                if tree.objective.replace(objective).is_some() {
                    return Err(parser.build_error_at(start, "there is an objective already"));
                }
            }
            _ => {
                let cause = "expected vars, unknown, let, assume, require, minimize or maximize";
                let cause = &if keyword == "prove" { format!("{cause}; a goal to prove is for `prove`") } else { cause.into() };
                return Err(parser.build_error_at(start, cause));
            }
        }
        parser.expect_end()?;
    }
    if tree.requirements.is_empty() {
        return Err(parser
            .build_error("there is no constraint; expected a line that begins with `require`"));
    }
    Ok(ProgramTree { variables: parser.scope.variables, ..tree })
}
