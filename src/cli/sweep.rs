use super::{Outcome, Session};
use crate::generate::Kind;
use crate::io::{Outputs, Source, is_stream};
use crate::report::Summary;
use crate::sweep::{Grid, Job, Method, Results, draw_figure, fit_thresholds};
use crate::{Control, Error, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// Measure how many entries each method needs, on a seeded grid of planted n×n×n tensors
#[derive(clap::Args)]
pub struct Sweep {
    /// The results (.csv). Rows that are there already are kept and not worked out again
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also draw the thresholds
    #[arg(long, value_name = "OUT")]
    svg: Option<PathBuf>,
    /// The sizes, up to 300
    #[arg(long, value_delimiter = ',', default_value = "8,10,12")]
    n: Vec<usize>,
    /// The ranks
    #[arg(long, value_delimiter = ',', default_value = "2")]
    rank: Vec<usize>,
    /// The kinds of factors
    #[arg(long, value_delimiter = ',', default_value = "signed", value_parser = super::choice::build_kind_parser())]
    kind: Vec<Kind>,
    /// The methods
    #[arg(long, value_delimiter = ',', default_value = "degree4,golfing,unfolding", value_parser = super::choice::build_choice_parser(&[
        ("degree4", Method::Degree4, "The degree-4 program, with any dual solution that the search finds"),
        ("golfing", Method::Golfing, "The same with the paper's dual solution, whose failure decides nothing"),
        ("unfolding", Method::Unfolding, "Matrix completion of the n×n² unfolding"),
        ("rank", Method::Rank, "A bound on the rank, which must determine every hidden entry"),
    ]))]
    methods: Vec<Method>,
    /// The numbers of entries, as multiples of rank·n^1.5. Any above n³ becomes n³
    #[arg(long, value_delimiter = ',', default_value = "2,3,4.5,7,10,15", value_name = "C,…")]
    density: Vec<f64>,
    /// The numbers of entries themselves
    #[arg(long, value_delimiter = ',', conflicts_with = "density", value_name = "M,…")]
    entries: Vec<usize>,
    /// The number of instances in each cell
    #[arg(long, default_value_t = 4)]
    trials: usize,
    /// Work out only part i of k, counted from 1
    #[arg(long, value_name = "i/k", default_value = "1/1", value_parser = parse_shard)]
    shard: (usize, usize),
    /// Work out nothing, and add the rows of these files
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "shard")]
    merge: Vec<PathBuf>,
}

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text
        .split('/')
        .map(|part| part.parse().ok())
        .collect_tuple()
        .and_then(|(part, parts)| Option::zip(part, parts));
    parts
        .filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or("expected i/k with i from 1 to k")
}

fn merge_file(results: &mut Results, path: &Path) -> Result<()> {
    Source::open(path).and_then(|source| results.merge(&source.name, &source.decode_text()?))
}

impl Sweep {
    fn list_jobs(&self, seed: u64) -> Result<Vec<Job>> {
        let grid = Grid {
            n: self.n.clone(),
            rank: self.rank.clone(),
            kind: self.kind.clone(),
            methods: self.methods.clone(),
            density: self.density.clone(),
            entries: self.entries.clone(),
            trials: self.trials,
        };
        Ok(grid.list_jobs(seed)?.into_iter().skip(self.shard.0 - 1).step_by(self.shard.1).collect())
    }

    /// Adds the rows that the file has by now, since another sweep may share it.
    fn reload_results(&self, results: &mut Results) -> Result<()> {
        match self.output.metadata().is_ok_and(|metadata| metadata.len() > 0)
            && !is_stream(&self.output)
        {
            true => merge_file(results, &self.output),
            false => Ok(()),
        }
    }

    fn save_results(&self, results: &mut Results) -> Result<()> {
        Outputs::update_file(&self.output, |out| {
            self.reload_results(results)?;
            results.write(out).map_err(|error| Error::at(self.output.display(), error))
        })
    }

    pub fn run(self, control: &Session) -> Result<Outcome> {
        crate::io::require_extension(&self.output, &["csv"])?;
        let mut outputs = control.plan_outputs(
            &self.merge,
            [&self.output].into_iter().chain(super::check_extension(&self.svg, &["svg"])?),
        )?;
        let mut results = Results::default();
        for path in &self.merge {
            merge_file(&mut results, path)?;
        }
        self.reload_results(&mut results)?;
        let jobs = self
            .list_jobs(control.seed)?
            .into_iter()
            .filter(|job| self.merge.is_empty() && !results.0.contains_key(job))
            .collect_vec();
        let silent_control = Control { progress: None, ..Control::clone(control) };
        control.bar.set_length(jobs.len() as u64);
        for job in &jobs {
            control.bar.set_message(format!("n = {}, {} entries", job.n, job.entries));
            let counts = job.run(&silent_control).map_err(|error| match error {
                Error::Input(cause) => Error::at(format!("n = {}", job.n), cause),
                other => other,
            })?;
            results.0.insert(*job, counts);
            // The file is saved after every row, so a killed sweep loses one row at most.
            if !is_stream(&self.output) {
                self.save_results(&mut results)?;
            }
            control.bar.inc(1);
        }
        self.save_results(&mut results)?;
        if let Some(path) = &self.svg {
            outputs.write_bytes(path, draw_figure(&results)?.as_bytes())?;
        }
        outputs.commit()?;
        let fits = fit_thresholds(&results);
        let heading = format!(
            "{}: {} rows, of which {} were worked out now",
            self.output.display(),
            results.0.len(),
            jobs.len()
        );
        Ok(Outcome::new(
            format!("{heading}\n  {}", fits.iter().join("\n  ")),
            Summary::no_claim().with("rows", Some(results.0.len())).with("fits", Some(&fits)),
        ))
    }
}
