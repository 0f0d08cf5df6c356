import json

import pytest


@pytest.fixture
def clinic(tmp_path):
    tables = {
        "patients": "patient,birth_year,sex,ward\na,1950,F,2\nb,1960,M,3\n",
        "examinations": (
            "patient,date,motor_updrs,scale,state\n"
            "a,2024-01-01,20,updrs,off\na,2024-01-01,11,updrs,on\na,2024-03-31,24,updrs,off\n"
            "b,2024-01-01,30,mds-updrs,on\n"
        ),
        "recordings": "patient,time,hnr,ppe\na,2024-01-02,20,\na,2024-01-03,21,0.2\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return tmp_path


def test_json_goes_to_standard_output_and_notes_to_standard_error(pdsdk_command, clinic):
    status, out, err = pdsdk_command("cohort", clinic, "--json")
    figures = json.loads(out)
    assert (status, err) == (0, "note: patients.csv: columns not used: ward.\n")
    assert [figures[name] for name in ("patients", "examinations", "recordings")] == [2, 4, 2]
    assert figures["age"] == {"lowest": 64, "median": 69, "highest": 74}
    assert figures["scores"]["updrs"] == {"lowest": 11, "median": 20, "highest": 24}
    assert (figures["follow_ups"], figures["days_between_examinations"]["median"]) == (1, 90)
    assert (figures["missing_measures"]["ppe"], figures["missing_measures"]["dfa"]) == (1, 2)
    assert "hnr" not in figures["missing_measures"]


def test_a_cohort_with_nothing_to_train_on_says_so(pdsdk_command, clinic):
    (clinic / "examinations.csv").write_text("patient,date,motor_updrs,scale\n")
    status, out, _ = pdsdk_command("cohort", clinic)
    assert status == 0
    assert "training needs patients examined twice" in out


def test_the_uci_table_as_a_folder_keeps_its_figures_and_credit(pdsdk_command, uci_table, tmp_path):
    status, out, _ = pdsdk_command("cohort", uci_table, "--out", tmp_path)
    assert status == 0
    assert {"42", "124", "82", "5875", "Tsanas,"} <= set(out.split())
    assert pdsdk_command("cohort", tmp_path) == (0, out, "")


def test_a_simulated_cohort_stays_labelled_synthetic(pdsdk_command, tmp_path):
    assert pdsdk_command("cohort", "simulated-unrelated", "--out", tmp_path)[0] == 0
    assert "simulated-unrelated (synthetic" in pdsdk_command("cohort", tmp_path)[1]


def test_an_error_is_one_line(pdsdk_command, clinic):
    assert "never replaced" in pdsdk_command("cohort", clinic, "--out", clinic)[2]
    (clinic / "recordings.csv").write_text("patient,time,hnr\na,01/02/2024,20\n")
    status, out, err = pdsdk_command("cohort", clinic)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith("pdsdk: recordings.csv, row 2, column time: ")
