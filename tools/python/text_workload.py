"""Whole tasks, from texts to embeddings or labels."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers as hf

import checkpoints
import corpora
from exports import Export
from measure import Workload
from program import Array, Bench, Model
from results import Accuracy
from text_peers import Classifier, Embedder, TextPeers

# Of a workload, so that a pass over it takes an int8 engine about a second on one core.
EMBEDDED_TOKENS, CLASSIFIED_TOKENS = 10_000, 3_000
PASSAGE_TOKENS = (128, 200)  # the least length of each is drawn from this range; MiniLM's limit is 256
CALIBRATION_TOKENS = 2_000


@dataclass(frozen=True)
class TextWorkload(Workload):
    """enc8's time is a whole process, less one that is given no texts. So it includes reading the texts,
    writing the answers and the first touch of its memory, but not loading the model. A peer's time is from
    a list of strings to an array, when it is loaded and has seen the same batches before."""

    command: ClassVar[str]
    network: ClassVar[type[Embedder | Classifier]]

    texts: Sequence[str]
    expected: Array
    calibration: Sequence[str]

    def peers(self) -> Mapping[str, Export]:
        return TextPeers(self.checkpoint, self.network, self.texts, self.calibration).exports()

    def bench(self, model: Model, threads: int, runs: int) -> Bench:
        whole = min(model.process_ms(self.command, self.texts, threads) for _ in range(runs))
        empty = min(model.process_ms(self.command, [], threads) for _ in range(runs))
        isa = model.bench(model.array_flags({"input": np.ones((1, 1), np.int32)}), 1, 1).isa
        return Bench(whole, prepare_ms=empty, isa=isa, startup_ms=empty)


class Embedding(TextWorkload):
    command = "embed"
    network = Embedder

    def answer(self, model: Model, threads: int) -> Array:
        return model.embed(self.texts)

    def accuracy(self, answer: Array) -> Accuracy:
        lengths = np.linalg.norm(answer, axis=1) * np.linalg.norm(self.expected, axis=1)
        cosines = (answer * self.expected).sum(1) / lengths
        return Accuracy(mean_cosine=float(cosines.mean()), least_cosine=float(cosines.min()))


class Classification(TextWorkload):
    command = "classify"
    network = Classifier

    def answer(self, model: Model, threads: int) -> Array:
        numbers = hf.AutoConfig.from_pretrained(self.checkpoint).label2id
        return np.array([numbers[label] for label in model.classify(self.texts)])

    def peer_answer(self, output: Array) -> Any:
        return output.argmax(1)

    def accuracy(self, answer: Array) -> Accuracy:
        return Accuracy(same_labels=int((answer == self.expected).sum()), texts=len(self.texts))


def embedding(passage_share: float, stsb: Path) -> Embedding:
    checkpoint = checkpoints.download(checkpoints.MINILM)
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    texts, calibration = _texts_and_calibration(tokenizer, stsb, EMBEDDED_TOKENS, passage_share)
    encoder = hf.AutoModel.from_pretrained(checkpoint)
    means = [encoder(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in texts]
    return Embedding(checkpoint, texts, torch.cat(means).numpy(), calibration)


def classification(passage_share: float, stsb: Path) -> Classification:
    checkpoint = checkpoints.download(checkpoints.DISTILBERT_SST2)
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    texts, calibration = _texts_and_calibration(tokenizer, stsb, CLASSIFIED_TOKENS, passage_share)
    classifier = hf.AutoModelForSequenceClassification.from_pretrained(checkpoint)
    logits = [classifier(tokenizer(text, return_tensors="pt").input_ids).logits for text in texts]
    return Classification(checkpoint, texts, torch.cat(logits).argmax(1).numpy(), calibration)


def _texts_and_calibration(
    tokenizer: Any, stsb: Path, tokens: int, passage_share: float
) -> tuple[list[str], list[str]]:
    """`passage_share` of the tokens are in passages, and the rest in single sentences. The calibration set
    is the same at every share, so that a model's workloads can share their exports."""
    chance = random.Random(0)
    sentences = sorted(
        {sentence for pair in corpora.read_stsb(stsb) for sentence in (pair.first, pair.second)}
    )
    chance.shuffle(sentences)

    def length(text: str) -> int:
        return len(tokenizer(text).input_ids)

    def sentence() -> str:
        if not sentences:
            raise ValueError(f"{stsb} is too short for {tokens} tokens")
        return sentences.pop()

    def passage() -> str:
        text, least = sentence(), chance.randint(*PASSAGE_TOKENS)
        while length(text) < least:
            text += f" {sentence()}"
        return text

    def draw(total: int, share: float) -> Iterator[str]:
        for make, left in ((passage, total * share), (sentence, total * (1 - share))):
            while left > 0:
                text = make()
                left -= length(text)
                yield text

    calibration = list(draw(CALIBRATION_TOKENS, 0.5))
    texts = list(draw(tokens, passage_share))
    chance.shuffle(texts)
    return texts, calibration
