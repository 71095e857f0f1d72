//! The dense floating-point kernels of soscert's search.
//!
//! faer's routines are generic and slow to compile. The functions here are not generic, so they are
//! compiled once, and they choose between one thread and all of them by the size of the job.

#![warn(missing_docs)]

mod lanczos;
mod real;
mod single;

pub use lanczos::Lanczos;
pub use real::{Octuple, Real};
pub use single::Single;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{evd, matmul, triangular_solve};
use faer::{Accum, Par};

/// A matrix of doubles, stored by columns.
pub type Matrix = faer::Mat<f64>;
/// A view of a matrix.
pub type View<'a, T = f64> = faer::MatRef<'a, T>;
/// A mutable view of a matrix.
pub type ViewMut<'a, T = f64> = faer::MatMut<'a, T>;

/// The parallelism for `work` multiplications. Below the threshold, threads cost more than they
/// save.
fn choose_parallelism(work: usize) -> Par {
    if work < 8_000_000 { Par::Seq } else { Par::rayon(0) }
}

/// Adds `scale · left · right` to `sum`.
pub fn add_product(sum: ViewMut, scale: f64, left: View, right: View) {
    let work = left.nrows() * left.ncols() * right.ncols();
    matmul::matmul(sum, Accum::Add, left, right, scale, choose_parallelism(work));
}

/// The product of two matrices.
pub fn product(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    add_product(result.as_mut(), 1.0, left, right);
    result
}

/// Adds `scale · factor · factorᵀ` to the lower triangle of `sum`.
pub fn add_outer_square(sum: ViewMut, scale: f64, factor: View) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let par = choose_parallelism(sum.nrows() * sum.nrows() * factor.ncols() / 2);
    triangular::matmul(sum, lower, Accum::Add, factor, full, factor.transpose(), full, scale, par);
}

/// The symmetric matrix `factor · factorᵀ`.
pub fn outer_square(factor: View) -> Matrix {
    product(factor, factor.transpose())
}

/// Eigenvalues in ascending order, with their eigenvectors as columns.
#[derive(Clone, Debug)]
pub struct Spectrum {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// The eigenvectors.
    pub vectors: Matrix,
}

fn decompose_symmetric(matrix: View, vectors: Option<ViewMut>) -> Option<Vec<f64>> {
    let side = matrix.nrows();
    let lower = |i: usize, j: usize| if i >= j { matrix[(i, j)] } else { 0.0 };
    let mut scaled = Matrix::from_fn(side, side, lower);
    // The iteration loses accuracy on tiny matrices, and does not end on NaN.
    let max_magnitude = scaled.is_all_finite().then(|| scaled.norm_max().max(f64::MIN_POSITIVE))?;
    scaled *= faer::Scale(max_magnitude.recip());
    let eigenvector_mode = if vectors.is_some() {
        evd::ComputeEigenvectors::Yes
    } else {
        evd::ComputeEigenvectors::No
    };
    let par = choose_parallelism(side.pow(3) / 2);
    let mut memory = MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(
        side,
        eigenvector_mode,
        par,
        Default::default(),
    ));
    let mut values = Diag::zeros(side);
    let stack = MemStack::new(&mut memory);
    evd::self_adjoint_evd(
        scaled.as_ref(),
        values.as_mut(),
        vectors,
        par,
        stack,
        Default::default(),
    )
    .ok()?;
    Some(values.column_vector().iter().map(|value| value * max_magnitude).collect())
}

/// The spectrum of a symmetric matrix, of which only the lower triangle is read. It fails on NaN.
pub fn compute_spectrum(matrix: View) -> Option<Spectrum> {
    let mut vectors = Matrix::zeros(matrix.nrows(), matrix.nrows());
    Some(Spectrum { values: decompose_symmetric(matrix, Some(vectors.as_mut()))?, vectors })
}

/// The eigenvalues of a symmetric matrix in ascending order. Only the lower triangle is read.
pub fn eigenvalues(matrix: View) -> Option<Vec<f64>> {
    decompose_symmetric(matrix, None)
}

/// The least eigenvalue of a symmetric matrix, or −∞ if it cannot be found.
pub fn min_eigenvalue(matrix: View) -> f64 {
    eigenvalues(matrix)
        .map_or(f64::NEG_INFINITY, |values| values.first().copied().unwrap_or(f64::INFINITY))
}

/// The thin singular value decomposition U, Σ, V, with the values in descending order.
pub fn thin_svd(matrix: View) -> Option<(Matrix, Vec<f64>, Matrix)> {
    let svd = matrix.is_all_finite().then(|| matrix.thin_svd().ok())??;
    Some((
        svd.U().to_owned(),
        svd.S().column_vector().iter().copied().collect(),
        svd.V().to_owned(),
    ))
}

/// The columns in the order in which pivoted QR takes them, each with its distance from those
/// before it.
pub fn compute_pivot_order(matrix: View) -> Vec<(usize, f64)> {
    let qr = matrix.col_piv_qr();
    let order = qr.P().arrays().0;
    let triangle = qr.thin_R();
    let distance = |k: usize| if k < triangle.nrows() { triangle[(k, k)].abs() } else { 0.0 };
    order.iter().enumerate().map(|(k, &column)| (column, distance(k))).collect()
}

/// A largest set of vectors that are independent by `tolerance`, from their Gram matrix, by pivoted
/// Cholesky.
pub fn find_independent_subset(mut gram: Matrix, tolerance: f64) -> Vec<usize> {
    let side = gram.nrows();
    let (mut order, mut inverse) = (vec![0usize; side], vec![0usize; side]);
    let par = choose_parallelism(side.pow(3) / 6);
    let mut memory = MemBuffer::new(llt_pivoting::factor::cholesky_in_place_scratch::<usize, f64>(
        side,
        par,
        Default::default(),
    ));
    // The diagonal shift keeps the matrix definite, so that the factorisation completes.
    (0..side).for_each(|i| gram[(i, i)] += 0.01 * tolerance * tolerance);
    let stack = MemStack::new(&mut memory);
    let result = llt_pivoting::factor::cholesky_in_place(
        gram.as_mut(),
        &mut order,
        &mut inverse,
        par,
        stack,
        Default::default(),
    );
    let rank = result.map_or(side, |(info, _)| info.rank);
    order.truncate((0..rank).take_while(|&k| gram[(k, k)] > tolerance).count());
    order.sort_unstable();
    order
}

/// The x that minimises ‖matrix·x − target‖² + damping·‖x‖². Singular values that are rounding
/// error count as 0.
pub fn least_squares(matrix: View, target: &[f64], damping: f64) -> Option<Vec<f64>> {
    let (left, values, right) = thin_svd(matrix)?;
    let coefficient = |(k, value): (usize, &f64)| {
        dot(left.col_as_slice(k), target) * value / (value * value + damping)
    };
    let coefficients: Vec<f64> = values
        .iter()
        .take_while(|&&value| value > 1e-13 * values[0])
        .enumerate()
        .map(coefficient)
        .collect();
    Some(flatten(
        product(
            right.subcols(0, coefficients.len()),
            View::from_column_major_slice(&coefficients, coefficients.len(), 1),
        )
        .as_ref(),
    ))
}

/// Divides a vector by a positive definite matrix, whose lower triangle is read and overwritten.
/// This is for the many small systems for which a [`Cholesky`] would cost more to allocate than to
/// compute.
pub fn solve_in_place(mut matrix: ViewMut, vector: &mut [f64]) -> Option<()> {
    f64::factor(matrix.as_mut())?;
    let mut vector = view_mut(vector, matrix.nrows());
    triangular_solve::solve_lower_triangular_in_place(matrix.as_ref(), vector.as_mut(), Par::Seq);
    triangular_solve::solve_upper_triangular_in_place(
        matrix.as_ref().transpose(),
        vector,
        Par::Seq,
    );
    Some(())
}

/// The factor L of a positive definite matrix LLᵀ.
#[derive(Clone, Debug)]
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Returns the matrix whose lower triangle is the factor.
    pub fn into_factor(self) -> Matrix {
        self.0
    }

    /// Factors a matrix, of which only the lower triangle is read. It fails unless the matrix is
    /// positive definite.
    pub fn new(mut matrix: Matrix) -> Option<Self> {
        f64::factor(matrix.as_mut())?;
        (1..matrix.nrows()).for_each(|j| matrix.col_as_slice_mut(j)[..j].fill(0.0));
        Some(Self(matrix))
    }

    /// L.
    pub fn factor(&self) -> View<'_> {
        self.0.as_ref()
    }

    /// Multiplies by L⁻¹.
    pub fn solve_lower(&self, columns: ViewMut) {
        f64::solve_lower(self.factor(), columns);
    }

    /// Multiplies by L⁻ᵀ.
    pub fn solve_upper(&self, columns: ViewMut) {
        f64::solve_upper(self.factor(), columns);
    }

    /// Multiplies by the inverse of the matrix.
    pub fn solve(&self, mut columns: ViewMut) {
        self.solve_lower(columns.as_mut());
        self.solve_upper(columns);
    }

    /// The inverse of the matrix.
    pub fn inverse(&self) -> Matrix {
        let side = self.0.nrows();
        let mut inverse = Matrix::zeros(side, side);
        f64::invert(self.factor(), inverse.as_mut());
        for j in 1..side {
            (0..j).for_each(|i| inverse[(i, j)] = inverse[(j, i)]);
        }
        inverse
    }
}

/// A slice as a matrix with this many rows, stored by columns.
pub fn view<T>(values: &[T], rows: usize) -> View<'_, T> {
    View::from_column_major_slice(values, rows, values.len().checked_div(rows).unwrap_or(0))
}

/// A mutable slice as a matrix with this many rows, stored by columns.
pub fn view_mut<T>(values: &mut [T], rows: usize) -> ViewMut<'_, T> {
    let columns = values.len().checked_div(rows).unwrap_or(0);
    ViewMut::from_column_major_slice_mut(values, rows, columns)
}

/// The entries of a matrix, column after column.
pub fn flatten(matrix: View) -> Vec<f64> {
    let mut values = vec![0.0; matrix.nrows() * matrix.ncols()];
    ViewMut::from_column_major_slice_mut(&mut values, matrix.nrows(), matrix.ncols())
        .copy_from(matrix);
    values
}

/// The inner product of two vectors of one length.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    /// Up to this length a plain loop ends before faer has chosen a kernel.
    const MAX_SHORT_LENGTH: usize = 32;
    if left.len() <= MAX_SHORT_LENGTH && left.len() == right.len() {
        return left.iter().zip(right).map(|(left, right)| left * right).sum();
    }
    multiply_row_by_column(left, right)
}

fn multiply_row_by_column(left: &[f64], right: &[f64]) -> f64 {
    faer::RowRef::from_slice(left) * faer::ColRef::from_slice(right)
}

/// The Euclidean norm.
pub fn norm<T: Real>(vector: &[T]) -> f64 {
    T::dot(vector, vector).to_double().sqrt()
}

/// Adds `scale · vector` to `sum`.
#[inline]
pub fn add_scaled<T: Real>(sum: &mut [T], scale: T, vector: &[T]) {
    sum.iter_mut().zip(vector).for_each(|(sum, &entry)| *sum += scale * entry);
}

/// Multiplies a vector by a number.
#[inline]
pub fn scale<T: Real>(vector: &mut [T], scale: T) {
    vector.iter_mut().for_each(|entry| *entry *= scale);
}

/// Divides a vector by its norm, unless that is zero, and returns the norm.
pub fn normalise(vector: &mut [f64]) -> f64 {
    let length = norm(vector);
    if length > 0.0 {
        scale(vector, length.recip());
    }
    length
}
