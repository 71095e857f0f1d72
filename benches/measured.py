"""Compare plain `soscert complete` with truncated nuclear-norm completion (LRTC-TNN) on public
measurements.

    python3 benches/measured.py TOOLS DATA
        TOOLS holds lrtc_baseline.py, and DATA the .npy files; needs numpy

Each row is three masks. An error is the root mean square over the hidden entries whose values are
known.
"""

import argparse
import runpy
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import build_soscert, print_header, print_row, run_command

# The data, the pattern and the hidden fraction.
ROWS = [
    ("birmingham", "entries", 0.4),
    ("hangzhou", "entries", 0.4),
    ("astronaut", "entries", 0.8),
    ("il2_4way", "entries", 0.5),
    ("covid_serology", "entries", 0.5),
    ("birmingham", "fibres", 0.4),
    ("hangzhou", "fibres", 0.3),
    ("amino", "entries", 0.7),
]


def run_trial(
    soscert: str,
    baseline: dict[str, Any],
    path: Path,
    pattern: str,
    hidden_fraction: float,
    seed: int,
) -> list[float]:
    """Return the ratio of the errors, that of the reported to the true one, the coverage, the gap
    and both times.
    """
    truth = np.load(path).astype(float)
    observed = baseline["hide"](truth, pattern, hidden_fraction, seed)
    start = time.perf_counter()
    baseline_fill = baseline["fill"](observed)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as directory:
        np.save(f"{directory}/given.npy", observed)
        outputs = (
            "--fill",
            f"{directory}/fill.npy",
            "--intervals",
            f"{directory}/intervals.npz",
            "-o",
            f"{directory}/cert.json",
        )
        run = run_command(soscert, "complete", f"{directory}/given.npy", *outputs, "--json")
        fill = np.load(f"{directory}/fill.npy")
        intervals = dict(np.load(f"{directory}/intervals.npz"))
    scored = np.isnan(observed) & ~np.isnan(truth) & ~np.isnan(fill)
    error, baseline_error = (
        float(np.linalg.norm((estimate - truth)[scored])) for estimate in (fill, baseline_fill)
    )
    reported_error_ratio = run.summary["held_back_error"] * np.linalg.norm(truth[scored]) / error
    coverage = np.mean(((intervals["lower"] <= truth) & (truth <= intervals["upper"]))[scored])
    return [
        error / baseline_error,
        reported_error_ratio,
        float(coverage),
        run.summary["gap"],
        run.seconds,
        seconds,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tools", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--seed", type=int, default=100, help="the seed of the first of three masks"
    )
    arguments = parser.parse_args()
    soscert = build_soscert()
    baseline = runpy.run_path(str(arguments.tools / "lrtc_baseline.py"))
    ratios = []
    print_header(
        "Data",
        "Hidden",
        "Error ÷ baseline's",
        "Reported ÷ true error",
        "90 % intervals hold",
        "Gap",
        "Seconds",
        "Baseline's",
    )
    for name, pattern, hidden_fraction in ROWS:
        seeds = range(arguments.seed, arguments.seed + 3)
        trials = [
            run_trial(
                soscert, baseline, arguments.data / f"{name}.npy", pattern, hidden_fraction, seed
            )
            for seed in seeds
        ]
        ratio, reported_error_ratio, coverage, gap, soscert_times, baseline_times = zip(*trials)
        ratios.append(statistics.geometric_mean(ratio))
        ranges = (
            f"{min(reported_error_ratio):.2f} to {max(reported_error_ratio):.2f}",
            f"{100 * min(coverage):.0f} to {100 * max(coverage):.0f} %",
        )
        times = (f"{statistics.median(seconds):.1f}" for seconds in (soscert_times, baseline_times))
        print_row(
            name,
            f"{100 * hidden_fraction:.0f} % of {pattern}",
            f"{ratios[-1]:.2f}",
            *ranges,
            f"{100 * max(gap):.2g} %",
            *times,
        )
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.3f}.")


if __name__ == "__main__":
    main()
