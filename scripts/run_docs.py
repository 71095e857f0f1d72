"""Run the `sh`, `bash` and `python` blocks of the docs. The Rust tests run the `console` blocks.

`sh` blocks hold cargo commands, and run in the repository. The other blocks of one page run in
order, in an empty directory that has symbolic links to certificates/, fixtures/ and docs/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASH = ["bash", "-euo", "pipefail", "-c"]

# Builds use the optimised profile of the tests, to save compiling everything again. The tests have
# just been run.
CARGO = """
cargo() {
    case $1 in
        test) ;;
        run) [ "$2" = --release ] && command cargo run --quiet "${@:3}" ;;
        install) command cargo "$@" --quiet --debug --force \\
            --root target/installed --target-dir target ;;
    esac
}
"""


def create_git_repository(directory: Path) -> str:
    """Commit a copy of the sources to a new repository in `directory`, and return its URL."""
    copy = shutil.copytree(
        ROOT, directory / "soscert", ignore=shutil.ignore_patterns(".*", "target", "dist", "fuzz")
    )
    script = (
        "git init -q && git add . && git -c user.name=docs -c user.email=docs@localhost commit "
        "-qm copy"
    )
    subprocess.run([*BASH, script], cwd=copy, check=True)
    return copy.as_uri()


def main() -> None:
    # The later blocks use the programs that the earlier ones installed.
    os.environ["PATH"] = f"{ROOT / 'target' / 'installed' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        with tempfile.TemporaryDirectory() as directory:
            for name in ("certificates", "fixtures", "docs"):
                Path(directory, name).symlink_to(ROOT / name)
            for language, code in re.findall(
                r"^```(sh|bash|python)\n(.*?)^```", page.read_text(), flags=re.M | re.S
            ):
                print(f"{page.name}: {code.splitlines()[0]}", flush=True)
                if language == "sh":
                    script = CARGO + code.replace("URL", create_git_repository(Path(directory)))
                    subprocess.run([*BASH, script], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
                else:
                    shell = BASH if language == "bash" else [sys.executable, "-c"]
                    subprocess.run(
                        [*shell, code], cwd=directory, check=True, stdout=subprocess.DEVNULL
                    )


if __name__ == "__main__":
    main()
