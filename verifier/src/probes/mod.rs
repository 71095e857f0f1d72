//! Positive definiteness by random probes (SPEC section 3), for matrices that are too large to
//! factor.
//!
//! A Chebyshev recurrence keeps a random vector small only if the matrix has no eigenvalue at or
//! below zero. The arithmetic is in integers, and the probability of a wrong `true` is bounded
//! before any probe is sampled.

mod operator;
mod partial_transpose;
mod sparse;
#[cfg(test)]
#[path = "../../tests/unit/probes.rs"]
mod tests;

pub use operator::Operator;
pub(crate) use partial_transpose::PartialTranspose;
pub(crate) use sparse::Sparse;

use crate::exact::{Rational, Round, is_at_most, sqrt_bound, whole};
use crate::format::{Number, Probes};
use crate::{Budget, Checked, Failure};
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive};
use rayon::prelude::*;

/// A false claim passes with probability at most 2 to the power `-SECURITY_BITS`.
pub const SECURITY_BITS: usize = 128;
/// The entries of a probe lie in [−2ᵇ, 2ᵇ) for this b, which leaves headroom in a 32-bit integer.
pub const BITS: u32 = 27;
/// The number of fractional bits of an operator's images.
pub const FRACTION: u32 = 16;
/// The number of probes, which fill one vector register.
const PROBE_COUNT: usize = 16;
/// The number of fractional bits of α and β.
const COEFFICIENT_BITS: u32 = 32;

/// One entry of each probe.
type Lane = [i32; PROBE_COUNT];

fn inverse_power_of_two(fraction_bits: u32) -> Rational {
    Rational::new(BigInt::one(), BigInt::one() << fraction_bits)
}

/// The matrix M = αI − βP̃, where the operator stands for A = shift·I + P and applies P̃.
struct Recurrence<'a> {
    operator: &'a Operator,
    alpha: i64,
    beta: i64,
    steps: usize,
}

impl<'a> Recurrence<'a> {
    fn new(
        operator: &'a Operator,
        Probes { low: Number(low), high: Number(high), steps }: &Probes,
    ) -> Option<Self> {
        let to_fixed_point = |value: Rational| {
            (value / (high - low) / inverse_power_of_two(COEFFICIENT_BITS)).to_integer().to_i64()
        };
        let alpha = to_fixed_point(high + low - whole(2) * &operator.shift)?;
        Some(Self { operator, alpha, beta: to_fixed_point(whole(2))?, steps: *steps })
    }

    /// R / 2ᵇ, which is above √N.
    fn norm_bound(&self) -> usize {
        self.operator.side().isqrt() + 1
    }

    /// An integer that is at most T_d(μ), for μ ≥ 1 in units of 2⁻³².
    fn compute_growth_bound(&self, mu: &BigInt) -> BigInt {
        let (mut previous, mut current, mut fraction_bits) =
            (BigInt::one(), mu.clone(), u64::from(COEFFICIENT_BITS));
        for _ in 1..self.steps {
            let next = &current * mu * 2 - (previous << (2 * COEFFICIENT_BITS));
            (previous, current, fraction_bits) =
                (current, next, fraction_bits + u64::from(COEFFICIENT_BITS));
        }
        current >> fraction_bits
    }

    /// Whether the bound p on the false-acceptance probability of one probe is small enough for
    /// [`SECURITY_BITS`].
    fn is_decisive(&self) -> bool {
        let Operator { shift, deviation, rounding, .. } = self.operator;
        let beta = whole(self.beta) * inverse_power_of_two(COEFFICIENT_BITS);
        let mu = (whole(self.alpha) + whole(self.beta) * (shift - deviation)).floor().to_integer();
        let excess = whole(mu.clone()) * inverse_power_of_two(COEFFICIENT_BITS) - whole(1);
        if !excess.is_positive() {
            return false;
        }
        let norm_bound = whole(self.norm_bound());
        let delta = whole(2) * beta * rounding + &norm_bound;
        let window = &norm_bound / whole(self.compute_growth_bound(&mu))
            + (delta / excess + &norm_bound / whole(2)) * inverse_power_of_two(BITS);
        is_at_most(
            &(sqrt_bound(&whole(2), Round::Up)
                * window
                * whole(1 << SECURITY_BITS.div_ceil(PROBE_COUNT))),
            &whole(1),
        )
    }

    /// Replaces `previous` by `factor`·M·`current` − `previous`. No product here reaches 2¹²².
    fn apply_step(&self, factor: i128, current: &[Lane], previous: &mut [Lane]) -> Option<()> {
        let (alpha, beta) = (i128::from(self.alpha) << FRACTION, i128::from(self.beta));
        let image = self.operator.apply(current)?;
        previous.par_iter_mut().zip(current).zip(image).try_for_each(
            |((previous, current), image)| {
                for ((previous, &current), image) in previous.iter_mut().zip(current).zip(image) {
                    let product =
                        alpha.wrapping_mul(current.into()) - beta.wrapping_mul(image.into());
                    let rounded = product.wrapping_mul(factor) >> (COEFFICIENT_BITS + FRACTION);
                    *previous = i32::try_from(rounded - i128::from(*previous)).ok()?;
                }
                Some(())
            },
        )
    }

    /// Whether nothing overflows, and each probe ends with a norm of at most R.
    fn run_probes(&self, mut current: Vec<Lane>, budget: &Budget) -> Checked<bool> {
        let mut previous = vec![[0; PROBE_COUNT]; current.len()];
        for step in 0..self.steps {
            budget.poll_monitor(0)?;
            if self.apply_step(if step == 0 { 1 } else { 2 }, &current, &mut previous).is_none() {
                return Ok(false);
            }
            std::mem::swap(&mut previous, &mut current);
        }
        let add = |sums: [i128; PROBE_COUNT], lane: &Lane| {
            std::array::from_fn(|k| sums[k] + i128::from(i64::from(lane[k]).pow(2)))
        };
        let bound = (BigInt::from(self.norm_bound()) << BITS).pow(2);
        Ok(current
            .iter()
            .fold([0; PROBE_COUNT], add)
            .into_iter()
            .all(|square| BigInt::from(square) <= bound))
    }
}

/// Samples new probes of length `side` from the operating system's random source.
fn sample_probes(side: usize) -> Checked<Vec<Lane>> {
    let mut bytes = vec![[0; 4]; side * PROBE_COUNT];
    getrandom::fill(bytes.as_flattened_mut()).map_err(|error| {
        Failure::Unprobed(format!("the system gives no random numbers: {error}"))
    })?;
    let lane = |bytes: &[[u8; 4]]| {
        std::array::from_fn(|k| i32::from_le_bytes(bytes[k]) >> (i32::BITS - 1 - BITS))
    };
    Ok(bytes.chunks(PROBE_COUNT).map(lane).collect())
}

/// Shows that the matrix of an operator is positive definite, unless an event of probability 2⁻¹²⁸
/// has happened.
///
/// `build` gives no operator if its numbers are too large for machine integers.
pub(crate) fn is_definite(
    probes: &Probes,
    build: impl FnOnce() -> Checked<Option<Operator>>,
    budget: &Budget,
) -> Checked<bool> {
    let Probes { low: Number(low), high: Number(high), steps } = probes;
    require!(
        "S3",
        low.is_positive() && !is_at_most(high, low),
        "probes need 0 < low < high, found {low} and {high}"
    );
    require!("S3", *steps > 0, "probes need at least one step");
    budget.use_randomness()?;
    let Some(operator) = build()? else { return Ok(false) };
    budget.charge(operator.estimate_work(*steps))?;
    match Recurrence::new(&operator, probes).filter(Recurrence::is_decisive) {
        Some(recurrence) => recurrence.run_probes(sample_probes(operator.side())?, budget),
        None => Ok(false),
    }
}
