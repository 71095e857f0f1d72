//! Adding the roots of single variables to a statement that has roots of their products.
//!
//! An argument cannot introduce a root, so these are terms of the written statement.

use super::problem::Theorem;
use crate::model::{Rational, whole};
use crate::syntax::{Expression, Operation, lower_statement};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use soscert_verifier::algebra::{self, Definition};
use std::collections::BTreeMap;

tuning! {
    /// The highest root that is added, which is also the degree that its variable gets.
    max_index: usize = 24,
}

/// The exponent of each of the user's variables in a product of their powers.
type Exponents = BTreeMap<usize, Rational>;

/// Returns the exponents of the variable of `definition`, from `known` ones, if it is a product of
/// powers.
fn compute_exponents(
    definition: &Definition,
    known: &BTreeMap<usize, Exponents>,
) -> Option<Exponents> {
    let factor = match definition.operation {
        algebra::Operation::Reciprocal => whole(-1),
        algebra::Operation::Root(index) => whole(index).recip(),
        algebra::Operation::Abs => return None,
    };
    let mut terms = definition.operand.terms();
    let (monomial, _) =
        terms.next().filter(|term| term.1.is_positive() && terms.next().is_none())?;
    let mut exponents = Exponents::new();
    for operand in monomial.variables() {
        for (&variable, exponent) in known.get(operand)? {
            *exponents.entry(variable).or_default() += exponent * &factor;
        }
    }
    Some(exponents)
}

/// Returns `theorem` with a root of each variable such that every root of a monomial is a monomial
/// in those, unless it has them all.
pub fn add_variable_roots(theorem: &Theorem) -> Option<Theorem> {
    let (written, lowered) = theorem.written.as_ref().filter(|_| theorem.hints.is_empty())?;
    lowered.definitions.first()?;
    let identity = |variable| (variable, Exponents::from([(variable, whole(1))]));
    let mut known: BTreeMap<_, _> = (0..written.variables.len()).map(identity).collect();
    for definition in &lowered.definitions {
        let exponents = compute_exponents(definition, &known);
        known.extend(exponents.map(|exponents| (definition.variable, exponents)));
    }
    let mut indices = BTreeMap::<usize, usize>::new();
    for (&variable, exponent) in known.values().flatten() {
        let index = indices.entry(variable).or_insert(1);
        *index =
            Some(index.lcm(&exponent.denom().to_usize()?)).filter(|&k| k <= TUNING.max_index)?;
    }
    let build_root = |(variable, index): (usize, usize)| {
        let base = Expression::new(Operation::Variable(variable), Vec::new());
        Expression::new(Operation::Power(whole(index).recip()), vec![base]).to_term("")
    };
    let mut extended = written.clone();
    let roots = indices.into_iter().filter(|&(_, index)| index > 1).map(build_root);
    extended.terms.get_or_insert_default().extend(roots);
    let extension = lower_statement(&extended).ok().filter(|new| new.main != lowered.main)?;
    let counts = [extension.given_count, extension.defining_count];
    let base = Theorem::from_lowered(extension.main.clone(), (&extended, &extension), counts);
    Some(Theorem {
        assertions: theorem.assertions.clone(),
        written: Some((extended, extension)),
        ..base
    })
}
