//! The one gate through which a search's result becomes a claim.

use crate::{Control, Error, Message, Result};
use soscert_verifier::format::{
    Claim, Description, Format, Identifiability, PolynomialStatement, ProgramStatement, Proof,
    SdpStatement, Statement, TensorStatement, Written,
};
use soscert_verifier::{Failure, Limits, Verdict, replace_description, verify_identifiability};

/// The bytes of a certificate, which the verifier has accepted, and its verdict.
#[derive(Clone, Debug)]
pub struct Certified {
    json: Vec<u8>,
    verdict: Verdict,
}

/// A [`Statement`] that is borrowed, because it may hold millions of entries.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum About<'a> {
    Tensor(&'a TensorStatement),
    Polynomial(&'a PolynomialStatement),
    Sdp(&'a SdpStatement),
    Program(&'a ProgramStatement),
}

impl<'a> From<&'a Statement> for About<'a> {
    fn from(statement: &'a Statement) -> Self {
        match statement {
            Statement::Tensor(statement) => Self::Tensor(statement),
            Statement::Polynomial(statement) => Self::Polynomial(statement),
            Statement::Sdp(statement) => Self::Sdp(statement),
            Statement::Program(statement) => Self::Program(statement),
        }
    }
}

/// A certificate of borrowed parts.
#[derive(serde::Serialize)]
struct Parts<'a> {
    format: Format,
    claim: Claim,
    statement: About<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    written: Option<&'a Written>,
    proof: &'a Proof,
    /// It comes last, so that it can be replaced without writing the rest again.
    description: &'a Description,
}

fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("certificates have string keys")
}

/// Returns the end of a certificate whose last member is the description in `json`.
fn build_ending(json: &[u8]) -> Vec<u8> {
    [b",\"description\":", json, b"}\n"].concat()
}

/// Returns `name=value` for each of `values` that is given, and the name of each set flag.
pub(crate) fn format_options(
    values: impl IntoIterator<Item = (&'static str, Option<String>)>,
    flags: impl IntoIterator<Item = (&'static str, bool)>,
) -> Vec<String> {
    let values = values.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    let flags = flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.into());
    values.chain(flags).collect()
}

/// Returns the `error` of verifying a certificate that a search has made.
fn to_internal_error(error: Error) -> Error {
    if let Error::Unverified(failure) = error { Error::from_internal(failure) } else { error }
}

impl Certified {
    /// Writes the certificate and verifies those very bytes. A check that cannot end by the
    /// deadline is not begun.
    pub(crate) fn new(statement: About, proof: &Proof, control: &Control) -> Result<Self> {
        Self::with_written_statement(statement, None, proof, control)
    }

    /// Writes and verifies the certificate of `statement`, with the `written` form that lowers to
    /// it, if there is one.
    pub(crate) fn with_written_statement(
        statement: About,
        written: Option<&Written>,
        proof: &Proof,
        control: &Control,
    ) -> Result<Self> {
        control.without_deadline().check()?;
        control.begin_stage("checking in exact arithmetic", 1);
        let factor = Some(control.limits.factor).filter(|&factor| factor > 1);
        let description = &Description {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: control.seed,
            options: format_options([("limit-factor", factor.map(|n| n.to_string()))], []),
            ..Description::default()
        };
        let (format, claim) = (Format::Version1, proof.claim());
        Self::from_members(
            &Parts { format, claim, statement, written, proof, description },
            control,
        )
    }

    fn from_members(certificate: &impl serde::Serialize, control: &Control) -> Result<Self> {
        let mut json = to_json(certificate);
        json.push(b'\n');
        let verdict = control.verify(&json, false).map_err(to_internal_error)?;
        Ok(Self { json, verdict })
    }

    /// Returns the text before its description, and from there on, if that is the last member.
    fn split_ending(&self) -> Option<(&[u8], Vec<u8>)> {
        let ending = build_ending(&to_json(self.verdict.certificate().description.as_ref()?));
        Some((self.json.strip_suffix(&ending[..])?, ending))
    }

    /// Applies `update` to the certificate's description, which no rule trusts.
    pub fn update_description(
        &mut self,
        control: &Control,
        update: impl FnOnce(&mut Description),
    ) -> Result<()> {
        let mut description = self.verdict.certificate().description.clone().unwrap_or_default();
        update(&mut description);
        let Some(length) = self.split_ending().map(|(members, _)| members.len()) else {
            let mut certificate = self.verdict.certificate().clone();
            certificate.description = Some(description);
            return Self::from_members(&certificate, control).map(|new| *self = new);
        };
        let json = to_json(&description);
        let ending = build_ending(&json);
        replace_description(&mut self.verdict, &json, length + ending.len(), control.limits)
            .map_err(Error::from_internal)?;
        self.json.splice(length.., ending);
        Ok(())
    }

    /// Adds `options` to those of the description.
    pub(crate) fn add_options(&mut self, options: Vec<String>, control: &Control) -> Result<()> {
        self.update_description(control, |description| description.options.extend(options))
    }

    /// Returns this certificate, which must have no `identifiability`, with one added. The bytes of
    /// the addition are verified, and the claim is not checked again.
    pub(crate) fn with_identifiability(
        &self,
        identifiability: &Identifiability,
        control: &Control,
    ) -> Result<Self> {
        let addition = to_json(identifiability);
        let (members, ending) = self.split_ending().expect("the certificate was written here");
        let json = [members, b",\"identifiability\":", &addition, &ending].concat();
        let verdict = control.run_check(|monitor| {
            verify_identifiability(
                &self.verdict,
                &addition,
                json.len(),
                control.limits,
                Some(monitor),
            )
        });
        Ok(Self { verdict: verdict.map_err(to_internal_error)?, json })
    }

    /// Verifies a certificate file, which may be gzipped. If `is_deterministic`, a proof by random
    /// probes is declined.
    pub fn verify(file: &[u8], is_deterministic: bool, limits: Limits) -> Result<Self> {
        Self::verify_under(file, is_deterministic, &Control { limits, ..Control::default() })
    }

    /// Verifies a certificate `file` under the limits and the deadline of `control`. See
    /// [`Control::verify`].
    pub fn verify_under(file: &[u8], is_deterministic: bool, control: &Control) -> Result<Self> {
        let verdict = control.verify(file, is_deterministic)?;
        Ok(Self {
            json: soscert_verifier::format::decompress_certificate(file, control.limits)
                .map_err(Error::Unverified)?
                .into(),
            verdict,
        })
    }

    /// The certificate as JSON.
    pub fn json(&self) -> &[u8] {
        &self.json
    }

    /// What the verifier established.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }
}

/// Separates an attempt that came to nothing, with its reason, from an error that ends the search.
pub(crate) fn catch_undecided<T>(result: Result<T>) -> Result<Result<T, Message>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Undecided(reason)) => Ok(Err(reason)),
        Err(error) => Err(error),
    }
}

/// Separates a failed attempt from a fatal error, for a proof that rests on estimates. The verifier
/// may reject it under `rules`, which test the estimates. Under any other it is still
/// [`Error::Faulty`].
pub(crate) fn catch_rejected_estimate<T>(
    rules: &[&str],
    result: Result<T>,
) -> Result<Result<T, Message>> {
    match result {
        Err(Error::Faulty(failure @ Failure::Rejected { rule, .. })) if rules.contains(&rule) => {
            Ok(Err(failure.to_string().into()))
        }
        other => catch_undecided(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use soscert_verifier::format::{Fact, Goal};

    #[test]
    fn a_rejected_certificate_is_a_fault_unless_its_rule_is_expected() {
        let statement = PolynomialStatement {
            variables: vec!["x".into()],
            hypotheses: Vec::new(),
            goal: Goal::Prove(Fact::falsehood()),
        };
        // The point has no coordinate for x, which breaks rule S3.
        let rejected = || {
            Certified::new(
                About::Polynomial(&statement),
                &Proof::Refuted(Vec::new()),
                &Control::default(),
            )
        };
        std::assert_matches!(catch_undecided(rejected()), Err(Error::Faulty(_)));
        std::assert_matches!(catch_rejected_estimate(&["G1"], rejected()), Err(Error::Faulty(_)));
        std::assert_matches!(catch_rejected_estimate(&["S3"], rejected()), Ok(Err(_)));
    }
}
