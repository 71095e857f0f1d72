//! Programs with unknowns.

use crate::support::TestDirectory;
use soscert::io::{Source, sos};
use soscert::model::{Monomial, Rational, to_float, whole};
use soscert::prove::{ProgramResult, compute_moments, solve_program};
use soscert::{Claim, Control, Result};

fn try_solve(text: &str, degree: Option<usize>) -> Result<ProgramResult> {
    let program = sos::read_program(&Source::new("program", text.as_bytes())?)?;
    solve_program(&program, degree, &Control::default())
}

fn solve_claim(text: &str) -> Claim {
    try_solve(text, None)
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .certified
        .verdict()
        .claim()
}

fn solve_objective(text: &str) -> Rational {
    let result = try_solve(text, None).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert!(!result.is_cut_short, "{text}");
    let [lower, upper] = result.certified.verdict().findings().bounds();
    lower.xor(upper).unwrap().clone()
}

fn assert_near(text: &str, expected: f64) {
    let found = to_float(&solve_objective(text));
    assert!((found - expected).abs() <= 1e-5 * expected.abs().max(1.0), "{text}: {found}");
}

#[test]
fn lyapunov_functions_and_barriers_are_found() {
    let field = "let dV = diff(V, x)*(-x + y^3) + diff(V, y)*(-y - x*y^2)";
    for constraints in [
        "poly(x, y; 2..4)|require V >= x^2 + y^2|require dV <= -(x^2 + y^2)",
        "span(x^2, y^2)|assume x^2 + y^2 > 0|require V > 0|require dV < 0",
        "poly(x, y; 2)|require -1 <= x <= 1, -1 <= y <= 1 ⊢ V <= -1|require x >= 3 ⊢ V >= 1|require dV <= 0",
    ] {
        let (basis, rest) = constraints.split_once('|').unwrap();
        let text = format!("vars x y; unknown V = {basis}; {field}; {}", rest.replace('|', ";"));
        assert_eq!(solve_claim(&text), Claim::Feasible, "{text}");
    }
}

#[test]
fn a_badly_scaled_bound_on_a_time_average_is_optimal() {
    assert_near(
        "vars x y z; unknown U; unknown V = poly(x, y, z; 1..6)
         let dV = diff(V, x)*10*(y - x) + diff(V, y)*(28*x - y - x*z) + diff(V, z)*(x*y - 8/3*z)
         require U - z^4 - dV >= 0; minimize U",
        595_152.2,
    );
}

#[test]
fn objectives_reach_known_optima() {
    for (text, expected) in [
        ("vars x; unknown t; require x^4 - 2*x^2 >= t; maximize t", -1.0),
        (
            "vars x y; unknown t; require x^2 + y^2 = 1 |- x + y <= t; minimize 2*t + 1",
            1.0 + 8f64.sqrt(),
        ),
        ("unknown a, b; require a + b = 3; require a >= 1, b > 0; minimize 2*a + b", 4.0),
        ("unknown t; require [[t, 1], [1, t - 1]] >= 0; minimize t", (1.0 + 5f64.sqrt()) / 2.0),
        (
            "vars x; unknown t; require 0 <= x <= 1 |- [[1, x], [x, 0]] <= [[t, 0], [0, t]]; minimize t",
            (1.0 + 5f64.sqrt()) / 2.0,
        ),
        // The best line for x² on [0, 1], in the maximum norm.
        (
            "vars x; unknown e, p = poly(x; 1); require 0 <= x <= 1 |- -e <= x^2 - p <= e; minimize e",
            0.125,
        ),
        ("vars x; unknown p = poly(x; 2); require x^3 = x |- p = x^5 + x^4; maximize p_3", 1.0),
    ] {
        assert_near(text, expected);
    }
}

#[test]
fn a_level_of_attraction_is_bisected_and_never_too_high() {
    let level = solve_objective(
        "vars x y; unknown rho; let U = 100*x^4 - 384*x^2*y^2 + 400*y^4
         require x^2 + y^2 <= rho |- (U - 1)*(x*diff(U, x) + y*diff(U, y)) <= 0; maximize rho",
    );
    assert!(level <= whole(20).recip() && to_float(&level) > 0.049_999, "{level}");
    // The scalar may multiply other unknowns too.
    assert_near(
        "vars x; unknown r, a; require a >= 1; require r*a*x^2 <= 3*a*x^2 - x^2, a <= 7; maximize r",
        20.0 / 7.0,
    );
}

#[test]
fn a_simple_optimum_is_exact() {
    assert_eq!(solve_objective("vars x; unknown a; require x^2 + a >= 0; minimize a"), whole(0));
    assert_eq!(
        solve_objective("vars x; unknown t; require 3*x^2 + 2*x >= t; maximize t"),
        whole(-3).recip()
    );
}

#[test]
fn a_level_that_no_point_meets_is_no_answer() {
    let error =
        try_solve("vars x; unknown r; require x^2 <= r |- x <= -1; maximize r", None).unwrap_err();
    assert!(error.to_string().contains("no point that meets the hypotheses"), "{error}");
}

#[test]
fn an_unstable_system_has_a_pseudo_distribution() {
    let text = "vars x y; unknown V = poly(x, y; 2..2); require V >= x^2 + y^2
                require diff(V, x)*x - diff(V, y)*y <= -(x^2 + y^2)";
    assert_eq!(solve_claim(text), Claim::NoProof);
    assert_eq!(solve_claim("unknown a; require a = 1; require a >= 2"), Claim::NoProof);
}

#[test]
fn an_unbounded_objective_is_reported_as_cut_short() {
    let result = try_solve("vars x; unknown t; require t*x^2 >= 0; maximize t", None).unwrap();
    assert!(result.is_cut_short);
}

#[test]
fn the_moments_of_a_program_locate_its_minimiser() {
    let text = "vars x; unknown t; require 10 <= x <= 30 |- (x - 12)^2 >= t; maximize t";
    let certified = try_solve(text, None).unwrap().certified;
    let expectation =
        compute_moments(certified.verdict(), &Control::default()).unwrap()[0].to_expectation();
    assert!((expectation.moment(&Monomial::default()) - 1.0).abs() < 1e-6);
    assert!((expectation.moment(&Monomial::new([0])) - 12.0).abs() < 1e-2);
}

#[test]
fn a_malformed_program_is_refused_with_its_line() {
    let doubling = (1..40).map(|k| format!("let a{k} = a{0} + a{0}; ", k - 1)).collect::<String>();
    for (text, expected) in [
        (
            "unknown p = poly(x; 1), q = poly(x; 1)|require p >= 0|require p*q >= 1",
            "line 4: this multiplies unknowns",
        ),
        ("unknown a, b|require a*b >= x|minimize a + b", "line 3: this multiplies unknowns"),
        ("unknown a|require a >= x^2|minimize a*x", "line 4: the objective must be linear"),
        ("unknown a|require a >= 1/x", "line 3: a program may have only polynomials"),
        ("unknown a|require b >= x", "b is not one of the variables"),
        ("unknown a|require a != x", "line 3: a constraint cannot be !="),
        ("unknown a|require [[a, 1], [x, a]] >= 0", "line 3: the matrix must be symmetric"),
        ("unknown a|require [[a, 1], [1]] >= 0", "must be square"),
        ("unknown x", "this name is taken"),
        ("unknown p = poly(x, 2)", "line 2"),
        ("unknown p = poly(x; 2)|require p(x + 1) >= 0", "may be a product or a substitution"),
        ("unknown a|require diff(a*x, a) >= 0", "expected a variable"),
        ("unknown a|require a >= 0|assume x >= 0", "must come before"),
        ("unknown a", "there is no constraint"),
        (&format!("let a0 = x|{doubling}"), "expand past the limit"),
    ] {
        let message = try_solve(&format!("vars x\n{}", text.replace('|', "\n")), None)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn the_command_solves_compares_and_exports_a_program() {
    let directory = TestDirectory::new();
    directory.write("p.sos", "vars x\nunknown t\nrequire x^2 + 2*x >= t\nmaximize t\n");
    let summary = directory.run("solve p.sos -o c.json --json").parse_json();
    let objective = summary["objective"].as_f64().unwrap();
    assert!(summary["claim"] == "feasible" && (-1.000_01..=-1.0).contains(&objective), "{summary}");
    assert!(summary["values"]["t"].as_str().unwrap().starts_with('-'));
    directory.run("show c.json --problem p.sos").expect(0, "the same unknowns");
    directory.write("q.sos", "vars x\nunknown t\nrequire x^2 + 3*x >= t\nmaximize t\n");
    directory.run("verify c.json --problem q.sos").expect(1, "constraint 1 differs");
    directory.run("export p.sos --to lean -o p.lean").expect(0, "main_constraint1");
    directory.run("export p.sos --to sdpa -o p.dat-s").expect(0, "SDPA");
    directory.run("prove p.sos").expect(2, "is for `solve`");
}
