"""Tests of written statements and boxes in the Python checker."""

from __future__ import annotations

import json
import random
import time
import unittest
from fractions import Fraction
from pathlib import Path

import soscheck
from soscheck import box, limits, lowering, model, summary
from soscheck.expression import fold_expression
from soscheck.polynomial import Polynomial
from soscheck.written_text import describe_written

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
OPERATIONS = {
    "+": ("sum", 2),
    "*": ("product", 2),
    "/": ("quotient", 2),
    "neg": ("negative", 1),
    "abs": ("abs", 1),
    "min": ("min", 2),
    "max": ("max", 2),
    "min3": ("min", 3),
    "sum1": ("sum", 1),
}


def make_budget() -> limits.Budget:
    return limits.Budget(500, 1)


def load_fixture(name: str) -> dict:
    return json.loads((FIXTURES / "accept" / f"{name}.json").read_text())


def check_certificate(certificate: dict, limit_factor: int = 1) -> soscheck.Accepted:
    return soscheck.check(json.dumps(certificate).encode(), limit_factor)


def parse_node(token: str) -> model.Node:
    if token in OPERATIONS:
        return model.Operation(*OPERATIONS[token])
    if token in ("x", "y"):
        return model.Variable("xy".index(token))
    return model.Power(Fraction(token[1:])) if token[0] == "^" else model.Constant(Fraction(token))


def parse_objective(postfix: str) -> model.Objective:
    return model.Objective("minimize", list(map(parse_node, postfix.split())))


def build_disjunction(*comparisons: tuple[str, str]) -> list[model.Comparison]:
    """Comparisons of expressions with 0."""
    return [
        model.Comparison(parse_objective(left).nodes, sign, [parse_node("0")])
        for left, sign in comparisons
    ]


def lower_goal(goal, *hypotheses, names=("x", "y")) -> lowering.Lowered:
    return lowering.lower_statement(
        model.Written(list(names), list(hypotheses), goal), make_budget()
    )


def format_statement(statement: model.PolynomialStatement) -> list[str]:
    """The hypotheses and the goal, with terms in descending monomial order."""

    def sort_terms(p: Polynomial) -> Polynomial:
        return p._replace(
            terms=dict(sorted(p.terms.items(), key=lambda term: (len(term[0]), term[0])))
        )

    def sort_fact_terms(old: model.Fact) -> model.Fact:
        return old._replace(polynomial=sort_terms(old.polynomial))

    goal = (
        sort_fact_terms(statement.goal)
        if isinstance(statement.goal, model.Fact)
        else sort_terms(statement.goal)
    )
    statement = model.PolynomialStatement(
        statement.variables, list(map(sort_fact_terms, statement.hypotheses)), goal
    )
    return [line[12:] for line in summary.describe_polynomial_statement(statement)[1:]]


class Lowering(unittest.TestCase):
    def test_operations(self) -> None:
        for postfix, expected, obligations in [
            ("x 2 / -3 abs +", ["(x + 6)/2"], 0),
            ("x x neg + 2 + ^-1", ["(1)/2"], 0),
            ("0 ^0", ["1"], 0),
            ("1 0 /", ["- 1 = 0", "_1"], 1),
            ("4 ^1/2", ["_1^2 - 4 = 0", "_1 >= 0", "_1"], 0),
            ("-4 ^1/2", ["_1^2 + 4 = 0", "_1 >= 0", "_1"], 1),
            ("x ^2/3", ["_1^3 - x = 0", "_1^2"], 0),
            ("x ^-3/2", ["_1^2 - x = 0", "_1 >= 0", "_1*_2 - 1 = 0", "_2^3"], 2),
            ("x ^1/3 x ^1/5 +", ["_1^3 - x = 0", "_2^5 - x = 0", "_2 + _1"], 0),
            ("1 x / x 2 * 2 / ^-1 +", ["x*_1 - 1 = 0", "2*_1"], 1),
            ("x 0 min x abs + x 0 max +", ["_1^2 - x^2 = 0", "_1 >= 0", "_1 + x"], 0),
            ("1 2 x min3", ["_1^2 - x^2 + 2*x - 1 = 0", "_1 >= 0", "(- _1 + x + 1)/2"], 0),
        ]:
            with self.subTest(postfix):
                lowered = lower_goal(parse_objective(postfix))
                self.assertEqual(
                    (format_statement(lowered.main), len(lowered.obligations)),
                    (expected, obligations),
                )

    def test_slack_variables_follow_those_of_every_comparison(self) -> None:
        main = lower_goal([], build_disjunction(("x", "<"), ("y abs", "=")), []).main
        expected = [
            "- _1*_2 - x*_1 = 0",
            "- 1 >= 0",
            "_1^2 - y^2 = 0",
            "_1 >= 0",
            "_2 > 0",
            "- 1 >= 0",
        ]
        self.assertEqual(format_statement(main), expected)

    def test_an_obligation_has_only_what_precedes_its_variable(self) -> None:
        lowered = lower_goal(
            parse_objective("x ^1/2 y ^-1/2 +"), build_disjunction(("x ^1/2", ">"))
        )
        actual = [
            (len(variables), len(hypotheses), goal.relation)
            for variables, hypotheses, goal in map(lowered.build_statement, lowered.obligations)
        ]
        self.assertEqual(actual, [(3, 3, ">="), (4, 5, "!=")])

    def test_new_names_avoid_written_ones(self) -> None:
        self.assertEqual(
            lower_goal(parse_objective("x abs"), names=("_1", "__a_")).main.variables,
            ["_1", "__a_", "___1"],
        )
        self.assertEqual(lower_goal(parse_objective("2 ^1/2"), names=()).main.variables, ["_1"])

    def test_a_partial_operation_in_a_disjunction_has_an_obligation(self) -> None:
        for postfix in ["x 2 /", "0 ^1/2", "x ^1/3", "x abs"]:
            self.assertEqual(
                lower_goal(build_disjunction((postfix, ">"), ("y", ">"))).obligations, []
            )
        for postfix in ["1 x /", "1 0 /", "-1 ^1/2", "2 ^-1/2", "x ^2 ^1/2"]:
            with self.subTest(postfix):
                (obligation,) = lower_goal(
                    build_disjunction((postfix, ">"), ("y", ">"))
                ).obligations
                self.assertFalse(obligation.is_refutable())

    def test_bad_names_break_rule_l1(self) -> None:
        for names in [("x", "x"), ("1x",)]:
            self.assertRaisesRegex(soscheck.Rejected, "rule L1", lower_goal, [], names=names)

    def test_small_expressions_with_huge_values_are_declined(self) -> None:
        for postfix in [
            "x y + 1 + ^32768",
            "3 ^32768 ^32768",
            "x ^32768 ^32768",
            "x ^1/32769",
            "x" + " neg" * 1024,
        ]:
            with self.subTest(postfix[:20]):
                start = time.process_time()
                self.assertRaises(soscheck.Declined, lower_goal, parse_objective(postfix))
                self.assertLess(time.process_time() - start, 5)


class Text(unittest.TestCase):
    def format_postfix(self, postfix: str) -> str:
        return describe_written(
            model.Written(["x", "y"], [], parse_objective(postfix)), make_budget()
        )[-1][12:]

    def test_brackets(self) -> None:
        for postfix, expected in [
            ("x ^2 neg", "-x^2"),
            ("x neg ^2", "(-x)^2"),
            ("-2 ^1/3", "(-2)^(1/3)"),
            ("x ^2 ^-3", "(x^2)^(-3)"),
            ("x 1/2 /", "x/(1/2)"),
            ("x y 1 + neg +", "x - (y + 1)"),
            ("x y neg 1 + +", "x + (-y + 1)"),
            ("x y 2 * /", "x/(y*2)"),
            ("x y + sum1 2 *", "(x + y)*2"),
            ("x y + 1 max abs", "abs(max(x + y, 1))"),
        ]:
            self.assertEqual(self.format_postfix(postfix), expected)

    def test_the_text_has_the_value_of_the_expression(self) -> None:
        generator = random.Random(0)
        point = {"x": Fraction(-3, 7), "y": Fraction(5, 11)}

        def generate_expression(depth: int) -> str:
            if depth == 0:
                return generator.choice(["x", "y", "2", "-3", "5/7", "-2/3"])
            token = generator.choice([*OPERATIONS, "^2", "^-1"])
            count = OPERATIONS[token][1] if token in OPERATIONS else 1
            return " ".join(
                [*(generate_expression(generator.randrange(depth)) for _ in range(count)), token]
            )

        def format_parenthesized(item: model.Node, operands: list[str]) -> str:
            if isinstance(item, model.Operation):
                infix = {"sum": "+", "product": "*", "quotient": "/"}.get(item.name)
                prefix = "" if infix else item.name.replace("negative", "-")
                return f"({prefix}({(infix or ',').join(operands)}))"
            if isinstance(item, model.Power):
                return f"({operands[0]}^({item.exponent}))"
            return "xy"[item.number] if isinstance(item, model.Variable) else f"({item.value})"

        def evaluate_text(text: str) -> Fraction | None:
            exact = "".join(
                f"F({character})" if character.isdigit() else character for character in text
            ).replace("^", "**")
            try:
                return eval(exact, {"F": Fraction, **point})
            except ZeroDivisionError:
                return None

        for _ in range(500):
            postfix = generate_expression(5)
            self.assertEqual(
                evaluate_text(self.format_postfix(postfix)),
                evaluate_text(
                    fold_expression(parse_objective(postfix).nodes, format_parenthesized)
                ),
                postfix,
            )


class Boxes(unittest.TestCase):
    def test_a_range_is_found_factor_by_factor(self) -> None:
        ends = [(Fraction(-1), Fraction(2))]
        self.assertEqual(
            box.compute_range(Polynomial({(0, 0): 1, (0,): -1}, 2), ends, make_budget()),
            (-2, Fraction(5, 2)),
        )

    def test_malformed_boxes_break_rule_s3(self) -> None:
        for change in [{"ends": []}, {"solved": [[3, 0]]}, {"solved": [[0, 1]]}]:
            certificate = load_fixture("refuted-in-box")
            certificate["proof"]["refuted-in-box"].update(change)
            self.assertRaisesRegex(soscheck.Rejected, "rule S3", check_certificate, certificate)

    def test_long_ends_in_a_high_power_are_declined(self) -> None:
        ends = [(Fraction(1, 3**5000), Fraction(2**9000, 7**3000))]
        self.assertRaises(
            soscheck.Declined, box.compute_range, Polynomial({(0,) * 1000: 1}), ends, make_budget()
        )


class Verdicts(unittest.TestCase):
    def test_the_summary_describes_the_written_statement(self) -> None:
        for name, expected in [
            ("proved-quotient", "goal        1/x > 0"),
            ("proved-or", "assume      x = 0 or x >= 1"),
            (
                "refuted-obligation",
                "result      the hypotheses hold and the goal is undefined at x = 0",
            ),
            ("refuted-in-box", "goal        false"),
            ("minimum-in-box", "result      7/5 ≤ infimum ≤ 3/2"),
        ]:
            self.assertIn(expected, check_certificate(load_fixture(name)).summary)

    def test_an_objective_can_be_shown_undefined(self) -> None:
        certificate = load_fixture("refuted-obligation")
        certificate["written"]["goal"] = {
            "minimize": certificate["written"]["goal"]["prove"][0]["left"]
        }
        self.assertIn(
            "the objective is undefined at x = 0", check_certificate(certificate).summary[-1]
        )

    def test_no_proof_shows_the_polynomials_too(self) -> None:
        certificate = json.loads(
            (FIXTURES / "reject" / "L2-no-proof-of-a-disjunction.json").read_text()
        )
        del (
            certificate["written"]["goal"]["prove"][0],
            certificate["statement"]["polynomial"]["hypotheses"][0],
        )
        self.assertIn("lowered     goal        x >= 0", check_certificate(certificate).summary)

    def test_a_tensor_has_no_written_form(self) -> None:
        self.assertEqual(
            check_certificate({**load_fixture("exact-zero"), "written": None}).claim, "exact"
        )
        certificate = {
            **load_fixture("exact-zero"),
            "written": load_fixture("proved-or")["written"],
        }
        self.assertRaisesRegex(soscheck.Rejected, "rule S2", check_certificate, certificate)

    def test_the_limit_on_nesting_can_be_raised(self) -> None:
        self.assertEqual(
            soscheck.check((FIXTURES / "decline" / "deep-nesting.json").read_bytes(), 2).claim,
            "proved",
        )


if __name__ == "__main__":
    unittest.main()
