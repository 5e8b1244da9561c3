"""Writes tests/data/heads: heads for the checkpoints of tests/data/encoders, with their libraries' outputs.

Each folder holds only what differs from its checkpoint.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from make_encoders import OUT as ENCODERS
from make_encoders import TEXTS, WIDTH, randomized
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import (
    Dense,
    Dropout,
    LayerNorm,
    Normalize,
    Pooling,
    Transformer,
)
from torch import nn

OUT = ENCODERS.parent / "heads"
ALL_MODES = ("weightedmean", "cls", "lasttoken", "max", "mean_sqrt_len_tokens", "mean")
# With no space at its end, the second prompt joins a text's first word.
PROMPTS: dict[str, Any] = {
    "prompts": {"query": "the cat ", "document": "bad"},
    "default_prompt_name": "query",
}


def save_modules(name: str, model: Any, outputs: dict[str, torch.Tensor]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder, create_model_card=False)
        of_transformer = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
        for file in of_transformer:
            Path(folder, file).unlink()
        shutil.copytree(folder, OUT / name)
    save_file(
        {key: value.contiguous() for key, value in outputs.items()}, OUT / name / "expected.safetensors"
    )


def transformer() -> Any:
    return Transformer(str(ENCODERS / "sentence"))


def save_embedder(name: str, *modules: Any, **settings: Any) -> None:
    model = SentenceTransformer(modules=[transformer(), *map(randomized, modules)], **PROMPTS, **settings)
    choices: dict[str, Any] = {"default": {}, "document": {"prompt_name": "document"}, "none": {"prompt": ""}}
    outputs = {key: model.encode(TEXTS, convert_to_tensor=True, **choice) for key, choice in choices.items()}
    save_modules(name, model, outputs)


def make_sentence_modules() -> None:
    save_embedder("all-modes", Pooling(WIDTH, ALL_MODES))
    save_embedder("without-prompt", Pooling(WIDTH, ALL_MODES, include_prompt=False))
    save_embedder("first-after-prompt", Pooling(WIDTH, "cls", include_prompt=False))
    save_embedder("last", Pooling(WIDTH, "lasttoken"), Normalize())
    save_embedder(
        "dense",
        Pooling(WIDTH, ("cls", "mean")),
        Dense(2 * WIDTH, 11),
        LayerNorm(11),
        Dropout(),
        Dense(11, 11, activation_function=nn.GELU(), use_residual=True),
        Dense(11, 70, bias=False, activation_function=nn.SiLU(), use_residual=True),
        Dense(70, 9, activation_function=nn.ReLU()),
        Dense(9, 9, activation_function=nn.Sigmoid()),
        Dense(9, 8, activation_function=nn.Identity()),
        Normalize(),
        truncate_dim=6,
    )
    scorer = Dense(WIDTH, 1, activation_function=nn.Identity(), module_output_name="scores")
    reranker = CrossEncoder(modules=[transformer(), Pooling(WIDTH, "mean"), randomized(scorer)], **PROMPTS)
    scores = reranker.predict([("good", text) for text in TEXTS], convert_to_tensor=True)
    save_modules("reranker", reranker, {"default": scores})


def make_task_heads() -> None:
    """tasks.json has each head's checkpoint and settings, and tasks.safetensors its weights and logits."""
    per_token = ("TokenClassification", "QuestionAnswering")
    heads: list[tuple[str, str, dict[str, Any]]] = [
        (fixture, task, {})
        for fixture in ("bert", "distilbert", "roberta", "mpnet", "modernbert")
        for task in per_token
    ]
    unusual = {"classifier_pooling": "mean", "classifier_activation": "silu", "classifier_bias": True}
    heads += [
        ("mpnet", "SequenceClassification", {}),
        ("modernbert", "SequenceClassification", {"classifier_pooling": "cls"}),
        ("modernbert-biased", "SequenceClassification", unusual),
    ]
    listed, tensors = {}, {}
    for fixture, task, changes in heads:
        settings = changes | {"id2label": {0: "no", 1: "yes"}}
        loader = getattr(hf, f"AutoModelFor{task}")
        model = loader.from_pretrained(ENCODERS / fixture, ignore_mismatched_sizes=True, **settings).eval()
        name = f"{fixture} {task}"
        for part, module in model.named_children():
            if module is not model.base_model:
                weights = randomized(module).state_dict()
                tensors |= {f"{name}/{part}.{key}": value.clone() for key, value in weights.items()}

        case = load_file(ENCODERS / fixture / "cases.safetensors")
        keys = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "token_types"}
        inputs = {key: case[f"plain/{ours}"].long() for key, ours in keys.items() if f"plain/{ours}" in case}
        output = model(**inputs)
        logits = (
            output.logits if "logits" in output else torch.stack([output.start_logits, output.end_logits], -1)
        )
        if task in per_token:
            logits = logits * inputs["attention_mask"][..., None]
        elif changes.get("classifier_pooling") != "mean":
            logits = logits[:1]  # the second sample starts with padding, which these classes would read
        tensors[f"{name}/logits"] = logits.contiguous()
        listed[name] = {"fixture": fixture, "settings": settings | {"architectures": [type(model).__name__]}}
    (OUT / "tasks.json").write_text(json.dumps(listed, indent=1) + "\n")
    save_file(tensors, OUT / "tasks.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    with torch.no_grad():
        make_sentence_modules()
        make_task_heads()
