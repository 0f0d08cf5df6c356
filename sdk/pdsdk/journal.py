"""One patient's entries. Whatever order they arrive in, and however often, the result is equal."""

from __future__ import annotations

import json
import math
import sqlite3
import struct
import uuid
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from pdacoustics.names import CORE_MEASURES
from pdsdk import checks, times
from pdsdk.entries import KINDS, Entry, Event, Examination, Profile, Recording
from pdsdk.errors import InvalidInput, JournalError
from pdsdk.history import EXAMINATION_DAYS, VOICE_DAYS, VoiceRow, is_known, voice_row
from pdsdk.journal_file import APPLICATION_ID, FORMAT_VERSION, JournalFile

E = TypeVar("E", bound=Entry)
Row = tuple[Any, ...]

# A recording's columns are its `VoiceRow`, so that a forecast parses no JSON for them; `details`
# holds whatever has no column. SQLite checks its pages' structure but not their content, hence
# the checksums.
_SCHEMA = (
    "CREATE TABLE patient (uuid TEXT, birth_year INTEGER, sex TEXT, checksum INTEGER)",
    """CREATE TABLE entries (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, withdrawn INTEGER NOT NULL, at TEXT NOT NULL,
        details TEXT NOT NULL, instant INTEGER NOT NULL, day INTEGER NOT NULL, microphone TEXT,
        engine TEXT, definitions_version INTEGER, medication TEXT, measures BLOB,
        checksum INTEGER NOT NULL)""",
    "CREATE INDEX entries_by_day ON entries (kind, day)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_STORED_TABLES = "SELECT sql FROM sqlite_master WHERE name IN ('patient', 'entries')"
_SETTING = ("microphone", "engine", "definitions_version", "medication")
#: Across time zones an earlier instant can carry a later date.
_ZONE_DAYS = 2
_LIVE = "FROM entries WHERE kind = ? AND day BETWEEN ? AND ? AND NOT withdrawn"


@dataclass(frozen=True)
class Recent:
    """The part of a journal that a forecast for one moment can depend on."""

    examinations: list[Examination]
    events: list[Event]
    voice: list[VoiceRow]


class Journal:
    """With a profile it is created if need be; without one it must exist."""

    def __init__(self, path: Path | None, profile: Profile | None) -> None:
        self._file = JournalFile(path, create=profile is not None)
        try:
            if self._file.is_blank() and profile is not None:
                self._create(profile)
            self.id, self.profile = self._verify()
            if profile not in (None, self.profile):
                raise JournalError(
                    "profile_conflict",
                    f"{self._file.name} belongs to a patient with another birth year or sex: "
                    "check both, or use another path.",
                )
            self._file.make_private()
        except BaseException:
            self._file.close()
            raise

    def add(self, entry: E) -> E:
        """The entry as it now stands: a repeat keeps the earliest time, and stays withdrawn."""
        with self._file.writing() as connection:
            return _merge(connection, entry)

    def merge(self, journal_id: str, entries: Iterable[Entry]) -> None:
        """Take in a copy of this journal. An empty journal becomes that journal."""
        with self._file.writing() as connection:
            own_id = connection.execute("SELECT uuid FROM patient").fetchone()[0]
            in_use = connection.execute("SELECT 1 FROM entries LIMIT 1").fetchone()
            if in_use and journal_id != own_id:
                raise JournalError(
                    "other_journal",
                    "The export comes from another journal, and may be another patient's: "
                    "restore it to a new path.",
                )
            _set_patient(connection, journal_id, self.profile)
            for entry in entries:
                _merge(connection, entry)
        self.id = journal_id

    def withdraw(self, entry_id: str) -> Entry:
        with self._file.writing() as connection:
            row = _find(connection, checks.text("id", entry_id, 200))
            if row is None:
                raise InvalidInput(
                    "unknown_entry",
                    f"The journal has no entry {entry_id!r}: take the id from its list of entries.",
                )
            return _merge(connection, replace(_entry(row), withdrawn=True))

    def entries(self) -> list[Entry]:
        """All of them, withdrawn or not, oldest first."""
        with self._file.reading() as connection:
            rows = connection.execute("SELECT * FROM entries ORDER BY instant, id").fetchall()
        return [_entry(row) for row in rows]

    def recent(self, when: date | datetime, state: str | None = None) -> Recent:
        today = times.day_of(when).toordinal()

        def known(kind: type[E], first: int) -> list[E]:
            rows = connection.execute(f"SELECT * {_LIVE}", (kind.kind, first, today + _ZONE_DAYS))
            return [e for row in rows if is_known((e := cast(E, _entry(row))).at, when)]

        with self._file.reading() as connection:
            examinations = known(Examination, today - EXAMINATION_DAYS)
            if not any(state in (None, e.state) for e in examinations):
                examinations = known(Examination, 0)  # to tell "too long ago" from "never"
            return Recent(examinations, known(Event, 0), _voice(connection, today))

    def voice(self, when: date | datetime) -> list[VoiceRow]:
        """`Recent.voice` alone."""
        with self._file.reading() as connection:
            return _voice(connection, times.day_of(when).toordinal())

    def close(self) -> None:
        self._file.close()

    def _create(self, profile: Profile) -> None:
        self._file.make_private()
        with self._file.writing() as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0]:
                return  # another process was first
            for statement in _SCHEMA:
                connection.execute(statement)
            _set_patient(connection, str(uuid.uuid4()), profile)

    def _verify(self) -> tuple[str, Profile]:
        with self._file.reading() as connection:
            self._file.check(connection)
            patients = connection.execute("SELECT * FROM patient").fetchall()
            rows = connection.execute("SELECT * FROM entries")
            if (
                len(patients) != 1
                or {sql for (sql,) in connection.execute(_STORED_TABLES)} != set(_SCHEMA[:2])
                or any(row != _sealed(row[:-1]) for table in (patients, rows) for row in table)
            ):
                raise self._file.damaged()
        journal_id, birth_year, sex, _ = patients[0]
        return journal_id, Profile(birth_year, sex)


def _voice(connection: sqlite3.Connection, today: int) -> list[VoiceRow]:
    return connection.execute(
        f"SELECT instant, day, {', '.join(_SETTING)}, measures {_LIVE}",
        (Recording.kind, today - VOICE_DAYS, today + _ZONE_DAYS),
    ).fetchall()


def _set_patient(connection: sqlite3.Connection, journal_id: str, profile: Profile) -> None:
    connection.execute("DELETE FROM patient")
    row = _sealed((journal_id, profile.birth_year, profile.sex))
    connection.execute("INSERT INTO patient VALUES (?, ?, ?, ?)", row)


def _find(connection: sqlite3.Connection, entry_id: str) -> Row | None:
    found = connection.execute("SELECT * FROM entries WHERE id = ?", (entry_id,)).fetchone()
    return cast("Row | None", found)


def _merge(connection: sqlite3.Connection, entry: E) -> E:
    stored = _find(connection, entry.id)
    if stored is not None:
        other = cast(E, _entry(stored))
        # The content breaks a tie in time, so that neither arrival is favoured.
        earliest = min(entry, other, key=lambda e: (e.at, _row(e)[3:-1]))
        entry = replace(earliest, withdrawn=entry.withdrawn or other.withdrawn)
    row = _row(entry)
    if row != stored:
        connection.execute(
            f"INSERT OR REPLACE INTO entries VALUES (?{', ?' * (len(row) - 1)})", row
        )
    return entry


def _row(entry: Entry) -> Row:
    details = entry.to_dict()
    head = [
        details.pop("id"),
        details.pop("kind"),
        int(details.pop("withdrawn")),
        details.pop("at"),
    ]
    columns: Row = (times.microseconds(entry.at), entry.day.toordinal(), *[None] * 5)
    if isinstance(entry, Recording):
        columns = voice_row(entry)
        details = {name: value for name, value in details.items() if name not in _SETTING}
        details["measures"] = {n: v for n, v in entry.measures.items() if n not in CORE_MEASURES}
    return _sealed((*head, json.dumps(details, sort_keys=True), *columns))


def _entry(row: Row) -> Entry:
    entry_id, kind, withdrawn, at, text, _, _, *setting, measures, _ = row
    details = json.loads(text)
    if kind == Recording.kind:
        core = zip(CORE_MEASURES, struct.unpack(f"<{len(CORE_MEASURES)}d", measures), strict=True)
        details["measures"] = {n: v for n, v in core if not math.isnan(v)} | details["measures"]
        details.update(zip(_SETTING, setting, strict=True))
    moment = datetime.fromisoformat(at)
    return KINDS[kind](id=entry_id, at=moment, withdrawn=bool(withdrawn), **details)


def _sealed(values: Row) -> Row:
    """The values, then the CRC-32 of their bytes (text as UTF-8, numbers in decimal)."""
    parts = (value if isinstance(value, bytes) else str(value).encode() for value in values)
    return (*values, zlib.crc32(b"\x1f".join(parts)))
