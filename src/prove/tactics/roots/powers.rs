//! Removing roots by raising both sides to a power, or by taking each root as a variable in place
//! of one under it.

use super::{RadicalProblem, split_root_terms};
use crate::Result;
use crate::model::factors::power;
use crate::model::{Polynomial, list_variables};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::reduction::Reduction;
use crate::prove::tactics::denominators;
use itertools::Itertools;
use num_integer::Integer;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The maximum number of terms with a root, since every split into two sides is tried.
    max_root_terms: usize = 4,
    /// The most terms with a root in a goal that is squared before its roots are bounded.
    max_squared_terms: usize = 6,
    /// The highest power that the sides are raised to, which bounds the degree.
    max_exponent: usize = 12,
    /// The most products of terms in such a power.
    max_products: f64 = 2e5,
    /// The seconds of effort for showing that the smaller side is nonnegative.
    effort_for_sign: f64 = 0.3,
}

/// The polynomial with the power of each root replaced.
fn reduce_root_powers(definitions: &[Definition], polynomial: Polynomial) -> Option<Polynomial> {
    definitions
        .iter()
        .rev()
        .filter(|definition| definition.index > 1)
        .try_fold(polynomial, |polynomial, definition| definition.reduce_polynomial(&polynomial))
}

/// Replaces the power of each root in the negated goal, from the last, and the reciprocals that
/// stand beside roots.
pub fn reduce_goal_powers(reduction: &mut Reduction) -> Option<()> {
    for definition in
        reduction.list_definitions().iter().rev().filter(|definition| definition.index > 1)
    {
        reduction.negation = reduction.reduce_fact(reduction.negation, definition)?;
    }
    Some(())
}

/// Splits a negated goal as V > U ≥ 0, and goes on from Vᵏ > Uᵏ, if that leaves fewer terms with a
/// root.
pub fn raise_both_sides<'a>(rooted: &RadicalProblem<'a>) -> Result<Option<Reduction<'a>>> {
    let mut reduction = rooted.reduction.clone();
    let samples = &rooted.samples;
    // The reciprocal of a root is cleared, so that only the roots themselves are left to raise.
    let irrational = super::find_irrational_variables(&reduction);
    denominators::clear_denominators(&mut reduction, |candidate| {
        irrational.contains(&candidate.variable)
    })?;
    if reduce_goal_powers(&mut reduction).is_none() {
        return Ok(None);
    }
    let negation = reduction.get_polynomial(reduction.negation).clone();
    let definitions = reduction.list_definitions();
    let (roots, rest) = split_root_terms(&reduction, &negation);
    let index_of = |variable: &usize| {
        definitions
            .iter()
            .find(|candidate| candidate.variable == *variable)
            .map_or(1, |candidate| candidate.index)
    };
    let is_constant = |variable: &usize| {
        definitions
            .iter()
            .any(|candidate| candidate.variable == *variable && candidate.is_constant())
    };
    // Terms that differ only in a reciprocal have the same root.
    let kind = |root: &crate::model::Monomial| {
        root.variables().iter().copied().filter(|candidate| index_of(candidate) > 1).collect_vec()
    };
    let count = |polynomial: &Polynomial| {
        let kinds = split_root_terms(&reduction, polynomial)
            .0
            .iter()
            .map(|term| kind(&term.0))
            .unique()
            .collect_vec();
        (kinds.iter().filter(|kind| !kind.iter().all(is_constant)).count(), kinds.len())
    };
    let groups = roots
        .iter()
        .map(|(root, coefficient)| (kind(root), coefficient * Polynomial::from(root.clone())))
        .into_group_map();
    let groups = groups
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0))
        .map(|(kind, parts)| (kind, Polynomial::sum(&parts)))
        .collect_vec();
    if groups.is_empty() {
        return Ok(Some(reduction).filter(|reduction| reduction.negation != rooted.original));
    }
    let groups = [groups, vec![(Vec::new(), rest)]].concat();
    let initial_count = count(&negation);
    let split = |chosen: Vec<&(Vec<usize>, Polynomial)>| {
        let smaller = -&Polynomial::sum(chosen.iter().map(|group| &group.1));
        let index = groups
            .iter()
            .flat_map(|group| &group.0)
            .map(index_of)
            .fold(1, |common: usize, candidate| common.lcm(&candidate));
        let larger = &negation + &smaller;
        let longest = smaller.monomials().len().max(larger.monomials().len()) as f64;
        let is_useful = index <= TUNING.max_exponent
            && longest.powi(index.min(4) as i32) <= TUNING.max_products
            && !smaller.is_zero()
            && !larger.is_zero();
        let raised = (is_useful && samples.is_nonnegative(&smaller))
            .then(|| power(&larger, index) - power(&smaller, index))?;
        let remaining = count(&reduce_root_powers(&definitions, raised)?);
        (remaining < initial_count)
            .then(|| ((remaining, !samples.is_nonnegative(&larger)), smaller, larger, index))
    };
    let splits = groups
        .iter()
        .powerset()
        .filter(|_| groups.len() <= TUNING.max_root_terms + 1)
        .filter_map(split);
    let Some(((_, is_signed), smaller, larger, index)) = splits.min_by_key(|split| split.0) else {
        return Ok(None);
    };

    raise_to_power(reduction, [smaller, larger], index, is_signed)
}

/// Goes on from V² > U², where U has the terms of the negated goal that are negative.
pub fn square_both_sides<'a>(rooted: &RadicalProblem<'a>) -> Result<Option<Reduction<'a>>> {
    let (reduction, samples) = (&rooted.reduction, &rooted.samples);
    let negation = reduction.get_polynomial(reduction.negation);
    let (roots, rest) = split_root_terms(reduction, negation);
    let is_square_root =
        reduction.list_definitions().iter().all(|definition| definition.index <= 2);
    if !is_square_root || !(3..=TUNING.max_squared_terms).contains(&roots.len()) {
        return Ok(None);
    }
    let terms = roots.into_iter().map(|(root, coefficient)| coefficient * Polynomial::from(root));
    let negative = terms.chain([rest]).filter(|term| samples.is_nonnegative(&-term)).collect_vec();
    let smaller = -&Polynomial::sum(&negative);
    let larger = negation + &smaller;
    if smaller.is_zero() || !samples.is_nonnegative(&larger) {
        return Ok(None);
    }
    raise_to_power(reduction.clone(), [smaller, larger], 2, false)
}

/// Replaces the negated goal V > U by Vᵏ > Uᵏ, where k is `index`, if U ≥ 0 can be shown. With
/// `is_signed`, V > 0 becomes a hypothesis.
pub fn raise_to_power<'a>(
    mut reduction: Reduction<'a>,
    [smaller, larger]: [Polynomial; 2],
    index: usize,
    is_signed: bool,
) -> Result<Option<Reduction<'a>>> {
    let raised = power(&larger, index) - power(&smaller, index);
    let known = [reduction.active.clone(), reduction.units.clone()].concat();
    let Some(weak) = reduction.establish_fact(
        Fact::new(smaller, Relation::AtLeast),
        &known,
        TUNING.effort_for_sign,
    )?
    else {
        return Ok(None);
    };
    let goal = reduction.negation;
    let supposed = reduction.get_assumption_id();
    let strict = reduction.deduce_fact(
        larger,
        Relation::Above,
        ContradictionBuilder::new([goal]).add_product([weak]).add_product([supposed]),
    );
    // Vᵏ − Uᵏ = (V − U)·Σ Vᵏ⁻¹⁻ʲ·Uʲ.
    let term = |j: usize| [vec![goal], vec![strict; index - 1 - j], vec![weak; j]].concat();
    let builder = (1..index).fold(
        ContradictionBuilder::new(term(0)).add_product([reduction.get_assumption_id()]),
        |builder, j| builder.add_product(term(j)),
    );
    reduction.negation = reduction.deduce_fact(raised, Relation::Above, builder);
    reduction.active.extend(is_signed.then_some(strict));
    Ok(reduce_goal_powers(&mut reduction).map(|()| reduction))
}

/// Keeps only the signs of the roots, if the goal has no other variable.
pub fn keep_root_signs<'a>(reduction: &Reduction<'a>) -> Option<Reduction<'a>> {
    let variables = list_variables(reduction.get_polynomial(reduction.negation));
    let mut reduction = reduction.clone();
    let signs = reduction.signs();
    let sign = |&variable: &usize| {
        Some(
            signs
                .get_variable_sign(variable)
                .filter(|_| variable >= reduction.search.user_variable_count)?
                .0,
        )
    };
    reduction.active = variables.iter().map(sign).collect::<Option<_>>()?;
    reduction.freed = variables;
    Some(reduction)
}
