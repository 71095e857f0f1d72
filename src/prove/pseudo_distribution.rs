//! Exact pseudo-distributions.
//!
//! The search is that for an identity, turned around. Each row of each moment matrix gets a formal
//! variable, so that a matrix is a quadratic form, and the moments are the multipliers of an
//! identity that equates it with a Gram matrix.

use super::facts::{compute_weight, from_indices};
use super::frame::normalise_polynomial;
use crate::exact::echelon::orthogonal_complement;
use crate::exact::number::split_primitive_part;
use crate::model::{
    Block, Monomial, Polynomial, Program, PseudoExpectation, Rational, SignSymmetry, Span, whole,
};
use crate::relaxation::facial::{FacialReduction, Outcome};
use crate::relaxation::given::Given;
use crate::solve::iter_lower_triangle;
use crate::solve::{Engine, Solver};
use crate::{Control, Error, Result, Setting};
use itertools::Itertools;
use soscert_verifier::algebra::{enumerate_products, monomial_count};
use soscert_verifier::format::{
    Fact, Form, Gram, Integers, Obstruction, PolynomialStatement, Relation,
};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

tuning! {
    /// Symmetry leaves some moments out of every matrix, so this many are listed for each entry
    /// that is allowed.
    moments_per_entry: usize = 20,
    /// The most programs in facial reduction. It is generous, because no other shape is left to
    /// try.
    max_solves: usize = 20,
}

/// The most entries of all the moment matrices, times the limit factor.
const MAX_ENTRIES: usize = 6000;

/// An inequality under hypotheses, whose polynomial is affine in some unknown numbers.
pub struct Inequality<'a> {
    pub hypotheses: &'a [Fact],
    /// Its parts. That of index 0 is constant, and each other is multiplied by the unknown of its
    /// index.
    pub columns: Vec<(usize, Polynomial)>,
    /// The degree of the identities that are to be ruled out.
    pub degree: usize,
}

struct MomentMatrix {
    /// The formal variable of each row.
    formals: Range<usize>,
    /// Those that its blocks have.
    standard: Vec<usize>,
    blocks: Range<usize>,
    /// The vectors in its kernel that account for the other rows.
    multiples: Vec<Vec<Rational>>,
}

impl MomentMatrix {
    /// Returns vectors that span its kernel, where the blocks have the Gram matrices `grams`.
    fn compute_kernel(self, grams: &[Gram]) -> Vec<Integers> {
        let range = grams[self.blocks].iter().flat_map(|gram| &gram.basis).map(|element| {
            self.standard.iter().map(|&k| element.coefficient(&Monomial::new([k]))).collect()
        });
        let pad = |vector: Vec<Rational>| {
            let mut padded = vec![whole(0); self.formals.len()];
            self.standard.iter().zip(vector).for_each(|(k, x)| padded[k - self.formals.start] = x);
            padded
        };
        let kernel =
            orthogonal_complement(range.collect(), self.standard.len()).into_iter().map(pad);
        kernel
            .chain(self.multiples)
            .map(|vector| Integers(split_primitive_part(&vector).0))
            .collect()
    }
}

/// The identity that equates the moment matrices with Gram matrices.
struct Builder<'a> {
    variable_count: usize,
    form: Form,
    control: &'a Control,
    program: Program,
    /// The next formal variable.
    next: usize,
    /// For each inequality's index and moment, the terms of the identity in which it occurs.
    columns: BTreeMap<(usize, Monomial), Vec<(Monomial, Rational)>>,
}

impl Builder<'_> {
    /// Adds the moments of the `inequality` with this `index`. Returns their monomials, and their
    /// matrices.
    fn add_inequality(
        &mut self,
        index: usize,
        inequality: &Inequality,
    ) -> Result<(Vec<Monomial>, Vec<MomentMatrix>)> {
        let &Inequality { hypotheses, columns: ref goals, degree } = inequality;
        let &mut Self {
            variable_count: variables,
            form,
            control,
            ref mut program,
            ref mut next,
            ref mut columns,
        } = self;
        let max_entries = control.scale_limit(MAX_ENTRIES);
        let too_large = || {
            Error::limit_exceeded(format!(
                "a pseudo-distribution of degree {degree} is past the limit of {max_entries} matrix entries"
            ))
            .with_remedy("for a lower degree", &[(Setting::Degree, "D")])
        };
        let max_degree = goals.iter().map(|goal| goal.1.degree()).fold(degree, usize::max);
        if monomial_count(variables, max_degree) / TUNING.moments_per_entry > max_entries {
            return Err(too_large());
        }
        let facts = hypotheses
            .iter()
            .map(|fact| Fact::new(normalise_polynomial(&fact.polynomial).0, fact.relation))
            .collect_vec();
        let equations = facts
            .iter()
            .filter(|fact| fact.relation == Relation::Equal)
            .map(|fact| &fact.polynomial)
            .collect_vec();
        let monomials = Monomial::up_to(variables, max_degree);
        let of_degree = |degree: Option<usize>| {
            degree.map_or(&[][..], |degree| &monomials[..monomial_count(variables, degree)])
        };
        let polynomials =
            facts.iter().map(|fact| &fact.polynomial).chain(goals.iter().map(|goal| &goal.1));
        let symmetry =
            SignSymmetry::from_invariant_monomials(polynomials.flat_map(Polynomial::monomials));
        let mut add_expectation =
            |polynomial: &Polynomial, times: &Monomial, formal_monomial: Monomial, factor: i32| {
                for (monomial, coefficient) in
                    polynomial.terms().filter(|_| symmetry.is_invariant(times))
                {
                    columns
                        .entry((index, monomial * times))
                        .or_default()
                        .push((formal_monomial.clone(), coefficient * whole(factor)));
                }
            };
        for (column, goal) in goals {
            let formal =
                if *column == 0 { Monomial::new([0, 0]) } else { Monomial::new([*column]) };
            add_expectation(goal, &Monomial::default(), formal, 1);
        }
        let mut matrices = Vec::new();
        for set in
            enumerate_products(hypotheses, form.max_factors(), degree, &control.create_budget())
                .map_err(Error::from_internal)?
        {
            let used: usize = set.iter().map(|&index| facts[index].polynomial.degree()).sum();
            let weight = compute_weight(&facts, &from_indices(&set));
            let half = (degree - used) / 2;
            let (first, first_block) = (*next, program.blocks.len());
            let basis = of_degree(Some(half));
            let formal = |monomial: &Monomial| first + basis.binary_search(monomial).unwrap_or(0);
            *next += basis.len();
            // A multiple of an equation is in the kernel of every moment matrix that can hold it.
            // So the matrix is semidefinite if it is so without their leading monomials.
            let mut span = Span::default();
            let multiples = equations.iter().flat_map(|equation| {
                let monomials = of_degree(half.checked_sub(equation.degree())).iter();
                monomials.map(move |monomial| *equation * &monomial.clone().into())
            });
            let multiples =
                multiples.filter(|multiple| span.insert(multiple.clone())).collect_vec();
            let leading: BTreeSet<&Monomial> = span.leading_monomials().collect();
            let standard = basis.iter().filter(|monomial| !leading.contains(monomial));
            for part in symmetry.split_basis(standard.clone().cloned()) {
                let sides = program.block_sizes().into_iter().chain([part.len()]);
                if sides.map(|side| side * side / 2 + 1).sum::<usize>() > max_entries {
                    return Err(too_large());
                }
                iter_lower_triangle(part.len()).for_each(|(i, j)| {
                    add_expectation(
                        &weight,
                        &(&part[i] * &part[j]),
                        Monomial::new([formal(&part[i]), formal(&part[j])]),
                        if i == j { -1 } else { -2 },
                    )
                });
                let variables = part.iter().map(|monomial| Polynomial::variable(formal(monomial)));
                program.nonnegative_on_squares(Polynomial::one(), variables);
            }
            let list_coefficients = |multiple: &Polynomial| {
                basis.iter().map(|monomial| multiple.coefficient(monomial)).collect()
            };
            matrices.push(MomentMatrix {
                formals: first..*next,
                standard: standard.map(formal).collect(),
                blocks: first_block..program.blocks.len(),
                multiples: multiples.iter().map(list_coefficients).collect(),
            });
        }
        for equation in equations {
            for monomial in of_degree(degree.checked_sub(equation.degree())) {
                add_expectation(equation, monomial, Monomial::new([*next]), 1);
                *next += 1;
            }
        }
        Ok((monomials, matrices))
    }
}

/// Returns a pseudo-distribution for each of `inequalities` that meets its hypotheses, so that the
/// values of their polynomials add up to a negative constant, if those are found. They are near the
/// `given` one, if there is one.
pub fn find_pseudo_distributions(
    variable_count: usize,
    inequalities: &[Inequality],
    form: Form,
    engine: Engine,
    given: Option<&PseudoExpectation>,
    control: &Control,
) -> Result<Option<Vec<Obstruction>>> {
    // Formal variable 0 belongs to the first block, which is the negated constant. Each unknown has
    // one too.
    let next = 1 + inequalities
        .iter()
        .flat_map(|inequality| &inequality.columns)
        .map(|column| column.0)
        .max()
        .unwrap_or(0);
    let mut builder = Builder {
        variable_count,
        form,
        control,
        program: Program::minimise(Polynomial::zero()),
        next,
        columns: BTreeMap::new(),
    };
    builder.program.nonnegative_on_squares(Polynomial::one(), [Monomial::new([0])]);
    let layouts: Vec<_> = inequalities
        .iter()
        .enumerate()
        .map(|(index, inequality)| builder.add_inequality(index, inequality))
        .try_collect()?;
    let Builder { mut program, columns, .. } = builder;
    columns.values().for_each(|terms| {
        program.constrain(Polynomial::from_terms(terms.iter().cloned()), whole(0))
    });

    let degree = inequalities.iter().map(|inequality| inequality.degree).max().unwrap_or(0);
    control.begin_stage(&format!("searching for a pseudo-distribution of degree {degree}"), 30);
    let is_useful = |blocks: &[Block]| !blocks[0].basis.is_empty();
    let mut interior = FacialReduction {
        solver: Solver::Engine(engine),
        is_useful: &is_useful,
        known_face: &|blocks| Ok(blocks.to_vec()),
        remaining_solves: TUNING.max_solves,
        control,
    };
    let exact = match given {
        Some(given) => Given::Multipliers(columns.keys().map(|key| given.moment(&key.1)).collect())
            .round(&program, control)?,
        None => match interior.find_solution(program)? {
            Outcome::Found(exact) => Some(exact),
            _ => None,
        },
    };
    let Some(exact) = exact else { return Ok(None) };
    let found: BTreeMap<_, _> =
        columns.into_keys().zip(split_primitive_part(&exact.multipliers).0).collect();
    let build =
        |(index, (monomials, matrices)): (usize, (Vec<Monomial>, Vec<MomentMatrix>))| Obstruction {
            form,
            degree: inequalities[index].degree,
            moments: Integers(
                monomials
                    .into_iter()
                    .map(|m| found.get(&(index, m)).cloned().unwrap_or_default())
                    .collect(),
            ),
            kernels: matrices
                .into_iter()
                .map(|matrix| matrix.compute_kernel(&exact.grams))
                .collect(),
        };
    Ok(Some(layouts.into_iter().enumerate().map(build).collect()))
}

/// A pseudo-distribution that meets the hypotheses and makes `goal` negative, if one is found.
pub fn find_pseudo_distribution(
    statement: &PolynomialStatement,
    goal: &Polynomial,
    form: Form,
    degree: usize,
    engine: Engine,
    control: &Control,
) -> Result<Option<Obstruction>> {
    let inequality = Inequality {
        hypotheses: &statement.hypotheses,
        columns: vec![(0, normalise_polynomial(goal).0)],
        degree,
    };
    Ok(find_pseudo_distributions(
        statement.variables.len(),
        &[inequality],
        form,
        engine,
        None,
        control,
    )?
    .and_then(|mut found| found.pop()))
}
