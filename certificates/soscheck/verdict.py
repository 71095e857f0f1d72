"""The three outcomes of a check."""

from __future__ import annotations

from typing import NamedTuple


class Accepted(NamedTuple):
    """Every rule holds.

    The summary describes the statement and what is proved about it, line by line.

    Unless the check was `deterministic` it drew random probes, which pass a false claim with
    probability at most 2⁻¹²⁸.
    """

    claim: str
    summary: list[str]
    deterministic: bool = True


class Rejected(Exception):
    """A rule does not hold, or could not be shown to hold."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule = rule
        self.reason = reason

    def __str__(self) -> str:
        return f"rule {self.rule}: {self.reason}"


class Declined(Exception):
    """The check would exceed a limit. This says nothing about the certificate."""


class NeedsProbes(Declined):
    """A deterministic check was requested, and the proof uses random probes."""


def require(holds: bool, rule: str, reason: str) -> None:
    """Reject under the rule unless the condition holds."""
    if not holds:
        raise Rejected(rule, reason)
