"""The `weft` command."""
import os
import signal
import sys

from ._viewer import PROGRAM


def main() -> None:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # which Python ignores, and the program would go on ignoring
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["weft", *sys.argv[1:]])


if __name__ == "__main__":
    main()
