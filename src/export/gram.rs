//! The explicit Gram matrix of a tensor certificate.

use crate::complete::make_gram_certificate;
use crate::{Certified, Control, Error, Result, Verdict};
use soscert_verifier::format::{Bounds, Lower, LowerWitness, Proof, Stability, Statement};

/// A certificate whose proof is an explicit rational Gram matrix on a monomial basis.
///
/// It claims `exact` if there is a rational matrix with exactly the right kernel, and otherwise
/// only a lower bound.
pub fn gram(verdict: &Verdict, control: &Control) -> Result<Certified> {
    let mut explicit = make_explicit(verdict, control)?;
    if let Some(original) = verdict.certificate().description.clone() {
        explicit.update_description(control, |description| *description = original)?;
    }
    Ok(explicit)
}

fn make_explicit(verdict: &Verdict, control: &Control) -> Result<Certified> {
    let certificate = verdict.certificate();
    let (statement, dual) = match (&certificate.statement, &certificate.proof) {
        (
            Statement::Tensor(statement),
            Proof::Exact(recovery) | Proof::Stable(Stability { recovery, .. }),
        ) => (statement, &recovery.dual),
        (
            Statement::Tensor(statement),
            Proof::Bounds(Bounds {
                lower: Lower { witness: LowerWitness::Dual(dual), .. }, ..
            }),
        ) => (statement, dual),
        (Statement::Sdp(_), _) => {
            return Err(Error::input(
                "a semidefinite program's certificate holds its matrix as a factor, and has no Gram matrix",
            ));
        }
        (_, Proof::NotRecovered(_)) => {
            return Err(Error::input(
                "a `not-recovered` certificate has no Gram matrix for its program",
            ));
        }
        (
            _,
            Proof::Refuted(_)
            | Proof::RefutedInBox(_)
            | Proof::NoProof(_)
            | Proof::ProgramNoProof(_)
            | Proof::Attained(_),
        ) => {
            return Err(Error::input(format!(
                "a `{}` certificate has no Gram matrix",
                verdict.claim()
            )));
        }
        (statement, explicit) => {
            return Certified::with_written_statement(
                statement.into(),
                certificate.written.as_ref(),
                explicit,
                control,
            );
        }
    };
    let recovery =
        if let Proof::Exact(recovery) = &certificate.proof { Some(recovery) } else { None };
    make_gram_certificate(statement, dual, recovery, control)
}
