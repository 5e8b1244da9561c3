"""The workloads by name, and the options that every script which measures them takes."""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import transformers as hf

import checkpoints
import corpora
from detector_workload import photograph
from encoder_workload import detection, image, speech, text
from exports import remembered
from measure import Workload
from text_workload import classification, embedding


@dataclass(frozen=True)
class Recipe:
    make: Callable[..., Workload]
    data: str | None = None  # the command-line option whose file `make` takes, if it takes one
    shared_exports: str | None = None  # the folder of its peers' files, where other workloads use them too


ENCODERS = {
    "detr": Recipe(partial(detection, [(928, 800), (928, 800)])),  # 725 x 2 x 256
    "detr-padded": Recipe(partial(detection, [(800, 800), (928, 618)])),  # the same shape, with padding
    "minilm-16": Recipe(partial(text, checkpoints.MINILM, 16), "stsb"),
    "minilm-128": Recipe(partial(text, checkpoints.MINILM, 128), "stsb"),
    "bert-128": Recipe(partial(text, checkpoints.BERT, 128), "stsb"),
    "roberta-128": Recipe(partial(text, checkpoints.ROBERTA, 128), "stsb"),
    "mpnet-128": Recipe(partial(text, checkpoints.MPNET, 128), "stsb"),
    "modernbert-128": Recipe(partial(text, checkpoints.MODERNBERT, 128), "stsb"),
    "granite-128": Recipe(partial(text, checkpoints.GRANITE, 128), "stsb"),
    "granite-4096": Recipe(partial(text, checkpoints.GRANITE, 4096), "stsb"),
    "dinov2": Recipe(partial(image, checkpoints.DINOV2)),
    "vit": Recipe(partial(image, checkpoints.VIT)),
    "whisper": Recipe(partial(speech, checkpoints.WHISPER), "speech"),
}
DETECTORS = {
    "detector": Recipe(partial(photograph, 800), "coco"),  # 1066 x 800
    "detector-small": Recipe(partial(photograph, 400), "coco"),  # 533 x 400
}
TASKS = {
    f"{task}-{texts}": Recipe(partial(make, passage_share), "stsb", shared_exports=task)
    for task, make in {"embed": embedding, "classify": classification}.items()
    for texts, passage_share in {"sentences": 0.0, "passages": 1.0, "mixed": 0.5}.items()
}
WORKLOADS = ENCODERS | DETECTORS | TASKS


def make_parser(description: str, names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="+", choices=names, metavar="WORKLOAD", help="%(choices)s")
    parser.add_argument("--enc8", default="enc8", help="the enc8 program (default: the one on PATH)")
    parser.add_argument(
        "--bits", nargs="+", choices=("8", "7"), default=["8"], help="widths to convert to (default: 8)"
    )
    parser.add_argument("--coco", type=Path, metavar="FOLDER", help=f"for the detector: {corpora.COCO_HELP}")
    parser.add_argument("--stsb", type=Path, metavar="CSV", help=f"for the text models: {corpora.STSB_HELP}")
    parser.add_argument("--speech", type=Path, metavar="WAV", help=f"for whisper: {corpora.SPEECH_HELP}")
    parser.add_argument(
        "--exports",
        type=Path,
        metavar="FOLDER",
        help="keep the inputs, FP32's answers and the peers' models here, and use those of earlier runs; "
        "empty it after changing the data or a peer's version",
    )
    return parser


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    args = parser.parse_args()
    for name in args.workloads:
        if (option := WORKLOADS[name].data) and not getattr(args, option):
            parser.error(f"{name} needs --{option}")
    return args


def set_up_libraries() -> None:
    warnings.simplefilter("ignore")  # the exporters' notices would bury the tables
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    torch.set_grad_enabled(False)


def each_workload(args: argparse.Namespace) -> Iterator[tuple[str, Workload, Path]]:
    """With its name, and the folder for its peers' files. Without --exports, that lasts until the next."""
    for name in args.workloads:
        recipe = WORKLOADS[name]
        with tempfile.TemporaryDirectory(prefix="enc8-") as temporary:
            exports = args.exports or Path(temporary)
            data = [getattr(args, recipe.data)] if recipe.data else []
            work = remembered(exports / f"{name}.pickle", partial(recipe.make, *data))
            yield name, work, exports / (recipe.shared_exports or name)
