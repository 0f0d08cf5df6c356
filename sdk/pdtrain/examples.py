"""Moments in a cohort's past, each as the device would have seen it, with what came next."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from pdlab.cohort import Cohort, Patient
from pdlab.progress import progress
from pdsdk.calibration import LONGEST_GAP_DAYS, Footing
from pdsdk.entries import Examination
from pdsdk.errors import InvalidInput
from pdsdk.features import LAYOUT, Inputs, build_inputs
from pdsdk.history import VOICE_DAYS, History, VoiceRow, comparable_series
from pdsdk.weekly import BIN_DAYS

HORIZONS = (0, 30, 90)
_IS_HORIZON = np.isin(LAYOUT["clinical"], "days_to_forecast").astype(np.float32)


@dataclass(frozen=True)
class Case:
    """A forecast made on `day`, for `horizon` days later."""

    patient: int  # its position in the cohort
    day: date
    horizon: int
    #: Whether only one recording of each check-in was kept, as in the app.
    thinned: bool
    footing: Footing
    #: On the original UPDRS. Between examinations it is interpolated, and only fit for training.
    target: float
    #: From the forecast's date to the next examination: 0 where the target is a real score.
    days_short: int
    examination: Examination | None


@dataclass(frozen=True)
class Examples:
    """`inputs` has a row for each case; `steady`, the same had the voice not changed."""

    cases: list[Case]
    inputs: Inputs
    steady: Inputs | None = None

    @property
    def patients(self) -> NDArray[np.int64]:
        return np.array([case.patient for case in self.cases])

    @property
    def targets(self) -> NDArray[np.float64]:
        return np.array([case.target for case in self.cases])

    def device_batches(self) -> Inputs:
        """Each case as `build_inputs` gives it: an axis of cases, then the two rows."""
        assert self.steady is not None
        return {name: np.stack([self.inputs[name], self.steady[name]], 1) for name in LAYOUT}


def examination_series(patient: Patient) -> list[list[Examination]]:
    """The patient's examinations in series that may be compared: one state, one scale."""
    kinds = sorted({(e.state, e.scale) for e in patient.examinations})
    return [
        comparable_series([e for e in patient.examinations if (e.state, e.scale) == kind])[0]
        for kind in kinds
    ]


def training_examples(cohort: Cohort, seed: int) -> Examples:
    """Every week between two examinations, for that day and for a random later one."""
    rng = np.random.default_rng(seed)
    built = []
    for past, series in _pasts(cohort, rng, "Building examples"):
        days = [e.day.toordinal() for e in series]
        scores = [e.updrs for e in series]
        for known in range(1, len(series)):
            last, reach = days[known - 1], days[known - 1] + LONGEST_GAP_DAYS
            for day in range(min(days[known], reach), last, -BIN_DAYS):
                history = past.history(series[:known], date.fromordinal(day))
                later = int(rng.integers(min(days[-1], reach) - day + 1))
                if not history.voice.check_ins:
                    continue
                today = build_inputs(history, 0)
                for horizon in (0, later):
                    target = float(np.interp(day + horizon, days, scores))
                    short = days[bisect_left(days, day + horizon)] - day - horizon
                    # One column alone tells the horizon, so the rest is not built twice.
                    inputs = today | {"clinical": today["clinical"] + horizon * _IS_HORIZON}
                    built.append((past.case(history, horizon, target, short, None), inputs))
    return _stacked(cohort, built, with_steady=False)


def examination_examples(cohort: Cohort, seed: int) -> Examples:
    """Each follow-up examination, forecast on its day and 30 and 90 days before."""
    built = []
    for past, series in _pasts(cohort, np.random.default_rng(seed), "Building test cases"):
        for known, examination in enumerate(series[1:], 1):
            for horizon in HORIZONS:
                day = examination.day - timedelta(horizon)
                earlier = [e for e in series[:known] if e.day <= day]
                if earlier and (examination.day - earlier[-1].day).days <= LONGEST_GAP_DAYS:
                    history = past.history(earlier, day)
                    case = past.case(history, horizon, examination.updrs, 0, examination)
                    built.append((case, build_inputs(history, horizon)))
    return _stacked(cohort, built, with_steady=True)


class _Past:
    """One patient's recordings, whole or thinned, ready to be cut at any day."""

    def __init__(self, number: int, patient: Patient, rows: list[VoiceRow], thinned: bool) -> None:
        self.number, self.profile, self.thinned = number, patient.profile, thinned
        self.rows = sorted(rows, key=lambda row: row[1])
        self.days = [row[1] for row in self.rows]

    def history(self, examinations: Sequence[Examination], day: date) -> History:
        first, last = (bisect_right(self.days, day.toordinal() - back) for back in (VOICE_DAYS, 0))
        return History.at(self.profile, examinations, self.rows[first:last], day)

    def case(
        self,
        history: History,
        horizon: int,
        target: float,
        short: int,
        examination: Examination | None,
    ) -> Case:
        day, footing = date.fromordinal(history.day), Footing.of(history, horizon)
        return Case(self.number, day, horizon, self.thinned, footing, target, short, examination)


def _pasts(
    cohort: Cohort, rng: np.random.Generator, label: str
) -> Iterator[tuple[_Past, list[Examination]]]:
    for number, patient in enumerate(progress(cohort.patients, label, "patients")):
        rows = patient.voice_rows()
        one_a_day = {rows[i][1]: rows[i] for i in rng.permutation(len(rows))}
        for thinned, kept in ((False, rows), (True, list(one_a_day.values()))):
            past = _Past(number, patient, kept, thinned)
            for series in examination_series(patient):
                yield past, series


def _stacked(cohort: Cohort, built: list[tuple[Case, Inputs]], with_steady: bool) -> Examples:
    if not built:
        raise InvalidInput("cohort_too_small", _what_is_lacking(cohort))

    def rows(row: int) -> Inputs:
        return {name: np.stack([inputs[name][row] for _, inputs in built]) for name in LAYOUT}

    return Examples([case for case, _ in built], rows(0), rows(1) if with_steady else None)


def _what_is_lacking(cohort: Cohort) -> str:
    patients = cohort.patients
    if not any(len(patient.examinations) > 1 for patient in patients):
        return "No patient was examined twice: add the follow-up examinations."
    if not any(len(patient.recordings) for patient in patients):
        return "The cohort has no recordings: add those made between the examinations."
    return (
        "No patient has recordings between two examinations in the same state and scale, at most "
        f"{LONGEST_GAP_DAYS} days apart: check the dates, states and scales with `pdsdk cohort`."
    )
