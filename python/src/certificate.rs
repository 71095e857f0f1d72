//! A verified certificate: its verdict, its file and its exports.

use crate::errors::to_exception;
use crate::inputs::{Data, Problem};
use crate::running::{Settings, run_detached};
use pyo3::prelude::*;
use soscert::io::{Outputs, Source};
use soscert::report::{self, Names, Summary, Wording};
use soscert::verifier::format::{Description, Statement};
use soscert::{Certified, Control, Limits, export, io};
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "soscert._native")]
pub struct Certificate {
    /// The certificate itself, or a completion that holds it.
    owner: Arc<dyn AsRef<Certified> + Send + Sync>,
    limits: Limits,
}

struct OwnedCertified(Certified);

impl AsRef<Certified> for OwnedCertified {
    fn as_ref(&self) -> &Certified {
        &self.0
    }
}

impl Certificate {
    pub fn from_owner(owner: Arc<dyn AsRef<Certified> + Send + Sync>, limits: Limits) -> Self {
        Self { owner, limits }
    }

    pub fn new(certified: Certified, limits: Limits) -> Self {
        Self::from_owner(Arc::new(OwnedCertified(certified)), limits)
    }

    fn certified(&self) -> &Certified {
        (*self.owner).as_ref()
    }

    fn run_job<T: Send + 'static>(
        &self,
        py: Python,
        settings: &Settings,
        job: impl FnOnce(&Certified, &Control) -> soscert::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let owner = self.owner.clone();
        settings.run_interruptible(py, move |control| job((*owner).as_ref(), control))
    }
}

#[pymethods]
impl Certificate {
    #[staticmethod]
    fn verify(py: Python, file: &[u8], deterministic: bool, settings: &Settings) -> PyResult<Self> {
        let file = file.to_vec();
        let certified = settings.run_interruptible(py, move |control| {
            Certified::verify_under(&file, deterministic, control)
        })?;
        Ok(Self::new(certified, settings.limits))
    }

    fn json(&self) -> &[u8] {
        self.certified().json()
    }

    fn get_limit_factor(&self) -> usize {
        self.limits.factor
    }

    /// Returns its description as JSON, without labels that do not fit its shape.
    fn get_description(&self) -> String {
        let verdict = self.certified().verdict();
        let data = io::get_data_labels(verdict).cloned();
        let description = verdict.certificate().description.clone();
        serde_json::json!(description.map(|description| Description { data, ..description }))
            .to_string()
    }

    fn with_note(&self, py: Python, note: String, settings: &Settings) -> PyResult<Self> {
        let certified = self.run_job(py, settings, |certified, control| {
            let mut noted = certified.clone();
            noted.update_description(control, |description| description.note = Some(note))?;
            Ok(noted)
        })?;
        Ok(Self::new(certified, settings.limits))
    }

    fn summary(&self) -> String {
        Summary::new(self.certified().verdict()).to_string()
    }

    fn text(&self) -> String {
        self.certified().verdict().to_string()
    }

    fn is_tensor(&self) -> bool {
        matches!(self.certified().verdict().certificate().statement, Statement::Tensor(_))
    }

    fn bounds(&self) -> [Option<String>; 2] {
        self.certified().verdict().findings().bounds().map(|bound| bound.map(ToString::to_string))
    }

    fn proof(&self, py: Python, latex: bool) -> PyResult<String> {
        run_detached(py, || {
            report::proof(
                self.certified().verdict(),
                if latex { Wording::Latex } else { Wording::Text },
            )
        })
    }

    fn identities(&self, py: Python) -> PyResult<String> {
        run_detached(py, || {
            serde_json::json!(report::identities(self.certified().verdict())).to_string()
        })
    }

    fn page(&self, py: Python) -> PyResult<String> {
        run_detached(py, || {
            report::html(self.certified().verdict(), None, "CERT", &Names { axes: &[], base: 0 })
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let write = || {
            io::require_extension(&path, io::CERTIFICATE_EXTENSIONS)?;
            let mut outputs = Outputs::plan([], [&path])?;
            outputs.write_certificate(&path, self.certified(), self.limits)?;
            outputs.commit()
        };
        run_detached(py, write)?.map_err(to_exception)
    }

    fn coq(&self, py: Python, name: String, settings: &Settings) -> PyResult<String> {
        self.run_job(py, settings, move |certified, control| {
            export::coq_with_name(certified.verdict(), &name, control)
        })
    }

    fn lean(&self, py: Python, name: String, settings: &Settings) -> PyResult<String> {
        self.run_job(py, settings, move |certified, control| {
            export::lean_with_name(certified.verdict(), &name, control)
        })
    }

    fn sdpa(&self, py: Python, settings: &Settings) -> PyResult<String> {
        self.run_job(py, settings, |certified, control| {
            match &certified.verdict().certificate().statement {
                Statement::Tensor(statement) => export::completion_sdpa(statement, control),
                Statement::Sdp(statement) => Ok(export::format_sdp(statement)),
                Statement::Program(statement) => {
                    export::format_program_sdpa(statement, None, control)
                }
                Statement::Polynomial(statement) => {
                    export::proof_sdpa(statement, &Default::default(), control)
                }
            }
        })
    }

    fn gram(&self, py: Python, settings: &Settings) -> PyResult<Self> {
        Ok(Self::new(
            self.run_job(py, settings, |certified, control| {
                export::gram(certified.verdict(), control)
            })?,
            settings.limits,
        ))
    }

    /// Returns the numerical pseudo-expectation of each constraint, as JSON.
    fn moments(&self, py: Python, settings: &Settings) -> PyResult<String> {
        self.run_job(py, settings, |certified, control| {
            Ok(serde_json::json!(soscert::prove::compute_moments(certified.verdict(), control)?)
                .to_string())
        })
    }

    /// Requires the certificate to be about the program that has this .sos `text`.
    fn require_text(&self, py: Python, text: &[u8]) -> PyResult<()> {
        let compare = || {
            io::compare(
                self.certified().verdict(),
                &Source::new("this program", text)?,
                &Default::default(),
            )
        };
        run_detached(py, compare)?.map(|_| ()).map_err(to_exception)
    }

    fn require_data(&self, py: Python, data: &Data) -> PyResult<()> {
        run_detached(py, || io::require_data(self.certified().verdict(), &data.0, "these data"))?
            .map_err(to_exception)
    }

    fn require_problem(&self, py: Python, problem: &Problem) -> PyResult<()> {
        run_detached(py, || {
            io::require_problem(self.certified().verdict(), &problem.0, "this statement")
        })?
        .map_err(to_exception)
    }

    fn require_file(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let compare =
            || io::compare(self.certified().verdict(), &Source::open(&path)?, &Default::default());
        run_detached(py, compare)?.map(|_| ()).map_err(to_exception)
    }
}
