//! An exact solution of a program's identity with positive definite Gram matrices, by facial
//! reduction.
//!
//! Rounding needs a margin. Where the best margin is zero, every solution shares a kernel: it is
//! guessed from the numerical one, each basis is cut down to its complement, and the smaller
//! program is solved again. Where the margin is positive but below the solver's accuracy, the bases
//! are rescaled to magnify it. A wrong guess only loses time.

mod guess;
mod kernel;
mod refine;

pub use kernel::{recognise_by_fractions, recognise_by_lattice};

use crate::certified::catch_undecided;
use crate::exact::number::{power_of_two, real_to_fixed_point};
use crate::model::{Block, Polynomial, Program, Solution, Span, scaled};
use crate::relaxation::lowering::Relaxation;
use crate::relaxation::rounding::{ExactSolution, Identity};
use crate::solve::{Engine, Solver, find_interior_point};
use crate::{Control, Result};
use guess::{FaceCandidates, Kind};
use itertools::Itertools;
use soscert_linalg::{Octuple, Real};
use soscert_verifier::definite::is_definite;
use soscert_verifier::format::Gram;

tuning! {
    /// A margin below minus this is beyond the solver's error, and shows that there is no solution.
    infeasible: f64 = 1e-6,
    /// A margin below this is rounding error, so its solution is not rounded.
    min_margin: f64 = 1e-13,
    /// A margin above this leaves no kernel to guess. If rounding fails, the face is at fault.
    clear_margin: f64 = 1e-5,
    /// The most times that the bases are rescaled along one line of guesses, since each time spends
    /// a solve.
    rescales: usize = 3,
    /// The bits beyond those that the margin needs. Short numbers come first, because people can
    /// read them.
    guard_bits: [i64; 2] = [2, 10],
    /// The most Gram rows for rounding beside a face, whose exact correction has long numbers.
    near_face_max_rows: usize = 100,
    /// The fractional bits for that rounding. It is tried once, so it keeps all that a solver gets
    /// right.
    near_face_bits: i64 = 40,
    /// Coefficients with more bits than this can cause a margin that doubles do not resolve.
    long_coefficient_bits: i64 = 36,
    /// Such a program is solved in octuple precision if its equations times its nonzeros are below
    /// this, so that it takes a fraction of a second.
    max_octuple_work: usize = 30_000,
}

/// How a search ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The multipliers, and a definite Gram matrix for each block on a basis that may be smaller or
    /// empty.
    Found(ExactSolution),
    /// Numerically, there is no useful solution.
    Infeasible,
    /// The margin is too near zero to tell.
    Inconclusive,
}

/// A search for an exact solution.
pub struct FacialReduction<'a> {
    /// The solver. A given solution serves for the first program, and `Auto` for those that follow.
    pub solver: Solver<'a>,
    /// Whether a solution on these blocks, if it is definite on each, would be of any use.
    pub is_useful: &'a dyn Fn(&[Block]) -> bool,
    /// Smaller blocks that lose no solution, from what the caller knows, such as the zeros of a
    /// polynomial.
    pub known_face: &'a dyn Fn(&[Block]) -> Result<Vec<Block>>,
    /// The most programs to solve.
    pub remaining_solves: usize,
    /// The deadline.
    pub control: &'a Control,
}

/// Drops the basis elements that the equations force to zero, and lowers what is left.
pub fn presolve(program: &mut Program) -> Relaxation {
    let relaxation = Relaxation::new(program);
    let alive = relaxation.sdp.find_unforced_elements();
    if alive.iter().flatten().all(|&alive| alive) {
        return relaxation;
    }
    for (block, alive) in program.blocks.iter_mut().zip(alive) {
        let mut alive = alive.into_iter();
        block.basis.retain(|_| alive.next() == Some(true));
    }
    Relaxation::new(program)
}

/// The elements of `full` that extend `part` to a basis of the same span.
fn complete_basis(part: &[Polynomial], full: &[Polynomial]) -> Vec<Polynomial> {
    let mut span = Span::default();
    part.iter().for_each(|element| _ = span.insert(element.clone()));
    full.iter().filter(|&element| span.insert(element.clone())).cloned().collect()
}

/// The bits of the longest numerator or denominator in a program's weights and constraints.
fn compute_max_coefficient_bits(program: &Program) -> i64 {
    let constraints = program.constraints.iter().map(|constraint| &constraint.polynomial);
    let polynomials = program.blocks.iter().map(|block| &block.weight).chain(constraints);
    let integers = polynomials
        .flat_map(|polynomial| polynomial.numerators().values().chain([polynomial.denominator()]));
    integers.map(|integer| integer.bits() as i64).max().unwrap_or(0)
}

/// Whether the verifier will find a Gram matrix definite.
pub fn is_positive_definite(gram: &Gram, control: &Control) -> bool {
    is_definite(&gram.rows.iter().map(|row| row.0.clone()).collect_vec(), &control.create_budget())
        .unwrap_or(false)
}

/// Rounds a `solution` of `identity` whose Gram matrices have the least eigenvalue `margin`, so
/// that they stay definite.
pub fn round_with_margin(
    identity: &Identity,
    solution: &Solution,
    margin: f64,
    control: &Control,
) -> Result<Option<ExactSolution>> {
    let row_count: usize = solution.grams.iter().map(|gram| gram.nrows()).sum();
    let needed = (row_count.max(1) as f64 / margin).log2().ceil() as i64;
    for guard_bits in TUNING.guard_bits {
        match identity.round_solution(solution, needed + guard_bits, control)? {
            Some(exact) if exact.grams.iter().all(|gram| is_positive_definite(gram, control)) => {
                return Ok(Some(exact));
            }
            Some(_) => {}
            None => break,
        }
    }
    Ok(None)
}

/// Returns a solution of `program` whose margin is too small for doubles, if octuple precision
/// finds one.
fn solve_in_octuple_precision(
    program: &Program,
    control: &Control,
) -> Result<Option<ExactSolution>> {
    let identity = Identity::new(program);
    let Ok((margin, point)) =
        catch_undecided(find_interior_point(&identity.to_sdp::<Octuple>(), control))?
    else {
        return Ok(None);
    };
    let Some(margin) = Some(margin.to_double()).filter(|&margin| margin > 0.0 && point.is_finite())
    else {
        return Ok(None);
    };
    let [.., guard_bits] = TUNING.guard_bits;
    let bits = (guard_bits - margin.log2().floor() as i64).max(0);
    let numerators = point.unknowns.into_iter().map(|value| real_to_fixed_point(value, bits));
    let exact = identity.correct_solution(numerators.collect(), bits, control)?;
    Ok(exact.filter(|exact| exact.grams.iter().all(|gram| is_positive_definite(gram, control))))
}

impl FacialReduction<'_> {
    /// Looks for a solution. The program's objective must be 0, so that its solutions form a cone.
    pub fn find_solution(&mut self, program: Program) -> Result<Outcome> {
        self.search_face(program, &[], TUNING.rescales, true)
    }

    /// Rounds a solution on a face that holds it only nearly, because the true margin is far below
    /// double precision.
    ///
    /// Basis elements that the face dropped come back with tiny weights. The exact correction uses
    /// them last, and so gives them just what the face cannot supply.
    fn round_near_face(
        &self,
        face: &Program,
        solution: &Solution,
        full: &[Block],
    ) -> Result<Option<ExactSolution>> {
        let dropped = face
            .blocks
            .iter()
            .zip(full)
            .map(|(part, full)| complete_basis(&part.basis, &full.basis))
            .collect_vec();
        if face.block_sizes().iter().sum::<usize>() > TUNING.near_face_max_rows
            || dropped.iter().all(Vec::is_empty)
        {
            return Ok(None);
        }
        // A margin that the data cause is about as small as their last bit, and the weights must
        // vanish beside it.
        let weight =
            power_of_two(-(i64::from(f64::MANTISSA_DIGITS) + compute_max_coefficient_bits(face)));
        let mut program = face.clone();
        let mut solution = solution.clone();
        for (block, gram, dropped) in
            itertools::izip!(&mut program.blocks, &mut solution.grams, &dropped)
        {
            block.basis.extend(dropped.iter().map(|element| scaled(element, &weight)));
            gram.0.resize_with(block.basis.len(), block.basis.len(), |i, j| f64::from(i == j));
        }
        let exact = Identity::new(&program).round_solution(
            &solution,
            TUNING.near_face_bits,
            self.control,
        )?;
        Ok(exact.filter(|exact| {
            exact.grams.iter().all(|gram| is_positive_definite(gram, self.control))
        }))
    }

    fn search_face(
        &mut self,
        mut program: Program,
        parent_blocks: &[Block],
        rescales: usize,
        may_use_known_face: bool,
    ) -> Result<Outcome> {
        let relaxation = presolve(&mut program);
        if !(self.is_useful)(&program.blocks) {
            return Ok(Outcome::Infeasible);
        }
        if self.remaining_solves == 0 {
            return Ok(Outcome::Inconclusive);
        }
        self.remaining_solves -= 1;
        let solution =
            catch_undecided(self.solver.find_max_margin_solution(&relaxation, self.control))?;
        if self.solver.is_given() {
            self.solver = Solver::Engine(Engine::Auto);
        }
        let Some(solution) = solution.ok().filter(|solution| solution.value > -TUNING.infeasible)
        else {
            return Ok(Outcome::Infeasible);
        };
        if solution.value > TUNING.min_margin
            && let Some(exact) = round_with_margin(
                &Identity::new(&program),
                &solution,
                solution.value,
                self.control,
            )?
        {
            return Ok(Outcome::Found(exact));
        }
        if solution.value > TUNING.clear_margin {
            return Ok(self
                .round_near_face(&program, &solution, parent_blocks)?
                .map_or(Outcome::Infeasible, Outcome::Found));
        }

        let matrix = &relaxation.sdp.matrix;
        if matrix.rows() * matrix.nnz() <= TUNING.max_octuple_work
            && parent_blocks.is_empty()
            && compute_max_coefficient_bits(&program) > TUNING.long_coefficient_bits
            && let Some(exact) = solve_in_octuple_precision(&program, self.control)?
        {
            return Ok(Outcome::Found(exact));
        }
        let Some(guesses) = FaceCandidates::new(&program, &relaxation, &solution) else {
            return Ok(Outcome::Inconclusive);
        };
        let bases = |blocks: &[Block]| blocks.iter().map(|block| block.basis.clone()).collect_vec();
        let mut tried = vec![bases(&program.blocks)];
        for kind in guesses.list_kinds(parent_blocks.is_empty()) {
            self.control.check()?;
            let (blocks, rescales, may_use_known_face) = match kind {
                Kind::Known if may_use_known_face => {
                    (Some((self.known_face)(&program.blocks)?), rescales, false)
                }
                Kind::Rescaled if rescales > 0 => {
                    (guesses.build_blocks(&kind), rescales - 1, may_use_known_face)
                }
                Kind::Known | Kind::Rescaled => continue,
                _ => (guesses.build_blocks(&kind), rescales, may_use_known_face),
            };
            let Some(blocks) = blocks.filter(|blocks| !tried.contains(&bases(blocks))) else {
                continue;
            };
            tried.push(bases(&blocks));
            let smaller = Program {
                blocks,
                objective: program.objective.clone(),
                constraints: program.constraints.clone(),
            };
            match self.search_face(smaller, &program.blocks, rescales, may_use_known_face)? {
                found @ Outcome::Found(_) => return Ok(found),
                _ if self.remaining_solves == 0 => break,
                _ => {}
            }
        }
        Ok(Outcome::Inconclusive)
    }
}
