"""Bounded reads, printable verdicts and exit statuses, for certificate files and artifacts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .checker import check
from .limits import MAX_JSON_BYTES
from .verdict import Declined, NeedsProbes, Rejected

ACCEPTED, REJECTED, UNUSABLE, DECLINED = 0, 1, 2, 3
_STATUSES_BY_SEVERITY = (REJECTED, UNUSABLE, DECLINED, ACCEPTED)
STATUS_NAMES = {ACCEPTED: "ACCEPTED", REJECTED: "REJECTED", DECLINED: "DECLINED"}


class Options(NamedTuple):
    """The values of --limit-factor and --deterministic."""

    limit_factor: int
    deterministic: bool


class Verdict(NamedTuple):
    """The result for one file. `detail` is the claim if it is accepted, and else the reason."""

    status: int
    detail: str
    summary: Sequence[str] = ()

    def print_lines(self, label: str) -> None:
        """Print the verdict line, prefixed with `label`, and the indented `summary`."""
        print(f"{label}: {STATUS_NAMES[self.status]}  {self.detail}", *self.summary, sep="\n  ")


def get_worst_status(statuses: Iterable[int]) -> int:
    """The most severe of `statuses`, or `ACCEPTED` if there is none."""
    return min(statuses, key=_STATUSES_BY_SEVERITY.index, default=ACCEPTED)


def read_chunks(path: str | Path) -> Iterator[bytes]:
    """The bytes of a file, in chunks of at most 1 MiB."""
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            yield chunk


def read_file(path: str | Path, limit: int) -> bytes:
    """The bytes of a file, which may be an unbounded stream. Declines above `limit` bytes."""
    data = bytearray()
    for chunk in read_chunks(path):
        data += chunk
        if len(data) > limit:
            raise Declined(f"the size of the file is past the limit of {limit}")
    return bytes(data)


def make_declined_verdict(error: Declined | MemoryError) -> Verdict:
    """The verdict for a check that `error` aborted."""
    if isinstance(error, MemoryError):
        return Verdict(DECLINED, "the machine has too little memory")
    if isinstance(error, NeedsProbes):
        return Verdict(DECLINED, str(error))
    return Verdict(DECLINED, f"{error}; --limit-factor N raises every limit N times")


def check_file(read_bytes: Callable[[int], bytes], options: Options) -> Verdict:
    """Check the certificate that `read_bytes(limit)` returns. Its I/O errors propagate."""
    try:
        accepted = check(
            read_bytes(MAX_JSON_BYTES * options.limit_factor),
            options.limit_factor,
            deterministic=options.deterministic,
        )
    except Rejected as rejection:
        return Verdict(REJECTED, str(rejection))
    except (Declined, MemoryError) as error:
        return make_declined_verdict(error)
    return Verdict(ACCEPTED, accepted.claim, accepted.summary)
