"""Tests of the Python checker on semidefinite programs (section 10).

Run: PYTHONPATH=certificates python3 -m unittest discover tests/python
"""

from __future__ import annotations

import json
import unittest
from pathlib import Path
from typing import Any

import soscheck

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"

Record = dict[str, Any]


def make_statement(
    side: int, objective: list[int], *matrices: list[tuple[int, int, int]]
) -> Record:
    entries = [[[i, j, str(x)] for i, j, x in matrix] for matrix in matrices]
    return {"sdp": {"side": side, "objective": list(map(str, objective)), "matrices": entries}}


def make_certificate(claim: str, statement: Record, proof: Record) -> Record:
    return {"format": "soscert/1", "claim": claim, "statement": statement, "proof": proof}


def make_bounds(statement: Record, **parts: Record) -> Record:
    return make_certificate("bounds", statement, {"sdp-bounds": parts})


def make_infeasibility(claim: str, statement: Record, part: Record) -> Record:
    return make_certificate(claim, statement, {claim: part})


def make_lower(value: str, factor: list[list[int]], **fields: Any) -> Record:
    rows = [list(map(str, row)) for row in factor]
    defaults = {"denominator": "1", "shift": "0", "dependent": [], "margin": "1/2"}
    return {"value": value, "factor": rows, **defaults, **fields}


def make_upper(value: str, point: list[int], denominator: int = 1) -> Record:
    return {"value": value, "denominator": str(denominator), "point": list(map(str, point))}


def add_kernel(upper: Record, *items: tuple[int, list[tuple[int, int]]]) -> Record:
    kernel = [[pivot, [[row, str(x)] for row, x in vector]] for pivot, vector in items]
    return {**upper, "kernel": kernel}


def check_certificate(certificate: Record) -> soscheck.Accepted:
    return soscheck.check(json.dumps(certificate).encode())


UNIT = [(0, 0, 1)]
IDENTITY = [(0, 0, 1), (1, 1, 1)]
OFF_DIAGONAL = [(1, 0, -1)]

# Minimise x subject to [[x, 1], [1, x]] ⪰ 0. Both optima are 1.
BASIC = make_statement(2, [1], OFF_DIAGONAL, IDENTITY)
LOWER = make_lower("24/25", [[7], [-7]], denominator="10", shift="1/100")
UPPER = make_upper("101/100", [101], 100)
# Minimise x subject to x ≥ 1.
SCALAR = make_statement(1, [1], UNIT, UNIT)
# The equations Y = 1 and Y = 2 are inconsistent, and the primal is unbounded.
UNBOUNDED = make_statement(1, [1, 2], UNIT, UNIT, UNIT)
# Equation 2 restricts the range of Y to FACE, where equation 3 is twice equation 1.
SINGULAR = make_statement(
    3, [1, 0, 2], OFF_DIAGONAL, IDENTITY, [(1, 1, 1), (2, 1, -1), (2, 2, 1)], [(0, 0, 2), (2, 2, 2)]
)
FACE = [[[0, "1"]], [[1, "1"], [2, "1"]]]
DEPENDENT = [[2, []], [3, [[1, "2"]]]]
# Minimise x subject to [[3x, 2], [2, 12x]] ⪰ 0. Both optima are 1/3, where the kernel is (2, −1).
TIGHT = make_statement(2, [1], [(1, 0, -2)], [(0, 0, 3), (1, 1, 12)])
TIGHT_LOWER = make_lower("1/3", [[1]], denominator="5", shift="1/500", face=[[[0, "2"], [1, "-1"]]])
TIGHT_UPPER = make_upper("1/3", [1], 3)
# A false bound for BASIC: S(x) is indefinite, and its diagonal is positive.
INDEFINITE_UPPER = make_upper("1/2", [1], 2)
# Minimise x subject to (x − 1)·I ⪰ 0. At the optimum, S(x) = 0.
DIAGONAL = make_statement(2, [1], IDENTITY, IDENTITY)
POLYNOMIAL = {
    "polynomial": {
        "variables": [],
        "hypotheses": [],
        "goal": {"prove": {"polynomial": [[], "1"], "relation": ">"}},
    }
}
TENSOR = {
    "tensor": {"shape": [1, 1, 1], "roles": [0, 1, 2], "degree": 4, "entries": [[[0, 0, 0], "1"]]}
}


def make_face_bounds(**fields: Any) -> Record:
    return make_bounds(SINGULAR, lower={**LOWER, "face": FACE, "dependent": DEPENDENT, **fields})


def make_basic_bounds(*matrices: list[tuple[int, int, int]]) -> Record:
    return make_bounds(make_statement(2, [1], *matrices), upper=UPPER)


def make_diagonal_bounds(*items: tuple[int, list[tuple[int, int]]]) -> Record:
    return make_bounds(DIAGONAL, upper=add_kernel(make_upper("1", [1]), *items))


def make_indefinite_bounds(*items: tuple[int, list[tuple[int, int]]]) -> Record:
    return make_bounds(BASIC, upper=add_kernel(INDEFINITE_UPPER, *items))


ACCEPTED = {
    "sdp-bounds": make_bounds(BASIC, lower=LOWER, upper=UPPER),
    "sdp-face": make_face_bounds(),
    "sdp-zero-component": make_bounds(
        SCALAR, lower=make_lower("1", [[1]]), upper=make_upper("1", [1])
    ),
    "sdp-primal-infeasible": make_infeasibility(
        "primal-infeasible",
        make_statement(2, [7], UNIT, [(0, 0, 1), (1, 1, -1)]),
        make_lower("1", [[1], [0, 1]]),
    ),
    "sdp-dual-infeasible": make_infeasibility(
        "dual-infeasible", make_statement(2, [-1], [(0, 0, 5)], IDENTITY), make_upper("-1", [1])
    ),
    "sdp-equal-bounds": make_bounds(
        TIGHT,
        lower={**TIGHT_LOWER, "multipliers": [[1, "1/3"]]},
        upper=add_kernel(TIGHT_UPPER, (0, [(0, 2), (1, -1)])),
    ),
    "sdp-dual-infeasible-kernel": make_infeasibility(
        "dual-infeasible",
        make_statement(2, [-1], [(0, 0, 5)], [(0, 0, 1), (1, 0, 2), (1, 1, 4)]),
        add_kernel(make_upper("-1", [1]), (1, [(0, 2), (1, -1)])),
    ),
}

# Each name begins with the only rule that its certificate violates.
REJECTED = {
    "M1-forged-indefinite": make_bounds(BASIC, upper=make_upper("1/2", [1], 2)),
    "M1-forged-negative-scalar": make_bounds(SCALAR, upper=make_upper("0", [0])),
    "M1-forged-negative-with-kernel": make_bounds(
        BASIC, upper=add_kernel(make_upper("-1", [-1]), (0, [(0, 1), (1, 1)]))
    ),
    "M1-singular-component": make_bounds(BASIC, upper=make_upper("1", [1])),
    "M2-forged-value": make_bounds(BASIC, upper={**UPPER, "value": "1/2"}),
    "M3-forged-matrix": make_bounds(
        make_statement(2, [1, 1], [(1, 1, 1)], UNIT, [(1, 1, 1)]),
        lower=make_lower("4", [[1], [0, 2]], dependent=[[2, [[1, "1"]]]]),
    ),
    "M3-forged-objective": make_bounds(
        UNBOUNDED, lower=make_lower("1", [[1]], dependent=[[2, [[1, "1"]]]])
    ),
    "M4-forged-singular-gram": make_bounds(UNBOUNDED, lower=make_lower("0", [[]], shift="3/2")),
    "M4-margin": make_bounds(
        make_statement(2, [1, 2], [], UNIT, IDENTITY), lower=make_lower("0", [[1], [0, 1]])
    ),
    "M4-zero-matrix": make_face_bounds(dependent=DEPENDENT[1:]),
    "M5-forged-residual": make_bounds(BASIC, lower=make_lower("3/2", [[1], [-1]], shift="1/100")),
    "M6-forged-value": make_bounds(BASIC, lower={**LOWER, "value": "3/2"}),
    "M6-forged-shift-ignored": make_bounds(
        SCALAR, lower=make_lower("11/10", [[19]], denominator="20", shift="1/5")
    ),
    # Valid without its multipliers, so the claim is true.
    "M6-multipliers": make_bounds(BASIC, lower={**LOWER, "multipliers": [[1, "10"]]}),
    # Accepted if rule M6 omits Σ zₛcₛ.
    "M6-forged-multipliers-offset": make_bounds(
        SCALAR, lower=make_lower("2", [[1]], multipliers=[[1, "-1"]])
    ),
    # Accepted if rule M6 uses the norm of F₀ instead of that of H.
    "M6-forged-multipliers-norm": make_bounds(
        make_statement(1, [1], [], UNIT),
        lower=make_lower("1/10", [[19]], denominator="20", shift="1/5", multipliers=[[1, "-1"]]),
    ),
    "M7-forged-primal-zero": make_infeasibility(
        "primal-infeasible", BASIC, make_lower("0", [[], []])
    ),
    "M7-forged-dual-zero": make_infeasibility("dual-infeasible", BASIC, make_upper("0", [0])),
    # S(x)·k is nonzero only in the row that the name gives.
    "M8-forged-pivot-row": make_indefinite_bounds((0, [(0, 1), (1, -2)])),
    "M8-forged-non-pivot-row": make_indefinite_bounds((0, [(0, 2), (1, -1)])),
    "M8-forged-second-vector": make_bounds(
        make_statement(2, [1], [(1, 1, 1)], IDENTITY),
        upper=add_kernel(make_upper("0", [0]), (0, [(0, 1)]), (1, [(1, 1)])),
    ),
    # Accepted if rule M8 does not replace F₀ by 0.
    "M8-forged-dual-infeasible": make_infeasibility(
        "dual-infeasible",
        make_statement(1, [-1], [(0, 0, -1)], [(0, 0, -1)]),
        add_kernel(make_upper("-1", [1]), (0, [(0, 1)])),
    ),
    "S1-sdp-zero-side": make_bounds(make_statement(0, [1], [], []), upper=UPPER),
    "S1-sdp-missing-matrix": make_basic_bounds([]),
    "S1-sdp-extra-matrix": make_basic_bounds(OFF_DIAGONAL, IDENTITY, []),
    "S1-sdp-upper-triangle": make_basic_bounds([(0, 1, -1)], IDENTITY),
    "S1-sdp-row-out-of-range": make_basic_bounds(OFF_DIAGONAL, [*IDENTITY, (2, 2, 1)]),
    "S1-sdp-zero-entry": make_basic_bounds([(0, 0, 0), *OFF_DIAGONAL], IDENTITY),
    "S1-sdp-unsorted-entries": make_basic_bounds(OFF_DIAGONAL, IDENTITY[::-1]),
    "S1-sdp-repeated-entry": make_basic_bounds(OFF_DIAGONAL, UNIT + IDENTITY),
    "S2-forged-sdp-wrong-claim": {**ACCEPTED["sdp-bounds"], "claim": "primal-infeasible"},
    "S2-forged-sdp-swapped-claim": {
        **ACCEPTED["sdp-dual-infeasible"],
        "claim": "primal-infeasible",
    },
    "S2-sdp-proof-for-polynomial": make_bounds(POLYNOMIAL, upper=UPPER),
    "S2-sdp-proof-for-tensor": make_bounds(TENSOR, upper=UPPER),
    "S2-sdp-polynomial-proof": make_certificate("refuted", BASIC, {"refuted": ["0"]}),
    "S2-sdp-written": {
        **ACCEPTED["sdp-bounds"],
        "written": {"variables": [], "hypotheses": [], "goal": {"minimize": [{"number": "1"}]}},
    },
    "S2-sdp-identifiability": {
        **ACCEPTED["sdp-bounds"],
        "identifiability": {"noise": "0", "weights": [], "factors": [], "passes": []},
    },
    "S3-sdp-no-bound": make_bounds(BASIC),
    "S3-sdp-point-length": make_bounds(BASIC, upper=make_upper("101/100", [101, 0], 100)),
    "S3-sdp-point-negative-denominator": make_bounds(
        BASIC, upper=make_upper("101/100", [-101], -100)
    ),
    "S3-forged-sdp-point-zero-denominator": make_bounds(BASIC, upper=make_upper("0", [0], 0)),
    "S3-sdp-face-unsorted": make_face_bounds(face=[FACE[0], FACE[1][::-1]]),
    "S3-sdp-face-repeated-row": make_face_bounds(face=[[[0, "2"], [0, "-1"]], FACE[1]]),
    "S3-sdp-face-row-out-of-range": make_face_bounds(face=[[[0, "1"], [3, "1"]], FACE[1]]),
    "S3-sdp-face-zero-entry": make_face_bounds(face=[[[0, "1"], [1, "0"]], FACE[1]]),
    "S3-sdp-factor-rows": make_face_bounds(factor=[["7"], ["-7"], []]),
    "S3-sdp-factor-negative-denominator": make_face_bounds(denominator="-10"),
    "S3-sdp-factor-zero-denominator": make_face_bounds(denominator="0"),
    "S3-forged-sdp-negative-shift": make_bounds(
        SCALAR, lower=make_lower("2", [[3]], denominator="2", shift="-1")
    ),
    "S3-sdp-margin-zero": make_face_bounds(margin="0"),
    "S3-sdp-margin-one": make_face_bounds(margin="1"),
    "S3-sdp-dependent-unsorted": make_face_bounds(dependent=DEPENDENT[::-1]),
    "S3-sdp-dependent-repeated": make_face_bounds(dependent=[[2, []], *DEPENDENT]),
    "S3-sdp-dependent-zero": make_face_bounds(dependent=[[0, []], *DEPENDENT]),
    "S3-sdp-dependent-out-of-range": make_face_bounds(dependent=[*DEPENDENT, [4, []]]),
    "S3-sdp-combination-repeated": make_face_bounds(dependent=[[2, []], [3, [[1, "1"], [1, "1"]]]]),
    "S3-sdp-combination-zero": make_face_bounds(dependent=[[2, [[0, "0"]]], DEPENDENT[1]]),
    "S3-sdp-combination-out-of-range": make_face_bounds(dependent=[[2, [[4, "0"]]], DEPENDENT[1]]),
    "S3-forged-sdp-circular-combination": make_bounds(
        SCALAR, lower=make_lower("4", [[2]], dependent=[[1, [[1, "1"]]]])
    ),
    "S3-sdp-kernel-unsorted-pivots": make_diagonal_bounds((1, [(1, 1)]), (0, [(0, 1)])),
    "S3-sdp-kernel-repeated-pivot": make_diagonal_bounds((0, [(0, 1)]), (0, [(0, 1)])),
    "S3-sdp-kernel-unsorted-rows": make_diagonal_bounds((0, [(1, 1), (0, 1)])),
    "S3-sdp-kernel-row-out-of-range": make_diagonal_bounds((0, [(0, 1), (2, 1)])),
    "S3-forged-sdp-kernel-repeated-row": make_indefinite_bounds((0, [(0, 1), (0, -1)])),
    "S3-forged-sdp-kernel-zero-entry": make_indefinite_bounds((0, [(0, 0)])),
    "S3-forged-sdp-kernel-empty-vector": make_indefinite_bounds((0, [])),
    "S3-forged-sdp-kernel-missing-pivot": make_bounds(
        make_statement(2, [1], UNIT, IDENTITY),
        upper=add_kernel(make_upper("0", [0]), (0, [(1, 1)])),
    ),
    "S3-forged-sdp-kernel-other-pivot": make_bounds(
        BASIC,
        upper=add_kernel(make_upper("-1", [-1]), (0, [(0, 1), (1, 1)]), (1, [(0, 1), (1, 1)])),
    ),
    "S3-sdp-multipliers-unsorted": make_face_bounds(multipliers=[[2, "1"], [1, "1/100"]]),
    "S3-sdp-multipliers-repeated": make_face_bounds(multipliers=[[2, "1"], [2, "1"]]),
    "S3-sdp-multipliers-out-of-range": make_face_bounds(multipliers=[[4, "0"]]),
    # The optimum is 2. Rule M6 holds if c₀ is read as 0, or as the last entry of c.
    "S3-forged-sdp-multipliers-index-zero": make_bounds(
        make_statement(1, [1], [(0, 0, 2)], UNIT),
        lower=make_lower("3", [[1]], multipliers=[[0, "-1"]]),
    ),
}


class SemidefinitePrograms(unittest.TestCase):
    def assert_rejected(self, certificate: Record, rule: str) -> None:
        with self.assertRaises(soscheck.Rejected) as caught:
            check_certificate(certificate)
        self.assertEqual(caught.exception.rule, rule)

    def test_valid_certificates_are_accepted(self) -> None:
        for name, certificate in ACCEPTED.items():
            with self.subTest(name):
                self.assertEqual(check_certificate(certificate).claim, certificate["claim"])

    def test_rejections_name_the_violated_rule(self) -> None:
        for name, certificate in REJECTED.items():
            with self.subTest(name):
                self.assert_rejected(certificate, name.split("-")[0])

    def test_fixtures_equal_these_certificates(self) -> None:
        for directory, certificates in (("accept", ACCEPTED), ("reject", REJECTED)):
            for name, certificate in certificates.items():
                with self.subTest(name):
                    path = FIXTURES / directory / f"{name}.json"
                    self.assertEqual(json.loads(path.read_bytes()), certificate)

    def test_summary_omits_an_absent_bound(self) -> None:
        for name, expected in (
            ("sdp-bounds", "result      24/25 ≤ dual optimum ≤ primal optimum ≤ 101/100"),
            ("sdp-face", "result      24/25 ≤ dual optimum ≤ primal optimum"),
        ):
            self.assertEqual(check_certificate(ACCEPTED[name]).summary[-1], expected)

    def test_rule_order(self) -> None:
        lower = {**LOWER, "value": "2"}
        self.assert_rejected(make_bounds(BASIC, lower=lower, upper=make_upper("0", [])), "S3")
        self.assert_rejected(make_bounds(BASIC, lower=lower, upper=make_upper("0", [0])), "M6")
        self.assert_rejected(
            make_infeasibility("dual-infeasible", BASIC, make_upper("0", [-1])), "M7"
        )

    def test_fractional_entries(self) -> None:
        matrices = [[[1, 0, "-1/3"]], [[0, 0, "1/7"], [1, 1, "1/7"]]]
        statement = {"sdp": {"side": 2, "objective": ["1/7"], "matrices": matrices}}
        upper = make_upper("12/35", [12], 5)
        check_certificate(make_bounds(statement, lower={**LOWER, "value": "8/25"}, upper=upper))
        self.assert_rejected(make_bounds(statement, lower={**LOWER, "value": "13/40"}), "M6")
        self.assert_rejected(make_bounds(statement, upper=make_upper("1", [23], 10)), "M1")

    def test_equal_bounds_need_kernel_and_multipliers(self) -> None:
        self.assert_rejected(make_bounds(TIGHT, lower=TIGHT_LOWER), "M6")
        self.assert_rejected(make_bounds(TIGHT, upper=TIGHT_UPPER), "M1")

    def test_kernel_and_multipliers_may_be_empty_or_null(self) -> None:
        lower, upper = {**LOWER, "multipliers": []}, {**UPPER, "kernel": []}
        check_certificate(make_bounds(BASIC, lower=lower, upper=upper))
        check_certificate(make_bounds(BASIC, lower={**LOWER, "multipliers": None}))
        check_certificate(make_bounds(BASIC, upper={**UPPER, "kernel": None}))

    def test_kernel_with_fractional_entries(self) -> None:
        matrices = [[], [[0, 0, "1/4"], [1, 0, "1/6"], [1, 1, "1/9"]]]
        statement = {"sdp": {"side": 2, "objective": ["0"], "matrices": matrices}}
        upper = make_upper("0", [1])
        check_certificate(make_bounds(statement, upper=add_kernel(upper, (1, [(0, 2), (1, -3)]))))
        self.assert_rejected(
            make_bounds(statement, upper=add_kernel(upper, (1, [(0, 1), (1, -1)]))), "M8"
        )

    def test_multipliers_may_be_zero_or_name_dependent_equations(self) -> None:
        check_certificate(make_face_bounds(multipliers=[[1, "0"], [2, "5"]]))

    def test_primal_infeasible_multipliers_use_zero_objective(self) -> None:
        certificate = ACCEPTED["sdp-primal-infeasible"]
        lower = {**certificate["proof"]["primal-infeasible"], "multipliers": [[1, "1"]]}
        statement = certificate["statement"]
        check_certificate(make_infeasibility("primal-infeasible", statement, lower))
        self.assert_rejected(
            make_infeasibility("primal-infeasible", statement, {**lower, "value": "2"}), "M6"
        )

    def test_large_kernel_product_is_declined(self) -> None:
        side = 70_000
        statement = make_statement(side, [0], [], [(i, 0, 1) for i in range(side)])
        upper = {**make_upper("0", [1]), "kernel": [[0, [[0, "9" * 10_000]]]]}
        with self.assertRaises(soscheck.Declined):
            check_certificate(make_bounds(statement, upper=upper))

    def test_ill_conditioned_slack(self) -> None:
        for offset in (1, -1):
            entries = [(0, 0, 10**16), (1, 0, 10**31), (1, 1, 10**46 + offset * 10**30)]
            certificate = make_bounds(
                make_statement(2, [0], [], entries), upper=make_upper("0", [1])
            )
            if offset > 0:
                check_certificate(certificate)
            else:
                self.assert_rejected(certificate, "M1")

    def test_unused_indices_are_not_allocated(self) -> None:
        statement = make_statement(2**64 - 1, [1], OFF_DIAGONAL, IDENTITY)
        lower = {**LOWER, "face": [[[0, "1"]], [[1, "1"]]]}
        check_certificate(make_bounds(statement, lower=lower, upper=UPPER))

    def test_large_component_is_declined(self) -> None:
        side = 9000
        entries = [(i, j, 3 if i == j else 1) for i in range(side) for j in (i - 1, i) if j >= 0]
        with self.assertRaises(soscheck.Declined):
            check_certificate(
                make_bounds(make_statement(side, [0], [], entries), upper=make_upper("0", [1]))
            )

    def test_dense_restriction_is_declined(self) -> None:
        column_count = 30_000
        lower = make_lower("0", [[]] * column_count, face=[[[0, "1"]]] * column_count)
        with self.assertRaises(soscheck.Declined):
            check_certificate(make_bounds(SCALAR, lower=lower))
