//! The object that `--json` prints.

use crate::Verdict;
use crate::exact::number::to_exact_rational;
use crate::io::DecimalMark;
use crate::io::number::parse;
use crate::model::{Rational, to_float};
use serde_json::value::{RawValue, to_raw_value};
use soscert_algebra::exact::{Round, format_decimal};
use soscert_verifier::Findings;
use soscert_verifier::format::{Proof, Statement};
use std::fmt;

/// A JSON object whose keys keep their order.
#[derive(Debug)]
pub struct Summary(Vec<(&'static str, Box<RawValue>)>);

impl Summary {
    /// The summary of a run that makes no claim.
    pub fn no_claim() -> Self {
        Self(Vec::new()).with("claim", Some("none"))
    }

    /// The claim and the numbers of a verdict.
    pub fn new(verdict: &Verdict) -> Self {
        let findings = verdict.findings();
        let certificate = verdict.certificate();
        let summary = Self(Vec::new())
            .with("claim", Some(verdict.claim()))
            .with("check", Some(verdict.check()))
            .with("rank", findings.rank())
            .with_bound("lower", findings.bounds()[0], Round::Down)
            .with_bound("upper", findings.bounds()[1], Round::Up)
            .with_bound(
                "gap",
                findings.gap().as_ref().filter(|_| {
                    !matches!(
                        certificate.statement,
                        Statement::Polynomial(_) | Statement::Program(_)
                    )
                }),
                Round::Up,
            );
        let summary = match findings {
            Findings::Stable { delta, radius, .. } => summary
                .with_bound("radius", Some(radius), Round::Up)
                .with_bound("delta", Some(delta), Round::Up),
            Findings::NotRecovered { norm, .. } => {
                summary.with_bound("truth_lower", Some(norm), Round::Down)
            }
            _ => summary,
        };
        match &certificate.statement {
            Statement::Polynomial(statement) => {
                let point = match &certificate.proof {
                    Proof::Refuted(point) => Some(point),
                    Proof::Minimum(minimum) => minimum.point.as_ref(),
                    Proof::Attained(attained) => attained.point.as_ref(),
                    _ => None,
                };
                let named = point.map(|point| {
                    statement
                        .variables
                        .iter()
                        .zip(point)
                        .collect::<std::collections::BTreeMap<_, _>>()
                });
                let identity = super::find_identity_degree(verdict);
                summary
                    .with("degree", findings.degree())
                    .with("sos_degree", identity.map(|identity| identity.degree))
                    .with("multiplier", identity.map(|identity| identity.has_multiplier))
                    .with("point", named)
            }
            Statement::Program(statement) => {
                let (names, [lower, upper]) = (statement.name_variables(), findings.bounds());
                let values = if let Proof::Feasible(proof) = &certificate.proof {
                    Some(&proof.values)
                } else {
                    None
                };
                let values = values.map(|values| {
                    let named = statement.evaluate_unknowns(values).into_iter();
                    named
                        .map(|(unknown, value)| {
                            (&unknown.name, value.text(&|index| names.variables[index].clone()))
                        })
                        .collect::<std::collections::BTreeMap<_, _>>()
                });
                summary
                    .with_bound(
                        "objective",
                        lower.or(upper),
                        if lower.is_some() { Round::Down } else { Round::Up },
                    )
                    .with("degree", findings.degree())
                    .with("values", values)
            }
            Statement::Sdp(statement) => summary
                .with("variables", Some(statement.objective.len()))
                .with("side", Some(statement.side)),
            Statement::Tensor(statement) => summary
                .with("shape", Some(&statement.shape))
                .with("entries", Some(statement.entries.len()))
                .with("degree", Some(statement.degree))
                .with(
                    "penalty",
                    statement.penalty.as_ref().and_then(|penalty| {
                        RawValue::from_string(format_decimal(&penalty.0, 17, Round::Down)).ok()
                    }),
                )
                .with(
                    "identifiability",
                    Some(verdict.identifiability().and_then(|intervals| {
                        let summary = Self(Vec::new())
                            .with("rank", Some(intervals.rank()))
                            .with_bound("noise", Some(intervals.noise()), Round::Down)
                            .with("proved_count", Some(intervals.proved_count()))
                            .with("hidden_count", Some(intervals.hidden_count()))
                            .with_bound("max_radius", intervals.max_radius().as_ref(), Round::Up);
                        RawValue::from_string(summary.to_string()).ok()
                    })),
                )
                .with(
                    "exact_kernel",
                    matches!(certificate.proof, Proof::ExactGram(_)).then_some(true),
                ),
        }
    }

    /// Returns the summary with `key` appended, unless `value` is `None`.
    pub fn with(mut self, key: &'static str, value: Option<impl serde::Serialize>) -> Self {
        self.add(key, value);
        self
    }

    /// Appends `key` with `value`, unless `value` is `None`.
    pub fn add(&mut self, key: &'static str, value: Option<impl serde::Serialize>) {
        self.0.extend(value.and_then(|value| to_raw_value(&value).ok()).map(|value| (key, value)));
    }

    fn with_bound(self, key: &'static str, value: Option<&Rational>, round: Round) -> Self {
        self.with(
            key,
            value.and_then(|value| RawValue::from_string(format_bound(value, round)).ok()),
        )
    }
}

/// Formats a bound on `value` in the direction `round`, which holds both as a decimal and when
/// parsed as a double.
fn format_bound(value: &Rational, round: Round) -> String {
    let violates_bound =
        |numeral: Rational| if round == Round::Up { numeral < *value } else { numeral > *value };
    let mut double = to_float(value).clamp(f64::MIN, f64::MAX);
    while double.is_finite() {
        let text = format!("{double:?}");
        if !violates_bound(to_exact_rational(double))
            && !parse(&text, DecimalMark::Point).is_ok_and(violates_bound)
        {
            return text;
        }
        double = if round == Round::Up { double.next_up() } else { double.next_down() };
    }
    // This is beyond every double, and is read as infinite.
    format_decimal(value, 15, round)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{{{}}}",
            itertools::join(
                self.0.iter().map(|(key, value)| format!("\"{key}\": {}", value.get())),
                ", "
            )
        )
    }
}
