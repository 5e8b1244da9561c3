"""Compares enc8's tokenizers with Hugging Face's on one thread: their speed, and the ids of every line."""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import transformers as hf
from huggingface_hub import snapshot_download


def best_seconds(encode: Callable[[list[str]], Any], lines: list[str], reset: Callable[[], None]) -> float:
    """Its cache of words starts empty, since it would otherwise hold all the answers."""
    seconds = []
    for _ in range(3):
        reset()
        start = time.perf_counter()
        encode(lines)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def compare(program: Path, folder: str, tokenizer: Any, texts: Path) -> str:
    lines = texts.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    output = subprocess.run([program, folder, texts], stdout=subprocess.PIPE, text=True, check=True).stdout
    figures, *our_ids = output.splitlines()
    size, opening, encoding, locating = map(float, figures.split())

    expected = tokenizer.encode_batch_fast(lines)
    differing = sum(
        [*map(int, ours.split())] != theirs.ids for ours, theirs in zip(our_ids, expected, strict=True)
    )
    timed = partial(best_seconds, lines=lines, reset=getattr(tokenizer.model, "_clear_cache", lambda: None))
    megabytes = sum(len(line.encode()) for line in lines) / 1e6
    return (
        f"ids {megabytes / encoding:.1f} against {megabytes / timed(tokenizer.encode_batch_fast):.1f} MB/s, "
        f"with offsets {megabytes / locating:.1f} against {megabytes / timed(tokenizer.encode_batch):.1f}; "
        f"{differing} of {len(lines)} lines differ; {size / 1e6:.2f} MB, opened in {opening * 1e3:.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+", help="folders, or names on Hugging Face")
    parser.add_argument("--texts", type=Path, nargs="+", required=True, help="files with a text on each line")
    parser.add_argument("--program", type=Path, default=Path("build/release/bin/enc8_tokenizing"))
    args = parser.parse_args()

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    for name in args.checkpoints:
        folder = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=["*.json", "*.txt"])
        tokenizer = hf.AutoTokenizer.from_pretrained(folder).backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        for texts in args.texts:
            print(f"{name}, {texts.name}: {compare(args.program, folder, tokenizer, texts)}", flush=True)


if __name__ == "__main__":
    main()
