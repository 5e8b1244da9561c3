"""Speed and accuracy of enc8 beside ONNX Runtime, OpenVINO, LiteRT and PyTorch, on the same real inputs.

Each engine's time is its best in alternating rounds, and its accuracy is the SNR of each token against
transformers in FP32. The peers run the encoder layers only; enc8's time also includes its input stage.
The workload `detector` is all of DETR beside OpenVINO, and its accuracy is in boxes.
Run nothing else meanwhile, and compare ratios from one run. Models download from Hugging Face.
"""

import argparse
import contextlib
import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import torch
import transformers as hf

import checkpoints
import corpora
import detector_comparison
from measure import measure
from peers import PACKAGES, PEERS, Load
from program import call, converted
from results import Comparison, Figures, Results, fastest_peer
from workloads import WORKLOADS, Workload


def export_peers(work: Workload, folder: Path) -> tuple[dict[str, Load], dict[str, str]]:
    """The peers that can run the workload, and the reason why each of the others cannot."""
    if work.padded:
        return {}, dict.fromkeys(PEERS, "its exported graph takes no mask")
    peers, left_out = {}, {}
    for peer, export in PEERS.items():
        (folder / peer).mkdir()
        try:
            with contextlib.redirect_stdout(sys.stderr):
                peers[peer] = export(work, folder / peer)
        except Exception as error:  # exporters fail in their own ways, as LiteRT's does on GELU
            left_out[peer] = f"{type(error).__name__}: {error}".splitlines()[0]
    return peers, left_out


def compare_detector(args: argparse.Namespace) -> Iterator[Comparison]:
    checkpoint = checkpoints.download(checkpoints.DETR)
    coco = None if args.no_peers else args.coco
    with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
        yield from detector_comparison.compare_detector(
            checkpoint, model, coco, args.threads, model.path.parent
        )


def compare_encoder(name: str, args: argparse.Namespace) -> Iterator[Comparison]:
    recipe = WORKLOADS[name]
    work = recipe.make(getattr(args, recipe.data)) if recipe.data else recipe.make()
    with (
        converted(args.enc8, work.checkpoint, "--encoder-only", "--bits", args.bits) as model,
        tempfile.TemporaryDirectory() as folder,
    ):
        peers, left_out = ({}, {}) if args.no_peers else export_peers(work, Path(folder))
        for threads in args.threads:
            yield measure(name, work, threads, model, peers, left_out)


def accuracy(figures: Figures) -> str:
    if "sure_boxes" in figures:
        return f"{figures['boxes_found']} of {figures['sure_boxes']}"
    return f"{figures['median_snr_db']:.1f}{figures['p1_snr_db']:8.1f}"


def table(comparison: Comparison) -> str:
    title = f"{comparison['workload']}, {comparison['threads']} thread(s)"
    heading = "FP32's boxes" if "sure_boxes" in comparison["enc8"] else "median dB   p1 dB"
    lines = [f"{title:26}{'run ms':>9}{heading:>19}{'load ms':>10}"]
    for engine, figures in {f"enc8 ({comparison['isa']})": comparison["enc8"], **comparison["peers"]}.items():
        line = f"  {engine:24}{figures['ms']:9.2f}{accuracy(figures):>19}"
        lines.append(f"{line}{figures['load_ms']:10.1f}" if "load_ms" in figures else line)
    lines += [f"  {peer} is left out: {reason}" for peer, reason in comparison["left_out"].items()]
    if comparison["peers"]:
        peer, speedup = fastest_peer(comparison)
        lines.append(f"  enc8 is {speedup:.2f}x as fast as the fastest peer, {peer}")
    return "\n".join(lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*WORKLOADS, detector_comparison.NAME]
    parser.add_argument("workloads", nargs="+", choices=names, metavar="WORKLOAD", help="%(choices)s")
    parser.add_argument("--enc8", default="enc8", help="the enc8 program (default: the one on PATH)")
    parser.add_argument(
        "--threads", type=int, nargs="+", default=[1], metavar="N", help="counts to try (default: 1)"
    )
    parser.add_argument("--bits", type=int, choices=(8, 7), default=8, help="for `enc8 convert` (default: 8)")
    parser.add_argument(
        "--coco", type=Path, metavar="FOLDER", help=f"for the detector's peers: {corpora.COCO_HELP}"
    )
    parser.add_argument("--stsb", type=Path, metavar="CSV", help=f"for the text models: {corpora.STSB_HELP}")
    parser.add_argument("--speech", type=Path, metavar="WAV", help=f"for whisper: {corpora.SPEECH_HELP}")
    parser.add_argument("--no-peers", action="store_true", help="measure enc8 alone")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the figures here, for chart.py")
    args = parser.parse_args()
    for name in args.workloads:
        option = WORKLOADS[name].data if name in WORKLOADS else None if args.no_peers else "coco"
        if option and not getattr(args, option):
            parser.error(f"{name} needs --{option}")
    return args


def main() -> None:
    args = parse_arguments()
    warnings.simplefilter("ignore")  # the exporters' notices would bury the tables
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    torch.set_grad_enabled(False)

    versions = {"enc8": call(args.enc8, "--version").strip()}
    if not args.no_peers:
        versions |= {package: version(package) for package in PACKAGES}
    results = Results(cpu=torch.cpu.get_capabilities()["cpu_name"], versions=versions, comparisons=[])
    for name in args.workloads:
        for comparison in compare_encoder(name, args) if name in WORKLOADS else compare_detector(args):
            print(table(comparison), end="\n\n", flush=True)
            results["comparisons"].append(comparison)
            if args.json:  # every time, so that an interrupted run keeps what it has measured
                args.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
