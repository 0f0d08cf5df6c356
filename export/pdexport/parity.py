"""How far an exported graph's unshrunk correction lies from torch's, in points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray

from pdsdk.features import LAYOUT, Inputs
from pdsdk.runtime import OnnxRuntime
from pdtrain.checkpoint import Checkpoint
from pdtrain.training import predict

FP32_POINTS = 0.001
INT8_POINTS = 0.1
_MOST_WINDOWS = 1000


@dataclass(frozen=True)
class Reference:
    windows: Inputs
    corrections: NDArray[np.float32]

    @classmethod
    def of(cls, checkpoint: Checkpoint, windows: Inputs) -> Reference:
        stride = -(-len(windows["voice"]) // _MOST_WINDOWS)
        windows = {name: windows[name][::stride] for name in LAYOUT}
        text = checkpoint.student.embed(windows["summary"])
        return cls(windows, predict(checkpoint.network, windows | {"text": text})[0])

    def drift(self, model: onnx.ModelProto) -> NDArray[np.float32]:
        """One window at a time, as on the device: INT8 scales its inputs by the whole batch."""
        runtime = OnnxRuntime(model.SerializeToString())
        ours = [
            runtime.run({name: x[row : row + 1] for name, x in self.windows.items()})[0][0]
            for row in range(len(self.corrections))
        ]
        return np.asarray(np.abs(ours - self.corrections))
