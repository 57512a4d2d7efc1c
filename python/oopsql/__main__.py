"""The `oopsql` command, on the module's own copy of the engine."""

import signal
import sys

from ._native import run_command_line


def main() -> None:
    # Python's handler would only take note of Ctrl-C, as no Python code runs until the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    run_command_line(["oopsql", *sys.argv[1:]])


if __name__ == "__main__":
    main()
