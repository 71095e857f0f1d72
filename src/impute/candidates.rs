//! The methods, each fitted to every fold and scored on the same held-out entries.

use super::blend::ErrorGram;
use super::holdout::Holdout;
use super::methods::{Method, Model, Prediction};
use super::preparation::Prepared;
use crate::control::Timeout;
use crate::{Control, Result};
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

/// A method with its model of each fold.
pub struct Candidate {
    pub method: Method,
    pub models: Vec<Box<dyn Model>>,
    /// Its prediction of each sample of the holdout.
    pub predictions: Vec<Prediction>,
}

pub struct Candidates {
    pub data: Arc<Prepared>,
    pub holdout: Holdout,
    pub list: Vec<Candidate>,
}

impl Candidates {
    /// Returns `predict(fold, index)` for each sample of the holdout.
    pub fn predict_samples(
        &self,
        predict: impl Fn(usize, &[u32]) -> Prediction + Sync,
    ) -> Vec<Prediction> {
        let samples = self.holdout.samples.par_iter().with_min_len(64);
        samples.map(|sample| predict(sample.fold, self.data.entries.index(sample.entry))).collect()
    }

    /// Adds `method` with one of `models` for each fold, unless a prediction is not finite.
    pub fn push(&mut self, method: Method, models: Vec<Box<dyn Model>>) {
        let predictions = self.predict_samples(|fold, index| models[fold].predict(index));
        if predictions.iter().all(|prediction| {
            prediction.mean.is_finite() && prediction.variance.is_none_or(f64::is_finite)
        }) {
            self.list.push(Candidate { method, models, predictions });
        }
    }

    /// Fits `method` to every fold, and adds it unless the time limit left it without a model.
    pub fn add_method(
        &mut self,
        method: Method,
        timeout: &Timeout,
        control: &Control,
    ) -> Result<()> {
        let fit = |(fold, training)| {
            let mut model =
                method.fit(&self.data, training, control.create_rng(200 + fold as u64), control)?;
            timeout.catch(model.resume(training, control))?;
            Ok(model)
        };
        let models = self.holdout.folds.par_iter().enumerate().map(fit).collect();
        if let Some(models) = timeout.catch(models)? {
            self.push(method, models);
        }
        Ok(())
    }

    /// Returns for each stratum the Gram matrix of the standardised errors of the candidates, and
    /// then of `others`.
    pub fn compute_grams(&self, others: &[Vec<Prediction>]) -> Vec<ErrorGram> {
        let Prepared { entries, standardisation, .. } = &*self.data;
        let holdout = &self.holdout;
        let compute_errors = |predictions: &Vec<Prediction>, samples: &[usize]| {
            let compute_error = |&sample: &usize| {
                let entry = holdout.samples[sample].entry;
                (predictions[sample].mean - entries.values[entry])
                    / standardisation.get_map(entries.index(entry)).scale
            };
            samples.iter().map(compute_error).collect_vec()
        };
        let all =
            self.list.iter().map(|candidate| &candidate.predictions).chain(others).collect_vec();
        let strata = holdout.strata.par_iter();
        strata
            .map(|stratum| {
                ErrorGram::new(
                    all.iter().map(|method| compute_errors(method, &stratum.samples)).collect(),
                    &stratum.tiles,
                )
            })
            .collect()
    }
}
