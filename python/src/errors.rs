//! The library's errors as Python's exceptions, with each remedy spelled as a keyword argument.

use pyo3::{PyErr, PyResult, import_exception};
use soscert::verifier::Failure;
use soscert::{Error, Message, Setting};

import_exception!(soscert._errors, InputError);
import_exception!(soscert._errors, InternalError);
import_exception!(soscert._errors, LimitError);
import_exception!(soscert._errors, Rejected);
import_exception!(soscert._errors, Undecided);

pub fn format_message(message: &Message) -> String {
    use Setting::{Degree, Factors, LimitFactor, Predict, TimeLimit};
    let is_keyword = |setting| {
        matches!(
            setting,
            LimitFactor
                | TimeLimit
                | Degree
                | Predict
                | Factors
                | Setting::Value
                | Setting::Axes
                | Setting::Noise
        )
    };
    message.clone().retain_remedies(is_keyword).format_text(|setting| match setting {
        LimitFactor => "limit_factor =".into(),
        TimeLimit => "time_limit =".into(),
        Predict => "at() its".into(),
        Factors => "cp in place of".into(),
        other => format!("{other:?} =").to_lowercase(),
    })
}

pub fn to_exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(format_message(&message)),
        Error::Limit(message) => LimitError::new_err(format_message(&message)),
        Error::Undecided(message) => Undecided::new_err(format_message(&message)),
        Error::Unverified(failure @ Failure::Rejected { .. }) => {
            Rejected::new_err(failure.to_string())
        }
        Error::Unverified(failure) => LimitError::new_err(failure.to_string()),
        other @ (Error::Faulty(_) | Error::Cancelled) => InternalError::new_err(other.to_string()),
    }
}

pub fn map_input_error<T>(result: Result<T, impl ToString>) -> PyResult<T> {
    result.map_err(|error| InputError::new_err(error.to_string()))
}
