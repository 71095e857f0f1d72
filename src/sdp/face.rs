//! Facial reduction: the rational subspace that holds the range of every feasible Y.

use super::program::{Entry, FloatProgram, Partition, add_matrix, compute_norm};
use crate::exact::number::split_primitive_part;
use crate::relaxation::facial::recognise_by_fractions;
use itertools::{Itertools, izip};
use num_bigint::BigInt;
use num_traits::Zero;
use soscert_linalg::{Matrix, Real, Spectrum, View, compute_spectrum};
use soscert_verifier::format::{Integer, SparseVector};
use std::collections::{BTreeMap, HashMap};

tuning! {
    /// An eigenvalue of the most interior Y may belong to its kernel if it is below this fraction
    /// of the largest.
    max_kernel_eigenvalue: f64 = 1e-5,
    /// Eigenvalues count as at least this fraction, so that no gap is found among rounding errors.
    min_eigenvalue: f64 = 1e-10,
    /// A matrix of the data is semidefinite if this fraction of its norm makes it definite.
    semidefinite_tolerance: f64 = 1e-12,
}

/// The columns of a matrix V.
pub type Face = Vec<SparseVector>;

fn compute_spectra<T: Real>(partition: &Partition, matrix: &[T]) -> Option<Vec<Spectrum>> {
    let decompose = |(side, triangle): (usize, &[T])| {
        let get_entry =
            |i: usize, j: usize| triangle[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)].to_double();
        compute_spectrum(Matrix::from_fn(side, side, get_entry).as_ref())
    };
    partition.iter_triangles(matrix).map(decompose).collect()
}

/// Returns a rational basis of the vectors that are orthogonal to what `select` takes from each of
/// the `spectra`. Each has a row that no other has.
fn find_complement(
    partition: &Partition,
    spectra: &[Spectrum],
    select: impl Fn(&Spectrum) -> View,
) -> Option<Face> {
    let mut face = Face::new();
    for (rows, spectrum) in izip!(&partition.blocks, spectra) {
        let excluded = select(spectrum);
        if excluded.ncols() == 0 {
            face.extend(rows.iter().map(|&row| vec![(row, Integer(1.into()))]));
        } else if excluded.ncols() < rows.len() {
            for vector in recognise_by_fractions(excluded)? {
                let (rows, values): (Vec<usize>, Vec<_>) =
                    izip!(rows, vector).filter(|(_, value)| !value.is_zero()).unzip();
                face.push(
                    izip!(rows, split_primitive_part(&values).0.into_iter().map(Integer)).collect(),
                );
            }
        }
    }
    Some(face)
}

/// Returns the range of an approximate semidefinite `matrix`, if it seems to be singular and the
/// range has short fractions.
pub fn find_range<T: Real>(partition: &Partition, matrix: &[T]) -> Option<Face> {
    let spectra = compute_spectra(partition, matrix)?;
    let values = spectra.iter().flat_map(|spectrum| &spectrum.values);
    let values = values.copied().sorted_by(f64::total_cmp).collect_vec();
    let largest = values.last().copied().unwrap_or(0.0);
    // The kernel ends at the widest gap in the spectrum.
    let compute_gap = |[low, high]: &&[f64; 2]| high / low.max(TUNING.min_eigenvalue * largest);
    let gaps =
        values.array_windows().filter(|[low, _]| *low < TUNING.max_kernel_eigenvalue * largest);
    let &[threshold, _] = gaps.max_by(|a, b| compute_gap(a).total_cmp(&compute_gap(b)))?;
    find_complement(partition, &spectra, |spectrum| {
        spectrum.vectors.subcols(0, spectrum.values.partition_point(|&value| value <= threshold))
    })
}

/// Returns the multiple of `matrix` that is positive semidefinite and has norm 1, if one is.
fn find_semidefinite_multiple<T: Real>(matrix: &[Entry<T>]) -> Option<f64> {
    let diagonal = matrix.iter().filter(|entry| entry.is_diagonal());
    let multiple = diagonal.clone().next()?.value.to_double().signum() / compute_norm(matrix);
    let rows = diagonal.map(|entry| entry.row).collect_vec();
    let locate = |entry: &Entry<T>| {
        Some((rows.binary_search(&entry.row).ok()?, rows.binary_search(&entry.column).ok()?))
    };
    let positions = matrix.iter().map(locate).collect::<Option<Vec<_>>>()?;
    let blocks = soscert_verifier::sdp::find_components(rows.len(), positions.iter().copied());
    let partition = Partition::new(rows.len(), blocks);
    let mut dense = vec![0.0; partition.count_entries()];
    for ((i, j), entry) in izip!(positions, matrix) {
        let shift = if i == j { TUNING.semidefinite_tolerance } else { 0.0 };
        dense[partition.get_index(i, j)] = multiple * entry.value.to_double() + shift;
    }
    partition.factor(&mut dense).map(|()| multiple)
}

/// Replaces columns that share their entries in shared rows by differences along a binary tree.
/// Then few columns have those rows, so the matrices on the face stay sparse, and it stays well
/// conditioned.
fn sparsify(face: &Face) -> Face {
    let counts = face.iter().flatten().map(|entry| entry.0).counts();
    let mut classes = HashMap::<_, Vec<usize>>::new();
    let mut combinations = Face::new();
    for (index, column) in face.iter().enumerate() {
        let shared = column.iter().filter(|entry| counts[&entry.0] > 1);
        let shared = shared.map(|(row, value)| (*row, &value.0)).collect_vec();
        let members = (!shared.is_empty()).then(|| classes.entry(shared).or_default());
        let parent = members.and_then(|members| {
            members.push(index);
            members.len().checked_sub(2).map(|count| members[count / 2])
        });
        let terms = parent.map(|parent| (parent, -1)).into_iter().chain([(index, 1)]);
        combinations.push(terms.map(|(index, sign)| (index, Integer(sign.into()))).collect());
    }
    compose_faces(face, &combinations)
}

/// Finds the equations ⟨Fᵢ, Y⟩ = 0 with a semidefinite Fᵢ, which confine Y to its kernel. Returns
/// that face, and a direction of x that adds those matrices to S(x) at no cost.
pub fn find_evident_face<T: Real>(program: &FloatProgram<T>) -> Option<(Face, Vec<T>)> {
    let find_multiple = |(&cost, matrix): (&T, &Vec<Entry<T>>)| {
        T::from(
            (cost == T::ZERO).then(|| find_semidefinite_multiple(matrix)).flatten().unwrap_or(0.0),
        )
    };
    let direction =
        izip!(&program.objective, &program.matrices[1..]).map(find_multiple).collect_vec();
    direction.iter().find(|&&multiple| multiple != T::ZERO)?;
    let mut sum = program.build_zero();
    izip!(&direction, &program.matrices[1..])
        .for_each(|(&x, matrix)| add_matrix(&mut sum, x, matrix));
    let face = find_complement(
        &program.partition,
        &compute_spectra(&program.partition, &sum)?,
        |spectrum| {
            let nullity = spectrum.values.partition_point(|&value| value < TUNING.min_eigenvalue);
            spectrum.vectors.subcols(nullity, spectrum.values.len() - nullity)
        },
    )?;
    Some((sparsify(&face), direction))
}

/// Returns the product of the matrices `outer` and `inner`.
pub fn compose_faces(outer: &Face, inner: &Face) -> Face {
    let combine = |column: &SparseVector| {
        let mut sums = BTreeMap::<usize, BigInt>::new();
        for (index, Integer(coefficient)) in column {
            for (row, Integer(value)) in &outer[*index] {
                *sums.entry(*row).or_default() += coefficient * value;
            }
        }
        sums.into_iter()
            .filter(|(_, sum)| !sum.is_zero())
            .map(|(row, sum)| (row, Integer(sum)))
            .collect()
    };
    inner.iter().map(combine).collect()
}
