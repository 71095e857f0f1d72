"""Solve a collection of sum-of-squares programs through the library, and run Drake beside it.

    python3 benches/programs.py PROGRAMS.json [--drake SCRIPT] [--only PATTERN] [--write DIRECTORY]

Each program has one unknown polynomial V, whose derivative along `vector_field` is dV, and perhaps
a scalar U to minimise. SCRIPT takes the file and a name, and prints its seconds last. With --write
the programs are only saved as .sos files.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import print_header, print_row

# An objective may be this far from the known optimum, relative to it.
TOLERANCE = 1e-5
# Programs that take Drake more seconds than this have a mean of their own.
SLOW_SECONDS = 0.4


def format_program(program: dict[str, Any]) -> str:
    variables = program["variables"]
    rates = zip(variables, program["vector_field"])
    lines = [
        "vars " + " ".join(variables),
        "unknown V = poly({}; {}..{})".format(", ".join(variables), *program["degrees"]),
        "let dV = " + " + ".join(f"diff(V, {name})*({rate})" for name, rate in rates),
    ]
    if program["minimize_U"]:
        lines += ["unknown U", "minimize U"]
    for constraint in program["constraints"]:
        hypotheses = ", ".join(constraint["assume"]) + " |- " if constraint["assume"] else ""
        lines.append(f"require {hypotheses}{constraint['nonnegative']} >= 0")
    return "\n".join(lines) + "\n"


def solve_program(text: str) -> tuple[str, float, float]:
    """Return the claim, the objective and the seconds."""
    import soscert

    start = time.perf_counter()
    try:
        summary = soscert.solve_program(text, time_limit=120, progress=False).summary
    except soscert.Error as error:
        summary = {"claim": type(error).__name__}
    return summary["claim"], summary.get("objective", math.nan), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--drake", type=Path, help="the script that runs Drake")
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--write", type=Path)
    arguments = parser.parse_args()
    programs = json.loads(arguments.programs.read_text())
    programs = [program for program in programs if re.search(arguments.only, program["name"])]
    if arguments.write:
        for program in programs:
            (arguments.write / f"{program['name']}.sos").write_text(format_program(program))
        return
    peer_seconds = {}
    if arguments.drake:
        names = [program["name"] for program in programs if program["drake"]["seconds"]]
        command = [sys.executable, arguments.drake, arguments.programs, *names]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        peer_seconds = {row.split()[0]: float(row.split()[-1]) for row in output.splitlines()}
    certified_count, ratios = 0, {}
    print_header("Name", "Claim", "Objective", "Seconds", "Drake's")
    for program in programs:
        name = program["name"]
        claim, objective, seconds = solve_program(format_program(program))
        is_near = "optimum" not in program or abs(objective / program["optimum"] - 1) <= TOLERANCE
        certified_count += claim == "feasible" and is_near
        peer = peer_seconds.get(name, math.nan)
        if name in peer_seconds:
            ratios[name] = seconds / peer
        print_row(name, claim, f"{objective:.9g}", f"{seconds:.3f}", f"{peer:.3f}")
    print(f"\nOf {len(programs)}, {certified_count} are certified, and near any known optimum.")
    slow = [ratio for name, ratio in ratios.items() if peer_seconds[name] > SLOW_SECONDS]
    for label, values in (("all", list(ratios.values())), ("its slow ones", slow)):
        if values:
            mean = statistics.geometric_mean(values)
            print(f"Our time over Drake's on {label}: {mean:.2f}, and at most {max(values):.2f}.")


if __name__ == "__main__":
    main()
