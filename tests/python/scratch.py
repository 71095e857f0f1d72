"""Shared fixtures for the tests of external tools."""

import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ACCEPT = ROOT / "fixtures" / "accept"
GALLERY = ROOT / "certificates"


class TemporaryDirectoryTestCase(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def run_command(self, *command, codes=(0,)):
        process = subprocess.run(
            list(map(str, command)), cwd=self.directory, capture_output=True, text=True, timeout=300
        )
        self.assertIn(
            process.returncode, codes, f"{command}: {process.stdout[-500:]}{process.stderr[-500:]}"
        )
        return process.stdout + process.stderr
