"""A model and its tasks. These methods sort out what kind of input they were given, and C++ does the rest."""

from __future__ import annotations

import functools
import importlib
import json
import operator
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _inputs, _native
from ._errors import Error
from ._native import Output
from ._results import Answer, Box, Detection, Entity, Label, Verdict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float32]
    # Pillow's images, and tensors, count as array-like.
    Image = str | os.PathLike[str] | bytes | ArrayLike
    Samples = Image | Iterable[Image]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_threads)


class Model:
    """What `enc8.load` returns. Any number of threads may call it at once.

    `embed`, `logits` and `classify` take texts, images, or one array with the keywords of `run`. For one text
    or image they return one result, and otherwise one for each.
    """

    __module__ = "enc8"

    def __init__(self, runner: _native.Runner, source: str, settings: Mapping[str, Any]) -> None:
        # Left to the native module, this import could be cut short by the exit of Python, which would abort.
        importlib.import_module("numpy")
        self._runner = runner
        self._source = source
        self._settings = settings

    def __repr__(self) -> str:
        return f"<enc8.Model {self._source!r}: {self.info['family']}, {self.info['bits']} bits>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model again, from the same source."""
        from ._loading import load

        return functools.partial(load, self._source, threads=self.threads, **self._settings), ()

    @property
    def threads(self) -> int:
        """As many as were asked for, but no more than there are cores."""
        return self._runner.threads()

    @functools.cached_property
    def info(self) -> dict[str, Any]:
        """The settings that `enc8 inspect` shows."""
        return dict(json.loads(self._runner.describe()))

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        """In the order of the logits."""
        return tuple(self._runner.labels())

    @property
    def prompts(self) -> dict[str, str]:
        """The texts that the model was trained to find before the user's, by name."""
        return self._runner.prompts()

    def embed(
        self, inputs: Samples, *, prompt: str | None = None, truncate: bool = False, **arrays: Any
    ) -> Floats:
        """Embeddings, of shape (n, width).

        Args:
            prompt: The name of one of `prompts`. The default is the model's own, and "" is none.
            truncate: Cut a text at the model's limit, rather than refuse a longer one.
        """
        return self._answer(Output.EMBEDDINGS, inputs, None, prompt, truncate, arrays)

    def logits(
        self,
        inputs: Samples,
        pairs: str | Iterable[str] | None = None,
        *,
        prompt: str | None = None,
        truncate: bool = False,
        **arrays: Any,
    ) -> Floats:
        """A classifier's logits, of shape (n, labels). `pairs` has each pair's second text."""
        return self._answer(Output.LOGITS, inputs, pairs, prompt, truncate, arrays)

    @overload
    def classify(
        self,
        inputs: str | os.PathLike[str] | bytes,
        pairs: str | None = None,
        *,
        top: int | None = None,
        prompt: str | None = None,
        truncate: bool = False,
    ) -> Verdict: ...
    @overload
    def classify(
        self,
        inputs: list[Any] | tuple[Any, ...],
        pairs: str | Iterable[str] | None = None,
        *,
        top: int | None = None,
        prompt: str | None = None,
        truncate: bool = False,
    ) -> list[Verdict]: ...
    @overload
    def classify(
        self,
        inputs: Samples,
        pairs: str | Iterable[str] | None = None,
        *,
        top: int | None = None,
        **more: Any,
    ) -> Any: ...
    def classify(
        self,
        inputs: Samples,
        pairs: str | Iterable[str] | None = None,
        *,
        top: int | None = None,
        **more: Any,
    ) -> Any:
        """Each sample's best label. Its `labels` are all that hold, or else the `top` best."""
        count = 0 if top is None else _positive("top", top)
        logits = self.logits(inputs, pairs, **more)
        names = self.labels
        verdicts = [
            Verdict(names[best], best_score, [Label(names[label], score) for label, score in listed])
            for best, best_score, listed in self._runner.judge(logits.reshape(-1, len(names)), count)
        ]
        return verdicts if logits.ndim == 2 else verdicts[0]

    def rerank(
        self, query: str, texts: Iterable[str], *, prompt: str | None = None, truncate: bool = False
    ) -> Floats:
        """A cross-encoder's score for each text, in their order. Higher is more relevant."""
        scores = self._runner.answer_texts(
            Output.RELEVANCE, (query,), _inputs.as_texts(texts), prompt, bool(truncate)
        )
        return scores[:, 0]

    @overload
    def tag(  # type: ignore[overload-overlap]
        self, texts: str, *, aggregation: Literal["first", "simple"] = "first"
    ) -> list[Entity]: ...
    @overload
    def tag(
        self, texts: Iterable[str], *, aggregation: Literal["first", "simple"] = "first"
    ) -> list[list[Entity]]: ...
    def tag(self, texts: Iterable[str], *, aggregation: str = "first") -> list[Entity] | list[list[Entity]]:
        """The entities in a text of any length, or in each of several.

        With "first", a word has the label of its first token. With "simple", each token has its own.
        """
        if aggregation not in ("first", "simple"):
            raise Error(f'aggregation is "first" or "simple", not {aggregation!r}')
        found = self._runner.tag(_inputs.as_texts(texts), aggregation == "simple")
        entities = [[Entity(*span) for span in spans] for spans in found]
        return entities[0] if isinstance(texts, str) else entities

    @overload
    def answer(  # type: ignore[overload-overlap]
        self, question: str, context: str, *, max_tokens: int = 15, allow_empty: bool = False
    ) -> Answer: ...
    @overload
    def answer(
        self,
        question: Iterable[str],
        context: Iterable[str],
        *,
        max_tokens: int = 15,
        allow_empty: bool = False,
    ) -> list[Answer]: ...
    def answer(
        self,
        question: Iterable[str],
        context: Iterable[str],
        *,
        max_tokens: int = 15,
        allow_empty: bool = False,
    ) -> Answer | list[Answer]:
        """The part of a context of any length that answers the question. Either may be a list.

        Args:
            max_tokens: In an answer.
            allow_empty: Let a model that was trained to, as on SQuAD 2, say that there is no answer.
        """
        pairs = _inputs.as_texts(question), _inputs.as_texts(context)
        found = self._runner.answer(*pairs, _positive("max_tokens", max_tokens), bool(allow_empty))
        answers = [Answer(text, score, start, end) for _, score, start, end, text in found]
        return answers[0] if isinstance(question, str) and isinstance(context, str) else answers

    @overload
    def detect(
        self, image: list[Any] | tuple[Any, ...], *, threshold: float = 0.5, size: int | None = None
    ) -> list[list[Detection]]: ...
    @overload
    def detect(self, image: Image, *, threshold: float = 0.5, size: int | None = None) -> list[Detection]: ...
    def detect(
        self, image: Any, *, threshold: float = 0.5, size: int | None = None
    ) -> list[Detection] | list[list[Detection]]:
        """The objects that score above `threshold`, best first, in a photo or in each of several.

        `size` is the photo's shorter side after resizing. Less is faster, and finds fewer small objects.
        """
        if not _inputs.is_one_image(image):
            return [self.detect(each, threshold=threshold, size=size) for each in image]
        side = 0 if size is None else _positive("size", size)
        found = self._runner.detect(_inputs.as_image(image), threshold, side)
        return [Detection(self.labels[label], score, Box(*box), label) for label, score, box in found]

    def tokenize(self, text: str, pair: str | None = None, *, truncate: bool = False) -> list[int]:
        """The ids of a text or a pair, special tokens included."""
        return self._runner.tokenize((text,) if pair is None else (text, pair), bool(truncate))

    def run(
        self,
        x: ArrayLike,
        pos: ArrayLike | None = None,
        key_padding_mask: ArrayLike | None = None,
        *,
        src_mask: ArrayLike | None = None,
        attention_mask: ArrayLike | None = None,
        token_types: ArrayLike | None = None,
        sine_pos: str | None = None,
        batch_first: bool | None = None,
        causal: bool = False,
        skip_padded_rows: bool = False,
    ) -> Floats:
        """The last hidden state, for B samples of T tokens, D wide, with H heads.

        Args:
            x: Features (T, B, D), token ids (B, T), pixels (B, 3, height, width) or mel (B, bins, frames).
            pos: Added to every layer's queries and keys. Shaped like the features; B may be 1.
            key_padding_mask: (B, T). True hides a key; a float is added to its score.
            src_mask: (T, T), (B, T, T), (B * H, T, T) or 4-D. True hides; a float is added.
            attention_mask: (B, T), (B, 1, T), (B, T, T) or 4-D. 1 keeps a key, and 0 hides it.
            token_types: (B, T). Zeros if left out.
            sine_pos: Makes the positions: DETR's for a grid such as "25x29", or "1d-input" or "1d-layers".
            batch_first: Features and their result are (B, T, D). The default is the checkpoint's.
            causal: Hide later keys.
            skip_padded_rows: Spend no time on them; they come out zero.
        """
        return self._answer_arrays(
            Output.HIDDEN_STATES,
            x=x,
            pos=pos,
            key_padding_mask=key_padding_mask,
            src_mask=src_mask,
            attention_mask=attention_mask,
            token_types=token_types,
            sine_pos=sine_pos,
            batch_first=batch_first,
            causal=causal,
            skip_padded_rows=skip_padded_rows,
        )

    def _answer(
        self,
        output: Output,
        inputs: Any,
        pairs: Any,
        prompt: str | None,
        truncate: bool,
        arrays: dict[str, Any],
    ) -> Floats:
        takes_images = self.info["input"] == "pixels" or _inputs.can_only_be_image(inputs)
        is_tensor = _inputs.is_array(inputs) and not (takes_images and _inputs.holds_picture(inputs))
        if arrays and not is_tensor:
            raise TypeError(f"unexpected keyword {next(iter(arrays))!r} for texts or images")
        if not is_tensor and not takes_images:
            texts = _inputs.as_texts(inputs), None if pairs is None else _inputs.as_texts(pairs)
            rows = self._runner.answer_texts(output, *texts, prompt, bool(truncate))
            return rows[0] if isinstance(inputs, str) and isinstance(pairs, str | None) else rows

        if pairs is not None or prompt is not None or truncate:
            raise TypeError("pairs, prompt and truncate are for texts")
        if is_tensor:
            return self._answer_arrays(output, x=inputs, **arrays)
        if _inputs.is_one_image(inputs):
            return self._runner.answer_image(output, _inputs.as_image(inputs))
        import numpy as np

        each = [self._runner.answer_image(output, _inputs.as_image(image)) for image in inputs]
        return np.stack(each) if each else np.empty((0, self._runner.head_outputs()), np.float32)

    def _answer_arrays(
        self,
        output: Output,
        sine_pos: str | None = None,
        batch_first: bool | None = None,
        causal: bool = False,
        skip_padded_rows: bool = False,
        **arrays: Any,
    ) -> Floats:
        given = {name: _inputs.as_array(array) for name, array in arrays.items() if array is not None}
        switches = None if batch_first is None else bool(batch_first), bool(causal), bool(skip_padded_rows)
        return self._runner.answer_arrays(output, given, sine_pos or "", *switches)


def _positive(name: str, value: int) -> int:
    if operator.index(value) < 1:
        raise Error(f"{name} must be at least 1, not {value}")
    return operator.index(value)
