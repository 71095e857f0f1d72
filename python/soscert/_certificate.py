"""A certificate that the checker has accepted."""

from __future__ import annotations

import json
import os
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError
from ._expectation import PseudoExpectation
from ._gram import GramMatrix
from ._running import running
from ._tensor_expectation import TensorExpectation
from ._tensor_proof import TensorProof
from ._tensors import Entries

# What a search adds to the summary, which the certificate does not hold.
SEARCH_FLAGS = ("cut_short", "ill_conditioned")


class Certificate:
    """A claim with its proof, which has been checked in exact arithmetic. `str` gives the verdict
    in words.
    """

    def __init__(self, native: _native.Certificate, symbols: dict[str, Any] | None = None) -> None:
        self._native = native
        self._symbols = symbols or {}

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The claim and its numbers, as the command prints them in JSON."""
        return dict(json.loads(self._native.summary()))

    @property
    def claim(self) -> str:
        """One of "exact", "stable", "bounds", "not-recovered", "proved", "refuted",
        "no-proof", "feasible", "primal-infeasible" and "dual-infeasible".
        """
        return str(self.summary["claim"])

    @property
    def lower(self) -> Fraction | None:
        """The proved lower bound on the optimum, if there is one."""
        bound = self._native.bounds()[0]
        return None if bound is None else Fraction(bound)

    @property
    def upper(self) -> Fraction | None:
        """The proved upper bound on the optimum, if there is one."""
        bound = self._native.bounds()[1]
        return None if bound is None else Fraction(bound)

    @cached_property
    def description(self) -> dict[str, Any]:
        """What the certificate says about itself, which nothing checks: its "version", "seed" and
        "options", and any "note" and "data". It is empty if the certificate has none.
        """
        return dict(json.loads(self._native.get_description()) or {})

    @property
    def axes(self) -> list[tuple[str, list[str] | None]]:
        """For each axis of a tensor's data, its name and its labels or None."""
        axes = self.description.get("data", {}).get("axes", [])
        return [(axis["name"], axis.get("labels")) for axis in axes]

    @cached_property
    def labelled_fill(self) -> Any:
        """`fill` as a pandas Series, with one level of labels or indices for each axis of the data.
        It is NaN in a slice that has no observed entry.
        """
        import pandas

        fill = np.full(self.fill.shape, np.nan)
        occupied = np.ix_(*map(np.unique, np.transpose(self.entries.positions)))
        fill[occupied] = self.fill[occupied]
        axes = [{"name": "", "length": np.size(fill, axis)} for axis in range(fill.ndim)]
        data = self.description.get("data", {"axes": axes, "value": ""})
        levels = [axis.get("labels", range(axis["length"])) for axis in data["axes"]]
        names = [axis["name"] or None for axis in data["axes"]]
        index = pandas.MultiIndex.from_product(levels, names=names)
        return pandas.Series(fill.ravel(), index, name=data["value"] or None)

    @cached_property
    def gram_matrices(self) -> list[GramMatrix]:
        """The sums of squares of the proof, those of its conclusion last. This needs SymPy.

        For a goal g >= 0, the terms `multiplier` * b^T M b with one `label` add up to g, apart from
        multiples of equations; `GramMatrix.target` is their sum in every case. A tensor's matrices
        are those of `to_gram` unless the proof is explicit. Other claims have none.
        """
        document = json.loads(self.to_bytes())
        if document["proof"].keys() & {"proved", "minimum", "feasible"}:
            from . import _derivation

            return _derivation.list_gram_matrices(document, self._symbols)
        if "tensor" not in document["statement"]:
            return []
        proof = TensorProof(document)
        if "gram" in proof.dual:
            from . import _tensor_gram

            return _tensor_gram.list_gram_matrices(proof)
        return [] if proof.kind == "not-recovered" else self.to_gram().gram_matrices

    @cached_property
    def pseudo_expectations(self) -> list[PseudoExpectation]:
        """Every pseudo-expectation of the claim. This needs SymPy.

        A program has one for each constraint, or for "no-proof" one for each inequality, scaled so
        that their values at 1 add up to 1. Other claims have at most one.
        """
        document = json.loads(self.to_bytes())
        if "tensor" in document["statement"]:
            proof = TensorProof(document)
            return [TensorExpectation(proof)] if proof.primal else []
        if document["proof"].keys() & {"no-proof", "program-no-proof"}:
            from ._moments import decode_obstructions

            return decode_obstructions(document, self._symbols)
        if document["proof"].keys() & {"minimum", "feasible"}:
            from ._moments import decode_numerical_moments

            with running() as settings:
                items = json.loads(self._native.moments(settings))
            return [decode_numerical_moments(item, self._symbols) for item in items]
        return []

    @property
    def pseudo_expectation(self) -> PseudoExpectation:
        """The only one of `pseudo_expectations`. If there is not exactly one, `InputError`.

        For "no-proof" it is exact and verified. For a minimum and for "feasible" it comes from a
        numerical solver, and is not proved. For a tensor it is a `TensorExpectation`.
        """
        count = len(self.pseudo_expectations)
        if count == 0:
            raise InputError(f"this `{self.claim}` certificate has no pseudo-expectation")
        if count > 1:
            raise InputError(
                f"this program has {count} pseudo-expectations; use pseudo_expectations"
            )
        return self.pseudo_expectations[0]

    @cached_property
    def entries(self) -> Entries:
        """The observed entries of a tensor: an array of positions, and one of `Fraction`s."""
        return self._decode_tensor_proof("entries").entries

    @cached_property
    def fill(self) -> NDArray[np.float64]:
        """The tensor X of the proof, in doubles. It is 0 in a slice that has no observed entry.

        For "bounds" it is the tensor behind the upper bound. For "not-recovered" it is the tensor
        that is not recovered. A matrix has a third axis of length 1.
        """
        return self._decode_tensor_proof("fill").build_fill()

    @cached_property
    def dual_tensor(self) -> NDArray[np.float64]:
        """The dual tensor T, in doubles, with the axes of `fill`. It is 0 at the hidden entries.

        It is scaled so that T(u, v, w) <= 1 for unit vectors, which makes its inner product with
        the data a lower bound on the norm of every completion. For "exact" and "stable" it is the
        proof's approximation of such a tensor. For "not-recovered" it bounds the norm of `fill`,
        and no entry counts as hidden.
        """
        return self._decode_tensor_proof("dual_tensor").build_dual_tensor()

    def _decode_tensor_proof(self, attribute: str) -> TensorProof:
        if not self._native.is_tensor():
            raise InputError(f"only a certificate about a tensor has `{attribute}`")
        return TensorProof(json.loads(self.to_bytes()))

    def save(self, path: str | os.PathLike[str], *, note: str | None = None) -> None:
        """Write the certificate, atomically, with `note` in its description. A name that ends in
        .gz is gzipped.
        """
        with running(limit_factor=self._native.get_limit_factor()) as settings:
            native = self._native if note is None else self._native.with_note(note, settings)
        native.save(path)

    def to_bytes(self) -> bytes:
        """Return the file's contents, which `soscert.verify` takes too."""
        return self._native.json()

    def to_text(self) -> str:
        """Return the proof of a statement, written out for a person. For a tensor it is empty."""
        return self._native.proof(False)

    def to_latex(self) -> str:
        """Return the same as a LaTeX fragment that needs only amsmath."""
        return self._native.proof(True)

    def to_html(self) -> str:
        """Return one self-contained page about the certificate."""
        return self._native.page()

    def to_coq(self, *, name: str = "main", limit_factor: int = 1) -> str:
        """Return a Coq file that ends in the theorem `name`.

        For the claim `exact` and the default `name`, it ends in `Theorem exact_recovery`. Files
        with different names can be imported together.
        """
        with running(limit_factor=limit_factor) as settings:
            return self._native.coq(name, settings)

    def to_lean(self, *, name: str = "main", limit_factor: int = 1) -> str:
        """Return a file for core Lean 4 that ends in the theorem `name`.

        Files with different names can be imported together.
        """
        with running(limit_factor=limit_factor) as settings:
            return self._native.lean(name, settings)

    def to_sdpa(self, *, limit_factor: int = 1) -> str:
        """Return the semidefinite program of the statement, in the sparse SDPA format."""
        with running(limit_factor=limit_factor) as settings:
            return self._native.sdpa(settings)

    def to_gram(self, *, limit_factor: int = 1) -> Certificate:
        """Return a certificate that holds explicit rational Gram matrices."""
        with running(limit_factor=limit_factor) as settings:
            return Certificate(self._native.gram(settings), self._symbols)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "certificate": self.to_bytes(),
            "limit_factor": self._native.get_limit_factor(),
            "symbols": self._symbols,
            "flags": [flag for flag in SEARCH_FLAGS if self.summary.get(flag)],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with running(limit_factor=state["limit_factor"]) as settings:
            self._native = _native.Certificate.verify(state["certificate"], False, settings)
        self._symbols = state["symbols"]
        self.summary.update((flag, True) for flag in SEARCH_FLAGS if flag in state["flags"])

    def __repr__(self) -> str:
        return self._native.text()
