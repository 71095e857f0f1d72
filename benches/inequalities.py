"""Run `soscert prove` on public inequalities, by class, and `triples` beside it on a sample.

    python3 benches/inequalities.py DIRECTORY
        DIRECTORY has .sos files, and their class and truth in index.tsv
    python3 benches/inequalities.py DIRECTORY --triples 40
        also times the package triples on 40 of each class
    python3 benches/inequalities.py DIRECTORY --printed
        also counts the lines of each proof that `show` prints

Every fifth row of the index was not run while the latest tactics were developed, and is counted
apart. Two problems run at once, each on one thread. An answer counts if the whole command ends
within the limit.
"""

import argparse
import csv
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import build_soscert, print_header, print_row, run_command

from prove import time_triples, warm_up_triples

CLASSES = ["polynomial", "rational", "radical", "smt", "sparse"]


@dataclass
class Problem:
    path: Path
    kind: str
    expected: str
    is_held_out: bool
    claim: str = ""
    seconds: float = 0.0
    line_count: int | None = None

    @property
    def time_limit(self) -> int:
        return 20 if self.kind == "sparse" else 3

    @property
    def is_correct(self) -> bool:
        return self.claim == self.expected and self.seconds <= self.time_limit


def load_problems(directory: Path, kind: str) -> list[Problem]:
    with (directory / "index.tsv").open() as index:
        lines = list(csv.DictReader(index, delimiter="\t"))
    return [
        Problem(
            directory / f"{line['name']}.sos",
            kind,
            "proved" if line["truth"] == "true" else "refuted",
            row % 5 == 0,
        )
        for row, line in enumerate(lines, start=2)
        if line["class"] == kind
    ]


def format_decided(problems: list[Problem]) -> str:
    correct_count = sum(problem.is_correct for problem in problems)
    return f"{correct_count} of {len(problems)} ({correct_count / max(1, len(problems)):.0%})"


def compare_with_triples(problems: list[Problem], count: int) -> list[str]:
    """Return how many of a sample each tool proves, and the ratio of the median times on those that
    both do.
    """
    true_problems = [problem for problem in problems if problem.expected == "proved"]
    sample = true_problems[:: max(1, len(true_problems) // count)][:count]
    times = [(problem, time_triples(problem.path, problem.time_limit)) for problem in sample]
    time_pairs = [
        (problem.seconds, seconds)
        for problem, seconds in times
        if problem.is_correct and seconds is not None
    ]
    medians = [statistics.median(column) for column in zip(*time_pairs)]
    counts = (
        sum(problem.is_correct for problem in sample),
        sum(seconds is not None for _, seconds in times),
    )
    return [
        f"{counts[0]} and {counts[1]} of {len(sample)}",
        f"{medians[1] / medians[0]:.0f}" if time_pairs else "",
    ]


def count_printed_lines(soscert: str, problem: Problem) -> int:
    """Return the lines of the theorem and its proof, which follow the verdict and its caveat."""
    with tempfile.TemporaryDirectory() as directory:
        certificate = Path(directory, "proof.json")
        run_command(soscert, "prove", problem.path, "--threads", 1, "-o", certificate)
        text = run_command(soscert, "show", certificate).output
    return len(text.split("\n\n", 2)[2].splitlines())


def format_median_lines(problems: list[Problem]) -> str:
    counts = [problem.line_count for problem in problems if problem.line_count is not None]
    return f"{statistics.median(counts):.0f}" if counts else ""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--triples", type=int, default=0, metavar="COUNT")
    parser.add_argument("--printed", action="store_true")
    arguments = parser.parse_args()
    soscert = build_soscert()

    def run_problem(problem: Problem) -> None:
        run = run_command(
            soscert,
            "prove",
            problem.path,
            "--time-limit",
            problem.time_limit,
            "--threads",
            1,
            "--json",
        )
        problem.claim = run.summary["claim"] if run.output else "crashed"
        problem.seconds = run.seconds
        if arguments.printed and problem.claim == "proved":
            problem.line_count = count_printed_lines(soscert, problem)

    if arguments.triples:
        warm_up_triples()
    comparison_headers = (
        ["Sample: ours and triples'", "triples' median time ÷ ours"] if arguments.triples else []
    )
    print_header(
        "Class",
        "Decided",
        "Of those set aside",
        "Wrong",
        "Median s",
        "Median lines",
        *comparison_headers,
    )
    for kind in CLASSES:
        problems = load_problems(arguments.directory, kind)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run_problem, problems))
        wrong_count = sum(problem.claim not in (problem.expected, "none") for problem in problems)
        median = statistics.median(problem.seconds for problem in problems)
        comparison_cells = (
            compare_with_triples(problems, arguments.triples)
            if arguments.triples and kind in CLASSES[:3]
            else []
        )
        held_out = [problem for problem in problems if problem.is_held_out]
        print_row(
            kind,
            format_decided(problems),
            format_decided(held_out),
            wrong_count,
            f"{median:.3f}",
            format_median_lines(problems),
            *(comparison_cells or [""] * len(comparison_headers)),
        )


if __name__ == "__main__":
    main()
