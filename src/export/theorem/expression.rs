//! An expression in two forms: its text, and the checker's tree, which evaluates to exactly that
//! term.

use super::assistant::{Assistant, BRANCHING};
use crate::model::Rational;
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::Signed;
use soscert_verifier::format::Sign;

/// The precedence of an expression's outermost operator.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

#[derive(Clone)]
pub struct Expression {
    assistant: Assistant,
    text: String,
    binding: Binding,
    pub tree: String,
    has_variable: bool,
    /// The operand, if this is a negation, so that a sum can subtract it.
    negated: Option<Box<Self>>,
}

/// A comparison, as text and as a tree.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FormattedComparison {
    pub text: String,
    pub tree: String,
}

impl Expression {
    fn new(
        assistant: Assistant,
        text: String,
        binding: Binding,
        tree: String,
        has_variable: bool,
    ) -> Self {
        Self { assistant, text, binding, tree, has_variable, negated: None }
    }

    pub fn from_variable(assistant: Assistant, number: usize, name: &str) -> Self {
        Self::new(
            assistant,
            name.into(),
            Binding::Atom,
            assistant.format_node("Var", &[&number]),
            true,
        )
    }

    pub fn from_number(assistant: Assistant, value: &Rational) -> Self {
        let format_integer = |value: &BigInt| {
            Self::new(
                assistant,
                value.to_string(),
                Binding::Atom,
                assistant.format_node("Num", &[value]),
                false,
            )
        };
        let numerator = format_integer(&value.numer().abs());
        let magnitude = if value.is_integer() {
            numerator
        } else {
            numerator.divide_by(&format_integer(value.denom()))
        };
        if value.is_negative() { magnitude.negate() } else { magnitude }
    }

    fn format_operand(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }

    fn apply_infix(
        &self,
        [symbol, name]: [&str; 2],
        [binding, right_binding]: [Binding; 2],
        other: &Self,
    ) -> Self {
        let text = format!(
            "{} {symbol} {}",
            self.format_operand(binding),
            other.format_operand(right_binding)
        );
        Self::new(
            self.assistant,
            text,
            binding,
            self.assistant.format_node(name, &[&self.tree, &other.tree]),
            self.has_variable || other.has_variable,
        )
    }

    pub fn subtract_term(&self, other: &Self) -> Self {
        self.apply_infix(["-", "Sub"], [Binding::Sum, Binding::Product], other)
    }

    fn add_term(&self, other: &Self) -> Self {
        let added = || self.apply_infix(["+", "Add"], [Binding::Sum, Binding::Product], other);
        other.negated.as_ref().map_or_else(added, |negated| self.subtract_term(negated))
    }

    fn multiply_by(&self, other: &Self) -> Self {
        let multiplied =
            || self.apply_infix(["*", "Mul"], [Binding::Product, Binding::Power], other);
        self.negated.as_ref().map_or_else(multiplied, |negated| negated.multiply_by(other).negate())
    }

    pub fn divide_by(&self, other: &Self) -> Self {
        self.apply_infix(["/", "Div"], [Binding::Product, Binding::Power], other)
    }

    /// The sum or the product of at least one expression. A long one is taken in groups.
    pub fn combine_operands(mut items: Vec<Self>, is_sum: bool) -> Self {
        let join = |left: Self, right: &Self| {
            if is_sum { left.add_term(right) } else { left.multiply_by(right) }
        };
        while items.len() > 1 {
            items = items
                .chunks(BRANCHING)
                .map(|group| group[1..].iter().fold(group[0].clone(), join))
                .collect();
        }
        items.remove(0)
    }

    pub fn negate(self) -> Self {
        // Coq would read -0 as the numeral 0.
        let text = format!(
            "-{}",
            if self.text == "0" { "(0)".into() } else { self.format_operand(Binding::Atom) }
        );
        let negation = Self::new(
            self.assistant,
            text,
            Binding::Sum,
            self.assistant.format_node("Neg", &[&self.tree]),
            self.has_variable,
        );
        Self { negated: Some(self.into()), ..negation }
    }

    /// Left to infer the exponent's type, Lean takes a negated power for an integer, and is slow on
    /// many powers.
    pub fn pow(&self, exponent: &BigInt) -> Self {
        let exponent_text =
            self.assistant.select(exponent.to_string(), format!("({exponent} : Nat)"));
        let text = format!("{} ^ {exponent_text}", self.format_operand(Binding::Atom));
        Self::new(
            self.assistant,
            text,
            Binding::Power,
            self.assistant.format_node("Pow", &[&self.tree, exponent]),
            self.has_variable,
        )
    }

    /// A function by its name in the text and its constructor, at one or two expressions.
    pub fn apply_function([function, constructor]: [&str; 2], arguments: &[&Self]) -> Self {
        let text = format!(
            "{function} {}",
            arguments.iter().map(|argument| argument.format_operand(Binding::Atom)).format(" ")
        );
        let assistant = arguments[0].assistant;
        let trees = arguments.iter().map(|argument| &argument.tree).join(" ");
        Self::new(
            assistant,
            text,
            Binding::Power,
            assistant.format_node(constructor, &[&trees]),
            arguments.iter().any(|argument| argument.has_variable),
        )
    }

    pub fn compare(&self, sign: Sign, other: &Self) -> FormattedComparison {
        let (name, coq, lean) = match sign {
            Sign::AtLeast => ("AtLeast", ">=", "≥"),
            Sign::Above => ("Above", ">", ">"),
            Sign::AtMost => ("AtMost", "<=", "≤"),
            Sign::Below => ("Below", "<", "<"),
            Sign::Equal => ("Equal", "=", "="),
            Sign::Unequal => ("Unequal", "<>", "≠"),
        };
        // With no variable on either side, Lean would compare natural numbers.
        let is_typed = self.assistant == Assistant::Coq || self.has_variable || other.has_variable;
        let left = if is_typed { self.text.clone() } else { format!("({} : R)", self.text) };
        FormattedComparison {
            text: format!("{left} {} {}", self.assistant.select(coq, lean), other.text),
            tree: self.assistant.format_node(
                "C",
                &[&self.tree, &self.assistant.format_node(name, &[]), &other.tree],
            ),
        }
    }
}
