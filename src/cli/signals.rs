//! The signals that ask a process to end.

/// Calls `handler` with the exit code of the first such signal. A signal that was ignored at
/// startup, as under `nohup`, stays ignored.
#[cfg(unix)]
pub fn on_termination(handler: impl FnOnce(u8) + Send + 'static) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Without /proc, as on macOS, SIGHUP keeps its disposition, since `nohup` may have set it.
    let ignored = ignored.unwrap_or(1 << (SIGHUP - 1));
    let handled =
        [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(handled) {
        std::thread::spawn(move || {
            signals.forever().next().map(|signal| handler(128 + signal as u8))
        });
    }
}

#[cfg(not(unix))]
pub fn on_termination(_handler: impl FnOnce(u8) + Send + 'static) {}
