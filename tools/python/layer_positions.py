"""What each layer's attention knows of positions, as constants for a fixed number of tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from transformers.models.mpnet.modeling_mpnet import MPNetEncoder


@dataclass(frozen=True)
class LayerPositions:
    angles: tuple[torch.Tensor, torch.Tensor] | None = None  # cosines and sines, (tokens, head size / 2)
    bias: torch.Tensor | None = (
        None  # (1, heads or 1, tokens, tokens); no peer takes a window in another form
    )


def layer_positions(
    config: Mapping[str, Any], tensors: Mapping[str, torch.Tensor], layers: int, tokens: int | None
) -> list[LayerPositions]:
    if config["model_type"] not in ("modernbert", "mpnet"):
        return [LayerPositions()] * layers
    if tokens is None:
        raise ValueError(f"{config['model_type']} needs a fixed number of tokens")
    positions = torch.arange(tokens)
    distances = positions - positions[:, None]
    if config["model_type"] == "mpnet":
        table = tensors["encoder.relative_attention_bias.weight"]
        bias = table[MPNetEncoder.relative_position_bucket(distances)].permute(2, 0, 1)[None].contiguous()
        return [LayerPositions(bias=bias)] * layers

    def angles(theta: float) -> tuple[torch.Tensor, torch.Tensor]:
        pairs = config["hidden_size"] // config["num_attention_heads"] // 2
        radians = positions[:, None] * theta ** (-torch.arange(pairs) / pairs)
        return radians.cos(), radians.sin()

    window = (distances.abs() > config["local_attention"] // 2)[None, None] * -1e4
    local = LayerPositions(angles(config["local_rope_theta"]), window)
    everywhere = LayerPositions(angles(config["global_rope_theta"]))
    return [local if index % config["global_attn_every_n_layers"] else everywhere for index in range(layers)]
