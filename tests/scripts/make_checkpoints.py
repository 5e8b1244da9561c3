"""Writes tests/data/checkpoints and the checkpoint fuzzers' seeds, with torch and safetensors themselves."""

import argparse
import collections
import datetime
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

TESTS = Path(__file__).resolve().parent.parent
OUT = TESTS / "data" / "checkpoints"


class Printer:
    """Unpickling this calls a function."""

    def __reduce__(self):
        return print, ("pickled code ran",)


class Subclass(torch.Tensor):
    pass


def typed_tensors():
    values = torch.randn(3, 4, dtype=torch.float64)
    return {
        "f64": values,
        "f32": values.float(),
        "f16": values.half(),
        "bf16": values.bfloat16(),
        "f16_extremes": torch.tensor([6e-8, -6e-5, 65504, 0], dtype=torch.float16),
        "scalar": torch.tensor(2.5),
        "empty": torch.zeros(0, 4),
    }


def unreadable_tensors():
    return {
        "position_ids": torch.arange(4).expand(1, -1),
        "int8": torch.ones(3, dtype=torch.int8),
        "nan": torch.tensor([0, 1, torch.nan]),
        "inf": torch.tensor([0, -torch.inf], dtype=torch.float16),
        "huge": torch.tensor([1e300], dtype=torch.float64),
    }


def views():
    base = torch.randn(4, 5, 6)
    annotated = torch.nn.Parameter(torch.randn(2))
    annotated.note = "state"
    return {
        "base": base,
        "row": base[2],
        "transposed": base[1].T,
        "permuted": base.permute(2, 0, 1),
        "stepped": base[1:, ::2, 1::3],
        "expanded": base[0, :, :1].expand(5, 3),
        "parameter": torch.nn.Parameter(torch.randn(2, 3)),
        "annotated": annotated,
        "subclass": torch.randn(3).as_subclass(Subclass),
    }


def write_expected(name, tensors):
    expected = {
        k: {"shape": list(t.shape), "values": t.float().flatten().tolist()} for k, t in tensors.items()
    }
    (OUT / name).write_text(json.dumps(expected) + "\n")


def save_both(value, stem):
    torch.save(value, OUT / f"{stem}_zip.pt")
    torch.save(value, OUT / f"{stem}_legacy.pt", _use_new_zipfile_serialization=False)


def write_shards(folder, stem, extension, tensors, save):
    (OUT / folder).mkdir()
    names = [f"{stem}-0000{i}-of-00002.{extension}" for i in (1, 2)]
    weight_map = {key: names[i % 2] for i, key in enumerate(tensors)}
    for name in names:
        save({key: t for key, t in tensors.items() if weight_map[key] == name}, OUT / folder / name)
    index = {"metadata": {}, "weight_map": weight_map}
    (OUT / folder / f"{stem}.{extension}.index.json").write_text(json.dumps(index, indent=2) + "\n")


def write_training_state():
    model = torch.nn.Sequential(torch.nn.Linear(2, 3))
    optimizer = torch.optim.AdamW(model.parameters())
    model(torch.randn(2)).sum().backward()
    optimizer.step()
    args = {
        "nheads": 8,
        "pre_norm": False,
        "lr": 1e-4,
        "backbone": "résnet",
        "seed": -(2**40),
        "resume": None,
    }
    cycle = {}
    cycle["itself"] = cycle
    state = {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "args": argparse.Namespace(**args, steps=[1, 2]),
        "hidden": argparse.Namespace(tensor=torch.ones(3, dtype=torch.float64)),
        "others": [Printer(), np.arange(3), {1, 2}, frozenset([3]), b"bytes", bytearray(2), 2**80, cycle],
        "objects": [datetime.date(2020, 1, 1), collections.deque([1]), collections.defaultdict(list, a=[1])],
    }
    save_both(state, "training")
    torch.save({**state, "args": args}, OUT / "training_protocol5.pt", pickle_protocol=5)
    torch.save(state, OUT / "training_protocol4.pt", pickle_protocol=4, _use_new_zipfile_serialization=False)
    write_expected("training.json", {f"model.{key}": t for key, t in model.state_dict().items()})


def repack_as_zip64(source, target):
    # zipfile writes 64-bit fields for whatever passes this limit, as torch does past 4 GB.
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 0
    with zipfile.ZipFile(OUT / source) as old, zipfile.ZipFile(OUT / target, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name))
    zipfile.ZIP64_LIMIT = limit


def write_refused():
    torch.save(torch.nn.Linear(2, 2), OUT / "whole_model.pt")
    with zipfile.ZipFile(OUT / "bomb.pt", "w") as archive:
        archive.writestr(zipfile.ZipInfo("bomb/data.pkl"), bytes(4 << 20), zipfile.ZIP_DEFLATED)
    save_both({"weight": torch.ones(1).expand(100_000, 100_000)}, "expanded")
    shared = torch.ones(1).expand(4096, 4096)
    torch.save({f"layer{i}": shared for i in range(100)}, OUT / "repeated.pt")
    for name, tree in (("doubling_tensors.pt", torch.ones(1)), ("doubling_numbers.pt", 1)):
        for _ in range(50):
            tree = {"a": tree, "b": tree}
        torch.save(tree, OUT / name)
    torch.save({"a.b": torch.ones(1), "a": {"b": torch.ones(1)}}, OUT / "ambiguous.pt")

    # The entries that TorchScript adds name this machine's paths, so only their names are kept.
    torch.jit.save(torch.jit.script(torch.nn.Identity()), OUT / "script.pt")
    with zipfile.ZipFile(OUT / "script.pt") as archive:
        names = archive.namelist()
    with zipfile.ZipFile(OUT / "script.pt", "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), b"")


def write_seeds():
    seeds = {
        "safetensors": ["types.safetensors", "unreadable.safetensors"],
        "torch": [
            "views_zip.pt",
            "views_legacy.pt",
            "training_protocol4.pt",
            "unreadable_legacy.pt",
            "zip64.pt",
        ],
    }
    for fuzzer, names in seeds.items():
        corpus = TESTS / "fuzz" / "corpus" / fuzzer
        corpus.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copy(OUT / name, corpus)


def main():
    torch.manual_seed(0)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)

    tensors = typed_tensors()
    write_expected("types.json", tensors)
    save_file(tensors, OUT / "types.safetensors", {"format": "pt"})
    save_both(tensors, "types")
    repack_as_zip64("types_zip.pt", "zip64.pt")
    write_shards("sharded_safetensors", "model", "safetensors", tensors, save_file)
    write_shards("sharded_bin", "pytorch_model", "bin", tensors, torch.save)

    tensors = views()
    write_expected("views.json", tensors)
    save_both(tensors, "views")

    tensors = unreadable_tensors()
    save_file(tensors, OUT / "unreadable.safetensors")
    save_both(tensors, "unreadable")
    exotic = {
        "qint8": torch.quantize_per_tensor(torch.ones(3), 0.1, 0, torch.qint8),
        "float8": torch.ones(3).to(torch.float8_e4m3fn),
        "negated": torch.ones(3, dtype=torch.complex64).conj().imag,
    }
    torch.save(exotic, OUT / "exotic.pt")

    write_training_state()
    write_refused()
    write_seeds()


if __name__ == "__main__":
    main()
