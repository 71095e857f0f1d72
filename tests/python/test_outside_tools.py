"""soscert against CSDP and a JSON Schema validator.

They, and soscert itself, must be on the PATH.
"""

import gzip
import json
import re
import unittest

import jsonschema
from scratch import ACCEPT, GALLERY, ROOT, TemporaryDirectoryTestCase


class Csdp(TemporaryDirectoryTestCase):
    def solve_with_csdp(self, *export):
        """Export a program, solve it with CSDP, and return the objective that the file's comment
        defines.
        """
        self.run_command("soscert", "export", *export, "--to", "sdpa", "-o", "program.dat-s")
        output = self.run_command("csdp", "program.dat-s", "program.sol", codes=(0, 3))
        offset, unit = re.search(
            r"= (\S+) \+ (\S+) \*", (self.directory / "program.dat-s").read_text()
        ).groups()
        return float(offset) + float(unit) * float(
            re.search(r"Primal objective value: (\S+)", output)[1]
        )

    def test_completions_round_trip(self):
        cases = [
            ("7,6,5", 2, 190, 4, "exact"),
            ("5,4,4", 6, 50, 4, "bounds"),
            ("3,3,3", 6, 22, 6, "bounds"),
        ]
        for shape, rank, entries, degree, claim in cases:
            options = f"--shape {shape} --rank {rank} --entries {entries} --seed 2 -o d.tns"
            self.run_command("soscert", "generate", *options.split())
            optimum = self.solve_with_csdp("d.tns", "--degree", degree)
            summary = json.loads(
                self.run_command(
                    "soscert",
                    "complete",
                    "d.tns",
                    "--degree",
                    degree,
                    "--solution",
                    "program.sol",
                    "--json",
                )
            )
            self.assertEqual(summary["claim"], claim)
            self.assertAlmostEqual(summary["lower"] / optimum, 1, places=5)
        self.assertIn(
            "line 1",
            self.run_command(
                "soscert", "complete", "d.tns", "--solution", "program.sol", codes=(2,)
            ),
        )

    def test_the_penalised_optimum_lies_within_its_bounds(self):
        bounds = json.loads(
            self.run_command("soscert", "verify", ACCEPT / "bounds-penalised.json", "--json")
        )
        self.assertTrue(
            bounds["lower"]
            <= self.solve_with_csdp(ACCEPT / "bounds-penalised.json")
            <= bounds["upper"] * (1 + 1e-7)
        )

    def test_a_penalised_program_round_trips(self):
        self.run_command(
            *[
                "soscert",
                "generate",
                "--shape",
                "4,4,3",
                "--rank",
                "5",
                "--entries",
                "30",
                "-o",
                "d.tns",
            ]
        )
        command = ["soscert", "complete", "d.tns", "--penalty", 50]
        self.run_command(*command, "-o", "c.json")
        optimum = self.solve_with_csdp("c.json")
        summary = json.loads(self.run_command(*command, "--solution", "program.sol", "--json"))
        self.assertAlmostEqual(summary["lower"] / optimum, 1, places=5)
        self.assertAlmostEqual(summary["upper"] / optimum, 1, places=5)

    def test_proofs_round_trip(self):
        for problem in [
            ["x^2 + y^2 <= 1 |- x^3*y + x < 3/2"],
            [GALLERY / "problems" / "motzkin.sos", "--degree", 8],
        ]:
            self.solve_with_csdp(*problem)
            self.assertIn(
                "PROVED",
                self.run_command("soscert", "prove", *problem, "--solution", "program.sol"),
            )
        self.assertLess(self.solve_with_csdp("x^2 + y^2 <= 1 |- x^3*y + x < 1"), 0)
        self.run_command(
            "soscert",
            "prove",
            "x^2 + y^2 <= 1 |- x^3*y + x < 1",
            "--solution",
            "program.sol",
            codes=(3,),
        )


class Schema(unittest.TestCase):
    def test_it_describes_the_fixtures(self):
        validator = jsonschema.Draft202012Validator(
            json.loads((GALLERY / "schema" / "certificate.schema.json").read_text())
        )
        for path in sorted(ACCEPT.glob("*.json*")):
            data = path.read_bytes()
            validator.validate(json.loads(gzip.decompress(data) if path.suffix == ".gz" else data))
        for name in [
            "unknown-version",
            "array-for-record",
            "forged-negative-nu",
            "number-decimal",
            "object-for-keyword",
        ]:
            self.assertFalse(
                validator.is_valid(
                    json.loads((ROOT / "fixtures" / "reject" / f"F1-{name}.json").read_text())
                ),
                name,
            )
