"""The three tests of rule E3 (section 5.4)."""

from __future__ import annotations

from fractions import Fraction
from math import prod

from . import enclosure
from .definite import is_enclosure_definite
from .elimination import Border, is_bordered_definite
from .factors import (
    ENTRY_ERROR,
    Factors,
    build_gauge_rows,
    compute_column_starts,
    count_varied_roles,
)
from .limits import Budget
from .linear_map import Operator, make_congruence
from .model import Core, Probes, Recovery
from .probes import check_probes, is_operator_definite
from .sparse import Sparse
from .tensor import Problem
from .verdict import require


def reserve_jacobian_test(proof: Recovery, problem: Problem, budget: Budget) -> None:
    """Apply rule S3 to `jacobian_route`, and charge for the work that depends only on its size."""
    route = proof.jacobian_route
    rank = len(proof.terms)
    roles = count_varied_roles(problem)
    side = compute_column_starts(problem, rank)[-1]
    budget.check_size(len(problem.positions) * rank, "the Jacobian")
    gauge = rank * rank * problem.sides[1] if roles == 2 else rank * sum(problem.sides[1:])
    budget.check_size(gauge, "F")
    if isinstance(route, Probes):
        check_probes(route)
        budget.reserve_probes(
            side + len(problem.positions),
            route.steps,
            len(problem.positions) * rank * roles + gauge,
        )
    elif isinstance(route, Core):
        for role, slices in enumerate(route.slices):
            is_ordered = slices == sorted(set(slices)) and all(
                index < problem.sides[role] for index in slices
            )
            require(
                is_ordered,
                "S3",
                "the core should list slices that exist, in strictly ascending order",
            )
        budget.reserve_matrix(rank * sum(map(len, route.slices[:roles])))
    else:
        budget.reserve_matrix(side)


def passes_jacobian_test(
    proof: Recovery, j: Sparse, factors: list[Factors], problem: Problem, budget: Budget
) -> bool:
    """The test that `jacobian_route` names, after `reserve_jacobian_test`."""
    route = proof.jacobian_route
    margin = proof.jacobian_margin
    gauge = build_gauge_rows(factors, problem)
    if isinstance(route, Probes):
        phi = Fraction(len(problem.positions), prod(problem.sides))
        summands = [
            (Fraction(1), make_congruence(j)),
            (phi, make_congruence(Sparse(gauge, j.width, ENTRY_ERROR))),
        ]
        return is_operator_definite(Operator(j.width, -margin, summands), route)
    if isinstance(route, Core):
        return _passes_core_test(route, j, gauge, len(factors), problem, margin, budget)
    return _is_gram_above_margin(Sparse(j.rows + gauge, j.width, j.error), margin, budget)


def _is_gram_above_margin(matrix: Sparse, margin: Fraction, budget: Budget) -> bool:
    return is_enclosure_definite(
        enclosure.sum_matrices([matrix.gram(budget)], identity=-margin), budget
    )


def _passes_core_test(
    core: Core,
    j: Sparse,
    gauge: list[list[tuple[int, int]]],
    rank: int,
    problem: Problem,
    margin: Fraction,
    budget: Budget,
) -> bool:
    """J′ᵀJ′ + F′F′ᵀ − σ²I ≻ 0."""
    roles = range(count_varied_roles(problem))
    starts = compute_column_starts(problem, rank)
    core_columns = (
        starts[role] + index * rank + term
        for role in roles
        for index in core.slices[role]
        for term in range(rank)
    )
    core_indices = {column: index for index, column in enumerate(core_columns)}
    core_slices = [set(slices) for slices in core.slices]
    rows = [[entry for entry in row if entry[0] in core_indices] for row in gauge]
    borders: dict[tuple[int, int], Border] = {
        (role, index): []
        for role in roles
        for index in range(problem.sides[role])
        if index not in core_slices[role]
    }
    row_borders: list[Border | None] = [None] * len(rows)
    for index, position in enumerate(problem.positions):
        outside_slices = [
            (role, position[role]) for role in roles if position[role] not in core_slices[role]
        ]
        if len(outside_slices) <= 1:
            rows.append(j.rows[index])
            row_borders.append(borders[outside_slices[0]] if outside_slices else None)
    if j.width <= enclosure.SMALL_SIDE:
        # A small matrix is tested without elimination, which allows long integers.
        budget.reserve_matrix(j.width)
        return _is_gram_above_margin(Sparse(rows, j.width, j.error), margin, budget)
    core_rows = [
        [(core_indices[column], x) for column, x in row if column in core_indices] for row in rows
    ]
    for index, border in enumerate(row_borders):
        if border is not None:
            border.append(
                ([x for column, x in rows[index] if column not in core_indices], core_rows[index])
            )
    return is_bordered_definite(
        Sparse(core_rows, len(core_indices), j.error), list(borders.values()), margin, budget
    )
