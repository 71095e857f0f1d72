//! The kernels that an algorithm needs to run in double or in octuple precision.

use crate::{View, ViewMut, choose_parallelism};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{cholesky::llt, triangular_solve};
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

/// A floating-point number with a significand of 237 bits.
pub type Octuple = f256::f256;

/// A floating-point type. The provided kernels are plain loops, which `f64` replaces by faer's.
pub trait Real:
    Copy
    + Default
    + PartialOrd
    + Send
    + Sync
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + 'static
{
    /// The additive identity.
    const ZERO: Self;
    /// The bits of the significand.
    const SIGNIFICAND_BITS: u32;
    /// The distance from 1 to the next number.
    const PRECISION: f64;
    /// The approximate time of a multiplication, relative to one of doubles.
    const COST: usize;

    /// Returns a double within one unit in its last place.
    fn to_double(self) -> f64;

    /// Returns the square root.
    fn square_root(self) -> Self;

    /// Returns the sum of `values`.
    fn add_all(values: impl Iterator<Item = Self>) -> Self {
        values.fold(Self::ZERO, Add::add)
    }

    /// Returns the inner product of `left` and `right`.
    fn dot(left: &[Self], right: &[Self]) -> Self {
        Self::add_all(left.iter().zip(right).map(|(&left, &right)| left * right))
    }

    /// Adds `left · right` to `sum`.
    fn add_product(mut sum: ViewMut<Self>, left: View<Self>, right: View<Self>) {
        for (j, k) in (0..right.ncols()).flat_map(|j| (0..right.nrows()).map(move |k| (j, k))) {
            let multiple = right[(k, j)];
            if multiple != Self::ZERO {
                (0..left.nrows()).for_each(|i| sum[(i, j)] += left[(i, k)] * multiple);
            }
        }
    }

    /// Replaces the lower triangle of `matrix` by its Cholesky factor L, if it is positive
    /// definite.
    fn factor(mut matrix: ViewMut<Self>) -> Option<()> {
        let side = matrix.nrows();
        for j in 0..side {
            for k in 0..j {
                let multiple = matrix[(j, k)];
                for i in if multiple == Self::ZERO { side } else { j }..side {
                    let product = matrix[(i, k)] * multiple;
                    matrix[(i, j)] -= product;
                }
            }
            let pivot = Some(matrix[(j, j)]).filter(|&pivot| pivot > Self::ZERO)?;
            let inverse = Self::from(1.0) / pivot.square_root();
            (j..side).for_each(|i| matrix[(i, j)] *= inverse);
        }
        Some(())
    }

    /// Multiplies `columns` by L⁻¹, where L is the lower triangle of `factor`.
    fn solve_lower(factor: View<Self>, mut columns: ViewMut<Self>) {
        for i in 0..factor.nrows() {
            let inverse = Self::from(1.0) / factor[(i, i)];
            for j in 0..columns.ncols() {
                let sum = Self::add_all((0..i).map(|k| factor[(i, k)] * columns[(k, j)]));
                columns[(i, j)] = (columns[(i, j)] - sum) * inverse;
            }
        }
    }

    /// Multiplies `columns` by L⁻ᵀ.
    fn solve_upper(factor: View<Self>, columns: ViewMut<Self>) {
        Self::solve_lower(factor.transpose().reverse_rows_and_cols(), columns.reverse_rows_mut());
    }

    /// Writes (LLᵀ)⁻¹ into at least the lower triangle of `inverse`, which must be 0.
    fn invert(factor: View<Self>, mut inverse: ViewMut<Self>) {
        (0..factor.nrows()).for_each(|i| inverse[(i, i)] = Self::from(1.0));
        Self::solve_lower(factor, inverse.as_mut());
        Self::solve_upper(factor, inverse);
    }
}

impl Real for Octuple {
    const ZERO: Self = Self::ZERO;
    const SIGNIFICAND_BITS: u32 = Self::MANTISSA_DIGITS;
    const PRECISION: f64 = f64::from_bits((1024 - Self::SIGNIFICAND_BITS as u64) << 52);
    const COST: usize = 100;

    fn to_double(self) -> f64 {
        // The high word holds the sign, 19 bits of exponent and 108 of the significand.
        let high = self.to_bits().0;
        let exponent = ((high >> 108) & 0x7ffff) as i32 - 0x3ffff;
        let significand = f64::from_bits((1023 << 52) | ((high >> 56) as u64 & ((1 << 52) - 1)));
        significand * 2f64.powi(exponent) * if self.is_sign_negative() { -1.0 } else { 1.0 }
    }

    fn square_root(self) -> Self {
        self.sqrt()
    }
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const SIGNIFICAND_BITS: u32 = Self::MANTISSA_DIGITS;
    const PRECISION: f64 = Self::EPSILON;
    const COST: usize = 1;

    #[inline]
    fn to_double(self) -> f64 {
        self
    }

    #[inline]
    fn square_root(self) -> Self {
        self.sqrt()
    }

    #[inline]
    fn dot(left: &[Self], right: &[Self]) -> Self {
        crate::dot(left, right)
    }

    fn add_product(sum: ViewMut, left: View, right: View) {
        crate::add_product(sum, 1.0, left, right);
    }

    fn factor(matrix: ViewMut) -> Option<()> {
        let side = matrix.nrows();
        let par = choose_parallelism(side.pow(3) / 6);
        let size = llt::factor::cholesky_in_place_scratch::<f64>(side, par, Default::default());
        // A small matrix needs no allocation.
        let mut stack_buffer = [std::mem::MaybeUninit::uninit(); 2048];
        let mut heap_buffer = None;
        let stack = match size.unaligned_bytes_required() <= stack_buffer.len() {
            true => MemStack::new(&mut stack_buffer),
            false => MemStack::new(heap_buffer.insert(MemBuffer::new(size))),
        };
        llt::factor::cholesky_in_place(matrix, Default::default(), par, stack, Default::default())
            .ok()
            .map(drop)
    }

    fn solve_lower(factor: View, columns: ViewMut) {
        let par = choose_parallelism(factor.nrows().pow(2) * columns.ncols() / 2);
        triangular_solve::solve_lower_triangular_in_place(factor, columns, par);
    }

    fn solve_upper(factor: View, columns: ViewMut) {
        let par = choose_parallelism(factor.nrows().pow(2) * columns.ncols() / 2);
        triangular_solve::solve_upper_triangular_in_place(factor.transpose(), columns, par);
    }

    fn invert(factor: View, inverse: ViewMut) {
        let par = choose_parallelism(factor.nrows().pow(3) / 3);
        let mut memory = MemBuffer::new(llt::inverse::inverse_scratch::<f64>(factor.nrows(), par));
        llt::inverse::inverse(inverse, factor, par, MemStack::new(&mut memory));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{view, view_mut};

    #[test]
    fn octuple_precision_inverts_a_hilbert_matrix() {
        let side = 20;
        let entry = |k: usize| Octuple::ONE / Octuple::from((k / side + k % side + 1) as f64);
        let matrix: Vec<_> = (0..side * side).map(entry).collect();
        let mut factor = matrix.clone();
        Octuple::factor(view_mut(&mut factor, side)).unwrap();
        let mut inverse = vec![Octuple::ZERO; side * side];
        let mut product = inverse.clone();
        Octuple::invert(view(&factor, side), view_mut(&mut inverse, side));
        Octuple::add_product(
            view_mut(&mut product, side),
            view(&matrix, side),
            view(&inverse, side),
        );
        for (k, value) in product.into_iter().enumerate() {
            let error = value - Octuple::from(f64::from(k % (side + 1) == 0));
            assert!(error.to_double().abs() < 1e-35, "{k}: {error}");
        }
    }

    #[test]
    fn doubles_survive_octuple_precision() {
        for value in [0.0, -1.0, 0.1, -3.7e-200, 5e300, f64::INFINITY] {
            assert_eq!(Octuple::from(value).to_double(), value);
        }
        assert_eq!(Octuple::EPSILON.to_double(), Octuple::PRECISION);
    }
}
