"""Filling in a tensor."""

from __future__ import annotations

import io
import json
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import encode_positions, format_fraction
from ._certificate import Certificate
from ._errors import InputError
from ._expectation import PseudoExpectation
from ._gram import GramMatrix
from ._running import running
from ._tensors import Entries, Tensor, read


def require_fraction(name: str, fraction: float | None) -> None:
    if fraction is not None and not 0 < fraction < 1:
        raise InputError(f"{name} must be between 0 and 1")


def encode_factors(decomposition: Any) -> bytes:
    """Return the .npz file of a pair of weights, which may be None, and factors."""
    try:
        weights, factors = decomposition
        arrays = {f"factor_{axis}": np.asarray(factor) for axis, factor in enumerate(factors)}
    except (TypeError, ValueError):
        raise InputError(
            "initial_factors must be a CPTensor, or a pair of weights and a list of matrices"
        ) from None
    if weights is not None:
        arrays["weights"] = np.asarray(weights)
    file = io.BytesIO()
    np.savez(file, **dict[str, Any](arrays))
    return file.getvalue()


class Completion:
    """The result of `complete`. `str` gives the verdict in words."""

    def __init__(self, native: _native.Completion, tensor: Tensor) -> None:
        self._native, self._shape, self._container = native, tensor.shape, tensor.container

    @cached_property
    def certificate(self) -> Certificate:
        """The proof of the claim."""
        return Certificate(self._native.certificate())

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The claim and every number about the fill, as the command prints them in JSON."""
        return dict(json.loads(self._native.summary()))

    @property
    def claim(self) -> str:
        """What is proved: that the fill is the only optimum ("exact"), is close to all ("stable"),
        or only "bounds".
        """
        return str(self.summary["claim"])

    @property
    def held_back_error(self) -> float | None:
        """For "bounds", the fill's relative error on observed entries that it was not shown. It is
        not proved.
        """
        return self.summary.get("held_back_error")

    @cached_property
    def fill(self) -> Any:
        """The whole tensor in doubles, with the data's labels. An empty slice is NaN, unless it is
        part of a series.
        """
        return self._container.restore(np.load(io.BytesIO(self._native.fill(None))))

    @cached_property
    def undetermined(self) -> Any:
        """True at the hidden entries that the data do not determine, in the container of `fill`.

        Their values are guesses, their intervals are unbounded, and `held_back_error` does not
        speak for them.
        """
        flags = np.frombuffer(self._native.undetermined(), dtype=np.uint8)
        return self._container.restore(flags.astype(bool).reshape(self._shape))

    @cached_property
    def exact_fill(self) -> Any:
        """The same in `Fraction`s, if the claim is "exact", and otherwise None."""
        if self.claim != "exact":
            return None
        shape = self._shape
        texts = self._native.exact(encode_positions(np.argwhere(np.ones(shape, dtype=bool)), shape))
        return self._container.restore(
            np.array([text and Fraction(text) for text in texts], dtype=object).reshape(shape)
        )

    @cached_property
    def cp(self) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
        """The weights, and one matrix of unit columns for each axis, as TensorLy takes them."""
        arrays = np.load(io.BytesIO(self._native.factors()))
        return arrays["weights"], [arrays[f"factor_{axis}"] for axis in range(len(self._shape))]

    @cached_property
    def entries(self) -> Entries:
        """The certificate's `entries`, with one index for each axis of the data."""
        entries, shape = self.certificate.entries, self._shape
        # The two shapes differ only in axes of length 1.
        positions = np.zeros((np.size(entries.values), len(shape)), dtype=np.intp)
        positions[:, np.greater(shape, 1)] = np.compress(
            np.greater(entries.shape, 1), entries.positions, axis=1
        )
        return Entries(positions, entries.values, shape)

    @property
    def dual_tensor(self) -> NDArray[np.float64]:
        """The certificate's `dual_tensor`, as an array of the data's shape."""
        return self.certificate.dual_tensor.reshape(self._shape)

    @property
    def gram_matrices(self) -> list[GramMatrix]:
        """The certificate's `gram_matrices`."""
        return self.certificate.gram_matrices

    @property
    def pseudo_expectation(self) -> PseudoExpectation:
        """The certificate's `pseudo_expectation`. Its moments are the entries of
        `certificate.fill`, which for "bounds" may differ from the estimate in `fill`.
        """
        return self.certificate.pseudo_expectation

    def at(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Return the fill at some rows of indices, for a tensor that is too large to hold whole."""
        return np.asarray(
            np.load(io.BytesIO(self._native.fill(encode_positions(positions, self._shape))))
        )

    def intervals(self, coverage: float = 0.9, at: ArrayLike | None = None) -> tuple[Any, Any]:
        """Return lower and upper ends for each entry, or for the rows of indices `at`.

        For "bounds" they held this fraction of the held-back entries, which is measured and not
        proved.
        """
        require_fraction("coverage", coverage)
        positions = None if at is None else encode_positions(at, self._shape)
        return self._load_ends(self._native.intervals(coverage, positions), at is None)

    @property
    def identifiability(self) -> dict[str, Any] | None:
        """What is proved under a bound on the rank, if anything is.

        The keys are "rank", "noise", "proved_count", "hidden_count" and "max_radius".
        """
        return self.summary.get("identifiability")

    def get_proved_intervals(self, at: ArrayLike | None = None) -> tuple[Any, Any]:
        """Return lower and upper ends for each entry, or for the rows of indices `at`.

        They enclose every tensor that has at most the rank of `identifiability`, and is within its
        noise of the data. They are infinite where nothing is proved.
        """
        positions = None if at is None else encode_positions(at, self._shape)
        return self._load_ends(self._native.proved_intervals(positions), at is None)

    @property
    def measure_next(self) -> NDArray[np.intp]:
        """Rows of indices whose values would bring the entries with no proved interval within
        reach. There are none unless intervals were found or asked for.
        """
        rows = self.summary.get("measure_next", [])
        return np.array(rows, dtype=np.intp).reshape(-1, len(self._shape))

    def _load_ends(self, npz: bytes, is_whole: bool) -> tuple[Any, Any]:
        arrays = np.load(io.BytesIO(npz))
        lower, upper = (
            self._container.restore(arrays[end]) if is_whole else arrays[end]
            for end in ("lower", "upper")
        )
        return lower, upper

    def to_html(self) -> str:
        """Return one self-contained page that shows the fill."""
        return self._native.page()

    def __getstate__(self) -> dict[str, Any]:
        return {
            **self.certificate.__getstate__(),
            "models": self._native.get_state(),
            "shape": self._shape,
            "container": self._container,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with running(limit_factor=state["limit_factor"]) as settings:
            self._native = _native.Completion.load(state["certificate"], state["models"], settings)
        self._shape, self._container = state["shape"], state["container"]

    def __repr__(self) -> str:
        names = [name for name, _ in self.certificate.axes]
        notes = {
            "axes": any(names) and ", ".join(name or "unnamed" for name in names),
            "no recovery": self.summary.get("reason"),
            "no intervals": self.summary.get("intervals_reason"),
        }
        lines = "".join(f"\n  {label:<12} {text}" for label, text in notes.items() if text)
        return f"{self._native.text()}{lines}"


def complete(
    data: Any,
    mask: ArrayLike | None = None,
    *,
    value: Hashable | None = None,
    axes: Sequence[Hashable] | None = None,
    wide: bool = False,
    noise: float | Fraction | None = None,
    initial_factors: Any = None,
    noisy: bool = False,
    penalty: float | Fraction | None = None,
    degree: int = 4,
    rank: int | None = None,
    range: tuple[float, float] | None = None,
    gap: float | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Completion:
    """Fill in a tensor from some of its entries, and prove as much about the result as possible.

    Args:
        data: An array with NaN or None where entries are missing, a masked array, `Entries`, a
            SciPy sparse array whose stored entries are the observed ones, a pandas Series or
            DataFrame, or an xarray DataArray.
        mask: For an array, True where an entry is observed, as in TensorLy.
        value: For a DataFrame with one row for each entry, the column of values.
        axes: Its columns of labels. By default, all the others.
        wide: Says that a DataFrame with numbered rows and named columns is a matrix.
        noise: Each observed value is within this of the true one. It asks for intervals that are
            proved at the least rank that fits so well. See `get_proved_intervals`.
        initial_factors: A TensorLy `CPTensor`, or a pair of weights and factors as in `cp`. They
            are refined and certified in place of a fit.
        noisy: Smooth the observed values too.
        penalty: The strength of that smoothing. By default it is chosen on held-back entries.
        degree: The degree of the program, 4 or 6.
        rank: Make `cp` this many terms that describe the data. The fill does not change.
        range: The least and the greatest possible value. By default the fill stays within the
            extremes at which the data pile up.
        gap: Go on until the proved bounds are within this fraction of each other.
        seed: The seed of every random choice.
        time_limit: After this many seconds, return the best so far, with "cut_short" in `summary`.
        limit_factor: Raise the limits on memory, size and work this many times.
        progress: Whether to show a bar on long work. By default, in a terminal or a notebook.
    """
    require_fraction("gap", gap)
    if degree < 0 or (rank is not None and rank < 0):
        raise InputError("degree and rank cannot be negative")
    with running(seed, time_limit, limit_factor, progress) as settings:
        tensor = read(data, mask, value, axes, wide)
        ends = None if range is None else (float(range[0]), float(range[1]))
        native = tensor.native.complete(
            degree,
            noisy,
            format_fraction(penalty),
            gap,
            rank,
            ends,
            format_fraction(noise),
            None if initial_factors is None else encode_factors(initial_factors),
            settings,
        )
    return Completion(native, tensor)
