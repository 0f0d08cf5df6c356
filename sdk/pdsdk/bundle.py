"""Loads a bundle: checked, self-tested, and shared by every forecaster in the process."""

from __future__ import annotations

import json
import os
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdsdk import checks
from pdsdk.bundle_files import read_file, with_manifest
from pdsdk.errors import MALFORMED, BundleError, InvalidInput
from pdsdk.manifest import GOLDEN, GRAPH_FILES, Graph, Manifest
from pdsdk.runtimes import DEVICES, Runtime, open_runtime
from pdsdk.runtimes.contract import checked
from pdsdk.runtimes.devices import target_of

SHIPPED = Path(__file__).with_name("model")
#: Reduced precision rounds differently from one processor to the next.
SELF_TEST_POINTS = {"fp32": 0.01, "fp16": 0.1, "int8": 0.1}
_SELF_TEST_WEIGHTS = 0.02

Folder = str | os.PathLike[str]

#: One for each device, since building an engine takes long.
_loading = {device: threading.Lock() for device in DEVICES}


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    runtime: Runtime
    #: The one of `manifest.graphs` that `runtime` runs.
    graph: Graph
    device: str


def load_bundle(
    folder: Folder = SHIPPED, device: str = "cpu", precision: str | None = None
) -> Bundle:
    """`precision` defaults to the first of `manifest.graphs_for(device)`.

    A folder whose manifest has changed is loaded anew.
    """
    target_of(device)
    path = folder_path(folder).resolve()

    def load(text: bytes) -> Bundle:
        return _load(path, text, device, choose_graph(_parse(path, text), path, device, precision))

    with _loading[device]:
        return with_manifest(path, load)


def read_manifest(folder: Folder = SHIPPED) -> Manifest:
    """What a bundle holds, without loading any of it."""
    path = folder_path(folder)
    return with_manifest(path, lambda text: _parse(path, text))


def read_graph(
    folder: Folder = SHIPPED, device: str = "cpu", precision: str | None = None
) -> bytes:
    """The ONNX file that `load_bundle` would run, checked against its checksum."""
    path = folder_path(folder)

    def read(text: bytes) -> bytes:
        manifest = _parse(path, text)
        return read_file(path, manifest, choose_graph(manifest, path, device, precision).file)

    return with_manifest(path, read)


def folder_path(folder: Folder) -> Path:
    return checks.path("A bundle's folder", folder)


def self_test(runtime: Runtime, graph: Graph, golden: bytes, folder: Path) -> None:
    try:
        content = json.loads(golden)
        with np.errstate(over="raise"):
            inputs = checked(content["inputs"])
        expected = content.get("graphs", {}).get(graph.file, content)
        points = SELF_TEST_POINTS[graph.precision]
        correction, weights = runtime.run(inputs)
        # A network that adds little to the correction still shows its faults in the weights.
        passed = _agree(correction, expected["correction"], points) and (
            _agree(weights, expected.get("modality_weights", weights), _SELF_TEST_WEIGHTS)
        )
    except (*MALFORMED, InvalidInput):
        raise BundleError(
            "bundle_damaged", f"{folder / GOLDEN} is not a self-test: export the bundle again."
        ) from None
    if not passed:
        raise BundleError(
            "bundle_self_test",
            f"{folder / graph.file} gives wrong answers with this device's {runtime.name}: "
            "export the bundle again, or use another precision or device.",
        )


def _agree(found: NDArray[np.float32], expected: ArrayLike, within: float) -> bool:
    return np.allclose(found, np.array(expected, float).reshape(found.shape), 0, within)


@lru_cache(maxsize=8)
def _parse(folder: Path, text: bytes) -> Manifest:
    return Manifest.from_json(text, str(folder))


@lru_cache(maxsize=8)
def _load(folder: Path, text: bytes, device: str, graph: Graph) -> Bundle:
    manifest = _parse(folder, text)
    golden = read_file(folder, manifest, GOLDEN)
    runtime = open_runtime(read_file(folder, manifest, graph.file), device)
    self_test(runtime, graph, golden, folder)
    return Bundle(manifest, runtime, graph, device)


def choose_graph(manifest: Manifest, folder: Path, device: str, precision: str | None) -> Graph:
    graphs = manifest.graphs_for(device)
    for graph in graphs:
        if precision in (None, graph.precision):
            return graph
    if precision not in (None, *SELF_TEST_POINTS):
        raise InvalidInput(
            "unknown_precision", f"precision must be 'fp32', 'fp16' or 'int8', not {precision!r}."
        )
    target = target_of(device)
    advice = f"`pdsdk export CHECKPOINT --target {target}` writes each that it can run"
    if precision and (target, precision) not in GRAPH_FILES:
        advice = f"{precision} is for the device 'tensorrt', from `pdsdk export --target jetson`"
    has = f", only {' and '.join(graph.precision for graph in graphs)}" if graphs else ""
    raise BundleError(
        "graph_absent",
        f"{folder} holds no {f'{precision} ' if precision else ''}graph for {device}{has}: "
        f"{advice}.",
    )
