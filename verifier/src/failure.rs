//! The two ways in which a check ends without a verdict.

use crate::exact::{Rational, Round, format_decimal, is_at_most};
use std::fmt;

/// Why a certificate was not accepted. Neither case says that its claim is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The certificate breaks a rule.
    Rejected {
        /// The rule's number in SPEC.md.
        rule: &'static str,
        /// The location, and the expected and actual values.
        detail: String,
    },
    /// The check would exceed the limit that the text names.
    Declined(String),
    /// The proof rests on random probes, which were not drawn for this reason. Nothing is known
    /// about the claim.
    Unprobed(String),
}

/// The result of applying a rule.
pub type Checked<T = ()> = Result<T, Failure>;

impl Failure {
    /// Prefixes the detail of a rejection with `location`, the enclosing part of the certificate.
    pub(crate) fn with_location(self, location: impl fmt::Display) -> Self {
        match self {
            Self::Rejected { rule, detail } => {
                Self::Rejected { rule, detail: format!("{location}: {detail}") }
            }
            declined => declined,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected { rule, detail } => {
                // The detail may quote the file, so it is truncated and its control characters are
                // replaced.
                let sanitised: String = detail
                    .chars()
                    .take(400)
                    .map(|character| if character.is_control() { '�' } else { character })
                    .collect();
                write!(f, "REJECTED  rule {rule}: {sanitised}")
            }
            Self::Declined(limit) => write!(f, "DECLINED  {limit}"),
            Self::Unprobed(reason) => {
                write!(f, "DECLINED  the proof rests on random probes, and {reason}")
            }
        }
    }
}

impl std::error::Error for Failure {}

/// Returns a rejection under the given rule.
macro_rules! reject {
    ($rule:expr, $($detail:tt)+) => {
        return Err($crate::Failure::Rejected { rule: $rule, detail: format!($($detail)+) })
    };
}

/// Rejects under the given rule unless the condition holds.
macro_rules! require {
    ($rule:expr, $condition:expr, $($detail:tt)+) => {
        if !$condition {
            reject!($rule, $($detail)+);
        }
    };
}

/// Rejects under the given rule unless the first of two named numbers is at most the second.
pub(crate) fn expect_order(
    rule: &'static str,
    (lesser_name, lesser): (&str, &Rational),
    (greater_name, greater): (&str, &Rational),
) -> Checked {
    let (format_lesser, format_greater) =
        (|| format_decimal(lesser, 12, Round::Up), || format_decimal(greater, 12, Round::Down));
    require!(
        rule,
        is_at_most(lesser, greater),
        "{lesser_name}, {}, should be at most {greater_name}, {}",
        format_lesser(),
        format_greater()
    );
    Ok(())
}

/// Rule S3, for the length of a list.
pub(crate) fn expect_length(description: &str, actual: usize, expected: usize) -> Checked {
    require!(
        "S3",
        actual == expected,
        "{description} should have length {expected}, found {actual}"
    );
    Ok(())
}
