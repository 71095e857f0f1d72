"""Saving a whole result, and loading it again."""

from __future__ import annotations

import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from ._certificate import Certificate
from ._complete import Completion
from ._encoding import decode_value, encode_value
from ._errors import InputError
from ._paper import Judgement, Sweep
from ._program import Solution
from ._prove import Proof

FORMAT = "soscert-result/1"
HEADER = "result.json"
# The files of a saved result, by their keys in its state.
FILES = {"certificate": "certificate.json", "models": "models.msgpack"}
MAX_MEMBER_BYTES = 1 << 31
RESULT_TYPES: dict[str, Any] = {
    kind.__name__: kind for kind in (Certificate, Proof, Solution, Judgement, Completion, Sweep)
}


def save(result: Certificate | Completion | Sweep, path: str | os.PathLike[str]) -> None:
    """Write all of `result` to a zip file, atomically. It holds the certificate as
    certificate.json.
    """
    if type(result) not in RESULT_TYPES.values():
        raise InputError(f"expected a result of soscert, found {type(result).__name__}")
    state = dict(vars(result)) if isinstance(result, Sweep) else result.__getstate__()
    files = {name: state.pop(key) for key, name in FILES.items() if key in state}
    header = {"format": FORMAT, "type": type(result).__name__, "state": encode_value(state)}
    with tempfile.TemporaryDirectory(dir=Path(path).parent, prefix=".soscert") as directory:
        temporary = Path(directory, "result")
        with zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, contents in {HEADER: json.dumps(header), **files}.items():
                archive.writestr(name, contents)
        os.replace(temporary, path)


def _read_state(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        if any(member.file_size > MAX_MEMBER_BYTES for member in archive.infolist()):
            raise ValueError(f"a member is past the limit of {MAX_MEMBER_BYTES} bytes")
        header = json.loads(archive.read(HEADER))
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}")
        files = {key: name for key, name in FILES.items() if name in archive.namelist()}
        state = dict(decode_value(header["state"]))
        state.update((key, archive.read(name)) for key, name in files.items())
    return RESULT_TYPES[header["type"]], state


def load(path: str | os.PathLike[str], *, limit_factor: int = 1) -> Any:
    """Return the result that `save` wrote. Its certificate is checked again, under `limit_factor`.

    What is measured and not proved, such as an estimate, is taken as the file has it.
    """
    try:
        kind, state = _read_state(path)
        if kind is Sweep:
            return Sweep(**state)
        result = kind.__new__(kind)
        result.__setstate__({**state, "limit_factor": limit_factor})
    except (zipfile.BadZipFile, LookupError, TypeError, ValueError, AttributeError) as error:
        if type(error).__module__.startswith("soscert"):
            raise
        raise InputError(
            f"{os.fspath(path)}: this is not a result that soscert.save wrote ({error}); "
            "soscert.verify loads a certificate"
        ) from None
    return result
