"""The arrays of a certificate about a tensor (SPEC section 5). They do not need SymPy."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, LimitError
from ._numbers import parse_integer, parse_number
from ._tensors import Entries

MAX_CELL_COUNT = 100_000_000  # The same limit applies to `Completion.fill`.


@dataclass(frozen=True)
class Term:
    """The tensor `weight` times the outer product of three `vectors`, one for each role."""

    weight: Fraction
    vectors: list[list[int]]


def decode_dyadic(dyadic: Any) -> NDArray[np.float64]:
    """Return the values of a `Dyadic`. By rule S3, doubles hold them exactly."""
    return np.ldexp(np.array(dyadic["values"], dtype=np.float64), -int(dyadic["bits"]))


def allocate_array(shape: Sequence[int]) -> NDArray[np.float64]:
    if math.prod(shape) > MAX_CELL_COUNT:
        raise LimitError(
            f"an array of shape {tuple(shape)} is past the limit of {MAX_CELL_COUNT} entries"
        )
    return np.zeros(shape)


def sum_terms(terms: Sequence[Term], lengths: Sequence[int]) -> NDArray[np.float64]:
    """Return the sum of `terms`, whose vectors have `lengths`, in doubles."""
    total = allocate_array(lengths)
    for term in terms:
        # The integers may overflow a double. Division by a power of 2 keeps small ones exact.
        scales = [1 << max(map(abs, vector)).bit_length() for vector in term.vectors]
        x, y, z = (
            np.array([value / scale for value in vector])
            for vector, scale in zip(term.vectors, scales)
        )
        total += np.multiply.outer(np.outer(x, y), z) * float(term.weight * math.prod(scales))
    return total


def find_coefficients(gram: Any, monomials: Sequence[tuple[int, ...]]) -> list[Fraction]:
    """Return the coefficient in b^T M b of each of `monomials`, which repeat no variable."""
    occurrences = defaultdict(list)
    for index, (terms, denominator) in enumerate(gram["basis"]):
        for numerator, monomial in terms:
            coefficient = Fraction(parse_integer(numerator), parse_integer(denominator))
            occurrences[tuple(monomial)].append((index, coefficient))

    def find_coefficient(monomial: tuple[int, ...]) -> Fraction:
        total = Fraction(0)
        for length in range(len(monomial) + 1):
            for left in itertools.combinations(monomial, length):
                right = tuple(variable for variable in monomial if variable not in left)
                for (i, first), (j, second) in itertools.product(
                    occurrences[left], occurrences[right]
                ):
                    total += first * second * parse_integer(gram["rows"][max(i, j)][min(i, j)])
        return total / parse_integer(gram["denominator"])

    return list(map(find_coefficient, monomials))


class TensorProof:
    """The parts of a verified certificate about a tensor, whatever its kind of proof."""

    def __init__(self, document: Any) -> None:
        self._statement = document["statement"]["tensor"]
        ((self.kind, proof),) = document["proof"].items()
        self.shape: tuple[int, ...] = tuple(self._statement["shape"])
        self.degree: int = self._statement["degree"]
        self.roles: list[tuple[int, ...]] = [
            tuple(role) if isinstance(role, list) else (role,) for role in self._statement["roles"]
        ]
        if self.kind == "stable":
            proof = proof["recovery"]
        # `primal` describes the tensor X by "terms" or "moments", or is empty. `dual` describes the
        # tensor T by "dual" or "gram".
        self.primal = proof if "terms" in proof else (proof.get("upper") or {}).get("witness", {})
        self.dual = proof["lower"]["witness"] if "lower" in proof else proof

    @cached_property
    def entries(self) -> Entries:
        """The observed entries, with `Fraction`s as values."""
        values = [parse_number(text) for _, text in self._statement["entries"]]
        return Entries(self._decode_positions(), np.array(values, dtype=object), self.shape)

    @cached_property
    def support(self) -> NDArray[np.intp]:
        """The positions that index T: the observed ones, or all of them for `not-recovered`."""
        if self.kind == "not-recovered":
            return np.argwhere(allocate_array(self.shape) == 0)
        return self._decode_positions()

    @cached_property
    def slices(self) -> list[NDArray[np.intp]]:
        """For each role, one row of indices for each slice that the proof numbers."""
        return [np.unique(self.support[:, axes], axis=0) for axes in self.roles]

    @cached_property
    def folded_support(self) -> NDArray[np.intp]:
        """The rows of `support` as the numbers (a, b, c) of their slices."""
        columns = [
            np.unique(self.support[:, axes], axis=0, return_inverse=True)[1].ravel()
            for axes in self.roles
        ]
        return np.stack(columns, axis=1)

    @property
    def lengths(self) -> list[int]:
        """The number of slices of each role."""
        return list(map(len, self.slices))

    def decode_terms(self) -> list[Term]:
        """Return the terms of X, if `primal` has them."""
        return [
            Term(
                parse_number(term["weight"]),
                [list(map(parse_integer, vector)) for vector in term["vectors"]],
            )
            for term in self.primal["terms"]
        ]

    def decode_moments(self) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
        """Return the scale and the matrices C and W of a `moments` witness (SPEC section 5.6)."""
        moments = self.primal["moments"]
        x_count, y_count, z_count = self.lengths
        pair_count = y_count * z_count
        lower = allocate_array((pair_count, pair_count))
        lower[np.tril_indices(pair_count)] = decode_dyadic(moments["matrix"])
        blocks = (lower + np.tril(lower, -1).T).reshape(y_count, z_count, y_count, z_count)
        coefficients = allocate_array(self.lengths)
        coefficients[tuple(self.folded_support.T)] = decode_dyadic(moments["coefficients"])
        return (
            float(parse_number(moments["scale"])),
            coefficients.reshape(x_count, pair_count),
            (blocks + blocks.swapaxes(1, 3)).reshape(pair_count, pair_count) / 2,
        )

    def list_support_monomials(self) -> list[tuple[int, ...]]:
        """Return x_a * y_b * z_c for each row of `support`, in the variables of a `GramProof`."""
        offsets = np.cumsum([0, *self.lengths[:2]])
        return list(map(tuple, (self.folded_support + offsets).tolist()))

    def compute_gram_dual(self) -> list[Fraction]:
        """Return T on `support` by rule K2, if `dual` is a `GramProof`."""
        monomials = self.list_support_monomials()
        terms, denominator = self.dual["gram"]["sphere"]
        sphere = {tuple(monomial): parse_integer(numerator) for numerator, monomial in terms}
        blocks = [find_coefficients(gram, monomials) for gram in self.dual["gram"]["blocks"]]
        return [
            (Fraction(sphere.get(monomial, 0), parse_integer(denominator)) - sum(coefficients)) / 2
            for monomial, coefficients in zip(monomials, zip(*blocks))
        ]

    def build_dual_tensor(self) -> NDArray[np.float64]:
        """Return T in the statement's shape."""
        tensor = allocate_array(self.shape)
        if "gram" in self.dual:
            tensor[tuple(self.support.T)] = list(map(float, self.compute_gram_dual()))
        # An `exact` proof with no terms is about zero data, and its dual solution is not checked.
        elif self.kind != "exact" or self.primal["terms"]:
            tensor[tuple(self.support.T)] = decode_dyadic(self.dual["dual"]["tensor"])
        return tensor

    def build_fill(self) -> NDArray[np.float64]:
        """Return X in the statement's shape."""
        if not self.primal:
            raise InputError("this certificate proves only a lower bound, and has no fill")
        tensor = allocate_array(self.shape)
        if "terms" in self.primal:
            folded = sum_terms(self.decode_terms(), self.lengths)
        else:
            scale, coefficients, pair_moments = self.decode_moments()
            folded = (scale * coefficients @ pair_moments).reshape(self.lengths)
        indices = {
            axis: slices[numbers, column]
            for axes, slices, numbers in zip(
                self.roles, self.slices, np.indices(self.lengths, sparse=True)
            )
            for column, axis in enumerate(axes)
        }
        tensor[tuple(indices[axis] for axis in range(tensor.ndim))] = folded
        return tensor

    def _decode_positions(self) -> NDArray[np.intp]:
        return np.array([position for position, _ in self._statement["entries"]], dtype=np.intp)
