//! The one model selection: every method is fitted to the same folds, and those that predict are
//! blended.

use super::blend::ErrorGram;
use super::calibration::{Outcome, Quantiles, compute_variable_factors};
use super::candidates::{Candidate, Candidates};
use super::estimate::{Blend, Estimate, Member};
use super::holdout::{Holdout, Sample, Stratum};
use super::methods::Method;
use super::plan::Plan;
use super::preparation::{Data, Prepared};
use super::range::Range;
use super::terms::Terms;
use super::validation::Validation;
use crate::control::Timeout;
use crate::{Control, Result};
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

tuning! {
    /// A method with less weight than this, over all the holes, is not worth fitting to all
    /// entries.
    min_weight: f64 = 0.02,
    /// Data are taken for measured if a low-rank fit settles at a misfit in this range. Above it,
    /// the fit found nothing.
    measured_misfit: std::ops::Range<f64> = 5e-3..0.8,
}

/// A selection whose first low-rank method has been fitted.
pub struct Selection {
    candidates: Candidates,
    /// The methods that are yet to be fitted.
    plan: Plan,
}

impl Selection {
    /// Begins a selection, unless no entry of `data` can be held out. A given `range` replaces the
    /// inferred ones.
    pub fn start(
        data: Data,
        range: Option<Range>,
        timeout: &Timeout,
        control: &Control,
    ) -> Result<Option<Self>> {
        if data.values.len() < 2 {
            return Ok(None);
        }
        let mut data = Prepared::new(data, control);
        if let Some(range) = range {
            data.ranges = range.into();
        }
        let mut plan = Plan::new(&data, control);
        let holdout = Holdout::new(
            &data.entries,
            &data.classifier,
            plan.fold_count,
            &mut control.create_rng(6),
        );
        if holdout.samples.is_empty() && data.classifier.ordered_axes.is_empty() {
            return Ok(None);
        }
        let mut candidates = Candidates { data: data.into(), holdout, list: Vec::new() };
        let count = plan
            .methods
            .iter()
            .position(Method::is_stochastic)
            .map_or(plan.methods.len(), |first| first + 1);
        control.begin_stage("comparing methods", count);
        for method in plan.methods.drain(..count) {
            candidates.add_method(method, timeout, control)?;
            timeout.catch(control.report_step())?;
        }
        Ok(Some(Self { candidates, plan }))
    }

    /// Whether the data have noise that no low-rank tensor matches, or are too large for the
    /// low-rank method.
    pub fn is_noisy_or_too_large(&self) -> bool {
        let sampler =
            self.candidates.list.iter().find_map(|candidate| candidate.models[0].as_sampler());
        sampler.is_none_or(|sampler| {
            sampler
                .get_converged_misfit()
                .is_some_and(|misfit| TUNING.measured_misfit.contains(&misfit))
        })
    }

    /// Fits the remaining methods, and returns their blend on all entries.
    ///
    /// `near_fit` holds terms that nearly match the data, on their occupied slices. They compete
    /// too.
    pub fn finish(
        self,
        near_fit: Option<&Terms>,
        timeout: &Timeout,
        control: &Control,
    ) -> Result<(Estimate, Validation)> {
        let Self { mut candidates, mut plan } = self;
        let has_same_slices = |terms: &&Terms| {
            terms.factors.iter().map(|factor| factor.len() / terms.rank).eq(candidates
                .data
                .entries
                .lengths
                .iter()
                .copied())
        };
        let near_fit = near_fit
            .filter(has_same_slices)
            .map(|terms| candidates.data.units.convert_terms(terms));
        plan.methods.extend(near_fit.map(Method::LowRankFrom));
        // Kriging goes last, since it starts from the best of the others and ends early if it
        // cannot match them.
        for method in
            plan.methods.into_iter().sorted_by_key(|method| matches!(method, Method::Kriging))
        {
            match method {
                Method::Kriging => candidates.add_krigings(timeout, control)?,
                _ => candidates.add_method(method, timeout, control)?,
            }
        }
        candidates.prune_candidates();
        let (mut estimate, outcomes) = candidates.blend_candidates();
        let Candidates { holdout, list, .. } = candidates;
        control.begin_stage("adding the held-back entries", list.len());
        let refit = |candidate| refit_candidate(candidate, &estimate.data, timeout, control);
        estimate.members = list.into_par_iter().map(refit).collect::<Result<_>>()?;
        estimate.analyse_leading_terms(timeout, control)?;
        let validation = Validation::from_estimate(&estimate, &holdout, &outcomes, plan.skipped);
        Ok((estimate, validation))
    }
}

/// Returns `candidate` fitted to all entries of `data`, or at the time limit with the models of its
/// folds.
fn refit_candidate(
    candidate: Candidate,
    data: &Arc<Prepared>,
    timeout: &Timeout,
    control: &Control,
) -> Result<Member> {
    let Candidate { method, mut models, .. } = candidate;
    if method.is_stochastic() {
        let resumed = control.check().and_then(|()| {
            models.par_iter_mut().try_for_each(|model| model.resume(&data.entries, control))
        });
        timeout.catch(resumed)?;
    } else if let Some(model) =
        timeout.catch(method.fit(data, &data.entries, control.create_rng(0), control))?
    {
        models = vec![model];
    }
    timeout.catch(control.report_step())?;
    Ok(Member { name: method.name(), models })
}

impl Candidates {
    /// Keeps the candidates that have weight, and first among them the best one that has a model of
    /// its variance.
    fn prune_candidates(&mut self) {
        let grams = self.compute_grams(&[]);
        let fractions = self.holdout.compute_hole_fractions();
        let weights = grams.iter().map(|gram| gram.compute_weights()).collect_vec();
        let norms = grams.first().map_or(vec![0.0; self.list.len()], |gram| gram.compute_norms());
        let has_variance = |&number: &usize| {
            self.list[number].predictions.iter().all(|prediction| prediction.variance.is_some())
        };
        let reference = (0..self.list.len())
            .filter(has_variance)
            .min_by(|&a, &b| norms[a].total_cmp(&norms[b]))
            .unwrap_or(0);
        let is_needed = |number: usize| {
            let overall: f64 = weights
                .iter()
                .zip(&fractions)
                .map(|(weights, fraction)| weights[number] * fraction)
                .sum();
            let leads =
                |(weights, &fraction): (&Vec<f64>, &f64)| fraction > 0.0 && weights[number] > 0.5;
            overall >= TUNING.min_weight || weights.iter().zip(&fractions).any(leads)
        };
        let numbered = std::mem::take(&mut self.list).into_iter().enumerate();
        let kept = numbered.filter(|&(number, _)| number == reference || is_needed(number));
        self.list = kept
            .sorted_by_key(|&(number, _)| number != reference)
            .map(|(_, candidate)| candidate)
            .collect();
    }

    /// Returns the calibrated estimate, as yet without members, and its outcome at each sample.
    fn blend_candidates(&self) -> (Estimate, Vec<Outcome>) {
        let Self { data, holdout, list } = self;
        let build_blend = |(stratum, gram): (&Stratum, ErrorGram)| Blend {
            depth: stratum.depth,
            weights: gram.compute_weights(),
            quantiles: Quantiles::default(),
        };
        let mut estimate = Estimate::new(
            data.clone(),
            holdout.strata.iter().zip(self.compute_grams(&[])).map(build_blend).collect(),
        );
        let compute_outcomes = |estimate: &Estimate| {
            let compute_outcome = |(number, sample): (usize, &Sample)| {
                let index = data.entries.index(sample.entry);
                let (value, spread) =
                    estimate.combine(index, estimate.find_blend(sample.depth), |member| {
                        list[member].predictions[number]
                    });
                Outcome {
                    error: value
                        - data.units.get_map(index).apply(data.entries.values[sample.entry]),
                    spread,
                }
            };
            holdout.samples.iter().enumerate().map(compute_outcome).collect_vec()
        };
        if let Some(axis) = data.variable_axis {
            let variables = holdout
                .samples
                .iter()
                .map(|sample| data.entries.index(sample.entry)[axis] as usize)
                .collect_vec();
            estimate.variable_factors = compute_variable_factors(
                holdout,
                &compute_outcomes(&estimate),
                &variables,
                data.entries.lengths[axis],
            );
        }
        let outcomes = compute_outcomes(&estimate);
        for (blend, quantiles) in
            estimate.blends.iter_mut().zip(Quantiles::from_holdout(holdout, &outcomes))
        {
            blend.quantiles = quantiles;
        }
        (estimate, outcomes)
    }
}
