"""Tests of scripts/oracle.py, which judges claims without either checker."""

from __future__ import annotations

import importlib
import importlib.util
import json
import sys
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]


def load_fixture(name: str) -> dict:
    return json.loads((ROOT / "fixtures" / f"{name}.json").read_text())


@unittest.skipUnless(importlib.util.find_spec("scs"), "SCS is not installed")
class Oracle(unittest.TestCase):
    def setUp(self) -> None:
        # Some fixtures have longer integers than Python converts by default.
        if sys.version_info >= (3, 11):
            self.addCleanup(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
            sys.set_int_max_str_digits(0)

    def check_claim(self, certificate: dict) -> bool | None:
        with mock.patch.object(sys, "path", [str(ROOT / "scripts"), *sys.path]):
            oracle = importlib.import_module("oracle")
        return oracle.check_claim(json.dumps(certificate).encode())

    def test_confirms_accepted_claims(self) -> None:
        for pattern in [
            "attained*",
            "minimum*",
            "sdp-*",
            "feasible-*",
            "program-*",
            "proved-all*",
            "proved-*-alternative*",
            "refuted-earlier-list*",
            "refuted-in-coupled-box*",
        ]:
            paths = sorted((ROOT / "fixtures" / "accept").glob(pattern))
            self.assertTrue(paths, f"no fixture matches {pattern}")
            for path in paths:
                with self.subTest(path.name):
                    self.assertIs(self.check_claim(json.loads(path.read_text())), True)

    def test_flags_forged_claims(self) -> None:
        for name in [
            "L2-forged-maximize-not-negated",
            "L2-forged-term-obligation-refuted",
            "L2-goal-alternative-obligation-refuted",
            "L3-forged-list-left-out",
            "L3-quotient-in-a-disjunction",
            "R5-forged-lower-face",
            "R5-forged-singular-inverse",
            "R1-forged-attained",
            "R1-forged-attained-undefined",
            "M1-forged-indefinite",
            "M2-forged-value",
            "M4-forged-singular-gram",
            "M6-forged-value",
            "M7-forged-dual-zero",
            "M7-forged-primal-zero",
            "S2-forged-sdp-swapped-claim",
            "Q1-forged-goal-polynomial",
            "Q1-forged-goal-relation",
            "Q1-forged-hypothesis-relation",
            "D1-forged-program",
            "G1-forged-program",
            "Q3-forged-no-constraints",
            "Q3-forged-zero",
        ]:
            with self.subTest(name):
                self.assertIs(self.check_claim(load_fixture(f"reject/{name}")), False)

    def test_flags_an_attained_box_without_a_feasible_point(self) -> None:
        certificate = load_fixture("accept/attained-in-box")
        certificate["proof"]["attained"]["box"]["ends"] = [["0", "1"]]
        self.assertIs(self.check_claim(certificate), False)

    def test_flags_a_value_that_the_written_objective_does_not_attain(self) -> None:
        certificate = load_fixture("accept/attained-quotient")
        goal = certificate["written"]["goal"]
        goal["minimize"] = goal.pop("maximize")
        self.assertIs(self.check_claim(certificate), False)

    def test_does_not_flag_a_true_bound_with_badly_scaled_data(self) -> None:
        # diag(x / 10^30 - 1, x) is positive semidefinite for x >= 10^30.
        certificate = load_fixture("accept/sdp-bounds")
        certificate["statement"]["sdp"].update(
            objective=["0"], matrices=[[[0, 0, "1"]], [[0, 0, f"1/{10**30}"], [1, 1, "1"]]]
        )
        certificate["proof"]["sdp-bounds"]["lower"] = None
        self.assertIsNot(self.check_claim(certificate), False)

    def test_no_proof_depends_on_the_form(self) -> None:
        # x >= 0 and y >= 0 prove x*y >= 0 at degree 2 only through their product.
        x, y, product = (
            {"polynomial": [[["1", monomial]], "1"], "relation": ">="}
            for monomial in ([0], [1], [0, 1])
        )
        certificate = load_fixture("accept/program-no-proof")
        certificate["statement"]["program"] = {
            "variables": ["x", "y"],
            "unknowns": [],
            "constraints": [{"hypotheses": [x, y], "goal": product}],
        }
        for form, expected in [("plain", True), ("putinar", True), ("products", False)]:
            with self.subTest(form):
                certificate["proof"] = {"program-no-proof": [{"form": form, "degree": 2}]}
                self.assertIs(self.check_claim(certificate), expected)
