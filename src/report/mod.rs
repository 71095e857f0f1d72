//! Results for people and for scripts.

mod fill;
mod html;
mod names;
mod paper;
mod summary;
mod terms;

pub use fill::{Names, describe_completion, describe_intervals};
#[cfg(feature = "cli")]
pub(crate) use html::artifact::{StepText, render_artifact, render_step_claim, split_step_claims};
pub use html::html;
pub use paper::{IdentityDegree, Wording, find_identity_degree, proof};
pub use summary::Summary;
pub use terms::{Identity, identities};

use crate::{Claim, Verdict};
use soscert_verifier::format::{Fact, Goal, Statement, Written, WrittenGoal};

/// Returns the caveat for `verdict`: a conclusion that a reader might draw, but that is not proved.
pub fn format_caveat(verdict: &Verdict) -> &'static str {
    let goal = match &verdict.certificate().statement {
        Statement::Polynomial(statement) => Some(&statement.goal),
        Statement::Tensor(_) | Statement::Sdp(_) | Statement::Program(_) => None,
    };
    match verdict.claim() {
        _ if verdict.identifiability().is_some() => {
            "It does not say that the tensor that the data came from has so low a rank, nor that its noise is so small: those are assumptions."
        }
        Claim::Bounds if matches!(verdict.certificate().statement, Statement::Sdp(_)) => {
            "The bounds hold for the optima of both programs. It does not say that those are equal or attained, nor anything about numbers that were rounded before the file was written."
        }
        Claim::PrimalInfeasible | Claim::DualInfeasible => {
            "It does not say whether the other of the two programs is feasible."
        }
        Claim::Bounds
            if matches!(
                verdict.certificate().written,
                Some(Written { goal: WrittenGoal::Maximize(_), .. })
            ) =>
        {
            "It does not say that the supremum is attained nor, if no point is given, that the hypotheses can be met."
        }
        Claim::Bounds if goal.is_some() => {
            "It does not say that the infimum is attained nor, if no point is given, that the hypotheses can be met."
        }
        Claim::Proved if goal == Some(&Goal::Prove(Fact::falsehood())) => {
            "It does not say which of the hypotheses is at fault, nor that no complex numbers meet them."
        }
        Claim::Exact => {
            "It does not say that this is the tensor that the data came from: only that no other with these entries has so small a norm."
        }
        Claim::Stable => {
            "It does not say that the tensor that the data came from is among those minimisers, nor anything about noise larger than δ."
        }
        Claim::Bounds => {
            "It does not say where the optimum is attained, and so nothing about the entries of a tensor that were not observed."
        }
        Claim::NotRecovered => {
            "It does not say that no other method could find the given tensor: only that this program does not."
        }
        Claim::Proved => {
            "The proof does not say that the assumptions can be met. If they cannot, every goal follows from them."
        }
        Claim::Feasible => {
            "It does not say that the objective is optimal, nor that the hypotheses can be met. What the inequalities mean for a dynamical system is not part of the proof."
        }
        Claim::Refuted => "It does not say that the statement fails anywhere but at this point.",
        Claim::NoProof => {
            "It does not say that the statement is false, nor that there is no proof of a higher degree or with a multiplier."
        }
    }
}
