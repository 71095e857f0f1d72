"""The quantity ε of rule E5 (section 5.4)."""

from __future__ import annotations

from fractions import Fraction
from itertools import chain
from operator import sub

from .dual import DualSolution
from .enclosure import BITS, UNIT, Enclosure, get_working_bits, multiply_transposed
from .factors import ENTRY_ERROR, Factors
from .limits import LOOP_STEPS, Budget
from .rational import bound_root_above, dot, kronecker
from .sparse import Sparse


def bound_kernel_residual(dual: DualSolution, factors: list[Factors], budget: Budget) -> Fraction:
    """An upper bound on ε = ‖Q + Z̃Q − T̃ᵀU‖_F.

    It is computed for the rounded u, v, w and θ, exactly but for the product with (T̃ᵀT̃)^Γ.
    Rounding moves u and q = v ⊗ w by at most (n₁ + n₂ + n₃) units in norm, and θ by one. Also
    ‖Z̃‖ ≤ 2‖B‖_F, since Γ permutes entries.
    """
    n1, n2, n3 = map(len, factors[0])
    theta = dual.source.theta.numerator * UNIT // dual.source.theta.denominator
    budget.check_size(n2 * n3, "a vector indexed by pairs")
    budget.charge_steps(
        4 * LOOP_STEPS * len(factors) * n2 * n3 * (2 + len(dual.squares) + 2 * len(dual.repairs))
    )
    products = dual.list_outer_products()
    squares = squared_errors = 0
    for u, v, w in factors:
        # The column is in multiples of 2^−4·BITS, and at the end of 2^−5·BITS.
        q = kronecker(v, w)
        column = [x << 2 * BITS for x in map(sub, q, dual.tensor.multiply_transposed(u, budget))]
        for a, b in products:
            # With a and b read as n₂×n₃ matrices, (abᵀ)^Γ (v ⊗ w) = (aw) ⊗ (bᵀv).
            projection = dot(b, q)
            aw = [dot(a[start : start + n3], w) for start in range(0, n2 * n3, n3)]
            crossed = kronecker(aw, [dot(b[c::n3], v) for c in range(n3)])
            column = [x + projection * a[pair] - crossed[pair] for pair, x in enumerate(column)]
        column = [x << BITS for x in column]
        if theta:
            null_part, error = _multiply_null_gram(dual.tensor, v, w, q, budget)
            column = [x + theta * null_part[pair] for pair, x in enumerate(column)]
            squared_errors += n2 * n3 * (theta * error) ** 2
        squares += dot(column, column)
    # ‖abᵀ‖_F ≤ (‖a‖² + ‖b‖²)/2, ‖T̃ᵀT̃‖_F ≤ ‖T̃‖_F², and ‖T̃‖ ≤ 1 + ‖T̃‖_F².
    twice_b = Fraction(sum(dot(a, a) + dot(b, b) for a, b in products), UNIT**2)
    twice_b += 2 * Fraction(abs(theta) + 1, UNIT) * dual.compute_squared_norm()
    sensitivity = 2 + twice_b + 3 * dual.compute_squared_norm()
    computed = (bound_root_above(squares) + bound_root_above(squared_errors)) / UNIT**5
    return computed + len(factors) * (n1 + n2 + n3) * ENTRY_ERROR * sensitivity / UNIT


def _multiply_null_gram(
    tensor: Sparse, v: list[int], w: list[int], q: list[int], budget: Budget
) -> tuple[list[int], int]:
    """(T̃ᵀT̃ − (T̃ᵀT̃)^Γ)q for q = v ⊗ w, and a bound on the error of each entry, in multiples of
    2^−4·BITS.

    With Tₐ the slices of x, the second part is Σₐ (Tₐw) ⊗ (Tₐᵀv), which is one product of matrices.
    """
    n1, n2, n3 = len(tensor.rows), len(v), len(w)
    budget.check_size(n1 * (n2 + n3), "the slices' products with a term")
    budget.charge_steps(LOOP_STEPS * (6 * sum(map(len, tensor.rows)) + 4 * n1 * (n2 + n3)))
    left, right = [[0] * n1 for _ in range(n2)], [[0] * n1 for _ in range(n3)]
    for a, row in enumerate(tensor.rows):
        for pair, x in row:
            b, c = divmod(pair, n3)
            left[b][a] += x * w[c]
            right[c][a] += x * v[b]
    bits = get_working_bits(n2 * n3)
    crossed = multiply_transposed(
        Enclosure(left, 2 * BITS, 0), Enclosure(right, 2 * BITS, 0), bits, budget, lower=False
    )
    gram_product = tensor.multiply_transposed(
        [sum(x * q[pair] for pair, x in row) for row in tensor.rows], budget
    )
    shift = 4 * BITS - bits
    return [
        gram_product[pair] - (x << shift) for pair, x in enumerate(chain(*crossed.rows))
    ], crossed.error << shift
