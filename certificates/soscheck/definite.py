"""Positive definiteness, by Cholesky factorisation in integers (section 3)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import isqrt

from . import accelerator
from .enclosure import SMALL_SIDE, Enclosure, round_error
from .limits import Budget, count_words
from .rational import compute_max_bits, dot

# The bits to which the largest diagonal entry is scaled, on successive attempts.
MACHINE_WIDTH = 60
ENCLOSURE_WIDTHS = (MACHINE_WIDTH, 256)
EXACT_WIDTHS = (MACHINE_WIDTH, 256, 1024, 8192)


def is_enclosure_definite(matrix: Enclosure, budget: Budget) -> bool:
    """Whether every symmetric matrix in the enclosure is shown definite.

    The caller has reserved its side.
    """
    widths = ENCLOSURE_WIDTHS if len(matrix.rows) <= SMALL_SIDE else (MACHINE_WIDTH,)
    return _is_definite(matrix.rows, matrix.error, widths, budget)


def is_definite(lower: Sequence[Sequence[int]], budget: Budget) -> bool:
    """Whether the integer matrix with this lower triangle is shown definite.

    The caller has reserved its side.
    """
    # A congruence by powers of two brings the diagonal entries within a factor 4 of each other.
    max_bits = compute_max_bits(row[-1] for row in lower)
    budget.check_size(
        len(lower) ** 2 // 2 * (count_words(max_bits) // 8), "a matrix of long numbers"
    )
    shifts = [(max_bits - row[-1].bit_length()) // 2 for row in lower]
    balanced = [
        [x << shifts[i] + shifts[j] for j, x in enumerate(row)] for i, row in enumerate(lower)
    ]
    return _is_definite(balanced, 0, EXACT_WIDTHS, budget)


def _is_definite(
    lower: Sequence[Sequence[int]], error: int, widths: Sequence[int], budget: Budget
) -> bool:
    side = len(lower)
    if side == 0:
        return True
    max_diagonal = max(row[-1] for row in lower)
    if any(
        row[-1] <= error or max(row) > max_diagonal or min(row) < -max_diagonal for row in lower
    ):
        return False
    for width in widths:
        exponent = width - max_diagonal.bit_length()
        entry_error = error << exponent if exponent >= 0 else round_error(error, -exponent)
        # With d = ⌈√(2^width)⌉ and quotients rounded to nearest, s > (n − 1)·d/2 + n·e.
        shift = (side - 1) * (isqrt(1 << width) // 2 + 1) + side * entry_error + 1
        if shift >= 1 << width:
            return False
        if _try_scaled_cholesky(lower, exponent, shift, width, budget):
            return True
        # Rounding a root down reduces its diagonal entry by less than 2d. If the matrix does not
        # factor with 2s + 4d added, then it is indefinite, and more bits cannot help.
        upward_shift = 2 * shift + 4 * isqrt(1 << width)
        if width != widths[-1] and not _try_scaled_cholesky(
            lower, exponent, -upward_shift, width, budget
        ):
            return False
    return False


def _try_scaled_cholesky(
    lower: Sequence[Sequence[int]], exponent: int, shift: int, width: int, budget: Budget
) -> bool:
    """Whether Cholesky succeeds on ⌊2^exponent·A⌋ − shift·I, with entries of about `width` bits."""
    side = len(lower)
    rows = (
        [x << exponent for x in row] if exponent >= 0 else [x >> -exponent for x in row]
        for row in lower
    )
    if width > MACHINE_WIDTH:
        budget.check_size(side**2 // 2 * (count_words(width) // 16), "a matrix of long numbers")
        budget.charge_products(side**3 // 18 + side**2, width // 2, width // 2)
    elif accelerator.use_numpy(side):
        from . import int64

        return int64.try_cholesky(rows, side, shift)
    return _try_cholesky(rows, shift)


def _try_cholesky(rows: Iterable[Sequence[int]], shift: int) -> bool:
    factor: list[tuple[list[int], int]] = []
    for row in rows:
        remaining = row[-1] - shift
        entries: list[int] = []
        for j, (previous_row, pivot) in enumerate(factor):
            entry = (row[j] - dot(entries, previous_row) + pivot // 2) // pivot
            remaining -= entry * entry
            if remaining < 1:
                return False
            entries.append(entry)
        if remaining < 1:
            return False
        factor.append((entries, isqrt(remaining)))
    return True
