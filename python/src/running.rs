//! Running the library on a worker thread, so that Python keeps running, receives progress and can
//! interrupt.

use crate::errors::{InternalError, LimitError, map_input_error, to_exception};
use pyo3::prelude::*;
use soscert::{Control, Limits, Progress};
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The interval between signal checks and between calls of the progress callback.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The stack size of a main thread, for which the recursion depths of the searches are chosen.
const STACK_SIZE: usize = 8 << 20;

/// Builds a thread pool for one call. A forked process lacks the threads of a global pool, and
/// would deadlock on it.
fn build_pool() -> PyResult<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build();
    pool.map_err(|error| LimitError::new_err(format!("no thread can be started: {error}")))
}

/// Runs a short `job` with the GIL released.
pub fn run_detached<T: Send>(py: Python, job: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = build_pool()?;
    Ok(py.detach(|| pool.install(job)))
}

/// The options that every call accepts.
#[pyclass(frozen, module = "soscert._native")]
pub struct Settings {
    seed: u64,
    /// When the call began.
    start: Instant,
    time_limit: Option<Duration>,
    pub limits: Limits,
    /// A callback that receives the stage's name, its completed step count and its maximum step
    /// count.
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(
        seed: u64,
        time_limit: Option<f64>,
        limit_factor: NonZeroUsize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let time_limit = time_limit.map(Duration::try_from_secs_f64).transpose();
        let time_limit =
            map_input_error(time_limit.map_err(|_| "time_limit must be a number of seconds"))?;
        Ok(Self {
            seed,
            start: Instant::now(),
            time_limit,
            limits: Limits { factor: limit_factor.get() },
            progress,
        })
    }
}

impl Settings {
    /// Runs `job` on a worker thread. On an interrupt or a timeout it is cancelled and not joined.
    /// A panic ends only that thread.
    pub fn run_interruptible<T: Send + 'static>(
        &self,
        py: Python,
        job: impl FnOnce(&Control) -> soscert::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let stage = Arc::new(Mutex::new((String::new(), 0, 0)));
        let shared_stage = stage.clone();
        let listener = move |progress: Progress| {
            let mut stage = shared_stage.lock().unwrap_or_else(PoisonError::into_inner);
            match progress {
                Progress::Stage(name, steps) => *stage = (name.into(), 0, steps),
                Progress::Step => stage.1 += 1,
            }
        };
        let control = Control {
            seed: self.seed,
            limits: self.limits,
            progress: Some(Arc::new(listener)),
            deadline: self.time_limit.and_then(|limit| self.start.checked_add(limit)),
            ..Control::default()
        };
        let cancel = control.cancel.clone();
        let (sender, mut receiver) = channel();
        let pool = build_pool()?;
        std::thread::Builder::new()
            .spawn(move || _ = sender.send(pool.install(|| job(&control))))?;
        loop {
            let receiver_ref = &mut receiver;
            match py.detach(move || receiver_ref.recv_timeout(POLL_INTERVAL)) {
                Ok(result) => return result.map_err(to_exception),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(InternalError::new_err(
                        "the work ended in a panic; this is a bug in soscert",
                    ));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.time_limit.is_some_and(|limit| {
                self.start.elapsed() + POLL_INTERVAL >= Control::extend_time_limit(limit)
            }) {
                cancel.store(true, Ordering::Relaxed);
                return Err(to_exception(Control::build_timeout_error()));
            }
            let current_stage = stage.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let report = || {
                self.progress.as_ref().map(|progress| progress.call1(py, current_stage)).transpose()
            };
            py.check_signals()
                .and_then(|()| report())
                .inspect_err(|_| cancel.store(true, Ordering::Relaxed))?;
        }
    }
}
