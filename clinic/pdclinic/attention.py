"""Keeps the facts from which `pdclinic.attention_alerts` tells who needs attention."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import date
from functools import partial
from typing import Any

import sqlalchemy as sa

from pdclinic import records, tables
from pdclinic.attention_tables import facts
from pdclinic.attention_voice import Watch, watched
from pdclinic.database import upsert
from pdclinic.patients import Patient
from pdsdk.entries import Examination
from pdsdk.history import VOICE_DAYS, comparable_series

#: Failing on this many days, with no recording between, is an alert at once.
FAILED_DAYS = 3

# Every sync runs these, and building a statement costs more than running it.
_row = tables.records.c
_PATIENT = sa.bindparam("patient", type_=sa.Integer)
_KNOWN = facts.select().where(facts.c.patient_id == _PATIENT)
_UPDATE = facts.update().where(facts.c.patient_id == _PATIENT)
_SEEN = sa.func.coalesce(_KNOWN.with_only_columns(facts.c.serial).scalar_subquery(), 0)
_CHANGED = (
    sa.select(_row.kind, sa.func.min(_row.day))
    .where(_row.patient_id == _PATIENT, _row.serial > _SEEN)
    .group_by(_row.kind)
)


def _days(kind: str) -> sa.Select[int]:
    return sa.select(_row.day).where(
        _row.patient_id == _PATIENT, _row.kind == kind, ~_row.withdrawn
    )


_LAST_DAYS = sa.select(
    *(
        _days(k).order_by(_row.day.desc()).limit(1).scalar_subquery()
        for k in ("recording", "attempt")
    )
)
_FAILED = _days("attempt").where(_row.day > sa.bindparam("after")).distinct()


def refresh(connection: sa.Connection, patient: Patient) -> None:
    """Called in the transaction that changed this patient's records, with the patient locked."""
    this = {"patient": patient.id}
    earliest = {kind: day for kind, day in connection.execute(_CHANGED, this)}  # noqa: C416
    if earliest.keys().isdisjoint(("recording", "attempt", "examination")):
        return
    known = connection.execute(_KNOWN, this).one_or_none()
    recorded, tried = connection.execute(_LAST_DAYS, this).one()
    new = {"serial": patient.serial, "recording_day": recorded, "attempt_day": tried}
    if tried and tried > (after := recorded or 0):
        days = connection.scalars(_FAILED, this | {"after": after}).all()
        if len(days) >= FAILED_DAYS:
            new |= {"failed_after": after, "failed_days": len(days), "failed_to": tried}
    if "examination" in earliest:
        new |= _last_examination(records.examinations(connection, [patient.id])[patient.id])
    # A long history comes oldest first, and a change from years ago is no news.
    if "recording" in earliest and (recorded or 0) > date.today().toordinal() - VOICE_DAYS:
        watch = Watch(*(getattr(known, name, None) for name in Watch._fields))
        read = partial(records.voice_rows, connection, patient)
        new |= watched(watch, earliest["recording"], recorded, read)._asdict()
    if known:
        connection.execute(_UPDATE, this | new)
    else:
        connection.execute(facts.insert(), {"patient_id": patient.id, **new})


def refresh_examinations(connection: sa.Connection, ids: Collection[int]) -> None:
    """In place of `refresh`, for any number of patients of whom nothing else has changed."""
    held = records.examinations(connection, ids)
    rows = [{"patient_id": id, **_last_examination(held[id])} for id in ids]
    if rows:
        upsert(connection, facts, rows, serial=0)


def _last_examination(held: Iterable[records.Stored]) -> dict[str, Any]:
    known = (item.as_known for item in held if not item.entry.withdrawn)
    given = [e for e in known if isinstance(e, Examination) and e.source == "clinician"]
    last = comparable_series(given)[0][-1] if given else None
    values = {name: getattr(last, name, None) for name in ("motor_updrs", "scale", "state")}
    return {"examination_day": last and last.day.toordinal(), **values}
