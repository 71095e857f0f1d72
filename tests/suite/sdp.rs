//! Bounds for semidefinite programs, and the files that state them.

use crate::support::TestDirectory;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use soscert::io::{Source, sdpa};
use soscert::model::{Rational, to_float, whole};
use soscert::sdp::{SdpOptions, SdpProblem, solve_sdp};
use soscert::verifier::format::{Proof, SdpBounds};
use soscert::{Certified, Claim, Control, Result};

fn read_text(text: &str) -> Result<SdpProblem> {
    sdpa::read(&Source::new("program", text.replace('|', "\n").as_bytes())?)
}

fn solve_text(text: &str) -> Certified {
    solve_with_gap(text, None)
}

fn solve_with_gap(text: &str, gap: Option<f64>) -> Certified {
    let options = SdpOptions { gap, ..SdpOptions::default() };
    solve_sdp(&read_text(text).unwrap(), &options, &Control::default()).unwrap().certified
}

/// Minimise x subject to [[x, 1], [1, x - 1]] ⪰ 0. The optimum is the golden ratio.
const GOLDEN: &str = "1|1|2|1|0 1 1 2 -1|0 1 2 2 1|1 1 1 1 1|1 1 2 2 1";

fn assert_encloses_golden_ratio(certified: &Certified, width: Rational) {
    let [Some(lower), Some(upper)] = certified.verdict().findings().bounds() else { panic!() };
    let residual = |x: &Rational| x * x - x - whole(1);
    assert!(residual(lower) < whole(0) && residual(upper) > whole(0) && upper - lower < width);
}

fn assert_encloses(certified: &Certified, optimum: &Rational, width: Rational) {
    let verdict = certified.verdict();
    let [Some(lower), Some(upper)] = verdict.findings().bounds() else { panic!("{verdict}") };
    assert!(lower <= optimum && optimum <= upper && upper - lower < width, "{optimum}: {verdict}");
}

#[test]
fn planted_optima_are_enclosed() {
    for seed in 0..12 {
        // S is the identity on the first rows and Y on the others, so x = (1, …, 1) is optimal.
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let (side, count) = (random.random_range(4..9i64), random.random_range(2..7));
        let positions = (1..=side).flat_map(|i| (i..=side).map(move |j| (i, j))).collect_vec();
        let mut matrices = vec![positions.iter().map(|(i, j)| i64::from(i == j)).collect_vec()];
        matrices.extend(
            (1..count).map(|_| positions.iter().map(|_| random.random_range(-9..10)).collect()),
        );
        let in_dual = |k: &usize| positions[*k].0 == positions[*k].1 && positions[*k].0 > 2;
        let costs = matrices
            .iter()
            .map(|matrix| (0..positions.len()).filter(in_dual).map(|k| matrix[k]).sum::<i64>())
            .collect_vec();
        let constant = positions.iter().enumerate().map(|(k, &(i, j))| {
            matrices.iter().map(|matrix| matrix[k]).sum::<i64>() - i64::from(i == j && i <= 2)
        });
        let constant = constant.collect_vec();
        let entries =
            [&constant].into_iter().chain(&matrices).enumerate().flat_map(|(index, matrix)| {
                positions
                    .iter()
                    .zip(matrix)
                    .map(move |((i, j), value)| format!("{index} 1 {i} {j} {value}"))
            });
        let text = format!("{count}|1|{side}|{}|{}", costs.iter().join(" "), entries.format("|"));
        assert_encloses(&solve_text(&text), &whole(costs.iter().sum::<i64>()), whole(10).pow(-6));
    }
}

#[test]
fn a_program_with_no_interior_point_is_reduced_to_a_face() {
    // Y has a unit diagonal and its entries add up to 0, so it has −1/2 elsewhere.
    let text = "4|1|3|0 1 1 1|0 1 1 2 1|1 1 1 1 1|1 1 1 2 1|1 1 1 3 1|1 1 2 2 1|1 1 2 3 1|1 1 3 3 1|\
                2 1 1 1 1|3 1 2 2 1|4 1 3 3 1";
    let certified = solve_text(text);
    assert_encloses(&certified, &whole(-1), whole(10).pow(-4));
    std::assert_matches!(
        &certified.verdict().certificate().proof,
        Proof::SdpBounds(SdpBounds { lower: Some(lower), .. })
            if lower.face.as_ref().is_some_and(|face| face.len() == 2) && lower.dependent.len() == 1
    );
}

#[test]
fn both_kinds_of_infeasibility_are_certified() {
    let primal = solve_text("1|1|-2|1|0 1 1 1 1|0 1 2 2 1|1 1 1 1 1|1 1 2 2 -1");
    assert_eq!(primal.verdict().claim(), Claim::PrimalInfeasible);
    let dual = solve_text("1|1|2|-1|0 1 1 2 1|1 1 1 1 1|1 1 2 2 1");
    assert_eq!(dual.verdict().claim(), Claim::DualInfeasible);
}

#[test]
fn a_requested_gap_is_reached_beyond_double_precision() {
    assert_encloses_golden_ratio(&solve_text(GOLDEN), whole(10).pow(-8));
    assert_encloses_golden_ratio(&solve_with_gap(GOLDEN, Some(1e-40)), whole(10).pow(-39));
}

#[test]
fn an_optimum_that_is_a_simple_fraction_is_exact() {
    // The largest eigenvalue of [[1, 2], [2, 4]] over 3.
    let certified = solve_text("1|1|2|1|0 1 1 1 1|0 1 1 2 2|0 1 2 2 4|1 1 1 1 3|1 1 2 2 3");
    let optimum = whole(5) / whole(3);
    assert_eq!(certified.verdict().findings().bounds(), [Some(&optimum); 2]);
}

#[test]
fn programs_whose_slack_is_always_singular_have_both_bounds() {
    let golden = "0 1 1 2 -1|0 1 2 2 1|1 1 1 1 1|2 1 2 2 3";
    for rest in [
        // x = 3y as two inequalities, beside a row that nothing uses.
        "-3|1 0|1 2 1 1 1|2 2 1 1 -3|1 2 2 2 -0.1|2 2 2 2 0.3",
        // The same equation, from [[0, x - 3y], [x - 3y, 1]] ⪰ 0.
        "2|1 0|1 2 1 2 1|2 2 1 2 -3|0 2 2 2 -1",
        // The same, from [[1 + d, 1], [1, 1 - d]] ⪰ 0 with d = x - 3y.
        "2|1 0|0 2 1 1 -1|0 2 1 2 -1|0 2 2 2 -1|1 2 1 1 1|1 2 2 2 -1|2 2 1 1 -3|2 2 2 2 3",
    ] {
        assert_encloses_golden_ratio(
            &solve_text(&format!("2|2|2 {rest}|{golden}")),
            whole(10).pow(-4),
        );
    }
}

#[test]
fn a_program_with_no_objective_is_feasible_or_not() {
    let feasible = solve_text("1|1|2|0|0 1 1 1 1|0 1 1 2 1|1 1 1 1 1|1 1 2 2 1");
    assert_eq!(feasible.verdict().findings().bounds(), [Some(&whole(0)); 2]);
    // The equations x = 0.1 and 3x = 0.30000000000000004, each as two inequalities.
    let rounded = "1|1|-4|0|0 1 1 1 0.1|0 1 2 2 -0.1|0 1 3 3 0.30000000000000004|0 1 4 4 -0.30000000000000004|\
                   1 1 1 1 1|1 1 2 2 -1|1 1 3 3 3|1 1 4 4 -3";
    assert_eq!(solve_text(rounded).verdict().claim(), Claim::PrimalInfeasible);
}

#[test]
fn a_huge_redundant_bound_changes_nothing() {
    let text = GOLDEN.replace("1|1|2|1", "1|2|2 -1|1|0 2 1 1 -1e20|1 2 1 1 -1");
    assert_encloses_golden_ratio(&solve_text(&text), whole(10).pow(-4));
}

#[test]
fn inconsistent_equations_make_the_dual_infeasible() {
    let certified = solve_text("2|1|2|1 3|1 1 1 2 1|2 1 1 2 2|0 1 1 1 -1");
    assert_eq!(certified.verdict().claim(), Claim::DualInfeasible);
}

#[test]
fn a_large_cut_program_gets_a_factor_of_low_rank() {
    // For the cycle of odd length n, the optimum is 2n·cos(π/n).
    let side = 301;
    let edges = (1..=side).map(|i| format!("0 1 {i} {} -1|{i} 1 {i} {i} 1", i % side + 1));
    let certified =
        solve_text(&format!("{side}|1|{side}|{}|{}", "1 ".repeat(side), edges.format("|")));
    let optimum = 2.0 * side as f64 * (std::f64::consts::PI / side as f64).cos();
    let [lower, upper] = certified.verdict().findings().bounds().map(|end| to_float(end.unwrap()));
    assert!(lower - 1e-12 <= optimum && optimum <= upper + 1e-12 && upper - lower < 1e-6);
    std::assert_matches!(
        &certified.verdict().certificate().proof,
        Proof::SdpBounds(SdpBounds { lower: Some(lower), .. })
            if lower.factor.iter().all(|row| row.0.len() < 30)
    );
}

#[test]
fn the_output_of_sdpa_is_read_and_polished() {
    let problem =
        read_text(&GOLDEN.replace("1|1|2|1", "1|2|2 -2|1|0 2 1 1 -1|0 2 2 2 -1")).unwrap();
    let text = "phase.value = pdOPT\nxVec = \n{+1.618e+00}\nxMat = \n{\n{ {1,1},{1,1} }\n{1,1}\n}\n\
                yMat = \n{\n{ {+2.764e-01,-4.472e-01 },\n  {-4.472e-01,+7.236e-01 }   }\n{+1e-9,+2e-9}\n}\n    main loop time = 0.1";
    let read = |text: &str| sdpa::read_solution(&Source::new("out", text.as_bytes())?, &problem);
    let start = read(text).unwrap();
    assert_eq!(
        start.matrix,
        [(0, 0, 0.2764), (1, 0, -0.4472), (1, 1, 0.7236), (2, 2, 1e-9), (3, 3, 2e-9)]
    );
    let options = SdpOptions { start: Some(start), gap: None };
    let result = solve_sdp(&problem, &options, &Control::default()).unwrap();
    assert_encloses_golden_ratio(&result.certified, whole(10).pow(-8));
    let message = read(&text.replace(",+2e-9", "")).unwrap_err().to_string();
    assert!(message.contains("line 9: expected 6 number(s) for yMat, found 5"), "{message}");
}

#[test]
fn the_spellings_of_other_tools_give_one_program() {
    let clean = read_text("2|2|2 -1|1 0.1|0 1 1 2 0.5|1 1 1 1 1|2 2 1 1 1").unwrap().statement;
    for text in [
        "\"title|* note|2 =mDIM|2 =nBLOCK|(2, -1) = bLOCKsTRUCT|{+1.0,+1e-1}|0 1 1 2 .5|1 1 1 1 1|2 2 1 1 1",
        "2 variables|2\r|2\t-1||1|1.0D-1|2 2 1 1 1 * last|1,1,1,1,1|0 1 2 1 5e-1|0 1 2 2 0",
    ] {
        assert_eq!(read_text(text).unwrap().statement, clean, "{text}");
    }
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    for (text, expected) in [
        ("1|1|2", "ends before the objective"),
        ("1|1|0|1", "line 3"),
        ("1|1|2|1 2", "line 4: expected 1 number(s)"),
        ("1|1|2|1|2 1 1 1 1", "line 5: the matrix should be from 0 to 1"),
        ("1|1|2|1|1 1 3 1 1", "line 5: the row should be from 1 to 2"),
        ("1|1|2|1|1 1 1 1", "line 5: expected a matrix"),
        ("1|1|2|1|1 1 1 1 nan", "line 5: expected a finite number"),
        ("1|1|-2|1|1 1 1 2 1", "line 5: block 1 is diagonal"),
        (
            "1|1|2|1|1 1 1 2 1|1 1 2 1 1",
            "line 6: this entry, or its mirror image, is also on line 5",
        ),
        ("1|1|2|1|1 1 1 1 1|*INTEGER|*1", "line 6: integer variables"),
    ] {
        let message = read_text(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn the_command_certifies_a_given_solution_and_compares_programs() {
    let directory = TestDirectory::new();
    directory.write("p.dat-s", "1\n1\n2\n1\n0 1 1 2 -1\n1 1 1 1 1\n1 1 2 2 1\n");
    directory.write("p.sol", "1.5\n2 1 1 1 0.5\n2 1 1 2 -0.25\n2 1 2 2 0.5\n");
    let summary = directory.run("solve p.dat-s --solution p.sol -o c.json --json").parse_json();
    assert!(summary["upper"] == 1.5 && (summary["lower"].as_f64().unwrap() - 0.5).abs() < 1e-9);
    directory.write("p.sol", "0.5\n");
    let summary = directory.run("solve p.dat-s --solution p.sol --json").parse_json();
    assert!(summary["gap"].as_f64().unwrap() < 1e-8, "{summary}");
    directory.run("show c.json --problem p.dat-s").expect(0, "the same objective and matrices");
    directory.write("q.dat-s", "1\n1\n2\n1\n0 1 1 2 -1\n1 1 1 1 1\n1 1 2 2 2\n");
    directory.run("verify c.json --problem q.dat-s").expect(1, "matrix 1 differ");
}
