"""Exact sums of rationals, and rational bounds on square roots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import isqrt, lcm
from operator import mul

from .limits import Budget

ROOT_BITS = 128


def dot(left: Iterable[int], right: Iterable[int]) -> int:
    """The inner product, over the length of the shorter vector."""
    total: int = sum(map(mul, left, right))
    return total


def kronecker(left: Sequence[int], right: Sequence[int]) -> list[int]:
    """left ⊗ right."""
    return [x * y for x in left for y in right]


def compute_max_bits(numbers: Iterable[int]) -> int:
    """The largest bit length among `numbers`."""
    return max(map(int.bit_length, numbers), default=0)


def compute_common_denominator(denominators: Iterable[int], budget: Budget) -> int:
    """The least common multiple."""
    common = 1
    for denominator in set(denominators):
        budget.charge_products(3, common.bit_length(), denominator.bit_length())
        common = lcm(common, denominator)
    return common


def reduce_fraction(numerator: int, denominator: int, budget: Budget) -> Fraction:
    """A quotient in lowest terms."""
    budget.charge_products(2, numerator.bit_length(), denominator.bit_length())
    return Fraction(numerator, denominator)


def sum_quotients(quotients: Iterable[tuple[int, int]], budget: Budget) -> Fraction:
    """The exact sum of some (numerator, positive denominator) pairs."""
    numerators: dict[int, int] = {}
    for numerator, denominator in quotients:
        numerators[denominator] = numerators.get(denominator, 0) + numerator
    common = compute_common_denominator(numerators, budget)
    budget.charge_products(
        len(numerators),
        common.bit_length(),
        compute_max_bits(numerators) + compute_max_bits(numerators.values()),
    )
    return reduce_fraction(
        sum(
            part_numerator * (common // part_denominator)
            for part_denominator, part_numerator in numerators.items()
        ),
        common,
        budget,
    )


def sum_fractions(numbers: Iterable[Fraction], budget: Budget) -> Fraction:
    """Σ x."""
    return sum_quotients(((x.numerator, x.denominator) for x in numbers), budget)


def inner_product(left: Sequence[Fraction], right: Sequence[Fraction], budget: Budget) -> Fraction:
    """Σ xᵢyᵢ."""

    def multiply_unreduced(x: Fraction, y: Fraction) -> tuple[int, int]:
        return x.numerator * y.numerator, x.denominator * y.denominator

    left_bits, right_bits = (
        compute_max_bits(abs(x.numerator) | x.denominator for x in side) for side in (left, right)
    )
    budget.charge_products(len(left), left_bits, right_bits)
    return sum_quotients(map(multiply_unreduced, left, right), budget)


def bound_root_above(square: Fraction | int) -> Fraction:
    """An upper bound on √square, with ROOT_BITS bits of relative precision, and exact if the root
    is rational.
    """
    numerator, denominator = square.numerator, square.denominator
    numerator_root, denominator_root = isqrt(numerator), isqrt(denominator)
    if (
        numerator_root * numerator_root == numerator
        and denominator_root * denominator_root == denominator
    ):
        return Fraction(numerator_root, denominator_root)
    # √x < ⌊√⌊x⌋⌋ + 1, for x = square·4^shift.
    shift = ROOT_BITS - (numerator.bit_length() - denominator.bit_length()) // 2
    if shift >= 0:
        return Fraction(isqrt((numerator << 2 * shift) // denominator) + 1, 1 << shift)
    return Fraction((isqrt(numerator // (denominator << -2 * shift)) + 1) << -shift)
