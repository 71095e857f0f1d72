"""The moments of a feasible point of the completion program (SPEC sections 5.1 and 5.6).

A monomial is given as three lists: the slice numbers of its variables of each role.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._expectation import Moment
from ._tensor_proof import Term

ROOT_BITS = 128  # The precision of an irrational root. Only a whole moment is rounded to a double.


def compute_root(square: Fraction) -> tuple[Fraction, bool]:
    """Return the square root of `square` to at least `ROOT_BITS` bits, and whether it is exact."""
    radicand = (square.numerator * square.denominator) << (2 * ROOT_BITS)
    root = math.isqrt(radicand)
    return Fraction(root, square.denominator << ROOT_BITS), root * root == radicand


class TermMoments:
    """The distribution of Lemma 1. For terms l * u (x) v (x) w with unit vectors and the total
    weight L, it takes the point (sqrt(L) * u, v, sqrt(L) * w) with probability l / L.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms
        self._squared_norms = [
            [Fraction(sum(value * value for value in vector)) for vector in term.vectors]
            for term in terms
        ]
        roots = [
            compute_root(term.weight**2 * math.prod(norms))
            for term, norms in zip(terms, self._squared_norms)
        ]
        self._total_weight = sum((root for root, _ in roots), Fraction(0))
        self._is_total_exact = all(is_exact for _, is_exact in roots)
        self._scales: dict[tuple[int, ...], tuple[list[Fraction], bool]] = {}

    def __call__(self, factors: Sequence[Sequence[int]]) -> Moment:
        if not self._terms:
            # The point (0, y, 0), where y is the first unit vector.
            return Fraction(not (factors[0] or any(factors[1]) or factors[2]))
        degrees = tuple(map(len, factors))
        if degrees not in self._scales:
            self._scales[degrees] = self._compute_scales(degrees)
        scales, is_exact = self._scales[degrees]
        total = Fraction(0)
        for scale, term in zip(scales, self._terms):
            total += scale * math.prod(
                vector[index] for vector, indices in zip(term.vectors, factors) for index in indices
            )
        return total if is_exact else float(total)

    def _compute_scales(self, degrees: tuple[int, ...]) -> tuple[list[Fraction], bool]:
        """Return the factor of each term's integer coordinates in a monomial that has `degrees` in
        the three roles, and whether all are exact. For (1, 1, 1) the norms cancel, so they are.
        """
        exponent = degrees[0] + degrees[2] - 2
        roots = [
            compute_root(
                term.weight**2
                * self._total_weight**exponent
                * math.prod(norm ** (1 - degree) for norm, degree in zip(norms, degrees))
            )
            for term, norms in zip(self._terms, self._squared_norms)
        ]
        is_exact = (self._is_total_exact or exponent == 0) and all(flag for _, flag in roots)
        return [root for root, _ in roots], is_exact


class MatrixMoments:
    """The moment matrix Y = scale * [C; I] W [C; I]^T of rule B3, indexed by x and by y (x) z."""

    def __init__(
        self,
        scale: float,
        coefficients: NDArray[np.float64],
        pair_moments: NDArray[np.float64],
        z_count: int,
    ) -> None:
        self._coefficients = coefficients
        self._pair_moments = scale * pair_moments
        self._fill = coefficients @ self._pair_moments
        self._z_count = z_count

    def __call__(self, factors: Sequence[Sequence[int]]) -> Moment:
        x, y, z = factors
        pairs = [b * self._z_count + c for b, c in zip(y, z)]
        if len(x) == 2:
            return float(self._fill[x[0]] @ self._coefficients[x[1]])
        if len(x) == 1:
            return float(self._fill[x[0], pairs[0]])
        return float(self._pair_moments[pairs[0], pairs[1]])

    @staticmethod
    def require_degrees(degrees: tuple[int, ...]) -> None:
        """Raise `InputError` unless a monomial with `degrees` in the three roles indexes Y."""
        if degrees not in ((2, 0, 0), (1, 1, 1), (0, 2, 2)):
            raise InputError(
                "this certificate holds only the moments whose degrees in the three roles are "
                f"(2, 0, 0), (1, 1, 1) or (0, 2, 2), and not {degrees}"
            )
