"""The variables of the completion program as SymPy symbols, and its pseudo-expectation."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import LimitError
from ._expectation import Moment, Monomial, PseudoExpectation
from ._tensor_moments import MatrixMoments, TermMoments
from ._tensor_proof import TensorProof

MAX_VARIABLE_COUNT = 2**18  # SymPy takes seconds to create this many symbols.


def create_symbol(proof: TensorProof, role: int, indices: Iterable[int]) -> Any:
    """Return the variable of the slice of `role` that has `indices`.

    The letters x, y and z follow the order of the axes, not that of the roles, so that
    x_i * y_j * z_k always belongs to the position (i, j, k).
    """
    import sympy

    letter = "xyz"[sorted(proof.roles, key=min).index(proof.roles[role])]
    return sympy.Symbol("_".join([letter, *map(str, indices)]), real=True)


class TensorExpectation(PseudoExpectation):
    """The pseudo-expectation of a completion: E[x[i] * y[j] * z[k]] is the entry (i, j, k) of the
    certificate's `fill`, where x, y and z are `vectors`.
    """

    vectors: list[NDArray[Any]]
    """The arrays of symbols x, y and z, with one array axis for each of their `axes`."""
    axes: list[tuple[int, ...]]
    """The axes of the tensor that index each of `vectors`: one each, for a tensor of three."""
    roles: list[NDArray[Any]]
    """`vectors` in the order in which the program uses them. The second has norm 1."""

    def __init__(self, proof: TensorProof) -> None:
        shapes = [tuple(proof.shape[axis] for axis in axes) for axes in proof.roles]
        if (count := sum(map(math.prod, shapes))) > MAX_VARIABLE_COUNT:
            raise LimitError(
                f"the program has {count} variables, past the limit of {MAX_VARIABLE_COUNT}"
            )
        self.roles = [np.empty(shape, dtype=object) for shape in shapes]
        order = sorted(range(3), key=lambda role: min(proof.roles[role]))
        self.vectors = [self.roles[role] for role in order]
        self.axes = [proof.roles[role] for role in order]
        # The role and the slice number of each variable. A slice with no entry has no number.
        self._slices: list[tuple[int, int | None]] = []
        for role in order:
            numbers = {tuple(row): index for index, row in enumerate(proof.slices[role].tolist())}
            for indices in np.ndindex(shapes[role]):
                self.roles[role][indices] = create_symbol(proof, role, indices)
                self._slices.append((role, numbers.get(indices)))
        self._moments = (
            TermMoments(proof.decode_terms())
            if "terms" in proof.primal
            else MatrixMoments(*proof.decode_moments(), z_count=proof.lengths[2])
        )
        symbols = {symbol.name: symbol for vector in self.vectors for symbol in vector.flat}
        degree = 6 if "terms" in proof.primal else 4
        super().__init__(symbols, degree, self._compute_moment)

    def _compute_moment(self, monomial: Monomial) -> Moment:
        if not monomial:
            return Fraction(1)
        factors: list[list[Any]] = [[], [], []]
        for variable in monomial:
            role, number = self._slices[variable]
            factors[role].append(number)
        if isinstance(self._moments, MatrixMoments):
            self._moments.require_degrees(tuple(map(len, factors)))
        if any(None in numbers for numbers in factors):
            return Fraction(0)
        return self._moments(factors)
