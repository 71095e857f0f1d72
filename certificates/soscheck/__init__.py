"""A checker for certificates of format soscert/1, in integer and rational arithmetic only.

`check(data)` returns an `Accepted`, or raises `Rejected` or `Declined`. Rule and section numbers
are those of SPEC.md.
"""

from .checker import check
from .verdict import Accepted, Declined, Rejected

__all__ = ["Accepted", "Declined", "Rejected", "check"]
