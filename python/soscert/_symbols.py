"""The names and the assumptions of SymPy's symbols, as those of real variables."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import sympy

from ._errors import InputError

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
# The signs that each assumption allows a real number, and the relation to 0 that says so.
SIGN_ASSUMPTIONS = {
    "negative": (NEGATIVE, "<"),
    "zero": (ZERO, "="),
    "positive": (POSITIVE, ">"),
    "nonpositive": (NEGATIVE | ZERO, "<="),
    "nonzero": (NEGATIVE | POSITIVE, "!="),
    "nonnegative": (ZERO | POSITIVE, ">="),
}
MAX_STEM_LENGTH = 56  # A name has at most 64 characters, a distinguishing suffix included.
FOREIGN_CHARACTERS = re.compile(r"[^A-Za-z0-9_'Α-ω₀-₉]+")


def find_sign_relation(symbol: Any) -> str | None:
    """Return the relation to 0 that the assumptions of `symbol` state, if any. One that says more
    is refused.
    """
    signs, others = NEGATIVE | ZERO | POSITIVE, {}
    for name, is_true in symbol.assumptions0.items():
        if found := SIGN_ASSUMPTIONS.get(name.removeprefix("extended_")):
            signs &= found[0] if is_true else ~found[0]
        else:
            others[name] = is_true
    matches = {
        name: relation for name, (allowed, relation) in SIGN_ASSUMPTIONS.items() if allowed == signs
    }
    implied = sympy.Dummy(real=True, **dict.fromkeys(matches, True)).assumptions0
    if signs == 0 or any(implied.get(name) != is_true for name, is_true in others.items()):
        raise InputError(
            f"{symbol} has an assumption that cannot be honoured: variables range over the reals"
        )
    return next(iter(matches.values()), None)


def assign_names(symbols: Iterable[Any]) -> dict[str, Any]:
    r"""Return `symbols` in order, by names that a certificate allows: `x[1]` becomes `x_1`, and
    `\alpha` `alpha`."""
    by_text = {str(symbol): symbol for symbol in symbols}
    if len(by_text) < len(set(symbols)):
        raise InputError("two different symbols have one name, perhaps with different assumptions")
    named: dict[str, Any] = {}
    for text in sorted(by_text):
        name = "_".join(filter(None, FOREIGN_CHARACTERS.split(text.replace("_{", "{"))))
        if name != text or not re.match(r"[A-Za-z_Α-ω].{0,63}$", name):
            stem = name = (name if re.match(r"[A-Za-z_Α-ω]", name) else f"x_{name}")[
                :MAX_STEM_LENGTH
            ]
            suffix = 1
            while name in named or name in by_text:
                suffix += 1
                name = f"{stem}_{suffix}"
        named[name] = by_text[text]
    return named
