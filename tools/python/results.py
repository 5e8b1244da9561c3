"""The JSON that compare.py writes and chart.py reads."""

from typing import NotRequired, TypedDict


class Figures(TypedDict):
    ms: float  # the best run
    median_snr_db: NotRequired[float]  # of an encoder: over tokens, against FP32
    p1_snr_db: NotRequired[float]
    sure_boxes: NotRequired[int]  # of a detector: the boxes that FP32 scores above 0.9
    boxes_found: NotRequired[int]  # those of them that this engine finds
    load_ms: NotRequired[float]  # the best time from the model's file to an engine that is ready to run


class Comparison(TypedDict):
    workload: str
    threads: int
    isa: str  # of enc8's kernels
    enc8: Figures
    peers: dict[str, Figures]
    left_out: dict[str, str]  # the peers that could not run the workload, and why


class Results(TypedDict):
    cpu: str
    versions: dict[str, str]
    comparisons: list[Comparison]


def fastest_peer(comparison: Comparison) -> tuple[str, float]:
    """Its name, and its time over enc8's."""
    name, figures = min(comparison["peers"].items(), key=lambda peer: peer[1]["ms"])
    return name, figures["ms"] / comparison["enc8"]["ms"]
