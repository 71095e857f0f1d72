//! A variable that occurs only in powers of xᵏ, apart from its sign, is replaced by that power.

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::model::{Monomial, Polynomial};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_integer::Integer;
use soscert_verifier::format::{Fact, Relation};

/// The exponent k of each variable, and the facts that say only that a variable is not 0 or negative.
pub struct VariablePowers {
    exponents: Vec<usize>,
    signs: Vec<FactId>,
}

impl VariablePowers {
    /// There are none unless some exponent is above 1.
    pub fn from_facts(search: &Search, facts: &Facts) -> Option<Self> {
        let is_sign = |&id: &FactId| {
            let Fact { polynomial, relation } = &facts[id];
            let is_variable = polynomial.degree() == 1
                && *polynomial == Polynomial::variable(polynomial.variable_count() - 1);
            is_variable && *relation != Relation::Equal
        };
        let signs = facts.hypothesis_ids().filter(is_sign).collect_vec();
        let mut exponents = vec![0; search.variables.len()];
        let others = facts.ids().filter(|id| !signs.contains(id));
        for (variable, power) in
            others.flat_map(|id| facts[id].polynomial.monomials()).flat_map(Monomial::powers)
        {
            exponents[variable] = power.gcd(&exponents[variable]);
        }
        let is_reduced = exponents.iter().any(|&exponent| exponent > 1);
        exponents.iter_mut().for_each(|exponent| *exponent = (*exponent).max(1));
        (is_reduced && search.user_variable_count == exponents.len())
            .then_some(Self { exponents, signs })
    }

    fn build_power(&self, variable: usize) -> Polynomial {
        Monomial::new(vec![variable; self.exponents[variable]]).into()
    }

    fn divide_exponents(&self, fact: &Fact) -> Fact {
        let divide = |monomial: &Monomial| {
            Monomial::new(
                monomial.powers().flat_map(|(k, power)| vec![k; power / self.exponents[k]]),
            )
        };
        let terms = fact.polynomial.terms().map(|(monomial, value)| (divide(monomial), value));
        Fact::new(Polynomial::from_terms(terms), fact.relation)
    }

    /// Deduces the sign of each power that has one. Returns that fact about the new variable, and
    /// its number.
    fn deduce_signs(&self, reduction: &mut Reduction) -> Vec<(Fact, FactId)> {
        let signs = reduction.signs();
        let deduce_sign = |variable: usize| {
            let power = self.build_power(variable);
            let monomial = power.monomials().next()?;
            let (relation, id) = match signs.factor_term(monomial, crate::model::whole(1), true) {
                Some(term) => {
                    let builder = ContradictionBuilder::with_margin(term.coefficient, term.facts)
                        .add_product([reduction.get_assumption_id()]);
                    (Relation::Above, reduction.deduce_fact(power, Relation::Above, builder))
                }
                None => (Relation::AtLeast, reduction.deduce_from_signs(&power)?),
            };
            Some((Fact::new(Polynomial::variable(variable), relation), id))
        };
        (0..self.exponents.len()).filter_map(deduce_sign).collect()
    }
}

impl Tactic for VariablePowers {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        let mut outer = Reduction::new(search, facts);
        let others = facts.hypothesis_ids().filter(|id| !self.signs.contains(id));
        let others = others.map(|id| (self.divide_exponents(&facts[id]), id));
        let (hypotheses, premises): (Vec<_>, Vec<_>) =
            self.deduce_signs(&mut outer).into_iter().chain(others).unzip();
        let negation = self.divide_exponents(facts.negation());
        Ok(match search.run(&Facts::new(hypotheses.clone(), negation.clone()))? {
            Found::Contradiction(argument) => {
                let lemma = search.add_lemma(hypotheses, negation.negation(), argument);
                let powers = (0..self.exponents.len()).map(|variable| self.build_power(variable));
                let goal = outer.apply_lemma(lemma.instantiate(powers.collect(), premises));
                Status::Finished(outer.conclude_from_goal(goal))
            }
            // Its roots need not be rational, so the counterexample is left to the other tactics.
            Found::Point(_) => Status::Dropped,
            Found::Nothing => Status::Paused,
        })
    }
}
