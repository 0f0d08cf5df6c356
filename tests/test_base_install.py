"""The wheel alone, in a new environment outside the checkout, as a user would install it."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HEAVY = {"torch", "scipy", "librosa", "parselmouth"}
PROGRAM = """
import sys, pdsdk
with pdsdk.Forecaster(birth_year=1958, sex="female", path="journal.db") as patient:
    patient.add_examination(motor_updrs=21, scale="updrs", state="off", at="2026-03-02")
    patient.add_recording(sys.argv[1], at="2026-03-20T09:10+01:00")
    print(patient.forecast(horizon_days=30, at="2026-03-21").value)
print(*{name.split(".")[0] for name in sys.modules})
"""


def run(*command, home):
    # Built from nothing: ONNX Runtime also holds its telemetry back wherever CI is set.
    environment = {"HOME": str(home), "PATH": os.defpath}
    return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    source = shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build"))
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
    subprocess.run([*pip, "--constraint", ROOT / "requirements-dev.txt", source], check=True)
    shutil.rmtree(source)
    return python.parent


@pytest.fixture
def vowel(data):
    return data / "vowels" / "minsk" / "ALS" / "008.wav"


def test_a_real_recording_gives_one_forecast_through_python_and_the_command(
    programs, vowel, tmp_path
):
    value = run(programs / "python", "-c", PROGRAM, vowel, home=tmp_path).stdout.split()[0]
    for words in (
        ("create", "j.db", "--birth-year", "1958", "--sex", "female"),
        ("add-examination", "j.db", "21", "--scale", "updrs", "--at", "2026-03-02"),
        ("add-recording", "j.db", vowel, "--at", "2026-03-20T09:10+01:00"),
        ("forecast", "j.db", "--horizon-days", "30", "--at", "2026-03-21", "--json"),
    ):
        result = run(programs / "pdsdk", "patient", *words, home=tmp_path)
        assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    forecast = json.loads(result.stdout)
    assert (forecast["value"], forecast["check_ins"]) == (float(value), 1)


def test_the_demo_runs_and_writes_nothing(programs, tmp_path):
    assert "Forecast for" in run(programs / "pdsdk", "demo", home=tmp_path).stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", [("train", "uci", "--out", "b"), ("evaluate", "uci")])
def test_a_missing_extra_is_one_line_that_names_it(programs, tmp_path, words):
    result = run(programs / "pdsdk", *words, home=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "pdsdk[train]" in result.stderr


def test_a_forecast_imports_nothing_heavy_and_leaves_only_the_journal_at_home(tmp_path):
    """Here, where the heavy libraries are installed and could be imported."""
    import soundfile

    from pdacoustics import synthesize

    soundfile.write(tmp_path / "aah.wav", synthesize(), 44100)
    (home := tmp_path / "home").mkdir()
    imported = set(
        run(sys.executable, "-c", PROGRAM, tmp_path / "aah.wav", home=home).stdout.split()
    )
    assert "onnxruntime" in imported
    assert not imported & HEAVY
    assert list(home.rglob("*")) == [home / "journal.db"]
