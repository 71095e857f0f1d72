//! The BLAS and LAPACK routines that Clarabel's semidefinite cones call, so that no system library
//! is needed.
//!
//! They cover the arguments that Clarabel passes. Each trusts its pointers as the Fortran original
//! does.

#![allow(clippy::too_many_arguments, clippy::missing_safety_doc)]

use soscert_linalg::{Cholesky, Matrix, View, ViewMut, eigenvalues, product, thin_svd};

unsafe fn input<'a>(data: *const f64, rows: i32, columns: i32, stride: i32) -> View<'a> {
    unsafe { View::from_raw_parts(data, rows as usize, columns as usize, 1, stride as isize) }
}

unsafe fn output<'a>(data: *mut f64, rows: i32, columns: i32, stride: i32) -> ViewMut<'a> {
    unsafe {
        ViewMut::from_raw_parts_mut(data, rows as usize, columns as usize, 1, stride as isize)
    }
}

/// op(A), which has this many rows and columns.
unsafe fn operand<'a>(
    transpose: u8,
    data: *const f64,
    rows: i32,
    columns: i32,
    stride: i32,
) -> View<'a> {
    unsafe {
        if transpose == b'N' {
            input(data, rows, columns, stride)
        } else {
            input(data, columns, rows, stride).transpose()
        }
    }
}

/// Sets the upper triangle, the lower triangle or else all of `target` to
/// `alpha · value + beta · target`.
fn update(part: u8, mut target: ViewMut, alpha: f64, value: &Matrix, beta: f64) {
    for j in 0..target.ncols() {
        let rows = match part {
            b'U' => 0..j + 1,
            b'L' => j..target.nrows(),
            _ => 0..target.nrows(),
        };
        for i in rows {
            // With beta = 0 the target may hold anything, NaN included.
            target[(i, j)] =
                alpha * value[(i, j)] + if beta == 0.0 { 0.0 } else { beta * target[(i, j)] };
        }
    }
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
pub unsafe extern "C" fn dgemm_(
    transa: &u8, transb: &u8, m: &i32, n: &i32, k: &i32, alpha: &f64, a: *const f64, lda: &i32, b: *const f64,
    ldb: &i32, beta: &f64, c: *mut f64, ldc: &i32,
) {
    let (left, right) = unsafe { (operand(*transa, a, *m, *k, *lda), operand(*transb, b, *k, *n, *ldb)) };
    update(b'A', unsafe { output(c, *m, *n, *ldc) }, *alpha, &product(left, right), *beta);
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
pub unsafe extern "C" fn dsyrk_(
    uplo: &u8, trans: &u8, n: &i32, k: &i32, alpha: &f64, a: *const f64, lda: &i32, beta: &f64, c: *mut f64, ldc: &i32,
) {
    let factor = unsafe { operand(*trans, a, *n, *k, *lda) };
    update(*uplo, unsafe { output(c, *n, *n, *ldc) }, *alpha, &soscert_linalg::outer_square(factor), *beta);
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
pub unsafe extern "C" fn dsyr2k_(
    uplo: &u8, trans: &u8, n: &i32, k: &i32, alpha: &f64, a: *const f64, lda: &i32, b: *const f64, ldb: &i32,
    beta: &f64, c: *mut f64, ldc: &i32,
) {
    let half = unsafe { product(operand(*trans, a, *n, *k, *lda), operand(*trans, b, *n, *k, *ldb).transpose()) };
    update(*uplo, unsafe { output(c, *n, *n, *ldc) }, *alpha, &(&half + half.transpose()), *beta);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpotrf_(uplo: &u8, n: &i32, a: *mut f64, lda: &i32, info: &mut i32) {
    let stored = unsafe { output(a, *n, *n, *lda) };
    let lower = if *uplo == b'L' { stored } else { stored.transpose_mut() };
    let factored = Cholesky::new(lower.to_owned());
    *info = i32::from(
        factored.map(|cholesky| update(b'L', lower, 1.0, &cholesky.into_factor(), 0.0)).is_none(),
    );
}

/// The thin decomposition, which is job `S`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub unsafe extern "C" fn dgesdd_(
    _job: &u8, m: &i32, n: &i32, a: *mut f64, lda: &i32, s: *mut f64, u: *mut f64, ldu: &i32, vt: *mut f64,
    ldvt: &i32, work: &mut f64, lwork: &i32, _iwork: *mut i32, info: &mut i32,
) {
    (*work, *info) = (1.0, 0);
    if *lwork == -1 {
        return;
    }
    let Some((left, values, right)) = thin_svd(unsafe { input(a, *m, *n, *lda) }) else { return *info = 1 };
    let k = *m.min(n);
    unsafe {
        s.copy_from(values.as_ptr(), values.len());
        output(u, *m, k, *ldu).copy_from(&left);
        output(vt, k, *n, *ldvt).copy_from(right.transpose());
    }
}

/// All eigenvalues and no eigenvectors, which is job `N` with range `A`.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub unsafe extern "C" fn dsyevr_(
    job: &u8, _range: &u8, uplo: &u8, n: &i32, a: *mut f64, lda: &i32, _vl: *const f64, _vu: *const f64,
    _il: *const i32, _iu: *const i32, _tolerance: *const f64, found: &mut i32, w: *mut f64, _z: *mut f64,
    _ldz: *const i32, _support: *mut i32, work: &mut f64, lwork: &i32, iwork: &mut i32, _liwork: *const i32,
    info: &mut i32,
) {
    (*work, *iwork, *found, *info) = (1.0, 1, *n, -i32::from(*job != b'N'));
    if *lwork == -1 {
        return;
    }
    let stored = unsafe { input(a, *n, *n, *lda) };
    let Some(values) = eigenvalues(if *uplo == b'L' { stored } else { stored.transpose() }) else { return *info = 1 };
    unsafe { w.copy_from(values.as_ptr(), values.len()) };
}

/// Clarabel links these, and calls them only in single precision or with chordal decomposition.
macro_rules! absent {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() {
            panic!("{} needs a real BLAS: turn off soscert's `lapack` feature", stringify!($name));
        }
    )*};
}

absent!(dpotrs_ dgesvd_ dgemv_ dsymv_ dgesv_);
absent!(sgemm_ ssyrk_ ssyr2k_ spotrf_ spotrs_ sgesdd_ sgesvd_ ssyevr_ sgemv_ ssymv_ sgesv_);

#[cfg(test)]
mod tests {
    use super::*;
    use std::ptr::{null, null_mut};

    /// Every matrix is stored with this many rows, so that its stride differs from its height.
    const STRIDE: i32 = 6;

    /// A matrix of full rank in the corner of a buffer of NaN.
    fn stored(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let cell =
            |k: usize| if k % 6 < rows && k / 6 < columns { entry(k % 6, k / 6) } else { f64::NAN };
        (0..36).map(cell).collect()
    }

    fn first(i: usize, j: usize) -> f64 {
        ((7 * i * i + 3 * j * j * j + i * j) as f64).sin()
    }

    fn second(i: usize, j: usize) -> f64 {
        first(i + 2, j + 5)
    }

    /// The matrix whose op(·) under this letter has these entries.
    fn operand(
        letter: u8,
        rows: usize,
        columns: usize,
        entry: fn(usize, usize) -> f64,
    ) -> Vec<f64> {
        if letter == b'N' {
            stored(rows, columns, entry)
        } else {
            stored(columns, rows, |i, j| entry(j, i))
        }
    }

    fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
        (0..count).map(term).sum()
    }

    /// Also requires that nothing outside the matrix was written.
    #[track_caller]
    fn assert_near(found: &[f64], expected: &[f64]) {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-12 || (a.is_nan() && b.is_nan());
        assert!(found.iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
    }

    fn within(part: u8, i: usize, j: usize) -> bool {
        if part == b'U' { i <= j } else { i >= j }
    }

    #[test]
    fn dgemm_multiplies_in_every_orientation() {
        for (left, right, beta) in
            [(b'N', b'N', 0.0), (b'N', b'T', 0.5), (b'T', b'N', -1.0), (b'T', b'T', 0.0)]
        {
            let (a, b) = (operand(left, 3, 4, first), operand(right, 4, 2, second));
            let mut c = stored(3, 2, |_, _| if beta == 0.0 { f64::NAN } else { 3.0 });
            unsafe {
                dgemm_(
                    &left,
                    &right,
                    &3,
                    &2,
                    &4,
                    &2.0,
                    a.as_ptr(),
                    &STRIDE,
                    b.as_ptr(),
                    &STRIDE,
                    &beta,
                    c.as_mut_ptr(),
                    &STRIDE,
                )
            };
            assert_near(
                &c,
                &stored(3, 2, |i, j| 2.0 * sum(4, |k| first(i, k) * second(k, j)) + 3.0 * beta),
            );
        }
    }

    #[test]
    fn dsyrk_and_dsyr2k_update_one_triangle() {
        for (part, letter) in [(b'U', b'N'), (b'U', b'T'), (b'L', b'N'), (b'L', b'T')] {
            let (a, b) = (operand(letter, 3, 4, first), operand(letter, 3, 4, second));
            let [mut one, mut two] = [0; 2].map(|_| stored(3, 3, |_, _| 3.0));
            unsafe {
                dsyrk_(
                    &part,
                    &letter,
                    &3,
                    &4,
                    &2.0,
                    a.as_ptr(),
                    &STRIDE,
                    &0.5,
                    one.as_mut_ptr(),
                    &STRIDE,
                );
                dsyr2k_(
                    &part,
                    &letter,
                    &3,
                    &4,
                    &2.0,
                    a.as_ptr(),
                    &STRIDE,
                    b.as_ptr(),
                    &STRIDE,
                    &0.5,
                    two.as_mut_ptr(),
                    &STRIDE,
                );
            }
            let updated = |term: fn(usize, usize, usize) -> f64| {
                stored(3, 3, |i, j| {
                    if within(part, i, j) { 2.0 * sum(4, |k| term(i, j, k)) + 1.5 } else { 3.0 }
                })
            };
            assert_near(&one, &updated(|i, j, k| first(i, k) * first(j, k)));
            assert_near(
                &two,
                &updated(|i, j, k| first(i, k) * second(j, k) + second(i, k) * first(j, k)),
            );
        }
    }

    #[test]
    fn dpotrf_factors_either_triangle_and_reports_an_indefinite_matrix() {
        let lower = |i: usize, j: usize| if i == j { 2.0 } else { first(i, j) * f64::from(i > j) };
        for part in *b"UL" {
            let triangle = |entry: &dyn Fn(usize, usize) -> f64| {
                stored(
                    4,
                    4,
                    |i, j| if within(part, i, j) { entry(i.max(j), i.min(j)) } else { 9.0 },
                )
            };
            let (mut a, mut info) = (triangle(&|i, j| sum(4, |k| lower(i, k) * lower(j, k))), 7);
            unsafe { dpotrf_(&part, &4, a.as_mut_ptr(), &STRIDE, &mut info) };
            assert_eq!(info, 0);
            assert_near(&a, &triangle(&lower));
            unsafe {
                dpotrf_(
                    &part,
                    &4,
                    triangle(&|i, j| 1.0 + f64::from(i != j)).as_mut_ptr(),
                    &STRIDE,
                    &mut info,
                )
            };
            assert!(info > 0);
        }
    }

    #[test]
    fn dgesdd_gives_orthonormal_factors_of_tall_and_wide_matrices() {
        for (rows, columns) in [(5, 3), (3, 5)] {
            let (mut a, mut u, mut vt, mut s) =
                (stored(rows, columns, first), [0.0; 36], [0.0; 36], [0.0; 3]);
            let (m, n, mut work, mut info) = (rows as i32, columns as i32, 0.0, 7);
            for size in [-1, 1] {
                let [a, s, u, vt] =
                    [a.as_mut_ptr(), s.as_mut_ptr(), u.as_mut_ptr(), vt.as_mut_ptr()];
                unsafe {
                    dgesdd_(
                        &b'S',
                        &m,
                        &n,
                        a,
                        &STRIDE,
                        s,
                        u,
                        &STRIDE,
                        vt,
                        &STRIDE,
                        &mut work,
                        &size,
                        null_mut(),
                        &mut info,
                    )
                };
            }
            assert!(info == 0 && work >= 1.0 && s[0] >= s[1] && s[1] >= s[2] && s[2] > 0.0);
            assert_near(
                &stored(rows, columns, |i, j| sum(3, |k| u[i + 6 * k] * s[k] * vt[k + 6 * j])),
                &stored(rows, columns, first),
            );
            assert_near(
                &stored(3, 3, |i, j| sum(rows, |k| u[k + 6 * i] * u[k + 6 * j])),
                &stored(3, 3, |i, j| f64::from(i == j)),
            );
        }
    }

    #[test]
    fn dsyevr_gives_the_eigenvalues_of_either_triangle_and_refuses_eigenvectors() {
        for (job, part) in [(b'N', b'U'), (b'N', b'L'), (b'V', b'L')] {
            // The second difference has the eigenvalues 2 − √2, 2 and 2 + √2.
            let mut a = stored(3, 3, |i, j| {
                if within(part, i, j) { [2.0, -1.0, 0.0][i.abs_diff(j)] } else { f64::NAN }
            });
            let (mut values, mut found, mut work, mut integers, mut info) =
                ([0.0; 3], 0, 0.0, 0, 7);
            #[rustfmt::skip]
            unsafe {
                dsyevr_(
                    &job, &b'A', &part, &3, a.as_mut_ptr(), &STRIDE, null(), null(), null(), null(), null(), &mut found,
                    values.as_mut_ptr(), null_mut(), null(), null_mut(), &mut work, &1, &mut integers, null(), &mut info,
                )
            };
            assert_eq!((info, found), (-i32::from(job == b'V'), 3));
            assert_near(&values, &[2.0 - 2f64.sqrt(), 2.0, 2.0 + 2f64.sqrt()]);
        }
    }
}
