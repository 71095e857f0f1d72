"""Sums of squares (section 4)."""

from __future__ import annotations

from collections.abc import Sequence

from .definite import is_definite
from .enclosure import Enclosure
from .limits import Budget, count_words
from .model import Gram
from .polynomial import Polynomial, add, combine_linearly, multiply
from .rational import compute_max_bits, dot
from .verdict import require


def check_gram_shape(gram: Gram) -> None:
    """Rule S3: a positive denominator, and a lower triangle with one row per basis polynomial."""
    require(gram.denominator > 0, "S3", "the denominator of a Gram matrix should be positive")
    is_triangle = [len(row) for row in gram.rows] == list(range(1, len(gram.basis) + 1))
    require(
        is_triangle, "S3", "the rows of a Gram matrix should be the lower triangle for its basis"
    )


def check_semidefinite(
    lower: Sequence[Sequence[int]], kernel: list[list[int]], budget: Budget
) -> None:
    """Rule G1: Mk = 0 for each kernel vector k, and M + Σ cₖ·kkᵀ ≻ 0.

    The caller has reserved the side.
    """
    side = len(lower)
    require(
        all(len(vector) == side for vector in kernel),
        "S3",
        f"a kernel vector should have length {side}",
    )
    if kernel and side:
        matrix_bits, kernel_bits = (
            max(map(compute_max_bits, lower)),
            max(map(compute_max_bits, kernel)),
        )
        budget.check_size(
            side**2 // 2 * (count_words(matrix_bits + 2 * kernel_bits) // 8),
            "a matrix of long numbers",
        )
        budget.charge_products(len(kernel) * side**2, matrix_bits + kernel_bits, kernel_bits)
        rows = Enclosure(lower, 0, 0).to_full_matrix().rows
        vanishes = not any(dot(row, vector) for vector in kernel for row in rows)
        require(vanishes, "G1", "a listed kernel vector is not in the kernel of its matrix")
        lower = _add_kernel(lower, kernel)
    require(
        is_definite(lower, budget),
        "G1",
        f"a matrix of side {side} is not shown definite beyond its listed kernel",
    )


def _add_kernel(lower: Sequence[Sequence[int]], kernel: list[list[int]]) -> list[list[int]]:
    """A positive multiple of M + Σ cₖ·kkᵀ, where the power of two cₖ brings cₖ‖k‖² near M's largest
    diagonal entry.
    """
    diagonal_bits = compute_max_bits(row[-1] for row in lower)
    norm_bits = [dot(vector, vector).bit_length() for vector in kernel]
    max_bits = max(diagonal_bits, *norm_bits)
    unweighted = [[vector[i] for vector in kernel] for i in range(len(lower))]
    weighted = [[x << max_bits - norm_bits[k] for k, x in enumerate(row)] for row in unweighted]
    return [
        [
            (x << max_bits - diagonal_bits) + dot(weighted[i], unweighted[j])
            for j, x in enumerate(row)
        ]
        for i, row in enumerate(lower)
    ]


def expand_sum_of_squares(gram: Gram, budget: Budget) -> Polynomial:
    """The polynomial bᵀMb, once rules S3 and G1 have shown it to be a sum of squares."""
    check_gram_shape(gram)
    budget.reserve_matrix(len(gram.basis))
    check_semidefinite(gram.rows, gram.kernel, budget)
    parts = []
    for i, row in enumerate(gram.rows):
        weighted = [(x if i == j else 2 * x, gram.basis[j]) for j, x in enumerate(row) if x]
        parts.append(multiply(gram.basis[i], combine_linearly(weighted, budget), budget))
    total = add(parts, budget)
    return Polynomial(total.terms, total.denominator * gram.denominator)
