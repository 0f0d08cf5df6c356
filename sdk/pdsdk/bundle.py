"""Loads a bundle: checked, self-tested, and shared by every forecaster in the process."""

from __future__ import annotations

import hashlib
import json
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from pdsdk.errors import BundleError
from pdsdk.manifest import Manifest
from pdsdk.runtime import OnnxRuntime

SHIPPED = Path(__file__).with_name("model")
MANIFEST = "manifest.json"
GOLDEN = "golden.json"
#: Integer kernels round differently from one processor to the next.
SELF_TEST_POINTS = 0.1

_loading = threading.Lock()


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    runtime: OnnxRuntime


def load_bundle(folder: Path = SHIPPED) -> Bundle:
    """A folder whose manifest has changed is loaded anew."""
    with _loading:
        return _load(folder.resolve(), _read(folder, MANIFEST))


@lru_cache(maxsize=4)
def _load(folder: Path, text: bytes) -> Bundle:
    manifest = Manifest.from_json(text, str(folder))
    files = {name: _read(folder, name) for name in (manifest.graph, GOLDEN)}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest.files.get(name):
            raise BundleError(
                "bundle_damaged", f"{folder / name} does not match its checksum: copy it again."
            )
    runtime = OnnxRuntime(files[manifest.graph])
    golden = json.loads(files[GOLDEN])
    correction, _ = runtime.run({k: np.array(v, np.float32) for k, v in golden["inputs"].items()})
    if not np.allclose(correction, golden["correction"], rtol=0, atol=SELF_TEST_POINTS):
        raise BundleError(
            "bundle_self_test",
            f"The model in {folder} gives wrong answers with this device's ONNX Runtime.",
        )
    return Bundle(manifest, runtime)


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise BundleError(
            "bundle_not_found",
            f"Cannot read {folder / name} ({error.strerror}): give a bundle's folder.",
        ) from None
