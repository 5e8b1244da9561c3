"""What arm_cycles.py runs in an aarch64 Python: `emulated_peer.py MODEL INPUTS.npz`."""

import os
import sys
from pathlib import Path

import numpy as np

import runtimes


def main() -> None:
    model, inputs = map(Path, sys.argv[1:])
    network, arrays = runtimes.loader(model)(1), list(np.load(inputs).values())
    network(arrays)  # a peer's first run also plans its memory
    os.getppid()  # nothing else makes this system call, so it marks the run that counts
    network(arrays)
    os.getppid()


if __name__ == "__main__":
    main()
