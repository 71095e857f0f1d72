//! The commands that take a tensor whose factors are known.

use super::{Outcome, Reading, Session, check_extension};
use crate::io::{CERTIFICATE_EXTENSIONS, Dataset, Outputs, ReadOptions, Source, require_data};
use crate::model::to_float;
use crate::paper::{self, Term};
use crate::report::Summary;
use crate::{Certified, Control, Error, Result, Verdict};
use itertools::Itertools;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Known {
    /// The observed entries
    data: PathBuf,
    /// The tensor that they come from, whose factors are taken as known [default: a fit to the
    /// observed entries]
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// Save the certificate (.json or .json.gz)
    #[arg(short, long, value_name = "CERT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    read: Reading,
}

impl Known {
    fn plan_outputs(&self, control: &Session) -> Result<Outputs> {
        control.plan_outputs(
            [&self.data].into_iter().chain(&self.truth).chain(self.read.list_input_paths()),
            check_extension(&self.output, CERTIFICATE_EXTENSIONS)?,
        )
    }

    /// Returns the data, and the whole tensor if one is given.
    fn read_data(&self) -> Result<(Dataset, Option<Dataset>)> {
        let truth = self
            .truth
            .as_deref()
            .map(|path| Dataset::read(&Source::open(path)?, &ReadOptions::default()))
            .transpose()?;
        let shape = truth.as_ref().map(|truth| truth.axes.iter().map(|axis| axis.length).collect());
        let options = self.read.to_read_options();
        let data = Dataset::read(
            &Source::open(&self.data)?,
            &ReadOptions { shape: shape.or(options.shape.clone()), ..options },
        )?;
        Ok((data, truth))
    }

    fn read_inputs(&self, control: &Control) -> Result<(Dataset, Vec<Term>)> {
        let (data, truth) = self.read_data()?;
        let terms =
            paper::find_known_terms(&truth.as_ref().unwrap_or(&data).observations, control)?;
        Ok((data, terms))
    }

    /// Requires `verdict` to be about the data, or about their unfolding if `is_unfolded`. If it is
    /// about their rounding to the known tensor instead, it returns false.
    pub(super) fn compare(
        &self,
        verdict: &Verdict,
        is_unfolded: bool,
        control: &Control,
    ) -> Result<bool> {
        let require = |data: Dataset| {
            let unfold = || paper::unfold_to_matrix(&data.observations, &[]);
            let unfolded = is_unfolded.then(unfold).transpose()?;
            let data = unfolded.map_or(data, |(matrix, _)| Dataset::from_observations(matrix));
            require_data(verdict, &data, &self.data.to_string_lossy())
        };
        require(self.read_data()?.0).map(|()| true).or_else(|error| {
            let (data, terms) = self.read_inputs(control)?;
            let rounded = crate::complete::paper::round_observations(&data.observations, &terms)
                .ok()
                .flatten();
            let result = rounded.map(|rounded| require(Dataset::from_observations(rounded)));
            if matches!(result, Some(Ok(()))) { Ok(false) } else { Err(error) }
        })
    }

    /// `is_unfolded` says that `certified` is about a matrix, which the labels of `data` do not fit.
    fn write_outputs(
        &self,
        mut outputs: Outputs,
        data: &Dataset,
        (mut certified, is_unfolded): (Certified, bool),
        mut outcome: Outcome,
        control: &Session,
    ) -> Result<Outcome> {
        if !is_unfolded {
            data.describe_certificate(&mut certified, &self.read.to_read_options(), control)?;
        }
        control.write_certificate(&mut outputs, self.output.as_ref(), &mut certified)?;
        outputs.commit()?;
        outcome.note_reading(data);
        outcome.note_certificate(self.output.as_ref());
        Ok(outcome)
    }
}

/// Build the paper's own dual solution by golfing, and verify it
#[derive(clap::Args)]
pub struct Golf {
    /// The number of batches into which the entries are split
    #[arg(long, default_value_t = crate::sweep::GOLFING_BATCHES as u16, value_parser = clap::value_parser!(u16).range(1..))]
    batches: u16,
    #[command(flatten)]
    pub(super) known: Known,
}

impl Golf {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let outputs = self.known.plan_outputs(control)?;
        let (data, terms) = self.known.read_inputs(control)?;
        let paper::Golf { errors, certified } =
            paper::run_golfing(&data.observations, &terms, self.batches.into(), control)?;
        let steps = errors.iter().map(|error| format!("{error:.3e}")).join(", ");
        let certified = certified.ok_or_else(|| {
            Error::undecided(format!(
                "golfing gave no certificate; it needs more entries than `complete`. Its error at each step was {steps}"
            ))
        })?;
        let mut outcome = Outcome::new(
            certified.verdict(),
            Summary::new(certified.verdict()).with("errors", Some(errors)),
        );
        outcome.add_note("golfing", format!("‖X₀ − PT‖ at each step: {steps}"));
        self.known.write_outputs(outputs, &data, (certified, false), outcome, control)
    }
}

/// Certify that the program recovers a known tensor, or that it does not
#[derive(clap::Args)]
pub struct Judge {
    /// Judge matrix completion of the unfolding in place of the degree-4 program
    #[arg(long)]
    pub(super) unfold: bool,
    #[command(flatten)]
    pub(super) known: Known,
}

impl Judge {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let outputs = self.known.plan_outputs(control)?;
        let (data, terms) = self.known.read_inputs(control)?;
        let judgement = paper::judge_recovery(&data.observations, &terms, self.unfold, control)?;
        let verdict = judgement.certified.verdict();
        let outcome = Outcome::new(
            format!("{}{verdict}", judgement.describe_rounding().unwrap_or_default()),
            Summary::new(verdict).with("rounded", judgement.is_rounded.then_some(true)),
        );
        self.known.write_outputs(
            outputs,
            &data,
            (judgement.certified, self.unfold),
            outcome,
            control,
        )
    }
}

/// Check a dual tensor T against the paper's Definitions 4.1 and 4.4
#[derive(clap::Args)]
pub struct Conditions {
    /// An `exact` or `stable` certificate, which gives the data, the factors and T
    certificate: PathBuf,
    /// Check the T in this data file instead; entries that it does not list are 0
    #[arg(long, value_name = "FILE")]
    dual: Option<PathBuf>,
}

impl Conditions {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let (data, terms, stored_dual) =
            paper::split_certificate(&super::verify::verify_file(&self.certificate, control)?)?;
        let options = ReadOptions { shape: Some(data.shape().into()), ..ReadOptions::default() };
        let dual = self.dual.as_deref().map_or(Ok(stored_dual), |path| {
            Dataset::read(&Source::open(path)?, &options).map(|data| data.observations)
        })?;
        let paper::Conditions { lines, spectral_norm, epsilon } =
            paper::check_conditions(&data, &terms, &dual, control)?;
        let row = |cells: [&str; 4]| {
            format!("{:<11} {:<42} {:<22} {}", cells[0], cells[1], cells[2], cells[3])
        };
        let rows = lines.iter().map(|line| {
            row([
                line.definition,
                line.asks,
                &line.found,
                if line.met { "yes" } else { "not shown" },
            ])
        });
        let [spectral_norm, epsilon] =
            [spectral_norm, epsilon].map(|bound| to_float(&bound).next_up());
        let json = Summary::no_claim()
            .with("spectral_norm", Some(spectral_norm))
            .with("epsilon", Some(epsilon))
            .with("conditions", Some(&lines));
        Ok(Outcome::new(
            [row(["Definition", "Condition", "Verified", "Met"])]
                .into_iter()
                .chain(rows)
                .join("\n"),
            json,
        ))
    }
}
