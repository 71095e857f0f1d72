//! The rules for tensor completion (SPEC section 5).

pub mod bounds;
mod explicit;
mod folding;
mod jacobian;
mod problem;
pub mod recovery;
mod routes;
mod slack;
mod terms;

pub use explicit::variable_ranges;
pub use jacobian::Jacobian;
pub use problem::{Problem, is_inside};
pub use routes::build_slack_operator;
pub use terms::{Terms, Units, compute_entry_numerator};

use crate::cost::Work;
use crate::exact::{Round, is_at_most, round_to_digits};
use crate::failure::expect_order;
use crate::format::{Bounds, Entry, NonRecovery, Number, Proof, Stability, TensorStatement, Term};
use crate::{Budget, Checked, Findings};
use num_traits::Zero;
use recovery::Evidence;

/// Applies the rules for one kind of proof.
pub(crate) fn check_proof(
    statement: &TensorStatement,
    proof: &Proof,
    budget: &Budget,
) -> Checked<Findings> {
    let problem = Problem::new(statement)?;
    let is_unpenalised = statement.penalty.is_none();
    match proof {
        Proof::Exact(recovery) if is_unpenalised => {
            problem.check_empty_slices(recovery.empty_slices.as_deref())?;
            let terms = check_recovered_terms(&problem, &recovery.terms, budget)?;
            // With no terms the data are all zero, and so is the only optimum, because the
            // objective is a norm.
            if terms.rank() > 0 {
                Evidence::new(&problem, recovery, budget)?.check_margins(budget)?;
            }
            bound_optimum(&problem, &terms)
        }
        Proof::ExactGram(recovery) if is_unpenalised => {
            problem.check_empty_slices(None)?;
            let terms = check_recovered_terms(&problem, &recovery.terms, budget)?;
            explicit::check_exact_kernel(&problem, recovery, &terms, budget)?;
            bound_optimum(&problem, &terms)
        }
        Proof::Stable(stability) if is_unpenalised && statement.degree == 4 => {
            check_stability(&problem, stability, budget)
        }
        Proof::Bounds(Bounds { lower, upper }) => {
            upper
                .iter()
                .try_for_each(|upper| bounds::check_upper_bound(&problem, upper, budget))?;
            bounds::check_lower_bound(&problem, lower, budget)?;
            let upper = upper.as_ref().map(|upper| upper.value.0.clone());
            Ok(Findings::Bounds { lower: lower.value.0.clone(), upper })
        }
        Proof::NotRecovered(proof)
            if is_unpenalised && statement.degree == 4 && statement.shape.len() == 3 =>
        {
            check_non_recovery(&problem, proof, budget)
        }
        _ => reject!("S2", "a proof of `{}` does not apply to this statement", proof.claim()),
    }
}

/// Rules E1 and E7: the terms match the observations, and have rank one along every axis.
fn check_recovered_terms<'a>(
    problem: &Problem,
    raw_terms: &'a [Term],
    budget: &Budget,
) -> Checked<Terms<'a>> {
    let terms = Terms::new(raw_terms, problem.dims, budget)?;
    terms.check_observations(&problem.positions, &problem.statement.entries, budget)?;
    problem.check_outer_products(raw_terms, budget)?;
    Ok(terms)
}

/// The optimum is Σλᵢ. For a matrix, whose factors are only nearly orthogonal, that is just an
/// upper bound.
fn bound_optimum(problem: &Problem, terms: &Terms) -> Checked<Findings> {
    let mut lower = terms.bound_total_norm(Round::Down);
    if problem.dims[2] == 1 {
        lower *= crate::exact::whole(1)
            - recovery::bound_orthogonality_defect(&terms.compute_unit_vectors())?;
    }
    Ok(Findings::Exact { rank: terms.rank(), lower, upper: terms.bound_total_norm(Round::Up) })
}

/// Rule A1: X fits the data to within δ. Rule A2: the stated radius is at least the proved one.
fn check_stability(problem: &Problem, proof: &Stability, budget: &Budget) -> Checked<Findings> {
    let Stability { recovery, delta: Number(delta), radius: Number(radius) } = proof;
    problem.check_empty_slices(recovery.empty_slices.as_deref())?;
    let terms = Terms::new(&recovery.terms, problem.dims, budget)?;
    problem.check_outer_products(&recovery.terms, budget)?;
    expect_order(
        "A1",
        ("the misfit", &recovery::bound_residual_norm(problem, &terms, budget)?),
        ("δ", delta),
    )?;
    let proved =
        Evidence::new(problem, recovery, budget)?.check_margins(budget)?.compute_radius(delta);
    expect_order("A2", ("the proved radius", &proved), ("the stated one", radius))?;
    // δ is reported with three digits. The radius is linear in δ, so it grows in proportion.
    let reported = round_to_digits(delta, 3, Round::Up);
    let radius = if delta.is_zero() { radius.clone() } else { radius * &reported / delta };
    Ok(Findings::Stable { rank: terms.rank(), delta: reported, radius })
}

/// The statement in which every entry of the given tensor is observed.
pub fn build_fully_observed(
    statement: &TensorStatement,
    terms: &[Term],
    budget: &Budget,
) -> Checked<TensorStatement> {
    let TensorStatement { shape, roles, degree, .. } = Problem::new(statement)?.statement;
    let Ok(shape) = <[usize; 3]>::try_from(&shape[..]) else {
        reject!("S2", "the shape should have three axes")
    };
    let terms = Terms::new(terms, statement.role_lengths(), budget)?;
    budget.charge(Work::FullTensor { shape, rank: terms.rank(), words: terms.max_words() })?;
    let positions = (0..shape[0])
        .flat_map(|i| (0..shape[1]).flat_map(move |j| (0..shape[2]).map(move |k| [i, j, k])));
    let entry = |position: [usize; 3]| {
        let (numerator, denominator) =
            terms.compute_entry(statement.fold_position(&position)).into_raw();
        Entry {
            position: position.into(),
            value: crate::exact::reduce_fraction(numerator, denominator),
        }
    };
    Ok(TensorStatement {
        shape: shape.into(),
        roles: roles.clone(),
        degree: *degree,
        penalty: None,
        entries: positions.map(entry).collect(),
    })
}

/// Rule N1: the upper bound on the optimum lies below the lower bound on the norm of a tensor that
/// matches the data.
fn check_non_recovery(
    problem: &Problem,
    NonRecovery { terms, lower, upper }: &NonRecovery,
    budget: &Budget,
) -> Checked<Findings> {
    let entries = &problem.statement.entries;
    let (Number(norm), Number(optimum)) = (&lower.value, &upper.value);
    require!(
        "N1",
        !is_at_most(norm, optimum),
        "the upper bound {optimum} should be below the lower bound {norm}"
    );
    let full = build_fully_observed(problem.statement, terms, budget)?;
    let positions: Vec<_> = entries
        .iter()
        .map(|Entry { position, .. }| problem.statement.fold_position(position))
        .collect();
    Terms::new(terms, problem.statement.role_lengths(), budget)?
        .check_observations(&positions, entries, budget)?;
    bounds::check_upper_bound(problem, upper, budget)?;
    bounds::check_lower_bound(&Problem::new(&full)?, lower, budget)?;
    Ok(Findings::NotRecovered { upper: optimum.clone(), norm: norm.clone() })
}
