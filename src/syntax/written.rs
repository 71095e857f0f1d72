//! Between the trees and the certificate format, which lists the nodes of an expression in postfix
//! order.

use super::tree::{Assertion, Clause, Comparison, Expression, Goal, Operation, Theorem};
use crate::error::Location;
use crate::model::Polynomial;
use crate::{Error, Limits, Result};
use soscert_verifier::algebra::{Lowered, evaluate_postfix};
use soscert_verifier::format::{
    self, Fact, Node, Number, Operator, Relation, Sign, Written, WrittenGoal, WrittenTerm,
};
use soscert_verifier::{Budget, Failure};

/// Returns the error for a statement that the verifier's lowering does not accept.
fn convert_lowering_failure(failure: Failure) -> Error {
    match failure {
        Failure::Rejected { detail, .. } => Error::input(detail),
        other => Error::limit(format!("multiplying the statement out: {other}")),
    }
}

impl Expression {
    fn append_nodes(&self, nodes: &mut Vec<Node>) {
        self.operands.iter().for_each(|operand| operand.append_nodes(nodes));
        let count = self.operands.len();
        nodes.push(match &self.operation {
            Operation::Number(value) => Node::Number(Number(value.clone())),
            Operation::Variable(variable) => Node::Variable(*variable),
            // A label has no value, and no statement has this variable.
            Operation::Label(_) => Node::Variable(usize::MAX),
            Operation::Sum => Node::Sum(count),
            Operation::Product => Node::Product(count),
            Operation::Negative => Node::Apply(Operator::Negative),
            Operation::Quotient => Node::Apply(Operator::Quotient),
            Operation::Power(exponent) => Node::Power(Number(exponent.clone())),
            Operation::Abs => Node::Apply(Operator::Abs),
            Operation::Min => Node::Min(count),
            Operation::Max => Node::Max(count),
        });
    }

    pub fn to_nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.append_nodes(&mut nodes);
        nodes
    }

    pub fn to_term(&self, name: &str) -> WrittenTerm {
        WrittenTerm { name: name.into(), expression: self.to_nodes() }
    }

    pub fn from_nodes(nodes: &[Node]) -> Result<Self> {
        let convert = |node: &Node| match node {
            Node::Number(Number(value)) => Operation::Number(value.clone()),
            Node::Variable(variable) => Operation::Variable(*variable),
            Node::Sum(_) => Operation::Sum,
            Node::Product(_) => Operation::Product,
            Node::Min(_) => Operation::Min,
            Node::Max(_) => Operation::Max,
            Node::Power(Number(exponent)) => Operation::Power(exponent.clone()),
            Node::Apply(Operator::Negative) => Operation::Negative,
            Node::Apply(Operator::Quotient) => Operation::Quotient,
            Node::Apply(Operator::Abs) => Operation::Abs,
        };
        evaluate_postfix(nodes, |node, operands| Ok(Self::new(convert(node), operands)))
            .map_err(convert_lowering_failure)
    }
}

impl Comparison {
    pub fn from_written(
        format::Comparison { left, sign, right }: &format::Comparison,
    ) -> Result<Self> {
        Ok(Self {
            left: Expression::from_nodes(left)?,
            sign: *sign,
            right: Expression::from_nodes(right)?,
        })
    }

    /// Returns the comparison by which `difference` has this `relation` to 0. It has two sides if
    /// that is what [`Self::build_difference`] gives.
    pub fn from_difference(difference: Expression, relation: Relation) -> Self {
        let sign = match relation {
            Relation::AtLeast => Sign::AtLeast,
            Relation::Above => Sign::Above,
            Relation::Equal => Sign::Equal,
            Relation::Unequal => Sign::Unequal,
        };
        match (&difference.operation, &difference.operands[..]) {
            (Operation::Sum, [left, negative]) if negative.operation == Operation::Negative => {
                Self { left: left.clone(), sign, right: negative.operands[0].clone() }
            }
            _ => {
                Self { left: difference, sign, right: Expression::from_number(Default::default()) }
            }
        }
    }

    pub fn to_written(&self) -> format::Comparison {
        format::Comparison {
            left: self.left.to_nodes(),
            sign: self.sign,
            right: self.right.to_nodes(),
        }
    }
}

impl Theorem {
    /// Returns the theorem of a statement in the certificate format, which is how SymPy's
    /// expressions arrive.
    pub fn from_written(Written { variables, hypotheses, goal, .. }: &Written) -> Result<Self> {
        let convert_clause = |clause: &Vec<_>| {
            clause.iter().map(Comparison::from_written).collect::<Result<Clause>>()
        };
        Ok(Self {
            variables: variables.clone(),
            hypotheses: hypotheses.iter().map(convert_clause).collect::<Result<_>>()?,
            labels: vec![String::new(); hypotheses.len()],
            steps: Vec::new(),
            goal: match goal {
                WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => {
                    let build =
                        |clause| Ok(Assertion { clause: convert_clause(clause)?, proof: None });
                    Goal::Prove(goal.clauses().iter().map(build).collect::<Result<_>>()?)
                }
                WrittenGoal::Maximize(objective) => {
                    Goal::Maximize(Expression::from_nodes(objective)?)
                }
                WrittenGoal::Minimize(objective) => {
                    Goal::Minimize(Expression::from_nodes(objective)?)
                }
            },
            location: Location::from_name("the goal"),
        })
    }
}

/// Multiplies `written` out, by the verifier's own rule.
pub fn lower_statement(written: &Written) -> Result<Lowered> {
    Lowered::new(written, &Budget::new(Limits::default(), 0)).map_err(convert_lowering_failure)
}

/// Returns the polynomial of each of `expressions`. Its auxiliary variables are those of the
/// `context`, and then new ones.
pub fn lower_expressions(
    mut context: Written,
    expressions: &[Expression],
) -> Result<Vec<Polynomial>> {
    let terms = context.terms.get_or_insert_default();
    let first = terms.len();
    terms.extend(expressions.iter().map(|expression| expression.to_term("")));
    Ok(lower_statement(&context)?.terms.split_off(first))
}

/// Returns a statement in these `variables` that has no expression.
pub fn build_empty_context(variables: &[String]) -> Written {
    Written::new(variables.into(), Vec::new(), WrittenGoal::Prove(Vec::new()))
}

/// Returns the polynomial of each of `expressions`, in this many variables, unless one is none.
pub fn lower_polynomials(
    variable_count: usize,
    expressions: &[Expression],
) -> Result<Option<Vec<Polynomial>>> {
    let names: Vec<String> = (0..variable_count).map(|variable| format!("x{variable}")).collect();
    let polynomials = lower_expressions(build_empty_context(&names), expressions)?;
    let is_polynomial = |expression: &Expression| !expression.may_be_undefined();
    Ok(Some(polynomials).filter(|list| {
        expressions.iter().all(is_polynomial)
            && list.iter().all(|polynomial| polynomial.variable_count() <= variable_count)
    }))
}

/// Returns the fact of each of `comparisons`. Equal quotients and roots in them are one variable.
pub fn lower_comparisons<'a>(
    variables: &[String],
    comparisons: impl IntoIterator<Item = &'a Comparison>,
) -> Result<Vec<Fact>> {
    let split = |comparison: &Comparison| {
        (comparison.build_difference(), comparison.sign.orient_sides((), ()).2)
    };
    let (differences, relations): (Vec<_>, Vec<_>) = comparisons.into_iter().map(split).unzip();
    let polynomials = lower_expressions(build_empty_context(variables), &differences)?;
    Ok(polynomials
        .into_iter()
        .zip(relations)
        .map(|(polynomial, relation)| Fact::new(polynomial, relation))
        .collect())
}
