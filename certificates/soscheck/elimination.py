"""Definiteness of a Gram matrix whose columns are a core and small groups coupled only to the core
(section 5.4).

Each group is eliminated by the integer Cholesky steps of section 3, which give columns L. In the
rows and columns of the groups, an entry of A − LLᵀ off the diagonal is then at most u = d/2 + e,
and is exactly zero where a group is not coupled to a column. Every diagonal entry, in the core too,
is reduced by u for each such entry of its row, and in a group by one more. So A is LLᵀ, plus a
diagonally dominant matrix that is definite on the groups, plus the remainder on the core.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, isqrt

from . import accelerator
from .definite import MACHINE_WIDTH, is_enclosure_definite
from .enclosure import BITS, UNIT, Enclosure, pack_row, round_error
from .limits import LOOP_STEPS, Budget
from .rational import dot
from .sparse import Sparse

# The rows with entries in one group: for each, its values in the group and its (column, value) in
# the core.
Border = list[tuple[list[int], list[tuple[int, int]]]]

# The core columns that a group is coupled to, in ascending order, and the rows of Lᵀ in those
# columns.
Update = tuple[list[int], list[list[int]]]


def is_bordered_definite(
    core: Sparse, borders: list[Border], margin: Fraction, budget: Budget
) -> bool:
    """Whether KᵀK − margin·I is shown definite, for entries of K that are at most 1 and a positive
    margin.

    `core` is K in the core's columns, whose side the caller has reserved. Its error holds for the
    borders too.
    """
    if not all(borders):
        return False
    coupled_columns = [
        sorted({column for _, entries in border for column, _ in entries}) for border in borders
    ]
    rank = len(borders[0][0][0]) if borders else 0
    budget.check_size(
        rank * sum(map(len, coupled_columns)) // 4,
        "the columns that eliminate slices outside the core",
    )
    budget.charge_steps(
        LOOP_STEPS
        * rank
        * sum(
            len(columns) * (len(columns) // 2 + 2 * rank) + rank**2 for columns in coupled_columns
        )
    )
    budget.charge_steps(
        2
        * LOOP_STEPS
        * rank
        * sum(len(entries) + rank for border in borders for _, entries in border)
    )

    gram = core.gram(budget)
    diagonal = [row[-1] << 2 * BITS - gram.bits for row in gram.rows]
    diagonal += [
        sum(group_values[i] ** 2 for group_values, _ in border)
        for border in borders
        for i in range(rank)
    ]
    # The unit is 2^−bits, in which no diagonal entry reaches 2^MACHINE_WIDTH.
    dropped_bits = max(BITS, max(diagonal).bit_length() - MACHINE_WIDTH)
    bits = 2 * BITS - dropped_bits
    entry_error = round_error(
        max(map(len, borders), default=0) * core.error * (2 * UNIT + core.error), dropped_bits
    )
    off_diagonal_bound = (1 << MACHINE_WIDTH // 2 - 1) + entry_error
    shift = ceil(margin * (1 << bits))

    def rescale_entry(x: int) -> int:
        return (x << bits) >> gram.bits

    remaining = [rescale_entry(row[-1]) - shift for row in gram.rows]
    updates = []
    for index, border in enumerate(borders):
        columns = coupled_columns[index]
        factor = _eliminate_group(
            border, columns, dropped_bits, shift + off_diagonal_bound * (rank + len(columns)) + 1
        )
        if factor is None:
            return False
        for position, column in enumerate(columns):
            remaining[column] -= off_diagonal_bound * rank + sum(
                row[position] ** 2 for row in factor
            )
        updates.append((columns, factor))
    if min(remaining, default=1) < 1:
        return False
    rows = [
        pack_row(
            [*(rescale_entry(x) - removed[k] for k, x in enumerate(gram.rows[i][:i])), remaining[i]]
        )
        for i, removed in enumerate(_sum_updates(updates, core.width))
    ]
    return is_enclosure_definite(Enclosure(rows, bits, rescale_entry(gram.error) + 2), budget)


def _eliminate_group(
    border: Border, columns: list[int], dropped_bits: int, shift: int
) -> list[list[int]] | None:
    """The rows of Lᵀ in the core's columns, or None if a pivot fails."""
    rank = len(border[0][0])
    column_indices = {column: index for index, column in enumerate(columns, rank)}
    indexed_rows = [
        (
            group_values,
            [*enumerate(group_values), *((column_indices[column], x) for column, x in entries)],
        )
        for group_values, entries in border
    ]
    factor: list[list[int]] = []
    for i in range(rank):
        row = [0] * (rank + len(columns))
        for group_values, entries in indexed_rows:
            for k, x in entries:
                row[k] += group_values[i] * x
        row = [x >> dropped_bits for x in row]
        for previous_row in factor:
            row = [x - previous_row[i] * previous_row[k] for k, x in enumerate(row)]
        if row[i] - shift < 1:
            return None
        pivot = isqrt(row[i] - shift)
        factor.append([0] * i + [pivot] + [(x + pivot // 2) // pivot for x in row[i + 1 :]])
    return [row[rank:] for row in factor]


def _sum_updates(updates: list[Update], side: int) -> Iterator[list[int]]:
    """The lower triangle of LLᵀ on the core.

    The caller shows that its diagonal is below 2^MACHINE_WIDTH.
    """
    if accelerator.use_numpy(side):
        from . import int64

        return int64.sum_scattered_grams(updates, side)
    sums = [[0] * (i + 1) for i in range(side)]
    for columns, factor in updates:
        vectors = [[row[position] for row in factor] for position in range(len(columns))]
        for position, column in enumerate(columns):
            for other in range(position + 1):
                sums[column][columns[other]] += dot(vectors[position], vectors[other])
    return iter(sums)
