//! The fill never misleads: undetermined entries are named, the best method is selected, and the
//! data are respected.

use crate::support::{TestDirectory, build_proptest_config};
use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use soscert::complete::{Completion, Method, Observations, Options, Range, complete};
use soscert::model::Rational;
use soscert::{Claim, Control};

/// A tensor with all its values, of which some are hidden.
struct Instance {
    shape: Vec<usize>,
    /// Each position with its value, and whether it is hidden.
    cells: Vec<(Vec<usize>, f64, bool)>,
}

impl Instance {
    fn new(
        shape: &[usize],
        mut value: impl FnMut(&[usize]) -> f64,
        mut is_hidden: impl FnMut(&[usize]) -> bool,
    ) -> Self {
        let positions = shape.iter().map(|&length| 0..length).multi_cartesian_product();
        let cells = positions
            .map(|position| (position.clone(), value(&position), is_hidden(&position)))
            .collect();
        Self { shape: shape.into(), cells }
    }

    fn complete_with(&self, options: &Options) -> Completion {
        let observed = self.cells.iter().filter(|cell| !cell.2);
        let entries = observed
            .map(|(position, value, _)| (position.clone(), Rational::from_float(*value).unwrap()));
        complete(
            &Observations::new(&self.shape[..], entries).unwrap(),
            options,
            &Control::default(),
        )
        .unwrap()
    }

    /// The interior-point stages only narrow the bounds, which are not tested here.
    fn complete(&self) -> Completion {
        self.complete_with(&Options { method: Method::Structured, ..Options::default() })
    }

    /// Returns each hidden position, padded to three axes, with its value.
    fn iter_hidden_entries(&self) -> impl Iterator<Item = (Vec<usize>, f64)> {
        let hidden = self.cells.iter().filter(|cell| cell.2);
        hidden.map(|(position, value, _)| {
            (position.iter().copied().pad_using(3, |_| 0).collect(), *value)
        })
    }

    fn compute_error(&self, fill: impl Fn(&[usize]) -> f64) -> f64 {
        let sum_squares = |square: &dyn Fn((Vec<usize>, f64)) -> f64| {
            self.iter_hidden_entries().map(square).sum::<f64>()
        };
        (sum_squares(&|(position, value)| (fill(&position) - value).powi(2))
            / sum_squares(&|(_, value)| value * value))
        .sqrt()
    }

    fn compute_coverage(&self, completion: &Completion) -> f64 {
        let is_covered = |(position, value): &(Vec<usize>, f64)| {
            completion
                .fill
                .interval(position, 0.9)
                .is_some_and(|[lower, upper]| (lower..=upper).contains(value))
        };
        self.iter_hidden_entries().filter(is_covered).count() as f64
            / self.iter_hidden_entries().count() as f64
    }

    /// Returns the linear interpolation at `position` along the second axis of a matrix.
    fn interpolate(&self, position: &[usize]) -> f64 {
        let row = &self.cells[position[0] * self.shape[1]..][..self.shape[1]];
        let (before, after) = row.split_at(position[1]);
        match (before.iter().rfind(|cell| !cell.2), after.iter().find(|cell| !cell.2)) {
            (Some(left), Some(right)) => {
                left.1
                    + (right.1 - left.1) * (position[1] - left.0[1]) as f64
                        / (right.0[1] - left.0[1]) as f64
            }
            (left, right) => left.or(right).unwrap().1,
        }
    }
}

fn draw_normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(rand_distr::StandardNormal)
}

fn hide_randomly(seed: u64, fraction: f64) -> impl FnMut(&[usize]) -> bool {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    move |_| random.random_bool(fraction)
}

fn draw_low_rank(
    shape: &[usize],
    rank: usize,
    seed: u64,
    noise: f64,
) -> impl FnMut(&[usize]) -> f64 + use<> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let factors = shape
        .iter()
        .map(|length| (0..length * rank).map(|_| draw_normal(&mut random)).collect_vec())
        .collect_vec();
    move |position| {
        let compute_term = |term: usize| {
            factors
                .iter()
                .zip(position)
                .map(|(factor, index)| factor[index * rank + term])
                .product::<f64>()
        };
        (0..rank).map(compute_term).sum::<f64>() + noise * draw_normal(&mut random)
    }
}

fn draw_walks(seed: u64) -> impl FnMut(&[usize]) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut level = 0.0;
    move |position| {
        level = if position[1] == 0 { 0.0 } else { level } + draw_normal(&mut random);
        level
    }
}

/// Returns a wide table with labels, in which `None` is a blank cell.
fn format_table(shape: [usize; 2], value: impl Fn(usize, usize) -> Option<usize>) -> String {
    let format_row = |row: usize| {
        format!(
            "r{row},{}\n",
            (0..shape[1]).map(|column| value(row, column).iter().join("")).join(",")
        )
    };
    format!(
        "name,{}\n{}",
        (0..shape[1]).map(|column| format!("c{column}")).join(","),
        (0..shape[0]).map(format_row).join("")
    )
}

#[test]
fn a_row_with_too_few_entries_is_named_and_its_intervals_are_unbounded() {
    let directory = TestDirectory::new();
    directory.write(
        "sums.csv",
        format_table([12, 12], |row, column| (row > 0 || column == 0).then_some(row + column + 2)),
    );
    let output = directory
        .run("complete sums.csv --intervals i.csv")
        .expect(0, "slices of name at r0, which have too few")
        .stdout;
    assert!(
        output.starts_with("UNDETERMINED  11 hidden entries")
            && !output.contains("with an error of"),
        "{output}"
    );
    assert!(
        directory
            .read("i.csv")
            .lines()
            .any(|line| line.starts_with("r0,c11,") && line.ends_with(",-inf,inf"))
    );
    assert_eq!(directory.run("complete sums.csv --json").parse_json()["undetermined_count"], 11);
}

#[test]
fn unlinked_blocks_are_named_with_or_without_noise() {
    for noise in [0.0, 0.05] {
        let is_off_diagonal = |position: &[usize]| (position[0] < 8) != (position[1] < 8);
        let mut is_dropped = hide_randomly(1, 0.1);
        let instance =
            Instance::new(&[16, 16], draw_low_rank(&[16, 16], 2, 1, noise), |position| {
                is_off_diagonal(position) | is_dropped(position)
            });
        let completion = instance.complete();
        assert!(
            instance
                .iter_hidden_entries()
                .all(|(position, _)| completion.fill.is_undetermined(&position)
                    == is_off_diagonal(&position)),
            "{noise}"
        );
        let blocks = completion
            .undetermined
            .blocks
            .iter()
            .map(|block| [block.slices[0][0], block.slices[1][0]]);
        assert_eq!(
            (completion.undetermined.count, blocks.collect_vec()),
            (128, vec![[0, 8], [8, 0]])
        );
        assert!(completion.validation.unwrap().held_back_error.unwrap() < 1e-9 + 4.0 * noise);
    }
}

#[test]
fn two_completions_of_opposite_sign_are_undetermined() {
    let instance = Instance::new(
        &[2; 3],
        |position| ([1, 2][position[0]] * [1, 3][position[1]] * [1, 5][position[2]]).into(),
        |position| position.iter().sum::<usize>() % 2 == 1,
    );
    let completion = instance.complete();
    assert!(
        instance.iter_hidden_entries().all(|(position, value)| completion
            .fill
            .interval(position, 0.9)
            .unwrap()[1]
            >= value)
    );
}

#[test]
fn a_rank_that_no_entry_tests_is_said_to_be_untested() {
    let directory = TestDirectory::new();
    directory.write(
        "cross.csv",
        format_table([10, 10], |row, column| {
            (row * column == 0).then_some(9 - (3 * row + 7 * column) % 9)
        }),
    );
    directory
        .run("complete cross.csv --intervals i.csv")
        .expect(0, "no entry is redundant, so nothing tests the rank");
    assert!(
        directory
            .read("i.csv")
            .lines()
            .any(|line| line.starts_with("r5,c5,") && line.ends_with(",-inf,inf"))
    );
}

#[test]
fn a_table_in_mixed_units_gets_an_estimate_in_its_own_layout_with_its_values_kept() {
    let directory = TestDirectory::new();
    let summary = directory
        .run("complete @/fixtures/data/mixed_units.csv --layout wide --fill f.csv --json")
        .parse_json();
    assert!(summary["claim"] == "bounds" && summary["fill_method"] == "estimate", "{summary}");
    let given = include_str!("../../fixtures/data/mixed_units.csv");
    let fill = directory.read("f.csv");
    assert_eq!(given.lines().count(), fill.lines().count());
    for (given, filled) in given.lines().zip(fill.lines()) {
        let cells = given.split(',').zip_eq(filled.split(',')).collect_vec();
        assert!(
            cells
                .iter()
                .all(|(given, filled)| given == filled || given.is_empty() && !filled.is_empty()),
            "{filled}"
        );
        assert!(
            !cells[1].0.is_empty() || (25.0..65.0).contains(&cells[1].1.parse::<f64>().unwrap()),
            "{filled}"
        );
    }
    directory
        .run("complete @/fixtures/data/mixed_units.csv --layout wide --fill f.csv --fill-layout long")
        .expect(0, "");
    assert!(directory.read("f.csv").starts_with("id,label2,value\np0,age,49\n"));
}

#[test]
fn a_pivot_table_of_several_levels_comes_back_whole() {
    let given = "site,a,a,b,b\nyear,x,y,x,y\ngene,,,,\n=g1,1,2,3,6\ng2,2,4,6,\ng3,3,6,9,18\n";
    let directory = TestDirectory::new();
    directory.write("pivot.csv", given).run("complete pivot.csv --fill f.csv").expect(0, "");
    let fill = directory.read("f.csv");
    assert!(
        fill.starts_with("site,a,a,b,b\nyear,x,y,x,y\ngene,,,,\n'=g1,1,2,3,6\ng2,2,4,6,1")
            && fill.ends_with("\ng3,3,6,9,18\n"),
        "{fill}"
    );
}

#[test]
fn correlated_columns_in_other_units_are_regressed_on_each_other() {
    let mut scores = draw_low_rank(&[120, 8], 2, 2, 0.3);
    let get_unit = |position: &[usize]| 10f64.powi(position[1] as i32 - 3);
    let instance = Instance::new(
        &[120, 8],
        |position| get_unit(position) * (8.0 + scores(position)),
        hide_randomly(2, 0.2),
    );
    let completion = instance.complete();
    let squares = instance.iter_hidden_entries().map(|(position, value)| {
        ((completion.fill.entry(&position).unwrap() - value) / get_unit(&position)).powi(2)
    });
    let error = (squares.sum::<f64>() / instance.iter_hidden_entries().count() as f64).sqrt();
    assert!(error < 0.5 && instance.compute_coverage(&completion) > 0.8, "{error}");
}

#[test]
fn one_sentinel_of_any_size_is_named_and_spoils_no_hole() {
    for sentinel in [-9999.0, 1e20, 9.97e36] {
        let mut signal = draw_low_rank(&[30, 20], 1, 3, 0.1);
        let mut is_dropped = hide_randomly(3, 0.3);
        let value = |position: &[usize]| {
            if position == [0, 0] { sentinel } else { 20.0 + signal(position) }
        };
        let instance =
            Instance::new(&[30, 20], value, |position| is_dropped(position) && position != [0, 0]);
        let completion = instance.complete();
        assert_eq!(
            (&completion.validation.as_ref().unwrap().outliers[..], completion.fill.entry([0; 3])),
            (&[0][..], Some(sentinel))
        );
        assert!(
            instance.compute_error(|position| completion.fill.entry(position).unwrap()) < 0.01,
            "{sentinel}"
        );
    }
}

#[test]
fn long_series_are_filled_as_well_as_by_interpolation() {
    for shape in [[4, 2200], [1, 5000]] {
        let instance = Instance::new(&shape, draw_walks(4), hide_randomly(4, 0.2));
        let completion = instance.complete();
        let error = instance.compute_error(|position| completion.fill.entry(position).unwrap());
        assert!(
            error < 1.05 * instance.compute_error(|position| instance.interpolate(position)),
            "{shape:?} {error}"
        );
        assert_eq!(completion.undetermined.count, 0);
    }
}

#[test]
fn deep_gaps_get_the_error_and_the_intervals_of_deep_gaps() {
    let mut is_dropped = hide_randomly(5, 0.1);
    let instance = Instance::new(&[4, 300], draw_walks(5), |position| {
        is_dropped(position) || (position[0] < 2 && position[1] >= 200)
    });
    let completion = instance.complete();
    let error = instance.compute_error(|position| completion.fill.entry(position).unwrap());
    let reported = completion.validation.as_ref().unwrap().held_back_error.unwrap();
    assert!(
        reported > 0.7 * error && instance.compute_coverage(&completion) > 0.8,
        "{reported} for {error}"
    );
}

#[test]
fn a_run_off_triangle_is_developed_as_by_chain_ladder() {
    let directory = TestDirectory::new();
    directory
        .run("complete @/fixtures/data/triangle.csv --layout wide --header no --fill f.csv")
        .expect(0, "ESTIMATE");
    let fill = directory.read("f.csv");
    let last_row = fill.lines().last().unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap());
    assert!(
        last_row.zip_eq([334.0, 655.0, 815.0, 873.0, 890.0]).all(|(actual, expected)| (actual
            / expected
            - 1.0)
            .abs()
            < 0.02),
        "{fill}"
    );
}

#[test]
fn fills_stay_within_the_extremes_at_which_data_pile_up_or_within_a_given_range() {
    let mut scores = draw_low_rank(&[40, 15], 2, 6, 0.3);
    let ratings = Instance::new(
        &[40, 15],
        |position| (3.5 + scores(position)).round().clamp(1.0, 5.0),
        hide_randomly(6, 0.4),
    );
    let compute_extremes = |completion: Completion| {
        let ends = ratings
            .iter_hidden_entries()
            .flat_map(|(position, _)| completion.fill.interval(position, 0.9).unwrap());
        ends.minmax().into_option().unwrap()
    };
    assert_eq!(compute_extremes(ratings.complete()), (1.0, 5.0));
    let options = Options { range: Some(Range { low: 0.5, high: 5.25 }), ..Options::default() };
    assert_eq!(compute_extremes(ratings.complete_with(&options)), (0.5, 5.25));

    let directory = TestDirectory::new();
    directory.write(
        "table.csv",
        format_table([3, 3], |row, column| (row + column < 4).then_some((row + 1) * (column + 1))),
    );
    directory
        .run("complete table.csv --range -1,8 --fill f.csv")
        .expect(0, "UNDETERMINED  1 hidden");
    assert!(directory.read("f.csv").ends_with("r2,3,6,8.0\n"));
    directory
        .run("complete table.csv --range ,5")
        .expect(2, "the value 6 at [1, 2, 0] lies outside the range");
    directory.run("complete table.csv --range 9,0").expect(2, "to a greater one");
}

#[test]
fn the_fill_does_not_depend_on_how_labels_in_time_order_are_spelled() {
    let label_formats: [fn(usize) -> String; 4] = [
        |time| format!("{}", 2000 + time),
        |time| format!("day{}", time + 1),
        |time| format!("{:02}/{:02}/2021", time % 20 + 1, time / 20 + 1),
        |time| {
            format!(
                "{} {}",
                "JanFebMarAprMayJunJulAugSepOctNovDec"
                    .get(time % 12 * 3..time % 12 * 3 + 3)
                    .unwrap(),
                2019 + time / 12
            )
        },
    ];
    let instance =
        Instance::new(&[3, 30], draw_walks(7), |position| (position[0] + position[1]) % 4 == 0);
    let directory = TestDirectory::new();
    let fills = label_formats.map(|format_label| {
        let rows = instance.cells.iter().filter(|cell| !cell.2).map(|(position, value, _)| {
            format!("s{},{},{value}\n", position[0], format_label(position[1]))
        });
        directory.write("long.csv", format!("site,time,value\n{}", rows.rev().join("")));
        directory.run("complete long.csv --method structured --fill f.tns").expect(0, "");
        directory.read("f.tns")
    });
    assert!(fills.iter().all_equal());
}

#[test]
fn a_certificate_that_numbers_labels_as_text_still_matches_its_table() {
    let format_entries = |format_label: fn(usize) -> String| {
        iproduct!(1..12, 1..4)
            .map(|(day, site)| format!("{},s{site},{}\n", format_label(day), day * site))
            .join("")
    };
    let directory = TestDirectory::new();
    directory.write(
        "days.csv",
        format!("day,site,value\n{}", format_entries(|day| format!("day{day}"))),
    );
    // These labels sort as "day1", "day10", "day11", "day2" did.
    let as_text = format_entries(|day| {
        format!("day{day}")
            .bytes()
            .map(|byte| char::from(if byte <= b'9' { byte + 49 } else { byte }))
            .collect()
    });
    directory
        .write("text.csv", format!("day,site,value\n{as_text}"))
        .run("complete text.csv -o c.json")
        .expect(0, "");
    // A certificate that numbers them so has no description, and so no labels.
    let certificate = directory.read("c.json");
    directory.write("c.json", format!("{}}}", certificate.split_once(",\"description").unwrap().0));
    directory.run("verify c.json --problem days.csv").expect(0, "from \"day1\" to \"day9\"");
}

#[test]
fn a_small_multiplication_table_gets_its_last_product() {
    let instance = Instance::new(
        &[3, 3],
        |position| ((position[0] + 1) * (position[1] + 1)) as f64,
        |position| position == [2, 2],
    );
    let completion = instance.complete();
    assert!(
        (completion.fill.entry([2, 2, 0]).unwrap() - 9.0).abs() < 1e-12
            && completion.undetermined.count == 0
    );
}

#[test]
fn a_fully_observed_tensor_has_nothing_to_fill() {
    let instance = Instance::new(&[5, 4, 3], draw_low_rank(&[5, 4, 3], 1, 8, 1.0), |_| false);
    let completion = instance.complete();
    let summary = soscert::report::describe_completion(
        &completion,
        &soscert::report::Names { axes: &[], base: 0 },
    );
    assert!(summary.starts_with("NOTHING TO FILL") && completion.validation.is_none(), "{summary}");
    assert!(
        completion.certified.verdict().claim() == Claim::Bounds
            && !completion.reason.unwrap().contains("too few")
    );
    assert!(
        instance
            .cells
            .iter()
            .all(|(position, value, _)| completion.fill.entry(position) == Some(*value))
    );
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    /// The masks are slices sampled by a power law, blocks with few links, an ordered simplex, a
    /// band, and thin slices.
    #[test]
    fn no_entry_of_a_low_rank_tensor_is_far_outside_a_narrow_interval(
        seed in 0..1_000_000u64,
        shape in prop_oneof![prop::collection::vec(8..14usize, 2), prop::collection::vec(5..8usize, 3)],
        rank in 1..4usize,
        pattern in 0..5,
        noise in prop_oneof![Just(0.0), Just(0.0), Just(1e-3)],
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed + 1);
        let compute_rate = |position: &[usize]| match pattern {
            0 => (2.5 / (position[0] + 1) as f64).min(0.95),
            1 => if position.iter().zip(&shape).map(|(index, length)| 2 * index < *length).all_equal() { 0.9 } else { 0.02 },
            2 => f64::from(position.is_sorted()),
            3 => if position[0].abs_diff(position[1]) <= rank { 0.95 } else { 0.0 },
            _ => if position.contains(&0) { 0.12 } else { 0.8 },
        };
        let instance = Instance::new(&shape, draw_low_rank(&shape, rank, seed, noise), |position| !random.random_bool(compute_rate(position)));
        let completion = instance.complete();
        for (position, value) in instance.iter_hidden_entries() {
            let Some([lower, upper]) = completion.fill.interval(&position, 0.9) else { continue };
            // The entries have a size of about 1.
            let width = upper - lower;
            let distance = (lower - value).max(value - upper);
            prop_assert!(width > 0.1 || distance < 10.0 * width + 1e-9, "{position:?}: {value} is outside [{lower}, {upper}]");
        }
    }
}
