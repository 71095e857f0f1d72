"""Certifying the user's own approximate Gram matrices or pseudo-distribution."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ._errors import InputError, LimitError
from ._gram import GramMatrix
from ._prove import Proof, read
from ._running import running

MAX_MOMENT_COUNT = 120_000  # No pseudo-distribution within the native limit has more.


def encode_polynomial(polynomial: Any, names: list[str]) -> list[Any]:
    """Return a SymPy polynomial in the variables with these `names` as a certificate spells it."""
    from ._polynomials import expand_terms

    terms = expand_terms(polynomial, {name: index for index, name in enumerate(names)})
    values = {monomial: Fraction(value) for monomial, value in terms.items()}
    denominator = math.lcm(*(value.denominator for value in values.values()))
    monomials = sorted(values, key=lambda monomial: (len(monomial), monomial))
    return [[[str(values[m] * denominator), m] for m in monomials], str(denominator)]


def certify_gram_matrices(
    goal: Any,
    grams: Iterable[Any],
    assume: Any = (),
    *,
    time_limit: float | None = None,
    limit_factor: int = 1,
) -> Proof:
    """Round approximate Gram matrices to a proof of `goal`, which is given as for `prove`.

    Args:
        grams: For each term, `(basis, matrix)` or `(basis, matrix, multiplier)`, or a `GramMatrix`.
            The terms multiplier * basis @ matrix @ basis must add up to about the goal's greater
            side less its smaller, apart from multiples of equations. A multiplier is a product of
            assumptions, each as its greater side less its smaller.
    """
    with running(time_limit=time_limit, limit_factor=limit_factor) as settings:
        problem, symbols = read(goal, assume, None)
        names, encoded = problem.get_variables(), []
        for gram in grams:
            if isinstance(gram, GramMatrix):
                gram = (gram.basis, gram.matrix, gram.multiplier)
            if not isinstance(gram, (tuple, list)) or len(gram) not in (2, 3):
                raise InputError("each term must be (basis, matrix) or (basis, matrix, multiplier)")
            basis, matrix = gram[0], np.asarray(gram[1], dtype=float)
            multiplier = gram[2] if len(gram) == 3 else 1
            if matrix.ndim != 2 or not np.isfinite(matrix).all():
                raise InputError("a Gram matrix must have two axes, and finite entries")
            encoded.append(
                {
                    "basis": [encode_polynomial(element, names) for element in basis],
                    "matrix": matrix.tolist(),
                    "multiplier": encode_polynomial(multiplier, names),
                }
            )
        return Proof(problem.certify_grams(json.dumps(encoded), settings), symbols)


def certify_pseudo_distribution(
    goal: Any,
    expectation: Callable[[Any], Any] | Mapping[Any, Any],
    assume: Any = (),
    *,
    degree: int,
    form: str = "putinar",
    time_limit: float | None = None,
    limit_factor: int = 1,
) -> Proof:
    """Round approximate moments to a certificate that `goal` has no proof of a degree and form.

    Args:
        expectation: A function from SymPy monomials to numbers, or a mapping in which a monomial
            that is missing has the moment 0.

    The other arguments are those of `prove`.
    """
    import sympy

    from ._polynomials import expand_terms, resolve_symbols

    if not 0 <= degree <= 400:
        raise InputError("degree must be between 0 and 400")
    with running(time_limit=time_limit, limit_factor=limit_factor) as settings:
        problem, symbols = read(goal, assume, None)
        names = problem.get_variables()
        moments: list[tuple[list[int], float]] = []
        if isinstance(expectation, Mapping):
            for key, value in expectation.items():
                terms = expand_terms(key, {name: index for index, name in enumerate(names)})
                if list(terms.values()) != [1]:
                    raise InputError(f"{key} is not a monomial")
                moments.append((list(*terms), float(value)))
        elif math.comb(len(names) + degree, degree) > MAX_MOMENT_COUNT * limit_factor:
            raise LimitError(f"there are more moments than the limit of {MAX_MOMENT_COUNT}")
        else:
            variables = resolve_symbols(names, symbols)
            for size in range(degree + 1):
                for indices in combinations_with_replacement(range(len(names)), size):
                    monomial = sympy.Mul(*(variables[index] for index in indices))
                    moments.append((list(indices), float(expectation(monomial))))
        if not all(math.isfinite(value) for _, value in moments):
            raise InputError("a moment must be finite")
        return Proof(problem.certify_moments(moments, form, degree, settings), symbols)
