//! A statement about real numbers, and deciding it.

use crate::certificate::Certificate;
use crate::errors::{map_input_error, to_exception};
use crate::inputs::Problem;
use crate::running::{Settings, run_detached};
use pyo3::prelude::*;
use soscert::io::{Source, sos};
use soscert::model::Monomial;
use soscert::prove::{
    GivenGram, Options, certify_gram_matrices, certify_pseudo_distribution, prove,
};
use soscert::verifier::format::{Written, WrittenGoal};
use std::sync::Arc;

#[pymethods]
impl Problem {
    #[staticmethod]
    fn of_text(py: Python, name: &str, text: &[u8]) -> PyResult<Self> {
        Ok(Self(
            run_detached(py, || sos::read(&Source::new(name, text)?))?
                .map_err(to_exception)?
                .into(),
        ))
    }

    /// The statement is a `Written` of the certificate format, as JSON.
    #[staticmethod]
    fn of_tree(py: Python, json: &str) -> PyResult<Self> {
        let written: Written = map_input_error(serde_json::from_str(json))?;
        Ok(Self(Arc::new(run_detached(py, || written.try_into())?.map_err(to_exception)?)))
    }

    /// Returns the keyword of its objective, if it has one.
    fn get_sense(&self) -> Option<&'static str> {
        match self.0.written()?.goal {
            WrittenGoal::Minimize(_) => Some("minimize"),
            WrittenGoal::Maximize(_) => Some("maximize"),
            WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => None,
        }
    }

    fn get_variables(&self) -> Vec<String> {
        self.0.statement().variables.clone()
    }

    /// Rounds `grams`, which is a JSON list of `GivenGram`, to a proof.
    fn certify_grams(&self, py: Python, grams: &str, settings: &Settings) -> PyResult<Certificate> {
        let (problem, grams): (_, Vec<GivenGram>) =
            (self.0.clone(), map_input_error(serde_json::from_str(grams))?);
        let certified = settings.run_interruptible(py, move |control| {
            certify_gram_matrices(&problem, &grams, control)
        })?;
        Ok(Certificate::new(certified, settings.limits))
    }

    /// Rounds `moments`, each with the variables of its monomial, to a pseudo-distribution.
    fn certify_moments(
        &self,
        py: Python,
        moments: Vec<(Vec<usize>, f64)>,
        form: &str,
        degree: usize,
        settings: &Settings,
    ) -> PyResult<Certificate> {
        let (problem, form) = (self.0.clone(), map_input_error(form.to_lowercase().try_into())?);
        let expectation = moments
            .into_iter()
            .map(|(variables, value)| (Monomial::new(variables), value))
            .collect();
        let certified = settings.run_interruptible(py, move |control| {
            certify_pseudo_distribution(&problem, &expectation, form, degree, control)
        })?;
        Ok(Certificate::new(certified, settings.limits))
    }

    fn decide(
        &self,
        py: Python,
        degree: Option<u16>,
        form: Option<String>,
        settings: &Settings,
    ) -> PyResult<Certificate> {
        let form = map_input_error(form.map(|form| form.to_lowercase().try_into()).transpose())?;
        let problem = self.0.clone();
        let options = Options { degree: degree.map(Into::into), form, ..Options::default() };
        Ok(Certificate::new(
            settings.run_interruptible(py, move |control| prove(&problem, &options, control))?,
            settings.limits,
        ))
    }
}
