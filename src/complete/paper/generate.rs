//! Seeded planted instances.

use crate::complete::Observations;
use crate::control::{Random, sample_gaussian};
use crate::exact::number::{reduce_fraction, split_primitive_part};
use crate::model::{Rational, whole};
use crate::{Control, Error, Result};
use itertools::{Itertools, iproduct};
use num_bigint::BigInt;
use rand::{RngExt, SeedableRng};
use soscert_algebra::exact::dot;
use soscert_verifier::format::{Integers, Number, Term};
use soscert_verifier::identifiability::cell_to_position;
use soscert_verifier::tensor::Terms;
use std::ops::Range;

/// The maximum number of observed entries, and the most numbers in the factors, of a planted
/// instance.
const MAX_SIZE: usize = 20_000_000;

/// How the factors are drawn.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Integers from ±1 to ±9.
    Signed,
    /// Integers from 1 to 9, so that the terms are correlated.
    Positive,
    /// Normal numbers, rounded to three decimal places.
    Gaussian,
    /// The paper's case: orthonormal vectors, here with rational entries, and weights 1, 2, ….
    Orthonormal,
}

/// The parameters of a planted instance.
#[derive(Clone, Copy, Debug)]
pub struct Plan<Shape = [usize; 3]> {
    /// The lengths of the axes, of which there are at least three.
    pub shape: Shape,
    /// The number of rank-one terms.
    pub rank: usize,
    /// The number of observed entries, which are drawn uniformly without replacement.
    pub entries: usize,
    /// How the factors are drawn.
    pub kind: Kind,
    /// The seed. One seed gives the same instance on every machine.
    pub seed: u64,
}

/// A low-rank tensor and some of its entries.
#[derive(Clone, Debug)]
pub struct Planted {
    /// The terms, with their vectors in the order of the axes. Beyond three, neighbouring axes are
    /// folded together.
    pub terms: Vec<Term>,
    /// The observed entries.
    pub observations: Observations,
}

fn draw_signed_vector(random: &mut Random, length: usize) -> Vec<BigInt> {
    (0..length)
        .map(|_| BigInt::from(random.random_range(1..=9) * if random.random() { 1 } else { -1 }))
        .collect()
}

/// Column k is H₁⋯Hₖ·eₖ, where the reflection Hₖ sends eₖ to a rational unit vector on the
/// coordinates from k on.
fn draw_orthonormal_vectors(random: &mut Random, length: usize, rank: usize) -> Vec<Vec<Rational>> {
    let mut normals: Vec<Vec<BigInt>> = Vec::new();
    let column = |k: usize| {
        let mut vector = draw_signed_vector(random, length - k);
        while dot(&vector, &vector).sqrt().pow(2) != dot(&vector, &vector) {
            let index = random.random_range(0..vector.len() as u64) as usize;
            vector[index] = draw_signed_vector(random, 1).remove(0);
        }
        let mut denominator = dot(&vector, &vector).sqrt();
        vector.splice(0..0, vec![BigInt::ZERO; k]);
        let mut normal = vector.clone();
        normal[k] -= &denominator;
        for normal in normals.iter().rev().filter(|normal| dot(normal, normal) != BigInt::ZERO) {
            let square = dot(normal, normal);
            let twice = dot(normal, &vector) * 2;
            vector = vector
                .iter()
                .zip(normal)
                .map(|(entry, normal)| entry * &square - normal * &twice)
                .collect();
            denominator *= square;
        }
        normals.push(normal);
        vector.into_iter().map(|entry| reduce_fraction(entry, denominator.clone())).collect()
    };
    (0..rank).map(column).collect()
}

impl<Shape: AsRef<[usize]>> Plan<Shape> {
    fn draw_factor(&self, random: &mut Random, length: usize) -> Vec<Vec<Rational>> {
        let vector = |random: &mut Random| -> Vec<Rational> {
            match self.kind {
                Kind::Positive => (0..length).map(|_| whole(random.random_range(1..=9))).collect(),
                Kind::Gaussian => {
                    let thousandths = |value: f64| {
                        reduce_fraction(
                            ((value * 1000.0).abs().ceil().copysign(value) as i64).into(),
                            1000.into(),
                        )
                    };
                    sample_gaussian(random, length).into_iter().map(thousandths).collect()
                }
                _ => draw_signed_vector(random, length).into_iter().map(whole).collect(),
            }
        };
        match self.kind {
            _ if length == 1 => vec![vec![whole(1)]; self.rank],
            Kind::Orthonormal => draw_orthonormal_vectors(random, length, self.rank),
            _ => (0..self.rank).map(|_| vector(random)).collect(),
        }
    }

    /// Draws the instance.
    pub fn generate_instance(&self) -> Result<Planted> {
        let &Self { rank, entries, kind, seed, .. } = self;
        let shape = self.shape.as_ref();
        if shape.len() < 3 {
            return Err(Error::input(
                "the shape must have at least three axes; a matrix has one of length 1",
            ));
        }
        let groups =
            [0, 1, 2].map(|k| (k * shape.len()).div_ceil(3)..((k + 1) * shape.len()).div_ceil(3));
        let size = shape
            .iter()
            .try_fold(1usize, |size, &length| size.checked_mul(length))
            .unwrap_or(usize::MAX);
        if entries == 0 || entries > size || rank == 0 {
            return Err(Error::input(format!(
                "the rank must be positive and the entries from 1 to {size}, found rank {rank} and {entries} entries"
            )));
        }
        if kind == Kind::Orthonormal && shape.iter().any(|&length| length > 1 && length < rank) {
            return Err(Error::input(format!(
                "{rank} orthonormal vectors do not fit in the shape {shape:?}"
            )));
        }
        let count_numbers = |axes: &Range<usize>| {
            shape[axes.clone()].iter().fold(rank, |count, &n| count.saturating_mul(n))
        };
        if groups.iter().map(count_numbers).fold(entries, usize::max) > MAX_SIZE
            || rank > 200
            || size == usize::MAX
        {
            return Err(Error::limit(format!(
                "an instance may have rank 200, {MAX_SIZE} entries and as many numbers in a factor"
            )));
        }
        let mut random = Random::seed_from_u64(seed);
        let factors =
            shape.iter().map(|&length| self.draw_factor(&mut random, length)).collect_vec();
        let term = |i: usize| {
            let outer = |left: Vec<Rational>, right: Vec<Rational>| {
                iproduct!(&left, &right).map(|(a, b)| a * b).collect()
            };
            let folded = |axes: Range<usize>| {
                factors[axes].iter().map(|factor| factor[i].clone()).reduce(outer)
            };
            let [x, y, z] =
                groups.clone().map(|axes| split_primitive_part(&folded(axes).unwrap_or_default()));
            let weight = whole(if kind == Kind::Orthonormal { i + 1 } else { 1 }) * x.1 * y.1 * z.1;
            Term { weight: Number(weight), vectors: [x.0, y.0, z.0].map(Integers) }
        };
        let terms: Vec<Term> = (0..rank).map(term).collect();
        let observations =
            observe_cells(&terms, shape, rand::seq::index::sample(&mut random, size, entries))?;
        Ok(Planted { terms, observations })
    }
}

/// The entries of a sum of terms at these cells, which are numbered in row-major order.
pub fn observe_cells(
    terms: &[Term],
    shape: impl AsRef<[usize]>,
    cells: impl IntoIterator<Item = usize>,
) -> Result<Observations> {
    let shape = shape.as_ref();
    let size = shape.iter().product::<usize>();
    let folded = terms
        .first()
        .filter(|_| shape.len() != 3)
        .map(|term| term.vectors.each_ref().map(|vector| vector.0.len()));
    let dims @ [_, n2, n3] = folded.or(shape.try_into().ok()).unwrap_or([size, 1, 1]);
    if dims.iter().product::<usize>() != size {
        return Err(Error::input(format!("the terms do not have the shape {shape:?}")));
    }
    let terms = Terms::new(terms, dims, &Control::default().create_budget())
        .map_err(Error::from_internal)?;
    let entry = |cell: usize| {
        let (numerator, denominator) =
            terms.compute_entry([cell / (n2 * n3), cell / n3 % n2, cell % n3]).into_raw();
        (cell_to_position(shape, cell), reduce_fraction(numerator, denominator))
    };
    Observations::new(shape, cells.into_iter().sorted_unstable().map(entry))
}
