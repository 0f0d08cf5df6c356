import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

import pdsdk
from pdexport import bundle_writer
from pdexport.bundle_writer import CHECKPOINT, GRAPH, write_bundle
from pdexport.parity import Reference
from pdlab.simulation import simulate_cohort
from pdsdk.bundle import SHIPPED
from pdtrain.checkpoint import Checkpoint
from pdtrain.examples import examination_examples


def test_int8_agrees_with_torch_on_patients_that_the_export_never_saw(trained):
    checkpoint, _, folder = trained
    windows = examination_examples(simulate_cohort(patients=20, seed=99), 0).device_batches()
    reference = Reference.of(checkpoint, windows)
    assert reference.corrections.std() > 1
    assert 0 < reference.drift(onnx.load(folder / GRAPH)).max() < 0.1


def test_the_shipped_graph_has_quantized_lstms_and_suits_a_phone():
    model = onnx.load(SHIPPED / GRAPH)
    operators = Counter(node.op_type for node in model.graph.node)
    assert (operators["DynamicQuantizeLSTM"], operators["LSTM"]) == (4, 0)
    assert operators["MatMulInteger"] > 10
    assert (SHIPPED / GRAPH).stat().st_size < 1e6


def test_a_bundle_holds_no_path_and_no_patients_window(trained):
    _, windows, folder = trained
    for file in folder.iterdir():
        assert str(Path(pdsdk.__file__).parents[1]).encode() not in file.read_bytes()
    golden = json.loads((folder / "golden.json").read_text())["inputs"]["voice"][0]
    assert np.abs(windows["voice"][:, 0] - golden).max((1, 2)).min() > 0.1


def test_the_checkpoint_gives_the_same_forecaster_back(trained):
    checkpoint, windows, folder = trained
    loaded = Checkpoint.load(folder / CHECKPOINT)
    assert (loaded.preset, loaded.calibration) == (checkpoint.preset, checkpoint.calibration)
    assert np.array_equal(*(Reference.of(c, windows).corrections for c in (loaded, checkpoint)))
    with pytest.raises(pdsdk.Error, match="not a checkpoint"):
        Checkpoint.load(folder / GRAPH)


def test_an_export_that_drifts_leaves_the_earlier_bundle(trained, tmp_path, monkeypatch):
    checkpoint, windows, folder = trained
    earlier = shutil.copytree(folder, tmp_path / "bundle")
    monkeypatch.setattr(bundle_writer, "to_int8", lambda *_: (onnx.load(SHIPPED / GRAPH), 0))
    with pytest.raises(pdsdk.BundleError, match="differs from torch"):
        write_bundle(checkpoint, windows, earlier)
    assert (earlier / GRAPH).read_bytes() == (folder / GRAPH).read_bytes()
    assert list(tmp_path.iterdir()) == [earlier]
