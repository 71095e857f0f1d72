//! The margin σ² of rule E3, and the cheapest route by which the verifier can confirm it.

use super::spectrum::SpectrumBounds;
use crate::Result;
use crate::complete::Task;
use crate::complete::fit::Samples;
use crate::exact::number::{round_to_digits, to_exact_rational};
use crate::model::{Rational, whole};
use itertools::Itertools;
use soscert_algebra::exact::Round;
use soscert_verifier::format::JacobianRoute;
use soscert_verifier::tensor::{Jacobian, Units};

tuning! {
    /// Up to this side the whole matrix is factored in a quarter of a second.
    max_direct_side: usize = 4096,
    /// A slice outside the core keeps 3r/2 entries and this many more, so that its r unknowns are
    /// well conditioned.
    extra_entries: usize = 3,
    /// What each slice keeps is multiplied by these in turn, until the core passes the test.
    entry_factors: [usize; 3] = [1, 2, 4],
    /// A core keeps few entries, so its σ² is taken as this fraction of the whole matrix's. An
    /// exact proof needs little.
    core_margin: f64 = 1e-5,
    /// σ² is this fraction of an eigenvalue that was only estimated.
    margin: f64 = 0.6,
}

/// σ², and its route.
pub type Observed = (Rational, Option<JacobianRoute>);

fn round_margin(margin: f64) -> Rational {
    round_to_digits(&to_exact_rational(margin), 2, Round::Down)
}

/// The first `size` slices of each role, and then each slice that would keep fewer entries than it
/// needs.
fn build_core(samples: &Samples, size: usize, min_entries: usize) -> [Vec<usize>; 3] {
    let mut entry_counts = samples.dims.map(|length| vec![0; length]);
    for position in &samples.positions {
        let outside = (0..samples.mode_count()).filter(|&role| position[role] >= size);
        outside.exactly_one().into_iter().for_each(|role| entry_counts[role][position[role]] += 1);
    }
    let is_inside =
        |role: usize, index: usize| index < size || entry_counts[role][index] < min_entries;
    [0, 1, 2].map(|role| (0..samples.dims[role]).filter(|&index| is_inside(role, index)).collect())
}

/// A small core outside which every slice keeps this many entries.
fn find_smallest_core(samples: &Samples, min_entries: usize) -> [Vec<usize>; 3] {
    let lengths =
        std::iter::successors(Some(min_entries), |length| Some(length + length.div_ceil(3)));
    let mut best = samples.dims.map(|length| (0..length).collect_vec());
    let mut min_size = usize::MAX;
    for length in lengths.take_while(|&length| length < samples.dims[0]) {
        let candidate = build_core(samples, length, min_entries);
        let size = candidate.iter().map(Vec::len).sum();
        if size < min_size {
            (best, min_size) = (candidate, size);
        } else if length > min_size / 2 {
            break;
        }
    }
    best
}

fn estimate_by_probes(task: &Task, jacobian: &Jacobian) -> Result<Option<Observed>> {
    let Ok(Some(operator)) = jacobian.build_operator(&whole(0), &task.control.create_budget())
    else {
        return Ok(None);
    };
    Ok(SpectrumBounds::estimate_if_positive(&operator, task.control)?.map(|ends| {
        let probes = ends.map_affine(1.0, -ends.low / 2.0).to_probes(operator.side());
        (round_margin(ends.low / 2.0), Some(JacobianRoute::Probes(probes)))
    }))
}

/// σ² and its route, from an estimate of the least eigenvalue. If `any_margin` suffices, a core may
/// be taken.
pub fn choose_jacobian_margin(
    task: &Task,
    units: &[Units],
    min_eigenvalue: f64,
    any_margin: bool,
) -> Result<Observed> {
    let Task { samples, control, .. } = task;
    let jacobian = Jacobian::new(&task.problem, units);
    let rank = units.len();
    let side = units.len() * samples.dims[..samples.mode_count()].iter().sum::<usize>();
    if any_margin && side > TUNING.max_direct_side && !task.prefers_probes {
        control.begin_stage("choosing a core", TUNING.entry_factors.len());
        for factor in TUNING.entry_factors {
            control.report_step()?;
            let route = Some(JacobianRoute::Core(find_smallest_core(
                samples,
                factor * (3 * rank / 2 + TUNING.extra_entries),
            )));
            let margin = round_margin(TUNING.core_margin * min_eigenvalue);
            // Another checker may round differently, so the core is tried with twice the margin.
            if jacobian
                .check_margin(&(&margin * whole(2)), route.as_ref(), &control.create_budget())
                .is_ok()
            {
                return Ok((margin, route));
            }
        }
    }
    let probed = if task.prefers_probes || side > control.limits.max_side() {
        estimate_by_probes(task, &jacobian)?
    } else {
        None
    };
    Ok(probed.unwrap_or_else(|| (round_margin(TUNING.margin * min_eigenvalue), None)))
}
