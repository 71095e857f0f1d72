"""The rows of a sparse integer matrix."""

from __future__ import annotations

from collections.abc import Sequence

# The columns of a row, which may repeat, and their values.
Row = tuple[Sequence[int], Sequence[int]]


def compute_max_row_sum(rows: list[Row]) -> int:
    """The largest sum of absolute values in a row."""
    return max((sum(map(abs, values)) for _, values in rows), default=0)


def compute_max_row_length(rows: list[Row]) -> int:
    """The largest number of values in a row."""
    return max((len(values) for _, values in rows), default=0)
