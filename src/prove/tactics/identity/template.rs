//! The shape of one identity that is searched for, as a program.
//!
//! The identity says that sums of squares times products of
//! the inequalities, and multiples of the equations, add up to 0. It is a contradiction if one of
//! its terms is positive.

use super::sparsity::{find_cliques, find_term_cliques, restrict_to_newton_polytope};
use crate::model::derivation::get_exponent;
use crate::model::{
    Block, Monomial, Polynomial, Program, SignSymmetry, Span, list_variables, whole,
};
use crate::prove::facts::{
    FactId, Facts, compute_weight, compute_weight_degree, from_indices, is_strict,
};
use crate::prove::frame::FramedFacts;
use crate::{Control, Error, Result};
use itertools::{Itertools, iproduct};
use soscert_verifier::algebra::{enumerate_products, monomial_count};
use soscert_verifier::format::{Fact, Relation};
use std::collections::{BTreeSet, HashSet};

tuning! {
    /// The most products of inequalities. Each is a block, and their number grows exponentially.
    max_products: usize = 1200,
    /// The maximum number of monomials from which one basis is drawn. They are listed before the
    /// cost is known.
    max_group_monomials: usize = 30_000,
    /// The maximum number of monomials over all groups of variables, which bounds the memory.
    max_total_monomials: usize = 1_500_000,
    /// The most strict facts in a mixed product. Beyond it there are too many, and only pure powers
    /// are tried.
    mixed_factors: usize = 6,
    /// The most mixed products that are examined, since many facts have too many to list.
    strict_candidates: usize = 2000,
    /// The most that become terms. A contradiction needs only one, and the shortest come first.
    strict_terms: usize = 40,
    /// A multiple of an equation counts as this many nonzeros, because eliminating it fills in
    /// others.
    nonzeros_per_multiple: f64 = 10.0,
    /// The pairs of monomials times the terms of a weight, over this, is the seconds spent finding
    /// the cliques of term sparsity.
    pairing_rate: f64 = 2e7,
    /// Up to this many variables, most pairs of them share a term.
    max_dense_variables: usize = 8,
    /// The cube of the rows, over this, is the seconds spent factoring Schur complements.
    factoring_rate: f64 = 5e9,
    /// The rows times the nonzeros, over this, is the seconds spent forming them.
    forming_rate: f64 = 1e8,
    /// The sum of the cubes of the blocks' entries, over this, is the seconds that Clarabel takes
    /// on a sparse program.
    clarabel_rate: f64 = 2e8,
    /// What each nonzero costs in the exact work of lowering and rounding.
    seconds_per_nonzero: f64 = 4e-6,
    /// What each block costs however small it is.
    seconds_per_block: f64 = 1e-4,
}

/// What the negated goal may be multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiplier {
    /// A positive number: the goal itself is written as a sum of terms.
    Constant,
    /// Sums of squares times products of at most this many hypotheses.
    Squares(usize),
}

/// A kind of identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The most hypotheses in one product.
    pub factors: usize,
    /// The maximum number of hypotheses in the positive term, in which an even power does not
    /// count.
    pub strict_factors: usize,
    pub multiplier: Multiplier,
    pub degree: usize,
    pub sparsity: Sparsity,
}

/// How the blocks are split, which may lose solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sparsity {
    None,
    /// One block for each clique of variables that occur together.
    Variables,
    /// One for each clique of monomials whose products occur.
    Terms,
}

/// A shape, applied to some facts.
pub struct Template {
    /// For each block, the facts whose product is its weight. A fact with ≠ counts squared.
    pub weights: Vec<Vec<FactId>>,
    pub(super) bases: Vec<Vec<Monomial>>,
    /// For each constraint, the equation and the monomial that multiplies it.
    pub multiples: Vec<(FactId, Monomial)>,
    pub degree: usize,
    /// About the seconds that one solve takes.
    pub cost: f64,
}

/// The leading monomials of the multiples of the equations up to a degree. Modulo the equations, a
/// basis needs none of them.
fn find_reducible_monomials(
    equations: &[&Polynomial],
    monomials: &[Monomial],
    degree: usize,
) -> BTreeSet<Monomial> {
    let mut span = Span::default();
    for equation in equations {
        let fitting =
            monomials.iter().take_while(|monomial| monomial.degree() + equation.degree() <= degree);
        fitting.for_each(|monomial| _ = span.insert(*equation * &monomial.clone().into()));
    }
    span.leading_monomials().cloned().collect()
}

impl Shape {
    /// Whether the identity only writes the goal as a sum of squares, which can then have no higher
    /// degree.
    pub fn is_plain(&self, facts: &Facts) -> bool {
        facts.hypotheses().is_empty()
            && self.multiplier == Multiplier::Constant
            && facts.negation().relation == Relation::Above
    }

    /// The products of facts that get a sum of squares, and then those that get only a number.
    fn list_weights(&self, facts: &Facts, control: &Control) -> Result<[Vec<Vec<FactId>>; 2]> {
        let goal = facts.negation_id();
        let hypotheses = facts.hypotheses();
        let count = hypotheses.iter().filter(|fact| fact.relation.is_inequality()).count();
        let max_factors = (1..=count)
            .take_while(|&size| {
                monomial_count(count + 1 - size, size) <= control.scale_limit(TUNING.max_products)
            })
            .last()
            .unwrap_or(1)
            .min(self.factors);
        let sets =
            enumerate_products(hypotheses, max_factors, self.degree, &control.create_budget())
                .map_err(Error::from_internal)?;
        let mut squared = sets.iter().map(|set| from_indices(set)).collect_vec();
        squared.truncate(control.scale_limit(TUNING.max_products).max(count + 1));
        let mut plain = Vec::new();
        // The negation of "false" is 1 > 0, which adds nothing.
        if facts.negation().relation.is_inequality()
            && (facts.negation().polynomial != Polynomial::one())
        {
            match self.multiplier {
                Multiplier::Constant => plain.push(vec![goal]),
                Multiplier::Squares(size) => squared.extend(
                    squared
                        .iter()
                        .filter(|set| set.len() <= size)
                        .map(|set| [&set[..], &[goal]].concat())
                        .collect_vec(),
                ),
            }
        }
        // A strict fact cannot be seen inside a square, so its powers are terms of their own.
        if facts.negation().relation != Relation::Above
            || facts.negation().polynomial.degree() == 0
            || self.multiplier != Multiplier::Constant
        {
            let strict = facts
                .ids()
                .filter(|&id| is_strict(facts, &[id]) && facts[id].polynomial.degree() > 0)
                .collect_vec();
            let powers = (1..=self.degree.min(TUNING.mixed_factors))
                .flat_map(|size| strict.iter().copied().combinations_with_replacement(size))
                .take(TUNING.strict_candidates);
            let pure = iproduct!(TUNING.mixed_factors + 1..=self.degree, &strict);
            let powers = powers.chain(pure.map(|(size, &id)| vec![id; size]));
            let fits = |set: &Vec<FactId>| {
                let odd = set
                    .iter()
                    .dedup_with_count()
                    .filter(|&(count, &id)| id < goal && count * get_exponent(&facts[id]) % 2 == 1);
                compute_weight_degree(facts, set) <= self.degree
                    && odd.count() <= self.strict_factors
            };
            let unused =
                powers.filter(fits).filter(|set| !squared.contains(set) && !plain.contains(set));
            plain.extend(unused.take(TUNING.strict_terms).collect_vec());
        }
        Ok([squared, plain])
    }

    /// Returns about the seconds that finding its term sparsity takes, if the variables of `framed`
    /// are too few to form cliques. Other templates are built at once.
    pub fn estimate_building_cost(&self, framed: &FramedFacts) -> f64 {
        let variables = framed.variable_count();
        if self.sparsity != Sparsity::Terms || variables > TUNING.max_dense_variables {
            return 0.0;
        }
        let free_count = variables.saturating_sub(framed.is_homogeneous().into());
        (monomial_count(free_count, self.degree / 2) as f64).powi(2) / TUNING.pairing_rate
    }

    /// The template, unless it is too large to consider.
    pub fn build_template(
        &self,
        framed: &FramedFacts,
        try_spend: &dyn Fn(f64) -> bool,
        control: &Control,
    ) -> Result<Option<Template>> {
        let facts = &framed.facts;
        let variables = framed.variable_count();
        let homogeneous = framed.is_homogeneous() && self.degree > 0;
        let equations = facts
            .ids()
            .zip(facts.iter())
            .filter(|(_, fact)| fact.relation == Relation::Equal && !fact.polynomial.is_zero())
            .collect_vec();
        let max_monomial_degree = equations
            .iter()
            .map(|(_, fact)| self.degree.saturating_sub(fact.polynomial.degree()))
            .fold(self.degree / 2, usize::max);
        let used = |ids: &[FactId]| {
            ids.iter().flat_map(|&number| list_variables(&facts[number].polynomial)).collect_vec()
        };
        let variable_sets = facts.hypothesis_ids().map(|number| used(&[number]));
        let variable_sets = variable_sets.chain(
            facts.negation().polynomial.monomials().map(|monomial| monomial.variables().to_vec()),
        );
        let is_sparse = self.sparsity != Sparsity::None;
        let groups = if is_sparse {
            find_cliques(variables, variable_sets)
        } else {
            vec![(0..variables).collect()]
        };
        let counts = groups
            .iter()
            .map(|group| monomial_count(group.len(), max_monomial_degree))
            .collect_vec();
        if counts.iter().any(|&count| count > control.scale_limit(TUNING.max_group_monomials))
            || counts.iter().sum::<usize>() > control.scale_limit(TUNING.max_total_monomials)
        {
            return Ok(None);
        }
        let of_group = |group: &BTreeSet<usize>| {
            let names = group.iter().copied().collect_vec();
            let renamed = |monomial: Monomial| {
                Monomial::new(monomial.variables().iter().map(|&entry| names[entry]))
            };
            Monomial::up_to(names.len(), max_monomial_degree).into_iter().map(renamed).collect_vec()
        };
        let monomials = groups.iter().map(of_group).collect_vec();
        let mut groups_by_variable = vec![Vec::new(); variables];
        groups.iter().enumerate().for_each(|(number, group)| {
            group.iter().for_each(|&variable| groups_by_variable[variable].push(number))
        });
        // The groups that hold all of some variables.
        let find_containing_groups = |variables: &[usize]| {
            let candidates = variables.first().map_or_else(
                || (0..groups.len()).collect(),
                |&first| groups_by_variable[first].clone(),
            );
            candidates
                .into_iter()
                .filter(|&group| variables.iter().all(|variable| groups[group].contains(variable)))
                .collect_vec()
        };
        // The terms of a homogeneous problem may all be taken of one degree.
        let of_degree = |group: usize, times: usize, used: usize| {
            let fitting = monomials[group]
                .iter()
                .take_while(move |monomial| times * monomial.degree() + used <= self.degree);
            fitting
                .filter(move |monomial| {
                    !homogeneous || times * monomial.degree() + used == self.degree
                })
                .cloned()
        };
        let support: HashSet<&Monomial> =
            facts.iter().flat_map(|fact| fact.polynomial.monomials()).collect();
        let symmetry = SignSymmetry::from_invariant_monomials(
            facts.iter().flat_map(|fact| fact.polynomial.monomials()),
        );
        let mut group_equations = vec![Vec::new(); groups.len()];
        for (number, fact) in &equations {
            find_containing_groups(&used(&[*number]))
                .into_iter()
                .for_each(|group| group_equations[group].push(&fact.polynomial));
        }
        let reducible = group_equations
            .iter()
            .zip(&monomials)
            .map(|(equations, monomials)| {
                find_reducible_monomials(equations, monomials, self.degree / 2)
            })
            .collect_vec();

        let [squared, plain] = self.list_weights(facts, control)?;
        let degree = |set: &[FactId]| compute_weight_degree(facts, set);
        let mut blocks: Vec<(Vec<FactId>, Vec<Monomial>)> = Vec::new();
        let is_plain = self.is_plain(facts);
        for set in &squared {
            let basis = |group: usize| {
                let basis = of_degree(group, 2, degree(set))
                    .filter(|monomial| !reducible[group].contains(monomial))
                    .collect_vec();
                // For a sparse identity, presolve drops the same monomials more cheaply.
                symmetry.split_basis(if is_plain && !is_sparse {
                    restrict_to_newton_polytope(&facts.negation().polynomial, variables, basis)
                } else {
                    basis
                })
            };
            let mut parts = find_containing_groups(&used(set))
                .into_iter()
                .flat_map(basis)
                .unique()
                .collect_vec();
            if self.sparsity == Sparsity::Terms {
                let weight = compute_weight(facts, set);
                let pair_count: usize = parts.iter().map(|part| part.len().pow(2) / 2).sum();
                if !try_spend((pair_count * weight.monomials().len()) as f64 / TUNING.pairing_rate)
                {
                    return Ok(None);
                }
                parts = find_term_cliques(&weight, &parts, &support);
            }
            blocks.extend(parts.into_iter().map(|part| (set.clone(), part)));
        }
        let fits = |set: &Vec<FactId>| {
            degree(set) == self.degree || (!homogeneous && degree(set) < self.degree)
        };
        blocks.extend(plain.into_iter().filter(fits).map(|set| (set, vec![Monomial::default()])));
        let multipliers = |&(number, fact): &(FactId, &Fact)| {
            let entry = find_containing_groups(&used(&[number]))
                .into_iter()
                .flat_map(|group| of_degree(group, 1, fact.polynomial.degree()));
            entry
                .filter(|monomial| symmetry.is_invariant(monomial))
                .unique()
                .map(move |monomial| (number, monomial))
                .collect_vec()
        };
        let multiples = equations.iter().flat_map(multipliers).collect_vec();

        let cost = self.estimate_cost(framed, &blocks, multiples.len());
        let (weights, bases) = blocks.into_iter().unzip();
        Ok(Some(Template { weights, bases, multiples, degree: self.degree, cost }))
    }

    /// About the seconds that the Schur-complement method takes on these blocks and this many
    /// multiples.
    fn estimate_cost(
        &self,
        framed: &FramedFacts,
        blocks: &[(Vec<FactId>, Vec<Monomial>)],
        multiples: usize,
    ) -> f64 {
        let facts = &framed.facts;
        let variables = framed.variable_count();
        let nonzeros_of = |(set, basis): &(Vec<FactId>, Vec<Monomial>)| {
            let terms: f64 =
                set.iter().map(|&id| facts[id].polynomial.monomials().len() as f64).product();
            let entries = basis.len() * (basis.len() + 1) / 2;
            entries as f64
                * terms.min(monomial_count(variables, compute_weight_degree(facts, set)) as f64)
        };
        let nonzeros = blocks.iter().map(nonzeros_of).sum::<f64>()
            + TUNING.nonzeros_per_multiple * multiples as f64;
        let one_degree = framed.is_homogeneous() && self.degree > 0 && variables > 0;
        let all = monomial_count(variables - usize::from(one_degree), self.degree) as f64;
        // The blocks with no weight partition the equations, unless their bases overlap so far that
        // one has nearly all.
        let plain =
            blocks.iter().filter(|(set, _)| set.is_empty()).map(|(_, basis)| basis).collect_vec();
        let covered = || {
            let largest = plain.iter().map(|basis| basis.len()).max().unwrap_or(0);
            largest as f64 / plain.iter().copied().flatten().unique().count().max(1) as f64
        };
        let overlap = if self.sparsity == Sparsity::None { 0.0 } else { covered().powi(2) };
        let rows = (all * overlap.max((plain.len().max(1) as f64).recip())).min(nonzeros / 2.0);
        let dense = rows.powi(3) / TUNING.factoring_rate + rows * nonzeros / TUNING.forming_rate;
        let entries = blocks.iter().map(|(_, basis)| (basis.len() * (basis.len() + 1) / 2) as f64);
        let sparse = entries.map(|entries| entries.powi(3)).sum::<f64>() / TUNING.clarabel_rate;
        (if self.sparsity == Sparsity::None { dense } else { dense.min(sparse) })
            + nonzeros * TUNING.seconds_per_nonzero
            + blocks.len() as f64 * TUNING.seconds_per_block
    }
}

impl Template {
    /// Returns the template of an identity with these terms, whose bases the caller has.
    pub fn from_terms(weights: Vec<Vec<FactId>>, multiples: Vec<(FactId, Monomial)>) -> Self {
        Self { weights, bases: Vec::new(), multiples, degree: 0, cost: 0.0 }
    }

    /// The program whose identity this is.
    pub fn build_program(&self, facts: &Facts) -> Program {
        let mut program = Program::minimise(Polynomial::zero());
        self.multiples.iter().for_each(|(id, monomial)| {
            program.constrain(&facts[*id].polynomial * &monomial.clone().into(), whole(0))
        });
        self.weights.iter().zip(&self.bases).for_each(|(set, basis)| {
            program.nonnegative_on_squares(compute_weight(facts, set), basis.iter().cloned())
        });
        program
    }

    /// A block whose term is positive if its Gram matrix is definite, and the index of the constant
    /// in its basis.
    pub fn find_positive_term<'b>(
        &self,
        facts: &Facts,
        bases: impl IntoIterator<Item = &'b Vec<Polynomial>>,
    ) -> Option<(usize, usize)> {
        let constant = |(block, basis): (usize, &Vec<Polynomial>)| {
            Some((block, basis.iter().position(|element| element.degree() == 0)?))
        };
        let strict = bases
            .into_iter()
            .enumerate()
            .filter(|(block, _)| is_strict(facts, &self.weights[*block]));
        strict
            .filter_map(constant)
            .min_by_key(|&(block, _)| self.weights[block] != [facts.negation_id()])
    }

    /// Whether a block is part of the multiplier of a strict negated goal.
    pub fn multiplies_goal(&self, facts: &Facts, block: usize) -> bool {
        let goal = facts.negation_id();
        facts.negation().relation == Relation::Above
            && self.weights[block].iter().filter(|&&id| id == goal).count() == 1
    }

    /// Whether definite Gram matrices on these blocks would give a contradiction, or a multiplier
    /// of the goal.
    pub fn is_useful(&self, facts: &Facts, blocks: &[Block]) -> bool {
        self.find_positive_term(facts, blocks.iter().map(|block| &block.basis)).is_some()
            || blocks
                .iter()
                .enumerate()
                .any(|(index, block)| !block.basis.is_empty() && self.multiplies_goal(facts, index))
    }

    /// Whether two templates ask for the same identity.
    pub fn is_same(&self, other: &Self) -> bool {
        self.weights == other.weights
            && self.bases == other.bases
            && self.multiples == other.multiples
    }
}
