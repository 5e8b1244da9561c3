"""How the engines are timed and scored."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from exports import Export, Load
from program import Bench, Model
from results import Accuracy, Figures
from runtimes import ONNX_RUNTIME

SETTLE_SECONDS = 0.3  # lets the previous engine's threads stop spinning, which takes OpenMP's 0.2 s


@dataclass(frozen=True)
class Workload(ABC):
    """An input for a checkpoint, with the answer that transformers gives in FP32."""

    convert_flags: ClassVar[tuple[str, ...]] = ()

    checkpoint: Path

    @abstractmethod
    def peers(self) -> Mapping[str, Export]: ...

    @abstractmethod
    def answer(self, model: Model, threads: int) -> Any:
        """enc8's."""

    def peer_answer(self, output: Any) -> Any:
        """What a peer's run returned, in the form of enc8's answer. This step is not timed."""
        return output

    @abstractmethod
    def accuracy(self, answer: Any) -> Accuracy: ...

    @abstractmethod
    def bench(self, model: Model, threads: int, runs: int) -> Bench: ...


@dataclass(frozen=True)
class Measurement:
    isa: str
    enc8: dict[str, Figures]
    peers: dict[str, Figures]


def measure(
    work: Workload,
    models: Mapping[str, Model],
    peers: Mapping[str, Load],
    threads: int,
    rounds: int,
    runs: int,
) -> Measurement:
    """The engines take turns of `runs` runs, so that a slow spell of the machine falls on them all."""
    loaded = {peer: load(threads) for peer, load in peers.items()}
    # This is also each peer's untimed first run.
    peer_accuracy = {peer: work.accuracy(work.peer_answer(run())) for peer, run in loaded.items()}

    benches: dict[str, list[Bench]] = {bits: [] for bits in models}
    peer_ms: dict[str, list[float]] = {peer: [] for peer in peers}
    for _ in range(rounds):
        for bits, model in models.items():
            time.sleep(SETTLE_SECONDS)
            benches[bits].append(work.bench(model, threads, runs))
        for peer, run in loaded.items():
            time.sleep(SETTLE_SECONDS)
            peer_ms[peer].append(_best_ms(run, runs))

    others = {peer: Figures(ms=min(peer_ms[peer]), accuracy=peer_accuracy[peer]) for peer in peers}
    if ONNX_RUNTIME in peers:
        time.sleep(SETTLE_SECONDS)
        others[ONNX_RUNTIME]["load_ms"] = _best_ms(partial(peers[ONNX_RUNTIME], threads), rounds)
    enc8 = {
        bits: Figures(
            ms=min(turn.min_ms for turn in turns) - min(turn.startup_ms for turn in turns),
            accuracy=work.accuracy(work.answer(models[bits], threads)),
            load_ms=min(turn.prepare_ms for turn in turns),
        )
        for bits, turns in benches.items()
    }
    return Measurement(next(iter(benches.values()))[0].isa, enc8, others)


def _best_ms(action: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        _result = action()  # held, so that its destruction is not timed
        return 1e3 * (time.perf_counter() - start)

    return min(once() for _ in range(repeats))
