"""The check of an artifact directory (docs/artifact.md): its digest, hashes and certificates."""

from __future__ import annotations

import hashlib
import os
import shlex
import stat
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .limits import MAX_MANIFEST_BYTES
from .manifest import (
    MANIFEST_NAME,
    ArtifactError,
    LegacyManifestError,
    Manifest,
    parse_manifest,
)
from .quoting import quote_list, quote_text
from .report import (
    ACCEPTED,
    REJECTED,
    STATUS_NAMES,
    UNUSABLE,
    Options,
    Verdict,
    check_file,
    get_worst_status,
    make_declined_verdict,
    read_chunks,
    read_file,
)
from .verdict import Declined

_DATA_CAVEAT = (
    "This checker does not compare certificates with the data files; "
    "`soscert reproduce --verify-only` does."
)

# The name and the exit status of each check that failed.
_Failures = list[tuple[str, int]]


def report_artifact(directory: Path, options: Options) -> int:
    """Print the verdict on the artifact in `directory`, and return its exit status."""
    if not os.path.lexists(directory / MANIFEST_NAME):
        print(f"{directory}: not an artifact: {MANIFEST_NAME} not found", file=sys.stderr)
        return UNUSABLE
    try:
        with _resolve_regular_file(directory, MANIFEST_NAME) as path:
            data = read_file(path, MAX_MANIFEST_BYTES * options.limit_factor)
        manifest = parse_manifest(data)
    except LegacyManifestError:
        print(
            f"{directory / MANIFEST_NAME}: the manifest is a JSON list, which is the older format; "
            "use `soscert reproduce`",
            file=sys.stderr,
        )
        return UNUSABLE
    except ArtifactError as error:
        return _report_result(REJECTED, f"{MANIFEST_NAME}: {error}")
    except (Declined, MemoryError) as error:
        verdict = make_declined_verdict(error)
        return _report_result(verdict.status, f"{MANIFEST_NAME}: {verdict.detail}")

    failures = _report_hash_failures(directory, manifest, data)
    failures += _report_claims(directory, manifest, {name for name, _ in failures}, options)
    if unlisted_names := _find_unlisted_names(directory, manifest):
        print(f"Not listed in the manifest, and not checked: {quote_list(unlisted_names)}")
    if failures:
        return _report_result(
            get_worst_status(status for _, status in failures),
            f"not accepted: {quote_list(sorted({name for name, _ in failures}))}",
        )
    certificate_count = len({name for step in manifest.steps for name in step.claims})
    print(_DATA_CAVEAT)
    return _report_result(
        ACCEPTED,
        f"{len(manifest.files)} files, {certificate_count} certificates, digest {manifest.digest}",
    )


def _report_result(status: int, detail: str) -> int:
    print(f"ARTIFACT {STATUS_NAMES[status]}  {detail}")
    return status


@contextmanager
def _resolve_regular_file(directory: Path, name: str) -> Iterator[Path]:
    """Yield the path of `name`, which must be a regular file with no symbolic link component.

    I/O errors, including those of the `with` block, are raised as `ArtifactError`.
    """
    try:
        path = directory
        for component in name.split("/"):
            path /= component
            mode = path.lstat().st_mode
            if stat.S_ISLNK(mode):
                raise ArtifactError(f"the component {quote_text(component)} is a symbolic link")
        if not stat.S_ISREG(mode):
            raise ArtifactError("not a regular file")
        yield path
    except OSError as error:
        raise ArtifactError(f"cannot be read: {error.strerror}") from None
    except UnicodeEncodeError as error:
        raise ArtifactError(f"the file system encoding {error.encoding} cannot encode it") from None


def _check_hash(chunks: Iterable[bytes], expected: str, subject: str = "SHA-256") -> None:
    hasher = hashlib.sha256()
    for chunk in chunks:
        hasher.update(chunk)
    if hasher.hexdigest() != expected:
        raise ArtifactError(f"{subject} mismatch: expected {expected}, found {hasher.hexdigest()}")


def _report_hash_failures(directory: Path, manifest: Manifest, data: bytes) -> _Failures:
    """Check the digest of the manifest's bytes `data`, and the hash of every listed file."""
    errors = []
    try:
        zeroed = data.replace(manifest.digest.encode(), b"0" * 64, 1)
        _check_hash([zeroed], manifest.digest, "digest")
    except ArtifactError as error:
        errors.append((MANIFEST_NAME, str(error)))
    for name, expected in manifest.files.items():
        try:
            with _resolve_regular_file(directory, name) as path:
                _check_hash(read_chunks(path), expected)
        except ArtifactError as error:
            errors.append((name, str(error)))
    for name, reason in errors:
        Verdict(REJECTED, reason).print_lines(quote_text(name))
    return [(name, REJECTED) for name, _ in errors]


def _check_certificate(directory: Path, name: str, expected_hash: str, options: Options) -> Verdict:
    def read_bytes(limit: int) -> bytes:
        with _resolve_regular_file(directory, name) as path:
            data = read_file(path, limit)
        # The file may have changed since it was first hashed.
        _check_hash([data], expected_hash)
        return data

    try:
        return check_file(read_bytes, options)
    except ArtifactError as error:
        return Verdict(REJECTED, str(error))


def _report_claims(
    directory: Path, manifest: Manifest, rejected_names: set[str], options: Options
) -> _Failures:
    """Print the verdict on each claim of each step. Each certificate is checked at most once."""
    verdicts = dict.fromkeys(rejected_names, Verdict(REJECTED, "its hash check failed"))
    failures = []
    for number, step in enumerate(manifest.steps, 1):
        if not step.claims:
            continue
        print(f"step {number}")
        if step.note:
            print(f"  note        {quote_text(step.note)}")
        if step.command:
            print(f"  command     {quote_text(shlex.join(['soscert', *step.command]))}")
        for name, expected_claim in step.claims.items():
            verdict = verdicts.get(name) or _check_certificate(
                directory, name, manifest.files[name], options
            )
            # Later steps omit the summary, so the output is linear in the size of the artifact.
            verdicts[name] = verdict._replace(summary=())
            if verdict.status == ACCEPTED and verdict.detail != expected_claim:
                verdict = Verdict(
                    REJECTED,
                    f"claim mismatch: the manifest lists {quote_text(expected_claim)}, "
                    f"the certificate proves {quote_text(verdict.detail)}",
                )
            verdict.print_lines(quote_text(name))
            if verdict.status != ACCEPTED:
                failures.append((name, verdict.status))
    return failures


def _find_unlisted_names(directory: Path, manifest: Manifest) -> list[str]:
    """The sorted names that `manifest` does not list. Unlisted directories are not traversed."""
    listed_names = sorted(manifest.files)
    unlisted_names = []
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        # The result is informational, so an unreadable directory is not a failure.
        with suppress(OSError), os.scandir(directory / prefix) as entries:
            for entry in entries:
                name = prefix + entry.name
                if name == MANIFEST_NAME or name in manifest.files:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    name += "/"
                    index = bisect_left(listed_names, name)
                    if index < len(listed_names) and listed_names[index].startswith(name):
                        prefixes.append(name)
                        continue
                unlisted_names.append(name)
    return sorted(unlisted_names)
