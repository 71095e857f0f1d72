//! Planted tensors, and the experiments on them.

use crate::certificate::Certificate;
use crate::errors::{map_input_error, to_exception};
use crate::inputs::Data;
use crate::running::{Settings, run_detached};
use pyo3::prelude::*;
use soscert::Error;
use soscert::generate::{Plan, observe_cells};
use soscert::io::{FillFormat, write_observations};
use soscert::paper::{find_known_terms, judge_recovery};
use soscert::sweep::{Grid, draw_figure, fit_thresholds};

/// Returns the observed entries and the whole tensor, as .tns files if `is_exact` and otherwise as
/// .npy files.
#[pyfunction]
pub fn generate_instance(
    py: Python,
    shape: Vec<usize>,
    rank: usize,
    entries: usize,
    kind: &str,
    is_exact: bool,
    seed: u64,
) -> PyResult<Vec<Vec<u8>>> {
    let kind = map_input_error(serde_json::from_value(kind.to_lowercase().into()))?;
    let format = if is_exact { FillFormat::Tns } else { FillFormat::Npy };
    let generate = || {
        FillFormat::check_size(&shape)?;
        let planted = Plan { shape: &shape, rank, entries, kind, seed }.generate_instance()?;
        let truth = observe_cells(&planted.terms, &shape, 0..shape.iter().product())?;
        let encode = |observations| {
            let mut bytes = Vec::new();
            write_observations(&mut bytes, format, observations)
                .map_err(|error| Error::at("the instance", error))?;
            Ok(bytes)
        };
        [planted.observations, truth].into_iter().map(encode).collect::<soscert::Result<_>>()
    };
    run_detached(py, generate)?.map_err(to_exception)
}

/// Returns the certificate, and the text that precedes its verdict if it is about rounded data.
#[pyfunction]
pub fn judge_tensor(
    py: Python,
    data: &Data,
    truth: &Data,
    is_unfolded: bool,
    settings: &Settings,
) -> PyResult<(Certificate, Option<&'static str>)> {
    let (data, truth) = (data.0.clone(), truth.0.clone());
    let judgement = settings.run_interruptible(py, move |control| {
        let terms = find_known_terms(&truth.observations, control)?;
        let mut judgement = judge_recovery(&data.observations, &terms, is_unfolded, control)?;
        if !is_unfolded {
            data.describe_certificate(&mut judgement.certified, &Default::default(), control)?;
        }
        Ok(judgement)
    })?;
    let notice = judgement.describe_rounding();
    Ok((Certificate::new(judgement.certified, settings.limits), notice))
}

/// Runs the sweep of a `Grid` that is given as JSON. Returns the CSV, the SVG and the fits as JSON.
#[pyfunction]
pub fn run_sweep(
    py: Python,
    grid: &str,
    settings: &Settings,
) -> PyResult<(String, String, String)> {
    let grid: Grid = map_input_error(serde_json::from_str(grid))?;
    settings.run_interruptible(py, move |control| {
        let results = grid.run_jobs(control)?;
        let mut csv = Vec::new();
        results.write(&mut csv).map_err(|error| Error::at("the sweep", error))?;
        let fits = serde_json::json!(fit_thresholds(&results)).to_string();
        Ok((String::from_utf8_lossy(&csv).into(), draw_figure(&results)?, fits))
    })
}
