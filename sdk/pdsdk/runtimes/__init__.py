"""What runs a graph: ONNX Runtime from Python, its C API on Android, or TensorRT."""

from __future__ import annotations

from pdsdk.errors import DeviceError
from pdsdk.runtimes.contract import MODALITIES, OUTPUTS, Runtime
from pdsdk.runtimes.devices import DEVICES, open_runtime
from pdsdk.runtimes.onnx_runtime import OnnxRuntime

__all__ = [
    "DEVICES",
    "MODALITIES",
    "OUTPUTS",
    "DeviceError",
    "OnnxRuntime",
    "Runtime",
    "open_runtime",
]
