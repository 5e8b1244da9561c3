"""Writes tests/data/stems: tiny models of images, speech and a user's own, with their libraries' results.

Each folder has a checkpoint and cases.safetensors, as in make_encoders.py. With a photo.png, the first sample
is that photo as the library prepares it. Needs timm and openai-whisper too.
"""

import dataclasses
import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor, nn
from whisper.model import ModelDimensions, Whisper

OUT = Path(__file__).resolve().parent.parent / "data" / "stems"
WIDTH, HEADS, LABELS = 32, 2, 6


def randomized(model: nn.Module) -> nn.Module:
    """Initial weights would hide mistakes. These are exact in float16, which halves the files."""
    for name, value in model.named_parameters():
        noise = torch.randn_like(value)
        if value.ndim == 1:
            value.copy_(noise / 4 + (not name.endswith("bias")))
        elif (value.ndim == 3 and "conv" not in name) or "table" in name:
            value.copy_(noise)
        else:
            value.copy_(noise / math.sqrt(math.prod(value.shape[1:])))
    return model.half().float().eval()


def halved(model: nn.Module) -> dict[str, Tensor]:
    return {
        name: value if name.endswith(".pe") else value.half() for name, value in model.state_dict().items()
    }


def start(name: str) -> Path:
    (OUT / name).mkdir(parents=True)
    return OUT / name


def save_case(folder: Path, **tensors: Tensor) -> None:
    case = {f"plain/{key}": value.float().contiguous().clone() for key, value in tensors.items()}
    save_file(case, folder / "cases.safetensors")


def with_photo(folder: Path, prepare: Callable[[Image.Image], Tensor]) -> Tensor:
    """Resized to 16 pixels high, it is 23 wide, so that a crop of 12 cannot be centred."""
    photo = Image.fromarray(torch.randint(256, (18, 26, 3), dtype=torch.uint8).numpy())
    photo.save(folder / "photo.png")
    pixels = prepare(photo)
    return torch.stack([pixels, torch.randn_like(pixels)])


def make_transformers(name: str, kind: Any, processor: Any = None, **settings: Any) -> None:
    folder = start(name)
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1, "patch_size": 4}
    config = kind.config_class(**sizes | settings, num_labels=LABELS)
    model = randomized(kind(config))
    if processor:
        processor.save_pretrained(folder)
        src = with_photo(folder, lambda photo: processor(photo, return_tensors="pt").pixel_values[0])
    else:
        src = torch.randn(2, config.num_channels, config.image_size, config.image_size)
    states = model.base_model(src).last_hidden_state
    save_case(folder, src=src, expected=states, head=getattr(model(src), "logits", states[:, 0]))
    model.half().save_pretrained(folder)


def make_dinov2_and_deit() -> None:
    def bit(height: int, width: int) -> Any:
        return hf.BitImageProcessorPil(
            size={"shortest_edge": 16}, crop_size={"height": height, "width": width}
        )

    # One axis of the positions shrinks, and the other grows.
    make_transformers("dinov2", hf.Dinov2Model, bit(12, 20), image_size=16, mlp_ratio=1, num_hidden_layers=2)
    swiglu = {"use_swiglu_ffn": True, "qkv_bias": False, "use_mask_token": False, "num_channels": 1}
    make_transformers("dinov2-swiglu", hf.Dinov2ForImageClassification, image_size=9, mlp_ratio=2, **swiglu)
    with_registers = hf.Dinov2WithRegistersForImageClassification
    make_transformers("dinov2-registers", with_registers, bit(8, 24), image_size=20, mlp_ratio=1)
    settings = {"num_register_tokens": 0, "hidden_act": "gelu_new", "layer_norm_eps": 0.1, "mlp_ratio": 1}
    make_transformers("dinov2-no-registers", with_registers, bit(12, 12), image_size=28, **settings)

    deit = hf.DeiTImageProcessorPil(size={"height": 16, "width": 16}, crop_size={"height": 8, "width": 12})
    make_transformers("deit", hf.DeiTForImageClassification, deit, image_size=[8, 12], intermediate_size=24)
    distilled = hf.DeiTForImageClassificationWithTeacher
    make_transformers("deit-distilled", distilled, image_size=8, intermediate_size=24, qkv_bias=False)


def make_timm(
    name: str, architecture: str, preparation: dict[str, Any] | None = None, **settings: Any
) -> None:
    """With a preparation, a folder as on the hub. Without, a bare state dict."""
    folder = start(name)
    sizes = {"embed_dim": WIDTH, "num_heads": HEADS, "depth": 1, "mlp_ratio": 1, "patch_size": 4}
    arguments = sizes | {"img_size": (12, 12), "num_classes": LABELS} | settings
    overlay = {"input_size": (3, *arguments["img_size"]), **(preparation or {})}
    model = randomized(timm.create_model(architecture, pretrained_cfg_overlay=overlay, **arguments))
    src = torch.randn(2, *overlay["input_size"])
    if preparation is None:
        torch.save(halved(model), folder / "checkpoint.pt")
    else:
        names = {"label_names": list("abcdef")[: model.num_classes]}
        timm.models._hub.save_config_for_hf(model, folder / "config.json", names, arguments)
        save_file(halved(model), folder / "model.safetensors")
        src = with_photo(folder, timm.data.create_transform(**timm.data.resolve_model_data_config(model)))
    save_case(folder, src=src, expected=model.forward_features(src), head=model(src))


def make_timms() -> None:
    make_timm("timm", "vit_tiny_patch16_224", {"crop_pct": 0.75})
    squash = {"crop_mode": "squash", "interpolation": "bilinear", "mean": (0.4, 0.5, 0.6), "crop_pct": 0.8}
    make_timm("timm-registers", "vit_little_patch16_reg4_gap_256", squash, img_size=(8, 12), num_classes=0)
    pooling = {"global_pool": "max", "pool_include_prefix": True, "fc_norm": False, "act_layer": "gelu_tanh"}
    make_timm("timm-clip", "vit_base_patch16_clip_224", {}, proj_bias=False, qkv_bias=False, **pooling)
    make_timm("timm-swiglu", "vit_giant_patch14_reg4_dinov2", {}, mlp_ratio=2, final_norm=False)
    make_timm("timm-bare-distilled", "deit_tiny_distilled_patch16_224")
    make_timm("timm-bare-deit3", "deit3_small_patch16_224", depth=2)
    make_timm("timm-bare-average", "vit_tiny_patch16_224", global_pool="avg", reg_tokens=2)


def make_whisper() -> None:
    folder = start("whisper")
    audio = {
        "n_mels": 10,
        "n_audio_ctx": 9,
        "n_audio_state": WIDTH,
        "n_audio_head": HEADS,
        "n_audio_layer": 1,
    }
    text = {"n_vocab": 2, "n_text_ctx": 2, "n_text_state": 2, "n_text_head": 1, "n_text_layer": 1}
    model = randomized(Whisper(ModelDimensions(**audio, **text)))
    torch.save(
        {"dims": dataclasses.asdict(model.dims), "model_state_dict": halved(model)}, folder / "checkpoint.pt"
    )
    src = torch.randn(2, 10, 18)
    save_case(folder, src=src, expected=model.encoder(src))


def sinusoid(count: int) -> Tensor:
    angles = torch.arange(count)[:, None] / 10000 ** (torch.arange(0, WIDTH, 2) / WIDTH)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def own_model(stack: str = "encoder", batch_first: bool = True, **parts: Any) -> nn.Module:
    model = nn.Module()
    layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 24, batch_first=batch_first)
    for name, part in {
        stack: nn.TransformerEncoder(layer, 1, enable_nested_tensor=False),
        "head": nn.Linear(WIDTH, LABELS),
        **parts,
    }.items():
        setattr(model, name, part)
    return randomized(model)


def save_own(name: str, model: nn.Module, states: Tensor, pooled: Tensor, **inputs: Tensor) -> None:
    folder = start(name)
    torch.save({"epoch": 3, "model": halved(model)}, folder / "checkpoint.pt")
    save_case(folder, expected=states, head=model.head(pooled), **inputs)


def make_own_features() -> None:
    src, batch_first = torch.randn(2, 9, 5), torch.ones(1)
    padding = torch.tensor([[False] * 10, [False] * 6 + [True] * 4])

    model = own_model(project=nn.Linear(5, WIDTH))
    states = model.encoder(model.project(src) + sinusoid(9), src_key_padding_mask=padding[:, :9])
    kept = ~padding[:, :9, None]
    inputs = {"src": src, "batch_first": batch_first, "key_padding_flags": padding[:, :9]}
    save_own("own-linear", model, states, (states * kept).sum(1) / kept.sum(1), **inputs)

    token, table = nn.Parameter(torch.empty(1, 1, WIDTH)), nn.Parameter(torch.empty(1, 12, WIDTH))
    model = own_model(project=nn.Linear(5, WIDTH, bias=False), cls_token=token, pos=table)
    x = torch.cat([token.expand(2, 1, WIDTH), model.project(src)], dim=1) + table[:, :10]
    states = model.encoder(x, src_key_padding_mask=padding)
    save_own("own-class-token", model, states, states[:, 0], **inputs | {"key_padding_flags": padding})

    model = own_model(
        batch_first=False, project=nn.Linear(5, WIDTH), cls_token=token, table=nn.Embedding(9, WIDTH)
    )
    src = src.transpose(0, 1)
    x = 0.5 * model.project(src) + model.table.weight[:, None]
    states = model.encoder(torch.cat([token.expand(1, 2, WIDTH), x]))
    save_own("own-sequence-first", model, states, states.amax(0), src=src)


def make_own_tokens() -> None:
    ids = torch.randint(1, 11, (2, 7))
    positions = nn.Module()
    positions.register_buffer("pe", sinusoid(40)[:, None])
    model = own_model("transformer_encoder", False, embedding=nn.Embedding(11, WIDTH), pos_encoder=positions)
    positions.pe = sinusoid(40)[:, None]  # not rounded to float16
    x = model.embedding(ids.T) * math.sqrt(WIDTH) + positions.pe[:7]
    states = model.transformer_encoder(x).transpose(0, 1)
    save_own("own-tutorial", model, states, states[:, -1], ids=ids)

    model = own_model(table=nn.Embedding(11, WIDTH, padding_idx=0), pos_table=nn.Embedding(8, WIDTH))
    model.table.weight[0] = 0
    ids[1, 4:] = 0
    states = model.encoder(model.table(ids) + model.pos_table.weight[:7], src_key_padding_mask=ids == 0)
    save_own("own-embedding", model, states, states[:, 0], ids=ids, key_padding_flags=ids == 0)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)
    shutil.rmtree(OUT, ignore_errors=True)
    for make in (make_dinov2_and_deit, make_timms, make_whisper, make_own_features, make_own_tokens):
        make()
