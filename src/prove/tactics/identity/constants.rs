//! Identities whose coefficients lie in the field of the statement's roots of numbers, such as √3.
//!
//! Such a root has no degree. So the template is that of the facts without it, and each of its
//! bases is multiplied by a basis of the field.

use super::template::{Shape, Template};
use crate::Result;
use crate::model::factors::collect_coefficients;
use crate::model::{Monomial, Polynomial, divide_monomial, whole};
use crate::prove::facts::{FactId, Facts, compute_weight};
use crate::prove::frame::{Frame, FramedFacts};
use crate::prove::search::Search;
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};
use std::collections::BTreeSet;

tuning! {
    /// The highest degree of the field, which multiplies the side of every block.
    max_field_degree: usize = 4,
}

/// The auxiliary variables, if all are roots of numbers.
pub struct NumberField {
    /// The number of the user's variables, which come first.
    variable_count: usize,
    /// The equation of each root, with the power of it that leads.
    equations: Vec<(FactId, Monomial)>,
    /// The facts that roots are nonnegative.
    signs: Vec<FactId>,
    /// The products of powers of the roots that are below those leading ones.
    basis: Vec<Monomial>,
}

impl NumberField {
    pub fn find(search: &Search, facts: &Facts) -> Option<Self> {
        let variable_count = search.user_variable_count;
        let is_constant = |fact: &Fact| {
            fact.polynomial.monomials().flat_map(Monomial::variables).all(|&k| k >= variable_count)
        };
        let mut field = Self {
            variable_count,
            equations: Vec::new(),
            signs: Vec::new(),
            basis: vec![Monomial::default()],
        };
        for root in &facts.definitions {
            let (variable, equation) = (root.variable, root.equation);
            let parts = collect_coefficients(&facts[equation].polynomial, variable);
            let (leading, index) = (parts.last()?, parts.len() - 1);
            (leading.degree() == 0
                && facts[equation].polynomial.variable_count() == variable + 1
                && index > 0
                && is_constant(&facts[equation])
                && field.basis.len() * index <= TUNING.max_field_degree)
                .then_some(())?;
            let powers = (0..index).map(|power| Monomial::new(vec![variable; power]));
            field.basis = powers
                .cartesian_product(&field.basis)
                .map(|(power, other)| &power * other)
                .collect();
            field.equations.push((equation, Monomial::new(vec![variable; index])));
        }
        field.equations.sort_by_key(|(_, leading)| std::cmp::Reverse(leading.variables()[0]));
        field.signs = facts
            .hypothesis_ids()
            .filter(|&id| facts[id].relation.is_inequality() && is_constant(&facts[id]))
            .collect();
        let is_whole = field.equations.len() == search.variables.len() - variable_count
            && field.signs.len() <= field.equations.len();
        let applies = is_whole
            && field.basis.len() > 1
            && !is_constant(facts.negation())
            && !search.options.is_restricted();
        applies.then_some(field)
    }

    /// Returns the sum of the monomials of `polynomial` in the user's variables.
    pub fn erase_roots(&self, polynomial: &Polynomial) -> Polynomial {
        let erase = |monomial: &Monomial| {
            Monomial::new(monomial.variables().iter().copied().filter(|&k| k < self.variable_count))
        };
        Polynomial::from_terms(
            polynomial.monomials().map(erase).unique().map(|monomial| (monomial, whole(1))),
        )
    }

    /// Returns the multiples of the roots' equations that reduce each of `monomials` to the basis.
    fn list_reductions(
        &self,
        facts: &Facts,
        mut monomials: BTreeSet<Monomial>,
    ) -> Vec<(FactId, Monomial)> {
        let mut reductions = Vec::new();
        let mut visited = BTreeSet::new();
        while let Some(monomial) = monomials.pop_last() {
            let divide = |(id, leading): &(FactId, Monomial)| {
                Some((*id, divide_monomial(&monomial, leading)?))
            };
            if let Some((id, quotient)) =
                self.equations.iter().find_map(divide).filter(|_| visited.insert(monomial.clone()))
            {
                let others = facts[id].polynomial.monomials().map(|term| term * &quotient);
                monomials.extend(others.filter(|other| *other != monomial));
                reductions.push((id, quotient));
            }
        }
        reductions.sort();
        reductions
    }

    /// Returns the template of `shape`, whose degree counts only the user's variables.
    pub fn build_template(
        &self,
        shape: Shape,
        framed: &FramedFacts,
        search: &Search,
    ) -> Result<Option<Template>> {
        let erase = |fact: &Fact| {
            let polynomial = self.erase_roots(&fact.polynomial);
            let relation = if polynomial.degree() == 0 { Relation::Unequal } else { fact.relation };
            Ok(Fact::new(polynomial, relation))
        };
        let erased = FramedFacts {
            frame: Frame::identity(self.variable_count),
            facts: framed.facts.try_map(erase)?,
            sizes: Vec::new(),
        };
        let spend = |seconds| search.try_spend_effort(seconds);
        let Some(template) = shape.build_template(&erased, &spend, search.control)? else {
            return Ok(None);
        };
        let extend = |basis: &[Monomial]| {
            basis.iter().cartesian_product(&self.basis).map(|(a, b)| a * b).collect_vec()
        };
        let blocks = template
            .weights
            .iter()
            .zip(&template.bases)
            .cartesian_product(self.signs.iter().copied().powerset().collect_vec());
        let (weights, bases): (Vec<_>, Vec<_>) =
            blocks.map(|((set, basis), signs)| ([&signs[..], set].concat(), extend(basis))).unzip();
        let extend_multiple = |(id, monomial): &(FactId, Monomial)| {
            self.basis.iter().map(|other| (*id, monomial * other)).collect_vec()
        };
        let mut multiples = template.multiples.iter().flat_map(extend_multiple).collect_vec();
        let growth = weights.len() / template.weights.len().max(1) * self.basis.len().pow(2);
        let cost = template.cost * growth as f64;
        // A template that no budget can pay for is only compared by its cost.
        if cost < search.options.get_effort(search.control) {
            let mut monomials = BTreeSet::new();
            for (set, basis) in weights.iter().zip(&bases) {
                let products: BTreeSet<_> = basis
                    .iter()
                    .combinations_with_replacement(2)
                    .map(|pair| pair[0] * pair[1])
                    .collect();
                let weight = compute_weight(&framed.facts, set);
                monomials
                    .extend(weight.monomials().cartesian_product(&products).map(|(a, b)| a * b));
            }
            for (id, multiplier) in &multiples {
                monomials
                    .extend(framed.facts[*id].polynomial.monomials().map(|term| term * multiplier));
            }
            multiples.extend(self.list_reductions(&framed.facts, monomials));
        }
        Ok(Some(Template { weights, bases, multiples, cost, ..template }))
    }
}
