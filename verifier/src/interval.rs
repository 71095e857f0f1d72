//! Enclosures of real numbers in machine integers.
//!
//! An [`Enclosure`] is a midpoint and a radius in units of 2⁻⁴⁸, and every operation returns one
//! that contains the true result. A result too large to store becomes [`Enclosure::UNKNOWN`], which
//! propagates and satisfies no inequality.

use crate::Checked;
use crate::exact::{Rational, Round, sqrt_bound};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::ops::{Add, Mul, Neg, Sub};

/// The number of fractional bits of an enclosure.
pub const PRECISION_BITS: u32 = 48;

/// Midpoints and radii stay below this, so the sum of two cannot overflow.
const RANGE: i64 = 1 << 60;

/// A real number within `radius` of `mid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Enclosure {
    mid: i64,
    radius: i64,
}

impl Enclosure {
    /// Exactly zero.
    pub const ZERO: Self = Self { mid: 0, radius: 0 };
    /// Exactly one.
    pub const ONE: Self = Self { mid: 1 << PRECISION_BITS, radius: 0 };
    /// Any real number.
    pub const UNKNOWN: Self = Self { mid: 0, radius: RANGE };

    /// The enclosure with this midpoint and radius, in units of 2⁻⁴⁸.
    #[inline]
    pub fn new(mid: i128, radius: u128) -> Self {
        match (i64::try_from(mid), i64::try_from(radius)) {
            (Ok(mid), Ok(radius)) if -RANGE < mid && mid < RANGE && radius < RANGE => {
                Self { mid, radius }
            }
            _ => Self::UNKNOWN,
        }
    }

    /// Encloses `numerator / denominator`.
    pub fn from_quotient(numerator: &BigInt, denominator: &BigInt) -> Self {
        let mid =
            (numerator << PRECISION_BITS).checked_div(denominator).and_then(|mid| mid.to_i128());
        mid.map_or(Self::UNKNOWN, |mid| Self::new(mid, 1))
    }

    /// Encloses `value / unit`.
    pub fn from_ratio(value: &Rational, unit: &Rational) -> Self {
        Self::from_quotient(&(value.numer() * unit.denom()), &(value.denom() * unit.numer()))
    }

    /// Encloses the vector divided by its Euclidean norm.
    pub fn unit_vector(vector: &[BigInt]) -> Vec<Self> {
        // The root has a relative error below 2⁻⁶⁴, which changes an entry by less than one unit.
        let norm = (crate::exact::dot(vector, vector) << 128u8).sqrt();
        vector.iter().map(|entry| Self::from_quotient(&(entry << 64u8), &norm).widen()).collect()
    }

    /// The enclosure with one more unit of radius.
    pub fn widen(self) -> Self {
        Self::new(self.mid.into(), (self.radius + 1).unsigned_abs().into())
    }

    /// The midpoint and the radius, unless the enclosure is unknown.
    #[inline]
    pub fn to_mid_radius(self) -> Option<(i64, i64)> {
        (self.radius < RANGE).then_some((self.mid, self.radius))
    }

    /// Encloses the absolute value.
    pub fn abs(self) -> Self {
        Self { mid: self.mid.abs(), radius: self.radius }
    }

    /// Encloses the greater of two numbers.
    pub fn max(self, other: Self) -> Self {
        Self::new(
            self.mid.max(other.mid).into(),
            self.radius.max(other.radius).unsigned_abs().into(),
        )
    }

    /// Encloses 1/√x, if the enclosure is positive.
    pub fn inverse_sqrt(self) -> Option<Self> {
        let (mid, radius) = self.to_mid_radius().filter(|(mid, radius)| mid > radius)?;
        let [low, high] =
            [mid - radius, mid + radius].map(|end| (i128::from(end) << PRECISION_BITS).isqrt());
        let (lower, upper) =
            ((1 << (2 * PRECISION_BITS)) / (high + 1), (1 << (2 * PRECISION_BITS)) / low + 1);
        Some(Self::new((lower + upper) / 2, (upper - lower).unsigned_abs() / 2 + 1))
    }

    /// The lower or the upper endpoint, as `round` selects.
    pub fn endpoint(self, round: Round) -> Checked<Rational> {
        Sum::from(self).endpoint(round)
    }
}

impl From<&Rational> for Enclosure {
    fn from(value: &Rational) -> Self {
        Self::from_quotient(value.numer(), value.denom())
    }
}

impl Add for Enclosure {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new((self.mid + other.mid).into(), (self.radius + other.radius).unsigned_abs().into())
    }
}

impl Neg for Enclosure {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self { mid: -self.mid, radius: self.radius }
    }
}

impl Sub for Enclosure {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Enclosure {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        Sum::product(self, other).to_enclosure()
    }
}

/// A sum of products of enclosures, in units of 2⁻⁹⁶, so that it is rounded only once.
///
/// The radius saturates, and a saturated radius means "unknown".
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    mid: i128,
    radius: u128,
}

#[inline]
fn multiply_wide(a: i64, b: i64) -> i128 {
    i128::from(a).wrapping_mul(i128::from(b))
}

impl Sum {
    const UNKNOWN: Self = Self { mid: 0, radius: u128::MAX };

    /// Encloses `a · b`.
    #[inline]
    pub fn product(a: Enclosure, b: Enclosure) -> Self {
        if a.radius.max(b.radius) >= RANGE {
            return Self::UNKNOWN;
        }
        let radius =
            multiply_wide(a.mid.abs() + a.radius, b.radius) + multiply_wide(a.radius, b.mid.abs());
        Self { mid: multiply_wide(a.mid, b.mid), radius: radius.unsigned_abs() }
    }

    /// Encloses the sum of the products of the pairs.
    #[inline]
    pub fn from_products(pairs: impl IntoIterator<Item = (Enclosure, Enclosure)>) -> Self {
        pairs.into_iter().fold(Self::default(), |sum, (a, b)| sum + Self::product(a, b))
    }

    /// Encloses the inner product of two vectors of one length.
    pub fn dot(left: &[Enclosure], right: &[Enclosure]) -> Self {
        Self::from_products(left.iter().copied().zip(right.iter().copied()))
    }

    /// Adds `a · b`.
    #[inline]
    pub fn add_product(&mut self, a: Enclosure, b: Enclosure) {
        *self = *self + Self::product(a, b);
    }

    /// Rounds to an enclosure. Each of the two shifts loses less than one unit.
    #[inline]
    pub fn to_enclosure(self) -> Enclosure {
        Enclosure::new(self.mid >> PRECISION_BITS, (self.radius >> PRECISION_BITS) + 2)
    }

    /// Returns the absolute value's upper bound in units of 2⁻⁹⁶, unless the sum is unknown.
    pub(crate) fn bound_abs(self) -> Option<u128> {
        Some(self.mid.unsigned_abs().saturating_add(self.radius)).filter(|&bound| bound < u128::MAX)
    }

    /// A number that is at least the square root.
    pub fn sqrt_upper_bound(self) -> Enclosure {
        let square = self.mid.unsigned_abs().saturating_add(self.radius);
        i128::try_from(square.isqrt() + 1)
            .map_or(Enclosure::UNKNOWN, |root| Enclosure::new(root, 0))
    }

    /// The lower or the upper endpoint, as `round` selects.
    pub fn endpoint(self, round: Round) -> Checked<Rational> {
        require!(
            "S4",
            self.radius < u128::MAX,
            "a quantity derived from the proof is too large to enclose"
        );
        let (mid, radius) = (BigInt::from(self.mid), BigInt::from(self.radius));
        let end = if round == Round::Up { mid + radius } else { mid - radius };
        Ok(Rational::new(end, BigInt::from(1) << (2 * PRECISION_BITS)))
    }
}

impl From<Enclosure> for Sum {
    #[inline]
    fn from(enclosure: Enclosure) -> Self {
        Self::product(enclosure, Enclosure::ONE)
    }
}

impl Neg for Sum {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self.mid.checked_neg().map_or(Self::UNKNOWN, |mid| Self { mid, radius: self.radius })
    }
}

impl Add for Sum {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        let radius = self.radius.saturating_add(other.radius);
        self.mid.checked_add(other.mid).map_or(Self::UNKNOWN, |mid| Self { mid, radius })
    }
}

/// An upper bound on the Euclidean norm.
pub fn norm_upper_bound(vector: impl IntoIterator<Item = Enclosure>) -> Checked<Rational> {
    Ok(sqrt_bound(
        &Sum::from_products(vector.into_iter().map(|entry| (entry, entry))).endpoint(Round::Up)?,
        Round::Up,
    ))
}

/// A vector of enclosures with one radius, whose inner products cost one multiplication an entry.
#[derive(Clone, Debug)]
pub struct Row {
    mids: Vec<i64>,
    radius: u128,
    /// At least the 1-norm of every vector in the enclosure, or in [`Parts`] of each part.
    l1_bound: u128,
}

impl FromIterator<Enclosure> for Row {
    fn from_iter<I: IntoIterator<Item = Enclosure>>(enclosures: I) -> Self {
        let mut row = Self { mids: Vec::new(), radius: 0, l1_bound: 0 };
        for enclosure in enclosures {
            let (mid, radius) = (
                u128::from(enclosure.mid.unsigned_abs()),
                u128::from(enclosure.radius.unsigned_abs()),
            );
            row.mids.push(enclosure.mid);
            (row.radius, row.l1_bound) = (row.radius.max(radius), row.l1_bound + mid + radius);
        }
        row
    }
}

impl Row {
    #[inline]
    fn enclose_dot_product(&self, other: &Self, left: &[i64], right: &[i64]) -> Sum {
        // Within these bounds no product or partial sum reaches 2¹²⁷.
        if self.l1_bound.max(other.l1_bound) >> 66 > 0
            || self.radius.max(other.radius) >= RANGE.unsigned_abs().into()
        {
            return Sum::UNKNOWN;
        }
        let mid = left
            .iter()
            .zip(right)
            .fold(0i128, |sum, (&a, &b)| sum.wrapping_add(multiply_wide(a, b)));
        Sum {
            mid,
            radius: self.l1_bound.wrapping_mul(other.radius)
                + other.l1_bound.wrapping_mul(self.radius),
        }
    }

    /// Encloses the inner product with a row of the same length.
    #[inline]
    pub fn dot(&self, other: &Self) -> Sum {
        self.enclose_dot_product(other, &self.mids, &other.mids)
    }
}

/// Vectors of one length, whose inner products all have the same radius.
pub struct Parts {
    concatenated: Row,
    length: usize,
}

impl Parts {
    /// Splits `enclosures` into consecutive vectors of `length` entries.
    pub fn new(enclosures: &[Enclosure], length: usize) -> Self {
        let l1_bound = |part: &[Enclosure]| {
            part.iter()
                .map(|enclosure| {
                    u128::from((enclosure.mid.abs() + enclosure.radius).unsigned_abs())
                })
                .sum()
        };
        let l1_bound = enclosures.chunks(length.max(1)).map(l1_bound).max().unwrap_or(0);
        Self { concatenated: Row { l1_bound, ..enclosures.iter().copied().collect() }, length }
    }

    #[inline]
    fn get_midpoints(&self, part: usize) -> &[i64] {
        &self.concatenated.mids[part * self.length..][..self.length]
    }

    /// Zero, with the radius of an inner product of two of them.
    pub fn error_bound(&self) -> Sum {
        self.concatenated.enclose_dot_product(&self.concatenated, &[], &[])
    }

    /// Encloses the inner product of vector `index` of `self` and vector `other_index` of `others`,
    /// of equal length.
    #[inline]
    pub fn dot(&self, index: usize, others: &Self, other_index: usize) -> Sum {
        self.concatenated.enclose_dot_product(
            &others.concatenated,
            self.get_midpoints(index),
            others.get_midpoints(other_index),
        )
    }
}
