"""`Lanes` in NumPy's 64-bit integers. A block has one column for each vector."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .lanes import Vectors
from .linear_map import LinearMap
from .sparse_rows import Row

Array = NDArray[np.int64]

# The number of matrix entries processed at once, so that the gathered rows fit in the cache.
CHUNK_SIZE = 4096


def _make_wrapping_multiplier(rows: list[Row] | int) -> Callable[[Array], Array]:
    """Multiplication by an integer matrix. It is exact if no sum of absolute values reaches 2⁶³."""
    if isinstance(rows, int):
        return lambda block: block * np.int64(rows)
    by_length: dict[int, list[int]] = {}
    for index, (columns, _) in enumerate(rows):
        if columns:
            by_length.setdefault(len(columns), []).append(index)
    chunks = []
    for length, indices in by_length.items():
        count = max(1, CHUNK_SIZE // length)
        for row_indices in (
            indices[start : start + count] for start in range(0, len(indices), count)
        ):
            column_indices, values = (
                np.array([rows[i][part] for i in row_indices]) for part in (0, 1)
            )
            chunks.append((np.array(row_indices), column_indices, values))
    height = len(rows)

    def multiply_block(block: Array) -> Array:
        result = np.zeros((height, block.shape[1]), dtype=np.int64)
        for row_indices, column_indices, values in chunks:
            result[row_indices] = np.einsum(
                "ik,ikp->ip", values.astype(np.int64), block.take(column_indices, axis=0)
            )
        return result

    return multiply_block


class Int64Lanes:
    """The caller keeps entries within 2⁵⁶ and row sums below 2⁶⁰."""

    def to_block(self, vectors: Vectors) -> Array:
        return np.ascontiguousarray(np.array(vectors, dtype=np.int64).T)

    def to_vectors(self, block: Array) -> Vectors:
        vectors: Vectors = block.T.tolist()
        return vectors

    def get_entry_bits(self, block: Array) -> int:
        return max(int(block.max(initial=0)), -int(block.min(initial=0))).bit_length()

    def combine_blocks(self, parts: list[tuple[int, Array]]) -> Array:
        sums = np.zeros_like(parts[0][1])
        for factor, block in parts:
            sums += factor * block
        return sums

    def make_multiplier(self, matrix: LinearMap) -> Callable[[Array, int], Array]:
        """Entries are split into limbs whose products are at most 2⁶¹, and those are added from the
        lowest up.

        A product that is shifted left is at most twice the bound on the result, and so no sum
        reaches 2⁶³.
        """
        product = _make_wrapping_multiplier(matrix.rows)
        bits = matrix.bits
        width = 61 - matrix.row_sum.bit_length()

        def multiply_block(block: Array, entry_bits: int) -> Array:
            def multiply_limb(start: int) -> Array:
                limb = block >> start
                return product(limb if start + width >= entry_bits else limb & (1 << width) - 1)

            sums = multiply_limb(0)
            unit = 0
            for start in range(width, entry_bits, width):
                next_unit = min(start, bits)
                sums = (sums >> next_unit - unit) + (multiply_limb(start) << start - next_unit)
                unit = next_unit
            return sums >> min(bits - unit, 63)

        return multiply_block
