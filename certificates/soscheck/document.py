"""From bytes to a JSON value: the gzip, UTF-8 and JSON parts of rule F1."""

from __future__ import annotations

import json
import zlib
from typing import NoReturn

from .limits import MAX_JSON_BYTES, Budget
from .verdict import Declined, Rejected, require


def load_json(data: bytes, limit_factor: int) -> tuple[object, Budget]:
    """Rule F1: the one JSON value in a file. Also the budget that a file of this size is given."""
    text = _decompress(data, limit_factor) if data[:2] == b"\x1f\x8b" else data
    if len(text) > MAX_JSON_BYTES * limit_factor:
        raise Declined(f"the size of the JSON is past the limit of {MAX_JSON_BYTES * limit_factor}")
    return parse_json(text), Budget(min(len(text), 8 * len(data)), limit_factor)


def parse_json(text: bytes) -> object:
    """The one value in UTF-8 JSON `text`, with no repeated key and no non-integer number."""
    try:
        return json.loads(
            text.decode("utf-8"),
            object_pairs_hook=_build_object,
            parse_int=_parse_integer,
            parse_float=_reject_number,
            parse_constant=_reject_number,
        )
    except ValueError as error:
        raise Rejected("F1", f"the file is not UTF-8 JSON: {error}") from None
    except RecursionError:
        raise Rejected("F1", "the JSON is nested too deeply") from None


def _decompress(data: bytes, limit_factor: int) -> bytes:
    limit = limit_factor * min(MAX_JSON_BYTES, max(64 * len(data), 1 << 23))
    stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
    try:
        text = stream.decompress(data, limit + 1)
    except zlib.error as error:
        raise Rejected("F1", f"the gzip stream is damaged: {error}") from None
    if len(text) > limit:
        raise Declined(f"the size of the JSON in this gzip file is past the limit of {limit}")
    require(stream.eof, "F1", "the gzip stream is cut off")
    require(not stream.unused_data, "F1", "there are bytes after the gzip member")
    return text


def _build_object(members: list[tuple[str, object]]) -> dict[str, object]:
    result = dict(members)
    require(len(result) == len(members), "F1", "an object repeats a key")
    return result


def _parse_integer(text: str) -> int:
    if len(text) > 20 or text == "-0":
        _reject_number(text)
    return int(text)


def _reject_number(text: str) -> NoReturn:
    raise Rejected("F1", f"the JSON number {text[:40]} is neither an Index nor an Int64")
