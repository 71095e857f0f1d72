//! The fill when no recovery is proved: its quality, its reported error, its intervals and its
//! factors.

use crate::support::{TestDirectory, plant_instance};
use itertools::{Itertools, iproduct};
use rand::{RngExt, SeedableRng};
use soscert::complete::{Completion, Objective, Observations, Options, complete};
use soscert::generate::{Kind, observe_cells};
use soscert::model::{Rational, to_float};
use soscert::{Claim, Control, Progress};
use std::sync::Arc;
use std::time::{Duration, Instant};

const SHAPE: [usize; 3] = [20, 24, 16];

type Position = [usize; 3];

/// A number in [0, 1) that depends only on its arguments.
fn sample_uniform(salt: u64, [a, b, c]: Position) -> f64 {
    rand_chacha::ChaCha8Rng::seed_from_u64(salt << 48 | (a << 32 | b << 16 | c) as u64).random()
}

/// Smooth and nonnegative, of no low rank, with a level for each fibre along the last axis and a
/// little noise.
fn compute_measurement(position @ [a, b, c]: Position) -> f64 {
    let [x, y, z] = [a, b, c].map(|index| index as f64 / 8.0);
    let value = (x * y + z).sin()
        + (x - y * z).cos()
        + 0.5
        + sample_uniform(1, [a, b, 0])
        + 0.05 * sample_uniform(2, position);
    value.max(0.0)
}

fn iter_positions() -> impl Iterator<Item = Position> {
    iproduct!(0..SHAPE[0], 0..SHAPE[1], 0..SHAPE[2]).map(Position::from)
}

fn is_randomly_hidden(position: Position) -> bool {
    sample_uniform(3, position) < 0.4
}

fn build_observations(
    value: impl Fn(Position) -> f64,
    is_hidden: impl Fn(Position) -> bool,
) -> Observations {
    let observed = iter_positions().filter(|&position| !is_hidden(position));
    Observations::new(
        SHAPE,
        observed.map(|position| (position, Rational::from_float(value(position)).unwrap())),
    )
    .unwrap()
}

/// Completes `data` with a large penalty, so that the bounds, which are not tested here, converge
/// immediately.
fn complete_with_large_penalty(data: &Observations) -> Completion {
    let objective = Objective::Noisy(Rational::from_float(1e9));
    complete(data, &Options { objective, ..Options::default() }, &Control::default()).unwrap()
}

fn compute_relative_error(
    completion: &Completion,
    truth: impl Fn(Position) -> f64,
    is_scored: impl Fn(Position) -> bool,
) -> f64 {
    let pairs = iter_positions()
        .filter(|&position| is_scored(position))
        .map(|position| (completion.fill.entry(position).unwrap(), truth(position)));
    let [error, norm] = pairs.fold([0.0; 2], |sums, (actual, truth)| {
        [sums[0] + (actual - truth).powi(2), sums[1] + truth * truth]
    });
    (error / norm).sqrt()
}

#[test]
fn the_reported_error_and_the_intervals_hold_for_entries_and_for_fibres() {
    let patterns: [fn(Position) -> bool; 2] =
        [is_randomly_hidden, |[a, b, _]| is_randomly_hidden([a, b, 0])];
    let errors = patterns.map(|is_hidden| {
        let completion =
            complete_with_large_penalty(&build_observations(compute_measurement, is_hidden));
        let error = compute_relative_error(&completion, compute_measurement, is_hidden);
        let reported = completion.validation.as_ref().unwrap().held_back_error.unwrap();
        assert!((0.75..1.5).contains(&(reported / error)), "{reported} for {error}");
        // The noise is uniform, so coverage is steep in the width. Too much of it is therefore
        // judged by the width. That is measured on single folds, which err more than their mean
        // does, so it may be somewhat too large.
        let [coverage, narrow_coverage] = [1.0, 0.7].map(|width_factor| {
            let is_covered = |position: Position| {
                let entry = completion.fill.entry(position).unwrap();
                let [low, high] = completion.fill.interval(position, 0.9).unwrap();
                (width_factor * (low - entry)..=width_factor * (high - entry))
                    .contains(&(compute_measurement(position) - entry))
            };
            let counts =
                iter_positions().filter(|&position| is_hidden(position)).counts_by(is_covered);
            counts[&true] as f64 / counts.values().sum::<usize>() as f64
        });
        assert!(coverage > 0.85 && narrow_coverage < 0.9, "{coverage} {narrow_coverage}");
        assert!(iter_positions().all(|position| completion.fill.entry(position).unwrap() >= 0.0));
        error
    });
    assert!(errors[0] < 0.05 && errors[1] > 3.0 * errors[0], "{errors:?}");
}

#[test]
fn outliers_are_reported_and_do_not_affect_the_fill() {
    let is_outlier =
        |position: Position| sample_uniform(4, position) < 0.003 && !is_randomly_hidden(position);
    let corrupted = build_observations(
        |position| if is_outlier(position) { -999.0 } else { compute_measurement(position) },
        is_randomly_hidden,
    );
    let completion = complete_with_large_penalty(&corrupted);
    let reported = completion
        .validation
        .as_ref()
        .unwrap()
        .outliers
        .iter()
        .map(|&entry| corrupted.entries()[entry].position.clone());
    assert_eq!(
        reported.collect_vec(),
        iter_positions().filter(|&position| is_outlier(position)).map(Vec::from).collect_vec()
    );
    assert!(compute_relative_error(&completion, compute_measurement, is_randomly_hidden) < 0.05);
}

#[test]
fn slices_in_other_units_spoil_neither_the_rest_nor_themselves() {
    let units =
        |b: usize| [[1e6, 1e4], [0.0, 1e-4], [300.0, 1.0]].get(b).copied().unwrap_or([0.0, 1.0]);
    let completion = complete_with_large_penalty(&build_observations(
        |position| units(position[1])[0] + units(position[1])[1] * compute_measurement(position),
        is_randomly_hidden,
    ));
    let max_error = (0..SHAPE[1]).map(|b| {
        let hidden = iter_positions()
            .filter(|&position| position[1] == b && is_randomly_hidden(position))
            .collect_vec();
        let square = |&position: &Position| {
            ((completion.fill.entry(position).unwrap() - units(b)[0]) / units(b)[1]
                - compute_measurement(position))
            .powi(2)
        };
        (hidden.iter().map(square).sum::<f64>() / hidden.len() as f64).sqrt()
    });
    let max_error = max_error.fold(0.0, f64::max);
    assert!(max_error < 0.25, "{max_error}");
}

#[test]
fn a_low_rank_fit_that_predicts_is_the_fill_even_with_no_proof() {
    let planted = plant_instance([16, 16, 16], 2, 250, Kind::Signed, 1);
    let completion =
        complete(&planted.observations, &Options::default(), &Control::default()).unwrap();
    let validation = completion.validation.as_ref().unwrap();
    assert_eq!(
        (completion.certified.verdict().claim(), validation.kriging, validation.refit_rank),
        (Claim::Bounds, None, Some(2))
    );
    let truth = observe_cells(&planted.terms, [16; 3], 0..4096).unwrap();
    assert!(truth.entries().iter().all(|entry| {
        (completion.fill.entry(&entry.position).unwrap() - to_float(&entry.value)).abs() < 1e-6
    }));
}

#[test]
fn the_factors_of_a_given_rank_are_sorted_and_do_not_depend_on_the_seed() {
    let data = build_observations(compute_measurement, is_randomly_hidden);
    let options = Options {
        objective: Objective::Noisy(Rational::from_float(1e9)),
        rank: Some(3),
        ..Options::default()
    };
    let [first, second] = [1, 2]
        .map(|seed| complete(&data, &options, &Control { seed, ..Control::default() }).unwrap());
    let weights = first.fill.weights();
    assert!(
        weights.len() == 3
            && weights.is_sorted_by(|a, b| a >= b)
            && first.factors_misfit.unwrap() < 0.5
    );
    assert!((0..3).all(|axis| first.fill.factor(axis) == second.fill.factor(axis)));
    let largest = |term: usize| {
        first
            .fill
            .factor(2)
            .into_iter()
            .skip(term)
            .step_by(3)
            .max_by(|a, b| a.abs().total_cmp(&b.abs()))
    };
    assert!((0..3).all(|term| largest(term).unwrap() > 0.0));
}

#[test]
fn at_the_deadline_the_best_so_far_is_returned_and_said_to_be_cut_short() {
    // The first stage sleeps until the deadline, so the test does not depend on the machine's
    // speed.
    let deadline = Instant::now() + Duration::from_secs(2);
    let wait =
        move |_: Progress| std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
    let control =
        Control { deadline: Some(deadline), progress: Some(Arc::new(wait)), ..Control::default() };
    let completion = complete(
        &build_observations(compute_measurement, is_randomly_hidden),
        &Options::default(),
        &control,
    )
    .unwrap();
    assert!(completion.cut_short && completion.certified.verdict().claim() == Claim::Bounds);
    let observed = iter_positions().find(|&position| !is_randomly_hidden(position)).unwrap();
    assert!(
        completion.fill.entry(observed) == Some(compute_measurement(observed))
            && compute_relative_error(&completion, compute_measurement, is_randomly_hidden) < 1.0
    );
}

#[test]
fn the_command_leads_with_the_fill_reaches_a_gap_and_draws_the_same_page_again() {
    let directory = TestDirectory::new();
    let command = "complete @/fixtures/data/il2_30_percent.csv --noisy";
    let outputs = "-o c.json --fill f.csv --intervals i.npz --factors k.npz --html first.html";
    let text = directory
        .run(&format!("{command} {outputs}"))
        .expect(0, "which held 90 % of the held-back values")
        .stdout;
    assert!(
        text.starts_with("ESTIMATE  with an error of") && text.contains("a gap of 0."),
        "{text}"
    );
    directory
        .run("show c.json --html second.html --problem @/fixtures/data/il2_30_percent.csv")
        .expect(0, "");
    let page = directory.read("first.html");
    assert!(
        page == directory.read("second.html")
            && page.contains("colour bar")
            && page.contains("held back")
    );
    assert_eq!(page.matches("<rect").count(), 13 * 12 * 8);
    let summary =
        directory.run(&format!("{command} --gap 0.0005 --json")).expect(0, "").parse_json();
    assert!(summary["gap"].as_f64().unwrap() <= 0.0005, "{summary}");
}

#[test]
fn intervals_in_a_table_stand_beside_their_labels_and_values() {
    let directory = TestDirectory::new();
    directory.write("data.csv", include_str!("../../fixtures/data/il2_30_percent.csv"));
    directory
        .run("complete data.csv --fill fill.csv --intervals ranges.csv")
        .expect(0, "ranges.csv");
    let [fill, ranges] = ["fill.csv", "ranges.csv"].map(|name| directory.read(name));
    assert!(
        ranges.starts_with("ligand,dose,cell,response,lower,upper\n")
            && ranges.lines().count() == 1249
    );
    for (filled, ranged) in fill.lines().zip(ranges.lines()).skip(1) {
        let ends: Vec<f64> = ranged.rsplit(',').take(3).map(|cell| cell.parse().unwrap()).collect();
        assert!(ranged.starts_with(filled) && ends[1] <= ends[2] && ends[2] <= ends[0], "{ranged}");
    }
}

#[test]
fn a_noisy_table_in_mixed_units_ends_the_search_for_an_exact_fit() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut rows = String::new();
    for _ in 0..400 {
        let level: f64 = random.random_range(1.0..2.0);
        let cells = (0..24).map(|column| {
            let value = (level + random.random_range(0.0..0.3)) * 0.1f64.powi(column.min(5));
            if random.random_bool(0.9) { value.to_string() } else { "NA".into() }
        });
        rows += &(cells.collect::<Vec<_>>().join(",") + "\n");
    }
    let directory = TestDirectory::new();
    directory.write("table.csv", rows);
    directory.run("complete table.csv --layout wide").expect(0, "the data have noise");
}
