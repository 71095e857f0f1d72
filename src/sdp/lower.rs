//! From a floating-point Y to the witness of a lower bound.

use super::equations::Equations;
use super::face::{Face, compose_faces, find_range};
use super::kernel::Kernel;
use super::program::{Entry, FloatProgram, compute_inner_product};
use super::solver::Path;
use super::upper::round_bound;
use crate::exact::number::{
    real_to_fixed_point, real_to_rational, round_to_digits, to_exact_rational,
};
use crate::solve::find_certifiable;
use crate::{Control, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_algebra::exact::Round;
use soscert_linalg::Real;
use soscert_verifier::format::{Integer, Integers, Number, SdpLower};
use soscert_verifier::sdp::{Program, restrict_to_face};

tuning! {
    /// A witness first has room for this many times the estimate of its rounding errors.
    initial_safety: f64 = 2.0,
    /// The maximum number of faces that are tried, each within the last.
    max_faces: usize = 8,
}

pub const INITIAL_SAFETY: f64 = TUNING.initial_safety;

/// A program that may be restricted to a face, with iterates of Y that meet its equations.
pub struct DualPath<T> {
    pub program: FloatProgram<T>,
    pub equations: Equations,
    face: Option<Face>,
    path: Vec<Vec<T>>,
}

/// How the program for a solver is made from that for the checker.
pub type Normalisation<T> = fn(FloatProgram<T>) -> FloatProgram<T>;

/// δ, and a bound that rule M6 accepts with it.
pub struct Shifted<T> {
    pub shift: f64,
    value: T,
}

/// Returns the function that rounds `dual`, if there is one, with room for a multiple of its
/// errors.
pub fn round_path<T: Real>(dual: Option<&DualPath<T>>) -> impl Fn(f64) -> Result<Option<SdpLower>> {
    move |safety| Ok(dual.and_then(|dual| dual.round_lower(safety)))
}

impl<T: Real> DualPath<T> {
    /// Projects `path`, whose points are for `program`, onto its equations.
    pub fn new(
        program: FloatProgram<T>,
        face: Option<Face>,
        mut path: Vec<Vec<T>>,
        control: &Control,
    ) -> Option<Self> {
        let equations = Equations::new(&program, control)?;
        path.iter_mut().for_each(|dual| equations.project(&program, dual));
        Some(Self { program, equations, face, path })
    }

    /// Solves `program` on `face` to this relative `tolerance`. Returns the iterates of x too.
    pub fn solve_on_face(
        program: &Program,
        face: Face,
        normalise: Normalisation<T>,
        tolerance: f64,
        control: &Control,
    ) -> Result<(Vec<Vec<T>>, Option<Self>)> {
        // A face that is too dense for the verifier still leaves the upper bound.
        let Ok(restricted) = restrict_to_face(program, &face, &control.create_budget()) else {
            return Ok((Vec::new(), None));
        };
        let floats = FloatProgram::new(&restricted);
        let normalised = normalise(floats.clone());
        let kernel = if normalised.matrices.len() == floats.matrices.len() {
            Kernel::from_opposite_rows(&restricted, &floats, control)?
        } else {
            Kernel::default()
        };
        let Path { points, duals } = normalised.trace_path(&kernel, None, tolerance, control)?;
        Ok((points, Self::new(floats, Some(face), duals, control)))
    }

    fn has_witness(&self) -> bool {
        self.find_factor(TUNING.initial_safety).is_some()
    }

    /// Returns a path on which a Y can be certified, if one is found: this one, or this one with an
    /// interior point, or one on a narrower face of `program`.
    pub fn reach_interior(
        mut self,
        program: &Program,
        normalise: Normalisation<T>,
        tolerance: f64,
        control: &Control,
    ) -> Result<Option<Self>> {
        for _ in 0..TUNING.max_faces {
            if self.has_witness() {
                return Ok(Some(self));
            }
            let interior =
                normalise(self.program.clone()).find_interior_dual(&Kernel::default(), control)?;
            let Some(mut interior) = interior else { break };
            let inner = find_range(&self.program.partition, &interior);
            self.equations.project(&self.program, &mut interior);
            self.path.insert(0, interior);
            if self.has_witness() {
                return Ok(Some(self));
            }
            let Some(inner) = inner else { break };
            let face =
                self.face.map_or_else(|| inner.clone(), |outer| compose_faces(&outer, &inner));
            let (_, Some(next)) =
                Self::solve_on_face(program, face, normalise, tolerance, control)?
            else {
                break;
            };
            self = next;
        }
        Ok(None)
    }

    /// Returns the shift that a Y needs, with `safety` times the room for its rounding errors. It
    /// has this `diagonal`, and `multiply` gives its inner product with a matrix.
    pub fn compute_shift(
        &self,
        diagonal: &[f64],
        multiply: impl Fn(&[Entry<T>]) -> T,
        safety: f64,
    ) -> Option<Shifted<T>> {
        let Self { program, equations, .. } = self;
        let largest = diagonal.iter().copied().fold(0.0, f64::max);
        // The factor is rounded to a fixed point, and the norms of its rows are the diagonal's
        // roots.
        let estimate_error = |matrix: &[Entry<T>]| {
            let compute_square = |entry: &Entry<T>| {
                entry.get_weight().to_double().powi(2)
                    * largest
                    * diagonal[entry.row].max(diagonal[entry.column])
            };
            T::PRECISION * matrix.iter().map(compute_square).sum::<f64>().sqrt()
        };
        let estimate_residual = |i: usize| {
            let residual = (program.objective[i - 1] - multiply(&program.matrices[i])).to_double();
            (residual.abs() + estimate_error(&program.matrices[i])) / equations.norms[i]
        };
        let residual = equations.iter_independent().map(estimate_residual).fold(0.0, f64::max);
        let count = equations.iter_independent().count() as f64;
        let shift = safety * residual * (count / equations.margin).sqrt();
        let constant = &program.matrices[0];
        let loss = 2.0 * shift * equations.norms[0] + safety * estimate_error(constant);
        let value = multiply(constant) - T::from(loss);
        (value.to_double().is_finite() && shift.is_finite()).then_some(Shifted { shift, value })
    }

    /// Returns the shift and the factor of a point near the last of the path, if one is found that
    /// is feasible by `safety` times the rounding error.
    fn find_factor(&self, safety: f64) -> Option<(Shifted<T>, Vec<T>)> {
        let partition = &self.program.partition;
        let diagonal_indices =
            (0..self.program.side()).map(|row| partition.get_index(row, row)).collect_vec();
        find_certifiable(&self.path, |dual| {
            let diagonal =
                diagonal_indices.iter().map(|&index| dual[index].to_double()).collect_vec();
            let shifted = self.compute_shift(
                &diagonal,
                |matrix| compute_inner_product(matrix, dual),
                safety,
            )?;
            let mut factor = dual.to_vec();
            diagonal_indices.iter().for_each(|&index| factor[index] -= T::from(shifted.shift));
            partition.factor(&mut factor).map(|()| (shifted, factor))
        })
    }

    /// Returns the witness with this shift, whose factor has these `rows`.
    pub fn build_lower(&self, Shifted { shift, value }: Shifted<T>, rows: &[&[T]]) -> SdpLower {
        let entries = rows.iter().copied().flatten().map(|entry| entry.to_double().abs());
        let largest = entries.fold(T::PRECISION, f64::max);
        // The checker multiplies numbers that are longer than a double's more slowly.
        let bits = (i64::from(T::SIGNIFICAND_BITS) + 1 - largest.log2().ceil() as i64).max(0);
        let round_row =
            |row: &&[T]| Integers(row.iter().map(|&x| real_to_fixed_point(x, bits)).collect());
        SdpLower {
            value: round_bound::<T>(&real_to_rational(value), Round::Down),
            face: self.face.clone(),
            denominator: Integer(BigInt::from(1) << bits),
            factor: rows.iter().map(round_row).collect(),
            shift: Number(to_exact_rational(shift)),
            dependent: self.equations.dependent.clone(),
            margin: Number(round_to_digits(
                &to_exact_rational(self.equations.margin),
                2,
                Round::Down,
            )),
            multipliers: None,
        }
    }

    /// Returns a witness from the path, with room for `safety` times the rounding error.
    pub fn round_lower(&self, safety: f64) -> Option<SdpLower> {
        let (shifted, factor) = self.find_factor(safety)?;
        let partition = &self.program.partition;
        // Rows of different blocks share columns, since no matrix has an entry between them.
        let get_row = |row: usize| {
            let end = partition.get_index(row, row);
            &factor[end - partition.locations[row].1..=end]
        };
        Some(self.build_lower(shifted, &(0..self.program.side()).map(get_row).collect_vec()))
    }
}
