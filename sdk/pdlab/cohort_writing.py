"""Writes a cohort as the folder that `pdlab.cohort_folder` reads."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from pdacoustics.names import CORE_MEASURES, MEASURES
from pdlab.cohort import Cohort
from pdlab.cohort_folder import ABOUT, FORMAT_VERSION, TABLES, table_paths
from pdlab.progress import progress
from pdlab.table_files import csv_bytes
from pdsdk.errors import InvalidInput
from pdsdk.private_files import owner_only

_EXAMINATION_FIELDS = ("motor_updrs", "scale", "state", "source", "hoehn_yahr")
_RECORDING_FIELDS = ("microphone", "medication", "engine", "definitions_version")


def write_cohort(cohort: Cohort, folder: str | Path) -> None:
    """Write the three tables and cohort.json, readable by their owner alone, or nothing.

    The folder holds measures, not audio. UCI's interpolated labels have no place in it.
    """
    folder = Path(folder)
    check_free(folder)
    about = {
        "version": FORMAT_VERSION,
        "name": cohort.name,
        "credit": cohort.credit,
        "synthetic": cohort.synthetic,
    }
    people = [(p.id, p.profile.birth_year, p.profile.sex) for p in cohort.patients]
    # Patients go last: what a killed process leaves is then not mistaken for a cohort.
    contents = {
        ABOUT: f"{json.dumps(about, indent=2)}\n".encode(),
        "recordings.csv": csv_bytes(_recording_rows(cohort)),
        "examinations.csv": csv_bytes(_examination_rows(cohort)),
        "patients.csv": csv_bytes([TABLES["patients"], *people]),
    }
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as undo:
        for name, content in contents.items():
            with open(folder / name, "xb", opener=owner_only) as file:
                undo.callback((folder / name).unlink)
                file.write(content)
        undo.pop_all()


def check_free(folder: Path) -> None:
    """Refuse a place where writing would replace a file, or stand beside another cohort's."""
    taken = [folder] if folder.is_file() else []
    if folder.is_dir():
        taken = [*folder.glob(ABOUT), *(p for name in TABLES for p in table_paths(folder, name))]
    if taken:
        raise InvalidInput(
            "output_exists", f"{taken[0]} exists and is never replaced: choose a new folder."
        )


def _examination_rows(cohort: Cohort) -> Iterator[Sequence[object]]:
    yield ("patient", "date", *_EXAMINATION_FIELDS)
    for patient in cohort.patients:
        for entry in patient.examinations:
            if not entry.withdrawn:
                # A bare date is read as midnight UTC.
                when = entry.at.isoformat().removesuffix("T00:00:00+00:00")
                yield (patient.id, when, *(getattr(entry, name) for name in _EXAMINATION_FIELDS))


def _recording_rows(cohort: Cohort) -> Iterator[Sequence[object]]:
    taken = {name for p in cohort.patients for entry in p.recordings for name in entry.measures}
    names = [name for name in MEASURES if name in taken or name in CORE_MEASURES]
    yield (*TABLES["recordings"], *names, *_RECORDING_FIELDS)
    for patient in progress(cohort.patients, "Writing", "patients"):
        for entry in patient.recordings:
            if not entry.withdrawn:
                yield (
                    patient.id,
                    entry.at.isoformat(),
                    *map(entry.measures.get, names),
                    *(getattr(entry, name) for name in _RECORDING_FIELDS),
                )
