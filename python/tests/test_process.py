"""How the package lives in a process: signals, threads, other libraries, and the command."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import soscert

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
        **options,
    )


def test_another_thread_runs_and_can_interrupt():
    script = """
import numpy as np, soscert, signal, sys, threading
class Screen:
    def write(self, text):
        if "[" in text:
            drawn.set()
    def flush(self):
        pass
drawn, sys.stderr = threading.Event(), Screen()
interrupt = lambda: drawn.wait() and signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
data = np.random.default_rng(0).normal(size=(60, 60, 60))
try:
    soscert.complete(data, data > -1, gap=1e-9, progress=True)
except KeyboardInterrupt:
    print(soscert.prove("x^2 >= 0").claim)
"""
    assert python("-c", script, timeout=300).stdout == "proved\n"


def test_only_numpy_is_imported():
    script = (
        "import soscert, sys; soscert.complete([[1, 2], [2, None]]); "
        "soscert.prove('x^2 >= 0'); print(*sys.modules)"
    )
    assert not {"pandas", "sympy", "scipy", "xarray"} & set(python("-c", script).stdout.split())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a symbol is bound to its library")
def test_blas_symbols_are_neither_given_nor_taken(tmp_path):
    names = ["dgemm_", "dsyevr_", "dpotrf_", "dgesdd_", "dsyrk_"]
    assert not any(hasattr(ctypes.CDLL(soscert._native.__file__), name) for name in names)
    (tmp_path / "blas.c").write_text(
        "#include <stdlib.h>\n" + "".join(f"void {n}() {{ abort(); }}\n" for n in names)
    )
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "blas.so", "blas.c"], cwd=tmp_path, check=True)
    script = """
import ctypes, sys
ctypes.CDLL("./blas.so", ctypes.RTLD_GLOBAL)
from soscert.__main__ import main
sys.exit(main())
"""
    arguments = [
        "prove",
        "x^2 + y^2 <= 1 |- x^3*y + x < 3/2",
        "--degree",
        "4",
        "--solver",
        "clarabel",
    ]
    assert "PROVED" in python("-c", script, *arguments, cwd=tmp_path).stdout


def test_the_command_is_installed_and_can_run_itself(planted, tmp_path):
    truth, seen = planted
    command = Path(sys.executable).with_name("soscert")
    soscert.complete(truth, seen).certificate.save(tmp_path / "c.json")
    np.save(tmp_path / "data.npy", np.where(seen, truth, np.nan))
    assert (
        "EXACT" in python(command, "verify", "c.json", "--problem", "data.npy", cwd=tmp_path).stdout
    )
    assert (
        "2 passed"
        in python(command, "reproduce", ROOT / "certificates", "--only", "motzkin").stdout
    )
    assert subprocess.run([command, "prove", "x > 0"], capture_output=True).returncode == 1


@pytest.mark.parametrize("name", ["measured", "inequalities", "dynamics"])
def test_the_notebooks_run(name, tmp_path):
    notebook = json.loads((ROOT / "examples" / "notebooks" / f"{name}.ipynb").read_text())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert cells
    python("-c", "\n".join(cells), cwd=tmp_path)
