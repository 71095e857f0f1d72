"""Several integer vectors that are multiplied by the same maps, in the interpreter's integers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

from .linear_map import LinearMap
from .rational import compute_max_bits, dot

Block = TypeVar("Block")
Vectors = list[list[int]]

# The caller ensures that no input or output entry of a product exceeds 2^ENTRY_BITS in absolute
# value.
ENTRY_BITS = 56


class Lanes(Protocol[Block]):
    """Arithmetic on a block of vectors. Every implementation gives the same numbers."""

    def to_block(self, vectors: Vectors) -> Block:
        """The block of these vectors."""

    def to_vectors(self, block: Block) -> Vectors:
        """The vectors of a block."""

    def get_entry_bits(self, block: Block) -> int:
        """The largest bit length of an entry."""

    def combine_blocks(self, parts: list[tuple[int, Block]]) -> Block:
        """Σ coefficient·block, where the coefficients add up to at most 64 in absolute value."""

    def make_multiplier(self, matrix: LinearMap) -> Callable[[Block, int], Block]:
        """The function from a block and its `entry_bits` to the exact product, rounded down."""


class PlainLanes:
    """`Lanes` with the standard library alone."""

    def to_block(self, vectors: Vectors) -> Vectors:
        return vectors

    def to_vectors(self, block: Vectors) -> Vectors:
        return block

    def get_entry_bits(self, block: Vectors) -> int:
        return max(map(compute_max_bits, block))

    def combine_blocks(self, parts: list[tuple[int, Vectors]]) -> Vectors:
        sums = [[0] * len(vector) for vector in parts[0][1]]
        for factor, block in parts:
            sums = [
                [x + factor * vector[i] for i, x in enumerate(sums[lane])]
                for lane, vector in enumerate(block)
            ]
        return sums

    def make_multiplier(self, matrix: LinearMap) -> Callable[[Vectors, int], Vectors]:
        rows, bits = matrix.rows, matrix.bits

        def multiply_block(block: Vectors, entry_bits: int) -> Vectors:
            if isinstance(rows, int):
                return [[x * rows >> bits for x in vector] for vector in block]
            # The vectors are packed into one long integer, in bit fields that no sum overflows once
            # `half` is added.
            width = entry_bits + matrix.row_sum.bit_length() + 1
            half = 1 << width - 1
            mask = (1 << width) - 1
            starts = range(0, width * len(block), width)
            packed = block[-1]
            for vector in reversed(block[:-1]):
                packed = [(x << width) + vector[i] for i, x in enumerate(packed)]
            bias = sum(half << start for start in starts)
            sums = [
                bias + dot(values, map(packed.__getitem__, columns)) for columns, values in rows
            ]
            return [[(x >> start & mask) - half >> bits for x in sums] for start in starts]

        return multiply_block
