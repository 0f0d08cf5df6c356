"""Examinations from a spreadsheet: all of them, or none."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from pdclinic import audit, examinations, patients, records, tables
from pdclinic.database import Database
from pdclinic.errors import Refused
from pdclinic.patients import Patient
from pdclinic.records import Stored
from pdlab.entry_columns import ALIASES, read_examinations
from pdlab.tables import Table, read_table
from pdsdk.entries import Examination

MOST_BYTES, MOST_ROWS = 8 * 2**20, 10_000
COLUMNS = ("record_number", "date", "motor_updrs", "scale")

_ACTION = "import examinations"
#: Patients whose examinations are in memory at once.
_BATCH = 500
_ALIASES = ALIASES | {
    "record_number": (
        *("record_no", "record", "mrn", "medical_record_number", "hospital_number"),
        *(*ALIASES["patient"], "patient"),
    ),
    "motor_updrs": ("motor_score", "score"),
}


@dataclass(frozen=True)
class Row:
    number: int
    patient: Patient
    examination: Examination
    #: `new`, `differs` (new, beside another score for that day, state and scale), `held`,
    #: `withdrawn` (by the clinic, earlier) or `repeat` (of a row above).
    outcome: str


@dataclass
class Report:
    file: str
    notes: list[str]
    rows: list[Row] = field(default_factory=list)


def import_examinations(database: Database, actor: str, name: str, content: BinaryIO) -> Report:
    table = _read(name, content)
    numbers, given = table.texts("record_number", required=True), read_examinations(table)
    table.note_unread_columns()
    report = Report(table.name, table.notes)
    with database.writing() as connection:
        owners = _owners(connection, table, numbers)
        people = patients.by_ids(connection, owners, lock=True)
        for batch in (people[start : start + _BATCH] for start in range(0, len(people), _BATCH)):
            held, new = records.examinations(connection, [patient.id for patient in batch]), {}
            for patient in batch:
                own = {index: given[index] for index in owners[patient.id]}
                rows = _sorted_out(table, patient, own, held[patient.id])
                unknown = [row.examination for row in rows if row.outcome in ("new", "differs")]
                new[patient.id] = examinations.timed(unknown, held[patient.id])
                report.rows += rows
            examinations.add(connection, actor, _ACTION, new)
            # The report still tells what the clinic holds of these.
            looked_at = ((patient.key, "none new") for patient in batch if not new[patient.id])
            audit.note_all(connection, actor, _ACTION, looked_at)
    report.rows.sort(key=lambda row: row.number)
    return report


def _read(name: str, content: BinaryIO) -> Table:
    if not name:
        raise Refused("no_file", "Choose a file first.")
    with tempfile.TemporaryDirectory() as folder:  # which only this user can open
        # The reader names the file in its messages, and goes by its suffix.
        path = Path(folder, re.sub(r"[^\w .()-]", "_", name)[-60:].strip(". ") or "upload")
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        table = read_table(path, COLUMNS, _ALIASES)
    if not 0 < len(table) <= MOST_ROWS:
        raise Refused(
            "table_size",
            f"{table.name} has {len(table):,} rows below its header: give 1 to {MOST_ROWS:,}.",
        )
    return table


def _owners(
    connection: sa.Connection, table: Table, numbers: Sequence[str]
) -> dict[int, list[int]]:
    """patient's id -> the indices of their rows"""
    folded, column = list(map(patients.record_folded, numbers)), tables.patients.c
    query = sa.select(column.record_folded, column.id).where(column.record_folded.in_(set(folded)))
    ids = {number: patient_id for number, patient_id in connection.execute(query)}  # noqa: C416
    if unknown := [index for index, number in enumerate(folded) if number not in ids]:
        rows = ", ".join(str(table.row_numbers[index]) for index in unknown[1:21])
        more = f" Other rows with unknown numbers: {rows}{', ...' * (len(unknown) > 21)}."
        raise table.error(
            unknown[0],
            "record_number",
            "unknown_patient",
            f"no patient has the record number {numbers[unknown[0]][:70]!r}: correct it, add the "
            f"patient first or delete the row.{more if rows else ''}",
        )
    owners = defaultdict(list)
    for index, number in enumerate(folded):
        owners[ids[number]].append(index)
    return owners


def _sorted_out(
    table: Table, patient: Patient, given: dict[int, Examination], held: Sequence[Stored]
) -> list[Row]:
    """What the clinic has withdrawn stays out: the spreadsheet may predate the correction."""
    ours = [i.entry for i in held if i.from_clinic and isinstance(i.entry, Examination)]
    standing = [e for e in ours if not e.withdrawn]
    outcomes = dict.fromkeys(map(examinations.content_of, ours), "withdrawn")
    outcomes |= dict.fromkeys(map(examinations.content_of, standing), "held")
    scores = defaultdict(set)
    for e in (
        *standing,
        *(e for e in given.values() if examinations.content_of(e) not in outcomes),
    ):
        scores[e.day, e.state, e.scale].add(e.motor_updrs)
    rows = []
    for index, e in given.items():
        try:
            examinations.check_date(e.day, patient)
        except Refused as error:
            raise table.error(index, "date", error.code, error.message) from None
        if_new = "differs" if len(scores[e.day, e.state, e.scale]) > 1 else "new"
        outcome = outcomes.get(content := examinations.content_of(e), if_new)
        rows.append(Row(table.row_numbers[index], patient, e, outcome))
        outcomes[content] = "repeat"
    return rows
