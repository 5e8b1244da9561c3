"""The engines that a user would pick instead, each running a checkpoint's encoder layers at a fixed shape."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

import runtimes
from encoder_layers import EncoderLayers, OnnxRuntimeLayers
from exports import Export, Load, Run, kept
from program import Array


class EncoderPeers:
    """Each `*_file` method exports into a folder, unless its file is there already."""

    def __init__(self, checkpoint: Path, arrays: Sequence[Array]) -> None:
        self.checkpoint = checkpoint
        self.arrays = arrays
        self.tokens = arrays[0].shape[1]
        self.tensors = tuple(map(torch.tensor, arrays))

    def exports(self) -> dict[str, Export]:
        files = {
            runtimes.ONNX_RUNTIME: self.onnxruntime_file,
            runtimes.OPENVINO_FLOAT: self.openvino_float_file,
            runtimes.OPENVINO_INT8: self.openvino_int8_file,
            runtimes.LITERT: self.litert_file,
        }
        exports: dict[str, Export] = {peer: partial(self._from_file, file) for peer, file in files.items()}
        return exports | {runtimes.PYTORCH: lambda _folder: self._load_pytorch}

    def onnxruntime_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            layers = OnnxRuntimeLayers(self.checkpoint, self.tokens)
            exported = torch.onnx.export(layers, self.tensors, opset_version=18, verbose=False)
            runtimes.quantize_for_onnxruntime(exported.model_proto, path)

        return kept(folder / "int8.onnx", write)

    def openvino_float_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            shapes = [list(array.shape) for array in self.arrays]
            layers = EncoderLayers(self.checkpoint, self.tokens)
            runtimes.convert_for_openvino(layers, path, example_input=self.tensors, input=shapes)

        return kept(folder / "float.xml", write)

    def openvino_int8_file(self, folder: Path) -> Path:
        """Calibrated on the timed input itself."""
        source = self.openvino_float_file(folder)
        return kept(folder / "int8.xml", partial(runtimes.quantize_for_openvino, source, [self.arrays]))

    def litert_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            import litert_torch

            source = path.with_name("float.tflite")
            litert_torch.convert(EncoderLayers(self.checkpoint, self.tokens), self.tensors).export(
                str(source)
            )
            runtimes.quantize_for_litert(source, path)

        return kept(folder / "int8.tflite", write)

    def _from_file(self, file: Callable[[Path], Path], folder: Path) -> Load:
        load_network = runtimes.loader(file(folder))

        def load(threads: int) -> Run:
            network = load_network(threads)
            return lambda: network(self.arrays)[0]

        return load

    def _load_pytorch(self, threads: int) -> Run:
        """Eager mode, with dynamic int8 linear layers."""
        torch.set_num_threads(threads)
        layers = torch.ao.quantization.quantize_dynamic(
            EncoderLayers(self.checkpoint, self.tokens), {torch.nn.Linear}, inplace=True
        )
        return lambda: layers(*self.tensors).numpy()
