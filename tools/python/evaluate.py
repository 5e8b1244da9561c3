"""Scores enc8 on real tasks, beside the same checkpoint in FP32. Models download from Hugging Face."""

import argparse
import sys
from functools import partial
from pathlib import Path

import torch
import transformers as hf

import checkpoints
import corpora
import encoder_workload
import speech_task
from detection_task import Coco, agreement, detections_with_encoder, fp32_detections
from exports import remembered
from program import converted
from span_tasks import equal_answers, equal_entities
from text_tasks import cosines, sentence_embeddings, sst2_accuracy, stsb_spearman, tokenized_differently


def report(measure: str, fp32: float, enc8: float) -> None:
    print(f"{measure}: FP32 {fp32:.2f}, enc8 {enc8:.2f} ({enc8 - fp32:+.2f})")


def survey(args: argparse.Namespace) -> None:
    """Each tested checkpoint's file size, and the SNR of its tokens on one real input."""
    inputs = {name: partial(encoder_workload.text, name, 256, args.stsb) for name in checkpoints.TEXT_MODELS}
    inputs |= {name: partial(encoder_workload.image, name) for name in (checkpoints.VIT, checkpoints.DINOV2)}
    for name, make in inputs.items():
        work = make()
        with converted(args.enc8, work.checkpoint, "--bits", args.bits) as model:
            median = work.accuracy(work.answer(model, 1))["median_snr_db"]
            print(f"{name:66}{model.path.stat().st_size / 1e6:6.1f} MB{median:6.1f} dB", flush=True)


def stsb(args: argparse.Namespace) -> None:
    """Sentence similarity through `enc8 embed`, beside sentence-transformers."""
    pairs = corpora.read_stsb(args.stsb)
    texts = [text for pair in pairs for text in (pair.first, pair.second)]
    for name in args.checkpoint:
        embed = partial(sentence_embeddings, name, texts)
        fp32 = remembered(args.cache / f"{name}.pickle", embed) if args.cache else embed()
        with converted(args.enc8, checkpoints.download(name), "--bits", args.bits) as model:
            ours = model.embed(texts)
        report(f"{name}, Spearman x 100", stsb_spearman(fp32, pairs), stsb_spearman(ours, pairs))
        print(f"  the lowest cosine of {len(texts)} sentences is {cosines(ours, fp32).min():.4f}", flush=True)


def sst2(args: argparse.Namespace) -> None:
    """DistilBERT's sentiment accuracy, through `enc8 classify`."""
    reviews = corpora.read_sst2(args.sst2)
    checkpoint = checkpoints.download(checkpoints.DISTILBERT_SST2)
    with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
        report(f"Accuracy in % on {len(reviews)} sentences", *sst2_accuracy(checkpoint, model, reviews))


def entities(args: argparse.Namespace) -> None:
    """BERT's entities through `enc8 tag`, against the pipeline's."""
    texts = args.texts.read_text(encoding="utf-8").splitlines()
    checkpoint = checkpoints.download(checkpoints.BERT_NER)
    with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
        equal, theirs, ours = equal_entities(checkpoint, model, texts, args.aggregation)
    print(
        f"{equal} of the pipeline's {theirs} entities ({equal / max(theirs, 1):.1%}) are among enc8's {ours}"
    )


def answers(args: argparse.Namespace) -> None:
    """DistilBERT's answers through `enc8 answer`, against the pipeline's, which only transformers 4 has."""
    questions = corpora.read_squad(args.squad)
    checkpoint = checkpoints.download(checkpoints.DISTILBERT_SQUAD)
    with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
        equal = equal_answers(checkpoint, model, questions)
    print(f"{equal} of {len(questions)} answers ({equal / len(questions):.1%}) equal the pipeline's")


def coco(args: argparse.Namespace) -> None:
    """All of DETR, through `enc8 detect`: box AP, and how many of FP32's boxes above 0.9 it finds."""
    data, checkpoint = Coco(args.coco), checkpoints.download(checkpoints.DETR)
    fp32 = fp32_detections(checkpoint, data.photos, args.cache)
    fp32_ap = data.average_precision(fp32)
    with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
        for size in args.size:
            ours = model.detect(data.photos, size)
            report(f"Box AP at {args.bits} bits and size {size}", fp32_ap, data.average_precision(ours))
            found, sure = agreement(ours, fp32)
            print(
                f"  enc8 finds {found} of FP32's {sure} sure boxes ({found / max(sure, 1):.1%})", flush=True
            )


def coco_encoder(args: argparse.Namespace) -> None:
    """DETR's box AP, with `enc8 run` between the FP32 backbone and decoder."""
    data, checkpoint = Coco(args.coco), checkpoints.download(checkpoints.DETR)
    fp32 = fp32_detections(checkpoint, data.photos, args.cache)
    with converted(args.enc8, checkpoint, "--encoder-only", "--bits", args.bits) as model:
        ours = detections_with_encoder(checkpoint, model, data.photos)
    report("Box AP", data.average_precision(fp32), data.average_precision(ours))


def speech(args: argparse.Namespace) -> None:
    """Whisper's words from the states of `enc8 run`, against those from its FP32 encoder."""
    recordings = [corpora.read_speech(path) for path in args.recordings]
    for size in speech_task.SIZES:
        checkpoint = checkpoints.download(f"openai/whisper-{size}")
        with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
            comparisons = speech_task.compare_transcripts(checkpoint, model, recordings)
        for path, comparison in zip(args.recordings, comparisons, strict=True):
            print(f"whisper-{size}, {path.name}: {speech_task.summarize([comparison])}")
            print(f"  FP32: {comparison.fp32_text}\n  enc8: {comparison.enc8_text}")
        print(f"whisper-{size}, in all: {speech_task.summarize(comparisons)}")


def tokens(args: argparse.Namespace) -> None:
    """Ids from `enc8 tokenize` against Hugging Face's, on both text sets. Fails if any differ."""
    texts = [text for pair in corpora.read_stsb(args.stsb) for text in (pair.first, pair.second)]
    texts += [review.sentence for review in corpora.read_sst2(args.sst2)]
    failures = []
    for name in (checkpoints.MINILM, checkpoints.DISTILBERT_SST2):
        checkpoint = checkpoints.download(name)
        with converted(args.enc8, checkpoint, "--bits", args.bits) as model:
            different = tokenized_differently(checkpoint, model, texts)
        print(f"{name}: equal ids on {len(texts) - len(different)} of {len(texts)} sentences")
        failures += [f"{name} differs on {text!r}" for text in different]
    if failures:
        sys.exit("\n".join(failures))


def parse_arguments() -> argparse.Namespace:
    data_help = {
        "stsb": corpora.STSB_HELP,
        "sst2": corpora.SST2_HELP,
        "texts": "English texts of any length, one a line",
        "squad": corpora.SQUAD_HELP,
        "coco": corpora.COCO_HELP,
        "recordings": "English speech, as mono 16-bit WAV files of up to 30 s",
    }
    tasks = {
        survey: ["stsb"],
        stsb: ["stsb"],
        sst2: ["sst2"],
        entities: ["texts"],
        answers: ["squad"],
        coco: ["coco"],
        coco_encoder: ["coco"],
        speech: ["recordings"],
        tokens: ["stsb", "sst2"],
    }
    parser = argparse.ArgumentParser(description=__doc__, epilog="`TASK --help` describes the task's data.")
    commands = parser.add_subparsers(metavar="TASK", required=True)
    for task, data_sets in tasks.items():
        command = commands.add_parser(
            task.__name__.replace("_", "-"), help=task.__doc__, description=task.__doc__
        )
        command.set_defaults(task=task)
        for name in data_sets:
            count = "+" if name == "recordings" else None
            command.add_argument(name, type=Path, nargs=count, metavar=name.upper(), help=data_help[name])
        command.add_argument("--enc8", default="enc8", help="the enc8 program (default: the one on PATH)")
        command.add_argument(
            "--bits", type=int, choices=(8, 7), default=8, help="for `enc8 convert` (default: 8)"
        )
        if "coco" in data_sets:
            command.add_argument("--cache", type=Path, metavar="JSON", help="keeps FP32's boxes between runs")
        if task is entities:
            command.add_argument("--aggregation", choices=("first", "simple"), default="first")
        if task is stsb:
            command.add_argument(
                "--checkpoint",
                nargs="+",
                default=[checkpoints.MINILM],
                metavar="NAME",
                help="embedders on the hub (default: MiniLM)",
            )
            command.add_argument(
                "--cache", type=Path, metavar="FOLDER", help="keeps FP32's embeddings between runs"
            )
        if task is coco:
            size_help = "sizes for `enc8 detect`; FP32 always runs at the default, 800"
            command.add_argument("--size", type=int, nargs="+", default=[800], metavar="N", help=size_help)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    with torch.no_grad():
        args.task(args)


if __name__ == "__main__":
    main()
