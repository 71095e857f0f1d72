"""Tensor statements and lists of terms (sections 5.1 and 5.2)."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from math import prod
from operator import lt, mul
from typing import NamedTuple

from .limits import Budget, count_words
from .model import Dyadic, TensorStatement, Term
from .rational import (
    bound_root_above,
    compute_common_denominator,
    compute_max_bits,
    dot,
    sum_fractions,
)
from .verdict import require

Position = tuple[int, int, int]


class Problem(NamedTuple):
    """A well-formed statement in the order of its roles, without the slices that hold no entry."""

    statement: TensorStatement
    sides: list[int]
    positions: list[Position]
    values: list[Fraction]

    def compute_full_sides(self) -> list[int]:
        """The folded shape, with no slice left out."""
        return [
            prod(self.statement.shape[axis] for axis in axes)
            for axes in self.statement.get_role_axes()
        ]

    def pairs(self) -> int:
        """n₂n₃."""
        return self.sides[1] * self.sides[2]

    def unfold_values(self, values: Sequence[int]) -> list[list[tuple[int, int]]]:
        """A tensor on Ω as sparse rows a, each with its pairs (b, c) in ascending order."""
        rows: list[list[tuple[int, int]]] = [[] for _ in range(self.sides[0])]
        for index, (a, b, c) in enumerate(self.positions):
            rows[a].append((b * self.sides[2] + c, values[index]))
        return [sorted(row) for row in rows]


def check_tensor_statement(statement: TensorStatement) -> None:
    """Rule S1, for a tensor."""
    shape = statement.shape
    named_axes = sorted(axis for axes in statement.get_role_axes() for axis in axes)
    require(named_axes == list(range(len(shape))), "S1", "the roles should name each axis once")
    list_roles = (role for role in statement.roles if isinstance(role, list))
    require(
        all(len(role) >= 2 for role in list_roles),
        "S1",
        "a role that is a list should have at least two axes",
    )
    for axes in statement.get_role_axes():
        sizes = accumulate((shape[axis] for axis in axes), mul)
        require(
            all(size < 1 << 64 for size in sizes), "S1", "a role should have fewer than 2^64 slices"
        )
    require(statement.degree in (4, 6), "S1", "the degree should be 4 or 6")
    if statement.penalty is not None:
        require(
            statement.penalty > 0 and statement.degree == 4,
            "S1",
            "a penalty should be positive, at degree 4",
        )
    require(bool(statement.entries), "S1", "there should be at least one entry")
    previous: list[int] = []
    for position, _ in statement.entries:
        require(len(position) == len(shape), "S1", "a position should have one index for each axis")
        require(all(map(lt, position, shape)), "S1", "an entry lies outside the shape")
        require(previous < position, "S1", "an entry is repeated or out of order")
        previous = position


def fold_positions(statement: TensorStatement) -> list[Position]:
    """The observed positions in the folded tensor, with no slice left out."""

    def compute_slice_indices(axes: list[int]) -> list[int]:
        indices = [0] * len(statement.entries)
        for axis in axes:
            length = statement.shape[axis]
            indices = [
                indices[i] * length + position[axis]
                for i, (position, _) in enumerate(statement.entries)
            ]
        return indices

    x, y, z = map(compute_slice_indices, statement.get_role_axes())
    return [(a, y[i], z[i]) for i, a in enumerate(x)]


def build_problem(statement: TensorStatement) -> Problem:
    """Number the observed slices of a well-formed statement."""
    positions = fold_positions(statement)
    x, y, z = (
        {old: new for new, old in enumerate(sorted({position[role] for position in positions}))}
        for role in range(3)
    )
    renumbered = [(x[a], y[b], z[c]) for a, b, c in positions]
    return Problem(
        statement, [len(x), len(y), len(z)], renumbered, [value for _, value in statement.entries]
    )


def check_dyadic(vector: Dyadic, length: int, name: str) -> None:
    """Rule S3: a dyadic vector has at most 48 bits, the length of its index set, and entries below
    32.
    """
    require(vector.bits <= 48, "S3", f"{name} should have at most 48 bits")
    require(len(vector.values) == length, "S3", f"{name} should have length {length}")
    require(
        compute_max_bits(vector.values) <= vector.bits + 5, "S3", f"{name} should stay below 32"
    )


def check_terms(terms: list[Term], sides: list[int]) -> None:
    """Rule S3: a term has a positive weight, and nonzero vectors of the given lengths."""
    for term in terms:
        require(term.weight > 0, "S3", "the weight of a term should be positive")
        require(
            list(map(len, term.vectors)) == sides,
            "S3",
            f"the vectors of a term should have lengths {sides}",
        )
        require(all(map(any, term.vectors)), "S3", "a term has a zero vector")


def evaluate_outer_product(term: Term, positions: list[Position], budget: Budget) -> list[int]:
    """a ⊗ b ⊗ c at some positions, without the weight."""
    bits = sum(map(compute_max_bits, term.vectors))
    budget.check_size(len(positions) * (1 + count_words(bits) // 8), "a term's entries")
    budget.charge_products(2 * len(positions), bits // 2, bits // 2)
    first, second, third = term.vectors
    return [first[a] * second[b] * third[c] for a, b, c in positions]


def evaluate_terms(terms: list[Term], positions: list[Position], budget: Budget) -> list[Fraction]:
    """The sum X of the terms at some positions."""
    denominator = compute_common_denominator((term.weight.denominator for term in terms), budget)
    sums = [0] * len(positions)
    for weight, entries in (
        (term.weight, evaluate_outer_product(term, positions, budget)) for term in terms
    ):
        budget.charge_products(
            2, denominator.bit_length(), compute_max_bits((weight.numerator, weight.denominator))
        )
        factor = weight.numerator * (denominator // weight.denominator)
        bits = compute_max_bits(entries)
        budget.check_size(
            len(positions) * (1 + count_words(factor.bit_length() + bits) // 8),
            "a tensor of long numbers",
        )
        budget.charge_products(len(positions), factor.bit_length(), bits)
        sums = [x + factor * entries[index] for index, x in enumerate(sums)]
    budget.check_size(
        len(positions) * (1 + count_words(denominator.bit_length()) // 8),
        "a tensor of long numbers",
    )
    budget.charge_products(2 * len(positions), compute_max_bits(sums), denominator.bit_length())
    return [Fraction(x, denominator) for x in sums]


def compute_residual(entries: list[Fraction], problem: Problem) -> list[Fraction]:
    """X_Ω − y."""
    return [entries[index] - value for index, value in enumerate(problem.values)]


def bound_weight_sum_above(terms: list[Term], budget: Budget) -> Fraction:
    """An upper bound on Σλᵢ, which is exact if every λᵢ is rational."""
    return sum_fractions(
        (term.weight * bound_root_above(prod(dot(x, x) for x in term.vectors)) for term in terms),
        budget,
    )


def check_data_matched(
    terms: list[Term], positions: list[Position], values: list[Fraction], budget: Budget
) -> None:
    """Rule E1: X equals every observed value.

    The positions number the slices as the terms' vectors do.
    """
    require(
        evaluate_terms(terms, positions, budget) == values, "E1", "the terms miss an observed value"
    )
