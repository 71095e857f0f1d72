//! Written statements: how they are lowered and printed, and the range of a polynomial on a box.

use soscert_verifier::algebra::{Lowered, boxes};
use soscert_verifier::exact::whole;
use soscert_verifier::format::{Goal, Node, Number, Operator, Written, WrittenGoal};
use soscert_verifier::{Budget, Checked, Failure, Limits, Polynomial};

fn make_budget() -> Budget {
    Budget::new(Limits::default(), 1 << 20)
}

/// An expression in x, from words in postfix order.
fn parse_postfix(postfix: &str) -> Vec<Node> {
    let node = |word: &str| match word {
        "x" => Node::Variable(0),
        "+" => Node::Sum(2),
        "*" => Node::Product(2),
        "/" => Node::Apply(Operator::Quotient),
        "abs" => Node::Apply(Operator::Abs),
        "neg" => Node::Apply(Operator::Negative),
        _ => match word.strip_prefix('^') {
            Some(exponent) => Node::Power(Number(exponent.parse().unwrap())),
            None => Node::Number(Number(word.parse().unwrap())),
        },
    };
    postfix.split(' ').map(node).collect()
}

fn build_minimisation(postfix: &str) -> Written {
    Written {
        variables: vec!["x".into()],
        hypotheses: Vec::new(),
        goal: WrittenGoal::Minimize(parse_postfix(postfix)),
        labels: None,
        terms: None,
    }
}

fn lower_postfix(postfix: &str) -> Checked<Lowered> {
    Lowered::new(&build_minimisation(postfix), &make_budget())
}

#[test]
fn only_an_operation_that_may_be_undefined_has_an_obligation() {
    let cases: [(&str, usize, &[&str]); 8] = [
        ("x 2 /", 0, &[]),
        ("-3 abs", 0, &[]),
        ("x ^1/3", 1, &[]),
        ("4 ^1/2", 1, &[]),
        ("x 0 /", 1, &["0 != 0"]),
        ("-4 ^1/2", 1, &["-4 >= 0"]),
        ("x ^1/2", 1, &["x >= 0"]),
        ("1 x / 2 x / +", 1, &["x != 0"]),
    ];
    for (postfix, auxiliary_count, expected) in cases {
        let lowered = lower_postfix(postfix).unwrap();
        let goals =
            lowered.obligations.iter().map(|obligation| lowered.main.format_fact(&obligation.goal));
        assert_eq!(goals.collect::<Vec<_>>(), expected, "{postfix}");
        assert_eq!(lowered.main.variables.len(), 1 + auxiliary_count, "{postfix}");
    }
    assert_eq!(lower_postfix("-3 abs 1/2 /").unwrap().main.goal, Goal::Minimize(whole(6).into()));
}

#[test]
fn nesting_is_limited_to_1024() {
    let nested = |depth: usize| lower_postfix(&format!("x{}", " neg".repeat(depth - 1)));
    assert!(nested(1024).is_ok());
    std::assert_matches!(nested(1025), Err(Failure::Declined(_)));
}

#[test]
fn text_has_the_brackets_that_its_meaning_needs() {
    for (postfix, text) in [
        ("x neg 2 x * neg +", "-x - 2*x"),
        ("x 1 + x 2 + +", "x + 1 + (x + 2)"),
        ("x 2 * x 3 * /", "x*2/(x*3)"),
        ("x -2 x * +", "x - 2*x"),
        ("x 2 x * +", "x + 2*x"),
    ] {
        assert_eq!(build_minimisation("x").format_expression(&parse_postfix(postfix)), text);
    }
}

#[test]
fn the_range_of_a_product_is_that_of_its_corners() {
    let product = &Polynomial::variable(0) * &Polynomial::variable(1);
    let intervals = [[-5, -2], [-3, 7], [-7, 3], [2, 5]];
    for (x, y) in intervals.iter().flat_map(|x| intervals.iter().map(move |y| (x, y))) {
        let corners = [x[0] * y[0], x[0] * y[1], x[1] * y[0], x[1] * y[1]];
        let expected = [corners.iter().min(), corners.iter().max()].map(|end| whole(*end.unwrap()));
        assert_eq!(
            boxes::enclose_range(&product, &[x.map(whole), y.map(whole)], &make_budget()),
            Ok(expected)
        );
    }
}
