"""Fits the anchor to real examinations."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize

from pdlab.cohort import Patient
from pdsdk.anchor import Anchor
from pdsdk.history import Floats
from pdtrain.examples import examination_series

# Loose priors, as (mean, SD); those of the last three are on their logarithms. They keep a cohort
# of ten patients from fitting a variance of zero, and matter little at forty.
_PRIORS = {
    "mean_at_65": (20, 20),
    "points_per_year_of_age": (0, 0.5),
    "drift_per_quarter": (0, 2),
    "cohort_variance": (math.log(100), 2),
    "reversion_per_quarter": (math.log(0.1), 1.5),
    "examination_variance": (math.log(10), 1.5),
}
_MEANS, _SDS = np.array(list(_PRIORS.values())).T


def fit_anchor(patients: Iterable[Patient]) -> Anchor:
    """The most probable parameters, given every series of examinations."""
    series = [
        (
            s[-1].day.year - patient.profile.birth_year,
            [e.day.toordinal() for e in s],
            [e.updrs for e in s],
        )
        for patient in patients
        for s in examination_series(patient)
    ]
    ages = [age for age, _, _ in series]
    every_score = [score for _, _, scores in series for score in scores]
    limits = {
        "lowest_score": min(every_score),
        "highest_score": max(every_score),
        "youngest": min(ages),
        "oldest": max(ages),
    }

    def anchor(standardised: Floats) -> Anchor:
        values = _MEANS + _SDS * standardised
        values[-3:] = np.exp(values[-3:])
        return Anchor(**dict(zip(_PRIORS, values.tolist(), strict=True)), **limits)

    def cost(standardised: Floats) -> float:
        steps = anchor(standardised).steps
        return float(standardised @ standardised) + sum(
            math.log(variance) + (score - mean) ** 2 / variance
            for age, days, scores in series
            for score, (mean, variance) in zip(scores, steps(age, days, scores), strict=True)
        )

    start = np.zeros(len(_PRIORS))
    return anchor(minimize(cost, start, method="L-BFGS-B", bounds=[(-5, 5)] * len(start)).x)
