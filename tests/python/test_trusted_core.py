"""The check on the verifier's source can fail."""

import runpy
import unittest
from pathlib import Path

CHECK = runpy.run_path(
    str(Path(__file__).resolve().parents[2] / "scripts" / "check_trusted_core.py")
)


def has_float(source):
    return any(CHECK["FLOAT"].search(line) for line in CHECK["list_code_lines"](source))


class Floats(unittest.TestCase):
    def test_every_way_to_get_one_is_seen(self):
        for source in [
            "let a: f64;",
            "x.to_f32()",
            "let a = 0.5;",
            "let a = 1e9;",
            "let a = 2.;",
            "use Float;",
        ]:
            self.assertTrue(has_float(source), source)

    def test_ranges_fields_strings_and_comments_are_not(self):
        for source in [
            "for i in 0..3 {}",
            "entry.1.0",
            '"section 5.1"',
            "// about 0.5",
            "1.max(2)",
        ]:
            self.assertFalse(has_float(source), source)
