//! The options of `export --to coq` and `--to lean`: the theorems' names, and the shared checker.

use crate::export::{
    Assistant, DEFAULT_NAME, check_module_name, check_theorem_name, escape_theorem_name,
    generate_checker,
};
use crate::io::Outputs;
use crate::{Error, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct TheoremOptions {
    /// For coq and lean, the theorem's name; repeat it for each input [default: main, or with
    /// several inputs the stem of each file]
    #[arg(long = "name", value_name = "NAME")]
    names: Vec<String>,
    /// For coq and lean, import the checker from this file, which is written unless it exists
    #[arg(long, value_name = "OUT")]
    checker: Option<PathBuf>,
    /// The module name by which the checker is imported [default: the stem of --checker]
    #[arg(long, value_name = "MODULE", requires = "checker")]
    checker_module: Option<String>,
}

/// The file of the checker that an export imports.
pub struct SharedChecker {
    pub path: PathBuf,
    pub module: String,
    /// Whether the file already holds the checker.
    pub is_reused: bool,
    text: String,
}

/// Returns the name of the theorem about `input`, after the stem of its file.
fn derive_name(assistant: Assistant, input: &Path) -> Result<String> {
    let is_gzip = input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let path = if is_gzip { input.with_extension("") } else { input.into() };
    let stem = path.file_stem().filter(|_| input.exists()).ok_or_else(|| {
        Error::at(input.display(), "this is not a file, so its theorem needs a --name")
    })?;
    Ok(escape_theorem_name(assistant, &stem.to_string_lossy(), &[]))
}

impl TheoremOptions {
    /// Whether none of the options is given.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.checker.is_none()
    }

    /// Returns the name of the theorem about each of `inputs`.
    pub fn choose_names(&self, assistant: Assistant, inputs: &[PathBuf]) -> Result<Vec<String>> {
        let Some(unnamed_inputs) = inputs.get(self.names.len()..) else {
            return Err(Error::input(format!(
                "--name is given {} times, but the number of inputs is {}",
                self.names.len(),
                inputs.len()
            )));
        };
        if self.names.is_empty() && inputs.len() == 1 {
            return Ok(vec![DEFAULT_NAME.into()]);
        }
        self.names.iter().try_for_each(|name| check_theorem_name(assistant, name))?;
        let derived_names = unnamed_inputs.iter().map(|input| derive_name(assistant, input));
        let names: Vec<_> =
            self.names.iter().cloned().map(Ok).chain(derived_names).try_collect()?;
        if let Some(name) = names.iter().duplicates().next() {
            return Err(Error::input(format!(
                "two inputs have the name {name}; give each its own with --name"
            )));
        }
        Ok(names)
    }

    /// Returns the shared checker, if there is one. Its file must have the `extension`, and must
    /// either not exist or hold exactly that checker.
    pub fn plan_checker(
        &self,
        assistant: Assistant,
        extension: &str,
    ) -> Result<Option<SharedChecker>> {
        let Some(path) = self.checker.clone() else { return Ok(None) };
        let build_error = |cause: String| Error::at(path.display(), cause);
        if path.extension().is_none_or(|found| found != extension) {
            return Err(build_error(format!("the name of the checker must end in .{extension}")));
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let module = self.checker_module.clone().unwrap_or_else(|| stem.into());
        check_module_name(assistant, &module)?;
        let text = generate_checker(assistant);
        let is_reused = path.exists();
        if is_reused && !has_text(&path, &text).map_err(|error| build_error(error.to_string()))? {
            return Err(build_error(
                "this is not the checker of this version of soscert, and is not overwritten; \
                 choose another path, or remove it and export again every file that imports it"
                    .into(),
            ));
        }
        Ok(Some(SharedChecker { path, module, is_reused, text }))
    }
}

/// Whether `path` is a regular file with the lines of `text`, whatever its line endings are.
fn has_text(path: &Path, text: &str) -> std::io::Result<bool> {
    Ok(path.is_file() && String::from_utf8_lossy(&std::fs::read(path)?).lines().eq(text.lines()))
}

impl SharedChecker {
    /// Adds the file to `outputs`, unless it is reused. Returns a line that says which.
    pub fn write_file(&self, outputs: &mut Outputs) -> Result<String> {
        let Self { path, module, is_reused, text } = self;
        if !is_reused {
            outputs.write_bytes(path, text.as_bytes())?;
        }
        let status = if *is_reused { "reused" } else { "to compile first" };
        Ok(format!("{}: the checker, imported as {module}, {status}", path.display()))
    }
}
