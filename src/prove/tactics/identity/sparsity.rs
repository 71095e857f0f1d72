//! Smaller bases: the Newton polytope, and correlative and term sparsity.

use crate::model::{Monomial, Polynomial};
use good_lp::{Expression, ProblemVariables, SolverModel, variable};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};

fn get_variable_exponent(monomial: &Monomial, variable: usize) -> usize {
    monomial.variables().iter().filter(|&&other| other == variable).count()
}

/// The monomials m with m² in the Newton polytope of a polynomial. No other can occur in its
/// squares (Reznick).
///
/// The vertices of that polytope are even, so membership is a linear program over the even
/// monomials.
pub fn restrict_to_newton_polytope(
    polynomial: &Polynomial,
    variables: usize,
    mut basis: Vec<Monomial>,
) -> Vec<Monomial> {
    let even = polynomial
        .monomials()
        .filter(|monomial| monomial.powers().all(|(_, power)| power % 2 == 0))
        .collect_vec();
    // The last coordinate is the degree, which bounds the polytope more tightly than the exponents
    // do.
    let coordinates = |monomial: &Monomial| {
        (0..variables)
            .map(|variable| get_variable_exponent(monomial, variable))
            .chain([monomial.degree()])
            .collect_vec()
    };
    let points = even.iter().map(|monomial| coordinates(monomial)).collect_vec();
    let ranges = (0..=variables)
        .map(|k| points.iter().map(|point| point[k]).minmax().into_option().unwrap_or((1, 0)))
        .collect_vec();
    let is_inside = |square: &Monomial| {
        let target = coordinates(square);
        if !target.iter().zip(&ranges).all(|(value, (low, high))| (low..=high).contains(&value)) {
            return false;
        }
        let mut unknowns = ProblemVariables::new();
        let weights = unknowns.add_vector(variable().min(0), points.len());
        let mean = |k: usize| {
            weights
                .iter()
                .zip(&points)
                .map(|(&weight, point)| weight * point[k] as f64)
                .sum::<Expression>()
        };
        let convex = unknowns
            .minimise(0)
            .using(good_lp::microlp)
            .with(weights.iter().sum::<Expression>().eq(1));
        convex.with_all((0..variables).map(|k| mean(k).eq(target[k] as f64))).solve().is_ok()
    };
    basis.retain(|monomial| {
        let square = monomial * monomial;
        polynomial.numerators().contains_key(&square) || is_inside(&square)
    });
    basis
}

/// The largest cliques of a chordal graph in which each of these sets of variables is a clique.
pub fn find_cliques(
    variables: usize,
    sets: impl IntoIterator<Item = Vec<usize>>,
) -> Vec<BTreeSet<usize>> {
    let mut neighbours: Vec<BTreeSet<usize>> =
        (0..variables).map(|variable| [variable].into()).collect();
    for set in sets {
        set.iter().for_each(|&variable| neighbours[variable].extend(&set));
    }
    let mut remaining: BTreeSet<(usize, usize)> =
        neighbours.iter().map(BTreeSet::len).zip(0..).collect();
    let mut cliques: Vec<BTreeSet<usize>> = Vec::new();
    let mut cliques_by_variable = vec![Vec::new(); variables];
    while let Some((_, next)) = remaining.pop_first() {
        let clique = std::mem::take(&mut neighbours[next]);
        for &variable in clique.iter().filter(|&&variable| variable != next) {
            remaining.remove(&(neighbours[variable].len(), variable));
            neighbours[variable].extend(&clique);
            neighbours[variable].remove(&next);
            remaining.insert((neighbours[variable].len(), variable));
        }
        if !cliques_by_variable[next]
            .iter()
            .any(|&earlier: &usize| clique.is_subset(&cliques[earlier]))
        {
            clique.iter().for_each(|&variable| cliques_by_variable[variable].push(cliques.len()));
            cliques.push(clique);
        }
    }
    cliques
}

/// The cliques of the graph that joins two monomials of a basis if their product, times the weight,
/// meets the support or is a square.
pub fn find_term_cliques(
    weight: &Polynomial,
    bases: &[Vec<Monomial>],
    support: &HashSet<&Monomial>,
) -> Vec<Vec<Monomial>> {
    let nodes = bases.iter().flatten().sorted().dedup().collect_vec();
    let is_relevant = |monomial: Monomial| {
        support.contains(&monomial) || monomial.powers().all(|(_, power)| power % 2 == 0)
    };
    let edges = |basis: &Vec<Monomial>| {
        let indices = basis
            .iter()
            .map(|monomial| nodes.partition_point(|other| *other < monomial))
            .collect_vec();
        let is_adjacent = |pair: &Vec<usize>| {
            weight.monomials().any(|weight_monomial| {
                is_relevant(&(nodes[pair[0]] * nodes[pair[1]]) * weight_monomial)
            })
        };
        indices.into_iter().combinations(2).filter(is_adjacent).collect_vec()
    };
    let edges: Vec<Vec<usize>> = bases.par_iter().flat_map_iter(edges).collect();
    find_cliques(nodes.len(), edges)
        .into_iter()
        .map(|clique| clique.into_iter().map(|node| nodes[node].clone()).collect())
        .collect()
}
