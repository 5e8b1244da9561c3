"""A checkpoint's encoder layers as one plain PyTorch module, which every peer can export."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

BART_NAMES = {
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "out": "self_attn.out_proj",
    "up": "fc1",
    "down": "fc2",
    "norm1": "self_attn_layer_norm",
    "norm2": "final_layer_norm",
}
BERT_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "out": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm1": "attention.output.LayerNorm",
    "norm2": "output.LayerNorm",
}
VIT_NAMES = BERT_NAMES | {
    "query": "attention.attention.query",
    "key": "attention.attention.key",
    "value": "attention.attention.value",
    "norm1": "layernorm_before",
    "norm2": "layernorm_after",
}
DISTILBERT_NAMES = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "out": "attention.out_lin",
    "up": "ffn.lin1",
    "down": "ffn.lin2",
    "norm1": "sa_layer_norm",
    "norm2": "output_layer_norm",
}


@dataclass(frozen=True)
class Family:
    names: Mapping[str, str]  # of a layer's modules, by role
    activation: str = "gelu"
    final_norm: str | None = None  # only the pre-norm stacks have one
    eps: float = 1e-5  # where the config has none


FAMILIES = {
    "detr": Family(BART_NAMES, activation="relu"),
    "bert": Family(BERT_NAMES),
    "distilbert": Family(DISTILBERT_NAMES, eps=1e-12),
    "roberta": Family(BERT_NAMES),
    "vit": Family(VIT_NAMES, final_norm="vit.layernorm"),
    "whisper": Family(BART_NAMES, final_norm="model.encoder.layer_norm"),
}


class EncoderLayers(nn.Module):
    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
        family = FAMILIES[config["model_type"]]
        tensors = {
            name.replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
            for name, tensor in load_file(checkpoint / "model.safetensors").items()
        }

        def load(name: str) -> nn.Module:
            weight = tensors[f"{name}.weight"]
            if weight.ndim == 1:
                module = nn.LayerNorm(len(weight), config.get("layer_norm_eps", family.eps))
            else:
                module = nn.Linear(weight.shape[1], weight.shape[0])
            module.weight.data = weight
            module.bias.data = tensors.get(f"{name}.bias", torch.zeros(len(weight)))
            return module

        suffix = f".0.{family.names['query']}.weight"
        [stack] = (
            name.removesuffix(suffix) for name in tensors if "decoder." not in name and name.endswith(suffix)
        )
        self.layers = nn.ModuleList(
            nn.ModuleDict({role: load(f"{stack}.{index}.{name}") for role, name in family.names.items()})
            for index in range(
                config.get("encoder_layers") or config.get("n_layers") or config["num_hidden_layers"]
            )
        )
        self.final_norm = load(family.final_norm) if family.final_norm else None
        self.heads = (
            config.get("encoder_attention_heads") or config.get("n_heads") or config["num_attention_heads"]
        )
        self.activation = getattr(functional, family.activation)
        self.eval()

    def forward(
        self, x: torch.Tensor, pos: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        """`mask` is (batch, tokens) of int32, with 0 for padding."""
        for layer in self.layers:
            if self.final_norm:
                x = x + self.self_attention(layer, layer.norm1(x), pos, mask)
                x = x + self.feed_forward(layer, layer.norm2(x))
            else:
                x = layer.norm1(x + self.self_attention(layer, x, pos, mask))
                x = layer.norm2(x + self.feed_forward(layer, x))
        return self.final_norm(x) if self.final_norm else x

    def feed_forward(self, layer: nn.ModuleDict, x: torch.Tensor) -> torch.Tensor:
        return layer.down(self.activation(layer.up(x)))

    def self_attention(
        self, layer: nn.ModuleDict, x: torch.Tensor, pos: torch.Tensor | None, mask: torch.Tensor | None
    ) -> torch.Tensor:
        placed = x if pos is None else x + pos
        return layer.out(self.attend(layer.query(placed), layer.key(placed), layer.value(x), mask))

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None
    ) -> torch.Tensor:
        by_head = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (query, key, value))
        bias = None if mask is None else (mask[:, None, None, :].to(query.dtype) - 1) * 1e4
        return functional.scaled_dot_product_attention(*by_head, bias).transpose(1, 2).flatten(2)


class OnnxRuntimeLayers(EncoderLayers):
    """Exports attention as ONNX Runtime's fused operator. It can only be exported, not run."""

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None
    ) -> torch.Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value) if mask is None else (query, key, value, None, mask),
            {"num_heads": self.heads},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )
