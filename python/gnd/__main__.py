"""The `gnd` command."""

import signal
import sys

from ._native import command


def main() -> int:
    # Python would see Ctrl-C only once the check has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(["gnd", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
