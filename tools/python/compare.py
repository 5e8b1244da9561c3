"""Speed and accuracy of enc8 beside ONNX Runtime, OpenVINO, LiteRT and PyTorch, on the same real inputs.

Each engine's time is its best in alternating rounds, and its accuracy is against transformers in FP32.

  encoders    The peers run the layers only, at a fixed shape; enc8's time also includes its input stage.
  detector*   enc8's time is from decoded bytes to boxes; OpenVINO's is from normalized floats to logits.
  embed-*,    From texts to answers, with the tokenizer and without loading the model. enc8's time is a
  classify-*  whole process less an empty one, so it also includes its files.

Run nothing else meanwhile, and compare ratios from one run. Models download from Hugging Face.
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import torch

import workloads
from exports import export_peers
from measure import measure
from program import call, converted
from results import Accuracy, Comparison, Results, fastest_peer, speedups
from runtimes import PACKAGES


def compare(args: argparse.Namespace) -> Iterator[Comparison]:
    for name, work, folder in workloads.each_workload(args):
        peers, left_out = export_peers({} if args.no_peers else work.peers(), folder)
        with ExitStack() as stack:
            models = {
                bits: stack.enter_context(
                    converted(args.enc8, work.checkpoint, *work.convert_flags, "--bits", bits)
                )
                for bits in args.bits
            }
            for threads in args.threads:
                found = measure(work, models, peers, threads, args.rounds, args.runs)
                yield Comparison(
                    workload=name,
                    threads=threads,
                    isa=found.isa,
                    enc8=found.enc8,
                    peers=found.peers,
                    left_out=left_out,
                )


def export(args: argparse.Namespace) -> None:
    for name, work, folder in workloads.each_workload(args):
        peers, left_out = export_peers(work.peers(), folder)
        print(f"{name}: {', '.join(peers)}", *left_out_lines(left_out), sep="\n", flush=True)


def left_out_lines(left_out: dict[str, str]) -> list[str]:
    return [f"  {peer} is left out: {reason}" for peer, reason in left_out.items()]


def describe(accuracy: Accuracy) -> tuple[str, str]:
    """A heading, and the figures that go under it."""
    if "sure_boxes" in accuracy:
        return "FP32's boxes", f"{accuracy['boxes_found']} of {accuracy['sure_boxes']}"
    if "texts" in accuracy:
        return "FP32's labels", f"{accuracy['same_labels']} of {accuracy['texts']}"
    if "mean_cosine" in accuracy:
        return "mean cosine   least", f"{accuracy['mean_cosine']:.4f}{accuracy['least_cosine']:8.4f}"
    return "median dB   p1 dB", f"{accuracy['median_snr_db']:.1f}{accuracy['p1_snr_db']:8.1f}"


def table(comparison: Comparison) -> str:
    engines = {f"enc8, {bits} bits ({comparison['isa']})": each for bits, each in comparison["enc8"].items()}
    engines |= comparison["peers"]
    title = f"{comparison['workload']}, {comparison['threads']} thread(s)"
    heading, _ = describe(next(iter(engines.values()))["accuracy"])
    lines = [f"{title:32}{'run ms':>9}{heading:>21}{'load ms':>10}"]
    for engine, figures in engines.items():
        line = f"  {engine:30}{figures['ms']:9.2f}{describe(figures['accuracy'])[1]:>21}"
        lines.append(f"{line}{figures['load_ms']:10.1f}" if "load_ms" in figures else line)
    lines += left_out_lines(comparison["left_out"])
    if comparison["peers"]:
        ratios = ", ".join(f"{ratio:.2f}x at {bits} bits" for bits, ratio in speedups(comparison).items())
        lines.append(f"  enc8's speed over the fastest peer, {fastest_peer(comparison)}: {ratios}")
    return "\n".join(lines)


def parse_arguments() -> argparse.Namespace:
    parser = workloads.make_parser(__doc__, list(workloads.WORKLOADS))
    parser.add_argument(
        "--threads", type=int, nargs="+", default=[1], metavar="N", help="counts to try (default: 1)"
    )
    parser.add_argument(
        "--rounds", type=int, default=5, metavar="N", help="turns for each engine (default: 5)"
    )
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="timed runs in a turn (default: 5)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--no-peers", action="store_true", help="measure enc8 alone")
    only.add_argument("--export-only", action="store_true", help="fill --exports, and measure nothing")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the figures here, for chart.py")
    args = workloads.parse_arguments(parser)
    if args.export_only and not args.exports:
        parser.error("--export-only needs --exports")
    if min(args.rounds, args.runs, *args.threads) < 1:
        parser.error("--threads, --rounds and --runs must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    workloads.set_up_libraries()
    if args.export_only:
        export(args)
        return

    versions = {"enc8": call(args.enc8, "--version").strip()}
    for package in () if args.no_peers else PACKAGES:
        with suppress(PackageNotFoundError):  # its peer is left out by name
            versions[package] = version(package)
    results = Results(cpu=torch.cpu.get_capabilities()["cpu_name"], versions=versions, comparisons=[])
    for comparison in compare(args):
        print(table(comparison), end="\n\n", flush=True)
        results["comparisons"].append(comparison)
        if args.json:  # every time, so that an interrupted run keeps what it has measured
            args.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
