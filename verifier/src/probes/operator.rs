//! The one form of matrix that probes test: A = shift·I + P, where P = GCGᵀ − θ(TᵀT)^Γ.

use super::{FRACTION, PartialTranspose, Sparse, inverse_power_of_two};
use crate::cost::Work;
use crate::exact::{Rational, Round, sqrt_bound, whole};

/// A symmetric matrix that can be applied to integer vectors, with bounds on the errors that this
/// makes.
pub struct Operator {
    /// The multiple of the identity, which [`Self::apply`] leaves out.
    pub shift: Rational,
    /// At least the distance from P to the exactly symmetric P̃ that the rounded coefficients give.
    pub deviation: Rational,
    /// At least the distance from an image to the product with P̃.
    pub(super) rounding: Rational,
    outer: Sparse,
    transposed: Sparse,
    inner: Sparse,
    swapped: Option<PartialTranspose>,
}

impl Operator {
    /// Builds the operator from G (`outer`) and C (`inner`). The midpoints of C must be symmetric.
    pub(crate) fn new(
        shift: Rational,
        outer: Sparse,
        inner: Sparse,
        swapped: Option<PartialTranspose>,
    ) -> Option<Self> {
        let (g, c) = (outer.norm_bound()?, inner.row_sum_bound());
        let deviation = &g
            * (whole(2) * &c * outer.deviation_bound() + &g * inner.deviation_bound())
            + swapped.as_ref().map_or(whole(0), |swapped| swapped.deviation.clone());
        // Each of the four products rounds every entry once, and the later factors magnify that.
        let [side, width] =
            [&outer, &inner].map(|matrix| sqrt_bound(&whole(matrix.row_count()), Round::Up));
        let rounding =
            (g * (c + whole(1)) * width + whole(2) * side) * inverse_power_of_two(FRACTION);
        Some(Self {
            shift,
            deviation,
            rounding,
            transposed: outer.transpose(inner.row_count())?,
            outer,
            inner,
            swapped,
        })
    }

    /// The side of the matrix.
    pub fn side(&self) -> usize {
        self.outer.row_count()
    }

    pub(super) fn estimate_work(&self, steps: usize) -> Work {
        let entries = 2 * self.outer.entry_count() + self.inner.entry_count();
        let rows = self.side() + 2 * self.inner.row_count();
        Work::Probes {
            steps,
            rows,
            entries,
            product_count: self.swapped.as_ref().map_or(0, PartialTranspose::count_products),
        }
    }

    /// P̃ times `W` vectors, with [`FRACTION`] fractional bits, or `None` on overflow.
    pub fn apply<const W: usize>(&self, vectors: &[[i32; W]]) -> Option<Vec<[i64; W]>> {
        let middle = self.inner.multiply(&self.transposed.multiply(vectors, FRACTION)?, 0)?;
        let mut image = self.outer.multiply(&middle, 0)?;
        self.swapped
            .iter()
            .try_for_each(|swapped| swapped.subtract_product(&mut image, vectors))?;
        Some(image)
    }
}
