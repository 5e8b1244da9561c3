"""What the tasks return. Offsets count code points, so `text[start:end]` is the span."""

from typing import NamedTuple


class Label(NamedTuple):
    label: str
    score: float


class Verdict(NamedTuple):
    """The best label of a sample, and all that hold or were asked for, best first."""

    label: str
    score: float
    labels: list[Label]


class Box(NamedTuple):
    """In the upright photo's pixels, from its top left corner."""

    x0: float
    y0: float
    x1: float
    y1: float


class Detection(NamedTuple):
    label: str
    score: float
    box: Box
    class_id: int


class Entity(NamedTuple):
    label: str
    score: float
    start: int
    end: int
    text: str


class Answer(NamedTuple):
    text: str
    score: float
    start: int
    end: int


class Setting(NamedTuple):
    """A line of the converter's report: what it took a setting to be, and on whose word."""

    name: str
    value: str
    origin: str
