"""How the anchor and the network's correction become a value and a 90% interval."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass
from datetime import date
from typing import Any

from pdsdk.anchor import Anchor
from pdsdk.history import History
from pdsdk.scales import Scale

COVERAGE = 0.9
#: About six months, with room for an appointment that slips.
LONGEST_GAP_DAYS = 190
#: No two examinations in the training data are closer than this. Over that span the forecast
#: moves from the examined score to the model's, and the interval keeps this span's width.
SHORTEST_GAP_DAYS = 60


@dataclass(frozen=True)
class Footing:
    """What a forecast stands on before the network speaks. Scores are original UPDRS."""

    #: At the last examination, so that New Year's Day moves nothing.
    age: int
    days: tuple[int, ...]
    scores: tuple[float, ...]
    #: From the last examination to the forecast's date.
    gap_days: int
    #: Scales the correction: 0 on the day of the examination or with no recordings, rising to 1
    #: at `SHORTEST_GAP_DAYS`.
    ramp: float
    #: The share of the gap's weeks that have recordings.
    heard: float

    @classmethod
    def of(cls, history: History, horizon_days: int) -> Footing:
        last = history.examinations[-1]
        gap = history.days_since_examination + horizon_days
        span = max(gap, SHORTEST_GAP_DAYS)
        past, whole = (math.ceil(max(days, 1) / 7) for days in (gap - horizon_days, gap))
        return cls(
            age=history.age - (date.fromordinal(history.day).year - last.day.year),
            days=tuple(history.examination_days.tolist()),
            scores=tuple(history.scores.tolist()),
            gap_days=gap,
            ramp=gap / span if len(history.voice.days_ago) else 0.0,
            heard=history.voice.weeks_heard(past) / whole,
        )

    def anchored(self, anchor: Anchor) -> tuple[float, float]:
        """The anchor's value and standard deviation."""
        span, last = max(self.gap_days, SHORTEST_GAP_DAYS), self.scores[-1]
        mean, variance = anchor.expect(self.age, self.days, self.scores, self.days[-1] + span)
        return last + (mean - last) * self.gap_days / span, math.sqrt(variance)


@dataclass(frozen=True)
class Calibration:
    """Chosen on patients that the networks and anchors being judged had not seen."""

    anchor: Anchor
    #: The share of the network's correction that validation supports, from 0 to 1.
    weight: float
    #: The share of the anchor's error variance that an unbroken run of recordings removes.
    variance_removed: float
    #: Half the interval's width, in standard deviations: a conformal quantile.
    half_width_sd: float

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Calibration:
        numbers = {name: value for name, value in content.items() if name != "anchor"}
        return cls(Anchor(**content["anchor"]), **numbers)

    def is_sound(self) -> bool:
        """Whether these numbers give every patient a finite value and interval."""
        anchor = self.anchor
        return (
            max(map(abs, (*astuple(anchor), self.half_width_sd))) < 1e9
            and min(anchor.cohort_variance, anchor.examination_variance) > 0
            and min(anchor.reversion_per_quarter, self.half_width_sd) >= 0
            and 0 <= self.weight <= 1
            and 0 <= self.variance_removed < 1
        )

    def interval(
        self, footing: Footing, correction: float, scale: Scale
    ) -> tuple[float, float, float]:
        """Value, low and high, in points of `scale`."""
        anchor, sd = footing.anchored(self.anchor)
        value = scale.clip(scale.from_updrs(anchor + self.weight * footing.ramp * correction))
        sd *= math.sqrt(1 - self.variance_removed * footing.heard)
        half_width = max(self.half_width_sd * sd * scale.slope, 1.0)  # scores are whole points
        return value, scale.clip(value - half_width), scale.clip(value + half_width)
