"""Utilities for the benchmarks: building soscert, and timing a command."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Run:
    """One finished command."""

    seconds: float
    megabytes: float
    exit_code: int
    output: str

    @property
    def summary(self) -> dict[str, Any]:
        """The parsed output of `--json`."""
        return dict(json.loads(self.output))


def build_soscert() -> str:
    """Return the path of a release build, or of the program that $SOSCERT names."""
    if "SOSCERT" in os.environ:
        return os.environ["SOSCERT"]
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=ROOT, check=True)
    return str(ROOT / "target" / "release" / "soscert")


def run_command(*command: object) -> Run:
    """Run a command and measure its wall time, and its peak memory through GNU time."""
    with tempfile.NamedTemporaryFile("r") as memory:
        start = time.perf_counter()
        process = subprocess.run(
            ["time", "-q", "-f", "%M", "-o", memory.name, *map(str, command)],
            capture_output=True,
            text=True,
            check=False,
        )
        return Run(
            time.perf_counter() - start,
            int(memory.read()) / 1000,
            process.returncode,
            process.stdout,
        )


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    """Print the header of a Markdown table."""
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
