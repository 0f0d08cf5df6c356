"""Many patients' data, as the very entries that their journals would hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pdsdk.entries import Entry, Examination, Profile, Recording


@dataclass(frozen=True)
class Patient:
    """One patient's entries, in time order."""

    id: str
    profile: Profile
    examinations: tuple[Examination, ...]
    recordings: tuple[Recording, ...]
    #: UCI's interpolated motor score of each recording. It holds the next examination's result,
    #: so it may be a training target and never an input.
    labels: tuple[float, ...] | None = None

    @classmethod
    def create(
        cls,
        id: str,
        profile: Profile,
        examinations: Sequence[Examination],
        recordings: Sequence[Recording],
        labels: Sequence[float] | None = None,
    ) -> Patient:
        """From entries in any order. One that is repeated counts once, at its earliest time."""
        kept = _time_order(recordings)
        return cls(
            id,
            profile,
            tuple(examinations[i] for i in _time_order(examinations)),
            tuple(recordings[i] for i in kept),
            None if labels is None else tuple(labels[i] for i in kept),
        )


@dataclass(frozen=True)
class Cohort:
    """Patients, and what a report or a model's manifest must say about them."""

    patients: tuple[Patient, ...]
    name: str
    credit: str = ""
    synthetic: bool = False
    #: What was left out in reading, and why.
    notes: tuple[str, ...] = ()


def repeat_notes(
    patients: Iterable[Patient], *, recordings: int, examinations: int = 0
) -> list[str]:
    """Notes on how many of the entries that were read did not reach `patients`."""
    for patient in patients:
        examinations -= len(patient.examinations)
        recordings -= len(patient.recordings)
    return [
        f"Repeated {kind}, counted once: {count}."
        for kind, count in (("examinations", examinations), ("recordings", recordings))
        if count > 0
    ]


def _time_order(entries: Sequence[Entry]) -> list[int]:
    first: dict[str, int] = {}
    for index in sorted(range(len(entries)), key=lambda i: entries[i].at):
        first.setdefault(entries[index].id, index)
    return list(first.values())
