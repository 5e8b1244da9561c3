"""Trains a small classifier of accelerometer windows. docs/own-model.md walks through it.

Writes, into the current folder, the checkpoint and some fresh windows with PyTorch's logits for them.
"""

import json
import math
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

LABELS = ["resting", "walking", "shaking", "falling"]
STEPS, AXES, WIDTH = 32, 3, 32
LAYER = {"nhead": 2, "dim_feedforward": 64, "activation": "relu", "norm_first": False, "batch_first": True}


def sinusoid(steps: int) -> torch.Tensor:
    angles = torch.arange(steps)[:, None] / 10000 ** (torch.arange(0, WIDTH, 2) / WIDTH)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(AXES, WIDTH)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, **LAYER), num_layers=2)
        self.head = nn.Linear(WIDTH, len(LABELS))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        x = self.project(windows) + sinusoid(windows.shape[1])
        return self.head(self.encoder(x).mean(dim=1))


def simulate(labels: torch.Tensor) -> torch.Tensor:
    """Stands in for recordings: acceleration in g, at 25 Hz, of a device that is held at any angle."""

    def uniform(low: float, high: float) -> torch.Tensor:
        return torch.empty(len(labels), 1, 1).uniform_(low, high)

    def direction() -> torch.Tensor:
        return F.normalize(torch.randn(len(labels), 1, AXES), dim=-1)

    time = torch.arange(STEPS)[:, None] / 25

    def wave(hertz: torch.Tensor) -> torch.Tensor:
        return torch.sin(2 * math.pi * (hertz * time + uniform(0, 1)))

    gravity = direction().expand(-1, STEPS, -1)
    walking = gravity * (1 + uniform(0.2, 0.5) * wave(uniform(1.5, 2.5)))
    shaking = gravity + direction() * uniform(0.5, 1.5) * wave(uniform(4, 8))
    falling = gravity * (time < uniform(0.4, 1.0))
    windows = torch.stack([gravity, walking, shaking, falling])[labels, torch.arange(len(labels))]
    return windows + 0.05 * torch.randn_like(windows)


def train(model: Classifier, steps: int = 1000) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=5e-3, total_steps=steps)
    for _ in range(steps):
        labels = torch.randint(len(LABELS), (32,))
        optimizer.zero_grad()
        F.cross_entropy(model(simulate(labels)), labels).backward()
        optimizer.step()
        schedule.step()


def c_array(name: str, values: torch.Tensor) -> str:
    numbers = [f"{value:.3f}f," for value in values.flatten().tolist()]
    lines = ["    " + " ".join(numbers[i : i + 12]) for i in range(0, len(numbers), 12)]
    return "\n".join([f"static const float {name} = {{", *lines, "};"])


def save_samples(model: Classifier, count: int = 8) -> None:
    windows = simulate(torch.arange(count) % len(LABELS)).round(decimals=3)
    logits = model(windows)
    np.save("windows.npy", windows.numpy())
    np.save("logits.npy", logits.numpy())
    parts = [
        "// Written by train.py: windows that it did not train on, and PyTorch's logits for them.",
        "#pragma once",
        f"enum {{ kWindows = {count}, kSteps = {STEPS}, kAxes = {AXES}, kLabels = {len(LABELS)} }};",
        "// clang-format off",
        c_array("kSampleWindows[kWindows * kSteps * kAxes]", windows),
        c_array("kSampleLogits[kWindows * kLabels]", logits),
    ]
    Path("samples.h").write_text("\n\n".join(parts) + "\n")


def main() -> None:
    torch.manual_seed(0)
    model = Classifier()
    train(model)
    torch.save(model.state_dict(), "sensor.pt")
    Path("config.json").write_text(json.dumps(LAYER | {"id2label": dict(enumerate(LABELS))}, indent=2) + "\n")

    model.eval().requires_grad_(False)
    labels = torch.arange(1000) % len(LABELS)
    print(f"{(model(simulate(labels)).argmax(dim=1) == labels).float().mean():.1%} of new windows are right")
    save_samples(model)


if __name__ == "__main__":
    main()
