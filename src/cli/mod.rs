//! The command line. Each command is a file with its arguments and a `run`.

mod artifact;
mod choice;
mod complete;
mod export;
mod generate;
mod manual;
mod outcome;
mod paper;
mod prove;
mod reading;
mod runtime;
mod show;
mod signals;
mod solve;
mod sweep;
mod verify;

use crate::{Control, Result, Verdict};
use clap::{Parser, Subcommand};
use outcome::Outcome;
use reading::Reading;
use runtime::{Runtime, Session, check_extension};
use std::ffi::OsString;
use std::process::ExitCode;

/// Exact tensor completion, polynomial inequalities and semidefinite programs, with certificates
/// checked in exact arithmetic.
#[derive(Parser)]
#[command(name = "soscert", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    runtime: Runtime,
}

const EXIT_CODES: &str = "Exit codes: 0 certified or proved; 1 refuted, rejected, or --require not met; \
                          2 bad usage or input; 3 undecided, or a limit was reached.";

#[derive(Subcommand)]
enum Command {
    Complete(Box<complete::Complete>),
    Prove(prove::Prove),
    Solve(solve::Solve),
    Verify(verify::Verify),
    Show(show::Show),
    Export(export::Export),
    Generate(generate::Generate),
    Golf(paper::Golf),
    Judge(paper::Judge),
    Conditions(paper::Conditions),
    Sweep(sweep::Sweep),
    Record(artifact::Record),
    Reproduce(artifact::Reproduce),
    Print(manual::Manual),
}

impl Command {
    /// `program` is the command line that starts this program again.
    fn run(self, program: &[OsString], session: &Session) -> Result<Outcome> {
        match self {
            Self::Complete(command) => command.run(session),
            Self::Prove(command) => command.run(session),
            Self::Solve(command) => command.run(session),
            Self::Verify(command) => command.run(session),
            Self::Export(command) => command.run(session),
            Self::Generate(command) => command.run(session),
            Self::Show(command) => command.run(session),
            Self::Golf(command) => command.run(session),
            Self::Judge(command) => command.run(session),
            Self::Conditions(command) => command.run(session),
            Self::Sweep(command) => command.run(session),
            Self::Record(command) => command.run(session),
            Self::Reproduce(command) => command.run(program, session),
            Self::Print(_) => unreachable!("`print` has no outcome, and is never recorded"),
        }
    }

    /// Requires `verdict` to be about the problem that this command reads. Returns whether it reads
    /// one.
    fn compare_with_problem(&self, verdict: &Verdict, control: &Control) -> Result<bool> {
        let (path, reading) = match self {
            Self::Complete(command) => (Some(&command.data), Some(&command.read)),
            Self::Prove(command) => (Some(&command.problem), None),
            Self::Solve(command) => (Some(&command.problem), None),
            Self::Verify(command) => (command.problem.as_ref(), Some(&command.read)),
            Self::Show(command) => (command.problem.as_ref(), Some(&command.read)),
            Self::Export(command) => (command.find_problem(), Some(&command.read)),
            Self::Golf(command) => return command.known.compare(verdict, false, control),
            Self::Judge(command) => return command.known.compare(verdict, command.unfold, control),
            _ => (None, None),
        };
        let Some(path) = path else { return Ok(false) };
        let options = reading.map_or_default(Reading::to_read_options);
        crate::io::compare(verdict, &prove::open_problem(path)?, &options).map(|_| true)
    }
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let program = std::env::current_exe().map_or("soscert".into(), Into::into);
    run(vec![program], std::env::args_os().skip(1)).into()
}

/// Runs the command with these arguments, once in a process, and returns its exit code.
///
/// `program` is the command line that starts this program again, which `reproduce` needs.
pub fn run(program: Vec<OsString>, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, runtime } =
        match Arguments::try_parse_from(["soscert".into()].into_iter().chain(arguments)) {
            Ok(arguments) => arguments,
            Err(usage) => return usage.print().map_or(2, |()| usage.exit_code() as u8),
        };
    crate::solve::silence_solver_panics();
    let recorded =
        if let Command::Record(record) = &command { record.parse_runtime() } else { None };
    let session = recorded.into_iter().fold(runtime, Runtime::merge).start_session();
    match command {
        Command::Print(command) => command.run().map_or_else(
            |error| session.report_outcome(Err(error)),
            |bytes| session.print_bytes(&bytes, 0),
        ),
        command => session.report_outcome(command.run(&program, &session)),
    }
}
