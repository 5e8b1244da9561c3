"""Sentence similarity, sentiment and tokenization, by transformers in FP32 and by enc8."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as hf
from scipy.stats import spearmanr

from corpora import Review, SentencePair
from program import Array, Model

BATCH = 32


def stsb_spearman(checkpoint: Path, model: Model, pairs: Sequence[SentencePair]) -> tuple[float, float]:
    """Spearman x 100 between the embeddings' cosines and people's scores: FP32's, then enc8's."""
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    encoder = hf.AutoModel.from_pretrained(checkpoint)

    def embed_in_fp32(texts: Sequence[str]) -> Array:
        means = []
        for batch in _batches(tokenizer, texts):
            kept = batch.attention_mask.unsqueeze(-1)
            means.append((encoder(**batch).last_hidden_state * kept).sum(1) / kept.sum(1))
        return np.asarray(torch.cat(means))

    def spearman(embed: Callable[[Sequence[str]], Array]) -> float:
        first, second = embed([pair.first for pair in pairs]), embed([pair.second for pair in pairs])
        cosines = (first * second).sum(1) / (np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1))
        return 100 * float(spearmanr(cosines, [pair.similarity for pair in pairs]).statistic)

    return spearman(embed_in_fp32), spearman(model.embed)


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
