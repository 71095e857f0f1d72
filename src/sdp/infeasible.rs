//! The searches for a proof that the primal or the dual program is infeasible.

use super::equations::Equations;
use super::face::find_range;
use super::kernel::Kernel;
use super::lower::{DualPath, round_path};
use super::program::FloatProgram;
use super::record::{Record, omit_witness};
use super::upper::{build_upper, find_feasible_point, round_upper};
use crate::certified::About;
use crate::model::{Rational, whole};
use crate::{Certified, Control, Result};
use num_traits::{Signed, Zero};
use soscert_linalg::Real;
use soscert_verifier::format::{Number, Proof, SdpBounds, SdpLower, SdpUpper};
use soscert_verifier::sdp::Program;

tuning! {
    /// These programs are solved to this power of the precision, which shows a kernel clearly.
    tolerance_exponent: f64 = 0.7,
}

/// Solves for a Y ⪰ 0 of trace 1 that is orthogonal to every Fᵢ, with the greatest ⟨F₀, Y⟩.
fn trace_orthogonal_duals<T: Real>(
    program: &Program,
    control: &Control,
) -> Result<(FloatProgram<T>, Vec<Vec<T>>)> {
    let floats = FloatProgram::new(&program.clone().without_objective());
    let path = floats.clone().with_unit_trace().trace_path(
        &Kernel::default(),
        None,
        T::PRECISION.powf(TUNING.tolerance_exponent),
        control,
    )?;
    Ok((floats, path.duals))
}

/// Returns the kernel of every feasible S(x) of `program`, if it shows. That is the range of the
/// last of the `duals` of [`trace_orthogonal_duals`], if its ⟨F₀, Y⟩ is 0.
fn recognise_kernel<T: Real>(
    program: &Program,
    floats: &FloatProgram<T>,
    duals: &[Vec<T>],
    control: &Control,
) -> Result<Option<Kernel>> {
    let range = duals.last().and_then(|dual| find_range(&floats.partition, dual));
    range.map(|vectors| Kernel::new(program, vectors, control)).transpose()
}

/// Looks for a Y ⪰ 0 that is orthogonal to every Fᵢ, with ⟨F₀, Y⟩ > 0. If there is none, the error
/// is a guess at the kernel of every feasible S(x).
pub fn refute_primal<T: Real>(record: &Record) -> Result<Result<Certified, Option<Kernel>>> {
    let &Record { program, control, .. } = record;
    // With no objective, a positive lower bound is such a Y.
    if let Some(Proof::SdpBounds(SdpBounds { lower: Some(lower), .. })) =
        record.best.as_ref().map(|best| &best.verdict().certificate().proof)
        && lower.value.0.is_positive()
        && program.objective.iter().all(Zero::is_zero)
    {
        return Certified::new(
            About::Sdp(record.statement),
            &Proof::PrimalInfeasible(lower.clone()),
            control,
        )
        .map(Ok);
    }
    let (floats, duals) = trace_orthogonal_duals::<T>(program, control)?;
    let kernel = recognise_kernel(program, &floats, &duals, control)?;
    let Some(dual) = DualPath::new(floats, None, duals, control) else { return Ok(Err(kernel)) };
    let homogeneous = program.clone().without_objective();
    let dual = dual.reach_interior(
        &homogeneous,
        FloatProgram::with_unit_trace,
        T::PRECISION.powf(TUNING.tolerance_exponent),
        control,
    )?;
    let certified = record.certify(
        &round_path(dual.as_ref()),
        &omit_witness,
        |lower: Option<SdpLower>, _| {
            lower.filter(|lower| lower.value.0.is_positive()).map(Proof::PrimalInfeasible)
        },
    )?;
    Ok(certified.ok_or(kernel))
}

/// Returns an x with Σ xᵢFᵢ = 0 and cᵀx < 0, if dependent `equations` of `program` are
/// inconsistent.
fn find_inconsistency(program: &Program, equations: &Equations) -> Option<Vec<Rational>> {
    equations.dependent.iter().find_map(|(equation, combination)| {
        let terms = combination.iter().map(|(other, Number(value))| (other - 1, value.clone()));
        let terms = terms.chain([(equation - 1, whole(-1))]);
        let cost: Rational =
            terms.clone().map(|(index, value)| value * &program.objective[index]).sum();
        (!cost.is_zero()).then(|| {
            let mut point = vec![Rational::zero(); program.objective.len()];
            terms.for_each(|(index, value)| point[index] = -value * cost.signum());
            point
        })
    })
}

/// Looks for an x with Σ xᵢFᵢ ⪰ 0 and cᵀx < 0.
pub fn refute_dual<T: Real>(record: &Record) -> Result<Option<Certified>> {
    let (program, control) = (&record.program.clone().without_constant(), record.control);
    let floats = &FloatProgram::<T>::new(program);
    let build_proof = |_, upper: Option<SdpUpper>| {
        upper.filter(|upper| upper.value.0.is_negative()).map(Proof::DualInfeasible)
    };
    if let Some(point) =
        Equations::new(floats, control).and_then(|found| find_inconsistency(program, &found))
    {
        let upper = build_upper(program, &Kernel::default(), point, control)?;
        if let Some(certified) =
            record.certify(&omit_witness, &|_| Ok(upper.clone()), build_proof)?
        {
            return Ok(Some(certified));
        }
    }
    let search_with = |kernel: &Kernel| {
        let points = floats
            .clone()
            .with_bounded_trace()
            .trace_path(kernel, None, T::PRECISION.powf(TUNING.tolerance_exponent), control)?
            .points;
        let round = |safety| {
            round_upper(
                program,
                kernel,
                find_feasible_point(floats, kernel, &points, safety),
                control,
            )
        };
        record.certify(&omit_witness, &round, build_proof)
    };
    if let Some(certified) = search_with(&Kernel::from_opposite_rows(program, floats, control)?)? {
        return Ok(Some(certified));
    }
    let (_, duals) = trace_orthogonal_duals::<T>(program, control)?;
    recognise_kernel(program, floats, &duals, control)?
        .map_or(Ok(None), |kernel| search_with(&kernel))
}
