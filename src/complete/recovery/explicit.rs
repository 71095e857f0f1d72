//! Explicit rational Gram matrices M = [I, −T; −Tᵀ, I + Z] for the degree-4 program.

use crate::certified::catch_rejected_estimate;
use crate::complete::Task;
use crate::complete::bounds::round_bound;
use crate::complete::dual::{DualSolution, compute_slack_eigenvalue, compute_zero_part};
use crate::complete::fit::Factors;
use crate::complete::variables::Variables;
use crate::exact::linear::solve_combination;
use crate::exact::number::{
    approximate_log2, dyadic_to_floats, power_of_two, split_primitive_part, to_exact_rational,
};
use crate::model::combine_polynomials;
use crate::model::{Monomial, Polynomial, Rational, whole};
use crate::relaxation::rounding::build_gram;
use crate::solve::iter_lower_triangle;
use crate::{Certified, Error, Result};
use itertools::{Itertools, iproduct};
use num_traits::Zero;
use soscert_algebra::exact::{Round, dot, sqrt_bound};
use soscert_linalg::{Matrix, add_product, compute_pivot_order, view};
use soscert_verifier::format::{
    Bounds, Dual, GramProof, Integers, KernelRecovery, Lower, LowerWitness, Proof, Recovery,
    TensorStatement, Term,
};
use soscert_verifier::tensor::bounds::compute_lower_bound;
use std::collections::BTreeMap;

tuning! {
    /// For a recovery, T and Z are rounded to this many fractional bits before they are corrected.
    recovery_bits: i32 = 34,
    /// For a bound they are rounded to this many, since its margin is smaller.
    bound_bits: i32 = 44,
    /// Up to this side the verifier's long integers are quick.
    max_long_integer_side: f64 = 150.0,
    /// The margin of a bound up to `max_long_integer_side`.
    long_integer_margin: f64 = 1e-9,
    /// The margin for each row above that side, where machine integers must resolve it.
    machine_margin_per_row: f64 = 1e-8,
}

/// The side of M.
pub fn compute_gram_side(statement: &TensorStatement) -> usize {
    let [n1, n2, n3] = statement.role_lengths();
    n2.saturating_mul(n3).saturating_add(n1)
}

/// A term's vectors scaled to about unit norm, with the number μ = ‖a‖‖b‖‖c‖ and the squared norms.
pub struct Balanced {
    pub vectors: [Vec<Rational>; 3],
    pub norm: Rational,
    pub squares: [Rational; 3],
}

impl Balanced {
    /// Fails if μ is irrational.
    pub fn new(term: &Term) -> Option<Self> {
        let squares = term.vectors.each_ref().map(|Integers(vector)| whole(dot(vector, vector)));
        let units = squares.each_ref().map(|square| power_of_two(approximate_log2(square) / 2));
        let squares = [0, 1, 2].map(|role| &squares[role] / (&units[role] * &units[role]));
        let product: Rational = squares.iter().product();
        let norm = Some(sqrt_bound(&product, Round::Down)).filter(|norm| norm * norm == product)?;
        let vectors = [0, 1, 2].map(|role| {
            term.vectors[role].0.iter().map(|entry| whole(entry.clone()) / &units[role]).collect()
        });
        Some(Self { vectors, norm, squares })
    }

    /// What T must give when it is contracted with the other two vectors.
    fn compute_contraction(&self, role: usize) -> Vec<Rational> {
        self.vectors[role].iter().map(|entry| entry * &self.norm / &self.squares[role]).collect()
    }

    fn compute_pair_entry(&self, pair: usize) -> Rational {
        let n3 = self.vectors[2].len();
        &self.vectors[1][pair / n3] * &self.vectors[2][pair % n3]
    }
}

/// Exact T and Z. Z has one parameter for each 2×2 minor, keyed by the pairs (b, c) and (b', c')
/// with b > b', c > c'.
struct ExactDual {
    n3: usize,
    tensor: Vec<Rational>,
    minors: BTreeMap<(usize, usize), Rational>,
}

/// The minor that holds entry (i, j) of Z, and the entry's sign in it.
fn find_minor(n3: usize, i: usize, j: usize) -> Option<((usize, usize), i32)> {
    let b = i / n3;
    let c = i % n3;
    let other_b = j / n3;
    let other_c = j % n3;
    let key = (b.max(other_b) * n3 + c.max(other_c), b.min(other_b) * n3 + c.min(other_c));
    (b != other_b && c != other_c)
        .then_some((key, if (b > other_b) == (c > other_c) { 1 } else { -1 }))
}

fn build_linear_form(terms: impl IntoIterator<Item = (usize, Rational)>) -> Polynomial {
    Polynomial::from_terms(
        terms.into_iter().map(|(equation, coefficient)| (Monomial::new([equation]), coefficient)),
    )
}

/// T and Z of a certificate's dual solution, as doubles.
fn convert_dual_to_floats(task: &Task, dual: &Dual) -> (Vec<f64>, Matrix) {
    let samples = &task.samples;
    let side = task.samples.pair_count();
    let squares: Vec<f64> = dual.squares.iter().flat_map(dyadic_to_floats).collect();
    let theta = crate::model::to_float(&dual.theta.0);
    let solution = DualSolution {
        tensor: dyadic_to_floats(&dual.tensor),
        theta,
        squares: view(&squares, side).to_owned(),
    };
    let mut half = Matrix::zeros(side, side);
    for repair in &dual.repairs {
        let product: Vec<f64> = iproduct!(dyadic_to_floats(&repair.y), dyadic_to_floats(&repair.z))
            .map(|(y, z)| y * z)
            .collect();
        add_product(
            half.as_mut(),
            1.0,
            view(&dyadic_to_floats(&repair.pairs), side),
            view(&product, 1),
        );
    }
    let zero = solution.compute_zero_part(samples)
        + compute_zero_part((&half + half.transpose()).as_ref(), samples.dims[2]);
    (solution.tensor, zero)
}

impl ExactDual {
    /// Rounds T times `scale` and Z times its square.
    fn from_floats(n3: usize, (tensor, zero): &(Vec<f64>, Matrix), scale: f64, bits: i32) -> Self {
        let rounded =
            |value: f64| to_exact_rational((value * 2f64.powi(bits)).round() / 2f64.powi(bits));
        let keys = iter_lower_triangle(zero.nrows())
            .filter(|&(i, j)| find_minor(n3, i, j) == Some(((i, j), 1)));
        let minors = keys.map(|(i, j)| ((i, j), rounded(scale * scale * zero[(i, j)]))).collect();
        Self { n3, tensor: tensor.iter().map(|value| rounded(scale * value)).collect(), minors }
    }

    /// Makes T meet the tangent conditions exactly.
    fn correct_tensor(&mut self, task: &Task, terms: &[Balanced]) -> Result<Option<()>> {
        let [n1, n2, _] = task.samples.dims;
        let equation = |role: usize, index: usize, i: usize| {
            ([0, n1, n1 + n2][role] + index) * terms.len() + i
        };
        let column = |position: &[usize; 3]| {
            let entry = |role: usize, i: usize| &terms[i].vectors[role % 3][position[role % 3]];
            build_linear_form(iproduct!(0..3, 0..terms.len()).map(|(role, i)| {
                (equation(role, position[role], i), entry(role + 1, i) * entry(role + 2, i))
            }))
        };
        let columns = task.samples.positions.iter().map(column).collect_vec();
        let target = iproduct!(0..3, 0..terms.len()).flat_map(|(role, i)| {
            terms[i]
                .compute_contraction(role)
                .into_iter()
                .enumerate()
                .map(move |(index, value)| (equation(role, index, i), value))
        });
        let residual = &build_linear_form(target) - &combine_polynomials(&self.tensor, &columns);
        Ok(solve_combination(&residual, &columns, task.control)?.map(|changes| {
            self.tensor.iter_mut().zip(changes).for_each(|(value, change)| *value += change)
        }))
    }

    /// Makes (I + Z)q = Tᵀu exactly, by changing only the minors that meet a few pivot rows of V
    /// and of W.
    fn correct_zero_part(
        &mut self,
        task: &Task,
        terms: &[Balanced],
        factors: &Factors,
    ) -> Result<Option<()>> {
        let samples = &task.samples;
        let rank = terms.len();
        let n3 = self.n3;
        let q: Vec<Vec<Rational>> = terms
            .iter()
            .map(|term| {
                (0..samples.pair_count()).map(|pair| term.compute_pair_entry(pair)).collect()
            })
            .collect();
        let times_kernel = |&(i, j): &(usize, usize)| {
            let k = i - i % n3 + j % n3;
            let l = j - j % n3 + i % n3;
            let images = q.iter().enumerate().flat_map(|(t, q)| {
                [(i, q[j].clone()), (j, q[i].clone()), (k, -&q[l]), (l, -&q[k])]
                    .map(|(row, value)| (row * rank + t, value))
            });
            build_linear_form(images)
        };
        let u: Vec<Vec<Rational>> = terms.iter().map(|term| term.compute_contraction(0)).collect();
        let transposed = |entry: usize| {
            build_linear_form((0..rank).map(|t| {
                (
                    samples.get_pair_index(entry) * rank + t,
                    u[t][samples.positions[entry][0]].clone(),
                )
            }))
        };
        let kernel = build_linear_form(
            iproduct!(0..samples.pair_count(), 0..rank)
                .map(|(pair, t)| (pair * rank + t, q[t][pair].clone())),
        );
        let zero_image = combine_polynomials(
            &self.minors.values().cloned().collect_vec(),
            &self.minors.keys().map(times_kernel).collect_vec(),
        );
        let residual =
            &combine_polynomials(&self.tensor, &(0..samples.len()).map(transposed).collect_vec())
                - &(&kernel + &zero_image);

        let pivots = |role: usize| {
            compute_pivot_order(factors.matrix(role).transpose())
                .into_iter()
                .take(rank)
                .map(|(row, _)| row)
                .collect_vec()
        };
        let keys = iproduct!(pivots(1), pivots(2), 0..samples.pair_count())
            .filter_map(|(b, c, pair)| Some(find_minor(n3, b * n3 + c, pair)?.0));
        let keys = keys.sorted().dedup().collect_vec();
        let Some(changes) = solve_combination(
            &residual,
            &keys.iter().map(times_kernel).collect_vec(),
            task.control,
        )?
        else {
            return Ok(None);
        };
        keys.into_iter()
            .zip(changes)
            .filter(|(_, change)| !change.is_zero())
            .for_each(|(key, change)| *self.minors.entry(key).or_default() += change);
        Ok(Some(()))
    }

    fn build_proof(&self, task: &Task, kernel: Vec<Integers>) -> GramProof {
        let samples = &task.samples;
        let n1 = task.samples.dims[0];
        let tensor: BTreeMap<_, _> = (0..samples.len())
            .map(|entry| {
                (
                    (n1 + samples.get_pair_index(entry), samples.positions[entry][0]),
                    &self.tensor[entry],
                )
            })
            .collect();
        let entry = |(i, j): (usize, usize)| match (i == j, j.checked_sub(n1)) {
            (true, _) => whole(1),
            (_, None) => tensor.get(&(i, j)).map_or(whole(0), |&value| -value),
            (_, Some(j)) => find_minor(self.n3, i - n1, j).map_or(whole(0), |(key, sign)| {
                if sign > 0 { self.minors[&key].clone() } else { -&self.minors[&key] }
            }),
        };
        let basis = Variables::new(samples.dims)
            .build_quartic_basis()
            .into_iter()
            .map(Into::into)
            .collect_vec();
        let entries = iter_lower_triangle(basis.len()).map(entry).collect_vec();
        GramProof {
            blocks: vec![soscert_verifier::format::Gram { kernel, ..build_gram(basis, &entries) }],
            sphere: Polynomial::zero(),
        }
    }
}

/// The paper's certificate, whose M has exactly the kernel that the factors give. It needs rational
/// norms.
pub fn build_paper_certificate(task: &Task, recovery: &Recovery) -> Result<Certified> {
    let samples = &task.samples;
    let no_gram_error =
        || Error::undecided("there is no rational Gram matrix with an exact kernel");
    let terms: Vec<Balanced> = recovery
        .terms
        .iter()
        .map(Balanced::new)
        .collect::<Option<_>>()
        .ok_or_else(no_gram_error)?;
    if terms.is_empty() || (samples.is_matrix() && terms.len() > 1) {
        return Err(no_gram_error());
    }
    task.control.begin_stage("making the kernel exact", 1);
    let mut dual = ExactDual::from_floats(
        samples.dims[2],
        &convert_dual_to_floats(task, &recovery.dual),
        1.0,
        TUNING.recovery_bits,
    );
    dual.correct_tensor(task, &terms)?.ok_or_else(no_gram_error)?;
    dual.correct_zero_part(
        task,
        &terms,
        &Factors::from_terms(samples.dims, &recovery.terms, samples.exponent),
    )?
    .ok_or_else(no_gram_error)?;
    let kernel = |term: &Balanced| {
        Integers(
            split_primitive_part(
                &[
                    term.compute_contraction(0),
                    (0..samples.pair_count()).map(|pair| term.compute_pair_entry(pair)).collect(),
                ]
                .concat(),
            )
            .0,
        )
    };
    let gram = dual.build_proof(task, terms.iter().map(kernel).collect());
    let proof = Proof::ExactGram(KernelRecovery { terms: recovery.terms.clone(), gram });
    catch_rejected_estimate(&["G1", "K4"], task.certify(proof))?.map_err(Error::Undecided)
}

/// A dual solution shrunk until M is positive definite. It proves a lower bound and no more.
pub fn build_shrunk_certificate(task: &Task, dual: &Dual) -> Result<Certified> {
    let samples = &task.samples;
    let floats = if dual.tensor.values.is_empty() {
        (vec![0.0; samples.len()], Matrix::zeros(samples.pair_count(), samples.pair_count()))
    } else {
        convert_dual_to_floats(task, dual)
    };
    let min_eigenvalue = compute_slack_eigenvalue(
        samples,
        &DualSolution::from_zero_part(floats.0.clone(), floats.1.as_ref()),
        true,
        task.control,
    );
    let side = (samples.dims[0] + samples.pair_count()) as f64;
    let margin = if side <= TUNING.max_long_integer_side {
        TUNING.long_integer_margin
    } else {
        side * TUNING.machine_margin_per_row
    };
    let scale = ((1.0 - margin) / (1.0 - min_eigenvalue)).sqrt().min(1.0);
    let witness = LowerWitness::Gram(
        ExactDual::from_floats(samples.dims[2], &floats, scale, TUNING.bound_bits)
            .build_proof(task, Vec::new()),
    );
    let value = round_bound(
        &compute_lower_bound(&task.problem, &witness, &task.control.create_budget())
            .map_err(Error::from_internal)?,
        Round::Down,
    );
    task.certify(Proof::Bounds(Bounds { lower: Lower { value, witness }, upper: None }))
}
