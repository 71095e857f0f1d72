//! Artifacts: directories that hold certificates with their data, their commands and a checker.
//! docs/artifact.md defines the manifest.

mod checker;
mod files;
mod inputs;
mod invocation;
mod job;
mod list;
mod manifest;
mod record;
mod reproduce;
mod store;

pub use checker::build_checker;
pub use record::Record;
pub use reproduce::Reproduce;
