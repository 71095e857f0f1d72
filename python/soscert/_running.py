"""The settings that every long call takes, and its progress bar."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from . import _native
from ._errors import InputError

QUIET_SECONDS = 1.0  # A bar that is shown for less than this only flickers.
BAR_CELLS = 20
LINE_CELLS = 78


@contextmanager
def running(
    seed: int = 0,
    time_limit: float | None = None,
    limit_factor: int = 1,
    progress: bool | None = None,
) -> Iterator[_native.Settings]:
    """Give the settings of one call. By default the bar is shown in a terminal or a notebook."""
    if limit_factor < 1 or not 0 <= seed < 2**64:
        raise InputError("limit_factor must be at least 1, and seed between 0 and 2**64 - 1")
    start, is_shown = time.monotonic(), False

    def draw(stage: str, done: int, steps: int) -> None:
        nonlocal is_shown
        seconds = time.monotonic() - start
        if seconds >= QUIET_SECONDS:
            is_shown, bar = True, "#" * min(BAR_CELLS, BAR_CELLS * done // max(steps, 1))
            line = f"[{bar:-<{BAR_CELLS}}] {seconds:.0f} s {stage}"
            print(f"\r{line:<{LINE_CELLS}.{LINE_CELLS}}", end="", file=sys.stderr, flush=True)

    if progress is None:
        progress = "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
    try:
        yield _native.Settings(seed, time_limit, limit_factor, draw if progress else None)
    finally:
        if is_shown:
            print("\r" + " " * LINE_CELLS, end="\r", file=sys.stderr, flush=True)
