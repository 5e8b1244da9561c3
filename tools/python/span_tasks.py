"""Entities and answers: how many of enc8's equal those of Hugging Face's pipelines in FP32."""

from collections.abc import Sequence
from pathlib import Path

import transformers as hf

from corpora import Question
from program import Model

OVERLAP = 128  # enc8's, which the pipeline calls its stride


def equal_entities(
    checkpoint: Path, model: Model, texts: Sequence[str], aggregation: str
) -> tuple[int, int, int]:
    """The entities with the same label and offsets in both, the pipeline's in all, and enc8's in all."""
    pipeline = hf.pipeline(
        "token-classification", str(checkpoint), aggregation_strategy=aggregation, stride=OVERLAP
    )
    theirs = {
        (index, entity["entity_group"], entity["start"], entity["end"])
        for index, text in enumerate(texts)
        for entity in pipeline(text)
    }
    ours = {
        (index, entity["label"], entity["start"], entity["end"])
        for index, entities in enumerate(model.tag(texts, aggregation))
        for entity in entities
    }
    return len(ours & theirs), len(theirs), len(ours)


def equal_answers(checkpoint: Path, model: Model, questions: Sequence[Question]) -> int:
    """The answers with the same offsets in both."""
    pipeline = hf.pipeline("question-answering", str(checkpoint))
    theirs = [pipeline(question=each.question, context=each.context) for each in questions]
    ours = model.answer([each.question for each in questions], [each.context for each in questions])
    return sum((a["start"], a["end"]) == (b["start"], b["end"]) for a, b in zip(ours, theirs, strict=True))
