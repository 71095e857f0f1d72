"""Tests of the Python checker on artifacts (docs/artifact.md) and on `description`."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

import soscheck
from soscheck import artifact
from soscheck.report import Options

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
TENSOR = (FIXTURES / "accept" / "exact-zero.json").read_bytes()
ENTRY_POINT = "import sys\nfrom soscheck.__main__ import main\nsys.exit(main())\n"
FORGED_NOTE = "é\nARTIFACT ACCEPTED  1 files\r\x1b[2J\x9b\u2028\u202e"
DEFAULT_OPTIONS = Options(limit_factor=1, deterministic=False)


def build_zipapp() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("__main__.py", ENTRY_POINT)
        for path in sorted((ROOT / "certificates" / "soscheck").glob("*.py")):
            archive.write(path, f"soscheck/{path.name}")
    return buffer.getvalue()


def make_step(**members: object) -> dict[str, object]:
    defaults = {"command": [], "version": "1.0", "note": "", "claims": {}}
    return {**defaults, "inputs": [], "outputs": [], "attachments": [], **members}


class Artifacts(unittest.TestCase):
    def setUp(self) -> None:
        temporary_directory = tempfile.TemporaryDirectory()
        self.addCleanup(temporary_directory.cleanup)
        self.root = Path(temporary_directory.name)
        self.directory = self.root / "paper"
        self.manifest_path = self.directory / "manifest.json"
        self.zipapp = self.directory / "soscheck.pyz"
        self.manifest: dict[str, Any] = {
            "format": "soscert-artifact/1",
            "digest": "0" * 64,
            "title": "",
            "steps": [
                make_step(
                    command=["complete", "inputs/data.tns"],
                    note=FORGED_NOTE,
                    inputs=["inputs/data.tns"],
                    outputs=["tensor.json.gz"],
                    claims={"tensor.json.gz": "exact"},
                ),
                make_step(
                    attachments=["lemma.json", "tensor.json.gz"],
                    claims={"lemma.json": "proved", "tensor.json.gz": "exact"},
                ),
            ],
            "files": {},
        }
        (self.directory / "inputs").mkdir(parents=True)
        self.write_file("index.html", b"<p>")
        self.write_file("soscheck.pyz", build_zipapp())
        self.write_file("inputs/data.tns", b"1 1 1 0\n")
        self.write_file("tensor.json.gz", gzip.compress(TENSOR))
        self.write_file("lemma.json", (ROOT / "certificates" / "motzkin.json").read_bytes())

    def write_file(self, name: str, data: bytes) -> None:
        (self.directory / name).write_bytes(data)
        self.manifest["files"][name] = hashlib.sha256(data).hexdigest()
        self.write_manifest()

    def write_manifest(self, **overrides: object) -> None:
        self.write_manifest_text(json.dumps({**self.manifest, **overrides}))

    def write_manifest_text(self, text: str) -> None:
        self.digest = hashlib.sha256(text.encode()).hexdigest()
        self.manifest_path.write_bytes(text.replace("0" * 64, self.digest, 1).encode())

    def assert_status(self, expected: int, text: str, options: Options = DEFAULT_OPTIONS) -> str:
        buffer = io.StringIO()
        with redirect_stdout(buffer), redirect_stderr(buffer):
            status = artifact.report_artifact(self.directory, options)
        output = buffer.getvalue()
        self.assertEqual(status, expected, output)
        self.assertIn(text, output)
        lines = output.splitlines()
        self.assertTrue(all(line.isprintable() for line in lines))
        if expected != 2:
            word = {0: "ACCEPTED", 1: "REJECTED", 3: "DECLINED"}[expected]
            self.assertTrue(lines[-1].startswith(f"ARTIFACT {word}  "), output)
            self.assertFalse(any(line.lstrip().startswith("ARTIFACT") for line in lines[:-1]))
        return output

    def run_zipapp(self, zipapp: Path, cwd: Path, *arguments: str) -> tuple[int, list[str]]:
        result = subprocess.run(
            [sys.executable, "-I", "-S", os.path.relpath(zipapp, cwd), *arguments],
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        self.assertNotIn("Traceback", result.stderr)
        return result.returncode, result.stdout.splitlines()

    def test_zipapp_checks_its_parent_directory_and_writes_nothing(self) -> None:
        (self.root / "manifest.json").write_text("{}")
        expected_paths = sorted(self.root.rglob("*"))
        status, lines = self.run_zipapp(self.zipapp, self.root)
        self.assertEqual(status, 0)
        self.assertEqual(
            lines[-1], f"ARTIFACT ACCEPTED  5 files, 2 certificates, digest {self.digest}"
        )
        self.assertIn("soscert reproduce --verify-only", lines[-2])
        self.assertEqual(lines[0], "step 1")
        self.assertEqual(lines[2], "  command     'soscert complete inputs/data.tns'")
        self.assertEqual(lines[3], "'tensor.json.gz': ACCEPTED  exact")
        self.assertEqual(sorted(self.root.rglob("*")), expected_paths)

    def test_external_zipapp_checks_arguments_or_the_current_directory(self) -> None:
        zipapp = Path(shutil.copy(self.zipapp, self.root))
        self.assertEqual(self.run_zipapp(zipapp, self.root), (2, []))
        self.assertEqual(self.run_zipapp(zipapp, self.directory)[0], 0)
        status, lines = self.run_zipapp(zipapp, self.root, "paper/index.html", "paper")
        self.assertEqual(status, 1)
        self.assertIn("paper/index.html: REJECTED  rule F1", lines[0])
        self.assertIn("ARTIFACT ACCEPTED", lines[-1])

    def test_modified_zipapp_rejects_itself(self) -> None:
        with zipfile.ZipFile(self.zipapp, "a") as archive:
            archive.comment = b"modified"
        self.assertEqual(self.run_zipapp(self.zipapp, self.directory)[0], 1)

    def test_each_modified_file_is_rejected(self) -> None:
        for name in [*self.manifest["files"], "manifest.json"]:
            path = self.directory / name
            original = path.read_bytes()
            for data in (original + b" ", original[:-1], b""):
                with self.subTest(name, size=len(data)):
                    path.write_bytes(data)
                    self.assert_status(1, name)
            path.write_bytes(original)

    def test_all_failures_are_reported(self) -> None:
        self.write_file("lemma.json", b"{}")
        (self.directory / "index.html").unlink()
        (self.directory / "inputs/data.tns").write_bytes(b"")
        output = self.assert_status(1, "'index.html', 'inputs/data.tns', 'lemma.json'")
        self.assertIn("'lemma.json': REJECTED  rule F1", output)
        self.assertIn("'tensor.json.gz': ACCEPTED", output)

    def test_wrong_claim_in_any_step_is_rejected(self) -> None:
        for step in self.manifest["steps"]:
            step["claims"]["tensor.json.gz"] = "bounds"
            self.write_manifest()
            self.assert_status(1, "lists 'bounds', the certificate proves 'exact'")
            step["claims"]["tensor.json.gz"] = "exact"

    def test_unsafe_names_are_rejected(self) -> None:
        for name in ["", "/a", "a/", "a//b", "./a", "../a", "a\\b", "C:a", "a\n", "\0", "\x85"]:
            with self.subTest(name):
                self.write_manifest(files={**self.manifest["files"], name: "1" * 64})
                self.assert_status(1, "unsafe name")

    def test_malformed_manifests_are_rejected(self) -> None:
        cases: list[tuple[dict[str, object], str]] = [
            ({"extra": ""}, "unknown key"),
            ({"format": "soscert-artifact/2"}, "expected soscert-artifact/1"),
            ({"title": None}, "expected a string"),
            ({"digest": "A" * 64}, "expected a SHA-256"),
            ({"files": []}, "expected an object"),
            ({"files": {}, "steps": []}, "no entry for 'index.html', 'soscheck.pyz'"),
            ({"steps": [{}]}, "missing key"),
            ({"steps": [make_step(inputs=["a"])]}, "no entry for 'a'"),
            ({"steps": [make_step(claims={"lemma.json": "proved"})]}, "not files of that step"),
        ]
        for overrides, expected in cases:
            with self.subTest(expected):
                self.write_manifest(**overrides)
                self.assert_status(1, expected)
        self.write_manifest_text(json.dumps(self.manifest)[:-1] + ', "title": ""}')
        self.assert_status(1, "repeats a key")
        self.write_manifest_text("[" * 100_000)
        self.assert_status(1, "manifest.json")

    def test_legacy_or_missing_manifest_is_a_usage_error(self) -> None:
        self.manifest_path.write_text("[]")
        self.assert_status(2, "soscert reproduce")
        self.manifest_path.unlink()
        self.assert_status(2, "manifest.json not found")

    @unittest.skipUnless(os.name == "posix", "requires symbolic links and FIFOs")
    def test_symbolic_links_and_non_regular_files_are_rejected(self) -> None:
        target = self.root / "target"
        for name in ("inputs", "inputs/data.tns", "lemma.json", "manifest.json"):
            path = self.directory / name
            path.rename(target)
            path.symlink_to(target)
            self.assert_status(1, "is a symbolic link")
            path.unlink()
            os.mkfifo(path)
            self.assert_status(1, "cannot be read" if name == "inputs" else "not a regular file")
            path.unlink()
            target.rename(path)

    def test_unlisted_files_are_reported_and_are_not_failures(self) -> None:
        (self.directory / "extra").mkdir()
        for name in ["extra/nested", "inputs/extra", *(f"z{index}" for index in range(10))]:
            (self.directory / name).touch()
        output = self.assert_status(0, "not checked: 'extra/', 'inputs/extra', 'z0'")
        self.assertIn("'z7' and 2 more\n", output)

    def test_options_apply_and_rejection_takes_precedence(self) -> None:
        with mock.patch.object(artifact, "MAX_MANIFEST_BYTES", 100):
            self.assert_status(3, "--limit-factor")
            self.assert_status(0, "", Options(100, False))
        self.write_file("tensor.json.gz", gzip.compress(TENSOR + b" " * (1 << 23)))
        self.assert_status(3, "--limit-factor")
        self.assert_status(0, "", Options(2, False))
        self.write_file("tensor.json.gz", (FIXTURES / "accept" / "exact-probes.json").read_bytes())
        self.assert_status(3, "random probes", Options(1, True))
        (self.directory / "index.html").unlink()
        self.assert_status(1, "random probes", Options(1, True))


class Descriptions(unittest.TestCase):
    def check_description(self, **overrides: object) -> list[str]:
        """The summary lines that the description adds."""
        description = {"version": "1.0", "seed": 7, "options": [], **overrides}
        certificate = {**json.loads(TENSOR), "description": description}
        accepted = soscheck.check(json.dumps(certificate).encode())
        self.assertEqual(accepted.claim, "exact")
        return [line for line in accepted.summary if line.startswith("not checked: ")]

    def make_data(self, lengths: list[int], **axis_overrides: object) -> dict[str, object]:
        axes = [
            {"name": f"a{index}", "length": length, "labels": ["label"] * length, **axis_overrides}
            for index, length in enumerate(lengths)
        ]
        return {"axes": axes, "value": "v", "base": 1}

    def test_description_is_printed_without_labels(self) -> None:
        shape = json.loads(TENSOR)["statement"]["tensor"]["shape"]
        self.assertEqual(
            self.check_description(options=["--rank", "2"], note="n", data=self.make_data(shape)),
            [
                "not checked: version '1.0', seed 7",
                "not checked: options '--rank 2'",
                "not checked: axes 'a0', 'a1', 'a2'",
                "not checked: note 'n'",
            ],
        )
        self.assertEqual(len(self.check_description(note=None, data=None)), 1)

    def test_malformed_description_violates_rule_f1(self) -> None:
        cases: list[dict[str, object]] = [
            {"extra": 0},
            {"version": None},
            {"seed": "7"},
            {"seed": -1},
            {"options": [1]},
            {"note": "\ud800"},
            {"data": {"axes": [], "value": "v"}},
            {"data": self.make_data([1], extra=0)},
            {"data": self.make_data([1], labels=[0])},
        ]
        for index, overrides in enumerate(cases):
            with self.subTest(index):
                with self.assertRaises(soscheck.Rejected) as caught:
                    self.check_description(**overrides)
                self.assertEqual(caught.exception.rule, "F1")

    def test_axes_that_do_not_fit_the_shape_are_ignored(self) -> None:
        lines = self.check_description(data=self.make_data([99], labels=[]))
        self.assertEqual(lines, self.check_description())

    def test_note_is_escaped_and_truncated(self) -> None:
        line = self.check_description(note=FORGED_NOTE + "x" * 10_000)[-1]
        self.assertTrue(line.isprintable())
        self.assertIn("'é\\nARTIFACT ACCEPTED \\x201 files", line)
        self.assertLess(len(line), 300)


if __name__ == "__main__":
    unittest.main()
