"""Time `soscert complete` beside SCS and beside its own Clarabel route, in one run.

    python3 benches/completion.py TOOLS              the table of docs/performance.md
    python3 benches/completion.py TOOLS --scale      large tensors and other shapes, against their
                                                     targets
    python3 benches/completion.py TOOLS --threshold  40 instances near the threshold, against SCS

TOOLS is a directory with planted.py, a generator that is not ours, and scs_baseline.py, which needs
numpy, scipy and scs.
"""

import argparse
import math
import random
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import build_soscert, print_header, print_row, run_command

# Shape, entries, seed and kind. SCS is timed on the first.
INSTANCES = [
    ("30,30,30", 2950, 1, "signed"),
    ("30,30,30", 2950, 1, "positive"),
    ("50,50,50", 5300, 1, "signed"),
    ("100,100,100", 18000, 1, "signed"),
    ("300,300,300", 2700000, 1, "signed"),
    *[("20,20,20", 805, seed, "signed") for seed in (2, 3, 5, 8, 10)],
    ("60,30,20", 3500, 1, "signed"),
    ("400,12,10", 14000, 1, "signed"),
]
RANK = 3
# Shape, rank, entries, kind, and the target as a fraction of SCS's time. Rows with no target show
# the growth.
LARGE_INSTANCES = [
    ("180,180,180", 3, 52_000, "signed", 1 / 10),
    ("215,215,215", 3, 76_000, "signed", None),
    ("300,300,300", 3, 125_000, "signed", 1 / 4),
    ("300,300,300", 3, 310_000, "positive", 1),
    ("1000,1000,1000", 3, 760_000, "signed", 3),
    ("600,600", 10, 180_000, "signed", 1 / 10),
    ("632,632", 5, 40_000, "signed", None),
    ("2000,2000", 5, 400_000, "signed", 1 / 4),
    ("3000,3000,2", 3, 900_000, "signed", 1 / 2),
    ("10000,10,10", 2, 300_000, "signed", None),
    ("100000,10,10", 2, 3_000_000, "signed", 1),
    ("20,20,20,20", 3, 12_000, "signed", 1 / 10),
    ("40,40,40,40", 3, 80_000, "signed", 1 / 10),
    ("10,10,10,10,10", 3, 8_000, "signed", 1 / 10),
]
# SCS is stopped after this many seconds.
SCS_TIMEOUT = 600


class Bench:
    def __init__(self, tools: Path, directory: Path) -> None:
        self.soscert = build_soscert()
        self.tools = tools
        self.generator = runpy.run_path(str(tools / "planted.py"))
        self.data = directory / "observed.tns"
        self.certificate = directory / "certificate.json"

    def plant_instance(self, shape: str, entries: int, seed: int, kind: str) -> float:
        """Write an instance, and return the sum of the norms of its terms."""
        dims = tuple(map(int, shape.split(",")))
        with self.data.open("w") as out:
            self.generator["write_tns"](
                out, *self.generator["planted"](dims, RANK, entries, seed, kind)
            )
        rng = random.Random(seed)
        draw = self.generator["KINDS"][kind]
        factors = [[[draw(rng) for _ in range(RANK)] for _ in range(length)] for length in dims]
        return sum(
            math.prod(math.hypot(*(line[i] for line in factor)) for factor in factors)
            for i in range(RANK)
        )

    def run_scs(self) -> tuple[float, float]:
        """Return SCS's optimum and its own time, or NaN for both if it is stopped."""
        tokens = run_command(
            "timeout", SCS_TIMEOUT, sys.executable, self.tools / "scs_baseline.py", self.data
        ).output.split()
        return (
            (float(tokens[tokens.index("optimum") + 1]), float(tokens[-1]))
            if "optimum" in tokens
            else (math.nan,) * 2
        )

    def print_main_table(self) -> None:
        self.plant_instance(*INSTANCES[0])
        _, baseline = self.run_scs()
        print(f"t = {baseline:.1f} s, SCS on the first row")
        print_header(
            "Shape",
            "Entries",
            "Kind, seed",
            "Claim",
            "Seconds",
            "t ÷ time",
            "`verify` alone",
            "Peak MB",
            "File MB",
        )
        for shape, entries, seed, kind in INSTANCES:
            self.plant_instance(shape, entries, seed, kind)
            soscert_run = run_command(
                self.soscert, "complete", self.data, "-o", self.certificate, "--json"
            )
            check = run_command(self.soscert, "verify", self.certificate)
            size = self.certificate.stat().st_size / 1e6
            figures = (
                f"{soscert_run.seconds:.2f}",
                f"{baseline / soscert_run.seconds:.1f}",
                f"{check.seconds:.2f}",
            )
            print_row(
                shape,
                entries,
                f"{kind}, {seed}",
                soscert_run.summary["claim"],
                *figures,
                round(soscert_run.megabytes),
                f"{size:.2f}",
            )
        print_header(
            "Shape",
            "Entries",
            "Claims",
            "`auto` s",
            "Clarabel ÷ `auto`",
            "SCS ÷ `auto`",
            "Clarabel's peak MB",
        )
        for n in (6, 8, 10):
            entries = n**3 * 9 // 10
            self.plant_instance(f"{n},{n},{n}", entries, 2, "signed")
            soscert_run = run_command(self.soscert, "complete", self.data, "--json")
            reference = run_command(
                self.soscert, "complete", self.data, "--json", "--method", "clarabel"
            )
            claims = f"{soscert_run.summary['claim']}, {reference.summary['claim']}"
            ratios = (
                f"{reference.seconds / soscert_run.seconds:.0f}",
                f"{self.run_scs()[1] / soscert_run.seconds:.0f}",
            )
            print_row(
                f"{n},{n},{n}",
                entries,
                claims,
                f"{soscert_run.seconds:.3f}",
                *ratios,
                round(reference.megabytes),
            )

    def print_scale_table(self, seed: int) -> None:
        self.plant_instance(*INSTANCES[0])
        _, baseline = self.run_scs()
        print(f"t = {baseline:.1f} s")
        print_header(
            "Shape",
            "Rank",
            "Entries",
            "Claim",
            "Check",
            "Seconds",
            "Target",
            "`verify` alone",
            "Peak MB",
        )
        for shape, rank, entries, kind, target_fraction in LARGE_INSTANCES:
            options = (
                "--shape",
                shape,
                "--rank",
                rank,
                "--entries",
                entries,
                "--kind",
                kind,
                "--seed",
                seed,
            )
            run_command(self.soscert, "generate", *options, "-o", self.data)
            soscert_run = run_command(
                self.soscert, "complete", self.data, "-o", self.certificate, "--json"
            )
            check = run_command(self.soscert, "verify", self.certificate)
            name = shape if kind == "signed" else f"{shape}, {kind}"
            times = (
                f"{soscert_run.seconds:.2f}",
                f"{target_fraction * baseline:.1f}" if target_fraction else "",
                f"{check.seconds:.2f}",
            )
            print_row(
                name,
                rank,
                entries,
                soscert_run.summary["claim"],
                soscert_run.summary["check"],
                *times,
                round(soscert_run.megabytes),
            )

    def print_threshold_table(self, first_seed: int) -> None:
        """SCS runs where we neither certify an instance nor bound its optimum below the planted
        value.

        It recovers one if its optimum is the planted value to 2e-6, which is about its accuracy.
        """
        print_header(
            "n",
            "Entries",
            "Kind, seed",
            "Upper bound ÷ planted",
            "Seconds",
            "SCS's optimum ÷ planted",
            "Outcome",
        )
        outcomes: Counter[str] = Counter()
        for index in range(40):
            n = 12 + 2 * (index % 5)
            kind = ("signed", "positive")[index // 5 % 2]
            seed = first_seed + index
            entries = round(
                (2.2 + 0.3 * (index // 10) + (0.3 if kind == "positive" else 0)) * RANK * n**1.5
            )
            planted = self.plant_instance(f"{n},{n},{n}", entries, seed, kind)
            soscert_run = run_command(self.soscert, "complete", self.data, "--json")
            upper = soscert_run.summary["upper"] / planted
            scs_ratio = "-"
            if soscert_run.summary["claim"] == "exact":
                outcome = "certified"
            elif upper < 1 - 1e-9:
                outcome = "proved unrecoverable"
            else:
                ratio = self.run_scs()[0] / planted
                verdict = (
                    "is stopped"
                    if math.isnan(ratio)
                    else "recovers it"
                    if ratio > 1 - 2e-6
                    else "does not recover it"
                )
                outcome, scs_ratio = f"undecided, and SCS {verdict}", f"{ratio:.7f}"
            print_row(
                n,
                entries,
                f"{kind}, {seed}",
                f"{upper:.7f}",
                f"{soscert_run.seconds:.2f}",
                scs_ratio,
                outcome,
            )
            outcomes[outcome] += 1
        print("", *(f"{count} {outcome}" for outcome, count in outcomes.items()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tools", type=Path)
    parser.add_argument("--threshold", action="store_true")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument(
        "--seed", type=int, default=1000, help="the seed of --scale, and the first of --threshold"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(arguments.tools, Path(directory))
        if arguments.threshold:
            bench.print_threshold_table(arguments.seed)
        elif arguments.scale:
            bench.print_scale_table(arguments.seed)
        else:
            bench.print_main_table()


if __name__ == "__main__":
    main()
