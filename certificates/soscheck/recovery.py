"""Proofs `exact` and `stable` (section 5.4).

Each of ν, ρ, ε, τ, c, η, d and β is replaced by a rational upper bound, and t by a lower one. Every
rule is monotone in those directions.
"""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations
from operator import sub
from typing import NamedTuple

from .definite import is_enclosure_definite
from .dual import DualSolution, build_dual_solution
from .enclosure import BITS, UNIT, Enclosure, get_working_bits, multiply_transposed, sum_matrices
from .factors import (
    ENTRY_ERROR,
    Factors,
    build_jacobian,
    build_tangent_target,
    compute_factors,
    count_varied_roles,
)
from .folding import check_empty_slices, check_terms_unfold
from .jacobian_routes import passes_jacobian_test, reserve_jacobian_test
from .kernel_residual import bound_kernel_residual
from .limits import LOOP_STEPS, Budget
from .model import Recovery, Stability
from .rational import bound_root_above, dot, inner_product
from .routes import passes_route_test, reserve_route_test
from .sparse import Sparse
from .tensor import Problem, check_data_matched, check_terms, compute_residual, evaluate_terms
from .verdict import require


class Slack(NamedTuple):
    """The results of rules E5 and E6 that rule A2 uses: an upper bound on ρ, and a positive lower
    bound on t.
    """

    rho: Fraction
    t: Fraction


def check_exact(proof: Recovery, problem: Problem, budget: Budget) -> None:
    """An `exact` proof: rules E0 to E7, or only E0 and E1 if it has no terms."""
    check_empty_slices(proof.empty_slices, problem)
    check_terms(proof.terms, problem.sides)
    if proof.terms:
        _reserve_tests(proof, problem, budget)
    check_data_matched(proof.terms, problem.positions, problem.values, budget)
    if proof.terms:
        check_terms_unfold(proof.terms, problem, budget)
        _check_dual_repairable(proof, problem, budget)


def check_stable(proof: Stability, problem: Problem, budget: Budget) -> None:
    """A `stable` proof: rules E0, E2 to E7, A1 and A2."""
    check_empty_slices(proof.recovery.empty_slices, problem)
    require(bool(proof.recovery.terms), "S3", "there should be at least one term")
    check_terms(proof.recovery.terms, problem.sides)
    _reserve_tests(proof.recovery, problem, budget)
    check_terms_unfold(proof.recovery.terms, problem, budget)
    dual, slack = _check_dual_repairable(proof.recovery, problem, budget)
    check_misfit(proof, problem, budget)
    check_radius(proof, dual, slack)


def _reserve_tests(proof: Recovery, problem: Problem, budget: Budget) -> None:
    """Decline before any arithmetic if rule E3 or E4 is too large."""
    reserve_jacobian_test(proof, problem, budget)
    reserve_route_test(proof.dual, problem, len(proof.terms), budget)


def _check_dual_repairable(
    proof: Recovery, problem: Problem, budget: Budget
) -> tuple[DualSolution, Slack]:
    margins = (proof.factor_margin, proof.jacobian_margin, proof.spectral_margin)
    require(min(margins) > 0, "S3", "the three margins should be positive")
    dual = build_dual_solution(proof.dual, problem, budget)
    factors = compute_factors(proof.terms, budget)
    check_factor_margin(factors, proof.factor_margin, budget)
    j = build_jacobian(factors, problem, budget)
    check_jacobian_margin(proof, j, factors, problem, budget)
    check_spectral_margin(dual, problem, factors, proof.spectral_margin, budget)
    residual = _bound_tangent_residual(j, dual, factors, problem, budget)
    if count_varied_roles(problem) == 2:
        return dual, check_matrix_repair(proof, factors, residual, budget)
    return dual, check_tensor_repair(proof, dual, factors, residual, budget)


def check_factor_margin(factors: list[Factors], margin: Fraction, budget: Budget) -> None:
    """Rule E2: VᵀV − s²I ≻ 0."""
    budget.reserve_matrix(len(factors))
    v = Enclosure([term.v for term in factors], BITS, ENTRY_ERROR)
    matrix = sum_matrices(
        [multiply_transposed(v, v, get_working_bits(len(factors)), budget, lower=True)],
        identity=-margin,
    )
    require(
        is_enclosure_definite(matrix, budget),
        "E2",
        "the eigenvalues of VᵀV are not shown to exceed s²",
    )


def check_jacobian_margin(
    proof: Recovery, j: Sparse, factors: list[Factors], problem: Problem, budget: Budget
) -> None:
    """Rule E3: the test that `jacobian_route` names holds."""
    holds = passes_jacobian_test(proof, j, factors, problem, budget)
    require(holds, "E3", "the eigenvalues of JᵀJ + FFᵀ are not shown to exceed σ²")


def check_spectral_margin(
    dual: DualSolution, problem: Problem, factors: list[Factors], gamma: Fraction, budget: Budget
) -> None:
    """Rule E4: the route's test holds for Q and γ."""
    holds = passes_route_test(dual, problem, factors, gamma, budget)
    require(holds, "E4", "all but r eigenvalues of S̃ are not shown to exceed γ")


def check_tensor_repair(
    proof: Recovery, dual: DualSolution, factors: list[Factors], residual: Fraction, budget: Budget
) -> Slack:
    """Rule E5: ν < 1 and η < γ. The residual bounds ‖JᵀT̃ − g‖."""
    gamma = proof.spectral_margin
    root_rank = bound_root_above(len(factors))
    n3 = len(factors[0].w)
    budget.charge_steps(LOOP_STEPS * len(factors) ** 2 * n3)
    overlaps = (
        abs(dot(first.w, second.w)) + _bound_overlap_error(n3)
        for first, second in combinations(factors, 2)
    )
    nu = Fraction(max(overlaps, default=0), UNIT**2)
    require(nu < 1, "E5", "two z vectors are not shown to differ in direction")
    rho = residual * bound_root_above(1 / proof.jacobian_margin)
    epsilon = bound_kernel_residual(dual, factors, budget)
    tau = bound_root_above(min(dual.compute_squared_norm(), dual.compute_row_sum_bound()))
    c = 2 * root_rank * bound_root_above(1 / (1 - nu)) / proof.factor_margin
    eta = rho * (2 * tau + rho) + c * (epsilon + rho * root_rank)
    require(eta < gamma, "E5", "the repair bound η is not shown to be below γ")
    return Slack(rho, min(Fraction(1), (gamma - eta) / (2 * tau + 2 * rho + 1 + c * root_rank)))


def check_matrix_repair(
    proof: Recovery, factors: list[Factors], residual: Fraction, budget: Budget
) -> Slack:
    """Rule E6: d ≤ ½ and t > 0. The residual bounds ‖JᵀT̃ − g‖."""
    d = _bound_orthogonality_error(
        [term.u for term in factors], budget
    ) + _bound_orthogonality_error([term.v for term in factors], budget)
    require(2 * d <= 1, "E6", "the factors are not shown to be within 1/2 of orthogonal")
    rho = (residual + 5 * d) * bound_root_above(1 / proof.jacobian_margin)
    t = 1 - bound_root_above(max(Fraction(0), 1 - proof.spectral_margin)) - rho
    require(t > 0, "E6", "√(1 − γ) + ρ is not shown to be below 1")
    return Slack(rho, t)


def check_misfit(proof: Stability, problem: Problem, budget: Budget) -> None:
    """Rule A1: ‖X_Ω − y‖ ≤ δ."""
    residual = compute_residual(
        evaluate_terms(proof.recovery.terms, problem.positions, budget), problem
    )
    holds = proof.delta >= 0 and inner_product(residual, residual, budget) <= proof.delta**2
    require(holds, "A1", "the terms miss the data by more than δ")


def check_radius(proof: Stability, dual: DualSolution, slack: Slack) -> None:
    """Rule A2: radius ≥ 2δ·(β + (1 + β)(‖T̃‖_F + ρ)/t), where β = √(3r)/σ."""
    beta = bound_root_above(3 * len(proof.recovery.terms) / proof.recovery.jacobian_margin)
    proved = (
        2
        * proof.delta
        * (
            beta
            + (1 + beta) * (bound_root_above(dual.compute_squared_norm()) + slack.rho) / slack.t
        )
    )
    require(proof.radius >= proved, "A2", "the radius is below the one that is proved")


def _bound_overlap_error(length: int) -> int:
    """The error of an inner product of two rounded unit vectors, in multiples of 2^−2·BITS."""
    return 2 * length * ENTRY_ERROR * UNIT


def _bound_orthogonality_error(columns: list[list[int]], budget: Budget) -> Fraction:
    """An upper bound on ‖UᵀU − I‖_F, for unit columns. The diagonal is exactly zero."""
    budget.charge_steps(LOOP_STEPS * len(columns) ** 2 * len(columns[0]))
    error = _bound_overlap_error(len(columns[0]))
    return (
        bound_root_above(
            2 * sum((abs(dot(x, y)) + error) ** 2 for x, y in combinations(columns, 2))
        )
        / UNIT**2
    )


def _bound_tangent_residual(
    j: Sparse, dual: DualSolution, factors: list[Factors], problem: Problem, budget: Budget
) -> Fraction:
    """An upper bound on ‖JᵀT̃ − g‖."""
    error = j.error * sum(map(abs, dual.values)) + ENTRY_ERROR * UNIT
    target = (x << BITS for x in build_tangent_target(factors, problem))
    differences = map(sub, j.multiply_transposed(dual.values, budget), target)
    return bound_root_above(sum((abs(x) + error) ** 2 for x in differences)) / UNIT**2
