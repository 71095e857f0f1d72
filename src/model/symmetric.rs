//! The matrices that a solution gives to its caller.

/// A symmetric matrix of doubles, indexed as `matrix[(i, j)]`.
#[derive(Clone, Debug)]
pub struct Symmetric(pub(crate) soscert_linalg::Matrix);

impl Symmetric {
    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.0.nrows()
    }

    /// The number of columns, which is the same.
    pub fn ncols(&self) -> usize {
        self.0.ncols()
    }
}

impl std::ops::Index<(usize, usize)> for Symmetric {
    type Output = f64;
    fn index(&self, position: (usize, usize)) -> &f64 {
        &self.0[position]
    }
}
