"""Polynomials between the certificate format and SymPy. This is imported only when SymPy is in
use.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from ._errors import InputError
from ._numbers import parse_integer
from ._symbolic import convert_expression
from ._symbols import assign_names

# The coefficient of each monomial, which lists variable indices in ascending order, with repeats.
Terms = dict[tuple[int, ...], Any]


def resolve_symbols(names: Iterable[str], symbols: Mapping[str, Any]) -> list[Any]:
    """Return the symbol of each of `names`: the one in `symbols`, or else a real symbol."""
    return [symbols.get(name, sympy.Symbol(name, real=True)) for name in names]


def decode_polynomial(polynomial: Any, variables: Sequence[Any]) -> Any:
    """Return a `Polynomial` of the format, with `variables[k]` in place of variable k."""
    terms, denominator_text = polynomial
    denominator = parse_integer(denominator_text)
    return sympy.Add(
        *(
            sympy.Mul(
                sympy.Rational(parse_integer(numerator), denominator),
                *(variables[index] for index in monomial),
            )
            for numerator, monomial in terms
        )
    )


def find_variable_index(symbol: Any, indices: Mapping[Any, int]) -> int:
    """Look `symbol` up in `indices`, and then the name that a certificate would give it."""
    index = indices.get(symbol)
    if index is None:
        index = indices.get(next(iter(assign_names([symbol]))))
    if index is None:
        raise InputError(f"{symbol} is not one of the pseudo-expectation's variables")
    return index


def expand_terms(polynomial: Any, indices: Mapping[Any, int]) -> Terms:
    """Expand a SymPy polynomial or a number. `indices` numbers the variables by symbol and by name.

    Rational coefficients become `Fraction`s, and other real ones floats.
    """
    expression = convert_expression(polynomial)
    if isinstance(expression, sympy.Poly):
        expression = expression.as_expr()
    if not isinstance(expression, sympy.Expr) or expression.is_Matrix:
        raise InputError(f"{polynomial} is not a polynomial")
    terms: Terms = defaultdict(Fraction)
    for term in sympy.Add.make_args(sympy.expand(expression.doit())):
        coefficient: Any = Fraction(1)
        monomial: list[int] = []
        for factor in sympy.Mul.make_args(term):
            base, exponent = factor.as_base_exp()
            is_variable = isinstance(base, (sympy.Symbol, sympy.Indexed))
            if factor.is_Rational:
                coefficient *= Fraction(int(factor.p), int(factor.q))
            elif factor.is_number and factor.is_real:
                coefficient *= float(factor)
            elif is_variable and exponent.is_Integer and exponent > 0:
                monomial += [find_variable_index(base, indices)] * int(exponent)
            else:
                raise InputError(f"{polynomial} is not a real polynomial: it has {factor}")
        terms[tuple(sorted(monomial))] += coefficient
    return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}


def multiply_terms(left: Terms, right: Terms) -> Terms:
    """Return the product of two expanded polynomials."""
    product: Terms = defaultdict(Fraction)
    for left_monomial, left_coefficient in left.items():
        for right_monomial, right_coefficient in right.items():
            monomial = tuple(sorted(left_monomial + right_monomial))
            product[monomial] += left_coefficient * right_coefficient
    return product
