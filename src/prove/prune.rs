//! Dropping the steps and lemmas that a derivation does not use, since searches try more than they
//! keep.

use super::facts::{iter_fact_indices, list_premises, map_fact_indices};
use itertools::Itertools;
use soscert_verifier::format::{Argument, Derivation, Step};

/// The argument without its unused steps. It begins with this many facts.
fn prune_argument(Argument { steps, mut conclusion }: Argument, initial_count: usize) -> Argument {
    let mut is_used =
        (0..initial_count + steps.len()).map(|index| index < initial_count).collect_vec();
    iter_fact_indices(&mut conclusion).for_each(|index| is_used[*index] = true);
    let mut kept = Vec::new();
    for (step_index, mut step) in steps.into_iter().enumerate().rev() {
        if is_used[initial_count + step_index] {
            list_premises(&mut step).into_iter().for_each(|index| is_used[*index] = true);
            kept.push(step);
        }
    }
    let new_indices = compute_new_indices(&is_used);
    kept.reverse();
    map_fact_indices(Argument { steps: kept, conclusion }, |index| new_indices[index])
}

/// For each item, the number of used ones before it.
fn compute_new_indices(is_used: &[bool]) -> Vec<usize> {
    is_used
        .iter()
        .scan(0, |count, &is_used| Some(std::mem::replace(count, *count + usize::from(is_used))))
        .collect()
}

fn iter_lemma_indices(argument: &mut Argument) -> impl Iterator<Item = &mut usize> {
    argument.steps.iter_mut().filter_map(|step| {
        if let Step::Use(instance) = step { Some(&mut instance.lemma) } else { None }
    })
}

/// A derivation for a statement with this many hypotheses, which keeps the `required` lemmas and
/// what it needs.
pub fn prune_derivation(
    Derivation { lemmas, argument }: Derivation,
    hypotheses: usize,
    required: &[usize],
) -> Derivation {
    let mut argument = prune_argument(argument, hypotheses + 1);
    let mut kept = Vec::new();
    let mut is_used = (0..lemmas.len()).map(|index| required.contains(&index)).collect_vec();
    iter_lemma_indices(&mut argument).for_each(|index| is_used[*index] = true);
    for (index, mut lemma) in lemmas.into_iter().enumerate().rev() {
        if is_used[index] {
            lemma.argument = prune_argument(lemma.argument, lemma.statement.hypotheses.len() + 1);
            iter_lemma_indices(&mut lemma.argument).for_each(|index| is_used[*index] = true);
            kept.push(lemma);
        }
    }
    let new_indices = compute_new_indices(&is_used);
    kept.reverse();
    let arguments = kept.iter_mut().map(|lemma| &mut lemma.argument).chain([&mut argument]);
    arguments.flat_map(iter_lemma_indices).for_each(|index| *index = new_indices[*index]);
    Derivation { lemmas: kept, argument }
}
