//! Reading .sos texts, whose language docs/prove.md describes.

use super::Source;
use crate::model::Polynomial;
use crate::prove::{Problem, SosProgram};
use crate::syntax::{
    ImportedFile, lower_polynomials, parse_document, parse_expression, parse_program,
};
use crate::{Error, Result};
use std::cell::RefCell;
use std::path::{Path, PathBuf};

/// Reads one polynomial. Variable k is the one named `variables[k]`.
///
/// ```
/// let square = soscert::io::sos::polynomial("(x + y)^2", &["x", "y"])?;
/// assert_eq!(square.text(&|k| ["a", "b"][k].into()), "a^2 + 2*a*b + b^2");
/// # Ok::<(), soscert::Error>(())
/// ```
pub fn polynomial(text: &str, variables: &[&str]) -> Result<Polynomial> {
    const NAME: &str = "the polynomial";
    let expression = parse_expression(NAME, text, variables)?;
    let cause = "this may have only polynomials, and no quotient, root or absolute value";
    Ok(lower_polynomials(variables.len(), &[expression])?
        .ok_or_else(|| Error::at(NAME, cause))?
        .remove(0))
}

/// Whether `source` has a statement that only a program with unknowns can have.
pub fn is_program(source: &Source) -> bool {
    let is_requirement = |statement: &str| {
        let mut words = statement.split([' ', '\t', ':']).filter(|word| !word.is_empty());
        words
            .next()
            .is_some_and(|word| ["unknown", "require"].contains(&word.to_lowercase().as_str()))
    };
    let has_requirement = |line: &str| {
        let is_sdpa_comment = line.starts_with(['"', '*']);
        !is_sdpa_comment
            && line.split('#').take(1).flat_map(|code| code.split(';')).any(is_requirement)
    };
    source.decode_text().is_ok_and(|text| text.lines().any(has_requirement))
}

/// Reads a program with unknowns.
pub fn read_program(source: &Source) -> Result<SosProgram> {
    SosProgram::lower(&parse_program(&source.name, &source.decode_text()?)?)
}

/// Reads the file at `path`, which is relative to the directory of the file named `importer`.
fn load_import(importer: &str, path: &str) -> Result<ImportedFile> {
    let path = Path::new(importer).parent().unwrap_or(Path::new("")).join(path);
    let source = Source::open(&path)?;
    let identity = path.canonicalize().map_err(|error| source.build_error(error))?;
    let text = source.decode_text()?;
    Ok(ImportedFile { name: source.name, identity: identity.display().to_string(), text })
}

/// Returns the files that the problem in `source` imports, as far as it can be read.
pub fn list_imports(source: &Source) -> Vec<PathBuf> {
    let paths = RefCell::new(Vec::new());
    let load = |importer: &str, path: &str| {
        load_import(importer, path)
            .inspect(|file| paths.borrow_mut().push(file.name.clone().into()))
    };
    // Whoever reads the problem reports its errors.
    let _ = source.decode_text().and_then(|text| parse_document(&source.name, &text, &load));
    paths.into_inner()
}

/// Reads a problem. Its imports are relative to the directory in the name of `source`.
pub fn read(source: &Source) -> Result<Problem> {
    Problem::lower(&parse_document(&source.name, &source.decode_text()?, &load_import)?)
}
