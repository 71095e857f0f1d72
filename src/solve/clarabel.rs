//! Clarabel, given the Gram matrices as its unknowns.

use super::sdp::Point;
use super::standard::Standard;
use crate::{Control, Error, Result};
use clarabel::algebra::CscMatrix;
use clarabel::solver::SolverStatus::{
    AlmostDualInfeasible, AlmostPrimalInfeasible, DualInfeasible, PrimalInfeasible,
};
use clarabel::solver::{DefaultInfo, DefaultSettings, DefaultSolver, IPSolver, SupportedConeT};
use sprs::TriMat;
use std::f64::consts::SQRT_2;

tuning! {
    /// Clarabel gives up after this many iterations; one that converges takes 10 to 30.
    max_iterations: u32 = 60,
    /// A block with a longer side makes the system dense enough for faer's supernodal
    /// factorisation.
    dense_block_size: usize = 12,
    /// A block with a longer side gives threads enough work to pay for starting them.
    parallel_block_size: usize = 30,
    /// The gap and the infeasibility to reach. It is below Clarabel's default, as kernels are read
    /// off the result.
    tolerance: f64 = 1e-9,
}

/// Returns the Gram entries and the multipliers of the equations.
pub(super) fn solve(standard: &Standard, control: &Control) -> Result<Point> {
    let sdp = standard.sdp;
    let (equations, unknowns) = standard.rows.shape();
    let failed = |cause: &str| Error::undecided(format!("Clarabel {cause}"));
    // Its triangles run in our order, with the entries off the diagonal multiplied by √2.
    let mut in_cone = TriMat::new((unknowns, unknowns));
    for (entry, (_, i, j)) in sdp.iter_gram_entries().enumerate() {
        in_cone.add_triplet(entry, entry, if i == j { -1.0 } else { -SQRT_2 });
    }
    let stacked =
        sprs::vstack(&[standard.rows.view(), in_cone.to_csr::<usize>().view()]).into_csc();
    let (starts, indices, coefficients) = stacked.into_raw_storage();
    let matrix = CscMatrix::new(equations + unknowns, unknowns, starts, indices, coefficients);
    let target = [standard.target.clone(), vec![0.0; unknowns]].concat();

    let blocks = sdp
        .block_sizes
        .iter()
        .filter(|&&size| size > 0)
        .map(|&size| SupportedConeT::PSDTriangleConeT(size));
    let cones: Vec<_> = [SupportedConeT::ZeroConeT(equations)].into_iter().chain(blocks).collect();
    let is_large = sdp.block_sizes.iter().any(|&size| size > TUNING.dense_block_size);
    let is_parallel = sdp.block_sizes.iter().any(|&size| size > TUNING.parallel_block_size);
    let settings = DefaultSettings {
        verbose: false,
        chordal_decomposition_enable: false,
        direct_solve_method: if is_large { "faer" } else { "qdldl" }.into(),
        max_threads: if is_parallel { rayon::current_num_threads() as u32 } else { 1 },
        max_iter: TUNING.max_iterations,
        tol_gap_abs: TUNING.tolerance,
        tol_gap_rel: TUNING.tolerance,
        tol_feas: TUNING.tolerance,
        ..DefaultSettings::default()
    };
    let quadratic = CscMatrix::zeros((unknowns, unknowns));
    let mut solver =
        DefaultSolver::new(&quadratic, &standard.cost, &matrix, &target, &cones, settings)
            .map_err(|error| failed(&format!("refused the program: {error}")))?;
    let callback_control = control.clone();
    solver.set_termination_callback(move |_: &DefaultInfo<f64>| {
        callback_control.report_step().is_err()
    });
    // It panics when a singular value decomposition fails.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| solver.solve()))
        .map_err(|_| failed("broke down"))?;
    control.check()?;
    // After any other status the last iterate is an approximate solution. After these it is a ray.
    match solver.solution.status {
        PrimalInfeasible | AlmostPrimalInfeasible => {
            return Err(failed("found no identity: the program is unbounded"));
        }
        DualInfeasible | AlmostDualInfeasible => {
            return Err(failed("found the program infeasible"));
        }
        _ => {}
    }
    let duals = solver.solution.z[..equations].iter().map(|dual| -dual).collect();
    Ok(Point { unknowns: solver.solution.x, duals })
}

/// Keeps the message of a panic in Clarabel, which is caught and only ends one solve, off standard
/// error. It sets the hook of the whole process.
#[cfg(feature = "cli")]
pub(crate) fn silence_solver_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("clarabel-")) {
            report(panic);
        }
    }));
}
