"""The `enc8` command: the C++ program, with hub names for checkpoints."""

import os
import signal
import sys
from pathlib import Path

from . import _hub, _native


def fetch(argument: bytes) -> Path:
    name = os.fsdecode(argument)
    return _hub.find(name, None).download() if _hub.is_name(name) else Path(name)


def main() -> int:
    # Python's own handling would leave the program running after Ctrl-C, or when its reader has gone.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.run_program(sys.argv[1:], fetch)


if __name__ == "__main__":
    sys.exit(main())
