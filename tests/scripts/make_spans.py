"""Writes tests/data/spans: a tiny tagger and a tiny answerer, with what Hugging Face's pipelines find.

It needs transformers 4.57, the last to have a pipeline for question answering.
"""

import json
import random
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from make_encoders import randomized

OUT = Path(__file__).resolve().parent.parent / "data" / "spans"
POSITIONS = 24  # so windows overlap by 6 tokens for entities, and by 12 for answers
LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
# The label that the tagger learns for each token.
TOKENS = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "met", "in", "and", ",", "##s"], "O")
TOKENS |= {"ann": "B-PER", "zoë": "B-PER", "##a": "B-PER", "lee": "I-PER", "new": "B-LOC", "york": "I-LOC"}
PHRASES = ["met", "in", "and", ",", "猫", "Ann", "Anna", "Zoë Lee", "Ann Lee Lee", "New York", "York", "Lees"]


def make_text(phrases: int) -> str:
    return " ".join(random.choices(PHRASES, k=phrases))


def new_model(model_class: Any, **settings: Any) -> Any:
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 16, "num_hidden_layers": 1}
    config = hf.BertConfig(vocab_size=len(TOKENS), max_position_embeddings=POSITIONS, **sizes, **settings)
    with torch.no_grad():
        return randomized(model_class(config))


def save(name: str, model: Any) -> str:
    model.save_pretrained(OUT / name)
    (OUT / name / "vocab.txt").write_text("\n".join(TOKENS) + "\n", encoding="utf-8")
    settings = {"tokenizer_class": "BertTokenizer", "strip_accents": False, "model_max_length": POSITIONS}
    (OUT / name / "tokenizer_config.json").write_text(json.dumps(settings) + "\n")
    return str(OUT / name)


def write_cases(name: str, cases: list[dict[str, Any]]) -> None:
    lines = ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases)
    (OUT / name / "cases.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def make_tagger() -> None:
    """It is trained a little, so that no label is in doubt while scores still depend on the window."""
    model = new_model(hf.BertForTokenClassification, id2label=dict(enumerate(LABELS)))
    targets = torch.tensor([LABELS.index(label) for label in TOKENS.values()])
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(60):
        ids = torch.randint(len(TOKENS), (16, POSITIONS))
        optimizer.zero_grad()
        model(ids, labels=targets[ids]).loss.backward()
        optimizer.step()
    folder = save("tagger", model)

    cases = []
    for aggregation in ("first", "simple"):
        pipeline = hf.pipeline("token-classification", folder, aggregation_strategy=aggregation, stride=6)
        for text in [make_text(phrases) for phrases in (1, 6, 40, 70)]:
            found = [
                [e["entity_group"], round(float(e["score"]), 3), e["start"], e["end"]] for e in pipeline(text)
            ]
            cases.append({"aggregation": aggregation, "text": text, "entities": found})
    write_cases("tagger", cases)


def make_answerer() -> None:
    """Its weights are random, so a case is kept only if the best answer is well ahead of the next."""
    model = new_model(hf.BertForQuestionAnswering)
    model.qa_outputs.weight.data *= 2
    pipeline = hf.pipeline("question-answering", save("answerer", model))
    cases = []
    for phrases, max_tokens, allow_empty in [(3, 15, True), (8, 15, False), (8, 2, False), (30, 15, False)]:
        # Where an empty answer is allowed, cases of both kinds are wanted.
        for wants_empty in (False, allow_empty, False, allow_empty):
            for _ in range(2000):
                case: dict[str, Any] = {"question": make_text(1), "context": make_text(phrases)}
                ask = {**case, "max_answer_len": max_tokens, "handle_impossible_answer": allow_empty}
                best, ranked = pipeline(**ask), pipeline(**ask, top_k=2)
                clear = isinstance(ranked, list) and best["score"] > 1.3 * ranked[1]["score"]
                if clear and (best["answer"] == "") == wants_empty:
                    break
            else:
                raise RuntimeError("no clear case was found")
            answer = [round(min(best["score"], 1), 3), best["start"], best["end"]]
            cases.append(case | {"max_tokens": max_tokens, "allow_empty": allow_empty, "answer": answer})
    write_cases("answerer", cases)


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    shutil.rmtree(OUT, ignore_errors=True)
    make_tagger()
    make_answerer()
