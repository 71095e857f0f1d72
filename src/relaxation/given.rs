//! Rounding an approximate solution that the user has, of a program whose solutions form a cone.

use super::Relaxation;
use super::facial::{FacialReduction, Outcome};
use super::optimum::{convert_to_floats, round_near_last};
use super::rounding::ExactSolution;
use crate::model::{Block, Polynomial, Program, iter_float_terms};
use crate::solve::{Engine, Sdp, Solver, iter_lower_triangle};
use crate::{Control, Error, Result};
use itertools::{Itertools, izip};
use soscert_linalg::{Matrix, add_scaled, dot, least_squares, norm, product, scale};
use std::ops::Range;

tuning! {
    /// A given solution may miss its equations by this fraction of its size.
    max_residual: f64 = 1e-3,
    /// It is moved by at most this fraction towards an interior solution.
    max_blend: f64 = 0.01,
    /// The most programs that facial reduction solves.
    max_solves: usize = 12,
    /// Conjugate gradients end at this relative gradient, near the rounding error.
    tolerance: f64 = 1e-14,
    /// They make at most this many steps for each unknown, since rounding delays them.
    steps_per_unknown: usize = 4,
}

/// The part of a solution that is given. The rest follows from the equations.
pub enum Given {
    Multipliers(Vec<f64>),
    Grams(Vec<Matrix>),
}

/// Sets the `unknowns` in `range` so that they meet the equations of `sdp` best, by conjugate
/// gradients. Returns the norm of the residual.
fn fit_unknowns(sdp: &Sdp, unknowns: &mut [f64], range: Range<usize>) -> f64 {
    let multiply = |columns: Range<usize>, values: &[f64]| {
        let mut image = vec![0.0; sdp.target.len()];
        for (column, value) in izip!(sdp.matrix.outer_iterator().skip(columns.start), values) {
            column.iter().for_each(|(row, entry)| image[row] += entry * value);
        }
        image
    };
    let mut residual = sdp.target.clone();
    add_scaled(&mut residual, -1.0, &multiply(0..unknowns.len(), unknowns));
    let (mut direction, mut previous, min_norm) =
        (vec![0.0; range.len()], 1.0, TUNING.tolerance * norm(&residual));
    for _ in 0..TUNING.steps_per_unknown * range.len() {
        let columns = sdp.matrix.outer_iterator().take(range.end).skip(range.start);
        let gradient = columns.map(|column| column.dot_dense(&residual)).collect_vec();
        let square = dot(&gradient, &gradient);
        if square.sqrt() <= min_norm {
            break;
        }
        scale(&mut direction, square / std::mem::replace(&mut previous, square));
        add_scaled(&mut direction, 1.0, &gradient);
        let image = multiply(range.clone(), &direction);
        let length = square / dot(&image, &image);
        add_scaled(&mut unknowns[range.clone()], length, &direction);
        add_scaled(&mut residual, -length, &image);
    }
    norm(&residual)
}

/// Returns the matrix on the basis `face` that is nearest to `gram`, which is on the basis `full`.
fn project_gram(gram: &Matrix, full: &[Polynomial], face: &[Polynomial]) -> Option<Matrix> {
    if face.is_empty() || face == full {
        return Some(gram.submatrix(0, 0, face.len(), face.len()).to_owned());
    }
    let monomials = full.iter().flat_map(Polynomial::monomials).sorted().dedup().collect_vec();
    let to_vector = |element: &Polynomial| {
        let mut vector = vec![0.0; monomials.len()];
        iter_float_terms(element)
            .for_each(|(m, value)| vector[monomials.partition_point(|other| *other < m)] = value);
        vector
    };
    let columns = face.iter().map(to_vector).collect_vec();
    let matrix = Matrix::from_fn(monomials.len(), face.len(), |i, j| columns[j][i]);
    let coordinates =
        full.iter().map(|element| least_squares(matrix.as_ref(), &to_vector(element), 0.0));
    let coordinates: Vec<_> = coordinates.collect::<Option<_>>()?;
    let change = Matrix::from_fn(face.len(), full.len(), |i, j| coordinates[j][i]);
    Some(product(product(change.as_ref(), gram.as_ref()).as_ref(), change.transpose()))
}

impl Given {
    /// Returns all unknowns of `face`, which is `program` with smaller bases, unless they miss its
    /// equations.
    fn complete(&self, program: &Program, face: &Program, sdp: &Sdp) -> Option<Vec<f64>> {
        let (free_count, mut unknowns) = (sdp.values.len(), Vec::new());
        let range = match self {
            Self::Multipliers(multipliers) => {
                unknowns.clone_from(multipliers);
                free_count..sdp.matrix.cols()
            }
            Self::Grams(grams) => {
                unknowns.resize(free_count, 0.0);
                for (gram, full, face) in izip!(grams, &program.blocks, &face.blocks) {
                    let projected = project_gram(gram, &full.basis, &face.basis)?;
                    unknowns.extend(
                        iter_lower_triangle(face.basis.len()).map(|index| projected[index]),
                    );
                }
                0..free_count
            }
        };
        unknowns.resize(sdp.matrix.cols(), 0.0);
        let residual = fit_unknowns(sdp, &mut unknowns, range);
        let terms = izip!(sdp.matrix.outer_iterator(), &unknowns)
            .map(|(column, x)| norm(column.data()) * x);
        (residual <= TUNING.max_residual * norm(&terms.collect_vec())).then_some(unknowns)
    }

    /// Returns an exact solution of `program` near this one, with definite Gram matrices on a face
    /// on which the first block remains.
    ///
    /// # Errors
    /// [`Error::Input`] if this is far from meeting the equations.
    pub fn round(&self, program: &Program, control: &Control) -> Result<Option<ExactSolution>> {
        let relaxation = Relaxation::new(program);
        let cause = "the given numbers do not meet the equations of the statement to three digits";
        let point =
            self.complete(program, program, &relaxation.sdp).ok_or_else(|| Error::input(cause))?;
        if let Some(exact) = round_near_last(program, &relaxation, &[point], control)? {
            return Ok(Some(exact));
        }
        let mut search = FacialReduction {
            solver: Solver::Engine(Engine::Auto),
            is_useful: &|blocks: &[Block]| !blocks[0].basis.is_empty(),
            known_face: &|blocks| Ok(blocks.to_vec()),
            remaining_solves: TUNING.max_solves,
            control,
        };
        let Outcome::Found(interior) = search.find_solution(program.clone())? else {
            return Ok(None);
        };
        let mut face = program.clone();
        izip!(&mut face.blocks, &interior.grams)
            .for_each(|(block, gram)| block.basis.clone_from(&gram.basis));
        let relaxation = Relaxation::new(&face);
        let Some(point) = self.complete(program, &face, &relaxation.sdp) else { return Ok(None) };
        let mut anchor = convert_to_floats(&interior);
        let multiple = TUNING.max_blend * norm(&point) / norm(&anchor);
        scale(&mut anchor, multiple);
        add_scaled(&mut anchor, 1.0 - TUNING.max_blend, &point);
        round_near_last(&face, &relaxation, &[anchor, point], control)
    }
}
