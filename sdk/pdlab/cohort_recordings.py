"""A cohort folder's recordings: rows of measures, or rows that name an audio file."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pdlab.entry_columns import has_measures, read_measures
from pdlab.progress import progress
from pdlab.tables import Table
from pdsdk import checks
from pdsdk.entries import MEDICATION_TIMINGS, Recording, audio_identity
from pdsdk.errors import InvalidInput, UnusableRecording

_ROWS_NAMED = 10


def read_recordings(table: Table, folder: Path) -> dict[int, Recording]:
    """By row index, each recording that can be used. The table's notes tell of the others."""
    if "file" not in table and not has_measures(table):
        raise InvalidInput(
            "missing_column",
            f"{table.name} has neither a column file nor measures such as jitter_local: add one.",
        )
    moments, files = table.times("time"), table.texts("file")
    microphones, medications = table.texts("microphone"), table.words("medication")
    engines, versions = table.texts("engine"), table.optional_numbers("definitions_version")
    recordings: dict[int, Recording] = {}
    audio: dict[int, Path] = {}
    left_out = defaultdict(list)
    for index, measures in enumerate(progress(read_measures(table), "Checking", "recordings")):
        with table.blaming(index):
            medications[index] = checks.choice(
                "medication", medications[index] or "unknown", MEDICATION_TIMINGS
            )
            if measures:
                recording = Recording.create(
                    measures,
                    at=moments[index],
                    microphone=microphones[index],
                    medication=medications[index],
                )
                recordings[index] = _measured_by(recording, engines[index], versions[index])
            elif files[index]:
                audio[index] = _audio_path(folder, files[index])
            else:
                left_out["no measures and no file"].append(index)

    for index, path in progress(audio.items(), "Analysing", "files"):
        import pdacoustics
        from pdsdk.audio import load

        try:
            sound = load(path)
            recordings[index] = Recording.from_analysis(
                pdacoustics.analyze(sound.samples, sound.sample_rate, lossy=sound.lossy),
                audio_id=audio_identity(sound),
                at=moments[index],
                microphone=microphones[index],
                medication=medications[index],
            )
        except (InvalidInput, UnusableRecording) as error:
            left_out[f"unusable audio ({error.code})"].append(index)

    for cause, indices in left_out.items():
        rows = ", ".join(str(table.row_numbers[index]) for index in indices[:_ROWS_NAMED])
        more = f" and {len(indices) - _ROWS_NAMED} more" if len(indices) > _ROWS_NAMED else ""
        table.notes.append(f"{table.name}: left out for {cause}: row {rows}{more}.")
    return dict(sorted(recordings.items()))


def _measured_by(recording: Recording, engine: str, version: float | None) -> Recording:
    """Keep what made exported measures, so that baselines still compare like with like."""
    if version is not None and not (version.is_integer() and version > 0):
        raise InvalidInput(
            "invalid_definitions_version",
            f"definitions_version cannot be {version:g}: give a whole number or leave it empty.",
        )
    return replace(
        recording,
        engine=engine or recording.engine,
        definitions_version=int(version or recording.definitions_version),
    )


def _audio_path(folder: Path, name: str) -> Path:
    # Windows writes backslashes, and files copied from a Mac may have their accents decomposed.
    for form in ("NFC", "NFD"):
        path = folder / unicodedata.normalize(form, name).replace("\\", "/")
        if path.is_file():
            return path
    raise InvalidInput(
        "file_not_found", f"file {name!r} does not exist: give its path from the cohort's folder."
    )
