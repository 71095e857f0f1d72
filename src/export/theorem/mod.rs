//! Theorems for Coq and Lean.
//!
//! A file begins with a small checker, which the assistant proves sound and runs on the
//! certificate's derivation. So no tactic has to search, or to read a long formula. The two
//! checkers in coq/ and lean/ have the same constructors, and one printer serves both. Exact
//! recovery has a checker of its own, in the library formal/.

mod argument;
mod assistant;
mod checker;
mod declarations;
mod development;
mod dual;
mod expression;
mod file;
mod gram;
mod names;
mod polynomials;
mod proposition;
mod recovery;
mod statement;
mod written;

pub(crate) use assistant::Assistant;
#[cfg(feature = "cli")]
pub(crate) use checker::generate_checker;
pub(crate) use development::generate_theorems;
pub(crate) use names::DEFAULT_NAME;
#[cfg(feature = "cli")]
pub(crate) use names::{check_module_name, check_theorem_name, escape_theorem_name};

use crate::{Control, Result, Verdict};

/// Returns a file for Coq. Its theorem `main` is the claim of `verdict` or, for a small tensor, its
/// dual inequality.
///
/// For the exact recovery of a 3-tensor it ends in `exact_recovery`, which needs the library in
/// formal/.
pub fn coq(verdict: &Verdict, control: &Control) -> Result<String> {
    coq_with_name(verdict, DEFAULT_NAME, control)
}

/// Returns a file for core Lean 4. Its theorem `main` is the claim of `verdict` or, for a small
/// tensor, its dual inequality.
pub fn lean(verdict: &Verdict, control: &Control) -> Result<String> {
    lean_with_name(verdict, DEFAULT_NAME, control)
}

/// Returns a file for Coq whose theorem `name` is the claim of `verdict`, as [`coq`] describes it.
/// Files with different names can be imported together.
///
/// # Errors
///
/// Fails if `name` is malformed or reserved, or if the claim has no theorem.
pub fn coq_with_name(verdict: &Verdict, name: &str, control: &Control) -> Result<String> {
    Ok(generate_theorems(Assistant::Coq, &[(name, verdict)], None, control)?.0)
}

/// Returns a file for core Lean 4 whose theorem `name` is the claim of `verdict`, as [`lean`]
/// describes it. Files with different names can be imported together.
///
/// # Errors
///
/// Fails if `name` is malformed or reserved, or if the claim has no theorem.
pub fn lean_with_name(verdict: &Verdict, name: &str, control: &Control) -> Result<String> {
    Ok(generate_theorems(Assistant::Lean, &[(name, verdict)], None, control)?.0)
}
