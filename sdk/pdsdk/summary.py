"""The few whole numbers that a patient's written summary is a function of.

Training turns them into a sentence for a text encoder; the bundle holds a small network that goes
from the numbers straight to that encoder's embedding.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from pdsdk.entries import SEXES
from pdsdk.history import History
from pdsdk.rolling import RollingVoice

#: name -> the values that the sentence can hold. The voice is told as a change from the patient's
#: own baseline, since absolute levels depend on the microphone.
SLOTS = {
    "age": range(30, 96),
    "sex": range(len(SEXES)),
    "mean_score": range(81),
    "score_sd": range(13),
    "points_per_quarter": range(-12, 13),
    "examinations": range(1, 9),
    "months": range(19),
    "weeks_recorded": range(27),
    "voice_direction": range(-1, 2),
    "jitter_percent": range(-50, 51, 10),
    "shimmer_percent": range(-50, 51, 10),
    "hnr_db": range(-5, 6),
}
_LOW, _HIGH, _STEP = np.array([(r[0], r[-1], r.step) for r in SLOTS.values()]).T
_NOTABLE_INDEX_CHANGE = 0.1


def summary_numbers(history: History, voice: RollingVoice) -> NDArray[np.float32]:
    """One value for each of `SLOTS`, from the past alone."""
    days, scores = history.examination_days, history.scores
    spread = days - days.mean()
    slope = spread @ scores / (spread @ spread) if spread.any() else 0.0
    values = np.array(
        [
            history.age,
            SEXES.index(history.sex),
            scores.mean(),
            scores.std(),
            91 * slope,
            len(scores),
            (history.day - days[0]) / 30.4,
            voice.weeks_recorded,
            int(voice.recent_index / _NOTABLE_INDEX_CHANGE),
            100 * math.expm1(voice.recent("jitter_local")),
            100 * math.expm1(voice.recent("shimmer_local")),
            voice.recent("hnr"),
        ]
    )
    return np.array(np.clip(np.rint(values / _STEP) * _STEP, _LOW, _HIGH), np.float32)
