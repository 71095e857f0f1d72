//! Statements and their authors' proofs, as typed trees.

use crate::error::Location;
use crate::model::{Monomial, Polynomial, Rational, whole};
use num_traits::{One, Signed, Zero};
use soscert_verifier::format::Sign;

/// An expression, with bounds on its size that are known without multiplying it out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub operation: Operation,
    pub operands: Vec<Expression>,
    /// The height of the tree.
    pub(super) depth: usize,
    /// A bound on its degree, in which a quotient, a root or an absolute value counts as a
    /// variable.
    pub(super) max_degree: usize,
    /// About the bits of its longest coefficient.
    pub(super) max_bits: u64,
    /// The number of its nodes.
    pub(super) node_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Number(Rational),
    Variable(usize),
    /// In a proof, the hypothesis or the step with this index. The steps are counted on from the
    /// hypotheses.
    Label(usize),
    Sum,
    Product,
    Negative,
    Quotient,
    /// The power m/k, which is the m-th power of the real k-th root.
    Power(Rational),
    Abs,
    Min,
    Max,
}

impl Expression {
    pub fn new(operation: Operation, operands: Vec<Self>) -> Self {
        let degrees = operands.iter().map(|operand| operand.max_degree);
        let bits = operands.iter().map(|operand| operand.max_bits);
        let (max_degree, max_bits) = match &operation {
            Operation::Number(value) => (0, value.numer().bits().max(value.denom().bits())),
            Operation::Variable(_) | Operation::Label(_) => (1, 0),
            Operation::Sum | Operation::Negative => {
                (degrees.max().unwrap_or(0), bits.max().unwrap_or(0))
            }
            Operation::Product | Operation::Quotient => {
                (degrees.fold(0, usize::saturating_add), bits.fold(0, u64::saturating_add))
            }
            Operation::Power(exponent) => {
                let count = usize::try_from(exponent.numer().magnitude()).unwrap_or(usize::MAX);
                let base_degree = degrees.sum::<usize>();
                let base_degree = if exponent.is_integer() && !exponent.is_negative() {
                    base_degree
                } else {
                    base_degree.min(1)
                };
                (
                    base_degree.saturating_mul(count),
                    bits.sum::<u64>().max(1).saturating_mul(count as u64),
                )
            }
            Operation::Abs | Operation::Min | Operation::Max => {
                (degrees.max().unwrap_or(0).min(1), 0)
            }
        };
        // A divisor is one variable, whatever its degree.
        let max_degree = match (&operation, &operands[..]) {
            (Operation::Quotient, [dividend, divisor]) => {
                dividend.max_degree.saturating_add(divisor.max_degree.min(1))
            }
            _ => max_degree,
        };
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        let node_count = 1 + operands.iter().map(|operand| operand.node_count).sum::<usize>();
        Self { operation, operands, depth, max_degree, max_bits, node_count }
    }

    /// Returns the sum of the terms of `polynomial`.
    pub fn from_polynomial(polynomial: &Polynomial) -> Self {
        let convert_term = |(monomial, coefficient): (&Monomial, Rational)| {
            let convert_power = |(variable, power): (usize, usize)| {
                let base = Self::new(Operation::Variable(variable), Vec::new());
                if power == 1 {
                    base
                } else {
                    Self::new(Operation::Power(whole(power)), vec![base])
                }
            };
            let factors = [Self::from_number(coefficient)]
                .into_iter()
                .chain(monomial.powers().map(convert_power));
            Self::new(Operation::Product, factors.collect())
        };
        match polynomial.degree() {
            0 => Self::from_number(polynomial.coefficient(&Monomial::default())),
            _ => Self::new(Operation::Sum, polynomial.terms().rev().map(convert_term).collect()),
        }
    }

    pub fn from_number(value: Rational) -> Self {
        Self::new(Operation::Number(value), Vec::new())
    }

    /// Returns its value, if it is made of numbers by operations that keep them rational and
    /// defined.
    pub fn evaluate_constant(&self) -> Option<Rational> {
        let mut values = self.operands.iter().map(Self::evaluate_constant);
        match &self.operation {
            _ if self.max_degree > 0 => None,
            Operation::Number(value) => Some(value.clone()),
            Operation::Sum => values.sum(),
            Operation::Product => values.product(),
            Operation::Negative => Some(-values.next()??),
            Operation::Quotient => {
                Some(values.next()?? / values.next()?.filter(|divisor| !divisor.is_zero())?)
            }
            Operation::Power(exponent) if exponent.is_integer() => {
                let base =
                    values.next()?.filter(|base| !base.is_zero() || !exponent.is_negative())?;
                Some(base.pow(exponent.numer().try_into().ok()?))
            }
            _ => None,
        }
    }

    /// Returns it with `values` for its variables.
    pub fn substitute(&self, values: &[Self]) -> Self {
        match self.operation {
            Operation::Variable(variable) => values[variable].clone(),
            _ => Self::new(
                self.operation.clone(),
                self.operands.iter().map(|operand| operand.substitute(values)).collect(),
            ),
        }
    }

    /// Returns its variables from left to right, with their repeats.
    pub fn list_variables(&self) -> Vec<usize> {
        match self.operation {
            Operation::Variable(variable) => vec![variable],
            _ => self.operands.iter().flat_map(Self::list_variables).collect(),
        }
    }

    pub fn count_nodes(&self) -> usize {
        self.node_count
    }

    pub fn has_label(&self) -> bool {
        matches!(self.operation, Operation::Label(_)) || self.operands.iter().any(Self::has_label)
    }

    /// Whether it has no quotient, root or absolute value that the lowering may give a variable.
    pub fn is_polynomial(&self) -> bool {
        let is_ring_operation = match &self.operation {
            Operation::Quotient => self.operands[1].evaluate_constant().is_some(),
            Operation::Power(exponent) => exponent.is_integer() && !exponent.is_negative(),
            Operation::Abs | Operation::Min | Operation::Max => false,
            _ => true,
        };
        is_ring_operation && self.operands.iter().all(Self::is_polynomial)
    }

    /// Whether some operation in it is not defined everywhere.
    pub fn may_be_undefined(&self) -> bool {
        let is_partial = match &self.operation {
            Operation::Quotient => true,
            Operation::Power(exponent) => exponent.is_negative() || !exponent.denom().bit(0),
            _ => false,
        };
        (is_partial
            && self.operands.last().is_some_and(|operand| operand.evaluate_constant().is_none()))
            || self.operands.iter().any(Self::may_be_undefined)
    }

    /// Returns its terms, each with whether it is negated, through any nested sums and signs.
    pub fn list_terms(&self) -> Vec<(bool, &Self)> {
        let is_negative = self.operation == Operation::Negative;
        match self.operation {
            Operation::Sum | Operation::Negative => {
                let terms = self.operands.iter().flat_map(Self::list_terms);
                terms.map(|(is_negated, term)| (is_negated != is_negative, term)).collect()
            }
            _ => vec![(false, self)],
        }
    }

    /// Returns a number and factors, each with a whole exponent, whose product it is.
    pub fn list_factors(&self) -> (Rational, Vec<(&Self, usize)>) {
        let one = Rational::one();
        match (&self.operation, &self.operands[..]) {
            _ if let Some(value) = self.evaluate_constant() => (value, Vec::new()),
            (Operation::Product | Operation::Negative, operands) => {
                let sign = if self.operation == Operation::Negative { -one } else { one };
                operands.iter().map(Self::list_factors).fold(
                    (sign, Vec::new()),
                    |(number, mut factors), (other, more)| {
                        factors.extend(more);
                        (number * other, factors)
                    },
                )
            }
            (Operation::Quotient, [dividend, divisor])
                if let Some(value) =
                    divisor.evaluate_constant().filter(|value| !value.is_zero()) =>
            {
                let (number, factors) = dividend.list_factors();
                (number / value, factors)
            }
            (Operation::Power(exponent), [base])
                if exponent.is_integer()
                    && let Ok(count) = exponent.numer().try_into() =>
            {
                (one, vec![(base, count)])
            }
            _ => (one, vec![(self, 1)]),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub left: Expression,
    pub sign: Sign,
    pub right: Expression,
}

impl Comparison {
    /// Returns [`Self::build_difference`] as a reader would write it: one sum, with no term 0.
    pub fn format_difference(&self) -> Expression {
        let (greater, less, _) = self.sign.orient_sides(&self.left, &self.right);
        let is_zero = |side: &Expression| side.operation == Operation::Number(Rational::zero());
        let negative = Expression::new(Operation::Negative, vec![less.clone()]);
        match &greater.operation {
            _ if is_zero(less) => greater.clone(),
            _ if is_zero(greater) => negative,
            Operation::Sum => {
                Expression::new(Operation::Sum, [&greater.operands[..], &[negative]].concat())
            }
            _ => self.build_difference(),
        }
    }

    /// Returns the greater side less the smaller one, and for an equation the left less the right.
    pub fn build_difference(&self) -> Expression {
        let (greater, less, _) = self.sign.orient_sides(self.left.clone(), self.right.clone());
        Expression::new(
            Operation::Sum,
            vec![greater, Expression::new(Operation::Negative, vec![less])],
        )
    }
}

/// Comparisons of which at least one holds.
pub type Clause = Vec<Comparison>;

/// A clause that is to be proved.
#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    pub clause: Clause,
    /// A sum that equals the difference of its sides, if the author gives one.
    pub proof: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// Clauses that must all hold.
    Prove(Vec<Assertion>),
    Minimize(Expression),
    Maximize(Expression),
}

/// One more fact on the way to a goal.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub location: Location,
    pub kind: StepKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    Have(Assertion),
    /// The goal of the lemma with this index, with an argument for each of its variables.
    Use {
        lemma: usize,
        arguments: Vec<Expression>,
    },
}

/// A statement, and its author's steps towards it.
#[derive(Clone, Debug, PartialEq)]
pub struct Theorem {
    pub variables: Vec<String>,
    pub hypotheses: Vec<Clause>,
    /// The label of each hypothesis and then of each step, which may be empty.
    pub labels: Vec<String>,
    pub steps: Vec<Step>,
    pub goal: Goal,
    /// The location of the goal.
    pub location: Location,
}

/// Named lemmas, each of which may use those before it, and a final theorem.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub lemmas: Vec<(String, Theorem)>,
    pub theorem: Theorem,
}

/// A combination of the polynomials of `basis`, whose coefficients are the variables from `first`
/// on.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub name: String,
    pub basis: Vec<Polynomial>,
    pub first: usize,
}

/// What a constraint of a program requires.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Comparison(Box<Comparison>),
    /// The matrix with these rows is positive semidefinite.
    Semidefinite(Vec<Vec<Expression>>),
}

/// A constraint of a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    pub location: Location,
    pub hypotheses: Vec<Comparison>,
    pub condition: Condition,
}

/// A program with unknowns. Its `variables` include their coefficients.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProgramTree {
    pub variables: Vec<String>,
    pub unknowns: Vec<Unknown>,
    pub requirements: Vec<Requirement>,
    /// The objective, its location, and whether it is maximised.
    pub objective: Option<(Expression, Location, bool)>,
}
