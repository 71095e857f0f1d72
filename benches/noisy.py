"""Compare `soscert complete --noisy` with TensorLy's parafac on real data with 70 % hidden.

    python3 benches/noisy.py DIRECTORY      DIRECTORY holds .npy tensors; needs numpy and tensorly

TensorLy gets its defaults and, for each mask, the rank from 1 to 5 that does best on the hidden
entries themselves.
"""

import argparse
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import tensorly
from common import build_soscert, print_header, print_row, run_command
from numpy.typing import NDArray
from tensorly.decomposition import parafac

Array = NDArray[np.float64]


def compute_hidden_error(fill: Array, truth: Array, observed: Array) -> float:
    hidden = np.isnan(observed) & ~np.isnan(truth)
    return float(
        np.linalg.norm((np.nan_to_num(fill) - truth)[hidden]) / np.linalg.norm(truth[hidden])
    )


def fit_best_parafac(truth: Array, observed: Array) -> tuple[float, float]:
    """Return the least hidden error over five ranks, and the time of the five fits."""
    start = time.perf_counter()
    mask = (~np.isnan(observed)).astype(float)
    fits = [
        parafac(np.nan_to_num(observed), rank, mask=mask, random_state=0) for rank in range(1, 6)
    ]
    seconds = time.perf_counter() - start
    return min(
        compute_hidden_error(tensorly.cp_to_tensor(fit), truth, observed) for fit in fits
    ), seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first of five masks")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    soscert = build_soscert()
    print_header(
        "Data",
        "Median error",
        "TensorLy's",
        "Largest gap",
        "Longest run, s",
        "TensorLy's five fits, s",
    )
    for path in sorted(arguments.directory.glob("*.npy")):
        truth = np.load(path)
        if truth.ndim != 3:
            continue
        errors, baseline_results, runs = [], [], []
        for seed in range(arguments.seed, arguments.seed + 5):
            observed = np.where(
                np.random.default_rng(seed).random(truth.shape) < 0.7, np.nan, truth
            )
            with tempfile.TemporaryDirectory() as directory:
                np.save(f"{directory}/given.npy", observed)
                runs.append(
                    run_command(
                        soscert,
                        "complete",
                        f"{directory}/given.npy",
                        "--noisy",
                        "--fill",
                        f"{directory}/fill.npy",
                        "--json",
                    )
                )
                errors.append(
                    compute_hidden_error(np.load(f"{directory}/fill.npy"), truth, observed)
                )
            baseline_results.append(fit_best_parafac(truth, observed))
        print_row(
            path.stem,
            f"{statistics.median(errors):.3f}",
            f"{statistics.median(error for error, _ in baseline_results):.3f}",
            f"{max(1 - run.summary['lower'] / run.summary['upper'] for run in runs):.2%}",
            f"{max(run.seconds for run in runs):.1f}",
            f"{statistics.median(seconds for _, seconds in baseline_results):.1f}",
        )


if __name__ == "__main__":
    main()
