//! The checker on every fixture, and on files that exceed the limits.

use soscert_verifier::{Failure, Limits, verify};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(get_repository_root().join("fixtures/accept").join(name)).unwrap()
}

/// The certificates in `directory`, each with the checker's output as recorded in its
/// `expected.txt`.
///
/// With `SOSCERT_BLESS=1` that file is written first, for a person to review.
fn load_expected_outputs(directory: &str) -> Vec<(PathBuf, String)> {
    let (directory, expected_file) =
        (get_repository_root().join("fixtures").join(directory), "expected.txt");
    let names = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> = names.filter(|name| name != expected_file).collect();
    if std::env::var_os("SOSCERT_BLESS").is_some() {
        let section = |name: &String| {
            format!("== {name}\n{}\n", format_output(&verify_file(&directory.join(name))))
        };
        std::fs::write(
            directory.join(expected_file),
            names.iter().map(section).collect::<String>(),
        )
        .unwrap();
    }
    let expected = std::fs::read_to_string(directory.join(expected_file)).unwrap();
    let sections: Vec<_> =
        expected.split("== ").filter_map(|section| section.split_once('\n')).collect();
    assert!(sections.iter().map(|section| section.0).eq(&names));
    sections
        .iter()
        .map(|(name, output)| (directory.join(name), output.strip_suffix('\n').unwrap().into()))
        .collect()
}

fn verify_file(path: &Path) -> Result<String, Failure> {
    verify(&std::fs::read(path).unwrap(), Limits::default()).map(|verdict| verdict.to_string())
}

fn format_output(output: &Result<String, Failure>) -> String {
    output.clone().unwrap_or_else(|failure| failure.to_string())
}

/// The smallest come first, so that a faulty checker fails soon.
#[test]
fn certificates_get_their_recorded_verdicts() {
    let mut fixtures = [load_expected_outputs("accept"), load_expected_outputs("reject")].concat();
    fixtures.sort_by_cached_key(|(path, _)| path.metadata().unwrap().len());
    for (path, expected) in fixtures {
        let (output, name) = (verify_file(&path), path.file_name().unwrap().to_str().unwrap());
        assert_eq!(format_output(&output), expected, "{name}");
        match path.parent().unwrap().ends_with("accept") {
            true => assert!(output.is_ok(), "{name}"),
            false => {
                std::assert_matches!(output, Err(Failure::Rejected { rule, .. }) if name.starts_with(rule), "{name}")
            }
        }
    }
}

#[test]
fn oversized_certificates_are_declined() {
    for (path, expected) in load_expected_outputs("decline") {
        let output = verify_file(&path);
        std::assert_matches!(output, Err(Failure::Declined(_)), "{path:?}");
        assert_eq!(format_output(&output), expected);
    }
}

#[test]
fn every_rule_of_the_spec_has_a_fixture() {
    let files = get_repository_root().join("fixtures/reject").read_dir().unwrap();
    let names: Vec<_> =
        files.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    // S5 compares a certificate with a second file, and is tested with the command line.
    let spec = std::fs::read_to_string(get_repository_root().join("SPEC.md")).unwrap();
    for rule in spec.split("**Rule ").skip(1).map(|text| &text[..2]).filter(|&rule| rule != "S5") {
        assert!(names.iter().any(|name| name.starts_with(rule)), "no fixture for rule {rule}");
    }
}

#[test]
fn the_examples_of_the_spec_are_accepted() {
    let spec = std::fs::read_to_string(get_repository_root().join("SPEC.md")).unwrap();
    let examples: Vec<&str> =
        spec.split("```json").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    examples
        .into_iter()
        .for_each(|example| drop(verify(example.as_bytes(), Limits::default()).unwrap()));
}

#[test]
fn a_gzip_bomb_is_declined_until_the_limit_is_raised() {
    let packed = |size: usize| {
        let mut json = read_fixture("exact.json").into_bytes();
        json.resize(size, b' ');
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&json).unwrap();
        encoder.finish().unwrap()
    };
    let bomb = packed((8 << 20) + 1);
    std::assert_matches!(verify(&bomb, Limits::default()), Err(Failure::Declined(limit)) if limit.contains("8388608"));
    assert!(
        verify(&bomb, Limits { factor: 2 }).is_ok()
            && verify(&packed(8 << 20), Limits::default()).is_ok()
    );
}

#[test]
fn a_certificate_is_written_as_it_was_read() {
    for name in ["exact.json", "exact-gram.json", "proved-lemmas.json", "no-proof.json"] {
        let verdict = verify(read_fixture(name).as_bytes(), Limits::default()).unwrap();
        assert_eq!(
            serde_json::to_string(verdict.certificate()).unwrap(),
            read_fixture(name).trim_end()
        );
    }
}

#[test]
fn the_direct_route_agrees_where_only_machine_integers_are_tried() {
    let mut certificate: serde_json::Value =
        serde_json::from_str(&read_fixture("exact-compressed.json")).unwrap();
    certificate["proof"]["exact"]["dual"]["route"] = serde_json::json!({"direct": {}});
    // With a small γ the diagonal passes 1, which the scale must allow for.
    certificate["proof"]["exact"]["spectral_margin"] = "1/10000".into();
    let verdict = verify(certificate.to_string().as_bytes(), Limits::default()).unwrap();
    assert_eq!(verdict.findings().rank(), Some(1));
}

#[cfg(feature = "schema")]
#[test]
fn the_published_schema_is_that_of_the_types() {
    let published =
        std::fs::read(get_repository_root().join("certificates/schema/certificate.schema.json"))
            .unwrap();
    let derived = schemars::schema_for!(soscert_verifier::format::Certificate);
    assert_eq!(
        derived.to_value(),
        serde_json::from_slice::<serde_json::Value>(&published).unwrap()
    );
}

#[test]
fn the_limits_are_those_of_the_spec() {
    let limits = Limits { factor: 3 };
    assert_eq!(
        [
            limits.max_bytes(),
            limits.max_side(),
            limits.max_cells(),
            limits.max_decompressed_bytes(1 << 20)
        ],
        [3 << 28, 3 << 14, 3 << 23, 3 << 26]
    );
    assert_eq!(
        [limits.max_steps(10), limits.max_steps(usize::MAX)],
        [3_015_000_000, 900_000_000_000]
    );
}

#[test]
fn the_binary_has_the_exit_codes_of_the_manual() {
    let run = |arguments: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_soscert-verify"))
            .args(arguments)
            .current_dir(get_repository_root())
            .output()
            .unwrap()
    };
    let accepted = run(&["fixtures/accept/exact.json", "--limit-factor", "2"]);
    assert!(accepted.status.success() && accepted.stdout.starts_with(b"EXACT RECOVERY"));
    assert!(run(&["--help"]).stdout.starts_with(b"usage") && run(&["-h"]).status.success());
    assert!(run(&["--version"]).stdout.starts_with(b"soscert-verify 0."));
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        let mut command = Command::new(env!("CARGO_BIN_EXE_soscert-verify"));
        assert_eq!(command.arg("--version").stdout(full).output().unwrap().status.code(), Some(2));
    }
    let failures: [(&[&str], i32); 6] = [
        (&["fixtures/reject/E1-wrong-value.json"], 1),
        (&["absent.json"], 2),
        (&[], 2),
        (&["fixtures/accept/exact.json", "--limit-factor", "0"], 2),
        (&["fixtures/accept/exact.json", "--other", "1"], 2),
        (&["fixtures/decline/huge-shape.json"], 3),
    ];
    for (arguments, code) in failures {
        let output = run(arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{arguments:?}");
    }
}
