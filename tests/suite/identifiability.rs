//! Intervals that are proved under a bound on the rank.

use crate::support::{TestDirectory, plant_instance};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use soscert::complete::{Completion, Method, Observations, Options, complete};
use soscert::generate::{Kind, observe_cells};
use soscert::model::{Rational, to_float, whole};
use soscert::report::{Names, describe_completion};
use soscert::verifier::Findings;
use soscert::{Claim, Control};

/// A tensor whose factors are positive integers, and so are correlated, with noise on the edge of
/// its bound.
struct Instance {
    truth: Vec<(Vec<usize>, Rational)>,
    observations: Observations,
}

impl Instance {
    fn new(shape: &[usize], rank: usize, unit: &Rational, noise: &Rational, seed: u64) -> Self {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut draw_vector = |&length| (0..length).map(|_| random.random_range(1..30)).collect();
        let terms: Vec<Vec<Vec<i64>>> =
            (0..rank).map(|_| shape.iter().map(&mut draw_vector).collect()).collect();
        let compute_entry = |position: Vec<usize>| {
            let multiply = |term: &Vec<Vec<i64>>| -> i64 {
                term.iter().zip(&position).map(|(vector, &index)| vector[index]).product()
            };
            let value = whole(terms.iter().map(multiply).sum::<i64>()) * unit;
            (position, value)
        };
        let positions = shape.iter().map(|&length| 0..length).multi_cartesian_product();
        let truth = positions.map(compute_entry).collect_vec();
        let observed = truth.iter().filter_map(|(position, value)| {
            let value = if random.random() { value + noise } else { value - noise };
            random.random_bool(0.8).then(|| (position.clone(), value))
        });
        Self { observations: Observations::new(shape, observed.collect_vec()).unwrap(), truth }
    }

    /// Keeps only the observations at the positions that `is_kept` accepts.
    fn filter_observations(self, is_kept: impl Fn(&[usize]) -> bool) -> Self {
        let kept = self.observations.entries().iter().filter(|entry| is_kept(&entry.position));
        let entries = kept.map(|entry| (&entry.position[..], entry.value.clone()));
        Self {
            observations: Observations::new(self.observations.shape(), entries).unwrap(),
            ..self
        }
    }

    fn complete(&self, noise: Option<Rational>) -> Completion {
        let options = Options {
            noise,
            proves_intervals: true,
            method: Method::Structured,
            ..Options::default()
        };
        complete(&self.observations, &options, &Control::default()).unwrap()
    }
}

const SHAPES: [&[usize]; 3] = [&[12, 10, 1], &[7, 6, 6], &[5, 4, 4, 4]];

#[test]
fn the_true_tensor_and_the_fill_lie_in_every_interval() {
    for (seed, (shape, exponent)) in SHAPES.iter().cartesian_product([0, -280, 280]).enumerate() {
        let unit = whole(10).pow(exponent);
        let noise = &unit / whole(1_000_000);
        let instance = Instance::new(shape, 2, &unit, &noise, seed as u64);
        let completion = instance.complete(Some(noise.clone()));
        let intervals = completion.certified.verdict().identifiability();
        let intervals = intervals.unwrap_or_else(|| panic!("{:?}", completion.intervals_failure));
        assert_eq!((intervals.rank(), intervals.proved_count()), (2, intervals.hidden_count()));
        assert!(*intervals.noise() >= noise);
        assert!(intervals.max_radius().unwrap() < noise * whole(10_000), "{intervals}");
        for (position, value) in &instance.truth {
            let [lower, upper] = completion.get_proved_interval(position);
            assert!((lower..=upper).contains(&to_float(value)), "seed {seed} at {position:?}");
            let is_in_interval =
                (lower..=upper).contains(&completion.fill.entry(position).unwrap());
            assert!(is_in_interval || completion.certified.verdict().claim() != Claim::Bounds);
        }
    }
}

#[test]
fn exact_data_give_the_radius_zero() {
    for shape in SHAPES {
        let instance = Instance::new(shape, 2, &whole(1), &whole(0), 5);
        let completion = instance.complete(None);
        for (position, value) in &instance.truth {
            assert_eq!(completion.get_proved_interval(position), [to_float(value); 2], "{shape:?}");
        }
    }
}

#[test]
fn the_rank_is_the_least_that_fits_within_the_noise() {
    let term = |i: usize, j: usize| whole((i + 1) * (j + 2)) + whole((i * j) % 2) / whole(100_000);
    let entries = (0..8).cartesian_product(0..8).skip(1).map(|(i, j)| ([i, j], term(i, j)));
    let instance =
        Instance { truth: Vec::new(), observations: Observations::new([8, 8], entries).unwrap() };
    for (exponent, expected_rank) in [(-4, 1), (-10, 2)] {
        let completion = instance.complete(Some(whole(10).pow(exponent)));
        assert_eq!(completion.certified.verdict().identifiability().unwrap().rank(), expected_rank);
    }
}

#[test]
fn entries_that_the_rank_does_not_determine_are_unbounded() {
    // The last row has one entry, which is too few for rank 2.
    let cells = (0..6).cartesian_product(0..6).skip(1).take(30);
    let entries = cells.map(|(i, j)| ([i, j], whole((i + 1) * (j + 2) + i * i * (j % 3))));
    let instance =
        Instance { truth: Vec::new(), observations: Observations::new([6, 6], entries).unwrap() };
    let completion = instance.complete(Some(whole(10).pow(-9)));
    let verdict = completion.certified.verdict().to_string();
    assert!(verdict.starts_with("PARTLY DETERMINED BY RANK  1 of the 6 hidden"), "{verdict}");
    assert!(completion.get_proved_interval([0, 0, 0]).iter().all(|end| (end - 2.0).abs() < 1e-5));
    assert_eq!(completion.get_proved_interval([5, 3, 0]), [f64::NEG_INFINITY, f64::INFINITY]);
}

#[test]
fn the_command_reports_the_intervals_or_why_there_are_none() {
    let directory = TestDirectory::new();
    let data = "@/fixtures/data/observed.tns";
    let command = format!("complete {data} --noise 1e-9 --proved-intervals p.npz -o c.json --json");
    let summary = directory.run(&command).parse_json();
    assert_eq!(summary["claim"], "exact");
    assert_eq!(summary["identifiability"]["rank"], 3);
    let verified = directory.run("verify c.json --json").parse_json();
    assert_eq!(verified["identifiability"], summary["identifiability"]);
    directory.run(&format!("complete {data} --noise -1")).expect(2, "negative");
    directory.run(&format!("complete {data} --proved-intervals p.csv")).expect(2, ".npz");
    directory.write("full.tns", "1 1 2\n1 2 4\n2 1 3\n2 2 6\n");
    directory.run("complete full.tns --noise 0").expect(0, "no intervals no entry is hidden");
}

fn complete_by_default(observations: &Observations) -> (Completion, String) {
    let completion = complete(observations, &Options::default(), &Control::default()).unwrap();
    let text = describe_completion(&completion, &Names { axes: &[], base: 0 });
    (completion, text)
}

#[test]
fn by_default_the_verdict_leads_with_the_intervals() {
    for noise in [whole(0), whole(10).pow(-3)] {
        let (completion, text) =
            complete_by_default(&Instance::new(&[7, 6, 6], 3, &whole(1), &noise, 3).observations);
        assert!(text.starts_with("DETERMINED BY RANK"), "{text}");
        let intervals = completion.certified.verdict().identifiability().unwrap();
        assert!(*intervals.noise() >= noise && completion.unreached.is_none());
    }
}

#[test]
fn by_default_a_rank_that_nothing_tests_is_not_assumed() {
    let entries = [([0, 0], 2), ([0, 1], 3), ([1, 0], 5)].map(|(cell, value)| (cell, whole(value)));
    let observations = Observations::new([2, 2], entries).unwrap();
    let (completion, text) = complete_by_default(&observations);
    assert!(!text.contains("BY RANK") && completion.intervals_failure.is_none(), "{text}");
    let requested = Instance { truth: Vec::new(), observations }.complete(None);
    assert_eq!(requested.get_proved_interval([1, 1, 0]), [7.5; 2]);
}

#[test]
fn a_recovery_with_exchanged_axes_has_intervals() {
    // The factors of the second axis are dependent, so the proof takes the third in its role.
    let mut terms = plant_instance([9, 8, 7], 3, 1, Kind::Signed, 2).terms;
    let sum = terms[0].vectors[1].0.iter().zip(&terms[1].vectors[1].0).map(|(a, b)| a + b);
    terms[2].vectors[1].0 = sum.collect();
    let cells = (0..9 * 8 * 7).filter(|cell| cell % 11 != 0);
    let (completion, text) = complete_by_default(&observe_cells(&terms, [9, 8, 7], cells).unwrap());
    assert!(text.contains("the 1st, 3rd and 2nd axes"), "{text}");
    assert_eq!(
        completion.certified.verdict().identifiability().unwrap().max_radius(),
        Some(whole(0))
    );
}

#[test]
fn measuring_the_suggested_positions_reaches_every_entry() {
    type Mask = fn(&[usize]) -> bool;
    let cases: [(&[usize], Mask, usize); 3] = [
        (&[9, 8, 8], |position| position[0] != 4 && position[1] != 2, 4),
        (&[12, 10, 1], |position| position[0] != 3 || position[1] == 0, 2),
        (&[9, 9, 9], |position| (position[0] * 5 + position[1] * 3 + position[2]) % 7 == 0, 60),
    ];
    for (shape, is_kept, max_count) in cases {
        let instance =
            Instance::new(shape, 2, &whole(1), &whole(0), 7).filter_observations(is_kept);
        let completion = instance.complete(None);
        let unreached = completion.unreached.unwrap();
        assert!((1..=max_count).contains(&unreached.suggestions.len()), "{unreached:?}");
        assert_eq!(unreached.remaining_count, 0);
        let observed = instance.observations.entries().iter().map(|entry| &entry.position);
        let positions = observed.chain(&unreached.suggestions).collect_vec();
        let entries = instance.truth.iter().filter(|entry| positions.contains(&&entry.0)).cloned();
        let observations = Observations::new(shape, entries).unwrap();
        let completion = Instance { observations, ..instance }.complete(None);
        let intervals = completion.certified.verdict().identifiability().unwrap();
        assert_eq!(intervals.proved_count(), intervals.hidden_count(), "{shape:?}");
    }
}

#[test]
fn the_unreached_slices_are_named() {
    let instance = Instance::new(&[9, 8, 8], 2, &whole(1), &whole(0), 7);
    let instance = instance.filter_observations(|position| position[0] != 4);
    let (_, text) = complete_by_default(&instance.observations);
    assert!(text.contains("64 entries, in the slices of the 1st axis at 4\n"), "{text}");
}

#[test]
fn a_stable_claim_includes_the_stated_noise() {
    let data = plant_instance([10; 3], 2, 700, Kind::Signed, 1).observations;
    let noise = whole(10).pow(-8);
    let perturb = |(index, entry): (i32, &soscert::verifier::format::Entry)| {
        (entry.position.clone(), &entry.value + &noise * whole(index * index % 7 - 2) / whole(4))
    };
    let observations = Observations::new([10; 3], (0..).zip(data.entries()).map(perturb)).unwrap();
    let completion = Instance { truth: Vec::new(), observations }.complete(Some(noise.clone()));
    let Findings::Stable { delta, .. } = completion.certified.verdict().findings() else {
        panic!("{}", completion.certified.verdict())
    };
    assert!(delta.pow(2) >= noise.pow(2) * whole(700));
}

#[test]
fn the_upper_bound_is_at_most_the_weight_of_the_fit() {
    let planted = plant_instance([14; 3], 15, 2000, Kind::Signed, 1);
    let compute_norm = |vector: &soscert::verifier::format::Integers| {
        to_float(&whole(vector.0.iter().map(|entry| entry * entry).sum::<num_bigint::BigInt>()))
            .sqrt()
    };
    let weigh = |term: &soscert::paper::Term| {
        to_float(&term.weight.0) * term.vectors.iter().map(compute_norm).product::<f64>()
    };
    let (completion, text) = complete_by_default(&planted.observations);
    let upper = to_float(completion.certified.verdict().findings().bounds()[1].unwrap());
    assert!(upper <= planted.terms.iter().map(weigh).sum::<f64>() * (1.0 + 1e-6), "{text}");
}

#[test]
fn initial_factors_are_certified_in_place_of_a_fit() {
    let directory = TestDirectory::new();
    for (shape, count) in [("9,8,7", 150), ("14,12", 120), ("6,1,5,5,4", 400)] {
        directory.run(&format!("generate --shape {shape} --rank 2 --entries {count} -o data.npy"));
        let fitted =
            directory.run("complete data.npy --noise 0 --factors f.npz --json").parse_json();
        let given = directory.run("complete data.npy --initial-factors f.npz --json").parse_json();
        assert_eq!(given["identifiability"]["rank"], 2, "{shape}");
        assert_eq!(given["identifiability"], fitted["identifiability"]);
    }
    // The rank is that of the factors, although two terms fit better.
    directory.run("generate --shape 9,8,7 --rank 2 --entries 400 -o cube.npy");
    directory.run("complete cube.npy --initial-factors f.npz").expect(2, "expected the arrays");
    directory.run("complete cube.npy --rank 1 --factors f.npz");
    directory.run("complete cube.npy --initial-factors f.npz").expect(0, "a tensor of rank 1 fits");
    directory.run("generate --shape 9,8,6 --rank 2 --entries 400 -o other.npy");
    directory.run("complete other.npy --initial-factors f.npz").expect(2, "[6, 1], found [7, 1]");
    directory.run("complete other.npy --initial-factors cube.npy").expect(2, "expected an .npz");
}
