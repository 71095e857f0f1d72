"""The function N of section 5.7, from an approximate inverse Y of the matrix B."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from math import isqrt
from typing import NamedTuple

from .limits import LOOP_STEPS, Budget
from .magnitude import (
    Magnitude,
    align_magnitudes,
    bound_square_root,
    divide_up,
    multiply_up,
    round_up,
)
from .rational import compute_max_bits, dot

FRACTION_BITS = 128


class RoundedVector(NamedTuple):
    """A vector in units of 2^exponent, rounded down to at most FRACTION_BITS + 1 bits."""

    values: list[int]
    exponent: int


class InverseNorm(NamedTuple):
    """N(b) ≤ scale·√(bᵀ·gram·b), where `gram` is a multiple of |YᵀY|, entry by entry."""

    gram: list[list[int]]
    scale: Magnitude

    def bound_above(self, bounds: Sequence[Magnitude]) -> Magnitude:
        """An upper bound on N(bounds)."""
        values, exponent = align_magnitudes(bounds)
        square = dot(values, [dot(row, values) for row in self.gram])
        return multiply_up(self.scale, bound_square_root(round_up(square, 2 * exponent)))


def round_vector(numerators: list[int], denominator: int) -> RoundedVector:
    """The vector numerators/denominator, for a positive denominator."""
    shift = FRACTION_BITS + denominator.bit_length() - compute_max_bits(numerators) - 1
    return RoundedVector(
        [(x << shift if shift >= 0 else x >> -shift) // denominator for x in numerators], -shift
    )


def build_inverse_norm(vectors: list[RoundedVector], budget: Budget) -> InverseNorm | None:
    """N for the matrix B with the rows `vectors`, or None if B is not shown invertible.

    The charge includes two calls of `bound_above`.
    """
    side = len(vectors)
    budget.check_size(4 * side**2, "the inverse of the vectors of a support")
    budget.charge_steps(20 * LOOP_STEPS * (side + 2) ** 3)
    exponent = max(vector.exponent for vector in vectors)
    rows = [[x >> exponent - vector.exponent for x in vector.values] for vector in vectors]
    inverse = _approximate_inverse(rows)
    if inverse is None:
        return None
    # B = (rows + E)·2^exponent with 0 ≤ E < 1 entry by entry, so ‖E‖_F < side. With
    # Y = inverse·2^−exponent/unit, η·unit ≤ ‖unit·Id − inverse·rows‖_F + ‖inverse‖_F·side.
    unit = 1 << 2 * FRACTION_BITS
    columns = list(zip(*rows))
    residual_square = sum(
        (dot(row, column) - (unit if i == j else 0)) ** 2
        for i, row in enumerate(inverse)
        for j, column in enumerate(columns)
    )
    inverse_square = sum(dot(row, row) for row in inverse)
    margin = unit - (isqrt(residual_square) + 1) - (isqrt(inverse_square) + 1) * side
    if margin <= 0:
        return None
    inverse_columns = list(zip(*inverse))
    return InverseNorm(
        [[abs(dot(left, right)) for right in inverse_columns] for left in inverse_columns],
        multiply_up(divide_up(1, margin), round_up(1, -exponent)),
    )


def _approximate_inverse(matrix: list[list[int]]) -> list[list[int]] | None:
    """About 4^FRACTION_BITS·matrix⁻¹, by fixed-point Gauss-Jordan elimination.

    None if a pivot is zero or an entry exceeds 2·FRACTION_BITS bits. The caller verifies the
    result.
    """
    side = len(matrix)
    rows = [
        [*row, *(int(i == j) << FRACTION_BITS for j in range(side))] for i, row in enumerate(matrix)
    ]
    for column in range(side):
        pivot_size, pivot_index = max((abs(rows[i][column]), i) for i in range(column, side))
        if not pivot_size:
            return None
        rows[column], rows[pivot_index] = rows[pivot_index], rows[column]
        pivot_row = [(x << FRACTION_BITS) // rows[column][column] for x in rows[column]]
        rows = [
            pivot_row
            if i == column
            else [x - (row[column] * y >> FRACTION_BITS) for x, y in zip(row, pivot_row)]
            for i, row in enumerate(rows)
        ]
        if compute_max_bits(chain.from_iterable(rows)) > 2 * FRACTION_BITS:
            return None
    return [row[side:] for row in rows]
