"""Run `soscert prove` beside `triples` on a directory of .sos problems, in one run.

    python3 benches/prove.py DIRECTORY            needs `pip install triples`

A problem is taken to be false if its name begins with "false". Our time is that of the whole
command. The time of triples is that of its `sum_of_squares` call alone, in a process that has
imported it and solved a problem before.
"""

import argparse
import multiprocessing
import re
import statistics
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Optional

from common import build_soscert, print_header, print_row, run_command

TIME_LIMIT = 10


def parse_for_triples(path: Path) -> tuple[Any, list[Any], list[Any]]:
    """Return the goal, the inequalities and the equations. triples has no strict comparisons."""
    import sympy

    goal = None
    inequalities = []
    equations = []
    names = {}
    for line in path.read_text().splitlines():
        keyword, _, rest = line.split("#")[0].strip().partition(" ")
        if keyword == "vars":
            names = {name: sympy.Symbol(name) for name in rest.split()}
        elif keyword in ("assume", "prove"):
            left, sign, right = re.split("(>=|<=|!=|>|<|=)", "0 >= 1" if rest == "false" else rest)
            difference = sympy.sympify(f"({left}) - ({right})", locals=names, rational=True)
            difference = sympy.expand(difference) if difference.is_polynomial() else difference
            difference = -difference if "<" in sign else difference
            if keyword == "prove":
                goal = difference
            elif sign == "=":
                equations.append(difference)
            elif sign != "!=":
                inequalities.append(difference)
    return goal, inequalities, equations


def solve_with_triples(path: Path, pipe: Connection) -> None:
    from triples import sum_of_squares

    problem = parse_for_triples(path)
    start = time.perf_counter()
    try:
        solution = sum_of_squares(*problem)
    except Exception:
        solution = None
    pipe.send(time.perf_counter() - start if solution is not None else None)


def warm_up_triples() -> None:
    import triples
    from sympy.abc import x, y

    triples.sum_of_squares(x**4 + y**4 - x * y + 1, [1 - x**2])


def time_triples(path: Path, time_limit: float = TIME_LIMIT) -> Optional[float]:
    parent_connection, child_connection = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(
        target=solve_with_triples, args=(path, child_connection)
    )
    child.start()
    seconds = parent_connection.recv() if parent_connection.poll(time_limit + 1) else None
    child.kill()
    return float(seconds) if seconds is not None and seconds <= time_limit else None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    soscert = build_soscert()
    directory = tempfile.TemporaryDirectory()
    certificate = Path(directory.name, "certificate.json")
    warm_up_triples()
    print_header("Problem", "Claim", "Seconds", "triples")
    correct_counts = {"proved": 0, "refuted": 0}
    times = []
    paths = sorted(arguments.directory.glob("*.sos"))
    for path in paths:
        expected = "refuted" if path.name.startswith("false") else "proved"
        run = run_command(
            soscert, "prove", path, "-o", certificate, "--time-limit", TIME_LIMIT, "--json"
        )
        claim = run.summary["claim"]
        triples_seconds = None
        correct_counts[expected] += claim == expected
        if expected == "proved":
            triples_seconds = time_triples(path)
        if triples_seconds is not None:
            times.append((run.seconds if claim == expected else None, triples_seconds))
        print_row(
            path.stem,
            claim,
            f"{run.seconds:.3f}",
            "-" if triples_seconds is None else f"{triples_seconds:.3f}",
        )
    false_count = sum(path.name.startswith("false") for path in paths)
    print(
        f"\nsoscert proves {correct_counts['proved']} of {len(paths) - false_count} "
        f"and refutes {correct_counts['refuted']} of {false_count}."
    )
    time_pairs = [
        (soscert_seconds, triples_seconds)
        for soscert_seconds, triples_seconds in times
        if soscert_seconds is not None
    ]
    soscert_seconds, triples_seconds = (statistics.median(column) for column in zip(*time_pairs))
    print(
        f"triples proves {len(times)}. On the {len(time_pairs)} that both prove, the medians are",
        end=" ",
    )
    print(
        f"{soscert_seconds:.4f} s and {triples_seconds:.4f} s, "
        f"a ratio of {triples_seconds / soscert_seconds:.0f}."
    )


if __name__ == "__main__":
    main()
