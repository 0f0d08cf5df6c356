"""Fits the anchor to real examinations."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize

from pdlab.cohort import Patient
from pdsdk.anchor import Anchor
from pdsdk.history import Floats
from pdsdk.scales import SCALES
from pdtrain.examples import examination_series

# Loose priors (mean, SD) for mean, ln variance, drift, ln reversion and ln error variance. They
# keep a cohort of ten patients from fitting a variance of zero, and matter little at forty.
_PRIOR = np.array([(20, 20), (math.log(100), 2), (0, 2), (math.log(0.1), 1.5), (math.log(10), 1.5)])


def fit_anchor(patients: Iterable[Patient]) -> Anchor:
    """The most probable parameters, given every series of examinations."""
    series = [
        ([e.day.toordinal() for e in s], [SCALES[e.scale].to_updrs(e.motor_updrs) for e in s])
        for patient in patients
        for s in examination_series(patient)
    ]
    every_score = [score for _, scores in series for score in scores]
    lowest, highest = min(every_score), max(every_score)

    def anchor(standardised: Floats) -> Anchor:
        mean, variance, drift, reversion, error = (
            _PRIOR[:, 0] + _PRIOR[:, 1] * standardised
        ).tolist()
        return Anchor(
            mean, math.exp(variance), drift, math.exp(reversion), math.exp(error), lowest, highest
        )

    def cost(standardised: Floats) -> float:
        steps = anchor(standardised).steps
        return float(standardised @ standardised) + sum(
            math.log(variance) + (score - mean) ** 2 / variance
            for days, scores in series
            for score, (mean, variance) in zip(scores, steps(days, scores), strict=True)
        )

    start = np.zeros(len(_PRIOR))
    return anchor(minimize(cost, start, method="L-BFGS-B", bounds=[(-5, 5)] * len(start)).x)
