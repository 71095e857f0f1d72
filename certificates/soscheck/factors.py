"""The unit vectors of the terms, and their Jacobian (sections 5.2 and 5.4)."""

from __future__ import annotations

from math import isqrt
from typing import NamedTuple

from .enclosure import BITS
from .limits import LOOP_STEPS, Budget
from .model import Term
from .rational import dot
from .sparse import Sparse
from .tensor import Problem

# Errors, in multiples of 2^−BITS: of an entry of a unit vector, and of a product of two such
# entries, rounded down.
ENTRY_ERROR = 1
PRODUCT_ERROR = 3


class Factors(NamedTuple):
    """The unit vectors of a term in multiples of 2^−BITS.

    They are rounded towards zero, so no norm exceeds 1.
    """

    u: list[int]
    v: list[int]
    w: list[int]


def _normalize_vector(vector: list[int], budget: Budget) -> list[int]:
    squared_norm = dot(vector, vector)
    budget.charge_products(len(vector), squared_norm.bit_length(), 2 * BITS)
    return [isqrt((x * x << 2 * BITS) // squared_norm) * (1 if x > 0 else -1) for x in vector]


def compute_factors(terms: list[Term], budget: Budget) -> list[Factors]:
    """u, v and w for each term."""
    return [
        Factors(*(_normalize_vector(vector, budget) for vector in term.vectors)) for term in terms
    ]


def count_varied_roles(problem: Problem) -> int:
    """The number of roles that have columns in J. A matrix has none for z."""
    return 2 if problem.sides[2] == 1 else 3


def compute_column_starts(problem: Problem, rank: int) -> list[int]:
    """The column of J for a role, slice and term is starts[role] + slice·r + term.

    The last start is J's width.
    """
    return [rank * sum(problem.sides[:role]) for role in range(count_varied_roles(problem) + 1)]


def build_jacobian(factors: list[Factors], problem: Problem, budget: Budget) -> Sparse:
    """J, with a row for each observed position. The caller has checked its size."""
    rank = len(factors)
    roles = count_varied_roles(problem)
    budget.charge_steps(4 * LOOP_STEPS * len(problem.positions) * rank * roles)
    starts = compute_column_starts(problem, rank)
    rows = []
    for a, b, c in problem.positions:
        row = list(enumerate([v[b] * w[c] >> BITS for _, v, w in factors], starts[0] + a * rank))
        row += enumerate([u[a] * w[c] >> BITS for u, _, w in factors], starts[1] + b * rank)
        if roles == 3:
            row += enumerate([u[a] * v[b] >> BITS for u, v, _ in factors], starts[2] + c * rank)
        rows.append(row)
    return Sparse(rows, starts[-1], PRODUCT_ERROR)


def build_gauge_rows(factors: list[Factors], problem: Problem) -> list[list[tuple[int, int]]]:
    """The rows of Fᵀ."""
    rank = len(factors)
    starts = compute_column_starts(problem, rank)

    def build_row(vector: list[int], role: int, term: int) -> list[tuple[int, int]]:
        return [(starts[role] + index * rank + term, x) for index, x in enumerate(vector)]

    if count_varied_roles(problem) == 2:
        return [build_row(other.v, 1, term) for term in range(rank) for other in factors]
    return [build_row(factors[term][role], role, term) for term in range(rank) for role in (1, 2)]


def build_tangent_target(factors: list[Factors], problem: Problem) -> list[int]:
    """g, in the order of the columns of J."""
    roles = range(count_varied_roles(problem))
    return [
        term[role][index]
        for role in roles
        for index in range(problem.sides[role])
        for term in factors
    ]
