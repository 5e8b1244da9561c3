"""Writes tests/data/detectors: tiny DETRs, with what PyTorch gives for two photos.

Each folder has a checkpoint in float16, the photos as it resizes them, and cases.safetensors, whose tensors
are named "<photo>/<result>".
"""

import argparse
import json
import math
import re
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import timm
import torch
import torch.nn.functional as F
import transformers as hf
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torch import nn
from torchvision.models import resnet
from torchvision.ops import FrozenBatchNorm2d

OUT = Path(__file__).resolve().parent.parent / "data" / "detectors"
WIDTH, HEADS, HIDDEN = 32, 4, 48
SIZES = {
    "d_model": WIDTH,
    "encoder_attention_heads": HEADS,
    "encoder_ffn_dim": HIDDEN,
    "encoder_layers": 2,
    "decoder_attention_heads": HEADS,
    "decoder_ffn_dim": HIDDEN,
    "decoder_layers": 2,
}


def draw_photo(width, height, seed):
    """Shapes on a smooth background, with some grain."""
    random = np.random.default_rng(seed)
    corners = Image.fromarray(random.integers(0, 256, (2, 2, 3), dtype=np.uint8))
    photo = corners.resize((width, height), Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(photo)
    for shape in [pen.ellipse, pen.rectangle] * 5:
        corner = random.uniform(-0.1, 0.9, 2) * (width, height)
        shape([*corner, *(corner + random.uniform(8, 45, 2))], tuple(random.integers(0, 256, 3).tolist()))
    grain = random.integers(-8, 9, (height, width, 3))
    return Image.fromarray((np.asarray(photo) + grain).clip(0, 255).astype(np.uint8))


# The first shrinks to the shortest side. The second grows until its longest side meets the cap.
PHOTOS = {"wide": draw_photo(131, 101, 1), "tall": draw_photo(45, 97, 2)}


def gain_of(name):
    """As after training, branches add little to the residual stream, so that they do not amplify noise."""
    if "class" in name:
        return 2.5
    if re.search(r"(o|out)_proj|fc2|linear2", name) and "decoder" not in name:
        return 0.5
    is_in_branch = re.search(r"layer\d\.\d\.bn|\.layer\.\d\.normalization", name)
    return 0.35 if is_in_branch else 1


def randomize(model, processor):
    """Draws weights that float16 holds exactly. Each batch norm gets statistics near those of its input."""
    for name, value in model.state_dict().items():
        if not value.is_floating_point():
            continue
        if value.ndim == 1:
            drawn = torch.randn_like(value) / 5 + name.endswith("weight")
        elif name.endswith(("embed.weight", "embeddings.weight")) and "class" not in name:
            drawn = torch.randn_like(value)
        else:
            drawn = torch.randn_like(value) / value[0].numel() ** 0.5
        value.copy_((drawn * gain_of(name)).half())

    def fit_norm(norm, inputs):
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        # The layer's own variance is mixed in, or a channel that barely responds would become mostly noise.
        norm.running_var.copy_((variance * torch.rand_like(mean) + variance.mean()).half())
        norm.running_mean.copy_((mean * torch.empty_like(mean).uniform_(0, 0.6)).half())

    def centre_norm(norm, inputs, output):
        # Otherwise what all tokens share grows with each layer, and drowns the photo and the queries.
        norm.bias.copy_((norm.bias - 0.6 * output.mean((0, 1))).half())
        return norm.forward(*inputs)

    norms = [module for module in model.modules() if hasattr(module, "running_var")]
    hooks = [norm.register_forward_pre_hook(fit_norm) for norm in norms]
    norms = [module for module in model.modules() if isinstance(module, nn.LayerNorm)]
    hooks += [norm.register_forward_hook(centre_norm) for norm in norms]
    model.eval()(**processor([draw_photo(120, 100, seed) for seed in range(10, 18)], return_tensors="pt"))
    for hook in hooks:
        hook.remove()


def start(name, model, preparation):
    folder = OUT / name
    folder.mkdir(parents=True)
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation, indent=2) + "\n")
    processor = hf.DetrImageProcessorPil.from_pretrained(folder)
    randomize(model, processor)
    return folder, processor


def half_weights(model):
    return {name: value.half().contiguous() for name, value in model.state_dict().items()}


def save_cases(folder, processor, model, projection):
    projected = []
    projection.register_forward_hook(lambda _, __, output: projected.append(output))
    tensors = {}
    for name, photo in PHOTOS.items():
        outputs = model(**processor(photo, return_tensors="pt"))
        resized = processor(photo, do_rescale=False, do_normalize=False, return_tensors="pt").pixel_values
        Image.fromarray(resized[0].permute(1, 2, 0).byte().numpy()).save(
            folder / f"{name}.png", optimize=True
        )
        found = processor.post_process_object_detection(outputs, 0, [(photo.height, photo.width)])[0]
        objects = torch.column_stack([found["labels"], found["scores"], found["boxes"]])
        results = {
            "projected": projected[-1][0].permute(1, 2, 0),
            "encoded": outputs.encoder_last_hidden_state[0],
            "logits": outputs.logits[0],
            "boxes": outputs.pred_boxes[0],
            "objects": objects[found["scores"].argsort(descending=True)],
        }
        tensors |= {f"{name}/{key}": value.contiguous() for key, value in results.items()}
    save_file(tensors, folder / "cases.safetensors")


def make_bottleneck():
    """The names of transformers 5 and its own ResNet, with odd widths and a decoder of its own sizes."""
    backbone = hf.ResNetConfig(
        embedding_size=11,
        hidden_sizes=[21, 30, 45, 70],
        depths=[1, 2, 1, 2],
        downsample_in_bottleneck=True,
        out_features=["stage4"],
    )
    sizes = SIZES | {"decoder_attention_heads": 2, "decoder_ffn_dim": 37, "decoder_layers": 3}
    labels = dict(enumerate(["cat", "dog", "traffic light", "crème brûlée", "kite"]))
    config = hf.DetrConfig(backbone_config=backbone, num_queries=11, id2label=labels, **sizes)
    model = hf.DetrForObjectDetection(config)
    processor = hf.DetrImageProcessorPil(size={"shortest_edge": 75, "longest_edge": 133})
    folder, processor = start("bottleneck", model, json.loads(processor.to_json_string()))
    config.architectures = [type(model).__name__]
    config.save_pretrained(folder)
    save_file(half_weights(model), folder / "model.safetensors")
    save_cases(folder, processor, model, model.model.input_projection)


def make_table():
    """Pre-norm, GELU and learned positions. The first stage strides, and the last is not used."""
    backbone = hf.ResNetConfig(
        embedding_size=8,
        hidden_sizes=[8, 13, 24, 6],
        depths=[2, 1, 2, 1],
        layer_type="basic",
        downsample_in_first_stage=True,
        out_features=["stage2", "stage3"],
    )
    config = hf.TableTransformerConfig(
        backbone_config=backbone,
        num_queries=7,
        id2label={0: "table", 1: "table rotated"},
        position_embedding_type="learned",
        activation_function="gelu",
        **SIZES,
    )
    model = hf.TableTransformerForObjectDetection(config)
    preparation = {"feature_extractor_type": "DetrFeatureExtractor", "size": 90, "max_size": 140}
    preparation |= {"image_mean": [0.6, 0.5, 0.3], "image_std": [0.2, 0.3, 0.4]}
    folder, processor = start("table", model, preparation)
    config.architectures = [type(model).__name__]
    config.save_pretrained(folder)
    save_file(half_weights(model), folder / "model.safetensors")
    save_cases(folder, processor, model, model.model.input_projection)


def make_timm_dc5():
    """As transformers 4 saves timm's ResNet-18, dilated. Version 5 no longer hands `channels` to timm."""
    channels = [8, 10, 12, 19]
    config = hf.DetrConfig(backbone="resnet18", dilation=True, num_queries=9, num_labels=3, **SIZES)
    with mock.patch("timm.create_model", partial(timm.create_model, channels=channels)):
        model = hf.DetrForObjectDetection(config)
    preparation = {"size": {"shortest_edge": 67, "longest_edge": 120}}
    folder, processor = start("timm-dc5", model, preparation)
    save_cases(folder, processor, model, model.model.input_projection)

    model.half().save_pretrained(folder)
    settings = json.loads((folder / "config.json").read_text()) | {
        "backbone": "resnet18",
        "backbone_config": None,
        "backbone_kwargs": {"channels": channels, "in_chans": 3, "out_indices": [1, 2, 3, 4]},
        "use_timm_backbone": True,
        "use_pretrained_backbone": False,
        "transformers_version": "4.44.2",
    }
    (folder / "config.json").write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n")


class SmallResNet(resnet.ResNet):
    """torchvision's stages and stem, at any widths."""

    def __init__(self, block, depths, planes, dilation):
        nn.Module.__init__(self)
        self._norm_layer, self.inplanes, self.dilation, self.groups, self.base_width = (
            FrozenBatchNorm2d, planes[0], 1, 1, 64,
        )  # fmt: skip
        self.conv1 = nn.Conv2d(3, planes[0], 7, stride=2, padding=3, bias=False)
        self.bn1 = FrozenBatchNorm2d(planes[0])
        self.relu = nn.ReLU()
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        for i, (size, depth) in enumerate(zip(planes, depths, strict=True)):
            stage = self._make_layer(block, size, depth, 2 if i else 1, dilate=dilation and i == 3)
            self.add_module(f"layer{i + 1}", stage)

    def forward(self, x):
        return nn.Sequential(*self.children())(x)


def holder(**children):
    return nn.ModuleDict(children)


class OriginalDetr(nn.Module):
    """DETR for one photo, under the names that its authors' checkpoints have."""

    def __init__(self, body, classes, queries, pre_norm, learned):
        super().__init__()
        self.pre_norm, self.learned = pre_norm, learned
        self.backbone = nn.ModuleList([holder(body=body)])
        if learned:
            tables = {name: nn.Embedding(50, WIDTH // 2) for name in ["row_embed", "col_embed"]}
            self.backbone.append(holder(**tables))
        self.input_proj = nn.Conv2d(body.inplanes, WIDTH, 1)
        self.query_embed = nn.Embedding(queries, WIDTH)
        encoder, decoder = (
            holder(layers=nn.ModuleList(layer(WIDTH, HEADS, HIDDEN, batch_first=True) for _ in range(2)))
            for layer in [nn.TransformerEncoderLayer, nn.TransformerDecoderLayer]
        )
        for stack in [encoder, decoder] if pre_norm else [decoder]:
            stack["norm"] = nn.LayerNorm(WIDTH)
        self.transformer = holder(encoder=encoder, decoder=decoder)
        self.class_embed = nn.Linear(WIDTH, classes + 1)
        self.bbox_embed = holder(layers=nn.ModuleList(nn.Linear(WIDTH, size) for size in [WIDTH, WIDTH, 4]))

    def positions(self, height, width):
        rows, columns = torch.cartesian_prod(torch.arange(height), torch.arange(width)).T
        if self.learned:
            return torch.cat([self.backbone[1].col_embed(columns), self.backbone[1].row_embed(rows)], 1)
        periods = 1e4 ** (torch.arange(0, WIDTH // 2, 2) / (WIDTH // 2))
        turns = torch.stack([(rows + 1) / (height + 1e-6), (columns + 1) / (width + 1e-6)], 1)
        angles = 2 * math.pi * turns[..., None] / periods
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    def run_stack(self, stack, x, pos, memory=None, memory_pos=None):
        def add(x, norm, branch):
            return x + branch(norm(x)) if self.pre_norm else norm(x + branch(x))

        def run_layer(layer, x):
            x = add(x, layer.norm1, lambda y: layer.self_attn(y + pos, y + pos, y)[0])
            if memory is not None:
                x = add(
                    x, layer.norm2, lambda y: layer.multihead_attn(y + pos, memory + memory_pos, memory)[0]
                )
            last_norm = layer.norm2 if memory is None else layer.norm3
            return add(x, last_norm, lambda y: layer.linear2(F.relu(layer.linear1(y))))

        for layer in stack.layers:
            x = run_layer(layer, x)
        return stack.norm(x) if "norm" in stack else x

    def forward(self, pixel_values, pixel_mask):
        assert pixel_mask.all()
        grid = self.input_proj(self.backbone[0].body(pixel_values))
        pos = self.positions(*grid.shape[2:])
        memory = self.run_stack(self.transformer.encoder, grid.flatten(2).mT, pos)
        queries = self.query_embed.weight.expand(len(grid), -1, -1)
        x = self.run_stack(self.transformer.decoder, torch.zeros_like(queries), queries, memory, pos)
        first, second, third = self.bbox_embed.layers
        boxes = third(F.relu(second(F.relu(first(x))))).sigmoid()
        return SimpleNamespace(logits=self.class_embed(x), pred_boxes=boxes, encoder_last_hidden_state=memory)


def make_original(name, model, side, **saved):
    folder, processor = start(name, model, {"size": side, "max_size": side * 5 // 3})
    torch.save(
        {"model": half_weights(model), **saved},
        folder / "checkpoint.pth",
        _use_new_zipfile_serialization=False,
    )
    save_cases(folder, processor, model, model.input_proj)


def make_originals():
    """One as it was published, with weights alone, and one as the training script saves it."""
    body = SmallResNet(resnet.BasicBlock, [2, 2, 2, 2], [8, 10, 12, 15], dilation=False)
    make_original("original", OriginalDetr(body, 91, 10, pre_norm=False, learned=False), 97)

    body = SmallResNet(resnet.Bottleneck, [3, 4, 6, 3], [4, 5, 6, 16], dilation=True)
    arguments = argparse.Namespace(
        backbone="resnet50",
        dilation=True,
        position_embedding="learned",
        enc_layers=2,
        dec_layers=2,
        dim_feedforward=HIDDEN,
        hidden_dim=WIDTH,
        nheads=HEADS,
        num_queries=5,
        pre_norm=True,
        masks=False,
        aux_loss=True,
        lr_backbone=1e-5,
        clip_max_norm=0.1,
    )
    model = OriginalDetr(body, 1, 5, pre_norm=True, learned=True)
    make_original("original-dc5", model, 64, args=arguments, epoch=3)


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    torch.set_grad_enabled(False)
    for make in [make_bottleneck, make_table, make_timm_dc5, make_originals]:
        torch.manual_seed(0)
        make()
    for name, photo in PHOTOS.items():
        photo.save(OUT / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
