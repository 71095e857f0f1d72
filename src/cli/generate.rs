use super::{Outcome, Session};
use crate::Result;
use crate::generate::{Kind, Plan, observe_cells};
use crate::io::{FillFormat, write_observations};
use crate::report::Summary;
use itertools::Itertools;
use std::path::PathBuf;

/// Write random entries of a planted low-rank tensor; --seed picks the instance
#[derive(clap::Args)]
pub struct Generate {
    /// The lengths of the axes; two make a matrix
    #[arg(long, value_name = "A,B,…", value_parser = parse_shape)]
    shape: Shape,
    /// The number of rank-one terms
    #[arg(long)]
    rank: usize,
    /// The number of observed entries
    #[arg(long)]
    entries: usize,
    /// How the factors are drawn
    #[arg(long, default_value = "signed", value_parser = super::choice::build_kind_parser())]
    kind: Kind,
    /// The observed entries (.tns, .csv, .tsv or .npy)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write the whole tensor
    #[arg(long, value_name = "OUT")]
    truth: Option<PathBuf>,
}

/// The alias keeps clap from taking the list for a repeated flag.
type Shape = Vec<usize>;

fn parse_shape(text: &str) -> Result<Shape, &'static str> {
    let lengths = text
        .split([',', 'x', '×'])
        .map(|length| length.trim().parse().ok())
        .collect::<Option<Shape>>();
    let lengths = lengths
        .filter(|lengths| lengths.len() > 1)
        .ok_or("expected at least two lengths, such as 30,30,30")?;
    Ok(lengths.into_iter().pad_using(3, |_| 1).collect())
}

impl Generate {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let mut outputs =
            control.plan_outputs([], [&self.output].into_iter().chain(&self.truth))?;
        let shape = &self.shape[..];
        let &Self { rank, entries, kind, .. } = &self;
        let plan = Plan { shape, rank, entries, kind, seed: control.seed };
        let format = FillFormat::from_path(&self.output)?;
        if self.truth.is_some() || format == FillFormat::Npy {
            FillFormat::check_size(shape)?;
        }
        let planted = plan.generate_instance()?;
        outputs.write(&self.output, |out| write_observations(out, format, planted.observations))?;
        if let Some(path) = &self.truth {
            let format = FillFormat::from_path(path)?;
            let full_tensor = observe_cells(&planted.terms, shape, 0..shape.iter().product())?;
            outputs.write(path, |out| write_observations(out, format, full_tensor))?;
        }
        outputs.commit()?;
        let text = format!(
            "{}: {entries} entries of a {} tensor of rank {rank}",
            self.output.display(),
            shape.iter().join("×")
        );
        Ok(Outcome::new(
            text,
            Summary::no_claim()
                .with("shape", Some(shape))
                .with("rank", Some(rank))
                .with("entries", Some(entries)),
        ))
    }
}
