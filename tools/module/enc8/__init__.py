"""Transformer encoders in int8 on the CPU.

>>> model = enc8.load("sentence-transformers/all-MiniLM-L6-v2")
>>> model.embed(["A cat sits on the mat.", "A dog barks."]).shape
(2, 384)
"""

from ._conversion import convert
from ._errors import Error
from ._loading import load
from ._model import Model
from ._native import version as __version__
from ._results import Answer, Box, Detection, Entity, Label, Setting, Verdict

__all__ = [
    "Answer",
    "Box",
    "Detection",
    "Entity",
    "Error",
    "Label",
    "Model",
    "Setting",
    "Verdict",
    "__version__",
    "convert",
    "load",
]
