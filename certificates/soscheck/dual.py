"""The tensor T̃ and the matrix B of a dual solution (section 5.2)."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from .enclosure import BITS, UNIT
from .limits import LOOP_STEPS, Budget
from .model import Compressed, Direct, Dual, Dyadic, Probes
from .probes import check_probes
from .rational import dot, kronecker
from .sparse import Sparse
from .tensor import Problem, check_dyadic
from .verdict import require

MAX_ENCLOSED_VALUE = 4096


class DualSolution(NamedTuple):
    """A dual solution that meets rule S3. Every vector is exact, in multiples of 2^−BITS."""

    source: Dual
    values: list[int]
    tensor: Sparse
    squares: list[list[int]]
    repairs: list[tuple[list[int], list[int], list[int]]]

    def compute_squared_norm(self) -> Fraction:
        """‖T̃‖_F²."""
        return Fraction(dot(self.values, self.values), UNIT**2)

    def compute_row_sum_bound(self) -> Fraction:
        """τ₁, the largest row sum of |T̃||T̃|ᵀ."""
        sums = self.tensor.compute_column_sums()
        return Fraction(
            max(sum(abs(x) * sums[pair] for pair, x in row) for row in self.tensor.rows), UNIT**2
        )

    def list_outer_products(self) -> list[tuple[list[int], list[int]]]:
        """Vectors (a, b) with B = θ·T̃ᵀT̃ + Σ abᵀ."""
        products = [(square, square) for square in self.squares]
        for pairs, f, h in self.repairs:
            # f and h are multiples of 2⁻⁴⁸, so the shift drops only zeros.
            rank_one = [x >> BITS for x in kronecker(f, h)]
            products += [(pairs, rank_one), (rank_one, pairs)]
        return products


def check_route_applies(dual: Dual) -> None:
    """Rule S3: B has the form that the route needs."""
    if isinstance(dual.route, Direct):
        return
    if isinstance(dual.route, Probes):
        check_probes(dual.route)
        require(
            0 <= dual.theta <= 1 and not dual.squares,
            "S3",
            "the route probes needs 0 ≤ θ ≤ 1 and no squares",
        )
        return
    require(dual.theta == 0 and not dual.squares, "S3", "this route needs θ = 0 and no squares")
    if isinstance(dual.route, Compressed):
        require(dual.route.kappa > 0, "S3", "κ should be positive")
    else:
        require(not dual.repairs, "S3", "the route row-sums needs no repairs")


def check_enclosable(dual: Dual) -> None:
    """Rule S4: θ and κ are small enough to enclose."""
    kappa = dual.route.kappa if isinstance(dual.route, Compressed) else 0
    require(
        max(abs(dual.theta), kappa) <= MAX_ENCLOSED_VALUE,
        "S4",
        f"θ or κ is above {MAX_ENCLOSED_VALUE}",
    )


def build_dual_solution(dual: Dual, problem: Problem, budget: Budget) -> DualSolution:
    """Apply rules S3 and S4 to `dual`, except its route, and scale its vectors by 2^BITS."""

    def to_fixed_point(vector: Dyadic, length: int, name: str) -> list[int]:
        check_dyadic(vector, length, name)
        budget.charge_steps(LOOP_STEPS * length)
        return [x << BITS - vector.bits for x in vector.values]

    _, n2, n3 = problem.sides
    values = to_fixed_point(dual.tensor, len(problem.positions), "the dual tensor")
    squares = [to_fixed_point(square, n2 * n3, "a square") for square in dual.squares]
    repairs = [
        (
            to_fixed_point(pairs, n2 * n3, "a repair's pairs"),
            to_fixed_point(y, n2, "a repair's y"),
            to_fixed_point(z, n3, "a repair's z"),
        )
        for pairs, y, z in dual.repairs
    ]
    check_enclosable(dual)
    return DualSolution(
        dual, values, Sparse(problem.unfold_values(values), n2 * n3, 0), squares, repairs
    )
