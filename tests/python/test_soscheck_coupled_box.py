"""Tests of rule R5 in the Python checker: a box with an `inverse`."""

from __future__ import annotations

import json
import unittest
from fractions import Fraction
from pathlib import Path

import soscheck
from soscheck import box, limits, model
from soscheck.polynomial import Polynomial

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


def load_fixture(name: str) -> dict:
    return json.loads((FIXTURES / f"{name}.json").read_text())


def check_certificate(certificate: dict) -> soscheck.Accepted:
    return soscheck.check(json.dumps(certificate).encode())


def check_modified_box(**changes: object) -> soscheck.Accepted:
    certificate = load_fixture("accept/refuted-in-coupled-box")
    certificate["proof"]["refuted-in-box"].update(changes)
    return check_certificate(certificate)


def check_equation(terms: dict, *ends: tuple) -> None:
    """Check a box that solves the equation with these `terms` for variable 0, with C = [[1]]."""
    intervals = [(Fraction(low), Fraction(high)) for low, high in ends]
    box.check_box(
        model.Box(intervals, [(0, 0)], [[Fraction(1)]]),
        [model.Fact(Polynomial(terms), "=")],
        len(ends),
        limits.Budget(500, 1),
    )


class CoupledBoxes(unittest.TestCase):
    def test_the_upper_bound_is_the_upper_end_of_the_range(self) -> None:
        summary = check_certificate(load_fixture("accept/minimum-in-coupled-box")).summary
        self.assertEqual(summary[-1], "result      1 ≤ infimum ≤ 41/25")

    def test_a_null_inverse_selects_rule_r3(self) -> None:
        with self.assertRaisesRegex(soscheck.Rejected, "rule R3: .* later pair"):
            check_modified_box(inverse=None)

    def test_an_empty_inverse_needs_an_empty_list_of_pairs(self) -> None:
        self.assertRaisesRegex(soscheck.Rejected, "rule S3", check_modified_box, inverse=[])
        point_box = model.Box([(Fraction(1), Fraction(1))], [], [])
        box.check_box(point_box, [model.Fact(Polynomial({(0,): 1}), ">")], 1, limits.Budget(500, 1))

    def test_rows_and_columns_follow_the_order_of_the_pairs(self) -> None:
        check_modified_box(solved=[[0, 1], [1, 0]], inverse=[["-7/50", "18/25"], ["9/25", "-7/25"]])
        check_modified_box(solved=[[1, 0], [0, 1]], inverse=[["-7/25", "9/25"], ["18/25", "-7/50"]])
        with self.assertRaisesRegex(soscheck.Rejected, "rule R5"):
            check_modified_box(solved=[[0, 1], [1, 0]])

    def test_each_face_is_checked(self) -> None:
        for name, expected in [
            ("lower-face", "component 0 .* lower face"),
            ("upper-face", "component 0 .* upper face"),
            ("second-pair", "component 1 .* lower face"),
        ]:
            with self.subTest(name), self.assertRaisesRegex(soscheck.Rejected, expected):
                check_certificate(load_fixture(f"reject/R5-forged-{name}"))

    def test_a_zero_on_a_face_is_rejected(self) -> None:
        check_equation({(0,): 1}, (-1, 1))
        for ends in [(0, 1), (-1, 0), (0, 0)]:
            with self.subTest(ends), self.assertRaisesRegex(soscheck.Rejected, "rule R5"):
                check_equation({(0,): 1}, ends)

    def test_an_unsolved_variable_is_fixed(self) -> None:
        terms = {(0, 1): 1, (): -3}
        check_equation(terms, (1, 2), (2, 2))
        self.assertRaisesRegex(soscheck.Rejected, "rule R5", check_equation, terms, (1, 2), (4, 4))
        self.assertRaisesRegex(soscheck.Rejected, "rule R3", check_equation, terms, (1, 2), (2, 3))

    def test_long_ends_in_a_high_power_are_declined(self) -> None:
        with self.assertRaises(soscheck.Declined):
            check_equation({(0,) * 1000: 1}, (Fraction(1, 3**5000), 1))


if __name__ == "__main__":
    unittest.main()
