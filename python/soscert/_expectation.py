"""A pseudo-expectation: a linear map from polynomials to numbers, given by its moments."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, LimitError

Monomial = tuple[int, ...]  # Variable indices in ascending order, with repeats.
Moment = Union[Fraction, float]

MAX_MONOMIAL_COUNT = 4096  # A moment matrix of this side has 16 million entries.


def iter_monomials(variable_count: int, degree: int) -> Iterator[Monomial]:
    """Yield the monomials of at most `degree` in the monomial order of SPEC section 2."""
    for length in range(degree + 1):
        yield from itertools.combinations_with_replacement(range(variable_count), length)


class PseudoExpectation:
    """A linear map E on the polynomials of at most `degree` in `variables`, which is nonnegative on
    squares as the expectation over a distribution is. Call it on a SymPy polynomial or a number.

    Exact values are `Fraction`s, and the others are floats.
    """

    variables: list[Any]
    """The SymPy symbols. Another symbol with the name of one of these stands for it."""
    degree: int
    """The greatest degree of an argument."""

    def __init__(
        self, symbols: Mapping[str, Any], degree: int, get_moment: Callable[[Monomial], Moment]
    ) -> None:
        self.variables = list(symbols.values())
        self.degree = degree
        self._get_moment = get_moment
        self._indices = {key: index for index, item in enumerate(symbols.items()) for key in item}

    def __call__(self, polynomial: Any) -> Moment:
        """Return E[`polynomial`]. Raise `InputError` if its degree is above `degree`."""
        from ._polynomials import expand_terms

        return self._evaluate_terms(expand_terms(polynomial, self._indices))

    def list_monomials(self, degree: int) -> list[Any]:
        """Return the monomials of at most `degree`, which index `moment_matrix(degree)`: 1, the
        variables, their products in lexicographic order, and so on.
        """
        import sympy

        if degree < 0:
            raise InputError(f"degree cannot be negative, found {degree}")
        count = math.comb(len(self.variables) + degree, degree)
        if count > MAX_MONOMIAL_COUNT:
            raise LimitError(
                f"there are {count} monomials of degree at most {degree}, past the limit of "
                f"{MAX_MONOMIAL_COUNT}; give moment_matrix a list of polynomials"
            )
        return [
            sympy.Mul(*(self.variables[index] for index in monomial))
            for monomial in iter_monomials(len(self.variables), degree)
        ]

    def moment_matrix(
        self, basis_or_degree: int | Iterable[Any], multiplier: Any = 1
    ) -> NDArray[Any]:
        """Return the matrix of the E[`multiplier` * p * q], for p and q in a basis.

        Args:
            basis_or_degree: SymPy polynomials, or a degree that stands for its `list_monomials`.
            multiplier: A polynomial. For a hypothesis h >= 0, h gives its localising matrix.

        The array holds `Fraction`s if every entry is exact, and otherwise doubles.
        """
        from ._polynomials import expand_terms, multiply_terms

        if isinstance(basis_or_degree, numbers.Integral):
            self._require_degree(2 * int(basis_or_degree))
            basis_or_degree = self.list_monomials(int(basis_or_degree))
        if not isinstance(basis_or_degree, Iterable):
            raise InputError(
                f"basis_or_degree must be an integer or a list, found {basis_or_degree!r}"
            )
        basis = [expand_terms(item, self._indices) for item in basis_or_degree]
        multiplier_terms = expand_terms(multiplier, self._indices)
        matrix = np.empty((len(basis), len(basis)), dtype=object)
        for row, left in enumerate(basis):
            scaled = multiply_terms(multiplier_terms, left)
            for column, right in enumerate(basis[: row + 1]):
                value = self._evaluate_terms(multiply_terms(scaled, right))
                matrix[row, column] = matrix[column, row] = value
        is_exact = all(isinstance(value, Fraction) for value in matrix.flat)
        return matrix if is_exact else matrix.astype(np.float64)

    def _require_degree(self, degree: int) -> None:
        if degree > self.degree:
            raise InputError(
                f"this needs moments of degree {degree}, "
                f"and the pseudo-expectation has degree {self.degree}"
            )

    def _evaluate_terms(self, terms: Mapping[Monomial, Moment]) -> Moment:
        self._require_degree(max(map(len, terms), default=0))
        products = (value * self._get_moment(monomial) for monomial, value in terms.items())
        return sum(products, Fraction(0))

    def __repr__(self) -> str:
        return f"<PseudoExpectation of degree {self.degree} in {len(self.variables)} variables>"
