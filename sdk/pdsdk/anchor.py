"""The forecast that the examinations alone support."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

QUARTER_DAYS = 91


@dataclass(frozen=True)
class Anchor:
    """A Kalman filter: a true score that wanders and drifts, read with error at each examination.

    One unusual examination is therefore drawn towards the patient's earlier ones and towards
    others of that age. All values are in points of the original UPDRS.
    """

    mean_at_65: float
    points_per_year_of_age: float
    cohort_variance: float
    drift_per_quarter: float
    #: The rate at which a distance from the peers' mean decays; it also sets the wandering.
    reversion_per_quarter: float
    examination_variance: float
    lowest_score: float
    highest_score: float
    youngest: float
    oldest: float

    def expect(
        self, age: float, days: Sequence[float], scores: Sequence[float], day: float
    ) -> tuple[float, float]:
        """Mean and variance of the score that an examination on `day` would give."""
        # Beyond the cohort's range nothing supports a stronger pull than at its edge.
        beyond = scores[-1] - min(max(scores[-1], self.lowest_score), self.highest_score)
        *_, (mean, variance) = self.steps(age, [*days, day], [*(s - beyond for s in scores), 0.0])
        return mean + beyond, variance

    def steps(
        self, age: float, days: Sequence[float], scores: Sequence[float]
    ) -> Iterator[tuple[float, float]]:
        """Mean and variance of each score, given those before it."""
        years = min(max(age, self.youngest), self.oldest) - 65
        peers = self.mean_at_65 + self.points_per_year_of_age * years
        level, variance, previous = peers, self.cohort_variance, days[0]
        for day, score in zip(days, scores, strict=True):
            quarters = (day - previous) / QUARTER_DAYS
            kept = math.exp(-self.reversion_per_quarter * quarters)
            level += (1 - kept) * (peers - level) + self.drift_per_quarter * quarters
            variance += (1 - kept**2) * (self.cohort_variance - variance)
            yield level, variance + self.examination_variance
            gain = variance / (variance + self.examination_variance)
            level, variance, previous = level + gain * (score - level), (1 - gain) * variance, day
