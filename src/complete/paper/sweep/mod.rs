//! Phase transitions: over a seeded grid of planted instances, how often each method certifies
//! recovery.
//!
//! A row's instances depend only on its own parameters, so rows can be worked out in any order, on
//! any machine, and merged.

mod figure;
mod grid;

pub use figure::{Fit, draw_figure, fit_thresholds};
pub use grid::Grid;

use crate::certified::catch_undecided;
use crate::complete::paper::generate::{Kind, Plan};
use crate::complete::paper::judge::is_determined_by_rank;
use crate::complete::paper::{decide_recovery, run_golfing, unfold_to_matrix};
use crate::{Claim, Control, Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

/// A way to certify recovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The degree-4 program, with any dual solution that the search finds.
    Degree4,
    /// The degree-4 program, with the paper's dual solution. Its failure decides nothing.
    Golfing,
    /// Matrix completion of the n×n² unfolding.
    Unfolding,
    /// A bound on the rank, which must determine every hidden entry. Its failure decides nothing.
    Rank,
}

/// One method on the instances of one cell of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Job {
    /// How the factors are drawn.
    pub kind: Kind,
    /// The rank.
    pub rank: usize,
    /// The method.
    pub method: Method,
    /// The tensor is n×n×n.
    pub n: usize,
    /// The number of observed entries.
    pub entries: usize,
    /// The seed from which those of the instances are derived.
    pub seed: u64,
    /// The number of instances.
    pub trials: usize,
}

/// How a job's instances ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// A certificate of `exact` was verified, or one of intervals for [`Method::Rank`].
    pub certified: usize,
    /// A certificate of `not-recovered` was verified.
    pub not_recovered: usize,
    /// Neither was found.
    pub undecided: usize,
}

/// Finished jobs, in the order in which they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results(pub BTreeMap<Job, Counts>);

const HEADER: &str =
    "kind,rank,method,n,entries,seed,trials,certified,not_recovered,undecided,share_certified";

impl Job {
    /// Plants and decides the instances. Every method sees the same ones, and is given their
    /// factors.
    pub fn run(&self, control: &Control) -> Result<Counts> {
        let Self { kind, rank, method, n, entries, seed, trials } = *self;
        let mut counts = Counts::default();
        for trial in 0..trials {
            let hash = Sha256::digest(format!("{seed} {kind:?} {rank} {n} {entries} {trial}"));
            let planted = Plan {
                shape: [n; 3],
                rank,
                entries,
                kind,
                seed: hash[..8].iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
            }
            .generate_instance()?;
            let data = &planted.observations;
            let terms = &planted.terms;
            let certified = match method {
                Method::Rank if is_determined_by_rank(data, terms, control)? => {
                    counts.certified += 1;
                    continue;
                }
                Method::Rank => None,
                Method::Degree4 => catch_undecided(decide_recovery(data, terms, control))?.ok(),
                Method::Golfing if !data.covers_every_slice() => None,
                Method::Golfing => {
                    catch_undecided(run_golfing(data, terms, GOLFING_BATCHES, control))?
                        .ok()
                        .and_then(|golf| golf.certified)
                }
                Method::Unfolding => unfold_to_matrix(data, terms)
                    .and_then(|(data, terms)| {
                        catch_undecided(decide_recovery(&data, &terms, control))
                    })?
                    .ok(),
            };
            match certified.map(|certified| certified.verdict().claim()) {
                Some(Claim::Exact) => counts.certified += 1,
                Some(Claim::NotRecovered) => counts.not_recovered += 1,
                _ => counts.undecided += 1,
            }
        }
        Ok(counts)
    }
}

/// The number of batches of golfing in a sweep. More batches shrink the error further, but each
/// makes T noisier.
pub const GOLFING_BATCHES: usize = 2;

impl Results {
    /// Adds the rows of the CSV file of this name. It fails on a row that is there already with
    /// other counts.
    pub fn merge(&mut self, name: &str, text: &str) -> Result<()> {
        let error_at = |line: usize, cause: &dyn std::fmt::Display| {
            Error::at(format!("{name}, line {line}"), cause)
        };
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        if reader.headers().map_or(true, |found| found.iter().ne(HEADER.split(','))) {
            return Err(error_at(
                1,
                &format!("this is not the result of a sweep, whose header is {HEADER}"),
            ));
        }
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        for (line, row) in (1..).zip(reader.deserialize::<(Job, Counts, f64)>()).skip(1) {
            let (job, counts, _) = row.map_err(|error| error_at(line, &error))?;
            let total = counts
                .certified
                .saturating_add(counts.not_recovered)
                .saturating_add(counts.undecided);
            if total != job.trials
                || total == 0
                || self.0.insert(job, counts).is_some_and(|earlier| earlier != counts)
            {
                return Err(error_at(
                    line,
                    &"the counts do not add up to the trials, or differ from an earlier row for the same cell",
                ));
            }
        }
        Ok(())
    }

    /// Writes the CSV file.
    pub fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        writeln!(out, "{HEADER}")?;
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        self.0.iter().try_for_each(|(job, counts)| {
            writer.serialize((
                job,
                counts,
                format!("{:.3}", counts.certified as f64 / job.trials as f64),
            ))
        })?;
        writer.flush()
    }
}
