"""Time every command on a small and a large input, and on one of about ten times that size.

    python3 benches/commands.py [--seed N] [--only TEXT]      needs numpy

The inputs are drawn from the seed, so nobody has tuned to them. Each time is the least of up to
three runs. A command is a thin layer over one library call, so the rows also time the library's
entry points.
"""

import argparse
import os
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

import numpy as np
from common import Run, build_soscert, print_header, print_row, run_command

# Given a size, this prepares the files and returns the command to time.
Case = Callable[[int], str]


class Bench:
    def __init__(self, seed: int) -> None:
        self.program = build_soscert()
        self.seed = seed

    def run_soscert(self, command: str) -> Run:
        return run_command(self.program, *command.split(), "--seed", self.seed)

    def generate_instance(
        self, n: int, name: str = "d.tns", density: float = 7, options: str = ""
    ) -> str:
        entries = min(round(density * 2 * n**1.5), n**3 * 19 // 20)
        self.run_soscert(
            f"generate --shape {n},{n},{n} --rank 2 --entries {entries} -o {name} {options}"
        )
        return name

    def write_certificate(
        self, n: int, name: str = "d.tns", density: float = 7, options: str = ""
    ) -> str:
        self.run_soscert(f"complete {self.generate_instance(n, name, density, options)} -o c.json")
        return "c.json"

    def make_read_case(self, name: str) -> Case:
        """`verify --problem` with a certificate for other data reads the whole file, and does
        little else.
        """

        def prepare_case(entries: int) -> str:
            certificate = self.write_certificate(6)
            n = round(entries ** (1 / 3))
            self.run_soscert(
                f"generate --shape {n},{n},{n} --rank 2 --entries {n**3} --kind gaussian -o {name}"
            )
            return f"verify {certificate} --problem {name}"

        return prepare_case

    def make_write_case(self, name: str) -> Case:
        def prepare_case(entries: int) -> str:
            n = round(entries ** (1 / 3))
            self.run_soscert(
                f"generate --shape {n},{n},{n} --rank 1 --entries {min(n**3, 12 * n * n)} -o d.tns"
            )
            return f"complete d.tns --fill {name}"

        return prepare_case

    def prepare_noisy(self, n: int) -> str:
        rng = np.random.default_rng(self.seed)
        truth = np.einsum("ir,jr,kr->ijk", *(rng.normal(size=(n, 3)) for _ in range(3)))
        np.save(
            "d.npy",
            np.where(
                rng.random(truth.shape) < 0.7, np.nan, truth + 0.2 * rng.normal(size=truth.shape)
            ),
        )
        return "complete d.npy --noisy"

    def write_quartic(self, variables: int, slack: int = 1) -> str:
        """A sum of random squares, plus each fourth power.

        With `slack` 0, 900·x0⁴ is subtracted, to make it false.
        """
        rng = random.Random(self.seed)
        names = [f"x{k}" for k in range(variables)]
        products = [f"{a}*{b}" for k, a in enumerate(names) for b in ["1", *names[k:]]]
        squares = [
            "(" + "+".join(f"{rng.randint(-9, 9)}*{product}" for product in products) + ")^2"
            for _ in range(4)
        ]
        Path("p.sos").write_text(
            "+".join([*squares, *(f"{name}^4" for name in names), "1"])
            + f" >= {(1 - slack) * 900}*x0^4 + x1*x2"
        )
        return "p.sos"

    def write_proof(self, variables: int) -> str:
        self.run_soscert(f"prove {self.write_quartic(variables)} -o p.json")
        return "p.json"

    def prepare_minimum(self, variables: int) -> str:
        Path("p.sos").write_text(
            "minimize " + Path(self.write_quartic(variables)).read_text().split(">=")[0] + "+x0"
        )
        return "prove p.sos"

    def prepare_motzkin(self, degree: int) -> str:
        Path("p.sos").write_text("x^4*y^2 + x^2*y^4 - 3*x^2*y^2 + 1 >= 0")
        return f"prove p.sos --form plain --degree {degree}"

    def prepare_matrix(self, n: int) -> str:
        self.run_soscert(
            f"generate --shape {n},{n} --rank 3 --entries {min(n * n, 60 * n)} -o d.tns"
        )
        return "complete d.tns"

    def prepare_sweep(self, trials: int) -> str:
        Path("s.csv").unlink(missing_ok=True)
        return f"sweep --n 10 --density 8,12 --trials {trials} -o s.csv"

    def list_cases(self) -> list[tuple[str, str, Sequence[int], Case]]:
        entries = (1000, 100_000, 1_000_000)
        cubes = (8, 23, 50)
        rational = "--kind orthonormal"
        return [
            ("read .tns", "entries", entries, self.make_read_case("d.tns")),
            ("read .csv.gz", "entries", entries, self.make_read_case("d.csv.gz")),
            ("read .npy", "entries", entries, self.make_read_case("d.npy")),
            (
                "`generate`",
                "entries",
                entries,
                lambda m: f"generate --shape 200,200,200 --rank 3 --entries {m} -o d.tns",
            ),
            ("`complete --fill` .tns", "cells", entries, self.make_write_case("f.tns")),
            ("`complete --fill` .npy", "cells", entries, self.make_write_case("f.npy")),
            ("`complete`: `exact`", "n", cubes, lambda n: f"complete {self.generate_instance(n)}"),
            (
                "`complete`: exact kernel",
                "n",
                (5, 8, 16),
                lambda n: f"complete {self.generate_instance(n, options=rational)}",
            ),
            (
                "`complete`: `stable`",
                "n",
                cubes,
                lambda n: f"complete {self.generate_instance(n, 'd.npy', 9, '--kind gaussian')}",
            ),
            (
                "`complete`: `bounds`",
                "n",
                (5, 12, 26),
                lambda n: f"complete {self.generate_instance(n, density=1.5)}",
            ),
            ("`complete`: a matrix", "n", (20, 200, 640), self.prepare_matrix),
            ("`complete --noisy`", "n", cubes, self.prepare_noisy),
            (
                "`complete --degree 6`",
                "n",
                (2, 3, 4),
                lambda n: f"complete {self.generate_instance(n, density=1.4)} --degree 6",
            ),
            ("`verify`: `exact`", "n", cubes, lambda n: f"verify {self.write_certificate(n)}"),
            (
                "`verify`: exact kernel",
                "n",
                (5, 8, 16),
                lambda n: f"verify {self.write_certificate(n, options=rational)}",
            ),
            (
                "`verify`: `bounds`",
                "n",
                (5, 12, 26),
                lambda n: f"verify {self.write_certificate(n, density=1.5)}",
            ),
            (
                "`show --html`",
                "n",
                cubes,
                lambda n: f"show {self.write_certificate(n)} --html p.html",
            ),
            (
                "`golf`",
                "n",
                (10, 23, 50),
                lambda n: f"golf {self.generate_instance(n, density=20)}",
            ),
            (
                "`conditions`",
                "n",
                (7, 10, 21),
                lambda n: f"conditions {self.write_certificate(n, density=12)}",
            ),
            (
                "`export --to gram`",
                "n",
                (6, 10, 21),
                lambda n: f"export {self.write_certificate(n, density=12)} --to gram -o g.json",
            ),
            (
                "`export --to sdpa`",
                "n",
                (6, 10, 21),
                lambda n: f"export {self.generate_instance(n)} --to sdpa -o p.dat-s",
            ),
            ("`sweep`", "trials", (1, 4, 40), self.prepare_sweep),
            (
                "`prove`: `proved`",
                "variables",
                (3, 7, 13),
                lambda k: f"prove {self.write_quartic(k)}",
            ),
            (
                "`prove`: `refuted`",
                "variables",
                (3, 7, 13),
                lambda k: f"prove {self.write_quartic(k, slack=0)}",
            ),
            ("`prove`: `bounds`", "variables", (3, 7, 13), self.prepare_minimum),
            ("`prove`: `no-proof`", "degree", (6, 8, 14), self.prepare_motzkin),
            (
                "`verify`: `proved`",
                "variables",
                (3, 7, 13),
                lambda k: f"verify {self.write_proof(k)}",
            ),
            (
                "`show --latex`",
                "variables",
                (3, 7, 13),
                lambda k: f"show {self.write_proof(k)} --latex",
            ),
            (
                "`export --to coq`",
                "variables",
                (3, 7, 13),
                lambda k: f"export {self.write_proof(k)} --to coq -o p.v",
            ),
            (
                "`export --to lean`",
                "variables",
                (3, 7, 13),
                lambda k: f"export {self.write_proof(k)} --to lean -o p.lean",
            ),
        ]

    def measure_case(self, case: Case, size: int) -> str:
        runs = [self.run_soscert(case(size))]
        while len(runs) < 3 and runs[0].seconds < 0.1:
            runs.append(self.run_soscert(case(size)))
        best = min(runs, key=lambda run: run.seconds)
        failed = (
            " (failed)" if best.exit_code == 2 or (best.exit_code == 3 and not best.output) else ""
        )
        return f"{1000 * best.seconds:,.0f} ms, {best.megabytes:.0f} MB{failed}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=78)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    bench = Bench(arguments.seed)
    print_header("Command", "Sizes", "Small", "Large", "Ten times")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name, unit, sizes, case in bench.list_cases():
            if arguments.only in name:
                print_row(
                    name,
                    f"{unit} {' / '.join(f'{size:,}' for size in sizes)}",
                    *(bench.measure_case(case, size) for size in sizes),
                )


if __name__ == "__main__":
    main()
