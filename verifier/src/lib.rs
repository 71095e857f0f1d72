//! The checker for soscert certificates. SPEC.md defines the format and proves each rule.
//!
//! This crate holds no solver and no floating point. [`verify`] and its variants are the only
//! ways to obtain a [`Verdict`].
//!
//! ```
//! use soscert_verifier::{Failure, Limits, verify};
//!
//! let failure = verify(b"{}", Limits::default()).unwrap_err();
//! assert!(matches!(failure, Failure::Rejected { rule: "F1", .. }));
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]
#![deny(clippy::float_arithmetic, clippy::as_conversions)]
#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::unreachable,
    clippy::todo,
    clippy::unimplemented
)]

#[macro_use]
mod failure;

pub mod algebra;
mod cost;
pub mod definite;
mod findings;
pub mod format;
mod gram;
pub mod identifiability;
pub mod interval;
mod limits;
mod metered;
pub mod probes;
pub mod sdp;
pub mod tensor;
mod verdict;

pub use exact::Rational;
pub use failure::{Checked, Failure};
pub use findings::Findings;
pub use limits::{Budget, Limits, Monitor};
pub use soscert_algebra::{Monomial, Polynomial, exact};
pub use verdict::{Check, Verdict, format_ordinal};

use format::{Certificate, Statement};
use identifiability::ProvedIntervals;
use std::sync::Arc;

/// Checks the bytes of a certificate file, which may be gzipped.
pub fn verify(file: &[u8], limits: Limits) -> Checked<Verdict> {
    verify_with(file, limits, true, None)
}

/// Checks `file` without random numbers. A proof that needs random probes is declined.
pub fn verify_deterministically(file: &[u8], limits: Limits) -> Checked<Verdict> {
    verify_with(file, limits, false, None)
}

/// Checks `file`, with random probes only if `allows_probes`, and only for as long as `monitor`
/// allows.
pub fn verify_with(
    file: &[u8],
    limits: Limits,
    allows_probes: bool,
    monitor: Option<Box<dyn Monitor>>,
) -> Checked<Verdict> {
    let json = format::decompress_certificate(file, limits)?;
    let certificate: Certificate = format::parse_json(&json)?;
    let bytes = json.len().min(file.len().saturating_mul(Limits::MAX_COMPRESSION_RATIO));
    let (stated, supported) = (certificate.claim, certificate.proof.claim());
    require!(
        "S2",
        stated == supported,
        "the claim is `{stated}`, but the proof is one of `{supported}`"
    );
    // An identity is written out in full, so it needs far less work for each byte than a tensor's
    // compact matrix.
    let mut budget = Budget::new(
        limits,
        if matches!(certificate.statement, Statement::Tensor(_)) { bytes } else { bytes / 10 },
    );
    budget.allows_probes = allows_probes;
    budget.monitor = monitor;
    let written = certificate.written.as_ref();
    let findings = match &certificate.statement {
        Statement::Tensor(_) if written.is_some() => {
            reject!("S2", "a tensor has no written statement")
        }
        Statement::Sdp(_) if written.is_some() => {
            reject!("S2", "a semidefinite program has no written statement")
        }
        Statement::Program(_) if written.is_some() => {
            reject!("S2", "a program with unknowns has no written statement")
        }
        Statement::Program(statement) => {
            algebra::check_program(statement, &certificate.proof, &budget)?
        }
        Statement::Sdp(statement) => sdp::check_proof(statement, &certificate.proof, &budget)?,
        Statement::Tensor(statement) => {
            tensor::check_proof(statement, &certificate.proof, &budget)?
        }
        Statement::Polynomial(statement) => {
            algebra::check_proof(statement, written, &certificate.proof, &budget)?
        }
    };
    let intervals = check_identifiability(&certificate, &budget)?;
    let used_steps = budget.get_used_steps();
    let check = if budget.has_probed.get() { Check::RandomProbes } else { Check::Deterministic };
    Ok(Verdict { certificate, findings, check, intervals, used_steps })
}

/// Returns the verdict on the certificate of `verdict` with an `identifiability` added, without
/// checking its claim again. `json` is the text of the addition, and `total_bytes` the size of the
/// whole file.
pub fn verify_identifiability(
    verdict: &Verdict,
    json: &[u8],
    total_bytes: usize,
    limits: Limits,
    monitor: Option<Box<dyn Monitor>>,
) -> Checked<Verdict> {
    limits::check_limit("the size of the file", total_bytes, limits.max_bytes())?;
    let mut verdict = verdict.clone();
    verdict.certificate.identifiability = Some(format::parse_json(json)?);
    let mut budget = Budget::new(limits, total_bytes);
    budget.charge_steps(&[verdict.used_steps])?;
    budget.monitor = monitor;
    verdict.intervals = check_identifiability(&verdict.certificate, &budget)?;
    Ok(verdict)
}

/// Replaces the description of the certificate of `verdict` by that in `json`, which makes the whole
/// file `total_bytes` long. No rule but F1 reads it, so the claim is not checked again.
pub fn replace_description(
    verdict: &mut Verdict,
    json: &[u8],
    total_bytes: usize,
    limits: Limits,
) -> Checked<()> {
    limits::check_limit("the size of the file", total_bytes, limits.max_bytes())?;
    verdict.certificate.description = Some(format::parse_json(json)?);
    Ok(())
}

fn check_identifiability(
    certificate: &Certificate,
    budget: &Budget,
) -> Checked<Option<Arc<ProvedIntervals>>> {
    match (&certificate.identifiability, &certificate.statement) {
        (None, _) => Ok(None),
        (Some(proof), Statement::Tensor(statement)) => {
            Ok(Some(Arc::new(ProvedIntervals::check(statement, proof, budget)?)))
        }
        (Some(_), _) => reject!("S2", "only a tensor has an identifiability"),
    }
}

/// Reads the certificate file at `path`, up to one byte beyond the size that [`verify`] accepts
/// under `limits`.
pub fn read(path: &std::path::Path, limits: Limits) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    format::read_bounded(std::fs::File::open(path)?, limits.max_bytes(), &mut bytes)?;
    Ok(bytes)
}
