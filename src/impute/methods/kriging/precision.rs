//! Solving with the inverse of a covariance in the holes of a dense tensor.
//!
//! The inverse is diagonal in the covariance's eigenbases, so a step of conjugate gradients is two
//! rotations.

use super::covariance::{Covariance, Rotation};
use crate::control::Random;
use itertools::{Itertools, iproduct, izip};
use rand::RngExt;
use soscert_linalg::Single;

/// The cells of a dense tensor that are not observed.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Holes {
    /// 1 in a hole, and 0 at an observation.
    pub hidden: Vec<f32>,
    /// The axis along which whole fibres may be missing.
    pub fibre_axis: Option<usize>,
}

/// The preconditioner on whole missing fibres. Their entries are so correlated that the diagonal
/// alone converges slowly.
struct Fibres {
    /// The cells of the fibres: the first of each, then the second of each, and so on.
    cells: Vec<usize>,
    /// The matrices into the eigenbasis of their axis and out of it, and the one that swaps rows
    /// and columns in between.
    basis_changes: [Single; 3],
    /// The diagonal of the precision in that basis.
    diagonal: Vec<f32>,
}

impl Fibres {
    fn new(
        covariance: &Covariance,
        values: &[f32],
        Holes { hidden, fibre_axis }: &Holes,
    ) -> Option<Self> {
        let axis = (*fibre_axis)?;
        let lengths = covariance.lengths();
        let length = lengths[axis];
        let stride = lengths[axis + 1..].iter().product::<usize>();
        let starts = iproduct!((0..hidden.len()).step_by(length * stride), 0..stride)
            .map(|(block, offset)| block + offset);
        let starts = starts
            .filter(|start| (0..length).all(|index| hidden[start + index * stride] > 0.0))
            .collect_vec();
        let cells = iproduct!(0..length, &starts)
            .map(|(index, start)| start + index * stride)
            .collect_vec();
        let mut diagonal = values.to_vec();
        let [inward, outward] = covariance.build_basis_changes(axis);
        covariance
            .build_diagonal_map(Some(axis))
            .apply(&mut diagonal, &mut vec![0.0; values.len()]);
        let diagonal = cells.iter().map(|&cell| diagonal[cell]).collect();
        let basis_changes = [inward, outward, Single::identity(starts.len())];
        (!starts.is_empty()).then_some(Self { cells, basis_changes, diagonal })
    }

    fn apply_inverse(&self, residual: &[f32], result: &mut [f32]) {
        let [inward, outward, swap] = &self.basis_changes;
        let mut values = self.cells.iter().map(|&cell| residual[cell]).collect_vec();
        let mut buffer = vec![0.0; values.len()];
        inward.apply_mode_product(&values, &mut buffer);
        swap.apply_mode_product(&buffer, &mut values);
        values.iter_mut().zip(&self.diagonal).for_each(|(value, diagonal)| *value /= diagonal);
        outward.apply_mode_product(&values, &mut buffer);
        swap.apply_mode_product(&buffer, &mut values);
        self.cells.iter().zip(values).for_each(|(&cell, value)| result[cell] = value);
    }
}

fn dot(left: &[f32], right: &[f32]) -> f64 {
    let ((left_lanes, left_rest), (right_lanes, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    let lanes = left_lanes.iter().zip(right_lanes);
    let sums = lanes.fold([0.0; 16], |sums, (left, right)| {
        std::array::from_fn(|k| sums[k] + left[k] * right[k])
    });
    sums.into_iter()
        .chain(left_rest.iter().zip(right_rest).map(|(left, right)| left * right))
        .map(f64::from)
        .sum()
}

pub struct Precision {
    rotations: [Rotation; 2],
    values: Vec<f32>,
    /// One over the diagonal in the holes, and 0 elsewhere.
    preconditioner: Vec<f32>,
    fibres: Option<Fibres>,
    buffer: Vec<f32>,
}

impl Precision {
    pub fn new(covariance: &Covariance, holes: &Holes) -> Self {
        let rotations = [
            covariance.build_rotation_to_eigenbasis(),
            covariance.build_rotation_from_eigenbasis(),
        ];
        let values = covariance.compute_precisions();
        let mut preconditioner = values.clone();
        let mut buffer = vec![0.0; values.len()];
        covariance.build_diagonal_map(None).apply(&mut preconditioner, &mut buffer);
        preconditioner
            .iter_mut()
            .zip(&holes.hidden)
            .for_each(|(entry, hidden)| *entry = hidden / *entry);
        Self {
            fibres: Fibres::new(covariance, &values, holes),
            rotations,
            values,
            preconditioner,
            buffer,
        }
    }

    pub fn apply(&mut self, tensor: &mut Vec<f32>) {
        self.rotations[0].apply(tensor, &mut self.buffer);
        tensor.iter_mut().zip(&self.values).for_each(|(entry, value)| *entry *= value);
        self.rotations[1].apply(tensor, &mut self.buffer);
    }

    /// A draw whose covariance is this matrix. Only its first two moments matter, so it is made
    /// from signs.
    pub fn draw_sample(&mut self, random: &mut Random) -> Vec<f32> {
        let mut draw = self.values.iter().map(|value| value.sqrt()).collect_vec();
        for chunk in draw.chunks_mut(32) {
            let bits: u32 = random.random();
            chunk
                .iter_mut()
                .enumerate()
                .for_each(|(k, entry)| *entry *= 1.0 - 2.0 * (bits >> k & 1) as f32);
        }
        self.rotations[1].apply(&mut draw, &mut self.buffer);
        draw
    }

    /// Moves `point` in the holes so as to remove `residual` there, by conjugate gradients.
    /// `residual` follows, everywhere.
    pub fn solve(&mut self, point: &mut [f32], residual: &mut [f32], steps: usize) {
        let mut direction = vec![0.0; point.len()];
        let mut image = vec![0.0; point.len()];
        let mut previous = f64::INFINITY;
        for _ in 0..steps {
            izip!(&mut image, &*residual, &self.preconditioner)
                .for_each(|(scaled, residual, scale)| *scaled = residual * scale);
            self.fibres.iter().for_each(|fibres| fibres.apply_inverse(residual, &mut image));
            let size = dot(residual, &image);
            let momentum = (size / previous) as f32;
            for (direction, image) in direction.iter_mut().zip(&mut image) {
                *direction = *image + momentum * *direction;
                *image = *direction;
            }
            self.apply(&mut image);
            let length = (size / dot(&direction, &image)) as f32;
            if !(length.is_finite() && length > 0.0) {
                return;
            }
            point
                .iter_mut()
                .zip(&direction)
                .for_each(|(entry, direction)| *entry += length * direction);
            residual.iter_mut().zip(&image).for_each(|(entry, image)| *entry -= length * image);
            previous = size;
        }
    }
}
