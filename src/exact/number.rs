//! Rounding single numbers and vectors.

use crate::model::{Rational, to_float, whole};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, One, Zero};
use soscert_algebra::exact::{gcd, over_common_denominator};
pub use soscert_algebra::exact::{reduce_fraction, round_to_digits};
use soscert_linalg::Real;
use soscert_verifier::format::Dyadic;

/// 2 to this power.
pub fn power_of_two(exponent: i64) -> Rational {
    let power = BigInt::one() << exponent.unsigned_abs();
    if exponent < 0 { Rational::new_raw(BigInt::one(), power) } else { whole(power) }
}

/// The binary logarithm of a nonzero number's absolute value, to within one.
pub fn approximate_log2(value: &Rational) -> i64 {
    value.numer().bits() as i64 - value.denom().bits() as i64
}

/// The exact value of a double, or 0 if it is not finite.
pub fn to_exact_rational(value: f64) -> Rational {
    if !value.is_finite() || value == 0.0 {
        return Rational::zero();
    }
    let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
    let zeros = mantissa.trailing_zeros();
    let odd = BigInt::from(mantissa >> zeros) * sign;
    let power = i64::from(exponent) + i64::from(zeros);
    let (numerator, denominator) = power_of_two(power).into_raw();
    Rational::new_raw(odd * numerator, denominator)
}

/// The integer nearest to `value · 2^bits`, to the precision of a double.
pub fn to_fixed_point(value: f64, bits: i64) -> BigInt {
    let float_bits = bits.min(900);
    BigInt::from_f64((value * (float_bits as f64).exp2()).round()).unwrap_or_default()
        << (bits - float_bits)
}

/// Returns doubles whose sum is `value`.
fn split_into_doubles<T: Real>(mut value: T) -> impl Iterator<Item = f64> {
    (0..T::SIGNIFICAND_BITS.div_ceil(f64::MANTISSA_DIGITS)).map(move |_| {
        let part = value.to_double();
        value -= T::from(part);
        part
    })
}

/// Returns the exact value of a finite floating-point number.
pub fn real_to_rational<T: Real>(value: T) -> Rational {
    split_into_doubles(value).map(to_exact_rational).reduce(|a, b| a + b).unwrap_or_default()
}

/// Returns an integer within a few units of `value · 2^bits`.
pub fn real_to_fixed_point<T: Real>(value: T, bits: i64) -> BigInt {
    split_into_doubles(value).map(|part| to_fixed_point(part, bits)).sum()
}

/// Returns `value` in the precision of `T`.
pub fn rational_to_real<T: Real>(value: &Rational) -> T {
    let mut sum = T::from(to_float(value));
    for _ in 1..T::SIGNIFICAND_BITS.div_ceil(f64::MANTISSA_DIGITS) {
        let part = split_into_doubles(sum).map(to_exact_rational);
        let rest = part.fold(value.clone(), |rest, part| {
            let numerator = rest.numer() * part.denom() - part.numer() * rest.denom();
            Rational::new_raw(numerator, rest.denom() * part.denom())
        });
        if rest.is_zero() {
            break;
        }
        sum += T::from(to_float(&rest));
    }
    sum
}

/// Rounds `values` to `bits` fractional bits, in the form that certificates hold.
pub fn round_to_dyadic(values: &[f64], bits: u32) -> Dyadic {
    let scale = f64::from(bits).exp2();
    Dyadic { bits, values: values.iter().map(|value| (value * scale).round() as i64).collect() }
}

/// The doubles that a dyadic vector stands for.
pub fn dyadic_to_floats(vector: &Dyadic) -> Vec<f64> {
    let scale = (-f64::from(vector.bits)).exp2();
    vector.values.iter().map(|&value| value as f64 * scale).collect()
}

/// The first convergent of the continued fraction of `value` that lies within `tolerance` of it.
pub fn find_convergent(value: &Rational, tolerance: &Rational) -> Rational {
    let (mut dividend, mut divisor) = (value.numer().clone(), value.denom().clone());
    let mut current = (BigInt::one(), BigInt::zero());
    let mut previous = (BigInt::zero(), BigInt::one());
    let error_bound = tolerance.numer() * value.denom();
    loop {
        let (quotient, remainder) = dividend.div_mod_floor(&divisor);
        let next = (&quotient * &current.0 + previous.0, &quotient * &current.1 + previous.1);
        // The convergent's error is remainder / (its denominator · the value's denominator).
        if &remainder * tolerance.denom() <= &error_bound * &next.1 {
            return Rational::new_raw(next.0, next.1);
        }
        (previous, current, dividend, divisor) = (current, next, divisor, remainder);
    }
}

/// The simplest fraction within 2^-`accuracy` of `value`, unless its denominator is as long as for
/// a random `value`.
pub fn recognise_fraction(value: &Rational, accuracy: i64) -> Option<Rational> {
    let candidate = find_convergent(value, &power_of_two(-accuracy));
    (candidate.is_zero() || 2 * candidate.denom().bits() as i64 + 2 < accuracy).then_some(candidate)
}

/// Coprime integers, and the positive number by which they must be multiplied to give a nonzero
/// vector.
pub fn split_primitive_part(vector: &[Rational]) -> (Vec<BigInt>, Rational) {
    let (integers, denominator) = over_common_denominator(vector);
    let common = integers
        .iter()
        .fold(BigInt::zero(), |common, integer| gcd(&common, integer))
        .max(BigInt::one());
    (
        integers.into_iter().map(|integer| integer / &common).collect(),
        reduce_fraction(common, denominator),
    )
}

/// A double times 2 to a power that may itself be beyond the range of doubles.
pub fn scale_by_power_of_two(value: f64, exponent: i64) -> f64 {
    let half = exponent / 2;
    value * 2f64.powi(half as i32) * 2f64.powi((exponent - half) as i32)
}

/// The k-th root of a nonnegative number, if it is rational.
pub fn exact_nth_root(value: &Rational, index: u32) -> Option<Rational> {
    let candidate = (*value >= Rational::default())
        .then(|| Rational::new(value.numer().nth_root(index), value.denom().nth_root(index)))?;
    (candidate.pow(index as i32) == *value).then_some(candidate)
}

/// The number of ways to choose `chosen` of `count` items.
pub fn compute_binomial(count: usize, chosen: usize) -> Rational {
    Rational::from(num_integer::binomial(BigInt::from(count), chosen.into()))
}
