//! The `soscert` command.

#![forbid(unsafe_code)]

use soscert_lapack as _;

fn main() -> std::process::ExitCode {
    soscert::cli::main()
}
