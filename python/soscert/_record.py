"""Making an artifact that stands alone."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from ._errors import InputError, Undecided

BAD_INPUT_CODE = 2


def record(
    directory: str | os.PathLike[str],
    command: str | Sequence[Any] = (),
    *,
    note: str | None = None,
    title: str | None = None,
    attach: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    remove: str | None = None,
) -> dict[str, Any]:
    """Run a soscert command, and add it with its inputs and outputs to the artifact `directory`.

    Return the summary of the command, with the artifact's "digest".

    Args:
        command: Its arguments, as a list or as a shell would take them.
        note: What the step is for. It goes on the page, and into the step's certificate.
        title: The heading of the page.
        attach: Further files to keep, such as figures.
        remove: In place of a command, a file whose step is dropped.
    """
    words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    files = [attach] if isinstance(attach, (str, os.PathLike)) else attach
    options = [("note", note), ("title", title), ("remove", remove)]
    options += [("attach", os.fspath(file)) for file in files]
    flags = [f"--{name}={value}" for name, value in options if value is not None]
    program = [sys.executable, "-m", "soscert", "record", os.path.abspath(directory), "--json"]
    process = subprocess.run([*program, *flags, "--", *words], capture_output=True, encoding="utf8")
    summary = dict(json.loads(process.stdout or "{}"))
    if "digest" not in summary:
        error = InputError if process.returncode <= BAD_INPUT_CODE else Undecided
        raise error(process.stderr.strip().removeprefix("error: "))
    return summary
