"""The matrix (T̃ᵀT̃)^Γ, as a sparse map (section 5.3)."""

from __future__ import annotations

from array import array
from collections import Counter
from fractions import Fraction

from . import accelerator
from .dual import DualSolution
from .enclosure import BITS
from .linear_map import LinearMap
from .sparse_rows import Row, compute_max_row_length, compute_max_row_sum
from .tensor import Problem

# Entries of T̃ are at most 1, so at this precision they and their rounded products fit 32 bits.
CROSSED_BITS = 30

# Rounding two such entries and then their product changes the product by at most this many units.
_PRODUCT_ERROR = 3


def count_crossed_entries(problem: Problem) -> int:
    """The number of products in the matrix: one for each pair of entries in a slice of x."""
    return sum(count * count for count in Counter(a for a, _, _ in problem.positions).values())


def build_crossed_gram(dual: DualSolution, problem: Problem) -> LinearMap:
    """T̃[a,b,c′]·T̃[a,b′,c] at (b,c), (b′,c′), for each a.

    The caller shows that no entry of T̃ is above 1.

    Exchanging the two entries gives the same product at the transposed position, so the rounded
    matrix is symmetric.
    """
    _, n2, n3 = problem.sides
    slices = [
        [(*divmod(pair, n3), x >> BITS - CROSSED_BITS) for pair, x in row]
        for row in dual.tensor.rows
    ]
    entries_by_y: list[list[tuple[int, int, int]]] = [[] for _ in range(n2)]
    for a, entries in enumerate(slices):
        for b, c, x in entries:
            entries_by_y[b].append((a, c, x))
    if accelerator.use_numpy(n2 * n3):
        from . import int64

        rows = int64.build_crossed_rows(slices, entries_by_y, n3, CROSSED_BITS)
    else:
        rows = [
            row
            for first_entries in entries_by_y
            for row in _build_slice_rows(first_entries, slices, n3)
        ]
    row_sum = compute_max_row_sum(rows)
    unit = Fraction(1, 1 << CROSSED_BITS)
    return LinearMap(
        rows,
        CROSSED_BITS,
        row_sum,
        row_sum * unit,
        _PRODUCT_ERROR * compute_max_row_length(rows) * unit,
    )


def _build_slice_rows(
    first_entries: list[tuple[int, int, int]], slices: list[list[tuple[int, int, int]]], n3: int
) -> list[Row]:
    """The rows (b, ·), from the (a, c′, value) of that b and the (b′, c, value) of each a."""
    columns, values = [array("i") for _ in range(n3)], [array("i") for _ in range(n3)]
    for a, first_c, first in first_entries:
        for b, c, second in slices[a]:
            columns[c].append(b * n3 + first_c)
            values[c].append(first * second >> CROSSED_BITS)
    return [(columns[c], values[c]) for c in range(n3)]
