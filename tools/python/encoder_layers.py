"""A checkpoint's encoder layers as one plain PyTorch module, which every peer can export."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from layer_positions import LayerPositions, layer_positions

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
MPNET_NAMES = BERT_NAMES | {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "out": "attention.attn.o",
    "norm1": "attention.LayerNorm",
}
DINOV2_NAMES = VIT_NAMES | {"up": "mlp.fc1", "down": "mlp.fc2", "norm1": "norm1", "norm2": "norm2"}
MODERNBERT_NAMES = {
    "qkv": "attn.Wqkv",
    "out": "attn.Wo",
    "up": "mlp.Wi",
    "down": "mlp.Wo",
    "norm1": "attn_norm",
    "norm2": "mlp_norm",
}


@dataclass(frozen=True)
class Family:
    names: Mapping[str, str]  # of a layer's modules, by role
    activation: str = "gelu"
    final_norm: str | None = None  # only the pre-norm stacks have one
    eps: float = 1e-5  # where the config has none
    gated: bool = False


FAMILIES = {
    "detr": Family(BART_NAMES, activation="relu"),
    "bert": Family(BERT_NAMES),
    "dinov2": Family(DINOV2_NAMES, final_norm="layernorm"),
    "distilbert": Family(DISTILBERT_NAMES, eps=1e-12),
    "modernbert": Family(MODERNBERT_NAMES, final_norm="final_norm", gated=True),
    "mpnet": Family(MPNET_NAMES),
    "roberta": Family(BERT_NAMES),
    "vit": Family(VIT_NAMES, final_norm="layernorm"),
    "whisper": Family(BART_NAMES, final_norm="encoder.layer_norm"),
}


class EncoderLayers(nn.Module):
    def __init__(self, checkpoint: Path, tokens: int | None = None) -> None:
        """`tokens` makes rotary angles, windows and a relative bias constants, which cost the least."""
        super().__init__()
        config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
        family = FAMILIES[config["model_type"]]
        tensors = {
            re.sub(r"^(model|vit)\.", "", name)
            .replace(".gamma", ".weight")
            .replace(".beta", ".bias"): tensor.float()
            for name, tensor in load_file(checkpoint / "model.safetensors").items()
        }

        def load(name: str) -> nn.Module:
            if name == "layers.0.attn_norm":
                return nn.Identity()  # ModernBERT has none there
            weight, bias = tensors[f"{name}.weight"], tensors.get(f"{name}.bias")
            if weight.ndim == 1:
                module = nn.LayerNorm(len(weight), config.get("layer_norm_eps", family.eps))
            else:
                module = nn.Linear(weight.shape[1], weight.shape[0], bias is not None)
            module.weight.data = weight
            if bias is not None:
                module.bias.data = bias
            return module

        suffix = f".0.{family.names['up']}.weight"
        [stack] = (
            name.removesuffix(suffix) for name in tensors if "decoder." not in name and name.endswith(suffix)
        )
        self.layers = nn.ModuleList(
            nn.ModuleDict({role: load(f"{stack}.{index}.{name}") for role, name in family.names.items()})
            for index in range(
                config.get("encoder_layers") or config.get("n_layers") or config["num_hidden_layers"]
            )
        )
        for index, layer in enumerate(self.layers):
            for linear, name in [(layer.out, "layer_scale1"), (layer.down, "layer_scale2")]:
                if (scale := tensors.get(f"{stack}.{index}.{name}.lambda1")) is not None:
                    linear.weight.data, linear.bias.data = scale[:, None] * linear.weight, scale * linear.bias
        self.positions = layer_positions(config, tensors, len(self.layers), tokens)
        self.gated = family.gated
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
        for layer, positions in zip(self.layers, self.positions, strict=True):
            if self.final_norm:
                x = x + self.self_attention(layer, layer.norm1(x), pos, mask, positions)
                x = x + self.feed_forward(layer, layer.norm2(x))
            else:
                x = layer.norm1(x + self.self_attention(layer, x, pos, mask, positions))
                x = layer.norm2(x + self.feed_forward(layer, x))
        return self.final_norm(x) if self.final_norm else x

    def feed_forward(self, layer: nn.ModuleDict, x: torch.Tensor) -> torch.Tensor:
        if not self.gated:
            return layer.down(self.activation(layer.up(x)))
        gate, value = layer.up(x).chunk(2, dim=-1)
        return layer.down(self.activation(gate) * value)

    def self_attention(
        self,
        layer: nn.ModuleDict,
        x: torch.Tensor,
        pos: torch.Tensor | None,
        mask: torch.Tensor | None,
        positions: LayerPositions,
    ) -> torch.Tensor:
        if "qkv" in layer:
            query, key, value = layer.qkv(x).chunk(3, dim=-1)
        else:
            placed = x if pos is None else x + pos
            query, key, value = layer.query(placed), layer.key(placed), layer.value(x)
        if positions.angles:
            query, key = self.rotate(query, *positions.angles), self.rotate(key, *positions.angles)
        return layer.out(self.attend(query, key, value, mask, positions.bias))

    def rotate(self, x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
        """In the form of transformers, which OpenVINO recognizes and fuses."""
        heads = x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
        half = heads.shape[-1] // 2
        turned = torch.cat((-heads[..., half:], heads[..., :half]), dim=-1)
        return (heads * cos.repeat(1, 1, 1, 2) + turned * sin.repeat(1, 1, 1, 2)).transpose(1, 2).flatten(2)

    def attend(
        self,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        mask: torch.Tensor | None,
        bias: torch.Tensor | None,
    ) -> torch.Tensor:
        by_head = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (query, key, value))
        if mask is not None:
            hiding = (mask[:, None, None, :].to(query.dtype) - 1) * 1e4
            bias = hiding if bias is None else bias + hiding
        return functional.scaled_dot_product_attention(*by_head, bias).transpose(1, 2).flatten(2)


class OnnxRuntimeLayers(EncoderLayers):
    """With ONNX Runtime's fused attention and rotary positions. It can only be exported, not run."""

    def rotate(self, x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
        first_position = torch.zeros(1, dtype=torch.int64)
        return _fused_operator("RotaryEmbedding", (x, first_position, cos, sin), {})

    def attend(
        self,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        mask: torch.Tensor | None,
        bias: torch.Tensor | None,
    ) -> torch.Tensor:
        inputs = [query, key, value, None, mask, bias]
        while inputs[-1] is None:
            inputs.pop()
        return _fused_operator("MultiHeadAttention", inputs, {"num_heads": self.heads})


def _fused_operator(name: str, inputs: Sequence[Any], attributes: dict[str, int]) -> torch.Tensor:
    """Its result is like its first input."""
    like = inputs[0]
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, attributes, dtype=like.dtype, shape=like.shape, version=1
    )
