"""Tests of obligations, `prove-all`, `labels`, `terms` and rule L4 in the Python checker."""

from __future__ import annotations

import copy
import json
import unittest
from pathlib import Path

import soscheck
from soscheck import grammar, limits, lowering
from soscheck.lowering import Origin

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
X = [{"variable": 0}]
RECIPROCAL = [*X, {"power": "-1"}]
ROOT = [*X, {"power": "1/2"}]
FOURTH_ROOT = [*X, {"power": "1/4"}]


def load_fixture(name: str) -> dict:
    return json.loads((FIXTURES / "accept" / f"{name}.json").read_text())


def check_certificate(certificate: dict) -> soscheck.Accepted:
    return soscheck.check(json.dumps(certificate).encode())


def build_disjunction(*expressions: list) -> list[dict]:
    """The comparisons `expression > 0`."""
    return [{"left": nodes, "sign": ">", "right": [{"number": "0"}]} for nodes in expressions]


def lower_written(hypotheses: list, goal: dict, *terms: list) -> lowering.Lowered:
    certificate = load_fixture("proved-all")
    certificate["written"] = {
        "variables": ["x"],
        "hypotheses": hypotheses,
        "goal": goal,
        "terms": [{"name": "", "expression": nodes} for nodes in terms],
    }
    written = grammar.parse_certificate(certificate).written
    return lowering.lower_statement(written, limits.Budget(500, 1))


class Obligations(unittest.TestCase):
    def test_order_prefixes_and_refutability(self) -> None:
        lowered = lower_written(
            [build_disjunction(X), build_disjunction(X, RECIPROCAL)],
            {"prove-all": [build_disjunction(X, ROOT), build_disjunction(FOURTH_ROOT)]},
            [*X, {"power": "1/6"}],
        )
        actual = [
            (item.origin, item.is_refutable(), len(statement.variables), len(statement.hypotheses))
            for item in lowered.obligations
            for statement in [lowered.build_statement(item)]
        ]
        expected = [
            (Origin.HYPOTHESIS_ALTERNATIVE, False, 1, 1),
            (Origin.GOAL_ALTERNATIVE, False, 4, 5),
            (Origin.GOAL, True, 5, 7),
            (Origin.TERM, False, 6, 9),
            (Origin.LIST, True, 7, 12),
        ]
        self.assertEqual(actual, expected)

    def test_a_hypothesis_obligation_has_only_earlier_hypotheses(self) -> None:
        lowered = lower_written(
            [build_disjunction(ROOT), build_disjunction(X, RECIPROCAL), build_disjunction(X)],
            {"prove": []},
        )
        (obligation,) = lowered.obligations
        facts = lowered.main.hypotheses
        self.assertEqual(
            lowered.build_statement(obligation).hypotheses, [facts[0], facts[3], facts[4]]
        )

    def test_the_first_use_of_a_variable_determines_its_obligation(self) -> None:
        single, alternatives = build_disjunction(ROOT), build_disjunction(X, ROOT)
        for hypotheses, goal, expected in [
            ([single, alternatives], {"prove": alternatives}, []),
            ([alternatives, single], {"prove": single}, [Origin.HYPOTHESIS_ALTERNATIVE]),
            ([], {"prove-all": [alternatives, single]}, [Origin.GOAL_ALTERNATIVE, Origin.LIST]),
            ([], {"prove-all": [single, alternatives]}, [Origin.GOAL, Origin.LIST]),
            ([], {"maximize": ROOT}, [Origin.GOAL]),
        ]:
            with self.subTest(expected):
                obligations = lower_written(hypotheses, goal, ROOT).obligations
                self.assertEqual([obligation.origin for obligation in obligations], expected)

    def test_each_earlier_list_needs_a_lemma(self) -> None:
        certificate = load_fixture("proved-all")
        lists = certificate["written"]["goal"]["prove-all"]
        lists.insert(0, lists[0])
        check_certificate(certificate)
        lists.insert(1, [])
        with self.assertRaisesRegex(soscheck.Rejected, "rule L3: .* obligation 1"):
            check_certificate(certificate)

    def test_malformed_written_statements_break_rule_l1(self) -> None:
        for change in [
            {"goal": {"prove-all": []}},
            {"labels": []},
            {"terms": [{"name": "1t", "expression": X}]},
            {"terms": [{"name": "lower", "expression": X}]},
            {"terms": [{"name": "t", "expression": []}]},
            {"terms": [{"name": "t", "expression": [{"variable": 1}]}]},
        ]:
            certificate = load_fixture("proved-labels")
            certificate["written"].update(change)
            with self.subTest(change), self.assertRaisesRegex(soscheck.Rejected, "rule L1"):
                check_certificate(certificate)

    def test_optional_keys_may_be_null_and_labels_empty(self) -> None:
        for change in [{"labels": None, "terms": None}, {"labels": ["", "", ""]}]:
            certificate = load_fixture("proved-labels")
            certificate["written"].update(change)
            self.assertIn("assume      x >= 0", check_certificate(certificate).summary)


class WrittenLemmas(unittest.TestCase):
    def test_an_earlier_list_needs_an_earlier_lemma(self) -> None:
        certificate = load_fixture("proved-all")
        derivation = certificate["proof"]["proved"]
        derivation["lemmas"].append(
            {
                "name": "both",
                "statement": certificate["statement"]["polynomial"],
                "written": certificate["written"],
                "argument": derivation["argument"],
            }
        )
        check_certificate(certificate)
        derivation["lemmas"].reverse()
        self.assertRaisesRegex(soscheck.Rejected, "rule L4", check_certificate, certificate)

    def test_rule_l4_applies_to_a_feasibility_proof(self) -> None:
        certificate = load_fixture("feasible-polynomial")
        lemma = certificate["proof"]["feasible"]["lemmas"][0]
        lemma["written"] = load_fixture("proved-labels")["written"]
        self.assertRaisesRegex(soscheck.Rejected, "rule L4", check_certificate, certificate)


class Verdicts(unittest.TestCase):
    def test_summary_lines(self) -> None:
        for name, expected in [
            ("proved-all", "goal        x > 0 and (x < 0 or x > -1)"),
            ("refuted-earlier-list", "goal        x > 0 and x > -1"),
            ("refuted-earlier-list", "result      the hypotheses hold and the goal fails at x = 0"),
            ("proved-labels", "assume      x >= 0  [lower]"),
            ("proved-labels", "assume      x <= 1"),
        ]:
            with self.subTest(expected):
                self.assertIn(expected, check_certificate(load_fixture(name)).summary)

    def test_degree_includes_the_first_lemma_for_an_earlier_list(self) -> None:
        certificate = load_fixture("proved-all")
        derivation = certificate["proof"]["proved"]
        (linear,) = derivation["lemmas"]
        # The final argument and `linear` have degree 1. Multiplying the identity
        # 1 + (x - 1) + (-x) = 0 of `linear` by 1 + x² gives a proof of degree 3.
        cubic = {**copy.deepcopy(linear), "name": "cubic"}
        products = cubic["argument"]["conclusion"]["products"]
        x_squared = {**products[0]["gram"], "basis": [[[["1", [0]]], "1"]]}
        products += [{"facts": facts, "gram": x_squared} for facts in ([], [0], [1])]
        unrelated = {**cubic, "statement": {**cubic["statement"], "variables": ["y"]}}
        for description, lemmas, expected_degree in [
            ("only lemma", [cubic], 3),
            ("first of two", [cubic, linear], 3),
            ("second of two", [linear, cubic], 1),
            ("different statement", [unrelated, linear], 1),
        ]:
            derivation["lemmas"] = lemmas
            with self.subTest(description):
                result = check_certificate(certificate).summary[-1]
                self.assertRegex(result, f"by a proof of degree {expected_degree}$")

    def test_a_single_comparison_in_prove_all_can_be_shown_undefined(self) -> None:
        certificate = load_fixture("refuted-obligation")
        written = certificate["written"]
        written["goal"] = {"prove-all": [build_disjunction(X), written["goal"]["prove"]]}
        self.assertIn("the goal is undefined at x = 0", check_certificate(certificate).summary[-1])


if __name__ == "__main__":
    unittest.main()
