"""S̃ + QQᵀ − γI as an operator, for the route `probes` (section 5.3)."""

from __future__ import annotations

from fractions import Fraction

from .crossed import build_crossed_gram, count_crossed_entries
from .dual import DualSolution
from .factors import PRODUCT_ERROR
from .linear_map import Operator, make_congruence
from .model import Dual
from .sparse import Sparse
from .tensor import Problem


def _depends_on_b(problem: Problem) -> bool:
    """Γ does nothing to a symmetric matrix if n₂ or n₃ is 1, and then Z̃ = 0."""
    return min(problem.sides[1:]) > 1


def count_slack_entries(dual: Dual, problem: Problem, rank: int) -> tuple[int, int]:
    """The entries of the operator's maps: those of T̃, Q, G and C, and those of (T̃ᵀT̃)^Γ."""
    repairs, crossed = (
        (len(dual.repairs), bool(dual.theta)) if _depends_on_b(problem) else (0, False)
    )
    return len(problem.positions) + (rank + 5 * repairs) * problem.pairs(), count_crossed_entries(
        problem
    ) if crossed else 0


def build_slack_operator(
    dual: DualSolution, problem: Problem, q: list[list[int]], gamma: Fraction
) -> Operator:
    """(1 − γ)I − (1 − θ)T̃ᵀT̃ − θ(T̃ᵀT̃)^Γ − the repairs' part of GCGᵀ + QQᵀ.

    No entry of T̃ is above 1.
    """
    side = problem.pairs()
    theta = dual.source.theta if _depends_on_b(problem) else Fraction(0)
    summands = [(theta - 1, make_congruence(dual.tensor))]
    if theta:
        summands.append((-theta, [build_crossed_gram(dual, problem)]))
    if dual.repairs and _depends_on_b(problem):
        summands.append((Fraction(-1), make_congruence(*_build_repair_matrices(dual, problem))))
    if q:
        summands.append(
            (
                Fraction(1),
                make_congruence(Sparse([list(enumerate(x)) for x in q], side, PRODUCT_ERROR)),
            )
        )
    return Operator(side, 1 - gamma, summands)


def _build_repair_matrices(dual: DualSolution, problem: Problem) -> tuple[Sparse, Sparse]:
    """Gᵀ and C, without the part that belongs to T̃."""
    _, n2, n3 = problem.sides
    g: list[list[tuple[int, int]]] = []
    c: list[list[tuple[int, int]]] = []
    for pairs, f, h in dual.repairs:
        start = len(g)
        g += [list(enumerate(h, b * n3)) for b in range(n2)]
        c += [
            list(enumerate([-f[b], *pairs[b * n3 : (b + 1) * n3]], start + n2)) for b in range(n2)
        ]
        g.append(list(enumerate(pairs)))
        c.append(list(enumerate([-x for x in f], start)))
        g += [[(b * n3 + z, x) for b, x in enumerate(f)] for z in range(n3)]
        c += [list(enumerate(pairs[z::n3], start)) for z in range(n3)]
    return Sparse(g, n2 * n3, 0), Sparse(c, len(c), 0)
