//! A goal that is a sum of squares, multiplied out, gives them back by long division, with no
//! solver.
//!
//! The terms are taken from the highest. One that the first term of a square divides extends that
//! square, and any other begins a new one. This is exact, so it is not troubled by a goal that is
//! tight at irrational points.

use crate::Result;
use crate::model::{Monomial, Polynomial, Rational, divide_monomial, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_verifier::format::Relation;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

tuning! {
    /// A division that takes more products than this, for each term of the goal, is filling in and
    /// is given up.
    products_per_term: usize = 30,
    /// So is one with a coefficient of more bits than this, since the squares that people write
    /// have short ones.
    max_bits: u64 = 256,
}

/// A positive weight, and the terms of the polynomial that is squared. The first has the
/// coefficient 1.
type Square = (Rational, Vec<(Monomial, Rational)>);

/// Sorts monomials from the highest, in an order that multiplication keeps.
fn build_sort_key(monomial: &Monomial) -> (Reverse<usize>, Vec<usize>) {
    (Reverse(monomial.degree()), monomial.variables().to_vec())
}

/// Which terms extend a square whose first term divides them.
#[derive(Clone, Copy, PartialEq)]
enum Extension {
    Any,
    /// Those that keep the terms of the square of one degree.
    Graded,
    /// Those that cannot begin a square, which keeps the Gram matrix sparse.
    Needed,
}

/// Squares that add up to the polynomial.
fn extract_squares(polynomial: &Polynomial, extension: Extension) -> Option<Vec<Square>> {
    let mut rest: BTreeMap<_, Rational> =
        polynomial.terms().map(|(monomial, value)| (build_sort_key(monomial), value)).collect();
    let mut products = TUNING.products_per_term * rest.len();
    // The squares, and their numbers by the first variable of their first term.
    let mut found = Vec::<Square>::new();
    let mut by_leading_variable = HashMap::<usize, Vec<usize>>::new();
    while let Some(((_, variables), value)) = rest.pop_first() {
        if value.is_zero() {
            continue;
        }
        let term = Monomial::new(variables.iter().copied());
        let root = Monomial::new(variables.iter().copied().step_by(2));
        let is_square = value.is_positive() && &root * &root == term;
        let extended = variables
            .iter()
            .dedup()
            .filter_map(|variable| by_leading_variable.get(variable))
            .flatten()
            .find_map(|&index| {
                let first = &found[index].1[0].0;
                Some((
                    index,
                    divide_monomial(&term, first).filter(|factor_term| match extension {
                        Extension::Any => true,
                        Extension::Graded => factor_term.degree() == first.degree(),
                        Extension::Needed => !is_square,
                    })?,
                ))
            });
        let Some((index, monomial)) = extended else {
            if !is_square {
                return None;
            }
            variables
                .first()
                .into_iter()
                .for_each(|&first| by_leading_variable.entry(first).or_default().push(found.len()));
            found.push((value, vec![(root, whole(1))]));
            continue;
        };
        let (weight, terms) = &mut found[index];
        let coefficient = &value / (whole(2) * &*weight);
        products = products
            .checked_sub(terms.len())
            .filter(|_| coefficient.denom().bits() <= TUNING.max_bits)?;
        let new_term = (monomial.clone(), &coefficient / whole(2));
        for (other, factor) in terms[1..].iter().chain([&new_term]) {
            *rest.entry(build_sort_key(&(other * &monomial))).or_default() -= &value * factor;
        }
        terms.push((monomial, coefficient));
    }
    Some(found)
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let negation = facts.negation();
    let id = facts.negation_id();
    if !negation.relation.is_inequality() {
        return Ok(None);
    }
    let goal = -&negation.polynomial;
    let builder =
        [Extension::Any, Extension::Graded, Extension::Needed].into_iter().find_map(|extension| {
            let mut found = extract_squares(&goal, extension)?;
            let start = match negation.relation {
                Relation::Above => ContradictionBuilder::new([id]),
                _ => ContradictionBuilder::with_margin(
                    found.pop().filter(|last| last.1[0].0.degree() == 0)?.0,
                    [],
                )
                .add_product([id]),
            };
            Some(found.into_iter().fold(start, |sum, (weight, terms)| {
                sum.add_square(weight, Polynomial::from_terms(terms), [])
            }))
        });
    Ok(builder.map(|builder| Reduction::new(search, facts).conclude(builder)))
}
