"""From bytes to the `Manifest` of an artifact (docs/artifact.md, "The manifest")."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from .document import parse_json
from .parsers import (
    make_array_parser,
    make_keyword_parser,
    make_mismatch_error,
    make_record_parser,
    parse_string,
)
from .quoting import quote_list, quote_text
from .verdict import Rejected

MANIFEST_NAME = "manifest.json"
_REQUIRED_NAMES = ("index.html", "soscheck.pyz")
_SHA256 = re.compile("[0-9a-f]{64}")
_FORBIDDEN_CHARACTER = re.compile(r"[\\:\x00-\x1f\x7f-\x9f]")


class ArtifactError(Exception):
    """The manifest, or a file that it lists, is invalid."""


class LegacyManifestError(Exception):
    """The manifest is a JSON list, which only `soscert reproduce` reads."""


class Step(NamedTuple):
    command: list[str]
    version: str
    note: str
    inputs: list[str]
    outputs: list[str]
    attachments: list[str]
    claims: dict[str, str]


class Manifest(NamedTuple):
    format: str
    digest: str
    title: str
    steps: list[Step]
    files: dict[str, str]


def _parse_sha256(value: object) -> str:
    if not isinstance(value, str) or not _SHA256.fullmatch(value):
        raise make_mismatch_error("a SHA-256 of 64 lower-case hexadecimal digits", value)
    return value


def _parse_name(value: object) -> str:
    name = parse_string(value)
    if _FORBIDDEN_CHARACTER.search(name) or not {"", ".", ".."}.isdisjoint(name.split("/")):
        raise ArtifactError(
            f"unsafe name {quote_text(name)}: expected a relative path with no empty, '.' or '..' "
            "component, and no backslash, colon or control character"
        )
    return name


def _make_name_map_parser(element: Callable[[object], str]) -> Callable[[object], dict[str, str]]:
    def parse_value(value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise make_mismatch_error("an object", value)
        return {_parse_name(name): element(member) for name, member in value.items()}

    return parse_value


_parse_names = make_array_parser(_parse_name)
_parse_step = make_record_parser(
    Step,
    command=make_array_parser(parse_string),
    version=parse_string,
    note=parse_string,
    inputs=_parse_names,
    outputs=_parse_names,
    attachments=_parse_names,
    claims=_make_name_map_parser(parse_string),
)
_parse_manifest = make_record_parser(
    Manifest,
    format=make_keyword_parser("soscert-artifact/1"),
    digest=_parse_sha256,
    title=parse_string,
    steps=make_array_parser(_parse_step),
    files=_make_name_map_parser(_parse_sha256),
)


def parse_manifest(data: bytes) -> Manifest:
    """Parse `data` and check its cross-references, but not its digest."""
    try:
        value = parse_json(data)
        if isinstance(value, list):
            raise LegacyManifestError
        manifest = _parse_manifest(value)
    except Rejected as rejection:
        # The shared parsers cite rule F1, which applies only to certificates.
        raise ArtifactError(rejection.reason) from None
    referenced_names = set(_REQUIRED_NAMES)
    for number, step in enumerate(manifest.steps, 1):
        names = {*step.inputs, *step.outputs, *step.attachments}
        if unknown_names := sorted(step.claims.keys() - names):
            raise ArtifactError(
                f"'claims' of step {number} has keys that are not files of that step: "
                + quote_list(unknown_names)
            )
        referenced_names |= names
    if missing_names := sorted(referenced_names - manifest.files.keys()):
        raise ArtifactError(f"'files' has no entry for {quote_list(missing_names)}")
    return manifest
