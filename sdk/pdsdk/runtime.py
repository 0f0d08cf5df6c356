"""Runs a bundle's graph with ONNX Runtime."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pdsdk.errors import BundleError
from pdsdk.features import Inputs

OUTPUTS = ("correction", "modality_weights")
MODALITIES = ("voice", "clinical", "meta", "text")


class OnnxRuntime:
    """One thread on the CPU, which is fastest at this size. Safe to call from many threads."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        # `import pdsdk` set the variable that stops uploads; Windows listens to this call instead.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no base class
            raise BundleError(
                "bundle_unsupported",
                f"ONNX Runtime {onnxruntime.__version__} cannot load the model: {error}",
            ) from error

    def run(self, inputs: Inputs) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The unshrunk correction in points, shape (batch,), and modality weights (batch, 4)."""
        correction, weights = self._session.run(OUTPUTS, inputs)
        return correction, weights
