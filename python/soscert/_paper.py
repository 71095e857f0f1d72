"""Planted tensors, and the experiments on them."""

from __future__ import annotations

import csv
import io
import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._certificate import Certificate
from ._errors import InputError
from ._running import running
from ._tensors import read


def convert_counts(name: str, values: Any) -> list[int]:
    """Return `values`, which is one integer or several, as a list."""
    try:
        counts = [operator.index(value) for value in np.ravel(values)]
    except TypeError:
        raise InputError(f"{name} must hold integers, found {values!r}") from None
    if any(count < 0 for count in counts):
        raise InputError(f"{name} cannot be negative")
    return counts


def decode_tns(text: bytes, shape: Sequence[int]) -> NDArray[Any]:
    array = np.full(shape, None, dtype=object)
    for line in text.decode().splitlines():
        *indices, value = line.split()
        array[tuple(int(index) - 1 for index in indices)] = Fraction(value)
    return array


def generate(
    shape: Sequence[int],
    rank: int,
    entries: int,
    *,
    kind: str = "signed",
    exact: bool = False,
    seed: int = 0,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Plant a tensor of low rank, as the command does. Return its observed entries, with NaN
    elsewhere, and the whole of it.

    Args:
        shape: The lengths of at least two axes.
        rank: The number of rank-one terms.
        entries: The number of observed entries.
        kind: How the factors are drawn: "signed", "positive", "gaussian" or "orthonormal".
        exact: Return `Fraction`s, with None where an entry is hidden, in place of doubles.
        seed: Picks the instance.
    """
    lengths = convert_counts("shape", shape)
    if len(lengths) < 2:
        raise InputError("shape must have at least two lengths")
    padded = lengths + [1] * (3 - len(lengths))
    rank, entries, seed = convert_counts("rank, entries and seed", [rank, entries, seed])
    observed, truth = (
        (decode_tns(file, padded) if exact else np.load(io.BytesIO(file))).reshape(lengths)
        for file in _native.generate_instance(padded, rank, entries, kind, exact, seed)
    )
    return observed, truth


class Judgement(Certificate):
    """The result of `judge`."""

    def __init__(self, native: _native.Certificate, notice: str | None) -> None:
        super().__init__(native)
        self._notice = notice

    @property
    def is_rounded(self) -> bool:
        """Whether the certificate is about a tensor of exactly low rank that is within rounding of
        the data, and not about the data themselves.
        """
        return self._notice is not None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "notice": self._notice}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._notice = state["notice"]

    def __repr__(self) -> str:
        return f"{self._notice or ''}{super().__repr__()}"


def judge(
    data: Any,
    truth: Any = None,
    *,
    mask: ArrayLike | None = None,
    unfold: bool = False,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Judgement:
    """Certify that the program recovers a known tensor ("exact", or "stable" for floats) or that it
    does not ("not-recovered"). Raise `Undecided` if neither is shown.

    Args:
        data: The observed entries, in any container that `complete` takes without further options.
        truth: The tensor that they come from. By default, a fit to them.
        mask: For an array, True where an entry is observed.
        unfold: Judge matrix completion of the unfolding in place of the degree-4 program.
        seed, time_limit, limit_factor, progress: As for `complete`.
    """
    with running(seed, time_limit, limit_factor, progress) as settings:
        tensor = read(data, mask, None, None, False)
        known = tensor if truth is None else read(truth, None, None, None, False)
        if known.shape != tensor.shape:
            raise InputError(f"truth has the shape {known.shape}, and data {tensor.shape}")
        return Judgement(*_native.judge_tensor(tensor.native, known.native, unfold, settings))


@dataclass(frozen=True)
class Sweep:
    """The result of `sweep`. A notebook shows its figure."""

    csv: str = field(repr=False)
    """The file that the command writes."""
    svg: str = field(repr=False)
    """The figure of the thresholds."""
    fits: list[dict[str, Any]]
    """For each kind, rank and method, its "thresholds" and their "exponent"."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of `csv`, as `pandas.DataFrame` takes them."""
        return [
            {key: text if key in ("kind", "method") else json.loads(text) for key, text in row}
            for row in map(dict.items, csv.DictReader(io.StringIO(self.csv)))
        ]

    def _repr_svg_(self) -> str:
        return self.svg


def sweep(
    n: int | Sequence[int] = (8, 10, 12),
    *,
    rank: int | Sequence[int] = 2,
    kind: str | Sequence[str] = "signed",
    methods: str | Sequence[str] = ("degree4", "golfing", "unfolding"),
    density: float | Sequence[float] = (2, 3, 4.5, 7, 10, 15),
    entries: int | Sequence[int] = (),
    trials: int = 4,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Sweep:
    """Count how often each method certifies a planted cube, for each combination of the values.

    Args:
        n: The sides.
        rank: The ranks.
        kind: The kinds of factors, as for `generate`.
        methods: Any of "degree4", "golfing", "unfolding" and "rank".
        density: The numbers of entries, as multiples of rank * n**1.5.
        entries: The numbers of entries themselves, in place of `density`.
        trials: The number of instances in each cell.
        seed, time_limit, limit_factor, progress: As for `complete`.
    """
    grid = {
        "n": convert_counts("n", n),
        "rank": convert_counts("rank", rank),
        "kind": np.ravel(kind).tolist(),
        "methods": np.ravel(methods).tolist(),
        "density": np.ravel(density).tolist(),
        "entries": convert_counts("entries", entries),
        "trials": convert_counts("trials", trials)[0],
    }
    with running(seed, time_limit, limit_factor, progress) as settings:
        table, figure, fits = _native.run_sweep(json.dumps(grid), settings)
    return Sweep(table, figure, json.loads(fits))
