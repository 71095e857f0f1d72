//! The one sequence of stages by which every completion is decided.
//!
//! A stage either proposes factors, which end the run if their recovery is certified, or narrows
//! the bounds. A program and a method are a list of stages.

use super::Method;
use super::bounds::Search;
use super::dual::DualSolution;
use super::fit::{self, Factors};
use super::program::quartic::{self, Solved};
use super::program::sextic;
use super::recovery::{Attempts, Recovered, RecoveryFailure};
use super::task::Task;
use crate::Result;
use crate::certified::catch_undecided;
use crate::solve::{Engine, Solver};

tuning! {
    /// Up to this side an interior-point method closes the bounds sooner than the method of
    /// multipliers.
    max_interior_point_side: usize = 32,
    /// Up to this side `auto` falls back on that method.
    max_fallback_side: usize = 92,
    /// Up to this side, that of 4×4×4, the degree-6 program's own certificate is sought before one
    /// of degree 4.
    max_sextic_side: usize = 56,
}

pub enum Stage<'a> {
    /// Proposes known factors, with a dual solution that is given or else searched for.
    Propose(Factors, Option<DualSolution>),
    /// Proposes the fits that adding one term at a time gives.
    FitGreedily,
    /// Fits terms for a falling penalty. They give an upper bound, and a start for the lower one.
    FollowPath,
    /// Proposes the fit at the end of the path, which can have factors that the greedy one missed.
    ProposePath,
    /// Fits terms for the statement's own penalty, from this start.
    FitPenalised(Factors),
    /// Takes both bounds from factors that match the data, if they are the optimum.
    BoundBy(Factors),
    /// Narrows the bounds from the last fit, by the method of multipliers.
    CloseGap,
    /// Takes bounds from the solution of the whole degree-4 program.
    Solve(Solver<'a>),
    /// Takes bounds from the Schur-complement method, if the program has at most this side and the
    /// bounds are not tight. The method may fail.
    SolveIfSmall(usize),
    /// Proposes the factors of the last solution, with its dual.
    ProposeSolution,
    /// Proposes a greedy fit with the degree-6 program's own Gram matrices, if they have at most
    /// this side and are not yet tried.
    SexticKernel(Solver<'a>, usize),
    /// Takes a lower bound from the solution of the degree-6 program.
    SolveSextic(Solver<'a>),
    /// Iterates until the bounds are within this relative gap, or stop improving.
    NarrowToGap(f64),
}

impl<'a> Stage<'a> {
    /// Whether this only narrows bounds, so that it and the stages after it seldom find a recovery.
    pub fn is_closing(&self) -> bool {
        matches!(self, Self::CloseGap | Self::SolveIfSmall(..) | Self::NarrowToGap(_))
    }

    pub fn list_for_degree4(method: Method, solver: Solver<'a>) -> Vec<Self> {
        use Stage::*;
        match method {
            Method::Clarabel => vec![Solve(solver), ProposeSolution],
            Method::Structured | Method::Probes => {
                vec![FitGreedily, FollowPath, ProposePath, CloseGap]
            }
            Method::Auto => {
                vec![
                    FitGreedily,
                    FollowPath,
                    ProposePath,
                    SolveIfSmall(TUNING.max_interior_point_side),
                    CloseGap,
                    SolveIfSmall(TUNING.max_fallback_side),
                    ProposeSolution,
                ]
            }
        }
    }

    /// A recovery at degree 4 is one at degree 6, and its bounds hold there too.
    pub fn list_for_degree6(method: Method, solver: Solver<'a>) -> Vec<Self> {
        use Stage::*;
        match (solver, method) {
            (Solver::Given(_), _) => vec![FollowPath, CloseGap, SolveSextic(solver)],
            (_, Method::Structured | Method::Probes) => Self::list_for_degree4(method, solver),
            _ => vec![
                SexticKernel(solver, TUNING.max_sextic_side),
                FitGreedily,
                FollowPath,
                ProposePath,
                SexticKernel(solver, usize::MAX),
                CloseGap,
                SolveSextic(solver),
            ],
        }
    }
}

/// What the stages have found so far.
pub struct Pipeline<'a> {
    task: &'a Task<'a>,
    attempts: Attempts<'a>,
    /// This is made when it is first needed, since most recoveries need no bounds.
    bounds: Option<Search<'a>>,
    /// How many of the near fits have been offered as upper bounds.
    offered_count: usize,
    /// The last convex fit, and its penalty.
    convex: (Factors, f64),
    solved: Option<Solved>,
    tried_sextic: bool,
    /// Whether a greedy fit stops early on data that appear noisy.
    pub early_stopping: bool,
}

impl<'a> Pipeline<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self {
            task,
            attempts: Attempts::new(task),
            bounds: None,
            offered_count: 0,
            convex: (Factors::zero(task.samples.dims), 1.0),
            solved: None,
            tried_sextic: false,
            early_stopping: false,
        }
    }

    /// Creates a pipeline whose recoveries keep their compact dual solution, and are never
    /// rewritten as the paper's Gram matrix.
    pub fn new_compact(task: &'a Task) -> Self {
        let mut pipeline = Self::new(task);
        pipeline.attempts.prefers_explicit = false;
        pipeline
    }

    pub fn bounds(&mut self) -> &mut Search<'a> {
        let bounds = self.bounds.get_or_insert_with(|| Search::new(self.task));
        self.attempts.near_fits[self.offered_count..].iter().for_each(|fit| bounds.offer_fit(fit));
        self.offered_count = self.attempts.near_fits.len();
        bounds
    }

    /// Why no recovery has been certified.
    pub fn failure(&self) -> &RecoveryFailure {
        &self.attempts.failure
    }

    /// The low-rank tensors that have been found to match the entries nearly.
    pub fn near_fits(&self) -> &[Factors] {
        &self.attempts.near_fits
    }

    /// Runs stages until one certifies a recovery.
    pub fn run<'s>(
        &mut self,
        stages: impl IntoIterator<Item = Stage<'s>>,
    ) -> Result<Option<Recovered>> {
        stages.into_iter().find_map(|stage| self.run_stage(stage).transpose()).transpose()
    }

    fn run_stage(&mut self, stage: Stage) -> Result<Option<Recovered>> {
        let task = self.task;
        match stage {
            Stage::Propose(fit, dual) => {
                let misfit = fit.compute_misfit(&task.samples);
                return self.attempts.certify(fit, misfit, dual.as_ref());
            }
            Stage::FitGreedily => return self.attempts.fit_observations(self.early_stopping),
            Stage::ProposePath => return self.attempts.fit_guess(&self.convex.0, None),
            Stage::ProposeSolution => return self.propose_solution(),
            Stage::SexticKernel(solver, side) => {
                let is_applicable = sextic::compute_block_sizes(task.samples.dims)
                    .iter()
                    .all(|&block_side| block_side <= side)
                    && sextic::is_affordable(task, solver);
                if is_applicable && !std::mem::replace(&mut self.tried_sextic, true) {
                    return sextic::certify_recovery(task, solver);
                }
            }
            Stage::FollowPath => self.convex = self.bounds().follow_path()?,
            Stage::FitPenalised(start) => self.convex = self.bounds().fit_penalised(start)?,
            Stage::BoundBy(factors) => self.bounds().offer_recovery(&factors)?,
            Stage::CloseGap => {
                let (fit, penalty) = self.convex.clone();
                self.bounds().close_gap(&fit, penalty)?;
            }
            Stage::NarrowToGap(gap) => {
                let fit = self.convex.0.clone();
                self.bounds().narrow_to_gap(fit, gap)?;
            }
            Stage::Solve(solver) => self.solve(solver)?,
            Stage::SolveIfSmall(side) => {
                self.solved = None;
                if task.samples.dims[0] + task.samples.pair_count() <= side
                    && !self.bounds().is_tight()
                {
                    catch_undecided(self.solve(Solver::Engine(Engine::Schur)))?.ok();
                }
            }
            Stage::SolveSextic(solver @ Solver::Engine(_))
                if !sextic::is_affordable(task, solver) => {}
            Stage::SolveSextic(solver) => {
                let lower = sextic::certify_lower_bound(task, solver)?;
                self.bounds().explicit = lower;
            }
        }
        Ok(None)
    }

    fn solve(&mut self, solver: Solver) -> Result<()> {
        let solved = quartic::solve(self.task, solver)?;
        self.bounds().offer_solution(solved.dual.clone(), solved.moments.as_ref());
        self.solved = Some(solved);
        Ok(())
    }

    fn propose_solution(&mut self) -> Result<Option<Recovered>> {
        let Some(solved) = &self.solved else { return Ok(None) };
        // The fit to the observations is the fallback if the optimum is too inaccurate to fit, and
        // otherwise explains the failure.
        for samples in [&solved.completion, &self.task.samples] {
            let (guess, _) = fit::fit_low_rank(samples, 0, self.task.control)?;
            if let Some(recovered) = self.attempts.fit_guess(&guess, Some(&solved.dual))? {
                return Ok(Some(recovered));
            }
        }
        Ok(None)
    }
}
