//! The paper's second algorithm: the degree-6 program.

use crate::certified::catch_rejected_estimate;
use crate::complete::bounds::round_bound;
use crate::complete::recovery::Recovered;
use crate::complete::recovery::explicit::Balanced;
use crate::complete::recovery::rational::fit_rational_terms;
use crate::complete::variables::Variables;
use crate::complete::{Fill, Task};
use crate::exact::echelon::orthogonal_complement;
use crate::exact::number::{reduce_fraction, split_primitive_part, to_exact_rational};
use crate::model::{Monomial, Polynomial, Program, Rational, Solution, scaled, whole};
use crate::relaxation::Relaxation;
use crate::relaxation::rounding::{ExactSolution, Identity, build_gram};
use crate::solve::Solver;
use crate::solve::iter_lower_triangle;
use crate::{Certified, Error, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_algebra::exact::{Round, over_common_denominator};
use soscert_verifier::format::{
    Gram, GramProof, Integers, KernelRecovery, Lower, LowerWitness, Proof, Term,
};
use soscert_verifier::tensor::bounds::compute_lower_bound;

tuning! {
    /// The least eigenvalue asked of the Gram matrices of a lower bound. It is well above
    /// the solver's error.
    margin: f64 = 2e-7,
    /// A face whose best margin is below this has no interior that the solver can resolve.
    min_interior_margin: f64 = 1e-8,
    /// Gram matrices are rounded to this many fractional bits, far below either margin.
    bits: i64 = 36,
    /// The most entries of the two blocks. At 6×6×6 they have 52,000, and take about a minute.
    max_entries: usize = 70_000,
}

/// The reduced program, and the monomials by which its constraints multiply ‖y‖² − 1.
struct Reduced {
    program: Program,
    quotients: Vec<Monomial>,
}

fn build_rounding_error() -> Error {
    Error::undecided("the degree-6 solution could not be rounded")
}

impl Reduced {
    fn new(task: &Task) -> Self {
        let variables = Variables::new(task.samples.dims);
        task.control.begin_stage("solving the degree-6 program", 25);
        let (program, quotients) = variables
            .build_degree6_program(&task.get_scaled_observations(), variables.build_sextic_bases());
        Self { program, quotients }
    }

    /// Makes a solution's identity exact. Returns it with the multiplier of ‖y‖² − 1.
    fn round_solution(
        &self,
        task: &Task,
        solution: &Solution,
    ) -> Result<(ExactSolution, Polynomial)> {
        let exact = Identity::new(&self.program)
            .round_solution(solution, TUNING.bits, task.control)?
            .ok_or_else(build_rounding_error)?;
        let sphere = Polynomial::from_terms(
            self.quotients
                .iter()
                .cloned()
                .zip(exact.multipliers[task.samples.len()..].iter().cloned()),
        );
        Ok((exact, sphere))
    }
}

/// The reduced program, changed so that its Gram matrices are those of the real one less a margin
/// times I.
pub fn build_program_with_margin(task: &Task) -> Program {
    let program = Reduced::new(task).program;
    let trace = Polynomial::sum(&program.blocks.iter().map(|block| block.trace()).collect_vec());
    Program {
        objective: &program.objective - &scaled(&trace, &to_exact_rational(TUNING.margin)),
        ..program
    }
}

fn solve_and_round_bound(task: &Task, solver: Solver) -> Result<Lower> {
    let reduced = Reduced::new(task);
    let mut solution =
        solver.solve_approximately(&build_program_with_margin(task), task.control)?;
    solution.shift_diagonal(TUNING.margin);
    let (exact, sphere) = reduced.round_solution(task, &solution)?;
    let witness = LowerWitness::Gram(GramProof { blocks: exact.grams, sphere });
    let value = compute_lower_bound(&task.problem, &witness, &task.control.create_budget())
        .map_err(Error::from_internal)?;
    Ok(Lower { value: round_bound(&value, Round::Down), witness })
}

/// A multiple of the values that a basis takes at a term's unit vectors.
///
/// Every monomial of a block has the same parity in each of x, y and z, so the ratios of their
/// values are rational.
fn compute_kernel_vector(
    variables: &Variables,
    basis: &[Polynomial],
    term: &Balanced,
) -> Vec<Rational> {
    let value = |element: &Polynomial| {
        let mut value = whole(1);
        let mut degrees = [0; 3];
        for &variable in element.monomials().flat_map(Monomial::variables) {
            let (role, start) = [&variables.x, &variables.y, &variables.z]
                .into_iter()
                .enumerate()
                .find(|(_, range)| range.contains(&variable))
                .map_or((0, 0), |(role, range)| (role, range.start));
            value *= &term.vectors[role][variable - start];
            degrees[role] += 1;
        }
        // Relative to the monomials of degree one in y, the others are divided by ‖a‖‖b‖/‖c‖ or by
        // ‖c‖‖b‖/‖a‖.
        let linear_role = if degrees[0] == 1 { 0 } else { 2 };
        if degrees[1] == 2 {
            value * &term.norm / (&term.squares[linear_role] * &term.squares[1])
        } else {
            value
        }
    };
    basis.iter().map(value).collect()
}

/// The matrix C·G·Cᵀ on the monomial basis, where the rows of `face` are the columns of C.
fn expand_to_monomials(reduced: &Gram, face: &[Vec<Rational>], basis: Vec<Polynomial>) -> Gram {
    let side = basis.len();
    let (numerators, denominator) = over_common_denominator(&face.concat());
    let sparse = |i: usize| {
        (0..face.len())
            .map(|k| (k, &numerators[k * side + i]))
            .filter(|(_, entry)| **entry != BigInt::ZERO)
            .collect_vec()
    };
    let rows = (0..side).map(sparse).collect_vec();
    let denominator = &reduced.denominator.0 * &denominator * &denominator;
    let entry = |(i, j): (usize, usize)| {
        let products = itertools::iproduct!(&rows[i], &rows[j])
            .map(|(&(k, left), &(l, right))| &reduced.rows[k.max(l)].0[k.min(l)] * left * right);
        reduce_fraction(products.sum(), denominator.clone())
    };
    build_gram(basis, &iter_lower_triangle(side).map(entry).collect_vec())
}

/// Gram matrices whose kernels are exactly those that the terms force. This needs rational norms.
fn certify_exact_kernel(task: &Task, terms: &[Term], solver: Solver) -> Result<Certified> {
    let balanced: Vec<Balanced> =
        terms.iter().map(Balanced::new).collect::<Option<_>>().ok_or_else(build_rounding_error)?;
    let mut reduced = Reduced::new(task);
    let variables = Variables::new(task.samples.dims);
    let blocks = reduced.program.blocks.clone();
    let kernels = blocks
        .iter()
        .map(|block| {
            balanced
                .iter()
                .map(|term| compute_kernel_vector(&variables, &block.basis, term))
                .collect_vec()
        })
        .collect_vec();
    reduced.program.blocks = blocks
        .iter()
        .zip(&kernels)
        .map(|(block, kernel)| block.restrict_to_face(kernel.clone()))
        .collect();
    // On this face every solution is optimal, so the program maximises the margin instead.
    let solution =
        Some(solver.find_max_margin_solution(&Relaxation::new(&reduced.program), task.control)?)
            .filter(|solution| solution.value > TUNING.min_interior_margin);
    let (exact, sphere) =
        reduced.round_solution(task, &solution.ok_or_else(build_rounding_error)?)?;
    let expand_block =
        |(reduced, block, kernel): (&Gram, crate::model::Block, Vec<Vec<Rational>>)| {
            let face = orthogonal_complement(kernel.clone(), block.basis.len());
            Gram {
                kernel: kernel
                    .iter()
                    .map(|vector| Integers(split_primitive_part(vector).0))
                    .collect(),
                ..expand_to_monomials(reduced, &face, block.basis)
            }
        };
    let gram = GramProof {
        blocks: itertools::izip!(&exact.grams, blocks, kernels).map(expand_block).collect(),
        sphere,
    };
    task.certify(Proof::ExactGram(KernelRecovery { terms: terms.to_vec(), gram }))
}

/// The sides of the two blocks, which are known before the bases are.
pub fn compute_block_sizes([n1, n2, n3]: [usize; 3]) -> [usize; 2] {
    [(n1, n3), (n3, n1)]
        .map(|(first, second)| first.saturating_mul(n2 * (n2 + 1) / 2).saturating_add(second * n2))
}

/// Whether `solver` can take the program.
pub fn is_affordable(task: &Task, solver: Solver) -> bool {
    let sides = compute_block_sizes(task.samples.dims);
    let entry_count =
        sides.iter().fold(0usize, |sum, side| sum.saturating_add(side.saturating_pow(2)));
    entry_count <= task.control.scale_limit(TUNING.max_entries)
        && solver.check_size(&sides, task.control).is_ok()
}

/// A recovery by the program's own Gram matrices, if the data have factors with rational norms.
pub fn certify_recovery(task: &Task, solver: Solver) -> Result<Option<Recovered>> {
    let Some(terms) = fit_rational_terms(task)? else { return Ok(None) };
    let certified = catch_rejected_estimate(
        &["E7", "G1", "K3", "K4"],
        certify_exact_kernel(task, &terms, solver),
    )?;
    Ok(certified.ok().map(|certified| Recovered { certified, fill: Fill::from_terms(task, terms) }))
}

/// Returns the degree-6 lower bound, if it can be rounded. Every degree-4 lower bound holds at
/// degree 6 too.
pub fn certify_lower_bound(task: &Task, solver: Solver) -> Result<Option<Lower>> {
    if !task.covers_every_slice() {
        return Ok(None);
    }
    Ok(catch_rejected_estimate(&["G1"], solve_and_round_bound(task, solver))?.ok())
}
