"""Strict parsers of JSON values, shared by certificates (rule F1) and manifests."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from .verdict import Rejected

T = TypeVar("T")
U = TypeVar("U")

_SURROGATE = re.compile("[\ud800-\udfff]")


def make_mismatch_error(expected: str, value: object) -> Rejected:
    kinds: dict[type, str] = {
        list: "an array",
        dict: "an object",
        bool: "a boolean",
        type(None): "null",
    }
    return Rejected(
        "F1", f"expected {expected}, found {kinds.get(type(value)) or ascii(value)[:40]}"
    )


def make_range_parser(name: str, start: int, end: int) -> Callable[[object], int]:
    def parse_value(value: object) -> int:
        if type(value) is not int or not start <= value < end:
            raise make_mismatch_error(name, value)
        return value

    return parse_value


def parse_string(value: object) -> str:
    if not isinstance(value, str) or _SURROGATE.search(value):
        raise make_mismatch_error("a string of Unicode characters", value)
    return value


def make_keyword_parser(*choices: str) -> Callable[[object], str]:
    def parse_value(value: object) -> str:
        if not isinstance(value, str) or value not in choices:
            raise make_mismatch_error(" or ".join(choices), value)
        return value

    return parse_value


def make_array_parser(
    element: Callable[[object], T], length: int | None = None
) -> Callable[[object], list[T]]:
    def parse_value(value: object) -> list[T]:
        if not isinstance(value, list) or (length is not None and len(value) != length):
            raise make_mismatch_error(
                "an array" if length is None else f"an array of {length} elements", value
            )
        return list(map(element, value))

    return parse_value


def make_pair_parser(
    first: Callable[[object], T], second: Callable[[object], U]
) -> Callable[[object], tuple[T, U]]:
    def parse_value(value: object) -> tuple[T, U]:
        if not isinstance(value, list) or len(value) != 2:
            raise make_mismatch_error("an array of 2 elements", value)
        return first(value[0]), second(value[1])

    return parse_value


def make_record_parser(
    build: Callable[..., T],
    optional: str = "",
    default_empty: str = "",
    **fields: Callable[[object], object],
) -> Callable[[object], T]:
    """A record. `optional` names the keys that may be absent or null, with spaces between them.

    `default_empty` names the array keys that are empty if they are absent or null.
    """

    def parse_value(value: object) -> T:
        if not isinstance(value, dict):
            raise make_mismatch_error("an object", value)
        for key in value:
            if key not in fields:
                raise Rejected("F1", f"unknown key {ascii(key)[:40]}")
        members: dict[str, object] = {}
        for key, field in fields.items():
            if key in optional.split() and value.get(key) is None:
                members[key] = None
            elif key in default_empty.split() and value.get(key) is None:
                members[key] = []
            elif key in value:
                members[key] = field(value[key])
            else:
                raise Rejected("F1", f"missing key '{key}'")
        return build(**members)

    return parse_value


def make_choice_parser(
    options: dict[str, Callable[[object], object]],
) -> Callable[[object], object]:
    def parse_value(value: object) -> object:
        if not isinstance(value, dict) or len(value) != 1 or not value.keys() <= options.keys():
            raise make_mismatch_error(
                "an object with exactly one of the keys " + ", ".join(options), value
            )
        ((key, member),) = value.items()
        return options[key](member)

    return parse_value
