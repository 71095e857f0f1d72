"""Enclosures of sparse matrices, and the products that the rules take of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .enclosure import BITS, Enclosure, get_working_bits, pack_row, round_error
from .limits import LOOP_STEPS, Budget


class Sparse(NamedTuple):
    """Rows of (column, value) with strictly ascending columns.

    A value is within `error` of the real entry times 2^BITS. An entry that is not listed is exactly
    zero.
    """

    rows: list[list[tuple[int, int]]]
    width: int
    error: int

    def compute_column_sums(self) -> dict[int, int]:
        """The sum of the absolute values in each column that has any."""
        sums: dict[int, int] = {}
        for row in self.rows:
            for column, value in row:
                sums[column] = sums.get(column, 0) + abs(value)
        return sums

    def gram(self, budget: Budget) -> Enclosure:
        """The lower triangle of AᵀA, in the working precision of its side."""
        budget.charge_steps(LOOP_STEPS * sum(len(row) ** 2 for row in self.rows) // 2)
        bits = get_working_bits(self.width)
        dropped_bits = 2 * BITS - bits
        occurrences: list[list[tuple[int, int]]] = [[] for _ in range(self.width)]
        for index, row in enumerate(self.rows):
            for position, (column, _) in enumerate(row):
                occurrences[column].append((index, position))
        lower = []
        for column in range(self.width):
            sums = [0] * (column + 1)
            for index, position in occurrences[column]:
                row = self.rows[index]
                factor = row[position][1]
                for other, value in row[: position + 1]:
                    sums[other] += factor * value
            lower.append(pack_row([x >> dropped_bits for x in sums]))
        error = self.error * (
            2 * max(self.compute_column_sums().values(), default=0) + len(self.rows) * self.error
        )
        return Enclosure(lower, bits, round_error(error, dropped_bits))

    def multiply_transposed(self, vector: Sequence[int], budget: Budget) -> list[int]:
        """Aᵀ·vector for the listed values, exactly."""
        budget.charge_steps(LOOP_STEPS * (self.width + sum(map(len, self.rows))))
        sums = [0] * self.width
        for index, row in enumerate(self.rows):
            factor = vector[index]
            for column, value in row:
                sums[column] += factor * value
        return sums
