"""A sum of squares as a Gram matrix with its basis."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._numbers import parse_integer


def decode_matrix(gram: Any) -> NDArray[Any]:
    """Return the symmetric matrix of a `Gram` of the format, in `Fraction`s."""
    denominator = parse_integer(gram["denominator"])
    matrix = np.empty((len(gram["rows"]),) * 2, dtype=object)
    for index, row in enumerate(gram["rows"]):
        values = [Fraction(parse_integer(text), denominator) for text in row]
        matrix[index, : index + 1] = values
        matrix[: index + 1, index] = values
    return matrix


def iter_ldl_columns(matrix: NDArray[Any]) -> Iterator[tuple[Fraction, list[Fraction]]]:
    """Yield each positive entry of D, with its column of L, where `matrix` = L D L^T.

    `matrix` must be positive semidefinite, so that a zero pivot has a zero row. Each Schur
    complement is kept as `scale` times coprime integers, which avoids a gcd for each operation.
    """
    denominator = math.lcm(*(value.denominator for value in matrix.flat))
    remainder = np.frompyfunc(int, 1, 1)(matrix * denominator)
    scale = Fraction(1, denominator)
    for index in range(len(matrix)):
        column, remainder = remainder[0], remainder[1:, 1:]
        pivot = column[0]
        if pivot:
            yield (
                scale * pivot,
                [Fraction(0)] * index + [Fraction(value, pivot) for value in column],
            )
            lower = np.tril_indices(len(remainder))
            values = remainder[lower] * pivot - column[1:][lower[0]] * column[1:][lower[1]]
            divisor = math.gcd(*values) or 1
            remainder[lower] = remainder.T[lower] = values // divisor
            scale *= Fraction(divisor, pivot)


@dataclass(frozen=True, eq=False, repr=False)
class GramMatrix:
    """The term `multiplier` * b^T M b of an identity, where b is `basis` and M is `matrix`.

    The terms with one `label` add up to their `target`, apart from multiples of equations.
    """

    basis: list[Any]
    """The SymPy polynomials that index the rows and the columns."""
    matrix: NDArray[Any]
    """The symmetric, positive semidefinite matrix, in `Fraction`s."""
    multiplier: Any
    """The product of the facts that the sum of squares multiplies, or 1."""
    label: str
    """The identity, such as "conclusion", "step 2", "lemma NAME" or "constraint 0, step 1"."""
    target: Any
    """The left-hand side of that identity. For a goal g >= 0 it is usually g."""

    def to_numpy(self) -> NDArray[np.float64]:
        """Return `matrix` rounded to doubles."""
        return self.matrix.astype(np.float64)

    @cached_property
    def squares(self) -> list[tuple[Fraction, Any]]:
        """Pairs of a positive weight w and a SymPy polynomial p, with sum(w * p**2) = b^T M b.
        Their number is the rank of `matrix`.
        """
        import sympy

        return [
            (weight, sympy.Add(*(item * value for item, value in zip(self.basis, column) if value)))
            for weight, column in iter_ldl_columns(self.matrix)
        ]

    def __repr__(self) -> str:
        side = len(self.basis)
        return f"<GramMatrix of {self.label}: {side}x{side}, multiplier {self.multiplier}>"
