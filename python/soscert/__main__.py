"""The `soscert` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command on the process's arguments, and return its exit code."""
    # Python's own handler would act only once the command has returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command([sys.executable, "-m", "soscert"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
