"""The JSON that compare.py writes and chart.py reads."""

from typing import NotRequired, TypedDict


class Accuracy(TypedDict, total=False):
    """Against transformers in FP32."""

    median_snr_db: float  # of an encoder: over tokens
    p1_snr_db: float
    sure_boxes: int  # of a detector: the boxes that FP32 scores above 0.9
    boxes_found: int  # those of them that this engine finds
    mean_cosine: float  # of embeddings
    least_cosine: float
    texts: int  # of a classifier
    same_labels: int


class Figures(TypedDict):
    ms: float  # the best run
    accuracy: Accuracy
    load_ms: NotRequired[float]  # the best time from the model's file to an engine that is ready to run


class Comparison(TypedDict):
    workload: str
    threads: int
    isa: str  # of enc8's kernels
    enc8: dict[str, Figures]  # by the bits of its weights: "8" or "7"
    peers: dict[str, Figures]
    left_out: dict[str, str]  # the peers that could not run the workload, and why


class Results(TypedDict):
    cpu: str
    versions: dict[str, str]
    comparisons: list[Comparison]


def fastest_peer(comparison: Comparison) -> str:
    return min(comparison["peers"], key=lambda peer: comparison["peers"][peer]["ms"])


def speedups(comparison: Comparison) -> dict[str, float]:
    """The fastest peer's time over enc8's, by bits."""
    peer_ms = comparison["peers"][fastest_peer(comparison)]["ms"]
    return {bits: peer_ms / figures["ms"] for bits, figures in comparison["enc8"].items()}
