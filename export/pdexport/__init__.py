"""From a trained checkpoint to a verified bundle."""

import pdsdk  # noqa: F401  (it turns off ONNX Runtime's telemetry, which the modules here load)
