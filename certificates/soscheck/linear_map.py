"""Symmetric operators as sums of products of rounded sparse matrices, with the bounds that a test
by probes needs.
"""

from __future__ import annotations

from array import array
from fractions import Fraction
from typing import NamedTuple

from .enclosure import BITS, UNIT
from .rational import bound_root_above, dot
from .sparse import Sparse
from .sparse_rows import Row, compute_max_row_length, compute_max_row_sum

# A map is rounded so that its largest sum of absolute values has about this many bits.
SUM_BITS = 42


class LinearMap(NamedTuple):
    """The integer matrix `rows` over 2^bits, which approximates a real matrix.

    If `rows` is a number, it is a scalar.

    `row_sum` bounds the sum of absolute values in each integer row. `norm` bounds the spectral norm
    of the rounded matrix, and `error` that of its difference from the real one.
    """

    rows: list[Row] | int
    bits: int
    row_sum: int
    norm: Fraction
    error: Fraction


class Operator(NamedTuple):
    """identity·I + Σ weight·(the product of some maps, of which the first is applied first).

    Every product is exactly symmetric, both of the real matrices and of the rounded ones.
    """

    side: int
    identity: Fraction
    summands: list[tuple[Fraction, list[LinearMap]]]


def make_scalar_map(value: Fraction) -> LinearMap:
    """Multiplication by a number."""
    bits = min(
        BITS, max(0, SUM_BITS + value.denominator.bit_length() - value.numerator.bit_length())
    )
    numerator = (value.numerator << bits) // value.denominator
    return LinearMap(
        numerator, bits, abs(numerator), Fraction(abs(numerator), 1 << bits), Fraction(1, 1 << bits)
    )


def make_map_and_transpose(matrix: Sparse) -> tuple[LinearMap, LinearMap]:
    """A matrix and its transpose.

    Each entry is rounded by itself, so symmetry is kept. Sums must be below 2⁴².
    """
    sums = [
        *matrix.compute_column_sums().values(),
        *(sum(abs(x) for _, x in row) for row in matrix.rows),
    ]
    dropped_bits = max(0, max(sums, default=0).bit_length() - SUM_BITS)
    bits = BITS - dropped_bits
    rows: list[Row] = [
        ([j for j, _ in row], array("q", [x >> dropped_bits for _, x in row]))
        for row in matrix.rows
    ]
    columns = [(array("i"), array("q")) for _ in range(matrix.width)]
    for i, (column_indices, values) in enumerate(rows):
        for index, j in enumerate(column_indices):
            columns[j][0].append(i)
            columns[j][1].append(values[index])
    transposed: list[Row] = list(columns)
    row_sum, column_sum = compute_max_row_sum(rows), compute_max_row_sum(transposed)
    # The squared spectral norm is at most that of Frobenius, and at most the largest row sum times
    # column sum.
    norm = bound_root_above(
        min(row_sum * column_sum, sum(dot(values, values) for _, values in rows))
    ) / (1 << bits)
    error = bound_root_above(
        compute_max_row_length(rows) * compute_max_row_length(transposed)
    ) * Fraction((1 << dropped_bits) + matrix.error, UNIT)
    return LinearMap(rows, bits, row_sum, norm, error), LinearMap(
        transposed, bits, column_sum, norm, error
    )


def make_congruence(outer: Sparse, inner: Sparse | None = None) -> list[LinearMap]:
    """KᵀCK, for K = outer and a symmetric C = inner, or KᵀK."""
    forward, backward = make_map_and_transpose(outer)
    return (
        [forward, backward]
        if inner is None
        else [forward, make_map_and_transpose(inner)[0], backward]
    )
