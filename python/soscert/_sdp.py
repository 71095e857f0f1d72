"""Bounds for semidefinite programs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import convert_array, format_fraction, is_sparse
from ._certificate import SEARCH_FLAGS, Certificate
from ._errors import InputError
from ._running import running

# The side of a block, which is negative if it is diagonal, and its nonzero entries.
Block = tuple[int, dict[tuple[int, int], str]]


def format_number(value: object) -> str:
    text = format_fraction(value)
    if text is None:
        raise InputError("a semidefinite program cannot have a missing value")
    return text


def list_entries(name: str, block: Any) -> Block:
    if is_sparse(block) and block.ndim == 2:
        sparse = block.tocoo(copy=True)
        sparse.sum_duplicates()
        shape, rows, columns, values = sparse.shape, sparse.row, sparse.col, sparse.data
    else:
        array = convert_array(block.toarray() if is_sparse(block) else block)
        if array.ndim not in (1, 2):
            raise InputError(f"{name} must have one or two axes, found {array.ndim}")
        cells = np.nonzero(array != 0)
        shape, rows, columns, values = array.shape, cells[0], cells[-1], array[cells]
    entries = {
        (int(row), int(column)): format_number(value)
        for row, column, value in zip(rows, columns, values)
        if value != 0
    }
    if shape[0] != shape[-1] or any(entries.get((j, i)) != x for (i, j), x in entries.items()):
        raise InputError(f"{name} must be exactly symmetric; give (F + F.T) / 2")
    return shape[0] if len(shape) == 2 else -shape[0], entries


def list_blocks(name: str, matrix: Any, symmetrise: bool = False) -> list[Block]:
    blocks = matrix if isinstance(matrix, (list, tuple)) else [matrix]
    if not all(hasattr(block, "ndim") and block.ndim > 0 for block in blocks):
        raise InputError(f"{name} must be an array, or a list of arrays")
    if symmetrise:
        blocks = [(b + b.T) / 2 if b.shape == b.shape[::-1] else b for b in blocks]
    return [list_entries(f"a block of {name}", block) for block in blocks]


def iter_entry_lines(index: int, blocks: list[Block]) -> Iterator[str]:
    for number, (_, entries) in enumerate(blocks, 1):
        for (i, j), value in entries.items():
            if i <= j:
                yield f"{index} {number} {i + 1} {j + 1} {value}"


def iter_sdpa_lines(objective: ArrayLike, matrices: Sequence[Any]) -> Iterator[str]:
    costs = convert_array(objective)
    if costs.ndim != 1 or len(matrices) != len(costs) + 1:
        raise InputError("matrices must be F0, and then one for each entry of the vector c")
    sides: list[int] = []
    for index, matrix in enumerate(matrices):
        parts = list_blocks(f"matrices[{index}]", matrix)
        found = [side for side, _ in parts]
        if index == 0:
            sides = found
            yield from (str(len(costs)), str(len(sides)), " ".join(map(str, sides)))
            yield " ".join(map(format_number, costs))
        if found != sides:
            raise InputError(f"matrices[{index}] must have blocks of the shapes of matrices[0]")
        yield from iter_entry_lines(index, parts)


def format_solution(solution: tuple[ArrayLike, Any]) -> str:
    """Return x and Y as CSDP writes them. The symmetric part of Y is taken."""
    if not isinstance(solution, (tuple, list)) or len(solution) != 2:
        raise InputError("solution must be the name of a file, or the pair (x, Y)")
    point, dual = solution
    first_line = " ".join(map(format_number, convert_array(point).ravel()))
    return "\n".join([first_line, *iter_entry_lines(2, list_blocks("Y", dual, symmetrise=True))])


def solve_sdp(
    problem: str | os.PathLike[str] | ArrayLike,
    matrices: Sequence[Any] | None = None,
    *,
    solution: str | os.PathLike[str] | tuple[ArrayLike, Any] | None = None,
    gap: float | None = None,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Certificate:
    """Prove bounds on the least c @ x for which x[0] * F1 + x[1] * F2 + ... - F0 is positive
    semidefinite, or that this program or its dual is infeasible.

    Args:
        problem: The name of an SDPA file, or the vector c.
        matrices: With c, the list F0, F1, .... Each is a NumPy or SciPy array, or a list of those
            that are its blocks. A block with one axis is diagonal.
        solution: The name of a file that CSDP or SDPA wrote, or the pair (x, Y), where Y is given
            like F0. It is certified, and polished first if it must be.
        gap: The relative gap to reach, in extra precision if need be.
        time_limit, limit_factor, progress: As for `complete`.
    """
    with running(0, time_limit, limit_factor, progress) as settings:
        if isinstance(problem, (str, os.PathLike)) and matrices is None:
            file = (os.fspath(problem), Path(problem).read_bytes())
        elif isinstance(problem, (str, os.PathLike)) or matrices is None:
            raise InputError("give the name of a file alone, or the vector c with matrices")
        else:
            file = ("the program", "\n".join(iter_sdpa_lines(problem, matrices)).encode())
        start = None
        if isinstance(solution, (str, os.PathLike)):
            start = (os.fspath(solution), Path(solution).read_bytes())
        elif solution is not None:
            start = ("the solution", format_solution(solution).encode())
        native, *flags = _native.solve_sdp(file, start, gap, settings)
        result = Certificate(native)
        result.summary.update((key, True) for key, is_set in zip(SEARCH_FLAGS, flags) if is_set)
        return result
