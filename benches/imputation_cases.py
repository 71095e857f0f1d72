"""The cases of the imputation benchmark: complete arrays, and the ways in which their entries are
hidden.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import sklearn.datasets
import statsmodels.api
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """A matrix whose columns are its variables, and a random mask that is True at the hidden
    entries.
    """

    name: str
    kind: str
    """One of "table", "series" and "triangle". The rows of the last two are in order."""
    build: Callable[[Generator], Array]
    hide: Callable[[Generator, Shape], Mask]


def load_sklearn(name: str, _: Generator) -> Array:
    """Return a table of scikit-learn with its rows shuffled, since they are sorted by class."""
    table = getattr(sklearn.datasets, f"load_{name}")()
    values = np.hstack([table.data, table.target]) if name == "linnerud" else table.data
    return np.random.default_rng(0).permutation(np.asarray(values, dtype=float))


def load_statsmodels(name: str, ignored: tuple[str, ...], _: Generator) -> Array:
    frame = getattr(statsmodels.api.datasets, name).load_pandas().data.select_dtypes("number")
    return np.asarray(frame.drop(columns=list(ignored)).dropna(), dtype=float)


def build_walks(
    length: int, count: int, correlation: float, noise: float, generator: Generator
) -> Array:
    common, separate = generator.normal(size=(length, 1)), generator.normal(size=(length, count))
    steps = np.sqrt(correlation) * common + np.sqrt(1 - correlation) * separate
    return np.asarray(steps.cumsum(0) + noise * generator.normal(size=(length, count)))


def build_seasons(generator: Generator) -> Array:
    waves = np.sin(2 * np.pi * np.arange(720)[:, None] / 24 + generator.uniform(0, 1, 6))
    return np.asarray(
        20 + generator.uniform(2, 8, 6) * waves + 0.3 * generator.normal(size=(720, 6))
    )


def build_ratings(generator: Generator) -> Array:
    preferences = generator.normal(size=(300, 3)) @ generator.normal(size=(3, 60))
    effects = 0.4 * generator.normal(size=(300, 1)) + 0.5 * generator.normal(size=60)
    return np.asarray(
        np.clip(
            np.round(3.5 + effects + 0.4 * preferences + 0.5 * generator.normal(size=(300, 60))),
            1,
            5,
        )
    )


def build_percentages(generator: Generator) -> Array:
    scores = generator.normal(size=(80, 2)) @ generator.normal(size=(2, 15))
    return np.asarray(np.clip(75 + 18 * scores + 4 * generator.normal(size=(80, 15)), 0, 100))


def build_low_rank(generator: Generator) -> Array:
    product = generator.normal(size=(100, 3)) @ generator.normal(size=(3, 40))
    return np.asarray(product + 0.1 * generator.normal(size=product.shape))


def build_triangle(size: int, noise: float, generator: Generator) -> Array:
    """Return cumulative claims by year of origin and year of development."""
    payments = generator.lognormal(7, 0.25, (size, 1)) * np.exp(-4 * np.arange(size) / size)
    return np.asarray((payments * generator.lognormal(0, noise, (size, size))).cumsum(1))


def hide_entries(fraction: float, generator: Generator, shape: Shape) -> Mask:
    """Hide entries independently, but leave one in each row of a table."""
    hidden = generator.random(shape) < fraction
    if shape[1] > 1:
        rows = np.flatnonzero(hidden.all(1))
        hidden[rows, generator.integers(shape[1], size=len(rows))] = False
    return hidden


def hide_runs(length: int, fraction: float, generator: Generator, shape: Shape) -> Mask:
    hidden = np.zeros(shape, dtype=bool)
    while hidden.mean() < fraction:
        start = generator.integers(shape[0] - length)
        hidden[start : start + length, generator.integers(shape[1])] = True
    return hidden


def hide_ends(generator: Generator, shape: Shape) -> Mask:
    """Hide the last third of half of the series, and a tenth of the other entries."""
    hidden = hide_entries(0.1, generator, shape)
    hidden[2 * shape[0] // 3 :, : shape[1] // 2] = True
    return hidden


def hide_block(generator: Generator, shape: Shape) -> Mask:
    hidden = np.zeros(shape, dtype=bool)
    row, column = generator.integers(shape[0] // 2), generator.integers(shape[1] // 2)
    hidden[row : row + shape[0] // 3, column : column + shape[1] // 3] = True
    return hidden


def hide_by_power_law(generator: Generator, shape: Shape) -> Mask:
    rates = generator.permutation(np.arange(1, shape[0] + 1) ** -0.6)[:, None]
    hidden = generator.random(shape) > 4 * rates
    hidden[np.arange(shape[0]), generator.integers(shape[1], size=shape[0])] = False
    return np.asarray(hidden)


def hide_future(_: Generator, shape: Shape) -> Mask:
    return np.asarray(np.add.outer(np.arange(shape[0]), np.arange(shape[1])) >= shape[0])


def list_cases() -> list[Case]:
    hide_fifth, hide_half = partial(hide_entries, 0.2), partial(hide_entries, 0.5)
    tables = ["iris", "wine", "diabetes", "breast_cancer", "digits", "linnerud"]
    cases = [Case(name, "table", partial(load_sklearn, name), hide_fifth) for name in tables]
    tables = [
        "anes96",
        "ccard",
        "committee",
        "fair",
        "scotland",
        "stackloss",
        "star98",
        "statecrime",
    ]
    cases += [
        Case(name, "table", partial(load_statsmodels, name, ()), hide_fifth) for name in tables
    ]
    series = {
        "longley": (),
        "copper": (),
        "macrodata": ("year", "quarter"),
        "elnino": ("YEAR",),
        "danish_data": (),
    }
    series |= {"sunspots": ("YEAR",), "nile": ("year",), "co2": ()}
    cases += [
        Case(name, "series", partial(load_statsmodels, name, ignored), hide_fifth)
        for name, ignored in series.items()
    ]
    wine, cancer = (partial(load_sklearn, name) for name in ("wine", "breast_cancer"))
    macrodata, co2 = (
        partial(load_statsmodels, name, series[name]) for name in ("macrodata", "co2")
    )
    return cases + [
        Case("wine, half hidden", "table", wine, hide_half),
        Case("wine, a block", "table", wine, hide_block),
        Case("breast_cancer, a block", "table", cancer, hide_block),
        Case("macrodata, runs of 12", "series", macrodata, partial(hide_runs, 12, 0.15)),
        Case("co2, runs of 30", "series", co2, partial(hide_runs, 30, 0.15)),
        Case("4 walks of 2,200", "series", partial(build_walks, 2200, 4, 0, 0), hide_fifth),
        Case(
            "4 walks of 300, two end early", "series", partial(build_walks, 300, 4, 0, 0), hide_ends
        ),
        Case("3 noisy walks of 1,000", "series", partial(build_walks, 1000, 3, 0, 3), hide_half),
        Case(
            "8 correlated walks, runs of 50",
            "series",
            partial(build_walks, 1000, 8, 0.9, 0),
            partial(hide_runs, 50, 0.2),
        ),
        Case("6 daily cycles, runs of 36", "series", build_seasons, partial(hide_runs, 36, 0.2)),
        Case("ratings", "table", build_ratings, partial(hide_entries, 0.8)),
        Case("ratings, by a power law", "table", build_ratings, hide_by_power_law),
        Case("percentages", "table", build_percentages, partial(hide_entries, 0.3)),
        Case("noisy rank 3, a block", "table", build_low_rank, hide_block),
        Case("noisy rank 3, by a power law", "table", build_low_rank, hide_by_power_law),
        Case("triangle of 6", "triangle", partial(build_triangle, 6, 0.05), hide_future),
        Case("triangle of 10", "triangle", partial(build_triangle, 10, 0.05), hide_future),
        Case("noisy triangle of 20", "triangle", partial(build_triangle, 20, 0.25), hide_future),
    ]
