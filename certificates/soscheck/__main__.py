"""The command line: python3 -m soscheck [CERT | DIRECTORY]..."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from functools import partial
from pathlib import Path

from .artifact import report_artifact
from .manifest import MANIFEST_NAME
from .report import UNUSABLE, Options, check_file, get_worst_status, read_file


def parse_positive_integer(text: str) -> int:
    """The value of --limit-factor."""
    if not (text.isascii() and text.isdigit() and len(text) <= 9 and int(text) > 0):
        raise argparse.ArgumentTypeError("expected a whole number from 1 to 999999999")
    return int(text)


def report_path(path: str, options: Options) -> int:
    """Print the verdict on a certificate file or an artifact directory. Returns the exit status."""
    if os.path.isdir(path):
        return report_artifact(Path(path), options)
    try:
        verdict = check_file(partial(read_file, path), options)
    except OSError as error:
        print(f"{path}: cannot be read: {error.strerror}", file=sys.stderr)
        return UNUSABLE
    verdict.print_lines(path)
    return verdict.status


def find_default_artifact() -> str | None:
    """The zipapp's directory, or else the current one, whichever first has a manifest."""
    # The package's parent is a regular file only if the package was imported from an archive.
    archive = Path(__file__).parent.parent
    directories = [archive.parent, Path()] if os.path.isfile(archive) else [Path()]
    return next((str(path) for path in directories if os.path.lexists(path / MANIFEST_NAME)), None)


def main() -> int:
    """Check every certificate and artifact named on the command line."""
    parser = argparse.ArgumentParser(
        prog="soscheck",
        description="Check soscert certificates and artifacts.",
        epilog="Exit status: 1 if a file is rejected; otherwise 2 for bad usage or an unreadable "
        "file; otherwise 3 if a file is declined; otherwise 0.",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a certificate, as JSON or gzipped JSON, or an artifact directory (default: the "
        "artifact that holds this .pyz, or else the current directory)",
    )
    parser.add_argument(
        "--limit-factor",
        type=parse_positive_integer,
        default=1,
        metavar="N",
        help="multiply every limit",
    )
    parser.add_argument(
        "--deterministic", action="store_true", help="decline proofs that rest on random probes"
    )
    arguments = parser.parse_args()
    paths = arguments.paths
    if not paths:
        directory = find_default_artifact()
        if directory is None:
            parser.error(f"expected a PATH, or a {MANIFEST_NAME} in the current directory")
        paths = [directory]
    options = Options(arguments.limit_factor, arguments.deterministic)
    # A check allocates millions of small tuples and few reference cycles, so frequent collections
    # only cost time.
    gc.set_threshold(10**7)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        statuses = [report_path(path, options) for path in paths]
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # The interpreter flushes standard output on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print(f"soscheck: cannot write the verdict: {error.strerror}", file=sys.stderr)
        return UNUSABLE
    return get_worst_status(statuses)


if __name__ == "__main__":
    sys.exit(main())
