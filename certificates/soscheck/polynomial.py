"""Exact arithmetic on polynomials with rational coefficients."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from .limits import Budget, count_words
from .rational import compute_common_denominator, compute_max_bits, reduce_fraction

Monomial = tuple[int, ...]


class Polynomial(NamedTuple):
    """Nonzero numerators over a positive denominator, which need not be the least."""

    terms: dict[Monomial, int]
    denominator: int = 1

    def degree(self) -> int:
        """The degree, which is 0 for the polynomial 0."""
        return max(map(len, self.terms), default=0)

    def has_variables_below(self, variable_count: int) -> bool:
        """Whether every variable's number is below `variable_count`."""
        return all(monomial[-1] < variable_count for monomial in self.terms if monomial)

    def negated(self) -> Polynomial:
        """−p."""
        return Polynomial(
            {monomial: -value for monomial, value in self.terms.items()}, self.denominator
        )


ONE = Polynomial({(): 1})


def make_constant(value: Fraction) -> Polynomial:
    """A number as a polynomial."""
    return Polynomial({(): value.numerator} if value else {}, value.denominator)


def multiply_monomials(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    return tuple(sorted(left + right))


def split_monomial(monomial: Monomial, variable_count: int) -> tuple[Monomial, Monomial]:
    """The factor in the variables below `variable_count`, and the factor in the others."""
    index = bisect_left(monomial, variable_count)
    return monomial[:index], monomial[index:]


def count_term_steps(degree: int) -> int:
    """The steps charged for forming a monomial and looking it up."""
    return 2000 + 100 * degree


def _compute_term_size(degree: int, bits: int) -> int:
    return 1 + (degree + count_words(bits)) // 8


def compute_size(polynomial: Polynomial) -> int:
    """The number of terms, with long ones counted by their length."""
    size = sum(
        _compute_term_size(len(monomial), value.bit_length())
        for monomial, value in polynomial.terms.items()
    )
    return size + count_words(polynomial.denominator.bit_length()) // 8


def serialize_polynomial(polynomial: Polynomial, budget: Budget) -> str:
    """A hash key for `polynomial`, which must be in lowest terms.

    The key is a string because a file could make the hashes of integers collide.
    """
    budget.charge_steps((compute_size(polynomial) + 1) * count_term_steps(8))
    terms = sorted((monomial, hex(numerator)) for monomial, numerator in polynomial.terms.items())
    return f"{terms} {polynomial.denominator:x}"


def to_lowest_terms(polynomial: Polynomial, budget: Budget) -> Polynomial:
    """The polynomial over its least denominator."""
    terms, denominator = polynomial
    budget.charge_steps((len(terms) + 1) * count_term_steps(polynomial.degree()))
    budget.charge_products(
        2 * len(terms) + 1, compute_max_bits(terms.values()), denominator.bit_length()
    )
    common_divisor = gcd(denominator, *terms.values())
    return Polynomial(
        {monomial: value // common_divisor for monomial, value in terms.items()},
        denominator // common_divisor,
    )


def combine_linearly(parts: Sequence[tuple[int, Polynomial]], budget: Budget) -> Polynomial:
    """Σ weight·polynomial."""
    denominator = compute_common_denominator((part.denominator for _, part in parts), budget)
    terms: dict[Monomial, int] = {}
    for weight, part in parts:
        budget.charge_products(
            1, denominator.bit_length(), part.denominator.bit_length() + weight.bit_length()
        )
        factor = weight * (denominator // part.denominator)
        degree = part.degree()
        bits = compute_max_bits(part.terms.values())
        budget.charge_steps(len(part.terms) * count_term_steps(degree) // 2)
        budget.charge_products(len(part.terms), factor.bit_length(), bits)
        budget.check_size(
            len(terms) + len(part.terms) * _compute_term_size(degree, bits + factor.bit_length()),
            "a polynomial",
        )
        for monomial, value in part.terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor * value
    return Polynomial({monomial: value for monomial, value in terms.items() if value}, denominator)


def add(parts: Iterable[Polynomial], budget: Budget) -> Polynomial:
    """The sum."""
    return combine_linearly([(1, part) for part in parts], budget)


def subtract(left: Polynomial, right: Polynomial, budget: Budget) -> Polynomial:
    """The difference."""
    return combine_linearly([(1, left), (-1, right)], budget)


def multiply(left: Polynomial, right: Polynomial, budget: Budget) -> Polynomial:
    """The product."""
    count = len(left.terms) * len(right.terms)
    degree = left.degree() + right.degree()
    left_bits, right_bits = (
        compute_max_bits(left.terms.values()),
        compute_max_bits(right.terms.values()),
    )
    budget.charge_steps((count + len(left.terms) + len(right.terms) + 1) * count_term_steps(degree))
    budget.charge_products(count, left_bits, right_bits)
    budget.charge_products(1, left.denominator.bit_length(), right.denominator.bit_length())
    size = _compute_term_size(degree, left_bits + right_bits)
    terms: dict[Monomial, int] = {}
    for first, x in left.terms.items():
        budget.check_size((len(terms) + len(right.terms)) * size, "a polynomial")
        for second, y in right.terms.items():
            monomial = multiply_monomials(first, second)
            terms[monomial] = terms.get(monomial, 0) + x * y
    return Polynomial(
        {key: value for key, value in terms.items() if value}, left.denominator * right.denominator
    )


def power(base: Polynomial, exponent: int, budget: Budget) -> Polynomial:
    """A power with a positive exponent, by squaring."""
    if exponent == 1:
        return base
    half = power(base, exponent // 2, budget)
    square = multiply(half, half, budget)
    return multiply(square, base, budget) if exponent % 2 else square


def multiply_factors(
    indices: Iterable[int], factors: Sequence[Polynomial], start: Polynomial, budget: Budget
) -> Polynomial:
    """start·Π factors[k], over the k in `indices`, which may repeat."""
    for index, exponent in Counter(indices).items():
        start = multiply(start, power(factors[index], exponent, budget), budget)
    return start


def substitute(polynomial: Polynomial, values: Sequence[Polynomial], budget: Budget) -> Polynomial:
    """The polynomial with values[k] substituted for variable k."""
    parts = [
        (value, multiply_factors(monomial, values, ONE, budget))
        for monomial, value in polynomial.terms.items()
    ]
    total = combine_linearly(parts, budget)
    return Polynomial(total.terms, total.denominator * polynomial.denominator)


def evaluate(polynomial: Polynomial, point: Sequence[Polynomial], budget: Budget) -> Fraction:
    """The value at a point whose coordinates are constant polynomials."""
    value = substitute(polynomial, point, budget)
    return reduce_fraction(value.terms.get((), 0), value.denominator, budget)
