//! `complete`, `verify`, `generate` and `export` on the command line: files, messages and exit
//! codes.

use crate::support::{TestDirectory, run_to_completion};

fn create_planted_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .run("generate --shape 8,7,6 --rank 2 --entries 290 --kind gaussian --seed 2 -o observed.tns --truth truth.tns")
        .expect(0, "290 entries");
    directory
}

#[test]
fn the_main_job_runs_from_end_to_end() {
    let directory = create_planted_directory();
    directory
        .run("complete observed.tns -o cert.json.gz --fill full.tns --require exact")
        .expect(0, "EXACT RECOVERY  8×7×6, rank 2");
    assert_eq!(directory.read("full.tns"), directory.read("truth.tns"));
    let summary = directory
        .run("verify cert.json.gz --problem observed.tns --require stable --json")
        .expect(0, "")
        .parse_json();
    assert_eq!((summary["claim"].as_str(), summary["rank"].as_u64()), (Some("exact"), Some(2)));
    assert!(summary["lower"].as_f64().unwrap() < summary["upper"].as_f64().unwrap());
    directory.run("export cert.json.gz --to gram -o gram.json").expect(0, "Only a lower bound");
    directory
        .run("verify gram.json --problem observed.tns --require exact")
        .expect(1, "`exact` is required");
}

#[test]
fn a_certificate_for_other_data_is_rejected() {
    let directory = create_planted_directory();
    directory.run("complete observed.tns -o cert.json").expect(0, "");
    let observed = directory.read("observed.tns");
    directory
        .write("fewer.tns", observed.split_once('\n').unwrap().1)
        .write("changed.tns", observed.trim_end().to_string() + "1");
    for other in ["truth.tns", "fewer.tns", "changed.tns", "observed.tns --shape 9,7,6"] {
        directory.run(&format!("verify cert.json --problem {other}")).expect(1, "rule S5");
    }
    directory.run("verify observed.tns").expect(1, "rule F1");
    directory.run("verify absent.json").expect(2, "absent.json");
    directory
        .run("verify @/fixtures/decline/huge-shape.json --json")
        .expect(3, "\"claim\": \"none\"");
}

#[test]
fn bad_input_names_its_location_and_leaves_no_file() {
    let cases = [
        ("1 1 1 2\n1 1 2 x\n2 1 1 3\n", "", 2, "data.tns, line 2: \"x\" is not a number"),
        ("1 1 1 x\n1 1 2 1\n2 1 1 3\n", "", 2, "line 1"),
        ("1 1 1 2\n1 2 3\n2 1 1 3\n", "", 2, "line 2: expected 4 columns"),
        ("1 1 1 2\n1 -1 1 3\n2 1 1 3\n", "", 2, "line 2: \"-1\" is not an index"),
        (
            "1 1 1 2\n\n2 1 1 3\n1 1 1 5\n",
            "",
            2,
            "line 4: this position has the value 5 here and 2 on line 1",
        ),
        ("1 1 1 2\n3 1 1 3\n", "--shape 2,2,2", 2, "line 2: the index 3 lies outside the 1st axis"),
        (
            "1 1 1 2\n1 1000000000000 1 3\n",
            "",
            2,
            "line 2: the index 1000000000000 is past the limit",
        ),
        ("1 1 1 2\n2 1 1 inf\n", "", 2, "line 2: \"inf\" is infinite"),
        ("1 1 1 1e999999999\n", "", 2, "exponent"),
        ("1 1 1 1/0\n", "", 2, "divides by zero"),
        ("", "", 2, "no entries"),
        ("1 1 1 nan\n", "", 2, "no observed entries"),
        (
            "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 5\n2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 1\n",
            "",
            2,
            "17 axes",
        ),
        ("1 1 1 1\n9000 9000 9000 1\n", "", 3, "--predict"),
    ];
    for (text, options, code, message) in cases {
        let directory = TestDirectory::new();
        directory
            .write("data.tns", text)
            .run(&format!("complete data.tns -o cert.json --fill full.tns {options}"))
            .expect(code, message);
        assert_eq!(directory.list_file_names(), ["data.tns"]);
    }
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let directory = create_planted_directory();
    let before = directory.read("observed.tns");
    directory.run("complete observed.tns --fill ./observed.tns").expect(2, "is an input");
    directory
        .run("complete observed.tns --intervals same.csv --fill same.csv")
        .expect(2, "two outputs");
    directory
        .run("complete observed.tns -o cert.json --fill absent/full.tns")
        .expect(2, "directory");
    directory.run("complete observed.tns -o cert.json --fill full.xlsx").expect(2, ".npy");
    assert_eq!((directory.read("observed.tns"), directory.list_file_names().len()), (before, 2));
}

#[test]
fn a_limit_exits_with_3_even_under_require() {
    let directory = create_planted_directory();
    let summary = directory
        .run("complete observed.tns --time-limit 0 --require exact -o cert.json --json")
        .expect(3, "time limit")
        .parse_json();
    assert_eq!((summary["claim"].as_str(), directory.list_file_names().len()), (Some("none"), 2));
}

#[test]
fn real_measurements_get_a_labelled_fill_and_bounds() {
    let directory = TestDirectory::new();
    directory
        .run("complete @/fixtures/data/il2_30_percent.csv -o cert.json --fill full.csv --require exact")
        .expect(1, "BOUNDS  13×12×8");
    directory
        .run("verify cert.json --problem @/fixtures/data/il2_30_percent.csv --require bounds")
        .expect(0, "No hidden entry is proved");
    let fill = directory.read("full.csv");
    assert!(
        fill.starts_with("ligand,dose,cell,response\n") && fill.lines().count() == 1 + 13 * 12 * 8
    );
}

#[test]
fn standard_input_and_predictions_keep_the_index_base() {
    let directory = TestDirectory::new();
    directory
        .write("data.tns", "0 0 0 2\n0 1 0 4\n1 0 0 3\n1 1 0 6\n2 0 0 1/3\n2 1 0 2/3\n")
        .write("at.csv", "i,j,k\n2,1,0\n0,0,0\n");
    let mut command =
        directory.build_command("complete - --predict at.csv --fill out.csv --threads 1");
    run_to_completion(
        command.stdin(std::fs::File::open(directory.resolve_path("data.tns")).unwrap()),
    )
    .expect(0, "indices count from 0");
    assert_eq!(directory.read("out.csv"), "axis1,axis2,axis3,value\n2,1,0,2/3\n0,0,0,2\n");
    directory
        .write("at.csv", "0,0,0\n3,0,0\n")
        .run("complete data.tns --predict at.csv --fill out.csv")
        .expect(2, "at.csv, line 2");
}

#[test]
fn a_certificate_gives_back_its_entries_and_its_tensor() {
    let directory = TestDirectory::new();
    directory
        .run("generate --shape 6,5,4 --rank 1 --entries 100 -o d.tns --truth truth.tns")
        .expect(0, "");
    directory.run("complete d.tns -o c.json --require exact").expect(0, "");
    for (form, expected_file) in [("entries", "d.tns"), ("fill", "truth.tns")] {
        directory.run(&format!("export c.json --to {form} -o out.tns")).expect(0, "");
        assert_eq!(directory.read("out.tns"), directory.read(expected_file));
    }
    directory
        .run("export @/fixtures/accept/proved.json --to fill -o out.tns")
        .expect(2, "no such tensor");
}

#[test]
fn values_beyond_doubles_are_written_exactly_or_not_at_all() {
    let directory = TestDirectory::new();
    for power in [400, -400] {
        directory.write(
            "d.tns",
            format!("1 1 1e{power}\n1 2 2e{power}\n2 1 3e{power}\n2 2 6e{power}\n"),
        );
        directory.run("complete d.tns --fill f.tns --require exact").expect(0, "");
        directory.run("complete d.tns --fill f.npy").expect(2, "beyond the range of doubles");
        directory.run("complete d.tns --factors f.npz").expect(2, "beyond the range of doubles");
    }
}
