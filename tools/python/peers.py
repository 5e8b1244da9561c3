"""The engines that a user would pick instead, each running a checkpoint's encoder layers at a fixed shape.

Each function here exports a workload into an empty folder, once, and returns what loads that export.
The engines are imported where they are used, because together they take many seconds to import.
"""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from encoder_layers import EncoderLayers, OnnxRuntimeLayers
from program import Array
from workloads import Workload

os.environ["CI"] = os.environ["NNCF_CI"] = "true"  # switches OpenVINO's telemetry off

Run = Callable[[], Array]
Load = Callable[[int], Run]  # takes the number of threads


def onnxruntime_int8(work: Workload, folder: Path) -> Load:
    """Fused attention and dynamic int8, at reduced range, without which it saturates on AVX2."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    feed = {f"input{index}": tensor.numpy() for index, tensor in enumerate(work.layer_inputs)}
    layers = OnnxRuntimeLayers(work.checkpoint)
    exported = torch.onnx.export(
        layers, work.layer_inputs, input_names=list(feed), opset_version=18, verbose=False
    )
    model = exported.model_proto
    del model.graph.value_info[:]  # the quantizer infers shapes again, and rejects the exporter's
    path = folder / "int8.onnx"
    quantize_dynamic(
        model,
        path,
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )

    def load(threads: int) -> Run:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options)
        return lambda: session.run(None, feed)[0]

    return load


def compile_for_openvino(path: Path, threads: int) -> Any:
    import openvino as ov

    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
    return ov.Core().compile_model(path, "CPU", settings).create_infer_request()


def openvino(work: Workload, folder: Path, *, int8: bool) -> Load:
    """Float means bf16 where the CPU has it. Int8 is calibrated on the timed input itself."""
    import nncf
    import openvino as ov

    arrays = [tensor.numpy() for tensor in work.layer_inputs]
    shapes = [list(array.shape) for array in arrays]
    model = ov.convert_model(EncoderLayers(work.checkpoint), example_input=work.layer_inputs, input=shapes)
    if int8:
        nncf.set_log_level(logging.ERROR)
        model = nncf.quantize(
            model, nncf.Dataset([arrays]), model_type=nncf.ModelType.TRANSFORMER, subset_size=1
        )
    path = folder / "model.xml"
    ov.save_model(model, path, compress_to_fp16=False)

    def load(threads: int) -> Run:
        request = compile_for_openvino(path, threads)
        return lambda: request.infer(arrays, share_inputs=True)[0]

    return load


def litert_int8(work: Workload, folder: Path) -> Load:
    """XNNPACK's stock operators: dynamic int8 per row, and float attention."""
    import litert_torch
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_quantizer import quantizer, recipe

    float_path, path = folder / "float.tflite", folder / "int8.tflite"
    litert_torch.convert(EncoderLayers(work.checkpoint), work.layer_inputs).export(str(float_path))
    job = quantizer.Quantizer(str(float_path))
    job.load_quantization_recipe(recipe.dynamic_wi8_afp32())
    path.write_bytes(job.quantize().quantized_model)

    def load(threads: int) -> Run:
        interpreter = Interpreter(str(path), num_threads=threads)
        interpreter.allocate_tensors()
        input_slots, [output_slot] = interpreter.get_input_details(), interpreter.get_output_details()

        def run() -> Array:
            for slot, tensor in zip(input_slots, work.layer_inputs, strict=True):
                interpreter.set_tensor(slot["index"], tensor.numpy())
            interpreter.invoke()
            return np.asarray(interpreter.get_tensor(output_slot["index"]))

        return run

    return load


def pytorch_int8(work: Workload, _folder: Path) -> Load:
    """Eager mode, with dynamic int8 linear layers."""
    layers = torch.ao.quantization.quantize_dynamic(EncoderLayers(work.checkpoint), {torch.nn.Linear})

    def load(threads: int) -> Run:
        torch.set_num_threads(threads)
        return lambda: layers(*work.layer_inputs).numpy()

    return load


ONNX_RUNTIME = "ONNX Runtime int8"
PEERS: dict[str, Callable[[Workload, Path], Load]] = {
    ONNX_RUNTIME: onnxruntime_int8,
    "OpenVINO float": partial(openvino, int8=False),
    "OpenVINO int8": partial(openvino, int8=True),
    "LiteRT int8": litert_int8,
    "PyTorch int8": pytorch_int8,
}
PACKAGES = ("onnxruntime", "openvino", "nncf", "ai-edge-litert", "torch", "transformers")
