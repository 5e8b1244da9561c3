"""How a model is quantized for each peer, and how the peer loads it.

The peers are imported where they are used, because together they take many seconds to import. PyTorch is
not imported at all, so that an emulated Python can use this file with only the peer installed.
"""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from program import Array

os.environ["CI"] = os.environ["NNCF_CI"] = "true"  # switches OpenVINO's telemetry off

ONNX_RUNTIME = "ONNX Runtime int8"
OPENVINO_FLOAT = "OpenVINO float"
OPENVINO_INT8 = "OpenVINO int8"
LITERT = "LiteRT int8"
PYTORCH = "PyTorch int8"
PACKAGES = ("onnxruntime", "openvino", "nncf", "ai-edge-litert", "torch", "transformers", "tokenizers")

Network = Callable[[Sequence[Array]], Sequence[Array]]  # from a model's inputs to its outputs


def quantize_for_onnxruntime(model: Any, path: Path) -> None:
    """Dynamic int8, at reduced range, without which it saturates on AVX2."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    del model.graph.value_info[:]  # the quantizer infers shapes again, and rejects the exporter's
    quantize_dynamic(
        model,
        path,
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def load_onnxruntime(path: Path, threads: int) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    names = [entry.name for entry in session.get_inputs()]
    return lambda arrays: session.run(None, dict(zip(names, arrays, strict=True)))


def convert_for_openvino(source: Any, path: Path, **options: object) -> None:
    """Float, which OpenVINO runs as bf16 where the CPU has it."""
    import openvino as ov

    ov.save_model(ov.convert_model(source, **options), path, compress_to_fp16=False)


def quantize_for_openvino(float_path: Path, samples: Sequence[Sequence[Array]], path: Path) -> None:
    """Static int8, calibrated on `samples`."""
    import nncf
    import openvino as ov

    nncf.set_log_level(logging.ERROR)
    quantized = nncf.quantize(
        ov.Core().read_model(float_path),
        nncf.Dataset([list(sample) for sample in samples]),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(samples),
    )
    ov.save_model(quantized, path, compress_to_fp16=False)


def load_openvino(path: Path, threads: int) -> Network:
    import openvino as ov

    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
    request = ov.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda arrays: request.infer(list(arrays), share_inputs=True).to_tuple()


def quantize_for_litert(float_path: Path, path: Path) -> None:
    """XNNPACK's stock operators: dynamic int8 per row, and float attention."""
    from ai_edge_quantizer import quantizer, recipe

    job = quantizer.Quantizer(str(float_path))
    job.load_quantization_recipe(recipe.dynamic_wi8_afp32())
    path.write_bytes(job.quantize().quantized_model)


def load_litert(path: Path, threads: int) -> Network:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=threads)
    interpreter.allocate_tensors()
    input_slots, output_slots = interpreter.get_input_details(), interpreter.get_output_details()

    def run(arrays: Sequence[Array]) -> Sequence[Array]:
        for slot, array in zip(input_slots, arrays, strict=True):
            interpreter.set_tensor(slot["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(slot["index"]) for slot in output_slots]

    return run


def loader(path: Path) -> Callable[[int], Network]:
    """For the peer whose format the file has. It raises at once if that peer is not installed."""
    package, load = {
        ".onnx": ("onnxruntime", load_onnxruntime),
        ".xml": ("openvino", load_openvino),
        ".tflite": ("ai_edge_litert", load_litert),
    }[path.suffix]
    import_module(package)
    return partial(load, path)
