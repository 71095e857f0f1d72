"""The four tests that S̃ has at most r eigenvalues that are at most γ (section 5.3)."""

from __future__ import annotations

from fractions import Fraction

from .definite import is_enclosure_definite
from .dual import DualSolution, check_route_applies
from .enclosure import (
    BITS,
    UNIT,
    Enclosure,
    from_columns,
    get_working_bits,
    multiply_transposed,
    partial_transpose,
    round_error,
    scale_matrix,
    sum_matrices,
)
from .factors import PRODUCT_ERROR, Factors
from .limits import Budget
from .model import Compressed, Direct, Dual, Probes, RowSums
from .probes import is_operator_definite
from .rational import kronecker
from .slack_operator import build_slack_operator, count_slack_entries
from .sparse import Sparse
from .tensor import Problem


def reserve_route_test(dual: Dual, problem: Problem, rank: int, budget: Budget) -> None:
    """Apply rule S3 to the route, and charge for the work that depends only on its size."""
    check_route_applies(dual)
    if isinstance(dual.route, Direct):
        budget.reserve_matrix(problem.pairs())
    elif isinstance(dual.route, Compressed):
        budget.reserve_matrix(_compute_compressed_side(dual, problem))
    elif isinstance(dual.route, Probes):
        budget.reserve_probes(
            problem.pairs(), dual.route.steps, *count_slack_entries(dual, problem, rank)
        )


def _compute_compressed_side(dual: Dual, problem: Problem) -> int:
    n1, n2, n3 = problem.sides
    return n1 + len(dual.repairs) * (n2 + 1 + n3)


def passes_route_test(
    dual: DualSolution, problem: Problem, factors: list[Factors], gamma: Fraction, budget: Budget
) -> bool:
    """The test that the route names, after `reserve_route_test`.

    Q has a column v ⊗ w for each of the factors.
    """
    route = dual.source.route
    if isinstance(route, RowSums):
        return dual.compute_row_sum_bound() + gamma < 1
    if isinstance(route, Probes):
        # Section 5.3 lets a checker reject an entry above 1.
        if max(map(abs, dual.values)) > UNIT:
            return False
        return is_operator_definite(
            build_slack_operator(dual, problem, _build_q_columns(factors, problem, budget), gamma),
            route,
        )
    if isinstance(route, Compressed):
        return gamma < 1 and is_enclosure_definite(
            _build_compressed_matrix(dual, problem, factors, gamma, route.kappa, budget), budget
        )
    return is_enclosure_definite(
        _build_direct_matrix(dual, problem, factors, gamma, budget), budget
    )


def _build_q_columns(factors: list[Factors], problem: Problem, budget: Budget) -> list[list[int]]:
    budget.check_size(len(factors) * problem.pairs(), "Q")
    return [[x >> BITS for x in kronecker(v, w)] for _, v, w in factors]


def _build_direct_matrix(
    dual: DualSolution, problem: Problem, factors: list[Factors], gamma: Fraction, budget: Budget
) -> Enclosure:
    """S̃ + QQᵀ − γI = (1 − γ)I + B − B^Γ − T̃ᵀT̃ + QQᵀ."""
    side = problem.pairs()
    bits = get_working_bits(side)
    gram = dual.tensor.gram(budget)
    q = from_columns(_build_q_columns(factors, problem, budget), side, PRODUCT_ERROR)
    added, subtracted = [multiply_transposed(q, q, bits, budget, lower=True)], [gram]
    # Γ does nothing to a symmetric matrix if n₂ or n₃ is 1.
    if min(problem.sides[1:]) > 1:
        products = dual.list_outer_products()
        left, right = (from_columns([pair[k] for pair in products], side, 0) for k in range(2))
        b = multiply_transposed(left, right, bits, budget, lower=True)
        if dual.source.theta:
            b = sum_matrices([b, scale_matrix(gram, dual.source.theta)])
        added.append(b)
        subtracted.append(Enclosure(partial_transpose(b.rows, problem.sides[2]), bits, b.error))
    return sum_matrices(added, subtracted, identity=1 - gamma)


def _build_compressed_matrix(
    dual: DualSolution,
    problem: Problem,
    factors: list[Factors],
    gamma: Fraction,
    kappa: Fraction,
    budget: Budget,
) -> Enclosure:
    """(1 − γ)K − KCK + GᵀQQᵀG."""
    n1 = problem.sides[0]
    side = _compute_compressed_side(dual.source, problem)
    budget.check_size(problem.pairs(), "a vector indexed by pairs")
    bits = get_working_bits(side)
    g = _build_matrix_g(dual, problem, side)
    k = sum_matrices([g.gram(budget)], identity=kappa)
    full_k = k.to_full_matrix()
    kck = multiply_transposed(
        full_k, _multiply_by_c(full_k, dual, n1, budget), bits, budget, lower=True
    )
    columns = [
        [x >> BITS for x in g.multiply_transposed(q, budget)]
        for q in _build_q_columns(factors, problem, budget)
    ]
    gq = from_columns(
        columns, side, round_error(PRODUCT_ERROR * max(g.compute_column_sums().values()), BITS)
    )
    return sum_matrices(
        [scale_matrix(k, 1 - gamma), multiply_transposed(gq, gq, bits, budget, lower=True)], [kck]
    )


def _build_matrix_g(dual: DualSolution, problem: Problem, side: int) -> Sparse:
    """The columns of T̃ᵀ and then, for each repair, the e_b ⊗ h, l, and the f ⊗ e_c.

    Rows are pairs.
    """
    n1, n2, n3 = problem.sides
    rows: list[list[tuple[int, int]]] = [[] for _ in range(n2 * n3)]
    for a, entries in enumerate(dual.tensor.rows):
        for pair, value in entries:
            rows[pair].append((a, value))
    for index, (pairs, f, h) in enumerate(dual.repairs):
        start = n1 + index * (n2 + 1 + n3)
        for pair, row in enumerate(rows):
            b, c = divmod(pair, n3)
            row += [(start + b, h[c]), (start + n2, pairs[pair]), (start + n2 + 1 + c, f[b])]
    return Sparse(rows, side, 0)


def _multiply_by_c(k: Enclosure, dual: DualSolution, n1: int, budget: Budget) -> Enclosure:
    """KC, where C is block diagonal: the identity, and then a symmetric block for each repair."""
    rows = [list(row[:n1]) for row in k.rows]
    error = k.error
    start = n1
    for pairs, f, h in dual.repairs:
        n2, n3 = len(f), len(h)
        block = [[0] * n2 + [-f[b], *pairs[b * n3 : (b + 1) * n3]] for b in range(n2)]
        block.append([-x for x in f] + [0] * (1 + n3))
        block += [pairs[c::n3] + [0] * (1 + n3) for c in range(n3)]
        columns = Enclosure([row[start : start + len(block)] for row in k.rows], k.bits, k.error)
        part = multiply_transposed(columns, Enclosure(block, BITS, 0), k.bits, budget, lower=False)
        for index, row in enumerate(rows):
            row.extend(part.rows[index])
        error, start = max(error, part.error), start + len(block)
    return Enclosure(rows, k.bits, error)
