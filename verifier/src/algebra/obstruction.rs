//! Pseudo-distributions, which show that no identity of some form and degree exists (SPEC section
//! 6.4).

use super::fact::escape_homoglyphs;
use crate::cost::Work;
use crate::exact::count_words;
use crate::failure::expect_length;
use crate::format::{Fact, Form, Integers, Obstruction, PolynomialStatement, Relation};
use crate::{Budget, Checked, Monomial, Polynomial};
use num_bigint::{BigInt, Sign};
use num_traits::Zero;
use std::collections::HashMap;

impl Form {
    /// The maximum number of hypotheses in one product.
    pub fn max_factors(self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Putinar => 1,
            Self::Products => usize::MAX,
        }
    }
}

/// The sets of at most `max_factors` inequalities whose product has at most this `degree`: by size,
/// then in lexicographic order.
pub fn enumerate_products(
    facts: &[Fact],
    max_factors: usize,
    degree: usize,
    budget: &Budget,
) -> Checked<Vec<Vec<usize>>> {
    let mut sets = vec![Vec::new()];
    let mut next_index = 0;
    while let Some(set) = sets.get(next_index).filter(|set| set.len() < max_factors).cloned() {
        budget.charge(Work::Sets { sets: sets.len(), size: set.len(), hypotheses: facts.len() })?;
        let set_degree: usize =
            set.iter().map(|&index: &usize| facts[index].polynomial.degree()).sum();
        let later = facts.iter().enumerate().skip(set.last().map_or(0, |last| last + 1));
        let candidates = later.filter(|(_, fact)| {
            fact.relation.is_inequality() && set_degree + fact.polynomial.degree() <= degree
        });
        sets.extend(candidates.map(|(index, _)| [&set[..], &[index]].concat()));
        next_index += 1;
    }
    Ok(sets)
}

/// The number of monomials of at most this `degree`, or `usize::MAX` on overflow.
pub fn monomial_count(variables: usize, degree: usize) -> usize {
    let (small, large) = (variables.min(degree), variables.max(degree));
    (1..=small)
        .try_fold(1usize, |count, k| Some(count.checked_mul(large.checked_add(k)?)? / k))
        .unwrap_or(usize::MAX)
}

/// The linear map Ẽ of a proof.
struct Expectation<'a> {
    variables: usize,
    /// Every monomial that the proof can reach, in order.
    monomials: &'a [Monomial],
    moments: HashMap<&'a Monomial, &'a BigInt>,
    /// The maximum length of a moment, in words.
    words: usize,
    budget: &'a Budget,
}

impl Expectation<'_> {
    fn monomials_up_to(&self, degree: usize) -> &[Monomial] {
        &self.monomials[..monomial_count(self.variables, degree)]
    }

    /// Ẽ\[polynomial · monomial\] times the polynomial's denominator.
    fn evaluate_product(&self, polynomial: &Polynomial, monomial: &Monomial) -> Checked<BigInt> {
        let degree = polynomial.degree() + monomial.degree();
        self.budget.charge(Work::Expectation {
            size: polynomial.size_in_words(),
            degree,
            words: self.words,
        })?;
        Ok(polynomial
            .numerators()
            .iter()
            .map(|(term, numerator)| numerator * self.moments[&(term * monomial)])
            .sum())
    }

    /// Rule D1: Ẽ vanishes on the multiples of each equation.
    fn check_equations(&self, names: &[String], hypotheses: &[Fact], degree: usize) -> Checked {
        let equations =
            hypotheses.iter().enumerate().filter(|(_, fact)| fact.relation == Relation::Equal);
        for (index, Fact { polynomial, .. }) in equations {
            for monomial in degree
                .checked_sub(polynomial.degree())
                .map(|max_degree| self.monomials_up_to(max_degree))
                .unwrap_or_default()
            {
                let text = || {
                    Polynomial::from(monomial.clone())
                        .text(&|index| escape_homoglyphs(&names[index]))
                };
                require!(
                    "D1",
                    self.evaluate_product(polynomial, monomial)?.is_zero(),
                    "Ẽ should vanish on hypothesis {index} times {}",
                    text()
                );
            }
        }
        Ok(())
    }

    /// Rule G1, for the matrix of Ẽ on a product of hypotheses times squares.
    fn check_moment_matrix(
        &self,
        factors: &[&Polynomial],
        degree: usize,
        kernel: &[Integers],
    ) -> Checked {
        let weight = factors
            .iter()
            .try_fold(Polynomial::one(), |weight, factor| self.budget.multiply(&weight, factor))?;
        let basis = self.monomials_up_to(
            (degree - factors.iter().map(|factor| factor.degree()).sum::<usize>()) / 2,
        );
        let words = self.words + weight.numerators().values().map(count_words).max().unwrap_or(0);
        self.budget.charge(Work::MomentMatrix { side: basis.len(), words })?;
        let row = |i: usize| {
            basis[..=i]
                .iter()
                .map(|other| self.evaluate_product(&weight, &(&basis[i] * other)))
                .collect()
        };
        crate::gram::check_semidefinite(
            &(0..basis.len()).map(row).collect::<Checked<Vec<_>>>()?,
            kernel,
            self.budget,
        )
    }
}

/// Rules D1, G1 and D2.
pub(super) fn check_pseudo_distribution(
    statement: &PolynomialStatement,
    goal: &Fact,
    proof: &Obstruction,
    budget: &Budget,
) -> Checked {
    require!(
        "S2",
        goal.relation != Relation::Unequal,
        "a goal with != has no identity to rule out"
    );
    let values = check_positivity(
        &statement.variables,
        &statement.hypotheses,
        &[&goal.polynomial],
        proof,
        budget,
    )?;
    let sign = values.first().map_or(Sign::NoSign, BigInt::sign);
    let violated = sign == Sign::Minus || (sign == Sign::Plus && goal.relation == Relation::Equal);
    require!(
        "D2",
        violated,
        "Ẽ should violate the goal, but its value there has the sign {sign:?}"
    );
    Ok(())
}

/// Rules D1 and G1. Returns Ẽ of each of `goals`, times its denominator.
pub(super) fn check_positivity(
    names: &[String],
    hypotheses: &[Fact],
    goals: &[&Polynomial],
    proof: &Obstruction,
    budget: &Budget,
) -> Checked<Vec<BigInt>> {
    let Obstruction { form, degree, moments: Integers(moments), kernels } = proof;
    let variables = names.len();
    let max_degree = goals.iter().map(|goal| goal.degree()).fold(*degree, usize::max);
    budget.charge(Work::Monomials {
        count: monomial_count(variables, max_degree),
        degree: max_degree,
    })?;
    expect_length("the list of moments", moments.len(), monomial_count(variables, max_degree))?;
    let (monomials, words) = (
        &Monomial::up_to(variables, max_degree),
        moments.iter().map(count_words).max().unwrap_or(0),
    );
    let expectation = Expectation {
        variables,
        monomials,
        moments: monomials.iter().zip(moments).collect(),
        words,
        budget,
    };

    expectation.check_equations(names, hypotheses, *degree)?;
    let sets = enumerate_products(hypotheses, form.max_factors(), *degree, budget)?;
    expect_length("the list of kernels", kernels.len(), sets.len())?;
    for (set, kernel) in sets.iter().zip(kernels) {
        let factors: Vec<_> = set.iter().map(|&index| &hypotheses[index].polynomial).collect();
        let checked = expectation.check_moment_matrix(&factors, *degree, kernel);
        checked.map_err(|failure| {
            failure.with_location(format!("the moment matrix of the hypotheses {set:?}"))
        })?;
    }
    goals.iter().map(|goal| expectation.evaluate_product(goal, &Monomial::default())).collect()
}
