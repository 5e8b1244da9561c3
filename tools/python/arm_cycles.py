"""Modelled cycles of one run on one ARM core, for enc8 and, on the encoders, for ONNX Runtime and LiteRT.

QEMU counts how often each block of instructions runs, and llvm-mca prices each block on the core's pipeline.
The model has no caches, memory or branch misses, and has not been checked against hardware.

It needs Debian 12's qemu-user (QEMU 7, with plugins), llvm-19 and g++-aarch64-linux-gnu. The peers need an
aarch64 Python with onnxruntime and ai-edge-litert. With --exports, their cycles are kept too.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import runtimes
import workloads
from detector_workload import DetectorWorkload, photo_size
from emulation import CLOCK_GETTIME, CORES, GETPPID, Stretch, count_blocks
from encoder_peers import EncoderPeers
from encoder_workload import EncoderWorkload
from exports import export_peers, kept, remembered
from pipeline_model import Cost, price
from program import call, converted

# enc8 prepares nothing in a run, so the first one of `enc8 bench` costs what any other does. That is the
# untimed one, and the clock is read right after it.
ENCODER_RUN = Stretch(CLOCK_GETTIME, "7Session3run")
DETECTOR_RUN = Stretch(CLOCK_GETTIME, "15DetectorSession6detect")
PEER_RUN = Stretch(GETPPID)
PEER_SCRIPT = Path(__file__).with_name("emulated_peer.py")


def enc8_cost(
    work: EncoderWorkload | DetectorWorkload, core: str, bits: str, args: argparse.Namespace
) -> Cost:
    with converted(args.enc8, work.checkpoint, *work.convert_flags, "--bits", bits) as model:
        command = [args.enc8_arm, "bench", model.path, *work.bench_flags(model), "--runs", 1]
        stretch = ENCODER_RUN if isinstance(work, EncoderWorkload) else DETECTOR_RUN
        return price(core, count_blocks(CORES[core], command, stretch))


def peer_costs(work: EncoderWorkload, core: str, python: Path, folder: Path) -> dict[str, Cost]:
    def cost(model: Path) -> Cost:
        inputs = kept(folder / "inputs.npz", lambda path: np.savez(path, *work.layer_inputs))
        return price(core, count_blocks(CORES[core], [python, PEER_SCRIPT, model, inputs], PEER_RUN))

    peers = EncoderPeers(work.checkpoint, work.layer_inputs)
    exports = {runtimes.ONNX_RUNTIME: peers.onnxruntime_file, runtimes.LITERT: peers.litert_file}
    models, left_out = export_peers(exports, folder)
    for peer, reason in left_out.items():
        print(f"  {peer} is left out: {reason}")
    return {
        peer: remembered(folder / f"{peer} on {core}.pickle", partial(cost, model))
        for peer, model in models.items()
    }


def row(engine: str, cost: Cost) -> str:
    multiplies = ", ".join(f"{count / 1e6:.1f} {name}" for name, count in cost.multiplies.most_common(3))
    return f"  {engine:30}{cost.cycles / 1e6:10.1f}{cost.instructions / 1e6:14.1f}   {multiplies}"


def profile(cost: Cost, length: int) -> Iterator[str]:
    for symbol, cycles in cost.cycles_by_symbol.most_common(length):
        name = call("c++filt", "--no-params", symbol).strip().replace("(anonymous namespace)::", "")
        yield f"    {cycles / cost.cycles:6.1%}  {name:.100}"


def report(
    work: EncoderWorkload | DetectorWorkload, core: str, folder: Path, args: argparse.Namespace
) -> None:
    ours = {}
    for bits in args.bits:
        ours[bits] = cost = enc8_cost(work, core, bits, args)
        print(row(f"enc8, {bits} bits", cost), *profile(cost, args.profile), sep="\n", flush=True)
    if not (args.python_arm and isinstance(work, EncoderWorkload) and work.peers()):
        return
    peers = peer_costs(work, core, args.python_arm, folder)
    for peer, cost in peers.items():
        print(row(peer, cost))
    if peers:
        best = min(peers, key=lambda peer: peers[peer].cycles)
        ratios = (f"{peers[best].cycles / cost.cycles:.2f}x at {bits} bits" for bits, cost in ours.items())
        print(f"  enc8's modelled speed over the best peer, {best}: {', '.join(ratios)}", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = workloads.make_parser(__doc__, [*workloads.ENCODERS, *workloads.DETECTORS])
    parser.add_argument(
        "--enc8-arm", type=Path, required=True, metavar="FILE", help="enc8 for aarch64, with its symbols"
    )
    parser.add_argument(
        "--python-arm", type=Path, metavar="FILE", help="for the peers; without it, enc8 runs alone"
    )
    parser.add_argument("--cores", nargs="+", choices=CORES, default=list(CORES), help="(default: all)")
    parser.add_argument(
        "--size",
        type=int,
        metavar="PIXELS",
        help="the height of the detector's photo, in place of the workload's",
    )
    parser.add_argument(
        "--profile",
        type=int,
        nargs="?",
        const=10,
        default=0,
        metavar="N",
        help="list enc8's N costliest functions (10 if N is left out)",
    )
    return workloads.parse_arguments(parser)


def main() -> None:
    args = parse_arguments()
    workloads.set_up_libraries()
    for name, work, folder in workloads.each_workload(args):
        assert isinstance(work, EncoderWorkload | DetectorWorkload)
        if args.size and isinstance(work, DetectorWorkload):
            work = replace(work, photo=work.photo.resize(photo_size(args.size)))
            name = f"{name} at {args.size}"
        for core in args.cores:
            print(f"{f'{name}, {core}':32}{'M cycles':>10}{'M instr.':>14}   M multiplies", flush=True)
            report(work, core, folder, args)
            print()


if __name__ == "__main__":
    main()
