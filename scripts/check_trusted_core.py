"""Fail if the verifier gains a dependency that is not allowed, or any floating point.

Prints its size.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TRUSTED_CRATES = {"soscert-algebra", "soscert-verifier"}
ALLOWED_DEPENDENCIES = {
    "flate2",
    "getrandom",
    "multiversion",
    "num-bigint",
    "num-integer",
    "num-rational",
    "num-traits",
    "rayon",
    "serde",
    "serde_json",
}
# A float type, a method that gives one, or a float literal. Clippy's lints catch the arithmetic
# itself.
FLOAT = re.compile(
    r"f(16|32|64|128)\b|[Ff]loat(?!_arithmetic)|(?<![\w.])\d[\d_]*(\.(?![.\w])|\.\d|[eE][+-]?\d)"
)


def list_code_lines(source: str) -> list[str]:
    """Return the lines that hold code, without strings and comments."""
    stripped = re.sub(
        r"'\\?.'|\"(\\.|[^\"\\])*\"|//[^\n]*",
        lambda match: "" if match[0][0] == "/" else '""',
        source,
        flags=re.S,
    )
    return [line for line in stripped.splitlines() if line.strip()]


def main() -> int:
    command = ["cargo", "metadata", "--format-version", "1", "--no-deps", "--locked"]
    packages = json.loads(
        subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    )["packages"]
    dependencies = [
        dependency
        for package in packages
        if package["name"] in TRUSTED_CRATES
        for dependency in package["dependencies"]
    ]
    # schemars only derives the schema, behind a feature that the checker is built without.
    used = {
        dependency["name"]
        for dependency in dependencies
        if dependency["kind"] != "dev"
        and not (dependency["optional"] and dependency["name"] == "schemars")
    }
    violations = [
        f"the dependency {name} is not allowed"
        for name in sorted(used - ALLOWED_DEPENDENCIES - TRUSTED_CRATES)
    ]
    files = {
        path: list_code_lines(path.read_text())
        for path in sorted((ROOT / "verifier").glob("**/src/**/*.rs"))
    }
    violations += [
        f"{path.name}: {line.strip()}"
        for path, lines in files.items()
        for line in lines
        if FLOAT.search(line)
    ]
    print(
        "\n".join(violations)
        or f"The verifier has {sum(map(len, files.values()))} lines of code in {len(files)} files."
    )
    return int(bool(violations))


if __name__ == "__main__":
    sys.exit(main())
