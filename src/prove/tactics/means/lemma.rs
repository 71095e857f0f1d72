//! The inequality of the means with integer weights, as a chain of lemmas.

use crate::exact::number::compute_binomial;
use crate::model::factors::{divide_exactly, power};
use crate::model::{Monomial, Polynomial, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{FactId, Facts, LemmaId};
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};

/// Adds the lemma that u₀, …, m ≥ 0 and Π uᵢ^nᵢ ≥ m^Σnᵢ give Σ nᵢ·uᵢ ≥ Σnᵢ·m, for these `counts`
/// nᵢ.
///
/// The first two of the uᵢ are replaced by their mean, and so on.
pub fn add_mean_lemma(search: &Search, counts: &[usize]) -> Option<LemmaId> {
    let names = (0..=counts.len()).map(|index| format!("u{index}")).collect_vec();
    let total: usize = counts.iter().sum();
    let search = Search { variables: &names, ..*search };
    let u = (0..names.len()).map(Polynomial::variable).collect_vec();
    let build_product = |counts: &[usize], first: usize| {
        Polynomial::from(Monomial::new(
            counts.iter().zip(first..).flat_map(|(&count, variable)| vec![variable; count]),
        ))
    };
    let m = &u[counts.len()];
    let mean = Polynomial::linear_combination(counts.iter().map(|&count| count.into()).zip(&u))
        - scaled(m, &whole(total));
    let polynomials = u.iter().cloned().chain([build_product(counts, 0) - power(m, total)]);
    let hypotheses =
        polynomials.map(|polynomial| Fact::new(polynomial, Relation::AtLeast)).collect_vec();
    let goal = Fact::new(mean, Relation::AtLeast);
    let facts = Facts::new(hypotheses.clone(), goal.negation());
    let ids = facts.hypothesis_ids().collect_vec();
    let (&product_bound, sign_ids): (&FactId, _) = ids.split_last()?;
    let mut reduction = Reduction::new(&search, &facts);
    let found = if let [first, second, rest @ ..] = counts {
        let merged = first + second;
        let signs = reduction.signs();
        let middle = scaled(
            &Polynomial::linear_combination(
                [(*first).into(), (*second).into()].into_iter().zip(&u),
            ),
            &whole(merged).recip(),
        );
        let builder = signs.add_terms(
            ContradictionBuilder::new([reduction.get_assumption_id()]),
            &middle,
            &[],
        )?;
        let sign = reduction.deduce_fact(middle.clone(), Relation::AtLeast, builder);
        // What the mean gains is (u₀ − u₁)² times a polynomial with positive coefficients.
        let larger = power(&middle, merged) * build_product(rest, 2);
        let difference = &u[0] - &u[1];
        let gain = divide_exactly(&(&larger - build_product(counts, 0)), &power(&difference, 2))?;
        let builder = signs.add_terms_times_square(
            ContradictionBuilder::new([reduction.get_assumption_id()]).add_product([product_bound]),
            &gain,
            &[],
            &difference,
        )?;
        let premise = reduction.deduce_fact(larger - power(m, total), Relation::AtLeast, builder);
        let lemma = add_mean_lemma(&search, &[&[merged], rest].concat())?;
        let goal = reduction.apply_lemma(lemma.instantiate(
            [&[middle], &u[2..]].concat(),
            [&[sign], &sign_ids[2..], &[premise]].concat(),
        ));
        reduction.conclude_from_goal(goal)
    } else {
        // With d = n·(m − u) > 0, mⁿ − uⁿ = (u + d/n)ⁿ − uⁿ.
        let negation = reduction.negation;
        let compute_coefficient =
            |j: usize| compute_binomial(total, j) / whole(total).pow(j as i32);
        let add_term = |sum: ContradictionBuilder, j| {
            sum.add_square(
                compute_coefficient(j),
                Polynomial::one(),
                [vec![negation; j], vec![sign_ids[0]; total - j]].concat(),
            )
        };
        let start =
            ContradictionBuilder::with_margin(compute_coefficient(total), vec![negation; total])
                .add_product([product_bound]);
        reduction.conclude((1..total).fold(start, add_term))
    };
    let Found::Contradiction(argument) = found else { return None };
    Some(search.add_lemma(hypotheses, goal, argument))
}
