//! The operator against a dense S, and the gradients against finite differences.

use super::operator::{WIDTH, pack_panels, unpack_panels};
use super::repair::Repair;
use super::{Dense, DualSolution, Factored, Slack};
use crate::complete::fit::{Factors, Gauge, Jacobian, Samples};
use crate::control::{Control, sample_gaussian};
use itertools::iproduct;
use soscert_linalg::{Matrix, add_scaled, dot, flatten, normalise, product, view};

/// The lengths differ, and are no multiples of a group of lanes.
const DIMS: [usize; 3] = [14, 13, 11];

/// Two terms, a third of their entries, and a dual solution that meets the tangent conditions.
fn build_instance() -> (Factors, Samples, DualSolution) {
    let control = Control::default();
    let side = DIMS[1] * DIMS[2];
    let mut random = control.create_rng(0);
    let factors = Factors::from_vectors(
        DIMS,
        (0..2).map(|_| (1.0, DIMS.map(|length| sample_gaussian(&mut random, length)))),
    );
    let cells = iproduct!(0..DIMS[0], 0..DIMS[1], 0..DIMS[2]).map(Into::into);
    let positions: Vec<[usize; 3]> =
        cells.filter(|_| rand::RngExt::random_bool(&mut random, 0.33)).collect();
    let mut tensor = vec![0.0; positions.len()];
    let values = positions.iter().map(|&position| factors.entry(position)).collect();
    let samples = Samples::from_parts(DIMS, positions, values, 0);
    Jacobian::new(&samples, &factors, Gauge::Orthogonal).unwrap().project(&mut tensor, 1.0);
    let squares: Vec<f64> =
        sample_gaussian(&mut random, 2 * side).iter().map(|entry| 0.05 * entry).collect();
    (
        factors,
        samples,
        DualSolution { tensor, theta: 0.7, squares: view(&squares, side).to_owned() },
    )
}

#[test]
fn the_operator_is_the_dense_matrix() {
    let (factors, samples, dual) = build_instance();
    let control = Control::default();
    let repair = Repair::new(&factors).unwrap();
    let side = samples.pair_count();
    let vectors = view(&sample_gaussian(&mut control.create_rng(1), side * WIDTH), side).to_owned();
    for (dense, factored) in [
        (Dense::new(&samples), Factored::new(&samples, &control)),
        (
            Dense::with_repair(&samples, &repair),
            Factored::with_repair(&samples, &factors, &repair, &control),
        ),
    ] {
        let expected =
            product(dense.build_matrices(&dense.pack_point(&dual)).0.as_ref(), vectors.as_ref());
        let actual = unpack_panels(&[factored
            .build_operator(&Factored::pack_point(&dual))
            .apply(&pack_panels(vectors.as_ref())[0])]);
        assert!((&actual - &expected).norm_max() < 1e-3 * expected.norm_max());
    }
}

#[test]
fn the_dense_matrix_is_that_of_the_definition() {
    let (_, samples, dual) = build_instance();
    let n3 = DIMS[2];
    let unfolded = samples.unfold_tensor(&dual.tensor);
    let dense = Dense::new(&samples);
    let square = |factor: &Matrix, i: usize, j: usize| {
        (0..factor.ncols()).map(|k| factor[(i, k)] * factor[(j, k)]).sum::<f64>()
    };
    let b = |i: usize, j: usize| dual.theta * square(&unfolded, i, j) + square(&dual.squares, i, j);
    let entry = |i: usize, j: usize| {
        f64::from(i == j) + b(i, j)
            - b(i / n3 * n3 + j % n3, j / n3 * n3 + i % n3)
            - square(&unfolded, i, j)
    };
    let expected = Matrix::from_fn(samples.pair_count(), samples.pair_count(), entry);
    assert!((&dense.build_matrices(&dense.pack_point(&dual)).0 - &expected).norm_max() < 1e-12);
}

#[test]
fn the_gradients_are_those_of_finite_differences() {
    let (factors, samples, dual) = build_instance();
    let control = Control::default();
    let repair = Repair::new(&factors).unwrap();
    let zero_shift = Matrix::zeros(samples.pair_count(), 0);
    let jacobian = Jacobian::new(&samples, &factors, Gauge::Orthogonal).unwrap();
    let dense_point = Dense::new(&samples).pack_point(&dual);
    let slacks: [(Box<dyn Slack>, _); 4] = [
        (Box::new(Dense::new(&samples)), dense_point.clone()),
        (Box::new(Dense::with_repair(&samples, &repair)), dense_point),
        (Box::new(Factored::new(&samples, &control)), Factored::pack_point(&dual)),
        (
            Box::new(Factored::with_repair(&samples, &factors, &repair, &control)),
            Factored::pack_point(&dual),
        ),
    ];
    for (slack_index, (mut slack, point)) in slacks.into_iter().enumerate() {
        // An iterative slack refines its eigenvectors at each evaluation.
        let mut compute_converged_hinge = |point: &[f64]| {
            (0..6)
                .map(|_| slack.compute_hinge(point, 0.45, zero_shift.as_ref()).unwrap())
                .last()
                .unwrap()
        };
        let gradient = compute_converged_hinge(&point).gradient;
        // Along T, and along the other parameters. Both stay where the point may lie.
        for part in [0..samples.len(), samples.len()..point.len()] {
            let mut direction = vec![0.0; point.len()];
            direction[part.clone()].copy_from_slice(&gradient[part]);
            jacobian.project(&mut direction[..samples.len()], 0.0);
            assert!(normalise(&mut direction) > 1e-3, "slack {slack_index}");
            let [forward, backward] = [3e-3, -3e-3].map(|step| {
                let mut moved = point.clone();
                add_scaled(&mut moved, step, &direction);
                compute_converged_hinge(&moved).value
            });
            let actual = dot(&gradient, &direction);
            let expected = (forward - backward) / 6e-3;
            assert!(
                (actual - expected).abs() < 0.01 * expected.abs(),
                "slack {slack_index}: {actual} is not {expected}"
            );
        }
    }
}

#[test]
fn the_repair_gives_the_kernel() {
    let (factors, samples, dual) = build_instance();
    let repair = Repair::new(&factors).unwrap();
    let dense = Dense::with_repair(&samples, &repair);
    // The kernel has been moved to the eigenvalue 1.
    let mut image = flatten(
        product(dense.build_matrices(&dense.pack_point(&dual)).0.as_ref(), repair.kernel.as_ref())
            .as_ref(),
    );
    add_scaled(&mut image, -1.0, &flatten(repair.kernel.as_ref()));
    assert!(normalise(&mut image) < 1e-6);
}
