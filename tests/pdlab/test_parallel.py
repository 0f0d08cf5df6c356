"""Workers are started only for work that is worth them."""

import os
from types import SimpleNamespace

import pytest

from pdlab import parallel


@pytest.mark.parametrize(("seconds", "here"), [(0.01, 6), (1, 1)])
def test_the_pace_decides_where_the_rest_is_done(monkeypatch, seconds, here):
    clock = iter(step * seconds for step in range(100))
    monkeypatch.setattr(parallel, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 2)
    done = list(parallel.map_tasks(lambda n: (n, os.getpid()), [(n,) for n in range(6)]))
    assert [number for number, _ in done] == list(range(6))
    assert [process for _, process in done].count(os.getpid()) == here
