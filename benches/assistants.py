"""Have Coq or Lean check the export of every proof that soscert finds.

    python3 benches/assistants.py coq|lean POLYNOMIALS INEQUALITIES
        both are directories of .sos files

All of the first directory is tried, and a seeded sample of the second. A check must end within a
minute.
"""

import argparse
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

from common import build_soscert, print_header, print_row, run_command

TOOLS = {"coq": ("coqc", "v"), "lean": ("lean", "lean")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("assistant", choices=TOOLS)
    parser.add_argument("directories", type=Path, nargs=2)
    parser.add_argument("--seed", type=int, default=2, help="the seed of the sample of 100")
    parser.add_argument("--jobs", type=int, default=1, help="how many checks run at once")
    parser.add_argument("--every", type=int, default=1, help="check only one problem in this many")
    arguments = parser.parse_args()
    soscert = build_soscert()
    program, extension = TOOLS[arguments.assistant]

    def check_export(path: Path) -> Optional[float]:
        """Return the seconds, which are infinite if the file is not accepted, or None if there is
        no theorem.
        """
        with tempfile.TemporaryDirectory() as directory:
            certificate, theorem = (
                Path(directory, "certificate.json"),
                Path(directory, f"theorem.{extension}"),
            )
            if (
                run_command(soscert, "prove", path, "-o", certificate, "--time-limit", 5).exit_code
                > 1
            ):
                return None
            if "refuted-in-box" in certificate.read_text():
                print(f"Refuted at an irrational point: {path.name}", flush=True)
                return None
            run_command(soscert, "export", certificate, "--to", arguments.assistant, "-o", theorem)
            checked = run_command("timeout", 60, program, theorem)
        if checked.exit_code != 0:
            print(f"Not accepted: {path.name}", flush=True)
        return checked.seconds if checked.exit_code == 0 else float("inf")

    polynomials, inequalities = (
        sorted(directory.glob("*.sos")) for directory in arguments.directories
    )
    problem_sets = {
        "polynomials": polynomials,
        "inequalities": random.Random(arguments.seed).sample(inequalities, 100),
    }
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results_by_set = {
            name: list(pool.map(check_export, paths[:: arguments.every]))
            for name, paths in problem_sets.items()
        }
    print_header("Problems", "Theorems", "Accepted", "Median s", "Longest s")
    for name, results in results_by_set.items():
        times = [seconds for seconds in results if seconds is not None]
        accepted = [seconds for seconds in times if seconds < float("inf")]
        print_row(
            name,
            len(times),
            len(accepted),
            f"{statistics.median(times):.1f}",
            f"{max(accepted):.0f}",
        )


if __name__ == "__main__":
    main()
