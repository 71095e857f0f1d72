//! Floating-point solvers for semidefinite programs, which know only matrices. Nothing that they
//! return is trusted.

mod clarabel;
mod path;
mod schur;
mod sdp;
pub(crate) mod sdpa;
mod standard;
mod strategy;

#[cfg(feature = "cli")]
pub(crate) use clarabel::silence_solver_panics;
pub(crate) use path::find_certifiable;
pub(crate) use sdp::{Point, Sdp, SdpSolution, iter_lower_triangle};

use crate::{Control, Error, Result};
use soscert_linalg::Real;
use standard::Standard;
use strategy::Strategy;

tuning! {
    /// A result that misses its constraints, or its two objectives each other, by more than this
    /// fraction is no solution.
    tolerance: f64 = 1e-4,
    /// A program is solved from the beginning if a run from a given start leaves this error.
    max_polished_error: f64 = 3e-8,
    /// Clarabel factors a dense matrix of side d for a block with d entries. `Auto` takes it while
    /// Σd³ is below this.
    clarabel_work: usize = 200_000,
    /// It also takes it while that sum, times this, is below the cube of the equations, as for many
    /// small cliques.
    sparse_gain: usize = 50,
    /// Each block adds this to that sum, so that very many tiny ones do not pass for no work.
    work_per_block: usize = 200,
    /// The bytes that Clarabel needs for each entry of that dense matrix, which it holds in several
    /// forms.
    clarabel_bytes: f64 = 51.0,
}

/// No solver is started if it would need more bytes than this, times the limit factor.
const MEMORY: f64 = 4e9;

/// A semidefinite solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Clarabel for small blocks, where it takes a few milliseconds, and `Schur` for larger ones.
    #[default]
    Auto,
    /// Clarabel. Its memory grows with the fourth power of a block's side, and its time with the
    /// sixth.
    Clarabel,
    /// An interior-point method that factors only a matrix with one row for each equation.
    Schur,
}

impl Engine {
    /// Solves `sdp` to a few digits at least. The error is [`Error::Undecided`] if it is infeasible
    /// or unbounded.
    pub(crate) fn find_optimum(&self, sdp: &Sdp, control: &Control) -> Result<SdpSolution> {
        let solution = Solver::Engine(*self).run(sdp, control)?;
        // A solver's own status is not enough: one may report success on a program that has no
        // solution.
        if sdp.compute_violation(&solution) <= TUNING.tolerance {
            return Ok(solution);
        }
        // The Schur-complement method can stall on a program with no interior point, which
        // Clarabel's embedding supplies.
        if *self == Self::Auto && check_clarabel_memory(&sdp.block_sizes, control).is_ok() {
            return Self::Clarabel.find_optimum(sdp, control);
        }
        Err(Error::undecided(
            "the solver found no optimum; the program may be infeasible or unbounded",
        ))
    }
}

/// Where the solution of a program comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Solver<'a> {
    Engine(Engine),
    /// The text of a CSDP solution file for the program as [`sdpa::format_program`] gives it.
    Given(&'a str),
}

impl<'a> Solver<'a> {
    /// The given solution if there is one, and otherwise the engine.
    pub fn new(engine: Engine, given: Option<&'a str>) -> Self {
        given.map_or(Self::Engine(engine), Self::Given)
    }

    pub fn is_given(self) -> bool {
        matches!(self, Self::Given(_))
    }

    /// Fails unless the solver can hold blocks of these `block_sizes`.
    pub fn check_size(self, block_sizes: &[usize], control: &Control) -> Result<()> {
        if self == Self::Engine(Engine::Clarabel) {
            check_clarabel_memory(block_sizes, control)
        } else {
            Ok(())
        }
    }

    /// Returns the solution of the equations of `sdp` whose blocks have the largest least
    /// eigenvalue, which is its `value`.
    ///
    /// The objective plays no part. If the right-hand side is 0, the traces add up to 1. The search
    /// may stop early once the sign of that eigenvalue is clear.
    pub fn maximise_margin(self, sdp: &Sdp, control: &Control) -> Result<SdpSolution> {
        let (value, point) =
            sdp.remove_margin(self.find_point(&sdp.with_margin(), true, control)?);
        Ok(SdpSolution { value, ..sdp.build_solution(&point) })
    }

    /// Returns the best solution that the solver reaches.
    pub fn run(self, sdp: &Sdp, control: &Control) -> Result<SdpSolution> {
        Ok(sdp.build_solution(&self.find_point(sdp, false, control)?))
    }

    /// Returns the best point that the solver reaches, or with `sign_suffices` the first whose
    /// value has a clear sign.
    fn find_point(self, sdp: &Sdp, sign_suffices: bool, control: &Control) -> Result<Point> {
        let standard = Standard::new(sdp)?;
        let work = sdp
            .block_sizes
            .iter()
            .map(|size| (size * (size + 1) / 2).saturating_pow(3) + TUNING.work_per_block);
        let dense = standard.rows.rows().saturating_pow(3) / TUNING.sparse_gain;
        let is_small = work.fold(0, usize::saturating_add) <= TUNING.clarabel_work.max(dense);
        let point = match self {
            Self::Given(text) => sdpa::parse_solution(&standard, text)?,
            Self::Engine(Engine::Clarabel) => check_clarabel_memory(&sdp.block_sizes, control)
                .and_then(|()| clarabel::solve(&standard, control))?,
            Self::Engine(Engine::Auto) if is_small => clarabel::solve(&standard, control)?,
            Self::Engine(_) => {
                let strategy = Strategy { sign_suffices, ..Strategy::SCALED };
                schur::solve(&standard, &strategy, None, control)?.best
            }
        };
        if !point.is_finite() {
            return Err(Error::undecided("the solver diverged"));
        }
        Ok(standard.recover_point(&point))
    }
}

/// Returns iterates of the Schur-complement method on `sdp`, until the error is `tolerance` times
/// the objective. The last is the best, and the earlier ones lie further inside the cones. It
/// begins near `start`, if there is one.
pub(crate) fn trace_central_path<T: Real>(
    sdp: &Sdp<T>,
    start: Option<&Point<T>>,
    tolerance: f64,
    control: &Control,
) -> Result<Vec<Point<T>>> {
    let standard = Standard::new(sdp)?;
    let start = start.map(|start| standard.convert_point(start));
    let strategy = &Strategy::for_unscaled::<T>(tolerance);
    let mut outcome = schur::solve(&standard, strategy, start.as_ref(), control)?;
    if start.is_some() && outcome.error > TUNING.max_polished_error {
        outcome = schur::solve(&standard, strategy, None, control)?;
    }
    let path = outcome.path.into_iter().chain([outcome.best]);
    Ok(path.filter(Point::is_finite).map(|point| standard.recover_point(&point)).collect())
}

/// Returns the margin and the point of [`Solver::maximise_margin`], by the Schur-complement method
/// in any precision.
pub(crate) fn find_interior_point<T: Real>(
    sdp: &Sdp<T>,
    control: &Control,
) -> Result<(T, Point<T>)> {
    let with_margin = sdp.with_margin();
    let standard = Standard::new(&with_margin)?;
    let strategy = Strategy { sign_suffices: true, ..Strategy::SCALED };
    let point = schur::solve(&standard, &strategy, None, control)?.best;
    Ok(sdp.remove_margin(standard.recover_point(&point)))
}

/// Fails, naming the memory, unless Clarabel can hold blocks of these sides.
pub(crate) fn check_clarabel_memory(block_sizes: &[usize], control: &Control) -> Result<()> {
    let needed: f64 = block_sizes
        .iter()
        .map(|&size| TUNING.clarabel_bytes * (size as f64 * (size as f64 + 1.0) / 2.0).powi(2))
        .sum();
    let allowed = MEMORY * control.limits.factor as f64;
    let largest = block_sizes.iter().max().unwrap_or(&0);
    if needed > allowed {
        return Err(Error::limit_exceeded(format!(
            "the program has a block of size {largest}, for which Clarabel would need about {:.1} GB of memory; \
             the limit is {} GB",
            needed / 1e9,
            allowed / 1e9
        )));
    }
    Ok(())
}
