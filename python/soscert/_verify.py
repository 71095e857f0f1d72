"""Checking a certificate that someone has written."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _native, _prove, _tensors
from ._certificate import Certificate
from ._complete import Completion
from ._errors import InputError, Rejected
from ._program import Program, Solution
from ._running import running


def verify(
    certificate: str | os.PathLike[str] | bytes | Certificate | Completion,
    problem: Any = None,
    *,
    assume: Any = (),
    mask: ArrayLike | None = None,
    value: Hashable | None = None,
    axes: Sequence[Hashable] | None = None,
    wide: bool = False,
    deterministic: bool = False,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Certificate:
    """Load a certificate and check it in exact arithmetic. One that does not hold raises
    `Rejected`.

    Args:
        certificate: The name of its file, its bytes, or a result.
        problem: What it must be about: data as `complete` takes them, a statement as `prove` or
            `minimize` does, the text of a program, or the `Path` of a file.
            `assume`, `mask`, `value`,
            `axes` and `wide` go with it.
        deterministic: Decline a proof that rests on random probes.
        time_limit: Raise `LimitError` as soon as the check cannot end within this many seconds.
    """
    if isinstance(problem, Program):
        raise InputError("give program.to_text() as the problem, with its minimize or maximize")
    if isinstance(certificate, Completion):
        certificate = certificate.certificate
    if isinstance(certificate, Certificate):
        certificate = certificate.to_bytes()
    contents = certificate if isinstance(certificate, bytes) else Path(certificate).read_bytes()
    with running(time_limit=time_limit, limit_factor=limit_factor, progress=progress) as settings:
        native = _native.Certificate.verify(contents, deterministic, settings)
    checked = Certificate(native)
    if checked.claim == "feasible":
        checked = Solution(native)
    has_file = native.is_tensor() or "side" in checked.summary
    if isinstance(problem, os.PathLike) or (isinstance(problem, str) and has_file):
        native.require_file(problem)
    elif isinstance(problem, str) and "program" in json.loads(checked.to_bytes())["statement"]:
        native.require_text(problem.encode())
    elif problem is not None and native.is_tensor():
        try:
            native.require_data(_tensors.read(problem, mask, value, axes, wide).native)
        except Rejected as rejection:
            # A certificate may number the labels of a table in the order of their text.
            try:
                native.require_data(
                    _tensors.read(problem, mask, value, axes, wide, is_text_order=True).native
                )
            except Rejected:
                raise rejection from None
    elif problem is not None:
        goal = json.loads(checked.to_bytes()).get("written", {}).get("goal", {})
        sense = "maximize" if "maximize" in goal else "minimize"
        sense_or_none = sense if checked.claim == "bounds" else None
        native.require_problem(_prove.read(problem, assume, sense_or_none)[0])
    return checked
