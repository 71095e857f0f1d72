"""Tests of the proof kind `attained` and the written goal `maximize` in the Python checker."""

from __future__ import annotations

import unittest
from fractions import Fraction

import soscheck
from soscheck import summary
from test_soscheck_written import check_certificate, load_fixture


class AttainedAndMaximize(unittest.TestCase):
    def assert_rejected(self, certificate: dict, rule: str) -> None:
        with self.assertRaises(soscheck.Rejected) as caught:
            check_certificate(certificate)
        self.assertEqual(caught.exception.rule, rule)

    def test_reported_bounds(self) -> None:
        for name, expected in [
            ("attained", "infimum ≤ 1"),
            ("attained-in-box", "infimum ≤ 3/2"),
            ("attained-quotient", "1/2 ≤ supremum"),
            ("minimum-maximize", "-2/3 ≤ supremum ≤ -2/3"),
        ]:
            with self.subTest(name):
                lines = check_certificate(load_fixture(name)).summary
                self.assertEqual(lines[-1], f"result      {expected}")

    def test_maximize_negates_and_swaps_bounds(self) -> None:
        certificate = load_fixture("minimum-maximize")
        for point, expected in [(["1", "0"], "-1 ≤ supremum ≤ -2/3"), (None, "supremum ≤ -2/3")]:
            certificate["proof"]["minimum"]["point"] = point
            lines = check_certificate(certificate).summary
            self.assertEqual(lines[-1], f"result      {expected}")

    def test_negated_bounds_are_rounded_outward(self) -> None:
        value = Fraction(4, 3) + Fraction(1, 10**30)
        lower, _, upper = summary.format_optimum_bounds("maximize", value, value).split(" ≤ ")
        self.assertTrue(Fraction(lower) < -value < Fraction(upper))

    def test_attained_does_not_claim_that_the_objective_is_defined_everywhere(self) -> None:
        self.assertEqual(
            check_certificate(load_fixture("attained-quotient")).summary[1:3],
            [
                "maximize    1/x",
                "defined     the objective is shown to be defined only at the proof's point",
            ],
        )

    def test_attained_needs_the_defining_facts(self) -> None:
        certificate = load_fixture("attained-quotient")
        certificate["statement"]["polynomial"]["hypotheses"] = []
        self.assert_rejected(certificate, "L2")

    def test_invalid_attained_proofs(self) -> None:
        for proof, rule in [
            ({"point": None, "box": None}, "S3"),
            ({"point": []}, "S3"),
            ({"point": ["1"]}, "R1"),
            ({"box": {"ends": [["2", "3"]], "solved": [[0, 0]]}}, "R3"),
            ({"box": {"ends": [["-2", "-1"]], "solved": [[0, 0]]}}, "R4"),
            ({"point": ["1"], "lower": "0"}, "F1"),
        ]:
            with self.subTest(proof):
                certificate = {**load_fixture("attained-in-box"), "proof": {"attained": proof}}
                self.assert_rejected(certificate, rule)

    def test_attained_needs_a_polynomial_statement(self) -> None:
        for name in ["bounds-gram", "sdp-bounds", "feasible-polynomial"]:
            with self.subTest(name):
                statement = load_fixture(name)["statement"]
                self.assert_rejected({**load_fixture("attained"), "statement": statement}, "S2")
