//! Parsing expressions.

use super::parser::Parser;
use super::tokens::{INSTANCE_SEPARATOR, Kind};
use super::tree::{Expression, Operation};
use super::written::lower_polynomials;
use crate::Result;
use crate::model::{Polynomial, Rational, differentiate, whole};
use itertools::Itertools;
use num_traits::{Signed, Zero};

/// The greatest height of a tree, which a long chain of quotients can reach with no bracket.
const MAX_DEPTH: usize = 1000;
/// The highest degree.
const MAX_DEGREE: usize = 200;
/// The most bits of a coefficient, which is about 6,000 digits.
const MAX_BITS: u64 = 20_000;

/// The most nodes that all uses of definitions add, since each `let` can double them.
const MAX_COPIED_NODES: usize = 5_000_000;

/// Words that a reader would not take for variables. They are variables only if `vars` says so.
const NOT_VARIABLES: [&str; 22] = [
    "not", "implies", "if", "then", "for", "forall", "where", "when", "mod", "sin", "cos", "tan",
    "exp", "log", "ln", "sqrt", "cbrt", "abs", "min", "max", "pi", "π",
];

const FUNCTIONS: [&str; 8] = ["sqrt", "cbrt", "abs", "min", "max", "sum", "prod", "mod"];

/// Returns the remainder of the first of `arguments` by the second, if those are integers and the
/// second is positive.
fn compute_remainder(arguments: &[Expression]) -> Option<Rational> {
    let evaluate =
        |argument: &Expression| argument.evaluate_constant().filter(Rational::is_integer);
    let (dividend, divisor) = arguments.iter().map(evaluate).collect_tuple()?;
    let (dividend, divisor) = (dividend?, divisor.filter(Signed::is_positive)?);
    Some(&dividend - (&dividend / &divisor).floor() * divisor)
}

impl Parser<'_> {
    /// Returns a node of the tree, unless it is past a limit. Its text begins at the token `start`.
    fn build_node(
        &self,
        start: usize,
        operation: Operation,
        operands: Vec<Expression>,
    ) -> Result<Expression> {
        let node = Expression::new(operation, operands);
        let cause = match () {
            () if node.depth > MAX_DEPTH => {
                format!("operations are nested past the limit of {MAX_DEPTH}")
            }
            () if node.max_degree > MAX_DEGREE || node.max_bits > MAX_BITS => {
                format!(
                    "this is past the limit of degree {MAX_DEGREE}, or of {MAX_BITS} bits in a coefficient"
                )
            }
            () => return Ok(node),
        };
        Err(self.build_limit_error(start, &cause))
    }

    /// Returns the sum or the product of `operands`, or the only one.
    fn join_operands(
        &self,
        start: usize,
        operation: Operation,
        mut operands: Vec<Expression>,
    ) -> Result<Expression> {
        if operands.len() == 1 {
            Ok(operands.remove(0))
        } else {
            self.build_node(start, operation, operands)
        }
    }

    /// Fails if `base` is a number that has no power of this `exponent`.
    fn check_domain(&self, start: usize, base: &Expression, exponent: &Rational) -> Result<()> {
        match base.evaluate_constant() {
            Some(value) if value.is_zero() && exponent.is_negative() => {
                Err(self.build_error_at(start, "this divides by zero"))
            }
            Some(value) if value.is_negative() && !exponent.denom().bit(0) => {
                Err(self.build_error_at(start, "this is an even root of a negative number"))
            }
            _ => Ok(()),
        }
    }

    fn build_power(
        &self,
        start: usize,
        base: Expression,
        exponent: Rational,
    ) -> Result<Expression> {
        self.check_domain(start, &base, &exponent)?;
        self.build_node(start, Operation::Power(exponent), vec![base])
    }

    /// Parses the arguments of the function `name`, from their bracket on.
    fn parse_call(&mut self, start: usize, name: &str) -> Result<Expression> {
        self.cursor += 1;
        let is_empty = *self.peek(0) == Kind::Sign(")");
        let mut arguments = if is_empty { Vec::new() } else { self.parse_list(Self::parse_sum)? };
        self.expect_closing_bracket()?;
        // With one argument, min(f) and sum(f) would suggest an operation over all points or indices.
        if arguments.len() == 1 && ["sum", "prod", "min", "max"].contains(&name) {
            let cause = format!(
                "{name} takes two or more arguments, or a range as in {name}(i in 1..n, x[i])"
            );
            let is_repeated = self.get_token(self.cursor - 1).text == INSTANCE_SEPARATOR;
            return arguments
                .pop()
                .filter(|_| is_repeated)
                .ok_or_else(|| self.build_error_at(start, &cause));
        }
        match (name, arguments.len()) {
            ("sqrt", 1) => self.build_power(start, arguments.remove(0), whole(2).recip()),
            ("cbrt", 1) => self.build_power(start, arguments.remove(0), whole(3).recip()),
            ("abs", 1) => self.build_node(start, Operation::Abs, arguments),
            ("sum", 0) => Ok(Expression::from_number(whole(0))),
            ("prod", 0) => Ok(Expression::from_number(whole(1))),
            ("sum", _) => self.join_operands(start, Operation::Sum, arguments),
            ("prod", _) => self.join_operands(start, Operation::Product, arguments),
            ("mod", _) => {
                compute_remainder(&arguments).map(Expression::from_number).ok_or_else(|| {
                    self.build_error_at(
                        start,
                        "mod takes two integers, of which the second is positive",
                    )
                })
            }
            ("min", 2..) => self.build_node(start, Operation::Min, arguments),
            ("max", 2..) => self.build_node(start, Operation::Max, arguments),
            ("min" | "max", _) => {
                Err(self.build_error_at(start, &format!("{name} takes two or more arguments")))
            }
            _ => Err(self.build_error_at(start, &format!("{name} takes one argument"))),
        }
    }

    /// Multiplies out `expression`, whose text begins at the token `start`.
    pub fn expand_polynomial(&self, start: usize, expression: Expression) -> Result<Polynomial> {
        let lowered = (!expression.has_label())
            .then(|| lower_polynomials(self.scope.variables.len(), &[expression]));
        let polynomial = lowered.transpose()?.flatten().and_then(|mut list| list.pop());
        polynomial.ok_or_else(|| {
            self.build_error_at(
                start,
                "this must be a polynomial, with no quotient, root or absolute value",
            )
        })
    }

    /// Parses the name of a variable that is no coefficient of an unknown.
    pub fn parse_variable(&mut self) -> Result<usize> {
        let start = self.cursor;
        match self.parse_name()?.operation {
            Operation::Variable(index) if !self.scope.coefficients.contains(&index) => Ok(index),
            _ => Err(self.build_error_at(start, "expected a variable")),
        }
    }

    /// Parses `(polynomial, variable, …)`, which is differentiated in each variable in turn.
    fn parse_derivative(&mut self, start: usize) -> Result<Expression> {
        self.cursor += 1;
        let operand = self.parse_sum()?;
        let mut polynomial = self.expand_polynomial(start, operand)?;
        if *self.peek(0) != Kind::Sign(",") {
            return Err(self.build_error("expected a comma and a variable"));
        }
        while self.accept_sign(",") {
            polynomial = differentiate(&polynomial, self.parse_variable()?);
        }
        self.expect_closing_bracket()?;
        Ok(Expression::from_polynomial(&polynomial))
    }

    /// Parses a variable, a label or a call.
    fn parse_name(&mut self) -> Result<Expression> {
        let start = self.cursor;
        let name = self
            .accept_name()
            .ok_or_else(|| self.build_error("expected a number, a variable or a bracket"))?;
        if let Some(definition) = self.scope.definitions.get(&name) {
            if *self.peek(0) == Kind::Sign("(") {
                return Err(self.build_error_at(
                    start,
                    &format!("{name}(…) may be a product or a substitution; write * for a product"),
                ));
            }
            self.copied_node_count += definition.node_count;
            if self.copied_node_count > MAX_COPIED_NODES {
                let cause = format!(
                    "the definitions expand past the limit of {MAX_COPIED_NODES} operations"
                );
                return Err(self.build_limit_error(start, &cause));
            }
            return Ok(definition.clone());
        }
        if !self.scope.indices.contains_key(&name) {
            let label = self.scope.labels.iter().position(|label| *label == name);
            let lower_case = name.to_lowercase();
            let is_call = *self.peek(0) == Kind::Sign("(");
            let cause = match label {
                Some(label) if self.allows_labels => {
                    return Ok(Expression::new(Operation::Label(label), Vec::new()));
                }
                _ if is_call && FUNCTIONS.contains(&lower_case.as_str()) => {
                    return self.parse_call(start, &lower_case);
                }
                _ if is_call && lower_case == "diff" => return self.parse_derivative(start),
                _ if is_call => Some(format!(
                    "{name}(…) may be a function, and the language has only sqrt, cbrt, abs, min, max, sum, prod, mod and diff; write * for a product, or give the value a name and assume what defines it"
                )),
                _ if NOT_VARIABLES.contains(&lower_case.as_str()) => Some(format!(
                    "`{name}` is not part of the language as it stands here; docs/prove.md lists what is"
                )),
                _ if let Some(list) = self
                    .scope
                    .lists
                    .iter()
                    .filter(|list| {
                        name.strip_prefix(*list)
                            .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
                    })
                    .max() =>
                {
                    Some(format!(
                        "{name} is no entry of the list {list}, whose indices count from 1"
                    ))
                }
                _ if self.scope.is_declared || label.is_some() => Some(format!(
                    "{name} is not one of the variables: {}",
                    self.scope
                        .variables
                        .iter()
                        .enumerate()
                        .filter(|(index, _)| !self.scope.coefficients.contains(index))
                        .map(|item| item.1)
                        .join(" ")
                )),
                _ => None,
            };
            cause.map_or(Ok(()), |cause| Err(self.build_error_at(start, &cause)))?;
            self.scope.unlisted.push((name.clone(), start));
        }
        Ok(Expression::new(Operation::Variable(self.declare_variable(start, name)?), Vec::new()))
    }

    pub fn parse_atom(&mut self) -> Result<Expression> {
        let start = self.cursor;
        if let Kind::Number(value) = self.peek(0).clone() {
            self.cursor += 1;
            return Ok(Expression::from_number(value));
        }
        if self.accept_sign("(") {
            return self
                .parse_sum()
                .and_then(|inner| self.expect_closing_bracket().map(|()| inner));
        }
        if !self.accept_sign("√") {
            return self.parse_name();
        }
        let is_bracketed = *self.peek(0) == Kind::Sign("(");
        let base = self.parse_nested(Self::parse_atom)?;
        if !is_bracketed && (self.is_juxtaposed() || matches!(self.peek(0), Kind::Sign("^" | "/")))
        {
            return Err(self.build_error("this may be under the root or beside it; write sqrt(…)"));
        }
        self.build_power(start, base, whole(2).recip())
    }

    /// Returns the second `^` of a power a^b^c whose exponent has just been parsed from `start`,
    /// unless it is a^2^2.
    fn find_second_caret(&self, start: usize) -> Option<usize> {
        let kinds = self.tokens[start..self.cursor].iter().map(|token| &token.kind);
        let two = Kind::Number(whole(2));
        let mut depth = 0;
        let mut is_outer_power = |kind: &Kind| {
            depth += i32::from(*kind == Kind::Sign("(")) - i32::from(*kind == Kind::Sign(")"));
            depth == 0 && *kind == Kind::Sign("^")
        };
        let offset = kinds.clone().position(&mut is_outer_power)?;
        kinds.ne([&two, &Kind::Sign("^"), &two]).then_some(start + offset)
    }

    fn parse_power(&mut self) -> Result<Expression> {
        let start = self.cursor;
        let base = self.parse_atom()?;
        if !self.accept_sign("^") {
            return Ok(base);
        }
        let exponent_start = self.cursor;
        let exponent = self.parse_factor()?.evaluate_constant();
        let exponent = exponent
            .ok_or_else(|| self.build_error_at(exponent_start, "an exponent must be a number"))?;
        if *exponent.denom() > MAX_DEGREE.into() {
            return Err(self.build_limit_error(
                exponent_start,
                &format!("this root is past the limit of degree {MAX_DEGREE}"),
            ));
        }
        let power = self.build_power(start, base, exponent)?;
        match self.find_second_caret(exponent_start) {
            Some(caret) => {
                Err(self
                    .build_error_at(caret, "this may be (a^b)^c or a^(b^c); write the brackets"))
            }
            None => Ok(power),
        }
    }

    fn parse_factor(&mut self) -> Result<Expression> {
        let start = self.cursor;
        self.parse_nested(|parser| {
            if parser.accept_sign("-") {
                parser.parse_factor().and_then(|operand| {
                    parser.build_node(start, Operation::Negative, vec![operand])
                })
            } else if parser.accept_sign("+") {
                parser.parse_factor()
            } else {
                parser.parse_power()
            }
        })
    }

    /// Whether a factor follows with no sign before it, as in 2x or (a + b)(a − b). Two names in a
    /// row are an error.
    fn is_juxtaposed(&self) -> bool {
        let is_after_name = matches!(self.get_token(self.cursor - 1).kind, Kind::Name(_));
        matches!(self.peek(0), Kind::Sign("(" | "√"))
            || (matches!(self.peek(0), Kind::Name(_))
                && self.peek_keyword().is_none()
                && !is_after_name)
    }

    fn parse_term(&mut self) -> Result<Expression> {
        let start = self.cursor;
        let mut factors = vec![self.parse_factor()?];
        loop {
            if self.accept_sign("*") || self.is_juxtaposed() {
                factors.push(self.parse_factor()?);
                continue;
            }
            let product = self.join_operands(start, Operation::Product, factors)?;
            if !self.accept_sign("/") {
                return Ok(product);
            }
            let divisor_start = self.cursor;
            let divisor = self.parse_factor()?;
            self.check_domain(divisor_start, &divisor, &whole(-1))?;
            if self.is_juxtaposed() {
                return Err(self.build_error(
                    "this may multiply or be part of the divisor; write * before it",
                ));
            }
            factors = vec![self.build_node(start, Operation::Quotient, vec![product, divisor])?];
        }
    }

    pub fn parse_sum(&mut self) -> Result<Expression> {
        let start = self.cursor;
        let mut terms = vec![self.parse_term()?];
        while matches!(self.peek(0), Kind::Sign("+" | "-")) {
            terms.push(self.parse_term()?);
        }
        self.join_operands(start, Operation::Sum, terms)
    }
}
