//! Golfing, the paper's definitions, judging a known tensor, and the gallery.

use crate::support::{TestDirectory, get_repository_root, plant_instance};
use soscert::complete::Observations;
use soscert::generate::{Kind, Planted, observe_cells};
use soscert::model::{to_float, whole};
use soscert::paper::{
    check_conditions, decide_recovery, run_golfing, split_certificate, unfold_to_matrix,
};
use soscert::verifier::format::Number;
use soscert::{Claim, Control, Limits};

#[test]
fn golfing_converges_and_its_tensor_is_checked_against_the_definitions() {
    let Planted { terms, observations } = plant_instance([10; 3], 2, 850, Kind::Orthonormal, 1);
    let control = Control::default();
    let result = run_golfing(&observations, &terms, 2, &control).unwrap();
    assert!(
        result.errors.len() == 3
            && (result.errors[0] - 2f64.sqrt()).abs() < 1e-9
            && result.errors.is_sorted_by(|a, b| 0.7 * a > *b),
        "{:?}",
        result.errors
    );
    let (data, terms, dual) = split_certificate(result.certified.unwrap().verdict()).unwrap();
    let report = check_conditions(&data, &terms, &dual, &control).unwrap();
    assert_eq!(
        report.lines.iter().map(|line| line.met).collect::<Vec<_>>(),
        [true, true, true, true, true, false, false]
    );
    let undersampled = plant_instance([10; 3], 2, 200, Kind::Orthonormal, 1);
    assert!(
        run_golfing(&undersampled.observations, &undersampled.terms, 2, &control)
            .unwrap()
            .certified
            .is_none()
    );
    assert!(
        run_golfing(
            &observations,
            &plant_instance([10; 3], 2, 9, Kind::Signed, 1).terms,
            2,
            &control
        )
        .is_err()
    );
}

#[test]
fn a_tensor_near_x0_meets_both_definitions_with_the_expected_constants() {
    let basis = |index: usize| {
        soscert::verifier::format::Integers((0..3).map(|k| u8::from(k == index).into()).collect())
    };
    let terms = [soscert::paper::Term { weight: Number(whole(5)), vectors: [0; 3].map(basis) }];
    let data = observe_cells(&terms, [3; 3], 0..27).unwrap();
    // T − X₀ is two orthogonal terms of size 1/1000, whose least ε is half of that, and below half
    // their Frobenius norm.
    let dual = Observations::new(
        [3; 3],
        [([0; 3], whole(1)), ([1; 3], whole(1000).recip()), ([2; 3], whole(1000).recip())],
    )
    .unwrap();
    let report = check_conditions(&data, &terms, &dual, &Control::default()).unwrap();
    assert!(report.lines.iter().all(|line| line.met), "{report:?}");
    assert!(
        (5e-4..5.1e-4).contains(&to_float(&report.epsilon))
            && (1e-6..3e-6).contains(&to_float(&report.spectral_norm)),
        "{report:?}"
    );
    let outside = check_conditions(
        &observe_cells(&terms, [3; 3], 0..26).unwrap(),
        &terms,
        &dual,
        &Control::default(),
    )
    .unwrap();
    assert_eq!(outside.lines[3].found, "1 entries outside");
}

#[test]
fn degree_4_recovers_where_the_unfolding_provably_fails() {
    let claim = |data: &Observations, terms: &[_]| {
        decide_recovery(data, terms, &Control::default()).unwrap().verdict().claim()
    };
    for (entries, expected) in [
        (150, [Claim::NotRecovered; 2]),
        (480, [Claim::Exact, Claim::NotRecovered]),
        (1700, [Claim::Exact; 2]),
    ] {
        let Planted { terms, observations } = plant_instance([12; 3], 2, entries, Kind::Signed, 1);
        let (matrix, columns) = unfold_to_matrix(&observations, &terms).unwrap();
        assert_eq!([claim(&observations, &terms), claim(&matrix, &columns)], expected);
    }
}

#[test]
fn the_gallery_verifies_and_is_indexed() {
    TestDirectory::new().run("reproduce @/certificates --verify-only").expect(0, " 0 failed");
    let read = |name: &str| {
        std::fs::read_to_string(get_repository_root().join("certificates").join(name)).unwrap()
    };
    let index = read("README.md");
    let manifest = read("manifest.json");
    let names = get_repository_root()
        .join("certificates")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.contains(".json") && name != "manifest.json") {
        assert!(
            index.contains(&format!("`{name}`")) && manifest.contains(&format!("\"{name}\"")),
            "{name}"
        );
    }
}

#[test]
fn degree_6_is_strictly_above_degree_4_on_one_instance() {
    let [four, six] = [4, 6].map(|degree| {
        let bytes = std::fs::read(
            get_repository_root().join(format!("certificates/separation-degree-{degree}.json.gz")),
        )
        .unwrap();
        soscert::verifier::verify(&bytes, Limits::default()).unwrap()
    });
    let entries = |verdict: &soscert::Verdict| {
        serde_json::to_value(&verdict.certificate().statement).unwrap()["tensor"]["entries"].clone()
    };
    assert!(
        entries(&four) == entries(&six)
            && six.findings().bounds()[0].unwrap() > four.findings().bounds()[1].unwrap()
    );
}

#[test]
fn reproduce_rebuilds_and_notices_every_mismatch() {
    let directory = TestDirectory::new();
    let manifest = |command: &str| {
        format!(
            r#"[{{"file": "a.json", "claim": "proved", "commands": ["{command}"], "seed": 0, "version": "", "sha256": ""}}]"#
        )
    };
    directory
        .write("manifest.json", manifest("prove x^2>=0 -o a.json"))
        .run("reproduce . --publish")
        .expect(0, "published");
    directory.run("reproduce .").expect(0, "rebuilt with the same bytes");
    let published = directory.read("manifest.json");
    for (old, new, cause) in [
        ("x^2", "x^4", "is not about"),
        ("proved", "refuted", "the claim is `proved`"),
        ("-o a", "-o ../a", "outside its directory"),
        ("prove x^2>=0 -o a.json", "print man", "is not one of"),
    ] {
        directory
            .write("manifest.json", published.replace(old, new))
            .run("reproduce .")
            .expect(1, cause);
    }
    directory
        .write("manifest.json", published)
        .write("a.json", directory.read("a.json") + " ")
        .run("reproduce . --verify-only")
        .expect(1, "SHA-256");
}

#[test]
fn the_constructions_take_floats() {
    let directory = TestDirectory::new();
    let generate = "generate --shape 10,10,10 --rank 2 --kind orthonormal --seed 1 -o data.npy";
    directory.run(&format!("{generate} --entries 850"));
    assert_eq!(directory.run("golf data.npy -o golf.json --json").parse_json()["claim"], "stable");
    let conditions = &directory.run("conditions golf.json --json").parse_json()["conditions"];
    assert!((0..5).all(|line| conditions[line]["met"] == true), "{conditions}");
    let summary = directory.run("judge data.npy --json").parse_json();
    assert!(summary["claim"] == "stable" && summary["rounded"].is_null(), "{summary}");

    directory.run(&format!("{generate} --entries 90 --truth truth.npy"));
    let summary = directory.run("judge data.npy --truth truth.npy --json").parse_json();
    assert!(summary["claim"] == "not-recovered" && summary["rounded"] == true, "{summary}");
    directory.run("judge data.npy --truth truth.npy --unfold").expect(0, "ROUNDED");
    directory.run("generate --shape 10,10,10 --rank 2 --entries 850 -o other.npy");
    directory.run("judge other.npy --truth truth.npy").expect(2, "does not match the data");
}
