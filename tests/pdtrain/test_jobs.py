import os
from pathlib import Path

import pytest
import torch

import pdsdk
from pdtrain.jobs import Runner


def test_an_interrupted_run_resumes_and_leaves_nothing_behind():
    calls, failing = [], [3]

    def work(shared, job, device):
        if job in failing:
            raise KeyboardInterrupt
        calls.append(job)
        return shared * job

    with pytest.raises(KeyboardInterrupt):
        Runner("cpu", 1).run(work, 10, range(5))
    runs = Path(os.environ["XDG_CACHE_HOME"], "pdsdk", "runs")
    assert [folder.stat().st_mode & 0o777 for folder in runs.iterdir()] == [0o700]
    failing.clear()
    assert Runner("cpu", 1).run(work, 10, range(5)) == [0, 10, 20, 30, 40]
    assert calls == [0, 1, 2, 3, 4]
    assert not list(runs.iterdir())


def test_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Runner.create().device == "cpu"
    with pytest.raises(pdsdk.Error, match="no CUDA GPU"):
        Runner.create("cuda")
