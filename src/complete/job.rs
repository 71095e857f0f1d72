//! Runs one completion: the search for a proof and the choice of a fill, in parallel.

use super::dual::SearchFailure;
use super::fill::choice::{Choice, Chooser};
use super::fit::{Factors, NEAR_FIT};
use super::intervals::IntervalSearch;
use super::penalty::choose_penalty;
use super::pipeline::{Pipeline, Stage};
use super::recovery::{Recovered, RecoveryFailure};
use super::{Completion, Decomposition, Method, Objective, Options, Task};
use crate::control::Timeout;
use crate::exact::number::{power_of_two, to_exact_rational};
use crate::impute::Selection;
use crate::model::Rational;
use crate::solve::{Engine, Solver};
use crate::{Certified, Result};
use itertools::Itertools;
use soscert_verifier::format::{Number, TensorStatement};

tuning! {
    /// The weight of a fit in floating point is known to this fraction.
    weight_tolerance: f64 = 1e-6,
    /// Up to this side the full search for bounds takes under a second, and is never shortened.
    max_quick_side: usize = 64,
}

struct Job<'a> {
    task: &'a Task<'a>,
    options: &'a Options,
    timeout: &'a Timeout,
    chooser: Chooser<'a>,
}

/// Completes the tensor of `task`.
pub fn run(task: &Task, options: &Options) -> Result<Completion> {
    let timeout = &Timeout::default();
    let job = Job { task, options, timeout, chooser: Chooser::new(task, options.range, timeout) };
    let engine = if options.method == Method::Clarabel { Engine::Clarabel } else { Engine::Auto };
    let solver = Solver::new(engine, options.solution.as_deref());
    let method = if solver.is_given() { Method::Clarabel } else { options.method };
    let refine = |factors: &Decomposition| timeout.catch(factors.refine(task));
    let initial = options.initial_factors.as_ref().map(refine).transpose()?.flatten();
    let mut intervals =
        IntervalSearch::new(task, timeout, options.proves_intervals, initial.as_ref());
    let mut completion = match &options.objective {
        Objective::Noisy(penalty) => {
            intervals.update(&[], None)?;
            job.solve_penalised(penalty.as_ref(), (method == Method::Clarabel).then_some(solver))
        }
        objective => {
            let mut stages = match objective {
                Objective::Degree6 => Stage::list_for_degree6(method, solver),
                _ => Stage::list_for_degree4(method, solver),
            };
            let is_near = |fit: &&Factors| fit.compute_misfit(&task.samples) < NEAR_FIT;
            if let Some(fit) = initial.as_ref().filter(is_near) {
                stages.retain(|stage| !matches!(stage, Stage::FitGreedily));
                stages.insert(0, Stage::Propose(fit.clone(), None));
            }
            job.solve_constrained(stages, &mut intervals)
        }
    }?;
    job.fit_components(&mut completion)?;
    intervals.finish(&mut completion)?;
    Ok(Completion { cut_short: timeout.has_occurred(), ..completion })
}

fn assemble_completion(
    certified: Certified,
    Choice { fill, validation, undetermined }: Choice,
    failure: Option<RecoveryFailure>,
) -> Completion {
    let reason = failure.map(|failure| failure.to_message());
    Completion {
        certified,
        fill,
        reason,
        validation,
        undetermined,
        factors_misfit: None,
        cut_short: false,
        intervals_failure: None,
        unreached: None,
    }
}

impl Job<'_> {
    /// Runs `stages` until one certifies a recovery or the deadline passes.
    fn run_stages<'s>(
        &self,
        pipeline: &mut Pipeline,
        stages: impl IntoIterator<Item = Stage<'s>>,
    ) -> Result<Option<Recovered>> {
        Ok(self.timeout.catch(pipeline.run(stages))?.flatten())
    }

    fn accept_recovery(
        &self,
        Recovered { certified, fill }: Recovered,
        pipeline: &Pipeline,
        intervals: &mut IntervalSearch,
    ) -> Result<Completion> {
        intervals.update(pipeline.near_fits(), Some(&certified))?;
        let choice = self
            .chooser
            .choose_certified(fill, certified.verdict().findings().rank().unwrap_or(0))?;
        Ok(assemble_completion(certified, choice, None))
    }

    /// Returns why recovery was not certified, using the bounds in `certified`.
    fn explain_failure(&self, pipeline: &Pipeline, certified: &Certified) -> RecoveryFailure {
        let failure = pipeline.failure();
        let min_weight_fit = pipeline
            .near_fits()
            .iter()
            .min_by(|first, second| first.total_weight().total_cmp(&second.total_weight()));
        if let (
            RecoveryFailure::NoDualSolution {
                miss: SearchFailure::TooFewEntries | SearchFailure::LimitReached,
                ..
            },
            Some(fit),
            [_, Some(upper)],
        ) = (failure, min_weight_fit, certified.verdict().findings().bounds())
        {
            let unit = power_of_two(self.task.samples.exponent);
            let weight = to_exact_rational(fit.total_weight()) * unit;
            if *upper < &weight * to_exact_rational(1.0 - TUNING.weight_tolerance)
                && !self.task.is_fully_observed()
            {
                return RecoveryFailure::NotOptimal { rank: fit.rank(), weight };
            }
        }
        match failure {
            RecoveryFailure::NoFit if self.timeout.has_occurred() => RecoveryFailure::Timeout,
            RecoveryFailure::NoFit
            | RecoveryFailure::NoDualSolution { miss: SearchFailure::TooFewEntries, .. }
                if self.task.is_fully_observed() =>
            {
                RecoveryFailure::FullyObserved
            }
            _ => failure.clone(),
        }
    }

    /// Whether the search for bounds is to be brief, since `intervals` say more and the options do
    /// not ask for it.
    fn shortens_bounds(&self, intervals: &IntervalSearch) -> bool {
        let Options { objective, method, solution, gap, .. } = self.options;
        intervals.has_succeeded()
            && (objective, solution, gap) == (&Objective::Degree4, &None, &None)
            && *method != Method::Clarabel
            && self.task.control.limits.factor == 1
            && self.task.samples.pair_count() > TUNING.max_quick_side
    }

    /// Solves the program in which the observations are constraints.
    fn solve_constrained(
        &self,
        stages: Vec<Stage>,
        intervals: &mut IntervalSearch,
    ) -> Result<Completion> {
        let mut pipeline = Pipeline::new(self.task);
        pipeline.early_stopping = self.task.control.limits.factor == 1;
        let mut stages =
            stages.into_iter().chain(self.options.gap.map(Stage::NarrowToGap)).peekable();
        let mut selection = None;
        // The fill is chosen after the stages that may prove a recovery, unless the data are found
        // to be noisy.
        while let Some(stage) = stages.next_if(|stage| !stage.is_closing()) {
            let mut recovered = self.run_stages(&mut pipeline, [stage])?;
            if *pipeline.failure() == RecoveryFailure::NoisyData {
                selection = self.chooser.start_selection()?;
                if selection.as_ref().is_some_and(Selection::is_noisy_or_too_large) {
                    break;
                }
                pipeline.early_stopping = false;
                recovered = self.run_stages(&mut pipeline, [Stage::FitGreedily])?;
            }
            if let Some(recovered) = recovered {
                return self.accept_recovery(recovered, &pipeline, intervals);
            }
            intervals.update(pipeline.near_fits(), None)?;
            if self.shortens_bounds(intervals) {
                break;
            }
        }
        intervals.update(pipeline.near_fits(), None)?;
        let is_brief = self.shortens_bounds(intervals);
        if is_brief {
            pipeline.bounds().shorten();
        }
        // If the estimate's terms leave noise in the residual, so does the fit at the end of the
        // path.
        let is_measured = selection.as_ref().is_some_and(Selection::is_noisy_or_too_large);
        let stages = stages
            .filter(move |stage| !(is_measured && matches!(stage, Stage::ProposePath)))
            .filter(move |stage| !is_brief || matches!(stage, Stage::FollowPath | Stage::CloseGap));
        let near_fits = pipeline.near_fits().to_vec();
        let prove = || match self.run_stages(&mut pipeline, stages)? {
            Some(recovered) => Ok(Ok(recovered)),
            None => pipeline.bounds().certify(self.timeout).map(Err),
        };
        let (choice, proved) =
            rayon::join(|| self.chooser.choose_uncertified(&near_fits, selection), prove);
        let (certified, upper) = match proved? {
            Ok(recovered) => return self.accept_recovery(recovered, &pipeline, intervals),
            Err(bounded) => bounded,
        };
        intervals.update(pipeline.near_fits(), None)?;
        // The interior-point stages can find a first fit.
        let choice = match near_fits.is_empty() && !pipeline.near_fits().is_empty() {
            true => self.chooser.choose_uncertified(pipeline.near_fits(), None)?,
            false => choice?,
        };
        let choice = choice.unwrap_or_else(|| self.chooser.choose_upper_bound(upper, false));
        let failure = self.explain_failure(&pipeline, &certified);
        Ok(assemble_completion(certified, choice, Some(failure)))
    }

    /// Solves the penalised program, for a `given_penalty` penalty or else one chosen on held-back
    /// entries.
    fn solve_penalised(
        &self,
        given_penalty: Option<&Rational>,
        solver: Option<Solver>,
    ) -> Result<Completion> {
        let prove = || {
            let (penalty, start) =
                choose_penalty(self.task, self.chooser.data(), given_penalty, self.timeout)?;
            let statement = TensorStatement {
                penalty: Some(Number(penalty)),
                ..self.task.problem.statement.clone()
            };
            let task = Task::new(&statement, self.task.control)?;
            let mut pipeline = Pipeline::new(&task);
            let stages = solver.map_or_else(
                || vec![Stage::FitPenalised(start), Stage::CloseGap],
                |solver| vec![Stage::Solve(solver)],
            );
            self.run_stages(
                &mut pipeline,
                stages.into_iter().chain(self.options.gap.map(Stage::NarrowToGap)).collect_vec(),
            )?;
            pipeline.bounds().certify(self.timeout)
        };
        let (choice, bounded) = rayon::join(|| self.chooser.choose_smoothed(), prove);
        let (certified, upper) = bounded?;
        let choice = choice?.unwrap_or_else(|| self.chooser.choose_upper_bound(upper, true));
        Ok(assemble_completion(
            certified,
            choice,
            self.task.count_empty_slices().map(RecoveryFailure::EmptySlices),
        ))
    }

    /// Refits the fill's factors to `options.rank` terms, unless it is already a low-rank tensor of
    /// that rank.
    fn fit_components(&self, completion: &mut Completion) -> Result<()> {
        let Some(rank) = self.options.rank else { return Ok(()) };
        let is_recovered = completion.certified.verdict().findings().rank().is_some();
        let is_low_rank = completion
            .validation
            .as_ref()
            .map_or(is_recovered, |validation| validation.kriging.is_none());
        if !(is_low_rank && completion.fill.products().len() == rank) {
            let (products, misfit) = self.chooser.fit_components(rank)?;
            completion.fill = completion.fill.clone().with_factors(products);
            completion.factors_misfit = Some(misfit);
        }
        Ok(())
    }
}
