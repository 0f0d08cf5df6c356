import io
from datetime import date, datetime

import openpyxl
import pytest
import sqlalchemy as sa

from pdclinic import attention_alerts, audit, examinations
from pdclinic.dashboard import examination_import

HEADER = "record_number,date,motor_updrs,scale,state\n"


def upload(desk, content, name="visits.csv"):
    return desk.submit("/import", files={"file": (name, content)})


def held(desk, patient):
    given = [item.entry for item in desk.clinic.stored(patient) if not item.entry.withdrawn]
    return sorted((str(e.day), e.motor_updrs, e.scale, e.state) for e in given)


def test_it_says_what_was_and_was_not_new(desk, patient):
    desk.clinic.examine(patient, 20, date(2025, 1, 10))
    desk.clinic.examine(patient, 30, date(2025, 3, 10))
    typo = desk.clinic.examine(patient, 71, date(2025, 2, 10))
    desk.clinic.act(examinations.withdraw, patient, typo.id)
    rows = ["01-10,20", "02-10,71", "03-10,31", "04-10,25", "04-10,25"]
    text = HEADER + "".join(f"{patient.record_number},2025-{row},UPDRS,off\n" for row in rows)
    report = examination_import.import_examinations(
        desk.clinic.database, "test", "visits.csv", io.BytesIO(text.encode())
    )
    outcomes = {row.number: row.outcome for row in report.rows}
    assert outcomes == {2: "held", 3: "withdrawn", 4: "differs", 5: "new", 6: "repeat"}
    assert [score for _, score, *_ in held(desk, patient)] == [20, 30, 31, 25]
    assert "5 rows: 0 new, 5 not new" in upload(desk, text).said


def test_a_workbook_and_a_european_csv_give_the_same(desk):
    one, other = desk.clinic.add_patient("0071"), desk.clinic.add_patient("0072")
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Motor scores"])
    book.active.append(["MRN", "Visit date", "Score", "Scale", "State", "Rater"])
    book.active.append([71, datetime(2025, 3, 20), 21.5, "MDS-UPDRS III", "OFF", "x"])
    book.save(saved)
    said = upload(desk, saved.getvalue(), "Visits (März).xlsx").said
    assert "1 row: 1 new" in said and "columns not used: Rater" in said
    text = "Record no.;Date;Motor UPDRS;Scale;State\r\n72;20.03.2025;21,5;mds-updrs;off\r\n"
    upload(desk, text.encode("utf-16"))
    assert held(desk, one) == held(desk, other) == [("2025-03-20", 21.5, "mds-updrs", "off")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody,2025-02-01,20,updrs,on", "column record_number: no patient has the record number"),
        ("{},2025-02-01,120,updrs,on", "column motor_updrs: A score of 120 is off the scale"),
        ("{},2025-02-01,20,,on", "column scale: a value is needed"),
        ("{},2025-02-01,20,updrs,maybe", "column state: state cannot be 'maybe'"),
        ("{},2999-02-01,20,updrs,on", "column date: "),
        ("{},1979-02-01,20,updrs,on", "column date: An examination on 1979-02-01 is not after"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(desk, patient, row, message):
    young = desk.new_patient(born=date(1980, 1, 1))
    good = [f"{one.record_number},2025-01-01,20,updrs,on\n" for one in (patient, young)]
    page = upload(desk, f"{HEADER}{''.join(good)}{row.format(young.record_number)}\n{good[1]}")
    assert page.status_code == 400
    assert f"Nothing was imported. visits.csv, row 4, {message}" in page.said
    assert held(desk, patient) == held(desk, young) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", HEADER, "has 0 rows"),
        ("a.csv", HEADER + "1,2,3,4,5\n" * 10_001, "has 10,001 rows"),
        ("a.xls", "x", ".xls files are not supported"),
        ("sub/" + "é" * 300 + ".csv", "name,date\n", "has no column record_number"),
    ],
    ids=["empty", "no rows", "too long", "old Excel", "odd name"],
)
def test_an_unusable_file_is_refused_with_its_cause(desk, name, content, message):
    page = upload(desk, content, name)
    assert page.status_code == 400 and message in page.said


def test_a_file_may_be_larger_than_other_requests_up_to_its_own_limit(desk, patient):
    row = f"{patient.record_number},2025-01-01,20,updrs,on,{'x' * 100_000}\n"
    header = HEADER.replace("\n", ",notes\n")
    assert "15 rows: 1 new" in upload(desk, header + row * 15).said
    refused = upload(desk, header + row * 90)
    assert refused.status_code == 413 and "nothing was kept" in refused.text


def test_the_statements_do_not_grow_with_the_patients(desk):
    """On SQLite every sync and page waits for an import, and fails after 30 seconds."""
    people = [desk.new_patient() for _ in range(30)]
    text = HEADER + "".join(f"{p.record_number},2025-01-01,{p.id % 50},updrs,on\n" for p in people)
    statements, engine = [], desk.clinic.database.engine
    sa.event.listen(engine, "before_execute", note := lambda *call: statements.append(call))
    assert "30 rows: 30 new" in upload(desk, text).said
    sa.event.remove(engine, "before_execute", note)
    assert len(statements) < 20
    with desk.clinic.database.reading() as connection:
        for p in people:
            assert attention_alerts.of_patient(connection, p, date.today()).motor_updrs == p.id % 50
            (line,) = audit.read(connection, patient=p.key, most=1)
            assert (line.action, line.detail) == ("import examinations", "record 1")


def test_pasted_exports_are_one_table_and_a_cut_is_never_a_score(desk, patient):
    header, row = "record_number,date,scale,motor_updrs\n", patient.record_number + ",{},updrs,{}\n"
    text = header + row.format("2025-01-01", 20) + header + row.format("2025-02-01", 31)
    assert "row 4, column motor_updrs: the row ends after 3" in upload(desk, text[:-6]).said
    assert "2 rows: 2 new" in upload(desk, text).said
    assert [score for _, score, *_ in held(desk, patient)] == [20, 31]
