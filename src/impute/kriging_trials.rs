//! Trains the krigings, which are costly, only while their held-out errors are competitive.

use super::candidates::Candidates;
use super::entries::Entries;
use super::methods::filter::Filtered;
use super::methods::kriging::{Kriging, Start};
use super::methods::{Method, Model};
use crate::control::Timeout;
use crate::{Control, Result};
use itertools::Itertools;
use rayon::prelude::*;

tuning! {
    /// The rounds of a kriging on trial.
    trial_rounds: usize = 4,
    /// The rounds after the trial, before its predictions count.
    burn_in: usize = 2,
    /// The rounds whose predictions are averaged.
    counted_rounds: usize = 6,
    /// A kriging ends after the trial if its error is this many times the best, at every depth that
    /// matters.
    hopeless_ratio: f64 = 1.25,
    /// A released kriging ends if its trial leaves this many times the error that it started with.
    released_ratio: f64 = 1.01,
    /// A depth matters if it has this fraction of the holes.
    min_hole_fraction: f64 = 0.1,
}

/// One kriging for each fold.
type Variant = Vec<Kriging>;

fn run_variants(variants: &mut [Variant], rounds: &[usize], control: &Control) -> Result<()> {
    variants.par_iter_mut().flatten().try_for_each(|kriging| {
        rounds.iter().try_for_each(|&rounds| kriging.run_rounds(rounds, control))
    })
}

impl Candidates {
    /// Returns, for each stratum that matters, the norms of the errors of the candidates and then
    /// of `variants`.
    fn compare_variants(&self, variants: &[Variant]) -> Vec<Vec<f64>> {
        let predict =
            |variant: &Variant| self.predict_samples(|fold, index| variant[fold].predict(index));
        let grams = self.compute_grams(&variants.iter().map(predict).collect_vec());
        let fractions = self.holdout.compute_hole_fractions();
        let count =
            fractions.iter().take_while(|&&fraction| fraction >= TUNING.min_hole_fraction).count();
        grams[..count.max(1)].iter().map(|gram| gram.compute_norms()).collect()
    }

    /// Returns the free kriging, which starts from the best low-rank or filtered fit, and the
    /// smooth one.
    fn start_variants(&self, control: &Control) -> Vec<Variant> {
        let norms = self.compare_variants(&[]).swap_remove(0);
        let rank_start = |&number: &usize| {
            (
                !matches!(self.list[number].method, Method::LowRank { .. } | Method::Filter),
                norms[number].to_bits(),
            )
        };
        let best = (0..self.list.len()).min_by_key(rank_start).unwrap_or(0);
        let start_fold = |(fold, training): (usize, &Entries)| {
            let sampler =
                self.list.iter().find_map(|candidate| candidate.models[fold].as_sampler());
            let start = |index: &[u32]| {
                [
                    self.list[best].models[fold].predict(index).mean,
                    sampler.map_or(1.0, |sampler| sampler.get_noise(index)),
                ]
            };
            let build = |start: Option<&Start>, stream: usize| {
                Kriging::new(
                    training,
                    self.data.classifier.fibre_axis,
                    start,
                    control.create_rng((stream + fold) as u64),
                )
            };
            (build(Some(&start), 300), build(None, 400))
        };
        let (free, smooth) = self.holdout.folds.par_iter().enumerate().map(start_fold).unzip();
        vec![free, smooth]
    }

    /// Trains the two `variants`, and then the smooth one with its covariances released. It removes
    /// those that fail a trial.
    fn train_variants(&self, variants: &mut Vec<Variant>, control: &Control) -> Result<()> {
        run_variants(variants, &[TUNING.trial_rounds - 1, 1], control)?;
        let norms = self.compare_variants(variants);
        let has_hope = |variant: usize| {
            norms.iter().any(|norms| {
                norms
                    .iter()
                    .all(|other| norms[self.list.len() + variant] <= TUNING.hopeless_ratio * other)
            })
        };
        let mut numbers = 0..;
        variants.retain(|_| numbers.next().is_some_and(has_hope));
        control.report_step()?;
        run_variants(variants, &[TUNING.burn_in, TUNING.counted_rounds], control)?;
        control.report_step()?;
        let Some(smooth) = variants.last().filter(|_| has_hope(1)) else { return Ok(()) };
        let released = smooth
            .iter()
            .zip(&self.holdout.folds)
            .map(|(kriging, training)| kriging.release_covariances(training));
        variants.push(released.collect());
        let last = variants.len() - 1;
        run_variants(&mut variants[last..], &[TUNING.trial_rounds], control)?;
        let has_gained = |norms: &Vec<f64>| {
            norms[self.list.len() + 1] <= TUNING.released_ratio * norms[self.list.len()]
        };
        if self.compare_variants(&variants[last - 1..]).iter().any(has_gained) {
            return run_variants(&mut variants[last..], &[TUNING.counted_rounds], control);
        }
        variants.pop();
        Ok(())
    }

    /// Adds the filter, and the krigings that pass their trials.
    pub fn add_krigings(&mut self, timeout: &Timeout, control: &Control) -> Result<()> {
        control.begin_stage("kriging", 3);
        if Filtered::is_possible(&self.data.entries) {
            self.add_method(Method::Filter, timeout, control)?;
        }
        if timeout.catch(control.report_step())?.is_none() {
            return Ok(());
        }
        let mut variants = self.start_variants(control);
        timeout.catch(self.train_variants(&mut variants, control))?;
        for variant in variants {
            self.push(
                Method::Kriging,
                variant.into_iter().map(|kriging| Box::new(kriging) as Box<dyn Model>).collect(),
            );
        }
        Ok(())
    }
}
