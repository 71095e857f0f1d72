"""Compare the fill of plain `soscert complete` with the usual imputers, on tables, series, ratings
and triangles.

    python3 benches/imputation.py [NAME ...]     needs numpy, scikit-learn and statsmodels

Each row is five masks. An error is the root mean square of the hidden entries, in their column's
standard deviations.
"""

import argparse
import statistics
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from common import build_soscert, print_header, print_row, run_command
from imputation_cases import Array, Case, list_cases
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

MASK_COUNT = 5


def fill_with_means(observed: Array) -> Array:
    return np.where(np.isnan(observed), np.nanmean(observed, 0), observed)


def interpolate_columns(observed: Array) -> Array:
    times = np.arange(len(observed))
    return np.stack(
        [
            np.interp(times, times[~np.isnan(column)], column[~np.isnan(column)])
            for column in observed.T
        ],
        1,
    )


def impute_standardised(imputer: KNNImputer | IterativeImputer, observed: Array) -> Array:
    means = np.nanmean(observed, 0)
    deviations = np.nanstd(observed, 0)
    deviations[deviations == 0] = 1
    return np.asarray(means + deviations * imputer.fit_transform((observed - means) / deviations))


def run_chain_ladder(observed: Array) -> Array:
    fill = observed.copy()
    for column in range(1, observed.shape[1]):
        known = ~np.isnan(observed[:, column])
        fill[~known, column] = (
            fill[~known, column - 1]
            * observed[known, column].sum()
            / observed[known, column - 1].sum()
        )
    return fill


def list_baselines(case: Case) -> dict[str, Callable[[Array], Array]]:
    baselines: dict[str, Callable[[Array], Array]] = {
        "means": fill_with_means,
        "KNNImputer": lambda observed: impute_standardised(KNNImputer(), observed),
        "IterativeImputer": lambda observed: impute_standardised(
            IterativeImputer(random_state=0), observed
        ),
    }
    if case.kind != "table":
        baselines["interpolation"] = interpolate_columns
    if case.kind == "triangle":
        baselines["chain ladder"] = run_chain_ladder
    return baselines


@dataclass
class Result:
    """The output of soscert for one mask."""

    fill: Array
    lower: Array
    upper: Array
    reported_error: float
    seconds: float


def run_soscert(soscert: str, observed: Array) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        np.save(f"{directory}/given.npy", observed)
        outputs = "--fill", f"{directory}/fill.npy", "--intervals", f"{directory}/intervals.npz"
        run = run_command(soscert, "complete", f"{directory}/given.npy", *outputs, "--json")
        intervals = np.load(f"{directory}/intervals.npz")
        fill = np.load(f"{directory}/fill.npy")
        reported_error = run.summary.get("held_back_error", np.nan)
        return Result(fill, intervals["lower"], intervals["upper"], reported_error, run.seconds)


def measure_case(case: Case, complete: Callable[[Array], Result], first_seed: int) -> float:
    """Print the row of `case`, and return the ratio of our error to that of the best baseline."""
    errors: dict[str, list[float]] = {}
    coverages, reported_errors, true_errors, undetermined, seconds = [], [], [], [], []
    for seed in range(first_seed, first_seed + MASK_COUNT):
        generator = np.random.default_rng(seed)
        truth = case.build(generator)
        hidden = case.hide(generator, truth.shape)
        observed = np.where(hidden, np.nan, truth)
        result = complete(observed)
        deviations = np.where(truth.std(0) > 0, truth.std(0), 1)
        for name, fill in [
            ("ours", result.fill),
            *((name, baseline(observed)) for name, baseline in list_baselines(case).items()),
        ]:
            errors.setdefault(name, []).append(
                float(np.sqrt(np.mean(((fill - truth) / deviations)[hidden] ** 2)))
            )
        coverages.append(np.mean(((result.lower <= truth) & (truth <= result.upper))[hidden]))
        # The reported error does not cover undetermined entries, whose intervals are infinite.
        determined = hidden & np.isfinite(result.upper)
        undetermined.append(1 - determined.sum() / hidden.sum())
        reported_errors.append(result.reported_error)
        true_errors.append(
            np.linalg.norm((result.fill - truth)[determined]) / np.linalg.norm(truth[determined])
        )
        seconds.append(result.seconds)
    means = {name: statistics.fmean(values) for name, values in errors.items()}
    soscert_error = means.pop("ours")
    best = min(means, key=lambda name: means[name])
    print_row(
        case.name,
        f"{soscert_error:.3f}",
        best,
        f"{soscert_error / means[best]:.2f}",
        f"{np.mean(reported_errors) / np.mean(true_errors):.2f}",
        f"{100 * np.mean(coverages):.0f} %",
        f"{100 * np.mean(undetermined):.0f} %",
        f"{statistics.median(seconds):.1f}",
    )
    return soscert_error / means[best]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", help="run only the cases whose names contain one of these"
    )
    parser.add_argument("--seed", type=int, default=100, help="the seed of the first mask")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    soscert = build_soscert()
    cases = [
        case for case in list_cases() if any(name in case.name for name in arguments.names or [""])
    ]
    print_header(
        "Case",
        "Error",
        "Best peer",
        "Error ÷ its",
        "Reported ÷ true",
        "90 % intervals hold",
        "Undetermined",
        "Seconds",
    )
    ratios = [
        measure_case(case, lambda observed: run_soscert(soscert, observed), arguments.seed)
        for case in cases
    ]
    print(
        f"\nThe geometric mean is {statistics.geometric_mean(ratios):.3f}, "
        f"and the worst ratio {max(ratios):.2f}."
    )


if __name__ == "__main__":
    main()
