"""Proofs `bounds` and `not-recovered` (section 5.6)."""

from __future__ import annotations

from fractions import Fraction
from itertools import product
from math import prod
from operator import add

from .definite import is_definite
from .dual import DualSolution, build_dual_solution
from .enclosure import partial_transpose
from .gram_proof import extract_gram_tensor
from .limits import LOOP_STEPS, Budget
from .model import Bounds, Dual, Lower, Moments, NonRecovery, TensorStatement, Term, Upper
from .rational import bound_root_above, compute_max_bits, dot, inner_product, sum_fractions
from .routes import passes_route_test, reserve_route_test
from .tensor import (
    Problem,
    bound_weight_sum_above,
    build_problem,
    check_data_matched,
    check_dyadic,
    check_terms,
    compute_residual,
    evaluate_terms,
    fold_positions,
)
from .verdict import require


def check_bounds(proof: Bounds, problem: Problem, budget: Budget) -> None:
    """A `bounds` proof: rule B2, and rule B4 if there is an upper bound."""
    check_lower(proof.lower, problem, budget)
    if proof.upper is not None:
        check_upper(proof.upper, problem, budget)


def check_not_recovered(proof: NonRecovery, problem: Problem, budget: Budget) -> None:
    """A `not-recovered` proof: rules E1, N1, B4 for the statement, and B2 for the whole of X."""
    check_terms(proof.terms, problem.compute_full_sides())
    check_data_matched(proof.terms, fold_positions(problem.statement), problem.values, budget)
    check_gap(proof)
    check_upper(proof.upper, problem, budget)
    size = prod(problem.statement.shape)
    budget.check_size(size, "the full tensor")
    if isinstance(proof.lower.witness, Dual):
        check_dyadic(proof.lower.witness.tensor, size, "the dual tensor")
    budget.charge_steps(200 * LOOP_STEPS * size)
    check_lower(
        proof.lower,
        build_problem(_build_fully_observed_statement(proof.terms, problem.statement, budget)),
        budget,
    )


def _build_fully_observed_statement(
    terms: list[Term], statement: TensorStatement, budget: Budget
) -> TensorStatement:
    """The statement that lists every entry of the sum of the terms."""
    zero = Fraction(0)
    zero_statement = statement._replace(
        entries=[(list(position), zero) for position in product(*map(range, statement.shape))]
    )
    values = evaluate_terms(terms, fold_positions(zero_statement), budget)
    return zero_statement._replace(
        entries=[
            (position, values[index]) for index, (position, _) in enumerate(zero_statement.entries)
        ]
    )


def check_dual_feasible(dual: DualSolution, problem: Problem, budget: Budget) -> None:
    """Rule B1: the route's test holds for γ = 0 and no columns."""
    require(
        passes_route_test(dual, problem, [], Fraction(0), budget),
        "B1",
        "S̃ is not shown to be positive definite",
    )


def check_lower(lower: Lower, problem: Problem, budget: Budget) -> None:
    """Rule B2: the value is at most ⟨T, y⟩, or with a penalty λ at most λ⟨T, y⟩ − λ²‖T‖_F²/2."""
    witness = lower.witness
    if isinstance(witness, Dual):
        reserve_route_test(witness, problem, 0, budget)
        check_dual_feasible(build_dual_solution(witness, problem, budget), problem, budget)
        tensor = [Fraction(x, 1 << witness.tensor.bits) for x in witness.tensor.values]
    else:
        tensor = extract_gram_tensor(witness, problem, budget)
    proved = inner_product(tensor, problem.values, budget)
    penalty = problem.statement.penalty
    if penalty is not None:
        proved = penalty * proved - penalty**2 * inner_product(tensor, tensor, budget) / 2
    require(lower.value <= proved, "B2", "the lower bound exceeds the one that is proved")


def check_moments(
    moments: Moments, problem: Problem, budget: Budget
) -> tuple[list[Fraction], Fraction]:
    """Rule B3: W = (A + A^Γ)/2 ≻ 0. Returns X = scale·CW on Ω, and Λ = scale·(tr CWCᵀ + tr W)/2."""
    side = problem.pairs()
    n3 = problem.sides[2]
    require(moments.scale > 0, "S3", "the scale should be positive")
    check_dyadic(moments.matrix, side * (side + 1) // 2, "the moment matrix")
    check_dyadic(moments.coefficients, len(problem.positions), "the coefficients")
    budget.reserve_matrix(side)
    lower = [moments.matrix.values[i * (i + 1) // 2 : (i + 1) * (i + 2) // 2] for i in range(side)]
    w: list[list[int]] = [
        list(map(add, lower[i], row)) for i, row in enumerate(partial_transpose(lower, n3))
    ]
    require(is_definite(w, budget), "B3", "W is not shown to be positive definite")

    rows = problem.unfold_values(moments.coefficients.values)
    budget.charge_steps(LOOP_STEPS * sum(len(row) ** 2 for row in rows))
    pairs = ((rows[a], b * n3 + c) for a, b, c in problem.positions)
    cw = [sum(x * (w[i][j] if j <= i else w[j][i]) for i, x in row) for row, j in pairs]
    w_unit = moments.scale / (2 << moments.matrix.bits)
    c_unit = Fraction(1, 1 << moments.coefficients.bits)
    traces = dot(cw, moments.coefficients.values) * c_unit**2 + sum(row[-1] for row in w)
    unit = w_unit * c_unit
    budget.charge_products(
        len(cw), compute_max_bits((unit.numerator, unit.denominator)), 8 * compute_max_bits(cw)
    )
    return [x * unit for x in cw], w_unit * traces / 2


def check_upper(upper: Upper, problem: Problem, budget: Budget) -> None:
    """Rule B4: the value is at least Λ + Σ ‖R(·, b, c)‖, or with a penalty λ at least
    λΛ + ‖R‖_F²/2.
    """
    if isinstance(upper.witness, Moments):
        entries, norm = check_moments(upper.witness, problem, budget)
    else:
        check_terms(upper.witness, problem.sides)
        entries = evaluate_terms(upper.witness, problem.positions, budget)
        norm = bound_weight_sum_above(upper.witness, budget)
    residual = compute_residual(entries, problem)
    penalty = problem.statement.penalty
    if penalty is not None:
        proved = penalty * norm + inner_product(residual, residual, budget) / 2
    else:
        columns: dict[tuple[int, int], list[Fraction]] = {}
        for index, (_, b, c) in enumerate(problem.positions):
            columns.setdefault((b, c), []).append(residual[index])
        proved = norm + sum_fractions(
            (bound_root_above(inner_product(x, x, budget)) for x in columns.values()), budget
        )
    require(upper.value >= proved, "B4", "the upper bound is below the one that is proved")


def check_gap(proof: NonRecovery) -> None:
    """Rule N1: the upper value is less than the lower value."""
    require(
        proof.upper.value < proof.lower.value,
        "N1",
        "the upper bound should be below the lower bound",
    )
