//! Nothing is misread, misreported or fatal where input enters and output leaves.

use crate::readers::{get_read_error, read_observations, read_with};
use crate::support::{CommandOutput, TestDirectory, run_to_completion};
use itertools::Itertools;
use soscert::io::{Layout, ReadOptions};
use std::io::Write;
use std::process::Stdio;

fn run_prove(directory: &TestDirectory, statement: &str, options: &str) -> CommandOutput {
    directory.write("p.sos", statement).run(&format!("prove p.sos {options}"))
}

#[test]
fn a_statement_that_could_be_misread_is_refused() {
    let directory = TestDirectory::new();
    for (statement, cause) in [
        ("x > 0 |- x^-1/2 < 1/x", "a root or a quotient"),
        ("x > 0 |- x^-3/2 < 1/x", "a root or a quotient"),
        ("x > 0 |- x**1/(2) < x", "a root or a quotient"),
        ("x^(2 + 0/y) >= 0", "an exponent must be a number"),
        ("x^(2 + 0*sqrt(y)) >= 0", "an exponent must be a number"),
        ("vars int n; prove n^2 >= n", "`int` would be a variable"),
        ("vars n in Z; prove n^2 >= n", "`in` would be a variable"),
        ("assume h: x >= 0; prove 2*x >= 0 by h", "p.sos, line 1"),
    ] {
        run_prove(&directory, statement, "").expect(2, cause);
    }
}

#[test]
fn the_export_of_a_refutation_says_that_it_is_the_negation() {
    let directory = TestDirectory::new();
    directory.write("false.sos", "x^2 >= x").write("true.sos", "x^2 + 1 >= x");
    for target in ["coq -o a.v", "lean -o a.lean"] {
        directory
            .run(&format!("export false.sos --to {target}"))
            .expect(1, "REFUTED")
            .expect(1, "NEGATION");
        directory
            .run(&format!("export true.sos --to {target}"))
            .expect(0, "PROVED")
            .expect(0, "which is the statement");
    }
}

#[test]
fn a_certificate_answers_its_problem_in_any_order_and_no_other_problem() {
    let directory = TestDirectory::new();
    for (certified, problem, code) in [
        ("x >= 1 |- false", "assume x >= 1; minimize x^2", 1),
        ("x >= 1, x <= 0 |- false", "assume x >= 1, x <= 0; minimize x^2", 0),
        ("1/x > 0", "x != 0", 1),
        ("a, b, c > 0 |- a + 2*b > -c", "c, b, a > 0 |- a + 2*b > -c", 0),
        ("a, b, c > 0 |- a + 2*b > -c", "c, b, a > 0 |- b + 2*a > -c", 1),
        ("a, b > 0 |- a/b + b/a >= 2", "b, a > 0 |- a/b + b/a >= 2", 0),
        ("a, b > 0 |- a/b + b/a >= 2", "b > 0, a >= 0 |- a/b + b/a >= 2", 1),
    ] {
        assert!(run_prove(&directory, certified, "-o c.json").exit_code < 2);
        let expected = if code == 0 { "the same" } else { "S5" };
        directory
            .write("q.sos", problem)
            .run("verify c.json --problem q.sos")
            .expect(code, expected);
    }
}

#[test]
fn a_verdict_says_what_its_point_and_its_degree_are() {
    let directory = TestDirectory::new();
    run_prove(&directory, "x^2 = 3, x > 0 |- x > 7/4", "").expect(1, "at some point with x in");
    run_prove(&directory, "x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2", "")
        .expect(0, "degree       that of");
    let chain = "assume h: x >= 1; have g: x^2 >= 1 by h*h + 2*h; have f: x^4 >= 1 by g*g + 2*g; prove x^8 >= 1 by f*f + 2*f";
    run_prove(&directory, chain, "--degree 4").expect(3, "compose to degree 8");
    run_prove(&directory, chain, "--degree 8").expect(0, "degree 8");
}

#[test]
fn a_fit_that_is_no_optimum_is_told_from_one_that_is_unproved() {
    let directory = TestDirectory::new();
    directory.write("d.tns", "1 1 1\n1 2 2\n1 3 3\n2 1 2\n2 2 4\n2 3 6\n3 1 3\n3 2 6\n");
    directory.run("complete d.tns").expect(0, "no optimum of this program");
}

#[test]
fn degree_6_keeps_a_stable_claim() {
    let directory = TestDirectory::new();
    directory
        .run("generate --shape 4,4,4 --rank 1 --entries 56 --kind gaussian -o d.npy")
        .expect(0, "");
    for options in ["", "--degree 6"] {
        assert_eq!(
            directory.run(&format!("complete d.npy --json {options}")).parse_json()["claim"],
            "stable"
        );
    }
}

#[test]
fn an_extension_decides_the_format_or_is_refused() {
    let directory = TestDirectory::new();
    directory.write("d.tns", "1 1 1\n2 1 2\n1 2 2\n2 2 4\n").write("p.sos", "x^2 >= 0");
    for command in [
        "complete d.tns --intervals i.npy",
        "complete d.tns --factors f.csv",
        "complete d.tns --html page.pdf",
        "complete d.tns -o c.csv",
        "export d.tns --to gram -o g.npy",
        "export p.sos --to coq -o a.lean",
        "prove p.sos -o a.v",
    ] {
        directory.run(command).expect(2, "the name must end in");
    }
    assert_eq!(directory.list_file_names(), ["d.tns", "p.sos"]);
}

#[test]
fn an_input_is_known_by_its_identity() {
    let directory = TestDirectory::new();
    directory.write("Data.tns", "1 1 1\n2 1 2\n");
    std::fs::hard_link(directory.resolve_path("Data.tns"), directory.resolve_path("other.tns"))
        .unwrap();
    directory.run("complete Data.tns --fill other.tns").expect(2, "this is an input");
}

#[test]
fn a_reader_may_close_the_pipe() {
    let directory = TestDirectory::new();
    let mut command =
        directory.build_command("generate --shape 60,60,60 --rank 1 --entries 100000 -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"),
        "{output:?}"
    );
}

fn write_manifest(directory: &TestDirectory, file: &str, command: &str) {
    let item = serde_json::json!({"file": file, "claim": "exact", "commands": [command], "seed": 0, "version": "", "sha256": ""});
    directory.write("manifest.json", format!("[{item}]"));
}

#[test]
fn reproduce_compares_the_shipped_data_and_publishes_only_inside_its_directory() {
    let directory = TestDirectory::new();
    let other_directory = TestDirectory::new();
    std::fs::create_dir(directory.resolve_path("problems")).unwrap();
    write_manifest(
        &directory,
        "c.json",
        "complete problems/d.csv --layout wide --header no -o c.json",
    );
    directory
        .write("problems/d.csv", "1,2\n2,4\n")
        .run("reproduce . --publish")
        .expect(0, "published");
    directory.run("reproduce . --verify-only").expect(0, "for the shipped problem");
    directory
        .write("problems/d.csv", "2,4\n4,8\n")
        .run("reproduce . --verify-only")
        .expect(1, "is not about");
    #[cfg(unix)]
    {
        other_directory.write("precious", "kept");
        std::fs::remove_file(directory.resolve_path("c.json")).unwrap();
        std::os::unix::fs::symlink(
            other_directory.resolve_path("precious"),
            directory.resolve_path("c.json"),
        )
        .unwrap();
        directory.run("reproduce . --publish").expect(1, "symbolic link");
        assert_eq!(other_directory.read("precious"), "kept");
    }
    write_manifest(
        &directory,
        "manifest.json",
        "complete problems/d.csv --layout wide --header no -o manifest.json",
    );
    directory.run("reproduce . --publish").expect(1, "would overwrite the manifest");
}

#[test]
fn a_check_that_cannot_end_in_time_is_declined() {
    TestDirectory::new()
        .run("verify @/certificates/n-100.json.gz --time-limit 0")
        .expect(3, "time limit");
}

/// Runs `complete` on `block`, repeated `count` times after `header` and gzipped, with 2 GB of
/// address space.
#[cfg(target_os = "linux")]
fn complete_repeated(name: &str, header: &[u8], block: &[u8], count: usize) -> CommandOutput {
    let compress = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let directory = TestDirectory::new();
    directory.write(
        name,
        [compress(header), compress(&block.repeat(1_000_000)).repeat(count / 1_000_000)].concat(),
    );
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "ulimit -v 2000000 && exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_soscert"),
        "complete",
        "--threads=2",
    ]);
    run_to_completion(command.arg(directory.resolve_path(name)))
}

#[test]
#[cfg(target_os = "linux")]
fn limits_are_met_before_memory_runs_out() {
    let description = format!(
        "{:<117}\n",
        "{'descr': '|b1', 'fortran_order': False, 'shape': (1000, 1000, 300), }"
    );
    let npy_header = [b"\x93NUMPY\x01\0\x76\0", description.as_bytes()].concat();
    complete_repeated("a.npy.gz", &npy_header, &[1], 300_000_000)
        .expect(3, "observed entries are past the limit");
    complete_repeated("a.csv.gz", b"", b",", 300_000_000)
        .expect(3, "cells of one line are past the limit");
    complete_repeated("a.csv.gz", b"", b",,,,,,,,,,,,,,,,,,,\n", 15_000_000)
        .expect(3, "cells are past the limit");
    complete_repeated("a.tns.gz", b"", b"1 1 1 1\n", 35_000_000)
        .expect(3, "lines are past the limit");
    complete_repeated("a.txt.gz", b"tensor\n2\n4 2000000\n", b"1 2 3 4\n", 2_000_000)
        .expect(3, "observed entries");
}

#[test]
fn a_header_may_begin_like_a_binary_format() {
    for name in ["PAR1", "RDX", "BZh", "ARROW1"] {
        assert_eq!(
            read_observations(format!("{name},dose,value\na,x,1\nb,y,2\n")),
            read_observations("gene,dose,value\na,x,1\nb,y,2\n")
        );
    }
    assert!(get_read_error(b"PAR1\x15\0\x15,\n").contains("Parquet"));
}

#[test]
fn ratings_are_read_with_any_separator_and_a_timestamp_is_never_guessed_to_be_the_value() {
    let ratings = std::fs::read_to_string(
        crate::support::get_repository_root().join("fixtures/data/ratings.data"),
    )
    .unwrap();
    let options = ReadOptions { value: Some("3".into()), labels: true, ..ReadOptions::default() };
    let expected = read_with(&ratings, &options).unwrap().observations;
    for separator in ["\t", "::", ","] {
        let text = ratings.lines().map(|line| line.split_whitespace().join(separator)).join("\n");
        assert!(
            get_read_error(&text).contains("the other columns determine column 3"),
            "{}",
            get_read_error(&text)
        );
        assert_eq!(read_with(&text, &options).unwrap().observations, expected);
    }
}

#[test]
fn a_wide_table_may_end_in_remarks_or_in_its_labels() {
    let expected = read_observations("site,x,y,z\nBern,1.5,2.5,3\nZug,4.5,,6\nBiel,0.5,7,8\n");
    let directory = TestDirectory::new();
    for text in [
        "site,x,y,z,remark\nBern,1.5,2.5,3,\nZug,4.5,,6,sensor failed\nBiel,0.5,7,8,\n",
        "site,x,y,z,remark,by\nBern,1.5,2.5,3,fine,AB\nZug,4.5,,6,sensor failed,CD\nBiel,0.5,7,8,fine,AB\n",
        "x,y,z,site\n1.5,2.5,3,Bern\n4.5,,6,Zug\n0.5,7,8,Biel\n",
        "1.5,2.5,3,Bern\n4.5,,6,Zug\n0.5,7,8,Biel\n",
    ] {
        for layout in [None, Some(Layout::Wide)] {
            let actual = read_with(text, &ReadOptions { layout, ..ReadOptions::default() });
            assert_eq!(
                actual.map(|data| data.observations).map_err(|error| error.to_string()).as_ref(),
                Ok(&expected),
                "{text}"
            );
        }
        directory
            .write("t.csv", text)
            .run("complete t.csv --method structured --fill f.csv")
            .expect(0, "");
        let list_last_cells = |text: &str| {
            text.lines().map(|line| line.rsplit(',').next().map(String::from)).collect_vec()
        };
        assert_eq!(list_last_cells(&directory.read("f.csv")), list_last_cells(text));
    }
    assert!(
        get_read_error("2019,2020,2021,site\n1.5,2.5,3,Bern\n4.5,,6,Zug\n")
            .contains("labels of the columns")
    );
}

#[test]
fn labels_come_back_as_they_were_written() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "id,gas,value\n01,Co,1\n02,CO,2\n01,N,3\n02,N,4\n");
    directory.run("complete t.csv --fill f.csv").expect(0, "kept apart   \"CO\" ≠ \"Co\"");
    let fill = directory.read("f.csv");
    assert!(fill.contains("\n01,Co,1\n") && fill.contains("\n02,CO,2\n"), "{fill}");
    directory
        .write("t.csv", "id,day,value\n01,1,1\n02,1,2\n01,2,2\n02,2,4\n")
        .run("complete t.csv --fill f.csv")
        .expect(0, "");
    assert!(directory.read("f.csv").contains("\n02,2,4\n"));
}
