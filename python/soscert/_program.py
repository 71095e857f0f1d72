"""Programs with unknown scalars and polynomials."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

from . import _native
from ._certificate import Certificate
from ._errors import InputError
from ._running import running


class Solution(Certificate):
    """The result of a program. It is true only if the claim is "feasible"."""

    @cached_property
    def _values(self) -> dict[str, Fraction]:
        """The value of each coefficient, by its name in the program's text."""
        document = json.loads(self.to_bytes())
        if self.claim != "feasible":
            raise InputError(f"a program has no values if its claim is {self.claim!r}")
        names = [
            unknown["name"] if is_scalar else f"{unknown['name']}_{number}"
            for unknown in document["statement"]["program"]["unknowns"]
            for is_scalar in [unknown["basis"] == [[[["1", []]], "1"]]]
            for number in range(1, len(unknown["basis"]) + 1)
        ]
        return dict(zip(names, map(Fraction, document["proof"]["feasible"]["values"])))

    @property
    def objective(self) -> Fraction | None:
        """The objective at the values, which bounds the optimum. It is not proved to be optimal."""
        return self.lower if self.upper is None else self.upper

    @property
    def values(self) -> dict[str, str]:
        """The value of each unknown as .sos text, by its name."""
        return dict(self.summary.get("values", {}))

    @property
    def certificate(self) -> Certificate:
        """The certificate alone."""
        return Certificate(self._native, self._symbols)

    def get_value(self, expression: Any) -> Any:
        """Return a SymPy `expression` with the values in place of its unknowns, or the value of the
        unknown that has this name.
        """
        import sympy

        from ._polynomials import decode_polynomial, resolve_symbols

        values = {name: sympy.Rational(value) for name, value in self._values.items()}
        if not isinstance(expression, str):
            known = {self._symbols[name]: x for name, x in values.items() if name in self._symbols}
            return sympy.sympify(expression).xreplace(known)
        program = json.loads(self.to_bytes())["statement"]["program"]
        symbols = resolve_symbols(program["variables"], self._symbols)
        remaining = iter(values.values())
        for unknown in program["unknowns"]:
            terms = [next(remaining) * decode_polynomial(b, symbols) for b in unknown["basis"]]
            if unknown["name"] == expression:
                return sympy.Add(*terms)
        raise InputError(f"the program has no unknown {expression!r}")

    def __bool__(self) -> bool:
        return self.claim == "feasible"


def solve_text(
    name: str, text: bytes, symbols: dict[str, Any], degree: int | None, **options: Any
) -> Solution:
    if degree is not None and not 0 <= degree <= 400:
        raise InputError("degree must be between 0 and 400")
    with running(**options) as settings:
        native, is_cut_short = _native.solve_program(name, text, degree, settings)
    solution = Solution(native, symbols)
    if is_cut_short:
        solution.summary["cut_short"] = True
    return solution


def solve_program(
    program: str | os.PathLike[str],
    *,
    degree: int | None = None,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Solution:
    """Find values for the unknowns of a .sos program, with a proof of each constraint.

    Args:
        program: Its text, or the name of its .sos file.
        degree: The degree of the proofs. By default it is the least that works.

    The other arguments are those of `complete`. If nothing is decided, `Undecided` is raised.
    """
    if isinstance(program, str) and not program.endswith(".sos"):
        name, text = "the program", program.encode()
    else:
        name, text = os.fspath(program), Path(program).read_bytes()
    return solve_text(
        name, text, {}, degree, time_limit=time_limit, limit_factor=limit_factor, progress=progress
    )


class Program:
    """Constraints on unknown scalars and polynomials in these SymPy `variables`.

    A variable's own assumptions, such as `positive=True`, are hypotheses of every constraint.
    """

    def __init__(self, variables: Iterable[Any]) -> None:
        from ._program_text import ProgramText

        self.variables = list(variables)
        self._text = ProgramText(self.variables)

    def add_scalar(self, name: str) -> Any:
        """Add an unknown number, and return its symbol."""
        return self._text.add_unknown(name, None)

    def add_polynomial(
        self,
        name: str,
        degrees: int | Iterable[int] | None = None,
        *,
        variables: Iterable[Any] | None = None,
        basis: Iterable[Any] | None = None,
    ) -> Any:
        """Add an unknown polynomial, and return it with a new symbol for each coefficient.

        Args:
            degrees: The degrees of its monomials. A number is the highest.
            variables: Its variables, if not all.
            basis: In place of degrees, the polynomials that it is a combination of.
        """
        import sympy

        if basis is None and degrees is not None:
            chosen = self.variables if variables is None else list(variables)
            degrees = range(degrees + 1) if isinstance(degrees, int) else sorted(set(degrees))
            self._text.check_size(len(chosen), degrees)
            products = (combinations_with_replacement(chosen, degree) for degree in degrees)
            basis = (sympy.Mul(*factors) for product in products for factors in product)
        elif basis is None or degrees is not None or variables is not None:
            raise InputError("give either degrees or basis")
        return self._text.add_unknown(name, list(basis))

    def add_constraint(self, goal: Any, assume: Any = ()) -> None:
        """Require `goal` wherever the assumptions hold.

        Args:
            goal: A SymPy relation, or a symmetric matrix that must be positive semidefinite.
            assume: One relation or several.
        """
        self._text.add_constraint(goal, assume)

    def to_text(self, *, minimize: Any = None, maximize: Any = None) -> str:
        """Return the program in the .sos language."""
        return self._text.format(minimize, maximize)

    def solve(
        self,
        *,
        minimize: Any = None,
        maximize: Any = None,
        degree: int | None = None,
        time_limit: float | None = None,
        limit_factor: int = 1,
        progress: bool | None = None,
    ) -> Solution:
        """Find values, and make an objective that is linear in the unknowns small or large. The
        other arguments are those of `solve_program`.
        """
        return solve_text(
            "the program",
            self.to_text(minimize=minimize, maximize=maximize).encode(),
            dict(self._text.symbols),
            degree,
            time_limit=time_limit,
            limit_factor=limit_factor,
            progress=progress,
        )
