//! The product of one effect for each slice through a cell, as in a table of growth or of claims.
//!
//! This is rank 1 in the units of the data, which subtracting a centre would destroy.

use super::sampler::Sampler;
use super::{Model, Prediction};
use crate::control::Random;
use crate::impute::entries::Entries;
use crate::impute::preparation::Prepared;
use crate::impute::statistics::compute_mean;
use crate::{Control, Result};
use std::sync::Arc;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Product {
    data: Arc<Prepared>,
    /// The root mean square of the entries with their centres restored.
    size: f64,
    sampler: Sampler,
}

fn get_offset(data: &Prepared, index: &[u32]) -> f64 {
    -data.units.get_map(index).invert(0.0)
}

fn restore_centres(data: &Prepared, entries: &Entries, size: f64) -> Entries {
    entries.map_values(|index, value| (value + get_offset(data, index)) / size)
}

impl Product {
    /// Starts a model of `entries`, which are some of those of `data`.
    pub fn new(data: &Arc<Prepared>, entries: &Entries, random: Random) -> Self {
        let size = compute_mean(
            restore_centres(data, entries, 1.0).values.iter().map(|value| value * value),
        )
        .sqrt()
        .max(f64::EPSILON);
        Self { data: data.clone(), size, sampler: Sampler::new(entries, 1, random) }
    }
}

#[typetag::serde]
impl Model for Product {
    fn predict(&self, index: &[u32]) -> Prediction {
        let Prediction { mean, variance } = self.sampler.predict(index);
        Prediction {
            mean: self.size * mean - get_offset(&self.data, index),
            variance: variance.map(|variance| variance * self.size.powi(2)),
        }
    }

    fn resume(&mut self, entries: &Entries, control: &Control) -> Result<()> {
        self.sampler.resume(&restore_centres(&self.data, entries, self.size), control)
    }
}
