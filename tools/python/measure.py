"""How the engines are timed and scored."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from peers import ONNX_RUNTIME, Load
from program import Array, Model
from results import Comparison, Figures
from workloads import Workload

ROUNDS = 5
RUNS = 5  # of each engine in a round
SETTLE_SECONDS = 0.1  # lets the previous engine's threads stop spinning


def measure(
    name: str,
    work: Workload,
    threads: int,
    model: Model,
    peers: Mapping[str, Load],
    left_out: Mapping[str, str],
) -> Comparison:
    """The engines take turns, so that a slow spell of the machine falls on them all."""
    output = model.run(work.inputs, threads)
    if work.sequence_first:
        output = output.swapaxes(0, 1)
    runs = {peer: load(threads) for peer, load in peers.items()}
    peer_outputs = {peer: np.array(run()) for peer, run in runs.items()}  # also their untimed first run

    benches = []
    peer_ms: dict[str, list[float]] = {peer: [] for peer in peers}
    for _ in range(ROUNDS):
        time.sleep(SETTLE_SECONDS)
        benches.append(model.bench(work.inputs, threads, RUNS))
        for peer, run in runs.items():
            time.sleep(SETTLE_SECONDS)
            peer_ms[peer].append(best_ms(run, RUNS))

    enc8 = _figures(min(bench.min_ms for bench in benches), output, work.expected)
    enc8["load_ms"] = min(bench.prepare_ms for bench in benches)
    others = {peer: _figures(min(peer_ms[peer]), peer_outputs[peer], work.expected) for peer in peers}
    if ONNX_RUNTIME in peers:
        time.sleep(SETTLE_SECONDS)
        others[ONNX_RUNTIME]["load_ms"] = best_ms(lambda: peers[ONNX_RUNTIME](threads), ROUNDS)
    return Comparison(
        workload=name, threads=threads, isa=benches[0].isa, enc8=enc8, peers=others, left_out=dict(left_out)
    )


def best_ms(action: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        _result = action()  # held, so that its destruction is not timed
        return 1e3 * (time.perf_counter() - start)

    return min(once() for _ in range(repeats))


def _figures(ms: float, actual: Array, expected: Array) -> Figures:
    noise = (
        np.linalg.norm(actual.astype(np.float64) - expected, axis=-1) + 1e-30
    )  # an exact token stays finite
    snr = 20 * np.log10(np.linalg.norm(expected, axis=-1) / noise)
    return Figures(ms=ms, median_snr_db=float(np.median(snr)), p1_snr_db=float(np.percentile(snr, 1)))
