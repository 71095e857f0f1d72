"""Tests of the Python checker's random probes, cores and folded axes."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import unittest
from fractions import Fraction
from itertools import product
from math import prod
from unittest import mock

import soscheck
from soscheck import (
    accelerator,
    document,
    dual,
    elimination,
    factors,
    folding,
    grammar,
    probes,
    routes,
    tensor,
)
from soscheck.enclosure import BITS, UNIT
from soscheck.kernel_residual import bound_kernel_residual
from soscheck.lanes import PlainLanes
from soscheck.linear_map import LinearMap, Operator, make_congruence
from soscheck.model import Probes
from soscheck.slack_operator import build_slack_operator
from soscheck.sparse import Sparse
from soscheck.sparse_rows import compute_max_row_sum
from test_soscheck import FIXTURES, ROOT, list_certificates, make_budget, needs_numpy, use_backend

BACKENDS = sorted({False, accelerator.is_numpy_installed()})


def read_fixture(name: str) -> bytes:
    return (FIXTURES / "accept" / f"{name}.json").read_bytes()


def load_recovery(name: str):
    certificate = grammar.parse_certificate(document.load_json(read_fixture(name), 1)[0])
    problem = tensor.build_problem(certificate.statement)
    proof = certificate.proof
    return (
        problem,
        dual.build_dual_solution(proof.dual, problem, make_budget()),
        factors.compute_factors(proof.terms, make_budget()),
    )


def build_rank_one_update(side: int, min_eigenvalue: Fraction) -> Operator:
    """I − c·11ᵀ, whose eigenvalues are 1 and `min_eigenvalue`."""
    ones = Sparse([[(i, UNIT) for i in range(side)]], side, 0)
    return Operator(side, Fraction(1), [((min_eigenvalue - 1) / side, make_congruence(ones))])


class RandomProbes(unittest.TestCase):
    parameters = Probes(Fraction(1, 100), Fraction(11, 10), 60)

    def test_only_a_definite_operator_passes(self) -> None:
        for numpy, side, min_eigenvalue in product(
            BACKENDS, (1, 70), ("1/50", "0", "-1/1000000", "-1000", "-1e30")
        ):
            with (
                self.subTest(numpy=numpy, side=side, min_eigenvalue=min_eigenvalue),
                use_backend(numpy=numpy),
            ):
                operator = build_rank_one_update(side, Fraction(min_eigenvalue))
                self.assertEqual(
                    probes.is_operator_definite(operator, self.parameters),
                    Fraction(min_eigenvalue) > 0,
                )

    def test_fewer_steps_take_more_probes_until_there_is_no_test(self) -> None:
        operator = build_rank_one_update(70, Fraction(1, 50))
        plans = [
            probes.plan_test(operator, self.parameters._replace(steps=steps))
            for steps in (4096, 60, 40, 20)
        ]
        self.assertIsNone(plans.pop())
        self.assertTrue(plans[0].probe_count < plans[1].probe_count < plans[2].probe_count)
        for plan in plans:
            self.assertLessEqual(plan.probability**plan.probe_count, Fraction(1, 2**128))

    def test_extreme_parameters_fail(self) -> None:
        huge = Fraction(10**9000)
        for low, high in [
            (1 / huge, 1),
            (1 / huge, 2 / huge),
            (1, huge),
            (huge, huge + 1),
            (1, 1 + 1 / huge),
        ]:
            parameters = Probes(Fraction(low), Fraction(high), 50)
            self.assertFalse(
                probes.is_operator_definite(build_rank_one_update(5, Fraction(0)), parameters)
            )

    def test_every_probe_comes_from_the_operating_system(self) -> None:
        operator = build_rank_one_update(9, Fraction(1, 50))
        with mock.patch.object(os, "urandom", wraps=os.urandom) as source:
            probes.is_operator_definite(operator, self.parameters)
        self.assertEqual(
            source.call_args_list,
            [mock.call(72)] * probes.plan_test(operator, self.parameters).probe_count,
        )
        self.assertEqual(set(probes._draw_probe(2000, 2)), set(range(-4, 4)))

    def test_chebyshev_values(self) -> None:
        self.assertEqual(
            [2 * probes._bound_chebyshev_below(Fraction(3, 2), d) for d in range(1, 6)],
            [3, 7, 18, 47, 123],
        )

    def test_products_are_exact_up_to_the_edge_of_their_range(self) -> None:
        generator = random.Random(0)
        backends = [PlainLanes()]
        if accelerator.is_numpy_installed():
            from soscheck.int64_lanes import Int64Lanes

            backends.append(Int64Lanes())
        for value_bits, entry_bits, extra_bits in product(
            (1, 20, 40, 57), (1, 17, 35, 56), (0, 9, 70)
        ):
            max_value = (1 << value_bits) - 1
            max_entry = (1 << entry_bits) - 1
            rows = [
                ([0, 1, 1], [max_value] * 3),
                ([], []),
                ([2, 0], [generator.randint(-max_value, max_value), -max_value]),
            ]
            row_sum = compute_max_row_sum(rows)
            bits = max(0, entry_bits + row_sum.bit_length() - 56) + extra_bits
            vectors = [
                [max_entry] * 3,
                [-max_entry] * 3,
                [generator.randint(-max_entry, max_entry) for _ in range(3)],
            ]
            expected = [
                [sum(x[j] * row[i] for i, j in enumerate(columns)) >> bits for columns, row in rows]
                for x in vectors
            ]
            for lanes in backends:
                multiply_block = lanes.make_multiplier(
                    LinearMap(rows, bits, row_sum, Fraction(0), Fraction(0))
                )
                self.assertEqual(
                    lanes.to_vectors(multiply_block(lanes.to_block(vectors), entry_bits)), expected
                )

    def test_the_operator_is_the_matrix_of_the_direct_route(self) -> None:
        problem, solution, terms = load_recovery("exact-probes")
        solution = solution._replace(source=solution.source._replace(theta=Fraction(2, 3)))
        self.assertTrue(solution.repairs)
        gamma = Fraction(1, 7)
        side = problem.pairs()
        matrix = routes._build_direct_matrix(
            solution, problem, terms, gamma, make_budget()
        ).to_full_matrix()
        basis = [[(i == j) << 36 for j in range(side)] for i in range(side)]
        for numpy in BACKENDS:
            with use_backend(numpy=numpy):
                operator = build_slack_operator(
                    solution, problem, routes._build_q_columns(terms, problem, make_budget()), gamma
                )
            # With g = 1 and L = 3, M is 2I − A.
            plan = probes.plan_test(operator, Probes(Fraction(1), Fraction(3), 50))
            columns = probes.iterate_chebyshev(PlainLanes(), plan.products, basis, 1)
            for i, j in product(range(side), repeat=2):
                self.assertLess(
                    abs(2 * basis[i][j] - columns[i][j] - (matrix.rows[i][j] >> BITS - 36)), 1 << 12
                )

    @needs_numpy
    def test_the_kernel_residual_is_insensitive_to_the_precision(self) -> None:
        _, solution, terms = load_recovery("exact-probes-theta")
        with mock.patch("soscheck.kernel_residual.get_working_bits", return_value=BITS):
            precise_residual = bound_kernel_residual(solution, terms, make_budget())
        with use_backend(numpy=True):
            self.assertTrue(
                0
                < bound_kernel_residual(solution, terms, make_budget()) - precise_residual
                < Fraction(1, 10**10)
            )


class Cores(unittest.TestCase):
    def test_elimination_is_sharp(self) -> None:
        # Each group of two columns is coupled to a core of two. The least eigenvalue of [1 1; 1
        # 2]/4 is 0.09549150...
        half = UNIT // 2
        group_values = [[half, 0], [0, half]]
        for numpy, (margin, expected) in product(
            BACKENDS, [("0.095491", True), ("0.095492", False), ("9", False)]
        ):
            borders = [[(group_values[i], [(2 * k + i, half)]) for i in range(2)] for k in range(3)]
            core = Sparse([[(i, half)] for i in range(6)] * 2, 6, 0)
            with use_backend(numpy=numpy):
                self.assertEqual(
                    elimination.is_bordered_definite(
                        core, borders, Fraction(margin), make_budget()
                    ),
                    expected,
                )

    def test_elimination_agrees_with_the_full_matrix(self) -> None:
        generator = random.Random(1)
        outcomes = set()
        for name, _ in product(("exact-core", "exact-matrix-core"), range(12)):
            value = json.loads(read_fixture(name))
            proof = value["proof"]["exact"]
            core_fraction = generator.choice((0, 0.6, 0.9, 1))
            sides = map(len, proof["terms"][0]["vectors"])
            proof["jacobian_route"] = {
                "core": [[i for i in range(n) if generator.random() < core_fraction] for n in sides]
            }
            verdicts = set()
            for all_large in (False, True):
                with use_backend(numpy=False, all_large=all_large):
                    try:
                        verdicts.add(soscheck.check(json.dumps(value).encode()).claim)
                    except soscheck.Rejected as rejection:
                        verdicts.add(rejection.rule)
            self.assertEqual(len(verdicts), 1)
            outcomes |= verdicts
        self.assertEqual(outcomes, {"exact", "E3"})


class Folding(unittest.TestCase):
    def test_outer_products(self) -> None:
        parts = [[0, 2], [3, 0, -1], [0, 5, 7]]
        vector = [prod(entries) for entries in product(*parts)]
        self.assertTrue(folding.is_outer_product(vector, [2, 3, 3]))
        for index in range(len(vector)):
            changed = [x + (i == index) for i, x in enumerate(vector)]
            self.assertFalse(folding.is_outer_product(changed, [2, 3, 3]))


class Verdicts(unittest.TestCase):
    def summary(self, data: bytes) -> str:
        return "\n".join(soscheck.check(data).summary)

    def test_probes_are_reported_and_can_be_declined(self) -> None:
        for path in list_certificates("accept"):
            data = path.read_bytes()
            with self.subTest(path.name):
                accepted = soscheck.check(data)
                self.assertEqual(accepted.deterministic, "2^-128" not in "".join(accepted.summary))
                if accepted.deterministic:
                    with mock.patch.object(os, "urandom", side_effect=AssertionError):
                        self.assertEqual(soscheck.check(data, deterministic=True), accepted)
                else:
                    self.assertRaises(soscheck.Declined, soscheck.check, data, deterministic=True)

    def test_probes_that_are_never_drawn_do_not_count(self) -> None:
        data = read_fixture("exact-zero").replace(
            b'"direct":{}', b'"probes":{"low":"0","high":"0","steps":0}'
        )
        self.assertIn(b"probes", data)
        self.assertTrue(soscheck.check(data, deterministic=True).deterministic)

    def test_the_flag_exits_with_3(self) -> None:
        command = [
            sys.executable,
            "-m",
            "soscheck",
            "--deterministic",
            str(FIXTURES / "accept" / "exact-probes.json"),
        ]
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "certificates")}
        self.assertEqual(
            subprocess.run(command, capture_output=True, env=environment, timeout=60).returncode, 3
        )

    def test_empty_slices_and_axes_are_named(self) -> None:
        self.assertIn(
            "2 of 9 slices along axis 0 (3-4, counting from 0)",
            self.summary(read_fixture("exact-empty-slices")),
        )
        self.assertIn("least 4-way nuclear norm", self.summary(read_fixture("exact-order-4")))

    def test_greek_letters_that_look_latin_are_escaped(self) -> None:
        goal = {"prove": {"polynomial": [[["-1", [1]]], "1"], "relation": ">="}}
        statement = {"variables": ["A", "\u0391", "α\u03bf"], "hypotheses": [], "goal": goal}
        proof = {"refuted": ["1", "1", "1"]}
        value = {
            "format": "soscert/1",
            "claim": "refuted",
            "statement": {"polynomial": statement},
            "proof": proof,
        }
        text = self.summary(json.dumps(value).encode())
        self.assertIn(r"A, \u{391}, α\u{3bf}", text)
        self.assertNotIn("\u0391", text)


if __name__ == "__main__":
    unittest.main()
