//! What all commands share: threads, limits, the progress bar, interruption, and printing the
//! outcome.

use super::choice::format_with_flags;
use super::{Outcome, signals};
use crate::io::{Outputs, require_extension};
use crate::report::Summary;
use crate::verifier::Failure;
use crate::{Certified, Control, Error, Limits, Listener, Progress, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Runtime {
    /// Print one JSON object in place of the verdict
    #[arg(long, global = true)]
    json: bool,
    /// Stop after this long: `complete` writes the best that it has, and other commands exit with 3
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The seed of every random choice
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Raise the limits on memory, size and work N times
    #[arg(long, global = true, default_value = "1", value_name = "N")]
    limit_factor: NonZeroUsize,
    /// Put this text in the certificate that is written, where nothing checks it
    #[arg(long, global = true, value_name = "TEXT")]
    pub note: Option<String>,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

/// One run of a command. It dereferences to the library's [`Control`].
#[derive(Clone)]
pub struct Session {
    control: Control,
    pub bar: ProgressBar,
    pub runtime: Runtime,
    /// Whether a file goes to standard output, so that the verdict must go to standard error.
    is_stdout_taken: Arc<AtomicBool>,
}

impl std::ops::Deref for Session {
    type Target = Control;
    fn deref(&self) -> &Control {
        &self.control
    }
}

fn build_progress_listener(bar: ProgressBar) -> Listener {
    Arc::new(move |progress| match progress {
        Progress::Step => bar.inc(1),
        Progress::Stage(name, steps) => {
            bar.set_position(0);
            bar.set_length(steps as u64);
            bar.set_message(name.to_string());
        }
    })
}

/// Returns the optional output `path`, unless its name says that it has another format than those
/// of `extensions`.
pub fn check_extension<'a>(
    path: &'a Option<PathBuf>,
    extensions: &[&str],
) -> Result<Option<&'a PathBuf>> {
    path.iter().try_for_each(|path| require_extension(path, extensions)).map(|()| path.as_ref())
}

/// Prints `text` on standard error. A write error is ignored, since it cannot be reported.
fn print_error(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Removes the temporary files and exits with the code from `report_exit`. No output is left partly
/// committed.
fn clean_up_and_exit(report_exit: impl FnOnce() -> u8) -> ! {
    let _lock = Outputs::remove_temporary_files();
    std::process::exit(report_exit().into())
}

impl Runtime {
    /// Returns these options, with those of `other` that are not the defaults in their stead.
    pub fn merge(self, other: Self) -> Self {
        Self {
            json: self.json || other.json,
            time_limit: other.time_limit.or(self.time_limit),
            threads: other.threads.or(self.threads),
            seed: if other.seed == 0 { self.seed } else { other.seed },
            limit_factor: self.limit_factor.max(other.limit_factor),
            note: other.note.or(self.note),
        }
    }

    /// Returns the arguments that give those of these options that can change an output.
    pub fn list_arguments(&self) -> Vec<String> {
        let values = [
            ("--seed", (self.seed > 0).then(|| self.seed.to_string())),
            ("--time-limit", self.time_limit.map(|limit| limit.as_secs_f64().to_string())),
            (
                "--limit-factor",
                (self.limit_factor.get() > 1).then(|| self.limit_factor.to_string()),
            ),
            ("--note", self.note.clone()),
        ];
        crate::certified::format_options(values, [])
    }

    pub fn start_session(self) -> Session {
        // This fails only if it has been done before.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build_global();
        let style = ProgressStyle::with_template("{spinner} {msg} {bar:24} {pos}/{len} {elapsed}");
        let bar =
            ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let control = Control {
            seed: self.seed,
            limits: Limits { factor: self.limit_factor.get() },
            progress: (!bar.is_hidden()).then(|| build_progress_listener(bar.clone())),
            ..self.time_limit.map_or_else(Control::default, Control::within)
        };
        let session = Session {
            control,
            bar: bar.clone(),
            runtime: self.clone(),
            is_stdout_taken: Arc::default(),
        };
        signals::on_termination(move |code| {
            clean_up_and_exit(|| {
                bar.finish_and_clear();
                print_error("interrupted");
                code
            })
        });
        if let Some(limit) = self.time_limit {
            let session = session.clone();
            std::thread::spawn(move || {
                // The searches and the checks watch the deadline themselves. This ends any phase
                // that does not.
                std::thread::sleep(Control::extend_time_limit(limit));
                clean_up_and_exit(|| session.report_outcome(Err(Control::build_timeout_error())))
            });
        }
        session
    }
}

impl Session {
    /// [`Outputs::plan`], which also keeps the verdict out of a file that goes to standard output.
    pub fn plan_outputs<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        outputs: impl IntoIterator<Item = &'a PathBuf> + Clone,
    ) -> Result<Outputs> {
        self.is_stdout_taken.store(
            outputs.clone().into_iter().any(|path| Outputs::is_stdout(path)),
            Ordering::Relaxed,
        );
        Outputs::plan(inputs, outputs)
    }

    /// Adds `certified` to `outputs` under `path`, if there is one, with the user's note.
    pub fn write_certificate(
        &self,
        outputs: &mut Outputs,
        path: Option<&PathBuf>,
        certified: &mut Certified,
    ) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        if let Some(note) = self.runtime.note.clone() {
            certified.update_description(self, |description| description.note = Some(note))?;
        }
        outputs.write_certificate(path, certified, self.limits)
    }

    fn print_result(&self, text: &dyn Display, code: u8) -> u8 {
        self.print_bytes(format!("{text}\n").as_bytes(), code)
    }

    /// Prints a result, and returns its exit code unless that fails.
    pub fn print_bytes(&self, bytes: &[u8], code: u8) -> u8 {
        self.bar.finish_and_clear();
        let written = match self.is_stdout_taken.load(Ordering::Relaxed) {
            true => std::io::stderr().write_all(bytes),
            false => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
        };
        // A reader such as `head` may close the pipe once it has what it needs.
        let written = written.or_else(|error| {
            if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
        });
        written
            .map_err(|error| print_error(format!("error: standard output: {error}")))
            .map_or(2, |()| code)
    }

    /// Prints how a command ended, and returns its exit code.
    pub fn report_outcome(&self, outcome: Result<Outcome>) -> u8 {
        self.bar.finish_and_clear();
        let (title, reason, code) = match outcome {
            Ok(Outcome { text, summary, error_message, code, .. }) => {
                error_message.into_iter().for_each(print_error);
                return self.print_result(if self.runtime.json { &summary } else { &text }, code);
            }
            Err(Error::Input(message)) => ("error: ", format_with_flags(&message), 2),
            Err(Error::Limit(message) | Error::Undecided(message)) => {
                ("UNDECIDED  ", format_with_flags(&message), 3)
            }
            Err(Error::Unverified(failure @ Failure::Rejected { .. })) => {
                ("", failure.to_string(), 1)
            }
            Err(Error::Unverified(failure @ Failure::Unprobed(_))) => ("", failure.to_string(), 3),
            Err(Error::Unverified(failure)) => {
                ("", format!("{failure}; --limit-factor N raises every limit N times"), 3)
            }
            Err(other @ (Error::Faulty(_) | Error::Cancelled)) => {
                ("UNDECIDED  ", other.to_string(), 3)
            }
        };
        print_error(format!("{title}{reason}"));
        if self.runtime.json {
            self.print_result(&Summary::no_claim().with("reason", Some(reason)), code)
        } else {
            code
        }
    }
}
