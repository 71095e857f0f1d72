//! The inputs that a certificate can be compared with.
//!
//! Their Python methods return certificates, and so are in `tensor` and `problem`, which import
//! `certificate`.

use pyo3::prelude::*;
use soscert::io::Dataset;
use soscert::prove;
use std::sync::Arc;

#[pyclass(module = "soscert._native")]
pub struct Data(pub Arc<Dataset>);

#[pyclass(frozen, module = "soscert._native")]
pub struct Problem(pub Arc<prove::Problem>);
