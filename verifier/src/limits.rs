//! Limits on size and work (SPEC section 8). Each is tested before the memory or time is spent.

use crate::{Checked, Failure};
use std::cell::Cell;

/// The limits on the resources that checking a certificate may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Every limit is its default times this.
    pub factor: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { factor: 1 }
    }
}

impl Limits {
    /// The maximum compression ratio that counts towards the step limit. Up to it, gzip compression
    /// changes no limit.
    pub const MAX_COMPRESSION_RATIO: usize = 8;

    /// The maximum size of the JSON, in bytes.
    pub fn max_bytes(self) -> usize {
        self.factor.saturating_mul(1 << 28)
    }

    /// The maximum decompressed size, in bytes, of a gzip file of `packed` bytes.
    pub fn max_decompressed_bytes(self, packed: usize) -> usize {
        packed.saturating_mul(64).max(1 << 23).saturating_mul(self.factor).min(self.max_bytes())
    }

    /// The maximum side of a matrix that is tested for definiteness.
    pub fn max_side(self) -> usize {
        self.factor.saturating_mul(1 << 14)
    }

    /// The maximum number of steps of a test by probes.
    pub fn max_probe_steps(self) -> usize {
        self.factor.saturating_mul(1 << 12)
    }

    /// The maximum count of numbers or terms in one object that the checker derives.
    pub fn max_cells(self) -> usize {
        self.factor.saturating_mul(1 << 23)
    }

    /// The maximum number of steps, each about a nanosecond, for a certificate of `bytes` bytes.
    pub fn max_steps(self, bytes: usize) -> usize {
        const BILLION: usize = 1_000_000_000;
        let allowance = bytes.saturating_mul(500_000).saturating_add(BILLION);
        allowance.min(BILLION.saturating_mul(300)).saturating_mul(self.factor)
    }
}

/// A caller's way to end a check early, as at a deadline. It can only make the checker decline.
pub trait Monitor: std::fmt::Debug + Send + Sync {
    /// Whether to continue with work of about this many `steps`. During long work it is also polled
    /// with 0.
    fn allows(&self, steps: usize) -> bool;
}

/// The work that is left under some limits.
#[derive(Debug)]
pub struct Budget {
    limits: Limits,
    max_steps: usize,
    used_steps: Cell<usize>,
    allocated_words: Cell<usize>,
    /// Whether probes may be drawn, and whether any have been.
    pub(crate) allows_probes: bool,
    pub(crate) has_probed: Cell<bool>,
    pub(crate) monitor: Option<Box<dyn Monitor>>,
}

pub(crate) fn check_limit(description: &str, actual: usize, limit: usize) -> Checked {
    if actual > limit {
        return Err(Failure::Declined(format!("{description} is past the limit of {limit}")));
    }
    Ok(())
}

fn saturating_product(factors: &[usize]) -> usize {
    factors.iter().fold(1, |product, factor| factor.saturating_mul(product))
}

impl Budget {
    /// The budget of a certificate that has this many bytes.
    pub fn new(limits: Limits, bytes: usize) -> Self {
        Self {
            limits,
            max_steps: limits.max_steps(bytes),
            used_steps: Cell::new(0),
            allocated_words: Cell::new(0),
            allows_probes: true,
            has_probed: Cell::new(false),
            monitor: None,
        }
    }

    /// Records that the verdict will rest on random numbers, or declines.
    pub(crate) fn use_randomness(&self) -> Checked {
        self.has_probed.set(true);
        let failure = || Failure::Unprobed("only a deterministic check was asked for".into());
        self.allows_probes.then_some(()).ok_or_else(failure)
    }

    pub(crate) fn check_probe_steps(&self, steps: usize) -> Checked {
        check_limit(
            &format!("the number of steps of probes, {steps},"),
            steps,
            self.limits.max_probe_steps(),
        )
    }

    pub(crate) fn get_used_steps(&self) -> usize {
        self.used_steps.get()
    }

    /// Charges as many steps as the product of `factors`.
    pub(crate) fn charge_steps(&self, factors: &[usize]) -> Checked {
        self.used_steps.set(self.used_steps.get().saturating_add(saturating_product(factors)));
        check_limit("the number of steps", self.used_steps.get(), self.max_steps)?;
        self.poll_monitor(saturating_product(factors))
    }

    /// Declines if the monitor does not allow this many `steps`.
    pub(crate) fn poll_monitor(&self, steps: usize) -> Checked {
        let is_allowed = self.monitor.as_ref().is_none_or(|monitor| monitor.allows(steps));
        is_allowed
            .then_some(())
            .ok_or_else(|| Failure::Declined("the check was stopped by its caller".into()))
    }

    /// Records `words` of memory that polynomial arithmetic has allocated. Most results are kept
    /// until their identity is summed.
    pub(crate) fn charge_memory(&self, words: usize) -> Checked {
        self.allocated_words.set(self.allocated_words.get().saturating_add(words));
        check_limit(
            "the number of words written",
            self.allocated_words.get(),
            self.limits.max_cells().saturating_mul(8),
        )
    }

    /// Declines if the product of `factors`, the cell count of the object that `description` names,
    /// exceeds the limit.
    pub(crate) fn check_cell_count(&self, description: &str, factors: &[usize]) -> Checked {
        let cells = saturating_product(factors);
        check_limit(&format!("the size of {description}, {cells},"), cells, self.limits.max_cells())
    }

    pub(crate) fn check_side(&self, side: usize) -> Checked {
        check_limit(&format!("the side of a matrix, {side},"), side, self.limits.max_side())
    }
}
