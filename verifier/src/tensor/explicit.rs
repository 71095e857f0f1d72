//! Explicit Gram matrices for the two programs, and the paper's exact-kernel argument (SPEC section
//! 5.5).

use super::{Problem, Terms};
use crate::cost::Work;
use crate::definite::is_definite;
use crate::exact::{Rational, Round, count_words, dot};
use crate::failure::expect_order;
use crate::format::{GramProof, KernelRecovery, Term};
use crate::{Budget, Checked, Monomial, Polynomial};
use num_bigint::BigInt;
use std::collections::HashMap;
use std::ops::Range;

/// The index ranges of the variables x, y and z.
pub fn variable_ranges([n1, n2, n3]: [usize; 3]) -> [Range<usize>; 3] {
    [0..n1, n1..n1 + n2, n1 + n2..n1 + n2 + n3]
}

/// Rule K1: the first block has the program's basis, and the rest of the proof stays within its
/// degree.
fn check_standard_basis(problem: &Problem, proof: &GramProof) -> Checked {
    let ([x, y, z], [n1, n2, _]) = (variable_ranges(problem.dims), problem.dims);
    let is_quartic = problem.statement.degree == 4;
    let is_fully_occupied = problem.statement.role_lengths() == problem.dims;
    require!(
        "K1",
        is_quartic || is_fully_occupied,
        "at degree 6 every slice should hold an observation"
    );
    let x_monomial_count =
        if is_quartic { n1 } else { n1.saturating_mul(n2).saturating_mul(n2 + 1) / 2 };
    let Some((first, others)) = proof.blocks.split_first() else {
        reject!("K1", "there should be a Gram block")
    };
    let (actual, side) = (first.basis.len(), x_monomial_count.saturating_add(problem.pair_count()));
    require!("K1", actual == side, "the first block should have side {side}, found {actual}");
    let mut basis: Vec<Monomial> =
        y.clone().flat_map(|b| z.clone().map(move |c| Monomial::new([b, c]))).collect();
    for a in x {
        if is_quartic {
            basis.push(Monomial::new([a]));
        } else {
            basis.extend(
                y.clone().flat_map(|b| (b..y.end).map(move |other| Monomial::new([a, b, other]))),
            );
        }
    }
    basis.sort();
    for (i, (actual, expected)) in first.basis.iter().zip(basis).enumerate() {
        require!(
            "K1",
            *actual == expected.clone().into(),
            "basis element {i} should be {:?}",
            expected.variables()
        );
    }
    let fits = |polynomial: &Polynomial, degree| {
        polynomial.degree() <= degree && polynomial.variable_count() <= z.end
    };
    let is_within_degree = if is_quartic {
        others.is_empty() && proof.sphere.is_zero()
    } else {
        others.iter().flat_map(|block| &block.basis).all(|element| fits(element, 3))
            && fits(&proof.sphere, 4)
    };
    require!(
        "K1",
        is_within_degree,
        "a further block or the sphere's multiplier goes beyond the program's degree or variables"
    );
    Ok(())
}

/// Rule K2: the objective less the sum of squares is 2T(x, y, z), for some T on Ω. Returns ⟨T, y⟩
/// and ‖T‖².
pub(super) fn check_dual_form(
    problem: &Problem,
    proof: &GramProof,
    budget: &Budget,
) -> Checked<(Rational, Rational)> {
    check_standard_basis(problem, proof)?;
    let [x, y, z] = variable_ranges(problem.dims);
    let [x_square, y_square, z_square] =
        [&x, &y, &z].map(|range| Polynomial::squared_norm(range.clone()));
    let yz_objective = if problem.statement.degree == 4 { &y_square * &z_square } else { z_square };
    let mut parts = vec![
        x_square,
        yz_objective,
        -&budget.multiply(&proof.sphere, &(&y_square - &Polynomial::one()))?,
    ];
    for (block_index, block) in proof.blocks.iter().enumerate() {
        parts.push(
            -&block
                .check_sum_of_squares(budget)
                .map_err(|failure| failure.with_location(format!("block {block_index}")))?,
        );
    }
    let doubled_form = budget.sum(&parts)?;

    let values: Vec<Rational> = problem.values().cloned().collect();
    let (values, denominator) = budget.over_common_denominator(&values)?;
    let monomial = |&[a, b, c]: &[usize; 3]| Monomial::new([a, y.start + b, z.start + c]);
    let observed: HashMap<Monomial, BigInt> =
        problem.positions.iter().map(monomial).zip(values).collect();
    let (mut correlation, mut square) = (BigInt::default(), BigInt::default());
    for (monomial, numerator) in doubled_form.numerators() {
        let Some(value) = observed.get(monomial) else {
            reject!(
                "K2",
                "the identity leaves the monomial {:?}, which is not observed",
                monomial.variables()
            );
        };
        correlation += numerator * value;
        square += numerator * numerator;
    }
    let scale: BigInt = doubled_form.denominator() * 2;
    Ok((Rational::new(correlation, &scale * denominator), Rational::new(square, scale.pow(2))))
}

fn are_independent(vectors: &[Vec<BigInt>], budget: &Budget) -> Checked<bool> {
    let max_words = vectors.iter().flatten().map(count_words).max().unwrap_or(0);
    budget.charge(Work::InnerProducts {
        vectors: vectors.len(),
        length: vectors.iter().map(Vec::len).sum(),
        words: max_words,
    })?;
    let row = |i: usize| vectors[..=i].iter().map(|other| dot(&vectors[i], other)).collect();
    is_definite(&(0..vectors.len()).map(row).collect::<Vec<_>>(), budget)
}

/// Rule K4: the vᵢ are independent, no two wᵢ are parallel, and the terms are independent on Ω.
fn check_term_independence(problem: &Problem, terms: &[Term], budget: &Budget) -> Checked {
    let vectors = |role: usize| -> Vec<Vec<BigInt>> {
        terms.iter().map(|term| term.vectors[role].0.clone()).collect()
    };
    require!(
        "K4",
        are_independent(&vectors(1), budget)?,
        "the y vectors are not shown to be independent"
    );
    let z = vectors(2);
    for (i, j) in (0..z.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let is_nonparallel = are_independent(&[z[i].clone(), z[j].clone()], budget)?;
        require!(
            "K4",
            is_nonparallel,
            "the z vectors of terms {j} and {i} are not shown to differ in direction"
        );
    }
    let on_omega = |term: &Term| {
        problem.positions.iter().map(|&position| term.unweighted_entry(position)).collect()
    };
    let independent = are_independent(&terms.iter().map(on_omega).collect::<Vec<_>>(), budget)?;
    require!(
        "K4",
        independent,
        "the terms are not shown to be independent on the observed positions"
    );
    Ok(())
}

/// Rules K1 to K4. K3: the lower bound reaches Σλᵢ, and the first block's kernel has dimension at
/// most r.
pub(super) fn check_exact_kernel(
    problem: &Problem,
    proof: &KernelRecovery,
    terms: &Terms,
    budget: &Budget,
) -> Checked {
    let (correlation, _) = check_dual_form(problem, &proof.gram, budget)?;
    expect_order("K3", ("Σλᵢ", &terms.bound_total_norm(Round::Up)), ("⟨T, y⟩", &correlation))?;
    let (kernel_count, rank) = (proof.gram.blocks[0].kernel.len(), terms.rank());
    require!(
        "K3",
        kernel_count <= rank,
        "the first block should list at most {rank} kernel vectors, found {kernel_count}"
    );
    check_term_independence(problem, &proof.terms, budget)
}
