"""INT8 for ONNX Runtime's CPU kernels, which scale each input as it comes."""

from __future__ import annotations

import logging
import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic

from pdexport.simplify import with_nodes


def to_dynamic_int8(model: onnx.ModelProto) -> onnx.ModelProto:
    """Of a `simplified` graph: the quantizer silently skips a layer whose weights are computed."""
    with tempfile.TemporaryDirectory() as folder:
        full, quantized = Path(folder, "full.onnx"), Path(folder, "quantized.onnx")
        onnx.save(model, full)
        disabled = logging.root.manager.disable
        logging.disable(logging.WARNING)  # it advises a preparation that `simplified` has done
        try:
            quantize_dynamic(
                full,
                quantized,
                op_types_to_quantize=["LSTM", "MatMul"],
                per_channel=True,
                weight_type=QuantType.QUInt8,  # signed weights saturate on x86 without VNNI
            )
        finally:
            logging.disable(disabled)
        result = onnx.load(quantized)
    return with_nodes(result, list(result.graph.node))
