//! The order in which solvers, faces, infeasibility and extra precision are tried.

use super::exact::{certify_exact_optimum, encloses_simple_fraction};
use super::face::{compose_faces, find_evident_face};
use super::infeasible::{refute_dual, refute_primal};
use super::kernel::Kernel;
use super::low_rank::certify_low_rank;
use super::lower::{DualPath, round_path};
use super::program::{FloatProgram, compute_norm};
use super::record::{Record, omit_witness};
use super::solver::Path;
use super::task::{SdpOptions, SdpResult, SdpStart};
use super::upper::{find_feasible_point, round_upper};
use crate::{Control, Error, Result};
use itertools::{Itertools, izip};
use num_traits::Zero;
use soscert_linalg::{Octuple, Real};
use soscert_verifier::Failure;
use soscert_verifier::format::SdpStatement;
use soscert_verifier::sdp::{Program, restrict_to_face};

tuning! {
    /// The relative gap that a solver aims for, so that the bounds agree to nine digits.
    solver_gap: f64 = 5e-10,
    /// It aims for this fraction of a gap that the user asks for, since rounding loses some.
    requested_gap_fraction: f64 = 0.05,
    /// Unless the user asks for less, this gap needs no other method.
    accepted_gap: f64 = 1e-5,
    /// If doubles leave a wider gap than this, the last digits of the data may decide the optimum.
    ill_conditioned_gap: f64 = 1e-3,
    /// Octuple precision is tried unasked if a step has at most this many multiplications, so that
    /// it takes a few seconds.
    max_octuple_work: f64 = 4e6,
    /// The exact optimum is tried unasked up to this many, where its spectra take no longer than a
    /// solve.
    max_exact_work: f64 = 1.2e9,
    /// The multiples of a direction that are added to x, over the inverse root of the precision. A
    /// larger one needs less room on the face, but has more rounding error.
    lift_multiples: [f64; 2] = [0.002, 0.03],
}

struct Search<'a> {
    record: Record<'a>,
    options: &'a SdpOptions,
    is_ill_conditioned: bool,
}

/// Returns the user's `start` as a path of one point.
fn convert_start(
    floats: &FloatProgram,
    SdpStart { point, matrix }: &SdpStart,
) -> Result<Path<f64>> {
    let is_valid = point.len() == floats.objective.len()
        && point.iter().all(|value| value.is_finite())
        && matrix
            .iter()
            .all(|&(row, column, value)| column <= row && row < floats.side() && value.is_finite());
    if !is_valid {
        return Err(Error::input(
            "the solution must have the sizes of the program, and finite numbers",
        ));
    }
    let (mut dual, partition) = (floats.build_zero(), &floats.partition);
    for &(row, column, value) in matrix {
        if partition.locations[row].0 == partition.locations[column].0 {
            dual[partition.get_index(row, column)] = value;
        }
    }
    Ok(Path { points: vec![point.clone()], duals: vec![dual] })
}

/// Returns a feasible x for `floats`. The `path` is feasible only on a face, and `direction` is
/// definite on its complement.
fn lift_point<T: Real>(
    floats: &FloatProgram<T>,
    kernel: &Kernel,
    path: &[Vec<T>],
    direction: &[T],
    safety: f64,
) -> Option<Vec<T>> {
    let terms = izip!(path.last()?, &floats.matrices[1..])
        .map(|(x, matrix)| x.to_double() * compute_norm(matrix));
    let size = terms.fold(compute_norm(&floats.matrices[0]), f64::hypot);
    let lift = |multiple: f64| {
        let step = T::from(multiple * size / T::PRECISION.sqrt());
        let lift_one =
            |point: &Vec<T>| izip!(point, direction).map(|(&x, &d)| x + step * d).collect();
        find_feasible_point(floats, kernel, &path.iter().map(lift_one).collect_vec(), safety)
    };
    let points = TUNING.lift_multiples.into_iter().filter_map(lift);
    points
        .map(|x| (T::dot(&floats.objective, &x), x))
        .reduce(|a, b| if b.0 < a.0 { b } else { a })
        .map(|best| best.1)
}

impl Search<'_> {
    fn get_tolerance(&self) -> f64 {
        self.options.gap.map_or(TUNING.solver_gap, |gap| gap * TUNING.requested_gap_fraction)
    }

    fn is_finished(&self) -> bool {
        self.record.compute_gap() <= self.options.gap.unwrap_or(TUNING.accepted_gap)
    }

    /// Certifies the bounds of `path`. Returns its iterates of Y.
    fn certify_path<T: Real>(
        &mut self,
        floats: &FloatProgram<T>,
        kernel: &Kernel,
        path: Path<T>,
    ) -> Result<Option<DualPath<T>>> {
        let Record { program, control, .. } = self.record;
        let dual = DualPath::new(floats.clone(), None, path.duals, control);
        self.record.improve(&round_path(dual.as_ref()), &|safety| {
            round_upper(
                program,
                kernel,
                find_feasible_point(floats, kernel, &path.points, safety),
                control,
            )
        })?;
        Ok(dual)
    }

    /// Solves the program on the face that its semidefinite equations show, if there is one.
    /// Returns the iterates of Y.
    fn solve_on_evident_face<T: Real>(
        &mut self,
        floats: &FloatProgram<T>,
        kernel: &Kernel,
    ) -> Result<Option<DualPath<T>>> {
        let Record { program, control, .. } = self.record;
        let Some((mut face, direction)) = find_evident_face(floats) else { return Ok(None) };
        // On a face other equations may have become semidefinite.
        let is_homogeneous = |(&cost, &multiple): (&T, &T)| cost == T::ZERO && multiple == T::ZERO;
        while izip!(&floats.objective, &direction).any(is_homogeneous)
            && let Ok(restricted) = restrict_to_face(program, &face, &control.create_budget())
            && let Some((inner, _)) = find_evident_face(&FloatProgram::<f64>::new(&restricted))
        {
            control.check()?;
            face = compose_faces(&face, &inner);
        }
        let (points, dual) = DualPath::solve_on_face(
            program,
            face,
            std::convert::identity,
            self.get_tolerance(),
            control,
        )?;
        self.record.improve(&round_path(dual.as_ref()), &|safety| {
            round_upper(
                program,
                kernel,
                lift_point(floats, kernel, &points, &direction, safety),
                control,
            )
        })?;
        Ok(dual)
    }

    /// Runs the interior-point method in precision `T`. Returns its last x and Y on the whole
    /// program.
    fn solve<T: Real>(
        &mut self,
        floats: &FloatProgram<T>,
        kernel: &Kernel,
        start: Option<&Path<T>>,
    ) -> Result<Option<[Vec<T>; 2]>> {
        let Record { program, control, .. } = self.record;
        let on_face = self.solve_on_evident_face(floats, kernel)?;
        if self.is_finished() && !encloses_simple_fraction(self.record.get_bounds()) {
            return Ok(None);
        }
        let path = floats.trace_path(kernel, start, self.get_tolerance(), control)?;
        let last = path.points.last().zip(path.duals.last()).map(|(x, y)| [x.clone(), y.clone()]);
        let dual = self.certify_path(floats, kernel, path)?;
        if !self.is_finished()
            && let Some(dual) = on_face.or(dual)
        {
            let dual = dual.reach_interior(
                program,
                std::convert::identity,
                self.get_tolerance(),
                control,
            )?;
            self.record.improve(&round_path(dual.as_ref()), &omit_witness)?;
        }
        Ok(last)
    }

    /// Looks for an upper bound among the x whose S(x) has `kernel`.
    fn solve_with_kernel<T: Real>(
        &mut self,
        floats: &FloatProgram<T>,
        kernel: &Kernel,
    ) -> Result<()> {
        let Record { program, control, .. } = self.record;
        let points = floats.trace_path(kernel, None, self.get_tolerance(), control)?.points;
        self.record.improve(&omit_witness, &|safety| {
            round_upper(
                program,
                kernel,
                find_feasible_point(floats, kernel, &points, safety),
                control,
            )
        })
    }

    /// Looks for each bound that is missing, or for a proof that it cannot exist. Returns whether a
    /// program is shown to be infeasible.
    fn supply_missing_bounds<T: Real>(&mut self, floats: &FloatProgram<T>) -> Result<bool> {
        let Record { program, control, .. } = self.record;
        let mut refutation = None;
        if self.record.get_bounds()[1].is_none() {
            match refute_primal::<T>(&self.record)? {
                Ok(certified) => refutation = Some(certified),
                Err(kernel) => {
                    kernel.iter().try_for_each(|kernel| self.solve_with_kernel(floats, kernel))?
                }
            }
        }
        // With no objective, Y = 0 is optimal if any x is feasible.
        if self.record.get_bounds()[1].is_some() && program.objective.iter().all(Zero::is_zero) {
            let (_, dual) = DualPath::<f64>::solve_on_face(
                program,
                Vec::new(),
                std::convert::identity,
                0.0,
                control,
            )?;
            self.record.improve(&round_path(dual.as_ref()), &omit_witness)?;
        }
        if refutation.is_none() && self.record.get_bounds()[0].is_none() {
            refutation = refute_dual::<T>(&self.record)?;
        }
        Ok(refutation.map(|certified| self.record.best = Some(certified)).is_some())
    }

    fn run(&mut self) -> Result<()> {
        let Record { program, control, .. } = self.record;
        let floats = &FloatProgram::new(program);
        if !floats.is_in_range() {
            return Err(Error::undecided(
                "the program has numbers above 1e154, which the solver cannot square; rescale it",
            ));
        }
        let kernel = &Kernel::from_opposite_rows(program, floats, control)?;
        let start =
            self.options.start.as_ref().map(|start| convert_start(floats, start)).transpose()?;
        if let Some(start) = &start {
            self.certify_path(floats, kernel, start.clone())?;
            if self.record.compute_gap() <= self.options.gap.unwrap_or(f64::MAX) {
                return Ok(());
            }
        }
        let tolerance = self.get_tolerance();
        let work = floats.estimate_step_work();
        let is_affordable = |max_work: f64| self.options.gap.is_some() || work <= max_work;
        let (may_be_exact, may_use_octuple) =
            (is_affordable(TUNING.max_exact_work), is_affordable(TUNING.max_octuple_work));
        certify_low_rank(&mut self.record, floats, tolerance)?;
        let seems_exact = may_be_exact && encloses_simple_fraction(self.record.get_bounds());
        let last = if self.is_finished() && !seems_exact {
            None
        } else {
            self.solve(floats, kernel, start.as_ref())?
        };
        if self.supply_missing_bounds(floats)? {
            return Ok(());
        }
        if may_be_exact
            && encloses_simple_fraction(self.record.get_bounds())
            && let Some([point, dual]) = last
        {
            certify_exact_optimum(&mut self.record, floats, &point, &dual)?;
        }
        if may_use_octuple && !self.is_finished() {
            self.is_ill_conditioned = self.record.compute_gap() > TUNING.ill_conditioned_gap;
            let floats = &FloatProgram::<Octuple>::new(program);
            self.solve(floats, kernel, None)?;
            self.supply_missing_bounds(floats)?;
        }
        Ok(())
    }
}

/// Runs the search on `statement`. A limit that ends it is an error only if nothing has been
/// proved.
pub fn run_search(
    statement: &SdpStatement,
    options: &SdpOptions,
    control: &Control,
) -> Result<SdpResult> {
    if options.gap.is_some_and(|gap| !(gap > 0.0 && gap < 1.0)) {
        return Err(Error::input("the gap must lie between 0 and 1"));
    }
    let program =
        &Program::new(statement, &control.create_budget()).map_err(|failure| match failure {
            Failure::Rejected { detail, .. } => Error::input(detail),
            declined => Error::from_internal(declined),
        })?;
    let mut search = Search {
        record: Record { statement, program, control, best: None },
        options,
        is_ill_conditioned: false,
    };
    let outcome = search.run();
    let is_ill_conditioned = search.is_ill_conditioned;
    match (outcome, search.record.best) {
        (Ok(()), Some(certified)) => {
            Ok(SdpResult { certified, cut_short: None, is_ill_conditioned })
        }
        (Err(Error::Limit(cause)), Some(certified)) => {
            Ok(SdpResult { certified, cut_short: Some(cause), is_ill_conditioned })
        }
        (Err(error), _) => Err(error),
        (Ok(()), None) => Err(Error::undecided(
            "no feasible point of the program or of its dual was certified, nor that one has none",
        )),
    }
}
