"""Whether NumPy is used.

It changes the time that a check takes, and no number that the check computes.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

# For a matrix with a smaller side, pure Python is as fast as NumPy.
MIN_SIDE = 64


@cache
def is_numpy_installed() -> bool:
    """Whether NumPy can be imported."""
    try:
        import_module("numpy")
    except ImportError:
        return False
    return True


def use_numpy(side: int) -> bool:
    """Whether to use NumPy for a matrix of this `side`."""
    return side >= MIN_SIDE and is_numpy_installed()
