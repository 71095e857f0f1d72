//! Tensors whose factors are known: planting them, the paper's constructions on them, and sweeps
//! over them.

mod conditions;
pub mod generate;
mod golfing;
mod judge;
mod known;
pub mod sweep;

pub use conditions::{Condition, Conditions, check_conditions};
pub use golfing::{Golf, run_golfing};
pub use judge::{Judgement, decide_recovery, judge_recovery, unfold_to_matrix};
pub use known::find_known_terms;
pub use soscert_verifier::format::Term;

use crate::complete::Observations;
use crate::complete::fit::Samples;
use crate::exact::number::{dyadic_to_floats, reduce_fraction, to_exact_rational};
use crate::{Error, Result, Verdict};
#[cfg(feature = "cli")]
pub(crate) use known::round_observations;
use soscert_verifier::format::{Certificate, Proof, Role, Stability, Statement, TensorStatement};

/// The data, the terms and the dual tensor T of a certificate of `exact` or `stable` at degree 4.
pub fn split_certificate(verdict: &Verdict) -> Result<(Observations, Vec<Term>, Observations)> {
    let (statement, terms, values) = match verdict.certificate() {
        Certificate {
            statement: Statement::Tensor(statement),
            proof: Proof::Exact(proof) | Proof::Stable(Stability { recovery: proof, .. }),
            ..
        } if !proof.terms.is_empty() => (
            statement,
            &proof.terms,
            dyadic_to_floats(&proof.dual.tensor)
                .into_iter()
                .map(to_exact_rational)
                .collect::<Vec<_>>(),
        ),
        Certificate {
            statement: Statement::Tensor(statement),
            proof: Proof::ExactGram(proof),
            ..
        } if statement.degree == 4 => {
            let [x, y, z] = get_role_axes(statement)?;
            let gram = &proof.gram.blocks[0];
            let row = |position: &[usize]| {
                statement.shape[x] + position[y] * statement.shape[z] + position[z]
            };
            (
                statement,
                &proof.terms,
                statement
                    .entries
                    .iter()
                    .map(|entry| {
                        reduce_fraction(
                            -&gram.rows[row(&entry.position)].0[entry.position[x]],
                            gram.denominator.0.clone(),
                        )
                    })
                    .collect(),
            )
        }
        _ => {
            return Err(Error::input(
                "this needs a certificate of `exact` or `stable` at degree 4, for a tensor that is not zero",
            ));
        }
    };
    let dual = Observations::new(
        &statement.shape[..],
        statement.entries.iter().map(|entry| &entry.position[..]).zip(values),
    )?;
    Ok((Observations::of(statement)?, order_by_axis(terms, get_role_axes(statement)?), dual))
}

/// Returns the axes assigned to x, y and z. The paper's constructions need exactly three.
fn get_role_axes(statement: &TensorStatement) -> Result<[usize; 3]> {
    match statement.roles {
        [Role::Axis(x), Role::Axis(y), Role::Axis(z)] => Ok([x, y, z]),
        _ => Err(Error::input(format!(
            "this needs a tensor with three axes, not {}",
            statement.shape.len()
        ))),
    }
}

/// Terms that are in the order of these roles, in the order of the axes.
fn order_by_axis(terms: &[Term], roles: [usize; 3]) -> Vec<Term> {
    order_by_role(
        terms,
        [0, 1, 2].map(|axis| roles.iter().position(|&other| other == axis).unwrap_or(0)),
    )
}

/// The terms with their vectors in the order of these roles.
fn order_by_role(terms: &[Term], roles: [usize; 3]) -> Vec<Term> {
    terms
        .iter()
        .map(|term| Term {
            weight: term.weight.clone(),
            vectors: roles.map(|axis| term.vectors[axis].clone()),
        })
        .collect()
}

/// Every position of these dimensions, in row-major order, with the value 0.
fn build_full_samples(dims @ [n1, n2, n3]: [usize; 3]) -> Samples {
    Samples::from_parts(
        dims,
        itertools::iproduct!(0..n1, 0..n2, 0..n3).map(Into::into).collect(),
        vec![0.0; n1 * n2 * n3],
        0,
    )
}
