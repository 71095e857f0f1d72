//! The methods that compete to fill the holes.

pub mod filter;
mod interpolation;
pub mod kriging;
mod means;
pub mod neighbours;
mod product;
pub mod regression;
mod rows;
pub mod sampler;

pub use interpolation::Curve;

use super::entries::Entries;
use super::preparation::Prepared;
use super::standardisation::Standardisation;
use super::terms::Terms;
use crate::control::Random;
use crate::{Control, Result};
use sampler::Sampler;
use std::sync::Arc;

/// A method's value at one cell.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Prediction {
    pub mean: f64,
    /// The variance that the method expects of its error, if it has a model of that.
    pub variance: Option<f64>,
}

/// A method that has been fitted to some entries.
#[typetag::serde]
pub trait Model: Send + Sync {
    /// Returns the value at `index`. At an observed cell it is that without the noise.
    fn predict(&self, index: &[u32]) -> Prediction;

    /// Continues a stochastic method on `entries`. If it is stopped, it predicts from what it has.
    fn resume(&mut self, _entries: &Entries, _control: &Control) -> Result<()> {
        Ok(())
    }

    /// The model itself, if it is a low-rank one.
    fn as_sampler(&self) -> Option<&Sampler> {
        None
    }
}

/// A method with its parameters.
#[derive(Clone, Debug)]
pub enum Method {
    SliceMeans,
    Product,
    Interpolation {
        axis: usize,
        curve: Curve,
    },
    /// A normal distribution of the fibres along `axis`, whose correlations are shrunk as by
    /// `prior_rows` rows.
    Regression {
        axis: usize,
        prior_rows: f64,
    },
    /// The mean of the most similar fibres along `axis`.
    Neighbours {
        axis: usize,
    },
    /// A sum of at most `rank` terms.
    LowRank {
        rank: usize,
    },
    /// Low-rank sampling that starts from terms that nearly match the entries.
    LowRankFrom(Terms),
    Filter,
    Kriging,
}

/// A model of standard scores, as one of values.
#[derive(serde::Serialize, serde::Deserialize)]
struct Standardised {
    standardisation: Standardisation,
    model: Box<dyn Model>,
}

#[typetag::serde]
impl Model for Standardised {
    fn predict(&self, index: &[u32]) -> Prediction {
        let Prediction { mean, variance } = self.model.predict(index);
        let map = self.standardisation.get_map(index);
        Prediction {
            mean: map.apply(mean),
            variance: variance.map(|variance| variance * map.scale.powi(2)),
        }
    }
}

fn fit_standardised<M: Model + 'static>(
    entries: &Entries,
    variable_axis: Option<usize>,
    fit: impl FnOnce(Entries) -> Result<M>,
) -> Result<Box<dyn Model>> {
    let standardisation = Standardisation::fit(entries, variable_axis);
    Ok(Box::new(Standardised {
        model: Box::new(fit(standardisation.standardise(entries))?),
        standardisation,
    }))
}

impl Method {
    /// What a verdict calls the method.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SliceMeans => "slice means",
            Self::Product => "slice factors",
            Self::Interpolation { .. } => "interpolation",
            Self::Regression { .. } => "regression",
            Self::Neighbours { .. } => "nearest neighbours",
            Self::LowRank { .. } | Self::LowRankFrom(_) => "low rank",
            Self::Filter | Self::Kriging => "kriging",
        }
    }

    /// Whether the method draws random numbers, so that its folds are resumed on all entries and
    /// averaged, and not refitted.
    pub fn is_stochastic(&self) -> bool {
        matches!(self, Self::Product | Self::LowRank { .. } | Self::LowRankFrom(_) | Self::Kriging)
    }

    /// Returns the model of `entries`, which are some of those of `data`. That of a stochastic
    /// method has yet to be resumed.
    ///
    /// # Errors
    /// If `control` stops a deterministic method other than the slice means.
    pub fn fit(
        &self,
        data: &Arc<Prepared>,
        entries: &Entries,
        random: Random,
        control: &Control,
    ) -> Result<Box<dyn Model>> {
        let variable_axis = data.variable_axis;
        match *self {
            Self::SliceMeans => fit_standardised(entries, variable_axis, |scores| {
                Ok(means::SliceMeans::fit(&scores))
            }),
            Self::Interpolation { axis, curve } => {
                fit_standardised(entries, variable_axis, |scores| {
                    control.check().map(|()| interpolation::Interpolation::fit(scores, axis, curve))
                })
            }
            Self::Regression { axis, prior_rows } => {
                fit_standardised(entries, variable_axis, |scores| {
                    regression::Regression::fit(scores, axis, prior_rows, control)
                })
            }
            Self::Neighbours { axis } => fit_standardised(entries, variable_axis, |scores| {
                control.check().map(|()| neighbours::Neighbours::fit(scores, axis))
            }),
            Self::Product => Ok(Box::new(product::Product::new(data, entries, random))),
            Self::LowRank { rank } => Ok(Box::new(Sampler::new(entries, rank, random))),
            Self::LowRankFrom(ref terms) => {
                Ok(Box::new(Sampler::from_terms(entries, terms.clone(), random)))
            }
            Self::Filter => Ok(Box::new(filter::Filtered::fit(entries, control)?)),
            Self::Kriging => Ok(Box::new(kriging::Kriging::new(entries, None, None, random))),
        }
    }
}
