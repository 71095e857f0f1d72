"""The inner loops, in NumPy's 64-bit integers.

These wrap silently, so each loop states why it cannot overflow.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from .sparse_rows import Row

BLOCK_SIZE = 32
LIMB_BITS = 24


def _compute_inner_products(left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.int64]:
    products: NDArray[np.int64] = np.einsum("ik,jk->ij", left, right)
    return products


def _split_limbs(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    matrix = np.array(rows, dtype=np.int64)
    return matrix >> LIMB_BITS, matrix & ((1 << LIMB_BITS) - 1)


def compute_product_rows(
    left: Sequence[Sequence[int]], right: Sequence[Sequence[int]], lower: bool
) -> Iterator[list[int]]:
    """The rows of ⌊left·rightᵀ / 2⁴⁸⌋, or of its lower triangle.

    The caller shows that the high and the low limbs of every row have squared norms below 2⁶¹. By
    Cauchy and Schwarz every partial sum of products of limbs is then below 2⁶¹, and no more than
    three of them are ever added.
    """
    (left_high, left_low), (right_high, right_low) = _split_limbs(left), _split_limbs(right)
    for start in range(0, len(left), BLOCK_SIZE):
        rows, columns = (
            slice(start, start + BLOCK_SIZE),
            slice(start + BLOCK_SIZE if lower else None),
        )
        block = _compute_inner_products(left_low[rows], right_low[columns]) >> LIMB_BITS
        block += _compute_inner_products(left_high[rows], right_low[columns])
        block += _compute_inner_products(left_low[rows], right_high[columns])
        block >>= LIMB_BITS
        block += _compute_inner_products(left_high[rows], right_high[columns])
        for index, row in enumerate(block, start):
            yield (row[: index + 1] if lower else row).tolist()


def try_cholesky(rows: Iterable[Sequence[int]], side: int, shift: int) -> bool:
    """The factorisation of section 3, column by column, for entries up to 2⁶⁰ and a shift below 2⁶¹
    in size.

    It stops as soon as the squares in any row of L reach that row's shifted diagonal entry. Until
    then every row of L has squared norm below 2⁶², which bounds every partial inner product of two
    rows.
    """
    factor = np.zeros((side, side), dtype=np.int64)
    for index, row in enumerate(rows):
        factor[index, : index + 1] = row
    remaining = factor.diagonal() - np.int64(shift)
    if remaining.min() < 1:
        return False
    for start in range(0, side, BLOCK_SIZE):
        end = min(start + BLOCK_SIZE, side)
        panel = factor[start:, start:end] - _compute_inner_products(
            factor[start:, :start], factor[start:end, :start]
        )
        for offset in range(min(end, side - 1) - start):
            pivot = isqrt(int(remaining[start + offset]))
            subdiagonal_rows = panel[offset + 1 :]
            column = (
                subdiagonal_rows[:, offset]
                - subdiagonal_rows[:, :offset] @ panel[offset, :offset]
                + pivot // 2
            ) // pivot
            if np.abs(column).max() > 1 << 31:
                return False
            subdiagonal_rows[:, offset] = column
            remaining[start + offset + 1 :] -= column * column
            if remaining.min() < 1:
                return False
        factor[start:, start:end] = panel
    return True


def sum_scattered_grams(
    updates: Iterable[tuple[list[int], list[list[int]]]], side: int
) -> Iterator[list[int]]:
    """The lower triangle of Σ FᵀF, where each F is given in some distinct columns.

    The caller shows that the diagonal of the sum is below 2⁶⁰, which by Cauchy and Schwarz bounds
    every partial sum.
    """
    sums = np.zeros((side, side), dtype=np.int64)
    for columns, rows in updates:
        if columns:
            factor = np.array(rows, dtype=np.int64)
            sums[np.ix_(columns, columns)] += np.einsum("ki,kj->ij", factor, factor)
    for index, row in enumerate(sums):
        yield row[: index + 1].tolist()


def build_crossed_rows(
    slices: list[list[tuple[int, int, int]]],
    entries_by_y: list[list[tuple[int, int, int]]],
    n3: int,
    bits: int,
) -> list[Row]:
    """The rows of `crossed.build_crossed_gram`, for values of at most 2^bits ≤ 2³⁰ and fewer than
    2³¹ pairs.
    """
    tables = [np.array(entries, dtype=np.int64).T.copy() for entries in slices]
    rows: list[Row] = []
    for first_entries in entries_by_y:
        b, c, second = np.concatenate([tables[a] for a, _, _ in first_entries], axis=1)
        _, first_c, first = np.repeat(
            np.array(first_entries, dtype=np.int64).T,
            [len(slices[a]) for a, _, _ in first_entries],
            axis=1,
        )
        order = np.argsort(c.astype(np.min_scalar_type(n3)), kind="stable")
        columns, values = (
            array("i", part[order].astype(np.intc).tobytes())
            for part in (b * n3 + first_c, first * second >> bits)
        )
        ends = [0, *np.cumsum(np.bincount(c, minlength=n3)).tolist()]
        rows += [(columns[ends[z] : ends[z + 1]], values[ends[z] : ends[z + 1]]) for z in range(n3)]
    return rows
