"""Untrusted text as a quoted single-line string of bounded length."""

from __future__ import annotations

from collections.abc import Sequence

MAX_TEXT_LENGTH = 200
MAX_LIST_LENGTH = 10


def quote_text(text: str) -> str:
    """The first `MAX_TEXT_LENGTH` characters of `text`, quoted, with non-printable ones escaped."""
    # Repeated spaces are escaped too: padding could align text with the start of a wrapped line.
    quoted = repr(text[:MAX_TEXT_LENGTH]).replace("  ", " \\x20")
    return quoted + "..." if len(text) > MAX_TEXT_LENGTH else quoted


def quote_list(texts: Sequence[str]) -> str:
    """The first `MAX_LIST_LENGTH` of `texts`, each quoted, and the count of the others."""
    quoted = ", ".join(map(quote_text, texts[:MAX_LIST_LENGTH]))
    omitted_count = len(texts) - MAX_LIST_LENGTH
    return f"{quoted} and {omitted_count} more" if omitted_count > 0 else quoted
