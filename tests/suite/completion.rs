//! Completion through the library.

use crate::support::plant_instance;
use itertools::iproduct;
use soscert::complete::{Completion, Method, Observations, Options, complete};
use soscert::generate::{Kind, Planted, observe_cells};
use soscert::model::{to_float, whole};
use soscert::verifier::format::{Bounds, Integers, LowerWitness, Number, Proof, Route, Term};
use soscert::{Claim, Control, Error, export};

pub fn run_completion(data: &Observations, method: Method) -> Completion {
    complete(data, &Options { method, ..Options::default() }, &Control::default()).unwrap()
}

pub fn get_claim(completion: &Completion) -> Claim {
    completion.certified.verdict().claim()
}

pub fn get_bounds(completion: &Completion) -> [f64; 2] {
    completion.certified.verdict().findings().bounds().map(|bound| to_float(bound.unwrap()))
}

pub fn get_proof(completion: &Completion) -> &Proof {
    &completion.certified.verdict().certificate().proof
}

#[track_caller]
pub fn assert_recovered(Planted { terms, observations }: &Planted, method: Method) -> Completion {
    let completion = run_completion(observations, method);
    let shape = observations.shape();
    assert_eq!(
        (get_claim(&completion), completion.certified.verdict().findings().rank()),
        (Claim::Exact, Some(terms.len())),
        "{:?}",
        completion.reason
    );
    for entry in observe_cells(terms, shape, 0..shape.iter().product()).unwrap().entries() {
        assert_eq!(completion.fill.exact_entry(&entry.position).as_ref(), Some(&entry.value));
    }
    completion
}

/// Applies `change` to each term of `planted`, and observes the result at the original positions.
pub fn modify_terms(mut planted: Planted, change: impl Fn(usize, &mut Term)) -> Planted {
    planted.terms.iter_mut().enumerate().for_each(|(i, term)| change(i, term));
    let shape @ [_, n2, n3]: [usize; 3] = planted.observations.shape().try_into().unwrap();
    let cells = planted
        .observations
        .entries()
        .iter()
        .map(|entry| (entry.position[0] * n2 + entry.position[1]) * n3 + entry.position[2]);
    Planted {
        observations: observe_cells(&planted.terms, shape, cells).unwrap(),
        terms: planted.terms,
    }
}

fn build_indicator_tensor(
    shape: [usize; 3],
    entry: impl Fn(usize, usize, usize) -> bool,
) -> Observations {
    let positions = iproduct!(0..shape[0], 0..shape[1], 0..shape[2]);
    Observations::new(
        shape,
        positions.map(|(i, j, k)| ([i, j, k], whole(u8::from(entry(i, j, k))))),
    )
    .unwrap()
}

#[test]
fn every_kind_of_factor_is_recovered_at_every_shape() {
    let kinds = [Kind::Signed, Kind::Positive, Kind::Gaussian, Kind::Orthonormal];
    for (kind, (shape, rank, entries)) in
        iproduct!(kinds, [([10, 10, 10], 2, 800), ([7, 30, 9], 3, 1600), ([20, 20, 20], 3, 3000)])
    {
        assert_recovered(&plant_instance(shape, rank, entries, kind, 1), Method::Structured);
    }
}

#[test]
fn clarabel_and_the_structured_search_agree() {
    let claims = [(1, 60), (2, 110), (2, 50), (3, 70)].map(|(rank, entries)| {
        let data = plant_instance([6, 5, 4], rank, entries, Kind::Signed, 3).observations;
        let [reference, structured] =
            [Method::Clarabel, Method::Structured].map(|method| run_completion(&data, method));
        assert_eq!(get_claim(&reference), get_claim(&structured));
        let [a, b] = get_bounds(&reference);
        let [c, d] = get_bounds(&structured);
        assert!(a <= d && c <= b && b - a < 1e-6 * b && d - c < 1e-4 * d, "{a} {b} {c} {d}");
        get_claim(&reference)
    });
    assert!(claims.contains(&Claim::Exact) && claims.contains(&Claim::Bounds));
}

#[test]
fn factors_of_thirty_digits_and_weights_far_apart_are_recovered() {
    let long = modify_terms(plant_instance([8, 7, 6], 2, 300, Kind::Signed, 2), |i, term| {
        for (role, Integers(vector)) in term.vectors.iter_mut().enumerate() {
            let tail =
                |k: usize| num_bigint::BigInt::from(7 + i + role + 3 * k).pow(41) % 10u128.pow(29);
            vector
                .iter_mut()
                .enumerate()
                .for_each(|(k, entry)| *entry = &*entry * 10u128.pow(29) + tail(k));
        }
    });
    assert_recovered(&long, Method::Auto);
    let spread =
        |i: usize, term: &mut Term| term.weight = Number(whole(100).pow(i as i32) / whole(7));
    assert_recovered(
        &modify_terms(plant_instance([16, 16, 16], 3, 1400, Kind::Signed, 2), spread),
        Method::Auto,
    );
}

#[test]
fn values_of_any_size_are_recovered() {
    for exponent in [-200, 200, 500] {
        let scaled = |_, term: &mut Term| term.weight = Number(whole(10).pow(exponent));
        assert_recovered(
            &modify_terms(plant_instance([6, 6, 6], 1, 150, Kind::Signed, 1), scaled),
            Method::Auto,
        );
    }
}

#[test]
fn rank_ten_and_instances_near_the_threshold_are_recovered() {
    assert_recovered(&plant_instance([24, 24, 24], 10, 8000, Kind::Signed, 1), Method::Auto);
    assert_recovered(&plant_instance([20, 20, 20], 3, 950, Kind::Signed, 1), Method::Auto);
}

#[test]
fn dependent_y_vectors_exchange_the_roles_of_y_and_z() {
    let dependent = |i: usize, term: &mut Term| {
        term.vectors[1].0 = (0..7).map(|b| [[1, 0], [0, 1], [1, -1]][i][b % 2].into()).collect()
    };
    let completion = assert_recovered(
        &modify_terms(plant_instance([12, 7, 6], 3, 504, Kind::Orthonormal, 1), dependent),
        Method::Auto,
    );
    assert!(completion.certified.verdict().to_string().contains("the 1st, 3rd and 2nd axes"));
}

#[test]
fn many_entries_take_the_compressed_route() {
    let completion =
        assert_recovered(&plant_instance([40, 40, 40], 2, 30_000, Kind::Signed, 1), Method::Auto);
    assert!(
        matches!(get_proof(&completion), Proof::Exact(recovery) if matches!(recovery.dual.route, Route::Compressed(_)))
    );
}

#[test]
fn matrices_are_recovered_in_any_orientation() {
    assert_recovered(&plant_instance([200, 200, 1], 3, 8000, Kind::Signed, 1), Method::Auto);
    assert_recovered(&plant_instance([20, 1, 30], 2, 450, Kind::Gaussian, 1), Method::Auto);
}

#[test]
fn rational_norms_give_the_papers_certificate() {
    for method in [Method::Auto, Method::Clarabel] {
        let completion =
            assert_recovered(&plant_instance([6, 5, 5], 2, 140, Kind::Orthonormal, 1), method);
        std::assert_matches!(get_proof(&completion), Proof::ExactGram(_));
        assert_eq!(get_bounds(&completion), [3.0, 3.0]);
    }
}

#[test]
fn the_exported_gram_matrix_is_exact_only_with_rational_norms() {
    let export = |completion: &Completion| {
        export::gram(completion.certified.verdict(), &Control::default()).unwrap()
    };
    assert_eq!(
        export(&assert_recovered(
            &plant_instance([6, 5, 5], 2, 140, Kind::Orthonormal, 1),
            Method::Auto
        ))
        .verdict()
        .claim(),
        Claim::Exact
    );
    let irrational =
        assert_recovered(&plant_instance([7, 7, 7], 2, 300, Kind::Signed, 1), Method::Auto);
    let shrunk = export(&irrational);
    let Proof::Bounds(Bounds { lower, upper: None }) = &shrunk.verdict().certificate().proof else {
        panic!("expected a lower bound")
    };
    std::assert_matches!(lower.witness, LowerWitness::Gram(_));
    assert!((1e-11..1e-6).contains(&(1.0 - to_float(&lower.value.0) / get_bounds(&irrational)[0])));
}

#[test]
fn published_nuclear_norms_lie_between_tight_bounds() {
    let matmul = |n: usize| {
        build_indicator_tensor([n * n; 3], move |i, j, k| {
            i % n == j / n && j % n == k / n && k % n == i / n
        })
    };
    let ambiguous = Observations::new(
        [2; 3],
        [([0, 0, 0], 1), ([0, 1, 1], 15), ([1, 0, 1], 10), ([1, 1, 0], 6)]
            .map(|(position, value)| (position, whole(value))),
    );
    for (data, norm) in [
        (build_indicator_tensor([2; 3], |i, j, k| i + j + k == 1), 3.0),
        (matmul(2), 8.0),
        (matmul(3), 27.0),
        (ambiguous.unwrap(), 30.0),
    ] {
        let completion = run_completion(&data, Method::Auto);
        let [lower, upper] = get_bounds(&completion);
        assert!(
            get_claim(&completion) == Claim::Bounds
                && lower <= norm
                && norm <= upper
                && upper - lower <= 1e-6 * norm,
            "{lower} {upper}"
        );
    }
}

#[test]
fn degenerate_data_are_recovered() {
    for (shape, value, rank) in
        [([2, 3, 4], true, 1), ([2, 3, 4], false, 0), ([1, 1, 1], true, 1), ([1, 5, 1], true, 1)]
    {
        let completion =
            run_completion(&build_indicator_tensor(shape, |_, _, _| value), Method::Auto);
        assert_eq!(
            (get_claim(&completion), completion.certified.verdict().findings().rank()),
            (Claim::Exact, Some(rank))
        );
    }
    assert_eq!(
        run_completion(&build_indicator_tensor([8; 3], |i, j, k| i ^ j == k), Method::Auto)
            .certified
            .verdict()
            .findings()
            .rank(),
        Some(8)
    );
}

#[test]
fn bounds_come_with_the_reason() {
    let reason = |rank: usize, entries: usize| {
        run_completion(
            &plant_instance([8, 7, 6], rank, entries, Kind::Signed, 1).observations,
            Method::Auto,
        )
        .reason
        .unwrap()
    };
    assert!(reason(1, 45).contains("no optimum of this program"));
    assert!(reason(30, 250).contains("no low-rank tensor"));
}

#[test]
fn an_unobserved_slice_stays_missing() {
    let entries = plant_instance([6, 6, 6], 1, 216, Kind::Signed, 1).observations;
    let entries = entries
        .entries()
        .iter()
        .filter(|entry| entry.position[1] != 2)
        .map(|entry| (entry.position.clone(), entry.value.clone()));
    let completion = run_completion(&Observations::new([6; 3], entries).unwrap(), Method::Auto);
    let verdict = completion.certified.verdict();
    assert!(
        verdict.claim() == Claim::Exact
            && verdict.to_string().contains("the 3rd along the 2nd axis"),
        "{verdict}"
    );
    assert!(
        completion.fill.entry([0, 2, 0]).is_none() && completion.fill.entry([0, 3, 0]).is_some()
    );
}

#[test]
fn a_huge_shape_with_few_entries_gets_bounds() {
    let completion = run_completion(
        &plant_instance([10_000, 10_000, 2], 2, 3000, Kind::Signed, 1).observations,
        Method::Auto,
    );
    let [lower, upper] = get_bounds(&completion);
    assert!(lower > 0.5 * upper, "{lower} {upper}");
}

#[test]
fn the_factors_of_a_sparse_fill_hold_its_entries() {
    let data = Observations::new(
        [3; 3],
        [7, 2, 3].into_iter().enumerate().map(|(k, value)| ([k; 3], whole(value))),
    )
    .unwrap();
    assert_eq!(run_completion(&data, Method::Auto).fill.weights(), [7.0, 3.0, 2.0]);
}

#[test]
fn one_seed_gives_the_same_bytes() {
    for entries in [200, 1200] {
        let data = plant_instance([13, 12, 11], 2, entries, Kind::Signed, 5).observations;
        assert_eq!(
            run_completion(&data, Method::Auto).certified.json(),
            run_completion(&data, Method::Auto).certified.json()
        );
    }
}

#[test]
fn limits_are_errors() {
    let data = plant_instance([30, 30, 30], 2, 3000, Kind::Signed, 1).observations;
    let timed_out =
        complete(&data, &Options::default(), &Control::within(std::time::Duration::ZERO));
    std::assert_matches!(timed_out, Err(Error::Limit(text)) if text.contains("time limit"));
    let large = complete(
        &data,
        &Options { method: Method::Clarabel, ..Options::default() },
        &Control::default(),
    );
    std::assert_matches!(large, Err(Error::Limit(text)) if text.contains("GB"));
}

#[test]
fn a_listener_follows_the_search_and_can_cancel_it() {
    use std::sync::atomic::{AtomicBool, Ordering};
    let data = plant_instance([12; 3], 2, 600, Kind::Signed, 1).observations;
    let cancel = std::sync::Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    let listener = move |progress: soscert::Progress| {
        flag.store(progress == soscert::Progress::Step, Ordering::Relaxed)
    };
    let control =
        Control { cancel, progress: Some(std::sync::Arc::new(listener)), ..Control::default() };
    std::assert_matches!(complete(&data, &Options::default(), &control), Err(Error::Cancelled));
}
