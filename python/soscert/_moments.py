"""The pseudo-expectations of statements about polynomials, from tables of their moments. This is
imported only when SymPy is in use.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ._expectation import Moment, Monomial, PseudoExpectation, iter_monomials
from ._numbers import parse_integer
from ._polynomials import resolve_symbols


@dataclass(frozen=True)
class MomentTable:
    """Moments by monomial. Only floating-point tables omit any, and those are 0."""

    moments: Mapping[Monomial, Moment]

    def __call__(self, monomial: Monomial) -> Moment:
        return self.moments.get(monomial, 0.0)


def build_expectation(
    names: Sequence[str], symbols: Mapping[str, Any], degree: int, table: MomentTable
) -> PseudoExpectation:
    return PseudoExpectation(dict(zip(names, resolve_symbols(names, symbols))), degree, table)


def decode_obstructions(document: Any, symbols: Mapping[str, Any]) -> list[PseudoExpectation]:
    """Return the exact map of each `Obstruction` of a `no-proof` or `program-no-proof` certificate.

    Rule Q3 is about the sum of the maps, so all are divided by one number: the sum of their values
    at 1, if that is positive.
    """
    (statement,) = document["statement"].values()
    ((kind, proof),) = document["proof"].items()
    names = statement["variables"]
    obstructions = [proof] if kind == "no-proof" else proof
    divisor = sum(parse_integer(obstruction["moments"][0]) for obstruction in obstructions) or 1
    expectations = []
    for obstruction in obstructions:
        values = [Fraction(parse_integer(text), divisor) for text in obstruction["moments"]]
        # The moments extend to the degree of the goal, if that is greater.
        degree = obstruction["degree"]
        while math.comb(len(names) + degree, degree) < len(values):
            degree += 1
        table = MomentTable(dict(zip(iter_monomials(len(names), degree), values)))
        expectations.append(build_expectation(names, symbols, degree, table))
    return expectations


def decode_numerical_moments(item: Any, symbols: Mapping[str, Any]) -> PseudoExpectation:
    """Return the map of one `item` of the list that `_native.Certificate.moments` gives."""
    table = MomentTable(
        {tuple(sorted(indices)): float(value) for indices, value in item["moments"]}
    )
    return build_expectation(item["variables"], symbols, item["degree"], table)
