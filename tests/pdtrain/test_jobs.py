import os
import signal
from pathlib import Path

import pytest
import torch

import pdsdk
from pdtrain.jobs import Runner


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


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


def test_finished_work_waits_until_it_is_saved_and_a_damaged_part_is_done_again(tmp_path):
    calls = []

    def work(shared, job, device):
        calls.append(job)
        return [shared * job] * 100

    with pytest.raises(OSError, match="disk"), Runner("cpu", 1).until_saved() as runner:
        first = runner.run(work, 10, range(3))
        raise OSError("the disk is full")
    (part,) = tmp_path.glob("pdsdk/runs/*/1")
    part.write_bytes(part.read_bytes()[:50])
    with Runner("cpu", 1).until_saved() as runner:
        assert runner.run(work, 10, range(3)) == first
    assert calls == [0, 1, 2, 1]
    assert not list(tmp_path.glob("pdsdk/runs/*"))


def test_workers_leave_ctrl_c_to_the_command_and_their_death_is_one_error():
    def work(shared, job, device):
        signal.raise_signal(job)

    assert Runner("cpu", 2).run(work, None, [signal.SIGINT]) == [None]
    with pytest.raises(pdsdk.Error, match="fewer --jobs"):
        Runner("cpu", 2).run(work, None, [signal.SIGKILL])


def test_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Runner.create().device == "cpu"
    with pytest.raises(pdsdk.Error, match="no CUDA GPU"):
        Runner.create("cuda")
