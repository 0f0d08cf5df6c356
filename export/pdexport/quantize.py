"""INT8 for ONNX Runtime's CPU kernels, in as many layers as the forecast can bear."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Collection
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quant_pre_process, quantize_dynamic

from pdexport.parity import INT8_POINTS, Reference
from pdlab.progress import progress

_OPERATORS = ["LSTM", "MatMul"]
#: Of the tolerance, leaving room for windows that the check did not see.
_MARGIN = 0.7


def to_int8(model: onnx.ModelProto, reference: Reference) -> tuple[onnx.ModelProto, int]:
    """The graph, and how many layers stayed in float: those that cost most error for their size."""
    with tempfile.TemporaryDirectory() as folder:
        prepared, quantized = Path(folder, "prepared.onnx"), Path(folder, "quantized.onnx")
        onnx.save(model, quantized)
        # Without this step the LSTMs' weights are not constants, and are silently left in float.
        quant_pre_process(quantized, prepared, skip_symbolic_shape=True)
        sizes = _layer_sizes(onnx.load(prepared).graph)

        def with_float(layers: Collection[str]) -> onnx.ModelProto:
            quantize_dynamic(
                prepared,
                quantized,
                op_types_to_quantize=_OPERATORS,
                # The quantizer splits a Gemm in two, and renames it.
                nodes_to_exclude=[name + end for name in layers for end in ("", "_MatMul")],
                per_channel=True,
                weight_type=QuantType.QUInt8,  # signed weights saturate on x86 without VNNI
            )
            return _tidied(onnx.load(quantized))

        def fits(candidate: onnx.ModelProto) -> bool:
            return bool(reference.drift(candidate).max() <= _MARGIN * INT8_POINTS)

        if fits(result := with_float(())):
            return result, 0
        harm = {
            name: (reference.drift(with_float(sizes.keys() - {name})) ** 2).sum() / sizes[name]
            for name in progress(list(sizes), "Quantizing", "layers")
        }
        order = sorted(sizes, key=harm.__getitem__, reverse=True)
        for count in range(1, len(order) + 1):
            if fits(result := with_float(order[:count])):
                break
        return result, count


def _layer_sizes(graph: onnx.GraphProto) -> dict[str, int]:
    weights = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer}
    return {
        node.name: sum(weights.get(name, 0) for name in node.input)
        for node in graph.node
        if node.op_type in (*_OPERATORS, "Gemm") and node.input[1] in weights
    }


def _tidied(model: onnx.ModelProto) -> onnx.ModelProto:
    """Without the operator sets that only this release of ONNX Runtime knows, and nothing uses."""
    domains = {node.domain for node in model.graph.node}
    used = [opset for opset in model.opset_import if opset.domain in domains]
    del model.opset_import[:], model.graph.value_info[:]
    model.opset_import.extend(used)
    return model
