//! The variables of a printed proof: its author's, the quotients and roots, and abbreviations.

use crate::exact::number::split_primitive_part;
use crate::model::{Monomial, Polynomial, Rational, scaled, whole};
use crate::report::names::choose_unused_prefix;
use crate::syntax::{Comparison, Expression, Operation};
use num_traits::{One, Signed};
use soscert_verifier::algebra::{self, Lowered};
use soscert_verifier::format::Fact;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone)]
pub enum Meaning {
    /// It is printed as its name.
    Free,
    /// It is printed as its name, which is introduced with this value.
    Named(Expression),
    /// It is printed as this expression.
    Inline(Expression),
    /// It is printed as a division by this expression.
    Reciprocal(Expression),
}

pub struct Symbols {
    pub names: Vec<String>,
    pub meanings: Vec<Meaning>,
    /// The number of the author's variables.
    user_count: usize,
    /// Whether it has no root, absolute value or slack variable, and every abbreviation is linear.
    pub is_linear: bool,
    /// How many names each letter has been given to.
    letter_counts: BTreeMap<char, usize>,
    abbreviations: HashMap<Polynomial, usize>,
}

pub fn build_variable(variable: usize) -> Expression {
    Expression::new(Operation::Variable(variable), Vec::new())
}

pub fn build_power(base: Expression, exponent: usize) -> Expression {
    if exponent == 1 {
        base
    } else {
        Expression::new(Operation::Power(whole(exponent)), vec![base])
    }
}

/// Returns a positive number, and `polynomial` times it, whose coefficients are coprime integers.
pub fn clear_coefficients(polynomial: &Polynomial) -> (Rational, Polynomial) {
    let coefficients: Vec<_> = polynomial.terms().map(|term| term.1).collect();
    let scale = if coefficients.is_empty() {
        whole(1)
    } else {
        split_primitive_part(&coefficients).1.abs().recip()
    };
    let cleared = scaled(polynomial, &scale);
    (scale, cleared)
}

/// Returns `operands` joined by `operation`, or the only one, or the number `empty`.
pub fn join_operands(operation: Operation, mut operands: Vec<Expression>, empty: u8) -> Expression {
    match operands.len() {
        0 => Expression::from_number(whole(empty)),
        1 => operands.remove(0),
        _ => Expression::new(operation, operands),
    }
}

/// Returns `coefficient` times the product of `above`, over that of `below`.
pub fn build_fraction(
    coefficient: &Rational,
    above: Vec<Expression>,
    below: Vec<Expression>,
) -> Expression {
    let multiply = |number: Rational, factors: Vec<Expression>| {
        let number = (!number.is_one()).then(|| Expression::from_number(number));
        join_operands(Operation::Product, number.into_iter().chain(factors).collect(), 1)
    };
    let magnitude = match below.is_empty() {
        true => multiply(coefficient.abs(), above),
        false => Expression::new(
            Operation::Quotient,
            vec![
                multiply(whole(coefficient.numer().abs()), above),
                multiply(whole(coefficient.denom().clone()), below),
            ],
        ),
    };
    if coefficient.is_negative() {
        Expression::new(Operation::Negative, vec![magnitude])
    } else {
        magnitude
    }
}

impl Symbols {
    pub fn from_names(names: Vec<String>) -> Self {
        let (user_count, letter_counts) = (names.len(), BTreeMap::new());
        Self {
            names,
            meanings: vec![Meaning::Free; user_count],
            user_count,
            is_linear: true,
            letter_counts,
            abbreviations: HashMap::new(),
        }
    }

    pub fn is_free(&self, variable: usize) -> bool {
        matches!(self.meanings[variable], Meaning::Free)
    }

    /// Returns `fact` with 0 on its right.
    pub fn convert_fact(&self, Fact { polynomial, relation }: &Fact) -> Comparison {
        let zero = Expression::new(Operation::Negative, vec![Expression::from_number(whole(0))]);
        let difference =
            Expression::new(Operation::Sum, vec![self.convert_polynomial(polynomial), zero]);
        Comparison::from_difference(difference, *relation)
    }

    /// Returns the symbols of `lowered`, whose first `user_count` variables are its author's.
    pub fn new(lowered: &Lowered, user_count: usize) -> Self {
        let mut symbols = Self::from_names(lowered.main.variables[..user_count].to_vec());
        let mut definitions = lowered.definitions.iter().peekable();
        for variable in user_count..lowered.main.variables.len() {
            let Some(definition) = definitions.next_if(|next| next.variable == variable) else {
                symbols.is_linear = false;
                symbols.add_symbol('s', Meaning::Free);
                continue;
            };
            let operand = symbols.convert_polynomial(&definition.operand);
            let (letter, meaning) = match definition.operation {
                algebra::Operation::Reciprocal => ('q', Meaning::Reciprocal(operand)),
                algebra::Operation::Abs => {
                    ('m', Meaning::Named(Expression::new(Operation::Abs, vec![operand])))
                }
                algebra::Operation::Root(index) => {
                    let root =
                        Expression::new(Operation::Power(whole(index).recip()), vec![operand]);
                    if definition.operand.degree() == 0 {
                        ('k', Meaning::Inline(root))
                    } else {
                        ('r', Meaning::Named(root))
                    }
                }
            };
            symbols.is_linear &= matches!(meaning, Meaning::Reciprocal(_));
            symbols.add_symbol(letter, meaning);
        }
        symbols
    }

    /// Adds a variable whose name is `letter` and a number, and returns its index.
    pub fn add_symbol(&mut self, letter: char, meaning: Meaning) -> usize {
        let count = self.letter_counts.entry(letter).or_default();
        *count += 1;
        self.names.push(format!(
            "{}{count}",
            choose_unused_prefix(letter, &self.names[..self.user_count])
        ));
        self.meanings.push(meaning);
        self.names.len() - 1
    }

    /// Returns a variable that stands for `value`, unless that has one term.
    pub fn abbreviate(&mut self, value: Polynomial) -> Polynomial {
        if value.monomials().len() <= 1 {
            return value;
        }
        self.is_linear &= value.degree() == 1;
        if !self.abbreviations.contains_key(&value) {
            let symbol = self.add_symbol('u', Meaning::Named(self.convert_polynomial(&value)));
            self.abbreviations.insert(value.clone(), symbol);
        }
        Polynomial::variable(self.abbreviations[&value])
    }

    /// Returns what is printed for `variable`, and whether that is a divisor.
    pub fn get_base(&self, variable: usize) -> (Expression, bool) {
        match &self.meanings[variable] {
            Meaning::Free | Meaning::Named(_) => (build_variable(variable), false),
            Meaning::Inline(value) => (value.clone(), false),
            Meaning::Reciprocal(divisor) => (divisor.clone(), true),
        }
    }

    /// Returns `polynomial` with the terms of each root collected.
    pub fn convert_polynomial(&self, polynomial: &Polynomial) -> Expression {
        let is_root = |&variable: &usize| matches!(&self.meanings[variable], Meaning::Named(value) if value.operation != Operation::Sum);
        let mut groups = BTreeMap::<Monomial, Vec<_>>::new();
        for (monomial, coefficient) in polynomial.terms() {
            let (roots, others): (Vec<usize>, Vec<_>) =
                monomial.variables().iter().partition(|k| is_root(k));
            groups
                .entry(Monomial::new(roots))
                .or_default()
                .push((Monomial::new(others), coefficient));
        }
        let mut terms = Vec::new();
        let mut rest = Vec::new();
        for (roots, group) in groups.into_iter().rev() {
            if roots.degree() == 0 || group.len() == 1 {
                rest.extend(group.into_iter().map(|(monomial, value)| (&monomial * &roots, value)));
            } else {
                let factors = [Polynomial::from_terms(group), roots.into()]
                    .map(|factor| join_operands(Operation::Sum, self.list_terms(&factor), 0));
                terms.push(Expression::new(Operation::Product, factors.into()));
            }
        }
        terms.extend(self.list_terms(&Polynomial::from_terms(rest)));
        join_operands(Operation::Sum, terms, 0)
    }

    /// Returns the terms of `polynomial` from the highest, with a positive one first if there is one.
    fn list_terms(&self, polynomial: &Polynomial) -> Vec<Expression> {
        let convert_term = |(monomial, coefficient): (&Monomial, Rational)| {
            let mut factors = [Vec::new(), Vec::new()];
            for (variable, exponent) in monomial.powers() {
                let (base, is_divisor) = self.get_base(variable);
                factors[usize::from(is_divisor)].push(build_power(base, exponent));
            }
            let [above, below] = factors;
            build_fraction(&coefficient, above, below)
        };
        let mut terms: Vec<_> = polynomial.terms().collect();
        terms.sort_by_key(|(monomial, _)| std::cmp::Reverse(monomial.degree()));
        let first_positive = terms.iter().position(|term| term.1.is_positive());
        first_positive.into_iter().for_each(|index| terms[..=index].rotate_right(1));
        terms.into_iter().map(convert_term).collect()
    }
}
