"""Readers for the public data sets. The data itself is the user's to fetch."""

import csv
import json
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STSB_HELP = (
    "the STS Benchmark's dev set (Cer et al. 2017), as CSV with no header: sentence, sentence, similarity"
)
SST2_HELP = (
    "the Stanford Sentiment Treebank's dev set (Socher et al. 2013), as TSV with a header and two columns: "
    "'label' (0 negative, 1 positive) and the sentence"
)
SQUAD_HELP = "questions and their contexts in the JSON format of SQuAD (Rajpurkar et al. 2016)"
COCO_HELP = "a folder of COCO images (Lin et al. 2014), with their boxes in COCO's format as instances.json"
SPEECH_HELP = "speech, as a mono 16-bit WAV file at 16 kHz"


class SentencePair(NamedTuple):
    first: str
    second: str
    similarity: float


class Review(NamedTuple):
    sentence: str
    label: int


class Question(NamedTuple):
    question: str
    context: str


class Recording(NamedTuple):
    samples: NDArray[np.floating]
    rate: int


def read_stsb(path: Path) -> list[SentencePair]:
    with path.open(encoding="utf-8", newline="") as file:
        return [SentencePair(first, second, float(score)) for first, second, score in csv.reader(file)]


def read_sst2(path: Path) -> list[Review]:
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    label_column = header.index("label")
    return [Review(row[1 - label_column], int(row[label_column])) for row in rows]


def read_squad(path: Path) -> list[Question]:
    """Each text is made one line."""
    return [
        Question(" ".join(entry["question"].split()), " ".join(paragraph["context"].split()))
        for article in json.loads(path.read_text(encoding="utf-8"))["data"]
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
    ]


def read_speech(path: Path) -> Recording:
    with wave.open(str(path)) as file:
        if (file.getnchannels(), file.getsampwidth()) != (1, 2):
            raise ValueError(f"{path}: expected {SPEECH_HELP}")
        return Recording(
            np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15, file.getframerate()
        )
