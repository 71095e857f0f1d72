"""The tensor of an `identifiability`, and the lines of its unfoldings (section 5.7)."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from math import prod
from operator import mul
from typing import NamedTuple

from .inverse_norm import FRACTION_BITS, RoundedVector, round_vector
from .limits import LOOP_STEPS, Budget, count_words
from .magnitude import Magnitude, bound_square_root, divide_up
from .model import Basis
from .rational import compute_common_denominator, compute_max_bits, dot


class FactoredTensor:
    """Well-formed `factors`. The offset of a position is its number in lexicographic order."""

    def __init__(self, factors: list[list[list[int]]], budget: Budget) -> None:
        self.factors = factors
        self.shape = list(map(len, factors))
        self.rank = len(factors[0][0])
        self.axis_bits = [max(map(compute_max_bits, vectors)) for vectors in factors]
        self.position_count = 1
        self.strides = [0] * len(factors)
        for axis in reversed(range(len(factors))):
            self.strides[axis] = self.position_count
            self.position_count *= self.shape[axis]
            budget.check_size(self.position_count, "a tensor with an identifiability")

    def multiply_factors(self, indices: Iterable[tuple[int, int]], budget: Budget) -> list[int]:
        """f(p, S), from the pairs (s, p_s) for the axes s in S."""
        product, bits = [1] * self.rank, 0
        for axis, index in indices:
            budget.charge_products(self.rank + 10, bits, self.axis_bits[axis])
            product = list(map(mul, product, self.factors[axis][index]))
            bits += self.axis_bits[axis]
        return product


class Line(NamedTuple):
    """A row or a column. The offsets of a row and a column add up to that of their position."""

    offset: int
    vector: RoundedVector
    norm: Magnitude


class Side:
    """The rows or the columns of an unfolding, with the radii that they have so far."""

    def __init__(self, name: str, tensor: FactoredTensor, axes: list[int], basis: Basis) -> None:
        self.name = name
        self.line_count = prod(tensor.shape[axis] for axis in axes)
        self.radii: dict[int, Magnitude] = {}
        self._tensor = tensor
        self._axes = axes
        self._basis = basis
        self._basis_bits = max(map(compute_max_bits, basis.rows))
        self._lines: dict[int, Line] = {}

    def get_line(self, number: int, budget: Budget) -> Line:
        """The line with this `number`, which is computed on first use."""
        if number not in self._lines:
            self._lines[number] = self._compute_line(number, budget)
        return self._lines[number]

    def _compute_line(self, number: int, budget: Budget) -> Line:
        tensor, denominator = self._tensor, self._basis.denominator
        budget.charge_steps(10 * LOOP_STEPS * (len(self._axes) + 20))
        indices = []
        for axis in reversed(self._axes):
            number, index = divmod(number, tensor.shape[axis])
            indices.append((axis, index))
        product = tensor.multiply_factors(indices, budget)
        product_bits = compute_max_bits(product)
        bits = max(product_bits + self._basis_bits, denominator.bit_length()) + FRACTION_BITS
        budget.check_size(tensor.rank * (1 + count_words(bits) // 8), "the vector of a line")
        budget.charge_products(tensor.rank**2, product_bits, self._basis_bits)
        budget.charge_products(2 * tensor.rank + 2, bits, bits)
        numerators = [dot(row, product) for row in self._basis.rows]
        return Line(
            sum(tensor.strides[axis] * index for axis, index in indices),
            round_vector(numerators, denominator),
            bound_square_root(divide_up(dot(numerators, numerators), denominator**2)),
        )


def clear_denominators(numbers: list[Fraction], budget: Budget) -> tuple[list[int], int]:
    """The numerators of `numbers` over their least common denominator, and that denominator."""
    common = compute_common_denominator((x.denominator for x in numbers), budget)
    bits = compute_max_bits(abs(x.numerator) | x.denominator for x in numbers)
    budget.check_size(
        len(numbers) * (1 + count_words(common.bit_length() + bits) // 8),
        "the weights over a common denominator",
    )
    budget.charge_products(2 * len(numbers), common.bit_length(), bits)
    return [x.numerator * (common // x.denominator) for x in numbers], common


def bound_coupling(weights: list[Fraction], bases: list[Basis], budget: Budget) -> Magnitude:
    """An upper bound on λ = ‖Q·diag(w)⁻¹·Pᵀ‖_F, where `bases` is P and Q."""
    row_basis, column_basis = bases
    rank = len(weights)
    budget.charge_steps(100 * LOOP_STEPS * rank)
    reciprocals, common = clear_denominators([1 / weight for weight in weights], budget)
    basis_bits = sum(
        max(basis.denominator.bit_length(), *map(compute_max_bits, basis.rows)) for basis in bases
    )
    bits = basis_bits + compute_max_bits([common, *reciprocals])
    budget.check_size(rank * (1 + count_words(bits) // 8), "a row of K")
    budget.charge_products(rank**2 * (rank + 1), bits, basis_bits)
    budget.charge_products(rank**2 + 4, bits, bits)
    square = 0
    for column_row in column_basis.rows:
        scaled_row = list(map(mul, column_row, reciprocals))
        square += sum(dot(scaled_row, row) ** 2 for row in row_basis.rows)
    denominator = common * row_basis.denominator * column_basis.denominator
    return bound_square_root(divide_up(square, denominator**2))
