use super::choice::{build_choice_parser, format_with_flags};
use super::{Outcome, Reading, Session, check_extension};
use crate::complete::{Completion, Method, Objective, Options, Range, complete};
use crate::io::{
    CERTIFICATE_EXTENSIONS, Dataset, DecimalMark, FillFormat, Source, number, read_factors,
    write_factors, write_intervals, write_proved_intervals,
};
use crate::model::{Rational, to_float};
use crate::report::{Names, Summary, describe_completion, describe_intervals, html};
use crate::verifier::format_ordinal;
use crate::{Claim, Error, Result};
use itertools::Itertools;
use std::path::PathBuf;

/// Above this gap the verdict says how to ask for a smaller one.
const GAP_HINT_THRESHOLD: f64 = 0.01;

/// Fill in a tensor or a matrix from some of its entries, and certify the result
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("cells").multiple(true)))]
pub struct Complete {
    /// The observed entries: .tns, CSV, .npy, .npz, .mat or .mtx, gzipped or not; - is standard
    /// input
    pub(super) data: PathBuf,
    /// Save the certificate (.json or .json.gz)
    #[arg(short, long, value_name = "CERT")]
    output: Option<PathBuf>,
    /// Save the completed tensor (.npy, .tns, .csv or .tsv)
    #[arg(long, value_name = "OUT", group = "cells")]
    fill: Option<PathBuf>,
    /// The layout of a fill in a .csv or .tsv file
    #[arg(default_value = "input", value_name = "LAYOUT", value_parser = build_choice_parser(&[
        ("input", false, "Wide if the data are a wide table, and otherwise long"),
        ("long", true, "One row for each entry"),
    ]), id = "fill-layout", long = "fill-layout", action = clap::ArgAction::Set)]
    is_long: bool,
    /// Every value lies in this range; an end may be left out [default: the extremes at which the
    /// data pile up]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    range: Option<Range>,
    /// Write an exact fill as doubles, and not as exact decimals or fractions
    #[arg(long, requires = "fill")]
    doubles: bool,
    /// Save an interval for each entry, as `lower` and `upper` in a .csv, .tsv or .npz file; they
    /// are measured, not proved
    #[arg(long, value_name = "OUT", group = "cells")]
    intervals: Option<PathBuf>,
    /// The fraction of values that the intervals are to hold
    #[arg(long, value_name = "FRACTION", default_value = "0.9", requires = "intervals", value_parser = parse_fraction)]
    coverage: f64,
    /// Each observed value is within this of the true one; prove intervals for the hidden entries,
    /// at the least rank that fits so well
    #[arg(long, value_name = "EPSILON", allow_hyphen_values = true, value_parser = parse_number)]
    noise: Option<Rational>,
    /// Save an interval for each entry that is proved under a bound on the rank, as `lower` and
    /// `upper` in an .npz file
    #[arg(long, value_name = "OUT", group = "cells")]
    proved_intervals: Option<PathBuf>,
    /// Refine and certify these factors in place of a fit: an .npz file as --factors writes it
    #[arg(long, value_name = "FILE")]
    initial_factors: Option<PathBuf>,
    /// Fill only the positions that this file lists
    #[arg(long, value_name = "POSITIONS", requires = "cells")]
    predict: Option<PathBuf>,
    /// Save the weights and factors as an .npz file, for TensorLy's CPTensor
    #[arg(long, value_name = "OUT")]
    factors: Option<PathBuf>,
    /// Make the factors this many terms, sorted and with fixed signs, that describe the data; the
    /// fill does not change
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// Save one self-contained page that shows the fill
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Go on until the bounds are within this fraction of each other, such as 0.02
    #[arg(long, value_name = "G", value_parser = parse_fraction)]
    gap: Option<f64>,
    /// Smooth the observed values too, and bound the optimum of the penalised program
    #[arg(long)]
    noisy: bool,
    /// The penalty λ, which implies --noisy [default: chosen on held-back entries]
    #[arg(long, value_name = "LAMBDA", value_parser = parse_number)]
    penalty: Option<Rational>,
    /// The degree of the program; beyond about 6×6×6 the claims of 6 come from degree 4 [default:
    /// 4]
    #[arg(long, value_parser = ["4", "6"])]
    degree: Option<String>,
    /// How to solve the degree-4 program
    #[arg(long, default_value = "auto", value_parser = build_choice_parser(&[
        ("auto", Method::Auto, "The structured search, then an interior-point method if the program is small and a gap is left"),
        ("clarabel", Method::Clarabel, "The reference: the whole program, in Clarabel. It stops near 11×11×11"),
        ("structured", Method::Structured, "The structured search alone"),
        ("probes", Method::Probes, "The same, with a proof by random probes even where a deterministic one fits the limits"),
    ]))]
    method: Method,
    /// Round this CSDP solution of the program that `export --to sdpa` wrote
    #[arg(long, value_name = "FILE", conflicts_with = "method")]
    solution: Option<PathBuf>,
    /// Exit with 1 unless the claim is at least this: exact, stable or bounds
    #[arg(long, value_name = "CLAIM", value_parser = super::choice::parse_claim)]
    require: Option<Claim>,
    #[command(flatten)]
    pub(super) read: Reading,
}

fn parse_number(text: &str) -> Result<Rational, String> {
    number::parse(text, DecimalMark::Point)
}

pub(super) fn parse_fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&fraction| fraction > 0.0 && fraction < 1.0)
        .ok_or("expected a number between 0 and 1")
}

fn parse_range(text: &str) -> Result<Range, &'static str> {
    let parse_end = |end: &str, default: f64| {
        if end.trim().is_empty() { Some(default) } else { end.trim().parse().ok() }
    };
    let parse_ends = |(low, high)| {
        Some(Range {
            low: parse_end(low, f64::NEG_INFINITY)?,
            high: parse_end(high, f64::INFINITY)?,
        })
    };
    text.split_once(',').and_then(parse_ends).ok_or("expected two numbers, such as 0,100")
}

impl Complete {
    fn build_options(&self) -> Result<Options> {
        let objective =
            match (self.noisy || self.penalty.is_some(), self.degree.as_deref() == Some("6")) {
                (true, true) => return Err(Error::input("--noisy applies only to degree 4")),
                (true, false) => Objective::Noisy(self.penalty.clone()),
                (false, true) => Objective::Degree6,
                (false, false) => Objective::Degree4,
            };
        let solution =
            self.solution.as_deref().map(|path| Source::open(path)?.decode_text()).transpose()?;
        Ok(Options {
            objective,
            method: self.method,
            solution,
            gap: self.gap,
            rank: self.rank,
            range: self.range,
            noise: self.noise.clone(),
            proves_intervals: self.proved_intervals.is_some(),
            initial_factors: None,
        })
    }

    pub fn run(self, control: &Session) -> Result<Outcome> {
        let inputs = [&self.data]
            .into_iter()
            .chain(self.read.list_input_paths())
            .chain(&self.predict)
            .chain(&self.initial_factors)
            .chain(&self.solution);
        let planned = [
            check_extension(&self.output, CERTIFICATE_EXTENSIONS)?,
            self.fill.as_ref(),
            check_extension(&self.factors, &["npz"])?,
            check_extension(&self.intervals, &["npz", "csv", "tsv", "tns"])?,
            check_extension(&self.proved_intervals, &["npz"])?,
            check_extension(&self.html, &["html", "htm"])?,
        ];
        let mut outputs = control.plan_outputs(inputs, planned.into_iter().flatten())?;
        let mut options = self.build_options()?;
        let format = self.fill.as_deref().map(FillFormat::from_path).transpose()?;
        let data = Dataset::read(&Source::open(&self.data)?, &self.read.to_read_options())?;
        let data = if self.is_long { data.into_long_layout() } else { data };
        let listed = self
            .predict
            .as_deref()
            .map(|path| data.read_positions(&Source::open(path)?))
            .transpose()?;
        options.initial_factors = (self.initial_factors.as_deref())
            .map(|path| read_factors(&Source::open(path)?, &data))
            .transpose()?;
        let has_intervals = self.intervals.is_some() || self.proved_intervals.is_some();
        if (format.is_some() || has_intervals) && listed.is_none() {
            FillFormat::check_size(data.observations.shape())?;
        }

        let mut completion = complete(&data.observations, &options, control)?;
        let certified = &mut completion.certified;
        data.describe_certificate(certified, &self.read.to_read_options(), control)?;
        control.write_certificate(&mut outputs, self.output.as_ref(), certified)?;
        let verdict = completion.certified.verdict();
        let fill = &completion.fill;
        let axes = data.get_observed_axes();
        let names = Names { axes: &axes, base: data.base };
        if let (Some(path), Some(format)) = (&self.fill, format) {
            let fill = if self.doubles { &fill.to_doubles() } else { fill };
            outputs.write(path, |out| format.write(out, &data, fill, listed.as_deref()))?;
        }
        if let Some(path) = &self.intervals {
            let listed = listed.as_deref();
            outputs.write(path, |out| match FillFormat::from_path(path).ok() {
                Some(table) => table.write_intervals(out, &data, fill, listed, self.coverage),
                None => write_intervals(out, &data, fill, listed, self.coverage),
            })?;
        }
        if let Some(path) = &self.proved_intervals {
            let listed = listed.as_deref();
            outputs.write(path, |out| write_proved_intervals(out, &data, &completion, listed))?;
        }
        if let Some(path) = &self.factors {
            outputs.write(path, |out| write_factors(out, &data, fill))?;
        }
        if let Some(path) = &self.html {
            let name = self
                .output
                .as_ref()
                .and_then(|path| path.file_name())
                .map_or("CERT".into(), |name| name.to_string_lossy());
            outputs
                .write_bytes(path, html(verdict, Some(&completion), &name, &names).as_bytes())?;
        }
        outputs.commit()?;

        let reason = completion.reason.as_ref().map(format_with_flags);
        let intervals_failure = completion.intervals_failure.as_ref().map(format_with_flags);
        let summary = Summary::from_completion(&completion, &data, format_with_flags);
        let mut outcome = Outcome::new(describe_completion(&completion, &names), summary);
        // The only reason that goes with noise is an empty slice, which gets a note that names it.
        if let Some(reason) = reason.filter(|_| !matches!(options.objective, Objective::Noisy(_))) {
            outcome.add_note("no recovery", reason);
        }
        if options.objective == Objective::Degree6 && verdict.claim() == Claim::Stable {
            outcome.add_note(
                "degree",
                "the data are not exactly of low rank, and only degree 4 has a claim for that",
            );
        }
        intervals_failure.into_iter().for_each(|cause| outcome.add_note("no intervals", cause));
        self.note_gap(&completion, &mut outcome);
        outcome.note_reading(&data);
        outcome.note_empty_slices(&data, fill);
        self.note_files(&data, &completion, format, &mut outcome);
        outcome.require_claim(verdict.claim(), self.require);
        Ok(Outcome { completion: Some(completion.into()), ..outcome })
    }

    fn note_gap(&self, completion: &Completion, outcome: &mut Outcome) {
        let Some(gap) = completion.certified.verdict().findings().gap().map(|gap| to_float(&gap))
        else {
            return;
        };
        match self.gap {
            None if gap > GAP_HINT_THRESHOLD => outcome.add_note(
                "gap",
                "the search for bounds was kept short; --gap G goes on until they are that close",
            ),
            Some(requested_gap) if gap > requested_gap && !completion.cut_short => {
                outcome.add_note(
                    "gap",
                    "the bounds stopped gaining before they were as close as --gap asks",
                );
            }
            _ => {}
        }
    }

    fn note_files(
        &self,
        data: &Dataset,
        completion: &Completion,
        format: Option<FillFormat>,
        outcome: &mut Outcome,
    ) {
        let fill = &completion.fill;
        let validation = completion.validation.as_ref();
        if self.read.list_input_paths().next().is_some()
            && data.observations.entries().iter().map(|entry| &entry.value).all_equal()
        {
            let rule = "1 is observed with --mask, and missing with --hidden";
            outcome
                .add_note("mask", format!("every entry that it keeps has the same value; {rule}"));
        }
        if validation.is_some_and(|validation| !validation.outliers.is_empty()) {
            outcome.add_note(
                "gross",
                "if such a value stands for a missing one, give --missing VALUE",
            );
        }
        if let Some(path) = &self.fill {
            let has_fractions =
                !self.doubles && format != Some(FillFormat::Npy) && fill.may_have_fractions();
            let suffix = if has_fractions {
                ", with exact fractions such as 1/3; --doubles rounds them"
            } else {
                ""
            };
            outcome.add_note("fill", format!("{}{suffix}", path.display()));
        }
        if let Some(path) = &self.intervals {
            outcome.add_note(
                "intervals",
                format!("{}, {}", path.display(), describe_intervals(completion, self.coverage)),
            );
        }
        if let Some(path) = &self.proved_intervals {
            outcome.add_note(
                "proved",
                format!("{}, infinite where nothing is proved", path.display()),
            );
        }
        if let Some(path) = &self.factors {
            let arrays = (0..data.axes.len())
                .map(|axis| format!("factor_{axis} for the {} axis", format_ordinal(axis)));
            outcome
                .add_note("factors", format!("{}, with {}", path.display(), arrays.format(", ")));
            match completion.factors_misfit {
                Some(misfit) => outcome.add_note(
                    "",
                    format!("they miss the observed entries by {:.2} %", 100.0 * misfit),
                ),
                None if validation.is_some_and(|validation| validation.kriging.is_some()) => {
                    outcome.add_note(
                        "",
                        format!(
                            "an estimate is not of low rank, so they have {} terms; --rank R gives a few to read",
                            fill.weights().len()
                        ),
                    );
                }
                None => {}
            }
        }
        self.html.iter().for_each(|path| outcome.add_note("page", path.display()));
        outcome.note_certificate(self.output.as_ref());
    }
}
