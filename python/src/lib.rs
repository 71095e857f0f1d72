//! The library's calls for the Python package. Arrays cross as the bytes of .npy files, and small
//! results as JSON.

mod certificate;
mod errors;
mod inputs;
mod paper;
mod problem;
mod program;
mod running;
mod sdp;
mod tensor;

use pyo3::prelude::*;
use soscert_lapack as _;
use std::ffi::OsString;

/// Runs the `soscert` command. `program` is how to start it again.
#[pyfunction]
fn command(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| soscert::cli::run(program, arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        certificate::Certificate,
        command,
        inputs::{Data, Problem},
        paper::{generate_instance, judge_tensor, run_sweep},
        program::solve_program,
        running::Settings,
        sdp::solve_sdp,
        tensor::{
            Completion, check_entry_count, find_surplus_column, is_evidently_wide, sort_labels,
        },
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
