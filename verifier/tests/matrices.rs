//! The matrices that the tensor rules never store, against their definitions in SPEC section 5.

use soscert_verifier::exact::whole;
use soscert_verifier::format::{
    Dual, Dyadic, Entry, Integers, JacobianRoute, Number, Role, TensorStatement, Term,
};
use soscert_verifier::interval::Enclosure;
use soscert_verifier::probes::{FRACTION, Operator};
use soscert_verifier::tensor::{Jacobian, Problem, Units, build_slack_operator};
use soscert_verifier::{Budget, Failure, Limits};

const RANK: usize = 3;

fn make_budget() -> Budget {
    Budget::new(Limits::default(), 1 << 20)
}

/// `count` pseudorandom integers from −8 to 8, determined by `seed`.
fn generate_integers(seed: usize, count: usize) -> Vec<i64> {
    (1..=count)
        .map(|k| (((k * k * k + 977 * seed * k) as f64).sin() * 8.4).round() as i64)
        .collect()
}

/// A statement with a zero at each cell for which `is_observed` is true.
fn build_statement(
    shape: &[usize],
    roles: [Role; 3],
    is_observed: impl Fn(usize) -> bool,
) -> TensorStatement {
    let position = |cell: usize| {
        (0..shape.len())
            .map(|axis| cell / shape[axis + 1..].iter().product::<usize>() % shape[axis])
            .collect()
    };
    let cells = (0..shape.iter().product()).filter(|&cell| is_observed(cell));
    let entries = cells.map(|cell| Entry { position: position(cell), value: whole(0) }).collect();
    TensorStatement { shape: shape.into(), roles, degree: 4, penalty: None, entries }
}

fn sample_statement(dims: [usize; 3]) -> TensorStatement {
    let draws = generate_integers(0, dims.iter().product());
    build_statement(&dims, [0, 1, 2].map(Role::Axis), |cell| draws[cell] > -8)
}

fn generate_unit_vectors(dims: [usize; 3]) -> Vec<Units> {
    let unit = |seed, length| {
        Enclosure::unit_vector(
            &generate_integers(seed, length).into_iter().map(Into::into).collect::<Vec<_>>(),
        )
    };
    (0..RANK).map(|term| [0, 1, 2].map(|role| unit(1 + 3 * term + role, dims[role]))).collect()
}

fn to_float(enclosure: Enclosure) -> f64 {
    enclosure.to_mid_radius().unwrap().0 as f64 / 2f64.powi(48)
}

/// Compares each column of an operator, without its shift, with a formula for the entries.
fn assert_operator_entries(operator: &Operator, entry: impl Fn(usize, usize) -> f64) {
    let side = operator.side();
    for column in 0..side {
        let vector: Vec<_> = (0..side).map(|row| [i32::from(row == column) << 16]).collect();
        for (row, [actual]) in operator.apply(&vector).unwrap().into_iter().enumerate() {
            let actual = actual as f64 / 2f64.powi(16 + FRACTION as i32);
            assert!(
                (actual - entry(row, column)).abs() < 1e-5,
                "{row}, {column}: {actual}, {}",
                entry(row, column)
            );
        }
    }
}

#[test]
fn the_operator_of_the_slack_is_its_formula() {
    let dims @ [n1, n2, n3] = [3, 19, 4];
    let (statement, units) = (sample_statement(dims), generate_unit_vectors(dims));
    let problem = Problem::new(&statement).unwrap();
    let vector =
        |seed, length| serde_json::json!({"bits": 4, "values": generate_integers(seed, length)});
    let repair = |seed| serde_json::json!({"pairs": vector(seed, n2 * n3), "y": vector(seed + 1, n2), "z": vector(seed + 2, n3)});
    let dual: Dual = serde_json::from_value(serde_json::json!({
        "tensor": vector(20, problem.positions.len()), "theta": "1/3", "squares": [], "repairs": [repair(21), repair(24)],
        "route": {"probes": {"low": "1", "high": "2", "steps": 1}},
    }))
    .unwrap();
    let get_value = |vector: &Dyadic, index: usize| vector.values[index] as f64 / 16.0;
    let t = |a: usize, pair: usize| {
        problem
            .positions
            .binary_search(&[a, pair / n3, pair % n3])
            .map_or(0.0, |entry| get_value(&dual.tensor, entry))
    };
    let gram = |i: usize, j: usize| (0..n1).map(|a| t(a, i) * t(a, j)).sum::<f64>();
    let half = |i: usize, j: usize| {
        dual.repairs
            .iter()
            .map(|repair| {
                get_value(&repair.pairs, i)
                    * get_value(&repair.y, j / n3)
                    * get_value(&repair.z, j % n3)
            })
            .sum::<f64>()
    };
    let b = |i: usize, j: usize| gram(i, j) / 3.0 + half(i, j) + half(j, i);
    let q = |[_, v, w]: &Units, pair: usize| to_float(v[pair / n3]) * to_float(w[pair % n3]);
    assert_operator_entries(
        &build_slack_operator(&problem, &dual, &units, &make_budget()).unwrap().unwrap(),
        |i, j| {
            let swapped = b(i / n3 * n3 + j % n3, j / n3 * n3 + i % n3);
            b(i, j) - swapped - gram(i, j)
                + units.iter().map(|unit| q(unit, i) * q(unit, j)).sum::<f64>()
        },
    );
}

#[test]
fn the_operator_of_the_jacobian_is_its_formula() {
    let dims = [5, 4, 3];
    let (statement, units) = (sample_statement(dims), generate_unit_vectors(dims));
    let problem = Problem::new(&statement).unwrap();
    let slices = (0..3).flat_map(|role| (0..dims[role]).map(move |index| (role, index)));
    let rows: Vec<_> =
        slices.flat_map(|(role, index)| (0..RANK).map(move |term| (role, index, term))).collect();
    let derivative = |position: &[usize; 3], (role, index, term): (usize, usize, usize)| {
        let others = (0..3)
            .filter(|&other| other != role)
            .map(|other| to_float(units[term][other][position[other]]));
        if position[role] == index { others.product() } else { 0.0 }
    };
    let observed_fraction = problem.positions.len() as f64 / 60.0;
    assert_operator_entries(
        &Jacobian::new(&problem, &units)
            .build_operator(&whole(0), &make_budget())
            .unwrap()
            .unwrap(),
        |i, j| {
            let (left @ (role, index, term), right) = (rows[i], rows[j]);
            let is_gauged = role > 0 && (role, term) == (right.0, right.2);
            let gauge = if is_gauged {
                to_float(units[term][role][index]) * to_float(units[term][role][right.1])
            } else {
                0.0
            };
            observed_fraction * gauge
                + problem
                    .positions
                    .iter()
                    .map(|position| derivative(position, left) * derivative(position, right))
                    .sum::<f64>()
        },
    );
}

/// No entry lies in two slices of one role, so eliminating those loses nothing. The larger core is
/// too large for the big-integer retry.
#[test]
fn eliminating_slices_of_one_role_keeps_the_least_eigenvalue() {
    for dims in [[9, 5, 4], [8, 44, 43]] {
        let (statement, units) = (sample_statement(dims), generate_unit_vectors(dims));
        let problem = Problem::new(&statement).unwrap();
        let exceeds = |margin: u32, route: Option<JacobianRoute>| {
            Jacobian::new(&problem, &units).check_margin(
                &(whole(margin) / whole(1 << 14)),
                route.as_ref(),
                &make_budget(),
            )
        };
        let threshold = Vec::from_iter(0..1 << 14)
            .partition_point(|&margin| exceeds(margin, None).is_ok())
            as u32;
        assert!((50..10_000).contains(&threshold), "{threshold}");
        let core = |x: Vec<usize>| {
            Some(JacobianRoute::Core([x, (0..dims[1]).collect(), (0..dims[2]).collect()]))
        };
        for core_slices in [vec![], vec![1, 4]] {
            assert!(
                exceeds(threshold - 1, core(core_slices.clone())).is_ok()
                    && exceeds(threshold + 1, core(core_slices)).is_err()
            );
        }
        for core_slices in [vec![dims[0]], vec![1, 1]] {
            std::assert_matches!(
                exceeds(1, core(core_slices)),
                Err(Failure::Rejected { rule: "S3", .. })
            );
        }
    }
}

#[test]
fn a_folded_vector_unfolds_exactly_if_its_minors_vanish() {
    let statement = build_statement(
        &[3, 1, 3, 2, 2],
        [Role::Axes(vec![0, 1, 2]), Role::Axis(3), Role::Axis(4)],
        |_| true,
    );
    let problem = Problem::new(&statement).unwrap();
    assert_eq!(problem.compute_extents(), [vec![3, 3], vec![2], vec![2]]);
    for bits in 1..512 {
        let entry = |row: usize, column: usize| bits >> (3 * row + column) & 1;
        let pairs = [(0, 1), (0, 2), (1, 2)];
        let vanish = |(i, j)| {
            pairs.iter().all(|&(k, l)| entry(i, k) * entry(j, l) == entry(i, l) * entry(j, k))
        };
        let vectors = [(0..9).map(|cell| entry(0, cell)).collect(), vec![1, 1], vec![1, 1]];
        let vectors =
            vectors.map(|vector: Vec<i32>| Integers(vector.into_iter().map(Into::into).collect()));
        let is_outer_product = problem
            .check_outer_products(&[Term { weight: Number(whole(1)), vectors }], &make_budget())
            .is_ok();
        assert_eq!(is_outer_product, pairs.into_iter().all(vanish), "{bits:09b}");
    }
}
