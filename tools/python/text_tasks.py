"""Sentence similarity, sentiment and tokenization, by transformers in FP32 and by enc8."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as hf
from scipy.stats import spearmanr

from corpora import Review, SentencePair
from program import Array, Model

BATCH = 32


def sentence_embeddings(name: str, texts: Sequence[str]) -> Array:
    """In FP32, by sentence-transformers. Only this task needs that library."""
    from sentence_transformers import SentenceTransformer

    return np.asarray(SentenceTransformer(name, model_kwargs={"dtype": torch.float32}).encode(list(texts)))


def cosines(first: Array, second: Array) -> Array:
    return np.asarray(
        (first * second).sum(1) / (np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1))
    )


def stsb_spearman(embeddings: Array, pairs: Sequence[SentencePair]) -> float:
    """Spearman x 100 between people's scores and the cosines of each two rows."""
    similarities = cosines(embeddings[::2], embeddings[1::2])
    return 100 * float(spearmanr(similarities, [pair.similarity for pair in pairs]).statistic)


def sst2_accuracy(checkpoint: Path, model: Model, reviews: Sequence[Review]) -> tuple[float, float]:
    """The percentage of right labels: FP32's, then enc8's."""
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    classifier = hf.AutoModelForSequenceClassification.from_pretrained(checkpoint)
    sentences = [review.sentence for review in reviews]

    def accuracy(labels: Sequence[int]) -> float:
        right = sum(label == review.label for label, review in zip(labels, reviews, strict=True))
        return 100 * right / len(reviews)

    logits = torch.cat([classifier(**batch).logits for batch in _batches(tokenizer, sentences)])
    enc8_labels = [classifier.config.label2id[name] for name in model.classify(sentences)]
    return accuracy(logits.argmax(1).tolist()), accuracy(enc8_labels)


def tokenized_differently(checkpoint: Path, model: Model, texts: Sequence[str]) -> list[str]:
    """The texts whose ids from enc8 are not Hugging Face's."""
    expected = hf.AutoTokenizer.from_pretrained(checkpoint)(texts, truncation=True).input_ids
    actual = model.tokenize(texts)
    return [text for text, ours, theirs in zip(texts, actual, expected, strict=True) if ours != theirs]


def _batches(tokenizer: Any, texts: Sequence[str]) -> list[Any]:
    return [
        tokenizer(texts[start : start + BATCH], padding=True, truncation=True, return_tensors="pt")
        for start in range(0, len(texts), BATCH)
    ]
