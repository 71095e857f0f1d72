"""Run `soscert solve` on a directory of SDPA files, and CSDP beside it.

    python3 benches/sdp.py DIRECTORY [--csdp] [--time-limit SECONDS] [--only PATTERN]

DIRECTORY has .dat-s files, and an index.tsv with a column `name`. If that has the columns
`vsdp_lower` and `vsdp_upper`, a bound that contradicts them is an error.
"""

import argparse
import csv
import math
import re
import statistics
from pathlib import Path

from common import build_soscert, print_header, print_row, run_command

# VSDP's bounds are given to about five digits, or to four decimals.
ROUNDING = 1e-4
# Times are compared where CSDP needs more than this many seconds.
MIN_COMPARED_SECONDS = 1.0


def is_contradictory(lower: float, upper: float) -> bool:
    return lower - upper > ROUNDING * max(1, abs(lower))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--csdp", action="store_true", help="also time CSDP")
    parser.add_argument("--time-limit", default="60")
    parser.add_argument("--only", default="", help="a regular expression for the names")
    arguments = parser.parse_args()
    soscert = build_soscert()
    with (arguments.directory / "index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    rows = [row for row in rows if re.search(arguments.only, row["name"])]
    gaps, ratios, infeasible_count = [], [], 0
    print_header("Name", "Claim", "Lower", "Upper", "Gap", "Seconds", "CSDP's")
    for row in rows:
        path = arguments.directory / f"{row['name']}.dat-s"
        run = run_command(soscert, "solve", path, "--json", "--time-limit", arguments.time_limit)
        summary = run.summary
        lower, upper = summary.get("lower", -math.inf), summary.get("upper", math.inf)
        if is_contradictory(lower, float(row.get("vsdp_upper") or "inf")) or is_contradictory(
            float(row.get("vsdp_lower") or "-inf"), upper
        ):
            raise SystemExit(f"{row['name']}: {summary} contradicts VSDP")
        gaps += [summary["gap"]] if "gap" in summary else []
        infeasible_count += summary["claim"].endswith("infeasible")
        peer_seconds = math.nan
        if arguments.csdp:
            peer_seconds = run_command("timeout", arguments.time_limit, "csdp", path).seconds
        ratios += [run.seconds / peer_seconds] if peer_seconds > MIN_COMPARED_SECONDS else []
        figures = (f"{lower:.10g}", f"{upper:.10g}", f"{summary.get('gap', math.nan):.1e}")
        print_row(
            row["name"], summary["claim"], *figures, f"{run.seconds:.2f}", f"{peer_seconds:.2f}"
        )
    print(f"\nOf {len(rows)}, {len(gaps)} have both bounds and {infeasible_count} are infeasible.")
    if gaps:
        print(f"The median gap is {statistics.median(gaps):.1e}.")
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Our time over CSDP's is {mean:.2f} in geometric mean, at most {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
