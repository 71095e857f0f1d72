//! Floats and noise: `stable`, `--noisy`, and the page.

use crate::completion::{get_bounds, get_claim, run_completion};
use crate::support::{TestDirectory, build_proptest_config, plant_instance};
use itertools::iproduct;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use soscert::complete::{Completion, Method, Objective, Observations, Options, complete};
use soscert::generate::{Kind, Planted, observe_cells};
use soscert::model::{Monomial, Polynomial, Program, Rational, to_float, whole};
use soscert::solve::Engine;
use soscert::{Claim, Control};

fn map_values(data: &Observations, mut change: impl FnMut(f64) -> f64) -> Observations {
    Observations::new(
        data.shape(),
        data.entries().iter().map(|entry| {
            (entry.position.clone(), Rational::from_float(change(to_float(&entry.value))).unwrap())
        }),
    )
    .unwrap()
}

fn make_noise_adder(seed: u64, size: f64) -> impl FnMut(f64) -> f64 {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    move |value| value + size * random.random_range(-1.0..1.0)
}

/// The norm of the fill's error against `scale` times the planted tensor, and that tensor's norm.
fn compute_error_and_norm(completion: &Completion, planted: &Planted, scale: f64) -> [f64; 2] {
    let shape = planted.observations.shape();
    let truth = observe_cells(&planted.terms, shape, 0..shape.iter().product()).unwrap();
    let pairs = truth.entries().iter().map(|entry| {
        (completion.fill.entry(&entry.position).unwrap() / scale, to_float(&entry.value))
    });
    pairs
        .fold([0.0; 2], |[error, norm], (actual, truth)| {
            [error + (actual - truth).powi(2), norm + truth * truth]
        })
        .map(|square: f64| square.sqrt() * scale)
}

fn get_radius(completion: &Completion) -> f64 {
    let soscert::verifier::Findings::Stable { radius, .. } =
        completion.certified.verdict().findings()
    else {
        panic!("not stable")
    };
    to_float(radius)
}

#[test]
fn rounded_data_are_stable_with_the_truth_inside_the_radius() {
    let planted = plant_instance([20, 20, 20], 3, 2400, Kind::Gaussian, 1);
    type Rounding = fn(f64) -> f64;
    let roundings: [(Rounding, f64); 3] = [
        (|x| x, 1e-8),
        (|x| format!("{x:.9e}").parse().unwrap(), 1e-4),
        (|x| f64::from(x as f32), 1e-2),
    ];
    for ((round, max_relative_radius), scale) in roundings.into_iter().zip([1e-200 / 3.0, 0.7, 1.0])
    {
        let completion = run_completion(
            &map_values(&planted.observations, |value| round(value * scale)),
            Method::Auto,
        );
        assert_eq!(
            (get_claim(&completion), completion.certified.verdict().findings().rank()),
            (Claim::Stable, Some(3))
        );
        let [error, norm] = compute_error_and_norm(&completion, &planted, scale);
        assert!(
            error <= get_radius(&completion)
                && get_radius(&completion) < max_relative_radius * norm,
            "{error} {} {norm}",
            get_radius(&completion)
        );
    }
}

#[test]
fn irrational_factors_are_stable() {
    // The real part of a product of three numbers a + b√2, summed with its conjugate, is a rational
    // tensor of rank 2.
    let entry = |[i, j, k]: [i64; 3]| {
        let times = |(a, b): (i64, i64), (c, d): (i64, i64)| (a * c + 2 * b * d, a * d + b * c);
        whole(
            times(times((i % 5 - 2, i % 3 - 1), (j % 3 - 1, 2 - j % 4)), (3 - k % 6, k % 3 - 1)).0,
        )
    };
    let entries = iproduct!(0..9, 0..9, 0..9)
        .map(|(i, j, k)| ([i, j, k], entry([i, j, k].map(|index| index as i64))));
    assert_eq!(
        get_claim(&run_completion(&Observations::new([9; 3], entries).unwrap(), Method::Auto)),
        Claim::Stable
    );
}

#[test]
fn a_radius_above_one_percent_gives_bounds_and_says_why() {
    let completion = run_completion(
        &map_values(
            &plant_instance([8, 8, 8], 2, 400, Kind::Gaussian, 1).observations,
            make_noise_adder(1, 2e-3),
        ),
        Method::Auto,
    );
    assert!(
        get_claim(&completion) == Claim::Bounds
            && completion.reason.unwrap().to_string().contains("too roughly")
    );
}

/// The degree-4 program, stated through the public API. Entry (a, b, c) is the moment of
/// `entry([a, b, c])`.
fn build_degree4_program(
    data: &Observations,
) -> (Program, impl Fn([usize; 3]) -> Monomial + use<>) {
    let [n1, n2, n3]: [usize; 3] = data.shape().try_into().unwrap();
    let entry = move |[a, b, c]: [usize; 3]| Monomial::new([a, n1 + b, n1 + n2 + c]);
    let [x, y, z] = [0..n1, n1..n1 + n2, n1 + n2..n1 + n2 + n3].map(Polynomial::squared_norm);
    let mut program = Program::minimise(x + y * z);
    data.entries().iter().for_each(|observed| {
        program.constrain(
            entry(observed.position[..].try_into().unwrap()).into(),
            observed.value.clone(),
        )
    });
    let pairs = iproduct!(0..n2, 0..n3).map(|(b, c)| Monomial::new([n1 + b, n1 + n2 + c]));
    program.nonnegative_on_squares(
        Polynomial::one(),
        (0..n1).map(|a| Monomial::new([a])).chain(pairs),
    );
    (program, entry)
}

proptest! {
    #![proptest_config(build_proptest_config(12))]

    /// Clarabel's optimum for the perturbed data fits them exactly, so the inequality behind the
    /// radius applies to it.
    #[test]
    fn the_radius_holds_against_real_optima(seed in 0..1000u64, size in 1e-6..2e-5f64) {
        let data = map_values(&plant_instance([5, 4, 4], 1, 60, Kind::Gaussian, seed).observations, make_noise_adder(seed, size));
        let completion = run_completion(&data, Method::Auto);
        prop_assume!(get_claim(&completion) == Claim::Stable);
        let (program, entry) = build_degree4_program(&data);
        let optimum = Engine::Clarabel.solve(&program, &Control::default()).unwrap().expectation;
        let squares = iproduct!(0..5, 0..4, 0..4).map(|position| (optimum.moment(&entry(position.into())) - completion.fill.entry(<[usize; 3]>::from(position)).unwrap()).powi(2));
        let distance = squares.sum::<f64>().sqrt();
        prop_assert!(size / 10.0 < distance && distance <= get_radius(&completion));
    }
}

fn complete_noisy(data: &Observations, penalty: Option<Rational>) -> Completion {
    complete(
        data,
        &Options { objective: Objective::Noisy(penalty), ..Options::default() },
        &Control::default(),
    )
    .unwrap()
}

#[test]
fn noisy_data_get_a_good_fill_and_a_narrow_gap() {
    let planted = plant_instance([14, 12, 10], 2, 800, Kind::Gaussian, 1);
    let completion =
        complete_noisy(&map_values(&planted.observations, make_noise_adder(1, 0.2)), None);
    let [lower, upper] = get_bounds(&completion);
    let [error, norm] = compute_error_and_norm(&completion, &planted, 1.0);
    let validation = completion.validation.unwrap();
    assert!(lower > 0.99 * upper && error < 0.06 * norm, "{lower} {upper} {error} {norm}");
    assert!((0.04..0.2).contains(&validation.held_back_error.unwrap()), "{validation:?}");
}

#[test]
fn a_large_mean_does_not_hide_the_signal() {
    let planted = plant_instance([12, 10, 8], 2, 500, Kind::Gaussian, 3);
    let truth = observe_cells(&planted.terms, [12, 10, 8], 0..960).unwrap();
    let errors = [0.0, -1e6].map(|offset| {
        let mut noise = make_noise_adder(1, 0.1);
        let fill =
            complete_noisy(&map_values(&planted.observations, |value| noise(value) + offset), None)
                .fill;
        truth
            .entries()
            .iter()
            .map(|entry| {
                (fill.entry(&entry.position).unwrap() - offset - to_float(&entry.value)).powi(2)
            })
            .sum::<f64>()
    });
    assert!(errors[1] < 3.0 * errors[0], "{errors:?}");
}

#[test]
fn rounded_data_are_called_rough_and_missing_slices_are_named() {
    let planted = plant_instance([8, 7, 6], 2, 336, Kind::Gaussian, 3);
    let rough = complete(
        &map_values(&planted.observations, make_noise_adder(1, 1e-3)),
        &Options::default(),
        &Control::default(),
    );
    assert!(rough.unwrap().reason.unwrap().contains("too roughly"));
    let gapped = Observations::new([2; 3], [([0; 3], whole(1))]).unwrap();
    assert!(complete_noisy(&gapped, None).reason.unwrap().contains("1st axis has 1 slice"));
}

#[test]
fn a_given_penalty_is_that_of_the_statement() {
    // One entry 5 with λ = 2 is shrunk to 3, which costs 4/2 + 2·3.
    let completion =
        complete_noisy(&Observations::new([1; 3], [([0; 3], whole(5))]).unwrap(), Some(whole(2)));
    let [lower, upper] = get_bounds(&completion);
    assert!(
        lower <= 8.0
            && 8.0 <= upper
            && upper - lower < 0.05
            && (completion.fill.entry([0; 3]).unwrap() - 3.0).abs() < 0.05
    );
    assert_eq!(
        get_bounds(&complete_noisy(
            &Observations::new([2; 3], [([0; 3], whole(0))]).unwrap(),
            None
        ))[1],
        0.0
    );
}

#[test]
fn clarabel_closes_the_penalised_bounds_inside_those_of_the_search() {
    let entries = iproduct!(0..4, 0..3, 0..3)
        .map(|(a, b, c)| ([a, b, c], whole((a * 7 + b * b * 5 + a * c * 3) % 11)));
    let data = Observations::new([4, 3, 3], entries.step_by(2)).unwrap();
    let bounds = |method| {
        let options =
            Options { objective: Objective::Noisy(Some(whole(2))), method, ..Options::default() };
        get_bounds(&complete(&data, &options, &Control::default()).unwrap())
    };
    let [lower, upper] = bounds(Method::Clarabel);
    let [search_lower, search_upper] = bounds(Method::Structured);
    assert!(
        lower > upper * (1.0 - 1e-5) && search_lower <= upper && lower <= search_upper,
        "{lower} {upper} {search_lower} {search_upper}"
    );
}

#[test]
fn real_measurements_are_filled_with_a_reported_error() {
    let summary = TestDirectory::new()
        .run("complete @/fixtures/data/il2_30_percent.csv --noisy --json")
        .expect(0, "")
        .parse_json();
    assert!(
        summary["fill"] == "refit" && summary["held_back_error"].as_f64().unwrap() < 0.4,
        "{summary}"
    );
    assert!(summary["lower"].as_f64().unwrap() > 0.99 * summary["upper"].as_f64().unwrap());
}

#[test]
fn labels_stay_text_in_the_page() {
    let directory = TestDirectory::new();
    directory
        .write("data.csv", "<b>,y,v\n<script>,p,2\n<script>,\"q\"\"\",4\nB,p,3\nB,\"q\"\"\",6\n")
        .run("complete data.csv -o a&b.json")
        .expect(0, "");
    directory.run("show a&b.json --html page.html --problem data.csv").expect(0, "It does not say");
    let page = directory.read("page.html");
    assert!(
        page.contains("&lt;script&gt;, q&quot;")
            && page.contains("a&amp;b.json")
            && page.matches("<circle").count() == 4
    );
    assert!(!page.contains("<script") && !page.contains("<b>") && !page.contains("http"));
}
