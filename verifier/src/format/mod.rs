//! The certificate format (SPEC section 2), as types. Parsing establishes rule F1 and nothing else.

/// Declares the records of the format: JSON objects with no unknown or repeated key.
///
/// A derived reader would also take a record from a JSON array, so each is read through
/// `deserialize_map`.
macro_rules! records {
    ($($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* })*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(remote = "Self", deny_unknown_fields)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(!remote))]
        $(#[$meta])*
        pub struct $name { $($fields)* }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Object;
                impl<'de> serde::de::Visitor<'de> for Object {
                    type Value = $name;
                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str(concat!("an object (", stringify!($name), ")"))
                    }
                    fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<$name, A::Error> {
                        $name::deserialize(serde::de::value::MapAccessDeserializer::new(map))
                    }
                }
                deserializer.deserialize_map(Object)
            }
        }
    )*};
}

/// Declares the choices of the format: JSON objects with one key, which names the case.
macro_rules! choices {
    ($($(#[$meta:meta])* pub enum $name:ident { $($cases:tt)* })*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        pub enum $name { $($cases)* }
    )*};
}

/// Declares the keywords of the format: JSON strings from a fixed list.
macro_rules! keywords {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $case:ident = $text:literal,)* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(!try_from))]
        $(#[$meta])*
        pub enum $name { $($(#[$doc])* #[serde(rename = $text)] $case,)* }

        impl TryFrom<String> for $name {
            type Error = String;
            fn try_from(text: String) -> Result<Self, String> {
                match text.as_str() {
                    $($text => Ok(Self::$case),)*
                    _ => Err(format!("expected one of {}, found {text:?}", [$($text),*].join(", "))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$case => $text,)* })
            }
        }
    )*};
}

mod algebra;
mod description;
mod identifiability;
mod program;
mod sdp;
mod tensor;
mod written;

pub use algebra::*;
pub use description::*;
pub use identifiability::*;
pub use program::*;
pub use sdp::*;
pub use soscert_algebra::wire::{Integer, Integers, MAX_DIGITS, Number};
pub use tensor::*;
pub use written::*;

use crate::limits::check_limit;
use crate::{Checked, Limits, Polynomial};
use std::borrow::Cow;
use std::io::Read;

keywords! {
    /// The format and its version.
    pub enum Format {
        /// The only version so far.
        Version1 = "soscert/1",
    }

    /// What a certificate proves (SPEC section 1).
    pub enum Claim {
        /// A low-rank tensor matches every observation and is the program's only optimum.
        Exact = "exact",
        /// Every minimiser that fits the data as well as a low-rank tensor lies near it.
        Stable = "stable",
        /// The optimum lies between two numbers.
        Bounds = "bounds",
        /// A given tensor matches the data but is not an optimum.
        NotRecovered = "not-recovered",
        /// The polynomial statement holds.
        Proved = "proved",
        /// The polynomial statement is false at an exact point.
        Refuted = "refuted",
        /// No identity of some form and degree proves the polynomial statement.
        NoProof = "no-proof",
        /// No point meets the constraint of a semidefinite program.
        PrimalInfeasible = "primal-infeasible",
        /// No matrix meets the constraints of its dual.
        DualInfeasible = "dual-infeasible",
        /// Some values of a program's unknowns meet all its constraints.
        Feasible = "feasible",
    }
}

records! {
    /// A statement, a claim about it, and the proof.
    pub struct Certificate {
        /// The format and its version.
        pub format: Format,
        /// What is proved.
        pub claim: Claim,
        /// The problem.
        pub statement: Statement,
        /// The problem as its author wrote it, which lowers to that one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub written: Option<Written>,
        /// The evidence.
        pub proof: Proof,
        /// For a tensor, intervals that hold under a bound on the rank.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub identifiability: Option<Identifiability>,
        /// How the certificate was made, which nothing checks.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub description: Option<Description>,
    }

    /// The sum of squares bᵀMb.
    pub struct Gram {
        /// The polynomials b.
        pub basis: Vec<Polynomial>,
        /// The positive common denominator of M.
        pub denominator: Integer,
        /// The numerators of M's lower triangle: row `i` has `i + 1`.
        pub rows: Vec<Integers>,
        /// Vectors that span the kernel of M.
        pub kernel: Vec<Integers>,
    }
}

choices! {
    /// The problem that a certificate is about.
    pub enum Statement {
        /// A completion problem.
        Tensor(TensorStatement),
        /// A statement about polynomials.
        Polynomial(PolynomialStatement),
        /// A semidefinite program.
        Sdp(SdpStatement),
        /// A program with unknown polynomials.
        Program(ProgramStatement),
    }

    /// The evidence for a claim.
    pub enum Proof {
        /// `exact`, from a dual solution that is nearly optimal.
        Exact(Recovery),
        /// `exact`, from the paper's rational Gram matrix with an exact kernel.
        ExactGram(KernelRecovery),
        /// `stable`.
        Stable(Stability),
        /// `bounds` on the optimum of a completion problem.
        Bounds(Bounds),
        /// `not-recovered`.
        NotRecovered(NonRecovery),
        /// `proved`.
        Proved(Derivation),
        /// `refuted`, by a point.
        Refuted(Vec<Number>),
        /// `refuted`, by a point that lies in a box.
        RefutedInBox(PointBox),
        /// `no-proof`.
        NoProof(Obstruction),
        /// `bounds` on the infimum of a polynomial.
        Minimum(Minimum),
        /// `bounds` on that infimum from above alone.
        Attained(Attained),
        /// `bounds` on the optimum of a semidefinite program.
        SdpBounds(SdpBounds),
        /// `primal-infeasible`.
        PrimalInfeasible(SdpLower),
        /// `dual-infeasible`.
        DualInfeasible(SdpUpper),
        /// `feasible`.
        Feasible(Feasibility),
        /// `no-proof`, for a program with unknowns.
        ProgramNoProof(Vec<Obstruction>),
    }
}

impl Proof {
    /// The claim that this kind of proof supports.
    pub fn claim(&self) -> Claim {
        match self {
            Self::Exact(_) | Self::ExactGram(_) => Claim::Exact,
            Self::Stable(_) => Claim::Stable,
            Self::Bounds(_) | Self::Minimum(_) | Self::Attained(_) | Self::SdpBounds(_) => {
                Claim::Bounds
            }
            Self::PrimalInfeasible(_) => Claim::PrimalInfeasible,
            Self::DualInfeasible(_) => Claim::DualInfeasible,
            Self::Proved(_) => Claim::Proved,
            Self::Refuted(_) | Self::RefutedInBox(_) => Claim::Refuted,
            Self::NoProof(_) | Self::ProgramNoProof(_) => Claim::NoProof,
            Self::Feasible(_) => Claim::Feasible,
            Self::NotRecovered(_) => Claim::NotRecovered,
        }
    }
}

/// The JSON of a certificate file, which may be one gzip member.
pub fn decompress_certificate(file: &[u8], limits: Limits) -> Checked<Cow<'_, [u8]>> {
    check_limit("the size of the file", file.len(), limits.max_bytes())?;
    if !file.starts_with(&[0x1f, 0x8b]) {
        return Ok(Cow::Borrowed(file));
    }
    let limit = limits.max_decompressed_bytes(file.len());
    let mut decoder = flate2::bufread::GzDecoder::new(file);
    let mut json = Vec::new();
    if let Err(error) = read_bounded(&mut decoder, limit, &mut json) {
        reject!("F1", "the gzip stream is damaged: {error}");
    }
    check_limit("the unpacked size of the file", json.len(), limit)?;
    require!("F1", decoder.into_inner().is_empty(), "there are bytes after the gzip stream");
    Ok(Cow::Owned(json))
}

/// Appends at most `limit + 1` bytes of `reader` to `buffer`.
pub(crate) fn read_bounded(
    reader: impl Read,
    limit: usize,
    buffer: &mut Vec<u8>,
) -> std::io::Result<usize> {
    reader.take(u64::try_from(limit).unwrap_or(u64::MAX).saturating_add(1)).read_to_end(buffer)
}

/// Rule F1: the text is a certificate, or the part of one that is asked for.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> Checked<T> {
    serde_json::from_slice(json).or_else(|error| reject!("F1", "{error}"))
}
