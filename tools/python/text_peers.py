"""The peers on whole tasks: Hugging Face's fast tokenizer, batches sorted by length, and the whole model."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from torch import nn

import runtimes
from encoder_layers import EncoderLayers, OnnxRuntimeLayers
from exports import Export, Load, Run, kept
from program import Array

# With its padding. Limiting tokens rather than texts keeps batches of passages in the cache, and keeps
# sentences from being padded to a passage's length.
BATCH_TOKENS = 512


class TextNetwork(nn.Module):
    """BERT or DistilBERT, from token ids to the last hidden state."""

    def __init__(self, embeddings: nn.Module, layers: EncoderLayers) -> None:
        super().__init__()
        self.words, self.norm, self.layers = embeddings.word_embeddings, embeddings.LayerNorm, layers
        positions = embeddings.position_embeddings.weight
        if hasattr(embeddings, "token_type_embeddings"):
            positions = positions + embeddings.token_type_embeddings.weight[0]
        self.positions = nn.Embedding.from_pretrained(positions)

    def encode(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        embedded = self.words(ids) + self.positions(torch.arange(ids.shape[1]))
        return self.layers(self.norm(embedded), mask=mask)


class Embedder(TextNetwork):
    def __init__(self, checkpoint: Path, layers: EncoderLayers) -> None:
        super().__init__(hf.AutoModel.from_pretrained(checkpoint).embeddings, layers)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The mean's direction is the sum's."""
        return nn.functional.normalize((self.encode(ids, mask) * mask.unsqueeze(-1).float()).sum(1))


class Classifier(TextNetwork):
    def __init__(self, checkpoint: Path, layers: EncoderLayers) -> None:
        model = hf.AutoModelForSequenceClassification.from_pretrained(checkpoint)
        super().__init__(model.distilbert.embeddings, layers)
        self.head = nn.Sequential(model.pre_classifier, nn.ReLU(), model.classifier)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.head(self.encode(ids, mask)[:, 0])


class TextPeers:
    """Both axes of the exports are dynamic."""

    def __init__(
        self,
        checkpoint: Path,
        network: type[Embedder | Classifier],
        texts: Sequence[str],
        calibration: Sequence[str],
    ) -> None:
        self.checkpoint, self.network, self.texts = checkpoint, network, texts
        self.tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.samples = [arrays for _rows, arrays in self._batches(calibration)]
        self.example = tuple(map(torch.from_numpy, self.samples[0]))

    def exports(self) -> dict[str, Export]:
        return {
            runtimes.ONNX_RUNTIME: lambda folder: self._from_file(self._onnxruntime_file(folder)),
            runtimes.OPENVINO_FLOAT: lambda folder: self._from_file(self._openvino_float_file(folder)),
            runtimes.OPENVINO_INT8: lambda folder: self._from_file(self._openvino_int8_file(folder)),
        }

    def _onnxruntime_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            network = self.network(self.checkpoint, OnnxRuntimeLayers(self.checkpoint)).eval()
            axes = {0: "batch", 1: "tokens"}
            exported = torch.onnx.export(
                network, self.example, dynamic_shapes=(axes, axes), opset_version=18, verbose=False
            )
            runtimes.quantize_for_onnxruntime(exported.model_proto, path)

        return kept(folder / "int8.onnx", write)

    def _openvino_float_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            network = self.network(self.checkpoint, EncoderLayers(self.checkpoint)).eval()
            runtimes.convert_for_openvino(network, path, example_input=self.example, input=[[-1, -1]] * 2)

        return kept(folder / "float.xml", write)

    def _openvino_int8_file(self, folder: Path) -> Path:
        source = self._openvino_float_file(folder)
        return kept(folder / "int8.xml", partial(runtimes.quantize_for_openvino, source, self.samples))

    def _from_file(self, path: Path) -> Load:
        load_network = runtimes.loader(path)

        def load(threads: int) -> Run:
            # The tokenizer has either one thread or one for every core.
            os.environ["TOKENIZERS_PARALLELISM"] = "true" if threads > 1 else "false"
            return partial(self._answer, load_network(threads))

        return load

    def _answer(self, network: runtimes.Network) -> Array:
        order, outputs = [], []
        for rows, arrays in self._batches(self.texts):
            order += rows
            outputs.append(network(arrays)[0])
        return np.concatenate(outputs)[np.argsort(order)]

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], tuple[Array, Array]]]:
        """Which texts each holds, with its ids and its mask. The longest texts come first."""
        ids = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]
        order = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
        while order:
            longest = len(ids[order[0]])
            count = max(1, BATCH_TOKENS // longest)
            rows, order = order[:count], order[count:]
            padded = np.array([ids[row] + [0] * (longest - len(ids[row])) for row in rows], np.int64)
            mask = np.arange(longest) < np.array([[len(ids[row])] for row in rows])
            yield rows, (padded, mask.astype(np.int32))
