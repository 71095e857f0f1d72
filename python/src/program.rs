//! Programs with unknowns.

use crate::certificate::Certificate;
use crate::running::Settings;
use pyo3::prelude::*;
use soscert::io::{Source, sos};

/// Solves the program that has this `name` and .sos `text`. Returns the certificate, and whether
/// the optimisation was cut short.
#[pyfunction]
pub fn solve_program(
    py: Python,
    name: String,
    text: Vec<u8>,
    degree: Option<u16>,
    settings: &Settings,
) -> PyResult<(Certificate, bool)> {
    let result = settings.run_interruptible(py, move |control| {
        let program = sos::read_program(&Source::new(name, &text[..])?)?;
        soscert::prove::solve_program(&program, degree.map(Into::into), control)
    })?;
    Ok((Certificate::new(result.certified, settings.limits), result.is_cut_short))
}
