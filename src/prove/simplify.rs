//! Rewriting the identities of a proof with few and short squares, for a reader.
//!
//! Any square in such an identity lies in the span of its Gram matrix's basis. The short elements
//! of that span are listed, and a linear program picks a sparse set of them.

use super::facts::from_indices;
use super::linear_programming::Terms;
use crate::certified::About;
use crate::model::derivation::list_proved_statements;
use crate::model::factors::to_primitive;
use crate::model::{Polynomial, decompose_gram, scaled};
use crate::{Certified, Control, Result, Verdict};
use itertools::Itertools;
use soscert_verifier::format::{Argument, Contradiction, Fact, Gram, Proof, Step};

tuning! {
    /// The greatest side of a Gram matrix that is rewritten. The pairs of its elements are listed.
    max_side: usize = 30,
    /// The most squares that one linear program chooses from, which takes under a second.
    max_candidates: usize = 1500,
    /// The most terms of those squares in all, which is the size of that program.
    max_terms: usize = 60_000,
    /// Each round combines two elements of the last, so these reach four of the basis.
    combination_rounds: usize = 2,
    /// Only this many of the shortest elements are combined in a later round.
    max_combined: usize = 40,
    /// The most elements that a weight takes from the others, which are the shortest.
    max_borrowed: usize = 12,
    /// The most candidates for each element of a basis. Longer ones are seldom chosen.
    candidates_per_element: usize = 8,
    /// An identity of at most this many single squares is left as it is, and so is any in a proof
    /// with labels or steps, since it may be its author's.
    max_unchanged_squares: usize = 3,
    /// The most identities of one proof that are rewritten. A longer proof is not read by hand.
    max_identities: usize = 50,
    /// The characters of a term beside its polynomial: a sign, brackets and the exponent.
    term_overhead: usize = 8,
}

/// Returns about the number of characters in which `polynomial` is written.
fn measure_length(polynomial: &Polynomial) -> usize {
    polynomial.text(&|_| "x".into()).len()
}

/// Returns up to `count` of the shortest polynomials in the span of the primitive `basis` that
/// cancelling a term between two elements gives, or adding or subtracting them.
fn list_short_elements(basis: &[Polynomial], count: usize) -> Vec<Polynomial> {
    let mut elements = basis.to_vec();
    for _ in 0..TUNING.combination_rounds {
        let combine = |[left, right]: [&Polynomial; 2]| {
            let common = left.monomials().filter(|term| right.numerators().contains_key(term));
            let ratios =
                common.map(|term| left.coefficient(term) / right.coefficient(term)).unique();
            let cancelled = ratios.map(|ratio| left - scaled(right, &ratio));
            cancelled.chain([left - right, left + right]).collect_vec()
        };
        let combined =
            elements.iter().take(TUNING.max_combined).array_combinations().flat_map(combine);
        let combined =
            combined.filter(|new| !new.is_zero()).map(|new| to_primitive(&new)).collect_vec();
        elements = elements
            .into_iter()
            .chain(combined)
            .unique()
            .sorted_by_cached_key(measure_length)
            .collect();
    }
    elements.into_iter().take(count).chain(basis.iter().cloned()).unique().collect()
}

fn measure_contradiction(contradiction: &Contradiction) -> usize {
    let measure_gram = |gram: &Gram| {
        let measure = |(weight, root): (_, Polynomial)| {
            measure_length(&Polynomial::from(weight))
                + measure_length(&to_primitive(&root))
                + TUNING.term_overhead
        };
        decompose_gram(gram).into_iter().map(measure).sum::<usize>()
    };
    let squares = contradiction.products.iter().map(|product| measure_gram(&product.gram));
    let multiples =
        contradiction.multiples.iter().map(|multiple| measure_length(&multiple.multiplier));
    squares.chain(multiples).sum()
}

/// Returns a shorter contradiction among `facts` than `found`, if one is found.
fn shorten(
    found: &Contradiction,
    facts: &[Fact],
    control: &Control,
) -> Result<Option<Contradiction>> {
    let grams = found.products.iter().map(|product| (from_indices(&product.facts), &product.gram));
    let weights = grams.into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    let list_basis = |grams: &[&Gram]| {
        grams.iter().flat_map(|gram| &gram.basis).map(to_primitive).unique().collect_vec()
    };
    let bases = weights.iter().map(|(_, grams)| list_basis(grams)).collect_vec();
    if bases.iter().any(|basis| basis.len() > TUNING.max_side) {
        return Ok(None);
    }
    // The zeros of the goal bind all weights alike, so an element may serve another weight too.
    let pool = bases
        .iter()
        .flatten()
        .unique()
        .sorted_by_cached_key(|element| measure_length(element))
        .collect_vec();
    let pair_count: usize = bases.iter().map(|basis| basis.len().pow(2)).sum();
    let mut terms = Terms::from_multiples(found);
    for ((ids, grams), basis) in weights.iter().zip(&bases) {
        let is_alike =
            |other: &&&Polynomial| basis.iter().any(|element| element.degree() == other.degree());
        let borrowed =
            pool.iter().filter(is_alike).take(TUNING.max_borrowed).map(|&element| element.clone());
        let basis_count = basis.len();
        let extended = basis.iter().cloned().chain(borrowed).unique().collect_vec();
        let count = (TUNING.max_candidates * basis_count.pow(2) / pair_count)
            .min(TUNING.candidates_per_element * extended.len());
        let roots =
            grams.iter().flat_map(|gram| decompose_gram(gram)).map(|(_, root)| to_primitive(&root));
        let elements = list_short_elements(&extended, count).into_iter().chain(roots).unique();
        terms.squares.extend(elements.map(|element| (element, ids.clone())));
    }
    let columns = terms.build_columns(facts);
    if columns.iter().map(|column| column.monomials().len()).sum::<usize>() > TUNING.max_terms {
        return Ok(None);
    }
    let factors =
        terms.squares.iter().map(|term| &term.0).chain(terms.multiples.iter().map(|term| &term.0));
    let lengths =
        factors.map(|factor| (measure_length(factor) + TUNING.term_overhead) as f64).collect_vec();
    let solutions = terms.solve_sparse(&columns, &lengths, control)?.into_iter();
    let shortest = solutions.map(|builder| builder.build(facts)).min_by_key(measure_contradiction);
    Ok(shortest.filter(|shorter| measure_contradiction(shorter) < measure_contradiction(found)))
}

fn list_contradictions(
    argument: &mut Argument,
) -> impl Iterator<Item = Option<&mut Contradiction>> {
    let deductions = argument.steps.iter_mut().map(|step| match step {
        Step::Deduce(deduction) => Some(&mut deduction.contradiction),
        Step::Use(_) => None,
    });
    deductions.chain([Some(&mut argument.conclusion)])
}

/// Returns a verified certificate of the same claim as `verdict` whose identities are shorter, if
/// one is found.
pub fn simplify_proof(verdict: &Verdict, control: &Control) -> Result<Option<Certified>> {
    let certificate = verdict.certificate();
    let mut proof = certificate.proof.clone();
    let (lemmas, last) = match &mut proof {
        Proof::Proved(derivation) => (&mut derivation.lemmas, Some(&mut derivation.argument)),
        Proof::Minimum(minimum) => {
            (&mut minimum.derivation.lemmas, Some(&mut minimum.derivation.argument))
        }
        Proof::Feasible(feasibility) => (&mut feasibility.lemmas, None),
        _ => return Ok(None),
    };
    let arguments = lemmas.iter_mut().map(|lemma| &mut lemma.argument).chain(last);
    let mut shortened_count = 0;
    let has_steps = certificate
        .written
        .as_ref()
        .is_some_and(|written| written.labels.is_some() || written.terms.is_some());
    for (argument, proved) in arguments.zip(list_proved_statements(verdict)) {
        for (index, contradiction) in (proved.goal_index() + 1..).zip(list_contradictions(argument))
        {
            let is_long = |found: &&mut Contradiction| {
                let sides = found.products.iter().map(|product| product.gram.basis.len());
                let square_count = found
                    .products
                    .iter()
                    .filter(|product| {
                        product.gram.basis.iter().any(|element| element.monomials().len() > 1)
                    })
                    .count();
                sides.max() > Some(1) || (!has_steps && square_count > TUNING.max_unchanged_squares)
            };
            let Some(contradiction) =
                contradiction.filter(is_long).filter(|_| shortened_count < TUNING.max_identities)
            else {
                continue;
            };
            let facts = match index < proved.facts.len() {
                true => proved.list_deduction_facts(index),
                false => proved.facts.clone(),
            };
            shortened_count += 1;
            if let Some(shorter) = shorten(contradiction, &facts, control)? {
                *contradiction = shorter;
            }
        }
    }
    let about = About::from(&certificate.statement);
    (proof != certificate.proof)
        .then(|| {
            Certified::with_written_statement(about, certificate.written.as_ref(), &proof, control)
        })
        .transpose()
}
