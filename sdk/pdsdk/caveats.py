"""What a forecast was not validated on, in words for the patient."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pdsdk.entries import Event
from pdsdk.history import History
from pdsdk.manifest import Manifest
from pdsdk.scales import SCALES

_TREATMENTS = {
    "medication_change": "a change of medication",
    "deep_brain_stimulation": "deep brain stimulation",
    "speech_therapy": "speech therapy",
}
_TREATED_STATES = ("on", "off")
#: Only the latest conflicts: two scores a day would give a page of dates, which a clinic rejects.
_DAYS_NAMED = 5
_RECENT_DAYS = 28


@dataclass(frozen=True)
class Caveat:
    code: str
    text: str

    def __str__(self) -> str:
        return self.text


def caveats(manifest: Manifest, history: History, events: Sequence[Event]) -> tuple[Caveat, ...]:
    found = (
        *_about_model(manifest),
        *_about_patient(manifest, history),
        *_about_examination(manifest, history),
        *_about_treatment(manifest, history, events),
        *_about_voice(manifest, history),
    )
    return tuple(Caveat(code, text) for code, text in found)


def _about_model(manifest: Manifest) -> Iterator[tuple[str, str]]:
    data = manifest.training_data
    if data.synthetic:
        yield "synthetic_model", "The model learned from synthetic patients: it is for tests only."
    else:
        yield (
            "one_cohort",
            f"The model was checked on one group of {data.patients} people, and nowhere else.",
        )


def _about_patient(manifest: Manifest, history: History) -> Iterator[tuple[str, str]]:
    data, anchor = manifest.training_data, manifest.calibration.anchor
    if not anchor.youngest <= history.age <= anchor.oldest:
        yield (
            "age_outside_cohort",
            f"The model was checked only on people aged {anchor.youngest:g} to {anchor.oldest:g}.",
        )
    if history.sex not in data.sexes:
        yield "sex_outside_cohort", "The model was not checked on people of this sex."
    if not anchor.lowest_score <= history.scores[-1] <= anchor.highest_score:
        scale = SCALES[history.examinations[-1].scale]
        low, high = scale.from_updrs(anchor.lowest_score), scale.from_updrs(anchor.highest_score)
        yield (
            "score_outside_cohort",
            f"The model was checked only on scores from {low:.0f} to {high:.0f}.",
        )


def _about_examination(manifest: Manifest, history: History) -> Iterator[tuple[str, str]]:
    data, last = manifest.training_data, history.examinations[-1]
    if last.scale not in data.scales:
        yield (
            "scale_converted",
            f"The model was not checked on {SCALES[last.scale].title} scores: they are converted "
            "by a published formula.",
        )
    if last.state in _TREATED_STATES and last.state not in data.states:
        yield (
            "state_not_validated",
            f"The model was not checked on scores taken in the {last.state.upper()} state of "
            "medication.",
        )
    if last.source == "patient":
        yield "self_reported", "The last score was entered by the patient, not by a clinician."
    if history.conflicting:
        days = ", ".join(sorted({str(e.day) for e in history.conflicting})[-_DAYS_NAMED:])
        yield (
            "conflicting_examinations",
            f"Examinations on {days} give different scores, and only one was used: the wrong one "
            "needs correcting.",
        )


def _about_treatment(
    manifest: Manifest, history: History, events: Sequence[Event]
) -> Iterator[tuple[str, str]]:
    treated = (
        history.examinations[-1].state in _TREATED_STATES
        or history.voice.timings & {"before_dose", "after_dose", "other_time"}
        or {event.event for event in events} & {"medication_change", "deep_brain_stimulation"}
    )
    if treated and not set(manifest.training_data.states) & set(_TREATED_STATES):
        yield (
            "treatment_not_validated",
            "The model was not checked on people known to be treated for Parkinson's.",
        )
    since = {event.event for event in events if event.day >= history.examinations[-1].day}
    if treatments := [words for event, words in _TREATMENTS.items() if event in since]:
        yield (
            "treatment_changed",
            f"The forecast does not allow for {' or '.join(treatments)}, noted since the last "
            "examination.",
        )
    if "illness" in since:
        yield (
            "illness",
            "An illness was noted since the last examination. It can change both voice and score.",
        )


def _about_voice(manifest: Manifest, history: History) -> Iterator[tuple[str, str]]:
    voice = history.voice
    if not len(voice.days_ago) or voice.days_ago.min() > _RECENT_DAYS:
        yield "no_recent_voice", "There is no recording from the last four weeks."
    if not manifest.calibration.weight:
        return  # the voice does not reach the forecast, so neither do its troubles
    if len(set(voice.instrument[voice.days_ago <= history.days_since_examination].tolist())) > 1:
        yield (
            "microphone_changed",
            "The microphone changed since the last examination, which can hide a change of voice.",
        )
    recent = voice.measures[voice.days_ago <= _RECENT_DAYS]
    if len(recent) and np.isnan(recent).all(0).any():
        yield "measures_missing", "Recent recordings lack some of the measures that the model uses."
    if not voice.engines <= set(manifest.training_data.engines):
        yield (
            "engine_not_validated",
            "The model was checked on voice measures that were taken by other software.",
        )
