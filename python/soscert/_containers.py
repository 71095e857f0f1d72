"""The kinds of container that data come in. Each puts an array of the data's shape into one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ArrayContainer:
    def restore(self, array: NDArray[Any]) -> Any:
        return np.asarray(array)


@dataclass(frozen=True)
class SeriesContainer:
    labels: list[Any]
    names: list[Any]
    name: Any

    def restore(self, array: NDArray[Any]) -> Any:
        import pandas

        index = pandas.MultiIndex.from_product(self.labels, names=self.names)
        return pandas.Series(array.ravel(), index, name=self.name)


@dataclass(frozen=True)
class FrameContainer:
    indexes: list[Any]
    codes: list[NDArray[np.intp]]
    """For the rows and for the columns, the slice of each on the axis of each level."""

    def restore(self, array: NDArray[Any]) -> Any:
        import pandas

        rows, columns = self.codes
        return pandas.DataFrame(array[(*rows.T[:, :, None], *columns.T)], *self.indexes)


@dataclass(frozen=True)
class DataArrayContainer:
    coordinates: Any
    dims: list[Any]
    name: Any
    attrs: dict[Any, Any]

    def restore(self, array: NDArray[Any]) -> Any:
        import xarray

        return xarray.DataArray(array, self.coordinates, self.dims, self.name, self.attrs)


Container = Union[ArrayContainer, SeriesContainer, FrameContainer, DataArrayContainer]
CONTAINER_TYPES = (ArrayContainer, SeriesContainer, FrameContainer, DataArrayContainer)
