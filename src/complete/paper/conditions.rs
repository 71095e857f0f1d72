//! A given T against the paper's two definitions of a certificate, condition by condition.
//!
//! The paper's constants are far stricter than soundness needs, so a T that proves recovery usually
//! misses them. Floats estimate each quantity, and the verifier's integer test confirms a bound
//! just above the estimate.

use super::known::match_known_terms;
use super::{Term, build_full_samples, order_by_role};
use crate::complete::bounds::Candidate;
use crate::complete::dual::{DualSolution, maximise_least_eigenvalue};
use crate::complete::fit::{Gauge, Jacobian};
use crate::complete::{Observations, Task};
use crate::exact::number::{round_to_digits, to_exact_rational};
use crate::model::{Rational, whole};
use crate::{Control, Error, Result};
use itertools::{Itertools, iproduct};
use soscert_algebra::exact::{Round, dot, format_decimal, sqrt_bound};
use soscert_linalg::{Matrix, eigenvalues};
use soscert_verifier::definite::enclosure_is_definite;
use soscert_verifier::format::{LowerWitness, Role, TensorStatement};
use soscert_verifier::interval::{Enclosure, Row, Sum, norm_upper_bound};
use soscert_verifier::tensor::bounds::compute_lower_bound;

tuning! {
    /// A norm is stated as its estimate times this, plus `bound_offset`, so that integers can
    /// confirm it.
    bound_factor: f64 = 1.001,
    /// The absolute part of that slack, for a norm near zero.
    bound_offset: f64 = 1e-6,
    /// An ε below this needs no search for a better one.
    negligible_epsilon: f64 = 1e-6,
    /// The margin of the sum of squares for ε, which is reported to three digits.
    margin: f64 = 1e-4,
    /// Vectors in floating point count as orthogonal up to this cosine, which allows for single
    /// precision.
    max_cosine: f64 = 1e-6,
    /// σ² is this fraction of an eigenvalue that was only estimated.
    eigenvalue_fraction: f64 = 0.6,
}

/// The greatest product of two lengths, which is the side of the matrices that are decomposed.
const MAX_SIDE: usize = 1024;

/// One line of a definition.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Condition {
    /// The definitions that have it, by their numbers in the paper.
    pub definition: &'static str,
    /// What it asks.
    pub asks: &'static str,
    /// What was verified.
    pub found: String,
    /// Whether that meets it.
    pub met: bool,
}

/// The result of the check.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// Each condition.
    pub lines: Vec<Condition>,
    /// A verified upper bound on ‖Σ Tₐ ⊗ Tₐᵀ − Σ qᵢqᵢᵀ‖. The paper asks for 0.01.
    pub spectral_norm: Rational,
    /// A verified ε, near the least, for which T − X₀ has the three sums of squares. The paper asks
    /// for less than 0.01.
    pub epsilon: Rational,
}

fn to_midpoint(ball: Enclosure) -> f64 {
    ball.to_mid_radius().map_or(f64::NAN, |(mid, _)| mid as f64 / 2f64.powi(48))
}

fn build_unconfirmed_error(quantity: &str) -> Error {
    Error::undecided(format!("the estimate of {quantity} could not be confirmed"))
}

/// `tensor` is the whole of T in row-major order.
fn bound_spectral_norm(
    [n1, n2, n3]: [usize; 3],
    tensor: &[Enclosure],
    units: &[[Vec<Enclosure>; 3]],
    control: &Control,
) -> Result<Rational> {
    let side = n2 * n3;
    let columns: Vec<Row> =
        (0..side).map(|pair| (0..n1).map(|a| tensor[a * side + pair]).collect()).collect();
    let q: Vec<Row> = iproduct!(0..n2, 0..n3)
        .map(|(b, c)| units.iter().map(|[_, v, w]| v[b] * w[c]).collect())
        .collect();
    let entry = |i: usize, j: usize| {
        columns[i - i % n3 + j % n3].dot(&columns[j - j % n3 + i % n3]).to_enclosure()
            - q[i].dot(&q[j]).to_enclosure()
    };
    let values = eigenvalues(
        Matrix::from_fn(side, side, |i, j| if i >= j { to_midpoint(entry(i, j)) } else { 0.0 })
            .as_ref(),
    )
    .ok_or_else(|| build_unconfirmed_error("the spectral norm"))?;
    let bound = round_to_digits(
        &to_exact_rational(
            TUNING.bound_factor
                * values.iter().fold(0.0, |largest, value| value.abs().max(largest))
                + TUNING.bound_offset,
        ),
        3,
        Round::Up,
    );
    for sign in [Enclosure::ONE, -Enclosure::ONE] {
        let add_row = |i: usize, sums: &mut [Sum]| {
            sums.iter_mut().enumerate().for_each(|(j, sum)| sum.add_product(sign, entry(i, j)));
            sums[i].add_product(Enclosure::ONE, (&bound).into());
        };
        if !enclosure_is_definite(
            side,
            Enclosure::from(&(&bound * whole(2))),
            add_row,
            &control.create_budget(),
        )
        .map_err(Error::from_internal)?
        {
            return Err(build_unconfirmed_error("the spectral norm"));
        }
    }
    Ok(bound)
}

/// An ε for which ‖x‖² + ‖y‖²‖z‖² − T′(x, y, z)/ε is a sum of squares, with the given axis as x.
fn bound_epsilon(
    dims: [usize; 3],
    remainder: &[Enclosure],
    x: usize,
    control: &Control,
) -> Result<Rational> {
    let frobenius_bound =
        norm_upper_bound(remainder.iter().copied()).map_err(Error::from_internal)? / whole(2);
    if frobenius_bound < to_exact_rational(TUNING.negligible_epsilon) {
        return Ok(frobenius_bound);
    }
    let zeros = Observations::new(
        dims,
        build_full_samples(dims).positions.into_iter().map(|position| (position, whole(0))),
    )?;
    let statement = TensorStatement {
        roles: [x, (x + 1) % 3, (x + 2) % 3].map(Role::Axis),
        ..zeros.statement(4)
    };
    let task = Task::new(&statement, control)?;
    let (solution, min_eigenvalue): (DualSolution, f64) = maximise_least_eigenvalue(
        &task.samples,
        remainder.iter().map(|&entry| to_midpoint(entry)).collect(),
        control,
    )?;
    let dual =
        Candidate::from_dual_solution(&task.samples, 0.0, solution, min_eigenvalue, TUNING.margin)
            .to_witness(&task.samples, 0.0);
    // The verifier shows that some T̃ = s·T′ + E has a sum of squares with ε = 1/2, and E costs at
    // most its Frobenius norm.
    let rounded = crate::exact::number::dyadic_to_floats(&dual.tensor);
    let scale = to_exact_rational(
        soscert_linalg::norm(&rounded)
            / soscert_linalg::norm(
                &remainder.iter().map(|&entry| to_midpoint(entry)).collect_vec(),
            ),
    );
    let error = norm_upper_bound(rounded.iter().zip(remainder).map(|(&actual, &expected)| {
        Enclosure::from(&(to_exact_rational(actual) / &scale)) - expected
    }))
    .map_err(Error::from_internal)?;
    compute_lower_bound(&task.problem, &LowerWitness::Dual(dual), &control.create_budget())
        .map_err(|_| build_unconfirmed_error("ε"))?;
    Ok(((scale.recip() + error) / whole(2)).min(frobenius_bound))
}

/// Returns an upper bound on the absolute cosine between two vectors of one role. It is 0 if they
/// are all orthogonal.
fn bound_cosine(terms: &[Term]) -> Rational {
    let square_cosine = |([first, second], role): ([&Term; 2], usize)| {
        let (a, b) = (&first.vectors[role].0, &second.vectors[role].0);
        Rational::new(dot(a, b).pow(2), dot(a, a) * dot(b, b))
    };
    let squares = iproduct!(terms.iter().array_combinations(), 0..3).map(square_cosine);
    sqrt_bound(&squares.max().unwrap_or_default(), Round::Up)
}

/// Checks a tensor T, given by its nonzero entries, for the data and their known terms.
pub fn check_conditions(
    data: &Observations,
    terms: &[Term],
    dual: &Observations,
    control: &Control,
) -> Result<Conditions> {
    let statement = data.statement(4);
    let task = Task::new(&statement, control)?;
    let factors = match_known_terms(&task, terms)?;
    let terms = order_by_role(terms, super::get_role_axes(&statement)?);
    let dims @ [n1, n2, n3] = task.samples.dims;
    control.check_limit("the side of the matrices that the check decomposes", n1 * n2, MAX_SIDE)?;
    if dual.shape() != data.shape()
        || dual.entries().iter().any(|entry| num_traits::Signed::abs(&entry.value) > whole(8))
    {
        return Err(Error::input(
            "T must have the shape of the data, and entries of at most 8 in absolute value",
        ));
    }
    let cell = |position: &[usize]| {
        statement
            .fold_position(position)
            .iter()
            .zip(dims)
            .fold(0, |cell, (index, n)| cell * n + index)
    };
    let mut tensor = vec![Enclosure::ZERO; n1 * n2 * n3];
    dual.entries()
        .iter()
        .for_each(|entry| tensor[cell(&entry.position)] = Enclosure::from(&entry.value));
    let units = terms
        .iter()
        .map(|term| term.vectors.each_ref().map(|vector| Enclosure::unit_vector(&vector.0)))
        .collect_vec();
    let positions = build_full_samples(dims).positions;

    let cosine = bound_cosine(&terms);
    let is_orthogonal = cosine <= to_exact_rational(TUNING.max_cosine);
    let margin = Jacobian::new(&task.samples, &factors, Gauge::Orthogonal).map(|jacobian| {
        round_to_digits(
            &to_exact_rational(
                TUNING.eigenvalue_fraction * jacobian.estimate_least_eigenvalue(control),
            ),
            2,
            Round::Down,
        )
    });
    let margin = margin.filter(|margin| {
        soscert_verifier::tensor::Jacobian::new(&task.problem, &units)
            .check_margin(margin, None, &control.create_budget())
            .is_ok()
    });
    let outside = dual
        .entries()
        .iter()
        .filter(|entry| {
            entry.value != whole(0)
                && data
                    .entries()
                    .binary_search_by_key(&&entry.position, |entry| &entry.position)
                    .is_err()
        })
        .count();
    let contraction = |(unit, role): (&[Vec<Enclosure>; 3], usize)| {
        let mut errors = unit[role].iter().map(|&expected| Sum::from(-expected)).collect_vec();
        let [next_role, last_role] = [(role + 1) % 3, (role + 2) % 3];
        positions.iter().zip(&tensor).for_each(|(position, &value)| {
            errors[position[role]].add_product(
                value,
                unit[next_role][position[next_role]] * unit[last_role][position[last_role]],
            )
        });
        errors.into_iter().map(Sum::to_enclosure)
    };
    let tangent_error = norm_upper_bound(iproduct!(&units, 0..3).flat_map(contraction))
        .map_err(Error::from_internal)?;
    let spectral_norm = bound_spectral_norm(dims, &tensor, &units, control)?;
    let remainder = positions
        .iter()
        .zip(&tensor)
        .map(|(&[a, b, c], &value)| {
            value
                - Sum::from_products(units.iter().map(|[u, v, w]| (u[a], v[b] * w[c])))
                    .to_enclosure()
        })
        .collect_vec();
    let epsilon = (0..3)
        .map(|x| bound_epsilon(dims, &remainder, x, control))
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .max()
        .unwrap_or_default();

    let hundredth = whole(1) / whole(100);
    let format_upper_bound = |value: &Rational| format_decimal(value, 3, Round::Up);
    let line = |definition, asks, found: String, met| Condition { definition, asks, found, met };
    let independence = margin.as_ref().map_or("not shown".into(), |margin| {
        format!("σ² > {}", format_decimal(margin, 2, Round::Down))
    });
    let lines = vec![
        line(
            "4.1, 4.4",
            "the factors are orthogonal",
            match is_orthogonal {
                true if cosine == whole(0) => "exactly".into(),
                true => format!("cosines ≤ {}", format_upper_bound(&cosine)),
                false => "they are not".into(),
            },
            is_orthogonal,
        ),
        line(
            "4.1",
            "the tangent vectors are independent on Ω",
            independence.clone(),
            margin.is_some(),
        ),
        line("4.4", "the terms are independent on Ω", independence, margin.is_some()),
        line("4.1, 4.4", "T is supported on Ω", format!("{outside} entries outside"), outside == 0),
        line(
            "4.1, 4.4",
            "the tangent conditions, to within 1e-6",
            format!("error ≤ {}", format_upper_bound(&tangent_error)),
            tangent_error * whole(1_000_000) <= whole(1),
        ),
        line(
            "4.1",
            "‖Σ Tₐ⊗Tₐᵀ − Σ qqᵀ‖ ≤ 0.01",
            format!("≤ {}", format_upper_bound(&spectral_norm)),
            spectral_norm <= hundredth,
        ),
        line(
            "4.4",
            "three sums of squares with ε < 0.01",
            format!("ε = {}", format_upper_bound(&epsilon)),
            epsilon < hundredth,
        ),
    ];
    Ok(Conditions { lines, spectral_norm, epsilon })
}
