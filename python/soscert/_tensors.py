"""From the containers that hold tensors to the library's entries, and back with their labels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import (
    convert_array,
    find_observed,
    is_instance,
    is_sparse,
    read_dense,
    read_entries,
    read_sparse,
)
from ._containers import (
    ArrayContainer,
    Container,
    DataArrayContainer,
    FrameContainer,
    SeriesContainer,
)
from ._errors import InputError

LAYOUT_SAMPLE_SIZE = 100_000  # The layout of a table is judged from this many of its first cells.


@dataclass(frozen=True)
class Entries:
    """Observed entries as coordinates: one row of `positions`, counted from 0, for each of the
    `values`.
    """

    positions: ArrayLike
    values: ArrayLike
    shape: Sequence[int]


@dataclass(frozen=True)
class Tensor:
    """Data as the library takes them."""

    native: _native.Data
    shape: tuple[int, ...]
    container: Container


def build_unlabelled(native: _native.Data, shape: Sequence[int]) -> Tensor:
    return Tensor(native, tuple(shape), ArrayContainer())


def set_labels(native: _native.Data, axes: Iterable[tuple[Any, Any]], value_name: Any) -> None:
    """Give `native` the name of each axis and its pandas index, either of which may be None."""

    def format_name(name: Any) -> str:
        return "" if name is None else str(name)

    def format_labels(index: Any) -> list[str] | None:
        # The default numbers of rows and columns are no labels.
        if index is None or (is_numbered(index) and list(index) == list(range(len(index)))):
            return None
        return list(map(str, index.astype(str) if index.dtype.kind == "M" else index))

    labels = [(format_name(name), format_labels(index)) for name, index in axes]
    native.set_labels(labels, format_name(value_name))


def number_labels(level: Any, is_sorted: bool, is_text_order: bool) -> tuple[NDArray[np.intp], Any]:
    """Return the slice of each item of a pandas index, and the labels. Text is sorted as the
    command sorts it.
    """
    codes, labels = level.factorize(sort=is_sorted)
    if not is_sorted or is_text_order or labels.inferred_type != "string" or (codes < 0).any():
        return codes, labels
    order = _native.sort_labels(list(labels))
    return np.argsort(order)[codes], labels[order]


def read_table(table: Any, is_text_order: bool) -> Tensor:
    """Read a Series or a wide DataFrame. Each level of its indexes is an axis. Those of a Series
    are sorted.
    """
    indexes = table.axes
    _native.check_entry_count(int(np.sum(table.count())))
    if repeats := [label for index in indexes for label in index[index.duplicated()][:1]]:
        raise InputError(f"the table has {repeats[0]!r} twice")
    levels = [
        [
            number_labels(index.get_level_values(k), table.ndim == 1, is_text_order)
            for k in range(index.nlevels)
        ]
        for index in indexes
    ]
    codes = [np.stack([code for code, _ in level], axis=1) for level in levels]
    if any((code < 0).any() for code in codes):
        raise InputError("a label of the table is missing")
    labels = [found for level in levels for _, found in level]
    names = [name for index in indexes for name in index.names]
    shape = tuple(map(len, labels))
    # Columns of several types would be rounded to a common one.
    dtypes = set(table.dtypes) if table.ndim == 2 else {table.dtype}
    is_uniform = len(dtypes) == 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)
    values = convert_array((table if is_uniform else table.astype(object)).to_numpy())
    cells = (
        np.unravel_index(find_observed(values, None), values.shape)
        if values.size
        else np.nonzero(values)
    )
    positions = np.hstack([code[cell] for code, cell in zip(codes, cells)])

    native = read_entries(shape, positions, values[cells])
    if table.ndim == 2:
        set_labels(native, zip(names, labels), None)
        return Tensor(native, shape, FrameContainer(list(indexes), codes))
    set_labels(native, zip(names, labels), table.name)
    return Tensor(native, shape, SeriesContainer(labels, names, table.name))


def is_numbered(index: Any) -> bool:
    return bool(index.names == [None] and index.dtype.kind in "iu")


def may_be_long(frame: Any) -> bool:
    """Whether `frame` may as well be a list of entries as a matrix."""
    if not is_numbered(frame.index) or frame.empty:
        return False
    if not is_numbered(frame.columns):
        return bool(frame.columns.dtype.kind not in "iu")
    sample = frame.head(max(2, LAYOUT_SAMPLE_SIZE // frame.shape[1]))
    return not _native.is_evidently_wide(
        sample.to_csv(header=False, index=False, na_rep="NA", float_format="%.17g")
    )


def convert_long_frame(frame: Any, value: Hashable, axes: Sequence[Hashable] | None) -> Any:
    """Return the column `value` as a Series whose index has one level for each axis."""
    import pandas

    if not frame.columns.is_unique:
        raise InputError(
            f"the table has the column {frame.columns[frame.columns.duplicated()][0]!r} twice"
        )
    if value not in frame.columns:
        raise InputError(f"the table has no column {value!r}")
    levels = [frame.index.get_level_values(k) for k in range(frame.index.nlevels)]
    columns = [pandas.Index(frame[column]) for column in frame.columns if column != value]
    if axes is not None:
        by_name = {key.name: key for key in [*levels, *columns]}
        if absent := [name for name in axes if name not in by_name]:
            raise InputError(f"the table has no column {absent[0]!r}")
        keys = [by_name[name] for name in axes] or levels
    else:
        _native.check_entry_count(int(frame[value].count()))
        is_labelled = not is_numbered(frame.index) or not columns
        keys = [
            key
            for key in levels
            if is_labelled and (key.name is None or key.name not in frame.columns)
        ] + columns
        codes = [
            (str(key.name), key.factorize()[0].clip(0).astype(np.uint32).tobytes()) for key in keys
        ]
        surplus = _native.find_surplus_column(codes) if columns else None
        suspects = [key for key in columns if key.dtype.kind == "f"] + (
            [] if surplus is None else [keys[surplus]]
        )
        if suspects:
            raise InputError(
                f"the column {suspects[0].name!r} may hold labels or other values; "
                "give axes = [COLUMN, ...]"
            )
    return frame[value].set_axis(pandas.MultiIndex.from_arrays(keys) if len(keys) > 1 else keys[0])


def read(
    data: Any,
    mask: Any,
    value: Hashable | None,
    axes: Sequence[Hashable] | None,
    wide: bool,
    is_text_order: bool = False,
) -> Tensor:
    """Read any of the containers that `complete` takes. With `is_text_order`, labels are sorted as
    plain text.
    """
    is_frame, is_series = (is_instance(data, "pandas", name) for name in ("DataFrame", "Series"))
    if not (is_frame or is_series or is_sparse(data) or isinstance(data, Entries)):
        is_labelled = is_instance(data, "xarray", "DataArray")
        array = convert_array(data.to_numpy() if is_labelled else data)
    elif mask is not None:
        raise InputError(
            "mask is only for an array; in a table or a list of entries, "
            "mark missing values with NaN"
        )
    if not is_frame and (value is not None or axes is not None or wide):
        raise InputError("value, axes and wide are only for a DataFrame")
    if is_frame and value is None and (axes is not None or (not wide and may_be_long(data))):
        raise InputError(
            "for a table with one row for each entry, give value = COLUMN; "
            "for a matrix, wide = True"
        )
    if is_frame or is_series:
        return read_table(
            data if value is None else convert_long_frame(data, value, axes), is_text_order
        )
    if is_sparse(data):
        return build_unlabelled(read_sparse(data), data.shape)
    if isinstance(data, Entries):
        return build_unlabelled(
            read_entries(data.shape, data.positions, convert_array(data.values)), data.shape
        )
    if not is_labelled:
        return build_unlabelled(read_dense(array, mask), array.shape)
    if is_instance(mask, "xarray", "DataArray"):
        mask = mask.reindex_like(data).broadcast_like(data).transpose(*data.dims).to_numpy()
    native = read_dense(array, mask)
    set_labels(native, ((name, data.indexes.get(name)) for name in data.dims), data.name)
    coordinates = data.coords.to_dataset().coords
    container = DataArrayContainer(coordinates, list(data.dims), data.name, dict(data.attrs))
    return Tensor(native, data.shape, container)
