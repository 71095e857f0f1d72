//! Sums of terms as expressions whose sign can be seen, with common factors taken out.

use super::chain::Chain;
use super::graph::{Factor, Graph, NodeId, Substitution, Term, Weight, substitute};
use super::symbols::{
    Meaning, Symbols, build_fraction, build_power, build_variable, clear_coefficients,
    join_operands,
};
use crate::exact::number::split_primitive_part;
use crate::model::factors::{divide_exactly, to_primitive};
use crate::model::{Monomial, Polynomial, Rational, decompose_gram, list_variables, whole};
use crate::syntax::{Expression, Operation};
use itertools::Itertools;
use num_traits::{One, Signed};
use soscert_verifier::format::Gram;
use std::collections::HashMap;

/// Up to this side a Gram matrix is written as squares. Beyond it their coefficients grow too long.
const MAX_SQUARES_SIDE: usize = 10;
/// A sum is multiplied through by its denominators if no coefficient then has more bits.
const MAX_CLEARED_BITS: u64 = 14;
/// Common factors are sought among at most this many terms, since that takes quadratic time.
const MAX_FACTORED_TERMS: usize = 400;

/// The only multiplier of an equation in an identity is left to the reader if it has more terms.
const MAX_MULTIPLIER_TERMS: usize = 12;

/// A power of an expression, which is taken out of a sum only as a whole.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Unit {
    base: Expression,
    exponent: usize,
}

/// A number times units, over units.
#[derive(Clone)]
pub struct Value {
    coefficient: Rational,
    above: Vec<Unit>,
    below: Vec<Unit>,
}

/// Removes one `unit` from `units`, and returns whether there was one.
fn remove_unit(units: &mut Vec<Unit>, unit: &Unit) -> bool {
    units.iter().position(|other| other == unit).map(|index| units.remove(index)).is_some()
}

impl Value {
    fn from_number(coefficient: Rational) -> Self {
        Self { coefficient, above: Vec::new(), below: Vec::new() }
    }

    fn from_power(base: Expression, exponent: usize) -> Self {
        Self { above: vec![Unit { base, exponent }], ..Self::from_number(whole(1)) }
    }

    fn multiply(mut self, other: Self) -> Self {
        self.coefficient *= other.coefficient;
        self.above.extend(other.above);
        self.below.extend(other.below);
        self.below.retain(|unit| !remove_unit(&mut self.above, unit));
        self
    }

    fn invert(self) -> Self {
        Self { coefficient: self.coefficient.recip(), above: self.below, below: self.above }
    }

    /// Returns the power of `polynomial`, with its number and its common monomial taken out.
    fn from_polynomial(polynomial: &Polynomial, exponent: usize, symbols: &Symbols) -> Self {
        let Some(first) = polynomial.monomials().next() else { return Self::from_number(whole(0)) };
        let count = |monomial: &Monomial, variable| {
            monomial.variables().iter().filter(|&&k| k == variable).count()
        };
        let lowest = |(variable, _)| {
            vec![variable; polynomial.monomials().map(|m| count(m, variable)).min().unwrap_or(0)]
        };
        let common = Monomial::new(first.powers().flat_map(lowest));
        let rest = divide_exactly(polynomial, &common.clone().into())
            .unwrap_or_else(|| polynomial.clone());
        let primitive = to_primitive(&rest);
        let ratio = divide_exactly(&rest, &primitive)
            .map_or(whole(1), |ratio| ratio.coefficient(&Monomial::default()));
        let convert_variable = |&variable: &usize| match symbols.get_base(variable) {
            (base, true) => Self::from_power(base, exponent).invert(),
            (base, false) => Self::from_power(base, exponent),
        };
        let sum = (primitive.degree() > 0)
            .then(|| Self::from_power(symbols.convert_polynomial(&primitive), exponent));
        let factors = common.variables().iter().map(convert_variable).chain(sum);
        factors.fold(Self::from_number(ratio.pow(exponent as i32)), Self::multiply)
    }

    /// Returns the polynomial of a fact as one unit, whose sign is then the fact's, times a positive
    /// number.
    fn from_fact(polynomial: &Polynomial, exponent: usize, symbols: &Symbols) -> Self {
        if polynomial.degree() == 0 {
            return Self::from_polynomial(polynomial, exponent, symbols);
        }
        let (scale, scaled) = clear_coefficients(polynomial);
        let unit = Self::from_power(symbols.convert_polynomial(&scaled), exponent);
        Self { coefficient: scale.recip().pow(exponent as i32), ..unit }
    }

    pub fn into_expression(self) -> Expression {
        let merge = |units: Vec<Unit>| {
            let mut merged: Vec<Unit> = Vec::new();
            for unit in units {
                match merged.iter_mut().find(|other| other.base == unit.base) {
                    Some(other) => other.exponent += unit.exponent,
                    None => merged.push(unit),
                }
            }
            let get_variable = |unit: &Unit| {
                if let Operation::Variable(k) = unit.base.operation { k } else { usize::MAX }
            };
            merged.sort_by_cached_key(|unit| {
                (
                    unit.base.operands.len() > 1,
                    get_variable(unit),
                    unit.exponent,
                    unit.base.list_variables(),
                )
            });
            merged.into_iter().map(|unit| build_power(unit.base, unit.exponent)).collect()
        };
        build_fraction(&self.coefficient, merge(self.above), merge(self.below))
    }

    /// Returns the unit whose extraction from `terms` saves the most writing, if one saves any.
    fn find_common_unit(terms: &[Self]) -> Option<Unit> {
        let units = terms.iter().flat_map(|term| term.above.iter().unique()).collect_vec();
        let counts: HashMap<_, _> = units.iter().counts();
        let measure_saving = |unit: &&Unit| {
            let length = unit.base.count_nodes() + unit.exponent - 1;
            if counts[unit] == terms.len() { usize::MAX } else { (counts[unit] - 1) * length }
        };
        let best = units.iter().copied().rev().max_by_key(measure_saving)?;
        (measure_saving(&best) > 1 && terms.len() <= MAX_FACTORED_TERMS).then(|| best.clone())
    }

    /// Returns the sum of `terms`, with their common factors taken out.
    fn sum(mut terms: Vec<Self>) -> Self {
        terms.retain(|term| term.coefficient != whole(0));
        let mut groups = Vec::new();
        while terms.len() > 1
            && let Some(unit) = Self::find_common_unit(&terms)
        {
            let mut group =
                terms.extract_if(.., |term| remove_unit(&mut term.above, &unit)).collect_vec();
            let common = Self { above: vec![unit], ..Self::from_number(whole(1)) };
            groups.push(Self::sum(std::mem::take(&mut group)).multiply(common));
        }
        groups.append(&mut terms);
        if groups.len() <= 1 {
            return groups.pop().unwrap_or(Self::from_number(whole(0)));
        }
        let (integers, content) =
            split_primitive_part(&groups.iter().map(|term| term.coefficient.clone()).collect_vec());
        let is_short = integers.iter().all(|integer| integer.bits() <= MAX_CLEARED_BITS);
        let is_bare_sum = |term: &&Self| {
            term.below.is_empty()
                && matches!(&term.above[..], [Unit { base, exponent: 1 }] if base.operation == Operation::Sum)
        };
        let bare_sum = groups.iter().find(is_bare_sum).filter(|term| term.coefficient.is_one());
        let content = if is_short && bare_sum.is_none() { content.abs() } else { Rational::one() };
        let convert = |term: Self| {
            Self { coefficient: term.coefficient / &content, ..term }.into_expression()
        };
        let sum = join_operands(Operation::Sum, groups.into_iter().map(convert).collect(), 0);
        Self { coefficient: content, ..Self::from_power(sum, 1) }
    }
}

/// A Gram matrix that is printed as a matrix, the symbol of its form, and its basis.
pub type NamedGram<'a> = (usize, &'a Gram, Vec<Expression>);

/// Converts the terms of one graph.
pub struct Converter<'g, 'a> {
    pub graph: &'g mut Graph<'a>,
    pub matrices: Vec<NamedGram<'a>>,
    /// The symbol that stands for the long multiplier of an equation, if the display has one.
    pub quotient: Option<usize>,
}

impl<'a> Converter<'_, 'a> {
    fn convert_squares(&mut self, gram: &'a Gram, values: &Substitution) -> Vec<Value> {
        let symbols = &mut self.graph.symbols;
        if gram.basis.len() > MAX_SQUARES_SIDE {
            let basis = gram
                .basis
                .iter()
                .map(|element| symbols.convert_polynomial(&substitute(element, values)))
                .collect();
            let symbol = symbols.add_symbol('S', Meaning::Free);
            self.matrices.push((symbol, gram, basis));
            return vec![Value::from_power(build_variable(symbol), 1)];
        }
        let convert = |(weight, root): (Rational, Polynomial)| {
            Value::from_number(weight).multiply(Value::from_polynomial(
                &substitute(&root, values),
                2,
                symbols,
            ))
        };
        decompose_gram(gram).into_iter().map(convert).collect()
    }

    fn convert_factor(&self, &Factor { node, ref polynomial, exponent }: &Factor) -> Value {
        let node = &self.graph.nodes[node];
        let converted = Value::from_fact(polynomial, exponent, &self.graph.symbols);
        let is_as_written =
            **polynomial == node.fact.polynomial && polynomial.monomials().len() > 1;
        match node.written.as_ref().filter(|_| is_as_written) {
            Some((_, comparison)) => Value::from_power(comparison.format_difference(), exponent),
            None => converted,
        }
    }

    /// Returns each term multiplied out into squares, with a given value for one fact.
    fn list_values(
        &mut self,
        terms: &[Term<'a>],
        replaced: Option<(NodeId, &Value)>,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        for Term { weight, factors } in terms {
            let convert = |factor: &Factor| match replaced {
                Some((id, value)) if id == factor.node && factor.exponent == 1 => value.clone(),
                _ => self.convert_factor(factor),
            };
            let product =
                factors.iter().map(convert).fold(Value::from_number(whole(1)), Value::multiply);
            let weights = match weight {
                Weight::Number(number) => vec![Value::from_number(number.clone())],
                Weight::Squares(gram, substitution) => self.convert_squares(gram, substitution),
                Weight::Multiple(_) if let Some(symbol) = self.quotient => {
                    vec![Value::from_power(build_variable(symbol), 1)]
                }
                Weight::Multiple(multiplier) => {
                    vec![Value::from_polynomial(multiplier, 1, &self.graph.symbols)]
                }
            };
            values.extend(weights.into_iter().map(|weight| weight.multiply(product.clone())));
        }
        values
    }

    /// Returns the sum of a contradiction's `terms`, whose first stays apart.
    pub fn convert_contradiction(&mut self, terms: &[Term<'a>]) -> Expression {
        let (first, others) = terms.split_at(1);
        let parts = [first, others].into_iter().filter(|part| !part.is_empty());
        let parts = parts
            .map(|part| Value::sum(self.list_values(part, None)).into_expression())
            .collect_vec();
        let flatten = |part: Expression| {
            if part.operation == Operation::Sum { part.operands } else { vec![part] }
        };
        let mut parts = parts.into_iter();
        join_operands(
            Operation::Sum,
            parts.next().into_iter().chain(parts.flat_map(flatten)).collect(),
            0,
        )
    }

    /// Returns the value of `chain` times `scale`.
    pub fn convert_chain(&mut self, chain: &Chain<'a>, scale: Rational) -> Expression {
        let terms =
            chain.links.iter().flat_map(|link| link.numerator.iter().chain(&link.denominator));
        let multipliers = terms.filter_map(|term| {
            if let Weight::Multiple(multiplier) = &term.weight { Some(multiplier) } else { None }
        });
        let symbols = &mut self.graph.symbols;
        let is_long = |multiplier: &Polynomial| {
            multiplier.monomials().len() > MAX_MULTIPLIER_TERMS
                && list_variables(multiplier).into_iter().all(|k| symbols.is_free(k))
        };
        self.quotient = multipliers
            .exactly_one()
            .is_ok_and(is_long)
            .then(|| symbols.add_symbol('M', Meaning::Free));
        let mut value = Value::from_number(whole(0));
        for link in &chain.links {
            let replaced = link.replaced.map(|id| (id, &value));
            let [above, below] = [&link.numerator, &link.denominator]
                .map(|terms| Value::sum(self.list_values(terms, replaced)));
            value =
                if below.coefficient == whole(0) { below } else { above.multiply(below.invert()) };
        }
        value.multiply(Value::from_number(scale)).into_expression()
    }
}
