//! `soscert-verify`: the checker alone.

#![forbid(unsafe_code)]

use soscert_verifier::{Failure, Limits, read, verify, verify_deterministically};
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: soscert-verify CERT [--limit-factor N] [--deterministic]

Checks a soscert certificate (.json or .json.gz) in exact arithmetic and prints what it proves.
With --deterministic, a proof that rests on random probes is declined.
Exit code: 0 the claim holds, 1 rejected, 2 bad usage or unreadable file, 3 declined.";

fn run(arguments: &[OsString]) -> Result<String, (u8, String)> {
    let (deterministic_flags, arguments): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|&flag| flag == "--deterministic");
    let (path, factor) = match arguments[..] {
        [flag] if flag == "--help" || flag == "-h" => return Ok(USAGE.into()),
        [flag] if flag == "--version" => {
            return Ok(format!("soscert-verify {}", env!("CARGO_PKG_VERSION")));
        }
        [path] => (path, Some(1)),
        [path, flag, factor] | [flag, factor, path] if flag == "--limit-factor" => {
            (path, factor.to_str().and_then(|factor| factor.parse().ok()))
        }
        _ => return Err((2, USAGE.into())),
    };
    let limits = Limits { factor: factor.filter(|&factor| factor > 0).ok_or((2, USAGE.into()))? };
    let path = Path::new(path);
    let bytes =
        read(path, limits).map_err(|error| (2, format!("error: {}: {error}", path.display())))?;
    let verify = if deterministic_flags.is_empty() { verify } else { verify_deterministically };
    let verdict = verify(&bytes, limits).map_err(|failure| match failure {
        Failure::Rejected { .. } => (1, failure.to_string()),
        Failure::Unprobed(_) => (3, failure.to_string()),
        Failure::Declined(_) => {
            (3, format!("{failure}; --limit-factor N raises every limit N times"))
        }
    })?;
    Ok(format!("{verdict}\n  certificate  {}, verified in exact arithmetic", path.display()))
}

fn main() -> ExitCode {
    let print = |text| {
        writeln!(std::io::stdout(), "{text}")
            .map_err(|error| (2, format!("error: standard output: {error}")))
    };
    match run(&std::env::args_os().skip(1).collect::<Vec<_>>()).and_then(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err((code, text)) => {
            let _ = writeln!(std::io::stderr(), "{text}");
            ExitCode::from(code)
        }
    }
}
