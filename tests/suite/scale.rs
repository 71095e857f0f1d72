//! Completion beyond one Cholesky factorisation: probes, long axes, matrices and tensors of any
//! order.

use crate::completion::{assert_recovered, get_bounds, get_claim, get_proof, run_completion};
use crate::support::{TestDirectory, plant_instance};
use itertools::{Itertools, iproduct};
use soscert::Claim;
use soscert::complete::{Method, Observations};
use soscert::generate::{Kind, Plan, Planted, observe_cells};
use soscert::model::{Rational, to_float, whole};
use soscert::verifier::format::{Integers, JacobianRoute, Proof, Recovery, Role};
use soscert::verifier::{Check, Failure, Limits, verify_deterministically};

fn plant_any_order(shape: &[usize], rank: usize, entries: usize) -> Planted {
    Plan { shape, rank, entries, kind: Kind::Signed, seed: 3 }.generate_instance().unwrap()
}

#[test]
fn past_the_limit_of_cholesky_probes_decide_and_say_so() {
    let planted = plant_instance([140; 3], 2, 26_000, Kind::Signed, 1);
    let completion = run_completion(&planted.observations, Method::Auto);
    let verdict = completion.certified.verdict();
    assert_eq!((verdict.claim(), verdict.check()), (Claim::Exact, Check::RandomProbes));
    assert!(verdict.to_string().contains("probability at most 2^-128"));
    let declined = verify_deterministically(completion.certified.json(), Limits::default());
    std::assert_matches!(declined, Err(Failure::Unprobed(_)));
    for entry in observe_cells(&planted.terms, [140; 3], (0..140 * 140 * 140).step_by(997))
        .unwrap()
        .entries()
    {
        assert_eq!(completion.fill.exact_entry(&entry.position).as_ref(), Some(&entry.value));
    }
}

#[test]
fn a_deterministic_check_is_the_default_and_probes_agree_with_it() {
    for (shape, entries) in [([24, 20, 16], 2500), ([40, 30, 1], 700)] {
        let planted = plant_instance(shape, 2, entries, Kind::Signed, 2);
        let checks = [Method::Auto, Method::Probes]
            .map(|method| assert_recovered(&planted, method).certified.verdict().check());
        assert_eq!(checks, [Check::Deterministic, Check::RandomProbes]);
    }
    let data = plant_instance([12; 3], 9, 300, Kind::Signed, 2).observations;
    let [exact, probed] =
        [Method::Auto, Method::Probes].map(|method| run_completion(&data, method));
    assert_eq!(probed.certified.verdict().check(), Check::RandomProbes);
    assert!(
        get_bounds(&probed)[0] <= get_bounds(&exact)[1]
            && get_bounds(&probed)[0] > 0.5 * get_bounds(&exact)[0]
    );
}

#[test]
fn long_axes_and_matrices_stay_deterministic_through_a_core() {
    for (shape, rank, entries) in
        [([9000, 6, 5], 2, 130_000), ([900, 800, 1], 3, 60_000), ([900, 900, 2], 3, 130_000)]
    {
        let completion = run_completion(
            &plant_instance(shape, rank, entries, Kind::Signed, 1).observations,
            Method::Auto,
        );
        let has_core = matches!(
            get_proof(&completion),
            Proof::Exact(Recovery { jacobian_route: Some(JacobianRoute::Core(_)), .. })
        );
        assert!(has_core, "{shape:?}: {:?}", completion.reason);
        assert_eq!(completion.certified.verdict().check(), Check::Deterministic);
    }
}

#[test]
fn tensors_of_any_order_are_recovered_with_one_factor_for_each_axis() {
    for (shape, entries) in [
        (&[7, 9, 6, 8][..], 1300),
        (&[5, 4, 6, 4, 5], 1300),
        (&[3; 7], 1300),
        (&[1, 9, 1, 8, 7], 350),
    ] {
        let planted = plant_any_order(shape, 2, entries);
        let fill = assert_recovered(&planted, Method::Auto).fill;
        let weights = fill.weights();
        let factors = (0..shape.len()).map(|axis| fill.factor(axis)).collect_vec();
        assert_eq!((fill.shape(), weights.len()), (shape, 2));
        for entry in planted.observations.entries() {
            let term = |i: usize| {
                factors
                    .iter()
                    .zip(&entry.position)
                    .map(|(factor, index)| factor[2 * index + i])
                    .product::<f64>()
            };
            assert!(
                (weights[0] * term(0) + weights[1] * term(1) - to_float(&entry.value)).abs()
                    < 1e-9 * weights[0]
            );
        }
    }
}

#[test]
fn rounded_data_of_order_four_are_stable_with_their_true_rank() {
    let exact = plant_any_order(&[7, 8, 6, 7], 2, 1200).observations;
    let rounded = |value: &Rational| Rational::from_float(to_float(value) / 7.0).unwrap();
    let entries =
        exact.entries().iter().map(|entry| (entry.position.clone(), rounded(&entry.value)));
    let completion =
        run_completion(&Observations::new(exact.shape(), entries).unwrap(), Method::Auto);
    assert_eq!((get_claim(&completion), completion.fill.weights().len()), (Claim::Stable, 2));
}

#[test]
fn a_tensor_that_is_simple_only_when_folded_gets_no_claim_of_recovery() {
    let entries = iproduct!(0..4, 0..4, 0..4, 0..4).map(|(a, b, c, d)| ([a, b, c, d], whole(0)));
    let data = Observations::new([4; 4], entries).unwrap();
    let [Role::Axes(folded), Role::Axis(y), Role::Axis(z)] = data.roles() else {
        panic!("{:?}", data.roles())
    };
    let value = |position: &[usize]| {
        whole(
            (usize::from(position[folded[0]] == position[folded[1]]) + 1)
                * (position[y] + 1)
                * (position[z] + 2),
        )
    };
    let data = Observations::new(
        [4; 4],
        data.entries().iter().map(|entry| (entry.position.clone(), value(&entry.position))),
    )
    .unwrap();
    let completion = run_completion(&data, Method::Structured);
    assert!(
        get_claim(&completion) == Claim::Bounds && completion.reason.unwrap().contains("folded")
    );
}

#[test]
fn parallel_factors_are_named_as_the_reason() {
    for axis in 0..3 {
        let mut terms = plant_instance([9, 8, 7], 2, 1, Kind::Signed, 1).terms;
        terms[1].vectors[axis] = Integers(terms[0].vectors[axis].0.clone());
        let reason =
            run_completion(&observe_cells(&terms, [9, 8, 7], 0..500).unwrap(), Method::Structured)
                .reason
                .unwrap();
        assert!(reason.contains(&format!("parallel factors along the {}", axis + 1)), "{reason}");
    }
}

#[test]
fn the_commands_carry_order_four_empty_slices_and_probes() {
    let directory = TestDirectory::new();
    let run_successfully = |command: &str| {
        let output = directory.run(command);
        assert_eq!(output.exit_code, 0, "{command}: {}", output.stderr);
        output.stdout
    };
    run_successfully("generate --shape 6,7,6,5 --rank 2 --entries 900 -o data.tns");
    let text = run_successfully(
        "complete data.tns --shape 6,7,8,5 --method probes -o c.json --fill fill.csv --factors f.npz",
    );
    assert!(
        text.contains("the 3rd axis has no observation at 7, 8") && text.contains("4-way"),
        "{text}"
    );
    let json = run_successfully("verify c.json --json");
    assert!(
        json.contains("\"random-probes\"") && json.replace(' ', "").contains("[6,7,8,5]"),
        "{json}"
    );
    assert!(run_successfully("show c.json --html page.html").contains("2^-128"));
    assert_eq!(directory.run("verify c.json --deterministic").exit_code, 3);
}
