//! Variables that an equation defines, such as reciprocals and roots, and eliminating them from
//! other facts.

use super::contradiction::ContradictionBuilder;
use super::facts::{DefinedVariable, FactId, compute_weight};
use super::reduction::Reduction;
use crate::Result;
use crate::model::factors::{
    collect_coefficients, compute_multiplicity, divide_exactly, find_coprime_factors, power,
};
use crate::model::{Monomial, Polynomial, list_variables};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The seconds of effort for the sign of a denominator, which is usually easy, and can be done
    /// without.
    effort_for_sign: f64 = 0.06,
    /// No elimination multiplies more pairs of terms than this, which takes about a second.
    max_products: usize = 3_000_000,
}

/// The fact `leading`·variableⁱⁿᵈᵉˣ − `rest` = 0.
#[derive(Clone, Debug)]
pub struct Definition {
    pub variable: usize,
    pub index: usize,
    pub leading: Polynomial,
    pub rest: Polynomial,
    /// The number of the fact.
    pub equation: FactId,
}

impl Definition {
    /// An equation as a definition of this variable, if only one power of it occurs.
    pub fn from_equation(facts: &[Fact], equation: FactId, variable: usize) -> Option<Self> {
        let Fact { polynomial, relation: Relation::Equal } = &facts[equation] else { return None };
        let parts = collect_coefficients(polynomial, variable);
        let [rest, between @ .., leading] = &parts[..] else { return None };
        let index = between.len() + 1;
        between.iter().all(Polynomial::is_zero).then(|| Self {
            variable,
            index,
            leading: leading.clone(),
            rest: -rest,
            equation,
        })
    }

    /// Whether the variable is a root of a number.
    pub fn is_constant(&self) -> bool {
        self.leading.degree() == 0 && self.rest.degree() == 0
    }

    /// The times that the variable's power can be replaced in a polynomial.
    pub fn count_replacements(&self, polynomial: &Polynomial) -> usize {
        let exponent = |monomial: &Monomial| {
            monomial.variables().iter().filter(|&&variable| variable == self.variable).count()
        };
        polynomial.monomials().map(exponent).max().unwrap_or(0) / self.index
    }

    /// The polynomial times that power of `leading`, with the variable's power replaced, unless
    /// that is too long.
    pub fn reduce_polynomial(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let times = self.count_replacements(polynomial);
        let parts = collect_coefficients(polynomial, self.variable);
        let times_within = |left: &Polynomial, right: &Polynomial| {
            (left.monomials().len() * right.monomials().len() <= TUNING.max_products)
                .then(|| left * right)
        };
        let mut sum = Polynomial::zero();
        let mut leading = Polynomial::one();
        for (step, chunk) in parts.chunks(self.index).rev().enumerate() {
            let lower = chunk
                .iter()
                .enumerate()
                .map(|(k, part)| part * Polynomial::from(Monomial::new(vec![self.variable; k])));
            sum = times_within(&sum, &self.rest)?
                + times_within(&Polynomial::sum(&lower.collect_vec()), &leading)?;
            leading = if step < times { times_within(&leading, &self.leading)? } else { leading };
        }
        Some(sum)
    }
}

impl Reduction<'_> {
    /// The active definitions of the auxiliary variables, in order, as their equations now stand.
    ///
    /// One into which a later variable has been substituted is left out.
    pub fn list_definitions(&self) -> Vec<Definition> {
        let is_auxiliary = |variable: &usize| {
            *variable >= self.search.user_variable_count && !self.freed.contains(variable)
        };
        let read = |&DefinedVariable { variable, equation }: &DefinedVariable| {
            let last = list_variables(self.get_polynomial(equation))
                .into_iter()
                .filter(is_auxiliary)
                .max();
            (last == Some(variable) && self.active.contains(&equation))
                .then(|| Definition::from_equation(self.facts(), equation, variable))?
        };
        self.context
            .definitions
            .iter()
            .filter_map(read)
            .sorted_by_key(|definition| definition.variable)
            .collect()
    }

    /// Lets `equation` define its last variable in place of any other, if that is auxiliary and
    /// only one power of it occurs.
    pub fn redefine(&mut self, equation: FactId) {
        let last = self
            .get_polynomial(equation)
            .variable_count()
            .checked_sub(1)
            .filter(|&last| last >= self.search.user_variable_count);
        if let Some(Definition { variable, .. }) =
            last.and_then(|last| Definition::from_equation(self.facts(), equation, last))
        {
            self.context.definitions.retain(|definition| definition.variable != variable);
            self.context.definitions.push(DefinedVariable { variable, equation });
        }
    }

    /// The active facts that have no auxiliary variable later than a polynomial's own.
    pub fn list_relevant_facts(&self, polynomial: &Polynomial) -> Vec<FactId> {
        let count = polynomial.variable_count().max(self.search.user_variable_count);
        let is_early = |variable: &usize| *variable < count || self.freed.contains(variable);
        self.active
            .iter()
            .copied()
            .filter(|&id| list_variables(self.get_polynomial(id)).iter().all(is_early))
            .collect()
    }

    /// From p ≠ 0, the fact p > 0 or −p > 0 if one of them is easy to prove, and otherwise that
    /// fact itself.
    fn determine_sign(&mut self, unequal: FactId, known: &[FactId]) -> Result<FactId> {
        let polynomial = self.get_polynomial(unequal).clone();
        let is_negative =
            polynomial.numerators().values().sum::<num_bigint::BigInt>().is_negative();
        for signed in [is_negative, !is_negative]
            .map(|negated| if negated { -&polynomial } else { polynomial.clone() })
        {
            if let Some(weak) = self.establish_fact(
                Fact::new(signed.clone(), Relation::AtLeast),
                known,
                TUNING.effort_for_sign,
            )? {
                let builder = ContradictionBuilder::new([unequal])
                    .add_product([weak, self.get_assumption_id()]);
                let is_strict = self.facts()[weak].relation == Relation::Above;
                return Ok(if is_strict {
                    weak
                } else {
                    self.deduce_fact(signed, Relation::Above, builder)
                });
            }
        }
        Ok(unequal)
    }

    /// Makes a unit of each factor of the denominators of these reciprocals. Other definitions are
    /// passed over.
    pub fn sign_denominators(&mut self, definitions: &[Definition]) -> Result<()> {
        let is_reciprocal = |definition: &&Definition| {
            definition.index == 1 && definition.rest.degree() == 0 && !definition.rest.is_zero()
        };
        let reciprocals = definitions.iter().filter(is_reciprocal).collect_vec();
        for factor in find_coprime_factors(reciprocals.iter().map(|definition| &definition.leading))
        {
            let is_unit = self.units.iter().any(|&unit| {
                divide_exactly(self.get_polynomial(unit), &factor)
                    .is_some_and(|rest| rest.degree() == 0)
            });
            let divided = reciprocals.iter().find_map(|definition| {
                Some((definition, divide_exactly(&definition.leading, &factor)?))
            });
            let Some((Definition { variable, rest, equation, .. }, others)) =
                divided.filter(|_| !is_unit)
            else {
                continue;
            };
            // With v·f·g = c and f = 0: c² + c·(v·f·g − c) − c·v·g·f = 0.
            let builder = ContradictionBuilder::with_margin(
                rest.coefficient(&Monomial::default()).pow(2),
                [],
            )
            .add_multiple(rest.clone(), *equation)
            .add_multiple(
                -&(rest * others * Polynomial::variable(*variable)),
                self.get_assumption_id(),
            );
            let known = self.list_relevant_facts(&factor);
            let unequal = self.deduce_fact(factor, Relation::Unequal, builder);
            let unit = self.determine_sign(unequal, &known)?;
            self.units.push(unit);
        }
        Ok(())
    }

    /// Units whose product a power of a polynomial divides, and the quotient.
    pub fn find_covering_units(
        &self,
        polynomial: &Polynomial,
        exponent: usize,
    ) -> Option<(Vec<FactId>, Polynomial)> {
        let mut rest = polynomial.clone();
        let mut ids = Vec::new();
        for &unit in &self.units {
            let count;
            (count, rest) = compute_multiplicity(&rest, self.get_polynomial(unit));
            ids.extend(vec![
                unit;
                (count * exponent).div_ceil(crate::model::derivation::get_exponent(
                    &self.facts()[unit]
                ))
            ]);
        }
        let cofactor =
            divide_exactly(&compute_weight(self.facts(), &ids), &power(polynomial, exponent))?;
        Some((ids, cofactor))
    }

    /// The units that divide all these polynomials, which lose them.
    pub fn cancel_units(&self, polynomials: &mut [Polynomial]) -> Vec<FactId> {
        let mut ids = Vec::new();
        for &unit in self.units.iter().filter(|&&unit| self.get_polynomial(unit).degree() > 0) {
            let factor = compute_weight(self.facts(), &[unit]);
            while polynomials.iter().any(|polynomial| !polynomial.is_zero())
                && let Some(rests) = polynomials
                    .iter()
                    .map(|polynomial| divide_exactly(polynomial, &factor))
                    .collect::<Option<Vec<_>>>()
            {
                polynomials.clone_from_slice(&rests);
                ids.push(unit);
            }
        }
        ids
    }

    /// A fact with a variable's power replaced, and with its units cancelled. The leading
    /// coefficient must be made of units.
    pub fn reduce_fact(&mut self, id: FactId, definition: &Definition) -> Option<FactId> {
        let times = definition.count_replacements(self.get_polynomial(id));
        if times == 0 {
            return Some(id);
        }
        let mut new = [definition.reduce_polynomial(self.get_polynomial(id))?];
        let (multipliers, cofactor) = self.find_covering_units(&definition.leading, times)?;
        new[0] = &new[0] * cofactor;
        let divisors = self.cancel_units(&mut new);
        let [new] = new;
        self.rewrite_fact(id, new, [&multipliers, &divisors], Some(definition.equation))
    }

    /// Takes a variable that is defined with index 1 out of every active fact.
    pub fn eliminate_variable(&mut self, definition: &Definition) -> Option<()> {
        self.active.retain(|&id| id != definition.equation);
        for id in self.list_active_facts() {
            let new = self.reduce_fact(id, definition)?;
            self.replace_fact(id, new);
        }
        Some(())
    }

    /// Drops each definition whose variable nothing else needs. An even root leaves behind that its
    /// power is nonnegative, if that is news.
    pub fn drop_unused(&mut self) -> Result<bool> {
        let initial_active = self.active.clone();
        for Definition { variable, index, leading, rest, equation } in
            self.list_definitions().into_iter().rev()
        {
            let is_variable =
                |polynomial: &Polynomial| *polynomial == Polynomial::variable(variable);
            let is_needed = |&id: &FactId| {
                id != equation
                    && list_variables(self.get_polynomial(id)).contains(&variable)
                    && (id == self.negation || !is_variable(self.get_polynomial(id)))
            };
            let has_sign = self.active.iter().any(|&id| is_variable(self.get_polynomial(id)));
            if self.list_active_facts().iter().any(is_needed) || (index == 1 && has_sign) {
                continue;
            }
            let kept = self
                .active
                .iter()
                .copied()
                .filter(|&id| id != equation && !is_variable(self.get_polynomial(id)));
            self.active = kept.collect();
            if index % 2 == 0
                && leading == Polynomial::one()
                && !self.has_nonnegative_terms(&rest)
                && self
                    .establish_fact(
                        Fact::new(rest.clone(), Relation::AtLeast),
                        &self.list_relevant_facts(&rest),
                        TUNING.effort_for_sign,
                    )?
                    .is_none()
            {
                let half = Monomial::new(vec![variable; index / 2]).into();
                let builder = ContradictionBuilder::new([self.get_assumption_id()])
                    .add_square(crate::model::whole(1), half, [])
                    .add_multiple(-&Polynomial::one(), equation);
                let sign = self.deduce_fact(rest, Relation::AtLeast, builder);
                self.active.push(sign);
            }
        }
        Ok(self.active != initial_active)
    }
}
