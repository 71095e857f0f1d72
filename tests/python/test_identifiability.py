"""Tests of section 5.7 in the Python checker.

Run: PYTHONPATH=certificates python3 -m unittest discover tests/python -p test_identifiability.py
"""

from __future__ import annotations

import json
import random
import unittest
from fractions import Fraction
from itertools import product
from math import prod
from pathlib import Path

import soscheck
from soscheck import inverse_norm, limits, magnitude

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"

FACTORS = [[[1, 0], [0, 1], [1, 1]], [[1, 0], [0, 1], [1, -2]], [[1, 1]]]
IDENTITY = {"denominator": "1", "rows": [["1", "0"], ["0", "1"]]}


def build_certificate(factors, weights, hidden, noise, passes):
    """An identifiability beside the trivial proof that the optimum is at least 0."""
    shape = list(map(len, factors))
    entries = []
    for position in product(*map(range, shape)):
        if position not in hidden:
            vectors = [factors[axis][index] for axis, index in enumerate(position)]
            entries.append([position, str(sum(map(prod, zip(weights, *vectors))))])
    dual = {
        "tensor": {"bits": 0, "values": [0] * len(entries)},
        "theta": "0",
        "squares": [],
        "repairs": [],
        "route": {"row-sums": {}},
    }
    return {
        "format": "soscert/1",
        "claim": "bounds",
        "statement": {
            "tensor": {"shape": shape, "roles": [0, 1, 2], "degree": 4, "entries": entries}
        },
        "proof": {"bounds": {"lower": {"value": "0", "witness": {"dual": dual}}}},
        "identifiability": {
            "noise": str(noise),
            "weights": list(map(str, weights)),
            "factors": [[list(map(str, vector)) for vector in axis] for axis in factors],
            "passes": passes,
        },
    }


def build_pass(rounds, axes=(0,), seed=(0, 1), bases=(IDENTITY, IDENTITY)):
    return {"axes": axes, "bases": bases, "seed": seed, "rounds": rounds}


def build_rounds(column_level, row_level):
    return [[[j, column_level, [0, 1]] for j in range(3)], [[2, row_level, [0, 1]]]]


def build_matrix_certificate(passes, noise=0):
    """A 3×3×1 tensor of rank 2, in which only the position (2, 2, 0) is hidden."""
    return build_certificate(FACTORS, [1, 1], {(2, 2, 0)}, noise, passes)


def check_certificate(certificate):
    return soscheck.check(json.dumps(certificate).encode()).summary[-1]


class Identifiability(unittest.TestCase):
    def assert_rejected(self, certificate, rule, expected_text):
        with self.assertRaises(soscheck.Rejected) as caught:
            check_certificate(certificate)
        self.assertEqual(caught.exception.rule, rule)
        self.assertIn(expected_text, caught.exception.reason)

    def test_zero_noise_gives_zero_error(self):
        self.assertEqual(
            check_certificate(build_matrix_certificate([build_pass(build_rounds(None, None))])),
            "identified  at rank ≤ 2 and noise 0, "
            "1 of 1 hidden positions have a finite error, at most 0",
        )

    def test_no_pass_proves_no_position(self):
        line = check_certificate(build_matrix_certificate([]))
        self.assertTrue(line.endswith("0 of 1 hidden positions have a finite error"), line)

    def test_error_matches_the_formula_at_every_scale(self):
        for exponent in (-1000, 0, 1000):
            with self.subTest(exponent=exponent):
                scale = Fraction(2) ** exponent
                rounds = build_rounds(32 * (exponent - 14), 32 * (exponent - 12))
                certificate = build_certificate(
                    FACTORS, [scale, scale], {(2, 2, 0)}, scale / 1024, [build_pass(rounds)]
                )
                actual = Fraction(check_certificate(certificate).split()[-1]) / scale
                expected = 5**0.5 / 2**7 + 2**0.5 / 2**9 + 2**0.5 / 2**16
                self.assertAlmostEqual(float(actual), expected, places=11)

    def test_later_pass_uses_the_errors_of_an_earlier_pass(self):
        transposed = build_pass([[[2, None, [0, 2]]]], axes=[1, 2], seed=[0, 2])
        check_certificate(
            build_matrix_certificate([build_pass(build_rounds(None, None)), transposed])
        )
        self.assert_rejected(build_matrix_certificate([transposed]), "U2", "finite error at row 2")

    def test_u1_rejects_a_misfit_above_the_noise(self):
        certificate = build_matrix_certificate([], Fraction(1, 8))
        first_entry = certificate["statement"]["tensor"]["entries"][0]
        first_entry[1] = "9/8"
        check_certificate(certificate)
        first_entry[1] = "8/7"
        self.assert_rejected(certificate, "U1", "[0, 0, 0]: expected |X − y| ≤ ε = 1/8, found 1/7")

    def test_u2_rejects_a_support_without_a_radius(self):
        certificate = build_matrix_certificate([build_pass([[[0, None, [0, 2]]]])])
        self.assert_rejected(certificate, "U2", "round 0, column 0: expected a radius for row 2")

    def test_u3_rejects_a_singular_support(self):
        singular = {"denominator": "3", "rows": [["1", "5"], ["7", "35"]]}
        passes = [build_pass(build_rounds(None, None), bases=[singular, IDENTITY])]
        self.assert_rejected(build_matrix_certificate(passes), "U3", "expected an invertible B")

    def test_u3_rejects_large_radii(self):
        certificate = build_matrix_certificate([build_pass(build_rounds(-160, 0))])
        self.assert_rejected(certificate, "U3", "row 2: expected λ·N(ρ) < 1, found the bound 2")

    def test_u4_is_decided_within_a_relative_margin_of_1e_9(self):
        # M = [1, −1; −1, 2], so N(ε, ε) = √5·ε, and √5 = 2.2360679774…. The radius is 1.
        passes = [build_pass([[[0, -160, [0, 2]]]], seed=[0, 2])]
        check_certificate(build_matrix_certificate(passes, 1 / Fraction("2.236067978")))
        certificate = build_matrix_certificate(passes, 1 / Fraction("2.236067977"))
        self.assert_rejected(certificate, "U4", "≤ κ = 1, found the bound 1.0000000002")

    def test_u4_rejects_a_null_level_with_positive_noise(self):
        passes = [build_pass(build_rounds(None, None))]
        self.assert_rejected(build_matrix_certificate(passes, Fraction(1, 10**300)), "U4", "κ = 0")

    def test_s3_rejects_values_out_of_range(self):
        for invalid_pass, expected_text in [
            (build_pass([], axes=[0, 1, 2]), "expected from 1 to 2 axes, found 3"),
            (build_pass([], seed=[1, 1]), "found 1 after 1"),
            (build_pass([], bases=[IDENTITY, {**IDENTITY, "denominator": "0"}]), "basis Q"),
            (build_pass([[[3, None, [0, 1]]]]), "expected numbers below 3, found 3"),
            (build_pass([[[0, 1 << 20, [0, 1]]]]), "found 1048576"),
            (build_pass([[[0, None, [0]]]]), "expected length 2, found 1"),
        ]:
            with self.subTest(expected_text):
                self.assert_rejected(build_matrix_certificate([invalid_pass]), "S3", expected_text)
        self.assert_rejected(build_matrix_certificate([], -1), "S3", "noise")

    def test_f1_rejects_an_update_without_a_level(self):
        certificate = build_matrix_certificate([build_pass([[[0, [0, 1]]]])])
        self.assert_rejected(certificate, "F1", "an array of 3 elements")

    def test_s2_rejects_a_polynomial_statement(self):
        certificate = json.loads((FIXTURES / "accept" / "proved.json").read_bytes())
        certificate["identifiability"] = build_matrix_certificate([])["identifiability"]
        self.assert_rejected(certificate, "S2", "expected a tensor statement")

    def test_main_proof_is_checked_first(self):
        certificate = build_matrix_certificate([], -1)
        certificate["proof"]["bounds"]["lower"]["value"] = "1"
        self.assert_rejected(certificate, "B2", "")

    def test_too_many_positions_are_declined(self):
        certificate = build_certificate([[[1]]] * 3, [1], set(), 0, [])
        certificate["statement"]["tensor"]["shape"] = [300] * 3
        certificate["identifiability"]["factors"] = [[["1"]] * 300] * 3
        with self.assertRaisesRegex(soscheck.Declined, "a tensor with an identifiability"):
            check_certificate(certificate)


class Rounding(unittest.TestCase):
    def assert_tight_bound(self, actual, expected, power=1):
        bound = magnitude.convert_to_fraction(actual) ** power
        self.assertTrue(expected <= bound <= expected * (1 + Fraction(1, 2**40)))

    def test_magnitudes_round_up(self):
        generator = random.Random(1)
        for _ in range(500):
            numerator, denominator = (
                generator.getrandbits(generator.choice([1, 60, 70, 1000])) for _ in range(2)
            )
            left = magnitude.divide_up(numerator, denominator + 1)
            right = magnitude.round_up(2 ** generator.randrange(70) - 1, -30)
            x, y = map(magnitude.convert_to_fraction, (left, right))
            self.assert_tight_bound(left, Fraction(numerator, denominator + 1))
            self.assert_tight_bound(magnitude.add_up(left, right), x + y)
            self.assert_tight_bound(magnitude.multiply_up(left, right), x * y)
            self.assert_tight_bound(magnitude.bound_square_root(left), x, 2)
            self.assertEqual(left < right, x < y)

    def test_inverse_norm_bounds_the_exact_value(self):
        generator = random.Random(2)
        for _ in range(200):
            a, b, c, d = (generator.randrange(-(2**300), 2**300) for _ in range(4))
            denominator = generator.getrandbits(generator.choice([10, 300, 600])) + 1
            s, t = (generator.randrange(100) for _ in range(2))
            vectors = [inverse_norm.round_vector(row, denominator) for row in ([a, b], [c, d])]
            norm = inverse_norm.build_inverse_norm(vectors, limits.Budget(0, 1))
            form = (c * c + d * d) * s * s + 2 * abs(a * c + b * d) * s * t
            form += (a * a + b * b) * t * t
            self.assert_tight_bound(
                norm.bound_above([magnitude.round_up(s), magnitude.round_up(t)]),
                form * Fraction(denominator, a * d - b * c) ** 2,
                2,
            )
