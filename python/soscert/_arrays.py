"""Convert arrays of known types to entries. Every other type is refused by its name."""

from __future__ import annotations

import io
import numbers
import os
import sys
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError

CHUNK_SIZE = (
    1 << 20
)  # Cells are scanned this many at a time, so that a limit is met before memory is spent.
MAX_ORDER = 64  # As in NumPy. A list that holds itself ends here.
# How to convert the containers of each package, or of each class, that are not read.
CONVERSIONS = {
    "polars": "convert it with to_pandas()",
    "pyarrow": "convert it with to_pandas()",
    "pandas": "give one DataFrame or Series; "
    "pandas.concat(frames, keys=...) joins several by their labels",
    "Dataset": "give one of its arrays, as dataset[name] or dataset[...]",
    "DataArray": "give one DataArray; xarray.concat joins several by their labels",
    "tensorly": "it holds factors and not observed entries; give its to_tensor(), "
    "or give it as initial_factors",
}


def is_instance(value: object, module: str, *names: str) -> bool:
    """Test for a class of an optional package, without importing that package."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names)


def is_sparse(value: object) -> bool:
    return is_instance(value, "scipy.sparse", "sparray", "spmatrix")


def is_missing(value: object) -> bool:
    markers = (None, np.ma.masked, getattr(sys.modules.get("pandas"), "NA", None))
    return any(value is marker for marker in markers) or (
        isinstance(value, numbers.Number) and value != value
    )


def format_fraction(value: object) -> str | None:
    """Return a number's exact value, or None if it stands for a missing one."""
    if is_missing(value):
        return None
    if isinstance(value, numbers.Rational):
        return f"{int(value.numerator)}/{int(value.denominator)}"
    if isinstance(value, (float, np.floating, Decimal)) and abs(value) != float("inf"):
        return str(Fraction(*value.as_integer_ratio()))
    raise InputError(f"{value!r} is not a finite real number")


def encode_positions(positions: ArrayLike, shape: Sequence[int]) -> bytes:
    rows = np.asarray(positions)
    if (
        rows.ndim != 2
        or rows.shape[1] != len(shape)
        or rows.dtype.kind not in "iu"
        or (rows < 0).any()
    ):
        raise InputError(
            f"positions must be rows of {len(shape)} whole numbers from 0, "
            "as numpy.argwhere gives them"
        )
    return rows.astype(np.uintp).tobytes()


def encode_npy(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, np.asarray(array))
    return file.getvalue()


def build_refusal(data: object) -> InputError:
    if isinstance(data, (str, os.PathLike)):
        return InputError(
            "the data are a name and not an array; load the file first, or use the soscert command"
        )
    package, name = type(data).__module__.partition(".")[0], type(data).__name__
    advice = CONVERSIONS.get(package) or CONVERSIONS.get(name, "give a NumPy array of real numbers")
    return InputError(f"an object of the type {package}.{name} is not read as an array; {advice}")


def is_scalar_type(kind: type) -> bool:
    return issubclass(kind, (numbers.Number, np.generic)) or kind.__name__ in ("NoneType", "NAType")


def convert_nested(data: Any, depth: int) -> NDArray[Any]:
    """Return `data` as an array with its masks, and with Python's numbers as they are if doubles
    would round one.
    """
    if isinstance(data, np.ndarray) and (np.ma.isMaskedArray(data) or not hasattr(data, "mask")):
        return data if np.ma.isMaskedArray(data) else np.asarray(data)
    if is_instance(data, "netCDF4", "Variable"):
        values: NDArray[Any] = np.asanyarray(data[...])
        return values
    if isinstance(data, (str, bytes)) and depth > 0:
        raise InputError(f"{data!r} is not a finite real number")
    if is_scalar_type(type(data)):
        return np.asarray(data)
    if not isinstance(data, (list, tuple, range)) or depth > MAX_ORDER:
        # DLPack carries only plain strided arrays, such as those of PyTorch and JAX.
        if (
            hasattr(data, "__dlpack__")
            and not isinstance(data, np.ndarray)
            and hasattr(data, "shape")
        ):
            return np.from_dlpack(data)
        raise build_refusal(data)
    if all(map(is_scalar_type, set(map(type, data)))):
        array = np.array(data)
        return (
            np.array(data, dtype=object)
            if array.dtype.kind == "f" and (np.abs(array) >= 2**53).any()
            else array
        )
    parts = [convert_nested(part, depth + 1) for part in data]
    if len({part.dtype for part in parts}) > 1 and any(part.dtype.kind in "iu" for part in parts):
        parts = [part.astype(object) for part in parts]
    return np.ma.stack(parts) if any(map(np.ma.isMaskedArray, parts)) else np.stack(parts)


def convert_array(data: Any) -> NDArray[Any]:
    """Return an array, a list of arrays or nested lists as one array of real numbers."""
    try:
        array = convert_nested(data, 0)
    except InputError:
        raise
    except (ValueError, BufferError, RuntimeError) as error:
        raise InputError(f"the data are not an array: {error}") from None
    if array.ndim == 0 or array.dtype.kind not in "biufO":
        raise InputError(
            f"the data must be an array of real numbers, not {type(data).__name__} of {array.dtype}"
        )
    return array


def is_plain(array: NDArray[Any]) -> bool:
    """Whether the library reads the dtype of `array` from an .npy file."""
    return array.dtype != object and array.dtype.itemsize <= 8


def read_entries(shape: Sequence[int], positions: ArrayLike, values: NDArray[Any]) -> _native.Data:
    if values.shape != np.shape(positions)[:1] or min(shape, default=0) < 1:
        raise InputError("there must be one value for each position, and no axis of length 0")
    observed = find_observed(values, None)
    rows, values = (
        encode_positions(np.asarray(positions)[observed], shape),
        np.asarray(values)[observed],
    )
    if values.size and is_plain(values):
        return _native.Data.of_entries(shape, rows, encode_npy(values))
    return _native.Data.of_fractions(shape, rows, [str(format_fraction(value)) for value in values])


def find_observed(array: NDArray[Any], mask: NDArray[Any] | None) -> NDArray[np.intp]:
    """Return the offsets of the observed cells in C order, or raise `LimitError` as soon as they
    are too many.
    """

    def get_chunk(whole: Any, start: int) -> Any:
        return (whole.reshape(-1) if whole.flags.c_contiguous else whole.flat)[
            start : start + CHUNK_SIZE
        ]

    offsets, count, hidden = [np.empty(0, dtype=np.intp)], 0, np.ma.getmask(array)
    for start in range(0, array.size, CHUNK_SIZE):
        values = get_chunk(np.asarray(array), start)
        observed = (
            ~np.fromiter(map(is_missing, values), bool)
            if values.dtype == object
            else values == values
        )
        if hidden is not np.ma.nomask:
            observed &= ~get_chunk(hidden, start)
        if mask is not None:
            flags = get_chunk(mask, start)
            if not ((flags == 0) | (flags == 1)).all():
                raise InputError(
                    "mask must be True where an entry is observed, and False where it is missing"
                )
            observed &= flags == 1
        offsets.append(start + np.flatnonzero(observed))
        count += len(offsets[-1])
        _native.check_entry_count(count)
    if mask is not None and count == 0:
        raise InputError(
            "mask must be True where an entry is observed, and False where it is missing"
        )
    return np.concatenate(offsets)


def read_dense(array: NDArray[Any], mask: Any) -> _native.Data:
    if mask is None and not np.ma.is_masked(array) and is_plain(array) and array.size <= CHUNK_SIZE:
        return _native.Data.of_array(encode_npy(array))
    if mask is not None:
        mask = mask if is_sparse(mask) else convert_array(mask)
        if mask.shape != array.shape:
            raise InputError(f"mask has the shape {mask.shape}, and the data {array.shape}")
        mask = mask.toarray() if is_sparse(mask) else np.ma.filled(mask, 0)
    indices = (
        np.unravel_index(find_observed(array, mask), array.shape)
        if array.size
        else np.nonzero(array)
    )
    return read_entries(array.shape, np.stack(indices, axis=1), np.asarray(array)[indices])


def read_sparse(matrix: Any) -> _native.Data:
    """Read a SciPy sparse array as its saved file, so that it meets the same checks."""
    _native.check_entry_count(matrix.nnz)
    file = io.BytesIO()
    sys.modules["scipy.sparse"].save_npz(
        file, matrix.tocoo() if matrix.format in ("lil", "dok") else matrix, False
    )
    return _native.Data.of_array(file.getvalue())
