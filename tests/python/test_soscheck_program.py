"""Tests of the Python checker on programs with unknowns (section 11).

Run: PYTHONPATH=certificates python3 -m unittest discover tests/python
"""

from __future__ import annotations

import json
import unittest
from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any, Union

import soscheck
from soscheck import grammar, limits, program
from test_soscheck import FIXTURES, make_budget
from test_soscheck_sdp import check_certificate, make_certificate

Record = dict[str, Any]
# A map from monomials to their rational coefficients.
Terms = dict[tuple[int, ...], Union[int, str]]


def make_polynomial(terms: Terms) -> list[Any]:
    monomials = sorted(terms, key=lambda monomial: (len(monomial), monomial))
    denominator = lcm(*(Fraction(value).denominator for value in terms.values()))
    return [[[str(Fraction(terms[m]) * denominator), list(m)] for m in monomials], str(denominator)]


def make_fact(terms: Terms, relation: str = ">=") -> Record:
    return {"polynomial": make_polynomial(terms), "relation": relation}


def make_unknown(name: str, *basis: Terms) -> Record:
    return {"name": name, "basis": list(map(make_polynomial, basis))}


def make_scalar(name: str) -> Record:
    return make_unknown(name, {(): 1})


def make_constraint(goal: Record, *hypotheses: Record) -> Record:
    return {"hypotheses": list(hypotheses), "goal": goal}


def make_program(
    variables: list[str], unknowns: list[Record], *constraints: Record, **objective: Terms
) -> Record:
    fields: Record = {"variables": variables, "unknowns": unknowns, "constraints": [*constraints]}
    for direction, terms in objective.items():
        fields["objective"] = {direction: make_polynomial(terms)}
    return {"program": fields}


def replace_constraints(statement: Record, *constraints: Record) -> Record:
    return {"program": {**statement["program"], "constraints": list(constraints)}}


def make_square(base: Terms, weight: int = 1, facts: Sequence[int] = ()) -> Record:
    gram = {"basis": [make_polynomial(base)], "denominator": "1", "rows": [[str(weight)]]}
    return {"facts": list(facts), "gram": {**gram, "kernel": []}}


def make_lemma(
    name: str,
    constraint: Record,
    products: Sequence[Record] = (),
    multiples: Sequence[Record] = (),
    variables: Sequence[str] = ("x",),
) -> Record:
    """A lemma whose conclusion has the negated goal as its only strict fact."""
    hypotheses = constraint["hypotheses"]
    goal = {"prove": constraint["goal"]}
    conclusion = {
        "margin": "1",
        "strict": [len(hypotheses)],
        "products": list(products),
        "multiples": list(multiples),
    }
    return {
        "name": name,
        "statement": {"variables": list(variables), "hypotheses": hypotheses, "goal": goal},
        "argument": {"steps": [], "conclusion": conclusion},
    }


def make_feasible(statement: Record, values: list[str], *lemmas: Record) -> Record:
    proof = {"feasible": {"values": values, "lemmas": list(lemmas)}}
    return make_certificate("feasible", statement, proof)


def make_obstruction(
    moments: list[int],
    degree: int = 0,
    form: str = "putinar",
    kernels: Sequence[list[list[int]]] = ([],),
) -> Record:
    return {
        "form": form,
        "degree": degree,
        "moments": list(map(str, moments)),
        "kernels": [[list(map(str, vector)) for vector in kernel] for kernel in kernels],
    }


def make_no_proof(statement: Record, *obstructions: Record) -> Record:
    return make_certificate("no-proof", statement, {"program-no-proof": list(obstructions)})


X_NONNEGATIVE = make_fact({(0,): 1})
X_EQUALS_ONE = make_fact({(0,): 1, (): -1}, "=")
FALSE = make_constraint(make_fact({(): -1}))

# Maximize t subject to x² ≥ p(x) and p(1) ≥ t, for affine p. The proof has p = x − 1/4.
TANGENT = make_program(
    ["x"],
    [make_unknown("p", {(): 1}, {(0,): 1}), make_scalar("t")],
    make_constraint(make_fact({(0, 0): 1, (1,): -1, (0, 2): -1})),
    make_constraint(make_fact({(1,): 1, (0, 2): 1, (3,): -1}), X_EQUALS_ONE),
    maximize={(3,): 1},
)
TANGENT_VALUES = ["-1/4", "1", "3/4"]
SQUARE_LEMMA = make_lemma(
    "square",
    make_constraint(make_fact({(0, 0): 1, (0,): -1, (): "1/4"})),
    [make_square({(0,): 1, (): "-1/2"})],
)
EQUATION_LEMMA = make_lemma(
    "equation",
    make_constraint(make_fact({(0,): 1, (): -1}), X_EQUALS_ONE),
    multiples=[{"fact": 0, "multiplier": make_polynomial({(): 1})}],
)
TANGENT_LEMMAS = (SQUARE_LEMMA, EQUATION_LEMMA)

# Minimize r subject to x ≥ r implying 2x ≥ 1. The proof has r = 1/2.
X_AT_LEAST_R = make_fact({(0,): 1, (1,): -1})
X_AT_LEAST_HALF = make_fact({(0,): 1, (): "-1/2"})
THRESHOLD_GOAL = make_fact({(0,): 2, (): -1})
THRESHOLD = make_program(
    ["x"], [make_scalar("r")], make_constraint(THRESHOLD_GOAL, X_AT_LEAST_R), minimize={(1,): 1}
)


def make_threshold_lemma(*extra_hypotheses: Record, variables: Sequence[str] = ("x",)) -> Record:
    constraint = make_constraint(THRESHOLD_GOAL, X_AT_LEAST_HALF, *extra_hypotheses)
    return make_lemma("threshold", constraint, [make_square({(): 1}, 2, [0])], variables=variables)


THRESHOLD_LEMMA = make_threshold_lemma()


def make_threshold_variant(
    goal: Record, *hypotheses: Record, lemma: Record = THRESHOLD_LEMMA
) -> Record:
    statement = replace_constraints(THRESHOLD, make_constraint(goal, *hypotheses))
    return make_feasible(statement, ["1/2"], lemma)


# The first constraint implies a ≤ 0 and the second a = 1. The Ẽ[g] are 1/2 − 2a, 3a − 3 and 1 − a.
CONFLICT = make_program(
    ["x"],
    [make_scalar("a")],
    make_constraint(make_fact({(0,): "1/2", (1,): "-1/2"}), X_NONNEGATIVE),
    make_constraint(make_fact({(0, 1): 1, (): -1}, "="), X_EQUALS_ONE),
)
HALF_LINE = make_obstruction([4, 1, 1], 2, kernels=[[], []])


def make_point_mass(mass: int) -> Record:
    """`mass` times the evaluation at x = 1, at degree 2."""
    return make_obstruction([mass] * 3, 2, kernels=[[[1, -1]]])


CONFLICT_OBSTRUCTIONS = (HALF_LINE, make_point_mass(3), make_point_mass(1))
UNIT_MASS = make_obstruction([1])


def make_scalar_no_proof(*constraints: Record) -> Record:
    """A certificate with no variables, the scalars a and b, and Ẽ[1] = 1 for each constraint."""
    statement = make_program([], [make_scalar("a"), make_scalar("b")], *constraints)
    return make_no_proof(statement, *[UNIT_MASS] * len(constraints))


def make_unconstrained(variables: list[str], *unknowns: Record, **objective: Terms) -> Record:
    values = ["1"] * sum(len(unknown["basis"]) for unknown in unknowns)
    return make_feasible(make_program(variables, list(unknowns), **objective), values)


FEASIBLE = make_feasible(THRESHOLD, ["1/2"], THRESHOLD_LEMMA)
NO_PROOF = make_no_proof(CONFLICT, *CONFLICT_OBSTRUCTIONS)
FALSE_PROGRAM = make_program(["x"], [make_scalar("a")], FALSE)
FALSE_POLYNOMIAL = {
    "polynomial": {"variables": [], "hypotheses": [], "goal": {"prove": FALSE["goal"]}}
}
EMPTY_FEASIBLE = make_unconstrained([])

ACCEPTED = {
    "feasible-polynomial": make_feasible(TANGENT, TANGENT_VALUES, *TANGENT_LEMMAS),
    "feasible-coefficient-in-hypothesis": FEASIBLE,
    "program-no-proof": NO_PROOF,
    # The first goal has degree 3 in x, which exceeds its D, and total degree 4.
    "program-no-proof-mixed-degrees": make_no_proof(
        make_program(
            ["x"],
            [make_scalar("a")],
            make_constraint(make_fact({(0, 0, 0, 1): 1}), X_NONNEGATIVE),
            make_constraint(make_fact({(1,): 1, (): -1}, ">")),
            minimize={(1, 1): 1},
        ),
        make_obstruction([1, 0, 1, -1], 2, "plain"),
        make_obstruction([1], 0, "products"),
    ),
}

REJECTED = {
    "Q1-forged-goal-polynomial": make_feasible(TANGENT, ["-1/4", "1", "1"], *TANGENT_LEMMAS),
    "Q1-forged-goal-relation": make_threshold_variant(
        {**THRESHOLD_GOAL, "relation": ">"}, X_AT_LEAST_R
    ),
    "Q1-forged-hypothesis-polynomial": make_feasible(THRESHOLD, ["0"], THRESHOLD_LEMMA),
    "Q1-forged-hypothesis-relation": make_threshold_variant(
        THRESHOLD_GOAL, {**X_AT_LEAST_R, "relation": "!="}
    ),
    "Q1-forged-extra-hypothesis": make_threshold_variant(THRESHOLD_GOAL),
    "Q1-missing-hypothesis": make_threshold_variant(THRESHOLD_GOAL, X_AT_LEAST_R, X_NONNEGATIVE),
    "Q1-hypothesis-order": make_threshold_variant(
        THRESHOLD_GOAL, X_NONNEGATIVE, X_AT_LEAST_R, lemma=make_threshold_lemma(X_NONNEGATIVE)
    ),
    "Q1-scaled-goal": make_threshold_variant(X_AT_LEAST_HALF, X_AT_LEAST_R),
    "Q1-lemma-order": make_feasible(TANGENT, TANGENT_VALUES, EQUATION_LEMMA, SQUARE_LEMMA),
    "Q1-renamed-variable": make_feasible(THRESHOLD, ["1/2"], make_threshold_lemma(variables=["y"])),
    "Q1-extra-variable": make_feasible(
        THRESHOLD, ["1/2"], make_threshold_lemma(variables=["x", "r"])
    ),
    "Q2-unequal-goal": make_scalar_no_proof(make_constraint(make_fact({(): -1}, "!="))),
    # At a = −1 the goal equals the hypothesis, which is an identity of degree 0.
    "Q2-forged-coefficient-in-hypothesis": make_scalar_no_proof(
        make_constraint(FALSE["goal"], make_fact({(0,): 1}))
    ),
    "Q2-squared-coefficient": make_scalar_no_proof(
        make_constraint(make_fact({(0, 0): 1, (): -1})), make_constraint(make_fact({(0, 0): -1}))
    ),
    "Q2-coefficient-product": make_scalar_no_proof(
        make_constraint(make_fact({(0, 1): 1, (): -1})), make_constraint(make_fact({(0, 1): -1}))
    ),
    "Q3-forged-not-constant": make_scalar_no_proof(make_constraint(make_fact({(0,): 1, (): -1}))),
    "Q3-forged-distinct-coefficients": make_scalar_no_proof(
        make_constraint(make_fact({(0,): 1, (): -1})), make_constraint(make_fact({(1,): -1}))
    ),
    "Q3-forged-zero": make_scalar_no_proof(
        make_constraint(make_fact({(0,): 1})), make_constraint(make_fact({(0,): -1}))
    ),
    "Q3-forged-positive": make_scalar_no_proof(
        make_constraint(make_fact({(0,): 1, (): 1})), make_constraint(make_fact({(0,): -1}))
    ),
    "Q3-forged-no-constraints": make_scalar_no_proof(),
    # The coefficient cancels only if the denominator of the first goal is dropped.
    "Q3-denominator": make_no_proof(CONFLICT, HALF_LINE, make_point_mass(5), make_point_mass(1)),
    "S1-program-variable-name": make_unconstrained(["1x"]),
    "S1-program-unknown-name": make_unconstrained(["x"], make_scalar("a[0]")),
    "S1-program-repeated-variable": make_unconstrained(["x", "x"]),
    "S1-program-repeated-unknown": make_unconstrained([], make_scalar("a"), make_scalar("a")),
    "S1-program-unknown-named-as-variable": make_unconstrained(["x"], make_scalar("x")),
    "S1-program-coefficient-in-basis": make_unconstrained(["x"], make_unknown("p", {(1,): 1})),
    "S1-program-hypothesis-out-of-range": make_scalar_no_proof(
        make_constraint(FALSE["goal"], make_fact({(2,): 1}, "!="))
    ),
    "S1-program-goal-out-of-range": make_scalar_no_proof(
        make_constraint(make_fact({(2,): 1, (): -1})), make_constraint(make_fact({(2,): -1}))
    ),
    "S1-program-variable-in-objective": make_unconstrained(
        ["x"], make_scalar("a"), minimize={(0, 1): 1}
    ),
    "S1-program-objective-out-of-range": make_unconstrained(
        ["x"], make_scalar("a"), maximize={(1, 2): 1}
    ),
    "S1-program-repeated-lemma": make_feasible(
        TANGENT, TANGENT_VALUES, SQUARE_LEMMA, {**EQUATION_LEMMA, "name": "square"}
    ),
    "S2-forged-program-claim-feasible": {**NO_PROOF, "claim": "feasible"},
    "S2-forged-program-claim-no-proof": {**FEASIBLE, "claim": "no-proof"},
    "S2-feasible-for-polynomial": {**EMPTY_FEASIBLE, "statement": FALSE_POLYNOMIAL},
    "S2-feasible-for-sdp": {
        **EMPTY_FEASIBLE,
        "statement": {"sdp": {"side": 1, "objective": [], "matrices": [[]]}},
    },
    "S2-feasible-for-tensor": {
        **EMPTY_FEASIBLE,
        "statement": {
            "tensor": {
                "shape": [1, 1, 1],
                "roles": [0, 1, 2],
                "degree": 4,
                "entries": [[[0, 0, 0], "1"]],
            }
        },
    },
    "S2-program-no-proof-for-polynomial": make_no_proof(FALSE_POLYNOMIAL, UNIT_MASS),
    "S2-no-proof-for-program": make_certificate("no-proof", FALSE_PROGRAM, {"no-proof": UNIT_MASS}),
    "S2-sdp-proof-for-program": make_certificate(
        "bounds",
        FALSE_PROGRAM,
        {"sdp-bounds": {"upper": {"value": "0", "denominator": "1", "point": []}}},
    ),
    "S2-program-written": {
        **EMPTY_FEASIBLE,
        "written": {"variables": [], "hypotheses": [], "goal": {"prove": []}},
    },
    "S2-program-identifiability": {
        **EMPTY_FEASIBLE,
        "identifiability": {"noise": "0", "weights": ["1"], "factors": [], "passes": []},
    },
    "S3-program-missing-value": make_feasible(make_program([], [make_scalar("a")]), []),
    "S3-program-extra-value": make_feasible(THRESHOLD, ["1/2", "0"], THRESHOLD_LEMMA),
    "S3-forged-program-missing-lemma": make_feasible(TANGENT, ["-1/4", "1", "1"], SQUARE_LEMMA),
    "S3-program-extra-lemma": make_feasible(THRESHOLD, ["1/2"], THRESHOLD_LEMMA, SQUARE_LEMMA),
    "S3-program-missing-obstruction": make_no_proof(CONFLICT, HALF_LINE, make_point_mass(2)),
    "S3-program-extra-obstruction": make_no_proof(FALSE_PROGRAM, UNIT_MASS, UNIT_MASS),
    # The goal a·x − 1 has total degree 2, but degree 1 in x, so two moments are expected.
    "S3-program-moment-count": make_no_proof(
        replace_constraints(FALSE_PROGRAM, make_constraint(make_fact({(0, 1): 1, (): -1}))),
        make_obstruction([1, 0, 0]),
    ),
    "S3-program-kernel-count": make_no_proof(
        FALSE_PROGRAM, make_obstruction([1], kernels=[[], []])
    ),
    "S3-program-kernel-length": make_no_proof(
        FALSE_PROGRAM, make_obstruction([1], kernels=[[[0, 0]]])
    ),
    "P3-forged-program-lemma": make_feasible(FALSE_PROGRAM, ["0"], make_lemma("false", FALSE)),
    "D1-forged-program": make_no_proof(
        make_program(["x"], [], make_constraint(make_fact({(0,): 1, (): -1}), X_EQUALS_ONE)),
        make_obstruction([1, 0], 1),
    ),
    # The satisfiable equation a = 0 contributes 0, and the goal 1 ≥ 0 has a negative mass.
    "G1-forged-program": make_no_proof(
        make_program(
            [],
            [make_scalar("a")],
            make_constraint(make_fact({(0,): 1}, "=")),
            make_constraint(make_fact({(): 1})),
        ),
        UNIT_MASS,
        UNIT_MASS,
        make_obstruction([-1]),
    ),
}


class Programs(unittest.TestCase):
    def assert_rejected(self, certificate: Record, rule: str) -> None:
        with self.assertRaises(soscheck.Rejected) as caught:
            check_certificate(certificate)
        self.assertEqual(caught.exception.rule, rule, caught.exception.reason)

    def assert_result_ends_with(self, certificate: Record, expected: str) -> None:
        self.assertEqual(check_certificate(certificate).summary[-1][-len(expected) :], expected)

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

    def test_summary_has_statement_values_and_lower_bound(self) -> None:
        self.assertEqual(
            check_certificate(ACCEPTED["feasible-polynomial"]).summary,
            [
                "variables   x",
                "unknown     p = p[0]*(1) + p[1]*(x)",
                "unknown     t",
                "constraint  - x*p[1] + x^2 - p[0] >= 0",
                "constraint  x - 1 = 0 |- x*p[1] - t + p[0] >= 0",
                "maximize    t",
                "values      p[0] = -1/4, p[1] = 1, t = 3/4",
                "result      every constraint holds at these values, by a proof of degree 2, "
                "so 3/4 ≤ supremum",
            ],
        )

    def test_minimize_reports_an_upper_bound(self) -> None:
        self.assert_result_ends_with(FEASIBLE, "degree 1, so infimum ≤ 1/2")

    def test_nonlinear_objective_is_rounded_outward(self) -> None:
        for direction, expected in (
            ("minimize", "infimum ≤ 1.11111133334e-1"),
            ("maximize", "1.11111133333e-1 ≤ supremum"),
        ):
            statement = make_program(["x"], [make_scalar("a")], **{direction: {(1, 1): 1}})
            self.assert_result_ends_with(make_feasible(statement, ["10000001/30000000"]), expected)

    def test_no_proof_reports_the_least_form_and_degree(self) -> None:
        self.assertIn("form putinar and degree 2 ", check_certificate(NO_PROOF).summary[-1])
        summary = check_certificate(ACCEPTED["program-no-proof-mixed-degrees"]).summary
        self.assertIn("form plain and degree 0 ", summary[-1])

    def test_lists_may_be_empty_and_objective_may_be_null(self) -> None:
        self.assert_result_ends_with(EMPTY_FEASIBLE, "by a proof of degree 0")
        statement = make_program([], [make_unknown("p")])
        statement["program"]["objective"] = None
        self.assertIn("unknown     p = 0", check_certificate(make_feasible(statement, [])).summary)

    def test_malformed_records_violate_rule_f1(self) -> None:
        zero = make_polynomial({})
        for fields in (
            {"objective": {}},
            {"objective": {"minimize": zero, "maximize": zero}},
            {"unknowns": [{"name": "r"}]},
            {"constraints": None},
            {"constraints": [make_constraint({"prove": THRESHOLD_GOAL})]},
        ):
            with self.subTest(fields):
                statement = {"program": {**THRESHOLD["program"], **fields}}
                self.assert_rejected({**FEASIBLE, "statement": statement}, "F1")
        self.assert_rejected({**NO_PROOF, "proof": {"program-no-proof": UNIT_MASS}}, "F1")

    def test_feasible_allows_nonlinear_coefficients_and_cancellation(self) -> None:
        # At r = 1/2, the goal 8r²·x + (2r − 1)·x² − 1 equals 2x − 1.
        goal = make_fact({(0, 1, 1): 8, (0, 0, 1): 2, (0, 0): -1, (): -1})
        check_certificate(make_threshold_variant(goal, X_AT_LEAST_R))

    def test_lemma_may_use_only_earlier_lemmas(self) -> None:
        statement = replace_constraints(THRESHOLD, *THRESHOLD["program"]["constraints"] * 2)
        use = {"lemma": 0, "substitution": [make_polynomial({(0,): 1})], "premises": [0]}
        constraint = make_constraint(THRESHOLD_GOAL, X_AT_LEAST_HALF)
        corollary = make_lemma("corollary", constraint, [make_square({(): 1}, 1, [2])])
        corollary["argument"]["steps"] = [{"use": use}]
        check_certificate(make_feasible(statement, ["1/2"], THRESHOLD_LEMMA, corollary))
        self.assert_rejected(make_feasible(statement, ["1/2"], corollary, THRESHOLD_LEMMA), "P4")

    def test_lemma_with_minimize_goal_is_rejected(self) -> None:
        lemma = make_threshold_lemma()
        lemma["statement"]["goal"] = {"minimize": THRESHOLD_GOAL["polynomial"]}
        self.assert_rejected(make_feasible(THRESHOLD, ["1/2"], lemma), "S2")

    def test_equation_gives_the_goal_before_its_negation(self) -> None:
        obstructions = (HALF_LINE, make_point_mass(1), make_point_mass(3))
        self.assert_rejected(make_no_proof(CONFLICT, *obstructions), "Q3")

    def test_obstruction_may_be_zero(self) -> None:
        zero = make_obstruction([0, 0, 0], 2, kernels=[[[1, 0], [0, 1]]])
        check_certificate(make_no_proof(CONFLICT, HALF_LINE, make_point_mass(2), zero))

    def test_large_power_of_a_value_is_declined(self) -> None:
        statement = make_program([], [make_scalar("a")], minimize={(0,) * 4096: 1})
        certificate = grammar.parse_certificate(make_feasible(statement, ["9" * 10_000]))
        with self.assertRaises(soscheck.Declined):
            program.check_feasibility(certificate.proof, certificate.statement, limits.Budget(0, 1))

    def test_large_obstruction_degree_is_declined(self) -> None:
        with self.assertRaises(soscheck.Declined):
            check_certificate(make_no_proof(FALSE_PROGRAM, make_obstruction([1], 2**64 - 1)))

    def test_obstructions_share_one_budget(self) -> None:
        def check_copies(count: int, budget: limits.Budget) -> None:
            statement = replace_constraints(FALSE_PROGRAM, *[FALSE] * count)
            certificate = grammar.parse_certificate(make_no_proof(statement, *[UNIT_MASS] * count))
            program.check_program_no_proof(
                certificate.proof.obstructions, certificate.statement, budget
            )

        single_budget, shared_budget = make_budget(), make_budget()
        check_copies(1, single_budget)
        shared_budget.step_limit = 2 * single_budget.steps
        with self.assertRaises(soscheck.Declined):
            check_copies(3, shared_budget)
