"""The labels and symbols of a result as JSON. Unlike unpickling, decoding runs no code from it."""

from __future__ import annotations

import base64
import datetime
import io
from typing import Any

import numpy as np

from ._arrays import is_instance
from ._containers import CONTAINER_TYPES
from ._errors import InputError

CONTAINERS = {container.__name__: container for container in CONTAINER_TYPES}
TIME_TYPES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date}


def _split_index(index: Any) -> tuple[str, list[Any]]:
    if is_instance(index, "pandas", "MultiIndex"):
        return "multi-index", [[index.get_level_values(k) for k in range(index.nlevels)]]
    if is_instance(index, "pandas", "CategoricalIndex"):
        return "categories", [np.asarray(index.codes), index.categories, index.ordered, index.name]
    is_numeric = isinstance(index.dtype, np.dtype) and index.dtype.kind != "O"
    keeps_dtype = is_numeric or index.dtype == object
    values = index.to_numpy() if keeps_dtype else [str(label) for label in index]
    return "index", [values, str(index.dtype), index.name]


def _split(value: Any) -> tuple[str, list[Any]]:
    """Return the kind of `value`, and the parts that `_join` makes it from."""
    if isinstance(value, (list, tuple)):
        return "list" if isinstance(value, list) else "tuple", list(value)
    if isinstance(value, dict):
        return "dict", list(value.items())
    if isinstance(value, CONTAINER_TYPES):
        return "container", [type(value).__name__, vars(value)]
    if isinstance(value, np.generic):
        return "scalar", [np.asarray(value)]
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return "objects", [list(value.flat), value.shape]
        file = io.BytesIO()
        np.save(file, value, allow_pickle=False)
        return "array", [base64.b64encode(file.getvalue()).decode()]
    if isinstance(value, datetime.date):
        return "datetime" if isinstance(value, datetime.datetime) else "date", [value.isoformat()]
    if is_instance(value, "pandas", "Index"):
        return _split_index(value)
    if is_instance(value, "xarray", "Coordinates"):
        variables = {name: (x.dims, x.to_numpy(), x.attrs) for name, x in value.items()}
        return _split(variables)
    if is_instance(value, "sympy", "Dummy"):
        return "dummy", [value.name, value.assumptions0, int(value.dummy_index)]
    if is_instance(value, "sympy", "Symbol"):
        return "symbol", [value.name, value.assumptions0]
    if is_instance(value, "sympy", "Indexed") and all(k.is_Integer for k in value.indices):
        return "indexed", [value.base.label, [int(k) for k in value.indices], value.assumptions0]
    raise InputError(f"a label of type {type(value).__name__} cannot be saved, but can be pickled")


def _join_index(kind: str, parts: list[Any]) -> Any:
    import pandas

    if kind == "multi-index":
        return pandas.MultiIndex.from_arrays(parts[0])
    if kind == "categories":
        return pandas.CategoricalIndex(pandas.Categorical.from_codes(*parts[:3]), name=parts[3])
    return pandas.Index(parts[0], dtype=parts[1], name=parts[2], tupleize_cols=False)


def _join_symbol(kind: str, parts: list[Any]) -> Any:
    import sympy

    if kind == "dummy":
        return sympy.Dummy(parts[0], parts[2], **parts[1])
    if kind == "symbol":
        return sympy.Symbol(parts[0], **parts[1])
    # SymPy would evaluate text in either position.
    base = sympy.IndexedBase(sympy.Symbol(parts[0].name, **parts[0].assumptions0), **parts[2])
    return base[tuple(map(int, parts[1]))]


def _join(kind: str, parts: list[Any]) -> Any:
    if kind in ("list", "tuple", "dict"):
        return {"list": list, "tuple": tuple, "dict": dict}[kind](parts)
    if kind == "container":
        return CONTAINERS[parts[0]](**parts[1])
    if kind == "scalar":
        return parts[0][()]
    if kind == "objects":
        return np.fromiter(parts[0], dtype=object).reshape(parts[1])
    if kind == "array":
        return np.load(io.BytesIO(base64.b64decode(parts[0])), allow_pickle=False)
    if kind in TIME_TYPES:
        return TIME_TYPES[kind].fromisoformat(parts[0])
    if kind in ("index", "multi-index", "categories"):
        return _join_index(kind, parts)
    return _join_symbol(kind, parts)


def encode_value(value: Any) -> Any:
    """Return `value` as a JSON scalar, or as a list of its kind and its parts."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    kind, parts = _split(value)
    return [kind, *map(encode_value, parts)]


def decode_value(encoded: Any) -> Any:
    if not isinstance(encoded, list):
        return encoded
    return _join(encoded[0], [decode_value(part) for part in encoded[1:]])
