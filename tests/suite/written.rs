//! Statements with quotients, roots, absolute values and alternatives, and the strategies that
//! reduce them.

use crate::support::{TestDirectory, build_proptest_config};
use itertools::Itertools;
use proptest::prelude::*;
use soscert::io::{Source, sos};
use soscert::model::to_float;
use soscert::prove::{Options, prove};
use soscert::verifier::format::{Node, Number, Operator, Written, WrittenGoal};
use soscert::{Certified, Claim, Control};

fn decide(text: &str) -> Certified {
    let problem = sos::read(&Source::new("p.sos", text.as_bytes()).unwrap()).unwrap();
    prove(&problem, &Options::default(), &Control::default())
        .unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn true_statements_are_proved() {
    let statements = [
        "a, b, c > 0 |- a/(b + c) + b/(a + c) + c/(a + b) >= 3/2",
        "x != 0 |- x^2 + x^-2 >= 2",
        "1/x > 1 |- x < 1",
        "a > 0 |- 1/(1 + 1/a) < 1",
        "a, b, c > 0, a + b + c = 1 |- 1/a + 1/b + 1/c >= 9",
        "abs(x + y) <= abs(x) + abs(y)",
        "min(x, y, z) <= (x + y + z)/3",
        "x < 0 or 1 < x < 2 |- x^2 > x",
        "(x = 1 or x = 2) and y > 0 |- x*y > 0",
        "x*y = 0 |- x = 0 or y = 0",
        "sqrt(x) > 2 |- x > 4",
        "x >= 0 |- sqrt(x)^2 = x",
        "x = y^2 |- y^2 = x",
        "a, b, c > 0, 1/a + 1/b + 1/c = 1 |- 3*(1/a^3 + 1/b^3 + 1/c^3) >= 1/a^2 + 1/b^2 + 1/c^2",
        "a, b, c, x, y, z > 0, a*b*c = 1, x*y*z = 8 |- a + b + c + x + y + z >= 9",
        "cbrt(x) < 0 |- x < 0",
        "x, y, z >= 0 |- (x + y + z)/3 >= (x*y*z)^(1/3)",
        "a, b, c >= 0, a + b + c = 3 |- sqrt(1 + 3*a) + sqrt(1 + 3*b) + sqrt(1 + 3*c) <= 6",
        "a, b, c > 0 |- a/sqrt(a^2 + 8*b*c) + b/sqrt(b^2 + 8*c*a) + c/sqrt(c^2 + 8*a*b) >= 1",
        "a, b, c, d >= 0 |- 5*a^23 + 7*b^23 + 2*c^23 + 9*d^23 >= 23*a^5*b^7*c^2*d^9",
        "a, b, c, d >= 0 |- 5*(2*a)^23 + 7*b^23 + 2*c^23 + 9*d^23 >= 23*(2*a)^5*b^7*c^2*d^9",
        "assume w[i]^2 = w[i] for i in 1..4; \
         prove sum(i in 1..4, w[i]*y[i])^4 <= sum(w[1..4])^3*sum(i in 1..4, y[i]^4)",
        "a, b, x, y > 0, a*b = 1, x*y = 4 |- (a + b)*(x + y) >= 8",
        "x > 0, x^2 = 3, x^10 <= 0, 0 < y < 1, 2 < z < 5 |- false",
        "1/10 <= x <= 3/2 |- x^12/518400 - x^10/8640 + x^8/320 - 2*x^6/45 + x^4/3 < x^2",
    ];
    for text in statements {
        assert_eq!(decide(text).verdict().claim(), Claim::Proved, "{text}");
    }
}

#[test]
fn false_and_undefined_statements_are_refuted() {
    let cases = [
        ("x >= 0 |- 1/x > 0", "the goal is not defined at x = 0"),
        ("sqrt(x) >= 0", "the goal is not defined at x = -"),
        ("0*(1/x) = 0", "the goal is not defined at x = 0"),
        ("x^2 = 3, x > 0 |- false", "x in [1.732050807, 1.732050808]"),
        ("x = 2 |- sqrt(x) >= 1.4143", "false at some point with x = 2"),
        ("x != 0 |- x + 1/x >= 2", "false at x = -"),
        ("x < 0 or x > 1 |- x > 0", "false at x = -"),
        ("p > 0, q = p^2, p^2 + q^2 = 1 |- false", "p in [0.786151"),
        ("x^2 + y^2 = 3, x^3 + y^3 = 1 |- x >= 0", "x in [-"),
        ("abs(x - y) <= abs(x) - abs(y)", "false at"),
        ("a, b, c > 0 |- sqrt(a + b) + sqrt(b + c) <= 1.9*sqrt(a + b + c)", "false at"),
    ];
    for (text, expected) in cases {
        let verdict = decide(text).verdict().to_string();
        assert!(verdict.starts_with("REFUTED") && verdict.contains(expected), "{text}: {verdict}");
    }
}

#[test]
fn many_variables_are_proved_by_cliques_and_by_linear_programming() {
    let squares =
        (1..80).map(|k| format!("x{k}^4 - 2*x{k}^2*x{0} + 2*x{0}^2 - 2*x{0}", k + 1)).join(" + ");
    let (bounds, products) = (
        (1..=300).map(|k| format!("-1 <= x{k} <= 1")).join("; assume "),
        (1..300).map(|k| format!("x{k}*x{}", k + 1)).join(" + "),
    );
    for text in
        [format!("{squares} + 80 >= 0"), format!("assume {bounds}; prove {products} <= 299")]
    {
        assert_eq!(decide(&text).verdict().claim(), Claim::Proved);
    }
}

#[test]
fn a_sum_of_squares_that_is_tight_at_an_irrational_point_is_found_when_multiplied_out() {
    let build_residuals = |count: usize| {
        let build_residual = |k: usize| {
            format!("(3*x{k}^3 + x{k} - x{}^2 - 2*x{} - 5)^2", k % count + 1, (k + 3) % count + 1)
        };
        (1..=count).map(build_residual).join(" + ")
    };
    let powers = (1..70).map(|k| format!("(x{k} - 30*x{})^4 + (x{k} - x70)^2", k + 1)).join(" + ");
    for (count, sum, rest) in [
        (70, build_residuals(70), ">= 0"),
        (70, build_residuals(70), "> -1e-30"),
        (7, build_residuals(7), ">= 0"),
        (70, powers, ">= 0"),
    ] {
        let names = (1..=count).map(|k| format!("x{k}")).join(" ");
        let text = format!("vars {names}; prove {sum} {rest}");
        let read = sos::read(&Source::new("p.sos", text.as_bytes()).unwrap()).unwrap();
        let multiplied = soscert::prove::Problem::from(read.statement().clone());
        assert_eq!(
            prove(&multiplied, &Options::default(), &Control::default()).unwrap().verdict().claim(),
            Claim::Proved
        );
    }
}

#[test]
fn minima_are_found_as_well_as_they_can_be_proved() {
    let signs = (1..=21).map(|k| format!("x{k}^2 = 1")).join(", ");
    let cycle = format!(
        "assume {signs}; minimize {}",
        (1..=21).map(|k| format!("x{k}*x{}", k % 21 + 1)).join(" + ")
    );
    for (text, lowest, highest) in [
        (&cycle[..], -19.0, -19.0),
        ("assume x^2 + y^2 = 3, x^3 + y^3 = 1; minimize x", -1.2, -1.1),
        ("assume x >= 0; minimize x + 3 - 2*sqrt(x + 1/2)*sqrt(3)", -0.51, -0.49),
    ] {
        let [lower, upper] =
            decide(text).verdict().findings().bounds().map(|bound| to_float(bound.unwrap()));
        assert!(lowest <= lower && upper <= highest, "{text}: {lower} {upper}");
    }
}

#[test]
fn lemmas_and_steps_hold_quotients_and_roots() {
    let lemma = "lemma r; vars t; assume t > 0; prove t + 1/t >= 2; end;";
    for text in [
        format!("{lemma} assume x > 0; use r(x^2); prove x^2 + 1/x^2 >= 2"),
        "assume x > 0; have h: 1/x > 0; prove x + 1/x > x".into(),
        "assume x >= 4; have sqrt(x) >= 2; prove x + sqrt(x) >= 6".into(),
    ] {
        assert_eq!(decide(&text).verdict().claim(), soscert::Claim::Proved, "{text}");
    }
}

#[test]
fn a_verdict_prints_the_statement_as_written_and_a_proof_is_short() {
    let directory = TestDirectory::new();
    directory
        .write("p.sos", "(x - 2y)^6 + 1 > 0")
        .run("prove p.sos")
        .expect(0, "goal         (x - 2*y)^6 + 1 > 0");
    directory
        .write("q.sos", "a^2 + b^2 + c^2 + 1 > a*b + b*c + c*a")
        .run("prove q.sos -o q.json")
        .expect(0, "");
    directory.run("show q.json").expect(0, " = 1/4*(4 + (2*a - b - c)^2 + 3*(b - c)^2) > 0.\n");
}

#[test]
fn a_certificate_that_omits_the_written_statement_is_not_about_it() {
    let directory = TestDirectory::new();
    // This is what `x >= 0 |- 1/x > 0` lowers to, and it is true, although 1/0 is not defined.
    directory
        .write("lowered.sos", "vars x _1; assume x >= 0, _1*x = 1; prove _1 > 0")
        .run("prove lowered.sos -o c.json")
        .expect(0, "");
    directory
        .write("p.sos", "x >= 0 |- 1/x > 0")
        .run("verify c.json --problem p.sos")
        .expect(1, "S5");
    directory.run("prove p.sos -o d.json").expect(1, "REFUTED");
    directory.run("verify d.json --problem p.sos").expect(0, "not defined");
}

fn expressions() -> impl Strategy<Value = Vec<Node>> {
    let number = |(p, q): (i32, i32)| Number(soscert::model::Rational::new(p.into(), q.into()));
    let leaf = prop_oneof![
        (0..2usize).prop_map(Node::Variable),
        (1..4, 1..3).prop_map(move |ratio| Node::Number(number(ratio)))
    ];
    leaf.prop_map(|leaf| vec![leaf]).prop_recursive(4, 16, 2, move |inner| {
        let unary = prop_oneof![
            Just(Node::Apply(Operator::Negative)),
            Just(Node::Apply(Operator::Abs)),
            (-2..3, 1..4).prop_map(move |ratio| Node::Power(number(ratio)))
        ];
        let binary = prop::sample::select(vec![
            Node::Sum(2),
            Node::Product(2),
            Node::Min(2),
            Node::Apply(Operator::Quotient),
        ]);
        prop_oneof![
            (inner.clone(), unary).prop_map(|(a, node)| [a, vec![node]].concat()),
            (inner.clone(), inner, binary).prop_map(|(a, b, node)| [a, b, vec![node]].concat())
        ]
    })
}

fn value(nodes: &[Node]) -> f64 {
    let apply = |node: &Node, of: Vec<f64>| {
        Ok(match node {
            Node::Number(number) => to_float(&number.0),
            Node::Variable(k) => [0.37, 1.9][*k],
            Node::Sum(_) => of.iter().sum(),
            Node::Product(_) => of.iter().product(),
            Node::Min(_) | Node::Max(_) => of[0].min(of[1]),
            Node::Power(exponent) => of[0].powf(to_float(&exponent.0)),
            Node::Apply(operator) => {
                [-of[0], of[0] / of[of.len() - 1], of[0].abs()][*operator as usize]
            }
        })
    };
    soscert::verifier::algebra::evaluate_postfix(nodes, apply).unwrap()
}

proptest! {
    #![proptest_config(build_proptest_config(300))]

    #[test]
    fn a_printed_expression_is_read_as_one_of_the_same_value(nodes in expressions()) {
        let written = Written { variables: vec!["x".into(), "y".into()], hypotheses: Vec::new(), goal: WrittenGoal::Minimize(nodes.clone()), labels: None, terms: None };
        let text = format!("vars x y; minimize {}", written.format_expression(&nodes));
        let read = sos::read(&Source::new("p.sos", text.as_bytes()).unwrap());
        prop_assume!(value(&nodes).is_finite() && !read.as_ref().is_err_and(|error| ["by zero", "even root"].iter().any(|cause| error.to_string().contains(cause))));
        let read = read.unwrap();
        let WrittenGoal::Minimize(found) = &read.written().unwrap().goal else { panic!("{text}") };
        prop_assert!((value(found) - value(&nodes)).abs() <= 1e-9 * value(&nodes).abs(), "{}", text);
    }
}
