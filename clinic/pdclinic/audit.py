"""Who read or changed what. Nothing in the product edits or deletes these rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from pdclinic import tables

#: The actor for what is done with `pdsdk clinic`. No user's name can contain a space.
COMMAND_LINE = "command line"


def note(
    connection: sa.Connection, actor: str, action: str, patient: str | None = None, detail: str = ""
) -> None:
    """`patient` is a key. `detail` outlives an erasure, so it holds no name, score or entry id."""
    note_all(connection, actor, action, [(patient, detail)])


def note_all(
    connection: sa.Connection, actor: str, action: str, about: Iterable[tuple[str | None, str]]
) -> None:
    """A row for each (patient, detail)."""
    shared = {"at": tables.now(), "actor": actor, "action": action}
    if rows := [shared | {"patient": patient, "detail": detail} for patient, detail in about]:
        connection.execute(tables.audit.insert(), rows)


def read(
    connection: sa.Connection, *, patient: str | None = None, before: int | None = None, most: int
) -> Sequence[sa.Row[Any]]:
    """Newest first, each with the patient's `record_number` unless the patient was erased."""
    audit, patients = tables.audit, tables.patients
    query = sa.select(audit, patients.c.record_number).outerjoin(
        patients, patients.c.key == audit.c.patient
    )
    if patient is not None:
        query = query.where(audit.c.patient == patient)
    if before is not None:
        query = query.where(audit.c.id < before)
    return connection.execute(query.order_by(audit.c.id.desc()).limit(most)).all()
