"""Deciding statements about real numbers."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _native
from ._certificate import Certificate
from ._errors import InputError
from ._running import running


class Proof(Certificate):
    """The result of `prove`, `minimize` or `maximize`. It is true only if the claim is "proved"."""

    @property
    def certificate(self) -> Certificate:
        """The certificate alone."""
        return Certificate(self._native, self._symbols)

    @cached_property
    def point(self) -> dict[Any, Fraction] | None:
        """The counterexample, or the point of the upper bound, by symbol or by name. None if that
        is irrational.
        """
        found = self.summary.get("point")
        if found is None:
            return None
        names = json.loads(self.to_bytes())["written"]["variables"]
        return {self._symbols.get(name, name): Fraction(found[name]) for name in names}

    @cached_property
    def identities(self) -> list[Any]:
        """The proof's identities in SymPy, the conclusion last. Each is a sum that `expand` turns
        into 0.

        If the step failed, one of its terms would be positive and no other negative. `to_text` says
        why.
        """
        from . import _symbolic

        return _symbolic.identities(self._native.identities(), self._symbols)

    def __bool__(self) -> bool:
        return self.claim == "proved"


def read(goal: Any, assume: Any, sense: str | None) -> tuple[_native.Problem, dict[str, Any]]:
    """Return a statement, and its SymPy symbols by name. `sense` is "minimize" or "maximize" if
    `goal` is an objective.
    """
    hypotheses = (
        list(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else [assume]
    )
    if isinstance(goal, os.PathLike):
        if hypotheses:
            raise InputError("the assumptions of a file belong in that file")
        return _native.Problem.of_text(str(goal), Path(goal).read_bytes()), {}
    if not isinstance(goal, str):
        from ._symbolic import Translation

        tree = Translation(goal, hypotheses, sense)
        return _native.Problem.of_tree(tree.json), tree.symbols
    if not all(isinstance(hypothesis, str) for hypothesis in hypotheses):
        raise InputError("text and SymPy cannot be mixed")
    keyword = f"{sense} " if sense and not re.search(r"m(in|ax)imi[sz]e", goal.lower()) else ""
    text = "".join(f"assume {hypothesis};\n" for hypothesis in hypotheses) + keyword + goal
    return _native.Problem.of_text("the statement", text.encode()), {}


def prove(
    goal: Any,
    assume: Any = (),
    *,
    degree: int | None = None,
    form: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Proof:
    """Prove or refute that a goal holds for all real values that meet the assumptions.

    Args:
        goal: A SymPy relation, text in the .sos language, or the `Path` of a .sos file.
        assume: One assumption or several, of the same kind. A symbol's own, such as
            `positive=True`, are added.
        degree: Look only for a proof of at most this degree, and otherwise show that there is none.
        form: The same for a form: "plain", "putinar" or "products".

    The other arguments are those of `complete`. If nothing is decided, `Undecided` is raised.
    """
    with running(seed, time_limit, limit_factor, progress) as settings:
        return decide(goal, assume, None, degree, form, settings)


def decide(
    goal: Any,
    assume: Any,
    sense: str | None,
    degree: int | None,
    form: str | None,
    settings: _native.Settings,
) -> Proof:
    if degree is not None and not 0 <= degree <= 400:
        raise InputError("degree must be between 0 and 400")
    problem, symbols = read(goal, assume, sense)
    if sense and problem.get_sense() != sense:
        raise InputError(f"the statement has nothing to {sense}")
    return Proof(problem.decide(degree, form, settings), symbols)


def minimize(
    objective: Any,
    assume: Any = (),
    *,
    degree: int | None = None,
    form: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Proof:
    """Bound the least value of an expression. The result has `lower`, `upper` and `point`.

    The arguments are those of `prove`. If the assumptions are contradictory, that is proved and
    there are no bounds.
    """
    with running(seed, time_limit, limit_factor, progress) as settings:
        return decide(objective, assume, "minimize", degree, form, settings)


def maximize(
    objective: Any,
    assume: Any = (),
    *,
    degree: int | None = None,
    form: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Proof:
    """Bound the greatest value of an expression, as `minimize` does the least."""
    with running(seed, time_limit, limit_factor, progress) as settings:
        return decide(objective, assume, "maximize", degree, form, settings)
