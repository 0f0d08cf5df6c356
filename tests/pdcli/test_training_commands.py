import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import pdsdk
from pdlab.cohort_writing import write_cohort
from pdlab.simulation import simulate_cohort
from pdtrain.presets import PRESETS


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "edge", replace(PRESETS["edge"], hidden=16, epochs=1))
    cohort = simulate_cohort(patients=10, schedule="daily")
    write_cohort(replace(cohort, name="<b>St Anne</b>"), tmp_path / "clinic")
    return tmp_path / "clinic"


def test_a_clinics_folder_becomes_a_bundle_that_a_device_loads(pdsdk_command, clinic, tmp_path):
    status, out, _ = pdsdk_command("train", clinic, "--out", tmp_path / "bundle", "--jobs", 1)
    patient = pdsdk.Forecaster(birth_year=1950, sex="male", model=tmp_path / "bundle")
    patient.add_examination(motor_updrs=20, scale="updrs")
    assert status == 0
    assert patient.forecast().model_version in out
    assert "10 synthetic patients" in out


def test_the_summary_the_predictions_and_the_report_agree(pdsdk_command, clinic, tmp_path):
    table, report = tmp_path / "p.csv", tmp_path / "r.html"
    options = ("--repeats", 1, "--ablations", "--json", "--predictions", table, "--report", report)
    summary = json.loads(pdsdk_command("evaluate", clinic, *options)[1])
    rows = [
        r for r in csv.DictReader(table.read_text("utf-8-sig").splitlines()) if r["horizon"] == "0"
    ]
    errors = [float(row["value"]) - float(row["actual"]) for row in rows]
    assert len(rows) == summary["n"] == 20
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(summary["rmse"], abs=1e-3)
    assert len(summary["ablations"]) == 7
    page = report.read_text()
    assert page.count("<img") == 6
    assert f"<td>{summary['rmse']:.2f}</td>" in page
    assert "&lt;b&gt;St Anne" in page and "<b>" not in page


def test_nobodys_files_are_written_over(pdsdk_command, clinic):
    before = {file: file.read_bytes() for file in clinic.iterdir()}
    assert pdsdk_command("train", clinic, "--out", clinic)[0] == 1
    assert pdsdk_command("evaluate", clinic, "--predictions", clinic / "patients.csv")[0] == 1
    assert {file: file.read_bytes() for file in clinic.iterdir()} == before
