//! Observed entries, and their completion.

use crate::certificate::Certificate;
use crate::errors::{format_message, map_input_error, to_exception};
use crate::inputs::Data;
use crate::running::{Settings, run_detached};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use soscert::complete::{self, Objective, Options, Range, complete};
use soscert::io::{
    Axis, Dataset, DecimalMark, FillFormat, Source, list_undetermined, number, read_factors,
    write_factors, write_intervals, write_proved_intervals,
};
use soscert::model::Rational;
use soscert::report::{Names, Summary, describe_completion, html};
use soscert::{Certified, Error, Limits};
use std::sync::Arc;

/// The source name of an array in error messages.
const DATA_NAME: &str = "the data";

/// Returns the indices of `labels` in their natural order.
#[pyfunction]
pub fn sort_labels(labels: Vec<String>) -> Vec<usize> {
    soscert::io::sort_labels(&labels.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Raises `LimitError` if the observed entries are too many.
#[pyfunction]
pub fn check_entry_count(entry_count: usize) -> PyResult<()> {
    soscert::io::check_entry_count(DATA_NAME, entry_count).map_err(to_exception)
}

/// Whether the text of a CSV table with no header shows that it is a matrix.
#[pyfunction]
pub fn is_evidently_wide(py: Python, text: &str) -> PyResult<bool> {
    run_detached(py, || soscert::io::is_evidently_wide(text))?.map_err(to_exception)
}

/// Returns the index of a column that is not an axis. Each has its name, and the bytes of its codes
/// as 32-bit integers.
#[pyfunction]
pub fn find_surplus_column(columns: Vec<(String, Vec<u8>)>) -> Option<usize> {
    let decode = |bytes: &[u8]| {
        bytes.as_chunks().0.iter().map(|&code| u32::from_ne_bytes(code)).collect::<Vec<_>>()
    };
    let codes: Vec<_> = columns.iter().map(|(_, bytes)| decode(bytes)).collect();
    let named: Vec<_> =
        columns.iter().zip(&codes).map(|((name, _), codes)| (name.as_str(), &codes[..])).collect();
    soscert::io::find_surplus_column(&named)
}

/// Decodes `bytes`, an array of native-endian `usize`, into rows of `width` indices.
fn decode_rows(bytes: &[u8], width: usize) -> Vec<Vec<usize>> {
    let indices: Vec<usize> =
        bytes.as_chunks().0.iter().map(|&index| usize::from_ne_bytes(index)).collect();
    indices.chunks(width.max(1)).map(Vec::from).collect()
}

fn read_array(npy: &[u8]) -> soscert::Result<Dataset> {
    Dataset::read(&Source::new(DATA_NAME, npy)?, &Default::default())
}

fn parse_rational(text: &str) -> soscert::Result<Rational> {
    number::parse(text, DecimalMark::Point).map_err(|cause| Error::at(DATA_NAME, cause))
}

#[pymethods]
impl Data {
    #[staticmethod]
    fn of_array(py: Python, npy: &[u8]) -> PyResult<Self> {
        Ok(Self(run_detached(py, || read_array(npy))?.map_err(to_exception)?.into()))
    }

    /// The values are an array of one axis.
    #[staticmethod]
    fn of_entries(py: Python, shape: Vec<usize>, positions: &[u8], npy: &[u8]) -> PyResult<Self> {
        let read = || {
            let values = read_array(npy)?;
            let mut positions = decode_rows(positions, shape.len());
            let entries = values.observations.entries().iter();
            Dataset::from_entries(
                DATA_NAME,
                &shape,
                entries.map(|entry| {
                    (std::mem::take(&mut positions[entry.position[0]]), entry.value.clone())
                }),
            )
        };
        Ok(Self(run_detached(py, read)?.map_err(to_exception)?.into()))
    }

    #[staticmethod]
    fn of_fractions(
        py: Python,
        shape: Vec<usize>,
        positions: &[u8],
        values: Vec<String>,
    ) -> PyResult<Self> {
        let read = || {
            let values: Vec<Rational> =
                values.iter().map(|text| parse_rational(text)).collect::<Result<_, _>>()?;
            Dataset::from_entries(
                DATA_NAME,
                &shape,
                decode_rows(positions, shape.len()).into_iter().zip(values),
            )
        };
        Ok(Self(run_detached(py, read)?.map_err(to_exception)?.into()))
    }

    /// Names the axes and their slices.
    fn set_labels(&mut self, labels: Vec<AxisLabels>, value_name: String) {
        let data = Arc::make_mut(&mut self.0);
        for (axis, (name, labels)) in data.axes.iter_mut().zip(labels) {
            *axis = Axis { name, labels, length: axis.length };
        }
        data.value_name = value_name;
    }

    #[expect(clippy::too_many_arguments, reason = "they are the keywords of one Python function")]
    fn complete(
        &self,
        py: Python,
        degree: usize,
        noisy: bool,
        penalty: Option<&str>,
        gap: Option<f64>,
        rank: Option<usize>,
        range: Option<(f64, f64)>,
        noise: Option<&str>,
        factors_npz: Option<&[u8]>,
        settings: &Settings,
    ) -> PyResult<Completion> {
        let objective = map_input_error(match (degree, noisy || penalty.is_some()) {
            (4, true) => {
                Ok(Objective::Noisy(penalty.map(parse_rational).transpose().map_err(to_exception)?))
            }
            (4, false) => Ok(Objective::Degree4),
            (6, false) => Ok(Objective::Degree6),
            _ => Err("the degree must be 4, or 6 for data that are not noisy"),
        })?;
        let data = self.0.clone();
        let parse_factors = |npz| read_factors(&Source::new("initial_factors", npz)?, &data);
        let options = Options {
            objective,
            gap,
            rank,
            range: range.map(|(low, high)| Range { low, high }),
            noise: noise.map(parse_rational).transpose().map_err(to_exception)?,
            initial_factors: factors_npz.map(parse_factors).transpose().map_err(to_exception)?,
            ..Options::default()
        };
        let completion = settings.run_interruptible(py, move |control| {
            let mut completion = complete(&data.observations, &options, control)?;
            data.describe_certificate(&mut completion.certified, &Default::default(), control)?;
            Ok(completion)
        })?;
        Ok(Completion {
            data: self.0.clone(),
            completion: Arc::new(CertifiedCompletion(completion)),
            limits: settings.limits,
        })
    }
}

struct CertifiedCompletion(complete::Completion);

impl AsRef<Certified> for CertifiedCompletion {
    fn as_ref(&self) -> &Certified {
        &self.0.certified
    }
}

#[pyclass(frozen, module = "soscert._native")]
pub struct Completion {
    data: Arc<Dataset>,
    completion: Arc<CertifiedCompletion>,
    limits: Limits,
}

/// The name of an axis, and its labels if it has some.
type AxisLabels = (String, Option<Vec<String>>);

impl Completion {
    /// Decodes `positions`. If there are none, checks that the full tensor is small enough to
    /// write, and returns `None`.
    fn resolve_positions(&self, positions: Option<&[u8]>) -> PyResult<Option<Vec<Vec<usize>>>> {
        let Some(positions) = positions else {
            return FillFormat::check_size(self.data.observations.shape())
                .map(|()| None)
                .map_err(to_exception);
        };
        let internal_positions = decode_rows(positions, self.data.axes.len())
            .into_iter()
            .map(|position| self.data.convert_position(&position));
        Ok(Some(internal_positions.collect::<Result<_, _>>().map_err(to_exception)?))
    }

    fn write_to_bytes<'py>(
        py: Python<'py>,
        write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()> + Send,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        map_input_error(run_detached(py, || write(&mut bytes))?)?;
        Ok(PyBytes::new(py, &bytes))
    }

    fn with_names<T>(&self, report: impl FnOnce(&Names) -> T) -> T {
        report(&Names { axes: &self.data.get_observed_axes(), base: 0 })
    }
}

#[pymethods]
impl Completion {
    fn certificate(&self) -> Certificate {
        Certificate::from_owner(self.completion.clone(), self.limits)
    }

    fn summary(&self, py: Python) -> PyResult<String> {
        run_detached(py, || {
            Summary::from_completion(&self.completion.0, &self.data, format_message).to_string()
        })
    }

    /// Loads the completion that has this `certificate`, and the `state` that `get_state` gave.
    #[staticmethod]
    fn load(py: Python, certificate: &[u8], state: &[u8], settings: &Settings) -> PyResult<Self> {
        let (certificate, state, limits) = (certificate.to_vec(), state.to_vec(), settings.limits);
        settings.run_interruptible(py, move |control| {
            let certified = Certified::verify_under(&certificate, false, control)?;
            let data = Dataset::from_verdict(certified.verdict())?.into();
            let completion = complete::Completion::from_bytes(certified, &state)?;
            Ok(Self { data, completion: Arc::new(CertifiedCompletion(completion)), limits })
        })
    }

    fn get_state(&self, py: Python) -> PyResult<Vec<u8>> {
        run_detached(py, || self.completion.0.to_bytes())
    }

    fn text(&self, py: Python) -> PyResult<String> {
        run_detached(py, || self.with_names(|names| describe_completion(&self.completion.0, names)))
    }

    fn page(&self, py: Python) -> PyResult<String> {
        let completion = &self.completion.0;
        run_detached(py, || {
            self.with_names(|names| {
                html(completion.certified.verdict(), Some(completion), "CERT", names)
            })
        })
    }

    fn fill<'py>(
        &self,
        py: Python<'py>,
        positions: Option<&[u8]>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let selected_positions = self.resolve_positions(positions)?;
        Self::write_to_bytes(py, |out| {
            FillFormat::Npy.write(
                out,
                &self.data,
                &self.completion.0.fill,
                selected_positions.as_deref(),
            )
        })
    }

    fn intervals<'py>(
        &self,
        py: Python<'py>,
        coverage: f64,
        positions: Option<&[u8]>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let selected_positions = self.resolve_positions(positions)?;
        Self::write_to_bytes(py, |out| {
            write_intervals(
                out,
                &self.data,
                &self.completion.0.fill,
                selected_positions.as_deref(),
                coverage,
            )
        })
    }

    fn proved_intervals<'py>(
        &self,
        py: Python<'py>,
        positions: Option<&[u8]>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let selected_positions = self.resolve_positions(positions)?;
        Self::write_to_bytes(py, |out| {
            write_proved_intervals(
                out,
                &self.data,
                &self.completion.0,
                selected_positions.as_deref(),
            )
        })
    }

    /// One byte for each cell, which is 1 if it is undetermined.
    fn undetermined(&self, py: Python) -> PyResult<Vec<u8>> {
        self.resolve_positions(None)?;
        run_detached(py, || {
            list_undetermined(&self.data, &self.completion.0.fill, None)
                .into_iter()
                .map(u8::from)
                .collect()
        })
    }

    fn factors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Self::write_to_bytes(py, |out| write_factors(out, &self.data, &self.completion.0.fill))
    }

    fn exact(&self, py: Python, positions: &[u8]) -> PyResult<Vec<Option<String>>> {
        let selected_positions = self.resolve_positions(Some(positions))?.into_iter().flatten();
        run_detached(py, || {
            selected_positions
                .map(|position| Some(self.completion.0.fill.exact_entry(position)?.to_string()))
                .collect()
        })
    }
}
