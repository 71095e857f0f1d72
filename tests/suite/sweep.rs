//! Sweeps: resuming, sharding and fitting.

use crate::support::TestDirectory;
use soscert::generate::Kind;
use soscert::sweep::{Counts, Job, Method, Results, fit_thresholds};

const GRID: &str = "sweep --n 6,8 --density 2,5,12 --trials 2 --seed 3";

#[test]
fn a_killed_sweep_and_four_shards_match_one_run() {
    let directory = TestDirectory::new();
    directory.run(&format!("{GRID} -o one.csv --svg one.svg")).expect(0, "18 rows");
    let expected = directory.read("one.csv");
    assert!(
        expected.contains(",2,0,0,1.000")
            && expected.contains(",0,2,0,0.000")
            && expected.contains(",0,0,2,0.000"),
        "{expected}"
    );

    let mut child = directory
        .build_command(&format!("{GRID} -o resumed.csv"))
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !directory.resolve_path("resumed.csv").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let remaining_count = 19 - directory.read("resumed.csv").lines().count();
    directory
        .run(&format!("{GRID} -o resumed.csv"))
        .expect(0, &format!("of which {remaining_count} were worked out now"));

    (1..=4).for_each(|part| {
        drop(directory.run(&format!("{GRID} -o part{part}.csv --shard {part}/4")).expect(0, ""))
    });
    directory
        .run("sweep -o merged.csv --svg merged.svg --merge part3.csv part1.csv part4.csv part2.csv")
        .expect(0, "18 rows");
    assert_eq!(
        [directory.read("resumed.csv"), directory.read("merged.csv"), directory.read("merged.svg")],
        [expected.clone(), expected, directory.read("one.svg")]
    );
}

#[test]
fn other_files_and_conflicting_rows_are_refused() {
    let directory = TestDirectory::new();
    directory
        .write("mine.csv", "a,b\n1,2\n")
        .run(&format!("{GRID} -o mine.csv"))
        .expect(2, "not the result of a sweep");
    directory
        .run("sweep --n 4 --entries 64 --rank 1 --trials 1 --methods degree4 -o a.csv")
        .expect(0, "");
    directory
        .write("b.csv", directory.read("a.csv").replace(",1,0,0,", ",0,0,1,"))
        .run("sweep -o c.csv --merge a.csv b.csv")
        .expect(2, "b.csv, line 2");
    assert_eq!(directory.read("mine.csv"), "a,b\n1,2\n");
}

#[test]
fn the_fit_finds_a_known_exponent() {
    let row = |(n, (times, certified)): (usize, (usize, usize))| {
        let job = Job {
            kind: Kind::Signed,
            rank: 1,
            method: Method::Degree4,
            n,
            entries: times * n * n,
            seed: 0,
            trials: 2,
        };
        (job, Counts { certified, not_recovered: 0, undecided: 2 - certified })
    };
    let fit = fit_thresholds(&Results(
        itertools::iproduct!([10, 20, 50], [(1, 0), (2, 1), (4, 2)]).map(row).collect(),
    ))
    .remove(0);
    let (slope, error) = fit.exponent.unwrap();
    assert!(
        (fit.thresholds[0].1 - 200.0).abs() < 1e-9 && (slope - 2.0).abs() < 1e-9 && error < 1e-9
    );
}

#[test]
fn the_bound_on_the_rank_is_a_method() {
    let directory = TestDirectory::new();
    directory.run("sweep --n 8 --kind positive --methods rank --entries 40,300,512 -o out.csv");
    let table = directory.read("out.csv");
    let rows: Vec<_> = table.lines().skip(1).collect();
    let expected = ["40,0,4,0,0,4,0.000", "300,0,4,4,0,0,1.000", "512,0,4,4,0,0,1.000"];
    assert_eq!(rows, expected.map(|counts| format!("positive,2,rank,8,{counts}")));
    // A rank above the side is undecided, and does not end the sweep.
    directory
        .run("sweep --n 3 --rank 5 --methods rank --entries 26 -o high.csv")
        .expect(0, "1 rows");
    assert!(directory.read("high.csv").ends_with("signed,5,rank,3,26,0,4,0,0,4,0.000\n"));
}
