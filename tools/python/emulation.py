"""Counts the blocks of instructions that an aarch64 program runs, under QEMU."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from program import call

PLUGIN_SOURCE = Path(__file__).resolve().parents[1] / "benchmarks" / "block_counter.cc"
CLOCK_GETTIME, GETPPID = 113, 173  # Linux's numbers on aarch64; QEMU 7 has no vDSO to bypass them


class Core(NamedTuple):
    qemu_cpu: str
    part_number: int  # by which libraries choose a core's kernels


# By LLVM's names. QEMU 7 has no N2, so its fullest CPU stands in, without SVE and SME.
CORES = {
    "cortex-a72": Core("cortex-a72", 0xD08),
    "neoverse-n1": Core("neoverse-n1", 0xD0C),
    "neoverse-n2": Core("max,sve=off,sme=off", 0xD49),
}


class Stretch(NamedTuple):
    """What to count: from `function`, or else from `syscall`, to the next `syscall`."""

    syscall: int
    function: str | None = None  # part of a mangled name


class Block(NamedTuple):
    symbol: str
    words: tuple[int, ...]


def count_blocks(core: Core, command: Sequence[object], stretch: Stretch) -> Counter[Block]:
    with tempfile.TemporaryDirectory(prefix="enc8-") as folder:
        plugin, output, root = (Path(folder, name) for name in ("block_counter.so", "counts.txt", "root"))
        call("c++", "-O2", "-shared", "-fPIC", "-o", plugin, PLUGIN_SOURCE)
        _make_root(root, core)
        options = f"{plugin},output={output},syscall={stretch.syscall}"
        options += f",function={stretch.function}" if stretch.function else ""
        # NumPy's idle threads would spin, and be counted.
        emulator = ["-L", root, "-cpu", core.qemu_cpu, "-E", "OPENBLAS_NUM_THREADS=1", "-plugin", options]
        call("qemu-aarch64", *emulator, *command)
        if not output.exists():
            raise RuntimeError(f"{command[0]} ended before {stretch} did; is it stripped of its symbols?")

        counts: Counter[Block] = Counter()
        for line in output.read_text(encoding="utf-8").splitlines():
            count, symbol, *words = line.split()
            counts[Block(symbol, tuple(int(word, 16) for word in words))] += int(count)
        return counts


def _make_root(root: Path, core: Core) -> None:
    """What the program sees in place of the host's files: its libraries, and the core's name."""
    (root / "proc").mkdir(parents=True)
    libc = Path(call("aarch64-linux-gnu-gcc", "-print-file-name=libc.so.6").strip())
    (root / "lib").symlink_to(libc.resolve().parent)
    fields = {
        "implementer": "0x41",
        "architecture": 8,
        "variant": "0x0",
        "part": hex(core.part_number),
        "revision": 0,
    }
    description = "".join(f"CPU {name}\t: {value}\n" for name, value in fields.items())
    processors = (f"processor\t: {index}\n{description}" for index in range(os.cpu_count() or 1))
    (root / "proc" / "cpuinfo").write_text("\n".join(processors), encoding="utf-8")
