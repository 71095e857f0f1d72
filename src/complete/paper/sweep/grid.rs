//! The cells of a sweep.

use super::{Job, Method, Results};
use crate::complete::paper::generate::Kind;
use crate::{Control, Error, Result};
use itertools::{Itertools, iproduct};

/// The maximum side of a tensor, beyond which one instance takes minutes.
const MAX_SIDE: usize = 300;

/// The values of each parameter. A sweep has one job for each combination.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Grid {
    /// The sides of the tensors.
    pub n: Vec<usize>,
    /// The ranks.
    pub rank: Vec<usize>,
    /// The kinds of factors.
    pub kind: Vec<Kind>,
    /// The methods.
    pub methods: Vec<Method>,
    /// The numbers of entries, as multiples of rank·n^1.5. Any above n³ becomes n³.
    pub density: Vec<f64>,
    /// The numbers of entries themselves. If there are any, they replace `density`.
    pub entries: Vec<usize>,
    /// The number of instances in each cell.
    pub trials: usize,
}

impl Grid {
    /// Returns the jobs in ascending order, with instances derived from `seed`.
    pub fn list_jobs(&self, seed: u64) -> Result<Vec<Job>> {
        let trials = self.trials;
        if trials == 0 || self.n.iter().any(|n| !(2..=MAX_SIDE).contains(n)) {
            return Err(Error::input(format!(
                "n must be from 2 to {MAX_SIDE}, and the number of trials positive"
            )));
        }
        let cells = iproduct!(&self.kind, &self.rank, &self.methods, &self.n);
        let jobs = cells.flat_map(|(&kind, &rank, &method, &n)| {
            let scale =
                |density: f64| (density * rank as f64 * (n as f64).powf(1.5)).round() as usize;
            let counts = match self.entries.is_empty() {
                true => self.density.iter().copied().map(scale).collect(),
                false => self.entries.clone(),
            };
            let counts = counts.into_iter().map(move |count: usize| count.min(n.pow(3)));
            counts.map(move |entries| Job { kind, rank, method, n, entries, seed, trials })
        });
        Ok(jobs.sorted().dedup().collect())
    }

    /// Runs every job, for the seed of `control`.
    pub fn run_jobs(&self, control: &Control) -> Result<Results> {
        let jobs = self.list_jobs(control.seed)?;
        let silent_control = Control { progress: None, ..control.clone() };
        control.begin_stage("sweeping", jobs.len());
        let run_job = |job: Job| {
            control.report_step()?;
            Ok((job, job.run(&silent_control)?))
        };
        jobs.into_iter().map(run_job).collect::<Result<_>>().map(Results)
    }
}
