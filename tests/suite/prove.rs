//! Deciding polynomial statements.

use crate::support::{TestDirectory, build_proptest_config};
use itertools::Itertools;
use proptest::prelude::*;
use soscert::io::{Source, sos};
use soscert::model::{Monomial, Polynomial, whole};
use soscert::prove::{Fact, Form, Goal, Options, PolynomialStatement, Relation, prove};
use soscert::report::{Summary, Wording, proof};
use soscert::solve::Engine;
use soscert::{Certified, Claim, Control, Error, Result};

fn decide(text: &str, options: &Options) -> Result<Certified> {
    prove(&sos::read(&Source::new("test", text.as_bytes())?)?, options, &Control::default())
}

#[track_caller]
fn assert_claims(claim: Claim, options: &Options, statements: &[&str]) {
    for text in statements {
        assert_eq!(
            decide(text, options)
                .map(|certified| certified.verdict().claim())
                .map_err(|error| error.to_string()),
            Ok(claim),
            "{text}"
        );
    }
}

const MOTZKIN: &str = "x^4*y^2 + x^2*y^4 - 3*x^2*y^2 + 1 >= 0";

#[test]
fn hypotheses_of_every_kind_are_used() {
    let statements = [
        "1 >= 0",
        "x >= 1, y >= 1 |- x*y >= x + y - 1",
        "x > 1, y > x^2 |- y > 1",
        "x != 0 |- x^2 > 0",
        "b^2 < 4*a*c |- a*x^2 + b*x + c != 0",
        "x^2 + y^2 <= 0 |- x*y = 0",
        "x^3 >= 0 |- x >= 0",
        "x > y |- x^7 > y^7",
        "x - y^2 + 3 >= 0, y + x^2 + 2 = 0 |- false",
        "0 <= x <= 1 |- 0 <= x*(1 - x) <= 1/4",
        "a^2 = a, b^2 = b, c^2 = c, 2*(a + b + c) = 3 |- false",
    ];
    assert_claims(Claim::Proved, &Options::default(), &statements);
}

#[test]
fn singular_gram_matrices_are_rounded() {
    let statements = [
        MOTZKIN,
        "(a^2 + b^2 + c^2)^2 >= 3*(a^3*b + b^3*c + c^3*a)",
        "x^4 + x*y^3 + y^4 - 3*x^2*y*z - 4*x*y^2*z + 2*x^2*z^2 + x*z^3 + y*z^3 + z^4 >= 0",
        "a >= 0, b >= 0, c >= 0 |- a^2*(a - b)*(a - c) + b^2*(b - a)*(b - c) + c^2*(c - a)*(c - b) >= 0",
        "(x^3 - 2)^2*(x^2 + 1) >= 0",
        "(x^2 + y^2 + z^2)*((1 + 1/2^90)*(z^6 + x^4*y^2 + x^2*y^4) - 3*x^2*y^2*z^2) >= 0",
        "x >= 0, y >= 0 |- x*(12345*x - 6789*y + 1)^2 + y*(4321*x - 997*y^2 + 5)^2 >= 0",
        "(1 + (x + y)^4)*(3 + (2*x - 3*y - 1)^4) >= 3",
    ];
    assert_claims(Claim::Proved, &Options::default(), &statements);
}

#[test]
fn a_margin_far_below_double_precision_is_rounded_at_any_length() {
    for bits in [60, 90, 250, 700] {
        let text = format!(
            "(x^2 + y^2 + z^2)*((1 + 1/2^{bits})*(z^6 + x^4*y^2 + x^2*y^4) - 3*x^2*y^2*z^2) >= 0"
        );
        assert_claims(
            Claim::Proved,
            &Options { form: Some(Form::Plain), ..Options::default() },
            &[&text],
        );
    }
}

#[test]
fn a_low_minimum_away_from_the_origin_is_centred_and_rescaled() {
    let statements = [
        "(x - 3)^4*(y - 5)^2 + (x - 3)^2*(y - 5)^4 + (x - 3)^8 + (y - 5)^8 >= (x - 3)^3*(y - 5)^3",
        "(x - 1234/4321)^4 + (y - x)^6 + 1e-12 >= 1e-13",
        "(x^2 - 2)^2*(x^2 + y^2 + 1) + (y - x)^2 >= -1e-14",
        "(x^2 - 2)^2*(x^2 + y^2 + 1) + (y - x)^2 >= -3e-25",
    ];
    assert_claims(Claim::Proved, &Options::default(), &statements);
}

#[test]
fn a_curve_with_few_rational_points_is_refuted_at_one() {
    let directory = TestDirectory::new();
    directory.run("prove y^2=x^3-2|-x<=2 --json").expect(1, r#""point": {"x":"3","y":"5"}"#);
    directory.run("prove y^2=x^3+17|-x<=3 --json").expect(1, "refuted");
}

#[test]
fn a_few_squares_with_long_coefficients_are_found_again() {
    // The statement alone is passed on, so the way in which it was written is no help.
    for text in [
        "(123457*x^2 - 76543*y + 11)^2 >= 0",
        "(x - 1234/4321)^4 + (y - x^2)^2*(x - 1234/4321)^2 >= 0",
        "(731*x^2 - 212*x*y + 95*z^2 - 411*y + 7)^2 + (58*y^2 + 903*x*z - 377*x + 164)^2 + (619*y*z - 85*x^2 + 240*z - 993)^2 >= 0",
    ] {
        let statement =
            sos::read(&Source::new("test", text.as_bytes()).unwrap()).unwrap().statement().clone();
        let certified =
            prove(&statement.into(), &Options::default(), &Control::default()).expect(text);
        assert_eq!(certified.verdict().claim(), Claim::Proved);
    }
}

#[test]
fn written_squares_need_no_search_and_prove_nothing_false() {
    let evident = [
        "1e-20*(x - 1)^2 + (y - x)^4 >= 0",
        "z > 0 |- -1 < (x - y + 17/19)^6 + 3*(x*y - 3/11)^4*z^2",
    ];
    assert_claims(Claim::Proved, &Options::default(), &evident);
    assert_claims(
        Claim::Refuted,
        &Options::default(),
        &["(x - 1)^2 > 0", "x^2 + y^2 >= 1", "x^2 <= 0", "x^2 = 0", "x^2 != 0"],
    );
    // The written proof has degree 6, and must not get round a limit on the degree.
    assert_claims(
        Claim::NoProof,
        &Options { degree: Some(4), ..Options::default() },
        &["(x^3 - 1)^2 >= 0"],
    );
}

#[test]
fn scaling_and_irrelevant_hypotheses_lose_no_proof() {
    let changed = [
        format!("t^3 + t*s >= 5 |- {MOTZKIN}"),
        format!("x + t^5 >= 7 |- {MOTZKIN}"),
        format!("s^3 + t*s >= 5, u^3 + v^2*s >= 1, u*v*t >= 2, w^5 >= u |- {MOTZKIN}"),
        format!("x + t^5 >= 7, y^3 + t*u >= 1, u^3 >= x |- {MOTZKIN}"),
        MOTZKIN.replace('x', "(1e6*x)"),
        format!("1e12*({}) >= 0", &MOTZKIN[..MOTZKIN.len() - 5]),
    ];
    assert_claims(Claim::Proved, &Options::default(), &changed.each_ref().map(String::as_str));
}

#[test]
fn both_solvers_prove_and_large_blocks_are_held() {
    for engine in [Engine::Clarabel, Engine::Schur] {
        assert_claims(
            Claim::Proved,
            &Options { engine, ..Options::default() },
            &[MOTZKIN, "x^2 + y^2 + z^2 = 1 |- 27*x^2*y^2*z^2 <= 1"],
        );
    }
    // One block of side 136, with no symmetry or sparsity to split it.
    let (sum, fourth) = (
        (1..=15).map(|k| format!("x{k}")).join("+"),
        (1..=15).map(|k| format!("x{k}^4")).join("+"),
    );
    assert_claims(
        Claim::Proved,
        &Options::default(),
        &[&format!("({sum} + 1)^4 + {fourth} + 1 >= x1*x2*x3")],
    );
    let chain =
        (1..40).map(|k| format!("(x{} - x{k}^2)^2 + (1 - x{k})^2 + x{k}^4", k + 1)).join("+");
    assert_claims(Claim::Proved, &Options::default(), &[&format!("{chain} >= 1")]);
}

#[test]
fn false_statements_are_refuted_however_narrowly() {
    let statements = [
        "0 > 0",
        "false",
        "(x^2 - 2)^2 >= 1e-30",
        "x^2 + 1 >= 1e-12*x^4",
        "x^2 + 1 >= 1e-30*x^4",
        "x^2 + y^2 + 1 >= 1e-20*x^3*y",
        "x > 1, y > 1, z > 1 |- x + y + z >= 3.0001",
        "x^2 + y^2 < 1, x*y > 0.4999 |- x = y",
        "y^2 = x^3 + 36 |- x <= 5",
        "x^2 != 4",
        "y^2 = x^3 - 2 |- x <= 2",
        "x*y = 0",
        "x >= 0, y >= 0, 3*x + 7*y <= 1 |- x*y < 1/84",
        "x^2 + y^2 = 1 |- x + y <= 1.41421356237",
        "x > 0 |- x^2 >= x/1000000000",
        "0 <= x <= 1 |- 0 <= x*(1 - x) <= 1/5",
        "x^2 + y^2 <= 0 |- z >= 0",
    ];
    assert_claims(Claim::Refuted, &Options::default(), &statements);
}

#[test]
fn a_form_and_degree_give_a_proof_or_a_pseudo_distribution() {
    let with = |form, degree| Options { form, degree, ..Options::default() };
    assert_claims(Claim::NoProof, &with(Some(Form::Plain), None), &[MOTZKIN, "x >= 0 |- x^3 >= 0"]);
    assert_claims(
        Claim::NoProof,
        &with(Some(Form::Putinar), Some(2)),
        &["x >= 0, y >= 0 |- x*y >= 0"],
    );
    assert_claims(
        Claim::Proved,
        &with(Some(Form::Products), Some(2)),
        &["x >= 0, y >= 0 |- x*y >= 0"],
    );
    assert_claims(Claim::NoProof, &with(Some(Form::Plain), None), &["x > 0 |- x^3 > 0"]);
    assert_claims(Claim::Proved, &with(Some(Form::Putinar), None), &["x > 0 |- x^3 > 0"]);
    assert_claims(
        Claim::NoProof,
        &with(Some(Form::Putinar), Some(2)),
        &["x > 0, y > 0 |- x*y > 0"],
    );
    let triangle = ["x^2 = 1, y^2 = 1, z^2 = 1 |- x*y + y*z + z*x >= -1"];
    assert_claims(Claim::NoProof, &with(None, Some(2)), &triangle);
    assert_claims(Claim::Proved, &with(None, Some(4)), &triangle);
    let knapsack = "assume x[i]^2 = x[i] for i in 1..7; assume sum(x[1..7]) = 7/2; prove false";
    assert_claims(Claim::NoProof, &with(None, Some(6)), &[knapsack]);
}

#[test]
fn minima_are_exact_at_rational_points_and_bracketed_otherwise() {
    let bounds = |text: &str| {
        decide(text, &Options::default()).map(|certified| certified.verdict().findings().clone())
    };
    for (text, minimum) in [
        ("minimize x^4 - 4x^3 - 2x^2 + 12x + 3", whole(-6)),
        ("assume x + y = 1; minimize x^2 + 2y^2", whole(2) / whole(3)),
        ("minimize 3", whole(3)),
    ] {
        let found = bounds(text).unwrap();
        assert_eq!(found.bounds(), [Some(&minimum); 2], "{text}");
    }
    let found = bounds("assume x^2 + y^2 = 1; minimize x + y").unwrap();
    let [lower, upper] = found.bounds().map(Option::unwrap);
    assert!(
        lower.pow(2) > whole(2)
            && upper.pow(2) < whole(2)
            && (upper - lower) * whole(1_000_000) < whole(1)
    );
    std::assert_matches!(bounds("minimize x^3").unwrap().bounds(), [None, Some(upper)] if *upper < whole(-1_000_000));
    std::assert_matches!(bounds("maximize x^3").unwrap().bounds(), [Some(lower), None] if *lower > whole(1_000_000));
    assert_eq!(bounds("maximize 2*x - x^2").unwrap().bounds(), [Some(&whole(1)); 2]);
    for (text, expected) in [
        ("assume a, b > 0; minimize (a^2 + 2*b^2)/(a*b)", 8f64.sqrt()),
        ("assume a, b, c > 0; minimize (a^2 + b^2 + c^2)/(a*b + b*c)", 2f64.sqrt()),
        (
            "assume (3x - y)*(-y) + (-x + 2y)*(x + (x^2 - 1)*y) >= 0, x^2 + y^2 > 0; minimize 3/2*x^2 - x*y + y^2",
            2.304_477_6,
        ),
    ] {
        let lower = soscert::model::to_float(bounds(text).unwrap().bounds()[0].unwrap());
        assert!((lower - expected).abs() < 1e-6, "{text}: {lower}");
    }
}

#[test]
fn a_minimum_under_contradictory_assumptions_is_a_proof_of_that() {
    for assumptions in ["x>=1, x<=0", "x^2 + y^2 <= 1, x*y >= 1", "x > 0, x <= 0"] {
        let directory = TestDirectory::new();
        directory.write("p.sos", format!("assume {assumptions}; minimize x"));
        directory
            .run("prove p.sos -o c.json")
            .expect(0, "no real values meet the assumptions")
            .expect(0, "nothing to minimize");
        directory
            .run("verify c.json --problem p.sos")
            .expect(0, "the same variables and assumptions as p.sos");
    }
}

#[test]
fn bounds_beyond_doubles_are_rounded_outward() {
    let cases = [
        ("1.7976931348623158e308", [f64::MAX, f64::INFINITY]),
        ("1e400", [f64::MAX, f64::INFINITY]),
        ("-1e400", [f64::NEG_INFINITY, f64::MIN]),
        ("1e-400", [0.0, 0f64.next_up()]),
    ];
    for (minimum, expected) in cases {
        let summary = Summary::new(
            decide(&format!("minimize x^2 + {minimum}"), &Options::default()).unwrap().verdict(),
        )
        .to_string();
        let read = |key: &str| {
            summary.split(key).nth(1).unwrap().split(',').next().unwrap().parse::<f64>().unwrap()
        };
        assert_eq!([read("\"lower\": "), read("\"upper\": ")], expected, "{summary}");
    }
}

#[test]
fn a_verdict_lists_its_variables_and_no_two_print_alike() {
    let names = ["x1", "x_1", "x₁", "_", "o", "ο", "p0", "x"];
    let text = format!(
        "vars {}; {} >= 0",
        names.join(" "),
        names.map(|name| format!("{name}^2")).join(" + ")
    );
    let certified = decide(&text, &Options::default()).unwrap();
    assert!(
        certified
            .verdict()
            .to_string()
            .contains("variables    x1, x_1, x₁, _, o, \\u{3bf}, p0, x\n")
    );
    let latex = proof(certified.verdict(), Wording::Latex);
    let (_, listed) = latex.split_once("For all real ").unwrap();
    let printed_names = listed.split_once(':').unwrap().0.split(',').map(str::trim);
    assert_eq!(printed_names.unique().count(), names.len(), "{latex}");
}

#[test]
fn a_verdict_says_no_more_than_was_shown() {
    let directory = TestDirectory::new();
    directory
        .write("p.sos", "have x^2 >= 1; prove x^2 >= 0")
        .run("prove x^2>=0 -o c.json")
        .expect(0, "");
    directory
        .run("verify c.json --problem p.sos")
        .expect(0, "lemmas and steps there were not checked");
    assert!(
        !directory
            .run("show @/fixtures/accept/minimum.json")
            .expect(0, "infimum is attained")
            .stdout
            .contains("tensor")
    );
    assert!(
        !directory
            .run("verify @/fixtures/accept/not-recovered.json")
            .expect(0, "NOT RECOVERED")
            .stdout
            .contains("rank")
    );
}

const LEMMAS: &str = "lemma square\n vars t\n assume h: t >= 1\n prove t^2 >= 1 by h*h + 2*h\nend\n\
                      assume x >= 2\nhave p: x^3 > 1\nuse s: square(x^3)\nprove x^6 > 0 by 1 + s\n";

#[test]
fn structured_proofs_are_checked_and_name_the_step_that_fails() {
    assert_eq!(
        decide(LEMMAS, &Options::default())
            .unwrap()
            .verdict()
            .findings()
            .degree()
            .map(|degree| degree >= 6),
        Some(true)
    );
    let faults = [
        (
            "h*h + 2*h",
            "h*h + h",
            "line 4: the given terms do not add up to the difference of the two sides; they leave t - 1 (in lemma square)",
        ),
        ("h*h + 2*h", "h*h + 3*h - h", "term 3 is neither"),
        (
            "square(x^3)",
            "square(x - 2)",
            "line 8, a hypothesis of lemma square: x - 3 >= 0 is false at x = 2",
        ),
        ("x^3 > 1", "x^3 > 9", "line 7: x^3 - 9 > 0 is false"),
        ("x^6 > 0 by 1 + s", "x^6 > 1 by s", "a strict goal needs"),
        ("prove t^2 >= 1 by h*h + 2*h", "use square(t)\n prove t^2 >= 1", "an earlier lemma"),
    ];
    for (old, new, message) in faults {
        let error = decide(&LEMMAS.replace(old, new), &Options::default()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_statement_that_uses_an_unnamed_variable_is_bad_input() {
    let goal = Goal::Prove(Fact::new(Polynomial::variable(3), Relation::AtLeast));
    let statement =
        PolynomialStatement { variables: vec!["x".into()], hypotheses: Vec::new(), goal };
    std::assert_matches!(
        prove(&statement.into(), &Options::default(), &Control::default()),
        Err(Error::Input(_))
    );
}

#[test]
fn identities_are_written_out() {
    let certified = decide(
        "x_1^2 + α^2 >= x_1*α by 1/2*x_1^2 + 1/2*α^2 + 1/2*(x_1 - α)^2",
        &Options::default(),
    )
    .unwrap();
    assert!(
        proof(certified.verdict(), Wording::Text)
            .ends_with("x_1^2 + α^2 - x_1*α = 1/2*(x_1^2 + α^2 + (x_1 - α)^2) >= 0.")
    );
    assert!(
        proof(certified.verdict(), Wording::Latex)
            .contains(r"= \frac{1}{2} (x_{1}^{2} + {\alpha}^{2} + (x_{1} - {\alpha})^{2}) \ge 0")
    );
}

#[test]
fn the_command_has_the_exit_codes_of_the_manual() {
    let directory = TestDirectory::new();
    directory.write("true.sos", MOTZKIN).write("false.sos", "prove x >= 0");
    directory.run("prove true.sos -o true.json").expect(0, "PROVED");
    directory.run("prove false.sos -o false.json --json").expect(1, r#""point": {"x":"-1"}"#);
    directory.run("prove true.sos --form plain -o none.json").expect(3, "NO PROOF");
    directory.run("prove -x^2<=0").expect(0, "PROVED");
    directory.run("prove absent.sos").expect(2, "absent.sos");
    directory.run("prove x^2=2|-x<=0").expect(1, "REFUTED");
    directory.run("prove true.sos --time-limit 1e-9").expect(3, "UNDECIDED");
    directory.run("verify none.json --problem true.sos").expect(0, "NO PROOF");
    directory.run("verify false.json --require proved").expect(1, "`proved` is required");
    directory.run("verify true.json --problem false.sos").expect(1, "rule S5");
    directory.run("verify true.json --problem @/fixtures/data/observed.tns").expect(1, "rule S5");
}

/// A polynomial of degree at most 2 in two variables.
fn quadratic() -> impl Strategy<Value = Polynomial> {
    prop::collection::vec(-3..=3i32, 6).prop_map(|values| {
        Polynomial::from_terms(Monomial::up_to(2, 2).into_iter().zip(values.into_iter().map(whole)))
    })
}

fn claim_of(hypotheses: Vec<Fact>, goal: Fact) -> Result<Claim, String> {
    let statement = PolynomialStatement {
        variables: vec!["x".into(), "y".into()],
        hypotheses,
        goal: Goal::Prove(goal),
    };
    let options = Options { degree: Some(6), ..Options::default() };
    prove(&statement.into(), &options, &Control::default())
        .map(|certified| certified.verdict().claim())
        .map_err(|error| error.to_string())
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn true_statements_are_proved([f, g, h, e, q] in prop::array::uniform5(quadratic()), slack in 0..2) {
        let goal = Polynomial::sum(&[&f * &f, &(&g * &g) * &h, &q * &e, whole(slack).into()]);
        let found = claim_of(vec![Fact::new(h, Relation::AtLeast), Fact::new(e, Relation::Equal)], Fact::new(goal, Relation::AtLeast));
        prop_assert_eq!(found, Ok(Claim::Proved));
    }

    /// The goal fails at (a, b) by 10⁻²⁰, or is strict and vanishes there. With `confined` that is
    /// the only feasible point.
    #[test]
    fn planted_counterexamples_are_found([f, h] in prop::array::uniform2(quadratic()), a in -9..9, b in -9..9, strict: bool, confined: bool) {
        let point = [whole(a) / whole(7), whole(b) / whole(3)].map(Polynomial::from);
        let budget = soscert::verifier::Budget::new(Default::default(), 0);
        let [f, h] = [f, h].map(|polynomial| &polynomial - &budget.substitute(&polynomial, &point).unwrap());
        let [dx, dy] = [0, 1].map(|k| &Polynomial::variable(k) - &point[k]);
        let hypothesis = if confined { -&(&(&dx * &dx) + &(&dy * &dy)) } else { h };
        let goal = if strict { Fact::new(&f * &f, Relation::Above) } else { Fact::new(&(&f * &f) - &whole(10).pow(-20).into(), Relation::AtLeast) };
        prop_assert_eq!(claim_of(vec![Fact::new(hypothesis, Relation::AtLeast)], goal), Ok(Claim::Refuted));
    }
}
