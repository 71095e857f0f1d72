//! The output and exit code of a command.

use crate::complete::{Completion, Fill};
use crate::io::{Dataset, get_data_labels, is_stream};
use crate::report::{Summary, find_identity_degree};
use crate::verifier::format::Description;
use crate::verifier::format_ordinal;
use crate::{Claim, Verdict};
use itertools::Itertools;
use std::fmt::Display;
use std::path::PathBuf;

/// The maximum number of empty slices of one axis that a note names.
const MAX_NAMED_SLICES: usize = 8;

/// The maximum number of items in one line of a verdict. `--json` lists all of them.
const MAX_LISTED_ITEMS: usize = 12;

/// The maximum length of an author's text in a verdict. `--json` has all of it.
const MAX_QUOTED_BYTES: usize = 300;

pub struct Outcome {
    pub text: String,
    /// What `--json` prints in place of the text.
    pub summary: Summary,
    /// What is printed on standard error.
    pub error_message: Option<String>,
    pub code: u8,
    /// What `complete` has found, which `record` shows on its page.
    pub completion: Option<Box<Completion>>,
}

fn join_truncated(items: impl ExactSizeIterator<Item = impl Display>, separator: &str) -> String {
    let omitted_count = items.len().saturating_sub(MAX_LISTED_ITEMS);
    let items = items.take(MAX_LISTED_ITEMS).map(|item| item.to_string());
    items.chain((omitted_count > 0).then(|| format!("and {omitted_count} more"))).join(separator)
}

/// Quotes the start of an author's `text`, so that it cannot pass for a line of the verdict.
fn quote_text(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

impl Outcome {
    pub fn from_verdict(verdict: &Verdict) -> Self {
        let mut outcome = Self::new(verdict, Summary::new(verdict));
        // A proof that is one identity has its degree in the headline.
        if let Some(identity) = find_identity_degree(verdict).filter(|identity| {
            Some(identity.degree) != verdict.findings().degree()
                || identity.has_multiplier
                || identity.is_by_order
        }) {
            outcome.add_note("SoS degree", identity);
        }
        outcome
    }

    pub fn new(text: impl ToString, summary: Summary) -> Self {
        Self { text: text.to_string(), summary, error_message: None, code: 0, completion: None }
    }

    /// Adds a line under the verdict.
    pub fn add_note(&mut self, label: &str, text: impl Display) {
        self.text += &format!("\n  {label:<12} {text}");
    }

    /// Says how a data file was understood.
    pub fn note_reading(&mut self, data: &Dataset) {
        let reading = &data.reading;
        let base = (!data.is_labelled()).then_some(data.base);
        let base_note =
            base.map(|base| format!("; its indices count from {base}")).unwrap_or_default();
        self.add_note("read as", format!("{}{base_note}", reading.format));
        for (axis_index, (origin, axis)) in reading.axes.iter().zip(&data.axes).enumerate() {
            let slices = match axis.labels.as_deref() {
                Some([only]) => format!("the label {only:?}"),
                Some([first, .., last]) => {
                    format!("{} labels, from {first:?} to {last:?}", axis.length)
                }
                _ => format!("length {}", axis.length),
            };
            self.add_note(
                &format!("{} axis", format_ordinal(axis_index)),
                format!("{origin}: {slices}"),
            );
        }
        if !reading.ignored.is_empty() {
            self.add_note("left out", join_truncated(reading.ignored.iter(), ", "));
        }
        for (label, groups, separator) in
            [("merged", &reading.merged, " = "), ("kept apart", &reading.alike, " ≠ ")]
        {
            let group = |labels: &Vec<String>| {
                join_truncated(labels.iter().map(|label| format!("{label:?}")), separator)
            };
            if !groups.is_empty() {
                self.add_note(label, join_truncated(groups.iter().map(group), "; "));
            }
        }
        self.summary.add("index_base", base);
        self.summary.add("reading", Some(reading));
    }

    /// Names the slices that hold no observation, as the file does.
    pub fn note_empty_slices(&mut self, data: &Dataset, fill: &Fill) {
        let mut counts = Vec::new();
        for (axis_index, axis) in data.get_observed_axes().iter().enumerate() {
            let occupied = data.observations.find_occupied_indices(axis_index);
            let name = |index: usize| {
                axis.labels
                    .as_ref()
                    .map_or((index + data.base).to_string(), |all| format!("{:?}", all[index]))
            };
            let empty = (0..axis.length).filter(|index| occupied.binary_search(index).is_err());
            let count = axis.length - occupied.len();
            if count > 0 {
                let names = empty.take(MAX_NAMED_SLICES).map(name).join(", ");
                let omitted_count = count.saturating_sub(MAX_NAMED_SLICES);
                let suffix = if omitted_count > 0 {
                    format!(" and {omitted_count} more")
                } else {
                    String::new()
                };
                let axis_name = if axis.name.is_empty() {
                    format!("the {} axis", format_ordinal(axis_index))
                } else {
                    format!("{:?}", axis.name)
                };
                let advice = if count > occupied.len() && axis.labels.is_none() {
                    "; if its indices are years or the like, use --labels"
                } else {
                    ""
                };
                let treatment = if fill.covers_axis(axis_index) {
                    "the estimate fills"
                } else {
                    "the fill leaves missing"
                };
                self.add_note("missing", format!("{axis_name} has no observation at {names}{suffix}, which {treatment}{advice}"));
            }
            counts.push(count);
        }
        self.summary.add("empty_slices", counts.iter().any(|&count| count > 0).then_some(counts));
    }

    /// Prints what the certificate of `verdict` says about itself.
    pub fn note_description(&mut self, verdict: &Verdict) {
        let Some(description) = &verdict.certificate().description else { return };
        let Description { version, seed, options, note, .. } = description;
        let axes = get_data_labels(verdict).into_iter().flat_map(|data| &data.axes);
        let names = axes.map(|axis| &axis.name).filter(|name| !name.is_empty()).collect_vec();
        let quote_all = |texts: Vec<&String>| {
            join_truncated(texts.into_iter().map(|text| quote_text(text)), ", ")
        };
        let parts = [
            ("version", quote_text(version)),
            ("seed", seed.to_string()),
            ("options", quote_all(options.iter().collect())),
            ("axes", quote_all(names)),
            ("note", quote_all(note.iter().collect())),
        ];
        let given = parts.iter().filter(|(_, text)| !text.is_empty());
        self.add_note("not checked", given.map(|(name, text)| format!("{name} {text}")).join("; "));
        self.summary.add("description", Some(Description { data: None, ..description.clone() }));
    }

    /// Says where the certificate is.
    pub fn note_certificate(&mut self, path: Option<&PathBuf>) {
        let location = path.map(|path| match path.metadata().ok().filter(|_| !is_stream(path)) {
            Some(metadata) => {
                format!("{} ({})", path.display(), indicatif::DecimalBytes(metadata.len()))
            }
            None => path.display().to_string(),
        });
        match location {
            Some(location) => {
                self.add_note("certificate", format!("{location}, verified in exact arithmetic"))
            }
            None => self.add_note("certificate", "verified in exact arithmetic; -o FILE saves it"),
        }
    }

    /// Applies `--require`: `exact` satisfies `stable`, and both satisfy `bounds`.
    pub fn require_claim(&mut self, found: Claim, required: Option<Claim>) {
        let strength = |claim: Claim| {
            [Claim::Bounds, Claim::Stable, Claim::Exact].iter().position(|&other| other == claim)
        };
        let is_met = |required: Claim| {
            required == found
                || strength(required)
                    .is_some_and(|min_strength| strength(found) >= Some(min_strength))
        };
        if let Some(required) = required.filter(|&required| !is_met(required)) {
            self.error_message =
                Some(format!("error: `{required}` is required, but the claim is `{found}`"));
            self.code = 1;
        }
    }
}
