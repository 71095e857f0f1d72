//! Exact integers and rationals: common denominators, square roots and decimals.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// An exact rational number.
pub type Rational = num_rational::BigRational;

/// The direction in which a result may err.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// The result is at most the true value.
    Down,
    /// The result is at least the true value.
    Up,
}

/// Whether two rationals in lowest terms are equal. Unlike `==`, this does not recurse on their
/// continued fractions.
pub fn is_identical(a: &Rational, b: &Rational) -> bool {
    a.numer() == b.numer() && a.denom() == b.denom()
}

/// An integer as a rational.
pub fn whole(value: impl Into<BigInt>) -> Rational {
    Rational::from_integer(value.into())
}

/// Whether a ≤ b. The comparison operators recurse along a continued fraction, so two long numbers
/// could overflow the stack.
pub fn is_at_most(a: &Rational, b: &Rational) -> bool {
    a.numer() * b.denom() <= b.numer() * a.denom()
}

/// The greatest common divisor. Dividing first matters: the binary algorithm is slow on numbers of
/// unequal length.
pub fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    let (long, short) = if a.bits() < b.bits() { (b, a) } else { (a, b) };
    if short.is_zero() {
        return long.abs();
    }
    if let (Ok(long), Ok(short)) =
        (u64::try_from(long.magnitude()), u64::try_from(short.magnitude()))
    {
        return long.gcd(&short).into();
    }
    let remainder = long % short;
    if remainder.is_zero() { short.abs() } else { (short % &remainder).gcd(&remainder) }
}

/// A fraction with a nonzero denominator, in lowest terms. This is faster than `Rational::new` when
/// one part is short.
pub fn reduce_fraction(numerator: BigInt, denominator: BigInt) -> Rational {
    let common = gcd(&numerator, &denominator) * denominator.signum();
    Rational::new_raw(numerator / &common, denominator / common)
}

/// The least common multiple of positive integers.
pub fn lcm<'a>(values: impl IntoIterator<Item = &'a BigInt>) -> BigInt {
    values
        .into_iter()
        .fold(BigInt::one(), |multiple, value| value / gcd(&multiple, value) * multiple)
}

/// Numerators over the least common denominator, and that denominator.
pub fn over_common_denominator(values: &[Rational]) -> (Vec<BigInt>, BigInt) {
    let denominator = lcm(values.iter().map(Rational::denom));
    (values.iter().map(|value| &denominator / value.denom() * value.numer()).collect(), denominator)
}

/// The inner product of two vectors of one length.
pub fn dot(left: &[BigInt], right: &[BigInt]) -> BigInt {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The number of 64-bit words that an integer fills, which is at least one.
pub fn count_words(value: &BigInt) -> usize {
    value.iter_u64_digits().len().max(1)
}

/// The square root of `max(value, 0)` to 64 bits, and exactly where it is rational.
pub fn sqrt_bound(value: &Rational, round: Round) -> Rational {
    let square: BigInt = (value.numer() * value.denom()).max(BigInt::zero()) << 128;
    let floor = square.sqrt();
    let rounds_up = round == Round::Up && &floor * &floor != square;
    Rational::new(floor + u8::from(rounds_up), value.denom() << 64)
}

/// Rounds `value` to `digits` significant decimal digits: the result is `mantissa · 10^exponent`.
fn round_to_mantissa(value: &Rational, digits: u32, round: Round) -> (BigInt, i32) {
    if value.is_zero() {
        return (BigInt::zero(), 0);
    }
    // log₁₀ 2 is about 0.30103. The estimate is too low, and rounding again in the same direction
    // loses nothing.
    let bits = i128::from(value.numer().bits()) - i128::from(value.denom().bits());
    let estimate = i32::try_from(bits * 30_103 / 100_000 - 3).unwrap_or(0);
    let mut exponent = estimate.saturating_sub_unsigned(digits);
    let divide = |numerator: &BigInt, denominator: &BigInt| {
        if round == Round::Up {
            numerator.div_ceil(denominator)
        } else {
            numerator.div_floor(denominator)
        }
    };
    let [numerator_scale, denominator_scale] =
        [-exponent, exponent].map(|power| BigInt::from(10).pow(power.max(0).unsigned_abs()));
    let mut mantissa =
        divide(&(value.numer() * numerator_scale), &(value.denom() * denominator_scale));
    while mantissa.abs() >= BigInt::from(10).pow(digits) {
        (mantissa, exponent) = (divide(&mantissa, &BigInt::from(10)), exponent + 1);
    }
    (mantissa, exponent)
}

/// Rounds `value` in the direction `round` to `digits` significant decimal digits.
pub fn round_to_digits(value: &Rational, digits: u32, round: Round) -> Rational {
    let (mantissa, exponent) = round_to_mantissa(value, digits, round);
    whole(mantissa) * whole(10).pow(exponent)
}

/// A decimal numeral with at most this many significant digits, which is also a JSON number.
pub fn format_decimal(value: &Rational, digits: u32, round: Round) -> String {
    let (mantissa, exponent) = round_to_mantissa(value, digits, round);
    let sign = if mantissa.is_negative() { "-" } else { "" };
    let text = mantissa.magnitude().to_string();
    let point = exponent.saturating_add(i32::try_from(text.len()).unwrap_or(0));
    let (padded, split, suffix) = match usize::try_from(point) {
        Ok(split @ 1..=15) => (format!("{text:0<split$}"), split, String::new()),
        _ if (-3..=0).contains(&point) => {
            ((point..=0).map(|_| '0').chain(text.chars()).collect(), 1, String::new())
        }
        _ => (text, 1, format!("e{}", point - 1)),
    };
    let (head, tail) = padded.split_at(split);
    let tail = tail.trim_end_matches('0');
    format!("{sign}{head}{}{tail}{suffix}", if tail.is_empty() { "" } else { "." })
}

/// Formats `value` with six significant digits, rounded up, for a message.
pub fn format_six_digits(value: &Rational) -> String {
    format_decimal(value, 6, Round::Up)
}

/// Formats `value` as a fraction, with a decimal beside it if its size is hard to read off.
pub fn format_with_decimal(value: &Rational) -> String {
    /// A denominator of up to this many bits has at most three digits.
    const SHORT_BITS: u64 = 9;
    if value.denom().bits() <= SHORT_BITS {
        return value.to_string();
    }
    format!("{value} (about {})", format_decimal(value, 9, Round::Down))
}
