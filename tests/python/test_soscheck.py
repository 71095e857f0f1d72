"""Tests of the Python checker.

Run: PYTHONPATH=certificates python3 -m unittest discover tests/python
"""

from __future__ import annotations

import ast
import graphlib
import gzip
import importlib.util
import json
import os
import random
import subprocess
import sys
import time
import unittest
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from unittest import mock

import soscheck
from soscheck import accelerator, definite, enclosure, limits, rational

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"

# The format lets a checker report these under the rule that uses the number.
UNCHECKED_RULES = {"S4"}

needs_numpy = unittest.skipUnless(accelerator.is_numpy_installed(), "NumPy is not installed")


def list_certificates(directory: str) -> list[Path]:
    paths = sorted((FIXTURES / directory).glob("*.json*"))
    assert paths, f"no certificates in {directory}"
    return paths


def make_budget() -> limits.Budget:
    return limits.Budget(1 << 20, 1)


@contextmanager
def use_backend(*, numpy: bool, all_large: bool = False) -> Iterator[None]:
    """Turn NumPy on or off at every side.

    With `all_large`, small matrices are built as large ones are.
    """
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(accelerator, "use_numpy", return_value=numpy))
        if all_large:
            stack.enter_context(mock.patch.object(enclosure, "SMALL_SIDE", 0))
        yield


class Fixtures(unittest.TestCase):
    def check_all_fixtures(self) -> None:
        for path in list_certificates("accept"):
            with self.subTest(path.name):
                data = path.read_bytes()
                text = gzip.decompress(data) if path.suffix == ".gz" else data
                self.assertEqual(soscheck.check(data).claim, json.loads(text)["claim"])
        for path in list_certificates("reject"):
            with self.subTest(path.name):
                with self.assertRaises(soscheck.Rejected) as caught:
                    soscheck.check(path.read_bytes())
                rule = path.name.split("-")[0]
                if rule not in UNCHECKED_RULES:
                    self.assertEqual(caught.exception.rule, rule)
        for path in list_certificates("decline"):
            with self.subTest(path.name), self.assertRaises(soscheck.Declined):
                soscheck.check(path.read_bytes())

    def test_without_numpy(self) -> None:
        with use_backend(numpy=False):
            self.check_all_fixtures()

    def test_without_numpy_in_the_precision_of_large_matrices(self) -> None:
        with use_backend(numpy=False, all_large=True):
            self.check_all_fixtures()

    @needs_numpy
    def test_with_numpy(self) -> None:
        with use_backend(numpy=True):
            self.check_all_fixtures()

    @needs_numpy
    def test_with_numpy_in_the_precision_of_large_matrices(self) -> None:
        with use_backend(numpy=True, all_large=True):
            self.check_all_fixtures()


class Parsing(unittest.TestCase):
    valid = (FIXTURES / "accept" / "exact-zero.json").read_bytes()

    def edit_certificate(self, old: bytes, new: bytes) -> bytes:
        self.assertIn(old, self.valid)
        return self.valid.replace(old, new, 1)

    def test_malformed_files_break_rule_f1(self) -> None:
        numbers = [
            b"true",
            b"null",
            b"-0",
            b"00",
            b"0.0",
            b"0e0",
            b"NaN",
            b"-Infinity",
            b'"0"',
            b"4294967296",
        ]
        strings = [
            b"0",
            b'"0\\n"',
            b'" 0"',
            b'"1_0"',
            b'"0/2"',
            b'"1/-2"',
            b'"1/2/3"',
            b'"\\u0661"',
            b'""',
        ]
        compressed = gzip.compress(self.valid)
        files = [
            *(
                self.edit_certificate(b'"bits":0', b'"bits":' + number)
                for number in [*numbers, b"9" * 5000]
            ),
            *(self.edit_certificate(b'"theta":"0"', b'"theta":' + string) for string in strings),
            *(
                self.edit_certificate(b'"exact"', claim)
                for claim in (b'"\\ud800"', b'"\xed\xa0\x80"', b'"\xff"', b'"\t"')
            ),
            *(
                self.edit_certificate(b'{"direct":{}}', route)
                for route in (b"{}", b'{"direct":{},"row-sums":{}}', b'"direct"')
            ),
            self.edit_certificate(b'"bits":0', b'"bits":0,"\\u0062its":0'),
            self.edit_certificate(b'"bits":0,', b""),
            self.edit_certificate(b'"bits":0', b'"bits":0,"":0'),
            b"\xef\xbb\xbf" + self.valid,
            self.valid.decode().encode("utf-16"),
            self.valid + b"\x0c",
            compressed + b"\0",
            compressed + gzip.compress(b""),
            compressed[:-1],
            compressed[:-8] + bytes(4) + compressed[-4:],
            gzip.compress(compressed),
            b"[" * 100_000,
            b"",
        ]
        for index, data in enumerate(files):
            with self.subTest(index):
                with self.assertRaises(soscheck.Rejected) as caught:
                    soscheck.check(data)
                self.assertEqual(caught.exception.rule, "F1")

    def test_other_spellings_are_accepted(self) -> None:
        longest = b'"theta":"-' + b"9" * 10_000 + b'"'
        for old, new in [
            (b'"penalty":null,', b""),
            (b'"bits"', b' "\\u0062its"\r\n'),
            (b'"theta":"0"', longest),
        ]:
            self.assertEqual(soscheck.check(self.edit_certificate(old, new)).claim, "exact")

    def test_a_gzip_bomb_is_declined_unless_the_limit_is_raised(self) -> None:
        bomb = gzip.compress(self.valid + b" " * (1 << 24))
        start = time.process_time()
        self.assertRaises(soscheck.Declined, soscheck.check, bomb)
        self.assertLess(time.process_time() - start, 2)
        self.assertEqual(soscheck.check(bomb, limit_factor=3).claim, "exact")


class Arithmetic(unittest.TestCase):
    def test_roots_are_upper_bounds_and_exact_on_squares(self) -> None:
        generator = random.Random(0)
        for _ in range(300):
            x = Fraction(
                *(1 + generator.getrandbits(generator.randrange(1, 600)) for _ in range(2))
            )
            self.assertTrue(
                x <= rational.bound_root_above(x) ** 2 <= x * (1 + Fraction(1, 1 << 120))
            )
            self.assertEqual(rational.bound_root_above(x * x), x)

    def test_definiteness_is_decided_at_the_boundary(self) -> None:
        generator = random.Random(1)
        for numpy in {False, accelerator.is_numpy_installed()}:
            for side, bits in [(2, 3), (5, 30), (9, 200), (35, 12)]:
                rows = [
                    [generator.randint(-(1 << bits), 1 << bits) for _ in range(side - 1)]
                    for _ in range(side)
                ]
                for shift in (-1, 0, 1):
                    lower = [
                        [rational.dot(x, y) for y in rows[: i + 1]] for i, x in enumerate(rows)
                    ]
                    for row in lower:
                        row[-1] += shift
                    with use_backend(numpy=numpy):
                        self.assertEqual(definite.is_definite(lower, make_budget()), shift > 0)

    def test_an_enclosure_that_holds_a_singular_matrix_is_not_definite(self) -> None:
        for error, expected in [(49, True), (50, False)]:
            matrix = enclosure.Enclosure([[100], [0, 100]], 0, error)
            self.assertEqual(definite.is_enclosure_definite(matrix, make_budget()), expected)

    @needs_numpy
    def test_numpy_multiplies_exactly_on_both_sides_of_its_range(self) -> None:
        generator = random.Random(2)
        for bits in (10, 48, 52, 53, 54, 55, 62, 70):
            rows = [
                [generator.choice((-1, 1)) * generator.getrandbits(bits) for _ in range(9)]
                for _ in range(40)
            ]
            factor = enclosure.Enclosure(rows, 48, 0)
            for lower in (False, True):
                with use_backend(numpy=True):
                    fast = enclosure.multiply_transposed(
                        factor, factor, 48, make_budget(), lower=lower
                    )
                with use_backend(numpy=False):
                    self.assertEqual(
                        fast,
                        enclosure.multiply_transposed(
                            factor, factor, 48, make_budget(), lower=lower
                        ),
                    )


def list_imported_modules(path: Path) -> set[str]:
    """The soscheck modules that the file imports, including those imported inside functions."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), "soscheck")
            names.update(f"{base}.{alias.name}" for alias in node.names)
    members = {
        (name + ".__init__").split(".")[1] for name in names if name.split(".")[0] == "soscheck"
    }
    # A member of the package that is not a module is defined in `__init__`.
    return {name if path.with_name(f"{name}.py").exists() else "__init__" for name in members}


class Imports(unittest.TestCase):
    def test_the_modules_have_no_import_cycle(self) -> None:
        paths = (ROOT / "certificates" / "soscheck").glob("*.py")
        graph = {path.stem: list_imported_modules(path) for path in paths}
        self.assertIn(
            "int64", graph["enclosure"], "imports inside functions should be in the graph"
        )
        # Raises CycleError, which lists the modules of a cycle.
        graphlib.TopologicalSorter(graph).prepare()


class CommandLine(unittest.TestCase):
    def test_exit_statuses(self) -> None:
        accept, reject, decline = (
            str(list_certificates(directory)[0]) for directory in ("accept", "reject", "decline")
        )
        environment = {
            **os.environ,
            "PYTHONPATH": str(ROOT / "certificates"),
            "PYTHONIOENCODING": "ascii",
        }
        for arguments, status, expected_output in [
            ([accept], 0, "ACCEPTED"),
            (["--limit-factor", "2", accept], 0, "ACCEPTED"),
            ([decline, reject, accept], 1, "REJECTED  rule "),
            ([], 2, ""),
            (["--limit-factor", "0", accept], 2, ""),
            ([accept, str(FIXTURES)], 2, "ACCEPTED"),
            ([decline, accept], 3, "DECLINED"),
        ]:
            with self.subTest(arguments):
                command = [sys.executable, "-m", "soscheck", *arguments]
                result = subprocess.run(
                    command, capture_output=True, text=True, env=environment, timeout=60
                )
                self.assertEqual(result.returncode, status)
                self.assertIn(expected_output, result.stdout)
                self.assertNotIn("Traceback", result.stderr)


if __name__ == "__main__":
    unittest.main()
