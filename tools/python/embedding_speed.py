"""Times the Python package beside sentence-transformers' back ends, and beside the C++ that it calls.

Needs enc8 and sentence-transformers[onnx,openvino]. Every engine has its own default number of threads.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import enc8
from corpora import STSB_HELP, read_stsb
from program import Model

MANY = 10_000
RUNS = 300

# Each turn is a new process, whose first line of output marks its first vector.
TURN = """
import sys
{load}
embed(sys.argv[1])
print(flush=True)

import json, statistics, time
def seconds(texts):
    start = time.perf_counter()
    embed(texts)
    return time.perf_counter() - start
many = json.load(sys.stdin)
if many:
    one = statistics.median(seconds(sys.argv[1]) for _ in range({runs}))
    print(json.dumps([one, seconds(many), embed(many[:200]).tolist()]))
"""


def export_peers(name: str, folder: Path) -> dict[str, str]:
    """Saves each back end's model, so that no turn pays for an export, and returns the code that loads it."""
    import sentence_transformers as st

    int8 = "onnx/model_int8.onnx"
    for backend in ("torch", "onnx", "openvino"):
        if not (folder / backend).exists():
            model = st.SentenceTransformer(name, backend=backend, device="cpu")
            model.save_pretrained(str(folder / backend))
            if backend == "onnx":
                st.export_dynamic_quantized_onnx_model(
                    model, "avx512_vnni", str(folder / backend), file_suffix="int8"
                )

    def load(backend: str, **keywords: str) -> str:
        arguments = f"{str(folder / backend)!r}, backend={backend!r}, device='cpu', model_kwargs={keywords}"
        return f"from sentence_transformers import SentenceTransformer as M; embed = M({arguments}).encode"

    return {
        "torch": load("torch"),
        "ONNX": load("onnx", file_name="onnx/model.onnx"),
        "ONNX, int8": load("onnx", file_name=int8),
        "OpenVINO": load("openvino"),
    }


def take_turn(
    load: str, one: str, many: list[str], cache: Path
) -> tuple[dict[str, float], list[list[float]]]:
    command = [sys.executable, "-c", TURN.format(load=load, runs=RUNS), one]
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"ENC8_CACHE": str(cache)},
    ) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        times = {"cold": time.perf_counter() - start}
        json.dump(many, process.stdin)
        process.stdin.close()
        output = process.stdout.read()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    if not many:
        return times, []
    times["one"], times["many"], vectors = json.loads(output)
    return times, vectors


def time_program(file: Path, one: str, many: list[str]) -> dict[str, float]:
    """For one sentence this is Session::run, which leaves out the tokenizer and the pooling."""
    model, program = enc8.load(file), Model(str(Path(sys.executable).with_name("enc8")), file)
    ids = program.array_flags({"input": np.array([model.tokenize(one)])})
    flags = [*map(str, ids), "--threads", str(model.threads), "--runs", str(RUNS), "--json"]
    report = json.loads(subprocess.check_output([program.program, "bench", file, *flags]))
    start_up = program.process_ms("embed", [one], model.threads)
    return {
        "one": report["median_ms"] / 1e3,
        "many": (program.process_ms("embed", many, model.threads) - start_up) / 1e3,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stsb", type=Path, required=True, help=STSB_HELP)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument(
        "--exports", type=Path, default=Path("build/exports"), help="where the peers' models are kept"
    )
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()

    sentences = [sentence for pair in read_stsb(arguments.stsb) for sentence in pair[:2]]
    one = statistics.median_low(zip(map(len, sentences), sentences, strict=True))[1]
    many = list(itertools.islice(itertools.cycle(sentences), MANY))
    ours = f"import enc8; embed = enc8.load({arguments.model!r}).embed"
    engines = {"enc8": ours} | export_peers(arguments.model, arguments.exports.absolute() / arguments.model)

    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    vectors = {}
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as folder:
            cache, file = Path(folder), Path(folder, "model.enc8")
            enc8.convert(arguments.model, file)
            turns = {
                "enc8, converting": take_turn(ours, one, [], cache)[0],
                "C++": time_program(file, one, many),
            }
            for engine, load in engines.items():
                turns[engine], vectors[engine] = take_turn(load, one, many, cache)
        for engine, turn in turns.items():
            for measure, seconds in turn.items():
                times[engine][measure].append(seconds)

    print(f"| Engine | One sentence, ms | {MANY:,} sentences, s | Cold start, s | Lowest cosine with torch |")
    print("|---|---|---|---|---|")
    unit = {engine: rows / np.linalg.norm(rows, axis=1, keepdims=True) for engine, rows in vectors.items()}
    for engine, found in times.items():
        scales = {"one": 1e3, "many": 1, "cold": 1}
        cells = [f"{scale * min(found[key]):.3g}" if key in found else "" for key, scale in scales.items()]
        cosine = f"{(unit[engine] * unit['torch']).sum(axis=1).min():.4f}" if engine in unit else ""
        print(f"| {engine} | {' | '.join(cells)} | {cosine} |")


if __name__ == "__main__":
    main()
