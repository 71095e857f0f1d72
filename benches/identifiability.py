"""Measure the proved intervals of `complete --noise`: their reach, their radii and their cost.

    python3 benches/identifiability.py [--trials N | --reach]     needs numpy

Each tensor has entries of mean square 1, and each observation is off by exactly ε, with a random
sign. Radii are over 2ε, which is the most that two admissible tensors differ by at an observation.
"""

import argparse
import tempfile
from functools import reduce
from itertools import product
from pathlib import Path

import numpy as np
from common import build_soscert, print_header, print_row, run_command
from numpy.typing import NDArray

Array = NDArray[np.float64]
# The stated noise is greater by this fraction, for the rounding of the doubles.
ROUNDING = 0.01
# The shape, the rank, the observed fraction and ε.
Case = tuple[list[int], int, float, float]
CASES: list[Case] = [
    ([20] * 3, 3, 0.8, 1e-7),
    ([15] * 3, 3, 0.44, 1e-7),
    ([30] * 3, 3, 0.3, 1e-7),
    ([20] * 3, 5, 0.5, 1e-7),
    ([30] * 3, 3, 0.12, 1e-12),
    ([100] * 3, 3, 0.1, 1e-7),
]
# Near the least fractions at which the pattern of the entries allows a proof.
THRESHOLDS: list[Case] = [
    *[([30] * 3, *case, 1e-12) for case in [(2, 0.06), (3, 0.11), (5, 0.26), (10, 0.55)]],
    *[([100] * 3, *case, 1e-12) for case in [(2, 0.015), (3, 0.05), (5, 0.18)]],
    *[([300] * 2, *case, 1e-12) for case in [(3, 0.1), (5, 0.25)]],
    ([600] * 2, 10, 0.5, 1e-12),
]
FACTOR_MEANS = {"Gaussian": 0, "correlated": 3}


def run_trial(
    soscert: str, truth: Array, fraction: float, noise: float, random: np.random.Generator
) -> tuple[Array, int, float]:
    """Return the finite radii over 2ε, the hidden count, and the seconds of the whole command.

    Exit if a true entry lies outside its interval.
    """
    hidden = random.random(truth.shape) >= fraction
    observed = truth + noise * random.choice([-1, 1], truth.shape)
    with tempfile.TemporaryDirectory() as directory:
        data, output = Path(directory, "data.npy"), Path(directory, "intervals.npz")
        np.save(data, np.where(hidden, np.nan, observed))
        options = ["--noise", noise * (1 + ROUNDING), "--proved-intervals", output]
        run = run_command(soscert, "complete", data, *options)
        arrays = np.load(output)
        lower, upper = arrays["lower"][hidden], arrays["upper"][hidden]
    if not np.all((lower <= truth[hidden]) & (truth[hidden] <= upper)):
        raise SystemExit(f"a true entry lies outside its interval:\n{run.output}")
    return ((upper - lower) / (4 * noise))[np.isfinite(upper)], int(hidden.sum()), run.seconds


def draw_tensor(shape: list[int], rank: int, mean: int, random: np.random.Generator) -> Array:
    terms = (
        reduce(np.multiply.outer, [random.normal(mean, 1, n) for n in shape]) for _ in range(rank)
    )
    tensor: Array = np.sum(list(terms), axis=0)
    tensor /= np.sqrt(np.mean(tensor**2))
    return tensor


def run_small_trials(soscert: str, count: int, random: np.random.Generator) -> None:
    proved_count = 0
    for _ in range(count):
        order = int(random.integers(2, 5))
        shape = [int(n) for n in random.integers(3, {2: 12, 3: 6, 4: 4}[order], order)]
        truth = draw_tensor(shape, int(random.integers(1, 3)), random.choice([0, 3]), random)
        proved_count += (
            run_trial(soscert, truth, 0.85, 10 ** random.uniform(-12, -8), random)[0].size > 0
        )
    print(f"{proved_count} of {count} trials have intervals, and all of them hold the truth.")


def print_table(soscert: str, cases: list[Case], random: np.random.Generator) -> None:
    print_header("Shape, rank", "Observed", "Factors", "Proved", "Median", "Largest", "Seconds")
    for (shape, rank, fraction, noise), (kind, mean) in product(cases, FACTOR_MEANS.items()):
        truth = draw_tensor(shape, rank, mean, random)
        radii, hidden_count, seconds = run_trial(soscert, truth, fraction, noise, random)
        print_row(
            f"{'×'.join(map(str, shape))}, {rank}",
            f"{100 * fraction:g} %",
            kind,
            f"{radii.size} of {hidden_count}",
            *(f"{np.quantile(radii, level):.3g}" if radii.size else "" for level in (0.5, 1)),
            f"{seconds:.2f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, help="instead, test this many small random tensors")
    parser.add_argument("--reach", action="store_true", help="instead, use the fewest entries")
    parser.add_argument("--seed", type=int, default=27)
    arguments = parser.parse_args()
    soscert, random = build_soscert(), np.random.default_rng(arguments.seed)
    if arguments.trials:
        return run_small_trials(soscert, arguments.trials, random)
    print_table(soscert, THRESHOLDS if arguments.reach else CASES, random)


if __name__ == "__main__":
    main()
