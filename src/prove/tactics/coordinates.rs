//! Linear hypotheses that bound a cone, such as a ≥ b ≥ c ≥ 0 or the sides of a triangle, become
//! the variables.

use super::tactic::{Status, Tactic};
use crate::Error;
use crate::Result;
use crate::exact::echelon::solve_small_system;
use crate::model::{Monomial, Polynomial, Rational, combine_polynomials, whole};
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::Fact;

tuning! {
    /// The maximum number of variables, since each candidate needs an exact matrix inverse.
    max_variables: usize = 8,
    /// The maximum number of sets of hypotheses that are tried for a cone that implies the others.
    max_candidates: usize = 300,
}

/// New variables as polynomials in the old ones, and the old ones as polynomials in the new.
#[derive(Clone)]
pub struct Coordinates {
    new: Vec<Polynomial>,
    old: Vec<Polynomial>,
}

impl Coordinates {
    /// Linear hypotheses, one for each of the user's variables, of which all other linear ones are
    /// sums with positive weights.
    pub fn from_facts(search: &Search, facts: &Facts) -> Option<Self> {
        let count = Some(search.user_variable_count)
            .filter(|count| (1..=TUNING.max_variables).contains(count))?;
        let is_linear = |fact: &&Fact| {
            fact.relation.is_inequality()
                && fact.polynomial.degree() == 1
                && fact.polynomial.variable_count() <= count
        };
        let linear =
            facts.hypotheses().iter().filter(is_linear).map(|fact| &fact.polynomial).collect_vec();
        if linear.iter().all(|form| form.monomials().len() == 1) {
            return None;
        }
        let variables = (0..search.variables.len()).map(Polynomial::variable).collect_vec();
        let budget = search.control.create_budget();
        let basis = [&variables[..count], &[Polynomial::one()]].concat();
        linear.iter().combinations(count).take(TUNING.max_candidates).find_map(|chosen| {
            let matrix = chosen
                .iter()
                .map(|form| {
                    (0..count)
                        .map(|variable| form.coefficient(&Monomial::new([variable])))
                        .collect()
                })
                .collect_vec();
            let right = |(i, form): (usize, &&&Polynomial)| -> Vec<Rational> {
                (0..count)
                    .map(|j| whole(u8::from(i == j)))
                    .chain([-form.coefficient(&Monomial::default())])
                    .collect()
            };
            let inverse =
                solve_small_system(&matrix, &chosen.iter().enumerate().map(right).collect_vec())?;
            let old = inverse
                .iter()
                .map(|row| combine_polynomials(row, &basis))
                .chain(variables[count..].iter().cloned())
                .collect_vec();
            let is_implied = |form: &&Polynomial| {
                budget
                    .substitute(form, &old)
                    .is_ok_and(|image| image.terms().all(|term| term.1 > whole(0)))
            };
            let new = chosen
                .into_iter()
                .map(|form| (*form).clone())
                .chain(variables[count..].iter().cloned())
                .collect();
            linear.iter().all(is_implied).then_some(Self { new, old })
        })
    }
}

impl Tactic for Coordinates {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        let budget = search.control.create_budget();
        let transformed = facts.try_map(|fact| {
            Ok(Fact::new(
                budget.substitute(&fact.polynomial, &self.old).map_err(Error::from_internal)?,
                fact.relation,
            ))
        })?;
        let mut reduction = Reduction::new(search, &transformed);
        let signs = reduction.signs();
        reduction.active.retain(|&id| {
            let Fact { polynomial, relation } = &transformed[id];
            !(relation.is_inequality()
                && polynomial.monomials().len() > 1
                && polynomial.degree() == 1
                && signs.has_nonnegative_terms(polynomial))
        });
        Ok(Status::from(match reduction.finish()? {
            Found::Contradiction(argument) => {
                // As a lemma the proof stays in the new variables, in which it is far shorter.
                let lemma = search.add_lemma(
                    transformed.hypotheses().to_vec(),
                    transformed.negation().negation(),
                    argument,
                );
                let mut outer = Reduction::new(search, facts);
                let goal =
                    outer.apply_lemma(lemma.instantiate(self.new.clone(), facts.hypothesis_ids()));
                outer.conclude_from_goal(goal)
            }
            Found::Point(point) => Found::Point(
                self.old.iter().map(|old| crate::model::evaluate_at(old, &point)).collect(),
            ),
            Found::Nothing => Found::Nothing,
        }))
    }
}
