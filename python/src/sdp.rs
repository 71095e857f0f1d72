//! Semidefinite programs.

use crate::certificate::Certificate;
use crate::running::Settings;
use pyo3::prelude::*;
use soscert::io::{Source, sdpa};
use soscert::sdp::SdpOptions;

/// The name of a file, and its contents.
type File = (String, Vec<u8>);

/// Certifies the program of an SDPA `file`, from a `solution` if one is given. Returns the
/// certificate, whether a limit cut the search short, and whether the program is ill-conditioned.
#[pyfunction]
pub fn solve_sdp(
    py: Python,
    file: File,
    solution: Option<File>,
    gap: Option<f64>,
    settings: &Settings,
) -> PyResult<(Certificate, bool, bool)> {
    let result = settings.run_interruptible(py, move |control| {
        let open = |(name, bytes): File| Source::new(name, &bytes[..]);
        let problem = sdpa::read(&open(file)?)?;
        let start = solution.map(|file| sdpa::read_solution(&open(file)?, &problem)).transpose()?;
        soscert::sdp::solve_sdp(&problem, &SdpOptions { start, gap }, control)
    })?;
    Ok((
        Certificate::new(result.certified, settings.limits),
        result.cut_short.is_some(),
        result.is_ill_conditioned,
    ))
}
