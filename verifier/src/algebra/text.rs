//! Written statements as text, with the brackets that their meaning needs.

use super::fact::escape_homoglyphs;
use super::lowering::evaluate_postfix;
use crate::format::{Comparison, Node, Number, Operator, Written};
use num_traits::Signed;

/// The operator precedence of a fragment of text, lowest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Sum,
    Negative,
    Product,
    Power,
    Atom,
}

type Fragment = (String, Precedence);

fn parenthesise((text, precedence): &Fragment, min_precedence: Precedence) -> String {
    if *precedence < min_precedence { format!("({text})") } else { text.clone() }
}

fn format_number(Number(value): &Number) -> Fragment {
    let precedence = if value.is_integer() { Precedence::Atom } else { Precedence::Product };
    (value.to_string(), if value.is_negative() { Precedence::Negative } else { precedence })
}

impl Written {
    /// An expression, written with the statement's names.
    pub fn format_expression(&self, nodes: &[Node]) -> String {
        let format_node = |node: &Node, operands: Vec<Fragment>| {
            // The first operand may have a lower precedence than the others, since operators are
            // left-associative.
            let joined = |separator: &str, first: Precedence, others: Precedence| {
                let texts = operands
                    .iter()
                    .enumerate()
                    .map(|(k, operand)| parenthesise(operand, if k == 0 { first } else { others }));
                texts.collect::<Vec<_>>().join(separator)
            };
            let call = |name: &str| {
                (
                    format!("{name}({})", joined(", ", Precedence::Sum, Precedence::Sum)),
                    Precedence::Atom,
                )
            };
            let term = |(k, operand): (usize, &Fragment)| match (
                k,
                operand.1,
                operand.0.strip_prefix('-'),
            ) {
                (0, ..) => operand.0.clone(),
                (_, Precedence::Negative, Some(rest)) => format!(" - {rest}"),
                _ => format!(" + {}", parenthesise(operand, Precedence::Product)),
            };
            let product_precedence =
                if operands.first().is_some_and(|first| first.1 == Precedence::Negative) {
                    Precedence::Negative
                } else {
                    Precedence::Product
                };
            Ok(match node {
                Node::Number(value) => format_number(value),
                Node::Variable(variable) => (
                    self.variables
                        .get(*variable)
                        .map_or("?".into(), |name| escape_homoglyphs(name)),
                    Precedence::Atom,
                ),
                Node::Sum(_) => (operands.iter().enumerate().map(term).collect(), Precedence::Sum),
                Node::Product(_) => {
                    (joined("*", Precedence::Negative, Precedence::Power), product_precedence)
                }
                Node::Apply(Operator::Quotient) => {
                    (joined("/", Precedence::Negative, Precedence::Power), product_precedence)
                }
                Node::Apply(Operator::Negative) => (
                    format!("-{}", joined("", Precedence::Product, Precedence::Product)),
                    Precedence::Negative,
                ),
                Node::Apply(Operator::Abs) => call("abs"),
                Node::Min(_) => call("min"),
                Node::Max(_) => call("max"),
                Node::Power(exponent) if format_number(exponent).0 == "1/2" => call("sqrt"),
                Node::Power(exponent) => {
                    let (base, exponent) =
                        (joined("", Precedence::Atom, Precedence::Atom), format_number(exponent));
                    // `x^1/2` would look like a root.
                    let exponent = if exponent.0 == "1" {
                        "(1)".into()
                    } else {
                        parenthesise(&exponent, Precedence::Atom)
                    };
                    (format!("{base}^{exponent}"), Precedence::Power)
                }
            })
        };
        evaluate_postfix(nodes, format_node).map_or("?".into(), |(text, _)| text)
    }

    /// A hypothesis or a goal.
    pub fn format_clause(&self, list: &[Comparison]) -> String {
        let text = |Comparison { left, sign, right }: &Comparison| {
            format!("{} {sign} {}", self.format_expression(left), self.format_expression(right))
        };
        if list.is_empty() {
            "false".into()
        } else {
            list.iter().map(text).collect::<Vec<_>>().join(" or ")
        }
    }
}
