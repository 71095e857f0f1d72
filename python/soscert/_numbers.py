"""The numbers of the certificate format (SPEC section 2)."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

# `int` may be configured to refuse more digits than this, and the format allows 10,000.
MAX_DIRECT_DIGIT_COUNT = 640


def parse_integer(text: str) -> int:
    """Return the value of an `Integer`."""
    return int(text) if len(text) <= MAX_DIRECT_DIGIT_COUNT else int(Decimal(text))


def parse_number(text: str) -> Fraction:
    """Return the value of a `Number`."""
    return Fraction(*map(parse_integer, text.split("/")))
