//! Upper bounds on nonnegative numbers of any size.

use crate::exact::{Rational, whole};
use crate::interval::{PRECISION_BITS, Sum};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use std::ops::{Add, Mul};

const MANTISSA_BITS: u32 = 32;
/// The number of levels of a radius between two powers of two.
pub const LEVELS_PER_OCTAVE: i64 = 32;

/// The number `mantissa · 2^exponent`. Every operation rounds up, and gives zero only for zero.
///
/// A mantissa that is not zero has exactly 32 bits, so the derived order is that of the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Magnitude {
    exponent: i64,
    mantissa: u64,
}

impl Magnitude {
    /// Exactly zero.
    pub const ZERO: Self = Self { exponent: i64::MIN, mantissa: 0 };
    /// Exactly one.
    pub const ONE: Self = Self { exponent: -31, mantissa: 1 << 31 };

    /// Bounds `integer · 2^exponent`.
    fn new(integer: u128, exponent: i64) -> Self {
        let Some(top_bit) = integer.checked_ilog2() else { return Self::ZERO };
        let shift = i64::from(top_bit + 1) - i64::from(MANTISSA_BITS);
        let scaled = match shift {
            ..=0 => integer << -shift,
            _ => ((integer - 1) >> shift) + 1,
        };
        match u32::try_from(scaled) {
            Ok(mantissa) => Self { exponent: exponent + shift, mantissa: mantissa.into() },
            // Rounding up has carried into a 33rd bit.
            Err(_) => Self::new(scaled, exponent + shift),
        }
    }

    /// Returns exactly the radius that has this `level`.
    pub(super) fn from_level(level: i64) -> Self {
        let mantissa = LEVELS_PER_OCTAVE + level.rem_euclid(LEVELS_PER_OCTAVE);
        Self::new(mantissa.unsigned_abs().into(), level.div_euclid(LEVELS_PER_OCTAVE))
    }

    /// Bounds `|numerator| / denominator`, for a positive `denominator`.
    pub(super) fn from_quotient(numerator: &BigInt, denominator: &BigInt) -> Self {
        // The leading 64 bits of each number: rounded up for the numerator, and down for the other.
        let split = |value: &BigInt| {
            let shift = value.bits().saturating_sub(64);
            ((value.abs() >> shift).to_u128().unwrap_or_default(), shift.cast_signed())
        };
        let ((top, top_shift), (bottom, bottom_shift)) = (split(numerator), split(denominator));
        let top = top + u128::from(top_shift > 0);
        let padding = top.leading_zeros().min(127);
        Self::new((top << padding).div_ceil(bottom), top_shift - bottom_shift - i64::from(padding))
    }

    /// Bounds the square root.
    pub(super) fn sqrt(self) -> Self {
        if self == Self::ZERO {
            return self;
        }
        let square = u128::from(self.mantissa) << (32 + self.exponent.rem_euclid(2));
        Self::new(square.isqrt() + 1, self.exponent.div_euclid(2) - 16)
    }

    /// Returns the mantissa and the exponent of 2.
    pub fn to_parts(self) -> (u64, i64) {
        (self.mantissa, if self == Self::ZERO { 0 } else { self.exponent })
    }

    /// Returns the exact value.
    pub fn to_rational(self) -> Rational {
        let (mantissa, exponent) = self.to_parts();
        let power = whole(BigInt::from(1) << exponent.unsigned_abs());
        if exponent < 0 { whole(mantissa) / power } else { whole(mantissa) * power }
    }
}

impl Sum {
    /// Bounds the absolute value, unless the sum is unknown.
    pub(super) fn bound_magnitude(self) -> Option<Magnitude> {
        Some(Magnitude::new(self.bound_abs()?, -2 * i64::from(PRECISION_BITS)))
    }
}

impl Add for Magnitude {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let (smaller, larger) = (self.min(other), self.max(other));
        if smaller == Self::ZERO {
            return larger;
        }
        // Raising the exponent of a negligible addend only increases it.
        let shift = (larger.exponent - smaller.exponent).min(64);
        let sum = (u128::from(larger.mantissa) << shift) + u128::from(smaller.mantissa);
        Self::new(sum, larger.exponent - shift)
    }
}

impl Mul for Magnitude {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        if self.min(other) == Self::ZERO {
            return Self::ZERO;
        }
        Self::new((self.mantissa * other.mantissa).into(), self.exponent + other.exponent)
    }
}

impl std::iter::Sum for Magnitude {
    fn sum<I: Iterator<Item = Self>>(addends: I) -> Self {
        addends.fold(Self::ZERO, Self::add)
    }
}

#[cfg(test)]
#[path = "../../tests/unit/magnitude.rs"]
mod tests;
