"""Real matrices, enclosed as fixed-point integer matrices with one error bound for all entries."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from math import isqrt
from operator import add, sub
from typing import NamedTuple

from . import accelerator
from .limits import LOOP_STEPS, Budget
from .rational import dot

# Vectors are held in multiples of 2^−BITS, so that a product of two dyadic numbers of the file is
# exact.
BITS = 96
UNIT = 1 << BITS

# Matrices with a side above SMALL_SIDE are held in multiples of 2^−LARGE_BITS, so that they fit
# machine integers.
SMALL_SIDE = 256
LARGE_BITS = 48


def get_working_bits(side: int) -> int:
    """The precision in which a matrix of this side is built."""
    return BITS if side <= SMALL_SIDE else LARGE_BITS


def pack_row(row: list[int]) -> Sequence[int]:
    """`row` as an array of 64-bit integers if it is longer than SMALL_SIDE and its entries fit, or
    else unchanged.
    """
    try:
        return array("q", row) if len(row) > SMALL_SIDE else row
    except OverflowError:
        return row


def round_error(error: int, dropped_bits: int) -> int:
    """An error bound in a coarser unit, for values that were rounded down to that unit."""
    return (error >> dropped_bits) + 2 if dropped_bits else error


class Enclosure(NamedTuple):
    """A real matrix whose entries, times 2^bits, are each within `error` of those of `rows`.

    Of a symmetric matrix, `rows` holds the lower triangle unless it is a factor in a product.
    """

    rows: Sequence[Sequence[int]]
    bits: int
    error: int

    def round_to_bits(self, bits: int) -> Enclosure:
        """The matrix rounded down to multiples of 2^−bits, where `bits` is at most `self.bits`."""
        dropped_bits = self.bits - bits
        if not dropped_bits:
            return self
        rows = [pack_row([x >> dropped_bits for x in row]) for row in self.rows]
        return Enclosure(rows, bits, round_error(self.error, dropped_bits))

    def to_full_matrix(self) -> Enclosure:
        """The full symmetric matrix, from its lower triangle."""
        rows = [
            pack_row([*row, *(below[i] for below in self.rows[i + 1 :])])
            for i, row in enumerate(self.rows)
        ]
        return Enclosure(rows, self.bits, self.error)

    def compute_max_row_sum(self) -> int:
        """The largest sum of absolute values in a row."""
        return max((sum(map(abs, row)) for row in self.rows), default=0)


def from_columns(columns: Sequence[Sequence[int]], height: int, error: int) -> Enclosure:
    """The matrix with these columns, which are in multiples of 2^−BITS."""
    return Enclosure([[column[i] for column in columns] for i in range(height)], BITS, error)


def _has_small_limbs(rows: Iterable[Sequence[int]], length: int) -> bool:
    """Whether both 24-bit limbs of every row have squared norms below 2⁶¹.

    A low limb has entries below 2²⁴, and a high limb is within 1, entry by entry, of the row over
    2²⁴.
    """
    high_norm = (isqrt(max(dot(row, row) for row in rows)) >> 24) + isqrt(length) + 2
    return length < 1 << 13 and high_norm * high_norm < 1 << 61


def multiply_transposed(
    left: Enclosure, right: Enclosure, bits: int, budget: Budget, *, lower: bool
) -> Enclosure:
    """left·rightᵀ, or its lower triangle. Each factor has at least one row."""
    left, right = left.round_to_bits(bits), right.round_to_bits(bits)
    length = len(left.rows[0])
    fits_int64 = bits == LARGE_BITS and _has_small_limbs(chain(left.rows, right.rows), length)
    budget.charge_steps(
        len(left.rows)
        * len(right.rows)
        * length
        * (4 if fits_int64 else LOOP_STEPS)
        // (2 if lower else 1)
    )
    rows: Iterator[list[int]]
    if fits_int64 and accelerator.use_numpy(len(left.rows)):
        from . import int64

        rows = int64.compute_product_rows(left.rows, right.rows, lower)
    else:
        rows = (
            [dot(row, other) >> bits for other in (right.rows[: i + 1] if lower else right.rows)]
            for i, row in enumerate(left.rows)
        )
    # |ab − ãb̃| ≤ |ã||b − b̃| + |b̃||a − ã| + |a − ã||b − b̃|.
    error = left.compute_max_row_sum() * right.error + right.compute_max_row_sum() * left.error
    error += length * left.error * right.error
    return Enclosure(list(map(pack_row, rows)), bits, round_error(error, bits))


def scale_matrix(matrix: Enclosure, factor: Fraction) -> Enclosure:
    """factor·matrix."""
    # The multiplier is within 1 of factor·2^precision, which moves no entry by as much as one unit.
    precision = max(max(map(abs, row)) for row in matrix.rows).bit_length()
    multiplier = (factor.numerator << precision) // factor.denominator
    rows = [pack_row([x * multiplier >> precision for x in row]) for row in matrix.rows]
    return Enclosure(
        rows, matrix.bits, abs(factor.numerator) * matrix.error // factor.denominator + 3
    )


def sum_matrices(
    added: Sequence[Enclosure], subtracted: Sequence[Enclosure] = (), identity: Fraction | int = 0
) -> Enclosure:
    """Σ added − Σ subtracted + identity·I, for lower triangles of one side and one precision."""
    first = added[0]
    diagonal = (identity.numerator << first.bits) // identity.denominator
    rows = []
    for i, start in enumerate(first.rows):
        entries: Iterable[int] = start
        for matrix in added[1:]:
            entries = map(add, entries, matrix.rows[i])
        for matrix in subtracted:
            entries = map(sub, entries, matrix.rows[i])
        row = list(entries)
        row[i] += diagonal
        rows.append(pack_row(row))
    return Enclosure(rows, first.bits, 1 + sum(matrix.error for matrix in chain(added, subtracted)))


def partial_transpose(lower: Sequence[Sequence[int]], n3: int) -> list[Sequence[int]]:
    """B^Γ[(b,c), (b′,c′)] = B[(b,c′), (b′,c)], on lower triangles.

    Blocks with b = b′ are symmetric, so unchanged.
    """
    rows = []
    for start in range(0, len(lower), n3):
        for c in range(n3):
            row = list(lower[start + c])
            for other in range(n3 if start else 0):
                row[other:start:n3] = lower[start + other][c:start:n3]
            rows.append(pack_row(row))
    return rows
